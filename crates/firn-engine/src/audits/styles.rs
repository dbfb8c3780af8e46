//! The CSS rules that apply to an element, and which of their declarations lose.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use firn_chromium::cdp::css::{Matched, Property, SheetAdded, Style};
use firn_chromium::{Session, cdp};
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Progress, Result, redact};
use firn_protocol::commands::{Declaration, ElementStyles, StyleRule};

use crate::page::{ElementSummary, Tab};
use crate::{locators, probe};

const OBJECT_GROUP: &str = "firn-styles";
/// Name prefixes of inherited CSS properties.
const INHERITED: &[&str] = &[
    "--",
    "accent-color",
    "border-collapse",
    "border-spacing",
    "caption-side",
    "caret-color",
    "color",
    "cursor",
    "direction",
    "fill",
    "font",
    "hyphens",
    "image-rendering",
    "letter-spacing",
    "line-height",
    "list-style",
    "overflow-wrap",
    "pointer-events",
    "quotes",
    "stroke",
    "tab-size",
    "text-align",
    "text-indent",
    "text-rendering",
    "text-shadow",
    "text-transform",
    "text-wrap",
    "visibility",
    "white-space",
    "word-",
    "writing-mode",
];

/// By style sheet id: its URL, and the line of that file at which the sheet starts.
type Sheets = HashMap<String, (String, u64)>;

fn text(value: &str) -> String {
    shorten(&redact::text(value), 300).into_owned()
}

/// A style's declarations in reverse order, since the last one wins.
fn declarations(style: &Style) -> Vec<Declaration> {
    // After the declarations as written come all their longhands, which have no range.
    let is_written = style.css_properties.iter().any(|property| property.range.is_some());
    let shown = style
        .css_properties
        .iter()
        .filter(|property| !property.disabled && (!is_written || property.range.is_some()));
    let declaration = |property: &Property| {
        let longhands: Vec<_> =
            property.longhand_properties.iter().map(|longhand| text(&longhand.name)).collect();
        Declaration {
            name: text(&property.name),
            value: text(&property.value),
            overridden: false,
            invalid: property.parsed_ok == Some(false),
            sets: if longhands.is_empty() || property.name == "all" {
                vec![text(&property.name)]
            } else {
                longhands
            },
            important: property.important,
        }
    };
    shown.rev().map(declaration).filter(|declaration| !declaration.value.is_empty()).collect()
}

/// The rules of one element or pseudo-element, the strongest first.
fn rules_of(styles: &Matched, inherited: usize, sheets: &Sheets) -> Vec<StyleRule> {
    let plain = |selector: &str, style: &Style| StyleRule {
        selector: selector.to_owned(),
        conditions: Vec::new(),
        source: String::new(),
        inherited,
        declarations: declarations(style),
        layer: String::new(),
    };
    let matched = styles.rules.iter().rev().map(|matched| {
        let rule = &matched.rule;
        let source = match sheets.get(&rule.style_sheet_id) {
            _ if rule.origin == "user-agent" => "browser".into(),
            Some((url, start)) if !url.is_empty() => {
                format!("{url}:{}", start + 1 + rule.style.range.start_line)
            }
            _ => "a script".into(),
        };
        let at_rules = [
            ("layer", &rule.layers),
            ("scope", &rule.scopes),
            ("supports", &rule.supports),
            ("container", &rule.container_queries),
            ("media", &rule.media),
        ];
        let at_rules = at_rules.into_iter().flat_map(|(keyword, all)| {
            all.iter().rev().map(move |one| format!("@{keyword} {}", text(&one.text)))
        });
        let nesting = rule.nesting_selectors.iter().rev().map(|outer| format!("in {}", text(outer)));
        let selectors = matched
            .matching_selectors
            .iter()
            .filter_map(|&index| Some(text(&rule.selector_list.selectors.get(index)?.text)));
        StyleRule {
            conditions: at_rules.chain(nesting).collect(),
            source,
            layer: rule.layers.iter().map(|layer| format!("{layer:?}")).collect(),
            ..plain(&selectors.collect::<Vec<_>>().join(", "), &rule.style)
        }
    });
    let (own, authored): (Vec<_>, Vec<_>) = matched.partition(|rule| rule.source == "browser");
    let rules = [plain("style attribute", &styles.inline_style)].into_iter().chain(authored);
    rules.chain([plain("other attributes", &styles.attributes_style)]).chain(own).collect()
}

