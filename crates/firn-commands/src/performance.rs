//! Recording a performance trace, and asking DevTools' engine about it.

use std::path::{Path, PathBuf};

use firn_core::Hint;
use firn_core::packs::TRACE_ENGINE;
use firn_core::text::inert_line;
use firn_engine::audits::Question;
use firn_engine::capture;
use firn_engine::capture::ProfileOptions;

use super::*;

const DEFAULT_NAME: &str = "performance.json.gz";

async fn analyse(trace: &Path, question: Question, context: &Context<'_>) -> Result<TraceReport> {
    let browser = context.browser.clone().map_or_else(|| context.tab().map(|tab| tab.browser()), Ok)?;
    audits::analyse(
        context.tabs,
        &browser,
        TRACE_ENGINE.require(context.home)?,
        trace,
        &question,
        context.progress,
    )
    .await
}

async fn finish(path: &Path, overwrite: bool, context: &Context<'_>) -> Result<TraceReport> {
    context.progress.renew();
    capture::stop_profile(context.tab()?, path, overwrite, context.progress).await?;
    capture::last_profile(context.tabs).replace(Some(path.to_owned()));
    conditions::conditions(context.tabs)
        .summary()
        .into_iter()
        .for_each(|summary| context.tabs.notify(Notice::InEffect { summary }));
    let saved = format!("saved {}", path.display());
    let report = analyse(path, Question::default(), context)
        .await
        .map_err(|error| error.within(format!("{saved}, but")))?;
    Ok(TraceReport { text: format!("{}\n{}", report.text, inert_line(&saved)), ..report })
}

fn trace_or_last(given: Option<&Path>, context: &Context<'_>) -> Result<PathBuf> {
    let found = given
        .map(|path| context.input(path))
        .transpose()?
        .or_else(|| capture::last_profile(context.tabs).borrow().clone());
    found.ok_or_else(|| {
        Error::new(Code::RecordingState, "you have no performance trace yet", Hint::RecordTrace)
    })
}

impl Handler for Perf {
    async fn run(self, context: &Context<'_>) -> Result<TraceReport> {
        let path = context.artifact(self.path.as_deref(), DEFAULT_NAME)?;
        TRACE_ENGINE.require(context.home).and(firn_os::files::check_writable(&path, self.overwrite))?;
        let options =
            ProfileOptions { reload: true, ignore_cache: self.ignore_cache, detailed: self.detailed };
        capture::start_profile(context.tab()?, options, context.progress).await?;
        finish(&path, self.overwrite, context).await
    }
}

impl Handler for PerfStart {
    async fn run(self, context: &Context<'_>) -> Result<RecordingStarted> {
        let (tab, options) = (
            context.tab()?,
            ProfileOptions { reload: self.reload, ignore_cache: self.ignore_cache, detailed: self.detailed },
        );
        capture::start_profile(tab, options, context.progress).await?;
        Ok(RecordingStarted { recording: true, width: None, height: None, tab: tab.id() })
    }
}

impl Handler for PerfStop {
    async fn run(self, context: &Context<'_>) -> Result<TraceReport> {
        finish(&context.artifact(self.path.as_deref(), DEFAULT_NAME)?, self.overwrite, context).await
    }
}

impl Handler for PerfReport {
    async fn run(self, context: &Context<'_>) -> Result<TraceReport> {
        analyse(&trace_or_last(self.path.as_deref(), context)?, Question::default(), context).await
    }
}

impl Handler for PerfInsight {
    async fn run(self, context: &Context<'_>) -> Result<TraceReport> {
        analyse(
            &trace_or_last(self.path.as_deref(), context)?,
            Question { insight: Some(self.name), set: self.set },
            context,
        )
        .await
    }
}
