//! Changing an automation's live config without publishing, and telling how two configs differ.

use firn_core::duration::Span;
use firn_core::text::quote_short;
use firn_core::{Error, Result, redact};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::manifest::{LONGEST_SECONDS, MOST_RETRIES};
use crate::schedule::{Fault, Schedule};
use crate::{Automation, Definition, Run, Status, Store, Time};

/// What may be changed without publishing: nothing that names a program or a path. What is `None` stays as it is.
/// Numbers and inputs come as the text that was typed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Edit {
    /// The `Automation::revision` that the editor saw.
    revision: String,
    schedule: Option<Map<String, Value>>,
    inputs: Option<String>,
    retry_attempts: Option<String>,
    retry_backoff_seconds: Option<String>,
    /// Empty for no timeout.
    timeout_seconds: Option<String>,
}

/// A setting in words, as two configs have it. It is empty in one that lacks it.
#[derive(Serialize)]
pub struct Difference {
    pub setting: &'static str,
    pub before: String,
    pub after: String,
}

fn number(field: &str, text: &str, fits: impl Fn(f64) -> bool, wanted: &str) -> Result<f64> {
    let number = text.trim().parse().ok().filter(|number| fits(*number));
    number.ok_or_else(|| {
        Error::in_field(field, &format!("is {}", quote_short(text)), &format!("give {wanted}"))
    })
}

/// Whether the value has a number that was too large for 64 bits, and so has lost digits.
pub fn has_rounded_number(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_rounded_number),
        Value::Object(members) => members.values().any(has_rounded_number),
        plain => plain.is_f64() && plain.as_f64().is_some_and(|number| number.abs() >= i64::MAX as f64),
    }
}

/// An input that comes back as it was shown keeps its real value, of which the editor may have seen only a redacted form.
fn edited_inputs(text: &str, former: &Definition) -> Result<Map<String, Value>> {
    let text = if text.trim().is_empty() { "{}" } else { text };
    let inputs: Map<_, _> = serde_json::from_str(text).map_err(|cause| {
        let cause = if cause.is_data() { "another kind of value".into() } else { cause.to_string() };
        Error::in_field(
            "inputs",
            &format!("are no JSON object: {cause}"),
            r#"write them as {"name": "value"}"#,
        )
    })?;
    let shown: Map<_, _> = serde_json::from_str(&former.inputs_as_text()).map_err(Error::internal)?;
    let restore = |(name, value): (String, Value)| {
        let fault = |what: &str, hint| {
            Err(Error::in_field("inputs", &format!("have {what} in {}", quote_short(&name)), hint))
        };
        match former.input_overrides.get(&name) {
            Some(real) if shown.get(&name) == Some(&value) => Ok((name, real.clone())),
            _ if value.to_string().contains(redact::MARK) => {
                fault("a hidden part", "give all of that input anew")
            }
            _ if has_rounded_number(&value) => fault("a number that is too large", "put it in quotes"),
            _ => Ok((name, value)),
        }
    };
    inputs.into_iter().map(restore).collect()
}

impl Edit {
    fn applied_to(self, mut definition: Definition) -> Result<Definition> {
        if let Some(schedule) = self.schedule {
            Schedule::of(&schedule)
                .map_err(|Fault { key, cause, hint }| Error::in_field(key, &cause, &hint))?;
            definition.schedule_payload = schedule;
        }
        if let Some(text) = self.timeout_seconds {
            let fits = |seconds| (1.0..=LONGEST_SECONDS).contains(&seconds);
            let wanted = "a number from 1 up to a year, or leave it empty for no timeout";
            definition.timeout_seconds = (!text.trim().is_empty())
                .then(|| number("timeout_seconds", &text, fits, wanted))
                .transpose()?;
        }
        if let Some(text) = self.retry_attempts {
            let fits = |count: f64| (0.0..=MOST_RETRIES).contains(&count) && count.fract() == 0.0;
            let wanted = format!("a whole number from 0 to {MOST_RETRIES}");
            definition.retry_attempts = number("retry_attempts", &text, fits, &wanted)? as u32;
        }
        if let Some(text) = self.retry_backoff_seconds {
            let fits = |seconds| (0.0..=LONGEST_SECONDS).contains(&seconds);
            definition.retry_backoff_seconds =
                number("retry_backoff_seconds", &text, fits, "a number from 0 up to a year")?;
        }
        if let Some(text) = self.inputs {
            definition.input_overrides = edited_inputs(&text, &definition)?;
        }
        Ok(definition)
    }
}

impl Automation {
    /// Changes with each publish, import, rollback and edit, but not when it is enabled or runs.
    pub fn revision(&self) -> String {
        let config = json!([self.definition, self.live_version]).to_string();
        format!("{:016x}", firn_core::hash_of(config))
    }

    pub(crate) fn require_revision(&self, seen: &str) -> Result<()> {
        (self.revision() == seen).then_some(()).ok_or_else(|| {
            Error::invalid(
                "the automation has been published or changed meanwhile, so nothing was saved",
                "look at its new settings, and make your change again",
            )
        })
    }
}

impl Definition {
    fn settings_in_words(&self) -> [(&'static str, String); 8] {
        let flags = self.launch.flags.iter().map(|flag| flag.split('=').next().unwrap_or_default());
        let only_if = |is_set: bool, words: String| if is_set { words } else { String::new() };
        let timeout =
            self.timeout_seconds.map(|seconds| Span(std::time::Duration::from_secs_f64(seconds)).to_string());
        [
            ("schedule", only_if(self.schedule_kind() != "manual", self.schedule_in_words())),
            (
                "config",
                self.checks.as_ref().map(|checks| checks.config.display().to_string()).unwrap_or_default(),
            ),
            (
                "choice of tests",
                self.checks.as_ref().map(|checks| checks.tests.join(", ")).unwrap_or_default(),
            ),
            ("flags", Vec::from_iter(flags).join(" ")),
            ("notifications", self.notify.names()),
            (
                "inputs",
                only_if(!self.input_overrides.is_empty(), json!(self.redacted().input_overrides).to_string()),
            ),
            ("timeout", timeout.unwrap_or_default()),
            ("retries", only_if(self.retry_attempts > 0, self.retry_attempts.to_string())),
        ]
    }

    /// The settings that would change if `new` took this one's place.
    pub fn differences(&self, new: &Self) -> Vec<Difference> {
        let pairs = self.settings_in_words().into_iter().zip(new.settings_in_words());
        let all = pairs.map(|((setting, before), (_, after))| Difference { setting, before, after });
        // Two secret inputs may differ and yet read alike.
        let has_other_inputs = self.input_overrides != new.input_overrides;
        all.filter(|one| one.before != one.after || (one.setting == "inputs" && has_other_inputs)).collect()
    }
}

impl Store {
    pub fn edit(&self, id: &str, edit: Edit, now: Time) -> Result<()> {
        self.atomically(|| {
            let automation = self.automation(id)?;
            automation.require_revision(&edit.revision)?;
            let edited = edit.applied_to(automation.definition)?;
            // A run that waits keeps its inputs, and takes the new limits.
            let Definition { timeout_seconds, retry_attempts, retry_backoff_seconds, .. } = edited;
            for run in self.with_status(Status::Queued)?.into_iter().filter(|run| run.definition.id == id) {
                let definition =
                    Definition { timeout_seconds, retry_attempts, retry_backoff_seconds, ..run.definition };
                self.update(&Run { definition, ..run })?;
            }
            self.set_live(&edited, automation.live_version, None, now)
        })
    }
}
