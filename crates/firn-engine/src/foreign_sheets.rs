//! Gives the page script the text of style sheets from other origins, which no script may read. Without their rules it
//! cannot tell what a change has restyled, and walks the whole page each time.

use std::rc::Rc;

use firn_chromium::Session;
use firn_chromium::events::Event;
use serde_json::json;

use crate::logs::{self, Side};
use crate::page::{Feature, PageReport, Tab};

pub(crate) struct Hooks;

impl Feature for Hooks {
    fn on_event(&self, tab: &Rc<Tab>, session: &Session, event: &mut Event) {
        let (Some(PageReport::UnreadableSheet(url)), Event::BindingCalled(call)) =
            (PageReport::of(event), &*event)
        else {
            return;
        };
        let document = tab.state().frames.document_in(session, call.execution_context_id);
        let is_sheet = |request: &&logs::Request| request.kind == "stylesheet" && request.url == url;
        let request = logs::logs_of(tab).requests.iter().rfind(is_sheet).cloned();
        let (Some(document), Some(request), tab) = (document, request, tab.clone()) else { return };
        tokio::task::spawn_local(async move {
            if let Some(Ok(body)) = logs::content(&tab, &request, Side::Response).await {
                document.tell("copySheet", &json!([request.url, String::from_utf8_lossy(&body)]));
            }
        });
    }
}
