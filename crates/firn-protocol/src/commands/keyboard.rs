//! Keys, which go to whatever has the focus.

use super::*;
use crate::history::{FOCUSED_BY_PERSON, RecordedElement, submitting};

arguments! {
    /// Type text key by key into what has the focus.
    Type {
        /// The text.
        text: String,
        /// Then press Enter.
        submit: bool,
    }
}

impl Command for Type {
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("type").positional(&["text"]).example(r#""brass lamp" --submit"#);

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        [step!(Type { value: recording.entered(None, &self.text) })]
            .into_iter()
            .chain(submitting(self.submit))
            .collect()
    }

    fn check(&self, _: &Caller) -> Result<()> {
        if self.text.is_empty() {
            Err(firn_core::Error::invalid("there is no text to type", "to empty a field, use fill"))
        } else {
            Ok(())
        }
    }
}

arguments! {
    /// Press and release a key or a combination.
    Press {
        /// Such as Enter, ArrowDown, a or ControlOrMeta+A.
        key: String,
    }
}

impl Command for Press {
    type Output = Acted;
    const SPEC: Spec = Spec::action::<Self>("press").positional(&["key"]).example("ControlOrMeta+A");

    fn steps(&self, recording: &mut Recording) -> Vec<Step> {
        let is_character = self.key.strip_prefix("Shift+").unwrap_or(&self.key).chars().count() == 1;
        if is_character && recording.found.values().any(|field| field.is_secret) {
            return recording.omit(Omission::PasswordKey);
        }
        let focused = recording.found.get(FOCUSED_BY_PERSON).map(RecordedElement::written);
        let locator = focused.map(|locator| locator.unwrap_or_else(|| recording.omit(Omission::NoLocator)));
        vec![step!(Press { key: &self.key, locator: locator })]
    }
}

macro_rules! half_press {
    ($(#[$meta:meta])* $type:ident, $name:literal) => {
        arguments! {
            $(#[$meta])*
            $type {
                /// One key, such as Shift.
                key: String,
            }
        }

        impl Command for $type {
            type Output = Acted;
            const SPEC: Spec = Spec::action::<Self>($name).positional(&["key"]).example("Shift");
        }
    };
}

half_press!(
    /// Hold a key down, also for later clicks.
    KeyDown, "key-down"
);
half_press!(
    /// Release a held key.
    KeyUp, "key-up"
);
