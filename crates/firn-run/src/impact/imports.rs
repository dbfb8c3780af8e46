//! Who imports a file, read from the sources' text. Coverage sees only the browser, and a server may run the same file.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex_lite::Regex;

use super::work_tree::{Hashes, WorkTree, base_name};
use crate::config::Source;

const MODULE_EXTENSIONS: [&str; 12] =
    ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro", "mdx"];
const MANIFESTS: [&str; 4] = ["package.", "tsconfig", "jsconfig", "deno."];
const TEST_CODE: [&str; 5] = [".test.", ".spec.", ".stories.", ".d.ts", "__tests__/"];
/// These run a page's own modules on the server too, with no import that would show it.
const SERVER_RENDERERS: [&str; 9] = [
    "next",
    "nuxt",
    "astro",
    "@sveltejs/kit",
    "@remix-run/dev",
    "@react-router/dev",
    "@tanstack/react-start",
    "@solidjs/start",
    "@angular/ssr",
];

static SPECIFIER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"\b(?:(?<static>from|import)\s*|(?:import|require|URL|Worker|importScripts|ssrLoadModule)\s*\(\s*)["'`](?<name>[^"'`\s?]+)"#)
        .expect("the pattern is valid")
});

struct Import {
    importer: String,
    specifier: String,
    is_static: bool,
}

#[derive(Default)]
pub(super) struct Imports {
    all: Vec<Import>,
    /// The folder of each package of the repository, by its name.
    packages: BTreeMap<String, String>,
    /// Each alias of a `package.json` or a `tsconfig.json`, with the JSON of what it stands for.
    aliases: Vec<(String, String)>,
    pub renders_on_server: bool,
}

/// Whether the file is a unit test or the like, which no service runs.
pub(super) fn is_test_code(path: &str) -> bool {
    TEST_CODE.iter().any(|sign| path.contains(sign))
}

fn folder_of(path: &str) -> &str {
    &path[..path.len() - base_name(path).len()]
}

/// A module's path as an import may write it: without its extension, and without `/index`.
fn bare(path: &str) -> &str {
    let plain = path.rsplit_once('.').filter(|(_, extension)| MODULE_EXTENSIONS.contains(extension));
    let plain = plain.map_or(path, |(plain, _)| plain);
    plain.strip_suffix("/index").unwrap_or(plain)
}

fn joined(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Imports {
    pub fn read(tree: &WorkTree, files: &Hashes) -> Self {
        let mut imports = Self::default();
        for name in files.keys().filter(|name| !is_test_code(name)) {
            if name.ends_with(".json") && MANIFESTS.iter().any(|start| base_name(name).starts_with(start)) {
                let source =
                    Source::from_bytes(name.as_ref(), tree.text(name).unwrap_or_default().as_bytes());
                let json = source.and_then(|source| source.json()).unwrap_or_default();
                let aliases = [&json["imports"], &json["compilerOptions"]["paths"]];
                let aliases = aliases.into_iter().filter_map(|map| map.as_object()).flatten();
                imports.aliases.extend(aliases.map(|(alias, target)| (alias.clone(), target.to_string())));
                imports.packages.extend(
                    json["name"].as_str().map(|package| (package.to_owned(), folder_of(name).to_owned())),
                );
                let has = |package: &&str| {
                    ["dependencies", "devDependencies"].iter().any(|list| json[list].get(package).is_some())
                };
                imports.renders_on_server |= SERVER_RENDERERS.iter().any(has);
            } else if name
                .rsplit_once('.')
                .is_some_and(|(_, extension)| MODULE_EXTENSIONS.contains(&extension))
            {
                let text = tree.text(name).unwrap_or_default();
                let lines = text
                    .lines()
                    .filter(|line| !line.starts_with("import type ") && line.contains(['"', '\'', '`']));
                imports.all.extend(lines.flat_map(|line| SPECIFIER.captures_iter(line)).map(|found| {
                    Import {
                        importer: name.clone(),
                        specifier: found["name"].to_owned(),
                        is_static: found.name("static").is_some(),
                    }
                }));
            }
        }
        imports
    }

    /// An alias is taken to name each file that is called like it, or like what it stands for.
    fn may_name(&self, Import { importer, specifier, .. }: &Import, file: &str) -> bool {
        if specifier.starts_with('.') {
            return bare(&joined(folder_of(importer), specifier)) == bare(file);
        }
        let is_in_package = self
            .packages
            .get(specifier)
            .is_some_and(|folder| file.starts_with(folder) && !importer.starts_with(folder));
        let is_path = specifier.contains('/') || specifier.starts_with(['$', '#', '~']);
        let stands_for_it =
            |(alias, target): &(String, String)| alias == specifier && target.contains(base_name(bare(file)));
        is_in_package
            || self.aliases.iter().any(stands_for_it)
            || (is_path
                && base_name(bare(specifier)).trim_start_matches(['$', '#', '~']) == base_name(bare(file)))
    }

    /// The files that cannot be loaded without this one.
    pub fn static_importers(&self, file: &str) -> Vec<&str> {
        self.all
            .iter()
            .filter(|one| one.is_static && self.may_name(one, file))
            .map(|one| one.importer.as_str())
            .collect()
    }

    /// A file that imports this one, directly or through others, and that no page has loaded.
    pub fn unseen_importer(&self, file: &str, was_loaded: impl Fn(&str) -> bool) -> Option<&str> {
        let (mut waiting, mut seen) = (vec![file], BTreeSet::from([file]));
        while let Some(imported) = waiting.pop() {
            for importer in
                self.all.iter().filter(|one| self.may_name(one, imported)).map(|one| one.importer.as_str())
            {
                if !was_loaded(importer) {
                    return Some(importer);
                }
                waiting.extend(seen.insert(importer).then_some(importer));
            }
        }
        None
    }
}
