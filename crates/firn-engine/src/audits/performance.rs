//! DevTools' own trace engine, run on a trace file in a page of ours.

use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use firn_core::{Code, Error, Hint, Progress, Result, redact};
use firn_protocol::commands::TraceReport;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::conditions::Mock;
use crate::page::{Browser, TabSet};
use crate::{capture, navigation};

#[derive(rust_embed::Embed)]
#[folder = "drivers/performance"]
struct Driver;
const PAGE: &str = "http://trace-engine.firn.localhost/driver/index.html";
const PIECE: u64 = 1 << 20;
/// Just under V8's maximum string length.
const LARGEST_TRACE: u64 = 500_000_000;

/// What to ask the trace engine. Without an insight, it gives the summary.
#[derive(Default, Serialize)]
pub struct Question {
    pub insight: Option<String>,
    pub set: Option<String>,
}

/// What `drivers/performance/main.js` answers.
#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Report { text: String, data: Map<String, Value> },
    Refusal { refusal: DriverRefusal },
}

#[derive(Deserialize)]
struct DriverRefusal {
    code: Code,
    cause: String,
    hint: String,
}

fn piece_of(trace: &Path, number: u64) -> Option<Vec<u8>> {
    let (mut file, mut piece) = (std::fs::File::open(trace).ok()?, Vec::new());
    file.seek(SeekFrom::Start(number.checked_mul(PIECE)?)).ok()?;
    file.take(PIECE).read_to_end(&mut piece).ok().filter(|length| *length > 0)?;
    Some(piece)
}

fn serve(path: &str, pack: &Path, trace: &Path) -> Mock {
    let body = match path[1..].split_once('/') {
        Some(("driver", name)) => Driver::get(name).map(|file| file.data.into()),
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

pub async fn analyse(
    tabs: &Rc<TabSet>,
    browser: &Rc<Browser>,
    pack: PathBuf,
    trace: &Path,
    question: &Question,
    progress: &Progress,
) -> Result<TraceReport> {
    let about = std::fs::metadata(trace).map_err(|cause| Error::file("read", trace, &cause))?;
    if !about.is_file() || about.len() > LARGEST_TRACE {
        let message = format!("{} is no file of up to {} MB", trace.display(), LARGEST_TRACE / 1_000_000);
        return Err(Error::new(Code::FileUnusable, message, Hint::RecordShorterTrace));
    }
    let file = trace.to_owned();
    let hidden = navigation::serving(tabs, browser, move |path| serve(path, &pack, &file)).await?;
    navigation::visit(&hidden.tab, PAGE, progress).await?;
    let script = format!(
        "import('/driver/main.js').then(({{ report }}) => report({})).then(JSON.stringify)",
        json!(question)
    );
    let answer = hidden
        .evaluate(&script, progress)
        .await
        .map_err(|error| error.within(format!("cannot analyse {}", trace.display())))?;
    match firn_chromium::parse_json(&redact::text(answer.as_str().unwrap_or_default()))
        .map_err(Error::internal)?
    {
        Answer::Refusal { refusal } => {
            Err(Error::new(refusal.code, refusal.cause, refusal.hint).within(trace.display()))
        }
        Answer::Report { text, data } => {
            capture::last_profile(tabs).replace(Some(trace.to_owned()));
            Ok(TraceReport { path: trace.to_owned(), findings: data, text })
        }
    }
}
