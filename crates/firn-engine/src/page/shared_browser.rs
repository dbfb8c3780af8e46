//! Sharing a browser that has tabs of its own. Those are only listed, until an agent asks for one.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use firn_chromium::cdp;
use firn_chromium::events::TargetInfo;
use firn_core::caller::Caller;
use firn_core::text::shorten;
use firn_core::{Result, redact};
use firn_protocol::commands::TabListing;

use super::browser::Browser;
use super::tab::{EndReason, Tab, next_tab_id};
use super::tab_set::TabSet;

#[derive(Default)]
pub(crate) struct ForeignTabs(RefCell<Vec<ForeignTab>>);

struct ForeignTab {
    target: TargetInfo,
    /// The tab's id, assigned when it is first listed.
    id: OnceCell<String>,
}

impl ForeignTabs {
    pub fn update(&self, target: TargetInfo) {
        let all = &mut *self.0.borrow_mut();
        all.iter_mut()
            .filter(|other| other.target.target_id == target.target_id)
            .for_each(|other| other.target = target.clone());
    }

    pub fn remove(&self, target_id: &str) {
        self.0.borrow_mut().retain(|other| other.target.target_id != target_id);
    }

    /// The id under which the target was listed.
    pub fn id_of(&self, target_id: &str) -> Option<String> {
        self.0.borrow().iter().find(|other| other.target.target_id == target_id)?.id.get().cloned()
    }
}

impl Browser {
    pub(crate) fn on_target(&self, target: TargetInfo) {
        let user = match target.r#type.as_str() {
            // A page that a person opens from a borrowed tab stays theirs.
            "page" => self.opener_of(&target).filter(|opener| !opener.is_borrowed.get() || opener.is_busy()),
            _ => self.user_of_worker(&target),
        };
        if let Some(user) = user {
            // The target does not wait for the debugger, so its first request may come before its session does.
            user.add_request_source(&target.target_id);
            self.root.send(cdp::target::attach(&target.target_id));
        } else if target.r#type == "page" && target.subtype.is_empty() {
            self.others.remove(&target.target_id);
            self.others.0.borrow_mut().push(ForeignTab { target, id: OnceCell::new() });
        }
    }

    /// The tabs that no agent has.
    pub fn unclaimed_tabs(&self) -> Vec<TabListing> {
        let is_free = |ForeignTab { target, id }: &&ForeignTab| {
            let may_be_ours =
                self.creating.get() > 0 && id.get().is_none() && matches!(&*target.url, "" | "about:blank");
            !may_be_ours
                && !target.url.starts_with("devtools:")
                && self.find_tab(|tab| tab.target_id == target.target_id).is_none()
        };
        let describe = |other: &ForeignTab| TabListing {
            page_id: other.id.get_or_init(next_tab_id).clone(),
            url: redact::text(&other.target.url).into_owned(),
            title: shorten(&redact::text(&other.target.title), 200).into_owned(),
            foreign: true,
            ..TabListing::default()
        };
        self.others.0.borrow().iter().filter(is_free).map(describe).collect()
    }
}

impl TabSet {
    /// Takes in the tab with this id, if it is one that no agent has.
    pub async fn borrow_tab(self: &Rc<Self>, browser: &Rc<Browser>, id: &str, caller: &Caller) -> Result<()> {
        let is_web = |url: &str| {
            ["http:", "https:", "about:", "chrome-extension:", "chrome://new"]
                .iter()
                .any(|scheme| url.starts_with(scheme))
        };
        // A page that is not on the web, such as `file:` or `chrome:`, can lead to any local file.
        if browser
            .others
            .0
            .borrow()
            .iter()
            .any(|other| other.id.get().is_some_and(|its| its == id) && !is_web(&other.target.url))
        {
            firn_os::path_policy::require_file_pages(caller)?;
        }
        let (set, browser, id) = (self.clone(), browser.clone(), id.to_owned());
        // A task of its own, so that a cancelled command leaves no tab without an owner.
        let borrowing = tokio::task::spawn_local(async move {
            let _one_at_a_time = browser.lending.lock().await;
            let is_it = |other: &&ForeignTab| other.id.get() == Some(&id);
            let target_id =
                browser.others.0.borrow().iter().find(is_it).map(|other| other.target.target_id.clone());
            let own = |target_id: &String| browser.find_tab(|tab| tab.target_id == *target_id);
            let Some(target_id) = target_id.filter(|target_id| own(target_id).is_none()) else {
                return Ok(());
            };
            browser.call(cdp::target::attach(&target_id)).await?;
            if let Some(tab) = own(&target_id) {
                set.adopt(&tab);
                tab.announced.set(true);
                // The tab may hang, so it is not waited for.
                browser.features().for_each(|feature| drop(feature.on_adopted(&tab)));
            }
            Ok(())
        });
        borrowing.await.map_err(firn_core::Error::internal)?
    }
}

impl Tab {
    /// Closes the tab, unless it was only borrowed.
    pub(crate) async fn give_up(&self) {
        if !self.is_borrowed.get() {
            return self.close().await;
        }
        self.announced.set(false);
        self.end(EndReason::Closed);
        _ = self.browser.call(cdp::target::detach(self.session.id())).await;
    }
}
