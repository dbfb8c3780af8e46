//! Reading and writing `automation.toml`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use firn_core::text::{nearest, quote_short};
use firn_core::{Error, Result};
use firn_os::files::is_same_file;
use serde_json::{Map, Value, json};
use toml_edit::{Document, DocumentMut, Item, TableLike};

use crate::schedule::{Fault, MODES, Schedule, number_in};
use crate::task::{META_FILE, Meta, TASK_FILE, invalid, read_text};
use crate::{Checks, Definition, Notify, Watch};

pub const MANIFEST_FILE: &str = "automation.toml";
const USUAL_KEPT_RUNS: f64 = 200.0;
const USUAL_TIMEOUT_SECONDS: f64 = 3600.0;
pub(crate) const MOST_RETRIES: f64 = 100.0;
pub(crate) const LONGEST_SECONDS: f64 = 366.0 * 24.0 * 60.0 * 60.0;

pub struct Manifest {
    pub definition: Definition,
    /// A warning for each key that has no effect.
    pub notes: Vec<String>,
}

struct Reader<'a> {
    path: &'a Path,
    document: Document<&'a str>,
    /// Each table and key that has been asked for.
    known: RefCell<Vec<(&'static str, &'static str)>>,
}

/// `None` if the item holds `inf` or `nan`, which JSON lacks.
fn as_json(item: &Item) -> Option<Value> {
    use toml_edit::Value::*;
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(key, item)| Some((key, as_json(item)?))).collect();
    }
    match item.clone().into_value().ok()? {
        String(text) => Some(text.into_value().into()),
        Integer(number) => Some(number.into_value().into()),
        Float(number) => serde_json::Number::from_f64(number.into_value()).map(Value::Number),
        Boolean(is) => Some(is.into_value().into()),
        Datetime(time) => Some(time.into_value().to_string().into()),
        Array(items) => items.into_iter().map(|item| as_json(&item.into())).collect(),
        InlineTable(_) => None,
    }
}

/// `None` for null, which TOML lacks.
fn as_toml(value: &Value) -> Option<toml_edit::Value> {
    Some(match value {
        Value::Null => return None,
        Value::Bool(is) => (*is).into(),
        Value::Number(number) => number.as_i64().map_or(number.as_f64()?.into(), Into::into),
        Value::String(text) => text.into(),
        Value::Array(items) => items.iter().filter_map(as_toml).collect(),
        Value::Object(members) => {
            members.iter().filter_map(|(key, value)| Some((key, as_toml(value)?))).collect()
        }
    })
}

fn place(path: &Path, text: &str, span: Option<std::ops::Range<usize>>) -> String {
    let line = span.map(|span| {
        text.as_bytes()[..span.start.min(text.len())].iter().filter(|&&byte| byte == b'\n').count() + 1
    });
    line.map_or(path.display().to_string(), |line| format!("{}:{line}", path.display()))
}

