//! Python tasks, monitors and watches, and the service that runs them on a schedule and sends their news. It knows no browser:
//! each run is a firn child process.

mod attempt;
mod automations;
mod changes;
mod channel;
mod definition;
pub mod delivery;
mod editing;
pub mod embedded;
mod manifest;
mod message;
mod observations;
mod outbox;
mod publish;
mod queue;
mod runs;
mod schedule;
pub mod service;
mod store;
pub mod task;
pub mod user_service;
mod watch;
mod webhook;

pub use attempt::{FAILURE_PICTURE, OUTCOME_FILE};
pub use automations::Automation;
pub use changes::Change;
pub use channel::Notify;
pub use definition::{Checks, Definition, Footprint, Launch};
pub use editing::{Difference, Edit, has_rounded_number};
pub use manifest::{MANIFEST_FILE, Manifest};
pub use outbox::Undelivered;
pub use publish::{Rollback, Version};
pub use runs::{Run, Status, Trigger};
pub use store::{Store, Time};
pub use watch::{LoginSigns, Reading, Watch};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
