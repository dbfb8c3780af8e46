//! Waiting for the page, and asserting on it. An assertion is retried until its deadline, and then fails.

use std::time::Duration;

use firn_core::duration::Span;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};

use firn_engine::expect::{ElementState, Expectation};
use serde_json::{Value, json};

use crate::command::{Command, Context, Output, Said, arguments};

/// Empty text is in every page, so a check for it could never fail.
pub(crate) fn require_text(text: &str) -> Result<()> {
    if text.trim().is_empty() {
        Err(Error::invalid("the text is empty", "give the text to look for"))
    } else {
        Ok(())
    }
}

fn require_findable(target: &Target) -> Result<()> {
    if let Target::Locator(locator) = target { locator.require_known_roles() } else { Ok(()) }
}

async fn verify(expectation: Expectation<'_>, context: &Context<'_>) -> Result<Said> {
    Ok(verified(&context.tab()?.expect(&expectation, context.progress).await?))
}

pub(crate) fn verified(claim: &str) -> Said {
    Said { text: format!("verified {claim}"), data: json!({"passed": true}) }
}

fn span_and_no_target<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<Span>, D::Error> {
    let given: Value = serde::Deserialize::deserialize(input)?;
    if given
        .as_str()
        .is_some_and(|text| text.starts_with(|first: char| first.is_alphabetic() || first == '@'))
    {
        let hint = "write firn wait --text TEXT, or firn verify-state TARGET visible";
        return Err(serde::de::Error::custom(format!("wait takes a duration{}{hint}", firn_core::HINT_MARK)));
    }
    serde_json::from_value(given).map_err(serde::de::Error::custom)
}

/// Adds what has changed since the last reply, so that no snapshot need follow.
async fn after_waiting(summary: String, mut data: Value, context: &Context<'_>) -> Result<Said> {
    let tab = context.tab()?;
    context.progress.renew();
    let lines =
        tab.changes_while_waiting(context.reporting.report, context.progress).await.unwrap_or_default();
    if !lines.is_empty() {
        data["lines"] = json!(lines);
    }
    Ok(Said { text: [vec![summary], lines].concat().join("\n"), data })
}

arguments! {
    /// Wait for text to appear or go, or else for a time. The reply says what has changed.
    Wait {
        /// With --text, how long to wait at most (30s). Alone, how long to sleep (1s).
        #[serde(default, deserialize_with = "span_and_no_target")]
        seconds: Option<Span>,
        /// The text to wait for.
        text: Option<String>,
        /// Wait until the text is gone.
        #[serde(default)]
        gone: bool,
        /// It must be the whole text of an element.
        #[serde(default)]
        exact: bool,
        /// Upper and lower case are the same.
        #[serde(default)]
        ignore_case: bool,
    }
}

impl Command for Wait {
    const SPEC: Spec =
        Spec::new::<Self>("wait", Needs::Tab, Effect::Read).positional(&["seconds"]).timeout_seconds(30);

    fn check(&self, _: &Caller) -> Result<()> {
        match &self.text {
            None if self.gone || self.exact => {
                Err(Error::invalid("--gone and --exact are about --text", "add --text"))
            }
            text => text.as_deref().map_or(Ok(()), require_text),
        }
    }

    fn timeout(&self) -> Option<Duration> {
        self.seconds.filter(|_| self.text.is_some()).map(|span| span.0)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let Some(text) = &self.text else {
            let span = self.seconds.unwrap_or(Span(Duration::from_secs(1)));
            tokio::time::sleep(span.0).await;
            return after_waiting(
                format!("waited {span}"),
                json!({"seconds": span.0.as_secs_f64()}),
                context,
            )
            .await;
        };
        let expectation = Expectation::Text {
            text,
            exact: self.exact,
            within: None,
            gone: self.gone,
            any_case: self.ignore_case,
        };
        let seen =
            context.tab()?.expect(&expectation, context.progress).await.map_err(|error| {
                match error.code {
                    Code::AssertionFailed => Error { code: Code::Timeout, ..error },
                    _ => error,
                }
            })?;
        let data = json!({"text": text, "state": if self.gone { "hidden" } else { "visible" }});
        after_waiting(format!("found {seen}"), data, context).await
    }
}

arguments! {
    /// Wait until the page has made no request for half a second.
    WaitNetwork {}
}

impl Command for WaitNetwork {
    const SPEC: Spec = Spec::new::<Self>("wait-network", Needs::Tab, Effect::Read).timeout_seconds(30);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        context.tab()?.wait_for_idle_network(context.progress).await?;
        after_waiting("the network is idle".into(), json!({"network_idle": true}), context).await
    }
}

