//! Mocking, blocking and changing what an agent's tabs request.

use std::path::PathBuf;
use std::rc::Rc;

use firn_core::address::Address;
use firn_core::duration::Span;
use firn_core::pattern::UrlPattern;
use firn_core::spec::{Effect, Needs, Spec};
use firn_core::text::{count, quote_short};
use firn_core::wire::Caller;
use firn_core::{Code, Error, Result};
use firn_engine::conditions::{Change, Mock, Route, Treatment};
use serde_json::json;

use crate::command::{Command, Context, Output, Said, arguments};
use crate::headers::headers;
use crate::tabs::lines_or;

const MOST_ROUTES: usize = 200;
const LARGEST_MOCK: u64 = 20_000_000;

fn require_method(method: &str) -> Result<String> {
    if method.is_empty() || !method.bytes().all(|byte| byte.is_ascii_alphabetic()) {
        return Err(Error::invalid(
            format!("{} is no method", quote_short(method)),
            "give one such as GET or POST",
        ));
    }
    Ok(method.to_ascii_uppercase())
}

async fn add(mut route: Route, context: &Context<'_>) -> Result<Said> {
    let adding = context.tabs.change_conditions(|conditions| {
        if conditions.routes.len() >= MOST_ROUTES {
            return Err(Error::invalid(
                format!("there are {MOST_ROUTES} routes already"),
                "remove some with firn unroute",
            ));
        }
        conditions.last_route += 1;
        route.number = conditions.last_route;
        let said = Said { text: route.to_string(), data: json!({"route": route.number}) };
        conditions.routes.push(Rc::new(route));
        Ok(said)
    });
    adding.await
}

arguments! {
    /// Mock, block, delay or change the requests of your tabs that fit a pattern. The latest route that fits is used.
    AddRoute {
        /// A path or URL, where * is any text and {a,b} is either; or re: and a regular expression.
        pattern: UrlPattern,
        /// Only this method.
        method: Option<String>,
        /// Only this type, such as image. Here fetch and xhr are the same.
        resource_type: Option<String>,
        /// Only the first so many.
        times: Option<u32>,
        /// Wait this long first.
        delay: Option<Span>,
        /// Fail them.
        #[serde(default)]
        block: bool,
        /// Answer with this status; the default for a mock is 200.
        status: Option<u16>,
        /// Answer with this text.
        body: Option<String>,
        /// Answer with this file, of up to 20 MB.
        body_file: Option<PathBuf>,
        /// Answer with this 'Name: value'. The Content-Type is guessed if none is given.
        #[serde(default)]
        header: Vec<String>,
        /// Send them to this URL instead, unseen by the page.
        set_url: Option<Address>,
        /// Send them with this method.
        set_method: Option<String>,
        /// Send them with this 'Name: value'. 'Name:' removes it.
        #[serde(default)]
        set_header: Vec<String>,
        /// Send them with this body.
        set_body: Option<String>,
    }
}

impl AddRoute {
    fn treatment(&self, caller: &Caller) -> Result<Treatment> {
        let mocks = self.status.is_some()
            || self.body.is_some()
            || self.body_file.is_some()
            || !self.header.is_empty();
        let changes = self.set_url.is_some()
            || self.set_method.is_some()
            || self.set_body.is_some()
            || !self.set_header.is_empty();
        let choose =
            "give --block, or --status and --body for a mock, or --set-… for a change, or only --delay";
        match (self.block, mocks, changes) {
            (true, false, false) => Ok(Treatment::Block),
            (false, true, false) => self.mock(caller).map(Treatment::Mock),
            (false, false, false) if self.delay.is_none() => {
                Err(Error::invalid("the route would do nothing", choose))
            }
            (false, false, _) => Ok(Treatment::Pass(Change {
                url: self
                    .set_url
                    .as_ref()
                    .map(|url| url.permitted_by(&caller.destinations, false).map(ToString::to_string))
                    .transpose()?,
                method: self.set_method.as_deref().map(require_method).transpose()?,
                headers: headers(&self.set_header)?,
                body: self.set_body.clone(),
            })),
            _ => Err(Error::invalid("a route blocks, mocks or changes, but only one of these", choose)),
        }
    }

    fn mock(&self, caller: &Caller) -> Result<Mock> {
        let status = self.status.unwrap_or(200);
        if !(200..=599).contains(&status) {
            return Err(Error::invalid(format!("{status} is no status"), "give one from 200 to 599"));
        }
        let (body, name) = match (&self.body, &self.body_file) {
            (Some(_), Some(_)) => {
                return Err(Error::invalid("--body and --body-file exclude each other", "give one"));
            }
            (_, Some(path)) => (
                firn_os::files::read_bounded(&firn_os::reach::file(caller, path)?, LARGEST_MOCK)?,
                path.to_string_lossy(),
            ),
            (body, None) => {
                (body.clone().unwrap_or_default().into_bytes(), self.pattern.text.as_str().into())
            }
        };
        // A page reads a response as UTF-8, however an editor saved the file.
        let has_byte_order_mark =
            matches!(body[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [0xef, 0xbb, 0xbf, ..]);
        let decoded = has_byte_order_mark.then(|| firn_core::text::decode(&body)).flatten();
        Ok(Mock { status, headers: headers(&self.header)?, body: decoded.map_or(body, String::into_bytes) }
            .typed(&name))
    }

    fn route(&self, caller: &Caller) -> Result<Route> {
        self.resource_type.as_deref().map(crate::network::require_resource_type).transpose()?;
        if self.pattern.text.starts_with("ws:")
            || self.pattern.text.starts_with("wss:")
            || self.resource_type.as_deref() == Some("websocket")
        {
            return Err(Error::invalid("route does not see WebSockets", "use firn route-socket"));
        }
        if self.times == Some(0) {
            return Err(Error::invalid("the route would be used 0 times", "give --times 1 or more"));
        }
        Ok(Route {
            method: self.method.as_deref().map(require_method).transpose()?,
            resource_type: self.resource_type.clone(),
            times: self.times,
            delay: self.delay.map(|delay| delay.0).unwrap_or_default(),
            ..Route::new(self.pattern.clone(), self.treatment(caller)?)
        })
    }
}

impl Command for AddRoute {
    const SPEC: Spec = Spec::new::<Self>("route", Needs::Nothing, Effect::Input).positional(&["pattern"]);

