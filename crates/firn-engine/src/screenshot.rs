//! Screenshots. A large one also gets a copy that a model can take.

use std::io::{self, Cursor, Write};
use std::path::{Path, PathBuf};

use base64::Engine;
use firn_core::{Code, Error, Progress, Result};
use firn_os::files;
use serde::Serialize;
use serde_json::{Value, json};

use crate::Tab;
use crate::tab::Patience;

const PREVIEW_SIDE: u32 = 2000;
const PREVIEW_BYTES: usize = 1_000_000;
/// Under the texture limit of any graphics card, beyond which a capture silently repeats itself.
const TILE_HEIGHT: u32 = 8000;
const TALLEST: u32 = 200_000;

#[derive(Debug, Serialize)]
pub struct Picture {
    pub path: PathBuf,
    pub width: u32,
    pub height: u32,
    /// A copy of at most 2,000 pixels a side and 1 MB, if the picture is larger.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preview: Option<PathBuf>,
}

pub(crate) fn viewport(width: u32, height: u32) -> Value {
    json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false})
}

/// A part of the page, in CSS pixels.
#[derive(Clone, Copy, Serialize)]
struct Clip {
    x: f64,
    y: f64,
    width: u32,
    height: u32,
    scale: f64,
}

impl Tab {
    /// Writes a JPEG if `path` ends in `.jpg` or `.jpeg`, and otherwise a PNG.
    pub async fn screenshot(
        &self,
        path: &Path,
        full_page: bool,
        overwrite: bool,
        progress: &Progress,
    ) -> Result<Picture> {
        files::check_writable(path, overwrite)?;
        self.main_document(progress).await?;
        let area = self.area(full_page, progress).await?;
        let is_jpeg = path
            .extension()
            .is_some_and(|extension| ["jpg", "jpeg"].iter().any(|jpeg| extension.eq_ignore_ascii_case(jpeg)));
        if area.height > if is_jpeg { TILE_HEIGHT } else { TALLEST } {
            let message = format!(
                "the page is {} pixels tall; the limit is {TALLEST} for PNG and {TILE_HEIGHT} for JPEG",
                area.height
            );
            return Err(Error::new(Code::Unsupported, message, "use PNG, or scroll and take the viewport"));
        }
        let mut tiles = Vec::new();
        for top in (0..area.height).step_by(TILE_HEIGHT as usize) {
            let tile =
                Clip { y: area.y + f64::from(top), height: TILE_HEIGHT.min(area.height - top), ..area };
            tiles.push(
                self.capture_image(full_page.then_some(tile), full_page, is_jpeg.then_some(90), progress)
                    .await?,
            );
        }
        let is_large = area.width.max(area.height) > PREVIEW_SIDE || tiles[0].len() > PREVIEW_BYTES;
        let destination = path.to_owned();
        let write = move || files::write_with(&destination, overwrite, |file| join_tiles(&tiles, file));
        tokio::task::spawn_blocking(write).await.map_err(Error::internal)??;
        let preview = if is_large {
            Some(self.write_preview(path, area, full_page, overwrite, progress).await?)
        } else {
            None
        };
        Ok(Picture { path: path.to_owned(), width: area.width, height: area.height, preview })
    }

    async fn area(&self, full_page: bool, progress: &Progress) -> Result<Clip> {
        let info = self.info(progress).await?;
        let (width, height) = (info.viewport_width.max(1), info.viewport_height.max(1));
        Ok(if full_page {
            Clip {
                x: 0.0,
                y: 0.0,
                width: info.page_width.max(width).min(TILE_HEIGHT),
                height: info.page_height.max(height),
                scale: 1.0,
            }
        } else {
            Clip { x: info.scroll_x as f64, y: info.scroll_y as f64, width, height, scale: 1.0 }
        })
    }

    async fn capture_image(
        &self,
        clip: Option<Clip>,
        beyond_viewport: bool,
        jpeg_quality: Option<u8>,
        progress: &Progress,
    ) -> Result<Vec<u8>> {
        let mut params = json!({"optimizeForSpeed": true, "captureBeyondViewport": beyond_viewport});
        if let Some(clip) = clip {
            params["clip"] = json!(clip);
        }
        if let Some(quality) = jpeg_quality {
            (params["format"], params["quality"]) = ("jpeg".into(), quality.into());
        }
        let reply = self
            .call_with(Patience::HeavyWork, &self.session, "Page.captureScreenshot", params, progress)
            .await?;
        base64::engine::general_purpose::STANDARD
            .decode(reply["data"].as_str().unwrap_or_default())
            .map_err(Error::internal)
    }

    async fn write_preview(
        &self,
        path: &Path,
        area: Clip,
        full_page: bool,
        overwrite: bool,
        progress: &Progress,
    ) -> Result<PathBuf> {
        let mut scale = (f64::from(PREVIEW_SIDE - 1) / f64::from(area.width.max(area.height))).min(1.0);
        let image = loop {
            let image =
                self.capture_image(Some(Clip { scale, ..area }), full_page, Some(75), progress).await?;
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
}

/// Writes PNG tiles one below the other, a row at a time.
fn join_tiles(tiles: &[Vec<u8>], out: &mut impl Write) -> io::Result<()> {
    if let [only] = tiles {
        return out.write_all(only);
    }
    let readers = tiles.iter().map(|tile| png::Decoder::new(Cursor::new(tile)).read_info());
    let mut readers = readers.collect::<Result<Vec<_>, _>>()?;
    let height = readers.iter().map(|reader| reader.info().height).sum();
    let mut encoder = png::Encoder::new(io::BufWriter::new(out), readers[0].info().width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut stream = writer.stream_writer()?;
    for reader in &mut readers {
        let samples = reader.info().color_type.samples();
        while let Some(row) = reader.next_row()? {
            if samples == 3 {
                stream.write_all(row.data())?;
            } else {
                stream.write_all(
                    &row.data().chunks(samples).flat_map(|pixel| &pixel[..3]).copied().collect::<Vec<_>>(),
                )?;
            }
        }
    }
    stream.finish()?;
    Ok(writer.finish()?)
}
