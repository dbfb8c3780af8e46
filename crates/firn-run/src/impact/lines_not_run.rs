//! The changed front-end lines that no test has run.

use super::Impact;
use super::records::Records;
use crate::report::LinesNotRun;

/// A changed file of these kinds is front-end code even if no page has loaded it.
const COMPONENT_FILES: [&str; 4] = [".jsx", ".tsx", ".vue", ".svelte"];

/// Changed means since the revision, or else since the last commit.
pub(super) fn lines_not_run(impact: &Impact, records: &Records) -> Vec<LinesNotRun> {
    let (tree, loaded) = (&impact.tree, records.loaded());
    let Some(commit) = impact.revision.clone().or_else(|| tree.commit("HEAD").ok()) else {
        return Vec::new();
    };
    let in_file = |file: String| {
        let Some(source) = records.sources.get(impact.files.get(&file)?) else {
            let is_component = COMPONENT_FILES.iter().any(|ending| file.ends_with(ending))
                && !super::imports::is_test_code(&file);
            return (is_component && !loaded.contains(file.as_str()))
                .then(|| LinesNotRun { file: tree.shown(&file), lines: Vec::new() });
        };
        let (before, now) = (tree.text_at(&commit, &file).unwrap_or_default(), tree.text(&file)?);
        let (before, now) = (Vec::from_iter(before.lines()), Vec::from_iter(now.lines()));
        let hunks = similar::capture_diff_slices(similar::Algorithm::Patience, &before, &now);
        let changed = hunks
            .iter()
            .filter(|hunk| hunk.tag() != similar::DiffTag::Equal)
            .flat_map(|hunk| hunk.new_range());
        let with_code =
            changed.filter(|index| now[*index].contains(char::is_alphanumeric)).map(|index| index as u32 + 1);
        let lines = Vec::from_iter(with_code.filter(|line| source.lines.get(line) == Some(&false)));
        (!lines.is_empty()).then(|| LinesNotRun { file: tree.shown(&file), lines })
    };
    tree.changed_since(&commit).into_iter().filter_map(in_file).collect()
}
