//! Checks: a config is compiled to an immutable plan, whose run is a stream of events that becomes evidence.
//! It reaches a browser only through [`RunHost`].

mod browsers;
pub mod channel;
mod checks;
mod config;
mod debugging;
mod diagnosis;
pub mod events;
pub mod evidence;
pub mod flows;
mod host;
mod impact;
pub mod init;
pub mod keep;
mod logged;
pub mod merge;
mod plan;
mod ports;
mod project;
pub mod registry;
pub mod repair;
pub mod report;
mod runner;
mod services;
mod stepper;

pub use config::{LOCATION, schemas};
pub use diagnosis::comparison;
pub use host::{Installed, Launch, RunHost, TaskSetting};
pub use impact::{Changed, Stamps, WorkTree};
pub use plan::{Choices, Plan, RemoteBrowser, Selection, Task};
pub use project::{CONFIG_FILE, Project};
pub use report::Report;
pub use runner::run;
pub use services::up;
