//! Loading pages.

use std::fmt;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use firn_chromium::{Command, Failure, NavigationStart, cdp};
use firn_core::boundary::Server;
use firn_core::load_failure::LoadFailure;
use firn_core::text::{inert_line, quote_short};
use firn_core::{Code, Error, Progress, Result, redact};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::{Instant, timeout_at};
use url::Url;

use crate::actions::{Changes, Mark, Settling};
use crate::tab::{Phase, State};
use crate::{DialogAnswer, Tab};

/// A document that takes longer to arrive in full is used as far as it has come.
const PARSE_WAIT: Duration = Duration::from_secs(10);
/// The same for its images and frames, one of which may never come.
const RESOURCE_WAIT: Duration = Duration::from_secs(3);
/// A page that does not answer in this time is interrupted, so that it can be left.
const HANG: Duration = Duration::from_secs(1);
const CONNECT_WAIT: Duration = Duration::from_millis(20);

pub enum Destination<'a> {
    Url(&'a Url),
    Reload,
    Back,
    Forward,
}

/// Where a tab is.
#[derive(Debug, Default, Serialize)]
pub struct Arrival {
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// `None` if only the URL changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// Why the browser shows its error page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub loading: bool,
}

impl fmt::Display for Arrival {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&inert_line(&self.url))?;
        self.status.iter().try_for_each(|status| write!(out, " {status}"))?;
        self.title
            .iter()
            .filter(|title| !title.is_empty())
            .try_for_each(|title| write!(out, " {}", quote_short(title)))?;
        self.error.iter().try_for_each(|error| write!(out, " [failed: {error}]"))?;
        if self.loading { out.write_str(" [loading]") } else { Ok(()) }
    }
}

/// While it lives, a navigation that cannot reach its server is cancelled before it costs the tab its page.
struct Watching<'a>(&'a Tab);

impl<'a> Watching<'a> {
    fn start(tab: &'a Tab) -> Self {
        tab.update(|state| state.unreachable = None);
        tab.watching.set(true);
        tab.impose_conditions();
        Self(tab)
    }
}

impl Drop for Watching<'_> {
    fn drop(&mut self) {
        self.0.watching.set(false);
        self.0.impose_conditions();
    }
}

