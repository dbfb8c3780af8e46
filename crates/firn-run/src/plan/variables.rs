//! The names that a config can use, and what each stands for.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use firn_core::text::{nearest, quote_short};
use firn_core::{Error, Result, redact};
use serde_json::{Value, json};

use super::Compiler;
use super::template::{self, Binding, Piece, Scope};
use crate::config::{self, ConfigPath, Input, Port};
use crate::ports::{self, Reservation};
use crate::up::Up;

const BASE_URL: &str = "baseUrl";
pub(super) const UNIQUE: &str = "unique";
/// How large a value may grow by naming others that name others.
const MOST_PIECES: usize = 1000;

/// Ten lower-case letters and digits, beginning with a letter, so that it fits into most names.
pub(crate) fn unique() -> String {
    const SIGNS: &[u8] = b"abcdefghijklmnopqrstuvwxyz0123456789";
    let random = RandomState::new();
    (0..10)
        .map(|at| SIGNS[random.hash_one(at) as usize % if at == 0 { 26 } else { SIGNS.len() }] as char)
        .collect()
}

impl Binding {
    fn size(&self) -> usize {
        match self {
            Self::Joined(pieces) => pieces
                .iter()
                .map(|piece| if let Piece::Value(inner) = piece { inner.size() } else { 1 })
                .sum(),
            Self::List(items) => items.iter().map(Self::size).sum::<usize>() + 1,
            _ => 1,
        }
    }
}

