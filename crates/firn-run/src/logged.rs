//! A program whose output goes, redacted, to a log in the run's folder.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read, Write};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use firn_core::text::{quote, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_os::keeper::Kept;

use crate::plan::Program;
use crate::runner::Run;

const LARGEST_LOG: usize = 20 << 20;
const LONGEST_LINE: usize = 64 * 1024;
const LAST_LINES: usize = 3;
/// A process that we could not end may hold the output open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(5);

pub(crate) struct Logged {
    /// Such as `service "api"`.
    pub name: String,
    log: String,
    process: Kept,
    has_said_it: Arc<AtomicBool>,
    /// Gets the last lines when the output ends.
    last_words: Receiver<String>,
}

impl Logged {
    /// `awaited` is text to listen for.
    pub fn start(
        run: &Run,
        (role, name): (&str, &str),
        program: &Program,
        log: &str,
        awaited: Option<String>,
    ) -> Result<Self> {
        let (first, folder) = (&program.arguments[0], &program.folder);
        let mut command = Command::new(if first.contains('/') { folder.join(first) } else { first.into() });
        // Python holds its output back unless it goes to a terminal.
        command.envs(awaited.as_ref().map(|_| ("PYTHONUNBUFFERED", "1")));
        command.args(&program.arguments[1..]).envs(&program.env).current_dir(folder);
        let file = run.evidence.create(log)?;
        let spawned =
            io::pipe().and_then(|(output, their_output)| Ok((Kept::spawn(&command, their_output)?, output)));
        let (process, output) = spawned.map_err(|cause| {
            let (cause, hint) = match first.contains(' ') {
                _ if !folder.is_dir() => (format!("{} is no folder", folder.display()), "correct its cwd"),
                true => (cause.to_string(), "give the program and each argument as its own string"),
                false => (cause.to_string(), "install it, or correct the command"),
            };
            Error::new(Code::SpawnFailed, format!("cannot run {}: {cause}", quote_short(first)), hint)
        })?;
        run.evidence.own(role, name, process.id());
        let (has_said_it, (done, last_words)) = (Arc::new(AtomicBool::new(false)), mpsc::channel());
        let heard = has_said_it.clone();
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
            has_said_it,
            last_words,
        })
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.process.status()
    }

    pub fn has_said_it(&self) -> bool {
        self.has_said_it.load(Ordering::Relaxed)
    }

    /// Ends the program and all that it started. Returns its last lines, as the end of a sentence.
    pub fn stop(self, run: &Run) -> String {
        run.may_remain(self.process.stop().iter().map(|pid| format!("process {pid} of {}", self.name)));
        let said = self.last_words.recv_timeout(DRAIN_LIMIT).unwrap_or_default();
        run.evidence.seal(&self.log);
        if said.is_empty() { said } else { format!("; its last output was {}", quote(&said)) }
    }
}

/// Colours would keep a text from being found, and a secret from being recognised.
fn without_colours(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    let mut pieces = text.split("\x1b[");
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |all, piece| {
        let after = piece.trim_start_matches(|one: char| one.is_ascii_digit() || ";?".contains(one));
        all + after.strip_prefix(|one: char| one.is_ascii_alphabetic()).unwrap_or(after)
    })
}

fn copy_redacted(mut output: impl Read, mut log: File, listen: impl Fn(&[u8])) -> String {
    let (mut pending, mut buffer) = (Vec::new(), vec![0; LONGEST_LINE]);
    let (mut written, mut last) = (0, VecDeque::new());
    loop {
        let length = output.read(&mut buffer).unwrap_or_default();
        pending.extend_from_slice(&buffer[..length]);
        // Also to a line that has not ended, as a prompt never does.
        listen(&pending);
        let whole = pending.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1);
        let end = if length == 0 || pending.len() - whole > LONGEST_LINE { pending.len() } else { whole };
        let (mut text, is_full) = (String::new(), written >= LARGEST_LOG);
        let lines: Vec<_> = pending[..end].split_inclusive(|&byte| byte == b'\n').collect();
        for line in &lines[if is_full { lines.len().saturating_sub(LAST_LINES) } else { 0 }..] {
            let line = redact::log(&without_colours(line));
            last.extend((!line.trim().is_empty()).then(|| shorten(line.trim(), 200).into_owned()));
            last.drain(..last.len().saturating_sub(LAST_LINES));
            text += &line;
        }
        if !is_full {
            _ = log.write_all(text.as_bytes());
        }
        written += pending.drain(..end).len();
        if length == 0 {
            break;
        }
    }
    if written > LARGEST_LOG {
        let ending = Vec::from(last.clone()).join("\n");
        _ = writeln!(
            log,
            "\n… about {} more bytes were dropped, which ended in:\n{ending}",
            written - LARGEST_LOG
        );
    }
    Vec::from(last).join("\n")
}
