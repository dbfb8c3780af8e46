//! Joins the modules in `page/` into one script, so that cargo alone builds firn.
//!
//! The modules may use only `import { … } from "./x.js";` and `export` before a declaration. They end up in
//! one scope, so their top-level names must differ.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Default)]
struct Bundle {
    script: String,
    modules: BTreeSet<String>,
    /// Each top-level name, and the module that declares it.
    names: BTreeMap<String, String>,
}

impl Bundle {
    fn add(&mut self, module: &str) {
        if !self.modules.insert(module.to_owned()) {
            return;
        }
        let source = std::fs::read_to_string(Path::new("page").join(module)).expect(module);
        let (mut body, mut in_import, mut in_comment) = (String::new(), false, false);
        for line in source.lines() {
            let trimmed = line.trim();
            in_import |= line.starts_with("import ");
            in_comment |= trimmed.starts_with("/*") && (trimmed.ends_with("*/") || !trimmed.contains("*/"));
            if in_comment {
                in_comment = !trimmed.ends_with("*/");
            } else if in_import {
                if let Some((_, path)) = line.split_once("from \"./") {
                    self.add(path.trim_end_matches("\";"));
                    in_import = false;
                }
            } else if !trimmed.is_empty() && !trimmed.starts_with("//") {
                let line = line.strip_prefix("export ").unwrap_or(line);
                self.declare(line, module);
                body.push_str(line.trim());
                body.push('\n');
            }
        }
        self.script.push_str(&body);
    }

    fn declare(&mut self, line: &str, module: &str) {
        let keywords = ["async function ", "function* ", "function ", "class ", "const ", "let "];
        let Some(rest) = keywords.iter().find_map(|keyword| line.strip_prefix(keyword)) else { return };
        let name: String = rest.chars().take_while(|&next| next.is_alphanumeric() || next == '_').collect();
        if let Some(other) = self.names.insert(name.clone(), module.to_owned()) {
            panic!("{module} and {other} both declare `{name}`");
        }
    }
}

fn main() {
    println!("cargo::rerun-if-changed=page");
    let mut bundle = Bundle::default();
    bundle.add("main.js");
    let script =
        format!("(() => {{\n\"use strict\";\nif (globalThis.firn?.call) return;\n{}}})();", bundle.script);
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    std::fs::write(Path::new(&folder).join("page.js"), script).expect("OUT_DIR is writable");
}