impl Reader<'_> {
    fn item(&self, table: &'static str, key: &'static str) -> Option<&Item> {
        self.known.borrow_mut().push((table, key));
        self.document.get(table)?.get(key)
    }

    fn fault(&self, table: &str, key: &str, cause: &str, hint: &str) -> Error {
        let holder = self.document.get(table);
        let span = holder.and_then(|holder| holder.get(key)).or(holder).and_then(Item::span);
        invalid(
            place(self.path, self.document.raw(), span),
            format!("{table}.{key} {cause}").replacen(". ", " ", usize::from(key.is_empty())).as_str(),
            hint,
        )
    }

    fn table(&self, table: &'static str) -> Result<Map<String, Value>> {
        self.item(table, "");
        match self.document.get(table).map(as_json) {
            None => Ok(Map::new()),
            Some(Some(Value::Object(members))) => Ok(members),
            Some(None) => Err(self.fault(table, "", "holds inf or nan", "give a finite number")),
            Some(_) => Err(self.fault(table, "", "is no table", &format!("write [{table}] above its keys"))),
        }
    }

    fn text(&self, table: &'static str, key: &'static str, default: Option<&str>) -> Result<String> {
        self.table(table)?;
        match (self.item(table, key).map(|item| item.as_str().map(str::trim)), default) {
            (None | Some(Some("")), Some(default)) => Ok(default.to_owned()),
            (None | Some(Some("")), None) => {
                Err(self.fault(table, key, "is missing", "compare it with firn task template"))
            }
            (Some(Some(text)), _) => Ok(text.to_owned()),
            (Some(None), _) => Err(self.fault(table, key, "is not text", "put it in quotes")),
        }
    }

    fn texts(&self, table: &'static str, key: &'static str) -> Result<Vec<String>> {
        self.table(table)?;
        let list = self
            .item(table, key)
            .and_then(as_json)
            .map_or(json!([]), |one| if one.is_string() { json!([one]) } else { one });
        let texts: Vec<String> = serde_json::from_value(list).map_err(|_| {
            self.fault(table, key, "is neither text nor a list of texts", "put each in quotes")
        })?;
        Ok(texts.into_iter().filter(|text| !text.trim().is_empty()).collect())
    }

    fn number(
        &self,
        key: &'static str,
        default: f64,
        (least, most): (f64, f64),
        is_whole: bool,
    ) -> Result<f64> {
        self.table("runtime")?;
        let number = self.item("runtime", key).map_or(Some(default), |item| number_in(&as_json(item)?));
        number
            .filter(|number| (least..=most).contains(number) && !(is_whole && number.fract() != 0.0))
            .ok_or_else(|| {
                let hint = format!(
                    "give a {}number from {} to {most}",
                    if is_whole { "whole " } else { "" },
                    least.max(0.0)
                );
                self.fault("runtime", key, "is out of range, or no number", &hint)
            })
    }

    /// Resolves a path against the manifest's folder, accepting Windows backslashes on any system.
    fn path(&self, written: &str) -> PathBuf {
        let folder = self.path.parent().unwrap_or(Path::new("/"));
        let as_written = folder.join(written);
        if as_written.exists() { as_written } else { folder.join(written.replace('\\', "/")) }
            .components()
            .collect()
    }

    fn file(&self, table: &'static str, key: &'static str, default: Option<&str>) -> Result<PathBuf> {
        let path = self.path(&self.text(table, key, default)?);
        let cause = format!("is {}, which is no file", quote_short(&path.to_string_lossy()));
        Some(path)
            .filter(|path| path.is_file())
            .ok_or_else(|| self.fault(table, key, &cause, "give a path from this file's folder"))
    }

    fn schedule(&self) -> Result<Map<String, Value>> {
        let table = self.table("schedule")?;
        Schedule::of(&table)
            .map_err(|Fault { key, cause, hint }| self.fault("schedule", key, &cause, &hint))?;
        let mode = self.text("schedule", "mode", Some("manual"))?.to_lowercase();
        let used = MODES.iter().filter(|(name, _)| *name == mode).flat_map(|(_, keys)| *keys);
        used.chain(&["timezone"]).for_each(|key| _ = self.item("schedule", key));
        // A time without a `mode` would default to manual and never run, so refuse it.
        match MODES.iter().flat_map(|(_, keys)| *keys).find(|key| table.contains_key(**key)) {
            Some(key) if !table.contains_key("mode") => Err(self.fault(
                "schedule",
                key,
                "has no mode",
                "add mode = \"interval\", \"daily\", \"weekly\" or \"cron\"",
            )),
            _ => Ok(table),
        }
    }

    fn watch(&self) -> Result<Option<Watch>> {
        let mut table = self.table("watch")?;
        for list in ["fields", "ignore"].into_iter().filter(|_| self.document.contains_key("watch")) {
            table.insert(list.into(), json!(self.texts("watch", list)?));
        }
        let read = || {
            let watch: Watch = serde_json::from_value(table.into()).map_err(|cause| {
                self.fault(
                    "watch",
                    "",
                    &format!("cannot be read: {cause}"),
                    "compare it with firn automation export",
                )
            })?;
            watch.check().map_err(|error| {
                self.fault(
                    "watch",
                    "",
                    error.message.trim_start_matches("the watch "),
                    &error.hint.to_string(),
                )
            })?;
            Ok(Watch { folder: self.path(&watch.folder.to_string_lossy()), ..watch })
        };
        self.document.contains_key("watch").then(read).transpose()
    }

    fn notify(&self) -> Result<Notify> {
        let desktop = self
            .table("notify")
            .map(|_| self.item("notify", "desktop").map_or(Some(false), Item::as_bool))?;
        let notify = Notify {
            webhook: self.texts("notify", "webhook")?,
            slack: self.texts("notify", "slack")?,
            ntfy: self.texts("notify", "ntfy")?,
            hook: self.texts("notify", "hook")?,
            desktop: desktop.ok_or_else(|| {
                self.fault("notify", "desktop", "is neither true nor false", "write it without quotes")
            })?,
        };
        notify.check().map_err(|error| {
            self.fault("notify", "", &format!("is faulty: {}", error.message), &error.hint.to_string())
        })?;
        Ok(notify)
    }

    fn definition(&self) -> Result<Definition> {
        let id = self.text("automation", "id", None)?;
        Definition::require_id(&id)
            .map_err(|error| self.fault("automation", "id", &error.message, &error.hint.to_string()))?;
        let is_monitor = self.document.contains_key("checks");
        if let [one, other, ..] = Vec::from_iter(
            ["task", "checks", "watch"].into_iter().filter(|kind| self.document.contains_key(kind)),
        )[..]
        {
            return Err(self.fault(other, "", &format!("stands beside {one}"), "keep one of the two"));
        }
        let watch = self.watch()?;
        let is_task = !is_monitor && watch.is_none();
        let of_task = |key| is_task.then(|| self.file("task", key, None)).transpose();
        let checks = || {
            Ok::<_, Error>(Checks {
                config: self.file("checks", "config", Some("firn.config.json"))?,
                tests: self.texts("checks", "tests")?,
                ..Checks::default()
            })
        };
        let version = self
            .item("automation", "version")
            .and_then(Item::as_integer)
            .map(|number| Ok(number.to_string()));
        let result = self.text("outputs", "result_json_path", Some(""))?;
        Ok(Definition {
            id,
            name: self.text("automation", "name", None)?,
            description: self.text("automation", "description", Some(""))?,
            version: version.unwrap_or_else(|| self.text("automation", "version", Some("1")))?,
            task_path: of_task("path")?,
            task_meta_path: of_task("meta_path")?,
            entrypoint: self.text("task", "entrypoint", Some("run"))?,
            checks: is_monitor.then(checks).transpose()?,
            watch,
            notify: self.notify()?,
            schedule_payload: self.schedule()?,
            output_dir: self.path(&self.text("outputs", "artifact_dir", Some("artifacts"))?),
            result_json_path: (!result.is_empty()).then(|| self.path(&result)),
            stdout_mode: self.text("outputs", "stdout", Some("json"))?,
            input_overrides: self.table("inputs")?,
            before_run_hooks: self.texts("hooks", "before_run")?,
            after_success_hooks: self.texts("hooks", "after_success")?,
            after_failure_hooks: self.texts("hooks", "after_failure")?,
            retry_attempts: self.number("retry_attempts", 0.0, (0.0, MOST_RETRIES), true)? as u32,
            retry_backoff_seconds: self.number(
                "retry_backoff_seconds",
                0.0,
                (0.0, LONGEST_SECONDS),
                false,
            )?,
            timeout_seconds: Some(self.number(
                "timeout_seconds",
                USUAL_TIMEOUT_SECONDS,
                (f64::MIN, LONGEST_SECONDS),
                false,
            )?)
            .filter(|seconds| *seconds > 0.0),
            keep_runs: self.number("keep_runs", USUAL_KEPT_RUNS, (1.0, 100_000.0), true)? as u32,
            log_level: self.text("runtime", "log_level", Some("info"))?,
            manifest_path: Some(self.path.to_owned()),
            launch: Default::default(),
        })
    }

    fn require_harmless_result(&self, definition: &Definition) -> Result<()> {
        let Some(result) = &definition.result_json_path else { return Ok(()) };
        let config = definition.checks.as_ref().map(|checks| &checks.config);
        let mut own = [&definition.task_path, &definition.task_meta_path, &definition.manifest_path]
            .into_iter()
            .flatten()
            .chain(config);
        let inner = result
            .strip_prefix(&definition.output_dir)
            .unwrap_or(result.file_name().unwrap_or_default().as_ref());
        let is_taken = ["runs", "versions"].iter().any(|name| inner.starts_with(name))
            || inner.iter().any(|part| part == "..");
        if is_taken
            || result.is_dir()
            || result.extension().is_some_and(|extension| extension == "py")
            || own.any(|file| is_same_file(file, result))
        {
            return Err(self.fault(
                "outputs",
                "result_json_path",
                "would replace something else",
                "name a file of its own, such as artifacts/result.json",
            ));
        }
        Ok(())
    }

    /// Warnings for keys that have no effect. They are not errors, since browser-cli's manifests may have them.
    fn unused_keys(&self) -> Vec<String> {
        let (known, mut notes) = (self.known.borrow(), Vec::new());
        let mut note = |holder: &dyn TableLike, table: &str, key: &str, valid: Vec<&str>| {
            let near = nearest(key, valid).map_or(String::new(), |near| format!("; did you mean {near}?"));
            let name = quote_short(format!("{table}.{key}").trim_start_matches('.'));
            notes.push(format!(
                "{}: {name} has no effect{near}",
                place(self.path, self.document.raw(), holder.key(key).and_then(|key| key.span()))
            ));
        };
        for (table, item) in self.document.iter().filter(|(table, _)| !["inputs", "watch"].contains(table)) {
            let valid: Vec<_> = known.iter().filter(|(of, _)| *of == table).map(|(_, key)| *key).collect();
            match item.as_table_like().filter(|_| !valid.is_empty()) {
                Some(keys) => keys
                    .iter()
                    .filter(|(key, _)| !valid.contains(key))
                    .for_each(|(key, _)| note(keys, table, key, valid.clone())),
                None => {
                    note(self.document.as_table(), "", table, known.iter().map(|(table, _)| *table).collect())
                }
            }
        }
        notes
    }
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &read_text(path)?)
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = Document::parse(text).map_err(|error| {
            invalid(
                place(path, text, error.span()),
                error.message(),
                "correct the TOML there; a path with backslashes goes in single quotes",
            )
        })?;
        let reader = Reader { path, document, known: RefCell::default() };
        let definition = reader.definition()?;
        reader.require_harmless_result(&definition)?;
        Ok(Self { definition, notes: reader.unused_keys() })
    }

    /// A default manifest for a task's folder that has none.
    pub fn of_task(folder: &Path) -> Result<Self> {
        let Meta { id, name, goal } = Meta::read(&folder.join(META_FILE))?;
        Definition::require_id(&id).map_err(|error| {
            invalid(
                folder.join(META_FILE).display(),
                &format!("\"task.id\" {}", error.message),
                &error.hint.to_string(),
            )
        })?;
        read_text(&folder.join(TASK_FILE))
            .map(drop)
            .or_else(|error| if folder.join(TASK_FILE).is_file() { Ok(()) } else { Err(error) })?;
        Self::generated(
            folder,
            json!({"automation": {"id": id, "name": name, "description": goal}, "task": {"path": TASK_FILE, "meta_path": META_FILE}}),
        )
    }

    /// A default manifest that runs a project's tests.
    pub fn of_checks(config: &Path, project: &str) -> Result<Self> {
        let words: Vec<_> = project
            .split(|one: char| !one.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .take(8)
            .chain(["checks"])
            .collect();
        let tables = json!({"automation": {"id": words.join("-").to_lowercase(), "name": format!("{project} checks")}, "checks": {"config": config.to_string_lossy()}});
        Self::generated(config.parent().unwrap_or(config), tables)
    }

    /// A default manifest for a watch. A failure is tried once more before anybody is told.
    pub fn of_watch(id: &str, watch: &Watch) -> Result<Self> {
        let runtime = json!({"timeout_seconds": 600, "retry_attempts": 1, "retry_backoff_seconds": 2});
        Self::generated(
            &watch.folder,
            json!({"automation": {"id": id, "name": watch.in_words()}, "watch": watch, "runtime": runtime}),
        )
    }

    fn generated(folder: &Path, tables: Value) -> Result<Self> {
        let mut manifest = Self::parse(&folder.join(MANIFEST_FILE), &toml_of(&tables))?;
        manifest.definition.manifest_path = None;
        Ok(manifest)
    }
}

