//! Mocking, blocking and changing what an agent's tabs request.

use std::rc::Rc;

use firn_engine::conditions::{Archive, Change, Mock, Route, RouteAction};

use super::*;
use crate::headers::headers;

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

async fn add(mut route: Route, context: &Context<'_>) -> Result<RouteAdded> {
    let adding = conditions::change_conditions(context.tabs, |conditions| {
        if conditions.routes.len() >= MOST_ROUTES {
            return Err(Error::invalid(
                format!("there are {MOST_ROUTES} routes already"),
                "remove some with firn unroute",
            ));
        }
        conditions.last_route += 1;
        route.number = conditions.last_route;
        let added = RouteAdded { route: route.number, description: route.to_string() };
        conditions.routes.push(Rc::new(route));
        Ok(added)
    });
    adding.await
}

fn treatment(given: &AddRoute, caller: &Caller) -> Result<RouteAction> {
    let mocks = given.status.is_some()
        || given.body.is_some()
        || given.body_file.is_some()
        || !given.header.is_empty();
    let changes = given.set_url.is_some()
        || given.set_method.is_some()
        || given.set_body.is_some()
        || !given.set_header.is_empty();
    let choose = "give --block, or --status and --body for a mock, or --set-… for a change, or only --delay";
    match (given.block, mocks, changes) {
        (true, false, false) => Ok(RouteAction::Block),
        (false, true, false) => mock(given, caller).map(RouteAction::Mock),
        (false, false, false) if given.delay.is_none() => {
            Err(Error::invalid("the route would do nothing", choose))
        }
        (false, false, _) => Ok(RouteAction::Pass(Change {
            url: given
                .set_url
                .as_ref()
                .map(|url| url.permitted_by(&caller.destinations, false).map(ToString::to_string))
                .transpose()?,
            method: given.set_method.as_deref().map(require_method).transpose()?,
            headers: headers(&given.set_header)?,
            body: given.set_body.clone(),
        })),
        _ => Err(Error::invalid("a route blocks, mocks or changes, but only one of these", choose)),
    }
}

fn mock(given: &AddRoute, caller: &Caller) -> Result<Mock> {
    let status = given.status.unwrap_or(200);
    if !(200..=599).contains(&status) {
        return Err(Error::invalid(format!("{status} is no status"), "give one from 200 to 599"));
    }
    let (body, name) = match (&given.body, &given.body_file) {
        (Some(_), Some(_)) => {
            return Err(Error::invalid("--body and --body-file exclude each other", "give one"));
        }
        (_, Some(path)) => (
            firn_os::files::read_bounded(&firn_os::path_policy::file(caller, path)?, LARGEST_MOCK)?,
            path.to_string_lossy(),
        ),
        (body, None) => (body.clone().unwrap_or_default().into_bytes(), given.pattern.text.as_str().into()),
    };
    // Convert to UTF-8, which is how a page reads a response, whatever encoding the file was saved in.
    let body = firn_core::text::decode_exactly(&body).map_or(body, String::into_bytes);
    Ok(Mock { status, headers: headers(&given.header)?, body }.typed(&name))
}

fn route(given: &AddRoute, caller: &Caller) -> Result<Route> {
    given.resource_type.as_deref().map(require_resource_type).transpose()?;
    if given.pattern.text.starts_with("ws:")
        || given.pattern.text.starts_with("wss:")
        || given.resource_type.as_deref() == Some("websocket")
    {
        return Err(Error::invalid("route does not see WebSockets", "use firn route-socket"));
    }
    if given.times == Some(0) {
        return Err(Error::invalid("the route would be used 0 times", "give --times 1 or more"));
    }
    Ok(Route {
        method: given.method.as_deref().map(require_method).transpose()?,
        resource_type: given.resource_type.clone(),
        times: given.times,
        delay: given.delay.map(|delay| delay.0).unwrap_or_default(),
        ..Route::new(given.pattern.clone(), treatment(given, caller)?)
    })
}

