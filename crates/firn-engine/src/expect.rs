//! Conditions on a page. Each is tried until it holds or the deadline passes.

use firn_core::target::{Locator, Target};
use firn_core::text::{comparable, count, loosely_comparable, quote, quote_short, shorten};
use firn_core::{Code, Error, Progress, Result, redact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Tab;
use crate::content::Reading;
use crate::element::{Element, Fit, Frames, Search, retry};
use crate::refs::Referent;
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

impl Expectation<'_> {
    /// Whether it would also hold on an empty page.
    fn claims_absence(&self) -> bool {
        matches!(
            self,
            Self::Text { gone: true, .. }
                | Self::State { state: ElementState::Hidden, .. }
                | Self::Count { expected: 0, .. }
        )
    }
}

#[derive(Deserialize)]
struct FrameInspection {
    visible: bool,
    hindrance: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Inspection {
    pub target: Mention,
    visible: bool,
    /// Whether a person may see or click it. That can be so for one that is not surely visible.
    noticeable: bool,
    /// Why actions are refused although it is not disabled.
    hindrance: Option<String>,
    disabled: bool,
    editable: bool,
    pub checked: serde_json::Value,
    /// Each way of giving its value: a select has a label and a value.
    pub values: Vec<String>,
    secret: bool,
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
        let owner = self.owner();
        if expectation.claims_absence() {
            owner.iter().try_for_each(|owner| owner.require_known_tab(Some(self)))?;
        }
        let held = retry(progress, async |_| {
            self.check(expectation, progress).await.map_err(|error| match error.code {
                // What is not there does not meet the expectation either.
                Code::ElementNotFound => Error { code: Code::AssertionFailed, ..error },
                _ => error,
            })
        });
        held.await.inspect(|_| owner.iter().for_each(|owner| owner.note_look_at(self)))
    }

    /// Waits for a dialog that holds the text, and returns it in words.
    pub async fn expect_dialog(&self, text: &str, progress: &Progress) -> Result<String> {
        self.wait_for(progress.deadline(), |state| state.dialog.is_some()).await?;
        let claim =
            if text.is_empty() { "a dialog".into() } else { format!("a dialog that says {}", shown(text)) };
        match self.dialog() {
            Some(dialog) => {
                judge(comparable(&dialog.message).contains(&comparable(text)), claim, text, &dialog.message)
            }
            None => judge(false, claim.clone(), &claim, "no dialog"),
        }
    }

