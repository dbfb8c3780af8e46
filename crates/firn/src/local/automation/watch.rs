//! `firn watch`: takes a first reading, and publishes the automation that takes the later ones.

use firn_automation::{Manifest, Reading, Watch};
use firn_core::address::Address;
use firn_core::text::{around, count, quote, quote_short, shorten};
use firn_core::{Code, Error, Result};
use firn_protocol::wire::Reply;
use serde_json::{Map, Value, json};

use super::publishing::{Settings, apply_settings, outcome};
use super::watch_reading;
use crate::local::run::name_and_value;
use crate::local::{Local, reply};

const USUAL_INTERVAL: u32 = 15 * 60;

#[derive(clap::Args)]
pub struct Arguments {
    /// The page. With --flow, its base URL if that is not the one it was kept with.
    #[arg(required_unless_present = "flow")]
    url: Option<String>,
    /// A locator; the default is the whole page.
    target: Option<String>,
    /// Watch the rows of the target, or of the page's only table or list.
    #[arg(long)]
    extract: bool,
    /// As for extract.
    #[arg(long, value_name = "NAME=LOCATOR")]
    field: Vec<String>,
    /// As for extract.
    #[arg(long, value_name = "TARGET")]
    next: Option<String>,
    /// As for extract.
    #[arg(long)]
    scroll: bool,
    /// As for extract.
    #[arg(long, value_name = "N")]
    limit: Option<u32>,
    /// Watch the outputs of this kept flow, which is run each time, with all its effects.
    #[arg(long, value_name = "NAME", conflicts_with_all = ["target", "extract"])]
    flow: Option<String>,
    /// Give the flow's parameter this value.
    #[arg(long, value_name = "NAME=VALUE", requires = "flow")]
    set: Vec<String>,
    /// Leave out what this locator or regular expression matches, or the column or output of this name.
    #[arg(long, value_name = "PART")]
    ignore: Vec<String>,
    /// Count a page without this text as a failure, such as your name when you are logged in.
    #[arg(long, value_name = "TEXT")]
    expect: Option<String>,
    /// Tell only when the number, or the count of rows, rises above this, and when it is back.
    #[arg(long, value_name = "NUMBER", value_parser = number)]
    above: Option<f64>,
    /// The same, when it falls below this.
    #[arg(long, value_name = "NUMBER", value_parser = number)]
    below: Option<f64>,
    #[command(flatten)]
    settings: Settings,
}

fn number(word: &str) -> Result<f64, std::num::ParseFloatError> {
    word.trim_start_matches(crate::arguments::NOT_A_FLAG).parse()
}

/// The same for the same thing, so that watching it again replaces the watch.
fn id_of(watch: &Watch, inputs: &Map<String, Value>, profile: &str) -> String {
    let host = watch.url.as_ref().and_then(|url| Some(url.parse::<url::Url>().ok()?.host_str()?.to_owned()));
    let name = watch.flow.clone().or(host).unwrap_or_default();
    let words = Vec::from_iter(
        name.split(|one: char| !one.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).take(6),
    );
    let rows = json!([watch.extract, watch.fields, watch.next, watch.scroll, watch.limit]);
    let flow = watch.flow.as_ref().map(|name| (name, &watch.folder));
    let subject = json!([watch.url, watch.target, rows, flow, inputs, profile]).to_string();
    let hash = firn_core::hash_of(subject) as u32;
    format!("watch-{}-{hash:08x}", shorten(&words.join("-"), 60))
}

fn in_words(watch: &Watch, Reading { value, number, .. }: &Reading) -> String {
    let read = match value {
        Value::String(text) => quote(&shorten(text, 200)),
        Value::Array(rows) => {
            let columns = rows
                .first()
                .and_then(Value::as_object)
                .map(|row| Vec::from_iter(row.keys().map(|name| quote_short(name))).join(", "));
            count(rows.len(), "row") + &around(" of ", columns, "")
        }
        outputs => shorten(&outputs.to_string(), 200).into_owned(),
    };
    let state = |number: f64| format!("{number}{}", around(", which is already ", watch.beyond(number), ""));
    format!("it now reads {read}{}", around(", taken as ", number.map(state), ""))
}

pub fn execute(local: &Local, args: Arguments) -> Result<Reply> {
    let local = &args.settings.browser.applied_to(local);
    let url = args.url.map(|url| url.parse::<Address>()).transpose()?.map(|url| url.as_str().to_owned());
    let watch = Watch {
        url,
        target: args.target,
        extract: args.extract
            || args.next.is_some()
            || args.scroll
            || args.limit.is_some()
            || !args.field.is_empty(),
        fields: args.field,
        next: args.next,
        scroll: args.scroll,
        limit: args.limit,
        flow: args.flow,
        folder: local.caller.folder.clone(),
        ignore: args.ignore,
        expect: args.expect,
        above: args.above,
        below: args.below,
    };
    watch.check().and_then(|()| watch_reading::check(local, &watch))?;
    let input = |pair: &String| name_and_value("--set", pair).map(|(name, value)| (name, value.into()));
    let inputs = args.set.iter().map(input).collect::<Result<Map<_, _>>>()?;
    let is_everyday = local.caller.source == firn_core::caller::BrowserSource::Everyday;
    let browser = &if is_everyday { local.caller.profile_key() } else { local.caller.profile.clone() };
    let mut definition = Manifest::of_watch(&id_of(&watch, &inputs, browser), &watch)?.definition;
    definition.input_overrides = inputs;
    definition
        .schedule_payload
        .extend([("mode".into(), "interval".into()), ("interval_seconds".into(), USUAL_INTERVAL.into())]);
    apply_settings(local, args.settings, &mut definition)?;
    if definition.notify.is_empty() {
        return Err(Error::invalid(
            "the watch would tell nobody",
            "add --webhook, --slack, --ntfy, --desktop or --hook",
        ));
    }
    let store = local.automations()?;
    if store.automation(&definition.id).is_ok_and(|former| former.definition.watch.is_none()) {
        return Err(Error::new(
            Code::FileExists,
            format!("{} is an automation of another kind", quote_short(&definition.id)),
            "choose another --id",
        ));
    }

    let reading = watch_reading::read(local, &watch, &definition.input_overrides, (None, None))
        .map_err(|error| error.within("nothing is watched"))?;
    let version = store.publish(&watch.folder, &definition, &|_| Ok(()))?;
    store.begin_watching(&version.definition, reading.clone())?;
    let Reply { text, data: live, .. } = outcome(local, &definition.id)?;
    let doubt = reading.login.asks_password.then(|| {
        "the page asks for a password: if it needs a login, run firn login, and watch it again".into()
    });
    let moved = reading
        .login
        .was_redirected
        .then(|| format!("the URL leads to {}, which is what is watched", reading.url).into());
    let data = json!({"automation_id": definition.id, "version": version.version, "reading": reading, "service": live});
    Ok(Reply {
        notices: doubt.into_iter().chain(moved).collect(),
        ..reply(format!("watching as {text}\n{}", in_words(&watch, &reading)), data)?
    })
}
