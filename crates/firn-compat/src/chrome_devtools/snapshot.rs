//! firn's snapshot in chrome-devtools-mcp's format, and the uids that stand for refs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use firn_core::target::{Locator, Ref, Target};
use firn_core::text::inert_line;
use firn_protocol::snapshot::{DEEPEST, Node, State};
use serde::de::IgnoredAny;

/// Beyond this many, the uids of earlier snapshots are forgotten.
const MOST_UIDS: usize = 300_000;

#[derive(Default)]
pub(crate) struct Uids {
    /// The uid of each ref. `None` is the root, which has no ref.
    of_refs: HashMap<Option<Ref>, String>,
    refs: HashMap<String, Option<Ref>>,
    /// The refs of the lists that take several options.
    multiple: HashSet<Ref>,
    /// For the ref of each option of a drop-down: the drop-down's ref, and the option's label.
    options: HashMap<Ref, (Ref, String)>,
    /// The count of all pages' snapshots, so that no uid is known on two pages.
    snapshots: Arc<AtomicU32>,
    /// The number of this page's latest snapshot.
    latest: Option<u32>,
    /// How many uids the latest snapshot has given out.
    given: u32,
}

/// A node's states under Chrome's accessibility names, sorted by key.
fn attributes(line: &Node) -> String {
    let mut all = BTreeMap::new();
    for State { name, value, .. } in &line.states {
        let (key, lead) = match name.as_str() {
            "disabled" => ("disabled", "disableable "),
            "expanded" => ("expanded", "expandable "),
            "collapsed" => ("expandable", ""),
            "selected" if line.role != "option" => ("selected", "selectable "),
            "multiple" => ("multiselectable", ""),
            "min" => ("valuemin", ""),
            "max" => ("valuemax", ""),
            key => (key, ""),
        };
        let value = value.as_ref().map_or(String::new(), |value| format!("=\"{}\"", inert_line(value)));
        all.insert(key, format!(" {lead}{key}{value}"));
    }
    all.into_values().collect()
}

fn role_and_name(line: &Node) -> String {
    let role = match line.role.as_str() {
        "text" => "",
        "img" => " image",
        "iframe" => " Iframe",
        role => &format!(" {role}"),
    };
    if line.name.is_empty() { role.to_owned() } else { format!("{role} \"{}\"", inert_line(&line.name)) }
}

impl Uids {
    pub fn counted_in(snapshots: &Arc<AtomicU32>) -> Self {
        Self { snapshots: snapshots.clone(), ..Self::default() }
    }

    fn uid(&mut self, reference: Option<Ref>) -> &str {
        self.of_refs.entry(reference).or_insert_with(|| {
            let snapshot =
                self.latest.get_or_insert_with(|| self.snapshots.fetch_add(1, Ordering::Relaxed) + 1);
            let uid = format!("{snapshot}_{}", self.given);
            self.given += 1;
            self.refs.insert(uid.clone(), reference);
            uid
        })
    }

    pub fn target(&self, uid: &str) -> Option<Target> {
        Some(self.refs.get(uid)?.map_or(Target::Locator(Locator::Css { value: ":root".into() }), Target::Ref))
    }

    pub fn takes_several(&self, target: &Target) -> bool {
        matches!(target, Target::Ref(list) if self.multiple.contains(list))
    }

    pub fn as_option(&self, target: &Target) -> Option<(Target, String)> {
        let Target::Ref(option) = target else { return None };
        self.options.get(option).map(|(list, label)| (Target::Ref(*list), label.clone()))
    }

