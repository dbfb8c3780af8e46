//! Recording a performance trace, and asking DevTools' engine about it.

use std::path::{Path, PathBuf};

use firn_core::packs::TRACE_ENGINE;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::inert_line;
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::audits::Question;
use firn_engine::recording::ProfileOptions;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments, require_extension};
use crate::recording::to_file;

const DEFAULT_NAME: &str = "performance.json.gz";

fn require_trace_name(path: Option<&PathBuf>) -> Result<()> {
    require_extension(path, "a performance trace", &["json", "gz"])
}

async fn analyse(trace: &Path, question: Question, context: &Context<'_>) -> Result<Said> {
    let browser = context.browser.clone().map_or_else(|| context.tab().map(|tab| tab.browser()), Ok)?;
    let mut analysis = context
        .tabs
        .analyse(&browser, TRACE_ENGINE.require(context.home)?, trace, &question, context.progress)
        .await?;
    analysis.data["path"] = json!(trace);
    Ok(Said { text: analysis.text, data: analysis.data })
}

async fn finish(path: &Path, overwrite: bool, context: &Context<'_>) -> Result<Said> {
    context.progress.renew();
    context.tab()?.stop_profile(path, overwrite, context.progress).await?;
    context.tabs.last_profile.replace(Some(path.to_owned()));
    context.tabs.conditions().summary().into_iter().for_each(|summary| context.tabs.notify(summary));
    let saved = format!("saved {}", path.display());
    let report = analyse(path, Question::default(), context)
        .await
        .map_err(|error| error.within(format!("{saved}, but")))?;
    Ok(Said { text: format!("{}\n{}", report.text, inert_line(&saved)), ..report })
}

/// Declares a command's own arguments, then those that say how to record.
macro_rules! recording {
    ($(#[$meta:meta])* $name:ident { $($fields:tt)* }) => {
        arguments! {
            $(#[$meta])*
            $name {
                $($fields)*
                /// Load everything from the server.
                #[serde(default)]
                ignore_cache: bool,
                /// Also record scripts' text and selectors' cost, which three insights need. It slows the page.
                #[serde(default)]
                detailed: bool,
            }
        }
    };
}

recording! {
    /// Load the page again under a performance trace, and report its LCP, CLS, long tasks and insights.
    Perf {
        /// A .json or .json.gz file for DevTools; the default is a new one in firn's artifacts folder.
        path: Option<PathBuf>,
        /// Replace the file if it exists.
        #[serde(default)]
        overwrite: bool,
    }
}

impl Command for Perf {
    const SPEC: Spec =
        Spec::new::<Self>("perf", Needs::Tab, Effect::Navigate).positional(&["path"]).timeout_seconds(120);

    fn check(&self, _: &Caller) -> Result<()> {
        require_trace_name(self.path.as_ref())
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let path = context.artifact(self.path.as_deref(), DEFAULT_NAME)?;
        TRACE_ENGINE.require(context.home).and(firn_os::files::check_writable(&path, self.overwrite))?;
        let options =
            ProfileOptions { reload: true, ignore_cache: self.ignore_cache, detailed: self.detailed };
        context.tab()?.start_profile(options, context.progress).await?;
        finish(&path, self.overwrite, context).await
    }
}

recording! {
    /// Begin a performance trace of the tab, to measure what you do next. Clicks and keys give an INP.
    PerfStart {
        /// Also load the page again.
        #[serde(default)]
        reload: bool,
    }
}

impl Command for PerfStart {
    const SPEC: Spec = Spec::new::<Self>("perf-start", Needs::AnyTab, Effect::Navigate);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (tab, options) = (
            context.tab()?,
            ProfileOptions { reload: self.reload, ignore_cache: self.ignore_cache, detailed: self.detailed },
        );
        tab.start_profile(options, context.progress).await?;
        Ok(Said { text: format!("recording {}", tab.id()), data: json!({"recording": true}) })
    }
}

to_file!(
    /// End the performance trace, save it as .json or .json.gz, and report on it.
    PerfStop
);

impl Command for PerfStop {
    const SPEC: Spec =
        Spec::new::<Self>("perf-stop", Needs::Tab, Effect::File).positional(&["path"]).timeout_seconds(120);

    fn check(&self, _: &Caller) -> Result<()> {
        require_trace_name(self.path.as_ref())
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        finish(&context.artifact(self.path.as_deref(), DEFAULT_NAME)?, self.overwrite, context).await
    }
}

fn trace_or_last(given: Option<&Path>, context: &Context<'_>) -> Result<PathBuf> {
    let found = given
        .map(|path| context.input(path))
        .transpose()?
        .or_else(|| context.tabs.last_profile.borrow().clone());
    found.ok_or_else(|| {
        Error::new(
            Code::RecordingState,
            "you have no performance trace yet",
            "run firn perf, or name a trace file",
        )
    })
}

arguments! {
    /// Report on a saved performance trace, from firn, DevTools or another tool.
    PerfReport {
        /// A file of up to 500 MB; the default is your last trace.
        path: Option<PathBuf>,
    }
}

impl Command for PerfReport {
    const SPEC: Spec = Spec::new::<Self>("perf-report", Needs::Browser, Effect::Read)
        .positional(&["path"])
        .timeout_seconds(120);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        analyse(&trace_or_last(self.path.as_deref(), context)?, Question::default(), context).await
    }
}

arguments! {
    /// Explain one insight of a performance trace: the evidence, the saving, and what to do.
    PerfInsight {
        /// Such as LCPBreakdown, CLSCulprits or RenderBlocking.
        name: String,
        /// The default is your last trace.
        path: Option<PathBuf>,
        /// The part of the trace, such as NAVIGATION_0; the default is the last.
        set: Option<String>,
    }
}

impl Command for PerfInsight {
    const SPEC: Spec = Spec::new::<Self>("perf-insight", Needs::Browser, Effect::Read)
        .positional(&["name", "path"])
        .timeout_seconds(120);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        analyse(
            &trace_or_last(self.path.as_deref(), context)?,
            Question { insight: Some(self.name), set: self.set },
            context,
        )
        .await
    }
}
