//! The calls that bring a session in line with an emulation.

use firn_chromium::{Command, cdp};
use firn_protocol::devices::Device;
use firn_protocol::emulation::{Emulation, MEDIA, network, place};

use crate::page::Kind;

pub fn emulation_calls(emulation: &Emulation, kind: Kind, size: Option<(u32, u32)>) -> Vec<Command> {
    let [latency, down, up] = emulation
        .get("network")
        .and_then(network)
        .map_or([0.0, -1.0, -1.0], |[latency, down, up]| [latency, down * 125.0, up * 125.0]);
    let offline = emulation.get("network") == Some("offline");
    let mut calls = vec![user_agent_call(emulation), cdp::emulation::network(offline, latency, down, up)];
    if matches!(kind, Kind::Page | Kind::Frame) {
        let text = |setting| emulation.get(setting).unwrap_or_default();
        let features: Vec<_> = MEDIA.iter().map(|(setting, name, _)| (*name, text(setting))).collect();
        calls.extend([
            cdp::emulation::media(text("media"), &features),
            cdp::emulation::timezone(text("timezone")),
            cdp::emulation::locale(text("locale")),
            cdp::emulation::slow_cpu(emulation.number("cpu").unwrap_or(1.0)),
            cdp::emulation::touch(emulation.has_touch()),
        ]);
    }
    if kind == Kind::Page {
        calls.push(screen(emulation, size));
        let place = emulation.get("geolocation").and_then(place);
        calls.push(place.map_or_else(cdp::emulation::clear_geolocation, cdp::emulation::geolocation));
    }
    calls
}

fn user_agent_call(emulation: &Emulation) -> Command {
    let device = emulation.device().filter(|_| emulation.get("user-agent").is_none());
    let user_agent =
        device.map_or(emulation.get("user-agent").unwrap_or_default().to_owned(), Device::user_agent);
    cdp::emulation::user_agent(
        &user_agent,
        emulation.get("locale").unwrap_or_default(),
        device.and_then(Device::android_model),
    )
}

fn screen(emulation: &Emulation, size: Option<(u32, u32)>) -> Command {
    let scale = emulation.pixel_ratio();
    if size.is_none() && scale.is_none() {
        return cdp::emulation::clear_screen();
    }
    let (width, height) = size.unwrap_or_default();
    cdp::emulation::screen(width, height, scale.unwrap_or(1.0), emulation.device().is_some())
}
