//! The parts of a step. Most are one command; the others judge what a command gives.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use firn_core::load_failure::LoadFailure;
use firn_core::text::{count, quote_short};
use firn_core::wire::{Call, Reply, lease};
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::page::Visit;
use super::{joined, mismatch, require_json};
use crate::plan::{Work, require_inside};
use crate::report::FileRole;

const STEP_TIMEOUT_MS: u64 = 5_000;
const POLL: Duration = Duration::from_millis(25);
const LARGEST_SEARCHED: u64 = 100_000_000;

impl Visit<'_, '_> {
    fn call(&mut self, call: &Call, timeout_ms: Option<u64>) -> Result<Value> {
        let cutoff_ms = Some(self.trial.time_left().as_millis() as u64 + 1);
        let Reply { data, notices, .. } = self.tabs.call(Call { timeout_ms, cutoff_ms, ..call.clone() })?;
        self.trial
            .attempt
            .notes
            .extend(notices.into_iter().filter(|notice| notice.ends_with(lease::STILL_OPEN)));
        let changes = data.get("changes").unwrap_or(&data);
        let prompts = changes["prompts"].as_array().into_iter().flatten().filter_map(Value::as_str);
        self.trial.attempt.notes.extend(prompts.map(str::to_owned));
        let pages = [&changes["page"], &data["page"]];
        if let Some(page) = pages.into_iter().find(|page| page.get("status").or(page.get("error")).is_some())
        {
            (self.error_page, self.unanswered) = (fault_of(page), None);
        }
        self.unanswered.take_if(|_| matches!(call.command.as_str(), "dialog" | "close-tab"));
        // An alert decides nothing.
        if let Some(dialog) =
            changes.get("dialog").filter(|dialog| dialog.is_object() && dialog["type"] != "alert")
        {
            self.unanswered = Some(quote_short(dialog["message"].as_str().unwrap_or_default()));
        }
        Ok(data)
    }

    /// Repeats a look at what announces no change, until it holds or the step's time is up.
    fn eventually(
        &mut self,
        timeout_ms: Option<u64>,
        mut look: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let deadline = Instant::now() + Duration::from_millis(timeout_ms.unwrap_or(STEP_TIMEOUT_MS));
        loop {
            match look(self) {
                Err(error)
                    if error.code == Code::AssertionFailed
                        && Instant::now() < deadline
                        && !self.trial.time_left().is_zero() =>
                {
                    self.trial.run.require_uninterrupted()?;
                    std::thread::sleep(POLL);
                }
                outcome => return outcome,
            }
        }
    }

    pub(super) fn work(&mut self, work: &Work, timeout_ms: Option<u64>) -> Result<()> {
        match work {
            Work::Call(call) => self.call(call, timeout_ms).map(drop),
            Work::Upload { call, files } => {
                // An earlier test may have put a link in a file's place.
                files
                    .iter()
                    .try_for_each(|file| require_inside(&self.trial.run.plan.project.root, file, true))?;
                self.call(call, timeout_ms).map(drop)
            }
            Work::Download { name, text, sha256 } => {
                self.download(name.as_deref(), text.as_deref(), sha256.as_deref(), timeout_ms)
            }
            Work::SwitchTab { index, url, title } => self
                .eventually(timeout_ms, |visit| visit.switch_tab(*index, url.as_deref(), title.as_deref())),
            Work::Baseline { path, framing, tolerance } => {
                self.baseline(path, framing, tolerance, timeout_ms)
            }
            Work::Accessibility(call) => require_accessible(&self.call(call, timeout_ms)?),
            Work::Extension { name, path } => self.extension(name, path),
            Work::Restart { name }
                if self.trial.attempt.extension.as_ref().is_some_and(|one| one["worker"] != "none") =>
            {
                ["stop", "start"].iter().try_for_each(|action| {
                    self.call(
                        &Call::new("extension worker", json!({"action": action, "name": name})),
                        timeout_ms,
                    )
                    .map(drop)
                })
            }
            Work::Restart { .. } => Ok(()),
            Work::Popup(call) => match self.call(call, timeout_ms)?["popup"] {
                Value::Null => Err(Error::new(
                    Code::ExtensionFailed,
                    "the toolbar button opened no popup",
                    "give its action a default_popup",
                )),
                _ => Ok(()),
            },
            Work::Stored { call, expected } => self.eventually(timeout_ms, |visit| {
                require_json("$", expected, Some(&visit.call(call, None)?["items"]), "")
            }),
        }
    }

