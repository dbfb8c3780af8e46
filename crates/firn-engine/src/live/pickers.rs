//! The list of a `<select>` and the pickers of fields, which the browser draws outside the page. Pointer input never reaches
//! them, but goes to what lies beneath. So each is closed as it opens, and the console shows one in its place.

use std::cell::RefCell;
use std::rc::Rc;

use firn_core::{Progress, Result};
use firn_protocol::operations::Picker;
use futures_util::future::join_all;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::timeout;

use crate::input;
use crate::page::{Document, FRAME_LIMIT, Tab};

/// The picker that the console shows, and the document that has its control.
#[derive(Default)]
struct Replaced(RefCell<Option<(Rc<Document>, Picker)>>);

fn replaced(tab: &Tab) -> &RefCell<Option<(Rc<Document>, Picker)>> {
    let cell = &tab.slots.get::<Replaced>().0;
    cell.borrow_mut().take_if(|(document, _)| document.gone.get() || !tab.is_taken());
    cell
}

/// The picker that the person has opened and not yet answered.
pub(super) async fn open_picker(tab: &Rc<Tab>) -> Option<Picker> {
    let known = || replaced(tab).borrow().as_ref().map(|(_, picker)| picker.clone());
    if known().is_some() || !tab.is_taken() || tab.is_held() {
        return known();
    }
    let (documents, progress) = (tab.state().frames.documents(), &Progress::new(None, FRAME_LIMIT));
    let look = async |document: &Rc<Document>| {
        let asking = tab.inspector::<Option<Picker>>(document, "openPicker", json!([]), progress);
        Some((document.clone(), timeout(FRAME_LIMIT, asking).await.ok()?.ok()??))
    };
    let found = join_all(documents.iter().map(look)).await.into_iter().flatten().next();
    // Another request may have closed it meanwhile, and a second Escape would reach the page.
    if found.is_some() && known().is_none() {
        replaced(tab).replace(found);
        // The picker takes the key's press. Its release would go to the page, and so is not sent.
        _ = input::send_key(tab, &"Escape".parse().ok()?, true, progress).await;
    }
    known()
}

/// Gives the control the value. `None` leaves it as it is.
pub(super) async fn choose(tab: &Tab, value: Option<String>, progress: &Progress) -> Result<()> {
    let Some(((document, _), value)) = replaced(tab).take().zip(value) else { return Ok(()) };
    tab.inspector::<IgnoredAny>(&document, "answerPicker", json!([value]), progress).await.map(drop)
}
