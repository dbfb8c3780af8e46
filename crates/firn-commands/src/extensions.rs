//! Loading and using unpacked extensions.

use firn_engine::extensions::{Extension, Trigger, check_folder};
use firn_engine::{debugger, extensions};
use firn_protocol::changes::Navigated;
use serde_json::Value;

use super::*;
use crate::navigation::go_in_new_tab;
use crate::seeing::bounded;

pub(crate) fn state_of(verb: &'static str, extension: &Extension) -> ExtensionState {
    let paused = extension.worker().and_then(|worker| debugger::pause(&worker)).map(|stop| stop.report());
    ExtensionState {
        extension: extension.identity(),
        paused,
        main_page: extension.main_page(),
        warnings: None,
        verb,
    }
}

impl Handler for ExtensionLoad {
    fn check(&self, caller: &Caller) -> Result<()> {
        check_folder(&firn_os::path_policy::whole(caller, &self.path)?)
    }

    async fn run(self, context: &Context<'_>) -> Result<ExtensionState> {
        let path = context.input(&self.path)?;
        let loaded =
            extensions::load_extension(context.tabs, context.browser()?, &path, self.name, context.progress)
                .await;
        // Watch even an extension that failed to start, since the next save may fix it.
        let watched = extensions::extensions(context.tabs)
            .into_iter()
            .filter(|one| self.watch && firn_os::files::is_same_file(&one.path, &path));
        watched.for_each(|extension| extension.watch());
        let extension = loaded?;
        let warnings = if self.warnings { Some(extension.complaints(context.progress).await?) } else { None };
        Ok(ExtensionState { warnings, ..state_of("loaded ", &extension) })
    }
}

impl Handler for ListExtensions {
    async fn run(self, context: &Context<'_>) -> Result<ExtensionList> {
        Ok(ExtensionList {
            extensions: extensions::extensions(context.tabs)
                .iter()
                .map(|extension| extension.identity())
                .collect(),
        })
    }
}

impl Handler for ExtensionReload {
    async fn run(self, context: &Context<'_>) -> Result<ExtensionState> {
        let extension = extensions::extension(context.tabs, self.name.as_deref())?;
        extension.reload(context.progress).await.map(|()| state_of("reloaded ", &extension))
    }
}

impl Handler for ExtensionUnload {
    async fn run(self, context: &Context<'_>) -> Result<ExtensionUnloaded> {
        let extension = extensions::extension(context.tabs, self.name.as_deref())?;
        extensions::unload_extension(context.tabs, &extension, self.erase, context.progress).await?;
        Ok(ExtensionUnloaded {
            unloaded: extension.id.clone(),
            erased: self.erase,
            name: extension.name.clone(),
        })
    }
}

impl Handler for ExtensionOpen {
    async fn run(self, context: &Context<'_>) -> Result<Navigated> {
        let url = extensions::extension(context.tabs, self.name.as_deref())?.page_url(&self.page)?;
        if self.here && context.tab().is_ok() {
            return crate::navigation::load(Destination::Url(&url), None, false, context).await;
        }
        go_in_new_tab(&url, context).await
    }
}

async fn trigger(name: Option<&str>, what: Trigger<'_>, context: &Context<'_>) -> Result<ActionClicked> {
    let extension = extensions::extension(context.tabs, name)?;
    extension.trigger(what, context.tabs, context.tab()?, &context.reporting, context.progress).await
}

impl Handler for ExtensionAction {
    async fn run(self, context: &Context<'_>) -> Result<ActionClicked> {
        trigger(self.name.as_deref(), Trigger::Action, context).await
    }
}

impl Handler for ExtensionPanel {
    async fn run(self, context: &Context<'_>) -> Result<ActionClicked> {
        trigger(self.name.as_deref(), Trigger::Panel, context).await
    }
}

impl Handler for ExtensionCommand {
    async fn run(self, context: &Context<'_>) -> Result<ActionClicked> {
        trigger(self.name.as_deref(), Trigger::Command(&self.command), context).await
    }
}

impl Handler for ExtensionMenu {
    async fn run(self, context: &Context<'_>) -> Result<ActionClicked> {
        trigger(self.name.as_deref(), Trigger::Menu(&self), context).await
    }
}

impl Handler for ExtensionPermissions {
    async fn run(self, context: &Context<'_>) -> Result<PromptsAnswered> {
        extensions::extension(context.tabs, self.name.as_deref())?
            .answer_prompts(self.answer, context.tabs, context.progress)
            .await
    }
}

impl Handler for ExtensionStorage {
    async fn run(self, context: &Context<'_>) -> Result<ExtensionItems> {
        let extension = extensions::extension(context.tabs, self.name.as_deref())?;
        let mut items: Value = extension
            .storage(self.area, self.clear, &self.remove, self.set.as_ref(), context.progress)
            .await?
            .into();
        if let Some(key) = &self.key {
            let missing = || {
                Error::new(
                    Code::RecordNotFound,
                    format!("its {} storage has no key {}", self.area, quote_short(key)),
                    "leave --key out to see them all",
                )
            };
            items = json!({key: items.get(key).ok_or_else(missing)?});
        }
        let json = if self.reveal { items.to_string() } else { redact::body(&items.to_string()) };
        let items = serde_json::from_str(&json).unwrap_or_default();
        let (json, dropped) = bounded(json, self.all);
        Ok(ExtensionItems { area: self.area, items, json, dropped })
    }
}

impl Handler for ExtensionWorker {
    async fn run(self, context: &Context<'_>) -> Result<ExtensionState> {
        let extension = extensions::extension(context.tabs, self.name.as_deref())?;
        match self.action {
            WorkerAction::Stop => extension.stop_worker(context.progress).await?,
            WorkerAction::Start => extension.start_worker(context.progress).await?,
        }
        Ok(state_of("", &extension))
    }
}
