//! Keys, and the focus that they go to.

use std::rc::Rc;

use firn_core::Result;
use firn_core::target::Target;
use serde::Deserialize;
use serde_json::json;

use super::{Action, unless_departed};
use crate::input::{Chord, Key};
use crate::locators::retry;
use crate::page::{Document, ElementSummary};
use crate::{input, locators};

#[derive(Deserialize)]
#[serde(untagged)]
enum Holder {
    Element(Focus),
    Frame { frame: Option<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Focus {
    pub target: ElementSummary,
    /// Identifies the node: the same node always has the same entry.
    pub entry: u32,
    pub editable: bool,
    pub secret: bool,
    pub value: String,
    /// The text near the focused element.
    pub around: String,
    /// How many edits the document has seen.
    pub edits: u64,
    pub is_textarea: bool,
    pub is_picker: bool,
    pub is_number: bool,
}

/// Whether the text has a Tab or an Enter, which are meant to move the focus.
pub(super) fn moves_focus(text: &str) -> bool {
    text.contains(['\n', '\t'])
}

impl Action<'_> {
    pub async fn focus(&self, target: &Target) -> Result<()> {
        retry(self.progress, async |_| {
            let element = self.resolve(target).await?;
            self.require_frames_in_reach(&element).await?;
            let (name, ()) = self.prepare(&element, "focus", &[]).await?;
            self.did(format!("focused {}", name.label()));
            Ok(())
        })
        .await
    }

    /// What has the focus, in whichever frame.
    pub(super) async fn focused(&self, to_type: Option<&str>) -> Result<Option<(Rc<Document>, Focus)>> {
        let arguments = json!([to_type.is_some(), to_type.is_some_and(|text| !moves_focus(text))]);
        let mut document = self.tab.main_document(self.progress).await?;
        loop {
            self.probe_unless_captured(&document).await?;
            self.document.replace(Some(document.clone()));
            let inner = match self.tab.script(&document, "focused", arguments.clone(), self.progress).await? {
                Some(Holder::Element(focus)) => return Ok(Some((document, focus))),
                Some(Holder::Frame { frame }) => {
                    frame.and_then(|frame| self.tab.state().frames.document(&frame))
                }
                None => None,
            };
            let Some(inner) = inner else { return Ok(None) };
            document = inner;
        }
    }

    pub async fn press(&self, chord: &Chord) -> Result<()> {
        let before = self.focused(None).await?;
        if let Some((document, field)) = before.as_ref().filter(|(_, field)| field.secret) {
            locators::note_focus(self.tab, document, field.entry, self.progress).await?;
        }
        let chord = &chord.on(self.tab.browser.system.get());
        self.notes.borrow_mut().extend(chord.misfit_on(self.tab.browser.system.get()));
        self.expects_change.set(true);
        self.did(format!("pressed {chord}"));
        self.deliver(async || input::send_chord(self.tab, chord, self.progress).await).await?;
        self.settle().await?;
        if let Some((document, now)) = unless_departed(self.focused(None).await)?.flatten()
            && !before.is_some_and(|(former, was)| Rc::ptr_eq(&former, &document) && was.entry == now.entry)
        {
            self.expects_change.set(false);
            self.reword(format!(
                "pressed {chord}; the focus is on {}",
                self.tab.with_ref(&document, &now.target)
            ));
        }
        Ok(())
    }

    pub async fn hold_key(&self, name: &str, down: bool) -> Result<()> {
        let key: Key = name.parse()?;
        self.did(format!("{} {}", name.parse::<Chord>()?, if down { "down" } else { "up" }));
        self.deliver(async || input::send_key(self.tab, &key, down, self.progress).await).await
    }
}
