//! Large results, which the browser hands over in pieces.

use std::io::{self, Write};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_cdp::Session;
use firn_core::{Error, Result};
use firn_os::files::Staged;
use serde_json::{Value, json};

const PIECE: usize = 1 << 20;

/// Returns how many bytes there were.
pub(crate) async fn read_stream(
    session: &Session,
    handle: &Value,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<u64> {
    let reading = async {
        let mut total = 0;
        loop {
            let reply = session.call("IO.read", json!({"handle": handle, "size": PIECE})).await;
            let reply = reply.map_err(|_| io::Error::other("the browser broke off"))?;
            let data = reply["data"].as_str().unwrap_or_default();
            let bytes = if reply["base64Encoded"] == true {
                BASE64_STANDARD.decode(data).map_err(io::Error::other)?
            } else {
                data.into()
            };
            take(&bytes)?;
            total += bytes.len() as u64;
            if reply["eof"] == true {
                return Ok(total);
            }
        }
    };
    let outcome = reading.await;
    session.send("IO.close", json!({"handle": handle}));
    outcome
}

pub(crate) async fn save_stream(
    session: &Session,
    handle: &Value,
    mut file: Staged,
    path: &Path,
) -> Result<u64> {
    let bytes = read_stream(session, handle, |piece| file.write_all(piece)).await;
    let bytes = bytes.map_err(|cause| Error::file("write", path, &cause))?;
    file.publish().map(|()| bytes)
}
