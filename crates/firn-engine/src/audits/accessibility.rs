//! axe-core, run in each shown frame.

use std::path::Path;
use std::rc::Rc;

use firn_core::duration::Span;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::commands::Finding;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::timeout_at;

use crate::page::{Document, ElementSummary, Tab};
use crate::tree::Capture;
use crate::{locators, snapshot, tree};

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
    mention: ElementSummary,
    selector: String,
    reason: String,
}

#[derive(Default)]
pub struct Audit {
    /// Definite violations first, then those to review, each by descending impact.
    pub findings: Vec<Finding>,
    pub violations: usize,
    pub to_review: usize,
    pub unchecked_frames: usize,
}

/// Gives at most `most` elements for each rule and frame.
pub async fn audit(
    tab: &Tab,
    pack: &Path,
    within: Option<&Target>,
    best_practice: bool,
    most: usize,
    progress: &Progress,
) -> Result<Audit> {
    let path = pack.join("node_modules/axe-core/axe.min.js");
    let axe = std::fs::read_to_string(&path)
        .map_err(|cause| Error { hint: Hint::ReinstallAxe, ..Error::file("read", &path, &cause) })?;
    // The snapshot says which frames are shown, and gives the findings their refs.
    let page = tree::capture(tab, Capture::Snapshot { marks_view: false }, progress).await?;
    let (root, entry, rows) = match within {
        Some(target) => {
            let (element, IgnoredAny) = locators::ask_about(tab, target, "inspect", progress).await?;
            (element.document, Some(element.entry), snapshot::part_of(tab, &page, target, progress).await?)
        }
        None => (tab.main_document(progress).await?, None, page.to_vec()),
    };
    let tags = [WCAG_22_AA, if best_practice { &["best-practice"] } else { &[] }].concat();
    let run = async |document: &Document, within: Option<u32>| {
        // Tests `axe.run`, since an element with the id `axe` would also define the global.
        tab.run_in_world(document, &format!("if (!globalThis.axe?.run) {{\n{axe}\n}}"), progress).await?;
        let options = json!([{"tags": tags, "within": within, "isTop": tab.parent_of(document).is_none(), "most": most}]);
        tab.inspector::<Vec<Broken>>(document, "audit", options, progress).await
    };
    let late = || {
        Error::new(
            Code::Timeout,
            format!("the audit did not end in {}", Span(progress.timeout())),
            Hint::AuditLess,
        )
    };
    let mut audit = Audit::default();
    add_findings(
        tab,
        &mut audit,
        &root,
        timeout_at(progress.deadline(), run(&root, entry)).await.map_err(|_| late())??,
    );
    for frame in rows.iter().filter_map(|row| row.line.frame.as_deref()) {
        let document = tab.state().frames.document(frame);
        let outcome = async {
            let document = document?;
            // axe needs timers, which a frame that may not run scripts lacks.
            tab.inspector::<bool>(&document, "runsScripts", json!([]), progress)
                .await
                .ok()
                .filter(|runs| *runs)?;
            Some((run(&document, None).await.ok()?, document))
        };
        match timeout_at(progress.deadline(), outcome).await.map_err(|_| late())? {
            Some((broken, document)) => add_findings(tab, &mut audit, &document, broken),
            None => audit.unchecked_frames += 1,
        }
    }
    audit.findings.sort_by_cached_key(|finding| {
        (!finding.certain, IMPACTS.iter().position(|impact| *impact == finding.impact), finding.rule.clone())
    });
    Ok(audit)
}

fn add_findings(tab: &Tab, audit: &mut Audit, document: &Rc<Document>, rules: Vec<Broken>) {
    for broken in rules {
        *if broken.certain { &mut audit.violations } else { &mut audit.to_review } += broken.count;
        audit.findings.extend(broken.nodes.into_iter().map(|node| Finding {
            rule: broken.rule.clone(),
            impact: broken.impact.clone(),
            guidance: broken.guidance.clone(),
            help_url: broken.help_url.clone(),
            certain: broken.certain,
            element: tab.with_ref(document, &node.mention),
            r#ref: (node.mention.entry != 0).then(|| tab.ref_for(document, node.mention.entry).to_string()),
            selector: shorten(&redact::body(&node.selector), 100).into_owned(),
            reason: shorten(&redact::text(&node.reason), 250).into_owned(),
        }));
    }
}
