//! `CSS`.

use serde_json::Value;

use super::dom::Node;
use crate::command::{commands, payloads};
use crate::events::Subscribed;

payloads! {
    Range { start_line: u64 }
    Property {
        name: String, value: String, important: bool, disabled: bool, parsed_ok: Option<bool>, range: Option<Range>,
        longhand_properties: Vec<Property>,
    }
    Style { css_properties: Vec<Property>, range: Range }
    /// A selector, or the condition of an at-rule.
    Text { text: String, range: Value, style_sheet_id: String }
    Selectors { selectors: Vec<Text> }
    Rule {
        style_sheet_id: String, origin: String, style: Style, selector_list: Selectors, nesting_selectors: Vec<String>,
        layers: Vec<Text>, scopes: Vec<Text>, supports: Vec<Text>, container_queries: Vec<Text>, media: Vec<Text>,
    }
    Match { rule: Rule, matching_selectors: Vec<usize> }
    /// The styles of an element, a pseudo-element or an ancestor.
    Matched {
        inline_style: Style, attributes_style: Style, #[serde(rename = "matchedCSSRules", alias = "matches")] rules: Vec<Match>,
        pseudo_type: String, pseudo_elements: Vec<Matched>, inherited: Vec<Matched>,
    }
    Computed { computed_style: Vec<Property> }
    SheetHeader { style_sheet_id: String, #[serde(rename = "sourceURL")] source_url: String, is_constructed: bool, start_line: f64 }
    SheetAdded { header: SheetHeader }
}

impl Subscribed for SheetAdded {
    const METHOD: &str = "CSS.styleSheetAdded";
}

commands! {
    enable() = "CSS.enable" {};
    disable() = "CSS.disable" {};
    matched(node: &Node) -> Matched = "CSS.getMatchedStylesForNode" {"nodeId": node.node_id};
    computed(node: &Node) -> Computed = "CSS.getComputedStyleForNode" {"nodeId": node.node_id};
}