/// Marks as overridden each declaration whose properties are all in `taken`, set by stronger declarations.
fn cascade(rules: &mut [StyleRule], taken: &mut HashSet<String>) {
    let plain: Vec<_> = (0..rules.len()).collect();
    // Among important declarations the browser's come first, then the style attribute, then the layers in reverse.
    let mut layers: Vec<_> = plain
        .chunk_by(|one, next| {
            *one > 0
                && rules[*one].layer == rules[*next].layer
                && (rules[*one].source == "browser") == (rules[*next].source == "browser")
        })
        .rev()
        .collect();
    layers.sort_by_key(|layer| (rules[layer[0]].source != "browser", layer[0] != 0));
    for (important, order) in [(true, layers.concat()), (false, plain.clone())] {
        for index in order {
            for declaration in
                rules[index].declarations.iter_mut().filter(|one| one.important == important && !one.invalid)
            {
                let is_reset = taken.contains("all") && !declaration.name.starts_with("--");
                declaration.overridden = is_reset || declaration.sets.iter().all(|name| taken.contains(name));
                taken.extend(declaration.sets.iter().filter(|_| !is_reset).cloned());
            }
        }
    }
}

/// Disables the `CSS` domain and resets `DOM` when dropped, or they would report every change of the page.
struct Inspecting<'a>(&'a Session);

impl Drop for Inspecting<'_> {
    fn drop(&mut self) {
        for command in [cdp::css::disable(), cdp::dom::disable(), cdp::dom::enable()] {
            self.0.send(command);
        }
        self.0.send(cdp::runtime::release(OBJECT_GROUP));
    }
}

#[derive(serde::Deserialize)]
struct Inspected {
    target: ElementSummary,
}

pub async fn styles(tab: &Tab, target: &Target, progress: &Progress) -> Result<ElementStyles> {
    let (element, Inspected { target }) = locators::ask_about(tab, target, "inspect", progress).await?;
    let session = &element.document.session;
    let _not_probed_meanwhile = probe::probe_of(&element.document).probing.lock().await;
    let (sheets, _inspecting) = (Rc::new(RefCell::new(Sheets::new())), Inspecting(session));
    let found = sheets.clone();
    let _subscription = session.on(move |SheetAdded { header }| {
        let url = if header.is_constructed { String::new() } else { text(&header.source_url) };
        found.borrow_mut().insert(header.style_sheet_id, (url, header.start_line as u64));
    });
    tab.call(session, cdp::dom::request_document(), progress).await?;
    tab.call(session, cdp::css::enable(), progress).await?;
    let object = locators::object_of(tab, &element, OBJECT_GROUP, progress).await?;
    let node = tab.call(session, cdp::dom::request_node(&object), progress).await?;
    let matched = tab.call(session, cdp::css::matched(&node), progress).await?;
    let computed = tab.call(session, cdp::css::computed(&node), progress).await?;
    let (sheets, mut taken) = (sheets.take(), HashSet::new());
    let mut rules = rules_of(&matched, 0, &sheets);
    cascade(&mut rules, &mut taken);
    let mut above = taken;
    let inherits = |rules: &[StyleRule]| {
        let passing = rules
            .iter()
            .flat_map(|rule| &rule.declarations)
            .filter(|one| !one.overridden && matches!(one.value.as_str(), "inherit" | "unset"));
        passing.flat_map(|one| one.sets.clone()).collect::<Vec<_>>()
    };
    for pseudo in matched
        .pseudo_elements
        .iter()
        .filter(|pseudo| matches!(pseudo.pseudo_type.as_str(), "before" | "after"))
    {
        let mut own = rules_of(pseudo, 0, &sheets);
        cascade(&mut own, &mut HashSet::new());
        rules.extend(own);
    }
    let mut passed_on = inherits(&rules);
    for (height, ancestor) in matched.inherited.iter().enumerate() {
        above.retain(|name| !passed_on.contains(name));
        let mut outer = rules_of(ancestor, height + 1, &sheets);
        for rule in &mut outer {
            rule.declarations.retain(|one| INHERITED.iter().any(|start| one.name.starts_with(start)));
        }
        cascade(&mut outer, &mut above);
        passed_on = inherits(&outer);
        rules.extend(outer);
    }
    rules.iter_mut().for_each(|rule| rule.declarations.reverse());
    Ok(ElementStyles {
        element: tab.with_ref(&element.document, &target),
        rules,
        computed: computed
            .computed_style
            .iter()
            .map(|property| (text(&property.name), text(&property.value)))
            .collect(),
    })
}
