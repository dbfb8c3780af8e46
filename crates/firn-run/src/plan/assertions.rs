//! An `assert` step: each of its claims, as the command that verifies it.

use firn_core::Result;
use firn_protocol::Command;
use firn_protocol::commands::*;

use super::{Compiler, StepOperation, require_inside};
use crate::config::{ConfigPath, Step};

impl Compiler<'_> {
    fn claim<'a, C: Command<Output = Verified>>(
        &self,
        place: &ConfigPath,
        name: &'a str,
        command: Result<C>,
    ) -> Result<(&'a str, StepOperation)> {
        Ok((name, StepOperation::Verify(self.call(&place.at(name), &command?)?)))
    }

    /// Compiles an `assert` step to its label and operations.
    pub(super) fn assertions(&self, place: &ConfigPath, step: &Step) -> Result<(String, Vec<StepOperation>)> {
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
        let (exact, ignore_case) = (*exact, *ignore_case);
        let element = |name: &str| {
            target.clone().ok_or_else(|| {
                self.error(&place.at(name), &format!("{name} is about an element"), "add a locator")
            })
        };
        let of_text = |name: &str, text: &String, gone: bool| match text.trim().is_empty()
            && !(exact && target.is_some())
        {
            true => {
                Err(self.error(&place.at(name), "this assert could never fail", "give the text to look for"))
            }
            false => Ok(VerifyText {
                text: text.clone(),
                within: target.clone(),
                exact: exact && !gone,
                gone,
                ignore_case,
            }),
        };
        // Other claims, such as `noText`, could pass on a missing element, so they also require it to be visible.
        let uses_target = screenshot.is_some()
            || count.is_some()
            || state.is_some()
            || text.is_some()
            || value.is_some()
            || *accessibility;
        let audit = Accessibility { within: target.clone(), limit: Some(1000), ..Default::default() };
        let claims = [
            url.clone().map(|expected| self.claim(place, "url", Ok(VerifyUrl { expected, exact }))),
            title.clone().map(|expected| self.claim(place, "title", Ok(VerifyTitle { expected, exact }))),
            count.map(|expected| {
                self.claim(place, "count", element("count").map(|target| VerifyCount { target, expected }))
            }),
            state.map(|state| {
                self.claim(
                    place,
                    "state",
                    element("state").map(|target| VerifyState { target, state, any: *any }),
                )
            }),
            text.as_ref().map(|text| self.claim(place, "text", of_text("text", text, false))),
            no_text.as_ref().map(|text| self.claim(place, "noText", of_text("noText", text, true))),
            value.map(|expected| {
                self.claim(place, "value", element("value").map(|target| VerifyValue { target, expected }))
            }),
            accessibility.then(|| {
                Ok((
                    "accessibility",
                    StepOperation::Accessibility(self.call(&place.at("accessibility"), &audit)?),
                ))
            }),
            console_errors.map(|most| {
                self.claim(place, "consoleErrors", Ok(VerifyErrors { most: Some(most), extension: None }))
            }),
        ];
        let (mut names, mut works): (Vec<_>, Vec<_>) = claims.into_iter().flatten().collect::<Result<_>>()?;
        if let Some(target) = target.clone().filter(|_| !uses_target) {
            works.insert(
                0,
                StepOperation::Verify(
                    self.call(place, &VerifyState { target, state: ElementState::Visible, any: false })?,
                ),
            );
        }
        if let Some(path) = screenshot.as_deref().map(|path| self.path(path)) {
            require_inside(&self.project.root, &path, false)
                .map_err(|error| self.relay(&place.at("screenshot"), &error))?;
            let masks =
                mask.iter().map(|mask| self.locator(&place.at("mask"), mask)).collect::<Result<Vec<_>>>()?;
            let baseline = Baseline {
                action: BaselineAction::Compare,
                path,
                element: target.clone(),
                full_page: *full_page,
                mask: masks,
                threshold: threshold.map(|threshold| threshold as f32),
                max_diff_ratio: *max_diff_ratio,
                ..Default::default()
            };
            self.call(&place.at("screenshot"), &baseline)?;
            works.push(StepOperation::Baseline(baseline));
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
        Ok((format!("assert {}", target.map_or(names.join(", "), |target| target.to_string())), works))
    }
}
