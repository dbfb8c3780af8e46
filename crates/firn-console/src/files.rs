//! A run's files. A page names one by its index in the manifest, and gets it only if its hash matches.

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::text::shorten;
use firn_core::{Code, Error, Result};
use firn_run::evidence;
use serde_json::{Value, json};

use crate::Shared;

const LARGEST_FILE: u64 = 50_000_000;
const PAGE_LINES: usize = 100;
const LONGEST_LINE: usize = 20_000;

impl Shared {
    fn file(&self, args: &Value) -> Result<(String, Vec<u8>)> {
        let folder = self.run_folder(args)?;
        let manifest = evidence::read(&folder)?.manifest;
        let listed = args["file"].as_u64().and_then(|index| manifest.get(index as usize));
        let listed = listed.ok_or_else(|| {
            Error::new(Code::FileNotFound, "the run has no such file", "choose one on the run's page")
        })?;
        if listed.sensitive && args["reveal"] != true {
            return Err(Error::new(
                Code::ConfirmationRequired,
                "the file may show what a logged-in user sees",
                "reveal it on the run's page",
            ));
        }
        Ok((listed.path.clone(), evidence::read_verified(&folder, &listed.path, LARGEST_FILE)?))
    }

    pub fn bytes(&self, args: &Value) -> Result<Value> {
        self.file(args).map(|(_, bytes)| BASE64_STANDARD.encode(bytes).into())
    }

    pub fn text_page(&self, args: &Value) -> Result<Value> {
        let ((path, bytes), page) = (self.file(args)?, args["page"].as_u64().unwrap_or(1).max(1) as usize);
        let text = String::from_utf8_lossy(&bytes);
        let lines: Vec<_> = text.lines().collect();
        let shown = lines
            .chunks(PAGE_LINES)
            .nth(page - 1)
            .into_iter()
            .flatten()
            .map(|line| shorten(line, LONGEST_LINE));
        Ok(
            json!({"path": path, "page": page, "pages": lines.len().div_ceil(PAGE_LINES), "lines": shown.collect::<Vec<_>>()}),
        )
    }
}
