//! What checks need above all other features: assertions on state, evidence, and tabs that are used again.

mod element_claims;
mod error_count;
mod spare_tabs;
mod state_claims;
mod traffic;
pub use element_claims::{expect_attribute, expect_classes, expect_match, expect_texts};
pub use error_count::expect_errors;
pub(crate) use spare_tabs::Hooks;
pub use spare_tabs::{close_spares, keep_spares, pass_on_tab, start_from};
pub use state_claims::{expect_cookie, expect_item, expect_request};
pub use traffic::traffic;
