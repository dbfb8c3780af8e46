//! Fitting a stored screenshot to what model APIs take.

use firn_core::{Code, Error, Result};
use image::{RgbaImage, imageops};

use crate::tool::LARGEST_IMAGE;

/// The limit of a request with many images. One over 8,000 pixels is refused in any request.
const LONGEST_SIDE: u32 = 2000;

fn unreadable(cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::FileUnusable,
        format!("the picture cannot be read: {cause}"),
        "have the user open the run's report",
    )
}

fn encoded(picture: &RgbaImage) -> Result<Vec<u8>, png::EncodingError> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, picture.width(), picture.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.write_header()?.write_image_data(picture)?;
    Ok(bytes)
}

/// A smaller copy of the PNG. `None` if it fits as it is.
pub(crate) fn shrunk(bytes: &[u8]) -> Result<Option<Vec<u8>>> {
    let mut decoder = png::Decoder::new(std::io::Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::ALPHA | png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().map_err(unreadable)?;
    let (width, height) = reader.info().size();
    let longest = width.max(height);
    if longest <= LONGEST_SIDE && bytes.len() as u64 <= LARGEST_IMAGE {
        return Ok(None);
    }
    let mut pixels = vec![0; reader.output_buffer_size().unwrap_or_default()];
    reader.next_frame(&mut pixels).map_err(unreadable)?;
    let whole =
        RgbaImage::from_raw(width, height, pixels).ok_or_else(|| unreadable("it is not in colour"))?;
    let mut side = longest.min(LONGEST_SIDE);
    loop {
        let scaled = |length: u32| (u64::from(length) * u64::from(side) / u64::from(longest)).max(1) as u32;
        let smaller =
            encoded(&imageops::thumbnail(&whole, scaled(width), scaled(height))).map_err(unreadable)?;
        if smaller.len() as u64 <= LARGEST_IMAGE {
            return Ok(Some(smaller));
        }
        side = side * 3 / 4;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tall_picture_is_scaled_down_however_few_bytes_it_has() {
        let smaller = shrunk(&encoded(&RgbaImage::new(90, 9000)).unwrap()).unwrap().unwrap();
        let size = png::Decoder::new(std::io::Cursor::new(&smaller)).read_info().unwrap().info().size();
        assert_eq!((size, shrunk(&smaller).unwrap()), ((20, 2000), None));
    }
}
