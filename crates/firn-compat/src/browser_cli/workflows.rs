//! Tasks and automations, which are firn's own in another envelope.

use firn_compat_names::browser_cli::PROGRAM;
use firn_core::{Code, Error, Result};
use firn_protocol::wire::Reply;
use serde_json::{Value, json};

use super::command_line::{CommandLine, Output, envelope, variable};
use super::errors::coded;

/// Rewrites run statuses for browser-cli, which has no `interrupted` and only two error codes.
fn in_its_words(value: &mut Value) {
    if value.get("trigger_type").is_some() && value["error_code"].is_string() {
        let code = if value["error_code"] == json!(Code::RunTimedOut) {
            "AUTOMATION_RUN_TIMEOUT"
        } else {
            "AUTOMATION_RUN_FAILED"
        };
        (value["status"], value["error_code"]) = ("failed".into(), code.into());
    }
    match value {
        Value::Array(items) => items.iter_mut().for_each(in_its_words),
        Value::Object(members) => {
            members.iter_mut().filter(|(name, _)| !name.contains("input")).for_each(|(name, member)| {
                if name == "latest_run_status" && member == "interrupted" {
                    *member = "failed".into();
                }
                in_its_words(member);
            })
        }
        _ => {}
    }
}

impl CommandLine<'_> {
    /// Runs `firn GROUP NAME` with the arguments that both tools share, followed by `more`.
    fn relay(&self, group: &str, name: &str, more: &[String]) -> Result<Reply> {
        let mut words = vec![group.to_owned(), name.to_owned()];
        for option in ["set", "inputs-json", "output", "version"] {
            let given = self.matches.try_get_many::<String>(option).into_iter().flatten().flatten();
            words.extend(given.map(|value| format!("--{option}={value}")));
        }
        words.extend(
            ["print", "enable"].into_iter().filter(|flag| self.flag(flag)).map(|flag| format!("--{flag}")),
        );
        words.extend(
            more.iter().cloned().chain(["--".to_owned()]).chain(self.value("path").or(self.value("id"))),
        );
        let reply = self.host.execute(&words)?;
        self.notes.borrow_mut().extend(
            reply
                .notices
                .iter()
                .map(|notice| format!("Note: {}", firn_core::text::inert_line(&notice.to_string()))),
        );
        Ok(reply)
    }

    pub(super) fn task(&self, name: &str) -> Result<Output> {
        let Reply { text, data, .. } =
            self.relay("task", name, &[format!("--agent={}", self.caller.agent)])?;
        if matches!(name, "template" | "examples") {
            Ok(Output::Text(text))
        } else {
            envelope(&format!("task-{name}"), data)
        }
    }

    pub(super) fn automation(&self, name: &str) -> Result<Output> {
        let mut more = Vec::new();
        if name == "ui" {
            if variable("BROWSER_CLI_AUTOMATION_HOST")
                .is_some_and(|host| !["127.0.0.1", "localhost"].contains(&host.as_str()))
            {
                return Err(Error::invalid(
                    "the page is served only on 127.0.0.1",
                    "unset BROWSER_CLI_AUTOMATION_HOST",
                ));
            }
            more.extend(
                variable("BROWSER_CLI_AUTOMATION_PORT")
                    .map(|port| format!("--port={port}"))
                    .into_iter()
                    .chain(["--no-open".into()]),
            );
        }
        more.extend((name == "export").then(|| "--overwrite".into()));
        let mut data = self
            .relay("automation", name, &more)
            .map_err(|error| match error.code {
                Code::DaemonUnavailable => coded(error, "AUTOMATION_SERVICE_NOT_AVAILABLE", 75),
                _ => error,
            })?
            .data;
        in_its_words(&mut data);
        if let Some(id) = data["published"]["automation_id"]
            .as_str()
            .and_then(|id| shlex::try_quote(id).ok())
            .map(String::from)
        {
            let command = |rest: &str| format!("{PROGRAM} automation {rest}");
            data["next_commands"] = json!({"inspect": command(&format!("inspect {id}")), "status": command("status"), "ui": command("ui")});
            data["model"] =
                json!({"task": "local editable source", "automation": "published immutable snapshot"});
        }
        envelope(&format!("automation-{name}"), data)
    }
}
