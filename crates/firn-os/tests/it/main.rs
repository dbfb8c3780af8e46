//! The same promises on every system. `.ci/wine` runs them for Windows.

mod files;
mod processes;
mod roles;
mod sockets;
#[cfg(windows)]
mod windows;

use std::process::ExitCode;

type Tests = &'static [(&'static str, fn())];

#[macro_export]
macro_rules! tests {
    ($($name:ident),* $(,)?) => {
        pub const TESTS: $crate::Tests = &[$((stringify!($name), $name)),*];
    };
}

fn main() -> ExitCode {
    firn_os::process::keep_handles_private();
    if let Some(status) = firn_os::supervisor::supervise_if_asked().or_else(roles::play_if_asked) {
        return status;
    }
    let all = [files::TESTS, processes::TESTS, sockets::TESTS].concat();
    #[cfg(windows)]
    let all = [&all, windows::TESTS].concat();
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args().skip(1).partition(|word| word.starts_with('-'));
    let has = |flag: &str| flags.iter().any(|given| given == flag);
    let is_chosen = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter));
    let mut status = ExitCode::SUCCESS;
    for (name, test) in all.into_iter().filter(|(name, _)| is_chosen(name) && !has("--ignored")) {
        if has("--list") {
            println!("{name}: test");
        } else if std::panic::catch_unwind(test).is_ok() {
            println!("test {name} ... ok");
        } else {
            println!("test {name} ... FAILED");
            status = ExitCode::FAILURE;
        }
    }
    status
}
