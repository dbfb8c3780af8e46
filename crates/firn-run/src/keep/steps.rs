//! The journal's commands as a scenario's steps.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use firn_core::journal::{Entry, Flow, Found, POINT};
use firn_core::target::Target;
use firn_core::text::count;
use firn_core::{Code, Error, Result};
use serde_json::{Value, json};

use super::{parse_locator, written};

/// As long as `wait` waits.
const WAIT_MS: u64 = 30_000;
/// Their effect is in other entries.
const IMPLIED: &[&str] = &["dialog-setup", "dialog-remove"];

#[derive(Default)]
pub struct Scenario {
    pub steps: Vec<Value>,
    pub variables: BTreeSet<String>,
    /// Whether it enters a password, and so must begin logged out.
    pub logs_in: bool,
    /// The attribute in which its test ids were found.
    pub test_id_attribute: Option<String>,
    /// Where a replay differs from what was done, or may break.
    pub notes: Vec<String>,
}

/// The tabs as a replay has them.
#[derive(Default)]
struct Tabs {
    /// Those that were there before the flow, and that it has not used.
    foreign: Vec<String>,
    open: Vec<String>,
    current: Option<String>,
}

impl Tabs {
    /// The steps that bring a replay to the entry's tab, and whether those load the entry's own URL.
    fn reach(&mut self, entry: &Entry) -> (Option<Value>, bool) {
        self.open.retain(|tab| entry.tabs.contains(tab));
        let is_load = entry.command == "open";
        let Some(tab) = entry.tab.clone() else { return (None, false) };
        // A blank tab is one that a command has made, and any other new one a popup.
        let is_popup = |other: &&String| {
            let is_made = **other == tab && is_load && self.open.is_empty();
            !(is_made || self.open.contains(other) || self.foreign.contains(other))
        };
        let popups: Vec<_> = entry.tabs.iter().filter(is_popup).cloned().collect();
        self.open.extend(popups);
        let was_current = self.current.replace(tab.clone()).is_some_and(|current| current == tab);
        if let Some(at) = self.open.iter().position(|other| *other == tab) {
            return ((!was_current).then(|| json!({"action": "switchTab", "index": at + 1})), false);
        }
        let action = if self.open.is_empty() { "navigate" } else { "newTab" };
        self.foreign.retain(|other| *other != tab);
        self.open.push(tab);
        (
            Some(json!({"action": action, "url": if is_load { &entry.args["url"] } else { &entry.url }})),
            is_load,
        )
    }
}

fn found_for(entry: &Entry, target: &Value) -> Option<Found> {
    let target = target.as_str()?;
    let (key, given) = match target.parse() {
        Ok(Target::Locator(locator)) => (locator.to_string(), Some(locator.to_string())),
        Ok(reference) => (reference.to_string(), None),
        Err(_) => (target.to_owned(), None),
    };
    entry.found.get(&key).cloned().or(Some(Found { locator: given, ..Found::default() }))
}

fn entering(entry: &Entry, args: &Value, locator: Value) -> Value {
    let target = args.get("ref").unwrap_or(&args["target"]);
    let (field, value) =
        (found_for(entry, target).unwrap_or_default(), args.get("value").unwrap_or(&args["text"]));
    let value = match (args["secret"].as_str(), value) {
        (Some(name), _) => json!({"fromEnv": name}),
        (_, Value::Bool(_) | Value::Number(_)) => value.to_string().into(),
        _ => value.clone(),
    };
    match value.as_str() {
        Some(on) if field.is_checkable => {
            json!({"action": if on == "true" { "check" } else { "uncheck" }, "locator": locator})
        }
        Some(_) if field.is_select => json!({"action": "select", "locator": locator, "value": value}),
        _ => json!({"action": "fill", "locator": locator, "value": value}),
    }
}

