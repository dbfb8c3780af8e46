//! Running Lighthouse, and saying in short what it found.

use firn_core::packs::LIGHTHOUSE;
use firn_engine::audits::LighthouseJob;
use firn_os::files;

use super::*;

impl Handler for Lighthouse {
    async fn run(self, context: &Context<'_>) -> Result<LighthouseReport> {
        let (pack, folder) =
            (LIGHTHOUSE.require(context.home)?, context.artifact(self.folder.as_deref(), "lighthouse")?);
        let reports = ["report.json", "report.html"].map(|name| folder.join(name));
        reports.iter().try_for_each(|report| files::check_writable(report, self.overwrite))?;
        let categories = if self.category.is_empty() {
            CATEGORIES[..4].iter().map(ToString::to_string).collect()
        } else {
            self.category
        };
        let job = LighthouseJob { mode: self.mode, device: self.device, categories };
        let mut result =
            audits::lighthouse(context.tab()?, &pack, &job, context.caller, context.progress).await?;
        for (path, report) in reports.iter().zip(["json", "html"]) {
            files::write(
                path,
                redact::text(result["reports"][report].as_str().unwrap_or_default()).as_bytes(),
                self.overwrite,
            )?;
        }
        result["reports"] = json!(reports);
        serde_json::from_str(&redact::text(&result.to_string())).map_err(Error::internal)
    }
}
