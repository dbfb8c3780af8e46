//! What an agent's tabs add to their requests: headers and HTTP credentials.

use firn_core::address::Origin;
use firn_core::proxy::Credentials;
use firn_engine::conditions::Header;
use firn_engine::logs::Reveal;

use super::*;

const MOST_HEADERS: usize = 100;

pub(crate) fn headers(given: &[String]) -> Result<Vec<Header>> {
    given.iter().map(|header| header.parse()).collect()
}

/// The given origin, or else the current tab's.
pub(crate) fn origin_or_current(given: Option<Origin>, context: &Context<'_>) -> Result<String> {
    let found = given.or_else(|| Origin::of(&context.tab().ok()?.url()));
    found.map(|origin| origin.0).ok_or_else(|| {
        Error::invalid("no page is open to take the origin from", "add --origin https://example.com")
    })
}

impl Handler for Headers {
    fn check(&self, _: &Caller) -> Result<()> {
        if headers(&self.headers)?.iter().any(|header| header.name.eq_ignore_ascii_case("cookie")) {
            return Err(Error::invalid(
                "the browser would send its own cookies instead",
                "use firn cookie-set",
            ));
        }
        Ok(())
    }

    async fn run(self, context: &Context<'_>) -> Result<HeaderList> {
        let origin = self.origin.map(|origin| origin.0);
        let changing = conditions::change_conditions(context.tabs, |conditions| {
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
            let (is_credential, Header { name, value }) = (header.is_credential(), header);
            ExtraHeader { value: Reveal(self.reveal).header(&name, &value), name, origin, is_credential }
        };
        Ok(HeaderList { headers: changing.await?.into_iter().map(show).collect() })
    }
}

impl Handler for HttpAuth {
    async fn run(self, context: &Context<'_>) -> Result<AuthSet> {
        let origin = origin_or_current(self.origin, context)?;
        let set = AuthSet { origin: origin.clone(), user: self.user.clone() };
        let changing = conditions::change_conditions(context.tabs, |conditions| {
            Ok(match self.user {
                Some(user) => conditions
                    .logins
                    .insert(origin, Credentials { user, password: self.password.unwrap_or_default() }),
                None => conditions.logins.remove(&origin),
            })
        });
        changing.await.map(|_| set)
    }
}
