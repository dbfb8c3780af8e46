//! From a target to an element, in whichever frame, and from an element back to a locator that will find it again.

mod boxes;
mod coverage;
mod find;
mod generator;
mod position;
mod retry;
pub(crate) use boxes::{boxes_of, in_top_viewport};
pub use coverage::unseen_part;
pub(crate) use coverage::{mention_unfinished_page, require_loaded, require_seen};
pub(crate) use find::{
    Element, FrameScope, MatchMode, Search, ask, ask_about, has_resolved, locate, locate_all, object_of,
    page_object_of, resolve, resolve_scope, root_of, scope_of, search,
};
pub(crate) use generator::{
    ProposedLocator, durable_locator, note_focus, note_lost_scope, note_point, prove,
};
pub use generator::{ResolvedTargets, candidates, resolved_targets};
pub use position::element_info;
pub(crate) use position::point_in;
pub(crate) use retry::retry;
