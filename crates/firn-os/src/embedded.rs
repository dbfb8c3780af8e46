//! Folders that ship inside the binary.

use std::borrow::Cow;
use std::collections::BTreeMap;

use rust_embed::Embed;

/// Each file's content, by its path.
pub type Files = BTreeMap<String, Cow<'static, [u8]>>;

/// The files of `E` whose paths begin with `prefix`, with the prefix removed.
pub fn files<E: Embed>(prefix: &str) -> Files {
    E::iter().filter_map(|path| Some((path.strip_prefix(prefix)?.to_owned(), E::get(&path)?.data))).collect()
}
