//! Joins the modules in `page/` into one script, and those in `page/inspector/` into another, so that cargo alone
//! builds firn.
//!
//! The modules may use only `import { … } from "./x.js";` and `export` before a declaration. They end up in
//! one scope, so their top-level names must differ. The inspector may also import from `../x.js`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

#[derive(Default)]
struct Bundle {
    folder: &'static str,
    script: String,
    modules: BTreeSet<String>,
    /// Each top-level name, and the module that declares it.
    names: BTreeMap<String, String>,
    /// The names that it imports from the folder above.
    borrowed: BTreeSet<String>,
}

impl Bundle {
    fn of(folder: &'static str) -> Self {
        let mut bundle = Self { folder, ..Self::default() };
        bundle.add("main.js");
        bundle
    }

    fn add(&mut self, module: &str) {
        if !self.modules.insert(module.to_owned()) {
            return;
        }
        let source = std::fs::read_to_string(Path::new(self.folder).join(module)).expect(module);
        let (mut body, mut import, mut in_comment) = (String::new(), String::new(), false);
        for line in source.lines() {
            let trimmed = line.trim();
            in_comment |= trimmed.starts_with("/*") && (trimmed.ends_with("*/") || !trimmed.contains("*/"));
            if in_comment {
                in_comment = !trimmed.ends_with("*/");
            } else if line.starts_with("import ") || !import.is_empty() {
                import += line;
                if line.ends_with("\";") {
                    self.import(&std::mem::take(&mut import));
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

    fn import(&mut self, statement: &str) {
        let (names, path) = statement.split_once("} from \"").expect(statement);
        match path.strip_prefix("./") {
            Some(module) => self.add(module.trim_end_matches("\";")),
            None => {
                let names = names.trim_start_matches("import {").split(',').map(str::trim);
                self.borrowed.extend(names.filter(|name| !name.is_empty()).map(str::to_owned));
            }
        }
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

    let (page, inspector) = (Bundle::of("page"), Bundle::of("page/inspector"));
    let shared = Vec::from_iter(inspector.borrowed).join(", ");
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let write =
        |name, content| std::fs::write(Path::new(&folder).join(name), content).expect("OUT_DIR is writable");
    let wrapped = |body: String| format!("(() => {{\n\"use strict\";\n{body}}})();");
    write(
        "page.js",
        wrapped(format!("if (globalThis.firn?.call) return;\n{}firn.shared = {{ {shared} }};", page.script)),
    );
    write("inspector.js", wrapped(format!("const {{ {shared} }} = firn.shared;\n{}", inspector.script)));
}
