//! A program whose output goes, redacted, to a log in the run's folder.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use firn_core::text::{quote, quote_short, shorten};
use firn_core::{Code, Error, Result, redact};
use firn_os::tree::ProcessTree;

use crate::plan::Program;

const LARGEST_LOG: usize = 20 << 20;
const LONGEST_LINE: u64 = 64 * 1024;
const LAST_LINES: usize = 3;
const STOP_GRACE: Duration = Duration::from_secs(3);
/// A process that we could not end may hold the output open for ever.
const DRAIN_LIMIT: Duration = Duration::from_secs(1);

pub(crate) struct Logged {
    tree: ProcessTree,
    /// Gets the last lines when the output ends.
    last_words: Receiver<String>,
}

impl Logged {
    pub fn start(program: &Program, root: &Path, log: File) -> Result<Self> {
        let name = &program.arguments[0];
        let spawn = || {
            let (output, their_output) = io::pipe()?;
            let mut command = Command::new(if name.contains('/') { root.join(name) } else { name.into() });
            command.args(&program.arguments[1..]).envs(&program.env).current_dir(root);
            command.stdin(Stdio::null()).stdout(their_output.try_clone()?).stderr(their_output);
            Ok((ProcessTree::spawn(&mut command)?, output))
        };
        let (tree, output) = spawn().map_err(|cause: io::Error| {
            let hint = if name.contains(' ') {
                "give the program and each argument as its own string"
            } else {
                "install it, or correct the command"
            };
            Error::new(Code::SpawnFailed, format!("cannot run {}: {cause}", quote_short(name)), hint)
        })?;
        let (done, last_words) = mpsc::channel();
        std::thread::spawn(move || done.send(copy_redacted(output, log)));
        Ok(Self { tree, last_words })
    }

    pub fn status(&self) -> Option<ExitStatus> {
        self.tree.status()
    }

    /// Ends the program and all that it started. Returns its last lines, as the end of a sentence.
    pub fn stop(self) -> String {
        self.tree.terminate(STOP_GRACE);
        let said = self.last_words.recv_timeout(DRAIN_LIMIT).unwrap_or_default();
        if said.is_empty() { said } else { format!("; its last output was {}", quote(&said)) }
    }
}

fn copy_redacted(output: impl Read, mut log: File) -> String {
    let (mut output, mut line) = (BufReader::new(output), Vec::new());
    let (mut written, mut last) = (0, VecDeque::new());
    while matches!((&mut output).take(LONGEST_LINE).read_until(b'\n', &mut line), Ok(1..)) {
        let text = redact::log(&String::from_utf8_lossy(&line));
        if written < LARGEST_LOG {
            _ = log.write_all(text.as_bytes());
        }
        written += text.len();
        if !text.trim().is_empty() {
            last.push_back(shorten(text.trim(), 200).into_owned());
            last.drain(..last.len().saturating_sub(LAST_LINES));
        }
        line.clear();
    }
    if written > LARGEST_LOG {
        _ = writeln!(log, "\n… about {} more bytes were dropped", written - LARGEST_LOG);
    }
    Vec::from(last).join("\n")
}
