//! The assertion that tabs, workers or one extension have had no errors.

use std::rc::Rc;

use firn_core::detail::ERRORS;
use firn_core::load_failure::LoadFailure;
use firn_core::text::{count, shorten};
use firn_core::{Hint, Progress, Result, redact};
use firn_protocol::Notice;

use crate::expect::judge;
use crate::extensions::Extension;
use crate::locators::retry;
use crate::logs::{Message, Request};
use crate::page::{Tab, TabSet};
use crate::{actions, content, locators, logs};

const NAMED_ERRORS: usize = 10;

/// The number of console errors in the tabs, and the first few as text.
pub(super) fn errors_of(tabs: Vec<Rc<Tab>>, extension: Option<&Extension>) -> (usize, Vec<String>) {
    let (mut errors, mut said) = (0, Vec::new());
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
        errors += if extension.is_none() { records.dropped_problems() as usize } else { 0 };
        for message in records.messages.iter().filter(counts) {
            errors += message.count as usize;
            let place = message
                .stack
                .first()
                .map_or(String::new(), |place| format!(" at {}", redact::text(&place.to_string())));
            said.extend(
                (said.len() < NAMED_ERRORS)
                    .then(|| format!("{}{place}", shorten(&redact::log(&message.text), 500))),
            );
        }
    }
    (errors, said)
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
    let (errors, said) = errors_of(sources, extension);
    let claim = if most == 0 {
        "no console errors".to_owned()
    } else {
        format!("at most {}", count(most, "console error"))
    };
    let actual = count(errors, "error") + &said.first().map_or(String::new(), |first| format!(": {first}"));
    judge(errors <= most, claim.clone(), &claim, &actual)
        .map_err(|error| error.with(ERRORS, said).with_hint(Hint::SeeAllErrors))
}
