//! Names this build by its sources, so that a client can tell a daemon of another build with the same version.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

fn hash_files(path: &Path, hasher: &mut DefaultHasher) {
    let Ok(entries) = std::fs::read_dir(path) else { return std::fs::read(path).ok().hash(hasher) };
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths.iter().for_each(|path| hash_files(path, hasher));
}

fn main() {
    let for_linker = [
        // Relocating a position-independent binary would be a quarter of the time that a command takes to start.
        ("-linux-gnu", "-no-pie"),
        // The daemon's one thread needs the 8 MB of stack that the other systems give it.
        ("-windows-msvc", "/STACK:8388608"),
        ("-windows-gnu", "-Wl,--stack,8388608"),
    ];
    let target = std::env::var("TARGET").unwrap_or_default();
    for (_, argument) in for_linker.iter().filter(|(ending, _)| target.ends_with(ending)) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    let mut crates: Vec<_> =
        std::fs::read_dir("..").expect("the crates folder").flatten().map(|entry| entry.path()).collect();
    crates.sort();
    let mut hasher = DefaultHasher::new();
    for folder in
        crates.iter().flat_map(|one| [one.join("src"), one.join("page")]).filter(|folder| folder.is_dir())
    {
        println!("cargo::rerun-if-changed={}", folder.display());
        hash_files(&folder, &mut hasher);
    }
    println!("cargo::rustc-env=FIRN_BUILD={}+{:08x}", env!("CARGO_PKG_VERSION"), hasher.finish() as u32);
}
