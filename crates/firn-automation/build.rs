//! Embeds the Python SDK, the template and the example tasks.

use std::path::Path;

fn list(root: &Path, path: &Path, files: &mut Vec<String>) {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name.starts_with('.') || name == "__pycache__" || name == "artifacts" {
        return;
    }
    if let Ok(entries) = std::fs::read_dir(path) {
        entries.flatten().for_each(|entry| list(root, &entry.path(), files));
    } else if let (Ok(inner), Ok(whole)) = (path.strip_prefix(root), path.canonicalize()) {
        files.push(format!("({:?}, include_bytes!({whole:?}))", inner.to_string_lossy().replace('\\', "/")));
    }
}

fn main() {
    let out = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    for (name, root, parts) in [
        ("sdk", "../../sdk/python", &["firn", "browser_cli"][..]),
        ("template", "../../sdk/python/template", &[""]),
        ("examples", "../../examples/tasks", &[""]),
    ] {
        let (root, mut files) = (Path::new(root), Vec::new());
        for part in parts.iter().map(|part| root.join(part)) {
            println!("cargo::rerun-if-changed={}", part.display());
            list(root, &part, &mut files);
        }
        files.sort();
        std::fs::write(format!("{out}/{name}.rs"), format!("&[{}]", files.join(", ")))
            .expect("OUT_DIR is writable");
    }
}