arguments! {
    /// Assert that text is visible.
    VerifyText {
        /// Runs of white space count as one space.
        text: String,
        /// It must be the whole text of an element.
        #[serde(default)]
        exact: bool,
        /// Look only in this element.
        #[serde(rename = "in")]
        within: Option<Target>,
        /// Assert that it is not visible instead.
        #[serde(default)]
        gone: bool,
        /// Upper and lower case are the same.
        #[serde(default)]
        ignore_case: bool,
    }
}

impl Command for VerifyText {
    const SPEC: Spec = Spec::new::<Self>("verify-text", Needs::Tab, Effect::Read).positional(&["text"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.exact && self.within.is_some() { Ok(()) } else { require_text(&self.text) }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        verify(
            Expectation::Text {
                text: &self.text,
                exact: self.exact,
                within: self.within.as_ref(),
                gone: self.gone,
                any_case: self.ignore_case,
            },
            context,
        )
        .await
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
    const SPEC: Spec =
        Spec::new::<Self>("verify-visible", Needs::Tab, Effect::Read).positional(&["role", "name"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        verify(Expectation::Visible { role: &self.role, name: &self.name }, context).await
    }
}

macro_rules! verify_property {
    ($(#[$meta:meta])* $type:ident, $name:literal, $property:ident) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// A part of it.
                expected: String,
                /// It must be all of it.
                #[serde(default)]
                exact: bool,
            }
        }

        impl Command for $type {
            const SPEC: Spec = Spec::new::<Self>($name, Needs::Tab, Effect::Read).positional(&["expected"]);

            fn check(&self, _: &Caller) -> Result<()> {
                if self.exact { Ok(()) } else { require_text(&self.expected) }
            }

            async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
                verify(Expectation::$property { expected: &self.expected, exact: self.exact }, context).await
            }
        }
    };
}

verify_property!(
    /// Assert on the tab's URL.
    VerifyUrl, "verify-url", Url
);
verify_property!(
    /// Assert on the page's title.
    VerifyTitle, "verify-title", Title
);

arguments! {
    /// Assert an element's state. One that is gone counts as hidden.
    VerifyState {
        /// A ref or locator.
        target: Target,
        /// The state it must be in.
        state: ElementState,
        /// With visible and a locator: one of several matches will do.
        #[serde(default)]
        any: bool,
    }
}

impl Command for VerifyState {
    const SPEC: Spec =
        Spec::new::<Self>("verify-state", Needs::Tab, Effect::Read).positional(&["target", "state"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if matches!(self.state, ElementState::Hidden) { require_findable(&self.target) } else { Ok(()) }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let expectation = match (&self.target, self.state, self.any) {
            (target, state, false) => Expectation::State { target, state },
            (Target::Locator(locator), ElementState::Visible, true) => Expectation::AnyVisible { locator },
            _ => return Err(Error::invalid("--any is only for a locator and visible", "leave it out")),
        };
        verify(expectation, context).await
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
    const SPEC: Spec =
        Spec::new::<Self>("verify-value", Needs::Tab, Effect::Read).positional(&["target", "expected"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        verify(Expectation::Value { target: &self.target, expected: &self.expected }, context).await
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
    const SPEC: Spec =
        Spec::new::<Self>("verify-count", Needs::Tab, Effect::Read).positional(&["target", "expected"]);

    fn check(&self, _: &Caller) -> Result<()> {
        require_findable(&self.target)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let Target::Locator(locator) = &self.target else {
            return Err(Error::invalid("a ref names one element", "give a locator, such as role=row"));
        };
        verify(Expectation::Count { locator, expected: self.expected as usize }, context).await
    }
}

arguments! {
    /// Assert that your tabs and extensions have had no uncaught error, logged error or failed load so far.
    VerifyErrors {
        /// Allow this many.
        most: Option<u32>,
        /// Count only those of this extension since its load: its worker, pages and content scripts.
        extension: Option<String>,
    }
}

impl Command for VerifyErrors {
    const SPEC: Spec = Spec::new::<Self>("verify-errors", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let extension = match &self.extension {
            Some(name) => Some(context.tabs.extension(Some(name))?),
            None if context.tabs.workers().is_empty() => context.tab().map(|_| None)?,
            None => None,
        };
        let most = self.most.unwrap_or_default() as usize;
        Ok(verified(&context.tabs.expect_errors(most, extension.as_deref(), context.progress).await?))
    }
}
