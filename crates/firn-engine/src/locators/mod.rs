//! From a target to an element, in whichever frame, and from an element back to a locator that will find it again.

mod boxes;
mod coverage;
mod durable;
mod find;
mod position;
pub(crate) use boxes::{boxes_of, in_top_viewport};
pub use coverage::unseen_part;
pub(crate) use coverage::{require_loaded, require_seen};
pub(crate) use durable::{ProposedLocator, note_focus, note_lost_scope, note_point, prove};
pub use durable::{ResolvedTargets, candidates, resolved_targets};
pub(crate) use find::{
    Element, FrameScope, MatchMode, Search, ask, ask_about, has_resolved, locate, object_of, resolve,
    resolve_scope, retry, root_of, scope_of, search,
};
pub use position::element_info;
pub(crate) use position::point_in;
