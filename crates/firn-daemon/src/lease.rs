//! A run's hold on a browser. Its leading lease keeps the browser; each test has another beside it.

use std::cell::{OnceCell, RefCell};
use std::path::PathBuf;
use std::rc::{Rc, Weak};
use std::sync::atomic::{AtomicU64, Ordering};

use firn_core::caller::{BrowserSource, Caller};
use firn_core::secrets::SecretGuard;
use firn_core::target::Target;
use firn_core::{Code, Error, Progress, Result};
use firn_engine::launch::profile;
use firn_engine::page::{Browser, TabSet};
use firn_engine::secrets::Bindings;
use firn_engine::write_guard::WriteGuard;
use firn_engine::{capture, checks, conditions, debugger, locators, storage};
use firn_protocol::lease::{LeaseInfo, LeaseOptions, Released, Start, TaskStep};
use firn_protocol::operations::{
    Candidates, CheckLease, ExportLogin, ImportLogin, Operation, ReadTraffic, RedactInTrace, StorageHeld,
    TakeCoverage, TakeTaskSteps,
};
use firn_protocol::wire::Reply;

use crate::agent::Agent;
use crate::daemon::{Daemon, ProfileState};

const LOGIN_LIMIT: std::time::Duration = std::time::Duration::from_secs(60);
const MOST_TASK_STEPS: usize = 5000;
const SEARCH_LIMIT: std::time::Duration = std::time::Duration::from_secs(5);

/// Tabs that last as long as one connection.
pub(crate) struct Lease {
    id: u64,
    pub agent: Rc<Agent>,
    pub leads: bool,
    slot: Rc<ProfileState>,
    browser: OnceCell<Rc<Browser>>,
    downloads: PathBuf,
    throw_away_profile: Option<PathBuf>,
    task_steps: RefCell<Vec<TaskStep>>,
    _secrets: SecretGuard,
}

fn lost() -> Error {
    Error::new(Code::BrowserLost, "the run's browser has ended", "run it again")
}

