//! Walks a collection through its scrolling and its pages, and says why it stopped.

mod paging;
mod verdict;

use std::collections::{BTreeSet, HashSet};
use std::rc::Rc;
use std::time::Duration;

use firn_core::target::Target;
use firn_core::{Error, Hint, Progress, Result, hash_of};
use firn_protocol::commands::{NamedColumn, NextControl, Stop};
use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::reader::{Batch, Reader};
use super::{Column, pager};
use crate::locators::{Element, retry};
use crate::page::Tab;

const POLL: Duration = Duration::from_millis(25);
/// How long a list that is scrolled to its end, or whose pager is disabled, may take to show more without a request.
const LAZY_DELAY: Duration = Duration::from_millis(1500);
const PAGER_DELAY: Duration = Duration::from_millis(300);
/// The same, after a click or while it shows placeholders.
const SLOW_DELAY: Duration = Duration::from_secs(5);

/// Where the rows go.
pub trait Sink {
    /// Learns the columns of the rows that follow, and the language of their page.
    fn begin(&mut self, columns: &[Column], language: &str);

    fn add(&mut self, row: Vec<Value>) -> Result<()>;

    /// Why it takes no more rows, if that is so.
    fn full(&self) -> Option<Ending>;
}

pub struct Ending {
    pub stop: Stop,
    pub reason: String,
}

impl Ending {
    pub fn new(stop: Stop, reason: impl Into<String>) -> Self {
        Self { stop, reason: reason.into() }
    }
}

/// What is to be walked, and how.
pub struct Walk<'a> {
    pub target: Option<&'a Target>,
    pub fields: &'a [NamedColumn],
    pub next: Option<NextControl>,
    pub scrolls: bool,
}

/// Why a walk does not go on.
enum Break {
    Ended(Ending),
    Failed(Error),
}

impl From<Error> for Break {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

fn ended<T>(stop: Stop, reason: impl Into<String>) -> Result<T, Break> {
    Err(Break::Ended(Ending::new(stop, reason)))
}

/// The same for a row whatever empty columns stand beside it.
fn row_hash(row: &[Value]) -> u64 {
    hash_of(Vec::from_iter(row.iter().filter(|cell| !cell.is_null() && *cell != "").map(Value::to_string)))
}

struct Walker<'a> {
    walk: &'a Walk<'a>,
    tab: &'a Rc<Tab>,
    progress: &'a Progress,
    sink: &'a mut dyn Sink,
    reader: Reader,
    /// The latest state of the collection, without rows.
    state: Batch,
    count: usize,
    pages: usize,
    /// The hash of each row that the present page has given.
    shown: Vec<u64>,
    /// The hash of what each page began with.
    visited: HashSet<u64>,
    /// The text of the first totals and pinned rows that were seen.
    aside: BTreeSet<String>,
    /// Whether any page had rows that only scrolling shows.
    has_unrendered: bool,
    /// Whether other rows have taken the place of given ones without a click.
    was_replaced: bool,
    /// Whether there are pages before the one that it began on.
    began_late: bool,
    /// Whether the latest view that replaced another had only rows that were seen before.
    has_repeated: bool,
    /// How many requests the tab had made before the latest scroll or click that brought, or was to bring, rows.
    requests: u64,
}

impl Walk<'_> {
    /// Returns how it ended, and how many pages it saw. A failure after the first row is an ending too.
    pub async fn run(
        &self,
        tab: &Rc<Tab>,
        sink: &mut dyn Sink,
        progress: &Progress,
    ) -> Result<(Ending, usize)> {
        let reader =
            retry(progress, async |_| Reader::open(tab, (self.target, self.fields), None, progress).await)
                .await?;
        let mut walker = Walker {
            walk: self,
            tab,
            progress,
            sink,
            reader,
            state: Batch::default(),
            count: 0,
            pages: 1,
            shown: Vec::new(),
            visited: HashSet::new(),
            aside: BTreeSet::new(),
            has_unrendered: false,
            was_replaced: false,
            began_late: false,
            has_repeated: false,
            requests: tab.state().network.total,
        };
        let ending = match walker.all_pages().await {
            Ok(reason) => walker.verdict(Ending::new(Stop::End, reason)),
            Err(Break::Ended(ending)) => walker.verdict(ending),
            Err(Break::Failed(error)) if walker.count == 0 => return Err(error),
            Err(Break::Failed(error)) => Ending::new(Stop::Failure, error.message),
        };
        Ok((walker.with_left_out(ending), walker.pages))
    }
}

