//! What can be asked of the daemon beside the commands of the catalog, each with its answer.

use firn_core::Result;
use firn_core::address::Origin;
use firn_core::target::Target;
use serde::{Deserialize, Serialize};

use crate::changes::Dialog;
use crate::commands::StateLoaded;
use crate::geometry::{Button, Point};
use crate::history::{Candidate, Flow};
use crate::lease::{Coverage, LeaseInfo, LeaseOptions, Login, TaskStep, Traffic};
use crate::status::{AgentListing, DaemonStatus};
use crate::wire::{Ask, Call, Reply};

/// Declares the daemon's operations, each as `Name { arguments } -> Answer;`
macro_rules! operations {
    ($($(#[$about:meta])* $name:ident { $($field:ident: $type:ty),* } -> $answer:ty;)*) => {
        /// A request to the daemon. On the wire it has the form of a `Call`, which every build understands.
        #[derive(Serialize, Deserialize)]
        #[serde(tag = "command", content = "args", rename_all = "kebab-case")]
        pub enum Operation {
            $($name($name),)*
            #[serde(untagged)]
            Command(Call),
        }

        $(
            operations!(@arguments $(#[$about])* $name $($field: $type,)*);

            impl Ask for $name {
                type Answer = $answer;

                fn operation(self) -> Operation {
                    Operation::$name(self)
                }
            }

            impl $name {
                pub fn answer(answer: $answer) -> Result<Reply> {
                    Ok(Reply { data: serde_json::json!(answer), ..Reply::default() })
                }
            }
        )*
    };
    (@arguments $(#[$about:meta])* $name:ident) => {
        $(#[$about])* #[derive(Serialize, Deserialize)] pub struct $name;
    };
    (@arguments $(#[$about:meta])* $name:ident $($field:ident: $type:ty,)+) => {
        $(#[$about])* #[derive(Serialize, Deserialize)] pub struct $name { $(pub $field: $type,)+ }
    };
}

operations! {
    /// `Stop` and `Status` must keep their form, since any other build may send them.
    Stop {} -> serde_json::Value;
    Status {} -> DaemonStatus;
    /// The profiles whose browsers do not answer.
    FrozenProfiles {} -> Vec<String>;
    /// Closes the browser of the caller's profile, unless another agent is using it.
    Vacate { purpose: String } -> ();
    /// Who has the browser of the caller's profile in use.
    ProfileUsers {} -> Users;
    /// Returns a one-time code with which firn's extension can pair.
    Pair {} -> String;
    Unpair {} -> ();
    /// Copies a site's login from the everyday Chrome into the caller's profile, if the user agrees in time.
    CopyLogin { origin: Origin, timeout_ms: Option<u64> } -> StateLoaded;
    /// Closes the tabs of the caller's agent and its sub-agents when this connection ends. True the first time.
    Hold {} -> bool;

    /// `with_values` adds the values of the flow's variables, for a replay.
    /// `tool` is the name of the tool that is to be made of it, for which reading alone is enough.
    ReadHistory { with_values: bool, tool: Option<String> } -> Flow;
    /// Drops the history up to and including the entry numbered `last_kept`. `None` empties the history.
    /// `name` is what those entries were kept as.
    MarkHistory { last_kept: Option<u64>, name: String } -> ();

    /// Notes in the history that a kept flow begins here.
    NoteReplay { name: String, parameters: Vec<(String, String)> } -> ();

    LiveAgents {} -> Vec<AgentListing>;
    LivePicture { tab: String } -> LiveView;
    /// Gives a person control of the tab and its popups. With `taken` false, hands back that tab alone.
    TakeOver { tab: String, taken: bool } -> ();
    /// Sends a person's input to a tab that has been taken over. Only a copy has an answer: the selected text.
    LiveInput { tab: String, input: Input } -> Option<String>;

    BeginLease { terms: LeaseOptions } -> LeaseInfo;
    /// Fails if the lease's browser has ended.
    CheckLease {} -> ();
    ReadTraffic { with_errors: bool } -> Traffic;
    /// What the lease's pages have loaded and executed, if its terms asked for that.
    TakeCoverage {} -> Coverage;
    /// The commands that a task has run in the lease's tabs since this was last asked.
    TakeTaskSteps {} -> Vec<TaskStep>;
    /// The cookies, and the storage of these origins.
    ExportLogin { origins: Vec<String> } -> Login;
    ImportLogin { login: Login } -> ();
    /// Values that have turned out to be secrets, to be taken out of all of the trace when it is written.
    RedactInTrace { values: Vec<String> } -> ();
    /// The kinds of storage in which an origin, which may be an extension's, holds something.
    StorageHeld { origin: String } -> Vec<String>;
    /// The elements nearest to a locator, unless it finds exactly one.
    Candidates { target: Target } -> Vec<Candidate>;
}

#[derive(Default, Serialize, Deserialize)]
pub struct Users {
    /// Those who keep the browser from being closed, such as `agent billing` and `a run`.
    pub others: Vec<String>,
    /// How many tabs the caller's own agent has in it.
    pub own_tabs: usize,
    /// Whether the daemon has a browser on the profile at all.
    pub has_browser: bool,
}

/// A person's input in the console. Points are in the page's CSS pixels.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Input {
    Move {
        at: Point,
    },
    Button {
        at: Point,
        button: Button,
        down: bool,
        clicks: u32,
    },
    Wheel {
        at: Point,
        by: Point,
    },
    Key {
        chord: String,
    },
    Text {
        text: String,
    },
    /// Gives the selection to the person, and leaves the browser's clipboard alone.
    Copy {
        cuts: bool,
    },
    Paste {
        text: String,
    },
    Dialog {
        accept: bool,
        text: Option<String>,
    },
    /// Answers the open `Picker` with an option's index or a field's value. `None` closes it.
    Choose {
        value: Option<String>,
    },
    /// Answers the `SignInRequest`.
    SignIn {
        user: String,
        password: String,
    },
    CancelSignIn,
    Navigate {
        url: String,
    },
    Back,
    Forward,
    Reload,
    /// Hands the tab back without having done what the agent asked for.
    Decline,
    #[serde(untagged)]
    Pick(PickInput),
}

/// What a person does in the list of the elements that they have pointed at.
#[derive(Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum PickInput {
    Note { id: u32, text: String },
    Unpick { id: u32 },
    Done,
    Cancel,
}

/// That list.
#[derive(Serialize, Deserialize)]
pub struct PickList {
    pub prompt: Option<String>,
    pub picks: Vec<ListedPick>,
}

#[derive(Serialize, Deserialize)]
pub struct ListedPick {
    pub id: u32,
    pub label: String,
    pub note: String,
}

#[derive(Serialize, Deserialize)]
pub struct LiveView {
    /// The screenshot in base64. `None` if the page cannot draw.
    pub jpeg: Option<String>,
    /// The picture's pixels for each CSS pixel.
    pub scale: f64,
    pub url: String,
    /// The address of a page that is on its way.
    pub loading: Option<String>,
    pub dialog: Option<Dialog>,
    /// Tells a dialog from an earlier one with the same text.
    pub dialog_number: u64,
    /// The text that a prompt's field begins with.
    pub default_text: String,
    pub picker: Option<Picker>,
    pub sign_in: Option<SignInRequest>,
    pub taken_over: bool,
    /// Whether the agent records the tab in a way that a takeover cannot pause, as a video does.
    pub is_filmed: bool,
    /// Set while the agent waits for a person to point.
    pub picking: Option<PickList>,
}

/// The list of a `<select>`, or the picker of a date, time or colour field. The browser draws these outside the page.
#[derive(Clone, Serialize, Deserialize)]
pub struct Picker {
    /// `select`, or the field's type.
    pub kind: String,
    /// The chosen option's index, or the field's value.
    pub value: String,
    pub options: Vec<PickerOption>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PickerOption {
    pub index: usize,
    pub label: String,
    /// The label of its `<optgroup>`, or else empty.
    pub group: String,
    pub disabled: bool,
}

/// An HTTP authentication challenge that a person can answer.
#[derive(Serialize, Deserialize)]
pub struct SignInRequest {
    pub origin: String,
    /// Whether the server has refused the person's last answer.
    pub was_refused: bool,
    /// How many the person has answered or cancelled before it.
    pub number: u64,
}
