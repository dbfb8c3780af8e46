//! The secrets that are entered into pages: where each may go, and which have been typed.

mod codes;
mod origins;
mod passwords;
pub(crate) use codes::{current_code, with_code};
pub use origins::{Bindings, bindings, note_named};
pub(crate) use origins::{has_named, require_may_enter, require_secret_fits, secret_in};
pub(crate) use passwords::Hooks;
