//! Reaching a browser that firn did not start, staying in touch with it, and leaving it.

use std::path::Path;
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_chromium::{Dialer, Fault, Socket, cdp};
use firn_core::address::is_local;
use firn_core::home::Home;
use firn_core::remote::{Backend, Grid, Running, place_of};
use firn_core::text::{quote, shorten};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result, redact};
use futures_util::future::join_all;
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};
use url::Url;

use super::Browser;
use super::webdriver::{Seat, Unsettled};
use crate::download::Downloads;

/// A hosted browser starts during the handshake, and Chrome's own may wait for its user's yes.
const HANDSHAKE_LIMIT: Duration = Duration::from_secs(60);
const QUESTION_LIMIT: Duration = Duration::from_secs(10);
/// Proxies and Grids drop a connection that is quiet for long.
const HEARTBEAT: Duration = Duration::from_secs(15);
const SILENCE_LIMIT: Duration = Duration::from_secs(30);
const LEAVING_LIMIT: Duration = Duration::from_secs(5);

pub(super) fn endpoint_error(url: &Url, fault: Fault) -> Error {
    let place = place_of(url.as_str());
    match fault {
        Fault::Unreachable(cause) => Error::new(
            Code::EndpointUnreachable,
            format!("cannot reach {place}: {cause}"),
            match cause.contains("certificate") {
                true => "name its authority's certificate in SSL_CERT_FILE",
                false => "check the address, and that it is running",
            },
        ),
        Fault::Answered(status, body) => {
            let said = body["value"]["message"].as_str().or(body.as_str()).unwrap_or_default();
            let said = redact::text(&said.lines().take(2).collect::<Vec<_>>().join(" ")).into_owned();
            let said = Some(shorten(&said, 400)).filter(|said| !said.is_empty() && !said.starts_with('<'));
            Error::new(
                Code::EndpointRefused,
                format!(
                    "{place} answered {status}{}",
                    said.map_or(String::new(), |said| format!(": {}", quote(&said)))
                ),
                match status {
                    401 | 403 => "check its token, in the URL or the headers",
                    404 => "check its port and path; a browser's own path changes at each start",
                    _ => "see the endpoint's log",
                },
            )
        }
    }
}

pub(super) async fn within<T>(
    limit: Duration,
    url: &Url,
    asking: impl Future<Output = Result<T, Fault>>,
) -> Result<T> {
    let late = || Err(Fault::Unreachable(format!("it gave no answer in {}s", limit.as_secs())));
    timeout(limit, asking).await.unwrap_or_else(|_| late()).map_err(|fault| endpoint_error(url, fault))
}

/// The WebSocket that an endpoint names. Behind a tunnel or in a container, it knows only its own inner address.
pub(super) fn as_seen_from(asked: &Url, mut named: Url) -> Url {
    let is_inner = is_local(&named) || named.host_str() == Some("0.0.0.0");
    if is_inner || named.host() == asked.host() {
        let is_secure = asked.scheme() == "https";
        if is_inner || (is_secure && named.scheme() == "ws") {
            _ = named.set_scheme(if is_secure { "wss" } else { "ws" });
            _ = named.set_host(asked.host_str());
            _ = named.set_port(asked.port());
        }
        _ = named.set_username(asked.username());
        _ = named.set_password(asked.password());
        named.set_query(named.query().or(asked.query()).map(str::to_owned).as_deref());
    }
    named
}

/// `url` is the WebSocket, or the HTTP address that names it.
pub(super) async fn open(mut dialer: Dialer, mut url: Url) -> Result<Socket> {
    if url.scheme().starts_with("http") {
        let base = url.path().trim_end_matches('/').trim_end_matches("/json/version").to_owned();
        url.set_path(&format!("{base}/json/version"));
        let about = within(QUESTION_LIMIT, &url, dialer.ask("GET", &url, None)).await?;
        let named = about["webSocketDebuggerUrl"].as_str().and_then(|named| Url::parse(named).ok());
        let named = named.filter(|named| named.scheme().starts_with("ws")).ok_or_else(|| {
            Error::new(
                Code::EndpointRefused,
                format!("{} is no browser's debugging address", place_of(url.as_str())),
                "give the port of --remote-debugging-port",
            )
        })?;
        let named = as_seen_from(&url, named);
        // They were given for one host.
        dialer.headers.retain(|_, _| named.host() == url.host());
        url = named;
    }
    // A page's own socket answers most calls too, but would take no second tab.
    if url.path().starts_with("/devtools/page/") {
        return Err(Error::invalid(
            "that is the socket of one page",
            "give the browser's, which /json/version names",
        ));
    }
    within(HANDSHAKE_LIMIT, &url, dialer.open(&url)).await
}

/// Chrome writes its port and its path there once its user has allowed remote debugging.
fn address_in(profile: &Path) -> Result<String> {
    let text = std::fs::read_to_string(profile.join("DevToolsActivePort")).unwrap_or_default();
    let mut lines = text.lines().map(str::trim);
    match (lines.next().and_then(|port| port.parse::<u16>().ok()), lines.next()) {
        (Some(port), Some(path)) if path.starts_with('/') => Ok(format!("ws://127.0.0.1:{port}{path}")),
        _ => Err(Error::new(
            Code::EndpointUnreachable,
            format!("no browser on {} allows remote debugging", profile.display()),
            "start Chrome 144 or later, and allow it at chrome://inspect/#remote-debugging",
        )),
    }
}

