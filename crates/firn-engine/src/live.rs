//! Watching an agent's tab live, and letting a person take it over.

use std::rc::Rc;
use std::time::Duration;

use firn_chromium::cdp;
use firn_core::{Code, Error, Progress, Result};
use firn_protocol::operations::{Input, LiveView};
use tokio::time::timeout;

use crate::asking::{self, Answer};
use crate::dialogs::DialogAnswer;
use crate::page::Tab;
use crate::{conditions, dialogs, input, pick};

const PATIENCE: Duration = Duration::from_secs(3);

/// Skips the tab's command queue, so the agent is not held up. A page that cannot draw gives no picture.
pub async fn live_picture(tab: &Tab) -> LiveView {
    let picture = async {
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
        dialog: tab.dialog(),
        taken_over: tab.is_taken(),
        picking: pick::list_of(tab),
    }
}

pub async fn take_input(tab: &Rc<Tab>, input: Input) -> Result<()> {
    let may_point = !matches!(input, Input::Key { .. } | Input::Text { .. }) && pick::list_of(tab).is_some();
    if !(tab.is_taken() || may_point || matches!(input, Input::Pick(_))) {
        // The pointer goes on moving for a moment after a pick or a takeover has ended.
        let refusal = || Error::invalid("the tab is the agent's", "take it over first");
        return matches!(input, Input::Move { .. }).then_some(()).ok_or_else(refusal);
    }
    let progress = &Progress::new(None, PATIENCE);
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
        Input::Dialog { accept, text } => {
            dialogs::close_dialog(tab, &DialogAnswer { accept, text }).await.map(drop)
        }
    };
    // A dialog, another page or the tab's end is the input's effect, which the next picture shows.
    outcome.or_else(|error| {
        if error.code.is_hold() || matches!(error.code, Code::PageChanged | Code::TabNotFound) {
            Ok(())
        } else {
            Err(error)
        }
    })
}
