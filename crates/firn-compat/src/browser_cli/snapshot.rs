//! firn's snapshot as browser-cli's tree, with its refs.

use std::collections::HashMap;
use std::fmt::Write;

use firn_core::target::Target;
use firn_core::text::{inert_line, quote};
use firn_protocol::snapshot::{DEEPEST, Node as Line};
use serde_json::{Value, json};
use url::{Position, Url};

use super::refs::{Referent, Refs, by_name, hash};

const INTERACTIVE: &str = "button checkbox clickable combobox link listbox menuitem menuitemcheckbox menuitemradio option radio \
    searchbox slider spinbutton switch tab textbox treeitem";
/// Roles that get a ref even without a name.
const STRUCTURAL: &str = "cell columnheader gridcell listitem row rowheader";
const STATES: [&str; 6] = ["checked", "disabled", "expanded", "level", "pressed", "selected"];

struct Node<'a> {
    line: &'a Line,
    role: &'a str,
    frames: Vec<usize>,
    parent: Option<usize>,
    nth: usize,
    /// The browser-cli ref. Empty if the node has none.
    reference: String,
}

fn is_among(roles: &str, role: &str) -> bool {
    roles.split(' ').any(|other| other == role)
}

#[derive(Default)]
pub(crate) struct Snapshot {
    pub tree: String,
    pub summary: Vec<Value>,
    pub refs: Refs,
}

fn nodes(lines: &[Line]) -> Vec<Node<'_>> {
    let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::<usize>::new());
    let (mut counts, mut frame_counts) = (HashMap::new(), HashMap::<Vec<usize>, usize>::new());
    for line in lines {
        while open.pop_if(|outer| nodes[*outer].line.depth >= line.depth).is_some() {}
        let parent = open.last().copied();
        let mut frames = parent.map(|parent| nodes[parent].frames.clone()).unwrap_or_default();
        if parent.is_some_and(|parent| nodes[parent].role == "iframe") {
            frames.push(frame_counts[&frames] - 1);
        }
        let role = if line.role == "clickable" { "generic" } else { &line.role };
        *frame_counts.entry(frames.clone()).or_default() += usize::from(role == "iframe");
        let count = counts.entry((role, line.name.clone(), frames.clone())).or_insert(0);
        let has_ref = role != "text"
            && (!line.name.is_empty() || is_among(INTERACTIVE, &line.role) || is_among(STRUCTURAL, role));
        let reference = if has_ref { hash(role, &line.name, &frames, *count) } else { String::new() };
        open.push(nodes.len());
        nodes.push(Node { line, role, frames, parent, nth: *count, reference });
        *count += 1;
    }
    nodes
}

impl Node<'_> {
    fn heading(&self) -> String {
        let Self { line, role, nth, reference, .. } = self;
        if *role == "text" {
            return format!("text: {}", inert_line(&line.name));
        }
        let mut out = (*role).to_owned();
        out.extend((!line.name.is_empty()).then(|| format!(" {}", quote(&line.name))));
        out.extend((!reference.is_empty()).then(|| format!(" [ref={reference}]")));
        out.extend((*nth > 0 && !reference.is_empty()).then(|| format!(" [nth={nth}]")));
        for (name, value) in STATES.iter().filter_map(|name| Some((name, line.state(name)?))) {
            _ = write!(out, " [{name}{}{}]", if value.is_empty() { "" } else { "=" }, inert_line(value));
        }
        out + if matches!(line.role.as_str(), "link" | "clickable") { " [cursor=pointer]" } else { "" }
    }

    fn url(&self, page: Option<&Url>) -> Option<String> {
        let url = self.line.state("url")?;
        let own = Url::parse(url).ok().filter(|url| page.is_some_and(|page| page.origin() == url.origin()));
        Some(inert_line(own.as_ref().map_or(url, |own| &own[Position::BeforePath..])))
    }
}

impl Snapshot {
    pub fn of(lines: &[Line], page: &str, only_interactive: bool) -> Self {
        let (nodes, page, mut snapshot) = (nodes(lines), Url::parse(page).ok(), Self::default());
        let mut twins = HashMap::<_, usize>::new();
        nodes
            .iter()
            .for_each(|node| *twins.entry((node.role, &node.line.name, &node.frames)).or_default() += 1);
        for (at, node) in nodes.iter().enumerate() {
            let (line, is_interactive) = (&node.line, is_among(INTERACTIVE, &node.line.role));
            if only_interactive && !is_interactive {
                continue;
            }
            let ancestors = || {
                std::iter::successors(node.parent, |outer| nodes[*outer].parent).map(|outer| &nodes[outer])
            };
            let indent =
                if only_interactive { String::new() } else { "  ".repeat(ancestors().count().min(DEEPEST)) };
            let (url, value) =
                (node.url(page.as_ref()), line.state("value").filter(|value| !value.is_empty()));
            let has_children = url.is_some()
                || (!only_interactive && nodes.get(at + 1).is_some_and(|next| next.parent == Some(at)));
            let ending = if has_children {
                ":".into()
            } else {
                value.map_or(String::new(), |value| format!(": {}", inert_line(value)))
            };
            _ = writeln!(snapshot.tree, "{indent}- {}{ending}", node.heading());
            url.iter().for_each(|url| _ = writeln!(snapshot.tree, "{indent}  - /url: {url}"));
            if node.reference.is_empty() {
                continue;
            }
            let is_alone = twins[&(node.role, &line.name, &node.frames)] == 1;
            let (name, by_name) = (
                Some(&line.name).filter(|name| !name.is_empty()),
                by_name(&line.role, &line.name).filter(|_| is_alone),
            );
            snapshot.summary.push(json!({
                "ref": node.reference, "role": node.role, "name": name, "nth": (!is_alone).then_some(node.nth),
                "text_content": value.or(name.map(String::as_str)), "tag": null, "interactive": is_interactive,
                "parent_ref": ancestors().map(|outer| &outer.reference).find(|reference| !reference.is_empty()),
                "frame_path": node.frames, "playwright_ref": null, "selector_recipe": by_name,
            }));
            snapshot.refs.extend(
                line.r#ref
                    .map(|own| (node.reference.clone(), Referent { target: Target::Ref(own), by_name })),
            );
        }
        if snapshot.tree.pop().is_none() {
            snapshot.tree = "(empty)".into();
        }
        snapshot
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_frame_counts_its_own_twins() {
        let tree = [
            (0, "iframe"),
            (1, "button"),
            (0, "iframe"),
            (1, "iframe"),
            (2, "button"),
            (1, "button"),
            (0, "button"),
        ];
        let line = |((depth, role), number): ((usize, &str), u64)| Line {
            depth,
            role: role.into(),
            name: if role == "button" { "Go" } else { "" }.into(),
            r#ref: Some(firn_core::target::Ref(number)),
            states: Vec::new(),
        };
        let snapshot = Snapshot::of(&Vec::from_iter(tree.into_iter().zip(1..).map(line)), "", true);
        let places: Vec<_> =
            snapshot.summary.iter().map(|one| json!([one["frame_path"], one["nth"]])).collect();
        assert_eq!(json!(places), json!([[[0], null], [[1, 0], null], [[1], null], [[], null]]));
        assert_eq!(snapshot.refs["800784ed"].target.to_string(), "@e7");
    }
}