fn socket_route(given: &RouteSocket) -> Result<Route> {
    let reply = |reply: &String| {
        let (text, answer) = reply
            .split_once("=>")
            .ok_or_else(|| Error::invalid("a reply has no =>", "write it like 'ping=>pong'"))?;
        Ok((text.to_owned(), answer.to_owned()))
    };
    if given.pattern.text.starts_with("http") && given.pattern.text.contains("://") {
        return Err(Error::invalid("a WebSocket's URL begins with ws:// or wss://", "write the pattern so"));
    }
    let treatment = match (given.block, given.send.is_empty() && given.reply.is_empty()) {
        (false, true) if given.pass && given.delay.is_some() => RouteAction::PassSocket,
        _ if given.pass => {
            return Err(Error::invalid("--pass only delays a real socket", "give it with --delay alone"));
        }
        (true, true) => RouteAction::BlockSocket,
        (true, false) => {
            return Err(Error::invalid(
                "a blocked socket gets no messages",
                "give --block, or --send and --reply",
            ));
        }
        (false, _) => RouteAction::MockSocket {
            greetings: given.send.clone(),
            replies: given.reply.iter().map(reply).collect::<Result<_>>()?,
        },
    };
    Ok(Route {
        delay: given.delay.map(|delay| delay.0).unwrap_or_default(),
        ..Route::new(given.pattern.clone(), treatment)
    })
}

impl Handler for AddRoute {
    fn check(&self, caller: &Caller) -> Result<()> {
        // A missing `--body-file` is no error yet, since an earlier step of a batch may write it.
        route(self, caller)
            .map(drop)
            .or_else(|error| if error.code == Code::FileNotFound { Ok(()) } else { Err(error) })
    }

    async fn run(self, context: &Context<'_>) -> Result<RouteAdded> {
        add(route(&self, context.caller)?, context).await
    }
}

fn replay(given: &RouteHar, caller: &Caller) -> Result<Route> {
    let pattern = given.url.clone().map_or_else(|| "*".parse(), Ok)?;
    let archive = Archive::read(&firn_os::path_policy::file(caller, &given.path)?, &pattern, given.pass)?;
    Ok(Route::new(pattern, RouteAction::Replay(archive)))
}

impl Handler for RouteHar {
    fn check(&self, caller: &Caller) -> Result<()> {
        // A missing file is no error yet, since an earlier step of a batch may write it.
        replay(self, caller)
            .map(drop)
            .or_else(|error| if error.code == Code::FileNotFound { Ok(()) } else { Err(error) })
    }

    async fn run(self, context: &Context<'_>) -> Result<RouteAdded> {
        add(replay(&self, context.caller)?, context).await
    }
}

impl Handler for RouteSocket {
    fn check(&self, _: &Caller) -> Result<()> {
        socket_route(self).map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<RouteAdded> {
        add(socket_route(&self)?, context).await
    }
}

impl Handler for Routes {
    async fn run(self, context: &Context<'_>) -> Result<RouteList> {
        let routes = conditions::conditions(context.tabs).routes.clone();
        let listing = |route: &Rc<Route>| RouteListing {
            route: route.number,
            description: route.to_string(),
            used: route.hits.get(),
        };
        Ok(RouteList { routes: routes.iter().map(listing).collect() })
    }
}

impl Handler for Unroute {
    async fn run(self, context: &Context<'_>) -> Result<RoutesRemoved> {
        let is_meant = |route: &mut Rc<Route>| {
            self.route
                .as_ref()
                .is_none_or(|given| *given == route.number.to_string() || *given == route.pattern.text)
        };
        let removed = conditions::change_conditions(context.tabs, |conditions| {
            Ok(conditions.routes.extract_if(.., is_meant).count())
        })
        .await?;
        match self.route.as_ref().filter(|_| removed == 0) {
            Some(given) => Err(Error::new(
                Code::RecordNotFound,
                format!("you have no route {}", quote_short(given)),
                "list them with firn routes",
            )),
            None => Ok(RoutesRemoved { removed }),
        }
    }
}
