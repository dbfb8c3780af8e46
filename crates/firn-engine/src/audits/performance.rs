//! DevTools' own trace engine, run on a trace file in a page of ours.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use firn_core::text::inert;
use firn_core::{Code, Error, Progress, Result, redact};
use serde::Serialize;
use serde_json::{Value, json};

use crate::conditions::Mock;
use crate::workbench::Workbench;
use crate::{Browser, TabSet};

const DRIVER: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/performance.rs"));
const PAGE: &str = "http://trace-engine.firn.localhost/driver/index.html";
const PIECE: u64 = 1 << 20;
/// The longest string that V8 can make is a little longer.
const LARGEST_TRACE: u64 = 500_000_000;

/// Without an insight, the summary.
#[derive(Default, Serialize)]
pub struct Question {
    pub insight: Option<String>,
    pub set: Option<String>,
}

pub struct Analysis {
    pub text: String,
    pub data: Value,
}

fn piece_of(trace: &Path, number: u64) -> Option<Vec<u8>> {
    let (mut file, mut piece) = (std::fs::File::open(trace).ok()?, Vec::new());
    file.seek(SeekFrom::Start(number.checked_mul(PIECE)?)).ok()?;
    file.take(PIECE).read_to_end(&mut piece).ok().filter(|length| *length > 0)?;
    Some(piece)
}

fn serve(path: &str, pack: &Path, trace: &Path) -> Mock {
    let body = match path[1..].split_once('/') {
        Some(("driver", name)) => {
            DRIVER.iter().find(|(other, _)| *other == name).map(|(_, source)| source.as_bytes().to_vec())
        }
        Some(("pack", name)) => std::fs::read(pack.join(name.trim_start_matches('/'))).ok(),
        Some(("trace", number)) => number.parse().ok().and_then(|number| piece_of(trace, number)),
        _ => None,
    };
    Mock {
        status: if body.is_some() { 200 } else { 404 },
        headers: Vec::new(),
        body: body.unwrap_or_default(),
    }
    .typed(path)
}

impl TabSet {
    pub async fn analyse(
        &self,
        browser: &Rc<Browser>,
        pack: PathBuf,
        trace: &Path,
        question: &Question,
        progress: &Progress,
    ) -> Result<Analysis> {
        let about = std::fs::metadata(trace).map_err(|cause| Error::file("read", trace, &cause))?;
        if !about.is_file() || about.len() > LARGEST_TRACE {
            let message = format!("{} is no file of up to {} MB", trace.display(), LARGEST_TRACE / 1_000_000);
            return Err(Error::new(Code::FileUnusable, message, "record a shorter trace with firn perf"));
        }
        let file = trace.to_owned();
        let bench = Workbench::open(self, browser, move |path| serve(path, &pack, &file)).await?;
        bench.visit(PAGE, progress).await?;
        let script = format!(
            "import('/driver/main.js').then(({{ report }}) => report({})).then(JSON.stringify)",
            json!(question)
        );
        let answer = bench
            .evaluate(&script, progress)
            .await
            .map_err(|error| error.within(format!("cannot analyse {}", trace.display())))?;
        let mut answer: Value = firn_chromium::parse_json(&redact::text(answer.as_str().unwrap_or_default()))
            .map_err(Error::internal)?;
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        if let Some(refusal) = answer.get("refusal") {
            let code = serde_json::from_value(refusal["code"].clone()).map_err(Error::internal)?;
            return Err(
                Error::new(code, text(&refusal["cause"]), text(&refusal["hint"])).within(trace.display())
            );
        }
        self.last_profile.replace(Some(trace.to_owned()));
        Ok(Analysis { text: inert(&text(&answer["text"])).into_owned(), data: answer["data"].take() })
    }
}