    /// Records each drop-down's options, which firn cannot click, and marks the one equal to its value as selected.
    fn note_drop_downs(&mut self, lines: &mut [Node]) {
        for at in 0..lines.len() {
            let [list, rest @ ..] = &mut lines[at..] else { continue };
            if list.role != "combobox" {
                continue;
            }
            let (depth, mut has_options) = (list.depth, false);
            let value = list.state("value");
            let inside = rest.iter_mut().take_while(|line| line.depth > depth);
            for option in inside.filter(|line| line.role == "option") {
                self.options.extend(option.r#ref.zip(list.r#ref.map(|list| (list, option.name.clone()))));
                option.states.extend((value == Some(&option.name)).then(|| State::flag("selected")));
                has_options = true;
            }
            if has_options && list.state("expanded").is_none() {
                list.states.extend([State::flag("collapsed"), State::text("haspopup", "menu")]);
            }
        }
    }

    /// Replaces each ref with its uid, except inside quoted text, which comes from the page.
    pub fn translate(&mut self, text: &str) -> String {
        let (mut out, mut rest) = (String::new(), text);
        while let Some(at) = rest.find(['"', '@']) {
            let (before, from) = rest.split_at(at);
            let digits = from
                .strip_prefix("@e")
                .map_or(0, |after| after.bytes().take_while(u8::is_ascii_digit).count());
            let mut strings = serde_json::Deserializer::from_str(from).into_iter::<IgnoredAny>();
            let quoted = strings.next().and_then(Result::ok).map(|_| strings.byte_offset());
            let (piece, after) = from.split_at(quoted.unwrap_or(if digits > 0 { digits + 2 } else { 1 }));
            out += before;
            _ = match piece.parse() {
                Ok(reference) if digits > 0 => write!(out, "uid={}", self.uid(Some(reference))),
                _ => write!(out, "{piece}"),
            };
            rest = after;
        }
        out + rest
    }

    pub fn snapshot(&mut self, title: &str, url: &str, nodes: Vec<Node>) -> String {
        if self.refs.len() > MOST_UIDS {
            *self = Self::counted_in(&self.snapshots);
        }
        (self.latest, self.given) = (Some(self.snapshots.fetch_add(1, Ordering::Relaxed) + 1), 0);
        let root = Node {
            role: "RootWebArea".into(),
            name: title.into(),
            states: vec![State::text("url", url)],
            ..Node::default()
        };
        let mut out = "## Latest page snapshot".to_owned();
        let mut lines = vec![root];
        lines.extend(
            nodes
                .into_iter()
                .filter(|node| node.r#ref.is_some())
                .map(|node| Node { depth: node.depth.min(DEEPEST) + 1, ..node }),
        );
        self.note_drop_downs(&mut lines);
        for line in lines {
            self.multiple.extend(line.state("multiple").and(line.r#ref));
            _ = write!(
                out,
                "\n{}uid={}{}{}",
                "  ".repeat(line.depth),
                self.uid(line.r#ref),
                role_and_name(&line),
                attributes(&line)
            );
        }
        out
    }
}

#[cfg(test)]
mod tests {

    use super::*;

    #[test]
    fn a_uid_stays_with_its_ref_and_quoted_text_is_left_alone() {
        let mut uids = Uids::default();
        let node = |depth, role: &str, name: &str, number, states| Node {
            depth,
            role: role.into(),
            name: name.into(),
            r#ref: Some(Ref(number)),
            states,
        };
        uids.snapshot("T", "u", vec![node(0, "button", "Go", 7, Vec::new())]);
        let states = vec![State::number("level", 2), State::flag("disabled")];
        let second = uids.snapshot(
            "T",
            "u",
            vec![node(0, "text", "a\nb", 9, Vec::new()), node(1, "button", "Go", 7, states)],
        );
        let expected = "uid=1_0 RootWebArea \"T\" url=\"u\"\n  uid=2_0 \"a\\u000ab\"\n    uid=1_1 button \"Go\" disableable disabled level=\"2\"";
        assert_eq!(second.split_once('\n').unwrap().1, expected.replace("a\\u000ab", &inert_line("a\nb")));
        assert_eq!(
            uids.translate(r#"+ link "a@e7\"" @e7, a@b @e8"#),
            r#"+ link "a@e7\"" uid=1_1, a@b uid=2_1"#
        );
        assert_eq!(uids.target("2_1").unwrap().to_string(), "@e8");
    }
}
