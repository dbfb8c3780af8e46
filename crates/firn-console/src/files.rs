//! A run's files. A page names one by its path in the run, which leads through no link and nowhere outside.
//! One that the manifest lists is given only if its hash matches.

use firn_core::text::{decode_lossy, shorten};
use firn_core::{Code, Error, Result};
use firn_run::evidence;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Shared;
use crate::run::{FoundRun, RunId};

const LARGEST_SAVED: u64 = 1_000_000_000;
const LARGEST_SHOWN: u64 = 50_000_000;
const PAGE_LINES: usize = 500;
const LONGEST_LINE: usize = 20_000;

#[derive(Deserialize)]
pub(crate) struct FileRequest {
    #[serde(flatten)]
    run: RunId,
    file: String,
    /// Must be set for a sensitive file.
    #[serde(default)]
    reveal: bool,
}

#[derive(Deserialize)]
pub(crate) struct TextRequest {
    #[serde(flatten)]
    file: FileRequest,
    /// How many lines to skip. `None` asks for the last ones.
    from: Option<usize>,
    /// Only the lines that have this text, in any case, count.
    #[serde(default)]
    search: String,
}

/// The file's bytes, and whether a manifest vouches for them.
fn read(
    found: &FoundRun,
    FileRequest { file, reveal, .. }: &FileRequest,
    limit: u64,
) -> Result<(Vec<u8>, bool)> {
    // Only a listed name is taken, since another spelling of it would pass for a file that is not sensitive.
    if !evidence::names_in(&found.folder).contains(file) {
        let message = format!("the run has no file {}", firn_core::text::quote_short(file));
        return Err(Error::new(Code::FileNotFound, message, "choose one under Files on the run's page"));
    }
    let in_evidence = found.in_evidence(file);
    let report = in_evidence.map(|(folder, _)| evidence::read(folder)).transpose()?;
    let listed = report
        .iter()
        .flat_map(|report| &report.manifest)
        .find(|entry| Some(entry.path.as_str()) == in_evidence.map(|(_, name)| name));
    if !reveal && listed.map_or(found.is_sensitive(file), |entry| entry.sensitive) {
        return Err(Error::new(
            Code::ConfirmationRequired,
            "the file may show what a logged-in user sees",
            "reveal it on the run's page",
        ));
    }
    match in_evidence.filter(|_| listed.is_some()) {
        Some((folder, name)) => evidence::read_verified(folder, name, limit).map(|bytes| (bytes, true)),
        None => evidence::read_unverified(&found.folder, file, limit).map(|bytes| (bytes, false)),
    }
}

/// `None` for a file that is no text. A log counts as text whatever its program has printed.
fn lines_of(bytes: &[u8], TextRequest { file, from, search }: &TextRequest) -> Option<Value> {
    let text =
        Some(decode_lossy(bytes)).filter(|text| file.file.ends_with(".log") || !text.contains('\0'))?;
    let search = search.to_lowercase();
    let has_it = |(line, _): &(&str, usize)| search.is_empty() || line.to_lowercase().contains(&search);
    let lines = Vec::from_iter(text.lines().zip(1..).filter(has_it));
    let last_page = lines.len().saturating_sub(PAGE_LINES);
    let from = from.filter(|from| *from < lines.len()).unwrap_or(last_page);
    let shown = lines
        .iter()
        .skip(from)
        .take(PAGE_LINES)
        .map(|(line, number)| json!([number, shorten(line, LONGEST_LINE)]));
    Some(
        json!({"from": from, "total": lines.len(), "pageSize": PAGE_LINES, "lines": shown.collect::<Value>()}),
    )
}

impl Shared {
    pub fn bytes(&self, request: &FileRequest) -> Result<Vec<u8>> {
        read(&self.find_run(&request.run)?, request, LARGEST_SAVED).map(|(bytes, _)| bytes)
    }

    /// One page of a file's lines, each with its number.
    pub fn text(&self, request: &TextRequest) -> Result<Value> {
        let TextRequest { file, from, search } = request;
        let found = self.find_run(&file.run)?;
        self.details.get(&found.folder, &json!([file.file, file.reveal, from, search]).to_string(), || {
            match read(&found, file, LARGEST_SHOWN) {
                Ok((bytes, is_verified)) => {
                    Ok(json!({"verified": is_verified, "text": lines_of(&bytes, request)}))
                }
                Err(error) if error.code == Code::FileUnusable => {
                    Ok(json!({"verified": false, "text": null}))
                }
                Err(error) => Err(error),
            }
        })
    }
}
