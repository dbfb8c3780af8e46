//! `firn doctor`. It starts the browser once, on a throw-away profile.

use std::path::PathBuf;

use firn_compat_names::seer::Preference;
use firn_core::detail::OUTPUT;
use firn_core::runtime::{Feature, NewerFeature, Runtime};
use firn_core::text::{count, inert};
use firn_core::{Code, Error, Result};
use firn_engine::launch::command_line::sandbox_waiver;
use firn_engine::launch::discover::{self, Build};
use firn_engine::launch::profile::Profile;
use firn_engine::launch::profiles::{self, LockState};
use firn_protocol::wire::Reply;
use firn_run::report::Status;
use firn_run::{Choices, Plan, evidence};
use serde_json::{Value, json};

use super::run::{Asking, ProjectArgs, ThisMachine};
use super::setup::{Stage, advice, supported_build};
use super::{Local, reply};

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
    executable.and_then(|executable| supported_build(&executable).map(|build| (executable, build)))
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
    let mut checks = vec![("home".to_owned(), super::health::home_folder(&local.endpoint.home).into())];
    checks.extend(
        default_browser(local, &probes).into_iter().map(|(name, finding)| (name.to_owned(), finding)),
    );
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

/// Whether the browser that a command would start does start, and what it lacks.
fn default_browser(local: &Local, probes: &[(Runtime, Probe)]) -> Vec<(&'static str, Finding)> {
    let (caller, home) = (&local.caller, &local.endpoint.home);
    let found = match local.globals.runtime.and_then(Preference::runtime) {
        Some(runtime) => discover::find_runtime(caller, home, runtime),
        None => discover::find(caller, home),
    };
    let probed =
        probes.iter().flat_map(|(_, probe)| probe).find(|(executable, _)| found.as_ref() == Ok(executable));
    let starts =
        |found: (PathBuf, Build)| firn_engine::start::prove_launch(home, caller, &found.0).map(|()| found);
    let found = match probed.cloned().map_or_else(|| usable(found.clone()), Ok).and_then(starts) {
        Ok(found) => found,
        Err(error) => {
            let is_chosen = discover::chosen(caller) != Ok(None);
            // A machine with only the headless shell works, for those who name it.
            let shell = probes.iter().flat_map(|(_, probe)| probe).find(|_| {
                error.code == Code::BrowserNotFound && !is_chosen && local.globals.runtime.is_none()
            });
            let finding = match shell.cloned().map(starts) {
                Some(Ok(_)) => Finding::Noted(
                    "unusable",
                    format!("{}; use --runtime {}", error.message, Runtime::HeadlessShell),
                ),
                _ => Finding::Fault(Error {
                    hint: advice(error.hint.clone(), Stage::Doctor, is_chosen),
                    ..error
                }),
            };
            return vec![("browser", finding)];
        }
    };
    let lacking = NewerFeature::ALL.iter().filter(|feature| feature.require(&found.1.version).is_err());
    let lacking = Vec::from_iter(lacking.map(|feature| format!("{} for {}", feature.since, feature.name)));
    let features = match lacking.is_empty() {
        true => Finding::Fine("new enough for every feature".into()),
        false => Finding::Noted("outdated", format!("firn needs Chrome {}", lacking.join(", "))),
    };
    let sandbox = sandbox_waiver(caller)
        .map_or(Finding::Fine("on".into()), |cause| Finding::Noted("off", cause.into()));
    vec![
        ("browser", Finding::Fine(format!("{}, which starts", describe(&found)))),
        ("browser version", features),
        ("sandbox", sandbox),
    ]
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
