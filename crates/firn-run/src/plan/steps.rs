//! A scenario's steps, as calls to the command catalog.

use std::collections::BTreeMap;

use firn_core::target::{Locator, Target};
use firn_core::text::around;
use firn_core::{Error, Result, redact};
use firn_protocol::changes::Acted;
use firn_protocol::wire::Typed;
use firn_protocol::{Command, commands as cmd};

use super::{Captured, Compiler, Purpose, Step, StepOperation, require_inside};
use crate::config::{self, ConfigPath};

impl Compiler<'_> {
    pub(super) fn navigation(&self, place: &ConfigPath, url: &str, in_new_tab: bool) -> Result<Step> {
        let whole = self.url(place, url)?;
        self.note_if_outside_base(url, &whole);
        let address = self.parsed(place, whole.as_str())?;
        let (action, call) = match in_new_tab {
            true => ("newTab", self.call(place, &cmd::NewTab { url: Some(address), allow_file: false })?),
            false => ("navigate", self.call(place, &cmd::Open::at(address))?),
        };
        Ok(Step {
            url: Some(whole),
            ..Step::new(
                format!("{action} {}", redact::text(url)),
                Purpose::Navigates,
                vec![StepOperation::Load(call)],
            )
        })
    }

    fn act<C: Command<Output = Acted>>(&self, place: &ConfigPath, command: C) -> Result<StepOperation> {
        self.call(place, &command).map(StepOperation::Act)
    }

    /// `slots` are those of the values that it captures.
    pub(super) fn step(
        &self,
        place: &ConfigPath,
        step: &config::Step,
        slots: &BTreeMap<String, usize>,
    ) -> Result<Step> {
        use config::Step::*;
        let target = |locator| self.locator(&place.at("locator"), locator);
        let optional = |locator: &Option<config::Locator>| {
            locator.as_ref().map(|locator| self.locator(&place.at("locator"), locator)).transpose()
        };
        let acting = |label: &str, works| Ok(Step::new(label, Purpose::Acts, works));
        let navigating = |label: &str, work| Ok(Step::new(label, Purpose::Navigates, vec![work]));
        let on = |action: &str, locator, work: &dyn Fn(Target) -> Result<StepOperation>| {
            acting(&format!("{action} {}", target(locator)?), vec![work(target(locator)?)?])
        };
        let at = |action: &str,
                  locator,
                  config::Position { x, y },
                  work: &dyn Fn(f64, f64, Option<Target>) -> Result<StepOperation>| {
            acting(
                &format!("{action} {} at {x},{y}", target(locator)?),
                vec![work(x, y, Some(target(locator)?))?],
            )
        };
        match step {
            Click { locator, button, position: Some(position), .. } => {
                at("click", locator, *position, &|x, y, within| {
                    self.act(
                        place,
                        cmd::MouseClick { x, y, within, button: button.unwrap_or_default(), count: None },
                    )
                })
            }
            DoubleClick { locator, position: Some(position), .. } => {
                at("doubleClick", locator, *position, &|x, y, within| {
                    self.act(place, cmd::MouseClick { x, y, within, count: Some(2), ..Default::default() })
                })
            }
            Hover { locator, position: Some(position), .. } => {
                at("hover", locator, *position, &|x, y, within| {
                    self.act(place, cmd::MouseMove { x, y, within })
                })
            }
            Drag { to: Some(_), position: Some(_), .. } => Err(self.error(
                &place.at("position"),
                "a drag onto another element takes no position",
                "give dx and dy in place of to",
            )),
            Drag { locator, dx, dy, position: Some(position), .. } => {
                at("drag", locator, *position, &|x1, y1, within| {
                    let (x2, y2) = (x1 + dx.unwrap_or_default(), y1 + dy.unwrap_or_default());
                    self.act(place, cmd::MouseDrag { x1, y1, x2, y2, within })
                })
            }
            Navigate { extension: Some(_), .. }
            | NewTab { extension: Some(_), .. }
            | ExtensionAction { .. }
            | ExtensionPanel { .. }
            | ExtensionCommand { .. }
            | ExtensionMenu { .. }
            | ExtensionPermissions { .. } => self.extension_step(place, step),
            Navigate { url, .. } | NewTab { url, .. } => {
                let url = match url {
                    config::Text::Secret(_) if self.choices.is_in_agent_tab => {
                        self.entered_text(&place.at("url"), url)?
                    }
                    config::Text::Secret(_) if !self.is_live() => "about:blank".into(),
                    url => self.text(&place.at("url"), url)?,
                };
                self.navigation(&place.at("url"), &url, matches!(step, NewTab { .. }))
            }
            Reload { .. } => navigating("reload", StepOperation::Load(Typed::of(&cmd::Reload::default()))),
            Back { .. } => navigating("back", StepOperation::Load(Typed::of(&cmd::Back::default()))),
            CloseTab { .. } => navigating("closeTab", StepOperation::CloseTab),
            SwitchTab { index: Some(0), .. } => {
                Err(self.error(&place.at("index"), "tabs count from 1", "give 1 for the first"))
            }
            SwitchTab { index, url, title, .. } => navigating(
                "switchTab",
                StepOperation::SwitchTab { index: *index, url: url.clone(), title: title.clone() },
            ),
            Click { locator, button, .. } => on("click", locator, &|target| {
                self.act(place, cmd::Click { target, button: button.unwrap_or_default() })
            }),
            DoubleClick { locator, .. } => {
                on("doubleClick", locator, &|target| self.act(place, cmd::DoubleClick { target }))
            }
            Tap { locator, .. } => on("tap", locator, &|target| self.act(place, cmd::Tap { target })),
            Hover { locator, .. } => on("hover", locator, &|target| self.act(place, cmd::Hover { target })),
            Check { locator, .. } => on("check", locator, &|target| self.act(place, cmd::Check { target })),
            Uncheck { locator, .. } => {
                on("uncheck", locator, &|target| self.act(place, cmd::Uncheck { target }))
            }
            Focus { locator, .. } => on("focus", locator, &|target| self.act(place, cmd::Focus { target })),
            Scroll { locator: Some(locator), dx: None, dy: None, .. } => {
                on("scroll", locator, &|target| self.act(place, cmd::ScrollTo { target }))
            }
            Scroll { locator, dx, dy, .. } => {
                let scroll =
                    cmd::Scroll { within: optional(locator)?, dx: *dx, dy: *dy, ..Default::default() };
                acting("scroll", vec![self.act(place, scroll)?])
            }
            Type { value, .. } => {
                let text = self.entered_text(&place.at("value"), value)?;
                acting("type", vec![self.act(place, cmd::Type { text, submit: false })?])
            }
            Fill { locator, value, .. } => on("fill", locator, &|target| {
                let secret = self.stored_secret(value).map(str::to_owned);
                let text =
                    secret.is_none().then(|| self.entered_text(&place.at("value"), value)).transpose()?;
                self.act(place, cmd::Fill { target, text, secret, submit: false })
            }),
            Select { locator, value, .. } => on("select", locator, &|target| {
                self.act(place, cmd::Select { target, values: value.all().to_vec() })
            }),
            Press { key, locator, .. } => {
                let focus = optional(locator)?.map(|target| self.act(place, cmd::Focus { target }));
                let works = focus.into_iter().chain([self.act(place, cmd::Press { key: key.clone() })]);
                acting(&format!("press {key}"), works.collect::<Result<_>>()?)
            }
            Drag { locator, to, dx, dy, .. } => {
                let (source, destination) =
                    (target(locator)?, to.as_ref().map(|to| self.locator(&place.at("to"), to)).transpose()?);
                let label = format!("drag {source}{}", around(" to ", destination.as_ref(), ""));
                acting(&label, vec![self.act(place, cmd::Drag { source, destination, dx: *dx, dy: *dy })?])
            }
            Upload { locator, files, .. } => on("upload to", locator, &|target| {
                let paths: Vec<_> = files.all().iter().map(|file| self.path(place, file.as_ref())).collect();
                // A flow's files are the agent's, whose own path policy holds.
                let checking = paths
                    .iter()
                    .filter(|_| !self.choices.is_in_agent_tab)
                    .try_for_each(|file| require_inside(&self.project.root, file, self.is_live()));
                checking.map_err(|error: Error| self.relay(&place.at("files"), &error))?;
                let upload = cmd::Upload { target, paths };
                self.call(place, &upload).map(|_| StepOperation::Upload(upload))
            }),
            WaitDownload { locator, name, text, sha256, .. } => {
                let click = optional(locator)?
                    .map(|target| {
                        self.act(
                            place,
                            cmd::Download { target: Some(target.to_string()), ..Default::default() },
                        )
                    })
                    .transpose()?;
                let download = StepOperation::Download {
                    name: name.clone(),
                    text: text.clone(),
                    sha256: sha256.clone(),
                };
                acting("waitDownload", click.into_iter().chain([download]).collect())
            }
            Dialog { accept: Some(false), value: Some(_), .. } => {
                Err(self.error(&place.at("value"), "a dismissed prompt takes no value", "remove one of them"))
            }
            Dialog { accept, message, value, .. } => {
                let action = if *accept == Some(false) {
                    cmd::DialogAction::Dismiss
                } else {
                    cmd::DialogAction::Accept
                };
                let text =
                    value.as_ref().map(|value| self.entered_text(&place.at("value"), value)).transpose()?;
                let works = vec![
                    StepOperation::Verify(self.call(place, &cmd::VerifyDialog { text: message.clone() })?),
                    StepOperation::AnswerDialog(self.call(place, &cmd::AnswerDialog { action, text })?),
                ];
                acting(&format!("{action} the dialog"), works)
            }
            Assert { .. } => self.assert_step(place, step),
            Request { .. } => self.request_step(place, step, slots),
            Command { command, runner, cwd, env, .. } => {
                let program = self.program(place, command, *runner, cwd.as_deref(), env)?;
                Ok(Step::new(
                    format!("run {}", program.arguments[0]),
                    Purpose::Aside,
                    vec![StepOperation::Command(program)],
                ))
            }
            Task { path, inputs, env, .. } => {
                let task = self.task(place, path, inputs, env)?;
                Ok(Step::new(
                    format!("task {}", path.display()),
                    Purpose::Aside,
                    vec![StepOperation::Task(task)],
                ))
            }
            Capture {
                name,
                locator,
                from,
                attribute,
                local_storage,
                session_storage,
                matches,
                number,
                ..
            } => {
                let named = attribute.as_deref().or(local_storage.as_deref()).or(session_storage.as_deref());
                let within = optional(locator)?;
                let reading = cmd::VerifyMatch {
                    pattern: self
                        .parsed(&place.at("matches"), matches.as_deref().unwrap_or(cmd::WHOLE_TEXT))?,
                    of: from.or((within.is_none() && named.is_none()).then_some(cmd::Subject::Url)),
                    attribute: attribute.clone(),
                    local_storage: local_storage.clone(),
                    session_storage: session_storage.clone(),
                    reveal: true,
                    name: Some(name.clone()),
                    within,
                };
                let into = Captured::new(name, slots, named);
                let work = StepOperation::Capture {
                    call: self.call(&place.at("matches"), &reading)?,
                    into,
                    is_number: *number,
                };
                Ok(Step::new(
                    format!("capture {name}{}", around(" from ", reading.within, "")),
                    Purpose::Audits,
                    vec![work],
                ))
            }
            Extract { .. } | Read { .. } => self.reading_step(place, step, slots),
            Clock { time: None, advance: None, .. } => {
                Err(self.error(place, "this step would do nothing", "give it a time or an advance"))
            }
            Clock { time, running, advance, .. } => {
                let change = cmd::Clock {
                    time: time.as_ref().map(|time| self.parsed(&place.at("time"), time)).transpose()?,
                    advance: advance.as_ref().map(|by| self.parsed(&place.at("advance"), by)).transpose()?,
                    running: *running,
                    off: false,
                };
                let label =
                    format!("clock{}{}", around(" ", time.as_ref(), ""), around(" +", advance.as_ref(), ""));
                Ok(Step::new(
                    label,
                    Purpose::Aside,
                    vec![StepOperation::Clock {
                        call: self.call(place, &change)?,
                        advances: advance.is_some(),
                    }],
                ))
            }
            Passkey { .. } => {
                let on = self.call(place, &cmd::Passkeys { action: cmd::PasskeyAction::On, id: None })?;
                Ok(Step::new("passkey", Purpose::Aside, vec![StepOperation::Passkeys(on)]))
            }
            Use { .. } => unreachable!("a scenario's steps have taken its place"),
        }
    }

    pub(super) fn locator(&self, place: &ConfigPath, written: &config::Locator) -> Result<Target> {
        let locator = chain(written).filter(|locator| locator.to_string().parse::<Target>().is_ok());
        let faulty = || {
            self.error(
                place,
                "the locator is empty or mixes kinds",
                "give one of css, role (with name), label, placeholder, text and testId",
            )
        };
        let locator = locator.ok_or_else(faulty)?;
        locator.require_known_roles().map_err(|error| self.relay(place, &error))?;
        Ok(Target::Locator(locator))
    }
}

pub(crate) fn chain(written: &config::Locator) -> Option<Locator> {
    let config::Locator { css, role, name, label, placeholder, text, test_id, has, near, nth, within, frame } =
        written.clone();
    let is_named_alone = name.is_some() && role.is_none();
    let kinds = [
        css.map(|value| Locator::Css { value }),
        role.map(|value| Locator::Role { value, name }),
        label.map(|value| Locator::Label { value }),
        placeholder.map(|value| Locator::Placeholder { value }),
        text.map(|value| Locator::Text { value }),
        test_id.map(|value| Locator::TestId { value }),
    ];
    let mut kinds = kinds.into_iter().flatten();
    let own = kinds.next().filter(|_| kinds.next().is_none() && !is_named_alone)?;
    let own = has.iter().flat_map(|texts| texts.all()).cloned().fold(own, Locator::having);
    let own = near.iter().flat_map(|texts| texts.all()).cloned().fold(own, Locator::near);
    let own = nth.into_iter().fold(own, Locator::nth);
    [within, frame].into_iter().flatten().try_fold(own, |inner, outer| Some(inner.inside(chain(&outer)?)))
}
