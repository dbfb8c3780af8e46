//! Starting a browser or reaching one, with every feature attached.

use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::{Connection, Dialer, Socket, cdp};
use firn_core::boundary::Destinations;
use firn_core::browser_options::BrowserArgument;
use firn_core::caller::{BrowserSource, Caller};
use firn_core::home::Home;
use firn_core::proxy::Proxy;
use firn_core::remote::{Backend, Grid, Running, place_of};
use firn_core::runtime::Defence;
use firn_core::{Code, Error, Progress, Result};
use firn_os::process::{PipeReader, spawn_with_debugging_pipe};
use tokio::io::AsyncReadExt;
use tokio::task::{spawn_blocking, spawn_local};
use tokio::time::timeout;
use url::Url;

use crate::downloads::staging_folder;
use crate::hidden_tab::HiddenTab;
use crate::host_rules::FilteringProxy;
use crate::launch::endpoint::address_in;
use crate::launch::preferences::Protected;
use crate::launch::profile::Profile;
use crate::launch::webdriver::{GridSession, Unsettled, no_slot};
use crate::launch::{command_line, discover, endpoint, failure};
use crate::page::{Browser, Feature, heartbeat};
use crate::{host_rules, navigation};

const KEPT_ERROR_BYTES: usize = 16 * 1024;

/// Order matters: a request's failure is explained before it is logged, and logged before the debugger reports it.
const FEATURES: &[&dyn Feature] = &[
    &crate::write_guard::Hooks,
    &crate::logs::Hooks,
    &crate::conditions::Hooks,
    &crate::debugger::Hooks,
    &crate::recorder::Hooks,
    &crate::downloads::Hooks,
    &crate::prompts::Hooks,
    &crate::secrets::Hooks,
    &crate::input::Hooks,
    &crate::tree::Hooks,
    &crate::foreign_sheets::Hooks,
    &crate::snapshot::Hooks,
    &crate::dialogs::Hooks,
    &crate::navigation::Hooks,
    &crate::extensions::Hooks,
    &crate::page_tools::Hooks,
    &crate::storage::Hooks,
    &crate::passkeys::Hooks,
    &crate::capture::Hooks,
    &crate::checks::Hooks,
];

/// A `Browser` with every feature, which stages downloads in the home folder.
fn new_browser(connection: Rc<Connection>, backend: Backend, home: &Home) -> Browser {
    let download_folder = Some(staging_folder(home).to_string_lossy().into_owned());
    Browser { download_folder, ..Browser::new(connection, backend, home, FEATURES) }
}

pub async fn launch(
    home: &Home,
    caller: &Caller,
    proxy: Option<Proxy>,
    destinations: Destinations,
) -> Result<Rc<Browser>> {
    let executable = discover::find(caller, home)?;
    if caller.headful {
        command_line::require_display(caller)?;
    }
    let filter = match destinations.is_empty() && caller.browser_options.certificates.is_empty() {
        true => None,
        false => Some(FilteringProxy::open(destinations, proxy.as_ref(), caller).await?),
    };
    let profile = {
        let (home, caller, executable) = (home.clone(), caller.clone(), executable.clone());
        spawn_blocking(move || Profile::open(&home, &caller, &executable))
            .await
            .map_err(Error::internal)??
    };
    let command = command_line::driven(
        &executable,
        profile.folder(),
        caller,
        proxy.as_ref(),
        filter.as_ref().map(FilteringProxy::route),
    );
    let piped =
        spawn_with_debugging_pipe(command).map_err(|cause| failure(&executable, &cause.to_string()))?;
    let said = Rc::new(RefCell::new(Vec::new()));
    let listening = spawn_local(keep_start_of(piped.errors, said.clone()));
    let browser = Rc::new(Browser {
        executable: Some(executable.clone()),
        headful: caller.headful.into(),
        pid: Some(piped.process.id()),
        proxy,
        options: caller.browser_options.clone(),
        bypasses_csp: caller.source.relaxed().contains(&Defence::Csp),
        running: RefCell::new(Some((piped.process, profile))),
        ..new_browser(Connection::new(piped.input), Backend::Managed, home)
    });
    filter.into_iter().for_each(|filter| host_rules::enforce_by(&browser, filter));
    spawn_local(browser.clone().listen(piped.output));
    if browser.set_up().await.is_err() {
        _ = timeout(Duration::from_millis(500), listening).await;
        browser.running.take();
        return Err(failure(&executable, &String::from_utf8_lossy(&said.borrow())));
    }
    let recorded = browser.running.borrow().as_ref().map(|(_, profile)| profile.record_use(&executable));
    if let Err(error) = recorded.unwrap_or(Ok(())).and(require_filtered(&browser).await) {
        browser.close().await;
        return Err(error);
    }
    if !matches!(caller.source, BrowserSource::ThrowAway { .. }) {
        let progress = Progress::new(None, PROOF_LIMIT);
        let setting = navigation::require_preference(&browser, Protected::RestoreSession, &progress).await;
        _ = setting.inspect_err(|error| tracing::warn!(%error, "the profile may lose its session cookies"));
    }
    Ok(browser)
}

