//! Answers each paused request and each HTTP authentication challenge, as the conditions say.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::events::{AuthRequired, RequestInfo, RequestPaused, header_in};
use firn_chromium::{Command, Failure, Refusal, Session, cdp};
use firn_core::address::Origin;
use firn_core::redact;
use firn_core::text::shorten;
use firn_protocol::Notice;

use super::routes::{Change, Header, Mock, Route, RouteAction};
use super::sessions::of_tab;
use super::{conditions, sign_in};
use crate::logs::Note;
use crate::page::Tab;
use crate::{logs, prompts, secrets};

const REMEMBERED_CHALLENGES: usize = 200;

fn header<'a>(request: &'a RequestInfo, name: &str) -> Option<&'a str> {
    header_in(&request.headers, name)
}

/// Answers with the mock, adding CORS headers that allow the page unless the mock sets its own.
fn fulfil(mock: &Mock, RequestPaused { request_id, request, .. }: &RequestPaused) -> Command {
    let allowances = [
        ("Access-Control-Allow-Origin", header(request, "origin")),
        ("Access-Control-Allow-Credentials", header(request, "origin").map(|_| "true")),
        ("Access-Control-Allow-Methods", header(request, "access-control-request-method")),
        ("Access-Control-Allow-Headers", header(request, "access-control-request-headers")),
    ];
    let lacks = |name: &str| !mock.headers.iter().any(|header| header.name.eq_ignore_ascii_case(name));
    let allowances = allowances
        .into_iter()
        .filter(|(name, _)| lacks(name))
        .filter_map(|(name, value)| Some((name, value?)));
    let headers =
        mock.headers.iter().map(|header| (header.name.as_str(), header.value.as_str())).chain(allowances);
    cdp::fetch::fulfil(request_id, mock.status, headers.collect(), &mock.body)
}

fn pass(change: &Change, extra: &[Header], paused: &RequestPaused) -> Command {
    let headers = (!extra.is_empty() || !change.headers.is_empty()).then(|| {
        let mut headers = paused.request.headers.clone();
        for Header { name, value } in extra.iter().chain(&change.headers) {
            headers.retain(|other, _| !other.eq_ignore_ascii_case(name));
            headers.extend((!value.is_empty()).then(|| (name.clone(), value.clone())));
        }
        headers
    });
    let Change { url, method, body, .. } = change;
    cdp::fetch::pass_changed(&paused.request_id, url.as_deref(), method.as_deref(), headers, body.as_deref())
}

/// The route for the request, and the headers for the origin that it goes to.
fn treatment_of(
    tab: &Tab,
    request: &RequestInfo,
    method: &str,
    resource_type: &str,
) -> (Option<Rc<Route>>, Vec<Header>) {
    let Some(owner) = tab.owner() else { return (None, Vec::new()) };
    let conditions = conditions(&owner);
    let route = conditions.routes.iter().rfind(|route| route.fits(&request.url, method, resource_type));
    let url = match route.map(|route| &route.treatment) {
        Some(RouteAction::Pass(Change { url: Some(url), .. })) => url,
        _ => &request.url,
    };
    let origin = Origin::of(url).map(|origin| origin.0);
    let extra = conditions.headers.iter().filter(|(wanted, header)| match wanted {
        Some(_) => *wanted == origin,
        None => header.is_credential() && secrets::has_named(&owner, url),
    });
    (route.cloned(), extra.map(|(_, header)| header.clone()).collect())
}

