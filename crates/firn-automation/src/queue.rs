//! The queue: which runs may begin, what the others wait for, and stopping them.

use firn_core::home::DEFAULT_PROFILE;
use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files::Lock;
use rusqlite::params;

use crate::store::Json;
use crate::{Definition, Footprint, Run, Status, Store, Time, Trigger};

const USUAL_PARALLEL_RUNS: usize = 4;
const MOST_PARALLEL_RUNS: usize = 32;
const PROFILE_FLAG: &str = "--profile=";

impl Definition {
    /// A monitor whose footprint is not known is taken to need all of its profile.
    fn footprint(&self) -> Footprint {
        let flagged = self.launch.flags.iter().find_map(|flag| flag.strip_prefix(PROFILE_FLAG));
        let usual = Footprint {
            ports: Vec::new(),
            profile: Some(flagged.unwrap_or(DEFAULT_PROFILE).to_owned()),
            takes_whole_profile: self.checks.is_some(),
        };
        let mut footprint = self.checks.as_ref().and_then(|checks| checks.footprint.clone()).unwrap_or(usual);
        footprint.takes_whole_profile |= self.launch.flags.iter().any(|flag| flag.starts_with("--proxy="));
        footprint
    }

    /// What its profile's browser must be started with. The write guard is each agent's own.
    fn browser_setup(&self) -> (Vec<&String>, Option<&String>) {
        let flags =
            self.launch.flags.iter().filter(|flag| !flag.starts_with(PROFILE_FLAG) && *flag != "--read-only");
        (flags.collect(), self.launch.env.get("FIRN_BROWSER"))
    }

    /// Why it cannot run beside the other, as words that follow the other's name.
    fn conflict_with(&self, other: &Self) -> Option<String> {
        let (own, theirs) = (self.footprint(), other.footprint());
        let shared_profile = own.profile.as_ref().filter(|_| own.profile == theirs.profile);
        if self.id == other.id {
            Some("since an automation has one run at a time".into())
        } else if let Some(port) = own.ports.iter().find(|port| theirs.ports.contains(port)) {
            Some(format!("which needs port {port} too"))
        } else if self.checks.is_some() && other.checks.is_some() && self.folder() == other.folder() {
            Some("which checks the same folder".into())
        } else if own.takes_whole_profile || theirs.takes_whole_profile {
            shared_profile.map(|name| format!("since one of the two needs all of profile {name}"))
        } else {
            let differs = self.browser_setup() != other.browser_setup();
            shared_profile
                .filter(|_| differs)
                .map(|name| format!("which uses profile {name} with other browser settings"))
        }
    }
}

/// What the run waits for while the `busy` ones go on.
fn obstacle(run: &Run, busy: &[Run], limit: usize, now: Time) -> Option<String> {
    if run.not_before > now {
        return Some(format!("the pause before a retry, until {:.0}", run.not_before));
    }
    let conflict = busy.iter().find_map(|other| {
        let why = run.definition.conflict_with(&other.definition)?;
        Some(format!("run {} of {}, {why}", other.short_id(), quote_short(&other.definition.id)))
    });
    let names = || Vec::from_iter(busy.iter().map(|other| quote_short(&other.definition.id))).join(" or ");
    conflict.or_else(|| {
        (busy.len() >= limit)
            .then(|| format!("{} to end, since the limit is {} at once", names(), count(limit, "run")))
    })
}

impl Store {
    pub fn is_served(&self) -> bool {
        Lock::is_held(&self.home.automation_service("lock"))
    }

    /// How many runs may go on at once.
    pub fn parallel_limit(&self) -> Result<usize> {
        Ok(self
            .records("SELECT value FROM settings WHERE name = 'max_parallel'", [])?
            .pop()
            .unwrap_or(USUAL_PARALLEL_RUNS))
    }

    pub fn set_parallel_limit(&self, limit: usize) -> Result<()> {
        if !(1..=MOST_PARALLEL_RUNS).contains(&limit) {
            return Err(Error::invalid(
                format!("{limit} runs at once is out of range"),
                format!("give 1 to {MOST_PARALLEL_RUNS}"),
            ));
        }
        self.execute("REPLACE INTO settings VALUES ('max_parallel', ?)", params![Json(limit)]).map(drop)
    }

    /// The oldest first.
    pub(crate) fn with_status(&self, status: Status) -> Result<Vec<Run>> {
        self.records("SELECT record FROM runs WHERE status = ? ORDER BY number", [status.to_string()])
    }

    /// The queued runs, the oldest first, each with what it waits for. One that waits holds up none behind it.
    fn queued(&self, now: Time) -> Result<Vec<Run>> {
        let (mut queued, mut busy) = (self.with_status(Status::Queued)?, self.with_status(Status::Running)?);
        let limit = self.parallel_limit()?;
        for run in &mut queued {
            run.waiting_for = obstacle(run, &busy, limit, now);
            busy.extend(run.waiting_for.is_none().then(|| run.clone()));
        }
        Ok(queued)
    }

