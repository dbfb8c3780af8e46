//! The page as a list of lines, read through every frame and kept until it changes.

mod capture;
mod line;
mod patch;
mod ref_history;
pub use capture::use_test_id_attributes;
pub(crate) use capture::{Capture, Hooks, SMALL_DOCUMENT, capture, is_current, share_test_id_attributes};
pub(crate) use line::{
    Line, Row, end_of_section, end_of_subtree, least_depth, parents, runs, top_heading, whole_nodes,
};
pub(crate) use ref_history::follow_ref;
