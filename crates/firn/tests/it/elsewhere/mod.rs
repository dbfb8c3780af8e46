//! Browsers that firn does not start, and runs on several machines.

mod attach;
mod everyday;
mod grid;
mod shards;

/// The id on the line of `firn tabs` that holds `part`.
fn tab_id(listing: &str, part: &str) -> String {
    listing.lines().find(|line| line.contains(part)).unwrap().split(' ').next().unwrap().to_owned()
}
