//! What a page is told about its device, place and network.

use std::collections::BTreeMap;

use firn_core::text::{quote, quote_short};
use firn_core::{Error, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::devices::{DEVICES, Device, NETWORKS, VIEWPORTS};

/// Each setting that is a CSS media feature: its name, the feature's name, and its values.
pub const MEDIA: &[(&str, &str, &[&str])] = &[
    ("color-scheme", "prefers-color-scheme", &["light", "dark"]),
    ("reduced-motion", "prefers-reduced-motion", &["reduce", "no-preference"]),
    ("contrast", "prefers-contrast", &["more", "less", "custom", "no-preference"]),
    ("forced-colors", "forced-colors", &["active", "none"]),
];

/// The settings that a device preset implies, unless they are set afterwards.
pub const OF_DEVICE: &[&str] = &["viewport", "scale", "touch", "user-agent"];

/// Settings by name, each with a value that has been checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Emulation(BTreeMap<String, String>);

pub fn numbers(text: &str) -> Option<Vec<f64>> {
    text.split(',')
        .map(|number| number.trim().parse().ok().filter(|number: &f64| number.is_finite()))
        .collect()
}

pub fn size(text: &str) -> Option<(u32, u32)> {
    let side = |side: &str| side.parse().ok().filter(|side| (1..=10_000).contains(side));
    let preset = VIEWPORTS.iter().find(|(name, _)| *name == text).map(|(_, size)| *size);
    preset.or_else(|| text.split_once('x').and_then(|(width, height)| side(width).zip(side(height))))
}

pub fn network(text: &str) -> Option<[f64; 3]> {
    let preset = NETWORKS.iter().find(|(name, _)| *name == text).map(|(_, network)| *network);
    preset.or_else(|| {
        numbers(text)?
            .try_into()
            .ok()
            .filter(|&[latency, down, up]: &[f64; 3]| latency >= 0.0 && down > 0.0 && up > 0.0)
    })
}

pub fn place(text: &str) -> Option<[f64; 2]> {
    numbers(text)?
        .try_into()
        .ok()
        .filter(|[latitude, longitude]: &[f64; 2]| latitude.abs() <= 90.0 && longitude.abs() <= 180.0)
}

pub fn is_locale(text: &str) -> bool {
    let mut tags = text.split('-');
    tags.next().is_some_and(|language| {
        (2..=3).contains(&language.len()) && language.bytes().all(|byte| byte.is_ascii_alphabetic())
    }) && tags.all(|tag| (1..=8).contains(&tag.len()) && tag.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// Validates a setting's value. Returns a description of the valid values, or `None` if this one is valid.
pub fn fault(setting: &str, value: &str) -> Option<String> {
    let within =
        |least: f64, most: f64| value.parse().is_ok_and(|number: f64| (least..=most).contains(&number));
    let one_of = |names: &[&str]| (names.contains(&value), names.join(", "));
    let (is_right, wanted) = match setting {
        "device" => one_of(&DEVICES.iter().map(|device| device.name).collect::<Vec<_>>()),
        "viewport" => (size(value).is_some(), "desktop, tablet, mobile, or a size up to 10000x10000".into()),
        "scale" => (within(0.5, 5.0), "a number from 0.5 to 5".into()),
        "cpu" => (within(1.0, 20.0), "a number from 1 to 20".into()),
        "touch" => one_of(&["on"]),
        "orientation" => one_of(&["portrait", "landscape"]),
        "media" => one_of(&["screen", "print"]),
        "locale" => (is_locale(value), "a locale such as nb-NO".into()),
        "geolocation" => (place(value).is_some(), "LATITUDE,LONGITUDE such as 59.91,10.75".into()),
        "network" => (
            value == "offline" || network(value).is_some(),
            "offline, slow-3g, fast-3g, slow-4g, fast-4g, or LATENCY_MS,DOWN_KBPS,UP_KBPS".into(),
        ),
        _ => match MEDIA.iter().find(|(name, ..)| *name == setting) {
            Some((.., values)) => one_of(values),
            None => (
                (1..=1000).contains(&value.len()) && !value.contains(char::is_control),
                "one line of up to 1000 bytes".into(),
            ),
        },
    };
    (!is_right).then_some(wanted)
}

impl Emulation {
    pub fn pixel_ratio(&self) -> Option<f64> {
        self.number("scale").or(self.device().map(|device| device.scale))
    }

    /// Validates and stores a setting. `off` clears it.
    pub fn set(&mut self, setting: &'static str, given: &str) -> Result<()> {
        let value = match setting {
            "user-agent" | "timezone" => given.to_owned(),
            "locale" => given.replace('_', "-"),
            "geolocation" => given.replace(' ', ""),
            _ => given.trim().to_lowercase().replace(", ", ",").replace(' ', "-"),
        };
        if setting == "device" {
            self.0.retain(|name, _| !OF_DEVICE.contains(&name.as_str()));
        }
        match (value.as_str(), fault(setting, &value)) {
            ("off", _) if setting == "touch" && self.device().is_some() => {
                _ = self.0.insert(setting.into(), value)
            }
            ("off", _) => _ = self.0.remove(setting),
            (_, None) => _ = self.0.insert(setting.into(), value),
            (_, Some(wanted)) => {
                return Err(Error::invalid(
                    format!("--{setting} cannot be {}", quote_short(given)),
                    format!("give off, or {wanted}"),
                ));
            }
        }
        Ok(())
    }

    pub fn get(&self, setting: &str) -> Option<&str> {
        self.0.get(setting).map(String::as_str)
    }

    /// Each setting in short, such as `network=offline`.
    pub fn brief(&self) -> impl Iterator<Item = String> {
        self.0.iter().map(|(name, value)| match name.as_str() {
            "user-agent" => format!("{name}={}", quote(&firn_core::text::shorten(value, 40))),
            _ => format!("{name}={value}"),
        })
    }

    pub fn device(&self) -> Option<&'static Device> {
        DEVICES.iter().find(|device| self.get("device") == Some(device.name))
    }

    pub fn size(&self) -> Option<(u32, u32)> {
        let (width, height) =
            self.get("viewport").and_then(size).or(self.device().map(|device| device.size))?;
        Some(match self.get("orientation") {
            Some("landscape") => (width.max(height), width.min(height)),
            Some(_) => (width.min(height), width.max(height)),
            None => (width, height),
        })
    }

    pub fn chooses_other_size_than(&self, other: &Self) -> bool {
        self.size() != other.size()
    }

    pub fn has_touch(&self) -> bool {
        self.get("touch").map_or(self.device().is_some(), |touch| touch == "on")
    }

    pub fn number(&self, setting: &str) -> Option<f64> {
        self.get(setting)?.parse().ok()
    }
}