    fn switch_tab(&mut self, index: Option<usize>, url: Option<&str>, title: Option<&str>) -> Result<()> {
        let listing = self.call(&Call::new("tabs", json!({})), None)?;
        let all = listing["tabs"].as_array().map_or(&[][..], Vec::as_slice);
        let holds = |text: &Value, part: Option<&str>| {
            part.is_none_or(|part| text.as_str().is_some_and(|text| text.contains(part)))
        };
        let is_any = index.is_none() && url.is_none() && title.is_none();
        let fits = |(at, tab): &(usize, &Value)| {
            index.is_none_or(|index| index == at + 1)
                && holds(&tab["url"], url)
                && holds(&tab["title"], title)
                && !(is_any && tab["active"] == true)
        };
        let fitting: Vec<_> = all.iter().enumerate().filter(fits).collect();
        let open = all.iter().filter_map(|tab| tab["url"].as_str()).collect::<Vec<_>>().join(", ");
        match fitting[..] {
            [_, _, ..] if !is_any => {
                Err(mismatch("one tab to fit", "one tab", &format!("{} among {open}", fitting.len()), ""))
            }
            [.., (_, tab)] => {
                self.visited
                    .extend(all.iter().filter(|tab| tab["active"] == true).map(|tab| tab["page_id"].clone()));
                let switch = Call::new("switch-tab", json!({"page_id": tab["page_id"]}));
                self.call(&switch, None)?;
                if self.visited.contains(&tab["page_id"]) {
                    self.error_page = None;
                } else if tab["status"].is_null() && self.call(&Call::new("info", json!({})), None).is_ok() {
                    // Its page has only now arrived.
                    self.call(&switch, None)?;
                }
                Ok(())
            }
            [] => Err(mismatch("a tab that fits", url.or(title).unwrap_or("another tab"), &open, "")),
        }
    }

    /// Publishes a download in the evidence, unless it is there.
    pub(super) fn take_download(&mut self, staged: &Path, name: Option<&str>) -> Result<()> {
        if !self.taken.iter().any(|taken| taken == staged) {
            let own_name = staged.file_name().unwrap_or_default().to_string_lossy();
            let kept = self.trial.run.evidence.take_in(staged, "downloads", name.unwrap_or(&own_name))?;
            self.trial.attach(FileRole::Download, kept);
            self.taken.push(staged.to_owned());
        }
        Ok(())
    }

    fn download(
        &mut self,
        name: Option<&str>,
        text: Option<&str>,
        sha256: Option<&str>,
        timeout_ms: Option<u64>,
    ) -> Result<()> {
        let done = self.call(&Call::new("wait-download", json!({})), timeout_ms)?;
        let (path, actual_name) = (
            PathBuf::from(done["path"].as_str().unwrap_or_default()),
            done["name"].as_str().unwrap_or_default(),
        );
        self.take_download(&path, Some(actual_name))?;
        if let Some(name) = name.filter(|name| *name != actual_name) {
            return Err(mismatch(&format!("a file named {}", quote_short(name)), name, actual_name, ""));
        }
        if let Some(text) = text {
            let bytes = firn_os::files::read_bounded(&path, LARGEST_SEARCHED)?;
            let content = firn_core::text::decode(&bytes)
                .unwrap_or_else(|| String::from_utf8_lossy(&bytes).into_owned());
            if !content.contains(&text.replace("\r\n", "\n")) {
                return Err(mismatch(
                    &format!("the file to hold {}", quote_short(text)),
                    text,
                    &firn_core::redact::body(&content),
                    "",
                ));
            }
        }
        let Some(expected) = sha256 else { return Ok(()) };
        let (_, actual) = std::fs::File::open(&path)
            .and_then(crate::evidence::sha256)
            .map_err(|cause| Error::file("read", &path, &cause))?;
        if actual.eq_ignore_ascii_case(expected) {
            Ok(())
        } else {
            Err(mismatch(&format!("the SHA-256 {expected}"), expected, &actual, ""))
        }
    }

