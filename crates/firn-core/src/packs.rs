//! Other people's JavaScript, which `firn setup` fetches at pinned versions.

use std::path::PathBuf;

use crate::home::Home;
use crate::system::System;
use crate::{Code, Error, Result};

pub struct Pack {
    pub name: &'static str,
    /// A line for each npm package: its folder, name, version and integrity hash.
    pub lock: &'static str,
}

pub struct Package {
    pub folder: &'static str,
    pub name: &'static str,
    pub version: &'static str,
    pub integrity: &'static str,
}

pub const AXE: Pack = Pack { name: "axe", lock: include_str!("../packs/axe.lock") };
pub const TRACE_ENGINE: Pack =
    Pack { name: "trace-engine", lock: include_str!("../packs/trace-engine.lock") };
pub const LIGHTHOUSE: Pack = Pack { name: "lighthouse", lock: include_str!("../packs/lighthouse.lock") };
pub const ALL: [Pack; 3] = [AXE, TRACE_ENGINE, LIGHTHOUSE];

/// A copy of the lock, which says what a pack's folder holds.
pub const RECEIPT: &str = "firn-pack.lock";

impl Pack {
    pub fn packages(&self) -> impl Iterator<Item = Package> {
        self.lock.lines().filter_map(|line| {
            let [folder, name, version, integrity] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
            Some(Package { folder, name, version, integrity })
        })
    }

    pub fn folder(&self, home: &Home) -> PathBuf {
        home.packs().join(self.name)
    }

    /// The pack's folder, if it holds the versions that this build wants.
    pub fn require(&self, home: &Home) -> Result<PathBuf> {
        let folder = self.folder(home);
        let trouble = match std::fs::read_to_string(folder.join(RECEIPT)) {
            Ok(receipt) if receipt == self.lock => return Ok(folder),
            Ok(_) => "is of another version",
            Err(_) => "is not installed",
        };
        let name = self.name;
        // An MCP host may have started a firn that is not on the user's `PATH`, and given it a home of its own.
        let (program, root) =
            (std::env::current_exe().unwrap_or("firn".into()), home.root().to_string_lossy());
        let moved = (Home::usual().ok().as_ref().map(Home::root) != Some(home.root()))
            .then_some(("FIRN_HOME", &*root));
        let line = System::OWN.shell_line(moved, &program.to_string_lossy(), &format!("setup {name}"));
        Err(Error::new(
            Code::PackMissing,
            format!("the {name} pack {trouble}"),
            format!("in a terminal, run {line}"),
        ))
    }
}