pub(crate) fn on_request(tab: &Tab, session: &Session, paused: RequestPaused) {
    let request = &paused.request;
    let asked_method =
        header(request, "access-control-request-method").filter(|_| request.method == "OPTIONS");
    let (route, extra) =
        treatment_of(tab, request, asked_method.unwrap_or(&request.method), &paused.resource_type);
    let mut is_replayed = false;
    let command = match route.as_ref().map(|route| &route.treatment) {
        Some(RouteAction::Mock(_) | RouteAction::Block | RouteAction::Replay(_))
            if asked_method.is_some() =>
        {
            fulfil(&Mock { status: 204, headers: Vec::new(), body: Vec::new() }, &paused)
        }
        Some(RouteAction::Block) => cdp::fetch::block(&paused.request_id),
        Some(RouteAction::Mock(mock)) => fulfil(mock, &paused),
        Some(RouteAction::Replay(archive)) => {
            let answer = archive.answer(&request.method, &request.url, request.post_data.as_deref());
            is_replayed = answer.is_some();
            match answer {
                Some(mock) => fulfil(&mock, &paused),
                None if archive.passes_others => pass(&Change::default(), &extra, &paused),
                None => {
                    let request = format!("{} {}", request.method, shorten(&redact::text(&request.url), 300));
                    let is_icon =
                        paused.resource_type == "Other" && paused.request.url.ends_with("/favicon.ico");
                    tab.owner()
                        .filter(|_| !is_icon)
                        .inspect(|owner| owner.notify(Notice::NotRecorded { request }));
                    cdp::fetch::fail(&paused.request_id)
                }
            }
        }
        Some(RouteAction::Serve(serve)) => {
            fulfil(&serve(url::Url::parse(&request.url).as_ref().map_or("", url::Url::path)), &paused)
        }
        Some(RouteAction::Pass(change)) if asked_method.is_none() => pass(change, &extra, &paused),
        Some(RouteAction::Pass(change)) => {
            pass(&Change { url: change.url.clone(), ..Change::default() }, &[], &paused)
        }
        _ => pass(&Change::default(), &extra, &paused),
    };

    let Some(route) = route.filter(|_| asked_method.is_none()) else {
        return session.send(command);
    };
    route.hits.set(route.hits.get() + 1);
    let is_mocked = is_replayed || matches!(route.treatment, RouteAction::Mock(_) | RouteAction::Serve(_));
    logs::cell(tab)
        .borrow_mut()
        .note(&paused.network_id, Note::Routed { route: route.label(), url: request.url.clone(), is_mocked });
    let (session, owner) = (session.clone(), tab.owner());
    tokio::task::spawn_local(async move {
        if route.delay > Duration::ZERO {
            tokio::time::sleep(route.delay).await;
        }
        // A request that is never answered would hang its page.
        if let Err(Failure::Refused(Refusal { message: cause, .. })) = session.call(command).await
            && session.call(cdp::fetch::fail(&paused.request_id)).await.is_ok()
        {
            owner.inspect(|owner| owner.notify(Notice::RouteFailed { route: route.number, cause }));
        }
    });
}

/// Credentials go only to the origin or the proxy that they are for, and only once for each request.
pub(crate) fn on_challenge(tab: &Rc<Tab>, session: &Session, required: &AuthRequired) {
    let challenge = &required.auth_challenge;
    let origin = Origin::of(&challenge.origin).filter(|_| challenge.source != "Proxy").map(|origin| origin.0);
    let credentials = match (&origin, challenge.source.as_str()) {
        (_, "Proxy") => tab.browser.proxy.as_ref().and_then(|proxy| proxy.credentials.clone()),
        (Some(origin), _) => {
            sign_in::given_for(tab, origin).or_else(|| conditions(&*tab.owner()?).logins.get(origin).cloned())
        }
        (None, _) => None,
    };
    let key = format!("{} {}", challenge.source, required.request_id);
    let answered = &mut *of_tab(tab).challenges.borrow_mut();
    let is_repeat = answered.contains(&key);
    answered.push_front(key);
    answered.truncate(REMEMBERED_CHALLENGES);
    let request = &required.request_id;
    let is_page = required.resource_type == "Document" && required.frame_id == tab.target_id;
    let answer = match credentials {
        Some(given) if !is_repeat => cdp::fetch::authenticate(request, &given),
        // The console asks the person who has the tab.
        _ if tab.is_taken()
            && !is_page
            && let Some(origin) = origin =>
        {
            return sign_in::hold(tab, session, request, origin);
        }
        _ if tab.is_taken() && !tab.browser.is_headful() => cdp::fetch::cancel_challenge(request),
        Some(_) => {
            tab.owner().inspect(|owner| {
                let proxy = tab.browser.proxy.as_ref().filter(|_| challenge.source == "Proxy");
                owner.notify(Notice::CredentialsRefused {
                    server: proxy.map_or(&challenge.origin, |proxy| &proxy.server).clone(),
                })
            });
            cdp::fetch::cancel_challenge(request)
        }
        None if tab.browser.is_headful() => cdp::fetch::prompt_for_challenge(request),
        None => {
            prompts::tell_sign_in(tab, &challenge.origin);
            cdp::fetch::cancel_challenge(request)
        }
    };
    session.send(answer);
}
