//! Checking a page with axe-core.

use firn_core::packs::AXE;
use firn_engine::audits::Audit;

use super::*;

impl Handler for Accessibility {
    async fn run(self, context: &Context<'_>) -> Result<AuditReport> {
        let (pack, paging) = (AXE.require(context.home)?, self.paging()?);
        let audit = audits::audit(
            context.tab()?,
            &pack,
            self.within.as_ref(),
            self.best_practice,
            paging.end(),
            context.progress,
        )
        .await?;
        let mut page = paging.first_to_last(audit.violations + audit.to_review);
        page.left_out.push((audit.unchecked_frames, "frames could not be checked"));
        let findings = audit.findings.get(page.shown.clone()).unwrap_or_default();
        let Audit { violations, to_review, unchecked_frames, .. } = audit;
        Ok(AuditReport {
            violations,
            to_review,
            unchecked_frames,
            findings: findings.to_vec(),
            pagination: page,
            best_practice: self.best_practice,
        })
    }
}
