//! A browser and its tabs as events report them, with a queue and deadlines for the calls to each. It knows no feature.

mod browser;
mod calls;
mod events;
mod feature;
mod frames;
mod loading;
mod network;
mod refs;
mod remote;
mod script;
mod session;
mod shared_browser;
mod tab;
mod tab_set;
mod takeover;
mod targets;

pub use browser::Browser;
pub(crate) use browser::protocol_error;
pub(crate) use calls::{CallTimeout, page_changed};
pub use feature::Slots;
pub(crate) use feature::{Feature, HookFuture};
pub(crate) use frames::{Document, FRAME_LIMIT, Phase};
pub(crate) use loading::RESOURCE_WAIT;
pub(crate) use refs::Referent;
pub(crate) use remote::heartbeat;
pub(crate) use script::{ElementSummary, PageReport, SOCKET_BINDING, WORLD, answer_by_now, lone_function};
pub(crate) use session::{Kind, TargetSession};
pub use tab::Tab;
pub(crate) use tab::{OpenDialog, State};
pub use tab_set::{Listener, TabSet, TemporaryTabs};
pub(crate) use targets::SideSession;
