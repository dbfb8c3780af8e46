//! What a browser may reach, and what it may change there.

mod addresses;
mod destinations;
mod host_rule;
mod writes;

pub use destinations::{Destinations, HostPolicy, Refusal, Server, system_resolver};
pub use host_rule::HostRule;
pub use writes::{OriginRule, ReadingPost, WritePolicy};

use crate::{Code, Error};

/// How the failure of a request begins if one of these boundaries stopped it. The rule follows.
pub const BLOCKED_BY: &str = "blocked by ";
/// The same for a write.
pub const BLOCKED_WRITE: &str = "blocked by the write guard";

/// `what` could not be done, for a `reason` that begins with `BLOCKED_BY`.
pub fn blocked(what: &str, reason: &str) -> Error {
    let hint = if reason.starts_with(BLOCKED_WRITE) {
        "leave the write out, or ask whoever set the guard"
    } else {
        "go elsewhere, or ask whoever set the rule"
    };
    Error::new(Code::RequestBlocked, format!("{what}: {reason}"), hint)
}
