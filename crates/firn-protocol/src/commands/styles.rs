//! The CSS that applies to an element.

use std::collections::BTreeMap;
use std::fmt::Write;

use super::*;

const LISTED_DECLARATIONS: usize = 50;

listing! {
    /// List the CSS rules that apply to an element, the strongest first, and mark the declarations that lose.
    #[derive(Default)]
    Styles {
        /// A ref or locator.
        target: Target,
        /// Only this property and its parts, with the computed value and the browser's own rules.
        property: Option<String>,
    }
}

fn rule_lines(rule: &StyleRule) -> String {
    let inherited =
        if rule.inherited == 0 { String::new() } else { format!(" [inherited from {} up]", rule.inherited) };
    let conditions: String = rule.conditions.iter().map(|condition| format!(" [{condition}]")).collect();
    let mut text = inert_line(
        format!("{}{conditions}{inherited} {}", shorten(&rule.selector, 300), rule.source).trim_end(),
    );
    for Declaration { name, value, overridden, invalid, .. } in
        rule.declarations.iter().take(LISTED_DECLARATIONS)
    {
        let state = if *invalid {
            " [invalid]"
        } else if *overridden {
            " [overridden]"
        } else {
            ""
        };
        _ = write!(text, "\n {}{state}", inert_line(&format!("{name}: {value}")));
    }
    text.extend(
        (rule.declarations.len() > LISTED_DECLARATIONS)
            .then(|| format!("\n … {} more: use --property", rule.declarations.len() - LISTED_DECLARATIONS)),
    );
    text
}

impl Command for Styles {
    type Output = StyleReport;
    const SPEC: Spec = Spec::new::<Self>("styles", Needs::Tab, Effect::Read)
        .positional(&["target"])
        .within_own_tabs()
        .example("@e7 --property color");
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Declaration {
    pub name: String,
    pub value: String,
    pub overridden: bool,
    pub invalid: bool,
    /// The properties that it sets: its own, or those that it is short for.
    #[serde(skip)]
    pub sets: Vec<String>,
    #[serde(skip)]
    pub important: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct StyleRule {
    pub selector: String,
    /// Such as `@media (width > 600px)`.
    pub conditions: Vec<String>,
    /// A URL and a line; `browser` for its own.
    pub source: String,
    /// How many elements up it applies; 0 for the element itself.
    pub inherited: usize,
    pub declarations: Vec<Declaration>,
    /// Tells its cascade layer from others.
    #[serde(skip)]
    pub layer: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct ElementStyles {
    pub element: String,
    /// The strongest first.
    pub rules: Vec<StyleRule>,
    pub computed: BTreeMap<String, String>,
}

results! {
    StyleReport { #[serde(flatten)] styles: ElementStyles, #[serde(flatten)] pagination: Pagination } => "{}", pagination.text(
        [format!("{}: {}", styles.element, count(pagination.total, "rule"))].into_iter()
            .chain(styles.computed.iter().map(|(name, value)| inert_line(&format!("computed {name}: {value}"))))
            .chain(styles.rules.iter().map(rule_lines)),
        "rules",
    );
}
