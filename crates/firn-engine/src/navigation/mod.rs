//! Loading pages.

mod hidden;
mod load_options;

use std::cell::Cell;
use std::net::{Ipv4Addr, SocketAddr};
use std::rc::Rc;
use std::time::Duration;

use firn_chromium::events::{Event, RequestPaused};
use firn_chromium::{Command, Failure, NavigationStart, Session, cdp};
use firn_core::boundary::Server;
use firn_core::detail::END_OF_HISTORY;
use firn_core::load_failure::LoadFailure;
use firn_core::{Code, Error, Hint, Progress, Result};
use firn_protocol::Notice;
use firn_protocol::changes::Changes;
pub(crate) use hidden::{hidden_at, require_preference, serving, visit};
pub use load_options::for_next_load;
use serde::de::DeserializeOwned;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::actions::{Checkpoint, Settling};
use crate::conditions::of_tab;
use crate::dialogs::DialogAnswer;
use crate::page::{Feature, RESOURCE_WAIT, State, Tab};
use crate::{actions, conditions, debugger, dialogs, downloads, host_rules, prompts};

/// A page that does not answer in this time is interrupted, so that it can be left.
const HANG: Duration = Duration::from_secs(1);
const CONNECT_WAIT: Duration = Duration::from_millis(20);

pub enum Destination<'a> {
    Url(&'a Url),
    Reload,
    Back,
    Forward,
}

/// Why the navigation that is being watched could not reach its server.
#[derive(Default)]
struct Unreachable(Cell<Option<LoadFailure>>);

fn unreachable(tab: &Tab) -> &Cell<Option<LoadFailure>> {
    &tab.slots.get::<Unreachable>().0
}

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        if let Event::RequestPaused(paused) = event
            && paused.is_response()
        {
            on_document_response(tab, session, paused);
        }
    }
}

/// While this exists, a navigation that cannot reach its server is cancelled before the error page loads.
struct Watching<'a>(&'a Tab);

impl<'a> Watching<'a> {
    fn start(tab: &'a Tab) -> Self {
        unreachable(tab).take();
        of_tab(tab).watching.set(true);
        conditions::apply_conditions(tab);
        Self(tab)
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        of_tab(self.0).watching.set(false);
        conditions::apply_conditions(self.0);
    }
}

/// Navigates and waits for the page. An HTTP error is a page like any other, with its status.
pub async fn navigate(tab: &Tab, destination: Destination<'_>, progress: &Progress) -> Result<Changes> {
    require_permitted(tab, &destination)?;
    make_way(tab).await?;
    if prompts::has_lasting_prompt(tab, progress).await {
        return Box::pin(navigate_past_prompt(tab, destination, progress)).await;
    }
    let mark = Checkpoint::now(tab);
    let (jumps, moves) = (tab.state().frames.jumps, tab.state().frames.moves);
    let (stays, is_reload) = (dialogs::stays(tab), matches!(destination, Destination::Reload));
    // Going back or forward may navigate only a child frame.
    let in_history = matches!(destination, Destination::Back | Destination::Forward);
    let started = match destination {
        Destination::Url(url) => start_loading(tab, url, progress).await,
        Destination::Reload => start_with(tab, cdp::page::reload(), &mark.url, progress).await.map(|_| true),
        Destination::Back => step_through_history(tab, -1, progress).await,
        Destination::Forward => step_through_history(tab, 1, progress).await,
    };
    let has_moved = |State { frames, .. }: &State| {
        frames.commits > mark.commits
            || frames.jumps > jumps
            || (in_history && frames.moves > moves && !frames.is_navigating())
    };
    let loaded = async {
        if started? {
            let limit = progress.navigation_timeout();
            let has_ended = |state: &State| {
                has_moved(state)
                    || dialogs::stays(tab) > stays
                    || state.network.has_diverted_document(mark.requests)
            };
            if !tab.wait_for(Instant::now() + limit, has_ended).await? {
                let url = tab.state().frames.awaited_url().unwrap_or("the server".into());
                return Err(tab.give_up_on(&url, limit));
            }
        }
        tab.await_load(progress).await?;
        actions::settle(tab, &mark, None, Settling::AfterLoad, progress).await.map(drop)
    };
    match loaded.await {
        // A dialog on the new page is reported. A dialog on the old page has prevented the navigation.
        Err(error) if !error.code.is_hold() || !has_moved(&tab.state()) => return Err(error),
        _ => {}
    }
    let mut changes = actions::changes_since(tab, &mark).await;
    if dialogs::stays(tab) > stays && !has_moved(&tab.state()) {
        let message =
            format!("the page asked before it is left, and the standing answer keeps {} there", tab.id());
        return Err(Error::new(Code::NavigationFailed, message, Hint::ChangeDialogAnswer));
    }
    if !has_moved(&tab.state()) && changes.downloads.is_empty() {
        let prompts: String = changes.prompts.iter().map(|prompt| format!("; {prompt}")).collect();
        return Err(Error::new(
            Code::NavigationFailed,
            format!("no page came, so {} is still at {}{prompts}", tab.id(), tab.url()),
            "check the URL",
        ));
    }
    let arrival = match changes.page.take().filter(|page| page.title.is_some()) {
        Some(arrival) => arrival,
        None => tab.arrival().await,
    };
    if is_reload && tab.state().network.posted == mark.requests + 1 {
        tab.notify(Notice::FormResent);
    }
    match arrival.failure() {
        Some(error) => Err(error),
        None => host_rules::require_permitted(tab).map(|()| Changes { page: Some(arrival), ..changes }),
    }
}

