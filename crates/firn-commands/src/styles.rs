//! The CSS that applies to an element.

use std::fmt::Write;

use firn_core::spec::{Effect, Needs, Spec};
use firn_core::target::Target;
use firn_core::text::{count, inert_line, quote_short, shorten};
use firn_core::{Error, Result};
use firn_engine::audits::{Declaration, StyleRule};
use serde_json::json;

use crate::command::{Command, Context, Output};
use crate::paging::listing;

const LISTED_DECLARATIONS: usize = 50;

listing! {
    /// List the CSS rules that apply to an element, the strongest first, and mark the declarations that lose.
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
    const SPEC: Spec = Spec::new::<Self>("styles", Needs::Tab, Effect::Read).positional(&["target"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let mut styles = context.tab()?.styles(&self.target, context.progress).await?;
        let is_asked = |name: &String| {
            self.property
                .as_ref()
                .is_some_and(|asked| name == asked || name.starts_with(&format!("{asked}-")))
        };
        // A framework defines hundreds of variables, of which few matter to one element.
        let declarations = styles.rules.iter().flat_map(|rule| &rule.declarations);
        let used: String = declarations
            .filter(|one| !one.name.starts_with("--"))
            .map(|one| one.value.replace([',', ' '], ")"))
            .collect();
        for rule in &mut styles.rules {
            rule.declarations.retain(|one| match &self.property {
                Some(_) => one.name == "all" || is_asked(&one.name) || one.sets.iter().any(is_asked),
                None => {
                    rule.source != "browser"
                        && (!one.name.starts_with("--") || used.contains(&format!("{})", one.name)))
                }
            });
        }
        styles.rules.retain(|rule| !rule.declarations.is_empty());
        match &self.property {
            Some(asked) if styles.computed.contains_key(asked) => {
                styles.computed.retain(|name, _| name == asked)
            }
            _ => styles.computed.retain(|name, _| is_asked(name)),
        }
        if let Some(asked) =
            self.property.as_ref().filter(|_| styles.computed.is_empty() && styles.rules.is_empty())
        {
            return Err(Error::invalid(
                format!("the element has no property {}", quote_short(asked)),
                "write it as in CSS, such as background-color",
            ));
        }
        let page = self.paging()?.first_to_last(styles.rules.len());
        styles.rules = styles.rules.drain(page.shown.clone()).collect();
        let heading = format!("{}: {}", styles.element, count(page.total, "rule"));
        let computed =
            styles.computed.iter().map(|(name, value)| inert_line(&format!("computed {name}: {value}")));
        Ok(page.said(
            [heading].into_iter().chain(computed).chain(styles.rules.iter().map(rule_lines)).collect(),
            "rules",
            json!(styles),
        ))
    }
}
