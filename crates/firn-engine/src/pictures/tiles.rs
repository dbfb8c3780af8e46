//! A tall picture comes as several PNG tiles.

use std::io::{self, Cursor, Write};

/// The size of the joined tiles. `None` unless they are PNGs.
pub(super) fn size_of(tiles: &[Vec<u8>]) -> Option<(u32, u32)> {
    tiles.iter().try_fold((0, 0), |(_, above), tile| {
        let (width, height) = png::Decoder::new(Cursor::new(tile)).read_header_info().ok()?.size();
        Some((width, above + height))
    })
}

/// Writes PNG tiles one below the other, a row at a time.
pub(super) fn join(tiles: &[Vec<u8>], out: &mut impl Write) -> io::Result<()> {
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
