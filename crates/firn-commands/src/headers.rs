//! What an agent's tabs add to their requests: headers and HTTP credentials.

use firn_core::address::Origin;
use firn_core::proxy::Credentials;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{inert_line, quote_short};
use firn_core::wire::Caller;
use firn_core::{Error, Result};
use firn_engine::conditions::Header;
use firn_engine::records::Reveal;
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::tabs::lines_or;

const MOST_HEADERS: usize = 100;

pub(crate) fn headers(given: &[String]) -> Result<Vec<Header>> {
    given.iter().map(|header| header.parse()).collect()
}

/// The one that was given, or else the current tab's.
pub(crate) fn origin_or_current(given: Option<Origin>, context: &Context<'_>) -> Result<String> {
    let found = given.or_else(|| Origin::of(&context.tab().ok()?.url()));
    found.map(|origin| origin.0).ok_or_else(|| {
        Error::invalid("no page is open to take the origin from", "add --origin https://example.com")
    })
}

arguments! {
    /// Add headers to the requests of your tabs, and list those that are added.
    Headers {
        /// 'Name: value'. 'Name:' takes one back.
        #[serde(default)]
        headers: Vec<String>,
        /// Send them only there. Without it a credential goes to the sites that you open by name, and any other header to all.
        origin: Option<Origin>,
        /// First take all of them back.
        #[serde(default)]
        clear: bool,
        /// Show credentials.
        #[serde(default)]
        reveal: bool,
    }
}

impl Command for Headers {
    const SPEC: Spec = Spec::new::<Self>("headers", Needs::Nothing, Effect::Input).positional(&["headers"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if headers(&self.headers)?.iter().any(|header| header.name.eq_ignore_ascii_case("cookie")) {
            return Err(Error::invalid(
                "the browser would send its own cookies instead",
                "use firn cookie-set",
            ));
        }
        Ok(())
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let origin = self.origin.map(|origin| origin.0);
        let changing = context.tabs.change_conditions(|conditions| {
            let all = &mut conditions.headers;
            all.retain(|_| !self.clear);
            for header in headers(&self.headers)? {
                let is_for_same = |other: &Option<String>| {
                    *other == origin || (origin.is_none() && header.value.is_empty())
                };
                all.retain(|(other, former)| {
                    !(is_for_same(other) && former.name.eq_ignore_ascii_case(&header.name))
                });
                all.extend((!header.value.is_empty()).then(|| (origin.clone(), header)));
            }
            if all.len() > MOST_HEADERS {
                return Err(Error::invalid(
                    format!("there can be {MOST_HEADERS} extra headers"),
                    "take some back",
                ));
            }
            Ok(all.clone())
        });
        let show = |(origin, header): (Option<String>, Header)| {
            let by_default =
                if header.is_credential() { "the sites that you open by name" } else { "every site" };
            let Header { name, value } = header;
            let value = Reveal(self.reveal).header(&name, &value);
            (
                inert_line(&format!("{name}: {value} [to {}]", origin.as_deref().unwrap_or(by_default))),
                json!({"name": name, "value": value, "origin": origin}),
            )
        };
        let (lines, data): (Vec<_>, Vec<_>) = changing.await?.into_iter().map(show).unzip();
        Ok(Said { text: lines_or(lines.into_iter(), "no extra headers"), data: json!({"headers": data}) })
    }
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
    const SPEC: Spec =
        Spec::new::<Self>("http-auth", Needs::Nothing, Effect::Input).positional(&["user", "password"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let origin = origin_or_current(self.origin, context)?;
        let text = match &self.user {
            Some(user) => format!("will answer {origin} as {}", quote_short(user)),
            None => format!("will not answer {origin}"),
        };
        let data = json!({"origin": origin, "user": self.user});
        let changing = context.tabs.change_conditions(|conditions| {
            Ok(match self.user {
                Some(user) => conditions
                    .logins
                    .insert(origin, Credentials { user, password: self.password.unwrap_or_default() }),
                None => conditions.logins.remove(&origin),
            })
        });
        changing.await.map(|_| Said { text, data })
    }
}