impl Tab {
    /// Goes there and waits for the page. An HTTP error is a page like any other, with its status.
    pub async fn navigate(&self, destination: Destination<'_>, progress: &Progress) -> Result<Changes> {
        if let (Destination::Url(url), Some(gate)) = (&destination, &self.browser.gate)
            && let Some(rule) = Server::of(url).and_then(|server| gate.objection(&server))
        {
            return Err(rule.not_loaded(url.as_str()));
        }
        self.make_way().await?;
        if self.has_lasting_prompt(progress).await {
            return Box::pin(self.navigate_past_prompt(destination, progress)).await;
        }
        let mark = Mark::now(self);
        let (jumps, moves) = (self.state().frames.jumps, self.state().frames.moves);
        let (stays, is_reload) = (self.state().stays, matches!(destination, Destination::Reload));
        // An entry of the history may belong to a frame.
        let in_history = matches!(destination, Destination::Back | Destination::Forward);
        let started = match destination {
            Destination::Url(url) => self.start_loading(url, progress).await,
            Destination::Reload => {
                self.start_with(cdp::page::reload(), &mark.url, progress).await.map(|_| true)
            }
            Destination::Back => self.step_through_history(-1, progress).await,
            Destination::Forward => self.step_through_history(1, progress).await,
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
                        || state.stays > stays
                        || state.network.has_diverted_document(mark.requests)
                };
                if !self.wait_for(Instant::now() + limit, has_ended).await? {
                    let url = self.state().frames.awaited_url().unwrap_or("the server".into());
                    return Err(self.give_up_on(&url, limit));
                }
            }
            self.await_load(progress).await?;
            self.settle(&mark, None, Settling::AfterLoad, progress).await.map(drop)
        };
        match loaded.await {
            // A dialog on the new page is reported. One that holds the old page has prevented the navigation.
            Err(error) if !error.code.is_hold() || !has_moved(&self.state()) => return Err(error),
            _ => {}
        }
        let mut changes = Changes::since(self, &mark).await;
        if self.state().stays > stays && !has_moved(&self.state()) {
            let message = format!(
                "the page asked before it is left, and the standing answer keeps {} there",
                self.id()
            );
            return Err(Error::new(Code::NavigationFailed, message, "change that with firn dialog-setup"));
        }
        if !has_moved(&self.state()) && changes.downloads.is_empty() {
            let prompts: String = changes.prompts.iter().map(|prompt| format!("; {prompt}")).collect();
            return Err(Error::new(
                Code::NavigationFailed,
                format!("no page came, so {} is still at {}{prompts}", self.id(), self.url()),
                "check the URL",
            ));
        }
        let arrival = match changes.page.take().filter(|page| page.title.is_some()) {
            Some(arrival) => arrival,
            None => self.arrival().await,
        };
        if is_reload && self.state().network.posted == mark.requests + 1 {
            self.owner()
                .inspect(|owner| owner.notify("the page answers a form, which was sent again".into()));
        }
        match self.load_outcome().1.filter(|_| arrival.error.is_some()) {
            Some(failure) => Err(failure.not_loaded(&arrival.url)),
            None => self.require_permitted().map(|()| Changes { page: Some(arrival), ..changes }),
        }
    }

    /// The browser closes its prompt for another application only on the way to another site, as the empty page is.
    async fn navigate_past_prompt(
        &self,
        destination: Destination<'_>,
        progress: &Progress,
    ) -> Result<Changes> {
        self.update(|state| state.prompts = Default::default());
        let blank = Url::parse("about:blank").map_err(Error::internal)?;
        if !matches!(destination, Destination::Back | Destination::Forward) {
            self.navigate(Destination::Url(&blank), progress).await?;
        }
        let is_reload = matches!(destination, Destination::Reload);
        self.navigate(if is_reload { Destination::Back } else { destination }, progress).await
    }

    /// Clears what would keep the page from being left: a dialog, a pause, or a script that never ends.
    async fn make_way(&self) -> Result<()> {
        if self.dialog().is_some() {
            let dialog = self.close_dialog(&DialogAnswer { accept: false, text: None }).await?;
            self.owner().inspect(|owner| owner.notify(format!("dismissed {dialog}")));
        }
        if self.is_paused() {
            self.run_free();
            // Its breakpoints return only once the code that was held has run.
            self.answers_within(&self.session, HANG).await;
            self.arm_debuggers();
            self.await_arming().await;
        }
        self.require_usable()?;
        self.interrupted.take();
        let is_idle = self.state().frames.awaited_url().is_none() && self.state().frames.commits > 0;
        if let Some(tab) = self.itself.upgrade().filter(|_| is_idle) {
            // The navigation need not wait for this: the browser holds back all calls but the one that interrupts.
            let (answer, page) = (self.session.call(cdp::runtime::ping()), self.page_number());
            tokio::task::spawn_local(async move {
                if timeout_at(Instant::now() + HANG, answer).await.is_err() && tab.page_number() == page {
                    tab.session.send(cdp::runtime::terminate_execution());
                }
            });
        }
        Ok(())
    }

    /// Returns whether a page is on its way, which it is not if the URL is a download.
    async fn start_loading(&self, url: &Url, progress: &Progress) -> Result<bool> {
        let has_page = self.state().url != "about:blank";
        let _watching = (has_page && !self.is_sure_to_connect(url).await).then(|| Watching::start(self));
        self.owner().inspect(|owner| owner.expect_download_for(progress.navigation_timeout()));
        let reply = self.start_with(cdp::page::navigate(url.as_str()), url.as_str(), progress).await?;
        if !matches!(reply.start(), NavigationStart::Aborted) {
            self.owner().inspect(|owner| owner.expect_no_download());
        }
        match (reply.start(), self.update(|state| state.unreachable.take())) {
            (_, Some(failure)) => Err(failure.not_loaded(url.as_str())),
            (NavigationStart::Aborted, _) => Ok(false),
            (NavigationStart::Loading, _) => Ok(true),
            (NavigationStart::Failed(cause), _) => {
                // The browser's error page follows, and would be taken for the next navigation's page.
                let loader = reply.loader_id.as_str();
                self.wait_for(Instant::now() + RESOURCE_WAIT, |state| state.frames.loader_id == loader)
                    .await?;
                // The request's own record has the gate's reason, also after a redirect.
                let reason = self.state().network.document_outcome(loader).and_then(Result::err);
                Err(reason.unwrap_or(cause).not_loaded(url.as_str()))
            }
        }
    }

    /// Whether the local server of the current page still listens. Asking it costs far less than watching does.
    async fn is_sure_to_connect(&self, url: &Url) -> bool {
        let is_same_server =
            Url::parse(&self.state().url).is_ok_and(|current| current.origin() == url.origin());
        let is_direct = self.browser.proxy.is_none()
            && self.browser.gate.is_none()
            && self.owner().is_some_and(|owner| owner.conditions().summary().is_none());
        if !(is_same_server && is_direct && url.scheme() == "http" && firn_core::address::is_local(url)) {
            return false;
        }
        let host = url.host_str().and_then(|host| host.trim_matches(['[', ']']).parse().ok());
        let address = SocketAddr::new(host.unwrap_or(Ipv4Addr::LOCALHOST.into()), url.port().unwrap_or(80));
        matches!(timeout_at(Instant::now() + CONNECT_WAIT, TcpStream::connect(address)).await, Ok(Ok(_)))
    }

    async fn step_through_history(&self, step: isize, progress: &Progress) -> Result<bool> {
        let history = self.call(&self.session, cdp::page::history(), progress).await?;
        let index = history.current_index.checked_add_signed(step);
        // The empty page that a tab begins with is nothing to go back to.
        let entry = index
            .and_then(|index| history.entries.get(index))
            .filter(|entry| index > Some(0) || entry.url != "about:blank");
        let Some(entry) = entry else {
            let message =
                format!("there is no {} page in this tab", if step < 0 { "earlier" } else { "later" });
            return Err(Error::new(Code::NavigationFailed, message, "run firn open URL")
                .with_details(json!({"end_of_history": true})));
        };
        self.start_with(cdp::page::go_to(entry), &entry.url, progress).await.map(|_| true)
    }

    /// Sends a navigation, whose reply may wait for the server.
    async fn start_with<R: DeserializeOwned>(
        &self,
        command: Command<R>,
        url: &str,
        progress: &Progress,
    ) -> Result<R> {
        let limit = progress.navigation_timeout();
        let pending = self.session.call(command);
        let interrupted = self.until(|_| self.require_usable().err());
        let outcome = async {
            tokio::select! {
                biased;
                outcome = pending => match outcome {
                    Err(Failure::Refused(refusal)) => Err(LoadFailure::network(refusal.message).not_loaded(url)),
                    Err(Failure::Gone) => Err(self.until(|_| self.require_usable().err()).await),
                    Ok(reply) => Ok(reply),
                },
                error = interrupted => Err(error),
            }
        };
        timeout_at(Instant::now() + limit, outcome).await.unwrap_or_else(|_| Err(self.give_up_on(url, limit)))
    }

    /// Waits until a navigation that is under way has brought a parsed document.
    pub(crate) async fn await_document(&self, progress: &Progress) -> Result<()> {
        self.follow_phases(Duration::ZERO, progress).await
    }

    /// The same, and then a while for its load event.
    pub(crate) async fn await_load(&self, progress: &Progress) -> Result<()> {
        self.follow_phases(RESOURCE_WAIT, progress).await
    }

    async fn follow_phases(&self, resource_wait: Duration, progress: &Progress) -> Result<()> {
        let limit = progress.navigation_timeout();
        let deadline = Instant::now() + limit;
        loop {
            let phase = self.state().frames.main_phase().clone();
            let until = match phase {
                Phase::Idle => return Ok(()),
                Phase::Requested(due) => due,
                Phase::Started(_) => deadline,
                Phase::Committed(at) => at + PARSE_WAIT,
                Phase::Parsed(at) => at + resource_wait,
            };
            let until = until.min(deadline);
            if Instant::now() >= until
                || !self.wait_for(until, |state| *state.frames.main_phase() != phase).await?
            {
                return if let Phase::Started(url) = phase {
                    Err(self.give_up_on(&url, limit))
                } else {
                    Ok(())
                };
            }
        }
    }

    /// The status of its document, or why there is none.
    pub(crate) fn load_outcome(&self) -> (Option<u16>, Option<LoadFailure>) {
        let state = self.state();
        let outcome = state.network.document_outcome(&state.frames.loader_id);
        let status = outcome.clone().and_then(Result::ok);
        let error = (state.frames.failed && status.is_none())
            .then(|| outcome.and_then(Result::err).unwrap_or(LoadFailure::network("the browser refused it")));
        (status, error)
    }

    pub(crate) async fn arrival(&self) -> Arrival {
        let title = redact::text(&self.title().await).into_owned();
        let ((status, error), state) = (self.load_outcome(), self.state());
        let loading =
            matches!(state.frames.main_phase(), Phase::Committed(_) | Phase::Parsed(_)) && !self.is_held();
        Arrival {
            url: self.url(),
            status,
            title: Some(if state.frames.failed { String::new() } else { title }),
            error: error.map(|failure| failure.text),
            loading,
        }
    }
}
