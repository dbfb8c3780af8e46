//! One attempt: its hooks and its work, each a process tree that ends with it.

use std::io::{self, PipeReader, Write};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use firn_core::log::copy_redacted;
use firn_core::secrets::{SecretGuard, scrub_error, scrub_json};
use firn_core::text::{inert_line, quote, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_os::files;
use firn_os::supervisor::Supervised;
use firn_os::system::SHELL;
use serde_json::Value;

use crate::runs::interruption;
use crate::task::out_of_time;
use crate::{Run, Store};

/// Where `firn automation work` leaves its `Result`, in the run's folder.
pub const OUTCOME_FILE: &str = ".outcome.json";
/// What a task that fails with a tab open leaves in the run's folder.
pub const FAILURE_PICTURE: &str = "firn-failure.png";
const FAILURE_HOOK_LIMIT: Duration = Duration::from_secs(5);
/// A process that we could not end may hold the output open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);
/// What all systems take in a variable.
pub(crate) const LARGEST_VARIABLE: usize = 8000;
const POLL: Duration = Duration::from_millis(5);

/// Reads the values that no log, error or result may show.
pub type StoredSecrets<'a> = &'a (dyn Fn() -> Result<Vec<String>> + Sync);

pub(crate) enum Ended {
    /// The exit status, and what the output reader returned.
    Exited(ExitStatus, String),
    OutOfTime,
    Interrupted,
}

/// Runs a program, and then ends whatever it has left running.
pub(crate) fn supervise(
    command: &Command,
    deadline: Option<Instant>,
    interrupted: &AtomicBool,
    read: impl FnOnce(PipeReader) -> String + Send + 'static,
) -> io::Result<Ended> {
    let ((output, their_output), (done, output_tail)) = (io::pipe()?, mpsc::channel());
    let process = Supervised::spawn(command, their_output)?;
    std::thread::spawn(move || done.send(read(output)));
    let is_late = || deadline.is_some_and(|deadline| Instant::now() >= deadline);
    while process.status().is_none() && !is_late() && !interrupted.load(Ordering::Relaxed) {
        std::thread::sleep(POLL);
    }
    let (status, was_late) = (process.status(), is_late());
    process.stop();
    let said = output_tail.recv_timeout(DRAIN_LIMIT).unwrap_or_default();
    Ok(status.map_or(if was_late { Ended::OutOfTime } else { Ended::Interrupted }, |status| {
        Ended::Exited(status, said)
    }))
}

/// How far an attempt has come, with what a hook is told of that.
#[derive(Clone, Copy)]
enum Stage<'a> {
    Running,
    /// With the result as JSON.
    Succeeded(&'a str),
    Failed(&'a Error),
}

pub(crate) struct Attempt<'a> {
    pub store: &'a Store,
    pub run: &'a Run,
    /// Set when this run is to end.
    pub interrupted: &'a AtomicBool,
    /// Set when that is because the service ends.
    pub stopping: &'a AtomicBool,
    pub stored_secrets: StoredSecrets<'a>,
}

impl Attempt<'_> {
    pub fn carry_out(&self) -> Result<()> {
        let (folder, definition) = (&self.run.artifacts_dir, &self.run.definition);
        files::private_dir(folder).map_err(|cause| Error::file("write", folder, &cause))?;
        let inputs = definition.input_overrides.iter().filter(|(name, _)| redact::is_secret_name(name));
        let secrets = (self.stored_secrets)()?
            .into_iter()
            .chain(inputs.filter_map(|(_, value)| Some(value.as_str()?.to_owned())));
        let _known = SecretGuard::hold(&secrets.collect::<Vec<_>>());
        let outcome = self.succeed().map_err(scrub_error);
        if let Err(error) = &outcome {
            self.log(&format!("{}: {}", error.code, error.message));
            for hook in definition.after_failure_hooks.iter().filter(|_| error.code != Code::Cancelled) {
                let failure = self
                    .hook(
                        "after_failure",
                        hook,
                        Stage::Failed(error),
                        Some(Instant::now() + FAILURE_HOOK_LIMIT),
                    )
                    .err();
                failure.inspect(|failure| {
                    self.log(if failure.code == Code::RunTimedOut {
                        "the after_failure hook did not end in 5s"
                    } else {
                        &failure.message
                    })
                });
            }
        }
        outcome
    }

    fn succeed(&self) -> Result<()> {
        let (run, definition) = (self.run, &self.run.definition);
        let deadline = self.limit().map(|limit| Instant::now() + limit);
        run.version.iter().try_for_each(|number| self.store.version(&definition.id, *number)?.verify())?;
        definition
            .before_run_hooks
            .iter()
            .try_for_each(|hook| self.hook("before_run", hook, Stage::Running, deadline))?;
        let mut result = self.work(deadline)?;
        scrub_json(&mut result);
        let (compact, result) = (result.to_string(), format!("{result:#}\n"));
        [run.result_path()]
            .iter()
            .chain(&definition.result_json_path)
            .try_for_each(|path| files::write(path, result.as_bytes(), true))?;
        definition
            .after_success_hooks
            .iter()
            .try_for_each(|hook| self.hook("after_success", hook, Stage::Succeeded(&compact), deadline))
    }

    fn limit(&self) -> Option<Duration> {
        self.run.definition.timeout_seconds.map(Duration::from_secs_f64)
    }

    fn log(&self, line: &str) {
        _ = files::append_private(&self.run.log_path())
            .and_then(|mut log| writeln!(log, "firn: {}", redact::log(line)));
    }

    fn work(&self, deadline: Option<Instant>) -> Result<Value> {
        let mut command = Command::new(firn_os::process::own_program().map_err(Error::internal)?);
        command.args(["automation", "work", &self.run.run_id]).args(&self.run.definition.launch.flags);
        let (status, said) = self.execute(&mut command, Stage::Running, deadline)?;
        let path = self.run.artifacts_dir.join(OUTCOME_FILE);
        let outcome = std::fs::read(&path).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
        _ = std::fs::remove_file(path);
        outcome.unwrap_or_else(|| {
            Err(Error::new(Code::TaskFailed, format!("it ended with {status}{said}"), "see its log"))
        })
    }

    fn hook(&self, kind: &str, line: &str, stage: Stage, deadline: Option<Instant>) -> Result<()> {
        let (ended, said) =
            self.execute(Command::new(SHELL[0]).args(&SHELL[1..]).arg(line), stage, deadline)?;
        let message = format!("the {kind} hook {} ended with {ended}{said}", quote_short(&redact::log(line)));
        if ended.success() { Ok(()) } else { Err(Error::new(Code::TaskFailed, message, "see its log")) }
    }

    /// Runs a hook or the work. Returns its status, and its last lines as a suffix for an error message.
    fn execute(
        &self,
        command: &mut Command,
        stage: Stage,
        deadline: Option<Instant>,
    ) -> Result<(ExitStatus, String)> {
        let (run, definition) = (self.run, &self.run.definition);
        command
            .current_dir(definition.folder())
            .envs(&definition.launch.env)
            .env("FIRN_RUN_DIR", &run.artifacts_dir);
        command
            .env("FIRN_HOME", self.store.home.root())
            .env("FIRN_STATE_DIR", self.store.state_folder(&definition.id)?);
        let status = match stage {
            Stage::Running => "running",
            Stage::Succeeded(result) => {
                command
                    .env("FIRN_RESULT_PATH", run.result_path())
                    .envs((result.len() <= LARGEST_VARIABLE).then_some(("FIRN_RESULT", result)));
                "success"
            }
            Stage::Failed(error) => {
                let message = inert_line(&shorten(&redact::log(&error.message), LARGEST_VARIABLE));
                command.env("FIRN_ERROR_CODE", error.code.to_string()).env("FIRN_ERROR", message);
                "failure"
            }
        };
        for prefix in ["FIRN", firn_compat_names::browser_cli::HOOK_PREFIX] {
            for (name, value) in
                [("ID", definition.id.as_str()), ("NAME", &definition.name), ("STATUS", status)]
            {
                command.env(format!("{prefix}_AUTOMATION_{name}"), value);
            }
            command.envs(definition.task_path.as_ref().map(|path| (format!("{prefix}_TASK_PATH"), path)));
        }
        let log = files::append_private(&run.log_path())
            .map_err(|cause| Error::file("write", &run.log_path(), &cause))?;
        let ended =
            supervise(command, deadline, self.interrupted, |output| copy_redacted(output, log, |_| ()))
                .map_err(|cause| {
                    Error::new(
                        Code::SpawnFailed,
                        format!("cannot start it in {}: {cause}", definition.folder().display()),
                        "publish it again",
                    )
                })?;
        match ended {
            Ended::Exited(status, said) if said.is_empty() => Ok((status, said)),
            Ended::Exited(status, said) => Ok((status, format!("; its last output was {}", quote(&said)))),
            Ended::OutOfTime => {
                Err(out_of_time(self.limit().unwrap_or_default(), "raise runtime.timeout_seconds"))
            }
            Ended::Interrupted if self.stopping.load(Ordering::Relaxed) => {
                Err(interruption("the service was stopped during it"))
            }
            Ended::Interrupted => Err(interruption("it was stopped")),
        }
    }
}
