//! Snapshots: the page as lines of role, name, ref and states.

mod budget;
mod capture;
mod compact;
mod diff;
mod folds;
mod line;
mod news;
mod report;
mod search;

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::text::{quote, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
use serde_json::json;
use tokio::time::Instant;

use crate::Tab;
use crate::element::retry;
use crate::refs::Referent;
use budget::Focus;
pub(crate) use capture::{Capture, SMALL_DOCUMENT};
use compact::{LISTED_OPTIONS, compact};
pub(crate) use diff::is_same;
pub(crate) use line::{Line, Row, end_of_subtree};
pub(crate) use news::Known;
pub(crate) use report::report;
pub use search::Matches;

const FIRST_DRAWING: Duration = Duration::from_secs(4);
const LONGEST_URL: usize = 500;

#[derive(Default)]
pub struct Options {
    /// Complete, however long.
    pub all: bool,
    /// Only what can be acted on.
    pub interactive: bool,
    pub only_in_view: bool,
    /// Only this element, section or folded part.
    pub within: Option<Target>,
    /// Only what differs from the last snapshot.
    pub diff: bool,
    /// Complete, with a ref on every line and a URL on every link.
    pub every_ref: bool,
}

impl Tab {
    pub async fn snapshot(&self, options: &Options, progress: &Progress) -> Result<String> {
        let marks_view =
            options.only_in_view || (!options.all && !options.every_ref && options.within.is_none());
        let mut page = self.capture(Capture::Snapshot { marks_view }, progress).await?;
        // An app that is still fetching its scripts has drawn nothing yet.
        let deadline = progress.deadline().min(Instant::now() + FIRST_DRAWING);
        let is_fetching = || {
            self.state().network.open_since(0).next().is_some()
                || self.state().network.last_activity.is_some_and(|last| last.elapsed() < FIRST_DRAWING / 8)
        };
        while page.is_empty() && Instant::now() < deadline && is_fetching() {
            tokio::time::sleep(FIRST_DRAWING / 20).await;
            page = self.capture(Capture::Snapshot { marks_view }, progress).await?;
        }
        let page = Rc::new(page);
        let text = if options.diff {
            self.difference(&page, options)?
        } else {
            self.listing(&page, options, progress).await?
        };
        self.last_snapshot.replace(Some(page.clone()));
        self.note_told(page);
        Ok(text)
    }

    fn difference(&self, page: &[Row], options: &Options) -> Result<String> {
        let former = self.last_snapshot.borrow().clone().ok_or_else(|| {
            Error::new(
                Code::NoSnapshotContext,
                "there is no earlier snapshot to compare with",
                "run firn snapshot",
            )
        })?;
        let [before, after] = [&former[..], page].map(|rows| compact(rows, LISTED_OPTIONS));
        let budget = if options.all { usize::MAX } else { budget::BUDGET - 200 };
        let lines =
            diff::listing(self, &before, &after, |row| !options.interactive || row.is_control(), budget);
        Ok(if lines.is_empty() { "(no change)".to_owned() } else { lines.join("\n") })
    }

    async fn listing(&self, page: &[Row], options: &Options, progress: &Progress) -> Result<String> {
        let mut rows = match &options.within {
            Some(target) => self.part_of(page, target, progress).await?,
            None => page.to_vec(),
        };
        let hides_behind = options.within.is_none() && (!options.all || options.interactive);
        let behind = folds::behind_line(self, &rows).filter(|_| hides_behind && !options.every_ref);
        rows.retain(|row| (row.in_view || !options.only_in_view) && !(row.is_behind && hides_behind));
        if options.interactive {
            rows = self.controls(&rows, progress).await;
        }
        let text = if options.every_ref {
            self.with_every_ref(&rows, progress).await
        } else if options.all {
            line::write_all(&compact(&rows, usize::MAX), Some(self))
        } else {
            let (focus, most_options) = if options.within.is_some() {
                (Focus::Start, usize::MAX)
            } else {
                (Focus::View, LISTED_OPTIONS)
            };
            let rows = compact(&rows, most_options);
            let is_whole =
                options.within.is_none() && !options.interactive && !options.only_in_view && behind.is_none();
            let page = if is_whole { None } else { Some(compact(page, LISTED_OPTIONS)) };
            budget::write(self, &rows, page.as_deref().unwrap_or(&rows), focus)
        };
        Ok(match (text.is_empty(), behind) {
            (true, behind) => behind.unwrap_or("(empty)".to_owned()),
            (false, None) => text,
            (false, Some(behind)) => format!("{text}\n{behind}"),
        })
    }

    async fn with_every_ref(&self, rows: &[Row], progress: &Progress) -> String {
        let (mut urls, mut lines, base) = (HashMap::new(), Vec::new(), line::least_depth(rows));
        for row in rows {
            let Line { entry, key, name, role, states, .. } = &*row.line;
            if role == "link" && !urls.contains_key(&row.document.unique_id) {
                let found = self
                    .script::<Vec<(u32, String)>>(&row.document, "linkTargets", json!([]), progress)
                    .await;
                urls.insert(
                    row.document.unique_id.clone(),
                    HashMap::<_, _>::from_iter(found.unwrap_or_default()),
                );
            }
            let url = urls
                .get(&row.document.unique_id)
                .and_then(|urls| urls.get(key))
                .filter(|_| !states.contains(" [url="));
            let url = url.map_or(String::new(), |url| {
                format!(" [url={}]", quote(&shorten(&redact::text(url), LONGEST_URL)))
            });
            let referent = if *entry == 0 {
                Referent::Line { key: *key, name: name.as_str().into() }
            } else {
                Referent::Element(*entry)
            };
            let written = row.written(row.depth - base, None, usize::MAX);
            let start = written.strip_suffix(states).unwrap_or(&written);
            lines.push(format!("{start} {}{states}{url}", self.ref_to(&row.document, referent)));
        }
        lines.join("\n")
    }

    /// A complete snapshot for a tab that is about to close, whose refs would be of no use.
    pub async fn snapshot_without_refs(&self, progress: &Progress) -> Result<String> {
        let page = self.capture(Capture::Snapshot { marks_view: false }, progress).await?;
        Ok(line::write_all(&compact(&page, usize::MAX), None))
    }

    pub(crate) async fn part_of(
        &self,
        page: &[Row],
        target: &Target,
        progress: &Progress,
    ) -> Result<Vec<Row>> {
        let referent =
            if let Target::Ref(reference) = target { self.referent(*reference).ok() } else { None };
        if let Some((_, Referent::BehindModal)) = referent {
            return Ok(page.iter().filter(|row| row.is_behind).cloned().collect());
        }
        if let Some((document, Referent::Fold { first, lines })) = referent {
            let page = compact(page, LISTED_OPTIONS);
            let start =
                page.iter().position(|row| Rc::ptr_eq(&row.document, &document) && row.line.key == first);
            let start = start.ok_or_else(|| {
                Error::new(
                    Code::StaleSnapshot,
                    format!("the part behind {target} is gone"),
                    "take a new snapshot",
                )
            })?;
            return Ok(page[start..page.len().min(start + lines)].to_vec());
        }
        let mut page = page.to_vec();
        retry(progress, async |attempt| {
            if attempt > 0 {
                page = self.capture(Capture::Snapshot { marks_view: true }, progress).await?;
            }
            let element = self.resolve(target, crate::element::Fit::InPart, progress).await?;
            let keys: std::collections::HashSet<u32> =
                self.ask(&element, "lineKeysIn", &[], progress).await?;
            let tops = page.iter().enumerate().filter(|(_, row)| {
                Rc::ptr_eq(&row.document, &element.document) && keys.contains(&row.line.key)
            });
            let end = |at: usize| {
                if keys.len() == 1 { line::end_of_section(&page, at) } else { end_of_subtree(&page, at) }
            };
            Ok(tops.flat_map(|(at, _)| &page[at..end(at)]).cloned().collect())
        })
        .await
    }
}
