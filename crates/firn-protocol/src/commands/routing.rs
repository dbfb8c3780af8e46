//! Mocking, blocking and changing what an agent's tabs request.

use firn_core::address::Address;
use firn_core::duration::Span;
use firn_core::pattern::UrlPattern;

use super::*;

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

impl Command for AddRoute {
    type Output = RouteAdded;
    const SPEC: Spec = Spec::new::<Self>("route", Needs::Nothing, Effect::Input)
        .positional(&["pattern"])
        .within_own_tabs()
        .example("/api/pay --status 503");
}

arguments! {
    /// Play the server for the WebSockets that your tabs open from now on, or block or delay them.
    RouteSocket {
        /// As for route, such as /chat or ws://localhost:3000/*.
        pattern: UrlPattern,
        /// Fail them.
        block: bool,
        /// Send this as soon as one is open.
        #[serde(default)]
        send: Vec<String>,
        /// 'TEXT=>ANSWER': answer each message that holds the text.
        #[serde(default)]
        reply: Vec<String>,
        /// Connect to the real server after all, and only delay what comes from it.
        pass: bool,
        /// Wait this long before opening and before each answer.
        delay: Option<Span>,
    }
}

impl Command for RouteSocket {
    type Output = RouteAdded;
    const SPEC: Spec = Spec::new::<Self>("route-socket", Needs::Nothing, Effect::Input)
        .positional(&["pattern"])
        .within_own_tabs()
        .example("/chat --reply 'ping=>pong'");
}

arguments! {
    /// Answer the requests of your tabs from a HAR file, by method, URL and body. On this machine any port fits.
    RouteHar {
        /// A file of up to 100 MB, with bodies.
        path: PathBuf,
        /// Only the requests that fit this pattern, as for route.
        url: Option<UrlPattern>,
        /// Send a request that the file lacks to its server, instead of failing it.
        pass: bool,
    }
}

impl Command for RouteHar {
    type Output = RouteAdded;
    const SPEC: Spec = Spec::new::<Self>("route-har", Needs::Nothing, Effect::Input)
        .positional(&["path"])
        .within_own_tabs()
        .example("shop.har --url '/api/*'");
}

arguments! {
    /// List your routes, of which there can be 200, and how often each was used.
    Routes {}
}

impl Command for Routes {
    type Output = RouteList;
    const SPEC: Spec = Spec::new::<Self>("routes", Needs::Nothing, Effect::Read).within_own_tabs();
}

arguments! {
    /// Remove a route, or all of them.
    Unroute {
        /// Its number or its pattern.
        route: Option<String>,
    }
}

impl Command for Unroute {
    type Output = RoutesRemoved;
    const SPEC: Spec = Spec::new::<Self>("unroute", Needs::Nothing, Effect::Input)
        .positional(&["route"])
        .within_own_tabs()
        .example("/api/pay");
}

results! {
    RouteAdded { route: u32, #[serde(skip)] description: String } => "{description}";
    RouteListing { route: u32, description: String, used: u32 } => "{description} [used={used}]";
    RouteList { routes: Vec<RouteListing> } => "{}", lines_or(routes, "no routes");
    RoutesRemoved { removed: usize } => "removed {}", count(*removed, "route");
}
