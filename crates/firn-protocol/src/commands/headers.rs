//! What an agent's tabs add to their requests: headers and HTTP credentials.

use firn_core::address::Origin;

use super::*;

arguments! {
    /// Add headers to the requests of your tabs, and list those that are added.
    #[derive(Default)]
    Headers {
        /// 'Name: value'. 'Name:' takes one back.
        #[serde(default)]
        headers: Vec<String>,
        /// Send them only there. Without it a credential goes to the sites that you open by name, and any other header to all.
        origin: Option<Origin>,
        /// First take all of them back.
        clear: bool,
        /// Show credentials.
        reveal: bool,
    }
}

impl Command for Headers {
    type Output = HeaderList;
    const SPEC: Spec = Spec::new::<Self>("headers", Needs::Nothing, Effect::Input)
        .positional(&["headers"])
        .within_own_tabs()
        .example("'X-Tenant: demo' --origin http://localhost:3000");
}

arguments! {
    /// Answer one origin's HTTP authentication. Once it has worked, the browser remembers it until it closes.
    HttpAuth {
        /// Without it, firn stops answering.
        user: Option<String>,
        /// The default is none.
        password: Option<String>,
        /// The default is the current tab's.
        origin: Option<Origin>,
    }
}

impl Command for HttpAuth {
    type Output = AuthSet;
    const SPEC: Spec = Spec::new::<Self>("http-auth", Needs::Nothing, Effect::Input)
        .positional(&["user", "password"])
        .within_own_tabs()
        .example("ada lovelace --origin http://localhost:3000");
}

results! {
    ExtraHeader { name: String, value: String, origin: Option<String>, #[serde(skip)] is_credential: bool } => "{}",
        inert_line(&format!("{name}: {value} [to {}]", origin.as_deref().unwrap_or(match is_credential {
            true => "the sites that you open by name",
            false => "every site",
        })));
    HeaderList { headers: Vec<ExtraHeader> } => "{}", lines_or(headers, "no extra headers");
    AuthSet { origin: String, user: Option<String> } => "will {}answer {origin}{}",
        if user.is_some() { "" } else { "not " }, around(" as ", user.as_deref().map(quote_short), "");
}