    async fn check(&self, expectation: &Expectation<'_>, progress: &Progress) -> Result<String> {
        let relation = |exact: bool| if exact { "to be" } else { "to contain" };
        match *expectation {
            Expectation::Text { text, exact, within, gone, any_case } => {
                let scope = self.resolve_scope(within, progress).await?;
                if gone {
                    self.require_seen(scope.as_ref(), progress).await?;
                }
                let look = async || {
                    self.look_for_text(text, scope.as_ref(), (exact, any_case, gone), progress).await
                };
                let (mut present, mut actual) = look().await?;
                // This search is costly, so it waits until it can change the verdict.
                if !present && (gone || progress.expired()) && self.probe_for_text(text, progress).await? {
                    (present, actual) = look().await?;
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
                    matches(&comparable(&title), &comparable(expected), exact),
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
                let (actual, _) = self
                    .tally(locator, if expected == 0 { Search::Any } else { Search::Best }, progress)
                    .await?;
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

    /// Whether the text is there, as the markup has it or as it is drawn, and what was read. For `gone`, a doubt counts as there.
    async fn look_for_text(
        &self,
        text: &str,
        scope: Option<&Element>,
        (exact, any_case, gone): (bool, bool, bool),
        progress: &Progress,
    ) -> Result<(bool, String)> {
        let folded = |text: &str| {
            let text = if gone { loosely_comparable(text) } else { comparable(text) };
            if any_case { text.to_lowercase() } else { text }
        };
        let mut actual = String::new();
        for as_drawn in [false, true] {
            actual = comparable(
                &self.read_scope("text", scope, Some(Reading { as_drawn, surely: !gone }), progress).await?,
            );
            if !matches(&folded(&actual), &folded(text), exact && scope.is_some()) {
                continue;
            }
            let (locator, fit) = (
                Locator::Text { value: text.to_owned() },
                if any_case { Fit::ButForCase } else { Fit::Exactly },
            );
            return Ok((!exact || scope.is_some() || self.shows(&locator, fit, progress).await?, actual));
        }
        Ok((false, actual))
    }

    /// How many match, and the first of them. Fails unless firn has seen all of the place that the locator searches.
    async fn tally(
        &self,
        locator: &Locator,
        search: Search,
        progress: &Progress,
    ) -> Result<(usize, Option<Mention>)> {
        let scope = match self.scope_of(locator, progress).await {
            // Like a ref, a locator that has been used stands for an element, which may have gone with its row.
            Err(error)
                if error.code == Code::ElementNotFound
                    && self.resolved_locators.borrow().contains(locator) =>
            {
                return self.require_seen(None, progress).await.map(|()| (0, None));
            }
            scope => scope?,
        };
        self.require_seen(scope.as_ref(), progress).await?;
        let look = async || self.search(scope.as_ref(), locator, (search, Frames::All), progress).await;
        let mut found = look().await?;
        if let (Locator::Text { value }, []) = (locator.base(), &found[..])
            && self.probe_for_text(value, progress).await?
        {
            found = look().await?;
        }
        let first = found.first().and_then(|(_, located)| located.first().cloned());
        Ok((found.iter().map(|(_, located)| located.count).sum(), first))
    }

    async fn check_hidden(&self, target: &Target, progress: &Progress) -> Result<String> {
        let claim = format!("{target} to be hidden or gone");
        let reference = match target {
            Target::Locator(locator) => {
                let (_, first) = self.tally(locator, Search::Noticeable, progress).await?;
                return judge(
                    first.is_none(),
                    claim,
                    "hidden",
                    &first.map_or(String::new(), |one| format!("visible {}", one.label())),
                );
            }
            Target::Ref(reference) => *reference,
        };
        let is_noticeable = match self.inspect(target, progress).await {
            Ok(found) => {
                return judge(
                    !found.noticeable,
                    format!("{} to be hidden", found.target.label()),
                    "hidden",
                    "visible",
                );
            }
            // A ref also ends when its element stays and changes its name.
            Err(error) if error.code == Code::StaleSnapshot => match self.referent(reference) {
                Ok((document, Referent::Element(entry))) => {
                    self.script(&document, "isHeldNoticeable", json!([entry]), progress).await?
                }
                _ => false,
            },
            Err(error) => return Err(error),
        };
        if !is_noticeable {
            self.note_lost_scope(target, progress).await;
        }
        judge(!is_noticeable, claim, "hidden", "visible, but changed")
    }

    async fn shows(&self, locator: &Locator, fit: Fit, progress: &Progress) -> Result<bool> {
        let scope = self.scope_of(locator, progress).await?;
        Ok(self
            .search(scope.as_ref(), locator, (Search::Shown, Frames::Answering), progress)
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
            let frame: FrameInspection =
                self.script(&parent, "inspectFrame", json!([owner]), progress).await?;
            found.visible &= frame.visible;
            found.noticeable &= frame.visible;
            found.hindrance = found.hindrance.or(frame.hindrance);
            document = parent;
        }
        Ok(found)
    }

    async fn check_state(&self, target: &Target, state: ElementState, progress: &Progress) -> Result<String> {
        if state == ElementState::Hidden {
            return self.check_hidden(target, progress).await;
        }
        let found = self.inspect(target, progress).await?;
        let hindrance = found.hindrance.as_deref();
        let either = |condition: bool, yes, no| if condition { yes } else { no };
        let actual = match state {
            ElementState::Visible | ElementState::Hidden => either(found.visible, "visible", "hidden"),
            ElementState::Disabled if hindrance == Some("inert") => "disabled",
            ElementState::Enabled | ElementState::Disabled => {
                either(found.disabled, "disabled", hindrance.unwrap_or("enabled"))
            }
            ElementState::Editable => either(found.editable, hindrance.unwrap_or("editable"), "not editable"),
            ElementState::Checked | ElementState::Unchecked => match found.checked.as_bool() {
                Some(checked) => either(checked, "checked", "unchecked"),
                None => either(found.checked.is_null(), "not checkable", "mixed"),
            },
        };
        let expected = format!("{state:?}").to_lowercase();
        judge(actual == expected, format!("{} to be {expected}", found.target.label()), &expected, actual)
    }
}
