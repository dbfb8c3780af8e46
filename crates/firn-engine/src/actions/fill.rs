//! Filling fields. The value is read back, and a field that did not take it gets its old one again.

use firn_core::secrets::Totp;
use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result, redact};
use serde::Deserialize;

use super::Action;
use super::actionability::{Guards, Verdict};
use crate::locators::{Element, retry};
use crate::page::ElementSummary;
use crate::{input, secrets};

/// Longer text is not worth a second try key by key.
const RETYPED_CHARACTERS: usize = 100;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Next {
    Insert,
    Keys,
    Done,
    Select,
    Check,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Plan {
    next: Next,
    /// The field itself, which the target may only wrap or label.
    entry: u32,
    #[serde(default)]
    previous: String,
    /// Whether a rich-text editor held more than the plain text in `previous`.
    #[serde(default)]
    is_rich: bool,
    /// The text as the browser's own picker stores it.
    stored: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct ReadBack {
    pub exact: bool,
    holds: bool,
    /// Whether the value equals the text apart from formatting.
    pub alike: bool,
    /// `None` for a password.
    value: Option<String>,
}

struct Entered {
    target: Element,
    field: Element,
    name: ElementSummary,
    plan: Plan,
}

impl Action<'_> {
    pub async fn fill(&self, target: &Target, text: &str) -> Result<()> {
        if let Some((name, secret)) = secrets::secret_in(self.tab, text).filter(|_| Totp::of(text).is_some())
        {
            return self.fill_secret(target, &name, &secret).await;
        }
        // After a prefix, a key is a part of a longer text.
        let text = &secrets::with_code(self.tab, text, self.progress).await?;
        self.has_typed.set(true);
        let entered = retry(self.progress, async |_| {
            let element = self.resolve(target).await?;
            self.enter(element, text, false).await
        })
        .await?;
        match entered.plan.next {
            Next::Select => return self.select(target, &[text.to_owned()]).await,
            Next::Check => return self.set_checked(target, parse_checked(text, &entered.name)?).await,
            _ => {}
        }
        let label = entered.name.label();
        let wanted = entered.plan.stored.as_deref().unwrap_or(text);
        let mut found = self.read_back(target, &entered.field, wanted).await?;
        // Some input masks work only from key events.
        let may_retype = entered.plan.next == Next::Insert
            && text.chars().count() <= RETYPED_CHARACTERS
            && !text.contains(['\n', '\t']);
        let was_consumed =
            |found: &ReadBack| found.value.as_deref() == Some("") && entered.plan.previous.is_empty();
        if may_retype && found.as_ref().is_some_and(|found| !found.holds && !was_consumed(found)) {
            let again = self.enter_again(target, text, true).await;
            let again =
                again.map_err(|error| error.within(format!("{label} did not keep the text, and then")))?;
            found = self.read_back(target, &again.field, wanted).await?;
        }
        match found {
            Some(ReadBack { holds: false, value, .. }) => {
                let is_untouched = value.as_ref() == Some(&entered.plan.previous);
                let shown =
                    value.map_or("something else".to_owned(), |value| quote_short(&redact::text(&value)));
                let restored =
                    is_untouched || self.restore(target, &entered.plan.previous).await.unwrap_or(false);
                let since = match (restored, entered.plan.is_rich && !is_untouched) {
                    (true, false) => ", and has its old value again",
                    (true, true) => ", and has its old text again, but without formatting, links or pictures",
                    (false, _) => "",
                };
                let message = format!("{label} did not keep the text: it held {shown}{since}");
                return Err(Error::new(
                    Code::ValueRejected,
                    message,
                    "check the format that the field wants, or click it and use type",
                ));
            }
            Some(ReadBack { exact: false, value: Some(value), .. }) => {
                self.remark(format!("filled {label}"), &format!("shows {}", quote_short(&value)))
            }
            Some(_) => {}
            None => self.remark(format!("filled {label}"), "then left the page"),
        }
        self.reported.borrow_mut().push(Element { entry: entered.name.entry, ..entered.target });
        Ok(())
    }

    /// One attempt to put `text` in place of the field's value.
    async fn enter(&self, target: Element, text: &str, by_keys: bool) -> Result<Entered> {
        secrets::require_may_enter(self.tab, text, &target.document, self.progress).await?;
        self.require_frames_in_reach(&target).await?;
        let mut guards = Guards(vec![target.document.clone()]);
        let (name, plan): (_, Plan) = self.prepare(&target, "beginFill", &[text.into()]).await?;
        let field = Element { entry: plan.entry, ..target.clone() };
        if matches!(plan.next, Next::Insert | Next::Keys | Next::Done) {
            self.did(format!("filled {}", name.label()));
        }
        if matches!(plan.next, Next::Insert | Next::Keys) {
            if (by_keys || plan.next == Next::Keys) && !text.is_empty() {
                input::send_keystrokes(self.tab, text, self.progress).await?;
            } else {
                input::insert_text(self.tab, text, self.progress).await?;
            }
            let (verdict, settled) = tokio::join!(biased; self.verdict(&field, &mut guards), self.settle());
            settled?;
            // An error here may mean that the input replaced the page, so only a certain miss is retried.
            if verdict.is_ok_and(|verdict| verdict == Verdict::Missed) {
                let message = format!("the focus left {} before the text arrived", name.label());
                return Err(Error::new(
                    Code::PageChanged,
                    message,
                    "close whatever takes the focus, and try again",
                ));
            }
        }
        Ok(Entered { target, field, name, plan })
    }

    /// Like `enter`, but resolves the target again, since the page may have rebuilt the field.
    async fn enter_again(&self, target: &Target, text: &str, by_keys: bool) -> Result<Entered> {
        self.enter(self.resolve(target).await?, text, by_keys).await
    }

    async fn read_back(&self, target: &Target, field: &Element, text: &str) -> Result<Option<ReadBack>> {
        self.settle().await?;
        tokio::join!(biased; self.ask_afterwards(target, field, "readBack", text.into()), self.read_page_ahead()).0
    }

    async fn restore(&self, target: &Target, previous: &str) -> Result<bool> {
        let entered = self.enter_again(target, previous, false).await?;
        Ok(self.read_back(target, &entered.field, previous).await?.is_some_and(|found| found.exact))
    }
}

fn parse_checked(text: &str, target: &ElementSummary) -> Result<bool> {
    text.parse().map_err(|_| {
        Error::new(
            Code::WrongElement,
            format!("{} takes no text", target.label()),
            "use check or uncheck, or fill it with true or false",
        )
    })
}
