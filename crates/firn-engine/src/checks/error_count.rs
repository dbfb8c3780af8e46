//! The assertion that tabs, workers or one extension have had no errors.

use std::rc::Rc;

use firn_core::detail::ERRORS;
use firn_core::load_failure::LoadFailure;
use firn_core::text::{around, count, shorten};
use firn_core::{Hint, Progress, Result, redact};
use firn_protocol::Notice;

use crate::expect::judge;
use crate::extensions::Extension;
use crate::locators::retry;
use crate::logs::{Message, Request};
use crate::page::{Tab, TabSet};
use crate::{actions, content, debugger, locators, logs};

const NAMED_ERRORS: usize = 10;

/// The console errors of some tabs.
#[derive(Default)]
pub(super) struct Errors {
    count: usize,
    /// The first few, each with its tab.
    first: Vec<(Rc<Tab>, Message)>,
}

impl Errors {
    /// Each as text with its place in the source, and whether it was thrown.
    pub async fn described(mut self) -> Vec<(String, bool)> {
        for alike in self.first.chunk_by_mut(|one, next| Rc::ptr_eq(&one.0, &next.0)) {
            let tab = alike[0].0.clone();
            debugger::map_sources(
                &tab,
                &mut Vec::from_iter(alike.iter_mut().map(|(_, message)| message)),
                usize::MAX,
            )
            .await;
        }
        let describe = |(_, message): &(_, Message)| {
            let place = around(
                " at ",
                message.location().map(|place| redact::text(&place.to_string()).into_owned()),
                "",
            );
            (format!("{}{place}", shorten(&redact::log(&message.text), 500)), message.is_uncaught())
        };
        self.first.iter().map(describe).collect()
    }
}

pub(super) fn errors_of(tabs: Vec<Rc<Tab>>, extension: Option<&Extension>) -> Errors {
    let mut errors = Errors::default();
    for tab in tabs {
        let records = logs::logs_of(&tab);
        // What was blocked on purpose is no fault of the page.
        let is_meant = |request: &&Request| request.failure.as_ref().is_some_and(LoadFailure::is_intended);
        let blocked: Vec<_> = records.requests.iter().filter(is_meant).map(|request| &request.url).collect();
        let is_about_a_block = |message: &Message| {
            let is_about = |url: &&String| {
                message.stack.iter().any(|place| url.starts_with(place.url.trim_end_matches('…')))
                    || message.text.contains(*url)
            };
            message.problem.is_none() && blocked.iter().any(is_about)
        };
        let counts = |message: &&Message| {
            message.is_error()
                && !is_about_a_block(message)
                && extension.is_none_or(|one| {
                    let is_its =
                        tab.url().starts_with(&one.origin()) || message.extension == Some(one.origin());
                    is_its && message.time_ms >= one.loaded_ms.get()
                })
        };
        // Errors that were dropped from the full log still count.
        errors.count += if extension.is_none() { records.dropped_problems() as usize } else { 0 };
        for message in records.messages.iter().filter(counts) {
            errors.count += message.count as usize;
            errors.first.extend((errors.first.len() < NAMED_ERRORS).then(|| (tab.clone(), message.clone())));
        }
    }
    errors
}

/// Fails if the tabs and workers have had more than `most` errors. For an extension, counts its own since its load.
pub async fn expect_errors(
    tabs: &TabSet,
    most: usize,
    extension: Option<&Extension>,
    progress: &Progress,
) -> Result<String> {
    let mut sources = [tabs.ever(), tabs.workers()].concat();
    if let Some(extension) = extension {
        extension.await_first_deeds().await;
        // Pages that the extension opened at start, such as an offscreen document, belong to the set that loaded it.
        sources.extend(
            extension
                .owner()
                .ok()
                .filter(|owner| !std::ptr::eq(&**owner, tabs))
                .iter()
                .flat_map(|owner| owner.ever()),
        );
    }
    if let Ok(tab) = tabs.get(None) {
        retry(progress, async |_| locators::require_loaded(&tab, progress).await).await?;
        actions::await_open_requests(&tab, progress)
            .await?
            .into_iter()
            .for_each(|request| tabs.notify(Notice::StillOpen { request }));
        // A round trip to the page, so that the errors it has queued are reported first.
        content::info(&tab, progress).await?;
    }
    let found = errors_of(sources, extension);
    let errors = found.count;
    let said = if errors > most { found.described().await } else { Vec::new() };
    let said = Vec::from_iter(said.into_iter().map(|(line, _)| line));
    let claim = if most == 0 {
        "no console errors".to_owned()
    } else {
        format!("at most {}", count(most, "console error"))
    };
    let actual = count(errors, "error") + &said.first().map_or(String::new(), |first| format!(": {first}"));
    judge(errors <= most, claim.clone(), &claim, &actual)
        .map_err(|error| error.with(ERRORS, said).with_hint(Hint::SeeAllErrors))
}
