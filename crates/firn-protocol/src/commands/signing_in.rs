//! Getting past a sign-in: with a virtual passkey, or with a person's help.

use super::*;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PasskeyAction {
    #[default]
    List,
    On,
    Off,
    Use,
    Remove,
}

arguments! {
    /// List the profile's virtual passkeys. While they are on, sites can register new ones and sign in with them, with no prompt.
    #[derive(Default)]
    Passkeys {
        /// The default is list. Off keeps the passkeys. Use makes one the choice among its site's, and remove deletes one for good.
        #[serde(default)]
        action: PasskeyAction,
        /// The passkey to use or remove.
        id: Option<String>,
    }
}

impl Command for Passkeys {
    type Output = PasskeyList;
    const SPEC: Spec = Spec::new::<Self>("passkey", Needs::Browser, Effect::Input)
        .positional(&["action", "id"])
        .example("on");

    fn check(&self, _: &Caller) -> Result<()> {
        if matches!(self.action, PasskeyAction::Use | PasskeyAction::Remove) == self.id.is_some() {
            return Ok(());
        }
        Err(Error::invalid(
            "use and remove take a passkey's id, and the other actions take none",
            firn_core::Hint::ListPasskeys,
        ))
    }

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        match self.action {
            PasskeyAction::List => Vec::new(),
            PasskeyAction::On => vec![step!(Passkey)],
            PasskeyAction::Off | PasskeyAction::Use | PasskeyAction::Remove => {
                recording.omit(Omission::NoStep)
            }
        }
    }
}

arguments! {
    /// Ask a person to take the tab over, as for a captcha or a second factor, and wait until they hand it back.
    /// They get a desktop notification and a console link. With nobody to ask, it fails at once.
    AskPerson {
        /// What they are to do.
        message: String,
    }
}

impl Command for AskPerson {
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("ask")
        .positional(&["message"])
        .timeout_seconds(600)
        .example("\"Enter the code from your phone\"");

    fn check(&self, _: &Caller) -> Result<()> {
        if (1..=500).contains(&self.message.trim().chars().count()) {
            return Ok(());
        }
        Err(Error::invalid(
            "the message is empty or too long",
            "say what the person is to do, in up to 500 characters",
        ))
    }
}

results! {
    #[derive(PartialEq)]
    Passkey { id: String, site: String, user: String } => "{id} of {} at {}", quote_short(user), inert_line(site);
    PasskeyList { on: bool, passkeys: Vec<Passkey> } => "passkeys are {}{}", if *on { "on" } else { "off" },
        if passkeys.is_empty() { "; there are none yet".into() } else { String::from_iter(passkeys.iter().map(|one| format!("\n{one}"))) };
}