/// Begins to navigate and does not wait, as the browser's own toolbar does.
pub(crate) async fn begin(tab: &Tab, destination: Destination<'_>, progress: &Progress) -> Result<()> {
    require_permitted(tab, &destination)?;
    make_way(tab).await?;
    match destination {
        Destination::Url(url) => tab.session.send(cdp::page::navigate(url.as_str())),
        Destination::Reload => tab.session.send(cdp::page::reload()),
        Destination::Back => tab.session.send(history_step(tab, -1, progress).await?.0),
        Destination::Forward => tab.session.send(history_step(tab, 1, progress).await?.0),
    }
    Ok(())
}

fn require_permitted(tab: &Tab, destination: &Destination) -> Result<()> {
    if let (Destination::Url(url), Some(filter)) = (destination, host_rules::filter(&tab.browser))
        && let Some(rule) = Server::of(url).and_then(|server| filter.objection(&server))
    {
        return Err(rule.not_loaded(url.as_str()));
    }
    Ok(())
}

/// Navigates by way of `about:blank`: only a cross-site navigation closes the "open another application" prompt.
async fn navigate_past_prompt(
    tab: &Tab,
    destination: Destination<'_>,
    progress: &Progress,
) -> Result<Changes> {
    prompts::forget(tab);
    let blank = Url::parse("about:blank").map_err(Error::internal)?;
    if !matches!(destination, Destination::Back | Destination::Forward) {
        navigate(tab, Destination::Url(&blank), progress).await?;
    }
    let is_reload = matches!(destination, Destination::Reload);
    navigate(tab, if is_reload { Destination::Back } else { destination }, progress).await
}

/// Clears what would keep the page from being left: a dialog, a pause, or a script that never ends.
async fn make_way(tab: &Tab) -> Result<()> {
    if tab.dialog().is_some() {
        let dialog = dialogs::close_dialog(tab, &DialogAnswer { accept: false, text: None }).await?;
        tab.notify(Notice::DialogAnswered { accepted: false, dialog });
    }
    if tab.is_paused() {
        debugger::run_free(tab);
        // Breakpoints are set again only once the paused code has run.
        tab.answers_within(&tab.session, HANG).await;
        debugger::arm_debuggers(tab);
        debugger::await_arming(tab).await;
    }
    tab.require_usable()?;
    actions::interrupted(tab).take();
    let is_idle = tab.state().frames.awaited_url().is_none() && tab.state().frames.commits > 0;
    if let Some(tab) = tab.itself.upgrade().filter(|_| is_idle) {
        // The navigation need not wait for this: the browser holds back all calls but the one that interrupts.
        let (answer, page) = (tab.session.call(cdp::runtime::ping()), tab.page_number());
        tokio::task::spawn_local(async move {
            if timeout_at(Instant::now() + HANG, answer).await.is_err() && tab.page_number() == page {
                tab.session.send(cdp::runtime::terminate_execution());
            }
        });
    }
    Ok(())
}

