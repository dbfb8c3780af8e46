//! Checking a page with axe-core.

use super::*;

listing! {
    /// Check the page and its frames against WCAG 2.2 AA with axe-core, and list the elements that fail.
    #[derive(Default)]
    Accessibility {
        /// Check only this ref or locator.
        #[serde(rename = "in")]
        within: Option<Target>,
        /// Also apply axe's best practices.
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
    type Output = AuditReport;
    const SPEC: Spec = Spec::new::<Self>("a11y", Needs::Tab, Effect::Observe)
        .timeout_seconds(60)
        .within_own_tabs()
        .example("--in css=main");
}

/// One rule that one element breaks.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub rule: String,
    pub impact: String,
    pub guidance: String,
    pub help_url: String,
    /// False if a person must judge.
    pub certain: bool,
    /// Its role, name and ref.
    pub element: String,
    pub r#ref: Option<String>,
    pub selector: String,
    pub reason: String,
}

results! {
    AuditReport {
        violations: usize, to_review: usize, unchecked_frames: usize, findings: Vec<Finding>,
        #[serde(flatten)] pagination: Pagination, #[serde(skip)] best_practice: bool,
    } => "{} of WCAG 2.2 AA{}{}{}", count(*violations, "violation"),
        if *best_practice { " and best practices" } else { "" },
        around(", and ", Some(to_review).filter(|number| **number > 0), " to review"),
        pagination.text([vec![String::new()], finding_lines(findings)].concat(), "findings");
}
