//! The same promises on every system. `.ci/wine` runs them for Windows.

mod files;
mod processes;
mod roles;
mod sockets;
#[cfg(windows)]
mod windows;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

type Tests = &'static [(&'static str, fn())];

#[macro_export]
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: $crate::Tests = &[$((stringify!($name), $name)),*];
    };
}

fn main() -> ExitCode {
    firn_os::process::keep_handles_private();
    if let Some(status) = firn_os::keeper::keep_if_asked().or_else(roles::play_if_asked) {
        return status;
    }
    let all = [files::TESTS, processes::TESTS, sockets::TESTS].concat();
    #[cfg(windows)]
    let all = [&all, windows::TESTS].concat();
    let trial = |(name, test): (&str, fn())| {
        Trial::test(name, move || {
            test();
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), all.into_iter().map(trial).collect()).exit_code()
}
