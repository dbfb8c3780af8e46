//! Linux and macOS.
#![expect(unsafe_code)]

pub mod access;
pub mod keychain;
pub mod process;
pub mod prompt;
pub mod socket;
pub mod supervisor;
pub mod system;
pub mod tree;
