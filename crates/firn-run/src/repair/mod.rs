//! The edits with which a test finds its elements again.

mod lost_locator;
mod search;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use firn_core::text::decode_lossy;
use firn_core::{Code, Error, Result};
use firn_os::files;
use lost_locator::LostLocator;
pub use search::search;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Plan;
use crate::config::{ConfigPath, LARGEST_FILE, one_line, with_object};
use crate::report::Location;

#[derive(Clone, Serialize)]
pub struct Replacement {
    /// Such as `step 2 (click text=Save)`.
    pub step: String,
    pub location: Location,
    pub from: Value,
    pub to: Value,
}

#[derive(Clone, Default)]
pub struct Repair {
    /// Empty if the test passes as it is.
    pub replacements: Vec<Replacement>,
    /// The other tests that use a changed step.
    pub shared_with: Vec<String>,
    changed_steps: Vec<ConfigPath>,
    /// The step that is left out, to see whether the test needs it at all.
    left_out: Option<String>,
    /// Each edited file as it was read, and as it is to be.
    files: BTreeMap<PathBuf, (Vec<u8>, Vec<u8>)>,
}

impl std::fmt::Display for Replacement {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "{}: {}", self.step, one_line(&self.to))
    }
}

fn changed_meanwhile(path: &Path) -> Error {
    Error::new(
        Code::FileUnusable,
        format!("{} has changed during the repair", path.display()),
        "run it again",
    )
}

impl Repair {
    fn summary(&self) -> String {
        Vec::from_iter(self.replacements.iter().map(ToString::to_string)).join("; ")
    }

    /// A unified diff, with the files named from `folder`.
    pub fn diff(&self, folder: &Path) -> String {
        let of_file = |(path, (before, after)): (&PathBuf, &(Vec<u8>, Vec<u8>))| {
            let (name, before, after) =
                (files::shown_from(folder, path), decode_lossy(before), decode_lossy(after));
            similar::udiff::unified_diff(similar::Algorithm::Myers, &before, &after, 1, Some((&name, &name)))
        };
        self.files.iter().map(of_file).collect()
    }

    pub fn write(&self) -> Result<()> {
        for (path, (before, _)) in &self.files {
            if files::read_bounded(path, LARGEST_FILE)? != *before {
                return Err(changed_meanwhile(path));
            }
        }
        self.files.iter().try_for_each(|(path, (_, after))| files::rewrite(path, after))
    }

    fn edited(&self, plan: &Plan, place: &ConfigPath, value: &Value) -> Result<Self> {
        let (source, mut next) = (plan.files.source(place), self.clone());
        let (before, current) = match next.files.remove(&source.path) {
            Some(edited) => edited,
            None => files::read_bounded(&source.path, LARGEST_FILE).map(|bytes| (bytes.clone(), bytes))?,
        };
        if !source.is_read_from(&current) {
            return Err(changed_meanwhile(&source.path));
        }
        let after = with_object(&current, place, value)
            .ok_or_else(|| source.error(place, "this cannot be rewritten", "edit it yourself"))?;
        next.files.insert(source.path.clone(), (before, after));
        Ok(next)
    }

    fn without(&self, plan: &Plan, lost: &LostLocator) -> Result<Self> {
        let nothing = json!({"action": "assert", "locator": {"css": "html"}, "count": 1});
        Ok(Self { left_out: Some(lost.step.clone()), ..self.edited(plan, &lost.step_place, &nothing)? })
    }

    fn with(&self, plan: &Plan, lost: &LostLocator, to: &Value) -> Result<Self> {
        let mut next = self.edited(plan, &lost.place, to)?;
        next.changed_steps.push(lost.step_place.clone());
        let location = plan.files.locate(&lost.place);
        next.replacements.push(Replacement {
            step: lost.step.clone(),
            location,
            from: lost.written.clone(),
            to: to.clone(),
        });
        Ok(next)
    }
}