/// Returns whether a page is on its way, which it is not if the URL is a download.
async fn start_loading(tab: &Tab, url: &Url, progress: &Progress) -> Result<bool> {
    let has_page = tab.state().url != "about:blank";
    let _watching = (has_page && !is_sure_to_connect(tab, url).await).then(|| Watching::start(tab));
    tab.owner().inspect(|owner| downloads::expect_download_for(owner, progress.navigation_timeout()));
    let reply = start_with(tab, cdp::page::navigate(url.as_str()), url.as_str(), progress).await?;
    if !matches!(reply.start(), NavigationStart::Aborted) {
        tab.owner().inspect(|owner| downloads::expect_no_download(owner));
    }
    match (reply.start(), unreachable(tab).take()) {
        (_, Some(failure)) => Err(failure.not_loaded(url.as_str())),
        (NavigationStart::Aborted, _) => Ok(false),
        (NavigationStart::Loading, _) => Ok(true),
        (NavigationStart::Failed(cause), _) => {
            // The browser's error page follows, and would be taken for the next navigation's page.
            let loader = reply.loader_id.as_str();
            tab.wait_for(Instant::now() + RESOURCE_WAIT, |state| state.frames.loader_id == loader).await?;
            // The request's own outcome has the filtering proxy's reason, also after a redirect.
            let reason = tab.state().network.document_outcome(loader).and_then(Result::err);
            Err(reason.unwrap_or(cause).not_loaded(url.as_str()))
        }
    }
}

/// Whether the current page's local server still listens. Connecting costs far less than interception does.
async fn is_sure_to_connect(tab: &Tab, url: &Url) -> bool {
    let is_same_server = Url::parse(&tab.state().url).is_ok_and(|current| current.origin() == url.origin());
    let is_direct = tab.browser.proxy.is_none()
        && host_rules::filter(&tab.browser).is_none()
        && tab.owner().is_some_and(|owner| conditions::conditions(&owner).summary().is_none());
    if !(is_same_server && is_direct && url.scheme() == "http" && firn_core::address::is_local(url)) {
        return false;
    }
    let host = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
    let address = SocketAddr::new(host.unwrap_or(Ipv4Addr::LOCALHOST.into()), url.port().unwrap_or(80));
    matches!(timeout_at(Instant::now() + CONNECT_WAIT, TcpStream::connect(address)).await, Ok(Ok(_)))
}

async fn step_through_history(tab: &Tab, step: isize, progress: &Progress) -> Result<bool> {
    let (command, url) = history_step(tab, step, progress).await?;
    start_with(tab, command, &url, progress).await.map(|_| true)
}

/// The call that goes so many entries forward, and the URL that it leads to.
async fn history_step(tab: &Tab, step: isize, progress: &Progress) -> Result<(Command, String)> {
    let history = tab.call(&tab.session, cdp::page::history(), progress).await?;
    let index = history.current_index.checked_add_signed(step);
    // The empty page that a tab begins with is nothing to go back to.
    let entry = index
        .and_then(|index| history.entries.get(index))
        .filter(|entry| index > Some(0) || entry.url != "about:blank");
    let Some(entry) = entry else {
        let message = format!("there is no {} page in this tab", if step < 0 { "earlier" } else { "later" });
        return Err(Error::new(Code::NavigationFailed, message, Hint::OpenUrl).with(END_OF_HISTORY, true));
    };
    Ok((cdp::page::go_to(entry), entry.url.clone()))
}

/// Sends a navigation, whose reply may wait for the server.
async fn start_with<R: DeserializeOwned>(
    tab: &Tab,
    command: Command<R>,
    url: &str,
    progress: &Progress,
) -> Result<R> {
    let limit = progress.navigation_timeout();
    let pending = tab.session.call(command);
    let interrupted = tab.until(|_| tab.require_usable().err());
    let outcome = async {
        tokio::select! {
            biased;
            outcome = pending => match outcome {
                Err(Failure::Refused(refusal)) => Err(LoadFailure::network(refusal.message).not_loaded(url)),
                Err(Failure::Gone) => Err(tab.until(|_| tab.require_usable().err()).await),
                Ok(reply) => Ok(reply),
            },
            error = interrupted => Err(error),
        }
    };
    timeout_at(Instant::now() + limit, outcome).await.unwrap_or_else(|_| Err(tab.give_up_on(url, limit)))
}

/// Cancels a navigation that cannot reach its server, before the error page replaces the tab's page.
fn on_document_response(tab: &Tab, session: &Session, paused: &RequestPaused) {
    let of_proxy =
        host_rules::proxy_failure(&tab.browser, &paused.request.url).filter(|_| paused.has_failed());
    let Some(failure) = of_proxy.or(paused.connection_failure()).filter(|_| paused.frame_id == tab.target_id)
    else {
        return session.send(cdp::fetch::pass(&paused.request_id));
    };
    unreachable(tab).set(Some(failure));
    session.send(cdp::fetch::abort(&paused.request_id));
}