/// A command may be cancelled at any moment, and must not leave a connection or a Grid's slot behind.
async fn or_else_left(reaching: impl Future<Output = Result<Rc<Browser>>> + 'static) -> Result<Rc<Browser>> {
    let (reached, waiting) = tokio::sync::oneshot::channel();
    let unsettled = Unsettled::begin();
    spawn_local(async move {
        if let Err(Ok(browser)) = reached.send(reaching.await) {
            browser.close().await;
        }
        drop(unsettled);
    });
    waiting.await.map_err(Error::internal)?
}

impl Browser {
    pub async fn attach_to(home: &Home, caller: &Caller, running: &Running) -> Result<Rc<Self>> {
        let (url, headers) = match running {
            Running::At { url, headers } => (url.clone(), headers.clone()),
            Running::On(profile) => (address_in(profile)?, Default::default()),
        };
        let (url, dialer) =
            (Url::parse(&url).map_err(Error::internal)?, Dialer { headers, env: caller.env.clone() });
        let downloads = Downloads::in_the_usual_place(home);
        or_else_left(async move {
            let place = Some(place_of(url.as_str()));
            Self::over(open(dialer, url).await?, |connection| Self {
                place,
                ..Self::on(connection, Backend::Attached, downloads)
            })
            .await
        })
        .await
    }

    pub async fn from_grid(home: &Home, caller: &Caller, grid: &Grid) -> Result<Rc<Self>> {
        let dialer = Dialer { env: caller.env.clone(), ..Dialer::default() };
        let (home, own_grid, own_dialer, headful) =
            (home.clone(), grid.clone(), dialer.clone(), caller.headful);
        let reaching = or_else_left(async move {
            let seat = Seat::take(&own_grid, own_dialer, headful).await?;
            let downloads = match seat.scratch() {
                Some(folder) => Downloads::in_remote_folder(&home, folder),
                None => Downloads::in_the_usual_place(&home),
            };
            Self::over(seat.connect().await?, |connection| Self {
                place: Some(place_of(&own_grid.url)),
                headful: headful.into(),
                seat: Some(seat).into(),
                ..Self::on(connection, Backend::Grid, downloads)
            })
            .await
        });
        match timeout(Duration::from_millis(grid.patience_ms), reaching).await {
            Ok(reached) => reached,
            Err(_) => Err(super::webdriver::no_slot(grid, &dialer).await),
        }
    }

    /// `socket` comes from firn's extension, which has proven itself.
    pub async fn through_extension(home: &Home, socket: Socket) -> Result<Rc<Self>> {
        Self::over(socket, |connection| Self::on(connection, Backend::Everyday, Downloads::new(home))).await
    }

    async fn over(
        socket: Socket,
        build: impl FnOnce(Rc<firn_chromium::Connection>) -> Self,
    ) -> Result<Rc<Self>> {
        let (connection, carrier) = socket.into_connection();
        let browser = Rc::new(build(connection));
        let listener = browser.clone();
        spawn_local(async move {
            tokio::select! {
                () = carrier.run(|session, event| listener.route(session, event)) => {}
                () = heartbeat(Rc::downgrade(&listener)) => listener.connection.close(),
            }
            listener.lose_all_tabs();
        });
        let ready = browser.set_up().await;
        if ready.is_err() {
            browser.leave().await;
        }
        ready.map(|()| browser)
    }

    /// The URL of its WebDriver session.
    pub fn seat(&self) -> Option<String> {
        self.seat.borrow().as_ref().map(|seat| seat.url.to_string())
    }

    /// A hub keeps the connection open when its node dies, and the silence would be blamed on the page.
    pub async fn require_in_touch(&self) -> Result<()> {
        match self.is_in_touch(QUESTION_LIMIT).await {
            true => Ok(()),
            false => Err(Error::new(Code::BrowserLost, self.loss(), "open the page again")),
        }
    }

    /// A connection that has gone silent is given up, which ends its tabs.
    async fn is_in_touch(&self, limit: Duration) -> bool {
        let asking = || timeout(limit, self.root.call(cdp::browser::version()));
        if self.backend != Backend::Managed && asking().await.is_err() {
            self.connection.close();
            self.lose_all_tabs();
        }
        self.is_alive()
    }

    /// Closes what is ours in it, and no more.
    pub(super) async fn leave(&self) {
        if self.backend.is_shared() {
            let tabs = self.tabs();
            _ = timeout(LEAVING_LIMIT, join_all(tabs.iter().map(|tab| tab.give_up()))).await;
        }
        self.connection.close();
        if let Some(seat) = self.seat.take() {
            seat.free().await;
        }
    }
}

/// Ends when the browser no longer answers.
async fn heartbeat(browser: Weak<Browser>) {
    loop {
        sleep(HEARTBEAT).await;
        let Some(browser) = browser.upgrade() else { return };
        browser.seat.borrow().iter().for_each(Seat::keep);
        if !browser.is_in_touch(SILENCE_LIMIT).await {
            return;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_socket_gets_credentials_only_on_the_host_that_was_asked_and_never_loses_tls() {
        for (asked, named, used) in [
            ("http://box:9000/json/version", "ws://127.0.0.1:9222/b/1", "ws://box:9000/b/1"),
            ("https://u:p@box/json/version?t=1", "ws://box:3000/b/1", "wss://u:p@box/b/1?t=1"),
            ("https://u:p@box/json/version?t=1", "wss://other/b/1", "wss://other/b/1"),
            ("http://box:4444/", "ws://box:5555/cdp", "ws://box:5555/cdp"),
        ] {
            assert_eq!(as_seen_from(&asked.parse().unwrap(), named.parse().unwrap()).as_str(), used);
        }
    }
}
