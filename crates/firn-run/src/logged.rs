//! A program whose output goes, redacted, to a log in the run's folder.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use firn_core::log::{copy_redacted, without_colours};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_os::supervisor::Supervised;

use crate::plan::Program;
use crate::runner::Run;

/// A process that we could not end may hold the output open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Logged {
    /// Such as `service "api"`.
    pub name: String,
    log: String,
    process: Supervised,
    saw_ready_text: Arc<AtomicBool>,
    /// Receives the last lines when the output ends.
    output_tail: Receiver<String>,
}

impl Logged {
    /// Starts the program. `saw_ready_text` becomes true once its output contains `awaited`.
    pub fn start(
        run: &Run,
        (role, name): (&str, &str),
        program: &Program,
        log: &str,
        awaited: Option<String>,
    ) -> Result<Self> {
        let (first, folder) = (&program.arguments[0], &program.folder);
        let mut command = Command::new(if first.contains(std::path::is_separator) {
            folder.join(first)
        } else {
            first.into()
        });
        // Python holds its output back unless it goes to a terminal.
        command.envs(awaited.as_ref().map(|_| ("PYTHONUNBUFFERED", "1")));
        command.args(&program.arguments[1..]).envs(&program.env).current_dir(folder);
        let file = run.evidence.create(log)?;
        let spawned = io::pipe()
            .and_then(|(output, their_output)| Ok((Supervised::spawn(&command, their_output)?, output)));
        let (process, output) = spawned.map_err(|cause| {
            let (cause, hint) = match first.contains(' ') {
                _ if !folder.is_dir() => (format!("{} is no folder", folder.display()), "correct its cwd"),
                true => (cause.to_string(), "give the program and each argument as its own string"),
                false => (cause.to_string(), "install it, or correct the command"),
            };
            Error::new(Code::SpawnFailed, format!("cannot run {}: {cause}", quote_short(first)), hint)
        })?;
        run.evidence.own(role, name, process.id());
        let (saw_ready_text, (done, output_tail)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let heard = saw_ready_text.clone();
        let listen = move |text: &[u8]| {
            if !heard.load(Ordering::Relaxed)
                && awaited.as_ref().is_some_and(|awaited| without_colours(text).contains(awaited))
            {
                heard.store(true, Ordering::Relaxed);
            }
        };
        std::thread::spawn(move || done.send(copy_redacted(output, file, listen)));
        Ok(Self {
            name: format!("{role} {}", quote_short(name)),
            log: log.to_owned(),
            process,
            saw_ready_text,
            output_tail,
        })
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.process.status()
    }

    pub fn has_process(&self, pid: u32) -> bool {
        self.process.has(pid)
    }

    pub fn saw_ready_text(&self) -> bool {
        self.saw_ready_text.load(Ordering::Relaxed)
    }

    /// Ends the program and its descendants. Returns its last lines.
    pub fn stop(self, run: &Run) -> Vec<String> {
        run.may_remain(self.process.stop().iter().map(|pid| format!("process {pid} of {}", self.name)));
        let said = self.output_tail.recv_timeout(DRAIN_LIMIT).unwrap_or_default();
        run.evidence.seal(&self.log);
        said.lines().map(str::to_owned).collect()
    }
}
