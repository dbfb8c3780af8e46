//! What an automation runs, and when. The database holds it as JSON, so its fields may be added to but not changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firn_core::text::quote_short;
use firn_core::{Error, Result, redact};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::schedule::{Fault, Schedule, number_in};
use crate::task::Task;
use crate::{Notify, Watch};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    pub id: String,
    pub name: String,
    pub description: String,
    pub version: String,
    pub task_path: Option<PathBuf>,
    pub task_meta_path: Option<PathBuf>,
    pub entrypoint: String,
    /// Set instead of `task_path` for a monitor, which runs a project's tests.
    pub checks: Option<Checks>,
    /// Set instead of `task_path` for a watch.
    pub watch: Option<Watch>,
    pub notify: Notify,
    /// The manifest's whole `[schedule]` table.
    pub schedule_payload: Map<String, Value>,
    pub output_dir: PathBuf,
    pub result_json_path: Option<PathBuf>,
    pub stdout_mode: String,
    pub input_overrides: Map<String, Value>,
    pub before_run_hooks: Vec<String>,
    pub after_success_hooks: Vec<String>,
    pub after_failure_hooks: Vec<String>,
    pub retry_attempts: u32,
    pub retry_backoff_seconds: f64,
    pub timeout_seconds: Option<f64>,
    pub keep_runs: u32,
    pub log_level: String,
    pub manifest_path: Option<PathBuf>,
    pub launch: Launch,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Checks {
    /// The original config. Relative paths start at its folder, even when the content comes from `copy`.
    pub config: PathBuf,
    /// The config as it was published.
    pub copy: Option<PathBuf>,
    /// The files that the config includes, which are published with it.
    #[serde(skip)]
    pub included: Vec<PathBuf>,
    /// The tests to run. Empty means all.
    pub tests: Vec<String>,
    /// `None` for a monitor of an earlier release.
    pub footprint: Option<Footprint>,
}

/// What a monitor's run holds, as its config said when it was published.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Footprint {
    pub ports: Vec<u16>,
    pub profile: Option<String>,
    /// Whether nothing else can use that profile meanwhile.
    pub takes_whole_profile: bool,
}

/// The flags and variables that firn was given at publishing, so that no run depends on who started the service.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub flags: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Definition {
    /// An id must be usable as a folder name.
    pub fn require_id(id: &str) -> Result<()> {
        let is_odd = |character: char| character.is_control() || r#"/\:*?"<>|"#.contains(character);
        if (1..=100).contains(&id.len()) && !id.starts_with(['.', '-']) && !id.contains(is_odd) {
            return Ok(());
        }
        Err(Error::invalid(
            format!("is {}, which cannot name a folder", quote_short(id)),
            "use up to 100 letters, digits, dots, dashes and underscores",
        ))
    }

    pub(crate) fn schedule(&self) -> Result<Schedule> {
        Schedule::of(&self.schedule_payload)
            .map_err(|Fault { key, cause, hint }| Error::invalid(format!("schedule.{key} {cause}"), hint))
    }

    fn schedule_word(&self, key: &str, default: &str) -> String {
        self.schedule_payload.get(key).and_then(Value::as_str).unwrap_or(default).trim().to_owned()
    }

    /// Such as `daily 09:30 Europe/Berlin`.
    pub fn schedule_in_words(&self) -> String {
        let number = |key| self.schedule_payload.get(key).and_then(number_in).unwrap_or_default();
        let (zone, time) =
            (self.schedule_word("timezone", "UTC"), format!("{:02}:{:02}", number("hour"), number("minute")));
        match self.schedule_kind().as_str() {
            "interval" => {
                let seconds = number("interval_seconds");
                let larger = [(3600.0, "h"), (60.0, "m")].into_iter().find(|(unit, _)| seconds % unit == 0.0);
                let (unit, sign) = larger.unwrap_or((1.0, "s"));
                format!("every {}{sign}", seconds / unit)
            }
            "daily" => format!("daily {time} {zone}"),
            "weekly" => format!("{} {time} {zone}", self.schedule_word("weekday", "").to_lowercase()),
            "cron" => format!("cron {} {zone}", quote_short(&self.schedule_word("cron", ""))),
            _ => "manual".into(),
        }
    }

    pub fn schedule_kind(&self) -> String {
        self.schedule_word("mode", "manual").to_lowercase()
    }

    /// `task`, `monitor` or `watch`.
    pub fn kind(&self) -> &'static str {
        match (&self.checks, &self.watch) {
            (Some(_), _) => "monitor",
            (_, Some(_)) => "watch",
            _ => "task",
        }
    }

    /// The inputs as JSON text, redacted. A page gets them so, since JavaScript would round their numbers.
    pub fn inputs_as_text(&self) -> String {
        format!("{:#}", redact::data(&json!(self.input_overrides)))
    }

    /// A copy without the credentials that its inputs and hooks may hold.
    pub fn redacted(&self) -> Self {
        let hooks = |hooks: &[String]| hooks.iter().map(|hook| redact::log(hook)).collect();
        Self {
            input_overrides: serde_json::from_value(redact::data(&json!(self.input_overrides)))
                .unwrap_or_default(),
            before_run_hooks: hooks(&self.before_run_hooks),
            after_success_hooks: hooks(&self.after_success_hooks),
            after_failure_hooks: hooks(&self.after_failure_hooks),
            notify: self.notify.redacted(),
            watch: self.watch.clone().map(|watch| Watch {
                url: watch.url.as_deref().map(|url| redact::text(url).into()),
                ..watch
            }),
            ..self.clone()
        }
    }

    /// Redacted JSON for display. It omits `launch`, which may hold a proxy's password.
    pub fn shown(&self) -> Value {
        let mut shown = json!(self.redacted());
        shown.as_object_mut().map(|all| all.shift_remove("launch"));
        shown["checks"].as_object_mut().map(|all| all.shift_remove("footprint"));
        shown["schedule_kind"] = self.schedule_kind().into();
        shown["timezone"] = self.schedule_word("timezone", "UTC").into();
        shown
    }

    /// The working folder of the automation and its hooks.
    pub fn folder(&self) -> &Path {
        let file = self.task_path.as_ref().or(self.checks.as_ref().map(|checks| &checks.config));
        let of_watch =
            self.watch.as_ref().map(|watch| watch.folder.as_path()).filter(|folder| folder.is_dir());
        file.and_then(|file| file.parent()).or(of_watch).unwrap_or(Path::new("/"))
    }

    pub fn task(&self, artifacts: &Path) -> Option<Task> {
        Some(Task {
            task_path: self.task_path.clone()?,
            entrypoint: self.entrypoint.clone(),
            inputs: self.input_overrides.clone(),
            artifacts_dir: artifacts.to_owned(),
            automation_path: self.manifest_path.clone(),
            automation_name: Some(self.name.clone()),
            state_dir: None,
        })
    }
}
