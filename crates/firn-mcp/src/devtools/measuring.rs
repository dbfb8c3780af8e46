//! Performance traces, Lighthouse and heap snapshots.

use firn_core::Result;
use firn_core::text::inert_line;
use firn_core::wire::Reply;
use serde_json::json;

use super::{OnPage, PAGE, on_page};
use crate::session::{items, word};
use crate::tool::Access::{Changes, Reads};
use crate::tool::Kind::{Choice, Flag, Text};
use crate::tool::{Answer, Param, Tool, optional, required};

const TRACE_FILE: Param = optional("filePath", Text, "Where the trace goes, as .json or .json.gz.");
const CATEGORIES: [(&str, &str); 4] = [
    ("accessibility", "Accessibility"),
    ("best-practices", "Best Practices"),
    ("seo", "SEO"),
    ("agentic-browsing", "Agentic Browsing"),
];

fn trace_summary(reply: &Reply) -> Answer {
    let mut lines =
        vec!["The performance trace has been stopped.".to_owned(), "## Summary".into(), reply.text.clone()];
    for set in items(&reply.data["sets"]) {
        lines.push(inert_line(&format!("## insight set id: {}", word(&set["id"]))));
        lines.extend([inert_line(&format!("URL: {}", word(&set["url"]))), "Available insights:".into()]);
        let telling = items(&set["insights"])
            .filter(|insight| insight["state"] != "no-data" && insight["summary"] != "nothing found");
        lines.extend(telling.map(|insight| format!("  - insight name: {}", word(&insight["name"]))));
    }
    lines.join("\n").into()
}

fn stop_trace(page: &OnPage) -> Result<Answer> {
    Ok(trace_summary(&page.run("perf-stop", json!({"path": page.turn.args["filePath"], "overwrite": true}))?))
}

fn start_trace(page: &OnPage) -> Result<Answer> {
    let args = &page.turn.args;
    let [reloads, stops] = ["reload", "autoStop"].map(|name| args[name] != false);
    if reloads && stops {
        return Ok(trace_summary(&page.run(
            "perf",
            json!({"path": args["filePath"], "overwrite": true, "ignore_cache": args["ignoreCache"]}),
        )?));
    }
    page.run("perf-start", json!({"reload": reloads, "ignore_cache": args["ignoreCache"]}))?;
    if !stops {
        return Ok("The performance trace is being recorded. End it with performance_stop_trace.".into());
    }
    page.turn.pause_until(std::time::Instant::now() + std::time::Duration::from_secs(5)).and(stop_trace(page))
}

fn insight(page: &OnPage) -> Result<Answer> {
    let args = &page.turn.args;
    let found =
        page.run("perf-insight", json!({"name": args["insightName"], "set": args["insightSetId"]}))?;
    let [name, summary] = ["name", "summary"].map(|name| inert_line(&word(&found.data[name])));
    let savings = found.data["savings"]
        .as_object()
        .into_iter()
        .flatten()
        .map(|(name, saving)| format!("{name} {saving}"));
    let savings =
        Some(savings.collect::<Vec<_>>().join(", ")).filter(|all| !all.is_empty()).unwrap_or("none".into());
    Ok(format!("## Insight Title: {name}\n## Insight Summary:\n{summary}\n## Detailed analysis:\n{}\n## Estimated savings: {savings}", found.text).into())
}

fn lighthouse(page: &OnPage) -> Result<Answer> {
    let args = &page.turn.args;
    let job = json!({"folder": args["outputDirPath"], "mode": args["mode"], "device": args["device"], "category": CATEGORIES.map(|(id, _)| id), "overwrite": true});
    let result = page.run("lighthouse", job)?.data;
    let mut lines = vec!["## Lighthouse Audit Results".to_owned(), "### Category scores".into()];
    lines.extend(
        CATEGORIES
            .iter()
            .filter_map(|(id, title)| Some(format!("- {title}: {} ({id})", result["scores"].get(id)?))),
    );
    lines.extend([
        "### Audit summary".into(),
        format!("Failed: {}", items(&result["failed"]).count()),
        "### Failed audits".into(),
    ]);
    lines.extend(
        items(&result["failed"])
            .map(|audit| inert_line(&format!("- {}: {}", word(&audit["id"]), word(&audit["title"])))),
    );
    lines.push("### Reports".into());
    lines.extend(items(&result["reports"]).map(|path| format!("- {}", word(path))));
    Ok(lines.join("\n").into())
}

pub(super) const TOOLS: &[Tool] = &[
    Tool {
        name: "performance_start_trace",
        about: "Record a performance trace, for Core Web Vitals and insights.",
        params: &[
            PAGE,
            optional("reload", Flag, "Load the page again; the default is true."),
            optional("autoStop", Flag, "Stop by itself; the default is true."),
            optional("ignoreCache", Flag, "Load everything from the server."),
            TRACE_FILE,
        ],
        access: Changes,
        run: |turn| on_page(turn, start_trace),
    },
    Tool {
        name: "performance_stop_trace",
        about: "End the performance trace, and report on it.",
        params: &[PAGE, TRACE_FILE],
        access: Changes,
        run: |turn| on_page(turn, stop_trace),
    },
    Tool {
        name: "performance_analyze_insight",
        about: "Explain one insight of the last trace.",
        params: &[
            PAGE,
            required("insightSetId", Text, "Such as NAVIGATION_0."),
            required("insightName", Text, "Such as LCPBreakdown."),
        ],
        access: Reads,
        run: |turn| on_page(turn, insight),
    },
    Tool {
        name: "lighthouse_audit",
        about: "Score the page for accessibility, best practices, SEO and agentic browsing. For performance, record a trace.",
        params: &[
            PAGE,
            optional(
                "mode",
                Choice(&["navigation", "snapshot"]),
                "navigation, the default, loads the page again.",
            ),
            optional("device", Choice(&["desktop", "mobile"]), "The default is desktop."),
            optional("outputDirPath", Text, "The folder for the reports."),
        ],
        access: Changes,
        run: |turn| on_page(turn, lighthouse),
    },
    Tool {
        name: "take_heapsnapshot",
        about: "Save the page's JavaScript heap.",
        params: &[PAGE, required("filePath", Text, "A .heapsnapshot file.")],
        access: Changes,
        run: |turn| {
            on_page(turn, |page| {
                let saved = page
                    .run("heap-snapshot", json!({"path": turn.args["filePath"], "overwrite": true}))?
                    .data;
                Ok(format!("Heap snapshot saved to {}", word(&saved["path"])).into())
            })
        },
    },
];
