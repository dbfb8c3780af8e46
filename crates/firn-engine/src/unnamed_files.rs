//! The files that firn has named itself, since nobody gave a path. Only listed files are ever pruned, and only while
//! they are unchanged.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use firn_core::home::Home;
use firn_os::files::{self, Lock};
use serde::{Deserialize, Serialize};
use tokio::task::spawn_blocking;

const VERSION: u32 = 1;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_KEPT: Duration = DAY.saturating_mul(30);
/// Beyond this total size the oldest files are pruned early, but none in its first day.
const MOST_BYTES: u64 = 2_000_000_000;
const PRUNING_INTERVAL: Duration = Duration::from_secs(60 * 60);

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct UnnamedFile {
    version: u32,
    /// Relative to the home folder.
    path: PathBuf,
    bytes: u64,
    modified_ms: u64,
}

impl UnnamedFile {
    /// `None` unless it is a regular file in one of the folders for such files.
    fn of(home: &Home, path: &Path) -> Option<Self> {
        let is_in_place = [home.downloads(), home.screenshots(), home.artifacts()]
            .iter()
            .any(|folder| files::is_inside(folder, path));
        let about = path.symlink_metadata().ok().filter(|about| about.is_file() && is_in_place)?;
        let modified_ms = about.modified().ok()?.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64;
        Some(Self {
            version: VERSION,
            path: path.strip_prefix(home.root()).ok()?.to_owned(),
            bytes: about.len(),
            modified_ms,
        })
    }

    fn age(&self) -> Duration {
        (UNIX_EPOCH + Duration::from_millis(self.modified_ms)).elapsed().unwrap_or_default()
    }
}

fn lock(home: &Home) -> io::Result<Lock> {
    Lock::wait_for(&home.unnamed_files().with_extension("lock"))
}

fn lines<'a>(entries: impl IntoIterator<Item = &'a UnnamedFile>) -> String {
    entries
        .into_iter()
        .filter_map(|entry| serde_json::to_string(entry).ok())
        .map(|line| line + "\n")
        .collect()
}

/// Adds these files, and those in these folders, to the list. One that cannot be added is never pruned.
pub fn record(home: &Home, paths: Vec<PathBuf>) {
    let inner = |path: &PathBuf| files::walk(path, &|_| true).into_iter().map(|(path, _)| path);
    let entries: Vec<_> = paths
        .iter()
        .flat_map(inner)
        .chain(paths.clone())
        .filter_map(|path| UnnamedFile::of(home, &path))
        .collect();
    if !entries.is_empty() {
        let home = home.clone();
        spawn_blocking(move || {
            lock(&home).and_then(|_alone| {
                files::append_private(&home.unnamed_files())?.write_all(lines(&entries).as_bytes())
            })
        });
    }
}

fn prune(home: &Home) -> io::Result<()> {
    let _alone = home.unnamed_files().metadata().and_then(|_| lock(home))?;
    let listed = fs::read_to_string(home.unnamed_files())?;
    let is_as_written =
        |entry: &UnnamedFile| UnnamedFile::of(home, &home.root().join(&entry.path)).as_ref() == Some(entry);
    let mut entries: Vec<UnnamedFile> =
        listed.lines().filter_map(|line| serde_json::from_str(line).ok()).filter(is_as_written).collect();
    let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
    entries.retain(|entry| {
        let (path, age) = (home.root().join(&entry.path), entry.age());
        let has_gone =
            (age > LONGEST_KEPT || (total > MOST_BYTES && age > DAY)) && fs::remove_file(&path).is_ok();
        if has_gone {
            total -= entry.bytes;
            // A report's folder goes with its last file.
            _ = path.parent().filter(|_| entry.path.components().count() > 2).map(fs::remove_dir);
        }
        !has_gone
    });
    files::rewrite(&home.unnamed_files(), lines(&entries).as_bytes())
        .map_err(|error| io::Error::other(error.message))
}

/// Prunes now, and then at intervals.
pub async fn keep_pruning(home: Home) {
    loop {
        let home = home.clone();
        // What cannot be pruned now is tried again the next time.
        _ = spawn_blocking(move || prune(&home)).await;
        tokio::time::sleep(PRUNING_INTERVAL).await;
    }
}
