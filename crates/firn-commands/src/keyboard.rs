//! Keys, which go to whatever has the focus.

use firn_core::Result;
use firn_core::spec::Spec;
use firn_core::wire::Caller;
use firn_engine::actions::Action;
use firn_engine::input::{Chord, Key};

use crate::command::{Command, Context, Output, arguments};

arguments! {
    /// Type text key by key into what has the focus.
    Type {
        /// The text.
        text: String,
        /// Then press Enter.
        #[serde(default)]
        submit: bool,
    }
}

impl Command for Type {
    const SPEC: Spec = Spec::action::<Self>("type").positional(&["text"]);

    fn check(&self, _: &Caller) -> Result<()> {
        if self.text.is_empty() {
            Err(firn_core::Error::invalid("there is no text to type", "to empty a field, use fill"))
        } else {
            Ok(())
        }
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let steps = async |action: &Action<'_>| {
            let typed = action.type_text(&self.text).await;
            if self.submit { action.submit(typed).await } else { typed }
        };
        context.act(steps).await
    }
}

arguments! {
    /// Press and release a key or a combination.
    Press {
        /// Such as Enter, ArrowDown, a or Control+A.
        key: String,
    }
}

impl Command for Press {
    const SPEC: Spec = Spec::action::<Self>("press").positional(&["key"]);

    fn check(&self, _: &Caller) -> Result<()> {
        self.key.parse::<Chord>().map(drop)
    }

    async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
        let chord = self.key.parse()?;
        context.act(async |action| action.press(&chord).await).await
    }
}

macro_rules! half_press {
    ($(#[$meta:meta])* $type:ident, $name:literal, $down:literal) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// One key, such as Shift.
                key: String,
            }
        }

        impl Command for $type {
            const SPEC: Spec = Spec::action::<Self>($name).positional(&["key"]);

            fn check(&self, _: &Caller) -> Result<()> {
                self.key.parse::<Key>().map(drop)
            }

            async fn run(self, context: &Context<'_>) -> Result<impl Output + 'static> {
                context.act(async |action| action.hold_key(&self.key, $down).await).await
            }
        }
    };
}

half_press!(
    /// Hold a key down, also for later clicks.
    KeyDown, "key-down", true
);
half_press!(
    /// Release a held key.
    KeyUp, "key-up", false
);
