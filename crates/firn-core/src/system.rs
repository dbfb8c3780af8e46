//! The operating systems as a value, so that what differs between them is tested on any one.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Linux,
    MacOs,
    Windows,
}

impl System {
    pub const ALL: [Self; 3] = [Self::Linux, Self::MacOs, Self::Windows];
    /// The one that this program runs on.
    pub const OWN: Self = if cfg!(windows) {
        Self::Windows
    } else if cfg!(target_os = "macos") {
        Self::MacOs
    } else {
        Self::Linux
    };

    /// The one that a browser runs on, which may be another machine's.
    pub fn of_user_agent(user_agent: &str) -> Self {
        let signs = [("Macintosh", Self::MacOs), ("Windows NT", Self::Windows)];
        signs
            .into_iter()
            .find(|(sign, _)| user_agent.contains(sign))
            .map_or(Self::Linux, |(_, system)| system)
    }

    /// A command line for the system's usual shell, which on Windows is PowerShell.
    pub fn shell_line(self, variable: Option<(&str, &str)>, program: &str, arguments: &str) -> String {
        let word = |text: &str| match self {
            Self::Windows => format!("'{}'", text.replace('\'', "''")),
            _ => shlex::try_quote(text).unwrap_or_default().into_owned(),
        };
        let (setting, call) = match self {
            Self::Windows => (variable.map(|(name, value)| format!("$env:{name}={}; ", word(value))), "& "),
            _ => (variable.map(|(name, value)| format!("{name}={} ", word(value))), ""),
        };
        format!("{}{call}{} {arguments}", setting.unwrap_or_default(), word(program))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_line_keeps_its_paths_whole_in_each_shell() {
        let line = |system: System| system.shell_line(Some(("HOME", "a b")), "Ada's/firn", "setup");
        assert_eq!(line(System::MacOs), r#"HOME='a b' "Ada's/firn" setup"#);
        assert_eq!(line(System::Windows), "$env:HOME='a b'; & 'Ada''s/firn' setup");
    }
}
