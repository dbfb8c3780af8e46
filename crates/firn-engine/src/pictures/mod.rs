//! Screenshots, baselines and PDFs. A large screenshot also gets a copy that a model can take.

pub use baseline::{compare_with, save_baseline};
use firn_chromium::cdp;
use firn_protocol::commands::{Framing, Picture};

use self::scene::Scene;
use crate::page::{CallTimeout, Tab};
use crate::streams::save_stream;

mod baseline;
mod pdf_viewer;
mod scene;
mod tiles;

use std::path::{Path, PathBuf};

use firn_core::{Error, Progress, Result};
use firn_os::files::{self, Staged};

const USUAL_QUALITY: u32 = 90;
const PREVIEW_SIDE: u32 = 2000;
const PREVIEW_BYTES: usize = 1_000_000;

#[derive(Default)]
struct Camera(tokio::sync::Mutex<()>);

/// Must be held during a capture. The browser resizes the tab's view for a clipped one, and a second capture meanwhile
/// restores that wrong size, after which input misses the tab's frames.
pub(crate) async fn capture_turn(tab: &Tab) -> tokio::sync::MutexGuard<'_, ()> {
    tab.slots.get::<Camera>().0.lock().await
}

/// Writes the format that `path` ends in, and otherwise a PNG.
pub async fn screenshot(
    tab: &Tab,
    path: &Path,
    framing: &Framing,
    overwrite: bool,
    progress: &Progress,
) -> Result<Picture> {
    files::check_writable(path, overwrite)?;
    let format = match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
        Some("jpg" | "jpeg") => Some("jpeg"),
        Some("webp") => Some("webp"),
        _ => None,
    };
    pdf_viewer::await_drawn(tab, progress).await?;
    let mut scene = Scene::set(tab, framing, false, progress).await?;
    let tiles = scene.tiles(format.map(|format| (format, framing.quality.unwrap_or(USUAL_QUALITY)))).await?;
    let (width, height) = tiles::size_of(&tiles).unwrap_or(scene.pixels());
    let is_large = width.max(height) > PREVIEW_SIDE || tiles[0].len() > PREVIEW_BYTES;
    write_tiles(path, tiles, overwrite).await?;
    let preview = if is_large { Some(write_preview(&scene, path, overwrite).await?) } else { None };
    Ok(Picture { path: path.to_owned(), width, height, preview, refs: std::mem::take(&mut scene.legend) })
}

/// Without `inches`, the paper is the page's own, or else letter. Returns the file's size.
pub async fn pdf(
    tab: &Tab,
    path: &Path,
    inches: Option<(f64, f64)>,
    landscape: bool,
    overwrite: bool,
    progress: &Progress,
) -> Result<u64> {
    let file = Staged::new(path, overwrite)?;
    tab.main_document(progress).await?;
    let command = cdp::page::print_to_pdf(inches.unwrap_or((8.5, 11.0)), landscape, inches.is_none());
    let reply = tab.call_with(CallTimeout::HeavyWork, &tab.session, command, progress).await?;
    save_stream(&tab.session, &reply.stream, file, path).await
}

async fn write_tiles(path: &Path, tiles: Vec<Vec<u8>>, overwrite: bool) -> Result<()> {
    let path = path.to_owned();
    let write = move || files::write_with(&path, overwrite, |file| tiles::join(&tiles, file));
    tokio::task::spawn_blocking(write).await.map_err(Error::internal)?
}

async fn write_preview(scene: &Scene<'_>, path: &Path, overwrite: bool) -> Result<PathBuf> {
    let (width, height) = scene.pixels();
    let mut scale = (f64::from(PREVIEW_SIDE - 1) / f64::from(width.max(height))).min(1.0);
    let image = loop {
        let image = scene.reduced(scale).await?;
        if image.len() <= PREVIEW_BYTES {
            break image;
        }
        scale *= 0.7;
    };
    let mut preview = path.with_extension("preview.jpg");
    if !overwrite {
        let (folder, name) = (preview.parent().unwrap_or(path), preview.file_name().unwrap_or_default());
        preview = files::reserve_name(folder, &name.to_string_lossy())
            .map_err(|cause| Error::file("write", &preview, &cause))?;
    }
    files::write(&preview, &image, true).map(|()| preview)
}
