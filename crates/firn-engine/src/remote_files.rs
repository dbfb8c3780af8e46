//! Files to and from a browser that may not share our disk. They travel over the protocol.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::{Code, Error, Progress, Result};
use firn_os::files::{self, Staged};
use serde_json::{Value, json};

use crate::streams::save_stream;
use crate::tab::{Document, Patience, describe_exception};
use crate::workbench::Workbench;
use crate::{Browser, Tab, TabSet, script};

/// A browser takes messages of up to 100 MB.
const LARGEST_UPLOAD: u64 = 50_000_000;
const FETCH_LIMIT: Duration = Duration::from_secs(60);

impl Browser {
    /// A page can read a file only once it has been given to an input.
    pub(crate) async fn fetch_file(self: &Rc<Self>, remote: &str, local: &Path) -> Result<u64> {
        let (bench, progress) =
            (Workbench::blank(&TabSet::default(), self).await?, Progress::new(None, FETCH_LIMIT));
        let call = |method, params| bench.tab.call(&bench.tab.session, method, params, &progress);
        let object = async |expression: &str| {
            Ok::<_, Error>(
                call("Runtime.evaluate", json!({"expression": expression})).await?["result"]["objectId"]
                    .take(),
            )
        };
        let input =
            object("window.input = Object.assign(document.createElement('input'), {type: 'file'})").await?;
        call("DOM.setFileInputFiles", json!({"objectId": input, "files": [remote]})).await?;
        // A file that is missing looks empty until it is read.
        bench.evaluate("input.files[0].stream().getReader().read().then(() => 0)", &progress).await?;
        // With a type of text it would be recoded on its way.
        let blob = object("new Blob([input.files[0]], {type: 'application/octet-stream'})").await?;
        let blob = call("IO.resolveBlob", json!({"objectId": blob})).await?;
        let handle = format!("blob:{}", blob["uuid"].as_str().unwrap_or_default());
        save_stream(&bench.tab.session, &handle.into(), Staged::new(local, true)?, local).await
    }
}

/// What `page/give-files.js` takes.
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

impl Tab {
    /// `input` names the node by `objectId` or by `backendNodeId`.
    pub(crate) async fn give_packed(
        &self,
        document: &Document,
        mut input: Value,
        files: Value,
        progress: &Progress,
    ) -> Result<()> {
        let session = &document.session;
        if input["objectId"].is_null() {
            input["executionContextId"] = document.context_id.into();
            input = self.call(session, "DOM.resolveNode", input, progress).await?["object"].take();
        }
        let params = json!({
            "functionDeclaration": script::lone_function(include_str!("../page/give-files.js")),
            "objectId": input["objectId"],
            "arguments": [{"objectId": input["objectId"]}, {"value": files}],
        });
        let reply =
            self.call_with(Patience::HeavyWork, session, "Runtime.callFunctionOn", params, progress).await?;
        reply.get("exceptionDetails").map_or(Ok(()), |thrown| {
            Err(Error::new(Code::ScriptFailed, describe_exception(thrown), "take a snapshot, and try again"))
        })
    }
}
