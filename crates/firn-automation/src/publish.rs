//! Published versions: numbered copies that never change.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use firn_core::text::{hex, quote_short};
use firn_core::{Code, Error, Result};
use firn_os::files::{self, Lock};
use ring::digest::{SHA256, digest};
use rusqlite::params;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::store::Json;
use crate::task::invalid;
use crate::{Definition, MANIFEST_FILE, Store, Time};

const MOST_FILES: usize = 2000;
const LARGEST_SNAPSHOT: u64 = 50_000_000;
const RECORD_FILE: &str = "publish.json";

/// A published version. The database holds it as JSON, so its fields may be added to but not changed.
#[derive(Serialize, Deserialize)]
pub struct Version {
    pub version: u32,
    pub snapshot_dir: PathBuf,
    pub source_dir: PathBuf,
    pub manifest_source: String,
    pub published_at: Time,
    pub definition: Definition,
    /// The SHA-256 of each file, by its path in the snapshot.
    files: BTreeMap<PathBuf, String>,
}

pub struct Rollback {
    /// `None` is the one before the live one.
    pub version: Option<u32>,
    /// Whether the live schedule stays, instead of the one that the version was published with.
    pub keeps_schedule: bool,
    /// The `Automation::revision` that the caller has decided on, if it has seen one.
    pub revision: Option<String>,
}

/// A task's folder, less what is hidden, installed or produced by its runs.
fn source_files(folder: &Path, definition: &Definition, home: &Path) -> Result<Vec<PathBuf>> {
    if let Some(checks) = &definition.checks {
        return Ok([vec![checks.config.clone()], checks.included.clone()].concat());
    }
    if definition.watch.is_some() {
        return Ok(Vec::new());
    }
    let is_source = |path: &Path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_made = [
            &definition.output_dir,
            &folder.join("artifacts"),
            &folder.join(MANIFEST_FILE),
            &folder.join(RECORD_FILE),
            home,
        ]
        .contains(&path);
        !(is_made
            || name.starts_with('.')
            || name == "__pycache__"
            || name == "node_modules"
            || path.join("pyvenv.cfg").exists())
    };
    let found: Vec<_> = files::walk(folder, &is_source)
        .into_iter()
        .map(|(path, _)| path)
        .filter(|path| is_source(path))
        .collect();
    let size: u64 = found.iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum();
    if found.len() > MOST_FILES || size > LARGEST_SNAPSHOT {
        return Err(invalid(
            folder.display(),
            "it holds more than 2000 files or 50 MB",
            "give the task a folder of its own",
        ));
    }
    match [&definition.task_path, &definition.task_meta_path]
        .into_iter()
        .flatten()
        .find(|path| !found.contains(path))
    {
        Some(path) => Err(invalid(
            path.display(),
            "it is hidden, or outside the folder that is published",
            "move it into that folder",
        )),
        None => Ok(found),
    }
}

/// Writes a read-only file, and syncs it before the database refers to it. Returns its SHA-256.
fn write_lasting(path: &Path, content: &[u8], like: Option<&Path>) -> Result<String> {
    let write = || {
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let mut file = File::create_new(path)?;
        file.write_all(content)?;
        let mut permissions = like.unwrap_or(path).metadata()?.permissions();
        permissions.set_readonly(true);
        file.set_permissions(permissions)?;
        file.sync_all()
    };
    write()
        .map(|()| hex(digest(&SHA256, content).as_ref()))
        .map_err(|cause| Error::file("write", path, &cause))
}

impl Definition {
    /// A copy of the definition whose paths point into `snapshot`.
    fn moved(&self, from: &Path, snapshot: &Path) -> Self {
        let inside = |path: &PathBuf| snapshot.join(path.strip_prefix(from).unwrap_or(path));
        let mut moved = self.clone();
        (moved.task_path, moved.task_meta_path) =
            (self.task_path.as_ref().map(inside), self.task_meta_path.as_ref().map(inside));
        moved.checks.iter_mut().for_each(|checks| checks.copy = Some(inside(&checks.config)));
        Self { manifest_path: Some(snapshot.join(MANIFEST_FILE)), ..moved }
    }
}

impl Version {
    pub fn record(&self) -> Value {
        json!({
            "automation_id": self.definition.id, "name": self.definition.name, "version": self.version, "manifest_source": self.manifest_source,
            "source_task_path": self.source_dir, "snapshot_dir": self.snapshot_dir, "published_at": self.published_at,
        })
    }

    /// Fails if one of its files is not as it was published.
    pub fn verify(&self) -> Result<()> {
        let is_intact = |name: &Path, hash: &str| {
            files::read_bounded(&self.snapshot_dir.join(name), LARGEST_SNAPSHOT)
                .is_ok_and(|bytes| hex(digest(&SHA256, &bytes).as_ref()) == hash)
        };
        self.files.iter().find(|(name, hash)| !is_intact(name, hash)).map_or(Ok(()), |(name, _)| {
            let message = format!(
                "{} is gone or has changed since it was published",
                self.snapshot_dir.join(name).display()
            );
            Err(Error::new(Code::EvidenceAltered, message, "change the source, and publish that"))
        })
    }
}

impl Store {
    /// The newest first.
    pub fn versions(&self, id: &str) -> Result<Vec<Version>> {
        self.records("SELECT record FROM versions WHERE automation = ? ORDER BY number DESC", [id])
    }

