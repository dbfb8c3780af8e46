//! Filling a field with a secret, or with the current code of a TOTP key.

use firn_core::secrets::{Secret, Totp};
use firn_core::target::Target;
use firn_core::{Code, Error, Result};
use serde::Deserialize;
use serde_json::json;

use super::fill::ReadBack;
use super::{Action, unless_departed};
use crate::locators::{Element, retry};
use crate::{locators, secrets};

#[derive(Deserialize)]
struct Filled {
    /// The field itself, which the target may only wrap or label.
    entry: u32,
    /// For a code that is spread over several boxes, how many. The page script has read those back.
    boxes: Option<usize>,
}

impl Action<'_> {
    /// The page is not given the value until its origin is known to be one of the secret's.
    pub async fn fill_secret(&self, target: &Target, name: &str, secret: &Secret) -> Result<()> {
        let key = Totp::of(&secret.value).transpose().map_err(|error| error.within(name))?;
        let (element, value, (mention, filled)) = retry(self.progress, async |_| {
            let element = self.resolve(target).await?;
            let origin: String =
                self.tab.script(&element.document, "origin", json!([]), self.progress).await?;
            secrets::require_secret_fits(self.tab, name, secret, &origin)?;
            self.require_frames_in_reach(&element).await?;
            let (function, value) = match &key {
                Some(key) => ("fillCode", secrets::current_code(self.tab, key, self.progress).await),
                None => ("fillSecret", secret.value.clone()),
            };
            let value = [value.into()];
            let prepared = self.prepare::<Filled>(&element, function, &value).await?;
            Ok((element, value, prepared))
        })
        .await?;
        let what = format!("the {} {name}", if key.is_some() { "current code of" } else { "secret" });
        let place =
            filled.boxes.map_or(mention.label(), |boxes| format!("{boxes} boxes at {}", mention.label()));
        let done = format!("filled {place} with {what}");
        self.has_typed.set(key.is_some());
        self.did(done.clone());
        self.settle().await?;
        if filled.boxes.is_some() {
            return Ok(());
        }
        // A field that was rebuilt is not looked for again, since it might be another origin's.
        let field = Element { entry: filled.entry, ..element.clone() };
        let found =
            locators::ask::<Option<ReadBack>>(self.tab, &field, "readBack", &value, self.progress).await;
        match unless_departed(found)?.flatten() {
            Some(ReadBack { alike: false, .. }) => {
                let message = format!("{place} did not keep {what}");
                return Err(Error::new(Code::ValueRejected, message, "check that it is the right field"));
            }
            Some(ReadBack { exact: false, .. }) => self.remark(done, "it has reformatted"),
            Some(_) => {}
            None => self.reword(format!("{done}, and it then left the page")),
        }
        self.reported.borrow_mut().push(Element { entry: mention.entry, ..element });
        Ok(())
    }
}
