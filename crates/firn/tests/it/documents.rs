//! The manual agrees with the program.

use crate::support::{Firn, assert_has};

#[test]
fn the_command_reference_is_current() {
    let stored = include_str!("../../../../docs/commands.md");
    assert!(
        stored.trim_end() == Firn::new().ok("help reference"),
        "run: cargo run -- help reference > docs/commands.md"
    );
}

#[test]
fn every_error_code_is_explained() {
    for code in firn_core::Code::ALL {
        assert_has(include_str!("../../../../docs/errors.md"), &format!("`{code}`"));
    }
}
