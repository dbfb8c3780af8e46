//! One reading of a watch, in tabs of its own. What is not the watched thing, such as a login page, is a failure.

use std::time::Duration;

use firn_automation::{LoginSigns, Reading, Watch};
use firn_core::caller::Caller;

use firn_core::pattern::Expression;
use firn_core::target::Target;
use firn_core::text::quote_short;
use firn_core::{Code, Error, Result};
use firn_protocol::Notice;
use firn_protocol::commands::{Extract, Info, Open, Snapshot, Text, VerifyMatch, VerifyText, WaitNetwork};

use firn_protocol::wire::{Call, Dispatch, Typed};
use firn_run::evidence::SingleTest;
use firn_run::flows::Flows;
use firn_run::{Choices, Project};
use serde_json::{Map, Value, json};

use super::login_signs::login_signs;
use super::threshold;
use crate::local::{Local, flow, task};

const NETWORK_WAIT_MS: u64 = 10_000;
const ELEMENT_WAIT_MS: u64 = 10_000;
/// A page that is still being filled reads differently after this pause. One that never rests is taken as it is.
const REST: Duration = Duration::from_millis(500);
const MOST_LOOKS: usize = 6;

fn locator(text: &str) -> Result<Target> {
    match text.parse()? {
        Target::Ref(_) => {
            Err(Error::invalid("a ref does not outlast its page", "give a locator, such as css=.price"))
        }
        locator => Ok(locator),
    }
}

fn extraction(watch: &Watch) -> Result<Extract> {
    watch
        .next
        .iter()
        .filter(|next| next.parse::<Target>().is_ok())
        .try_for_each(|next| locator(next).map(drop))?;
    Ok(Extract {
        target: watch.target.as_deref().map(locator).transpose()?,
        field: watch.fields.clone(),
        next: watch.next.clone(),
        scroll: watch.scroll,
        limit: watch.limit,
        all: true,
        ..Default::default()
    })
}

fn cut_short(verdict: String) -> Error {
    Error::new(Code::ExtractionIncomplete, verdict, "watch fewer rows, or all of them")
}

/// The ignored parts that are elements, and the others.
fn ignored(watch: &Watch) -> (Vec<Target>, Vec<&String>) {
    let elements = watch.ignore.iter().filter_map(|part| locator(part).ok());
    (elements.collect(), watch.ignore.iter().filter(|part| locator(part).is_err()).collect())
}

/// Refuses what no reading could use.
pub fn check(local: &Local, watch: &Watch) -> Result<()> {
    firn_commands::prepare(Call::of(&extraction(watch)?), &local.caller)?;
    let (elements, others) = ignored(watch);
    match watch.extract || watch.flow.is_some() {
        true if !elements.is_empty() => Err(Error::invalid(
            "no element can be ignored in rows or outputs",
            "name a column or an output, or give a regular expression",
        )),
        true => Ok(()),
        false => others.iter().try_for_each(|pattern| pattern.parse::<Expression>().map(drop)),
    }
}

/// Takes out the columns and outputs of that name, or else what it matches as a regular expression.
fn ignore(value: &mut Value, part: &str) -> Result<()> {
    fn drop_named(value: &mut Value, name: &str) -> bool {
        match value {
            Value::Array(items) => items.iter_mut().fold(false, |found, item| drop_named(item, name) | found),
            Value::Object(members) => {
                let count = members.len();
                members.retain(|own, _| own.to_lowercase() != name.to_lowercase());
                let found = members.len() < count;
                members.values_mut().fold(found, |found, member| drop_named(member, name) | found)
            }
            _ => false,
        }
    }
    fn drop_matches(value: &mut Value, pattern: &Expression) {
        match value {
            Value::String(text) => {
                let rest = pattern.0.replace_all(text, "");
                *text = Vec::from_iter(rest.lines().map(str::trim_end).filter(|line| !line.is_empty()))
                    .join("\n");
            }
            Value::Array(items) => items.iter_mut().for_each(|item| drop_matches(item, pattern)),
            Value::Object(members) => members.values_mut().for_each(|member| drop_matches(member, pattern)),
            _ => {}
        }
    }
    // No rows have no columns, so a column's name that is no expression must pass then.
    if !drop_named(value, part) && *value != json!([]) {
        drop_matches(value, &part.parse()?);
    }
    Ok(())
}

struct Reader<'a> {
    watch: &'a Watch,
    line: &'a mut dyn Dispatch,
    evidence: Option<&'a SingleTest>,
    /// What the page showed of its login at the last reading. `None` at the first.
    former: Option<LoginSigns>,
    /// How long the element may take to appear.
    wait_ms: u64,
    /// Where the URL has led, if a pager is to lead on from there.
    first_page: Option<String>,
}

