//! Judging a page: its accessibility, its styles, its speed.

mod accessibility;
mod lighthouse;
mod performance;
mod styles;

pub use accessibility::{Audit, Finding};
pub use lighthouse::LighthouseJob;
pub use performance::{Analysis, Question};
pub use styles::{Declaration, StyleRule, Styles};
