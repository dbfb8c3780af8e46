//! The Chrome DevTools Protocol: framing, calls and the events we use. It knows nothing about tabs or pages.

mod connection;
pub mod events;
mod framing;

pub use connection::{Connection, Failure, Pending, Session, Tap};
pub use framing::parse_json;