impl Reader<'_> {
    /// Does the work as a step of the evidence, if there is any.
    fn step<T>(&mut self, label: String, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        match self.evidence {
            Some(evidence) => evidence.step(label, || work(self)),
            None => work(self),
        }
    }

    fn url(&mut self) -> Result<String> {
        Ok(self.line.ask(Info::default())?.into_tab()?.url)
    }

    /// The tab's URL and what it shows of a login, unless that says that the login has ended.
    fn require_login(&mut self) -> Result<(String, LoginSigns)> {
        let url = self.first_page.take().map_or_else(|| self.url(), Ok)?;
        let nodes = self
            .line
            .ask(Snapshot { all: true, interactive: true, nodes: true, ..Default::default() })?
            .nodes;
        let signs =
            login_signs(&nodes, self.watch.url.as_deref().filter(|_| self.watch.flow.is_none()), &url);
        let loss = match self.former {
            Some(former) => signs.loss_since(&former),
            None => (signs.asks_password && signs.was_redirected).then_some("asks for a password"),
        };
        if loss.is_some() && signs.was_redirected && signs.offers_sign_out {
            return Err(Error::new(
                Code::NavigationFailed,
                format!("its URL now leads to {url}"),
                "if that is right, run firn watch again",
            ));
        }
        let hint = "sign in with firn login; if the page is right as it is, run firn watch again";
        loss.map_or(Ok((url.clone(), signs)), |sign| {
            Err(Error::new(Code::AuthFailed, format!("it seems logged out: the page {url} {sign}"), hint))
        })
    }

    fn open(&mut self, url: &str) -> Result<()> {
        let page = self.line.ask(Open::at(url.parse()?))?.page.arrival;
        if let Some(status) = page.status.filter(|status| *status >= 400) {
            let (code, hint) = if matches!(status, 401 | 403) {
                (Code::AuthFailed, "sign in with firn login")
            } else {
                (Code::NavigationFailed, "check the URL")
            };
            return Err(Error::new(code, format!("the page answered {status}: {page}"), hint));
        }
        match self.line.ask(Typed::of(&WaitNetwork {}).within(Some(NETWORK_WAIT_MS), None)) {
            Err(error) if error.code != Code::Timeout => return Err(error),
            _ => {}
        }
        self.first_page = self.watch.next.is_some().then(|| self.url()).transpose()?;
        Ok(())
    }

    fn look(&mut self) -> Result<Value> {
        let mut value = if self.watch.extract {
            let extract = extraction(self.watch)?;
            let rows = self.line.ask(extract.clone())?.into_rows()?;
            if extract.is_cut_short(&rows) {
                return Err(cut_short(rows.verdict()));
            }
            json!(rows.rows)
        } else {
            let text = Text {
                target: self.watch.target.as_deref().map(locator).transpose()?,
                without: ignored(self.watch).0,
                fields: true,
                all: true,
                name: None,
            };
            let reply = self.line.request(Typed::of(&text).within(Some(self.wait_ms), None))?;
            if let Some(Notice::PartlyRead { gap }) =
                reply.notices.iter().find(|notice| matches!(notice, Notice::PartlyRead { .. }))
            {
                return Err(Error::new(
                    Code::EmptyContent,
                    format!("not all of the page came: {gap}"),
                    "watch an element of it",
                ));
            }
            reply.data.text.into()
        };
        ignored(self.watch).1.iter().try_for_each(|part| ignore(&mut value, part)).map(|()| value)
    }

    /// Reads until two looks agree. Walking a list moves it, and waits by itself.
    fn settled_value(&mut self) -> Result<Value> {
        let mut value = self.look()?;
        for _ in (1..MOST_LOOKS).filter(|_| self.watch.next.is_none() && !self.watch.scroll) {
            std::thread::sleep(REST);
            let former = std::mem::replace(&mut value, self.look()?);
            if former == value && value != "" {
                break;
            }
        }
        if value == "" {
            return Err(Error::new(
                Code::EmptyContent,
                "it shows no text that is not ignored",
                "check the page and the target",
            ));
        }
        Ok(value)
    }

    fn page_value(&mut self) -> Result<Value> {
        let Watch { url, target, extract, .. } = self.watch;
        let url = url.as_deref().unwrap_or_default();
        self.step(format!("open {url}"), |reader| reader.open(url))?;
        let (verb, whole) = if *extract { ("extract", "the list") } else { ("read", "the page") };
        self.step(format!("{verb} {}", target.as_deref().unwrap_or(whole)), Self::settled_value)
    }

    /// Makes a reading of the value, if the page is the one that is meant. `former_unit` is the last reading's.
    fn judge(&mut self, value: Result<Value>, former_unit: Option<&str>) -> Result<Reading> {
        let watch = self.watch;
        let login = self.step("check the login".into(), |reader| match reader.require_login() {
            // A flow that only reads URLs has no tab.
            Err(error) if error.code == Code::NoActiveTab && watch.flow.is_some() => Ok(Default::default()),
            state => state,
        });
        // A lost login explains a missing element better than that does itself.
        let (value, (url, login)) = match (value, login) {
            (_, Err(error)) if matches!(error.code, Code::AuthFailed | Code::NavigationFailed) => {
                return Err(error);
            }
            (value, state) => (value?, state?),
        };
        if let Some(text) = &watch.expect {
            let claim = VerifyText { text: text.clone(), ..Default::default() };
            self.step(format!("expect {}", quote_short(text)), |reader| reader.line.ask(claim))?;
        }
        let measure =
            |reader: &mut Self| threshold::amount_in(&value, reader.language()?.as_deref(), former_unit);
        let (number, unit) = watch
            .has_threshold()
            .then(|| self.step("take it as a number".into(), measure))
            .transpose()?
            .unzip();
        Ok(Reading { value, number, unit: unit.unwrap_or_default(), url, login })
    }

    /// The language that the page names, if any.
    fn language(&mut self) -> Result<Option<String>> {
        let language = VerifyMatch {
            pattern: r"[\w-]+".parse()?,
            within: Some("css=html >> nth=0".parse()?),
            attribute: Some("lang".into()),
            of: None,
            local_storage: None,
            session_storage: None,
            reveal: false,
            name: None,
        };
        Ok(self.line.ask(Typed::of(&language).within(Some(1), None)).ok().map(|found| found.value))
    }
}