    /// Says of each queued run among them what it waits for.
    pub(crate) fn with_waits(&self, mut runs: Vec<Run>) -> Result<Vec<Run>> {
        if runs.iter().any(|run| run.status == Status::Queued) {
            let (queued, is_served) = (self.queued(Time::now())?, self.is_served());
            for run in runs.iter_mut().filter(|run| run.status == Status::Queued) {
                let in_queue = queued.iter().find(|other| other.run_id == run.run_id);
                run.waiting_for = match is_served {
                    true => in_queue.and_then(|other| other.waiting_for.clone()),
                    false => Some("the service, which is not running".into()),
                };
            }
        }
        Ok(runs)
    }

    /// Queues a run of the live config, with what `adjust` changes for this run alone.
    pub fn queue(
        &self,
        id: &str,
        adjust: impl FnOnce(&mut Definition),
        trigger: Trigger,
        now: Time,
    ) -> Result<Run> {
        self.atomically(|| {
            let mut automation = self.automation(id)?;
            adjust(&mut automation.definition);
            let run = Run::new(automation.definition, automation.live_version, trigger, now)?;
            self.insert(&run).map(|()| run)
        })
    }

    /// Marks the oldest run that may begin as running.
    pub(crate) fn claim(&self, now: Time) -> Result<Option<Run>> {
        let ready = || Ok::<_, Error>(self.queued(now)?.into_iter().find(|run| run.waiting_for.is_none()));
        if ready()?.is_none() {
            return Ok(None);
        }
        self.atomically(|| {
            let run = ready()?.map(|run| Run { status: Status::Running, started_at: Some(now), ..run });
            run.iter().try_for_each(|run| self.update(run)).map(|()| run)
        })
    }

    /// Stops the run with this id, or all unfinished runs of the automation with it, and returns them.
    /// A queued one ends here, and a running one once the service has seen the request.
    pub fn request_stop(&self, id: &str, now: Time) -> Result<Vec<Run>> {
        self.atomically(|| {
            let named = match self.automation(id) {
                Ok(_) => self.runs(id, u32::MAX)?,
                Err(unknown) => vec![self.run(id).map_err(|error| match error.code {
                    Code::RunNotFound => Error {
                        message: format!("there is no automation or run {}", quote_short(id)),
                        ..unknown
                    },
                    _ => error,
                })?],
            };
            let open = Vec::from_iter(named.into_iter().filter(|run| !run.has_ended()));
            for run in open.iter().map(|run| Run { is_stop_requested: true, ..run.clone() }) {
                match run.status {
                    Status::Queued => self.end_all([run], "it was stopped before it began", now),
                    _ => self.update(&run),
                }?;
            }
            Ok(open)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Checks, Launch};

    fn task(id: &str, flags: &[&str]) -> Definition {
        let launch =
            Launch { flags: flags.iter().map(|flag| flag.to_string()).collect(), ..Launch::default() };
        Definition { id: id.into(), launch, ..Definition::default() }
    }

    fn monitor(id: &str, folder: &str, footprint: Option<Footprint>) -> Definition {
        let checks =
            Checks { config: format!("/{folder}/firn.config.json").into(), footprint, ..Checks::default() };
        Definition { checks: Some(checks), ..task(id, &[]) }
    }

    #[test]
    fn runs_take_turns_only_over_what_they_cannot_share() {
        let on_port = |port| {
            Some(Footprint { ports: vec![port], profile: Some("general".into()), ..Footprint::default() })
        };
        for (one, other, expected) in [
            (task("a", &[]), task("b", &["--read-only", "--profile=general"]), None),
            (task("a", &[]), task("a", &[]), Some("one run at a time")),
            (task("a", &[]), task("b", &["--headful"]), Some("other browser settings")),
            (task("a", &[]), task("b", &["--headful", "--profile=own"]), None),
            (task("a", &[]), monitor("b", "x", on_port(80)), None),
            (task("a", &[]), monitor("b", "x", None), Some("all of profile general")),
            (monitor("a", "x", on_port(80)), monitor("b", "y", on_port(81)), None),
            (monitor("a", "x", on_port(80)), monitor("b", "y", on_port(80)), Some("port 80")),
            (monitor("a", "x", on_port(80)), monitor("b", "x", on_port(81)), Some("same folder")),
        ] {
            for found in [one.conflict_with(&other), other.conflict_with(&one)] {
                assert_eq!(found.is_some(), expected.is_some(), "{one:?} {other:?}");
                assert!(found.unwrap_or_default().contains(expected.unwrap_or_default()));
            }
        }
    }
}
