//! Joins the runs of all shards into one run, which holds a copy of their evidence.

use std::io::Write;
use std::path::{Path, PathBuf};

use firn_core::{Code, Error, Result};

use crate::Report;
use crate::events::Event;
use crate::evidence::{self, EVENTS, Evidence, REPORT};
use crate::report::*;

/// A shard's run, verified.
struct Part {
    shard: Shard,
    report: Report,
}

fn unfit(cause: String, hint: &str) -> Error {
    Error::new(Code::ShardsMismatch, cause, hint)
}

fn altered(folder: &Path, name: &str, problem: &str) -> Error {
    let message = format!("{} is {problem}", folder.join(name).display());
    Error::new(Code::EvidenceAltered, message, "fetch that shard's whole folder again, or run it again")
}

impl Part {
    fn read(folder: &Path) -> Result<Self> {
        let evidence::Inspection { report, faults, .. } = evidence::inspect(folder)?;
        faults.first().map_or(Ok(()), |fault| Err(altered(folder, &fault.path, fault.problem)))?;
        match report.shard.clone() {
            None => Err(unfit(
                format!("{} is not a shard's run", folder.display()),
                "give only runs of firn run --shard",
            )),
            Some(_) if report.sha256.is_none() => Err(unfit(
                format!("{} is {}", folder.display(), report.status),
                "run that shard again, or wait if it is still running",
            )),
            Some(shard) => Ok(Self { shard, report }),
        }
    }

    /// A file's path in the merged run. Its top folder stays, since that decides whether it is sensitive.
    fn moved(&self, path: &str) -> String {
        let (folder, rest) = path.split_once('/').unwrap_or(("logs", path));
        format!("{folder}/shard-{}/{rest}", self.shard.index)
    }

    fn named(&self, name: &str) -> String {
        format!("{name} (shard {})", self.shard.index)
    }

    fn attempt(&self, attempt: &Attempt) -> Attempt {
        let files =
            attempt.files.iter().map(|file| AttemptFile { role: file.role, path: self.moved(&file.path) });
        Attempt { files: files.collect(), ..attempt.clone() }
    }

    /// Each copy is compared with the manifest, since the original may have changed after it was verified.
    fn copy_files(&self, merged: &Evidence) -> Result<()> {
        let folder = &self.report.folder;
        for listed in
            self.report.manifest.iter().filter(|listed| listed.path.contains('/') || listed.path == EVENTS)
        {
            let (name, source) = (self.moved(&listed.path), folder.join(&listed.path));
            let mut copy = merged.create(&name)?;
            let copied =
                std::fs::File::open(&source).and_then(|mut original| std::io::copy(&mut original, &mut copy));
            copied.and_then(|_| copy.flush()).map_err(|cause| Error::file("copy", &source, &cause))?;
            merged.seal(&name);
            if !merged.look(|report| {
                report.manifest.last().is_some_and(|kept| kept.path == name && kept.sha256 == listed.sha256)
            }) {
                return Err(altered(folder, &listed.path, "changed"));
            }
        }
        merged.keep(&self.moved(REPORT), &evidence::read_verified(folder, REPORT, u64::MAX)?)
    }

    fn retell(&self, merged: &Evidence) {
        let report = self.report.clone();
        merged
            .emit(Event::ShardMerged(MergedRun { id: report.id, sha256: report.sha256.unwrap_or_default() }));
        let runtime = report.runtime.filter(|_| merged.look(|so_far| so_far.runtime.is_none()));
        let services = report.services.into_iter().map(|service| {
            Event::ServiceStarted(ServiceResult {
                name: self.named(&service.name),
                log: self.moved(&service.log),
                ..service
            })
        });
        let logins = report.auth.iter().map(|login| {
            Event::AuthTried(AuthResult {
                scenario: self.named(&login.scenario),
                attempt: self.attempt(&login.attempt),
            })
        });
        let hooks = report.hooks.iter().map(|hook| {
            Event::HookFinished(HookResult {
                name: self.named(&hook.name),
                attempt: self.attempt(&hook.attempt),
            })
        });
        let attempts = report.tests.iter().flat_map(|test| {
            let each = test.attempts.iter().map(|attempt| Event::AttemptFinished {
                test: test.name.clone(),
                attempt: self.attempt(attempt),
            });
            each.chain([Event::TestFinished { test: test.name.clone() }])
        });
        let error = report.error.map(|error| error.within(format!("shard {}", self.shard.index)));
        (runtime.into_iter().map(Event::RuntimeChosen))
            .chain(report.confirmations.into_iter().map(Event::Confirmed))
            .chain(services)
            .chain(logins)
            .chain(hooks)
            .chain(attempts)
            .chain(report.remedies.into_iter().map(Event::RemedyTried))
            .chain(report.notes.iter().map(|note| Event::Noted { what: self.named(note) }))
            .chain(error.map(|error| Event::Aborted { error }))
            .for_each(|event| merged.emit(event));
    }
}

