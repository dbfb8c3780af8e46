//! `firn doctor`. It starts no browser.

use std::path::PathBuf;

use firn_compat_names::seer::Preference;
use firn_core::detail::OUTPUT;
use firn_core::runtime::{Feature, Runtime};
use firn_core::text::{count, inert};
use firn_core::{Code, Error, Result};
use firn_engine::launch::discover::{self, Build, major_version};
use firn_engine::launch::profile::Profile;
use firn_engine::launch::profiles::{self, LockState};
use firn_protocol::wire::Reply;
use firn_run::report::Status;
use firn_run::{Choices, Plan, evidence};
use serde_json::{Value, json};

use super::run::{Asking, ProjectArgs, ThisMachine};
use super::{Local, reply};

/// The oldest browser that has every protocol call and DOM method that firn uses.
const OLDEST_BROWSER: u32 = 134;
const RUNS_EXAMINED: usize = 200;

enum Finding {
    Fine(String),
    /// A status and a summary of something worth knowing that does not keep firn from working.
    Noted(&'static str, String),
    Fault(Error),
}

impl From<Result<String>> for Finding {
    fn from(outcome: Result<String>) -> Self {
        outcome.map_or_else(Self::Fault, Self::Fine)
    }
}

type Probe = Result<(PathBuf, Build)>;

fn usable(executable: Result<PathBuf>) -> Probe {
    let (build, executable) = executable.and_then(|executable| Ok((Build::of(&executable)?, executable)))?;
    if major_version(&build.version) < Some(OLDEST_BROWSER) {
        let message = format!("{} {} is older than {OLDEST_BROWSER}", build.brand, build.version);
        return Err(Error::new(Code::Unsupported, message, "update it, or run firn setup --force"));
    }
    Ok((executable, build))
}

fn describe((executable, build): &(PathBuf, Build)) -> String {
    format!("{} {} at {}", build.brand, build.version, executable.display())
}

/// Probes the runtimes in parallel, so that one which hangs delays no other.
fn probe_runtimes(local: &Local) -> [(Runtime, Probe); Runtime::ALL.len()] {
    let (caller, home) = (&local.caller, &local.endpoint.home);
    std::thread::scope(|scope| {
        let probing = Runtime::ALL.map(|runtime| {
            (runtime, scope.spawn(move || usable(discover::find_runtime(caller, home, runtime))))
        });
        probing.map(|(runtime, probing)| {
            (runtime, probing.join().unwrap_or_else(|_| Err(Error::internal("the probe panicked"))))
        })
    })
}

pub fn runtimes(local: &Local) -> Value {
    probe_runtimes(local).iter().map(|(runtime, probe)| matrix_row(*runtime, probe)).collect()
}

pub fn execute(local: &Local, args: ProjectArgs) -> Result<Reply> {
    let probes = probe_runtimes(local);
    let mut checks = vec![
        ("home".to_owned(), super::health::home_folder(&local.endpoint.home).into()),
        ("browser".into(), default_browser(local, &probes)),
    ];
    checks.extend(
        probes.iter().map(|(runtime, probe)| (format!("runtime {runtime}"), of_runtime(*runtime, probe))),
    );
    let is_scoped = args.root.is_some() || args.config.is_some();
    let scoped = |check: &dyn Fn() -> Finding| {
        if is_scoped { check() } else { Finding::Noted("scope-required", "give --root".into()) }
    };
    let others = [
        ("state files", super::health::state_files(&local.endpoint.home).into()),
        ("daemon", super::health::daemon(local).into()),
        ("profile", profile(local).into()),
        ("profile locks", locks(local)),
        ("project", scoped(&|| project(local, &args, &probes).into())),
        (
            "run residue",
            scoped(&|| {
                residue(local, &args)
                    .unwrap_or_else(|_| Finding::Noted("skipped", "the config cannot be read".into()))
            }),
        ),
    ];
    checks.extend(others.map(|(name, finding)| (name.to_owned(), finding)));

    let show = |(name, finding): &(String, Finding)| match finding {
        Finding::Fine(summary) => {
            (format!("ok   {name}: {summary}"), json!({"id": name, "status": "ok", "summary": summary}))
        }
        Finding::Noted(status, summary) => (
            format!("note {name}: {status}: {summary}"),
            json!({"id": name, "status": status, "summary": summary}),
        ),
        Finding::Fault(error) => (
            format!("FAIL {name}: {error}"),
            json!({"id": name, "status": "failed", "summary": error.message, "error_code": error.code, "next": error.hint.to_string()}),
        ),
    };
    let (lines, records): (Vec<_>, Vec<_>) = checks.iter().map(show).unzip();
    let runtimes: Vec<_> = probes.iter().map(|(runtime, probe)| matrix_row(*runtime, probe)).collect();
    match checks
        .iter()
        .find_map(|(_, finding)| if let Finding::Fault(error) = finding { Some(error) } else { None })
    {
        None => reply(
            lines.join("\n"),
            json!({"overall_status": "healthy", "checks": records, "runtimes": runtimes}),
        ),
        Some(first) => Err(Error::new(Code::Unhealthy, "firn cannot work here yet", first.hint.clone())
            .with_details(json!({"checks": records, "runtimes": runtimes}))
            .with(OUTPUT, inert(&lines.join("\n")))),
    }
}

fn matrix_row(runtime: Runtime, probe: &Probe) -> Value {
    let capabilities: Value = Feature::ALL
        .iter()
        .map(|feature| (feature.to_string(), probe.is_ok() && runtime.has(*feature)))
        .collect();
    let (version, code) =
        (probe.as_ref().ok().map(|(_, build)| &build.version), probe.as_ref().err().map(|error| error.code));
    json!({"runtime": runtime, "available": probe.is_ok(), "version": version, "capabilities": capabilities, "error_code": code})
}

fn of_runtime(runtime: Runtime, probe: &Probe) -> Finding {
    let features = Feature::ALL.iter().filter(|feature| runtime.has(**feature)).map(ToString::to_string);
    match probe {
        Ok((_, build)) => {
            Finding::Fine(format!("{}; {}", build.version, features.collect::<Vec<_>>().join(", ")))
        }
        Err(error) if error.code == Code::BrowserNotFound => {
            Finding::Noted("missing", error.hint.to_string())
        }
        Err(error) => Finding::Noted("unusable", error.message.clone()),
    }
}

fn default_browser(local: &Local, probes: &[(Runtime, Probe)]) -> Finding {
    let (caller, home) = (&local.caller, &local.endpoint.home);
    let found = match local.globals.runtime.and_then(Preference::runtime) {
        Some(runtime) => {
            return usable(discover::find_runtime(caller, home, runtime))
                .map(|found| describe(&found))
                .into();
        }
        None => discover::find(caller, home),
    };
    let probed =
        probes.iter().flat_map(|(_, probe)| probe).find(|(executable, _)| found.as_ref() == Ok(executable));
    let may_turn_elsewhere = discover::chosen(caller) == Ok(None);
    match (
        probed.cloned().map_or_else(|| usable(found.clone()), Ok),
        probes.iter().find(|(_, probe)| probe.is_ok()),
    ) {
        (Err(error), Some((runtime, _))) if may_turn_elsewhere => {
            Finding::Noted("unusable", format!("{}; use --runtime {runtime}", error.message))
        }
        (outcome, _) => outcome.map(|found| describe(&found)).into(),
    }
}

fn profile(local: &Local) -> Result<String> {
    let (home, name) = (&local.endpoint.home, &local.caller.profile);
    let caller = local.browsing_caller();
    let Ok((executable, caller)) = caller.and_then(|caller| Ok((discover::find(&caller, home)?, caller)))
    else {
        return Ok(format!("{name} is not checked without a browser"));
    };
    Profile::examine(home, &caller, &executable).map(|state| format!("{name} is {state}"))
}

fn locks(local: &Local) -> Finding {
    let all = profiles::list(&local.endpoint.home);
    let held: Vec<_> = all
        .iter()
        .filter(|one| one.lock != LockState::Free)
        .map(|one| format!("{} {}", super::profiles::title(one), one.lock))
        .collect();
    match all.iter().any(|one| matches!(one.lock, LockState::OtherBrowser | LockState::OtherHost)) {
        _ if held.is_empty() => Finding::Fine(format!("none, in {}", count(all.len(), "profile"))),
        true => Finding::Noted("locked", held.join(", ")),
        false => Finding::Fine(held.join(", ")),
    }
}

fn project(local: &Local, args: &ProjectArgs, probes: &[(Runtime, Probe)]) -> Result<String> {
    let (project, choices) =
        (args.find(local), Choices { runtime: local.globals.runtime, ..Choices::default() });
    let plan = Plan::examine(
        &project,
        &choices,
        &ThisMachine { local, interrupted: Default::default(), asking: Asking::Nobody },
    )?;
    let chosen = probes.iter().filter(|(runtime, _)| plan.runtime.runtime() == Some(*runtime));
    chosen.into_iter().try_for_each(|(_, probe)| probe.clone().map(drop))?;
    Ok(format!("{} is valid; runtime {}, profile {}", project.config.display(), plan.runtime, plan.profile))
}

/// Reports what killed runs and failed clean-ups have left behind. It never ends a process.
fn residue(local: &Local, args: &ProjectArgs) -> Result<Finding> {
    let folders = evidence::list(&args.find(local).runs()?);
    let mut found = Vec::new();
    for run in folders
        .iter()
        .take(RUNS_EXAMINED)
        .filter_map(|folder| evidence::read(folder).ok())
        .filter(|run| run.status != Status::Active)
    {
        let running = evidence::still_running(&run.folder)
            .into_iter()
            .map(|one| format!("{} {} still runs as process {}", one.role, one.name, one.pid));
        let abandoned = (run.status == Status::Abandoned).then(|| "it was killed before it ended".to_owned());
        let remaining = run.cleanup.may_remain.iter().map(|what| format!("{what} may remain"));
        found.extend(
            abandoned
                .into_iter()
                .chain(remaining)
                .chain(running)
                .map(|what| format!("run {}: {what}", run.id)),
        );
    }
    Ok(match found.len() {
        0 => Finding::Fine(format!("none, in {}", count(folders.len().min(RUNS_EXAMINED), "run"))),
        _ => Finding::Noted("found", firn_core::text::shorten(&found.join("; "), 1000).into_owned()),
    })
}
