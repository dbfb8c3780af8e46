//! Performance traces, Lighthouse and heap snapshots.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use firn_core::text::inert_line;
use firn_core::{Error, Result};
use firn_mcp::{Flag, is_on, parameters, tools};
use firn_protocol::commands::{self as cmd, FormFactor, LighthouseMode, TraceReport};
use firn_protocol::wire::Reply;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::{OnPage, PageId, on_page};

const CATEGORIES: [(&str, &str); 4] = [
    ("accessibility", "Accessibility"),
    ("best-practices", "Best Practices"),
    ("seo", "SEO"),
    ("agentic-browsing", "Agentic Browsing"),
];
/// How long chrome-devtools-mcp records a trace that stops by itself.
const AUTO_STOP: Duration = Duration::from_secs(5);

parameters! {
    /// Where the trace goes, as .json or .json.gz.
    TraceFile(PathBuf);
}

tools! {
    "camelCase";
    /// Record a performance trace, for Core Web Vitals and insights.
    StartTrace as "performance_start_trace", Changes {
        page_id: Option<PageId>,
        /// Load the page again; the default is true.
        reload: Option<bool>,
        /// Stop by itself; the default is true.
        auto_stop: Option<bool>,
        /// Load everything from the server.
        ignore_cache: Flag,
        file_path: Option<TraceFile>,
    } => |tool, it| on_page(tool, it.page_id.clone(), |page| start_trace(page, it));
    /// End the performance trace, and report on it.
    StopTrace as "performance_stop_trace", Changes { page_id: Option<PageId>, file_path: Option<TraceFile> }
        => |tool, it| on_page(tool, it.page_id, |page| stop_trace(page, it.file_path));
    /// Explain one insight of the last trace.
    Analyze as "performance_analyze_insight", Reads {
        page_id: Option<PageId>,
        /// Such as NAVIGATION_0.
        insight_set_id: String,
        /// Such as LCPBreakdown.
        insight_name: String,
    } => |tool, it| on_page(tool, it.page_id, |page| insight(page, it.insight_name, it.insight_set_id));
    /// Score the page for accessibility, best practices, SEO and agentic browsing. For performance, record a trace.
    Audit as "lighthouse_audit", Changes {
        page_id: Option<PageId>,
        /// navigation, the default, loads the page again.
        mode: Option<LighthouseMode>,
        /// The default is desktop.
        device: Option<FormFactor>,
        /// The folder for the reports.
        output_dir_path: Option<PathBuf>,
    } => |tool, it| on_page(tool, it.page_id.clone(), |page| lighthouse(page, it));
    /// Save the page's JavaScript heap.
    TakeHeap as "take_heapsnapshot", Changes {
        page_id: Option<PageId>,
        /// A .heapsnapshot file.
        file_path: PathBuf,
    } => |tool, it| on_page(tool, it.page_id, |page| {
        let saved = page.run(cmd::HeapSnapshot { path: Some(it.file_path), overwrite: true })?;
        Ok(format!("Heap snapshot saved to {}", saved.path.display()))
    });
}

/// The parts of a `TraceReport`'s findings that these tools show.
#[derive(Deserialize)]
struct Findings {
    sets: Vec<InsightSet>,
}

#[derive(Deserialize)]
struct InsightSet {
    id: String,
    url: String,
    insights: Vec<Insight>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Insight {
    name: String,
    summary: String,
    has_findings: bool,
    savings: Map<String, Value>,
}

fn findings<T: DeserializeOwned>(report: TraceReport) -> Result<T> {
    serde_json::from_value(report.findings.into()).map_err(Error::internal)
}

fn trace_summary(Reply { text, data, .. }: Reply<TraceReport>) -> Result<String> {
    let mut lines = vec!["The performance trace has been stopped.".to_owned(), "## Summary".into(), text];
    for InsightSet { id, url, insights } in findings::<Findings>(data)?.sets {
        lines.extend(
            [format!("## insight set id: {id}"), format!("URL: {url}"), "Available insights:".into()]
                .map(|line| inert_line(&line)),
        );
        lines.extend(
            insights
                .iter()
                .filter(|insight| insight.has_findings)
                .map(|insight| format!("  - insight name: {}", insight.name)),
        );
    }
    Ok(lines.join("\n"))
}

fn stop_trace(page: &OnPage, file: Option<TraceFile>) -> Result<String> {
    trace_summary(page.request(cmd::PerfStop { path: file.map(|file| file.0), overwrite: true })?)
}

fn start_trace(page: &OnPage, it: StartTrace) -> Result<String> {
    let (reload, stops, ignore_cache) =
        (it.reload != Some(false), it.auto_stop != Some(false), is_on(it.ignore_cache));
    if reload && stops {
        let path = it.file_path.map(|file| file.0);
        return trace_summary(page.request(cmd::Perf {
            path,
            overwrite: true,
            ignore_cache,
            detailed: false,
        })?);
    }
    page.run(cmd::PerfStart { reload, ignore_cache, detailed: false })?;
    if !stops {
        return Ok("The performance trace is being recorded. End it with performance_stop_trace.".into());
    }
    page.tool.pause_until(Instant::now() + AUTO_STOP).and(stop_trace(page, it.file_path))
}

fn insight(page: &OnPage, name: String, set: String) -> Result<String> {
    let Reply { text, data, .. } = page.request(cmd::PerfInsight { name, set: Some(set), path: None })?;
    let Insight { name, summary, savings, .. } = findings(data)?;
    let [name, summary] = [name, summary].map(|text| inert_line(&text));
    let savings = Vec::from_iter(savings.iter().map(|(name, saving)| format!("{name} {saving}")));
    let savings = if savings.is_empty() { "none".into() } else { savings.join(", ") };
    Ok(format!(
        "## Insight Title: {name}\n## Insight Summary:\n{summary}\n## Detailed analysis:\n{text}\n## Estimated savings: {savings}"
    ))
}

fn lighthouse(page: &OnPage, it: Audit) -> Result<String> {
    let report = page.run(cmd::Lighthouse {
        folder: it.output_dir_path,
        mode: it.mode.unwrap_or_default(),
        device: it.device.unwrap_or_default(),
        category: CATEGORIES.map(|(id, _)| id.into()).into(),
        overwrite: true,
    })?;
    let mut lines = vec!["## Lighthouse Audit Results\n### Category scores".to_owned()];
    lines.extend(
        CATEGORIES
            .iter()
            .filter_map(|(id, title)| Some(format!("- {title}: {} ({id})", report.scores.get(*id)?))),
    );
    lines.push(format!("### Audit summary\nFailed: {}\n### Failed audits", report.failed.len()));
    lines.extend(report.failed.iter().map(|audit| inert_line(&format!("- {}: {}", audit.id, audit.title))));
    lines.push("### Reports".into());
    lines.extend(report.reports.iter().map(|path| format!("- {}", path.display())));
    Ok(lines.join("\n"))
}
