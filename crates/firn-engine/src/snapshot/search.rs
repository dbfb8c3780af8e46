//! Selections from a snapshot: its controls, or the lines that hold some text.

use std::collections::HashMap;
use std::rc::Rc;

use firn_core::text::{quote, shorten};
use firn_core::{Progress, Result, redact};
use serde::Serialize;

use super::Capture;
use super::budget::BUDGET;
use super::line::{Row, end_of_subtree, parents};
use crate::Tab;

/// A row or card with at most this many lines is shown whole around a match.
const SMALL_GROUP: usize = 12;
const EXCERPT: usize = 240;

#[derive(Serialize)]
pub struct Matches {
    pub tree: String,
    pub count: usize,
    /// How many of them did not fit.
    pub dropped: usize,
}

/// The nearest small row or card around a line.
fn group_of(rows: &[Row], parents: &[Option<usize>], at: usize) -> Option<std::ops::Range<usize>> {
    let small = |outer: usize| {
        rows.get(outer + 1..).is_some_and(|rest| {
            rest.iter().take(SMALL_GROUP).any(|row| row.depth <= rows[outer].depth)
                || rest.len() < SMALL_GROUP
        })
    };
    let mut around =
        std::iter::successors(parents[at], |&inner| parents[inner]).take_while(|&outer| small(outer));
    let outer = around.find(|&outer| {
        matches!(rows[outer].line.role.as_str(), "listitem" | "row" | "article" | "clickable" | "group")
    })?;
    Some(outer..end_of_subtree(rows, outer))
}

/// Only what can be acted on. Controls that read alike get the text that tells them apart.
pub(super) fn controls(rows: &[Row]) -> Vec<Row> {
    let mut namesakes = HashMap::<_, usize>::new();
    for row in rows.iter().filter(|row| row.is_control()) {
        *namesakes.entry((&row.line.role, &row.line.name)).or_default() += 1;
    }
    // A card often links to its subject twice, under the same name.
    let is_in_each_row = |row: &Row| {
        row.is_control() && row.line.role != "link" && namesakes[&(&row.line.role, &row.line.name)] > 1
    };
    let parents = parents(rows);
    let controls = rows.iter().enumerate().filter(|(_, row)| row.is_control());
    let flattened = controls.map(|(at, row)| {
        let mut control = Row { depth: 0, ..row.clone() };
        if namesakes[&(&row.line.role, &row.line.name)] > 1 || row.line.name.is_empty() {
            let tells = |other: &&Row| {
                !other.line.name.is_empty()
                    && other.line.name != row.line.name
                    && !is_in_each_row(other)
                    && !matches!(other.line.role.as_str(), "button" | "option")
            };
            let inside = rows[at..end_of_subtree(rows, at)].iter().find(tells);
            let in_group = || rows[group_of(rows, &parents, at)?].iter().find(tells);
            if let Some(near) =
                inside.or_else(in_group).or_else(|| rows[..at].iter().rev().take(4).find(tells))
            {
                Rc::make_mut(&mut control.line).states +=
                    &format!(" [near={}]", quote(&shorten(&redact::text(&near.line.name), 40)));
            }
        }
        control
    });
    flattened.collect()
}

/// Long text cut to the part around the match.
fn excerpt(row: &Row, needle: &str) -> Row {
    let mut row = row.clone();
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

impl Tab {
    /// The lines that hold `text`, whatever its case, each with the small row or card that it is in.
    pub async fn find(&self, text: &str, progress: &Progress) -> Result<Matches> {
        let rows = self.capture(Capture::Snapshot { marks_view: false }, progress).await?;
        let needle = text.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        let holds = |row: &Row| {
            let value = row.line.states.split_once("[value=").map_or("", |(_, value)| value);
            row.line.name.to_lowercase().contains(&needle) || value.to_lowercase().contains(&needle)
        };
        let parents = parents(&rows);
        let (mut matches, mut written_to) = (Matches { tree: String::new(), count: 0, dropped: 0 }, 0);
        for at in (0..rows.len()).filter(|&at| holds(&rows[at])) {
            matches.count += 1;
            let beside = rows.get(at + 1).is_some_and(|next| {
                rows[at].line.entry == 0 && next.is_control() && next.depth >= rows[at].depth
            });
            let group = group_of(&rows, &parents, at).unwrap_or(at..at + 1 + usize::from(beside));
            let shown: Vec<_> = (group.start.max(written_to)..group.end)
                .map(|index| excerpt(&rows[index], &needle))
                .collect();
            if matches.dropped > 0
                || matches.tree.len() + shown.iter().map(|row| row.size(EXCERPT * 2)).sum::<usize>()
                    > BUDGET - 100
            {
                matches.dropped += 1;
                continue;
            }
            for row in shown {
                row.write(&mut matches.tree, row.depth - rows[group.start].depth, Some(self), EXCERPT * 2);
                matches.tree.push('\n');
            }
            written_to = written_to.max(group.end);
        }
        matches.tree.pop();
        Ok(matches)
    }
}
