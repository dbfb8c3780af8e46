//! Console auth: a link's token is exchanged once for a login. The page keeps that in its origin's storage, and the server
//! has only its hash, in memory.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use firn_core::Result;
use firn_run::channel::new_token;
use ring::digest::{SHA256, digest};
use serde_json::{Value, json};

const LINK_LIFE: Duration = Duration::from_secs(10 * 60);
const MOST_TOKENS: usize = 100;

/// Only hashes of tokens are stored and compared, so that timing reveals nothing about a token.
type Hash = Vec<u8>;

#[derive(Default)]
struct Tokens {
    /// Each unused link's token, when it was made, and the view that it opens.
    links: VecDeque<(Hash, Instant, String)>,
    /// Each login, with its CSRF token.
    logins: VecDeque<(Hash, Hash)>,
}

pub(crate) struct ConsoleAuth {
    /// The only `Host` header that is answered, which prevents DNS rebinding.
    pub host: String,
    tokens: Mutex<Tokens>,
}

fn hash(token: &str) -> Hash {
    digest(&SHA256, token.as_bytes()).as_ref().to_vec()
}

fn add<T>(list: &mut VecDeque<T>, item: T) {
    list.push_front(item);
    list.truncate(MOST_TOKENS);
}

impl ConsoleAuth {
    pub fn new(address: SocketAddr) -> Self {
        Self { host: address.to_string(), tokens: Mutex::default() }
    }

    fn tokens(&self) -> MutexGuard<'_, Tokens> {
        crate::locked(&self.tokens)
    }

    pub fn link(&self, route: &str) -> Result<String> {
        let token = new_token()?;
        add(&mut self.tokens().links, (hash(&token), Instant::now(), route.to_owned()));
        Ok(format!("http://{}/#{token}", self.host))
    }

    pub fn log_in(&self, token: &str) -> Option<Value> {
        let mut tokens = self.tokens();
        let at = tokens.links.iter().position(|(known, ..)| *known == hash(token))?;
        let (_, _, route) = tokens.links.remove(at).filter(|(_, issued, _)| issued.elapsed() < LINK_LIFE)?;
        let (login, csrf) = (new_token().ok()?, new_token().ok()?);
        add(&mut tokens.logins, (hash(&login), hash(&csrf)));
        Some(json!({"login": login, "csrf": csrf, "route": route}))
    }

    /// `None` without a login, and otherwise whether the CSRF token is that login's.
    pub fn admits(&self, login: &str, csrf: &str) -> Option<bool> {
        self.tokens()
            .logins
            .iter()
            .find(|(known, _)| *known == hash(login))
            .map(|(_, known)| *known == hash(csrf))
    }
}
