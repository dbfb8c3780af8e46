//! What an agent's tabs are told about their device, place and network.

use firn_core::address::Origin;

use super::*;
use crate::emulation::Emulation;

macro_rules! settings {
    ($($(#[$meta:meta])* $field:ident: $name:literal,)*) => {
        arguments! {
            /// Change what all your tabs emulate, and show it. Each setting lasts until it is given as off.
            #[derive(Default)]
            Emulate {
                $($(#[$meta])* $field: Option<String>,)*
                /// First take every setting back.
                reset: bool,
            }
        }

        impl Emulate {
            pub fn apply(&self, emulation: &mut Emulation) -> Result<()> {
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
    type Output = Emulated;
    const SPEC: Spec = Spec::new::<Self>("emulate", Needs::AnyTab, Effect::Input)
        .within_own_tabs()
        .example("--device iphone-15");

    fn check(&self, _: &Caller) -> Result<()> {
        self.apply(&mut Emulation::default())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Decision {
    Grant,
    Deny,
    Reset,
}

arguments! {
    /// Decide an origin's permissions, and list them. They hold for the whole profile, which is then yours alone.
    #[derive(Default)]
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
    type Output = PermissionList;
    const SPEC: Spec = Spec::new::<Self>("permissions", Needs::SoleBrowser, Effect::Input)
        .positional(&["decision", "names"])
        .requires(Capability::Permissions)
        .example("grant geolocation");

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
}

pub const PERMISSIONS: &[&str] = &[
    "geolocation",
    "notifications",
    "camera",
    "microphone",
    "clipboard-read",
    "clipboard-write",
    "midi",
    "background-sync",
    "persistent-storage",
    "idle-detection",
    "local-fonts",
    "screen-wake-lock",
    "window-management",
];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct Permission {
    pub origin: String,
    pub name: String,
    pub state: PermissionState,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PermissionState {
    Granted,
    Denied,
}

firn_core::display_as_serialized!(Decision, PermissionState);

results! {
    Emulated { emulation: Emulation, #[serde(skip)] lacks_permission: bool } => "emulating {}{}",
        lines_or(emulation.brief(), "nothing").replace('\n', " "),
        if *lacks_permission { "\na page may read the place only after: firn permissions grant geolocation" } else { "" };
    PermissionList { permissions: Vec<Permission> } => "{}",
        lines_or(permissions.iter().map(|one| format!("{} {} {}", one.origin, one.name, one.state)), "no permissions are decided");
}