/// `Err` says why no step does what the entry did.
fn steps_of(entry: &Entry, here: &Path, folder: &Path) -> Result<Vec<Value>, &'static str> {
    let args = &entry.args;
    let locator = |target: &Value| match found_for(entry, target) {
        Some(found) => written(&found).ok_or("no locator finds only its element"),
        None => Ok(Value::Null),
    };
    let on = |action: &str| Ok::<_, &str>(json!({"action": action, "locator": locator(&args["target"])?}));
    let with = |mut step: Value, more: Value| {
        more.as_object().into_iter().flatten().for_each(|(name, value)| step[name] = value.clone());
        step
    };
    let claim = |name: &str, text: &Value| match text {
        Value::Object(_) => Err("it asserts a secret"),
        _ => Ok(
            json!({"action": "assert", "locator": locator(&args["in"])?, name: text, "exact": args["exact"], "ignoreCase": args["ignore_case"]}),
        ),
    };
    let text_claim = || claim(if args["gone"] == true { "noText" } else { "text" }, &args["text"]);
    let at_point = |action: &str, x: &str, y: &str| {
        let (locator, (x, y)) = match entry.found.get(POINT) {
            Some(found) => written(found)
                .zip(found.position.map(|(x, y)| (json!(x), json!(y))))
                .ok_or("no locator finds the element at its point")?,
            None => (
                Some(locator(&args["in"])?).filter(Value::is_object).ok_or("no element is at its point")?,
                (args[x].clone(), args[y].clone()),
            ),
        };
        Ok::<_, &str>(
            json!({"action": action, "locator": locator, "position": {"x": pixels(&x), "y": pixels(&y)}}),
        )
    };
    let button = Some(&args["button"]).filter(|button| **button != "left");
    let mut steps = vec![match entry.command.as_str() {
        "open" if args["init_script"].is_string() => return Err("no step runs a script"),
        "open" => json!({"action": "navigate", "url": args["url"]}),
        "back" | "reload" => json!({"action": entry.command}),
        "close-tab" => json!({"action": "closeTab"}),
        "click" => with(on("click")?, json!({"button": button})),
        "double-click" => on("doubleClick")?,
        "tap" | "hover" | "focus" | "check" | "uncheck" => on(&entry.command)?,
        "scroll-to" => on("scroll")?,
        "scroll" => {
            json!({"action": "scroll", "locator": locator(&args["in"])?, "dx": pixels(&args["dx"]), "dy": pixels(&args["dy"])})
        }
        "mouse-click" if args["count"] == 2 => at_point("doubleClick", "x", "y")?,
        "mouse-click" if args["count"] != 3 => with(at_point("click", "x", "y")?, json!({"button": button})),
        "mouse-move" => at_point("hover", "x", "y")?,
        "mouse-drag" => {
            let [dx, dy] = [["x1", "x2"], ["y1", "y2"]]
                .map(|ends| ends.map(|name| args[name].as_f64().unwrap_or_default()))
                .map(|[from, to]| pixels(&json!(to - from)));
            with(at_point("drag", "x1", "y1")?, json!({"dx": dx, "dy": dy}))
        }
        "fill" => entering(entry, args, locator(&args["target"])?),
        "fill-form" => Value::Null,
        "type" => json!({"action": "type", "value": args["text"]}),
        "press" => with(on("press")?, json!({"key": args["key"]})),
        "select" => with(on("select")?, json!({"value": one_or_all(args["values"].clone())})),
        "drag" => {
            json!({"action": "drag", "locator": locator(&args["source"])?, "to": locator(&args["destination"])?, "dx": pixels(&args["dx"]), "dy": pixels(&args["dy"])})
        }
        "upload" => {
            let paths = super::texts(&args["paths"]).into_iter().map(|path| here.join(path));
            let files =
                paths.map(|path| path.strip_prefix(folder).unwrap_or(&path).to_string_lossy().into_owned());
            with(on("upload")?, json!({"files": one_or_all(files.collect())}))
        }
        "download" | "wait-download" => on("waitDownload")?,
        "dialog" => json!({"action": "dialog", "accept": args["action"] == "accept", "value": args["text"]}),
        "wait" | "wait-network" if args["text"].is_null() => {
            return Err("no lasting text appeared meanwhile, which a replay could wait for");
        }
        "wait" => with(text_claim()?, json!({"timeoutMs": WAIT_MS})),
        "verify-text" => text_claim()?,
        "verify-url" => claim("url", &args["expected"])?,
        "verify-title" => claim("title", &args["expected"])?,
        "verify-visible" => {
            let locator = json!({"role": args["role"].as_str().map(str::to_lowercase), "name": args["name"]});
            json!({"action": "assert", "locator": locator, "state": "visible", "any": true})
        }
        "verify-state" => with(on("assert")?, json!({"state": args["state"], "any": args["any"]})),
        "verify-value" => with(on("assert")?, json!({"value": args["expected"]})),
        "verify-count" => with(on("assert")?, json!({"count": args["expected"]})),
        "verify-errors" if args["extension"].is_null() => {
            json!({"action": "assert", "consoleErrors": args["most"].as_u64().unwrap_or_default()})
        }
        "eval" | "eval-on" => return Err("no step runs a script"),
        _ => return Err("no step does that"),
    }];
    for field in args["fields"].as_array().into_iter().flatten() {
        steps.push(entering(entry, field, locator(field.get("ref").unwrap_or(&field["target"]))?));
    }
    steps.extend((args["submit"] == true).then(|| json!({"action": "press", "key": "Enter"})));
    steps.retain(Value::is_object);
    if let Some(first) = steps.first_mut().filter(|_| entry.found.values().any(|found| found.is_late)) {
        first["timeoutMs"] = WAIT_MS.into();
    }
    steps.extend(
        args["expect"].as_str().map(|text| json!({"action": "assert", "text": text, "timeoutMs": WAIT_MS})),
    );
    for step in &mut steps {
        entry
            .timeout_ms
            .filter(|millis| *millis > 0)
            .into_iter()
            .for_each(|millis| step["timeoutMs"] = millis.into());
    }
    Ok(steps)
}