fn toml_of(tables: &Value) -> String {
    let mut document = DocumentMut::new();
    for (name, table) in tables.as_object().into_iter().flatten() {
        if let Some(toml_edit::Value::InlineTable(table)) = as_toml(table) {
            document[name] = table.into_table().into();
        }
    }
    document.to_string()
}

impl Definition {
    pub fn as_manifest(&self) -> String {
        toml_of(&json!({
            "automation": {"id": self.id, "name": self.name, "description": self.description, "version": self.version},
            "task": self.task_path.as_ref().map(|path| json!({"path": path, "meta_path": self.task_meta_path, "entrypoint": self.entrypoint})),
            "checks": self.checks.as_ref().map(|checks| json!({"config": checks.config, "tests": checks.tests})),
            "watch": self.watch,
            "notify": Some(&self.notify).filter(|notify| !notify.is_empty()),
            "inputs": self.input_overrides,
            "schedule": self.schedule_payload,
            "outputs": {"artifact_dir": self.output_dir, "result_json_path": self.result_json_path, "stdout": self.stdout_mode},
            "hooks": {"before_run": self.before_run_hooks, "after_success": self.after_success_hooks, "after_failure": self.after_failure_hooks},
            "runtime": {
                "timeout_seconds": self.timeout_seconds.unwrap_or_default(), "retry_attempts": self.retry_attempts,
                "retry_backoff_seconds": self.retry_backoff_seconds, "keep_runs": self.keep_runs, "log_level": self.log_level,
            },
        }))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    /// Any file will do as a task here.
    const START: &str =
        "[automation]\nid = 'a'\nname = 'A'\n[task]\npath = 'Cargo.toml'\nmeta_path = 'src\\lib.rs'\n";

    fn parse(text: &str) -> Result<Manifest> {
        Manifest::parse(&Path::new(env!("CARGO_MANIFEST_DIR")).join(MANIFEST_FILE), text)
    }

    #[test]
    fn a_fault_has_its_line_and_field() {
        for (rest, expected) in [
            ("[schedule]\nmode = 'daily'\nhour = 'nine'\nminute = 0", ":9: schedule.hour is \"nine\""),
            ("[schedule]\ncron = '* * * * *'", ":8: schedule.cron has no mode"),
            ("[runtime]\nretry_attempts = 1.5", ":8: runtime.retry_attempts is out of range"),
            ("[hooks]\nbefore_run = [1]", ":8: hooks.before_run is neither"),
            ("[inputs]\nlimit = inf", ":7: inputs holds inf"),
            (
                "[outputs]\nresult_json_path = 'src/../Cargo.toml'",
                ":8: outputs.result_json_path would replace",
            ),
            ("[checks]", ":7: checks stands beside task"),
            ("path = 'again'", ":7: duplicate key"),
        ] {
            let message = parse(&format!("{START}{rest}")).err().unwrap().message;
            assert!(message.contains(expected), "{message}");
        }
        assert!(parse(&format!("{START}[inputs]\ndeep = {}", "[".repeat(100_000))).is_err());
    }

    #[test]
    fn a_key_without_effect_is_named() {
        let notes =
            parse(&format!("{START}[shedule]\n[runtime]\ntimeout_second = 5")).unwrap().notes.join("\n");
        assert!(notes.contains(":7: \"shedule\" has no effect; did you mean schedule?"), "{notes}");
        assert!(
            notes.contains(":9: \"runtime.timeout_second\" has no effect; did you mean timeout_seconds?"),
            "{notes}"
        );
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn what_is_written_is_read_back(key in any::<String>(), text in prop::collection::vec(any::<char>(), 0..20), number in -1e9..1e9) {
            let (mut definition, text) = (parse(START).unwrap().definition, String::from_iter(text));
            definition.input_overrides.insert(key.clone(), json!([{key: text}, number, true]));
            definition.before_run_hooks.push(format!("echo {text}"));
            prop_assert_eq!(parse(&definition.as_manifest()).unwrap().definition, definition);
        }
    }
}
