//! Roles and names, against Chrome's own accessibility tree. Each line of `../names.html` is a case.

use std::collections::HashMap;
use std::process::Command;

use firn_chromium::Connection;
use firn_chromium::events::Event;
use serde_json::{Value, json};

use crate::support::Firn;

/// What a snapshot leaves out, or says as text.
const UNLISTED: &str = "RootWebArea StaticText InlineTextBox LineBreak ListMarker LabelText Legend MenuListPopup \
    Figcaption Abbr DescriptionList generic none paragraph caption code emphasis strong term definition list listitem \
    rowgroup separator sectionheader sectionfooter time mark subscript superscript insertion text clickable";
/// Listed only where they have a name.
const WRAPPERS: &str = "group figure";
/// A snapshot shows their content line by line instead of as a name.
const CONTAINERS: &str = "row cell gridcell columnheader rowheader tooltip status alert blockquote article note \
    banner contentinfo main navigation complementary search form log timer deletion tabpanel";

fn is_in(list: &str, role: &str) -> bool {
    list.split_whitespace().any(|one| one == role)
}

/// Chrome's own words for roles that ARIA lacks, and ARIA's synonyms.
fn in_our_words(role: &str) -> &str {
    match role {
        "image" => "img",
        "DisclosureTriangle" => "button",
        "Iframe" => "iframe",
        other => other,
    }
}

async fn chrome_nodes(firn: &Firn, url: &str) -> Vec<Value> {
    let mut command = Command::new(firn.browser());
    command.args([
        "--headless",
        "--no-sandbox",
        "--remote-debugging-pipe",
        "--no-first-run",
        "--no-startup-window",
    ]);
    command.arg(format!("--user-data-dir={}/oracle", firn.folder().display()));
    let piped = firn_os::process::spawn_with_debugging_pipe(command).unwrap();
    let (connection, loaded) = (Connection::new(piped.input), tokio::sync::Notify::new());
    let ask = async {
        let root = connection.session("");
        let mut target = root.relay("Target.createTarget", json!({"url": "about:blank"})).await.unwrap();
        target["flatten"] = true.into();
        let attached = root.relay("Target.attachToTarget", target).await.unwrap();
        let page = connection.session(attached["sessionId"].as_str().unwrap());
        page.relay("Page.enable", json!({})).await.unwrap();
        page.relay("Page.navigate", json!({"url": url})).await.unwrap();
        let is_loaded = json!({"expression": "location.host && document.readyState === 'complete'"});
        while page.relay("Runtime.evaluate", is_loaded.clone()).await.unwrap()["result"]["value"] != true {
            loaded.notified().await;
        }
        page.relay("Accessibility.getFullAXTree", json!({})).await.unwrap()
    };
    let on_event =
        |_: &str, event| matches!(event, Event::Loaded(_)).then(|| loaded.notify_one()).unwrap_or_default();
    tokio::select! {
        mut tree = ask => serde_json::from_value(tree["nodes"].take()).unwrap(),
        () = connection.read(piped.output, on_event) => panic!("the browser ended"),
    }
}

fn chrome_lines(firn: &Firn, url: &str) -> Vec<(String, String)> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let nodes = tokio::task::LocalSet::new().block_on(&runtime, chrome_nodes(firn, url));
    let by_id: HashMap<_, _> = nodes.iter().map(|node| (&node["nodeId"], node)).collect();
    let (mut lines, mut stack) = (Vec::new(), vec![&nodes[0]]);
    while let Some(node) = stack.pop() {
        let text = |field: &str| node[field]["value"].as_str().unwrap_or_default();
        if node["ignored"] != true {
            lines.push((
                in_our_words(text("role")).to_owned(),
                text("name").split_whitespace().collect::<Vec<_>>().join(" "),
            ));
        }
        // Their content is already their name, and a snapshot does not say it twice.
        if !is_in("button link", text("role")) {
            stack.extend(
                node["childIds"].as_array().into_iter().flatten().rev().filter_map(|id| by_id.get(id)),
            );
        }
    }
    lines
}

fn our_lines(snapshot: &str) -> Vec<(String, String)> {
    let read = |line: &str| {
        let (role, rest) = line.trim_start().split_once(' ').unwrap_or((line.trim_start(), ""));
        let name = serde_json::Deserializer::from_str(rest).into_iter::<String>().next();
        (role.to_owned(), name.and_then(Result::ok).unwrap_or_default())
    };
    snapshot.lines().map(read).collect()
}

/// The lines that both sides are meant to have, case by case.
fn comparable(lines: Vec<(String, String)>, cases: &[&str]) -> Vec<Vec<String>> {
    let mut found: Vec<Vec<String>> = Vec::new();
    for (role, name) in lines {
        if name == format!("case {}", found.len()) && role == "heading" {
            found.push(Vec::new());
        } else if !(is_in(UNLISTED, &role) || (is_in(WRAPPERS, &role) && name.is_empty())) {
            let is_named = !is_in(CONTAINERS, &role) || cases[found.len() - 1].contains("aria-label");
            found.last_mut().unwrap().push(if is_named { format!("{role} {name:?}") } else { role });
        }
    }
    found
}

#[test]
fn roles_and_names_agree_with_chrome() {
    let cases: Vec<_> = include_str!("../names.html")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("<!--"))
        .collect();
    let page: String = cases
        .iter()
        .enumerate()
        .map(|(index, case)| format!("<h6>case {index}</h6><div>{case}</div>"))
        .collect();
    let firn = Firn::showing(&page);
    let ours = comparable(our_lines(&firn.ok("snapshot --every-ref")), &cases);
    let chromes = comparable(chrome_lines(&firn, &firn.site.url("/page")), &cases);
    assert_eq!((ours.len(), chromes.len()), (cases.len(), cases.len()));
    let differing = (0..cases.len()).filter(|&case| ours[case] != chromes[case]);
    let report: Vec<_> = differing
        .map(|case| format!("{}\n  firn   {:?}\n  Chrome {:?}", cases[case], ours[case], chromes[case]))
        .collect();
    assert!(report.is_empty(), "{} of {} cases differ:\n{}", report.len(), cases.len(), report.join("\n"));
}
