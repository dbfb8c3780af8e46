//! An `assert` step: each of its claims, as the command that verifies it.

use firn_core::Result;
use serde_json::{Value, json};

use super::{Compiler, Work, require_inside};
use crate::config::{Place, Step};

impl Compiler<'_> {
    /// Also returns the step's label.
    pub(super) fn assertions(&self, place: &Place, step: &Step) -> Result<(String, Vec<Work>)> {
        let Step::Assert {
            locator,
            text,
            no_text,
            value,
            state,
            any,
            count,
            url,
            title,
            exact,
            ignore_case,
            console_errors,
            accessibility,
            screenshot,
            full_page,
            mask,
            threshold,
            max_diff_ratio,
            ..
        } = step
        else {
            return Ok(Default::default());
        };
        let target =
            locator.as_ref().map(|locator| self.locator(&place.at("locator"), locator)).transpose()?;
        let value = value.as_ref().map(|value| self.text(&place.at("value"), value)).transpose()?;
        let on_target = |expected: Value| json!({"target": target, "expected": expected});
        let claims = [
            ("url", "verify-url", url.as_ref().map(|url| json!({"expected": url, "exact": exact}))),
            ("title", "verify-title", title.as_ref().map(|title| json!({"expected": title, "exact": exact}))),
            ("count", "verify-count", count.map(|count| on_target(count.into()))),
            (
                "state",
                "verify-state",
                state.map(|state| json!({"target": target, "state": state, "any": any})),
            ),
            (
                "text",
                "verify-text",
                text.as_ref().map(
                    |text| json!({"text": text, "in": target, "exact": exact, "ignore_case": ignore_case}),
                ),
            ),
            (
                "noText",
                "verify-text",
                no_text.as_ref().map(
                    |text| json!({"text": text, "in": target, "gone": true, "ignore_case": ignore_case}),
                ),
            ),
            ("value", "verify-value", value.map(|value| on_target(value.into()))),
            ("accessibility", "a11y", accessibility.then(|| json!({"in": target, "limit": 1000}))),
            ("consoleErrors", "verify-errors", console_errors.map(|most| json!({"most": most}))),
        ];
        let (mut names, mut works, mut uses_target) = (Vec::new(), Vec::new(), screenshot.is_some());
        for (name, command, args) in
            claims.into_iter().filter_map(|(name, command, args)| Some((name, command, args?)))
        {
            if args.get("target").is_some_and(Value::is_null) {
                return Err(self.error(
                    &place.at(name),
                    &format!("{name} is about an element"),
                    "add a locator",
                ));
            }
            if args["text"].as_str().is_some_and(|text| text.trim().is_empty())
                && !(*exact && target.is_some())
            {
                return Err(self.error(
                    &place.at(name),
                    "this assert could never fail",
                    "give the text to look for",
                ));
            }
            // Text is absent from an element that was never there, too.
            uses_target |= name != "noText" && (args.get("target").is_some() || args.get("in").is_some());
            let call = self.call(&place.at(name), command, args)?;
            works.push(if command == "a11y" { Work::Accessibility(call) } else { Work::Call(call) });
            names.push(name);
        }
        if target.is_some() && !uses_target {
            works.insert(
                0,
                Work::Call(self.call(
                    place,
                    "verify-state",
                    json!({"target": target, "state": "visible"}),
                )?),
            );
        }
        if let Some(path) = screenshot.as_deref().map(|path| self.path(path)) {
            require_inside(&self.project.root, &path, false)
                .map_err(|error| self.relay(&place.at("screenshot"), &error))?;
            let masks =
                mask.iter().map(|mask| self.locator(&place.at("mask"), mask)).collect::<Result<Vec<_>>>()?;
            let framing = json!({"element": target, "full_page": full_page, "mask": masks});
            let tolerance = json!({"threshold": threshold, "max_diff_ratio": max_diff_ratio});
            self.call(
                &place.at("screenshot"),
                "baseline",
                crate::checks::joined([&framing, &tolerance, &json!({"action": "compare", "path": path})]),
            )?;
            works.push(Work::Baseline { path, framing, tolerance });
            names.push("screenshot");
        } else if *full_page || !mask.is_empty() || threshold.is_some() || max_diff_ratio.is_some() {
            return Err(self.error(
                place,
                "fullPage, mask, threshold and maxDiffRatio are about a screenshot",
                "add its path as screenshot",
            ));
        }
        if works.is_empty() {
            return Err(self.error(
                place,
                "this assert could never fail",
                "give it a locator, or a claim such as text, url or title",
            ));
        }
        Ok((format!("assert {}", target.unwrap_or(names.join(", "))), works))
    }
}
