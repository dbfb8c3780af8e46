//! Runs catalog commands: provides the browser or tab that each spec needs, and queues commands on each tab.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use firn_commands::{Context, Host, Output, Prepared};
use firn_core::caller::Caller;
use firn_core::target::Target;
use firn_core::{Code, Error, Progress, Result, redact};
use firn_engine::page::{Browser, Tab};
use firn_engine::{capture, conditions, dev_server, downloads, host_rules, page_tools, tree, write_guard};
use firn_protocol::Notice;
use firn_protocol::lease::TaskStep;
use firn_protocol::spec::{Effect, Needs, Reach};
use firn_protocol::wire::{Call, Reply};
use futures_util::future::LocalBoxFuture;
use serde_json::Value;

use crate::agent::Agent;
use crate::daemon::Daemon;
use crate::lease::Lease;

/// A command that takes longer than this makes the daemon ask whether its browser still answers.
const LIVENESS_CHECK_AFTER: Duration = Duration::from_millis(500);
/// How long the browser may be silent, unless the caller chose a timeout.
const BROWSER_PATIENCE: Duration = Duration::from_secs(30);
const LEAST_PATIENCE: Duration = Duration::from_millis(1500);

struct Dispatcher<'a> {
    daemon: &'a Daemon,
    caller: &'a Caller,
    agent: Rc<Agent>,
    lease: Option<&'a Lease>,
    used_tab: RefCell<Option<String>>,
}

/// The command's name, with its targets or its URL.
fn label_of(command: &Prepared) -> String {
    let url = command.shown_args["url"].as_str().map(|url| redact::text(url).into_owned());
    let parts = command.targets.iter().map(ToString::to_string).chain(url);
    parts.fold(command.spec.name.to_owned(), |label, part| format!("{label} {part}"))
}

impl Host for Dispatcher<'_> {
    fn dispatch(&self, command: Prepared) -> LocalBoxFuture<'_, Result<Box<dyn Output>>> {
        Box::pin(async move {
            let running = (command.spec.effect != Effect::Batch)
                .then(|| self.agent.recent.begin(command.spec.name, &command.shown_args));
            let of_task = self.lease.filter(|_| self.caller.lease.is_some() && running.is_some());
            let begun = of_task.map(|lease| (lease, label_of(&command), command.spec.effect, Instant::now()));
            let outcome = self.carry_out(command).await;
            if let Some((lease, label, effect, started)) = begun {
                let written = outcome.as_ref().ok().filter(|_| effect == Effect::File);
                lease.note_task_step(TaskStep {
                    label,
                    passed: outcome.is_ok(),
                    duration_ms: started.elapsed().as_millis() as u64,
                    acts: effect.is_acting(),
                    file: written.and_then(|output| Some(output.data()["path"].as_str()?.into())),
                });
            }
            running
                .into_iter()
                .for_each(|running| running.end(outcome.as_ref().err().map(|error| error.code)));
            outcome
        })
    }
}

