//! Waiting for the page, and asserting on it. An assertion is retried until its deadline, and then fails.

use std::time::Duration;

use firn_core::duration::Span;
use firn_core::target::{Locator, Target};
use firn_engine::expect::Expectation;
use firn_engine::{expect, extensions, snapshot};

use super::*;

pub(crate) async fn verify(expectation: Expectation<'_>, context: &Context<'_>) -> Result<Verified> {
    expect::expect(context.tab()?, &expectation, context.progress).await.map(Verified::of)
}

/// The reply to a wait, with the snapshot diff since the last reply, so that no snapshot need follow.
async fn after_waiting(summary: String, condition: WaitCondition, context: &Context<'_>) -> Result<Waited> {
    let tab = context.tab()?;
    context.progress.renew();
    let lines = snapshot::changes_while_waiting(tab, context.reporting.report, context.progress)
        .await
        .unwrap_or_default();
    Ok(Waited { condition, lines, summary })
}

impl Handler for Wait {
    async fn run(self, context: &Context<'_>) -> Result<Waited> {
        let Some(text) = &self.text else {
            let span = self.seconds.unwrap_or(Span(Duration::from_secs(1)));
            tokio::time::sleep(span.0).await;
            return after_waiting(
                format!("waited {span}"),
                WaitCondition::Time { seconds: span.0.as_secs_f64() },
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
            expect::expect(context.tab()?, &expectation, context.progress).await.map_err(
                |error| match error.code {
                    Code::AssertionFailed => Error { code: Code::Timeout, ..error },
                    _ => error,
                },
            )?;
        let state = if self.gone { ElementState::Hidden } else { ElementState::Visible };
        after_waiting(format!("found {seen}"), WaitCondition::Text { text: text.clone(), state }, context)
            .await
    }
}

impl Handler for WaitNetwork {
    async fn run(self, context: &Context<'_>) -> Result<Waited> {
        actions::wait_for_idle_network(context.tab()?, context.progress).await?;
        after_waiting("the network is idle".into(), WaitCondition::Network { network_idle: true }, context)
            .await
    }
}

impl Handler for VerifyText {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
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

impl Handler for VerifyState {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
        let expectation = match (&self.target, self.state, self.any) {
            (target, state, false) => Expectation::State { target, state },
            (Target::Locator(locator), ElementState::Visible, true) => Expectation::AnyVisible { locator },
            _ => return Err(Error::invalid("--any is only for a locator and visible", "leave it out")),
        };
        verify(expectation, context).await
    }
}

fn for_several(target: &Target) -> Result<&Locator> {
    match target {
        Target::Locator(locator) => Ok(locator),
        Target::Ref(_) => Err(Error::invalid("a ref names one element", "give a locator, such as role=row")),
    }
}

impl Handler for VerifyCount {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
        verify(
            Expectation::Count { locator: for_several(&self.target)?, expected: self.expected as usize },
            context,
        )
        .await
    }
}

impl Handler for VerifyTexts {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
        let (tab, locator) = (context.tab()?, for_several(&self.target)?);
        checks::expect_texts(tab, locator, &self.texts, self.exact, context.progress).await.map(Verified::of)
    }
}

impl Handler for VerifyErrors {
    async fn run(self, context: &Context<'_>) -> Result<Verified> {
        let extension = match &self.extension {
            Some(name) => Some(extensions::extension(context.tabs, Some(name))?),
            None if context.tabs.workers().is_empty() => context.tab().map(|_| None)?,
            None => None,
        };
        let most = self.most.unwrap_or_default() as usize;
        checks::expect_errors(context.tabs, most, extension.as_deref(), context.progress)
            .await
            .map(Verified::of)
    }
}
