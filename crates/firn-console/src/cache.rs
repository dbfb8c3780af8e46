//! What has been read from runs' folders, so that a run is verified again only when one of its files changes.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use firn_core::{Result, locked};
use firn_run::evidence;
use serde_json::Value;

/// A run's folder, and what was asked of it.
type Key = (PathBuf, String);

pub(crate) struct RunCache {
    capacity: usize,
    known: Mutex<HashMap<Key, (evidence::Stamp, Value)>>,
}

impl RunCache {
    pub fn new(capacity: usize) -> Self {
        Self { capacity, known: Mutex::default() }
    }

    pub fn get(&self, folder: &Path, question: &str, read: impl FnOnce() -> Result<Value>) -> Result<Value> {
        let (key, stamp) = ((folder.to_owned(), question.to_owned()), evidence::stamp(folder));
        if let Some((_, answer)) = locked(&self.known).get(&key).filter(|(known, _)| *known == stamp) {
            return Ok(answer.clone());
        }
        let answer = read()?;
        let known = &mut *locked(&self.known);
        if known.len() >= self.capacity {
            known.clear();
        }
        known.insert(key, (stamp, answer.clone()));
        Ok(answer)
    }
}