impl Walker<'_> {
    /// Returns what shows that there are no more rows.
    async fn all_pages(&mut self) -> Result<String, Break> {
        let first = self.first_view().await?;
        self.began_late = self.ask("hasEarlierPage").await?;
        let control = match &self.walk.next {
            Some(given) => {
                Some(pager::lasting(self.tab, given, self.seen_next().as_ref(), self.progress).await?)
            }
            None => None,
        };
        self.shown_anew(first)?;
        loop {
            self.rest_of_page().await?;
            if self.is_endless().await? {
                return ended(Stop::More, format!("the list loads more at its end: {}", Hint::ScrollList));
            }
            let Some(control) = &control else {
                return Ok(if self.walk.scrolls {
                    "the list is scrolled to its end"
                } else {
                    "the page shows no more"
                }
                .into());
            };
            let target = match self.find_next(control).await? {
                Ok(target) => target,
                Err(reason) => return Ok(reason),
            };
            self.require_room()?;
            self.requests = self.tab.state().network.total;
            self.progress.renew();
            pager::click(self.tab, &target, self.progress).await?;
            self.next_page().await?;
            self.pages += 1;
        }
    }

    fn seen_next(&self) -> Option<Element> {
        self.state.next.map(|entry| Element { document: self.reader.document.clone(), entry })
    }

    async fn ask(&self, name: &str) -> Result<bool> {
        self.reader.ask(self.tab, name, self.progress).await
    }

    /// Whether a list that was not scrolled loads more rows when its end is seen.
    async fn is_endless(&self) -> Result<bool> {
        let Batch { total, next, scrolls, .. } = &self.state;
        if self.walk.scrolls || self.pages > 1 || *scrolls || total.is_some() || next.is_some() {
            return Ok(false);
        }
        let is_known = self.ask("isCollectionEndless").await?;
        if is_known || !self.ask("visitCollectionEnd").await? {
            return Ok(is_known);
        }
        let mut waiting = (Instant::now(), Instant::now());
        while waiting.0.elapsed() < LAZY_DELAY && self.is_worth_waiting(&mut waiting, PAGER_DELAY).await {}
        self.ask("leaveCollectionEnd").await
    }

    fn require_room(&self) -> Result<(), Break> {
        self.sink.full().map_or(Ok(()), |ending| Err(Break::Ended(ending)))
    }

    /// Takes all that the page has rendered and not yet given.
    async fn take(&mut self) -> Result<Vec<Batch>> {
        let mut batches = Vec::new();
        loop {
            self.progress.renew();
            let mut batch = self.reader.take(self.tab, self.progress).await?;
            let (rows, gap) = (std::mem::take(&mut batch.rows), batch.gap.take().or(self.state.gap.take()));
            let is_last = rows.is_empty();
            if self.aside.is_empty() {
                self.aside.extend(batch.aside.drain(..));
            }
            let columns = std::mem::take(&mut batch.columns);
            batches.push(Batch {
                columns,
                rows,
                continues: batch.continues,
                language: batch.language.clone(),
                ..Batch::default()
            });
            self.state = Batch { gap, ..batch };
            if is_last {
                return Ok(batches);
            }
        }
    }

    /// Hands on the rows, but for the first `skipped`. Returns whether there were any.
    fn emit(&mut self, batches: Vec<Batch>, mut skipped: usize) -> Result<bool, Break> {
        let before = self.count;
        for Batch { columns, rows, language, .. } in batches {
            self.sink.begin(&columns, &language);
            let dropped = skipped.min(rows.len());
            skipped -= dropped;
            for row in rows.into_iter().skip(dropped) {
                self.require_room()?;
                self.shown.extend(self.walk.next.is_some().then(|| row_hash(&row)));
                self.sink.add(row)?;
                self.count += 1;
            }
        }
        Ok(self.count > before)
    }

    /// The rows that a collection shows while it loads may be those of an earlier search or page.
    async fn wait_while_loading(&self) -> Result<()> {
        let mut waiting = (Instant::now(), Instant::now());
        while self.ask("isCollectionLoading").await? && self.is_worth_waiting(&mut waiting, SLOW_DELAY).await
        {
            self.progress.renew();
        }
        Ok(())
    }

    async fn first_view(&mut self) -> Result<Vec<Batch>> {
        self.wait_while_loading().await?;
        if self.walk.scrolls {
            self.reader.scroll(self.tab, "start", self.progress).await?;
        }
        self.take().await
    }

    /// Hands on what is new in a view that has replaced the former one. Returns whether anything was.
    fn shown_anew(&mut self, view: Vec<Batch>) -> Result<bool, Break> {
        let hashes = Vec::from_iter(view.iter().flat_map(|batch| &batch.rows).map(|row| row_hash(row)));
        self.has_repeated =
            !hashes.is_empty() && (hashes == self.shown || self.visited.contains(&hash_of(&hashes)));
        // A button for more may have the page render the former rows again.
        if hashes.is_empty() || (hashes.starts_with(&self.shown) && !self.shown.is_empty()) {
            return self.emit(view, self.shown.len());
        }
        if !self.visited.insert(hash_of(&hashes)) {
            return Ok(false);
        }
        self.shown.clear();
        self.emit(view, 0)
    }

    fn is_fetching(&self) -> bool {
        self.tab.state().network.open_since(self.requests).next().is_some()
    }

    /// Waits a moment. Returns false once the page has had no request open for `delay`, or a page's time to load has passed.
    async fn is_worth_waiting(&self, (began, quiet_since): &mut (Instant, Instant), delay: Duration) -> bool {
        if self.is_fetching() {
            *quiet_since = Instant::now();
        }
        let is_worth_it =
            quiet_since.elapsed() < delay && began.elapsed() < self.progress.navigation_timeout();
        if is_worth_it {
            sleep(POLL).await;
        }
        is_worth_it
    }

    /// Fails if a request that may have been for rows has failed, or is still open.
    fn require_answered(&self) -> Result<(), Break> {
        let network = &self.tab.state().network;
        let failed = network
            .failures_since(self.requests)
            .pop()
            .map(|request| format!("no more rows came after the failed {request}"));
        let open = || {
            network
                .describe_open_since(self.requests)
                .next()
                .map(|request| format!("{request} is still open"))
        };
        failed.or_else(open).map_or(Ok(()), |reason| ended(Stop::Failure, reason))
    }

    async fn take_added(&mut self) -> Result<bool, Break> {
        let batches = self.take().await?;
        if batches.iter().all(|batch| batch.continues) {
            return self.emit(batches, 0);
        }
        let views = self.visited.len();
        let has_more = self.shown_anew(batches)?;
        self.was_replaced |= views > 0 && self.visited.len() > views;
        Ok(has_more)
    }

    /// Waits out placeholders, and scrolls to the end if that is wanted.
    async fn rest_of_page(&mut self) -> Result<(), Break> {
        let (mut waiting, mut last_row) = ((Instant::now(), Instant::now()), Instant::now());
        loop {
            let requests = self.tab.state().network.total;
            let is_loading = self.state.busy
                && (self.is_fetching() || !self.walk.scrolls || waiting.1.elapsed() < LAZY_DELAY);
            let moved =
                self.walk.scrolls && !is_loading && self.reader.scroll(self.tab, "on", self.progress).await?;
            let has_more = (self.walk.scrolls || self.state.busy) && self.take_added().await?;
            if has_more && moved {
                self.requests = requests;
            }
            if has_more {
                last_row = Instant::now();
            } else if moved && last_row.elapsed() > self.progress.navigation_timeout() {
                return ended(Stop::Doubt, "the list scrolls on and on, but brings no more rows");
            }
            if has_more || moved {
                waiting = (Instant::now(), Instant::now());
                continue;
            }
            let is_all = self.state.total.is_some_and(|total| total <= self.count)
                || (self.state.next.is_some() && !self.is_fetching());
            let delay = match self.state.busy {
                true => SLOW_DELAY,
                false if self.walk.scrolls && !is_all => LAZY_DELAY,
                false => break,
            };
            self.require_room()?;
            if !self.is_worth_waiting(&mut waiting, delay).await {
                self.require_answered()?;
                break;
            }
        }
        self.has_unrendered |= self.state.scrolls && !self.walk.scrolls;
        Ok(())
    }
}
