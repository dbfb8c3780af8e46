//! Keys, and the focus that they go to.

use std::rc::Rc;

use firn_core::target::Target;
use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result, redact};
use serde::Deserialize;
use serde_json::json;

use super::{Action, unless_departed};
use crate::element::{Fit, retry};
use crate::input::{Chord, Key};
use crate::script::Mention;
use crate::tab::Document;

#[derive(Deserialize)]
#[serde(untagged)]
enum Holder {
    Element(Focus),
    Frame { frame: Option<String> },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Focus {
    target: Mention,
    /// The same for the same node.
    entry: u32,
    editable: bool,
    secret: bool,
    value: String,
    /// The text near it.
    around: String,
    /// How many edits the document has seen.
    edits: u64,
    is_textarea: bool,
    is_picker: bool,
    is_number: bool,
}

impl Action<'_> {
    pub async fn focus(&self, target: &Target) -> Result<()> {
        retry(self.progress, async |_| {
            let element = self.tab.resolve(target, Fit::ButForCase, self.progress).await?;
            self.require_frames_in_reach(&element).await?;
            let (name, ()) = self.prepare(&element, "focus", &[]).await?;
            self.did(format!("focused {}", name.label()));
            Ok(())
        })
        .await
    }

    /// What has the focus, in whichever frame.
    async fn focused(&self, to_type: bool) -> Result<Option<(Rc<Document>, Focus)>> {
        let mut document = self.tab.main_document(self.progress).await?;
        loop {
            if self.before.is_none() {
                self.tab.probe(&document, self.progress).await?;
            }
            self.document.replace(Some(document.clone()));
            let inner = match self.tab.script(&document, "focused", json!([to_type]), self.progress).await? {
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

    pub async fn type_text(&self, text: &str) -> Result<()> {
        let nothing = || {
            Error::new(
                Code::WrongElement,
                "no element has the focus, so the text would go nowhere",
                "click or focus a field first, or use fill; press sends single keys",
            )
        };
        let (document, before) = self.focused(true).await?.ok_or_else(nothing)?;
        let label = before.target.label();
        self.tab.note_focus(&document, before.entry, self.progress).await?;
        self.expects_change.set(!before.editable);
        self.did(format!("typed {} into {label}", count(text.chars().count(), "character")));
        self.tab.send_keystrokes(text, self.progress).await.map_err(|error| {
            // The keys after a dialog never reached the page.
            self.summary.take();
            error.within(format!("while typing into {label}"))
        })?;
        self.settle().await?;
        let after = unless_departed(self.focused(false).await)?.flatten();
        let Some((_, after)) =
            after.filter(|(now, after)| Rc::ptr_eq(now, &document) && after.entry == before.entry)
        else {
            return Ok(());
        };
        if !before.editable || text.contains(['\n', '\t']) {
            return Ok(());
        }
        let letters = |text: &str| {
            text.to_lowercase().chars().filter(|character| character.is_alphanumeric()).collect::<String>()
        };
        let typed = letters(text);
        let copies = |focus: &Focus| letters(&focus.value).matches(&typed).count();
        // A copy that was there before proves nothing, unless every key made an edit, as over a selection.
        let every_key_edited = after.edits - before.edits >= text.chars().count() as u64;
        let arrived = copies(&after) > copies(&before)
            || (copies(&after) > 0 && every_key_edited)
            || (typed.is_empty() && after.value != before.value);
        // An editor or a terminal keeps its own field empty, and a date field reorders what it is given.
        let keeps_text_elsewhere = after.value.is_empty() && after.is_textarea;
        // A field for tags moves each word out of itself when a separator follows.
        let mut words = text.split(|one: char| !one.is_alphanumeric()).filter(|word| !word.is_empty());
        let nearby =
            |focus: &Focus, word| focus.around.matches(word).count() + focus.value.matches(word).count();
        let became_tags = after.around != before.around
            && text.contains([',', ';', ' '])
            && words.all(|word| nearby(&after, word) > nearby(&before, word));
        // In a number or an ISO date every sign counts.
        let is_exact = after.is_number || (after.is_picker && text.contains('-'));
        let was_picked = after.is_picker && after.value != before.value;
        let accepted = if is_exact { arrived && after.value.contains(text) } else { arrived || was_picked };
        if accepted || became_tags || keeps_text_elsewhere {
            return Ok(());
        }
        let shown =
            if after.secret { "something else".to_owned() } else { quote_short(&redact::text(&after.value)) };
        Err(Error::new(
            Code::ValueRejected,
            format!("{label} did not take all of the text: it holds {shown}"),
            "check the format and length that the field wants",
        ))
    }

    pub async fn press(&self, chord: &Chord) -> Result<()> {
        let before = self.focused(false).await?;
        self.expects_change.set(true);
        self.did(format!("pressed {chord}"));
        self.tab.send_chord(chord, self.progress).await?;
        self.settle().await?;
        if let Some((document, now)) = unless_departed(self.focused(false).await)?.flatten()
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
        self.tab.send_key(&key, down, self.progress).await
    }
}
