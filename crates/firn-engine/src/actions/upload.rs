//! Giving files to a file input, to the chooser that a click opens, or to a drop zone.

use std::path::PathBuf;
use std::time::Duration;

use firn_chromium::cdp;
use firn_chromium::cdp::dom::{IdKind, Input};
use firn_chromium::cdp::input::{DragAction, DragData};
use firn_core::remote::Backend;
use firn_core::target::Target;
use firn_core::text::quote;
use firn_core::{Code, Error, Result};
use firn_protocol::geometry::Button;
use serde_json::json;
use tokio::time::Instant;

use super::actionability::Aiming;
use super::{Action, unless_departed};
use crate::locators::{Element, retry};
use crate::page::{Document, page_changed};
use crate::remote_files::packed;
use crate::{input, locators, probe, remote_files};

const CHOOSER_DELAY: Duration = Duration::from_secs(2);
/// A page may read a file, as for a preview, before it sends it.
const READING_TIME: Duration = Duration::from_millis(300);
const OBJECT_GROUP: &str = "firn-upload";

/// How the target takes files.
#[derive(serde::Deserialize)]
#[serde(rename_all = "lowercase")]
enum Receiver {
    Input(u32),
    Zone,
    Chooser,
}

impl Action<'_> {
    pub async fn upload(&self, target: &Target, files: &[PathBuf]) -> Result<()> {
        for path in files {
            // Windows cannot open a folder.
            let file =
                std::fs::metadata(path)
                    .and_then(|about| {
                        if about.is_file() { std::fs::File::open(path).map(|_| about) } else { Ok(about) }
                    })
                    .map_err(|cause| Error::file("read", path, &cause))?;
            if !file.is_file() {
                return Err(Error::invalid(
                    format!("{} is not a file", path.display()),
                    "name the files themselves",
                ));
            }
        }
        // The browser takes a path with `..` in it, and later refuses to read it.
        let plain =
            |path: &PathBuf| Some(firn_os::files::canonicalize(path.parent()?).ok()?.join(path.file_name()?));
        let files = &files.iter().map(|path| plain(path).unwrap_or(path.clone())).collect::<Vec<_>>();
        let names: Vec<_> =
            files.iter().map(|path| quote(&path.file_name().unwrap_or_default().to_string_lossy())).collect();
        let (element, name, input) = retry(self.progress, async |_| {
            let element = self.resolve(target).await?;
            self.require_frames_in_reach(&element).await?;
            let (name, input): (_, Receiver) =
                self.prepare(&element, "fileInput", &[files.len().into()]).await?;
            Ok((element, name, input))
        })
        .await?;
        let summary = format!("gave {} to {}", names.join(", "), name.label());
        let dropping = async || {
            self.drop_files(&element, files, format!("dropped {} on {}", names.join(", "), name.label()))
                .await
        };
        let entry = match input {
            Receiver::Input(entry) => entry,
            Receiver::Zone if dropping().await? => return Ok(()),
            _ if self.upload_by_chooser(target, files, summary.clone()).await? => return Ok(()),
            // A framework listens for drops at its root, so the drop zone cannot be detected. Try the drop anyway.
            Receiver::Chooser if unless_departed(dropping().await)? == Some(true) => return Ok(()),
            _ => {
                let message =
                    format!("{}, but no file chooser opened, and it takes no dropped files", self.summary());
                return Err(Error::new(
                    Code::WrongElement,
                    message,
                    "name the file input itself, such as css=input[type=file]",
                ));
            }
        };
        let object =
            locators::object_of(self.tab, &Element { entry, ..element.clone() }, OBJECT_GROUP, self.progress)
                .await?;
        self.reported.borrow_mut().push(Element { entry: name.entry, ..element.clone() });
        let given = self.give(&element.document, Input::Object(object), files, summary).await;
        element.document.session.send(cdp::runtime::release(OBJECT_GROUP));
        given
    }

    /// Returns false, having dropped nothing, if the page does not take files there.
    async fn drop_files(&self, zone: &Element, files: &[PathBuf], summary: String) -> Result<bool> {
        let (tab, progress) = (self.tab, self.progress);
        if tab.browser.backend != Backend::Managed {
            return Ok(false);
        }
        let point =
            retry(progress, async |attempt| Ok(self.aim(zone, Aiming::Hover, attempt).await?.point)).await?;
        let data = DragData::of_files(files);
        let send = async |action| {
            tab.call(&tab.session, cdp::input::drag(action, point.into(), &data, 0), progress).await
        };
        let took = async |kind: &str| {
            tab.script::<bool>(&zone.document, "tookDragEvent", json!([kind]), progress).await
        };
        tab.script::<()>(&zone.document, "watchDrop", json!([]), progress).await?;
        // A zone may render its drop target only once something is dragged over it.
        for action in [DragAction::DragEnter, DragAction::DragOver, DragAction::DragOver] {
            send(action).await?;
            self.await_drawing(&zone.document).await?;
        }
        if !took("dragover").await? {
            return send(DragAction::DragCancel).await.map(|_| false);
        }
        self.expects_change.set(true);
        self.did(summary);
        send(DragAction::Drop).await?;
        self.await_drawing(&zone.document).await?;
        if unless_departed(took("drop").await)? == Some(false) {
            let message = format!("{}, but the page did not take the drop", self.summary());
            return Err(Error::new(Code::ValueRejected, message, "look for a file input on the page"));
        }
        Ok(true)
    }

    /// Returns false if the click opens no chooser.
    async fn upload_by_chooser(&self, target: &Target, files: &[PathBuf], summary: String) -> Result<bool> {
        let (tab, progress) = (self.tab, self.progress);
        let intercept = |enabled: bool| {
            for document in tab.state().frames.documents().iter().filter(|_| tab.browser.is_headful()) {
                document.session.send(cdp::page::intercept_file_chooser(enabled));
            }
        };
        intercept(true);
        let opened = async {
            self.click(target, Button::Left, 1).await?;
            tab.wait_for(Instant::now() + CHOOSER_DELAY, |_| input::received(tab).chooser.borrow().is_some())
                .await
        };
        let opened = opened.await;
        intercept(false);
        opened?;
        self.expects_change.set(false);
        let Some(chooser) = input::received(tab).chooser.take() else { return Ok(false) };
        if chooser.backend_node_id == 0 {
            let message = format!("{}, but its file picker belongs to no input", self.summary());
            return Err(Error::new(Code::Unsupported, message, "look for a file input on the page"));
        }
        let document = tab.state().frames.document(&chooser.frame_id).ok_or_else(page_changed)?;
        probe::adopt(tab, &document, IdKind::Backend, &[chooser.backend_node_id], progress).await?;
        tab.script::<()>(
            &document,
            "requireTakesFiles",
            json!([chooser.backend_node_id, files.len()]),
            progress,
        )
        .await?;
        self.give(&document, Input::BackendNode(chooser.backend_node_id), files, summary).await.map(|()| true)
    }

    async fn give(
        &self,
        document: &Document,
        input: Input,
        files: &[PathBuf],
        summary: String,
    ) -> Result<()> {
        if self.tab.browser.backend != Backend::Managed {
            let files = packed(files)?;
            self.did(summary);
            return remote_files::give_packed(self.tab, document, input, files, self.progress).await;
        }

        self.did(summary);
        let requests = self.tab.state().network.total;
        self.tab.call(&document.session, cdp::dom::set_files(&input, files), self.progress).await?;
        let deadline = Instant::now() + if self.before.is_some() { READING_TIME } else { Duration::ZERO };
        self.tab.wait_for(deadline, |state| state.network.total > requests).await.map(drop)
    }
}
