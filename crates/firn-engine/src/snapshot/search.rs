//! Selections from a snapshot: its controls, or the lines that hold some text.

use std::collections::HashMap;
use std::ops::Range;
use std::rc::Rc;

use firn_core::text::shorten;
use firn_core::{Progress, Result, redact};
use firn_protocol::commands::Matches;
use firn_protocol::snapshot::State;
use serde_json::json;

use super::budget::BUDGET;
use super::compact::compact;
use crate::page::{Document, Tab};
use crate::tree::{Capture, Row, end_of_subtree, least_depth};
use crate::{locators, tree};

const EXCERPT: usize = 240;
const LONGEST_NEAR: usize = 40;
/// No more matches than this fit in a reply.
const MOST_CARDS: usize = 600;
/// A dialog or a menu that is asked for by its role is shown with up to this many lines.
const MOST_LINES_OF_ROLE: usize = 40;

fn documents_of<'a>(rows: impl Iterator<Item = &'a Row>) -> Vec<&'a Rc<Document>> {
    let mut documents = Vec::<&Rc<Document>>::new();
    for row in rows {
        if !documents.iter().any(|known| Rc::ptr_eq(known, &row.document)) {
            documents.push(&row.document);
        }
    }
    documents
}

/// Long text cut to the part around the match.
fn excerpt(mut row: Row, needle: &str) -> Row {
    let name = redact::text(&row.line.name).into_owned();
    if name.len() > EXCERPT {
        let start = name.floor_char_boundary(
            name.to_lowercase().find(needle).unwrap_or_default().saturating_sub(EXCERPT / 3),
        );
        Rc::make_mut(&mut row.line).name =
            format!("{}{}", if start > 0 { "…" } else { "" }, shorten(&name[start..], EXCERPT));
    }
    row
}

/// Whether the text is in the line's name, value or hint, or is its role, perhaps followed by a part of its name.
fn holds(row: &Row, needle: &str) -> bool {
    let line = &row.line;
    let mut values = line.states.iter().filter(|state| !state.is_number).flat_map(|state| &state.value);
    let name = line.name.to_lowercase();
    let after_role =
        needle.trim_start_matches("role=").strip_prefix(line.role.as_str()).filter(|_| line.role != "text");
    name.contains(needle)
        || values.any(|value| value.to_lowercase().contains(needle))
        || after_role.is_some_and(|rest| {
            rest.is_empty() || (rest.starts_with(' ') && name.contains(rest.trim_matches([' ', '"'])))
        })
}

/// Only what can be acted on. Controls that read alike get the text that tells them apart.
pub(crate) async fn controls(tab: &Tab, rows: &[Row], progress: &Progress) -> Vec<Row> {
    let mut near = HashMap::new();
    for document in documents_of(rows.iter().filter(|row| row.is_control())) {
        let texts =
            tab.inspector::<Vec<(u32, Vec<String>)>>(document, "nearTexts", json!([]), progress).await;
        near.extend(texts.into_iter().flatten().map(|(entry, texts)| ((Rc::as_ptr(document), entry), texts)));
    }
    let flattened = rows.iter().filter(|row| row.is_control()).map(|row| {
        let mut control = Row { depth: 0, ..row.clone() };
        for text in near.get(&(Rc::as_ptr(&row.document), row.line.entry)).into_iter().flatten() {
            let text = redact::text(text);
            let start = text[..text.floor_char_boundary(LONGEST_NEAR)].trim_end();
            Rc::make_mut(&mut control.line).states.push(State::text("near", start));
        }
        control
    });
    flattened.collect()
}

/// For each of `lines`, the range of the card or row that contains it.
async fn cards_around(
    tab: &Tab,
    rows: &[Row],
    lines: &[usize],
    progress: &Progress,
) -> HashMap<usize, Range<usize>> {
    let mut cards = HashMap::new();
    for document in documents_of(lines.iter().map(|&at| &rows[at])) {
        let is_in_it = |at: &usize| Rc::ptr_eq(&rows[*at].document, document);
        let places: HashMap<_, _> =
            (0..rows.len()).filter(is_in_it).map(|at| (rows[at].line.key, at)).collect();
        let own: Vec<_> = lines.iter().copied().filter(is_in_it).collect();
        let keys = Vec::from_iter(own.iter().map(|&at| rows[at].line.key));
        let found =
            tab.inspector::<Vec<Option<(u32, u32)>>>(document, "cardsAround", json!([keys]), progress).await;
        let range = |(first, last)| Some(*places.get(&first)?..places.get(&last)? + 1);
        cards.extend(
            own.into_iter()
                .zip(found.into_iter().flatten())
                .filter_map(|(at, card)| Some((at, range(card?)?))),
        );
    }
    cards
}

/// The lines that hold `text`, whatever its case, each with the row or card that it is in.
pub async fn find(tab: &Tab, text: &str, progress: &Progress) -> Result<Matches> {
    locators::mention_unfinished_page(tab, progress).await;
    let rows = tree::capture(tab, Capture::Snapshot { marks_view: false }, progress).await?;
    let needle = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
    // A text may be copied from a line that joins several.
    let needle = needle.split(" | ").max_by_key(|part| part.len()).unwrap_or_default();
    let found: Vec<_> = (0..rows.len()).filter(|&at| holds(&rows[at], needle)).collect();
    let cards = cards_around(tab, &rows, &found[..found.len().min(MOST_CARDS)], progress).await;
    let (mut matches, mut written_to) =
        (Matches { tree: String::new(), count: found.len(), dropped: 0, text: text.to_owned() }, 0);
    for at in found {
        let row = &rows[at];
        let card = cards.get(&at).filter(|card| card.contains(&at)).cloned();
        let beside = rows
            .get(at + 1)
            .is_some_and(|next| row.line.entry == 0 && next.is_control() && next.depth >= row.depth);
        let is_option = row.line.role == "option" && row.line.entry == 0;
        let list = is_option.then(|| rows[..at].iter().rposition(|outer| outer.depth < row.depth)).flatten();
        let own =
            at..end_of_subtree(&rows, at).min(at + MOST_LINES_OF_ROLE).max(at + 1 + usize::from(beside));
        let group = if list.is_some() { at..at + 1 } else { card.unwrap_or(own) };
        let lines = list.into_iter().chain(group.clone()).filter(|&line| line >= written_to);
        let shown = compact(&Vec::from_iter(lines.map(|line| rows[line].clone())), usize::MAX);
        let base = least_depth(&rows[list.unwrap_or(group.start)..group.end]);
        let shown: Vec<_> = shown.into_iter().map(|row| excerpt(row, needle)).collect();
        if matches.dropped > 0
            || matches.tree.len() + shown.iter().map(|row| row.size(EXCERPT * 2)).sum::<usize>()
                > BUDGET - 100
        {
            matches.dropped += 1;
            continue;
        }
        for row in shown {
            let mut node = row.node(row.depth - base, Some(tab), EXCERPT * 2);
            node.states.extend((row.is_behind && row.is_control()).then(|| State::flag("covered")));
            matches.tree += &format!("{node}\n");
        }
        written_to = written_to.max(group.end);
    }
    matches.tree.pop();
    Ok(matches)
}
