//! Audits of a page: accessibility, styles and performance.

mod accessibility;
mod lighthouse;
mod performance;
mod styles;
pub use accessibility::{Audit, audit};
pub use lighthouse::{LighthouseJob, lighthouse};
pub use performance::{Question, analyse};
pub use styles::styles;
