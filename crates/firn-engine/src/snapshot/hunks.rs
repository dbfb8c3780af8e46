//! Splits two versions of a list into the stretches that are equal and those that differ.

use std::cell::LazyCell;
use std::hash::Hash;
use std::time::Instant;

use similar::algorithms::{Capture, Replace, hunt};
use similar::{Algorithm, DiffOp};

/// Matches items by `content`. What is left at the `deadline` is matched by `content` and `identity` together, which is
/// quick since those pairs are unique. So an item that has stayed in its place is always in an equal stretch.
pub(super) fn hunks<'a, T, Content: Hash + Ord, Identity: Hash + Eq>(
    lists: [&'a [T]; 2],
    content: impl Fn(&'a T) -> Content,
    identity: impl Fn(&'a T) -> Identity,
    deadline: Instant,
) -> Vec<DiffOp> {
    let [old, new] = lists.map(|items| Vec::from_iter(items.iter().map(&content)));
    let rough = similar::capture_diff_slices_deadline(Algorithm::Myers, &old, &new, Some(deadline));
    let pairs = LazyCell::new(|| {
        lists.map(|items| Vec::from_iter(items.iter().map(|item| (content(item), identity(item)))))
    });
    let refine = |hunk: DiffOp| {
        if !matches!(hunk, DiffOp::Replace { old_len, new_len, .. } if old_len > 1 || new_len > 1) {
            return vec![hunk];
        }
        let [old, new] = &*pairs;
        let mut parts = Replace::new(Capture::new());
        let Ok(()) = hunt::diff_deadline_raw(&mut parts, old, hunk.old_range(), new, hunk.new_range(), None);
        parts.into_inner().into_ops()
    };
    rough.into_iter().flat_map(refine).collect()
}

#[cfg(test)]
mod tests {
    use similar::DiffTag;

    use super::*;

    #[test]
    fn what_has_stayed_is_equal_even_when_there_is_no_time() {
        let table =
            |state| -> Vec<_> { (0..6000).zip(["Order", state, "Refund"].into_iter().cycle()).collect() };
        let (before, after) = (table("Paid"), table("Sent"));
        let found = hunks([&before, &after], |line| line.1, |line| line.0, Instant::now());
        let differing = found.iter().filter(|hunk| hunk.tag() != DiffTag::Equal).map(DiffOp::as_tag_tuple);
        let states = (1..6000).step_by(3).map(|at| (DiffTag::Replace, at..at + 1, at..at + 1));
        assert!(differing.eq(states));
    }
}