    pub fn version(&self, id: &str, number: u32) -> Result<Version> {
        self.records("SELECT record FROM versions WHERE automation = ? AND number = ?", params![id, number])?
            .pop()
            .ok_or_else(|| {
                Error::invalid(
                    format!("{} has no version {number}", quote_short(id)),
                    "see firn automation versions ID",
                )
            })
    }

    pub(crate) fn publishing_lock(&self) -> Result<Lock> {
        let path = self.home.automation_service("publishing");
        Lock::wait_for(&path).map_err(|cause| Error::file("lock", &path, &cause))
    }

    /// Copies `source`, has `validate` judge the copy, and only then makes that live and enables it.
    pub fn publish(
        &self,
        source: &Path,
        definition: &Definition,
        validate: &dyn Fn(&Definition) -> Result<()>,
    ) -> Result<Version> {
        definition.schedule()?;
        let source = if definition.checks.is_some() { definition.folder() } else { source };
        let (paths, _alone) = (source_files(source, definition, self.home.root())?, self.publishing_lock()?);
        let own = self.home.automations().join(&definition.id);
        let folder_of = |name: String| own.join("versions").join(name);
        let last = self.versions(&definition.id)?.first().map_or(0, |last| last.version);
        let version = (last + 1..).find(|number| !folder_of(number.to_string()).exists()).unwrap_or_default();
        let (staging, snapshot_dir) = (folder_of(".staging".into()), folder_of(version.to_string()));
        let result_name = |path: &PathBuf| {
            path.strip_prefix(&definition.output_dir)
                .ok()
                .map(|name| own.join(name))
                .or(Some(own.join(path.file_name()?)))
        };
        let mut published = Version {
            version,
            source_dir: source.to_owned(),
            manifest_source: if definition.manifest_path.is_some() {
                "task_dir"
            } else {
                "generated_defaults"
            }
            .into(),
            published_at: Time::now(),
            definition: Definition {
                version: version.to_string(),
                result_json_path: definition.result_json_path.as_ref().and_then(result_name),
                output_dir: own.clone(),
                ..definition.moved(source, &snapshot_dir)
            },
            snapshot_dir,
            files: BTreeMap::new(),
        };
        _ = fs::remove_dir_all(&staging);
        let staged = published.stage(&paths, &staging).and_then(|()| {
            // Errors name the source files, which the author can fix, instead of the staged copies.
            let in_source =
                |message: String| message.replace(&*staging.to_string_lossy(), &source.to_string_lossy());
            validate(&definition.moved(source, &staging))
                .map_err(|error| Error { message: in_source(error.message), ..error })
        });
        staged.inspect_err(|_| {
            _ = fs::remove_dir_all(&staging);
            [own.join("versions"), own.clone()].iter().for_each(|empty| _ = fs::remove_dir(empty));
        })?;
        let moving = fs::rename(&staging, &published.snapshot_dir).and_then(|()| {
            // Windows cannot open a folder as a file.
            let mut folders = published.snapshot_dir.ancestors().take(4).filter(|_| cfg!(unix));
            folders.try_for_each(|folder| File::open(folder)?.sync_all())
        });
        moving.map_err(|cause| Error::file("write", &published.snapshot_dir, &cause))?;
        self.atomically(|| {
            self.set_live(&published.definition, Some(version), Some(true), Time::now())?;
            self.execute(
                "INSERT INTO versions VALUES (?, ?, ?)",
                params![definition.id, version, Json(&published)],
            )
        })?;
        Ok(published)
    }

    /// Makes an earlier version live, and returns its number.
    pub fn roll_back(
        &self,
        id: &str,
        Rollback { version: number, keeps_schedule, revision }: Rollback,
        now: Time,
    ) -> Result<u32> {
        self.atomically(|| {
            let former = self.automation(id)?;
            revision.iter().try_for_each(|seen| former.require_revision(seen))?;
            let live = former.live_version.unwrap_or_default();
            let earlier = self.versions(id)?.iter().map(|one| one.version).find(|number| *number < live);
            let none = || {
                Error::invalid(
                    format!("{} has no version before the live one", quote_short(id)),
                    "see firn automation versions ID",
                )
            };
            let mut version = self.version(id, number.or(earlier).ok_or_else(none)?)?;
            version.verify()?;
            if keeps_schedule {
                version.definition.schedule_payload = former.definition.schedule_payload;
            }
            self.set_live(&version.definition, Some(version.version), None, now).map(|()| version.version)
        })
    }
}

impl Version {
    fn stage(&mut self, paths: &[PathBuf], staging: &Path) -> Result<()> {
        for path in paths {
            let name = path.strip_prefix(&self.source_dir).unwrap_or(path);
            let hash = write_lasting(
                &staging.join(name),
                &files::read_bounded(path, LARGEST_SNAPSHOT)?,
                Some(path),
            )?;
            self.files.insert(name.to_owned(), hash);
        }
        for (name, text) in
            [(MANIFEST_FILE, self.definition.as_manifest()), (RECORD_FILE, format!("{:#}\n", self.record()))]
        {
            self.files.insert(name.into(), write_lasting(&staging.join(name), text.as_bytes(), None)?);
        }
        Ok(())
    }
}
