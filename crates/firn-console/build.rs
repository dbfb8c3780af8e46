//! Embeds the files of `assets/`.

fn main() {
    println!("cargo::rerun-if-changed=assets");
    let files = std::fs::read_dir("assets").expect("the folder exists").flatten();
    let entry = |file: std::fs::DirEntry| {
        format!(
            "({:?}, include_bytes!({:?}))",
            file.file_name(),
            file.path().canonicalize().expect("it exists")
        )
    };
    let mut entries: Vec<_> = files.map(entry).collect();
    entries.sort();
    let out = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(format!("{out}/assets.rs"), format!("&[{}]", entries.join(", ")))
        .expect("OUT_DIR is writable");
}
