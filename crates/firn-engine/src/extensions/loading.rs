//! The extensions that an agent or a run has: finding, loading and unloading them.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use firn_chromium::{EXTENSION_SCHEME, cdp};
use firn_core::duration::now_ms;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Hint, Progress, Result};
use tokio::time::Instant;

use super::worker::expect_extension;
use super::{Extension, install, read_for};
use crate::debugger::{Debugger, ExtensionDebuggers};
use crate::hidden_tab::HiddenTab;
use crate::launch::preferences::Protected;
use crate::page::{Browser, TabSet};
use crate::{debugger, navigation};

const MOST_EXTENSIONS: usize = 16;

#[derive(Default)]
struct Loaded(RefCell<Vec<Rc<Extension>>>);

/// Stores the loaded extensions, and hands their workers to the tab set and their debuggers to `debugger`.
pub(super) fn set_loaded(tabs: &TabSet, all: Vec<Rc<Extension>>) {
    tabs.set_workers(all.iter().filter_map(|extension| extension.worker()).collect());
    tabs.shared
        .get::<ExtensionDebuggers>()
        .0
        .replace(all.iter().map(|extension| extension.debugger.clone()).collect());
    tabs.shared.get::<Loaded>().0.replace(all);
}

pub fn extensions(tabs: &TabSet) -> Vec<Rc<Extension>> {
    tabs.shared
        .get::<Loaded>()
        .0
        .borrow()
        .iter()
        .filter(|extension| extension.browser.is_alive())
        .cloned()
        .collect()
}

/// Finds a loaded extension by name, id or folder. `wanted` may be omitted if only one is loaded.
pub fn extension(tabs: &TabSet, wanted: Option<&str>) -> Result<Rc<Extension>> {
    let all = extensions(tabs);
    let fits = |one: &&Rc<Extension>| {
        wanted.is_none_or(|wanted| {
            one.name.to_lowercase() == wanted.to_lowercase() || one.id == wanted || one.path.ends_with(wanted)
        })
    };
    let names = all.iter().map(|one| quote_short(&one.name)).collect::<Vec<_>>().join(", ");
    let exact = all.iter().find(|one| Some(one.name.as_str()) == wanted);
    match (exact, &all.iter().filter(fits).collect::<Vec<_>>()[..]) {
        (Some(one), _) | (None, &[one]) => Ok(one.clone()),
        _ if all.is_empty() => {
            Err(Error::new(Code::ExtensionNotFound, "you have no extension loaded", Hint::LoadExtension))
        }
        (_, []) => Err(Error::new(
            Code::ExtensionNotFound,
            format!("you have no extension {}", quote_short(wanted.unwrap_or_default())),
            format!("name one of {names}"),
        )),
        _ => Err(Error::invalid("several extensions fit", format!("name one of {names}, or give its id"))),
    }
}

/// Returns once the extension's worker, if it has one, has run. A folder that is loaded already is reloaded.
pub async fn load_extension(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    path: &Path,
    name: Option<String>,
    progress: &Progress,
) -> Result<Rc<Extension>> {
    let manifest = read_for(browser, path)?;
    let path = firn_os::files::canonicalize(path).map_err(|cause| Error::file("read", path, &cause))?;
    let loaded = extensions(tabs);
    if let Some(known) = loaded.iter().find(|one| one.path == path) {
        return known.reload(progress).await.map(|()| known.clone());
    }
    let mut taken =
        loaded.iter().filter(|one| Some(&one.name) == name.as_ref() || one.id == manifest.id(&path));
    if let Some(other) = taken.next() {
        return Err(Error::invalid(
            format!("{} has the same name or key", other.path.display()),
            "unload that first",
        ));
    }
    if loaded.len() >= MOST_EXTENSIONS {
        return Err(Error::invalid(format!("{MOST_EXTENSIONS} extensions are loaded already"), "unload one"));
    }
    navigation::require_preference(browser, Protected::DeveloperMode, progress).await?;
    let mut window = None;
    if manifest.worker.is_some() {
        // The profile keeps a worker's script, and would run that instead of the file as it is now.
        let (hidden, origin) =
            (HiddenTab::blank(tabs, browser).await?, format!("{EXTENSION_SCHEME}{}", manifest.id(&path)));
        hidden.tab.call(&hidden.tab.session, cdp::browser::clear_service_workers(&origin), progress).await?;
        window = tabs.all().is_empty().then_some(hidden);
    }
    let loaded_ms = now_ms().into();
    let arriving = expect_extension(browser).await;
    let id = install(browser, &path).await?;
    let extension = Rc::new(Extension {
        debugger: Debugger::for_extension(format!("{EXTENSION_SCHEME}{id}/"), path.clone(), browser).into(),
        id,
        name: name.unwrap_or_else(|| manifest.name.clone()),
        path,
        manifest: manifest.into(),
        browser: browser.clone(),
        owner: Rc::downgrade(tabs),
        worker: RefCell::default(),
        worker_came: tokio::sync::Notify::new(),
        changing: tokio::sync::Mutex::default(),
        watched: Cell::new(false),
        loaded_ms,
        has_failed: Cell::new(false),
        started: Instant::now().into(),
        _window: window,
    });
    extension.debugger.has_dev_server.set(extension.manifest.borrow().has_dev_server);
    // An extension that fails stays listed, so that its console can be read and a reload can fix it.
    set_loaded(tabs, [loaded, vec![extension.clone()]].concat());
    arriving.admit(&extension);
    let _alone = extension.changing.lock().await;
    extension.prove_loaded(None, progress).await.map(|()| extension.clone())
}

/// The extension's stored data stays for the next load, unless `erase` is set.
pub async fn unload_extension(
    tabs: &TabSet,
    extension: &Rc<Extension>,
    erase: bool,
    progress: &Progress,
) -> Result<()> {
    extension.watched.set(false);
    let _alone = extension.changing.lock().await;
    extension.release_pauses().await;
    // If the browser closed the extension's pages, they would be reported as having closed themselves.
    for tab in tabs.all().iter().filter(|tab| tab.url().starts_with(&extension.origin())) {
        tab.close().await;
    }
    if erase {
        extension.browser.call(cdp::extensions::uninstall(&extension.id)).await?;
    } else {
        extension.set_enabled(false, progress).await?;
    }
    set_loaded(tabs, extensions(tabs).into_iter().filter(|other| !Rc::ptr_eq(other, extension)).collect());
    tabs.all().iter().for_each(|tab| debugger::arm_debuggers(tab));
    Ok(())
}
