//! A program whose output goes, redacted, to a log.

use std::io::{self, Write};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use firn_core::log::{LARGEST_LOG, copy_redacted_up_to, without_colours};
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result, locked};
use firn_os::supervisor::Supervised;

use crate::events::Event;
use crate::evidence::Evidence;
use crate::plan::Program;
use crate::report::Cleanup;
use crate::services::OutputWriter;
use crate::{Plan, RunHost};

/// A process that we could not end may hold the output open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);

/// Who starts programs: a run, or `firn up`, which keeps no evidence.
#[derive(Clone, Copy)]
pub(crate) struct ProgramOwner<'a> {
    pub plan: &'a Plan,
    pub run_host: &'a dyn RunHost,
    pub evidence: Option<&'a Evidence<'a>>,
    pub cleanup: &'a Mutex<Cleanup>,
}

impl ProgramOwner<'_> {
    pub fn emit(self, event: Event) {
        self.evidence.into_iter().for_each(|evidence| evidence.emit(event.clone()));
    }

    pub fn is_interrupted(self) -> bool {
        self.run_host.interrupted().load(Ordering::Relaxed)
    }
}

/// Writes to the log's file, and to the services' output.
struct Destinations(Option<std::fs::File>, Option<OutputWriter>);

impl Write for Destinations {
    fn write(&mut self, lines: &[u8]) -> io::Result<usize> {
        self.1.iter().for_each(|output| output.add(&String::from_utf8_lossy(lines)));
        self.0.iter_mut().try_for_each(|file| file.write_all(lines)).map(|()| lines.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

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
        owner: ProgramOwner,
        (role, name): (&str, &str),
        program: &Program,
        log: &str,
        awaited: Option<String>,
        copy: Option<OutputWriter>,
    ) -> Result<Self> {
        let (first, folder) = (&program.arguments[0], &program.folder);
        let mut command = Command::new(if first.contains(std::path::is_separator) {
            folder.join(first)
        } else {
            first.into()
        });
        // Python holds its output back unless it goes to a terminal.
        command.envs(copy.as_ref().map(|_| ("PYTHONUNBUFFERED", "1")));
        command.args(&program.arguments[1..]).envs(&program.env).current_dir(folder);
        let file = owner.evidence.map(|evidence| evidence.create_log((role, name), log)).transpose()?;
        let limit = if file.is_some() { LARGEST_LOG } else { usize::MAX };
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
        owner.evidence.inspect(|evidence| evidence.own(role, name, process.id()));
        let (saw_ready_text, (done, output_tail)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let heard = saw_ready_text.clone();
        let listen = move |text: &[u8]| {
            if !heard.load(Ordering::Relaxed)
                && awaited.as_ref().is_some_and(|awaited| without_colours(text).contains(awaited))
            {
                heard.store(true, Ordering::Relaxed);
            }
        };
        std::thread::spawn(move || {
            done.send(copy_redacted_up_to(limit, output, Destinations(file, copy), listen))
        });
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
    pub fn stop(self, owner: ProgramOwner) -> Vec<String> {
        let survivors = self.process.stop();
        locked(owner.cleanup)
            .may_remain
            .extend(survivors.iter().map(|pid| format!("process {pid} of {}", self.name)));
        let said = self.output_tail.recv_timeout(DRAIN_LIMIT).unwrap_or_default();
        owner.evidence.map(|evidence| evidence.seal(&self.log));
        said.lines().map(str::to_owned).collect()
    }
}
