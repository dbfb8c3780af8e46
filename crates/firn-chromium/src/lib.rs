//! The Chrome DevTools Protocol: every call and event that firn uses, typed, over a pipe or a WebSocket.
//! Chrome's error texts are interpreted here and nowhere else. It knows nothing about tabs or pages.

pub mod cdp;
mod clipping;
mod command;
mod connection;
pub mod events;
mod failure;
pub mod fake;
mod framing;
mod net;
mod websocket;

pub use clipping::split_clipped;
pub use command::{Command, Done};
pub use connection::{Connection, Pending, Session, Subscription};
pub use failure::{Failure, NavigationStart, Reason, Refusal};
pub use framing::parse_json;
pub use net::{Dialer, EndpointError};
pub use websocket::{Carrier, Socket};

pub const EXTENSION_SCHEME: &str = "chrome-extension://";