    fn check(&self, caller: &Caller) -> Result<()> {
        // An earlier step of a batch may yet write the file.
        self.route(caller)
            .map(drop)
            .or_else(|error| if error.code == Code::FileNotFound { Ok(()) } else { Err(error) })
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        add(self.route(context.caller)?, context).await
    }
}

arguments! {
    /// Play the server for the WebSockets that your tabs open from now on, or block or delay them.
    RouteSocket {
        /// As for route, such as /chat or ws://localhost:3000/*.
        pattern: UrlPattern,
        /// Fail them.
        #[serde(default)]
        block: bool,
        /// Send this as soon as one is open.
        #[serde(default)]
        send: Vec<String>,
        /// 'TEXT=>ANSWER': answer each message that holds the text.
        #[serde(default)]
        reply: Vec<String>,
        /// Connect to the real server after all, and only delay what comes from it.
        #[serde(default)]
        pass: bool,
        /// Wait this long before opening and before each answer.
        delay: Option<Span>,
    }
}

impl RouteSocket {
    fn route(&self) -> Result<Route> {
        let reply = |reply: &String| {
            let (text, answer) = reply
                .split_once("=>")
                .ok_or_else(|| Error::invalid("a reply has no =>", "write it like 'ping=>pong'"))?;
            Ok((text.to_owned(), answer.to_owned()))
        };
        if self.pattern.text.starts_with("http") && self.pattern.text.contains("://") {
            return Err(Error::invalid(
                "a WebSocket's URL begins with ws:// or wss://",
                "write the pattern so",
            ));
        }
        let treatment = match (self.block, self.send.is_empty() && self.reply.is_empty()) {
            (false, true) if self.pass && self.delay.is_some() => Treatment::PassSocket,
            _ if self.pass => {
                return Err(Error::invalid("--pass only delays a real socket", "give it with --delay alone"));
            }
            (true, true) => Treatment::BlockSocket,
            (true, false) => {
                return Err(Error::invalid(
                    "a blocked socket gets no messages",
                    "give --block, or --send and --reply",
                ));
            }
            (false, _) => Treatment::MockSocket {
                greetings: self.send.clone(),
                replies: self.reply.iter().map(reply).collect::<Result<_>>()?,
            },
        };
        Ok(Route {
            delay: self.delay.map(|delay| delay.0).unwrap_or_default(),
            ..Route::new(self.pattern.clone(), treatment)
        })
    }
}

impl Command for RouteSocket {
    const SPEC: Spec =
        Spec::new::<Self>("route-socket", Needs::Nothing, Effect::Input).positional(&["pattern"]);

    fn check(&self, _: &Caller) -> Result<()> {
        self.route().map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        add(self.route()?, context).await
    }
}

arguments! {
    /// List your routes, of which there can be 200, and how often each was used.
    Routes {}
}

impl Command for Routes {
    const SPEC: Spec = Spec::new::<Self>("routes", Needs::Nothing, Effect::Read);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let routes = context.tabs.conditions().routes.clone();
        let lines = routes.iter().map(|route| format!("{route} [used={}]", route.hits.get()));
        let data = routes.iter().map(|route| json!({"route": route.number, "description": route.to_string(), "used": route.hits.get()}));
        Ok(Said { text: lines_or(lines, "no routes"), data: json!({"routes": data.collect::<Vec<_>>()}) })
    }
}

arguments! {
    /// Remove a route, or all of them.
    Unroute {
        /// Its number or its pattern.
        route: Option<String>,
    }
}

impl Command for Unroute {
    const SPEC: Spec = Spec::new::<Self>("unroute", Needs::Nothing, Effect::Input).positional(&["route"]);

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let is_meant = |route: &mut Rc<Route>| {
            self.route
                .as_ref()
                .is_none_or(|given| *given == route.number.to_string() || *given == route.pattern.text)
        };
        let removed = context
            .tabs
            .change_conditions(|conditions| Ok(conditions.routes.extract_if(.., is_meant).count()))
            .await?;
        match self.route.as_ref().filter(|_| removed == 0) {
            Some(given) => Err(Error::new(
                Code::RecordNotFound,
                format!("you have no route {}", quote_short(given)),
                "list them with firn routes",
            )),
            None => Ok(Said {
                text: format!("removed {}", count(removed, "route")),
                data: json!({"removed": removed}),
            }),
        }
    }
}
