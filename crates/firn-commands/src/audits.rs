//! Accessibility, styles and Lighthouse.

use std::fmt::Write;
use std::path::PathBuf;

use firn_core::packs::{AXE, LIGHTHOUSE};
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{count, inert_line, quote, quote_short, shorten};
use firn_core::wire::Caller;
use firn_core::{Error, Result, redact};
use firn_engine::audits::{Declaration, Finding, LighthouseJob, StyleRule};
use firn_os::files;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};
use crate::paging::listing;

listing! {
    /// Check the page and its frames against WCAG 2.2 AA with axe-core, and list the elements that fail.
    Accessibility {
        /// Check only this ref or locator.
        #[serde(rename = "in")]
        within: Option<Target>,
        /// Also apply axe's best practices.
        #[serde(default)]
        best_practice: bool,
    }
}

fn finding_lines(findings: &[Finding]) -> Vec<String> {
    let groups = findings.chunk_by(|one, next| (&one.rule, one.certain) == (&next.rule, next.certain));
    let group_lines = |group: &[Finding]| {
        let Finding { rule, impact, guidance, certain, .. } = &group[0];
        let mut lines = vec![format!("{} {rule}: {guidance}", if *certain { impact } else { "review" })];
        for (index, finding) in group.iter().enumerate() {
            let is_new = !finding.reason.is_empty()
                && group[..index].last().is_none_or(|former| former.reason != finding.reason);
            let reason = if is_new { format!(": {}", quote(&finding.reason)) } else { String::new() };
            lines.push(format!(" {} css={}{reason}", finding.element, quote(&finding.selector)));
        }
        lines
    };
    groups.flat_map(group_lines).collect()
}

impl Command for Accessibility {
    const SPEC: Spec = Spec::new::<Self>("a11y", Needs::Tab, Effect::Read).timeout_seconds(60);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (pack, paging) = (AXE.require(context.home)?, self.paging()?);
        let audit = context
            .tab()?
            .audit(&pack, self.within.as_ref(), self.best_practice, paging.end(), context.progress)
            .await?;
        let mut page = paging.first_to_last(audit.violations + audit.to_review);
        page.left_out.push((audit.unchecked_frames, "frames could not be checked"));
        let findings = audit.findings.get(page.shown.clone()).unwrap_or_default();
        let review =
            if audit.to_review == 0 { String::new() } else { format!(", and {} to review", audit.to_review) };
        let heading = format!(
            "{} of WCAG 2.2 AA{}{review}",
            count(audit.violations, "violation"),
            if self.best_practice { " and best practices" } else { "" }
        );
        let data = json!({"violations": audit.violations, "to_review": audit.to_review, "unchecked_frames": audit.unchecked_frames, "findings": findings});
        Ok(page.said([vec![heading], finding_lines(findings)].concat(), "findings", data))
    }
}

listing! {
    /// List the CSS rules that apply to an element, the strongest first, and mark the declarations that lose.
    Styles {
        /// A ref or locator.
        target: Target,
        /// Only this property and its parts, with the computed value and the browser's own rules.
        property: Option<String>,
    }
}

fn rule_lines(rule: &StyleRule) -> String {
    let inherited =
        if rule.inherited == 0 { String::new() } else { format!(" [inherited from {} up]", rule.inherited) };
    let conditions: String = rule.conditions.iter().map(|condition| format!(" [{condition}]")).collect();
    let mut text = inert_line(
        format!("{}{conditions}{inherited} {}", shorten(&rule.selector, 300), rule.source).trim_end(),
    );
    for Declaration { name, value, overridden, invalid, .. } in
        rule.declarations.iter().take(LISTED_DECLARATIONS)
    {
        let state = if *invalid {
            " [invalid]"
        } else if *overridden {
            " [overridden]"
        } else {
            ""
        };
        _ = write!(text, "\n {}{state}", inert_line(&format!("{name}: {value}")));
    }
    text.extend(
        (rule.declarations.len() > LISTED_DECLARATIONS)
            .then(|| format!("\n … {} more: use --property", rule.declarations.len() - LISTED_DECLARATIONS)),
    );
    text
}

const LISTED_DECLARATIONS: usize = 50;

impl Command for Styles {
    const SPEC: Spec = Spec::new::<Self>("styles", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let mut styles = context.tab()?.styles(&self.target, context.progress).await?;
        let is_asked = |name: &String| {
            self.property
                .as_ref()
                .is_some_and(|asked| name == asked || name.starts_with(&format!("{asked}-")))
        };
        // A framework defines hundreds of variables, of which few matter to one element.
        let declarations = styles.rules.iter().flat_map(|rule| &rule.declarations);
        let used: String = declarations
            .filter(|one| !one.name.starts_with("--"))
            .map(|one| one.value.replace([',', ' '], ")"))
            .collect();
        for rule in &mut styles.rules {
            rule.declarations.retain(|one| match &self.property {
                Some(_) => is_asked(&one.name) || one.sets.iter().any(is_asked),
                None => {
                    rule.source != "browser"
                        && (!one.name.starts_with("--") || used.contains(&format!("{})", one.name)))
                }
            });
        }
        styles.rules.retain(|rule| !rule.declarations.is_empty());
        match &self.property {
            Some(asked) if styles.computed.contains_key(asked) => {
                styles.computed.retain(|name, _| name == asked)
            }
            _ => styles.computed.retain(|name, _| is_asked(name)),
        }
        if let Some(asked) =
            self.property.as_ref().filter(|_| styles.computed.is_empty() && styles.rules.is_empty())
        {
            return Err(Error::invalid(
                format!("the element has no property {}", quote_short(asked)),
                "write it as in CSS, such as background-color",
            ));
        }
        let page = self.paging()?.first_to_last(styles.rules.len());
        styles.rules = styles.rules.drain(page.shown.clone()).collect();
        let heading = format!("{}: {}", styles.element, count(page.total, "rule"));
        let computed =
            styles.computed.iter().map(|(name, value)| inert_line(&format!("computed {name}: {value}")));
        Ok(page.said(
            [heading].into_iter().chain(computed).chain(styles.rules.iter().map(rule_lines)).collect(),
            "rules",
            json!(styles),
        ))
    }
}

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
            (LIGHTHOUSE.require(context.home)?, context.artifact(self.folder.as_deref(), "lighthouse"));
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
