//! Judging a page: its accessibility, its styles, its speed.

mod accessibility;
mod lighthouse;
mod performance;
mod styles;
pub use accessibility::{Audit, audit};
pub use lighthouse::{LighthouseJob, lighthouse};
pub use performance::{Question, analyse};
pub use styles::styles;
