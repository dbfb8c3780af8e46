//! A run's hold on a browser. Its leading lease keeps the browser; each test has another beside it.

use std::path::PathBuf;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};

use firn_core::secrets::Known;
use firn_core::target::Target;
use firn_core::wire::lease::{self, Granted, Released, Start, Terms};
use firn_core::wire::{Call, Caller, Store};
use firn_core::{Code, Error, Progress, Result};
use firn_engine::boundary::WriteGuard;
use firn_engine::browser::profile;
use firn_engine::{Bindings, Browser, TabSet};
use serde_json::{Value, json};

use crate::daemon::{Daemon, Slot};

const LOGIN_LIMIT: std::time::Duration = std::time::Duration::from_secs(60);
const SEARCH_LIMIT: std::time::Duration = std::time::Duration::from_secs(5);

/// Tabs that last as long as one connection.
pub(crate) struct Lease {
    id: u64,
    pub tabs: Rc<TabSet>,
    pub leads: bool,
    slot: Rc<Slot>,
    browser: Option<Rc<Browser>>,
    downloads: PathBuf,
    throw_away_profile: Option<PathBuf>,
    _secrets: Known,
}

fn lost() -> Error {
    Error::new(Code::BrowserLost, "the run's browser has ended", "run it again")
}

pub(crate) fn arguments<T: serde::de::DeserializeOwned>(call: Call) -> Result<T> {
    serde_json::from_value(call.args).map_err(Error::internal)
}

impl Lease {
    /// `held` has the lease from the start, so that it is released however far this gets.
    pub async fn begin(
        daemon: &Daemon,
        caller: &Caller,
        call: Call,
        held: &mut Option<Self>,
    ) -> Result<Granted> {
        static LAST_ID: AtomicU64 = AtomicU64::new(0);
        let (terms, slot): (Terms, _) = (arguments(call)?, daemon.slot(&caller.profile_key()));
        // Apart from those of any other daemon, which a run may have outlived.
        let id = u64::from(std::process::id()) << 32 | LAST_ID.fetch_add(1, Ordering::Relaxed);
        let leader = terms
            .beside
            .map(|leader| slot.runs.borrow().get(&leader).cloned().ok_or_else(lost))
            .transpose()?;
        let downloads = daemon.home.scratch().join(format!("downloads-{id:x}"));
        let lease = held.get_or_insert(Self {
            id,
            tabs: Rc::new(TabSet::for_check(downloads.clone(), leader.as_deref())),
            leads: leader.is_none(),
            slot: slot.clone(),
            browser: None,
            downloads,
            throw_away_profile: matches!(caller.store, Store::ThrowAway { .. })
                .then(|| profile::folder_of(&daemon.home, caller)),
            _secrets: Known::hold(&terms.secrets),
        });
        let former = slot.live_browser();
        let browser = match lease.leads {
            true => daemon.browser_for(caller, &lease.tabs, true).await?,
            false => former.clone().ok_or_else(lost)?,
        };
        slot.runs.borrow_mut().extend(lease.leads.then(|| (id, lease.tabs.clone())));
        lease.browser = Some(browser.clone());
        lease.tabs.guard_writes(WriteGuard::new(terms.writes, terms.is_guarded), Some(&browser)).await?;
        lease.tabs.bindings.replace(Bindings { named: terms.named_origins, secrets: terms.bound_secrets });
        let has_old_workers = matches!(terms.start, Start::Profile);
        let judge_afresh = lease.tabs.change_conditions(|conditions| {
            (conditions.skips_cache, conditions.skips_service_workers) = (true, has_old_workers);
            Ok(())
        });
        judge_afresh.await?;
        match terms.start {
            Start::Profile | Start::NewProfile => {}
            Start::Empty => lease.tabs.use_fresh_context(&browser).await?,
            Start::Copy(login) => {
                lease.tabs.start_from(&browser, login, &Progress::new(None, LOGIN_LIMIT)).await?
            }
        }
        let started =
            former.is_none_or(|former| !Rc::ptr_eq(&former, &browser)).then_some(browser.pid).flatten();
        Ok(Granted {
            id,
            version: browser.version().to_owned(),
            headful: browser.is_headful(),
            started,
            seat: browser.seat(),
        })
    }

    /// Never another than it began with, which would lack the run's permissions and extensions.
    pub fn browser(&self) -> Result<Rc<Browser>> {
        self.browser.clone().filter(|browser| browser.is_alive()).ok_or_else(lost)
    }

    /// `None` for a call that is not about the lease itself.
    pub async fn answer(&self, call: &Call) -> Result<Option<Value>> {
        let (tabs, progress) = (&self.tabs, Progress::new(None, LOGIN_LIMIT));
        Ok(Some(match call.command.as_str() {
            lease::CHECK => self.browser()?.require_in_touch().await.map(|()| json!({}))?,
            lease::TRAFFIC => json!(tabs.traffic()),
            lease::EXPORT_LOGIN => {
                let origins: Vec<String> = arguments(call.clone())?;
                json!(tabs.export_login(&self.browser()?, &origins, &progress).await?)
            }
            lease::IMPORT_LOGIN => {
                json!(tabs.import_login(&self.browser()?, &arguments(call.clone())?, &progress).await?)
            }
            lease::STORAGE_HELD => json!(
                tabs.storage_held(&self.browser()?, call.args.as_str().unwrap_or_default(), &progress)
                    .await?
            ),
            lease::CANDIDATES => match arguments(call.clone())? {
                Target::Locator(locator) => {
                    json!(tabs.get(None)?.candidates(&locator, &Progress::new(None, SEARCH_LIMIT)).await)
                }
                Target::Ref(_) => json!([]),
            },
            _ => return Ok(None),
        }))
    }

    pub async fn release(self) -> Released {
        let Self { tabs, slot, .. } = &self;
        let mut shared = false;
        let was_leading = slot.runs.borrow_mut().remove(&self.id).is_some();
        // A browser that the run has changed must not be left to anyone else.
        let has_changed_it = was_leading && tabs.changes_browser();
        if self.leads {
            tabs.close_spares().await;
        } else {
            tabs.pass_on_tab();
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
