//! Files to and from a browser that may not share our disk. They travel over the protocol.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_chromium::cdp;
use firn_chromium::cdp::dom::{IdKind, Input};
use firn_core::{Code, Error, Progress, Result};
use firn_os::files::{self, Staged};
use serde_json::{Value, json};

use crate::hidden_tab::HiddenTab;
use crate::page::{Browser, CallTimeout, Document, Tab, lone_function};
use crate::streams::save_stream;

/// A browser takes messages of up to 100 MB.
const LARGEST_UPLOAD: u64 = 50_000_000;
const FETCH_LIMIT: Duration = Duration::from_secs(60);

/// Copies a file from the browser's machine, through a file input: the only way a page can read one.
pub(crate) async fn fetch_file(browser: &Rc<Browser>, remote: &str, local: &Path) -> Result<u64> {
    let (hidden, progress) =
        (HiddenTab::blank(&Rc::default(), browser).await?, Progress::new(None, FETCH_LIMIT));
    let (tab, session) = (&hidden.tab, &hidden.tab.session);
    let object = async |code: &str| {
        let reply = tab.call(session, cdp::runtime::evaluate(code, None, None), &progress).await;
        reply.map(|reply| reply.result.object_id.unwrap_or_default())
    };
    let input =
        object("window.input = Object.assign(document.createElement('input'), {type: 'file'})").await?;
    tab.call(session, cdp::dom::set_files(&Input::Object(input), &[remote.into()]), &progress).await?;
    // A file that is missing looks empty until it is read.
    hidden.evaluate("input.files[0].stream().getReader().read().then(() => 0)", &progress).await?;
    // With a text MIME type, the bytes would be re-encoded on their way.
    let blob = object("new Blob([input.files[0]], {type: 'application/octet-stream'})").await?;
    let blob = tab.call(session, cdp::network::resolve_blob(&blob), &progress).await?;
    save_stream(session, &format!("blob:{}", blob.uuid), Staged::new(local, true)?, local).await
}

/// The files in the form that `page/give-files.js` takes.
pub(crate) fn packed(paths: &[PathBuf]) -> Result<Value> {
    if paths.iter().filter_map(|path| path.metadata().ok()).map(|about| about.len()).sum::<u64>()
        > LARGEST_UPLOAD
    {
        return Err(Error::new(
            Code::Unsupported,
            format!(
                "a browser that firn did not start takes at most {} MB in one upload",
                LARGEST_UPLOAD / 1_000_000
            ),
            "use smaller files, or firn's own browser",
        ));
    }
    let pack = |path: &PathBuf| {
        let modified = path.metadata().and_then(|about| about.modified()).ok();
        Ok(json!({
            "name": path.file_name().unwrap_or_default().to_string_lossy(),
            "type": mime_guess::from_path(path).first_raw().unwrap_or_default(),
            "lastModified": modified.and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok()).map_or(0, |age| age.as_millis() as u64),
            "base64": BASE64_STANDARD.encode(files::read_bounded(path, LARGEST_UPLOAD)?),
        }))
    };
    paths.iter().map(pack).collect()
}

pub(crate) async fn give_packed(
    tab: &Tab,
    document: &Document,
    input: Input,
    files: Value,
    progress: &Progress,
) -> Result<()> {
    let session = &document.session;
    let object = match input {
        Input::Object(object) => object,
        Input::BackendNode(node) => {
            let command = cdp::dom::resolve(IdKind::Backend, node, Some(document.context_id), None);
            tab.call(session, command, progress).await?.object.object_id.unwrap_or_default()
        }
    };
    let function = lone_function(include_str!("../page/give-files.js"));
    let command = cdp::runtime::call_on(&[object], function, vec![files], false);
    tab.call_with(CallTimeout::HeavyWork, session, command, progress)
        .await?
        .exception_details
        .map_or(Ok(()), |thrown| {
            Err(Error::new(Code::ScriptFailed, thrown.summary(), "take a snapshot, and try again"))
        })
}
