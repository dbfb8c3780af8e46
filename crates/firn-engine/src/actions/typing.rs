//! Typing at the focus, and telling whether all of the text arrived.

use std::rc::Rc;

use firn_core::text::{count, quote_short};
use firn_core::{Code, Error, Result, redact};
use serde::Deserialize;
use serde_json::json;

use super::keys::{Focus, moves_focus};
use super::{Action, unless_departed};
use crate::page::Document;
use crate::{input, locators, prompts, secrets};

/// Where the keys went.
#[derive(Deserialize)]
struct Trail {
    /// How many keys arrived while no field had the focus.
    lost: usize,
    /// The value of each field that got keys. `None` if the field has left the page.
    values: Vec<Option<String>>,
}

fn letters(text: &str) -> String {
    text.to_lowercase().chars().filter(|character| character.is_alphanumeric()).collect()
}

impl Action<'_> {
    pub async fn type_text(&self, text: &str) -> Result<()> {
        self.has_typed.set(true);
        let nothing = || {
            Error::new(
                Code::WrongElement,
                "no element has the focus, so the text would go nowhere",
                "click or focus a field first, or use fill; press sends single keys",
            )
        };
        let (document, before) = self.focused(Some(text)).await?.ok_or_else(nothing)?;
        secrets::require_may_enter(self.tab, text, &document, self.progress).await?;
        let text = &secrets::with_code(self.tab, text, self.progress).await?;
        let label = before.target.label();
        locators::note_focus(self.tab, &document, before.entry, self.progress).await?;
        self.expects_change.set(!before.editable);
        self.did(format!("typed {} into {label}", count(text.chars().count(), "character")));
        let inputs = input::received(self.tab).inputs.get();
        input::send_keystrokes(self.tab, text, self.progress)
            .await
            .map_err(|error| self.cut_short(error, format!("while typing into {label}")))?;
        self.settle().await?;
        if input::received(self.tab).inputs.get() == inputs {
            prompts::require_input(self.tab, self.progress).await?;
        }
        let after = unless_departed(self.focused(None).await)?.flatten();
        let Some((_, after)) =
            after.filter(|(now, after)| Rc::ptr_eq(now, &document) && after.entry == before.entry)
        else {
            return self.follow_keys(&document, text, &label).await;
        };
        if !before.editable || moves_focus(text) {
            return Ok(());
        }
        let typed = letters(text);
        let copies = |focus: &Focus| letters(&focus.value).matches(&typed).count();
        // A copy that was there before proves nothing, unless every key made an edit, as over a selection.
        let every_key_edited = after.edits - before.edits >= text.chars().count() as u64;
        let arrived = copies(&after) > copies(&before)
            || (copies(&after) > 0 && every_key_edited)
            || (typed.is_empty() && after.value != before.value);
        // An editor or a terminal keeps its own field empty, and a date field reorders what it is given.
        let keeps_text_elsewhere = after.value.is_empty() && after.is_textarea;
        // A tag input turns each word into a tag, outside the field, when a separator follows.
        let mut words = text.split(|one: char| !one.is_alphanumeric()).filter(|word| !word.is_empty());
        let nearby =
            |focus: &Focus, word| focus.around.matches(word).count() + focus.value.matches(word).count();
        let became_tags = after.around != before.around
            && text.contains([',', ';', ' '])
            && words.all(|word| nearby(&after, word) > nearby(&before, word));
        // In a number or an ISO date, punctuation must match too.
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

    /// Checks the typed text after the focus has moved, as through the boxes of a one-time code or a date.
    async fn follow_keys(&self, document: &Document, text: &str, label: &str) -> Result<()> {
        let trail = self.tab.script(document, "keyTrail", json!([]), self.progress).await;
        let Some(Trail { lost, values }) = unless_departed(trail)? else { return Ok(()) };
        if lost > 0 {
            let message = format!("{label} lost the focus, and {} went nowhere", count(lost, "character"));
            return Err(Error::new(Code::ValueRejected, message, "use fill, which enters the text at once"));
        }
        let fields = values.len();
        // Boxes for a PIN may show dots in place of what they hold.
        let is_readable = |held: &String| fields > 0 && !held.contains(['•', '●', '*']);
        let Some(held) = values.into_iter().collect::<Option<String>>().filter(is_readable) else {
            return Ok(());
        };
        let held = letters(&held);
        let mut held = held.chars();
        if !letters(text).chars().all(|typed| held.any(|kept| kept == typed)) {
            let message = format!("{label} and the fields after it did not take all of the text");
            return Err(Error::new(
                Code::ValueRejected,
                message,
                "check the format and length that they want",
            ));
        }
        if fields > 1 {
            self.notes.borrow_mut().push(format!("they went into {fields} fields"));
        }
        Ok(())
    }
}
