//! The CSS rules that apply to an element, and which of their declarations lose.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use firn_cdp::Session;
use firn_core::target::Target;
use firn_core::text::shorten;
use firn_core::{Progress, Result, redact};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Tab;
use crate::script::Mention;

const OBJECT_GROUP: &str = "firn-styles";
/// How the names of inherited properties begin.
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
/// Each list of conditions that a rule may have, and its keyword.
const AT_RULES: &[(&str, &str)] = &[
    ("layers", "layer"),
    ("scopes", "scope"),
    ("supports", "supports"),
    ("containerQueries", "container"),
    ("media", "media"),
];

#[derive(Serialize)]
pub struct Declaration {
    pub name: String,
    pub value: String,
    pub overridden: bool,
    pub invalid: bool,
    /// The properties that it sets: its own, or those that it is short for.
    #[serde(skip)]
    pub sets: Vec<String>,
    #[serde(skip)]
    important: bool,
}

#[derive(Serialize)]
pub struct StyleRule {
    pub selector: String,
    /// Such as `@media (width > 600px)`.
    pub conditions: Vec<String>,
    /// A URL and a line; `browser` for its own.
    pub source: String,
    /// How many elements up it applies; 0 for the element itself.
    pub inherited: usize,
    pub declarations: Vec<Declaration>,
    #[serde(skip)]
    layer: Option<String>,
}

#[derive(Serialize)]
pub struct Styles {
    pub element: String,
    /// The strongest first.
    pub rules: Vec<StyleRule>,
    pub computed: BTreeMap<String, String>,
}

/// By id: the sheet's URL, and the line of it at which the sheet starts.
type Sheets = HashMap<String, (String, u64)>;

fn list(value: &Value) -> impl DoubleEndedIterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    shorten(&redact::text(value.as_str().unwrap_or_default()), 300).into_owned()
}

/// The last first, as it is the strongest.
fn declarations(style: &Value) -> Vec<Declaration> {
    // After the declarations as written come all their longhands, which have no range.
    let is_written = list(&style["cssProperties"]).any(|property| property.get("range").is_some());
    let shown = list(&style["cssProperties"])
        .filter(|property| property["disabled"] != true && (!is_written || property.get("range").is_some()));
    let declaration = |property: &Value| {
        let longhands: Vec<_> =
            list(&property["longhandProperties"]).map(|longhand| text(&longhand["name"])).collect();
        Declaration {
            name: text(&property["name"]),
            value: text(&property["value"]),
            overridden: false,
            invalid: property["parsedOk"] == false,
            sets: if longhands.is_empty() || property["name"] == "all" {
                vec![text(&property["name"])]
            } else {
                longhands
            },
            important: property["important"] == true,
        }
    };
    shown.rev().map(declaration).filter(|declaration| !declaration.value.is_empty()).collect()
}

/// The rules of one element or pseudo-element, the strongest first.
fn rules_of(styles: &Value, matches: &str, inherited: usize, sheets: &Sheets) -> Vec<StyleRule> {
    let plain = |selector: &str, style: &Value| StyleRule {
        selector: selector.to_owned(),
        conditions: Vec::new(),
        source: String::new(),
        inherited,
        declarations: declarations(style),
        layer: None,
    };
    let matched = list(&styles[matches]).rev().map(|matched| {
        let rule = &matched["rule"];
        let source = match rule["styleSheetId"].as_str().and_then(|id| sheets.get(id)) {
            _ if rule["origin"] == "user-agent" => "browser".into(),
            Some((url, start)) if !url.is_empty() => format!(
                "{url}:{}",
                start + 1 + rule["style"]["range"]["startLine"].as_u64().unwrap_or_default()
            ),
            _ => "a script".into(),
        };
        let at_rules = AT_RULES.iter().flat_map(|(field, keyword)| {
            list(&rule[field]).rev().map(move |one| format!("@{keyword} {}", text(&one["text"])))
        });
        let nesting = list(&rule["nestingSelectors"]).rev().map(|outer| format!("in {}", text(outer)));
        let selectors = list(&matched["matchingSelectors"]).map(|index| {
            text(&rule["selectorList"]["selectors"][index.as_u64().unwrap_or_default() as usize]["text"])
        });
        StyleRule {
            conditions: at_rules.chain(nesting).collect(),
            source,
            layer: list(&rule["layers"]).next().map(|_| rule["layers"].to_string()),
            ..plain(&selectors.collect::<Vec<_>>().join(", "), &rule["style"])
        }
    });
    let (own, authored): (Vec<_>, Vec<_>) = matched.partition(|rule| rule.source == "browser");
    let rules = [plain("style attribute", &styles["inlineStyle"])].into_iter().chain(authored);
    rules.chain([plain("other attributes", &styles["attributesStyle"])]).chain(own).collect()
}

