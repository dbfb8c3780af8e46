//! Where a project's config and runs are.

use std::path::{Path, PathBuf};

use firn_compat_names::seer;
use firn_core::Result;

use crate::config::{Config, ConfigFiles, Source};

pub const CONFIG_FILE: &str = "firn.config.json";

#[derive(Clone)]
pub struct Project {
    /// Uploads and baselines must be inside this folder.
    pub root: PathBuf,
    pub config: PathBuf,
    /// What to take for the config's content: a published copy, or an edit that is not yet saved.
    pub content: Option<Vec<u8>>,
    /// The folder with the published copies of the files that it includes.
    pub copies: Option<PathBuf>,
    /// What to take for the content of the config or of those files, by their paths, while edits are tried.
    pub edits: std::collections::BTreeMap<PathBuf, Vec<u8>>,
}

impl Project {
    /// `root` is relative to `here`, and `config` to the root.
    pub fn find(here: &Path, root: Option<&str>, config: Option<&str>) -> Self {
        let folder: PathBuf = here.join(root.unwrap_or_default()).components().collect();
        let usual = [CONFIG_FILE, seer::CONFIG_FILE].into_iter().find(|name| folder.join(name).exists());
        let config: PathBuf = folder.join(config.or(usual).unwrap_or(CONFIG_FILE)).components().collect();
        let mut project =
            Self { root: folder, config, content: None, copies: None, edits: Default::default() };
        if root.is_none() || !project.config.starts_with(&project.root) {
            project.root = project.folder().to_owned();
        }
        project
    }

    /// Where the config's relative paths start.
    pub(crate) fn folder(&self) -> &Path {
        self.config.parent().unwrap_or(Path::new("/"))
    }

    pub(crate) fn source(&self) -> Result<Source> {
        self.source_at(&self.config)
    }

    /// The config, or a file that it includes.
    pub(crate) fn source_at(&self, path: &Path) -> Result<Source> {
        match self.edits.get(path).or(self.content.as_ref().filter(|_| path == self.config)) {
            Some(bytes) => Source::from_bytes(path, bytes),
            None => Source::read(path),
        }
    }

    /// The files that the config includes.
    pub fn included(&self) -> Result<Vec<PathBuf>> {
        Ok(ConfigFiles::read(self)?.included())
    }

    pub fn has_test(&self, name: &str) -> bool {
        ConfigFiles::read(self)
            .is_ok_and(|files| files.tests.iter().any(|(_, test)| test.common().name == name))
    }

    pub fn name(&self) -> Result<String> {
        Ok(self.source()?.parse()?.project.name)
    }

    /// Empty if the config cannot be read, since a page command should not fail over that.
    pub fn test_id_attributes(&self) -> Vec<String> {
        let config = self.config.is_file().then(|| self.source().and_then(|source| source.parse()));
        config.and_then(Result::ok).map(|config| config.browser.test_id_attributes).unwrap_or_default()
    }

    /// For a folder without a config: the nearest project around it whose services are up, if there is one.
    pub fn or_enclosing(self, channels: &Path) -> Self {
        let around = self.root.ancestors().filter(|_| !self.config.exists());
        let mut projects = around.map(|folder| Self::find(folder, None, None));
        projects.find(|project| crate::up::Up::find(channels, project).is_some()).unwrap_or(self.clone())
    }

    /// Where the app is: at the services of `firn up`, or else at a `baseUrl` that names no value.
    pub fn base_url(&self, channels: &Path) -> Option<String> {
        self.config.is_file().then_some(())?;
        let written = || self.source().ok()?.parse().ok()?.base_url.filter(|url| !url.contains("${{"));
        let url = crate::up::Up::find(channels, self).and_then(|up| up.status.base_url).or_else(written)?;
        Some(url.parse::<firn_core::address::Address>().ok()?.as_str().to_owned())
    }

    pub fn runs(&self) -> Result<PathBuf> {
        let config = self.config.exists().then(|| Source::read(&self.config)?.parse()).transpose()?;
        Ok(self.runs_of(config.as_ref()))
    }

    /// The folders of its runs, the newest first.
    pub fn past_runs(&self) -> Result<Vec<PathBuf>> {
        Ok(crate::evidence::of_project(&self.runs()?, self))
    }

    pub(crate) fn is_seer_s(&self) -> bool {
        self.config.ends_with(seer::CONFIG_FILE)
    }

    pub(crate) fn runs_of(&self, config: Option<&Config>) -> PathBuf {
        let usual = if self.is_seer_s() { seer::RUNS_FOLDER } else { ".firn/runs" };
        let chosen = config.and_then(|config| config.artifacts.directory.as_deref());
        self.folder().join(chosen.unwrap_or(usual.as_ref())).components().collect()
    }
}
