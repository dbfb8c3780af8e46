//! Published tasks and monitors, and their service.

mod publishing;
mod queue;
mod service;
mod watches;

use serde_json::Value;

use crate::support::Firn;

/// The oldest first.
fn runs(firn: &Firn, id: &str) -> Vec<Value> {
    firn.data(&format!("automation runs {id} --limit 1000"))["runs"]
        .as_array()
        .unwrap()
        .iter()
        .rev()
        .cloned()
        .collect()
}
