//! The one error type. A code is set where the failure happens, and decides the exit status.

use std::fmt;
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Hint;

const SEPARATOR: &str = "\nNext: ";

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Category {
    Internal,
    Usage,
    Env,
    Process,
    Browser,
    Extension,
    Target,
    Test,
    Policy,
}

impl Category {
    pub fn exit_status(self) -> u8 {
        match self {
            Self::Internal => 1,
            Self::Usage => 64,
            Self::Env => 10,
            Self::Process => 11,
            Self::Browser => 12,
            Self::Extension => 13,
            Self::Target => 14,
            Self::Test => 15,
            Self::Policy => 16,
        }
    }
}

macro_rules! codes {
    ($($category:ident: $($code:ident)*;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
        #[serde(rename_all = "SCREAMING_SNAKE_CASE")]
        pub enum Code { $($($code,)*)* }

        impl Code {
            pub const ALL: &[Code] = &[$($(Code::$code,)*)*];

            pub fn category(self) -> Category {
                match self { $($(Code::$code)|* => Category::$category,)* }
            }
        }
    };
}

codes! {
    Internal: InternalError Unhealthy;
    Usage: InvalidInput;
    Env: AutomationNotFound BrowserNotFound ConfigInvalid DaemonUnavailable DaemonVersionMismatch FileNotFound FileUnusable FlowNotFound
        NoDisplay PackMissing PortInUse ProfileBusy ProfileIncompatible ProfileNotFound ProjectNotFound RunNotFound SecretNotFound
        SetupFailed ShardsMismatch Unsupported;
    Process: Cancelled CleanupFailed RunTimedOut ServiceFailed SpawnFailed;
    Browser: BrowserLost EndpointRefused EndpointUnreachable GridFull LaunchFailed ProtocolError TabCrashed;
    Extension: ExtensionFailed ExtensionInvalid ExtensionNotFound;
    Target: ActionUnconfirmed AgentActiveTabBusy AmbiguousRef DebuggerPaused DialogOpen DownloadFailed ElementNotFound
        EmptyContent ExtractionIncomplete NavigationFailed NoActiveTab NoDialog NoSnapshotContext NotPaused NothingToKeep OptionNotFound PageChanged
        PageUnresponsive RecordNotFound RecordingState RefNotFound ScriptFailed StaleSnapshot TabNotFound TargetCovered TargetDisabled
        TargetHidden TargetMoving TargetReadonly Timeout ValueRejected WrongElement;
    Test: AssertionFailed AuthFailed BaselineDiffers EvidenceAltered TaskFailed TestFailed;
    Policy: ConfirmationDeclined ConfirmationRequired FileExists PathRefused RequestBlocked SecretRefused SideEffectRefused
        UrlRefused;
}

crate::display_as_serialized!(Category, Code);

impl Code {
    /// Whether the page is only paused, by a dialog or a breakpoint. Input that caused the pause has succeeded.
    pub fn is_hold(self) -> bool {
        matches!(self, Self::DialogOpen | Self::DebuggerPaused)
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Error {
    pub code: Code,
    /// The cause, on one line.
    pub message: String,
    /// The next step.
    #[serde(with = "crate::hint::as_text")]
    #[schemars(with = "String")]
    pub hint: Hint,
    /// Facts for programs, such as the expected and the actual value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub details: Option<Box<Value>>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self { code, message: message.into(), hint: hint.into(), details: None }
    }

    pub fn invalid(message: impl Into<String>, hint: impl Into<Hint>) -> Self {
        Self::new(Code::InvalidInput, message, hint)
    }

    pub fn internal(cause: impl fmt::Display) -> Self {
        Self::new(Code::InternalError, cause.to_string(), "report this as a bug in firn")
    }

    pub fn cancelled() -> Self {
        Self::new(Code::Cancelled, "it was interrupted", "run it again")
    }

    /// A failure to `verb` the file or folder at `path`.
    pub fn file(verb: &str, path: &Path, cause: &std::io::Error) -> Self {
        let message = format!("cannot {verb} {}: {cause}", path.display());
        match cause.kind() {
            std::io::ErrorKind::NotFound => Self::new(Code::FileNotFound, message, "check the path"),
            _ => Self::new(Code::FileUnusable, message, "check the path, its permissions and the free space"),
        }
    }

    /// Invalid input in a form. The details let the form put the cause beside the field, under its own name for that.
    pub fn in_field(field: &str, cause: &str, hint: &str) -> Self {
        Self::invalid(format!("{field} {cause}"), hint)
            .with_details(serde_json::json!({"field": field, "cause": cause}))
    }

    pub fn with_details(mut self, details: Value) -> Self {
        self.details = Some(Box::new(details));
        self
    }

    pub fn with_hint(self, hint: impl Into<Hint>) -> Self {
        Self { hint: hint.into(), ..self }
    }

    /// Packs the message and hint into a serde error, which holds only text. `carried_by` unpacks them.
    pub fn into_serde<E: serde::de::Error>(self) -> E {
        E::custom(format!("{}{SEPARATOR}{}", self.message, self.hint))
    }

    pub fn carried_by(cause: &impl serde::de::Error) -> Option<Self> {
        cause.to_string().split_once(SEPARATOR).map(|(message, hint)| Self::invalid(message, hint))
    }

    /// Says which part of a larger job failed.
    pub fn within(mut self, part: impl fmt::Display) -> Self {
        self.message = format!("{part}: {}", self.message);
        self
    }

    /// The `error` object of `--json` output.
    pub fn to_json(&self) -> Value {
        let mut json = serde_json::json!({
            "code": self.code, "category": self.code.category(), "message": self.message, "hint": self.hint.to_string(),
        });
        if let Some(details) = &self.details {
            json["details"] = (**details).clone();
        }
        json
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let line = format!("{}: {}. Next: {}", self.code, self.message.trim_end_matches('.'), self.hint);
        out.write_str(&crate::text::inert_line(&line))
    }
}

impl std::error::Error for Error {}