fn flow_outputs(
    local: &Local,
    caller: Caller,
    watch: &Watch,
    (name, inputs): (&str, &Map<String, Value>),
    evidence: Option<&SingleTest>,
) -> Result<Value> {
    let flows = Flows::read(&Project::find(&watch.folder, None, None), &local.endpoint.home);
    let kept = flows.named(name).ok_or_else(|| flows.missing(name))?;
    if kept.outputs.is_empty() {
        return Err(Error::invalid(
            format!("the flow {} has no outputs", quote_short(name)),
            "end it with text or extract, and keep it again",
        ));
    }
    let given =
        Vec::from_iter(inputs.iter().map(|(name, value)| (name.clone(), firn_core::text::as_text(value))));
    let replayed = flow::replay(
        local,
        caller,
        kept,
        &given,
        Choices { base_url: watch.url.clone(), ..Choices::default() },
        &|step| evidence.into_iter().for_each(|evidence| evidence.add_step(step.clone())),
    );
    let mut replayed =
        replayed.map_err(|error| Error { details: None, ..error }.with_hint("try it with firn flow run"))?;
    if let Some(verdict) = replayed.cut_short.pop() {
        return Err(cut_short(verdict));
    }
    let mut value = json!(replayed.outputs);
    watch.ignore.iter().try_for_each(|part| ignore(&mut value, part))?;
    if value == json!({}) {
        return Err(Error::new(
            Code::EmptyContent,
            "the flow has no output that is not ignored",
            "ignore less",
        ));
    }
    Ok(value)
}

/// `former` is the last reading. `evidence` gets the steps, and the page as it is at the end.
pub fn read(
    local: &Local,
    watch: &Watch,
    inputs: &Map<String, Value>,
    (former, evidence): (Option<&Reading>, Option<&SingleTest>),
) -> Result<Reading> {
    let fresh =
        Local { caller: Caller { skips_cache: true, tab: None, ..local.caller.clone() }, ..local.clone() };
    let (caller, mut line) = task::own_tabs(&fresh, "watch", false)?;
    let mut reader = Reader {
        watch,
        line: &mut *line,
        evidence,
        former: former.map(|former| former.login),
        first_page: None,
        wait_ms: crate::arguments::timeout_ms(&local.globals).unwrap_or(ELEMENT_WAIT_MS),
    };
    let value = match &watch.flow {
        Some(name) => flow_outputs(local, caller, watch, (name, inputs), evidence),
        None => reader.page_value(),
    };
    let reading = reader.judge(value, former.map(|former| former.unit.as_str()));
    evidence.inspect(|evidence| evidence.keep_page(&mut *line));
    reading
}
