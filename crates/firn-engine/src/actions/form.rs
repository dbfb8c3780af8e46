//! Filling several fields, and submitting.

use firn_core::target::Target;
use firn_core::{Code, Error, Result};
use serde_json::json;

use super::{Action, unless_departed};
use crate::expect::ElementInspection;
use crate::locators::resolved_targets;
use crate::{input, tree};

/// A field before and after it was filled. `None` where it was not on the page.
struct Filled<'a> {
    target: &'a Target,
    before: Option<ElementInspection>,
    after: Option<ElementInspection>,
}

fn holds_the_same(one: &ElementInspection, other: &ElementInspection) -> bool {
    one.values == other.values && one.checked == other.checked
}

impl Action<'_> {
    async fn look_at(&self, target: &Target) -> Result<Option<ElementInspection>> {
        unless_departed(crate::expect::inspect(self.tab, target, self.progress).await)
    }

    /// Leaving a field, or filling a later one, may undo it.
    async fn require_still_filled(&self, field: &Filled<'_>) -> Result<()> {
        let Some(after) = &field.after else { return Ok(()) };
        let Some(now) = self.look_at(field.target).await? else { return Ok(()) };
        if holds_the_same(after, &now) {
            return Ok(());
        }
        let reverted = field.before.as_ref().is_some_and(|before| holds_the_same(before, &now));
        if reverted || !now.checked.is_null() || now.values.iter().any(String::is_empty) {
            let message = format!("every field was filled, but the page then reset {}", now.target.label());
            return Err(Error::new(Code::ValueRejected, message, "fill it last, or check its format"));
        }
        // The page has only reformatted the value, which the reply should show.
        self.reported.take();
        Ok(())
    }

    /// Fills each field in turn, and stops at the first that fails.
    pub async fn fill_all(&self, fields: &[(Target, String)]) -> Result<()> {
        for (target, _) in fields {
            if let Target::Ref(reference) = target {
                tree::follow_ref(self.tab, *reference, self.progress).await?;
            }
        }
        let (mut done, mut earlier) = (Vec::new(), Vec::<Filled>::new());
        for (index, (target, text)) in fields.iter().enumerate() {
            let place = format!("field {} of {}, after {index} filled", index + 1, fields.len());
            let is_last = index + 1 == fields.len();
            let filling = async {
                if index > 0 {
                    self.checkpoint().await?;
                    self.progress.renew();
                }
                let before = self.look_at(target).await?;
                self.fill(target, text).await?;
                Ok::<_, Error>((before, if is_last { None } else { self.look_at(target).await? }))
            };
            let (before, after) = filling.await.map_err(|error| {
                let has_its_text = self.summary() != done.join("\n");
                if is_last && has_its_text { error.within(place) } else { self.cut_short(error, place) }
            })?;
            resolved_targets(self.tab).borrow_mut().filled += 1;
            done.push(self.summary());
            self.reword(done.join("\n"));
            earlier.retain(|field| field.target != target);
            earlier.push(Filled { target, before, after });
        }
        for field in &earlier {
            self.require_still_filled(field).await?;
        }
        Ok(())
    }

    /// Presses Enter in the field that was just filled, if that went well.
    pub async fn submit(&self, filled: Result<()>) -> Result<()> {
        let ready = async {
            filled?;
            self.checkpoint().await
        };
        ready.await.map_err(|error| {
            let summary = self.summary().replace('\n', ", ");
            if !error.code.is_hold() || summary.is_empty() {
                return error;
            }
            self.cut_short(error, format!("{summary}, but did not press Enter"))
        })?;
        let document = self.document.borrow().clone();
        if let Some(document) = document {
            let moved = self.tab.script::<()>(&document, "focusSubmitter", json!([]), self.progress).await;
            moved.map_err(|error| error.within(format!("{}, but then", self.summary())))?;
        }
        self.expects_change.set(true);
        self.has_typed.set(false);
        self.reported.take();
        self.did(format!("{}, pressed Enter", self.summary()));
        input::send_chord(self.tab, &"Enter".parse()?, self.progress).await
    }
}
