//! `Emulation`, and the calls of `Network` that emulate. An empty string resets a setting.

use serde_json::json;

use crate::Command;
use crate::command::commands;

commands! {
    always_focused() = "Emulation.setFocusEmulationEnabled" {"enabled": true};
    user_agent(text: &str, language: &str, android_model: Option<&str>) = "Network.setUserAgentOverride" {
        "userAgent": text, "acceptLanguage": language,
        "userAgentMetadata": android_model.map(|model| {
            json!({"platform": "Android", "platformVersion": "14", "architecture": "", "model": model, "mobile": true})
        }),
    };
    /// The speeds are in bytes a second, and -1 is no limit.
    network(offline: bool, latency_ms: f64, down: f64, up: f64) = "Network.emulateNetworkConditions" {
        "offline": offline, "latency": latency_ms, "downloadThroughput": down, "uploadThroughput": up,
    };
    media(kind: &str, features: &[(&str, &str)]) = "Emulation.setEmulatedMedia" {
        "media": kind, "features": Vec::from_iter(features.iter().map(|(name, value)| json!({"name": name, "value": value}))),
    };
    timezone(id: &str) = "Emulation.setTimezoneOverride" {"timezoneId": id};
    locale(name: &str) = "Emulation.setLocaleOverride" {"locale": name};
    slow_cpu(rate: f64) = "Emulation.setCPUThrottlingRate" {"rate": rate};
    touch(enabled: bool) = "Emulation.setTouchEmulationEnabled" {"enabled": enabled, "maxTouchPoints": 5};
    geolocation(place: [f64; 2]) = "Emulation.setGeolocationOverride" {"latitude": place[0], "longitude": place[1], "accuracy": 10};
    clear_geolocation() = "Emulation.clearGeolocationOverride" {};
    screen(width: u32, height: u32, scale: f64, mobile: bool) = "Emulation.setDeviceMetricsOverride" {
        "width": width, "height": height, "screenWidth": width, "screenHeight": height, "deviceScaleFactor": scale, "mobile": mobile,
        "screenOrientation": mobile.then(|| match width > height {
            true => json!({"type": "landscapePrimary", "angle": 90}),
            false => json!({"type": "portraitPrimary", "angle": 0}),
        }),
    };
    clear_screen() = "Emulation.clearDeviceMetricsOverride" {};
}

/// The reset to send before `command`, if any: the browser validates a time zone only when none is set.
pub fn reset_before(command: &Command) -> Option<Command> {
    Some(timezone("")).filter(|reset| reset.method == command.method)
}