impl Dispatcher<'_> {
    /// Waits while a person has taken over a tab that the command may change, also if the command skips the queue.
    async fn await_hand_back(
        &self,
        command: &Prepared,
        (browser, tab): (Option<&Rc<Browser>>, Option<&Rc<Tab>>),
        progress: &Progress,
    ) -> Result<()> {
        let (tabs, named) = (&self.agent.tabs, command.tab.as_deref().or(self.caller.tab.as_deref()));
        let addressed = (command.spec.needs == Needs::TabAtOnce).then(|| tabs.get(named).ok()).flatten();
        let reached = || match command.spec.reach {
            Reach::Tab => Vec::from_iter(tab.or(addressed.as_ref()).cloned()),
            Reach::Agent => tabs.all(),
            Reach::Storage => tabs.sharing_storage(browser),
        };
        while let Some(taken) = reached().into_iter().find(|tab| tab.is_with_person()) {
            taken.await_hand_back(progress).await?;
        }
        Ok(())
    }

    async fn carry_out(&self, mut command: Prepared) -> Result<Box<dyn Output>> {
        let (Self { daemon, caller, agent, lease, .. }, tabs) = (self, &self.agent.tabs);
        let (needs, chosen_tab) = (command.spec.needs, caller.tab.as_deref());
        let backend = caller.source.backend();
        command.spec.require_backend(backend)?;
        if acts_on_current_tab(&command, caller) {
            if command.spec.replaces_page {
                agent.accept_announced_tab();
            }
            agent.require_known_tab()?;
        }
        let browser = match (needs, lease) {
            (Needs::SharedBrowser, None) if backend.is_shared() => {
                Some(daemon.browser_for(caller, tabs, false).await?)
            }
            (Needs::Nothing | Needs::SharedBrowser | Needs::TabAtOnce | Needs::Tab, _) => None,
            (_, Some(lease)) => Some(lease.browser()?),
            (_, None) => Some(daemon.browser_for(caller, tabs, false).await?),
        };
        if let (Some(named), true, None) = (command.tab.as_deref().or(chosen_tab), backend.is_shared(), lease)
            && let Some(shared) = daemon.slot(&caller.profile_key()).live_browser()
        {
            tabs.borrow_tab(&shared, named, caller).await?;
            conditions::watch_writes_in(tabs, &shared).await?;
        }
        // Only a run's leading lease claims the browser. The others share that claim.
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
        self.await_hand_back(&command, (browser.as_ref(), tab.as_ref()), &progress).await?;
        progress.renew();
        // An absence assertion could pass wrongly in a tab that has replaced the one the agent meant.
        if command.claims_absence && tab.as_ref().is_some_and(|tab| tabs.is_current(tab)) {
            agent.require_known_tab()?;
        }
        self.used_tab.replace(tab.as_ref().map(|tab| tab.id()));
        tab.iter().for_each(|tab| tree::use_test_id_attributes(tab, &caller.test_id_attributes));
        let context = Context {
            host: self,
            home: &daemon.home,
            caller,
            tabs,
            progress: &progress,
            reporting: command.reporting.clone(),
            browser,
            tab: tab.clone().map(Into::into).unwrap_or_default(),
            unnamed: RefCell::default(),
        };
        // A script may click, which the page does not report as input.
        if command.spec.effect == Effect::Script {
            downloads::expect_download(tabs);
        }
        let step = capture::begin_step(tabs, command.spec, &command.shown_args, tab.as_ref()).await;
        let record =
            lease.is_none().then(|| agent.history.begin(tabs, &mut command, (tab.as_ref(), chosen_tab)));
        let (may_leave, observes_page) = (command.spec.effect == Effect::Navigate, command.observes_page);
        let is_permitted =
            || tab.iter().filter(|_| !may_leave).try_for_each(|tab| host_rules::require_permitted(tab));
        let introduces = may_leave && lease.is_none() && !caller.quiet;
        tab.iter().filter(|_| introduces).for_each(|tab| page_tools::listen(tab));
        let outcome = match is_permitted() {
            Ok(()) => command.run(&context).await.map_err(|error| progress.explain(error)),
            Err(refusal) => Err(refusal),
        };
        let outcome = is_permitted().and(outcome);
        firn_engine::unnamed_files::record(&daemon.home, context.unnamed.take());
        record.into_iter().for_each(|record| record.end(outcome.is_ok()));
        if let (Some(tab), Ok(_), true) = (&tab, &outcome, observes_page) {
            agent.note_look_at(tab);
        }
        if let (true, Ok(_), Ok(current)) = (introduces, &outcome, tabs.get(chosen_tab)) {
            agent.introduce_flows(caller, &current);
        }
        if let Some(step) = step {
            step.end(outcome.as_ref().map(ToString::to_string)).await;
        }
        outcome
    }
}

fn acts_on_current_tab(command: &Prepared, caller: &Caller) -> bool {
    // A ref belongs to one tab, and is refused in any other.
    let has_ref = matches!(command.targets.first(), Some(Target::Ref(_)));
    let is_named = has_ref || caller.tab.is_some() || command.tab.is_some();
    let uses_tab = matches!(command.spec.needs, Needs::Tab | Needs::AnyTab | Needs::TabAtOnce);
    uses_tab && !is_named && command.spec.effect.is_acting()
}

fn frozen(browser: &Browser) -> Error {
    let process = browser.pid.map_or(String::new(), |pid| format!(" (process {pid})"));
    Error::new(
        Code::Timeout,
        format!("the browser{process} does not answer"),
        "run firn restart; if it is only busy, raise --timeout",
    )
}

