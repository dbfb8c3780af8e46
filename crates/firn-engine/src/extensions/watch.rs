//! Reloading an extension when its files are saved.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::{Duration, Instant};

use firn_chromium::EXTENSION_SCHEME;
use firn_core::Progress;
use firn_os::files::fingerprint;
use firn_protocol::Notice;

use super::Extension;
use super::manifest::Manifest;
use super::worker::extension_of;
use crate::navigation;
use crate::page::Tab;

const INTERVAL: Duration = Duration::from_millis(200);
/// How long a folder may stay without its manifest before that is reported.
const BUILD_LIMIT: Duration = Duration::from_secs(60);
const RELOAD_LIMIT: Duration = Duration::from_secs(30);

/// The browser itself writes `_metadata`, and editors keep their scratch files under dots and tildes.
fn matters(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    !(name.starts_with('.') || name.ends_with('~') || name == "node_modules" || name == "_metadata")
}

impl Extension {
    pub fn watch(self: &Rc<Self>) {
        if !self.watched.replace(true) {
            tokio::task::spawn_local(follow(
                Rc::downgrade(self),
                self.path.clone(),
                fingerprint(&self.path, &matters),
            ));
        }
    }
}

async fn follow(extension: Weak<Extension>, folder: PathBuf, mut loaded: u64) -> Option<()> {
    let (mut seen, mut changed) = (loaded, Instant::now());
    loop {
        tokio::time::sleep(INTERVAL).await;
        let folder = folder.clone();
        let now = tokio::task::spawn_blocking(move || fingerprint(&folder, &matters)).await.ok()?;
        let extension = extension
            .upgrade()
            .filter(|extension| extension.watched.get() && extension.browser.is_alive())?;
        // A build writes many files, so reload only once two polls in a row agree.
        if std::mem::replace(&mut seen, now) != now {
            changed = Instant::now();
            continue;
        }
        let manifest = (loaded != now).then(|| Manifest::read(&extension.path));
        // A build may empty the folder first, and write the manifest last.
        let is_unfinished =
            || !extension.path.join("manifest.json").exists() || changed.elapsed() < INTERVAL * 5;
        match manifest {
            None => continue,
            Some(Err(_)) if is_unfinished() && changed.elapsed() < BUILD_LIMIT => continue,
            // A worker that did not start no longer hears its development server.
            Some(Ok(manifest))
                if manifest.reloads_itself
                    && !extension.has_failed.get()
                    && manifest.whole == extension.manifest.borrow().whole => {}
            Some(_) => {
                let name = extension.name.clone();
                extension.owner.upgrade()?.notify(
                    match extension.reload(&Progress::new(None, RELOAD_LIMIT)).await {
                        Ok(()) => Notice::ExtensionReloaded { name },
                        Err(error) => Notice::ExtensionNotReloaded { name, cause: error.message },
                    },
                );
            }
        }
        loaded = now;
    }
}

/// The page of an extension that a tab last showed.
#[derive(Default)]
struct LastPage(RefCell<Option<String>>);

/// An extension that reloads itself has its pages replaced by the browser's start page. A watched one gets them back.
pub(super) fn restore_after_own_reload(tab: &Rc<Tab>, url: &str) {
    let former =
        tab.slots.get::<LastPage>().0.replace(url.starts_with(EXTENSION_SCHEME).then(|| url.to_owned()));
    let Some(page) = former.filter(|_| url.starts_with("chrome://new")) else { return };
    let Some(extension) = extension_of(&tab.browser, &page).filter(|extension| extension.watched.get())
    else {
        return;
    };
    let tab = tab.clone();
    tokio::task::spawn_local(async move {
        let progress = Progress::new(None, RELOAD_LIMIT);
        while !progress.expired() && !extension.is_enabled().await? {
            tokio::time::sleep(INTERVAL / 4).await;
        }
        let _turn = tab.turn(&progress).await?;
        match tab.url().starts_with("chrome://new") {
            true => navigation::visit(&tab, &page, &progress).await,
            false => Ok(()),
        }
    });
}
