//! Splits the tests into shards.

use firn_core::text::quote_short;
use firn_core::{Error, Result};

use super::{Compiler, Test};
use crate::report::Shard;

const MOST_SHARDS: usize = 1000;

/// The shard's number from 1, and how many there are.
fn parse(text: &str) -> Result<(usize, usize)> {
    let parts = text
        .split_once('/')
        .and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
    parts.filter(|(index, count)| (1..=*count).contains(index) && *count <= MOST_SHARDS).ok_or_else(|| {
        Error::invalid(
            format!("--shard is {}", quote_short(text)),
            format!("write it like 2/3, counting from 1, with up to {MOST_SHARDS} shards"),
        )
    })
}

impl Compiler<'_> {
    /// Deals the tests out in turn, so that neighbours, which tend to be alike, go to different shards.
    pub(super) fn shard(&self, tests: &mut Vec<Test>) -> Result<Option<Shard>> {
        let Some((index, count)) = self.choices.shard.as_deref().map(parse).transpose()? else {
            return Ok(None);
        };
        let all_tests = tests.iter().map(|test| test.name.clone()).collect();
        let mut shards = (1..=count).cycle();
        tests.retain(|_| shards.next() == Some(index));
        // Line ends, comments and spacing differ between checkouts, and do not count.
        let config = crate::evidence::sha256(self.files.canonical().as_bytes()).map_err(Error::internal)?.1;
        Ok(Some(Shard { index, count, all_tests, config }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn only_a_number_within_its_count_is_a_shard(index in -2i64..12, count in -2i64..12, junk in "[a-z/.]{0,1}") {
            let expected = (junk.is_empty() && 1 <= index && index <= count).then_some((index as usize, count as usize));
            prop_assert_eq!(parse(&format!("{index}/{count}{junk}")).ok(), expected);
        }
    }
}
