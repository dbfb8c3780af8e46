//! Results on standard output, and everything else on standard error.

use std::io::Write;
use std::process::ExitCode;

use firn_core::Result;
use firn_core::detail::OUTPUT;
use firn_core::text::inert_line;
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

pub struct Printer {
    pub json: bool,
    pub meta: Value,
}

/// Why some output could not be written.
static LOSS: std::sync::OnceLock<std::io::Error> = std::sync::OnceLock::new();

/// Prints to standard output. A broken pipe, as with `| head`, is no error.
pub fn print(text: &str) {
    let mut out = std::io::stdout().lock();
    if !text.is_empty()
        && let Err(cause) = out.write_all(format!("{text}\n").as_bytes()).and_then(|()| out.flush())
        && cause.kind() != std::io::ErrorKind::BrokenPipe
    {
        _ = LOSS.set(cause);
    }
}

/// Turns success into failure if standard output could not be written.
pub fn unless_output_was_lost(status: ExitCode) -> ExitCode {
    let Some(cause) = LOSS.get() else { return status };
    let message = format!("the command has run, but its output could not be written: {cause}");
    let error = firn_core::Error::new(
        firn_core::Code::FileUnusable,
        message,
        "check the free space where the output goes",
    );
    print_aside(&error.to_string());
    if status == ExitCode::SUCCESS { error.code.category().exit_status().into() } else { status }
}

pub fn print_aside(text: &str) {
    _ = writeln!(std::io::stderr(), "{text}");
}

/// Escapes the control characters that JSON leaves as they are, which a terminal would obey.
fn print_json(value: &Value) {
    print(&firn_core::text::inert(&value.to_string()));
}

impl Printer {
    pub fn finish(mut self, outcome: Result<Reply>) -> ExitCode {
        match &outcome {
            Ok(reply) if self.json => {
                reply.tab.iter().for_each(|tab| self.meta["tab"] = tab.as_str().into());
                reply.backend.iter().for_each(|backend| self.meta["backend"] = json!(backend));
                if reply.state_reset {
                    self.meta["state_reset"] = true.into();
                }
                if !reply.notices.is_empty() {
                    self.meta["notices"] = reply.notices.iter().map(ToString::to_string).collect();
                }
                print_json(&json!({"ok": true, "data": reply.data, "meta": self.meta}));
            }
            Ok(reply) => {
                print(&reply.text);
                reply
                    .notices
                    .iter()
                    .for_each(|notice| print_aside(&format!("note: {}", inert_line(&notice.to_string()))));
            }
            Err(error) if self.json => print_json(&json!({"ok": false, "error": error.to_json()})),
            Err(error) => {
                print(&error.detail(OUTPUT).unwrap_or_default());
                error.lines().iter().for_each(|line| print_aside(&format!("  {line}")));
                print_aside(&error.to_string());
            }
        }
        ExitCode::from(
            outcome.map_or_else(|error| error.code.category().exit_status(), |reply| reply.exit_status),
        )
    }
}
