//! A person's copying and pasting. A paste goes through the browser's own clipboard, so that the page gets a trusted event.

use std::rc::Rc;

use firn_chromium::cdp;
use firn_core::{Code, Progress, Result};
use futures_util::future::join_all;
use serde_json::json;

use crate::input;
use crate::page::Tab;

/// Returns false in a page that may not write the clipboard.
async fn set_clipboard(tab: &Tab, text: &str, progress: &Progress) -> Result<bool> {
    let document = tab.main_document(progress).await?;
    // Writing it takes a user's gesture.
    tab.call(&document.session, cdp::runtime::evaluate_with_gesture("0"), progress).await?;
    tab.inspector(&document, "copyText", json!([text]), progress).await
}

/// Does what a paste does, though with an event that is not trusted.
async fn imitate(tab: &Rc<Tab>, text: &str, progress: &Progress) -> Result<()> {
    let documents = tab.state().frames.documents();
    let offers = documents
        .iter()
        .map(|document| tab.inspector::<bool>(document, "offerPaste", json!([text]), progress));
    match join_all(offers).await.contains(&Ok(true)) {
        true => Ok(()),
        false => input::insert_text(tab, text, progress).await,
    }
}

pub(super) async fn paste(tab: &Rc<Tab>, text: &str, progress: &Progress) -> Result<()> {
    if !set_clipboard(tab, text, progress).await? {
        return imitate(tab, text, progress).await;
    }
    let pasted = input::send_chord(tab, &"ControlOrMeta+v".parse()?, progress).await;
    // A window shares the person's own clipboard. Without one it is the browser's, from which an agent could paste again.
    if !tab.browser.is_headful() {
        tokio::task::spawn_local(empty_clipboard(tab.clone()));
    }
    pasted
}

/// The paste may have sent a form or opened a dialog, so this waits for a page that answers.
async fn empty_clipboard(tab: Rc<Tab>) {
    const ATTEMPTS: usize = 5;
    for _ in 0..ATTEMPTS {
        tab.until(|state| (state.dialog.is_none() || state.ending.is_some()).then_some(())).await;
        let open = [tab.clone()].into_iter().chain(tab.family()).find(|tab| tab.state().ending.is_none());
        let Some(open) = open else { return };
        match set_clipboard(&open, "", &Progress::new(None, super::PATIENCE)).await {
            Err(error)
                if error.code.is_hold()
                    || matches!(error.code, Code::PageChanged | Code::Timeout | Code::TabNotFound) => {}
            _ => return,
        }
    }
}

/// The selected text, if there is any. A password field gives none.
pub(super) async fn copy(tab: &Rc<Tab>, cuts: bool, progress: &Progress) -> Result<Option<String>> {
    let documents = tab.state().frames.documents();
    let asked = documents
        .iter()
        .map(|document| tab.inspector::<String>(document, "focusedSelection", json!([]), progress));
    let selected = join_all(asked).await.into_iter().flatten().find(|text| !text.is_empty());
    if cuts && selected.is_some() {
        input::send_chord(tab, &"Delete".parse()?, progress).await?;
    }
    Ok(selected)
}
