//! Watching an agent's tab live, and letting a person take it over.

mod clipboard;
mod pickers;

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::address::Address;
use firn_core::detail::END_OF_HISTORY;
use firn_core::proxy::Credentials;
use firn_core::{Code, Error, Progress, Result, redact};
use firn_protocol::operations::{Input, LiveView};
use tokio::time::timeout;

use crate::asking::{self, Answer};
use crate::conditions::sign_in;
use crate::dialogs::DialogAnswer;
use crate::navigation::{self, Destination};
use crate::page::Tab;
use crate::{capture, conditions, dialogs, input, pick, pictures};

const PATIENCE: Duration = Duration::from_secs(3);

/// Undoes what the agent has left held down, and has firn hear of HTTP authentication challenges, which would otherwise
/// block the tab unseen. It sends only what differs, and so costs nothing after the first input.
async fn prepare_for_person(tab: &Tab) {
    input::forget_held_keys(tab);
    let replies = conditions::apply_conditions(tab);
    if !replies.is_empty() {
        _ = conditions::confirm(replies).await;
        // The browser answers before the page has its new URL loaders, and input would overtake those.
        tab.answers_within(&tab.session, PATIENCE).await;
    }
}

/// Skips the tab's command queue, so the agent is not held up. A page that cannot draw gives no picture.
pub async fn live_picture(tab: &Rc<Tab>) -> LiveView {
    let picker = pickers::open_picker(tab).await;
    let picture = async {
        let _turn = pictures::capture_turn(tab).await;
        let metrics = tab.session.call(cdp::page::metrics()).await?;
        let shot = tab.session.call(cdp::page::screenshot(Some(("jpeg", 70)), None, false)).await;
        shot.map(|shot| (Some(shot.data), metrics))
    };
    let taken = if tab.is_held() { None } else { timeout(PATIENCE, picture).await.ok().and_then(Result::ok) };
    let (jpeg, metrics) = taken.unwrap_or_default();
    let scale = tab.owner().and_then(|owner| conditions::conditions(&owner).emulation.pixel_ratio());
    let own_scale = Some(metrics.layout_viewport.client_width / metrics.css_layout_viewport.client_width)
        .filter(|scale| scale.is_finite());
    let zoom = metrics.css_visual_viewport.scale.unwrap_or(1.0);
    let scale = scale.or(own_scale).unwrap_or(1.0) * zoom;
    LiveView {
        jpeg,
        scale,
        url: tab.url(),
        loading: tab.state().frames.awaited_url().map(|url| redact::text(&url).into_owned()),
        dialog: tab.dialog(),
        dialog_number: dialogs::opened(tab),
        is_filmed: capture::is_under_way(tab),
        default_text: tab.state().dialog.as_ref().map(|open| open.default_text.clone()).unwrap_or_default(),
        picker,
        sign_in: sign_in::open_request(tab),
        taken_over: tab.is_taken(),
        picking: pick::list_of(tab),
    }
}

pub async fn take_input(tab: &Rc<Tab>, input: Input) -> Result<Option<String>> {
    let is_pointing = matches!(
        input,
        Input::Move { .. } | Input::Button { .. } | Input::Wheel { .. } | Input::Dialog { .. }
    );
    let may_point = is_pointing && pick::list_of(tab).is_some();
    if !(tab.is_taken() || may_point || matches!(input, Input::Pick(_))) {
        // The pointer goes on moving for a moment after a pick or a takeover has ended.
        let refusal = || Error::invalid("the tab is the agent's", "take it over first");
        return matches!(input, Input::Move { .. }).then_some(None).ok_or_else(refusal);
    }
    let progress = &Progress::new(None, PATIENCE);
    if tab.is_taken() && !tab.is_held() {
        prepare_for_person(tab).await;
    }
    if !matches!(input, Input::Move { .. }) {
        tab.bring_forward();
    }
    // As in the browser itself, a press beside an open picker only closes it.
    if matches!(input, Input::Button { down: true, .. }) && pickers::open_picker(tab).await.is_some() {
        return pickers::choose(tab, None, progress).await.map(|()| None);
    }
    let outcome = match input {
        Input::Pick(input) => {
            pick::take_input(tab, input);
            Ok(())
        }
        Input::Decline => {
            asking::answer(tab, Answer::Declined);
            Ok(())
        }
        Input::Move { at } => input::send_move(tab, at, progress).await,
        Input::Button { at, button, down, clicks } => {
            input::dispatch(
                tab,
                vec![input::move_event(tab, at), input::button_event(tab, button, down, clicks)],
                progress,
            )
            .await
        }
        Input::Wheel { at, by } => {
            input::dispatch(tab, vec![cdp::input::wheel(at.into(), by.into())], progress).await
        }
        Input::Key { chord } => input::send_chord(tab, &chord.parse()?, progress).await,
        Input::Text { text } if text.chars().count() == 1 => {
            input::send_keystrokes(tab, &text, progress).await
        }
        Input::Text { text } => input::insert_text(tab, &text, progress).await,
        Input::Paste { text } => clipboard::paste(tab, &text, progress).await,
        Input::Choose { value } => pickers::choose(tab, value, progress).await,
        Input::SignIn { user, password } => {
            match sign_in::answer(tab, Some(Credentials { user, password })) {
                true => navigation::begin(tab, Destination::Reload, progress).await,
                false => Ok(()),
            }
        }
        Input::CancelSignIn => {
            sign_in::answer(tab, None);
            Ok(())
        }
        Input::Copy { cuts } => return clipboard::copy(tab, cuts, progress).await,
        Input::Navigate { url } => {
            navigation::begin(tab, Destination::Url(&web_address(&url)?), progress).await
        }
        Input::Back => navigation::begin(tab, Destination::Back, progress).await,
        Input::Forward => navigation::begin(tab, Destination::Forward, progress).await,
        Input::Reload => navigation::begin(tab, Destination::Reload, progress).await,
        Input::Dialog { accept, text } => {
            dialogs::close_dialog(tab, &DialogAnswer { accept, text }).await.map(drop)
        }
    };
    // A dialog, another page or the tab's end is the input's effect, which the next picture shows.
    match outcome {
        Err(error) if error.detail(END_OF_HISTORY).is_some() => Ok(None),
        Err(error)
            if !error.code.is_hold() && !matches!(error.code, Code::PageChanged | Code::TabNotFound) =>
        {
            Err(error)
        }
        _ => Ok(None),
    }
}

/// A console's page names no file, so only a web address is taken.
fn web_address(written: &str) -> Result<url::Url> {
    let refusal = |cause: &str| {
        Error::invalid(format!("the address {cause}"), "give all of it, such as https://example.com")
    };
    if written.contains(redact::MARK) {
        return Err(refusal("has a part that is hidden"));
    }
    let url =
        written.trim().parse::<Address>().ok().and_then(|address| address.as_str().parse::<url::Url>().ok());
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .ok_or_else(|| refusal("is not that of a web page"))
}
