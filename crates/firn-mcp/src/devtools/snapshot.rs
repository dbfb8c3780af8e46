//! firn's snapshot lines in chrome-devtools-mcp's format, and the uids that stand for refs.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use firn_core::snapshot_line::{Line, value_at};
use firn_core::text::inert_line;

/// Beyond this many, the uids of earlier snapshots are forgotten.
const MOST_UIDS: usize = 300_000;
const ROOT: &str = "root";

#[derive(Default)]
pub(crate) struct Uids {
    of_refs: HashMap<String, String>,
    refs: HashMap<String, String>,
    /// The refs of the lists that take several options.
    multiple: HashSet<String>,
    /// For the ref of each option of a drop-down: the drop-down's ref, and the option's label.
    options: HashMap<String, (String, String)>,
    /// The count of all pages' snapshots, so that no uid is known on two pages.
    snapshots: Arc<AtomicU32>,
    /// The number of this page's latest.
    latest: Option<u32>,
    /// How many uids the latest snapshot has given out.
    given: u32,
}

/// In Chrome's words, and in the order of their keys.
fn attributes(line: &Line) -> String {
    let mut all = BTreeMap::new();
    for (key, value) in &line.states {
        let (key, lead) = match *key {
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

fn role_and_name(line: &Line) -> String {
    let role = match line.role {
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

    fn uid(&mut self, reference: &str) -> &str {
        self.of_refs.entry(reference.to_owned()).or_insert_with(|| {
            let snapshot =
                self.latest.get_or_insert_with(|| self.snapshots.fetch_add(1, Ordering::Relaxed) + 1);
            let uid = format!("{snapshot}_{}", self.given);
            self.given += 1;
            self.refs.insert(uid.clone(), reference.to_owned());
            uid
        })
    }

    pub fn reference(&self, uid: &str) -> Option<String> {
        self.refs.get(uid).map(|reference| if reference == ROOT { "css=:root" } else { reference }.to_owned())
    }

    pub fn takes_several(&self, reference: &str) -> bool {
        self.multiple.contains(reference)
    }

    pub fn as_option(&self, reference: &str) -> Option<(String, String)> {
        self.options.get(reference).cloned()
    }

    /// firn shows a drop-down's choice as its value alone, and its options are no targets.
    fn note_drop_downs(&mut self, lines: &mut [Line]) {
        for at in 0..lines.len() {
            let [list, rest @ ..] = &mut lines[at..] else { continue };
            if list.role != "combobox" {
                continue;
            }
            let (depth, mut has_options) = (list.depth, false);
            let value =
                list.states.iter().find(|(key, _)| *key == "value").and_then(|(_, value)| value.clone());
            let inside = rest.iter_mut().take_while(|line| line.depth > depth);
            for option in inside.filter(|line| line.role == "option") {
                self.options.insert(option.reference.into(), (list.reference.into(), option.name.clone()));
                option.states.extend((value.as_ref() == Some(&option.name)).then_some(("selected", None)));
                has_options = true;
            }
            if has_options && list.states.iter().all(|(key, _)| *key != "expanded") {
                list.states.extend([("collapsed", None), ("haspopup", Some("menu".into()))]);
            }
        }
    }

    /// With a uid for each ref outside the page's own, quoted text.
    pub fn translate(&mut self, text: &str) -> String {
        let (mut out, mut rest) = (String::new(), text);
        while let Some(at) = rest.find(['"', '@']) {
            let (before, from) = rest.split_at(at);
            let digits = from
                .strip_prefix("@e")
                .map_or(0, |after| after.bytes().take_while(u8::is_ascii_digit).count());
            let quoted = from
                .starts_with('"')
                .then(|| value_at(from))
                .flatten()
                .map(|(_, after)| from.len() - after.len());
            let (piece, after) = from.split_at(quoted.unwrap_or(if digits > 0 { digits + 2 } else { 1 }));
            out += before;
            _ = if digits > 0 { write!(out, "uid={}", self.uid(piece)) } else { write!(out, "{piece}") };
            rest = after;
        }
        out + rest
    }

    pub fn snapshot(&mut self, title: &str, url: &str, tree: &str) -> String {
        if self.refs.len() > MOST_UIDS {
            *self = Self::counted_in(&self.snapshots);
        }
        (self.latest, self.given) = (Some(self.snapshots.fetch_add(1, Ordering::Relaxed) + 1), 0);
        let root = Line {
            role: "RootWebArea",
            name: title.into(),
            reference: ROOT,
            states: vec![("url", Some(url.into()))],
            depth: 0,
        };
        let mut out = "## Latest page snapshot".to_owned();
        let mut lines = vec![root];
        lines.extend(tree.lines().filter_map(Line::parse).map(|line| Line { depth: line.depth + 1, ..line }));
        self.note_drop_downs(&mut lines);
        for line in lines {
            if line.states.iter().any(|(key, _)| *key == "multiple") {
                self.multiple.insert(line.reference.to_owned());
            }
            _ = write!(
                out,
                "\n{}uid={}{}{}",
                "  ".repeat(line.depth),
                self.uid(line.reference),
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
        uids.snapshot("T", "u", "button \"Go\" @e7");
        let second = uids.snapshot("T", "u", "text \"a\\nb\" @e9\n button \"Go\" @e7 [level=2] [disabled]");
        let expected = "uid=1_0 RootWebArea \"T\" url=\"u\"\n  uid=2_0 \"a\\u000ab\"\n    uid=1_1 button \"Go\" disableable disabled level=\"2\"";
        assert_eq!(second.split_once('\n').unwrap().1, expected.replace("a\\u000ab", &inert_line("a\nb")));
        assert_eq!(
            uids.translate(r#"+ link "a@e7\"" @e7, a@b @e8"#),
            r#"+ link "a@e7\"" uid=1_1, a@b uid=2_1"#
        );
        assert_eq!(uids.reference("2_1").unwrap(), "@e8");
    }
}