/// A whole number is written without a point.
fn pixels(number: &Value) -> Value {
    number
        .as_f64()
        .filter(|pixels| pixels.fract() == 0.0)
        .map_or(number.clone(), |whole| (whole as i64).into())
}

fn is_weak(found: &Found) -> bool {
    found.is_fragile
        || found.locator.as_deref().and_then(parse_locator).is_some_and(|locator| locator.is_positional())
}

fn one_or_all(mut list: Value) -> Value {
    if list.as_array().is_some_and(|list| list.len() == 1) { list[0].take() } else { list }
}

impl Scenario {
    /// The flow's relative paths start at `here`, and the scenario's at `folder`.
    pub fn of(flow: &Flow, here: &Path, folder: &Path) -> Result<Self> {
        let (mut scenario, mut tabs, mut message) = (Self::default(), None::<Tabs>, &Value::Null);
        let mut left_out = BTreeMap::<_, BTreeSet<_>>::new();
        for entry in flow.entries.iter().filter(|entry| !IMPLIED.contains(&entry.command.as_str())) {
            let is_own = |tab: &String| tabs.as_ref().is_some_and(|tabs| !tabs.foreign.contains(tab));
            let mut steps = match entry.command.as_str() {
                "verify-dialog" => {
                    message = &entry.args["text"];
                    continue;
                }
                "close-tab" if !entry.tab.as_ref().is_some_and(is_own) => continue,
                _ => match steps_of(entry, here, folder) {
                    Ok(steps) => steps,
                    Err(cause) => {
                        left_out.entry(cause).or_default().insert(entry.command.as_str());
                        continue;
                    }
                },
            };
            if entry.command == "dialog" {
                steps[0]["message"] = std::mem::replace(&mut message, &Value::Null).clone();
            }
            let tabs = tabs.get_or_insert_with(|| Tabs { foreign: entry.tabs.clone(), ..Tabs::default() });
            let (approach, loads) = tabs.reach(entry);
            for step in approach.into_iter().chain(steps.into_iter().skip(loads.into())) {
                let is_used = |found: &&Found| {
                    written(found).is_some_and(|one| one == step["locator"] || one == step["to"])
                };
                let number = scenario.steps.len() + 1;
                scenario.notes.extend(entry.found.values().filter(|found| is_weak(found)).filter(is_used).map(|found| {
                    let locator = firn_core::text::inert_line(found.locator.as_deref().unwrap_or_default());
                    format!("step {number} has a weak locator, which a small change to the page may break: {locator}")
                }));
                scenario.add(step);
            }
            let mut attributes = entry
                .found
                .values()
                .filter(|found| found.locator.as_ref().is_some_and(|one| one.contains("testid=")));
            scenario.test_id_attribute =
                attributes.find_map(|found| found.test_id_attribute.clone()).or(scenario.test_id_attribute);
            scenario.logs_in |=
                entry.found.values().any(|found| found.is_secret) && entry.command != "verify-value";
        }
        let causes = left_out.iter().map(|(cause, commands)| {
            format!("left out {}: {cause}", Vec::from_iter(commands.iter().copied()).join(", "))
        });
        scenario.notes.extend(causes);
        scenario.notes.extend((flow.dropped > 0).then(|| {
            format!("the journal had dropped the first {}", count(flow.dropped as usize, "command"))
        }));
        if scenario.steps.is_empty() {
            let notes: String = scenario.notes.iter().map(|note| format!("; {note}")).collect();
            return Err(Error::new(
                Code::NothingToKeep,
                format!("this agent has taken no step to keep{notes}"),
                "open a page and act on it first, with the same --agent and --profile",
            ));
        }
        scenario.notes.extend(
            flow.is_repeat
                .then(|| "nothing was done since the last keep, so these are its steps again".into()),
        );
        if !scenario.steps.iter().any(|step| step["action"] == "assert") {
            scenario.notes.push("it asserts nothing: end a flow with verify-text or the like".into());
        }
        Ok(scenario)
    }

    fn add(&mut self, mut step: Value) {
        let is_default = |name: &str, value: &Value| value.is_null() || *value == (name == "accept");
        step.as_object_mut().into_iter().for_each(|step| step.retain(|name, value| !is_default(name, value)));
        let variables = ["value", "url"].map(|name| step[name]["fromEnv"].as_str().map(str::to_owned));
        self.variables.extend(variables.into_iter().flatten());
        self.steps.push(step);
    }
}
