//! The next step after an error. Hints that name a command or a flag are variants, so that the engine holds no
//! command-line wording, and a caller with other names for them can substitute its own.

crate::sentences! {
    Hint {
        /// A step that reads the same for every caller.
        Text { text: String } => "{text}";
        AllowFile => "add --allow-file, or serve the folder over HTTP";
        AllowSandbox => "run firn setup --with-deps, which gives the browser a sandbox";
        AllowSandboxByHand => "allow unprivileged user namespaces, as with --security-opt seccomp=unconfined in Docker; \
            or, where the machine itself is the sandbox, set FIRN_NO_SANDBOX=1";
        AllowSideEffects => "add --side-effects; stored values can also be read with firn extension storage";
        AnswerDialog => "run firn dialog accept or firn dialog dismiss";
        AnswerInWindow => "have a person answer it in the window, or run firn reload";
        AskAdministrator => "ask your administrator to allow remote debugging, or set FIRN_BROWSER to an unmanaged browser";
        AuditLess => "raise --timeout, or check a part with --in";
        AvoidRoot => "run firn as an ordinary user";
        AvoidSnap => "a snap cannot use hidden folders: run firn setup, which finds or gets another browser";
        CaptureLess => "take the viewport, or one --element";
        ChangeDialogAnswer => "change that with firn dialog-setup";
        CheckFrameServer => "check its server, or raise --timeout";
        CheckGridNodes => "check that a node fits --grid-capabilities, or raise --grid-timeout";
        CheckGridRequest => "check the URL, --grid-capabilities, and the node's log";
        CheckServer => "check the server, or raise --timeout";
        ChoosePasskey => "it gets the last in the list, and firn passkey use ID puts another there";
        CloseLoginWindow => "close that window, or choose another --profile";
        CloseOtherBrowser => "close the other browser that uses this profile, or choose another with --profile";
        CloseThatBrowser => "close that browser, or choose another --profile";
        CountFrames => "frames count from 0, as --action paused lists them";
        EmulateTouch => "run firn emulate --touch on, or use click";
        FewerCategories => "raise --timeout, or ask for fewer categories";
        Find { text: String } => "run firn find {text}";
        FollowPager => "add --next auto";
        GiveDebuggingPort => "give the port of --remote-debugging-port";
        GoOnline => "run firn emulate --network off";
        RecordTrace => "run firn perf, or name a trace file";
        GiveEmptyFolder => "give an empty folder, or use --profile";
        GrantPermission { name: String } => "firn permissions grant {name}";
        HttpAuth => "run firn http-auth USER PASSWORD, and load it again";
        InspectPause => "look with firn debug --action paused, and go on with --action resume";
        InstallBrowser => "run firn setup, or set FIRN_BROWSER";
        InstallByHand => "install Google Chrome or Chromium yourself, and set FIRN_BROWSER to it";
        InstallLibraries => "run firn setup --with-deps to install the system's libraries";
        ListOwnTabs => "list yours with firn tabs";
        ListPasskeys => "list them with firn passkey";
        ListScripts => "list them with --action scripts";
        OpenAndScrollList => "open the page, and run extract --scroll";
        ScrollList => "add --scroll";
        ListTabs => "list your tabs with firn tabs";
        ListTargets => "list the targets with --action targets";
        LoadExtension => "run firn extension load DIR";
        MaskChanges => "cover what keeps changing with --mask";
        NameTarget => "give one's id as --target";
        NarrowScope => "keep to another part of the page, as with --in";
        OpenConsole => "tell the person yourself; if they run firn ui, you can ask again";
        OpenFold { fold: String } => "open it with firn snapshot --in {fold}";
        OpenInNewTab => "open the page with firn new-tab";
        OpenUrl => "run firn open URL";
        PauseFirst => "set a breakpoint and make it run, or use --action pause";
        RaiseTimeout => "raise --timeout";
        RaiseTimeoutOrSkip => "raise --timeout, or do not wait for it";
        RecordShorterTrace => "record a shorter trace with firn perf";
        ReinstallAxe => "run firn setup axe --force";
        Reload => "run firn reload";
        ReloadOrWait => "run firn reload or close the tab; if it is only busy, raise --timeout";
        ReloadToClosePrompt => "run firn reload, which closes the prompt";
        RetryOrRestart => "try again, or run firn restart";
        RepairBrowser => "run firn setup, which looks for a browser that works";
        ReplaceChosenBrowser => "mend the browser that FIRN_BROWSER names, or unset that";
        SaveBaseline => "make it with firn baseline save";
        AnswerExtension => "run firn extension permissions allow, or deny, and then make it ask again";
        SavePdf => "firn pdf saves it as printed";
        SaveStorageFirst => "mend that, or write the file again with firn storage-save, Playwright's storageState or a cookie export";
        SeeAllErrors => "see them all with firn console --type error";
        SeeConsole => "see firn console for errors";
        SeeDownloads => "see how it ends with firn downloads";
        SeeFailedFrame => "see why with firn network; a frame that firn route --block stops counts as empty";
        SeeLoadingResources => "see which with firn network --include-static, or raise --timeout";
        SeeWhereTabIs => "see where the tab is with firn info";
        SetDisplay => "set DISPLAY to a running display, or leave out --headful";
        SetUpDialogs => "to answer dialogs ahead of time, use firn dialog-setup";
        Setup => "run firn setup";
        SignInByHand => "sign in another way, or have a person do it with firn login";
        StartGridNode => "start one, or see --grid-capabilities";
        StartRecording { kind: String } => "run firn {kind}-start first";
        StopRecording { kind: String } => "run firn {kind}-stop first";
        SwitchTab { tab: String } => "run firn switch-tab {tab}";
        TakeSnapshot => "run firn snapshot";
        TraceInsteadOfVideo => "update it, or use firn trace-start";
        UpdateBrowser => "update the browser, or get the latest with firn setup --force";
        UpdateExtension => "run firn install chrome, and reload the extension";
        UpgradeForProfile => "upgrade firn, or choose another --profile";
        UsePasskey => "sign in another way; firn passkey on lets the site register one that this profile keeps";
        UseProfilesBrowser => "set FIRN_BROWSER to the profile's browser, or choose another --profile";
        UseSystemPackage => "check the network, or run firn setup --with-deps";
        UseWindow => "use another way in the page, or --headful and a person";
        VerifyTextInstead => "use verify-text with --in";
        WaitForGrid => "try again later, or wait longer with --grid-timeout";
        WaitForHandBack => "wait, and try again; with --timeout 5m a command waits until it is handed back";
        WaitForOtherTrace => "wait for it, or stop it there with firn perf-stop";
        WaitForTab => "wait for that command, raise --timeout, or work in a new tab";
        WaitForText => "wait for the text you expect instead: firn wait --text";
    }
}

impl<T: Into<String>> From<T> for Hint {
    fn from(text: T) -> Self {
        Self::Text { text: text.into() }
    }
}

/// Stored files and `--json` have a hint as its text.
pub(crate) mod as_text {
    use serde::{Deserialize, Deserializer, Serializer};

    use super::Hint;

    pub fn serialize<S: Serializer>(hint: &Hint, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(hint)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Hint, D::Error> {
        String::deserialize(input).map(Hint::from)
    }
}
