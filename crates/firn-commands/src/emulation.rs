//! What an agent's tabs are told about their device, place and network.

use firn_core::address::Origin;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::quote_short;
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::conditions::{Emulation, PERMISSIONS, Permission};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::headers::origin_or_current;
use crate::tabs::lines_or;

macro_rules! settings {
    ($($(#[$meta:meta])* $field:ident: $name:literal,)*) => {
        arguments! {
            /// Change what all your tabs emulate, and show it. Each setting lasts until it is given as off.
            Emulate {
                $($(#[$meta])* $field: Option<String>,)*
                /// First take every setting back.
                #[serde(default)]
                reset: bool,
            }
        }

        impl Emulate {
            fn apply(&self, emulation: &mut Emulation) -> Result<()> {
                if self.reset {
                    *emulation = Emulation::default();
                }
                $(self.$field.iter().try_for_each(|value| emulation.set($name, value))?;)*
                Ok(())
            }
        }
    };
}

settings! {
    /// A phone or tablet with its screen, touch and user agent, such as iphone-15, ipad-mini or pixel-7.
    device: "device",
    /// desktop (1440x900), tablet (834x1112), mobile (390x844), or WIDTHxHEIGHT.
    viewport: "viewport",
    /// portrait or landscape, for the device or viewport.
    orientation: "orientation",
    /// Device pixels for each CSS pixel.
    scale: "scale",
    /// on, for a touch screen.
    touch: "touch",
    /// The whole text.
    user_agent: "user-agent",
    /// Such as nb-NO.
    locale: "locale",
    /// Such as Europe/Oslo.
    timezone: "timezone",
    /// LATITUDE,LONGITUDE. A page also needs the permission.
    geolocation: "geolocation",
    /// light or dark.
    color_scheme: "color-scheme",
    /// reduce or no-preference.
    reduced_motion: "reduced-motion",
    /// more, less, custom or no-preference.
    contrast: "contrast",
    /// active or none.
    forced_colors: "forced-colors",
    /// screen or print.
    media: "media",
    /// offline, slow-3g, fast-3g, slow-4g, fast-4g, or LATENCY_MS,DOWN_KBPS,UP_KBPS.
    network: "network",
    /// How many times slower, from 1 to 20.
    cpu: "cpu",
}

impl Command for Emulate {
    const SPEC: Spec = Spec::new::<Self>("emulate", Needs::AnyTab, Effect::Input);

    fn check(&self, _: &Caller) -> Result<()> {
        self.apply(&mut Emulation::default())
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let changing = context.tabs.change_conditions(|conditions| {
            self.apply(&mut conditions.emulation)?;
            let may_locate = conditions.permissions.iter().any(|one| one.name == "geolocation");
            Ok((conditions.emulation.clone(), may_locate))
        });
        let (emulation, may_locate) = changing.await?;
        context.tab()?.await_redrawing(context.progress).await;
        let settings: Vec<_> = emulation.brief().collect();
        let mut text =
            format!("emulating {}", if settings.is_empty() { "nothing".into() } else { settings.join(" ") });
        if self.geolocation.is_some() && emulation.get("geolocation").is_some() && !may_locate {
            text += "\na page may read the place only after: firn permissions grant geolocation";
        }
        Ok(Said { text, data: json!({"emulation": emulation}) })
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Grant,
    Deny,
    Reset,
}

arguments! {
    /// Decide an origin's permissions, and list them. They hold for the whole profile, which is then yours alone.
    Permissions {
        /// reset takes all of them back.
        decision: Option<Decision>,
        /// Such as geolocation, notifications, camera, microphone or clipboard-read.
        #[serde(default)]
        names: Vec<String>,
        /// The default is the current tab's.
        origin: Option<Origin>,
    }
}

impl Command for Permissions {
    const SPEC: Spec = Spec::new::<Self>("permissions", Needs::SoleBrowser, Effect::Input)
        .positional(&["decision", "names"]);

    fn check(&self, _: &Caller) -> Result<()> {
        let hint = format!("name some of {}", PERMISSIONS.join(", "));
        match (self.decision, self.names.iter().find(|name| !PERMISSIONS.contains(&name.as_str()))) {
            (_, Some(unknown)) => {
                Err(Error::invalid(format!("there is no permission {}", quote_short(unknown)), hint))
            }
            (Some(Decision::Grant | Decision::Deny), _) if self.names.is_empty() => {
                Err(Error::invalid("no permission was named", hint))
            }
            (Some(Decision::Reset), _) if !self.names.is_empty() || self.origin.is_some() => {
                Err(Error::invalid("reset takes back every permission of every origin", "give it alone"))
            }
            _ => Ok(()),
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let (tabs, browser) = (context.tabs, context.browser()?);
        if self.decision == Some(Decision::Reset) {
            tabs.reset_permissions(browser).await?;
        }
        for name in self.names {
            let state = if self.decision == Some(Decision::Grant) { "granted" } else { "denied" };
            tabs.set_permission(
                browser,
                Permission { origin: origin_or_current(self.origin.clone(), context)?, name, state },
            )
            .await?;
        }
        let all = tabs.conditions().permissions.clone();
        let lines = all.iter().map(|one| format!("{} {} {}", one.origin, one.name, one.state));
        Ok(Said { text: lines_or(lines, "no permissions are decided"), data: json!({"permissions": all}) })
    }
}
