//! browser-cli's page commands, as a map onto the catalog. It runs in the daemon, so that the command line and the Python
//! SDK share it and its refs. It knows the browser only through [`Engine`].

mod actions;
pub mod errors;
mod records;
mod refs;
mod snapshot;
pub mod syntax;
mod visit;

use std::cell::RefCell;
use std::collections::HashMap;

use firn_core::Result;
use firn_core::wire::{Call, Caller};
use serde_json::Value;

/// The daemon's command whose arguments are an `action` and its `args`.
pub const COMMAND: &str = "browser-cli";

pub trait Engine {
    /// The command's data. Without `tab` it is for the current one.
    fn call(&self, call: Call, tab: Option<&str>) -> impl Future<Output = Result<Value>>;

    /// Where files go that nobody has named.
    fn artifacts(&self) -> std::path::PathBuf;
}

/// What browser-cli remembers of each of an agent's tabs.
#[derive(Default)]
pub struct Memory(RefCell<HashMap<String, TabMemory>>);

#[derive(Default)]
struct TabMemory {
    refs: Option<refs::Refs>,
    /// For `console` and `network`: the numbers of the records that count as captured.
    captured: HashMap<&'static str, std::ops::Range<u64>>,
    video: Option<Value>,
}

/// Returns browser-cli's `data`. An error has browser-cli's codes in its details.
pub async fn perform(
    engine: &impl Engine,
    memory: &Memory,
    caller: &Caller,
    action: &str,
    args: Value,
) -> Result<Value> {
    let performing = async {
        visit::Visit::begin(engine, memory, caller, action, syntax::complete(action, args)?)
            .await?
            .perform()
            .await
    };
    performing.await.map_err(errors::with_codes)
}