/// Resolves only if the caller's browser stops answering, so that not every CDP call must time out by itself.
async fn until_frozen(daemon: &Daemon, caller: &Caller, time_limit: Duration) -> Error {
    loop {
        tokio::time::sleep(LIVENESS_CHECK_AFTER).await;
        let browser = daemon.known_slot(&caller.profile_key()).and_then(|slot| slot.live_browser());
        if let Some(browser) = browser
            && !browser
                .answers_within(time_limit.saturating_sub(LIVENESS_CHECK_AFTER).max(LEAST_PATIENCE))
                .await
        {
            return frozen(&browser);
        }
    }
}

/// Whether a reply has the data instead of the text, or beside it.
#[derive(Clone, Copy)]
pub(crate) struct Format {
    pub json: bool,
    pub with_text: bool,
}

pub(crate) async fn run(
    daemon: &Daemon,
    caller: &Caller,
    call: Call,
    format: Format,
    lease: Option<&Lease>,
) -> Result<Reply> {
    let cutoff = call.cutoff_ms.map(Duration::from_millis);
    let command = firn_commands::prepare(call, caller)?;
    let agent = lease.map_or_else(|| daemon.agent(caller), |lease| lease.agent.clone());
    let tabs = &agent.tabs.clone();
    if lease.is_none() {
        daemon.require_possible(caller, tabs)?;
        daemon.heed_read_only(caller, tabs).await?;
    }
    let dispatcher = Dispatcher { daemon, caller, agent, lease, used_tab: RefCell::default() };
    let time_limit = command.timeout.filter(|_| lease.is_none()).unwrap_or(BROWSER_PATIENCE);
    let shows_new_page = command.spec.effect == Effect::Navigate;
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
        error = until_frozen(daemon, caller, time_limit) => (Err(error), true),
    };
    let outcome = match (outcome, daemon.known_slot(&caller.profile_key())) {
        (Err(error), Some(slot)) if matches!(error.code, Code::Timeout | Code::PageUnresponsive) => {
            match slot.remote_browser() {
                Some(browser) => browser.require_in_touch().await.and(Err(error)),
                // Neither the page nor its server is to blame for a browser that is frozen.
                None => match slot.live_browser().filter(|_| !is_frozen) {
                    Some(browser) if !browser.answers_within(LIVENESS_CHECK_AFTER * 2).await => {
                        Err(frozen(&browser))
                    }
                    _ => Err(error),
                },
            }
        }
        (outcome, _) => outcome,
    };
    daemon.record_tabs(false);
    // A run lists blocked writes in its evidence, so only an agent is told of them here.
    let said = || outcome.as_ref().map_or_else(|error| error.message.clone(), ToString::to_string);
    let blocks = lease.is_none().then(|| write_guard::unreported_blocks(tabs, said)).flatten();
    let used = dispatcher.used_tab.take();
    let shown =
        tabs.get(used.as_deref()).ok().filter(|_| lease.is_none() && (used.is_some() || shows_new_page));
    let broken_build = match shown {
        Some(tab) => {
            dev_server::build_error(&tab, &caller.folder).await.map(|error| Notice::BuildFailed { error })
        }
        None => None,
    };
    let news = Vec::from_iter(blocks.into_iter().chain(broken_build));
    let output = outcome.map_err(|mut error| {
        let is_build_broken = news.iter().any(|notice| matches!(notice, Notice::BuildFailed { .. }));
        if is_build_broken && matches!(error.code, Code::TargetCovered | Code::ElementNotFound) {
            error.hint = "mend the build error first".into();
        }
        error.message.extend(news.iter().map(|notice| format!("; {notice}")));
        error
    })?;
    news.into_iter().for_each(|notice| tabs.notify(notice));
    let tab = used.or_else(|| tabs.get(None).ok().map(|tab| tab.id()));
    let reply = Reply { tab, notices: dispatcher.agent.take_notices(), ..Reply::default() };
    let text = if format.json && !format.with_text { String::new() } else { output.to_string() };
    Ok(Reply { text, data: if format.json { output.data() } else { Value::Null }, ..reply })
}