/// Marks the declarations all of whose properties are in `taken` when their turn comes.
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

/// Turns the agents off again, which would otherwise report every change of the page.
struct Inspecting<'a>(&'a Session);

impl Drop for Inspecting<'_> {
    fn drop(&mut self) {
        for method in ["CSS.disable", "DOM.disable", "DOM.enable"] {
            self.0.send(method, json!({}));
        }
        self.0.send("Runtime.releaseObjectGroup", json!({"objectGroup": OBJECT_GROUP}));
    }
}

#[derive(serde::Deserialize)]
struct Inspected {
    target: Mention,
}

impl Tab {
    pub async fn styles(&self, target: &Target, progress: &Progress) -> Result<Styles> {
        let (element, Inspected { target }) = self.ask_about(target, "inspect", progress).await?;
        let session = &element.document.session;
        let _not_probed_meanwhile = element.document.probing.lock().await;
        let (sheets, _inspecting) = (Rc::new(RefCell::new(Sheets::new())), Inspecting(session));
        let found = sheets.clone();
        let _tap = session.on("CSS.styleSheetAdded", move |added| {
            let header = &added["header"];
            let url =
                if header["isConstructed"] == true { String::new() } else { text(&header["sourceURL"]) };
            found.borrow_mut().insert(
                text(&header["styleSheetId"]),
                (url, header["startLine"].as_f64().unwrap_or_default() as u64),
            );
        });
        let call = async |method, params| self.call(session, method, params, progress).await;
        call("DOM.getDocument", json!({"depth": 0})).await?;
        call("CSS.enable", json!({})).await?;
        let node = call(
            "DOM.requestNode",
            json!({"objectId": self.object_of(&element, OBJECT_GROUP, progress).await?}),
        )
        .await?;
        let matched = call("CSS.getMatchedStylesForNode", node.clone()).await?;
        let computed = call("CSS.getComputedStyleForNode", node).await?;

        let (sheets, mut taken) = (sheets.take(), HashSet::new());
        let mut rules = rules_of(&matched, "matchedCSSRules", 0, &sheets);
        cascade(&mut rules, &mut taken);
        let mut above = taken;
        let inherits = |rules: &[StyleRule]| {
            let passing = rules
                .iter()
                .flat_map(|rule| &rule.declarations)
                .filter(|one| !one.overridden && matches!(one.value.as_str(), "inherit" | "unset"));
            passing.flat_map(|one| one.sets.clone()).collect::<Vec<_>>()
        };
        for pseudo in list(&matched["pseudoElements"])
            .filter(|pseudo| pseudo["pseudoType"] == "before" || pseudo["pseudoType"] == "after")
        {
            let mut own = rules_of(pseudo, "matches", 0, &sheets);
            cascade(&mut own, &mut HashSet::new());
            rules.extend(own);
        }
        let mut passed_on = inherits(&rules);
        for (height, ancestor) in list(&matched["inherited"]).enumerate() {
            above.retain(|name| !passed_on.contains(name));
            let mut outer = rules_of(ancestor, "matchedCSSRules", height + 1, &sheets);
            for rule in &mut outer {
                rule.declarations.retain(|one| INHERITED.iter().any(|start| one.name.starts_with(start)));
            }
            cascade(&mut outer, &mut above);
            passed_on = inherits(&outer);
            rules.extend(outer);
        }
        rules.iter_mut().for_each(|rule| rule.declarations.reverse());
        Ok(Styles {
            element: self.with_ref(&element.document, &target),
            rules,
            computed: list(&computed["computedStyle"])
                .map(|property| (text(&property["name"]), text(&property["value"])))
                .collect(),
        })
    }
}
