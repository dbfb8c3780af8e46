//! Finding a browser, starting it on a profile, and reaching one that runs elsewhere. It knows nothing about tabs.

pub mod command_line;
pub mod discover;
pub(crate) mod endpoint;
mod failure;
pub(crate) mod preferences;
pub mod profile;
pub mod profiles;
pub mod webdriver;

pub use failure::failure;
