//! Tools and their answers. A tool's arguments are a struct, from which its schema comes.

use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use firn_core::{Error, Result};
use serde_json::{Value, json};

use crate::session::ToolCall;

/// The largest image, in bytes, that most model APIs accept.
pub(crate) const LARGEST_IMAGE: u64 = 3_500_000;

/// Declares `TOOLS`, and a struct for each tool's arguments: `Struct as "name", Access { fields } => handler;`
/// The comments become the descriptions. The first literal is how the fields' names are spelled.
#[macro_export]
macro_rules! tools {
    ($case:literal; $($(#[$about:meta])* $type:ident as $name:literal, $access:ident {
        $($(#[$help:meta])* $field:ident: $kind:ty),* $(,)?
    } => $run:expr;)*) => {
        $(
            $(#[$about])*
            #[derive(serde::Deserialize, schemars::JsonSchema)]
            #[serde(rename_all = $case)]
            struct $type { $($(#[$help])* $field: $kind),* }
        )*

        pub(crate) const TOOLS: &[$crate::Tool] = &[$($crate::Tool {
            name: $name,
            access: $crate::Access::$access,
            schema: $crate::schema_of::<$type>,
            run: |tool, given| {
                let run: fn(&$crate::ToolCall, $type) -> firn_core::Result<$crate::Answer> = $run;
                Ok(run(tool, $crate::read_arguments(given)?))
            },
        }),*];
    };
}

/// A flag, which is off unless it is given.
pub type Flag = Option<bool>;

pub fn is_on(flag: Flag) -> bool {
    flag == Some(true)
}

/// Declares parameters that several tools share, each with its description.
#[macro_export]
macro_rules! parameters {
    ($($(#[$about:meta])* $name:ident($type:ty);)*) => {$(
        $(#[$about])*
        #[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
        pub(crate) struct $name(pub $type);
    )*};
}

/// Declares parameters that are one of some words.
#[macro_export]
macro_rules! choices {
    ($($(#[$about:meta])* $name:ident $variants:tt)*) => {$(
        $(#[$about])*
        #[derive(Clone, Copy, PartialEq, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
        #[serde(rename_all = "kebab-case")]
        pub(crate) enum $name $variants

        firn_core::display_as_serialized!($name);
    )*};
}

pub struct ToolSet {
    /// The set's name in `--tools`.
    pub name: &'static str,
    pub families: &'static [&'static [Tool]],
    pub instructions: &'static str,
    /// The text of a call that failed. The flag says whether its arguments could not be read.
    pub describe_failure: fn(&Error, bool) -> String,
    /// Whether its clients may also use the folder for temporary files.
    pub permits_temporary_files: bool,
}

impl ToolSet {
    pub const fn new(
        name: &'static str,
        families: &'static [&'static [Tool]],
        instructions: &'static str,
    ) -> Self {
        Self {
            name,
            families,
            instructions,
            describe_failure: |error, _| {
                error.lines().into_iter().chain([error.to_string()]).collect::<Vec<_>>().join("\n")
            },
            permits_temporary_files: false,
        }
    }

    pub(crate) fn tools(&self) -> impl Iterator<Item = &'static Tool> {
        self.families.iter().copied().flatten()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Reads,
    /// The tool changes something, and destroys nothing.
    Changes,
    /// The tool may do whatever a page's button does, including destructive things.
    Acts,
}

pub struct Tool {
    pub name: &'static str,
    pub access: Access,
    pub schema: fn() -> Value,
    /// Runs the tool. The outer error means that the arguments could not be parsed.
    pub run: fn(&ToolCall, Value) -> Result<Result<Answer>>,
}

#[derive(Default)]
pub struct Answer {
    pub text: String,
    /// An image's media type, and its content in base64.
    pub image: Option<(&'static str, String)>,
    pub is_error: bool,
}

impl<T: Into<String>> From<T> for Answer {
    fn from(text: T) -> Self {
        Self { text: text.into(), ..Self::default() }
    }
}

impl Answer {
    pub fn with_image(self, path: &Path) -> Result<Self> {
        Ok(self.with_image_of(&firn_os::files::read_bounded(path, LARGEST_IMAGE)?))
    }

    pub fn with_image_of(self, bytes: &[u8]) -> Self {
        let media_type = match bytes {
            [0xff, 0xd8, ..] => "image/jpeg",
            [b'R', b'I', b'F', b'F', ..] => "image/webp",
            _ => "image/png",
        };
        Self { image: Some((media_type, BASE64_STANDARD.encode(bytes))), ..self }
    }

    pub fn result(self) -> Value {
        let image = self
            .image
            .map(|(media_type, data)| json!({"type": "image", "mimeType": media_type, "data": data}));
        let content: Vec<_> = [json!({"type": "text", "text": self.text})].into_iter().chain(image).collect();
        json!({"content": content, "isError": self.is_error})
    }
}

impl Tool {
    /// The entry in `tools/list`. Annotations that equal MCP's defaults are left out, except `readOnlyHint`.
    pub fn listing(&self, prefix: &str) -> Value {
        let mut hints = json!({"readOnlyHint": self.access == Access::Reads});
        if self.access == Access::Changes {
            hints["destructiveHint"] = false.into();
        }
        let mut schema = (self.schema)();
        let about = schema.as_object_mut().and_then(|schema| schema.shift_remove("description"));
        json!({"name": format!("{prefix}{}", self.name), "description": about, "inputSchema": schema, "annotations": hints})
    }
}
