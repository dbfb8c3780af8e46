//! The one way in to the catalog: gives each command what its spec asks for, and its turn on the tab.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use firn_commands::{Context, Host, Output, Prepared};
use firn_core::spec::{Effect, Needs};
use firn_core::target::Target;
use firn_core::wire::{Caller, Reply, Request};
use firn_core::{Code, Error, Progress, Result};
use firn_engine::{Tab, TabSet};
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use crate::daemon::Daemon;
use crate::lease::Lease;

/// A command that takes longer than this makes the daemon ask whether its browser still answers.
const SUSPICION: Duration = Duration::from_millis(500);
/// How long the browser may be silent, unless the caller chose a timeout.
const BROWSER_PATIENCE: Duration = Duration::from_secs(30);
const LEAST_PATIENCE: Duration = Duration::from_millis(1500);

struct Dispatcher<'a> {
    daemon: &'a Daemon,
    caller: &'a Caller,
    tabs: Rc<TabSet>,
    lease: Option<&'a Lease>,
    used_tab: RefCell<Option<String>>,
}

impl Host for Dispatcher<'_> {
    fn dispatch(&self, command: Prepared) -> LocalBoxFuture<'_, Result<Box<dyn Output>>> {
        Box::pin(async move {
            let underway = (command.spec.name != "batch")
                .then(|| self.tabs.recent.begin(command.spec.name, &command.shown_args));
            let outcome = self.carry_out(command).await;
            underway
                .into_iter()
                .for_each(|underway| underway.end(outcome.as_ref().err().map(|error| error.code)));
            outcome
        })
    }
}

impl Dispatcher<'_> {
    /// Also for a command that takes no turn, but would close the tab or answer its dialog.
    async fn await_hand_back(
        &self,
        command: &Prepared,
        tab: Option<&Rc<Tab>>,
        progress: &Progress,
    ) -> Result<()> {
        let named = command.args["page_id"].as_str().or(self.caller.tab.as_deref());
        let addressed =
            matches!(command.spec.name, "close-tab" | "dialog").then(|| self.tabs.get(named).ok()).flatten();
        match tab.or(addressed.as_ref()) {
            Some(tab) => tab.await_hand_back(progress).await,
            None => Ok(()),
        }
    }

    async fn carry_out(&self, mut command: Prepared) -> Result<Box<dyn Output>> {
        let Self { daemon, caller, tabs, lease, .. } = self;
        let (needs, chosen_tab) = (command.spec.needs, caller.tab.as_deref());
        let backend = caller.store.backend();
        backend.require_command(command.spec.name)?;
        if acts_on_current_tab(&command, caller) {
            if command.spec.name == "open" {
                tabs.accept_announced_tab();
            }
            tabs.require_known_tab(None)?;
        }
        let browser = match (needs, lease) {
            (_, None) if backend.is_shared() && command.spec.name == "tabs" => {
                Some(daemon.browser_for(caller, tabs, false).await?)
            }
            (Needs::Nothing | Needs::Tab, _) => None,
            (_, Some(lease)) => Some(lease.browser()?),
            (_, None) => Some(daemon.browser_for(caller, tabs, false).await?),
        };
        if let (Some(named), true, None) =
            (command.args["page_id"].as_str().or(chosen_tab), backend.is_shared(), lease)
            && let Some(shared) = daemon.slot(&caller.profile_key()).live_browser()
        {
            tabs.borrow_tab(&shared, named, caller).await?;
            tabs.watch_writes_in(&shared).await?;
        }
        // The other leases of a run act under its leader's claim.
        if needs == Needs::SoleBrowser && lease.is_none_or(|lease| lease.leads) {
            daemon.claim(caller, tabs)?;
        }
        let tab = match (needs, &browser) {
            (Needs::AnyTab, Some(browser)) if chosen_tab.is_none() => {
                Some(tabs.current_or_new(browser).await?)
            }
            (Needs::AnyTab | Needs::Tab, _) => Some(tabs.get(chosen_tab)?),
            _ => None,
        };
        tab.iter().try_for_each(|tab| tab.require_page())?;
        if needs == Needs::Tab && lease.is_none() {
            daemon.require_suitable(caller, tabs)?;
        }
        // The clock starts here: a browser's start is not the page's delay.
        let progress = Progress::new(command.timeout, command.spec.timeout);
        let _turn = match &tab {
            Some(tab) => Some(tab.turn(&progress).await?),
            None => None,
        };
        self.await_hand_back(&command, tab.as_ref(), &progress).await?;
        progress.renew();
        self.used_tab.replace(tab.as_ref().map(|tab| tab.id()));
        tab.iter().for_each(|tab| tab.use_test_id_attributes(&caller.test_id_attributes));
        let context = Context {
            host: self,
            home: &daemon.home,
            caller,
            tabs,
            progress: &progress,
            reporting: command.reporting.clone(),
            browser,
            tab: tab.clone(),
            unnamed: RefCell::default(),
        };
        // A script may click, which the page does not report as input.
        if command.spec.name.starts_with("eval") {
            tabs.expect_download();
        }
        let step = tabs.begin_step(command.spec, &command.shown_args, tab.as_ref()).await;
        let noting = lease.is_none().then(|| {
            tabs.begin_noting(command.spec, command.args.take(), command.timeout, (tab.as_ref(), chosen_tab))
        });
        let may_leave = command.spec.effect == Effect::Navigate;
        let is_permitted = || tab.iter().filter(|_| !may_leave).try_for_each(|tab| tab.require_permitted());
        let outcome = match is_permitted() {
            Ok(()) => command.run(&context).await.map_err(|error| progress.explain(error)),
            Err(refusal) => Err(refusal),
        };
        let outcome = is_permitted().and(outcome);
        firn_engine::unnamed_files::record(&daemon.home, context.unnamed.take());
        noting.into_iter().for_each(|noting| noting.end(outcome.is_ok()));
        if let Some(step) = step {
            step.end(outcome.as_ref().map(ToString::to_string)).await;
        }
        outcome
    }
}

