//! Conditions on a page. Each is tried until it holds or the deadline passes.

use firn_core::target::{Locator, Target};
use firn_core::text::{count, quote, quote_short, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Tab;
use crate::element::{Fit, retry};
use crate::script::Mention;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum ElementState {
    Visible,
    Hidden,
    Enabled,
    Disabled,
    Checked,
    Unchecked,
    Editable,
}

pub enum Expectation<'a> {
    Text { text: &'a str, exact: bool, within: Option<&'a Target>, gone: bool, any_case: bool },
    Visible { role: &'a str, name: &'a str },
    Url { expected: &'a str, exact: bool },
    Title { expected: &'a str, exact: bool },
    State { target: &'a Target, state: ElementState },
    Value { target: &'a Target, expected: &'a str },
    AnyVisible { locator: &'a Locator },
    Count { locator: &'a Locator, expected: usize },
}

#[derive(Deserialize)]
pub(crate) struct Inspection {
    pub target: Mention,
    visible: bool,
    disabled: bool,
    editable: bool,
    pub checked: serde_json::Value,
    /// Each way of giving its value: a select has a label and a value.
    pub values: Vec<String>,
    secret: bool,
}

fn squash(text: &str) -> String {
    text.replace(['\u{ad}', '\u{200b}'], "").split_whitespace().collect::<Vec<_>>().join(" ")
}

fn matches(actual: &str, expected: &str, exact: bool) -> bool {
    if exact { actual == expected } else { actual.contains(expected) }
}

/// `Ok` with what was seen if it `holds`, and otherwise the failure.
pub(crate) fn judge(holds: bool, claim: String, expected: &str, actual: &str) -> Result<String> {
    if holds {
        return Ok(claim);
    }
    let actual = shorten(&redact::text(actual), 300).into_owned();
    let details = json!({"expected": redact::text(expected), "actual": actual});
    let error = Error::new(
        Code::AssertionFailed,
        format!("expected {claim}, found {}", quote(&actual)),
        "take a snapshot to see the page",
    );
    Err(error.with_details(details))
}

fn shown(text: &str) -> String {
    quote_short(&redact::text(text))
}

impl Tab {
    /// Returns what was found to hold, in words.
    pub async fn expect(&self, expectation: &Expectation<'_>, progress: &Progress) -> Result<String> {
        retry(progress, async |_| {
            self.check(expectation, progress).await.map_err(|error| match error.code {
                // What is not there does not meet the expectation either.
                Code::ElementNotFound => Error { code: Code::AssertionFailed, ..error },
                _ => error,
            })
        })
        .await
    }

    /// Waits for a dialog that holds the text, and returns it in words.
    pub async fn expect_dialog(&self, text: &str, progress: &Progress) -> Result<String> {
        self.wait_for(progress.deadline(), |state| state.dialog.is_some()).await?;
        let claim =
            if text.is_empty() { "a dialog".into() } else { format!("a dialog that says {}", shown(text)) };
        match self.dialog() {
            Some(dialog) => {
                judge(squash(&dialog.message).contains(&squash(text)), claim, text, &dialog.message)
            }
            None => judge(false, claim.clone(), &claim, "no dialog"),
        }
    }

    async fn check(&self, expectation: &Expectation<'_>, progress: &Progress) -> Result<String> {
        let relation = |exact: bool| if exact { "to be" } else { "to contain" };
        match *expectation {
            Expectation::Text { text, exact, within, gone, any_case } => {
                let actual = match self.read_once("text", within, progress).await {
                    Err(error)
                        if gone && matches!(error.code, Code::ElementNotFound | Code::StaleSnapshot) =>
                    {
                        String::new()
                    }
                    read => squash(&read?),
                };
                let folded = |text: String| if any_case { text.to_lowercase() } else { text };
                let mut present =
                    matches(&folded(actual.clone()), &folded(squash(text)), exact && within.is_some());
                if present && exact && within.is_none() {
                    present = self
                        .shows(
                            &Locator::Text { value: text.to_owned() },
                            if any_case { Fit::ButForCase } else { Fit::Exactly },
                            progress,
                        )
                        .await?;
                }
                let place = within.map_or(String::new(), |target| format!(" in {target}"));
                judge(
                    present != gone,
                    format!("{}text {}{place}", if gone { "no " } else { "" }, shown(text)),
                    &if gone { format!("no {text}") } else { text.to_owned() },
                    &actual,
                )
            }
            Expectation::Visible { role, name } => {
                let locator = Locator::Role { value: role.to_lowercase(), name: Some(name.to_owned()) };
                let visible = self.shows(&locator, Fit::ButForCase, progress).await?;
                judge(visible, format!("a visible {role} {}", shown(name)), "visible", "none")
            }
            Expectation::Url { expected, exact } => {
                self.main_document(progress).await?;
                let url = self.state().url.clone();
                judge(
                    matches(&url, expected, exact),
                    format!("the URL {} {}", relation(exact), shown(expected)),
                    expected,
                    &url,
                )
            }
            Expectation::Title { expected, exact } => {
                let title = self.info(progress).await?.title;
                judge(
                    matches(&title, expected, exact),
                    format!("the title {} {}", relation(exact), shown(expected)),
                    expected,
                    &title,
                )
            }
            Expectation::AnyVisible { locator } => judge(
                self.shows(locator, Fit::ButForCase, progress).await?,
                format!("a visible {locator}"),
                "visible",
                "none",
            ),
            Expectation::Count { locator, expected } => {
                let actual: usize =
                    self.locate(locator, progress).await?.iter().map(|(_, located)| located.count).sum();
                let claim = format!("{} to match {locator}", count(expected, "element"));
                judge(actual == expected, claim, &expected.to_string(), &actual.to_string())
            }
            Expectation::State { target, state } => self.check_state(target, state, progress).await,
            Expectation::Value { target, expected } => {
                let found = self.inspect(target, progress).await?;
                let label = found.target.label();
                let Some(value) = found.values.first() else {
                    return Err(Error::new(
                        Code::WrongElement,
                        format!("{label} has no value"),
                        "use verify-text with --in",
                    ));
                };
                let holds = found.values.iter().any(|value| value == expected);
                if found.secret {
                    return judge(
                        holds,
                        format!("{label} to hold the given secret"),
                        "[redacted]",
                        "[redacted]",
                    );
                }
                judge(holds, format!("{label} to hold {}", shown(expected)), expected, value)
            }
        }
    }

    async fn shows(&self, locator: &Locator, fit: Fit, progress: &Progress) -> Result<bool> {
        Ok(self
            .locate(locator, progress)
            .await?
            .iter()
            .any(|(_, located)| located.fit <= fit as u8 && located.seen))
    }

    pub(crate) async fn inspect(&self, target: &Target, progress: &Progress) -> Result<Inspection> {
        let element = self.resolve(target, Fit::ButForCase, progress).await?;
        let mut found: Inspection = self.ask(&element, "inspect", &[], progress).await?;
        let mut document = element.document;
        while let Some(parent) = self.parent_of(&document) {
            let owner = self.frame_owner(&parent, &document.frame_id, progress).await?;
            found.visible &= self.script::<bool>(&parent, "isFrameShown", json!([owner]), progress).await?;
            document = parent;
        }
        Ok(found)
    }

    async fn check_state(&self, target: &Target, state: ElementState, progress: &Progress) -> Result<String> {
        let found = match self.inspect(target, progress).await {
            Err(error)
                if state == ElementState::Hidden
                    && matches!(error.code, Code::ElementNotFound | Code::StaleSnapshot) =>
            {
                return Ok(format!("{target} to be hidden or gone"));
            }
            found => found?,
        };
        let either = |condition: bool, yes, no| if condition { yes } else { no };
        let actual = match state {
            ElementState::Visible | ElementState::Hidden => either(found.visible, "visible", "hidden"),
            ElementState::Enabled | ElementState::Disabled => either(found.disabled, "disabled", "enabled"),
            ElementState::Editable => either(found.editable, "editable", "not editable"),
            ElementState::Checked | ElementState::Unchecked => match found.checked.as_bool() {
                Some(checked) => either(checked, "checked", "unchecked"),
                None => either(found.checked.is_null(), "not checkable", "mixed"),
            },
        };
        let expected = format!("{state:?}").to_lowercase();
        judge(actual == expected, format!("{} to be {expected}", found.target.label()), &expected, actual)
    }
}
