//! From an element to the code behind it, and from a person's pointing to elements.

use firn_core::target::Ref;

use super::*;

arguments! {
    /// Show the component that wrote an element, with its owners, its props and file:line, and where the element's listeners are.
    /// Components need a development build of React, Vue or Svelte.
    Source {
        target: Target,
    }
}

impl Command for Source {
    type Output = ElementSource;
    const SPEC: Spec = Spec::new::<Self>("source", Needs::Tab, Effect::Read)
        .positional(&["target"])
        .within_own_tabs()
        .example("@e7");
}

arguments! {
    /// Wait while a person points at elements and writes a note on each, in the browser's window or in the console's live view.
    /// Gives their refs, notes, pictures and sources. Nothing is clicked.
    #[derive(Default)]
    Pick {
        /// What to ask the person.
        prompt: Option<String>,
    }
}

impl Command for Pick {
    type Output = Picked;
    const SPEC: Spec = Spec::new::<Self>("pick", Needs::Tab, Effect::File)
        .positional(&["prompt"])
        .timeout_seconds(300)
        .example("\"Which parts look wrong?\"");
}

results! {
    /// A place in a source file. Lines and columns count from 1.
    #[derive(PartialEq)]
    FilePlace { file: String, line: Option<u32>, column: Option<u32> } =>
        "{}{}", inert_line(file), around(":", *line, &around(":", *column, ""));
    Component {
        name: String,
        /// Where its owner uses it.
        used_at: Option<FilePlace>,
    } => "{}{}", inert_line(name), around(", used at ", used_at.as_ref(), "");
    #[derive(PartialEq)]
    ListenerSource {
        event: String, place: FilePlace,
        /// The tag of the ancestor that has it, if the element has no listener of its own.
        ancestor: Option<String>,
    } => "listener {} {place}{}", inert_line(event), around(" (on the enclosing ", ancestor.as_deref().map(inert_line), ")");
    ElementSource {
        element: String, framework: Option<String>,
        /// Where the element's tag is written.
        place: Option<FilePlace>,
        /// The component whose code wrote the element.
        component: Option<Component>,
        /// The components that rendered that one, the nearest first.
        owners: Vec<Component>,
        props: Option<Value>,
        listeners: Vec<ListenerSource>,
        /// What cannot be known, and why.
        unknown: Vec<String>,
    } => "{element}{}{}{}{}{}{}",
        around(" at ", place.as_ref(), ""),
        around(&format!("\n{}component ", around("", framework.as_deref().map(inert_line), " ")), component.as_ref(), ""),
        around("\nprops ", props.as_ref().filter(|props| **props != serde_json::json!({})).map(|props| inert_line(&props.to_string())), ""),
        String::from_iter(owners.iter().map(|owner| format!("\nowner {owner}"))),
        String::from_iter(listeners.iter().map(|listener| format!("\n{listener}"))),
        String::from_iter(unknown.iter().map(|what| format!("\nunknown: {}", inert_line(what))));
    PickedElement {
        #[serde(rename = "ref")] reference: Ref,
        /// What the person wrote.
        note: String,
        picture: Option<PathBuf>,
        source: ElementSource,
    } => "{}{}{}", source.to_string().replace('\n', "\n "),
        around("\n note ", (!note.trim().is_empty()).then(|| quote(note.trim())), ""),
        around("\n picture ", picture.as_ref().map(|path| inert_line(&path.to_string_lossy())), "");
    Picked {
        picks: Vec<PickedElement>,
        /// False if the time ran out, or the window was closed, before the person sent them.
        sent: bool,
    } => "{}{}", lines_or(picks, "nothing was picked"), if *sent { "" } else { "\n… the person had not sent these yet" };
}
