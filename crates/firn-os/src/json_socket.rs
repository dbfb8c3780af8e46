//! One request and one answer over a local socket, each a line of JSON.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::socket::{self, Stream};

const LARGEST_REQUEST: u64 = 1 << 20;
const REQUEST_LIMIT: Duration = Duration::from_secs(5);

/// Sends the request, and waits for the answer. The connection is returned too, for a caller that awaits its end.
pub fn ask<A: DeserializeOwned>(
    path: &Path,
    request: &impl Serialize,
    time_limit: Option<Duration>,
) -> io::Result<(A, BufReader<Stream>)> {
    let (stream, mut line) = (socket::connect(path)?, String::new());
    socket::limit_reads(&stream, time_limit)?;
    write_line(&stream, request)?;
    let mut reader = BufReader::new(stream);
    reader.read_line(&mut line)?;
    Ok((serde_json::from_str(&line)?, reader))
}

pub fn read_request<R: DeserializeOwned>(stream: &Stream) -> Option<R> {
    let mut line = String::new();
    socket::limit_reads(stream, Some(REQUEST_LIMIT)).ok()?;
    BufReader::new(stream.take(LARGEST_REQUEST)).read_line(&mut line).ok()?;
    serde_json::from_str(&line).ok()
}

pub fn write_line(mut stream: &Stream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}
