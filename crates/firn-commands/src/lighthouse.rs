//! Running Lighthouse, and saying in short what it found.

use std::path::PathBuf;

use firn_core::packs::LIGHTHOUSE;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert_line, quote, quote_short, shorten};
use firn_core::wire::Caller;
use firn_core::{Error, Result, redact};
use firn_engine::audits::LighthouseJob;
use firn_os::files;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Mode {
    #[default]
    Navigation,
    Snapshot,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Device {
    #[default]
    Desktop,
    Mobile,
}

const CATEGORIES: &[&str] = &["performance", "accessibility", "best-practices", "seo", "agentic-browsing"];
const LISTED_AUDITS: usize = 20;

arguments! {
    /// Run Lighthouse on the tab, with its login, and list the scores and the audits that fail. It needs Node.
    Lighthouse {
        /// Where report.json and report.html go; the default is a new folder in firn's artifacts folder.
        folder: Option<PathBuf>,
        /// navigation, the default, loads the page again. snapshot takes it as it is.
        #[serde(default)]
        mode: Mode,
        /// The default is desktop.
        #[serde(default)]
        device: Device,
        /// performance, accessibility, best-practices, seo or agentic-browsing. The default is the first four.
        #[serde(default)]
        category: Vec<String>,
        /// Replace the reports if they exist.
        #[serde(default)]
        overwrite: bool,
    }
}

fn lighthouse_lines(result: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().map_or(value.to_string(), str::to_owned);
    let pairs = |name: &str| {
        let measured = result[name].as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        measured.map(|(name, value)| format!("{name} {}", word(value))).collect::<Vec<_>>().join(", ")
    };
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let failed = list(&result["failed"]);
    let mut lines = vec![pairs("scores"), pairs("metrics")];
    lines.extend(failed.iter().take(LISTED_AUDITS).map(|audit| {
        let culprits: String =
            list(&audit["items"]).iter().map(|item| format!(" {}", quote_short(&word(item)))).collect();
        let value = Some(word(&audit["value"]))
            .filter(|value| !value.is_empty())
            .map_or(String::new(), |value| format!(" ({value})"));
        format!("failed {}: {}{value}{culprits}", word(&audit["id"]), word(&audit["title"]))
    }));
    lines.extend(
        (failed.len() > LISTED_AUDITS)
            .then(|| format!("… {} more in the report", failed.len() - LISTED_AUDITS)),
    );
    lines.extend(list(&result["errored"]).iter().take(LISTED_AUDITS).map(|audit| {
        format!("could not run {}: {}", word(&audit["id"]), quote_short(&word(&audit["message"])))
    }));
    lines.extend(
        list(&result["warnings"])
            .iter()
            .map(|warning| format!("warning {}", quote(&shorten(&word(warning), 300)))),
    );
    lines.iter().filter(|line| !line.is_empty()).map(|line| inert_line(line)).collect()
}

impl Command for Lighthouse {
    const SPEC: Spec = Spec::new::<Self>("lighthouse", Needs::Tab, Effect::Navigate)
        .positional(&["folder"])
        .timeout_seconds(180);

    fn check(&self, _: &Caller) -> Result<()> {
        match self.category.iter().find(|category| !CATEGORIES.contains(&category.as_str())) {
            Some(unknown) => Err(Error::invalid(
                format!("there is no category {}", quote_short(unknown)),
                format!("use {}", CATEGORIES.join(", ")),
            )),
            None => Ok(()),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (pack, folder) =
            (LIGHTHOUSE.require(context.home)?, context.artifact(self.folder.as_deref(), "lighthouse")?);
        let reports = ["report.json", "report.html"].map(|name| folder.join(name));
        reports.iter().try_for_each(|report| files::check_writable(report, self.overwrite))?;
        let categories = if self.category.is_empty() {
            CATEGORIES[..4].iter().map(ToString::to_string).collect()
        } else {
            self.category
        };
        let job = LighthouseJob { mode: json!(self.mode), device: json!(self.device), categories };
        let mut result = context.tab()?.lighthouse(&pack, &job, context.caller, context.progress).await?;
        for (path, report) in reports.iter().zip(["json", "html"]) {
            files::write(
                path,
                redact::text(result["reports"][report].as_str().unwrap_or_default()).as_bytes(),
                self.overwrite,
            )?;
        }
        result["reports"] = json!(reports);
        let data: Value =
            serde_json::from_str(&redact::text(&result.to_string())).map_err(Error::internal)?;
        let saved = inert_line(&format!("saved {} and report.json", reports[1].display()));
        Ok(Said { text: [lighthouse_lines(&data), vec![saved]].concat().join("\n"), data })
    }
}
