//! Running Lighthouse, and saying in short what it found.

use serde_json::Map;

use super::*;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum LighthouseMode {
    #[default]
    Navigation,
    Snapshot,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum FormFactor {
    #[default]
    Desktop,
    Mobile,
}

pub const CATEGORIES: &[&str] =
    &["performance", "accessibility", "best-practices", "seo", "agentic-browsing"];
const LISTED_AUDITS: usize = 20;

arguments! {
    /// Run Lighthouse on the tab, with its login, and list the scores and the audits that fail. It needs Node.
    #[derive(Default)]
    Lighthouse {
        /// Where report.json and report.html go; the default is a new folder in firn's artifacts folder.
        folder: Option<PathBuf>,
        /// navigation, the default, loads the page again. snapshot takes it as it is.
        #[serde(default)]
        mode: LighthouseMode,
        /// The default is desktop.
        #[serde(default)]
        device: FormFactor,
        /// performance, accessibility, best-practices, seo or agentic-browsing. The default is the first four.
        #[serde(default)]
        category: Vec<String>,
        /// Replace the reports if they exist.
        overwrite: bool,
    }
}

results! {
    FailedAudit { id: String, title: String, value: String, category: String, items: Vec<String> } => "failed {id}: {title}{}{}",
        around(" (", Some(value).filter(|value| !value.is_empty()), ")"),
        String::from_iter(items.iter().map(|item| format!(" {}", quote_short(item))));
    ErroredAudit { id: String, message: String } => "could not run {id}: {}", quote_short(message);
    LighthouseReport {
        /// By category, from 0 to 100, and null for one that could not be measured.
        scores: Map<String, Value>,
        metrics: Map<String, Value>, failed: Vec<FailedAudit>, errored: Vec<ErroredAudit>, warnings: Vec<String>,
        /// The paths of report.json and report.html.
        reports: [PathBuf; 2],
        /// The URL, mode, device and time of the run.
        #[serde(flatten)] run: Map<String, Value>,
    };
}

impl fmt::Display for LighthouseReport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = |all: &Map<String, Value>| {
            let measured = all.iter().filter(|(_, value)| !value.is_null());
            Vec::from_iter(measured.map(|(name, value)| {
                format!("{name} {}", value.as_str().map_or(value.to_string(), str::to_owned))
            }))
            .join(", ")
        };
        let mut lines = vec![pairs(&self.scores), pairs(&self.metrics)];
        lines.extend(self.failed.iter().take(LISTED_AUDITS).map(ToString::to_string));
        let more = self.failed.len().saturating_sub(LISTED_AUDITS);
        lines.extend((more > 0).then(|| format!("… {more} more in the report")));
        lines.extend(self.errored.iter().take(LISTED_AUDITS).map(ToString::to_string));
        lines
            .extend(self.warnings.iter().map(|warning| format!("warning {}", quote(&shorten(warning, 300)))));
        lines.push(format!("saved {} and report.json", self.reports[1].display()));
        out.write_str(&lines_or(
            lines.iter().filter(|line| !line.is_empty()).map(|line| inert_line(line)),
            "",
        ))
    }
}

impl Command for Lighthouse {
    type Output = LighthouseReport;
    const SPEC: Spec = Spec::new::<Self>("lighthouse", Needs::Tab, Effect::Navigate)
        .positional(&["folder"])
        .timeout_seconds(180)
        .requires(Capability::Profiling)
        .example("--device desktop");

    fn check(&self, _: &Caller) -> Result<()> {
        match self.category.iter().find(|category| !CATEGORIES.contains(&category.as_str())) {
            Some(unknown) => Err(Error::invalid(
                format!("there is no category {}", quote_short(unknown)),
                format!("use {}", CATEGORIES.join(", ")),
            )),
            None => Ok(()),
        }
    }
}
