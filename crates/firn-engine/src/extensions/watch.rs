//! Reloading an extension when its files are saved.

use std::path::{Path, PathBuf};
use std::rc::{Rc, Weak};
use std::time::Duration;

use firn_core::Progress;
use firn_os::files::fingerprint;
use firn_protocol::Notice;

use super::Extension;

const INTERVAL: Duration = Duration::from_millis(200);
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
    let mut seen = loaded;
    loop {
        tokio::time::sleep(INTERVAL).await;
        let folder = folder.clone();
        let now = tokio::task::spawn_blocking(move || fingerprint(&folder, &matters)).await.ok()?;
        let extension = extension
            .upgrade()
            .filter(|extension| extension.watched.get() && extension.browser.is_alive())?;
        // A build writes many files, so reload only once two polls in a row agree.
        if std::mem::replace(&mut seen, now) == now && std::mem::replace(&mut loaded, now) != now {
            let name = extension.name.clone();
            extension.owner.upgrade()?.notify(
                match extension.reload(&Progress::new(None, RELOAD_LIMIT)).await {
                    Ok(()) => Notice::ExtensionReloaded { name },
                    Err(error) => Notice::ExtensionNotReloaded { name, cause: error.message },
                },
            );
        }
    }
}