impl Lease {
    /// Starts a lease. It is put into `held` early, so that it is released even if a later step fails.
    pub async fn begin(
        daemon: &Daemon,
        caller: &Caller,
        terms: LeaseOptions,
        held: &mut Option<Rc<Self>>,
    ) -> Result<LeaseInfo> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let slot = daemon.slot(&caller.profile_key());
        // The pid keeps ids distinct from those of an earlier daemon, which a run may have outlived.
        let id = u64::from(std::process::id()) << 32 | LAST_ID.fetch_add(1, Ordering::Relaxed);
        let leader = terms
            .beside
            .map(|leader| slot.runs.borrow().get(&leader).cloned().ok_or_else(lost))
            .transpose()?;
        let downloads = daemon.home.scratch().join(format!("downloads-{id:x}"));
        let agent = Agent::of_check(TabSet::for_check(leader.as_deref()));
        let tabs = &agent.tabs.clone();
        firn_engine::downloads::put_into(tabs, downloads.clone());
        if leader.is_none() {
            firn_engine::checks::keep_spares(tabs);
        }
        let lease = held.get_or_insert(Rc::new(Self {
            id,
            agent,
            leads: leader.is_none(),
            slot: slot.clone(),
            browser: OnceCell::new(),
            task_steps: RefCell::default(),
            downloads,
            throw_away_profile: matches!(caller.source, BrowserSource::ThrowAway { .. })
                .then(|| profile::folder_of(&daemon.home, caller)),
            _secrets: SecretGuard::hold(&terms.secrets),
        }));
        daemon.leases.borrow_mut().retain(|lease| lease.strong_count() > 0);
        daemon.leases.borrow_mut().push(Rc::downgrade(lease));
        let former = slot.live_browser();
        let browser = match lease.leads {
            true => daemon.browser_for(caller, tabs, true).await?,
            false => former.clone().ok_or_else(lost)?,
        };
        slot.runs.borrow_mut().extend(lease.leads.then(|| (id, tabs.clone())));
        _ = lease.browser.set(browser.clone());
        conditions::guard_writes(tabs, WriteGuard::new(terms.writes, terms.is_guarded), Some(&browser))
            .await?;
        firn_engine::secrets::bindings(tabs)
            .replace(Bindings { named: terms.named_origins, secrets: terms.bound_secrets });
        if terms.records_coverage {
            debugger::record_coverage(tabs);
        }
        let has_old_workers = matches!(terms.start, Start::Profile);
        let judge_afresh = conditions::change_conditions(tabs, |conditions| {
            (conditions.skips_cache, conditions.skips_service_workers) = (true, has_old_workers);
            Ok(())
        });
        judge_afresh.await?;
        match terms.start {
            Start::Profile | Start::NewProfile => {}
            Start::Empty => tabs.use_fresh_context(&browser).await?,
            Start::Copy(login) => {
                checks::start_from(tabs, &browser, login, &Progress::new(None, LOGIN_LIMIT)).await?
            }
        }
        let started =
            former.is_none_or(|former| !Rc::ptr_eq(&former, &browser)).then_some(browser.pid).flatten();
        Ok(LeaseInfo {
            id,
            version: browser.version().to_owned(),
            headful: browser.is_headful(),
            started,
            grid_session: browser.grid_session(),
        })
    }

    /// The lease in whose tabs a task works.
    pub fn find(daemon: &Daemon, id: u64) -> Result<Rc<Self>> {
        let found = daemon.leases.borrow().iter().filter_map(Weak::upgrade).find(|lease| lease.id == id);
        found.ok_or_else(|| {
            Error::new(Code::RunNotFound, "the task's test has ended", "let the task wait for its threads")
        })
    }

    pub fn note_task_step(&self, step: TaskStep) {
        let steps = &mut *self.task_steps.borrow_mut();
        // The last step says where the task ended, so it takes the last place.
        steps.truncate(MOST_TASK_STEPS - 1);
        steps.push(step);
    }

    /// The browser that the lease began with. A replacement would lack the run's permissions and extensions.
    pub fn browser(&self) -> Result<Rc<Browser>> {
        self.browser.get().cloned().filter(|browser| browser.is_alive()).ok_or_else(lost)
    }

    pub async fn answer(&self, operation: Operation) -> Result<Reply> {
        let (tabs, progress) = (&self.agent.tabs, &Progress::new(None, LOGIN_LIMIT));
        match operation {
            Operation::CheckLease(_) => CheckLease::answer(self.browser()?.require_in_touch().await?),
            Operation::ReadTraffic(ReadTraffic { with_errors }) => {
                ReadTraffic::answer(checks::traffic(tabs, with_errors).await)
            }
            Operation::TakeCoverage(_) => TakeCoverage::answer(debugger::take_coverage(tabs).await),
            Operation::TakeTaskSteps(_) => TakeTaskSteps::answer(self.task_steps.take()),
            Operation::ExportLogin(ExportLogin { origins }) => {
                ExportLogin::answer(storage::export_login(tabs, &self.browser()?, &origins, progress).await?)
            }
            Operation::ImportLogin(ImportLogin { login }) => {
                ImportLogin::answer(storage::import_login(tabs, &self.browser()?, &login, progress).await?)
            }
            Operation::RedactInTrace(RedactInTrace { values }) => {
                capture::redact_in_trace(tabs, values);
                RedactInTrace::answer(())
            }
            Operation::StorageHeld(StorageHeld { origin }) => {
                StorageHeld::answer(storage::storage_held(tabs, &self.browser()?, &origin, progress).await?)
            }
            Operation::Candidates(Candidates { target: Target::Locator(locator) }) => {
                let tab = tabs.get(None)?;
                Candidates::answer(
                    locators::candidates(&tab, &locator, &Progress::new(None, SEARCH_LIMIT)).await,
                )
            }
            _ => Err(Error::internal("that is no request about a lease")),
        }
    }

    pub async fn release(&self) -> Released {
        let (tabs, slot) = (&self.agent.tabs, &self.slot);
        let mut shared = false;
        let was_leading = slot.runs.borrow_mut().remove(&self.id).is_some();
        // A browser that the run has changed must not be left to anyone else.
        let has_changed_it = was_leading && crate::agent::changes_browser(tabs);
        if self.leads {
            firn_engine::checks::close_spares(tabs).await;
        } else {
            checks::pass_on_tab(tabs);
        }
        tabs.close_all().await;
        if self.leads {
            let _changing = slot.changing.lock().await;
            shared = !slot.runs.borrow().is_empty()
                || (slot.joined.get() && !(has_changed_it && slot.is_vacant()));
            if !shared {
                slot.close_browser().await;
            }
        }
        _ = std::fs::remove_dir_all(&self.downloads);
        let profile = self.throw_away_profile.iter().filter(|folder| self.leads && folder.exists());
        Released {
            shared,
            remaining: profile.map(|folder| format!("the throw-away profile {}", folder.display())).collect(),
        }
    }
}