/// The port and the origin of a service, as texts that may name other values.
fn address_of(service: &config::Service, reserved: Option<u16>) -> (Option<u16>, Option<String>) {
    let whole =
        service.ready.url.as_deref().filter(|url| url.starts_with("http://") || url.starts_with("https://"));
    let origin = whole.map(|url| url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/"));
    let fixed = if let Some(Port::Fixed(port)) = service.port { Some(port) } else { None };
    let of_url = || origin.as_ref()?.parse::<url::Url>().ok()?.port_or_known_default();
    let port = reserved.or(fixed).or_else(of_url).or(service.ready.port);
    (port, origin.or(port.map(|port| format!("http://localhost:{port}"))))
}

impl Compiler<'_> {
    /// Version 1 has no names, so its texts stay as they are.
    pub(super) fn has_names(&self, text: &str) -> bool {
        self.files.config.version > 1 && text.contains("${{")
    }

    pub(super) fn require_name(&self, place: &ConfigPath, name: &str) -> Result<()> {
        match name {
            BASE_URL | UNIQUE => Err(self.error(
                place,
                &format!("the name {} is built in", quote_short(name)),
                "choose another",
            )),
            _ if !firn_protocol::history::is_value_name(name) => Err(self.error(
                place,
                &format!("{} cannot be a value's name", quote_short(name)),
                "use letters, digits, _ and -",
            )),
            _ => Ok(()),
        }
    }

    fn look_up(&self, place: &ConfigPath, name: &str, scope: &Scope) -> Result<Binding> {
        if let Some(variable) = name.strip_prefix("env.").filter(|variable| !variable.is_empty()) {
            let Some(value) = self.variable(variable) else { return Ok(Binding::Unset(variable.into())) };
            self.secrets.borrow_mut().extend(redact::is_secret_name(variable).then(|| value.clone()));
            return Ok(Binding::Known(value.into()));
        }
        scope.get(name).cloned().ok_or_else(|| {
            let hint = match nearest(name, scope.keys().map(String::as_str)) {
                _ if name.contains(|one: char| "+*/|&=<>()[]'\"!?".contains(one)) => {
                    template::literal_hint("only a name can stand there, and no expression")
                }
                Some(near) => format!("did you mean {}?", quote_short(near)),
                None if name == BASE_URL => "add baseUrl to the config".into(),
                None if name.starts_with("services.") => {
                    "name a service that has a port, as in services.NAME.url".into()
                }
                None => template::literal_hint(
                    "add it to variables or the scenario's parameters, or capture it first",
                ),
            };
            self.error(place, &format!("there is no value {}", quote_short(name)), &hint)
        })
    }

    pub(super) fn bind_pieces(
        &self,
        place: &ConfigPath,
        text: &str,
        scope: &Scope,
    ) -> Result<Vec<Piece<Binding>>> {
        let pieces = template::parse(text).map_err(|error| self.relay(place, &error))?;
        let bind = |piece| match piece {
            Piece::Literal(literal) => Ok(Piece::Literal(literal)),
            Piece::Value(name) => self.look_up(place, name, scope).map(Piece::Value),
        };
        pieces.into_iter().map(bind).collect()
    }

    pub(super) fn bind_text(&self, place: &ConfigPath, text: &str, scope: &Scope) -> Result<Binding> {
        if !self.has_names(text) {
            return Ok(Binding::Known(text.into()));
        }
        match <[_; 1]>::try_from(self.bind_pieces(place, text, scope)?) {
            Ok([Piece::Value(only)]) => Ok(only),
            Ok([Piece::Literal(only)]) => Ok(Binding::Known(only.into())),
            Err(pieces) => {
                Some(Binding::Joined(pieces)).filter(|joined| joined.size() <= MOST_PIECES).ok_or_else(|| {
                    self.error(place, "this value is made of more than 1000 others", "make it simpler")
                })
            }
        }
    }

    pub(super) fn bind(&self, place: &ConfigPath, input: &Input, scope: &Scope) -> Result<Binding> {
        let item = |(index, item): (usize, &Value)| match item {
            Value::String(text) => self.bind_text(&place.at(index), text, scope),
            other => self
                .filled(&place.at(index), &json!({"json": other}), scope, None)
                .map(|mut filled: Value| Binding::Known(filled["json"].take())),
        };
        match input {
            Input::Text(text) => self.bind_text(place, text, scope),
            Input::Secret(secret) => Ok(Binding::Secret(secret.clone())),
            Input::List(items) => {
                items.iter().enumerate().map(item).collect::<Result<_>>().map(Binding::List)
            }
            plain => Ok(Binding::Known(json!(plain))),
        }
    }

    /// What `--set` makes of a variable. Its text is taken as it is, and read as the type that the config has there.
    fn replaced(&self, name: &str, text: &str) -> Result<Binding> {
        let Some((_, written)) = self.files.variables.get(name) else {
            let hint = nearest(name, self.files.variables.keys().map(String::as_str))
                .map_or("add it to the config's variables".into(), |near| {
                    format!("did you mean {}?", quote_short(near))
                });
            return Err(Error::invalid(format!("--set: there is no variable {}", quote_short(name)), hint));
        };
        let wrong = |kind: &str| {
            Err(Error::invalid(format!("--set: {} is {kind}", quote_short(name)), "give it one, as JSON"))
        };
        match (written, serde_json::from_str(text)) {
            (Input::Secret(secret), _) => Err(Error::invalid(
                format!("--set: {} is a secret", quote_short(name)),
                format!("set {} in the environment", secret.from_env),
            )),
            (Input::Text(_), _) => {
                self.secrets.borrow_mut().extend(redact::is_secret_name(name).then(|| text.to_owned()));
                Ok(Binding::Known(text.into()))
            }
            (Input::Number(_), Ok(value @ Value::Number(_)))
            | (Input::Flag(_), Ok(value @ Value::Bool(_))) => Ok(Binding::Known(value)),
            (Input::List(_), Ok(Value::Array(items))) => {
                Ok(Binding::List(items.into_iter().map(Binding::Known).collect()))
            }
            (Input::Number(_), _) => wrong("a number"),
            (Input::Flag(_), _) => wrong("true or false"),
            (Input::List(_), _) => wrong("an array"),
        }
    }

    /// Binds `name` after all that its definition names. `chain` is the names that wait for it.
    fn define(
        &mut self,
        name: &str,
        definitions: &BTreeMap<String, (ConfigPath, Input)>,
        chain: &mut Vec<String>,
    ) -> Result<()> {
        let Some((place, input)) = definitions.get(name).filter(|_| !self.variables.contains_key(name))
        else {
            return Ok(());
        };
        let is_cycle = chain.iter().any(|other| other == name);
        chain.push(name.into());
        if is_cycle || chain.len() > 64 {
            return Err(self.error(
                place,
                &format!("these values need each other: {}", chain.join(" > ")),
                "break the chain",
            ));
        }
        let written = json!(input).to_string();
        for piece in template::parse(&written).unwrap_or_default() {
            if let Piece::Value(needed) = piece {
                self.define(needed, definitions, chain)?;
            }
        }
        chain.pop();
        let binding = match self.bind(place, input, &self.variables)? {
            binding if name == BASE_URL => self.set_base_url(place, &binding)?,
            binding => binding,
        };
        self.variables.insert(name.into(), binding);
        Ok(())
    }

    fn set_base_url(&mut self, place: &ConfigPath, binding: &Binding) -> Result<Binding> {
        let scope = Scope::from([("it".into(), binding.clone())]);
        let filled: Value = self.filled(place, &json!({"url": "${{ it }}"}), &scope, None)?;
        self.take_base_url(filled["url"].as_str().unwrap_or_default())
            .map_err(|error| self.relay(place, &error))
    }

    /// As a value it has no slash at its end, so that a path can follow.
    fn take_base_url(&mut self, text: &str) -> Result<Binding> {
        let address: firn_core::address::Address = text.parse()?;
        let mut url = address.permitted(false)?.clone();
        if !url.has_host() || url.query().is_some() || url.fragment().is_some() {
            return Err(Error::invalid(
                format!("{} cannot be a base URL", quote_short(&redact::text(text))),
                "give an http or https URL without ? or #",
            ));
        }
        let text = url.as_str().trim_end_matches('/').to_owned();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        self.base_url = Some(url);
        Ok(Binding::Known(text.into()))
    }

    /// Binds the names that hold for the whole run. Returns each service's automatic port.
    pub(super) fn bind_variables(&mut self, up: Option<&Up>) -> Result<Vec<Option<Reservation>>> {
        let (files, choices) = (self.files, self.choices);
        let mut definitions = files.variables.clone();
        definitions.iter().try_for_each(|(name, (place, _))| self.require_name(place, name))?;
        definitions.extend(
            files
                .config
                .base_url
                .clone()
                .map(|url| (BASE_URL.into(), (ConfigPath::of(BASE_URL), Input::Text(url)))),
        );
        self.variables.insert(UNIQUE.into(), Binding::Known(unique().into()));
        let mut reservations = Vec::new();
        for (index, service) in files.config.services.iter().enumerate() {
            let reserve = || match up.and_then(|up| up.status.ports().remove(&service.name)) {
                Some(port) => Ok(Reservation::of_up(port)),
                None => ports::reserve(choices.former_ports.get(&service.name).copied()),
            };
            let reserved = matches!(service.port, Some(Port::Auto(_))).then(reserve).transpose()?;
            let (port, origin) = address_of(service, reserved.as_ref().map(|reserved| reserved.port));
            let (name, place) =
                (format!("services.{}", service.name), ConfigPath::of("services").at(index).at("ready"));
            self.variables.extend(port.map(|port| (format!("{name}.port"), Binding::Known(port.into()))));
            definitions.extend(origin.map(|origin| (format!("{name}.url"), (place, Input::Text(origin)))));
            reservations.push(reserved);
        }
        for (name, text) in &choices.set {
            let binding = self.replaced(name, text)?;
            self.variables.insert(name.clone(), binding);
        }
        if let Some(text) = &choices.base_url {
            if files.config.base_url.is_none() {
                return Err(Error::invalid(
                    "--base-url would change nothing, as the config has no baseUrl",
                    "add one, and write its URLs as paths",
                ));
            }
            let binding = self.take_base_url(text).map_err(|error| error.within("--base-url"))?;
            self.variables.insert(BASE_URL.into(), binding);
        }
        definitions
            .keys()
            .try_for_each(|name| self.define(name, &definitions, &mut Vec::new()))
            .map(|()| reservations)
    }
}
