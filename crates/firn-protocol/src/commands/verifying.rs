//! Waiting for the page, and asserting on it. An assertion is retried until its deadline, and then fails.

use std::time::Duration;

use firn_core::duration::Span;

use super::*;
use crate::history::WAIT_MS;
use crate::steps::{Locator, Number};

/// Refuses empty text, which is in every page, so that a check for it could never fail.
pub fn require_text(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        Err(Error::invalid("the text is empty", "give the text to look for"))
    } else {
        Ok(())
    }
}

pub(super) fn require_findable(target: &Target) -> Result<()> {
    if let Target::Locator(locator) = target { locator.require_known_roles() } else { Ok(()) }
}

fn span_and_no_target<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Span>, D::Error> {
    let given: Value = serde::Deserialize::deserialize(input)?;
    if given
        .as_str()
        .is_some_and(|text| text.starts_with(|first: char| first.is_alphabetic() || first == '@'))
    {
        let hint = "write firn wait --text TEXT, or firn verify-state TARGET visible";
        return Err(Error::invalid("wait takes a duration", hint).into_serde());
    }
    serde_json::from_value(given).map_err(serde::de::Error::custom)
}

arguments! {
    /// Wait for text to appear or go, or else for a time. The reply says what has changed.
    #[derive(Default)]
    Wait {
        /// With --text, how long to wait at most (30s). Alone, how long to sleep (1s).
        #[serde(default, deserialize_with = "span_and_no_target")]
        seconds: Option<Span>,
        /// The text to wait for.
        text: Option<String>,
        /// Wait until the text is gone.
        gone: bool,
        /// It must be the whole text of an element.
        exact: bool,
        /// Upper and lower case are the same.
        ignore_case: bool,
    }
}

impl Command for Wait {
    type Output = Waited;
    const SPEC: Spec = Spec::new::<Self>("wait", Needs::Tab, Effect::Assert)
        .positional(&["seconds"])
        .timeout_seconds(30)
        .within_own_tabs()
        .example("--text Loading --gone");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let Some(text) = self.text.clone().or(recording.awaited.map(str::to_owned)) else {
            return recording.omit(Omission::NothingAwaited);
        };
        let Self { gone, exact, ignore_case, .. } = *self;
        let mut steps = VerifyText { text, gone, exact, ignore_case, within: None }.steps(recording);
        steps.iter_mut().for_each(|step| step.set_timeout(WAIT_MS));
        steps
    }

    fn check(&self, _: &Caller) -> Result<()> {
        match &self.text {
            None if self.gone || self.exact => {
                Err(Error::invalid("--gone and --exact are about --text", "add --text"))
            }
            text => text.as_deref().map_or(Ok(()), require_text),
        }
    }

    fn claims_absence(&self) -> bool {
        self.gone
    }

    fn observes_page(&self) -> bool {
        self.text.is_some()
    }

    fn timeout(&self) -> Option<Duration> {
        self.seconds.filter(|_| self.text.is_some()).map(|span| span.0)
    }
}

arguments! {
    /// Wait until the page has made no request for half a second.
    WaitNetwork {}
}

impl Command for WaitNetwork {
    type Output = Waited;
    const SPEC: Spec =
        Spec::new::<Self>("wait-network", Needs::Tab, Effect::Assert).timeout_seconds(30).within_own_tabs();

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        Wait::default().steps(recording)
    }

    fn observes_page(&self) -> bool {
        false
    }
}

arguments! {
    /// Assert that text is visible.
    #[derive(Default)]
    VerifyText {
        /// Runs of white space count as one space.
        text: String,
        /// It must be the whole text of an element.
        exact: bool,
        /// Look only in this element.
        #[serde(rename = "in")]
        within: Option<Target>,
        /// Assert that it is not visible instead.
        gone: bool,
        /// Upper and lower case are the same.
        ignore_case: bool,
    }
}

impl Command for VerifyText {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-text", Needs::Tab, Effect::Assert)
        .positional(&["text"])
        .within_own_tabs()
        .example(r#""Thank you""#);

    fn asserted_text(&self) -> Option<&str> {
        Some(&self.text)
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let text = Some(recording.asserted(&self.text));
        let (shown, gone) = if self.gone { (None, text) } else { (text, None) };
        let locator = recording.optional(&self.within);
        vec![step!(Assert {
            locator: locator,
            text: shown,
            no_text: gone,
            exact: self.exact,
            ignore_case: self.ignore_case
        })]
    }

    fn check(&self, _: &Caller) -> Result<()> {
        if self.exact && self.within.is_some() { Ok(()) } else { require_text(&self.text) }
    }

    fn claims_absence(&self) -> bool {
        self.gone
    }
}

arguments! {
    /// Assert that an element with this role and name is visible.
    VerifyVisible {
        /// Such as button.
        role: String,
        /// Its whole name.
        name: String,
    }
}

impl Command for VerifyVisible {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-visible", Needs::Tab, Effect::Assert)
        .positional(&["role", "name"])
        .within_own_tabs()
        .example("button Save");