fn acts_on_current_tab(command: &Prepared, caller: &Caller) -> bool {
    // A ref belongs to one tab, and is refused in any other.
    let has_ref =
        command.args["target"].as_str().is_some_and(|target| matches!(target.parse(), Ok(Target::Ref(_))));
    let is_named = has_ref || caller.tab.is_some() || command.args["page_id"].is_string();
    let uses_tab =
        matches!(command.spec.needs, Needs::Tab | Needs::AnyTab) || command.spec.name == "close-tab";
    uses_tab && !is_named && matches!(command.spec.effect, Effect::Input | Effect::Navigate)
}

fn frozen(browser: &firn_engine::Browser) -> Error {
    let process = browser.pid.map_or(String::new(), |pid| format!(" (process {pid})"));
    Error::new(
        Code::Timeout,
        format!("the browser{process} does not answer"),
        "run firn restart; if it is only busy, raise --timeout",
    )
}

/// Ends only if the caller's own browser stops answering, which each call to it would otherwise wait out by itself.
async fn until_frozen(daemon: &Daemon, caller: &Caller, patience: Duration) -> Error {
    loop {
        tokio::time::sleep(SUSPICION).await;
        let browser = daemon.known_slot(&caller.profile_key()).and_then(|slot| slot.live_browser());
        if let Some(browser) = browser
            && !browser.answers_within(patience.saturating_sub(SUSPICION).max(LEAST_PATIENCE)).await
        {
            return frozen(&browser);
        }
    }
}

pub(crate) async fn run(daemon: &Daemon, request: Request, lease: Option<&Lease>) -> Result<Reply> {
    let caller = &request.caller;
    let cutoff = request.call.cutoff_ms.map(Duration::from_millis);
    let command = firn_commands::prepare(request.call, caller)?;
    let tabs = lease.map_or_else(|| daemon.tabs_of(caller), |lease| lease.tabs.clone());
    if lease.is_none() {
        daemon.require_possible(caller, &tabs)?;
        daemon.heed_read_only(caller, &tabs).await?;
    }
    let dispatcher = Dispatcher { daemon, caller, tabs, lease, used_tab: RefCell::default() };
    let patience = command.timeout.filter(|_| lease.is_none()).unwrap_or(BROWSER_PATIENCE);
    let running = async {
        match cutoff {
            Some(cutoff) => {
                tokio::time::timeout(cutoff, dispatcher.dispatch(command)).await.unwrap_or_else(|_| {
                    Err(Error::new(Code::Timeout, "the time ran out", "raise the test's timeoutMs"))
                })
            }
            None => dispatcher.dispatch(command).await,
        }
    };
    let (outcome, is_frozen) = tokio::select! {
        biased;
        outcome = running => (outcome, false),
        error = until_frozen(daemon, caller, patience) => (Err(error), true),
    };
    let outcome = match (outcome, daemon.known_slot(&caller.profile_key())) {
        (Err(error), Some(slot)) if matches!(error.code, Code::Timeout | Code::PageUnresponsive) => {
            match slot.remote_browser() {
                Some(browser) => browser.require_in_touch().await.and(Err(error)),
                // Neither the page nor its server is to blame for a browser that is frozen.
                None => match slot.live_browser().filter(|_| !is_frozen) {
                    Some(browser) if !browser.answers_within(SUSPICION * 2).await => Err(frozen(&browser)),
                    _ => Err(error),
                },
            }
        }
        (outcome, _) => outcome,
    };
    daemon.record_tabs(false);
    // A run cites them in its evidence.
    let said = || outcome.as_ref().map_or_else(|error| error.message.clone(), ToString::to_string);
    let blocks = lease.is_none().then(|| dispatcher.tabs.untold_blocks(said)).flatten();
    let output = outcome.map_err(|mut error| {
        error.message.extend(blocks.iter().map(|blocks| format!("; {blocks}")));
        error
    })?;
    blocks.into_iter().for_each(|blocks| dispatcher.tabs.notify(blocks));
    let tab = dispatcher.used_tab.take().or_else(|| dispatcher.tabs.get(None).ok().map(|tab| tab.id()));
    let reply = Reply { tab, notices: dispatcher.tabs.take_notices(), ..Reply::default() };
    let text = if request.json && !request.with_text { String::new() } else { output.to_string() };
    Ok(Reply { text, data: if request.json { output.data() } else { Value::Null }, ..reply })
}
