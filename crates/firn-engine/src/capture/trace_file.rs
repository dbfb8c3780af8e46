//! A zip in version 8 of Playwright's trace format, written as things happen.

use std::collections::HashSet;
use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Read, Seek, Write};
use std::path::Path;

use firn_core::secrets::Scrubber;
use serde::de::IgnoredAny;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

/// Beyond this trace size, pictures, snapshots and bodies are left out.
pub(super) const MOST_BYTES: usize = 500_000_000;

pub(super) struct TraceFile {
    archive: ZipWriter<File>,
    events: File,
    requests: File,
    spare: File,
    stored: HashSet<String>,
    bytes: usize,
    /// The first write that failed, which the end of the trace reports.
    failure: Option<io::Error>,
    /// Values that were not known to be secrets when they were written.
    pub late_secrets: Vec<String>,
}

impl TraceFile {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        firn_os::files::private_dir(scratch)?;
        let file = || tempfile::tempfile_in(scratch);
        Ok(Self {
            archive: ZipWriter::new(file()?),
            events: file()?,
            requests: file()?,
            spare: file()?,
            stored: HashSet::new(),
            bytes: 0,
            failure: None,
            late_secrets: Vec::new(),
        })
    }

    pub fn is_full(&self) -> bool {
        self.bytes > MOST_BYTES
    }

    fn count(&mut self, bytes: usize, outcome: io::Result<()>) {
        self.bytes += bytes;
        self.failure = self.failure.take().or(outcome.err());
    }

    pub fn event(&mut self, event: impl std::fmt::Display) {
        let line = format!("{event}\n");
        let outcome = self.events.write_all(line.as_bytes());
        self.count(line.len(), outcome);
    }

    pub fn request(&mut self, entry: &serde_json::Value) {
        let line = format!("{{\"type\":\"resource-snapshot\",\"snapshot\":{entry}}}\n");
        let outcome = self.requests.write_all(line.as_bytes());
        self.count(line.len(), outcome);
    }

    /// Stores the same content only once. Returns its name.
    pub fn resource(&mut self, content: &[u8], extension: &str) -> String {
        let mut hasher = DefaultHasher::new();
        content.hash(&mut hasher);
        let name = format!("{:016x}-{}.{extension}", hasher.finish(), content.len());
        if self.stored.insert(name.clone()) {
            let method =
                if extension == "jpeg" { CompressionMethod::Stored } else { CompressionMethod::Deflated };
            let started = self.archive.start_file(
                format!("resources/{name}"),
                SimpleFileOptions::default().compression_method(method),
            );
            let outcome = started.map_err(io::Error::from).and_then(|()| self.archive.write_all(content));
            self.count(content.len(), outcome);
        }
        name
    }

    pub fn finish(mut self, out: &mut impl Write) -> io::Result<u64> {
        self.failure.map_or(Ok(()), Err)?;
        for (name, mut file) in [("trace.trace", self.events), ("trace.network", self.requests)] {
            self.archive.start_file(name, SimpleFileOptions::default())?;
            file.rewind()?;
            io::copy(&mut file, &mut self.archive)?;
        }
        let mut whole = self.archive.finish()?;
        whole.rewind()?;
        if !self.late_secrets.is_empty() {
            whole = redacted(whole, self.spare, &Scrubber::of(&self.late_secrets))?;
        }
        io::copy(&mut whole, out)
    }
}

/// Copies a trace into `spare`, without the secrets, and returns that from its start.
fn redacted(trace: File, spare: File, scrubber: &Scrubber) -> io::Result<File> {
    let (mut trace, mut copy) = (ZipArchive::new(trace)?, ZipWriter::new(spare));
    for index in 0..trace.len() {
        let mut entry = trace.by_index(index)?;
        let (name, options) = (
            entry.name()?.into_owned(),
            SimpleFileOptions::default().compression_method(entry.compression()),
        );
        let mut content = Vec::new();
        entry.read_to_end(&mut content)?;
        let is_of_json_lines = !name.starts_with("resources/");
        copy.start_file(name, options)?;
        match str::from_utf8(&content) {
            Ok(text) if is_of_json_lines => {
                // A secret that is a number may have been one of the line's own.
                let lines = text.lines().map(|line| scrubber.scrub(line));
                lines
                    .filter(|line| serde_json::from_str::<IgnoredAny>(line).is_ok())
                    .try_for_each(|line| writeln!(copy, "{line}"))?;
            }
            Ok(text) => copy.write_all(scrubber.scrub(text).as_bytes())?,
            Err(_) => copy.write_all(&content)?,
        }
    }
    let mut copy = copy.finish()?;
    copy.rewind().map(|()| copy)
}
