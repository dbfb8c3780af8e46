//! The files that a check's result may depend on: those of the project's Git repository, or else of its folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;

use firn_core::text::{decode_lossy, hash, quote_short, source_hash};
use firn_core::{Error, Result};
use firn_os::files;

use crate::Project;

const NEVER_ENTERED: [&str; 5] = [".git", ".firn", "node_modules", "__pycache__", ".venv"];
/// A larger file is known by its size and time, and is no source file.
const LARGEST_SOURCE: u64 = 2_000_000;
const MOST_FILES: usize = 100_000;

/// Each file's size and time of change, by its path from the root.
pub type Stamps = BTreeMap<String, (u64, SystemTime)>;
/// Each file's hash, by its path from the root.
pub(super) type Hashes = BTreeMap<String, String>;

pub struct WorkTree {
    root: PathBuf,
    project_folder: PathBuf,
    is_in_git: bool,
    /// The folders that firn itself writes to.
    left_out: Vec<PathBuf>,
}

fn git(folder: &Path, arguments: &[&str]) -> Option<Vec<u8>> {
    let output =
        Command::new("git").arg("-C").arg(folder).args(arguments).stdin(Stdio::null()).output().ok()?;
    output.status.success().then_some(output.stdout)
}

fn names_in(listing: Option<Vec<u8>>) -> Vec<String> {
    let listing = listing.unwrap_or_default();
    String::from_utf8_lossy(&listing).split_terminator('\0').map(str::to_owned).collect()
}

pub(super) fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

impl WorkTree {
    pub fn of(project: &Project, home: &Path) -> Self {
        let project_folder = files::real(&project.root);
        let top = git(&project_folder, &["rev-parse", "--show-toplevel"]);
        // A repository that ignores the project, such as one of a home folder's settings, lists none of its files.
        let top = top.filter(|_| git(&project_folder, &["check-ignore", "-q", "."]).is_none());
        let top = top
            .map(|line| files::real(String::from_utf8_lossy(&line).trim_end_matches(['\r', '\n']).as_ref()));
        Self {
            is_in_git: top.is_some(),
            root: top.unwrap_or(project_folder.clone()),
            project_folder,
            left_out: project
                .runs()
                .into_iter()
                .chain([home.to_owned()])
                .map(|folder| files::real(&folder))
                .collect(),
        }
    }

    fn name_of(&self, path: &Path) -> String {
        files::shown_from(&self.root, path)
    }

    /// The file's path from the project's folder, for a reader.
    pub fn shown(&self, name: &str) -> String {
        let common = self
            .project_folder
            .ancestors()
            .enumerate()
            .find(|(_, outer)| self.root.join(name).starts_with(outer));
        common.map_or(name.into(), |(depth, outer)| {
            "../".repeat(depth) + &files::shown_from(outer, &self.root.join(name))
        })
    }

    fn counts(&self, path: &Path) -> bool {
        let inner = path.strip_prefix(&self.root).unwrap_or(path);
        !inner.iter().any(|part| NEVER_ENTERED.iter().any(|name| part == *name))
            && !self.left_out.iter().any(|folder| path.starts_with(folder) && !self.root.starts_with(folder))
    }

    fn listed(&self) -> Vec<PathBuf> {
        if !self.is_in_git {
            return vec![self.root.clone()];
        }
        let mut names =
            names_in(git(&self.root, &["ls-files", "-z", "--cached", "--others", "--exclude-standard"]));
        // Servers read their settings from these, though Git is told to ignore them.
        let ignored = names_in(git(
            &self.root,
            &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"],
        ));
        names.extend(ignored.into_iter().filter(|name| base_name(name).starts_with(".env")));
        names.into_iter().map(|name| self.root.join(name)).collect()
    }

    pub fn stamps(&self) -> Stamps {
        // Git lists a submodule as its folder.
        let unfolded =
            self.listed().into_iter().filter(|path| self.counts(path)).flat_map(|path| match path.is_dir() {
                true => Vec::from_iter(
                    files::walk(&path, &|inner| self.counts(inner)).into_iter().map(|(path, _)| path),
                ),
                false => vec![path],
            });
        let stamp = |path: PathBuf| {
            let about = path.metadata().ok().filter(|about| about.is_file())?;
            Some((self.name_of(&path), (about.len(), about.modified().ok()?)))
        };
        unfolded.filter_map(stamp).collect()
    }

    /// The files that were written after this time, in milliseconds since 1970.
    pub(crate) fn written_after(&self, time_ms: f64) -> Vec<String> {
        let time = SystemTime::UNIX_EPOCH + std::time::Duration::from_millis(time_ms as u64);
        self.stamps().into_iter().filter(|(_, (_, written))| *written > time).map(|(name, _)| name).collect()
    }

    pub(crate) fn is_same_file(&self, name: &str, path: &Path) -> bool {
        self.name_of(&files::real(path)) == name
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        files::read_bounded(&self.root.join(name), LARGEST_SOURCE)
            .ok()
            .map(|bytes| decode_lossy(&bytes).into_owned())
    }

    /// Each file's hash. `on_text` gets the name and the text of each file that is one.
    pub(super) fn hashes(&self, stamps: &Stamps, mut on_text: impl FnMut(&str, &str)) -> Result<Hashes> {
        if stamps.len() > MOST_FILES {
            return Err(Error::invalid(
                format!("--changed: {} has more than {MOST_FILES} files", self.root.display()),
                "have Git ignore what is generated, or run without it",
            ));
        }
        let mut hash_of = |name: &str, stamp| match files::read_bounded(&self.root.join(name), LARGEST_SOURCE)
        {
            Ok(bytes) => std::str::from_utf8(&bytes)
                .inspect(|text| on_text(name, text))
                .map_or_else(|_| hash(&bytes), source_hash),
            Err(_) => format!("{stamp:?}"),
        };
        Ok(stamps.iter().map(|(name, stamp)| (name.clone(), hash_of(name, stamp))).collect())
    }

    /// The commit that the revision names.
    pub(super) fn commit(&self, revision: &str) -> Result<String> {
        let asked =
            ["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{revision}^{{commit}}")];
        let found = self.is_in_git.then(|| git(&self.root, &asked)).flatten();
        found.map(|line| String::from_utf8_lossy(&line).trim().to_owned()).ok_or_else(|| {
            let cause =
                if self.is_in_git { "is no commit of this repository" } else { "needs a Git repository" };
            Error::invalid(
                format!("--changed {} {cause}", quote_short(revision)),
                "fetch it, or leave the revision out",
            )
        })
    }

    /// The files that differ from the commit, new ones included.
    pub(super) fn changed_since(&self, commit: &str) -> Vec<String> {
        let mut names =
            names_in(git(&self.root, &["diff", "-z", "--name-only", "--no-renames", commit, "--"]));
        names.extend(names_in(git(&self.root, &["ls-files", "-z", "--others", "--exclude-standard"])));
        names.retain(|name| self.counts(&self.root.join(name)));
        names
    }

    pub(super) fn text_at(&self, commit: &str, name: &str) -> Option<String> {
        git(&self.root, &["cat-file", "blob", &format!("{commit}:{name}")])
            .map(|bytes| decode_lossy(&bytes).into_owned())
    }
}
