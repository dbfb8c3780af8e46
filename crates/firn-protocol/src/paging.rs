//! Listings come a page at a time, and say what they leave out.

use std::ops::Range;

use firn_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const USUAL_SIZE: u32 = 50;
const LARGEST_SIZE: u32 = 1000;

/// Declares the arguments of a listing: its own, then `--limit` and `--page`.
macro_rules! listing {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// How many to show, up to 1000; the default is 50.
                limit: Option<u32>,
                /// Which page of that many, from 1.
                page: Option<u32>,
            }
        }

        impl $name {
            pub fn paging(&self) -> firn_core::Result<$crate::paging::Paging> {
                $crate::paging::Paging::new(self.limit, self.page)
            }
        }
    };
}

#[derive(Clone, Copy)]
pub struct Paging {
    size: usize,
    number: usize,
}

impl Paging {
    pub fn new(limit: Option<u32>, page: Option<u32>) -> Result<Self> {
        let (size, number) = (limit.unwrap_or(USUAL_SIZE), page.unwrap_or(1));
        if !(1..=LARGEST_SIZE).contains(&size) || number == 0 {
            return Err(Error::invalid(
                "there is no such page or limit",
                format!("give a --limit from 1 to {LARGEST_SIZE}, and a --page from 1"),
            ));
        }
        Ok(Self { size: size as usize, number: number as usize })
    }

    /// How many items there are up to the end of this page.
    pub fn end(self) -> usize {
        self.size.saturating_mul(self.number)
    }

    pub fn first_to_last(self, total: usize) -> Pagination {
        let shown = (self.end() - self.size).min(total)..self.end().min(total);
        Pagination {
            more: total - shown.end,
            shown,
            total,
            next: format!("--page {}", self.number + 1),
            left_out: Vec::new(),
            dropped: 0,
        }
    }

    /// Pages from the end, as for a log: page 1 has the newest items.
    pub fn newest_first(self, total: usize) -> Pagination {
        let page = self.first_to_last(total);
        Pagination { shown: total - page.shown.end..total - page.shown.start, ..page }
    }
}

/// The part of a listing that a reply holds.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Pagination {
    #[serde(skip)]
    pub shown: Range<usize>,
    pub total: usize,
    pub more: usize,
    /// How to get the next page.
    #[serde(skip)]
    pub next: String,
    /// What else was not listed: how many, and what they are with how to see them.
    #[serde(skip)]
    pub left_out: Vec<(usize, &'static str)>,
    /// How many are no longer kept.
    pub dropped: u64,
}

impl Pagination {
    /// The lines, and a last one about what they leave out.
    pub(crate) fn text(&self, lines: impl IntoIterator<Item = impl ToString>, noun: &str) -> String {
        let mut lines: Vec<_> = lines.into_iter().map(|line| line.to_string()).collect();
        if lines.is_empty() {
            lines.push(if self.total == 0 {
                format!("no {noun}")
            } else {
                format!("this page is past the last of {} {noun}", self.total)
            });
        }
        let mut notes = Vec::from_iter((self.more > 0).then(|| format!("{} more: {}", self.more, self.next)));
        notes.extend(
            self.left_out
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, what)| format!("{count} {what}")),
        );
        notes.extend((self.dropped > 0).then(|| format!("{} older ones were dropped", self.dropped)));
        lines.extend((!notes.is_empty()).then(|| format!("… {}", notes.join("; "))));
        lines.join("\n")
    }
}

/// The number in an id such as `r12`, with or without its letter.
pub fn number_in(id: &str, letter: char) -> Result<u64> {
    id.trim_start_matches(letter).parse().map_err(|_| {
        Error::invalid(
            format!("{} is no id", firn_core::text::quote_short(id)),
            format!("give one such as {letter}12, from the listing"),
        )
    })
}

/// The error for a log entry that was dropped or never existed. `total` is how many entries there have been.
pub fn not_kept(id: &str, number: u64, total: u64, command: &str) -> Error {
    let cause = if (1..=total).contains(&number) {
        "has been dropped for newer ones"
    } else {
        "is not known in this tab"
    };
    Error::new(
        firn_core::Code::RecordNotFound,
        format!("{id} {cause}"),
        format!("list them with firn {command} --all"),
    )
}
