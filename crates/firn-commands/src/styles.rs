//! The CSS that applies to an element.

use super::*;

impl Handler for Styles {
    async fn run(self, context: &Context<'_>) -> Result<StyleReport> {
        let mut styles = audits::styles(context.tab()?, &self.target, context.progress).await?;
        let is_asked = |name: &String| {
            self.property
                .as_ref()
                .is_some_and(|asked| name == asked || name.starts_with(&format!("{asked}-")))
        };
        // Show only the CSS variables that the rules use, since a framework defines hundreds.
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
        Ok(StyleReport { styles, pagination: page })
    }
}
