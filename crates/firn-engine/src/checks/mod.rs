//! What only the checks of a run need: evidence of all that their tabs did, and tabs that are used again.

mod error_count;
mod spare_tabs;
mod traffic;
pub use error_count::expect_errors;
pub(crate) use spare_tabs::Hooks;
pub use spare_tabs::{close_spares, keep_spares, pass_on_tab, start_from};
pub use traffic::traffic;
