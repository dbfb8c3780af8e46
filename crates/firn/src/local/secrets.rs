//! `firn secret`. No command prints a value, or takes one as an argument.

use std::io::{IsTerminal, Read};

use firn_core::address::Origin;
use firn_core::secrets::{SHORTEST, Secret, Totp};
use firn_core::{Error, Result};
use firn_daemon::vault::{Vault, require_name};
use firn_protocol::wire::Reply;
use serde_json::json;

use super::{Local, reply};

const LONGEST: usize = 4000;

#[derive(clap::Args)]
pub struct Name {
    /// What fill --secret calls it.
    name: String,
}

#[derive(clap::Args)]
pub struct Set {
    #[command(flatten)]
    secret: Name,
    /// The only site that it is typed into; may be repeated.
    #[arg(long, required = true)]
    origin: Vec<String>,
    /// The value is a TOTP key in base32, and its current code is what is typed. An otpauth:// URL needs no flag.
    #[arg(long)]
    totp: bool,
    /// It is taken so that a value given here is refused without being repeated.
    #[arg(hide = true)]
    stray: Vec<String>,
}

fn read_value(name: &str) -> Result<String> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::invalid(
            format!("the value {cause}"),
            format!("type or pipe in one line of up to {LONGEST} bytes"),
        )
    };
    let value = if std::io::stdin().is_terminal() {
        rpassword::prompt_password(format!("Value of {name} (not shown): "))
            .map_err(|cause| unreadable(&cause))?
    } else {
        let mut bytes = Vec::new();
        std::io::stdin()
            .take(4 * LONGEST as u64)
            .read_to_end(&mut bytes)
            .map_err(|cause| unreadable(&cause))?;
        firn_core::text::decode(&bytes).ok_or_else(|| unreadable(&"is not UTF-8 or UTF-16"))?
    };
    match value.trim_end_matches(['\r', '\n']) {
        "" => Err(unreadable(&"is empty")),
        value if value.len() > LONGEST => Err(unreadable(&"is too long")),
        value => Ok(value.to_owned()),
    }
}

fn sites(origins: &[Origin]) -> String {
    origins.iter().map(|origin| origin.0.as_str()).collect::<Vec<_>>().join(", ")
}

pub fn set(local: &Local, Set { secret: Name { name }, origin, totp, stray }: Set) -> Result<Reply> {
    if !stray.is_empty() {
        return Err(Error::invalid(
            "a value on the command line would stay in its history",
            "leave it out, and type it when asked or pipe it in",
        ));
    }

    require_name(&name)?;
    let origins = origin.iter().map(|origin| origin.parse());
    let origins: Vec<Origin> = origins.collect::<Result<_>>()?;
    let value = read_value(&name)?;
    let totp = totp || Totp::of(&value).is_some();
    let value = if totp { Totp::as_value(&value)? } else { value };
    let is_ordinary =
        value.len() <= 10 && (value.chars().all(char::is_lowercase) || value.chars().all(char::is_numeric));
    let warning = match value.len() {
        ..SHORTEST => Some("it is too short to be removed from what a page shows".to_owned()),
        _ => is_ordinary.then(|| {
            "it looks like ordinary text, and will be removed from every page that has that text".to_owned()
        }),
    };
    let (store, has_replaced) =
        Vault::set(&local.endpoint.home, &name, Secret { value, origins: origins.clone() })?;
    let said = reply(
        format!(
            "{} {}{name} for {} ({store})",
            if has_replaced { "replaced" } else { "stored" },
            if totp { "the TOTP key " } else { "" },
            sites(&origins)
        ),
        json!({"name": name, "origins": origins, "store": store, "totp": totp}),
    )?;
    Ok(Reply { notices: warning.into_iter().map(Into::into).collect(), ..said })
}

pub fn list(local: &Local) -> Result<Reply> {
    let (mut lines, mut data) = (Vec::new(), Vec::new());
    for (name, entry) in Vault::read(&local.endpoint.home)?.secrets {
        lines.push(format!("{name} for {} ({})", sites(&entry.origins), entry.store()));
        data.push(json!({"name": name, "origins": entry.origins, "store": entry.store()}));
    }
    reply(if lines.is_empty() { "no secrets".into() } else { lines.join("\n") }, json!({"secrets": data}))
}

pub fn remove(local: &Local, Name { name }: Name) -> Result<Reply> {
    let is_erased = Vault::remove(&local.endpoint.home, &name)?;
    let rest = if is_erased { "" } else { "; the keychain did not answer, and may still hold its value" };
    reply(format!("removed {name}{rest}"), json!({"removed": name, "erased": is_erased}))
}