/// Starts the browser on a throw-away profile, and has it run a script and draw a page. Blocks for a moment.
pub fn prove_launch(home: &Home, caller: &Caller, executable: &Path) -> Result<()> {
    // Not among the daemon's throw-away profiles, which it deletes as it starts and ends.
    let folder = firn_os::files::private_dir(home.root())
        .and_then(|()| tempfile::tempdir_in(home.root()))
        .map_err(|cause| Error::file("write in", home.root(), &cause))?;
    let mut caller = Caller { source: BrowserSource::At(folder.path().into()), ..caller.clone() };
    caller.env.insert("FIRN_BROWSER".into(), executable.to_string_lossy().into());
    caller.browser_options.arguments.push(BrowserArgument::resolving_no_name());
    let proving = async {
        let (browser, progress) =
            (launch(home, &caller, None, Destinations::default()).await?, Progress::new(None, PROOF_LIMIT));
        let drawing = async {
            let hidden = HiddenTab::blank(&Rc::default(), &browser).await?;
            hidden
                .evaluate("document.body.append('firn'), new Promise(requestAnimationFrame)", &progress)
                .await
        };
        let drawn = drawing.await;
        browser.close().await;
        drawn.map(drop).map_err(|error| failure(executable, &format!("it shows no page: {}", error.message)))
    };
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Error::internal)?;
    tokio::task::LocalSet::new().block_on(&runtime, proving)
}

/// Drains the browser's error output, which would otherwise fill up and block it.
async fn keep_start_of(mut errors: PipeReader, kept: Rc<RefCell<Vec<u8>>>) {
    let mut buffer = [0; 4096];
    while let Ok(length @ 1..) = errors.read(&mut buffer).await {
        if kept.borrow().len() < KEPT_ERROR_BYTES {
            kept.borrow_mut().extend_from_slice(&buffer[..length]);
        }
    }
}

/// Connects in a task of its own, and closes the browser if the command was cancelled, so no Grid session leaks.
async fn connect_cancel_safe(
    reaching: impl Future<Output = Result<Rc<Browser>>> + 'static,
) -> Result<Rc<Browser>> {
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

pub async fn attach_to(home: &Home, caller: &Caller, running: &Running) -> Result<Rc<Browser>> {
    let (url, headers) = match running {
        Running::At { url, headers } => (url.clone(), headers.clone()),
        Running::On(profile) => (address_in(profile)?, Default::default()),
    };
    let (url, dialer) =
        (Url::parse(&url).map_err(Error::internal)?, Dialer { headers, env: caller.env.clone() });
    let home = home.clone();
    connect_cancel_safe(async move {
        let place = Some(place_of(url.as_str()));
        over(endpoint::open(dialer, url).await?, |connection| Browser {
            place,
            download_folder: None,
            ..new_browser(connection, Backend::Attached, &home)
        })
        .await
    })
    .await
}

pub async fn from_grid(home: &Home, caller: &Caller, grid: &Grid) -> Result<Rc<Browser>> {
    let dialer = Dialer { env: caller.env.clone(), ..Dialer::default() };
    let (home, own_grid, own_dialer, headful) = (home.clone(), grid.clone(), dialer.clone(), caller.headful);
    let reaching = connect_cancel_safe(async move {
        let grid_session = GridSession::take(&own_grid, own_dialer, headful).await?;

        over(grid_session.connect().await?, |connection| Browser {
            place: Some(place_of(&own_grid.url)),
            headful: headful.into(),
            download_folder: grid_session.scratch(),
            grid_session: Some(grid_session).into(),
            ..new_browser(connection, Backend::Grid, &home)
        })
        .await
    });
    match timeout(Duration::from_millis(grid.timeout_ms), reaching).await {
        Ok(reached) => reached,
        Err(_) => Err(no_slot(grid, &dialer).await),
    }
}

/// `socket` comes from firn's extension, which has already authenticated.
pub async fn through_extension(home: &Home, socket: Socket) -> Result<Rc<Browser>> {
    over(socket, |connection| new_browser(connection, Backend::Everyday, home)).await
}

/// For tests: a browser at the other end of any connection. `serve` carries its messages until it ends.
pub async fn over_connection(
    home: &Home,
    connection: Rc<Connection>,
    serve: impl AsyncFnOnce(firn_chromium::fake::OnEvent<'_>) + 'static,
) -> Result<Rc<Browser>> {
    let browser = Rc::new(new_browser(connection, Backend::Managed, home));
    let listener = browser.clone();
    spawn_local(async move {
        serve(&mut |session, event| listener.route(session, event)).await;
        listener.lose_all_tabs();
    });
    browser.set_up().await.map(|()| browser)
}

async fn over(
    socket: Socket,
    build: impl FnOnce(Rc<firn_chromium::Connection>) -> Browser,
) -> Result<Rc<Browser>> {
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

const PROOF_LIMIT: std::time::Duration = std::time::Duration::from_secs(30);

/// Fails unless the browser uses the filtering proxy. A policy, an extension or a wrapper script can override it.
pub(crate) async fn require_filtered(browser: &Rc<Browser>) -> Result<()> {
    let Some(filter) = host_rules::filter(browser) else { return Ok(()) };
    let hidden = HiddenTab::blank(&Rc::default(), browser).await?;
    let asking = hidden.tab.session.call(cdp::page::navigate(&filter.own_url()));
    _ = tokio::time::timeout_at(Progress::new(None, PROOF_LIMIT).deadline(), asking).await;
    if filter.has_been_used() {
        return Ok(());
    }
    Err(Error::new(
        Code::Unsupported,
        "host rules and certificates cannot be enforced, since the browser does not use the proxy that firn gave it",
        "remove what sets its proxy (a policy, an extension or a launch flag), or choose another browser",
    ))
}
