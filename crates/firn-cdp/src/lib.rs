//! The Chrome DevTools Protocol: framing, calls and the events we use. It knows nothing about tabs or pages.

mod clipping;
mod connection;
pub mod events;
mod framing;
mod net;
mod websocket;

pub use clipping::split_clipped;
pub use connection::{Connection, Failure, Pending, Session, Tap};
pub use framing::parse_json;
pub use net::{Dialer, Fault};
pub use websocket::{Carrier, Socket};
