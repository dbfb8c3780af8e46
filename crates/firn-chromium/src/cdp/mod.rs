//! A function for each call that firn makes, and the replies. A module covers one domain, or a few that go together.

pub mod browser;
pub mod css;
pub mod debugger;
pub mod dom;
pub mod emulation;
pub mod everyday;
pub mod extensions;
pub mod fetch;
pub mod input;
pub mod network;
pub mod overlay;
pub mod page;
pub mod profiler;
pub mod runtime;
pub mod target;
pub mod tracing;
pub mod web_authn;
pub mod web_mcp;
