//! Joins the modules in `page/` into one script, and those of each folder in it into another, so that cargo alone
//! builds firn.
//!
//! The modules may use only `import { … } from "./x.js";` and `export` before a declaration. They end up in
//! one scope, so their top-level names must differ. Those in a folder may also import from `../x.js`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::ast::{Declaration, Statement};
use oxc::codegen::{Codegen, CodegenOptions};
use oxc::parser::Parser;
use oxc::span::SourceType;

#[derive(Default)]
struct Bundle {
    folder: &'static str,
    script: String,
    modules: BTreeSet<String>,
    /// Each top-level name, and the module that declares it.
    names: BTreeMap<String, String>,
    /// The names that the bundle imports from the folder above.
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
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, &source, SourceType::mjs()).parse();
        assert!(parsed.diagnostics.is_empty(), "{module}: {:?}", parsed.diagnostics);
        let mut program = parsed.program;
        for statement in program.body.drain(..).collect::<Vec<_>>() {
            let statement = match statement {
                Statement::ImportDeclaration(import) => {
                    match import.source.value.strip_prefix("./") {
                        Some(module) => self.add(module),
                        None => self
                            .borrowed
                            .extend(import.specifiers.iter().flatten().map(|one| one.name().to_string())),
                    }
                    continue;
                }
                Statement::ExportDeclaration(export) => export.unbox().declaration.into(),
                statement => statement,
            };
            for name in statement.as_declaration().map(names_in).unwrap_or_default() {
                if let Some(other) = self.names.insert(name.clone(), module.to_owned()) {
                    panic!("{module} and {other} both declare `{name}`");
                }
            }
            program.body.push(statement);
        }
        self.script += &(Codegen::new().with_options(CodegenOptions::minify()).build(&program).code + ";\n");
    }
}

fn main() {
    println!("cargo::rerun-if-changed=page");

    let [page, inspector, extraction] = ["page", "page/inspector", "page/extraction"].map(Bundle::of);
    let listed = |names: &BTreeSet<String>| Vec::from_iter(names.iter().cloned()).join(", ");
    let shared = listed(&(&inspector.borrowed | &extraction.borrowed));
    let folder = std::env::var("OUT_DIR").expect("cargo sets OUT_DIR");
    let write =
        |name, content| std::fs::write(Path::new(&folder).join(name), content).expect("OUT_DIR is writable");
    let wrapped = |body: String| format!("(() => {{\n\"use strict\";\n{body}}})();");
    write(
        "page.js",
        wrapped(format!("if (globalThis.firn?.call) return;\n{}firn.shared = {{ {shared} }};", page.script)),
    );
    // A function for the page's own world, with the element as `this`.
    let components = Bundle::of("page/components").script;
    write(
        "components.js",
        format!(
            "function () {{\n\"use strict\";\n{components}const {{ json, functions }} = describeSource(this);\nreturn [json, ...functions];\n}}"
        ),
    );
    for (name, bundle) in [("inspector.js", inspector), ("extraction.js", extraction)] {
        write(
            name,
            wrapped(format!("const {{ {} }} = firn.shared;\n{}", listed(&bundle.borrowed), bundle.script)),
        );
    }
}

fn names_in(declaration: &Declaration) -> Vec<String> {
    match declaration {
        Declaration::VariableDeclaration(all) => all
            .declarations
            .iter()
            .flat_map(|one| one.id.get_binding_identifiers())
            .map(|id| id.name.to_string())
            .collect(),
        other => other.id().iter().map(|id| id.name.to_string()).collect(),
    }
}
