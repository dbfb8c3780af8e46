//! axe-core, run in each shown frame.

use std::path::Path;
use std::rc::Rc;

use firn_core::duration::Span;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Progress, Result, redact};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::timeout_at;

use crate::Tab;
use crate::script::Mention;
use crate::snapshot::Capture;
use crate::tab::Document;

const WCAG_22_AA: &[&str] = &["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const IMPACTS: [&str; 4] = ["critical", "serious", "moderate", "minor"];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Broken {
    rule: String,
    impact: String,
    guidance: String,
    help_url: String,
    certain: bool,
    count: usize,
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
struct Node {
    mention: Mention,
    selector: String,
    reason: String,
}

/// One rule that one element breaks.
#[derive(Serialize)]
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

#[derive(Default)]
pub struct Audit {
    /// The certain ones first, and the gravest of each first.
    pub findings: Vec<Finding>,
    pub violations: usize,
    pub to_review: usize,
    pub unchecked_frames: usize,
}

impl Tab {
    /// Gives at most `most` elements for each rule and frame.
    pub async fn audit(
        &self,
        pack: &Path,
        within: Option<&Target>,
        best_practice: bool,
        most: usize,
        progress: &Progress,
    ) -> Result<Audit> {
        let path = pack.join("node_modules/axe-core/axe.min.js");
        let axe = std::fs::read_to_string(&path).map_err(|cause| Error {
            hint: "run firn setup axe --force".into(),
            ..Error::file("read", &path, &cause)
        })?;
        // The snapshot says which frames are shown, and gives the findings their refs.
        let page = self.capture(Capture::Snapshot { marks_view: false }, progress).await?;
        let (root, entry, rows) = match within {
            Some(target) => {
                let (element, IgnoredAny) = self.ask_about(target, "inspect", progress).await?;
                (element.document, Some(element.entry), self.part_of(&page, target, progress).await?)
            }
            None => (self.main_document(progress).await?, None, page),
        };
        let tags = [WCAG_22_AA, if best_practice { &["best-practice"] } else { &[] }].concat();
        let run = async |document: &Document, within: Option<u32>| {
            // An element with that id would pass for it.
            self.run_in_world(document, &format!("if (!globalThis.axe?.run) {{\n{axe}\n}}"), progress)
                .await?;
            let options = json!([{"tags": tags, "within": within, "isTop": self.parent_of(document).is_none(), "most": most}]);
            self.inspector::<Vec<Broken>>(document, "audit", options, progress).await
        };
        let late = || {
            Error::new(
                Code::Timeout,
                format!("the audit did not end in {}", Span(progress.timeout())),
                "raise --timeout, or check a part with --in",
            )
        };
        let mut audit = Audit::default();
        self.add_findings(
            &mut audit,
            &root,
            timeout_at(progress.deadline(), run(&root, entry)).await.map_err(|_| late())??,
        );
        for frame in rows.iter().filter_map(|row| row.line.frame.as_deref()) {
            let document = self.state().frames.document(frame);
            let outcome = async {
                let document = document?;
                // axe needs timers, which a frame that may not run scripts lacks.
                self.inspector::<bool>(&document, "runsScripts", json!([]), progress)
                    .await
                    .ok()
                    .filter(|runs| *runs)?;
                Some((run(&document, None).await.ok()?, document))
            };
            match timeout_at(progress.deadline(), outcome).await.map_err(|_| late())? {
                Some((broken, document)) => self.add_findings(&mut audit, &document, broken),
                None => audit.unchecked_frames += 1,
            }
        }
        audit.findings.sort_by_cached_key(|finding| {
            (
                !finding.certain,
                IMPACTS.iter().position(|impact| *impact == finding.impact),
                finding.rule.clone(),
            )
        });
        Ok(audit)
    }

    fn add_findings(&self, audit: &mut Audit, document: &Rc<Document>, rules: Vec<Broken>) {
        for broken in rules {
            *if broken.certain { &mut audit.violations } else { &mut audit.to_review } += broken.count;
            audit.findings.extend(broken.nodes.into_iter().map(|node| Finding {
                rule: broken.rule.clone(),
                impact: broken.impact.clone(),
                guidance: broken.guidance.clone(),
                help_url: broken.help_url.clone(),
                certain: broken.certain,
                element: self.with_ref(document, &node.mention),
                r#ref:
                    (node.mention.entry != 0).then(|| self.ref_for(document, node.mention.entry).to_string()),
                selector: shorten(&redact::body(&node.selector), 100).into_owned(),
                reason: shorten(&redact::text(&node.reason), 250).into_owned(),
            }));
        }
    }
}