    fn baseline(
        &mut self,
        path: &Path,
        framing: &Value,
        tolerance: &Value,
        timeout_ms: Option<u64>,
    ) -> Result<()> {
        let run = self.trial.run;
        let stem = format!("{}.step{}", self.trial.stem, self.trial.attempt.steps.len() + 1);
        let [actual, diff] = ["actual", "diff"].map(|kind| format!("screenshots/{stem}.{kind}.png"));
        let saving = |to: &Path| {
            Call::new(
                "baseline",
                joined([framing, &json!({"action": "save", "path": to, "overwrite": true})]),
            )
        };
        require_inside(&run.plan.project.root, path, false)?;
        // A page that ran without its defences is no model for others.
        let may_write =
            run.plan.update_baselines && self.trial.attempt.reason != crate::report::Reason::RelaxedWeb;
        let author = may_write.then(|| {
            run.baseline_author(
                path,
                format!("step {} of {}", self.trial.attempt.steps.len() + 1, quote_short(self.trial.name)),
            )
        });
        if let Some(Ok(())) = author {
            self.call(&saving(path), timeout_ms)?;
            self.trial
                .attempt
                .notes
                .push(format!("wrote the baseline {} instead of comparing", path.display()));
            return Ok(());
        }
        let hint = &match author {
            Some(Err(other)) => {
                format!("{other} has just written this baseline; give each page a file of its own")
            }
            _ => "if the actual picture is right, run again with --update-baselines".to_owned(),
        };
        if !path.exists() {
            self.call(&saving(&run.evidence.folder.join(&actual)), timeout_ms)?;
            self.trial.seal(FileRole::Actual, actual);
            return Err(Error::new(
                Code::BaselineDiffers,
                format!("there is no baseline {}", path.display()),
                hint,
            ));
        }
        let outputs = json!({"action": "compare", "path": path, "current": run.evidence.folder.join(&actual), "diff": run.evidence.folder.join(&diff)});
        match self.call(&Call::new("baseline", joined([framing, tolerance, &outputs])), timeout_ms) {
            Err(error) if error.code == Code::BaselineDiffers => {
                let copy = run.evidence.take_in(path, "screenshots", &format!("{stem}.baseline.png"))?;
                self.trial.attach(FileRole::Baseline, copy);
                self.trial.seal(FileRole::Actual, actual);
                self.trial.seal(FileRole::Diff, diff);
                Err(error.with_hint(hint))
            }
            outcome => {
                [actual, diff]
                    .iter()
                    .for_each(|name| _ = std::fs::remove_file(run.evidence.folder.join(name)));
                outcome.map(drop)
            }
        }
    }

    fn extension(&mut self, name: &str, path: &Path) -> Result<()> {
        let listing = self.call(&Call::new("extension list", json!({})), None)?;
        let failed = |cause: &str| Error::new(Code::ExtensionFailed, cause, "see the run's capabilities");
        let found = listing["extensions"].as_array().into_iter().flatten().find(|one| one["name"] == name);
        let mut identity = found.cloned().ok_or_else(|| failed("it is not loaded"))?;
        if identity["worker"] != "none" {
            identity = self.call(&Call::new("extension worker", json!({"action": "start", "name": name})), None)?["extension"].take();
        }
        let text = |name: &str| identity[name].as_str().unwrap_or_default();
        let has_own_worker = identity["worker"] == "none"
            || text("worker_url").starts_with(&format!("chrome-extension://{}/", text("id")));
        let is_it = has_own_worker && firn_os::files::is_same_file(text("path").as_ref(), path);
        self.trial.attempt.extension = Some(identity);
        if is_it { Ok(()) } else { Err(failed("the browser runs another folder or worker under its id")) }
    }
}

fn fault_of(page: &Value) -> Option<Error> {
    let unreachable = page["error"]
        .as_str()
        .map(|cause| LoadFailure::network(cause).not_loaded(page["url"].as_str().unwrap_or_default()));
    unreachable.or(page["status"].as_u64().filter(|status| *status >= 400).map(|status| {
        let hint = "check the URL; if the error page is meant, assert its text";
        Error::new(Code::TestFailed, format!("the page answered {status}"), hint)
    }))
}

fn require_accessible(audit: &Value) -> Result<()> {
    let number = |name: &str| audit[name].as_u64().unwrap_or_default() as usize;
    let certain =
        audit["findings"].as_array().into_iter().flatten().filter(|finding| finding["certain"] == true);
    let named: Vec<_> = certain
        .take(5)
        .map(|one| {
            format!(
                "{} at {}",
                one["rule"].as_str().unwrap_or_default(),
                one["selector"].as_str().unwrap_or_default()
            )
        })
        .collect();
    let actual = match (number("violations"), number("unchecked_frames")) {
        (0, 0) => return Ok(()),
        (0, frames) => format!("{} that could not be checked", count(frames, "frame")),
        (violations, _) => format!("{}: {}", count(violations, "violation"), named.join(", ")),
    };
    Err(mismatch("no violations of WCAG 2.2 AA", "no violations", &actual, ""))
}