    fn steps(&self, _: &mut Recording) -> Vec<Step> {
        let locator = Locator {
            role: Some(self.role.to_lowercase()),
            name: Some(self.name.clone()),
            ..Locator::default()
        };
        vec![step!(Assert { locator: locator, state: ElementState::Visible, any: true })]
    }
}

macro_rules! verify_property {
    ($(#[$meta:meta])* $type:ident, $name:literal, $example:literal, $property:ident) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// A part of it.
                expected: String,
                /// It must be all of it.
                exact: bool,
            }
        }

        impl Command for $type {
            type Output = Verified;
            const SPEC: Spec =
                Spec::new::<Self>($name, Needs::Tab, Effect::Assert).positional(&["expected"]).within_own_tabs().example($example);

            fn check(&self, _: &Caller) -> Result<()> {
                if self.exact { Ok(()) } else { require_text(&self.expected) }
            }

            fn steps(&self, recording: &mut Recording) -> Vec<Step> {
                vec![step!(Assert { $property: recording.asserted(&self.expected), exact: self.exact })]
            }
        }
    };
}

verify_property!(
    /// Assert on the tab's URL.
    VerifyUrl, "verify-url", "/orders", url
);
verify_property!(
    /// Assert on the page's title.
    VerifyTitle, "verify-title", r#""Lamp shop""#, title
);

arguments! {
    /// Assert an element's state. One that is gone counts as hidden.
    VerifyState {
        /// A ref or locator.
        target: Target,
        /// The state it must be in.
        state: ElementState,
        /// With visible and a locator: one of several matches will do.
        any: bool,
    }
}

impl Command for VerifyState {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-state", Needs::Tab, Effect::Assert)
        .positional(&["target", "state"])
        .within_own_tabs()
        .example("label=Terms checked");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        vec![step!(Assert { locator: recording.locator(&self.target), state: self.state, any: self.any })]
    }

    fn check(&self, _: &Caller) -> Result<()> {
        if matches!(self.state, ElementState::Hidden) { require_findable(&self.target) } else { Ok(()) }
    }

    fn claims_absence(&self) -> bool {
        self.state == ElementState::Hidden
    }
}

arguments! {
    /// Assert a field's whole value. For a select, its option's label will do too.
    VerifyValue {
        /// A ref or locator.
        target: Target,
        /// The value.
        expected: String,
    }
}

impl Command for VerifyValue {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-value", Needs::Tab, Effect::Assert)
        .positional(&["target", "expected"])
        .within_own_tabs()
        .example("label=Name Ada");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        recording.logs_in = false;
        let value = recording.entered(Some(&self.target), &self.expected);
        vec![step!(Assert { locator: recording.locator(&self.target), value: value })]
    }
}

arguments! {
    /// Assert how many elements a locator finds.
    VerifyCount {
        /// A locator. css= and testid= also find what is hidden.
        target: Target,
        /// The number.
        expected: u32,
    }
}

impl Command for VerifyCount {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-count", Needs::Tab, Effect::Assert)
        .positional(&["target", "expected"])
        .within_own_tabs()
        .example("role=listitem 3");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        vec![step!(Assert { locator: recording.locator(&self.target), count: Number::Whole(self.expected) })]
    }

    fn check(&self, _: &Caller) -> Result<()> {
        require_findable(&self.target)
    }

    fn claims_absence(&self) -> bool {
        self.expected == 0
    }
}

arguments! {
    /// Assert that your tabs and extensions have had no uncaught error, logged error or failed load so far.
    #[derive(Default)]
    VerifyErrors {
        /// Allow this many.
        most: Option<u32>,
        /// Count only those of this extension since its load: its worker, pages and content scripts.
        extension: Option<String>,
    }
}

impl Command for VerifyErrors {
    type Output = Verified;
    const SPEC: Spec = Spec::new::<Self>("verify-errors", Needs::Nothing, Effect::Assert).within_own_tabs();

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        match self.extension {
            Some(_) => recording.omit(Omission::NoStep),
            None => vec![step!(Assert { console_errors: self.most.unwrap_or_default() })],
        }
    }
}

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
    Focused,
}

firn_core::display_as_serialized!(ElementState);

results! {
    Verified { passed: bool, #[serde(skip)] claim: String } => "verified {claim}";
    Waited {
        #[serde(flatten)] condition: WaitCondition,
        /// What has changed since the last reply.
        #[serde(default, skip_serializing_if = "Vec::is_empty")] lines: Vec<String>,
        #[serde(skip)] summary: String,
    } => "{summary}{}", String::from_iter(lines.iter().map(|line| format!("\n{line}")));
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum WaitCondition {
    Time { seconds: f64 },
    Text { text: String, state: ElementState },
    Network { network_idle: bool },
}

impl Verified {
    pub fn of(claim: String) -> Self {
        Self { passed: true, claim }
    }
}
