//! A `request` step, which is also all of an API test.

use std::collections::BTreeMap;

use firn_core::pattern::Expression;
use firn_core::text::quote_short;
use firn_core::{Result, redact};
use serde_json::Value;
use ureq::http::{HeaderName, HeaderValue, Method};
use url::Url;

use super::{Compiler, Purpose, Step, StepOperation};
use crate::config::{self, ConfigPath, Expect, Extraction, ResponsePart};

pub(crate) struct Exchange {
    pub method: String,
    pub url: Url,
    pub headers: Vec<(String, String)>,
    pub body: Option<String>,
    pub status: Option<u32>,
    pub expect: Expect,
    pub captures: Vec<(Captured, Part)>,
}

/// Where a captured value goes.
pub(crate) struct Captured {
    pub name: String,
    pub slot: usize,
    /// Whether its name, or that of what it is taken from, says that it is a credential.
    pub is_secret: bool,
}

impl Captured {
    pub(super) fn new(name: &str, slots: &BTreeMap<String, usize>, from: Option<&str>) -> Self {
        Self {
            name: name.into(),
            slot: slots[name],
            is_secret: from.into_iter().chain([name]).any(redact::is_secret_name),
        }
    }
}

pub(crate) enum Part {
    Pointer(String),
    Text { header: Option<String>, pattern: Option<Expression> },
}

impl Exchange {
    pub fn reads_body(&self) -> bool {
        let is_of_body = |(_, part): &(Captured, Part)| !matches!(part, Part::Text { header: Some(_), .. });
        self.expect.text.is_some() || self.expect.json.is_some() || self.captures.iter().any(is_of_body)
    }
}

impl Compiler<'_> {
    pub(super) fn request_step(
        &self,
        place: &ConfigPath,
        step: &config::Step,
        slots: &BTreeMap<String, usize>,
    ) -> Result<Step> {
        let config::Step::Request { url, method, headers, body, expect, capture, .. } = step else {
            unreachable!("only a request comes here")
        };
        let url = self.url(&place.at("url"), url)?;
        let header = |(name, value): (&String, _)| {
            Ok((name.clone(), self.sent_text(&place.at("headers").at(name), value, &url)?))
        };
        let captured = |(name, extraction): (&String, &Extraction)| {
            let from = match extraction {
                Extraction::Pointer(pointer) => Some(pointer.as_str()),
                Extraction::Part(part) => part.header.as_deref(),
            };
            Ok((Captured::new(name, slots, from), self.part(&place.at("capture").at(name), extraction)?))
        };
        let mut exchange = Exchange {
            method: method.as_deref().unwrap_or("GET").to_ascii_uppercase(),
            headers: headers.iter().map(header).collect::<Result<_>>()?,
            url: url.clone(),
            body: None,
            status: self.number(&place.at("expect").at("status"), &expect.status)?,
            expect: expect.clone(),
            captures: capture.iter().map(captured).collect::<Result<_>>()?,
        };
        self.complete(place, &mut exchange, body.as_ref())?;
        let label = format!("{} {}", exchange.method, redact::text(url.as_str()));
        Ok(Step {
            url: Some(url),
            ..Step::new(label, Purpose::Aside, vec![StepOperation::Request(exchange.into())])
        })
    }

    fn part(&self, place: &ConfigPath, extraction: &Extraction) -> Result<Part> {
        match extraction {
            Extraction::Pointer(pointer) => {
                let has_bad_escape = pointer.split('~').skip(1).any(|rest| !rest.starts_with(['0', '1']));
                if has_bad_escape || !(pointer.is_empty() || pointer.starts_with('/')) {
                    let hint = "write it like /items/0/id, with ~0 for ~ and ~1 for /";
                    return Err(self.error(
                        place,
                        &format!("{} is no JSON pointer", quote_short(pointer)),
                        hint,
                    ));
                }
                Ok(Part::Pointer(pointer.clone()))
            }
            Extraction::Part(ResponsePart { header, matches }) => {
                let pattern =
                    matches.as_ref().map(|pattern| self.parsed(&place.at("matches"), pattern)).transpose()?;
                Ok(Part::Text { header: header.clone(), pattern })
            }
        }
    }

    /// Adds the body, and refuses what HTTP cannot carry or what could never fail.
    fn complete(&self, place: &ConfigPath, exchange: &mut Exchange, body: Option<&Value>) -> Result<()> {
        if Method::from_bytes(exchange.method.as_bytes()).is_err() || exchange.method == "CONNECT" {
            return Err(self.error(
                &place.at("method"),
                &format!("{} is no method", quote_short(&exchange.method)),
                "give one such as GET or POST",
            ));
        }
        if !matches!(exchange.url.scheme(), "http" | "https") {
            return Err(self.error(
                &place.at("url"),
                "a request needs a server",
                "give a whole http or https URL",
            ));
        }
        let mut headers = exchange.headers.iter();
        if let Some((name, _)) = headers.find(|(name, value)| {
            name.parse::<HeaderName>().is_err() || value.parse::<HeaderValue>().is_err()
        }) {
            return Err(self.error(
                &place.at("headers").at(name),
                &format!("{} is no valid header", quote_short(name)),
                "its name is one word, and its value one line, also if it comes from a variable",
            ));
        }
        if exchange.expect.text.as_deref() == Some("") {
            return Err(self.error(
                &place.at("expect").at("text"),
                "empty text is in every body",
                "give the text to look for",
            ));
        }
        exchange.body =
            match body.map(|body| self.with_secrets(&place.at("body"), body, &exchange.url)).transpose()? {
                None => None,
                Some(Value::String(text)) => Some(text),
                Some(json) => {
                    if !exchange.headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
                        exchange.headers.push(("Content-Type".into(), "application/json".into()));
                    }
                    Some(json.to_string())
                }
            };
        Ok(())
    }

    fn with_secrets(&self, place: &ConfigPath, value: &Value, url: &Url) -> Result<Value> {
        match value {
            Value::Object(members) if members.contains_key("fromEnv") => {
                let secret = serde_json::from_value(value.clone()).map_err(|cause| {
                    self.error(place, &cause.to_string(), "a secret has only fromEnv and prefix")
                })?;
                self.sent_text(place, &secret, url).map(Value::String)
            }
            Value::Object(members) => members
                .iter()
                .map(|(name, value)| Ok((name.clone(), self.with_secrets(&place.at(name), value, url)?)))
                .collect(),
            Value::Array(items) => items
                .iter()
                .enumerate()
                .map(|(index, item)| self.with_secrets(&place.at(index), item, url))
                .collect(),
            _ => Ok(value.clone()),
        }
    }
}
