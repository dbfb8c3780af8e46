//! Checking a page with axe-core.

use firn_core::Result;
use firn_core::packs::AXE;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{count, quote};
use firn_engine::audits::Finding;
use serde_json::json;

use crate::command::{Command, Context, Output};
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
