//! `WebAuthn`: a virtual authenticator, which belongs to one tab.

use serde_json::{Map, Value};

use crate::command::{commands, payloads};

payloads! {
    Authenticator { authenticator_id: String }
    CredentialNews { credential: Credential }
    CredentialGone { credential_id: String }
}

/// A passkey with its private key.
#[derive(Clone, Debug, Default, PartialEq, serde::Serialize, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Credential {
    pub credential_id: String,
    pub rp_id: String,
    pub user_name: String,
    pub sign_count: i64,
    /// Whether a site can find it without knowing its id.
    pub is_resident_credential: bool,
    /// The rest, which is given back as it came.
    #[serde(flatten)]
    others: Map<String, Value>,
}

impl Credential {
    /// Whether an authenticator keeps only this of the two, as both are discoverable ones for the same account.
    pub fn replaces(&self, former: &Self) -> bool {
        let account = |one: &Self| {
            one.is_resident_credential.then(|| (one.rp_id.clone(), one.others.get("userHandle").cloned()))
        };
        self.credential_id == former.credential_id
            || account(self).is_some_and(|own| Some(own) == account(former))
    }
}

commands! {
    /// The browser's own prompt and the machine's real authenticators are then left out.
    enable() = "WebAuthn.enable" {"enableUI": false};
    /// Also removes the authenticator.
    disable() = "WebAuthn.disable" {};
    /// One that is built in, keeps its credentials, and finds its user present and verified.
    add_authenticator() -> Authenticator = "WebAuthn.addVirtualAuthenticator" {"options": {
        "protocol": "ctap2", "ctap2Version": "ctap2_1", "transport": "internal", "hasResidentKey": true,
        "hasUserVerification": true, "isUserVerified": true, "automaticPresenceSimulation": true,
    }};
    add_credential(authenticator: &str, credential: &Credential) =
        "WebAuthn.addCredential" {"authenticatorId": authenticator, "credential": credential};
    clear_credentials(authenticator: &str) = "WebAuthn.clearCredentials" {"authenticatorId": authenticator};
}