/// Sorts the shards, and requires exactly one of each, all from the same split and config.
fn require_whole(mut parts: Vec<Part>) -> Result<Vec<Part>> {
    parts.sort_by_key(|part| part.shard.index);
    let Some(first) = parts.first() else {
        return Err(Error::new(Code::RunNotFound, "there is no shard's run to merge", "give their folders"));
    };
    for pair in parts.windows(2) {
        let ([one, other], both) = (
            [&pair[0].shard, &pair[1].shard],
            pair.iter().map(|part| part.report.folder.display().to_string()),
        );
        let both = Vec::from_iter(both).join(" and ");
        let (how, hint) = match () {
            () if one.count != other.count => {
                ("are from splits into different numbers of shards".into(), "give the runs of one split")
            }
            () if one.config != other.config => {
                ("had different configs".into(), "run every shard from the same commit")
            }
            () if one.all_tests != other.all_tests => {
                ("chose different tests".into(), "give every shard the same --test")
            }
            () if one.index == other.index => (format!("are both shard {}", one.index), "give one of them"),
            () => continue,
        };
        return Err(unfit(format!("{both} {how}"), hint));
    }
    let missing = (1..=first.shard.count).filter(|index| parts.iter().all(|part| part.shard.index != *index));
    match Vec::from_iter(missing.take(20).map(|index| format!("{index}/{}", first.shard.count))).join(", ") {
        missing if missing.is_empty() => Ok(parts),
        missing => Err(unfit(format!("there is no run of shard {missing}"), "give every shard's folder")),
    }
}

/// Events that combine the shards' passes, capability decisions and clean-up results.
fn summing_up(parts: &[Part], names: &[String]) -> Vec<Event> {
    let reports = || parts.iter().map(|part| &part.report);
    let relaxed = || reports().flat_map(|report| &report.attempts).filter(|pass| pass.relaxed_web);
    let second = relaxed().next().map(|first| Pass {
        tests: names.iter().filter(|name| relaxed().any(|pass| pass.tests.contains(name))).cloned().collect(),
        trigger: relaxed().flat_map(|pass| pass.trigger.clone()).collect(),
        added_arguments: Vec::from_iter(std::collections::BTreeSet::from_iter(
            relaxed().flat_map(|pass| pass.added_arguments.clone()),
        )),
        bypassed_csp: relaxed().any(|pass| pass.bypassed_csp),
        ..first.clone()
    });
    let passes = [Pass { number: 1, tests: names.to_vec(), ..Pass::default() }].into_iter().chain(second);
    let mut decisions: Vec<CapabilityDecision> = Vec::new();
    for decision in reports().flat_map(|report| &report.capabilities) {
        if !decisions.iter().any(|known| (&known.label, known.status) == (&decision.label, decision.status)) {
            decisions.push(CapabilityDecision { index: decisions.len(), ..decision.clone() });
        }
    }
    let cleanup = Cleanup {
        complete: reports().all(|report| report.cleanup.complete),
        may_remain: parts
            .iter()
            .flat_map(|part| part.report.cleanup.may_remain.iter().map(|what| part.named(what)))
            .collect(),
        unexpected: Vec::new(),
        not_owned: parts
            .iter()
            .flat_map(|part| part.report.cleanup.not_owned.iter().map(|what| part.named(what)))
            .collect(),
    };
    passes
        .map(Event::PassStarted)
        .chain(decisions.into_iter().map(Event::CapabilityDecided))
        .chain([Event::CleanedUp(cleanup)])
        .collect()
}

/// The folder itself if it is a run's, and else the shards' runs below it, as a CI system unpacks them.
fn runs_in(folder: &Path) -> Vec<PathBuf> {
    let is_run = |folder: &Path| [REPORT, EVENTS].iter().any(|name| folder.join(name).exists());
    if is_run(folder) || !folder.is_dir() {
        return vec![folder.to_owned()];
    }
    let found = std::cell::RefCell::new(Vec::new());
    firn_os::files::walk(folder, &|inner| {
        let is_shard = is_run(inner) && !evidence::read(inner).is_ok_and(|run| run.shard.is_none());
        found.borrow_mut().extend(is_shard.then(|| inner.to_owned()));
        !is_run(inner)
    });
    found.take()
}

/// Writes the joined run below `runs`. Its duration is the longest shard's.
pub fn merge(folders: &[PathBuf], runs: &Path) -> Result<Report> {
    let parts = require_whole(
        folders
            .iter()
            .flat_map(|folder| runs_in(folder))
            .map(|folder| Part::read(&folder))
            .collect::<Result<_>>()?,
    )?;
    let (first, names) = (&parts[0].report, &parts[0].shard.all_tests);
    let with_kind = |name: &String| {
        let test = parts.iter().find_map(|part| part.report.test(name));
        let test = test.ok_or_else(|| {
            unfit(format!("no shard has the test {name}"), "run every shard with the same firn")
        })?;
        Ok((name.clone(), test.kind))
    };
    let tests = names.iter().map(with_kind).collect::<Result<_>>()?;
    let profile = first.profile.clone().unwrap_or(ProfileUse { mode: ProfileMode::Shared, name: None });
    let (config, overrides) = (first.config.clone(), first.overrides.clone());
    let subject =
        evidence::Subject { config, overrides, ..evidence::Subject::plain(&first.project, profile, tests) };
    let merged = Evidence::begin_in(runs, subject, &|_, _| ())?;
    for part in &parts {
        part.copy_files(&merged).inspect_err(|_| _ = std::fs::remove_dir_all(&merged.folder))?;
        part.retell(&merged);
    }
    summing_up(&parts, names).into_iter().for_each(|event| merged.emit(event));
    merged.finish_after(parts.iter().map(|part| part.report.duration_ms).max().unwrap_or_default())
}
