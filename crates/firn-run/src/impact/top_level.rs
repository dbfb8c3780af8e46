//! The part of a module that takes effect when it is loaded, whether or not any of its functions is called.

use std::sync::LazyLock;

use firn_core::text::source_hash;
use oxc::allocator::Allocator;
use oxc::ast::ast::{ArrowFunctionBody, FunctionBody, Statement};
use oxc::ast_visit::Visit;
use oxc::parser::Parser;
use oxc::span::{GetSpan, SourceType, Span};
use regex_lite::Regex;

/// The parser recurses as deeply as the file nests.
const STACK_BYTES: usize = 512 << 20;

static BLOCK: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?s)<script\b(?<attributes>(?:"[^"]*"|'[^']*'|[^>])*)>(?<code>.*?)</script>|<style\b.*?</style>|<svelte:options\b[^>]*>"#)
        .expect("the pattern is valid")
});
/// Vue moves the arguments of these out of `setup`.
const VUE_MACROS: [&str; 4] = ["defineProps", "defineEmits", "defineOptions", "defineModel"];

#[derive(Default)]
struct OutermostBodies(Vec<Span>);

impl Visit<'_> for OutermostBodies {
    fn visit_function_body(&mut self, body: &FunctionBody) {
        // Coverage cannot show that an empty function was called, so filling one changes the top level.
        self.0.extend((!body.statements.is_empty()).then_some(body.span));
    }

    fn visit_arrow_function_body(&mut self, body: &ArrowFunctionBody) {
        match body {
            ArrowFunctionBody::FunctionBody(block) => self.visit_function_body(block),
            expression => self.0.push(expression.span()),
        }
    }
}

/// The script without its functions' bodies. With `is_component`, also without what runs for each instance.
fn outline(code: &str, kind: SourceType, is_component: bool) -> Option<String> {
    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, code, kind).parse();
    parsed.diagnostics.is_empty().then_some(())?;
    if is_component {
        let is_hoisted = |statement: &&Statement| {
            matches!(statement, Statement::ImportDeclaration(_))
                || VUE_MACROS.iter().any(|name| statement.span().source_text(code).contains(name))
        };
        return Some(
            parsed.program.body.iter().filter(is_hoisted).map(|one| one.span().source_text(code)).collect(),
        );
    }
    let (mut bodies, mut kept, mut end) = (OutermostBodies::default(), String::new(), 0);
    bodies.visit_program(&parsed.program);
    bodies.0.sort_by_key(|body| body.start);
    for body in bodies.0 {
        kept = kept + code.get(end..body.start as usize)? + "…";
        end = body.end as usize;
    }
    Some(kept + &code[end..])
}

/// A Vue or Svelte file without its markup. Styles count, since they apply once the file is loaded.
fn outline_of_component(text: &str, is_vue: bool) -> Option<String> {
    let mut kept = String::new();
    for block in BLOCK.captures_iter(text) {
        let Some((attributes, code)) = block.name("attributes").zip(block.name("code")) else {
            kept += &block[0];
            continue;
        };
        let attributes = attributes.as_str();
        let is_component = if is_vue { attributes.contains("setup") } else { !attributes.contains("module") };
        let kind = if attributes.contains("sx") { SourceType::tsx() } else { SourceType::ts() };
        kept = kept + attributes + &outline(code.as_str(), kind, is_component)?;
    }
    // What else a Vue file has beside its template are custom blocks, such as its route.
    let rest = BLOCK.replace_all(text, "");
    let around = rest
        .find("<template")
        .zip(rest.rfind("</template>"))
        .map(|(start, end)| [&rest[..start], &rest[end..]].concat());
    Some(if is_vue { kept + around.as_deref().unwrap_or(&rest) } else { kept })
}

/// A hash of the file's top level. `None` if the file is no module, or does not parse.
pub(super) fn top_level_hash(name: &str, text: &str) -> Option<String> {
    let read = || match name.rsplit('.').next()? {
        "vue" => outline_of_component(text, true),
        "svelte" => outline_of_component(text, false),
        _ => SourceType::from_path(name)
            .ok()
            .and_then(|kind| outline(text, kind.with_jsx(kind.is_jsx() || kind.is_javascript()), false)),
    };
    let outline = std::thread::scope(|scope| {
        std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, read).ok()?.join().ok()?
    });
    outline.as_deref().map(source_hash)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    #[test]
    fn only_what_runs_on_loading_counts() {
        // `#` is 1 before the change, and 2 after it.
        for (name, text, is_top_level) in [
            ("a.jsx", "export default function Cart() { return <p>#</p> }", false),
            ("a.js", "export const pay = () => #;", false),
            ("a.ts", "class Cart { total(): number { return # } }", false),
            ("a.js", "export const rate = #;", true),
            ("a.js", "import './#.css';", true),
            ("a.js", "class Cart { static rate = #; }", true),
            ("a.js", "function pay(rate = #) { return rate }", true),
            ("a.js", "function later() { /* # */ }", true),
            ("a.js", "function a() { go() } go(#); function b() { go() }", true),
            (
                "a.vue",
                "<script setup>const a = #</script><template><template v-if='a'>#</template></template>",
                false,
            ),
            ("a.vue", "<script setup>import a from './#.js'</script><template>a</template>", true),
            ("a.vue", "<script setup>defineProps({ a: { default: # } })</script>", true),
            ("a.vue", "<script>go(#); export default {}</script>", true),
            ("a.vue", "<template>a</template><style>p { order: # }</style>", true),
            ("a.vue", "<template>a</template><route>#</route>", true),
            ("a.svelte", "<script lang=\"ts\">let a: number = $state(#)</script><p>#</p>", false),
            ("a.svelte", "<script module>export const a = #</script>", true),
            ("a.svelte", "<p>a</p><style>:global(p) { order: # }</style>", true),
        ] {
            let [before, after] =
                ["1", "2"].map(|value| top_level_hash(name, &text.replace('#', value)).expect(text));
            assert_eq!(before != after, is_top_level, "{text}");
        }
    }

    #[test]
    fn a_file_that_does_not_parse_has_no_top_level() {
        assert_eq!(
            [top_level_hash("a.js", "function a() { ( }"), top_level_hash("a.css", "p {}")],
            [None, None]
        );
        assert!(top_level_hash("a.js", &format!("{}1{}", "(".repeat(20_000), ")".repeat(20_000))).is_some());
    }

    proptest! {
        #![proptest_config(Config { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

        #[test]
        fn a_statement_that_is_added_to_a_module_is_seen(text in r#"(<script module>|</script>|<style>|<template>|</template>|é|"|>|f\(\);){0,8}"#) {
            let with = |code: &str| top_level_hash("a.svelte", &format!("<script module>{code}</script>{text}"));
            prop_assert!(with("").is_none() || with("") != with("go()"));
        }
    }
}
