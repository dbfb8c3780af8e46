//! Python tasks, their published versions, and the service that runs those on a schedule. It knows no browser:
//! each run is a firn child process.

mod attempt;
mod automations;
mod definition;
pub mod embedded;
mod manifest;
mod publish;
mod runs;
mod schedule;
pub mod service;
mod store;
pub mod task;
pub mod user_service;

pub use attempt::OUTCOME_FILE;
pub use automations::{Automation, Edit};
pub use definition::{Checks, Definition, Launch};
pub use manifest::{MANIFEST_FILE, Manifest};
pub use publish::Version;
pub use runs::{Run, Status, Trigger};
pub use store::{Store, Time};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
