//! What a browser may reach, and what it may change there.

mod addresses;
mod destinations;
mod host_rule;
mod writes;

pub use destinations::{Destinations, HostPolicy, Refusal, Server, system_resolver};
pub use host_rule::HostRule;
pub use writes::{OriginRule, ReadingPost, WritePolicy};
