//! Large results, which the browser hands over in pieces.

use std::io::Write;
use std::path::Path;

use firn_chromium::Session;
use firn_core::{Error, Result};
use firn_os::files::Staged;
pub(crate) async fn save_stream(
    session: &Session,
    stream: &str,
    mut file: Staged,
    path: &Path,
) -> Result<u64> {
    let bytes = session.read_stream(stream, |piece| file.write_all(piece)).await;
    let bytes = bytes.map_err(|cause| Error::file("write", path, &cause))?;
    file.publish().map(|()| bytes)
}
