//! browser-cli's reports about itself, and its skills.

use std::path::PathBuf;

use firn_core::detail::OUTPUT;
use firn_core::{Code, Error, Result};
use firn_protocol::status::{DaemonStatus, RelayState};
use serde_json::{Value, json};

use super::command_line::{CommandLine, Output, envelope};
use super::errors::coded;

#[derive(rust_embed::Embed)]
#[folder = "../../integrations/browser-cli"]
#[include = "*/SKILL.md"]
struct Skills;

impl CommandLine<'_> {
    fn status(&self) -> Result<(Value, String)> {
        let own = self.firn(&["status"])?;
        let running = serde_json::from_value::<DaemonStatus>(own.data).ok();
        let (daemon, is_running) = (running.as_ref().map(|status| &status.daemon), running.is_some());
        let is_usable = daemon.is_some_and(|daemon| daemon.build == self.host.endpoint().build);
        let status = if !is_running {
            "stopped"
        } else if is_usable {
            "healthy"
        } else {
            "broken"
        };
        let is_relayed = running
            .iter()
            .flat_map(|status| &status.everyday_chrome)
            .any(|relay| relay.state == RelayState::Connected);
        let driver = if is_relayed { "extension" } else { "playwright" };
        let data = json!({
            "status": status,
            "daemon": {"state": if is_running { "running" } else { "stopped" }, "pid": daemon.map(|daemon| daemon.pid), "socket_reachable": is_running},
            "backend": {
                "active_driver": is_running.then_some(driver), "extension_connected": is_relayed, "extension_capability_complete": is_relayed,
                "extension_listener": {"host": null, "port": null, "ws_url": null},
            },
            "browser": {"started": running.iter().any(|status| !status.browsers.is_empty()), "workspace_binding": "absent"},
            "recovery": {"recommended_action": if status == "broken" { "reload" } else { "none" }, "available_actions": ["reload"]},
        });
        Ok((data, format!("Status: {status}\n\n{}", own.text)))
    }

    fn recover(&self) -> Result<Value> {
        let before = self.status()?.0;
        let is_healthy = before["status"] == "healthy";
        if !is_healthy {
            self.firn(&["restart"])?;
        }
        let after = self.status()?.0;
        let (action, recovered) = (if is_healthy { "none" } else { "reload" }, after["status"] == "healthy");
        Ok(
            json!({"before_status": before, "action_taken": action, "after_status": after, "recovered": recovered}),
        )
    }

    fn doctor(&self) -> Result<(Value, String)> {
        let (report, text) = match self.firn(&["doctor"]) {
            Ok(reply) => (reply.data, reply.text),
            Err(error) if error.code == Code::Unhealthy => {
                (json!(error.details), error.detail(OUTPUT).unwrap_or_default())
            }
            Err(error) => return Err(error),
        };
        let check = |own: &Value| {
            let status = if own["status"] == "failed" { "fail" } else { "pass" };
            json!({"id": own["id"], "status": status, "summary": own["summary"], "details": "", "next": own["next"], "error_code": own["error_code"]})
        };
        let checks: Vec<_> = report["checks"].as_array().into_iter().flatten().map(check).collect();
        let overall = if checks.iter().any(|check| check["status"] == "fail") { "fail" } else { "pass" };
        let environment = json!({"home": self.host.endpoint().home.root(), "headless": !self.caller.headful, "firn": self.host.endpoint().build});
        Ok((
            json!({"overall_status": overall, "environment": environment, "checks": checks}),
            format!("Doctor: {overall}\n\n{text}"),
        ))
    }

    fn paths(&self) -> (Value, String) {
        let home = &self.host.endpoint().home;
        let paths = [
            ("home", home.root().to_owned()),
            ("tasks_dir", home.root().join("tasks")),
            ("automations_dir", home.automations()),
            ("artifacts_dir", home.artifacts()),
            ("daemon_log_path", home.daemon_log()),
            ("automation_db_path", home.automation_database()),
            ("automation_service_run_info_path", home.automation_service("sock")),
            ("automation_service_log_path", home.automation_service("log")),
        ];
        let text: String = paths.iter().map(|(name, path)| format!("\n{name}: {}", path.display())).collect();
        (paths.iter().map(|(name, path)| (*name, path.to_string_lossy())).collect(), format!("Paths\n{text}"))
    }

    fn install_skills(&self) -> Result<Output> {
        let usual = || dirs::home_dir().unwrap_or_default().join(".agents/skills");
        let folder = self.caller.folder.join(self.value("target").map_or_else(usual, PathBuf::from));
        let install = |(name, text): (String, std::borrow::Cow<[u8]>)| {
            let path = folder.join(name);
            if self.flag("dry-run") {
                return Ok(format!("would write {}", path.display()));
            }
            firn_os::files::write(&path, &text, true).map(|()| format!("wrote {}", path.display()))
        };
        Ok(Output::Text(
            firn_os::embedded::files::<Skills>("")
                .into_iter()
                .map(install)
                .collect::<Result<Vec<_>>>()?
                .join("\n"),
        ))
    }

    pub(super) fn upkeep(&self, command: &str) -> Result<Output> {
        let (data, text) = match command {
            "install-skills" => return self.install_skills(),
            "recover" => return envelope(command, self.recover()?),
            "workspace-rebuild" => {
                let error = Error::new(
                    Code::Unsupported,
                    "firn's extension keeps no workspace window",
                    "use browser-cli recover",
                );
                return Err(coded(error, "EXTENSION_UNAVAILABLE", 75));
            }
            "reload" => self
                .firn(&["restart"])
                .and_then(|_| self.status())
                .map(|(data, text)| (data, format!("Reload: complete\n\n{text}")))?,
            "doctor" => self.doctor()?,
            "paths" => self.paths(),
            _ => self.status()?,
        };
        if self.flag("json") { envelope(command, data) } else { Ok(Output::Text(text)) }
    }
}
