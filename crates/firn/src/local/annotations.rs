//! A run's failures as the workflow commands with which GitHub Actions marks lines of the config.

use firn_core::text::{inert, inert_line};
use firn_core::{Code, Error};
use firn_run::report::{Attempt, Location, Status};
use firn_run::{Report, comparison};

fn escaped(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}

fn annotation(
    level: &str,
    title: &str,
    location: Option<&Location>,
    error: &Error,
    notes: &[String],
) -> String {
    let property = |text: &str| escaped(&inert_line(text)).replace(':', "%3A").replace(',', "%2C");
    let place = location.map(|Location { file, line }| {
        let workspace =
            crate::variable("GITHUB_WORKSPACE").map(|folder| firn_os::files::resolved(folder.as_ref(), 8));
        let file = firn_os::files::resolved(file, 8);
        let relative = workspace.and_then(|folder| file.strip_prefix(folder).ok()).unwrap_or(&file);
        format!(
            "file={},line={line},",
            property(&relative.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
        )
    });
    let lines =
        [vec![format!("{}: {}", error.code, error.message)], comparison(error), notes.to_vec()].concat();
    format!(
        "::{level} {}title={}::{}",
        place.unwrap_or_default(),
        property(title),
        escaped(&inert(&lines.join("\n")))
    )
}

/// An error for each failure, and a warning for each flaky test.
pub fn of_run(report: &Report) -> Vec<String> {
    let of_attempt = |level, title: &str, attempt: &Attempt| {
        Some(annotation(level, title, attempt.location.as_ref(), attempt.error.as_ref()?, &attempt.notes))
    };
    let of_tests = report.tests.iter().filter_map(|test| match test.status {
        Status::Failed => of_attempt("error", &test.name, test.deciding_attempt()?),
        _ if test.flaky => test
            .attempts
            .iter()
            .find_map(|attempt| of_attempt("warning", &format!("{} is flaky", test.name), attempt)),
        _ => None,
    });
    let of_run = report.error.iter().map(|error| {
        annotation(
            "error",
            "firn run",
            report.cause().and_then(|attempt| attempt.location.as_ref()),
            error,
            &[],
        )
    });
    of_tests.chain(of_run).collect()
}

/// The error of a config that was refused.
pub fn of_config(error: &Error) -> Option<String> {
    let location = error.detail(firn_run::LOCATION).filter(|_| error.code == Code::ConfigInvalid)?;
    Some(annotation("error", "firn config", Some(&location), error, &[]))
}
