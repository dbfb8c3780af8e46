//! The tools for an agent that is writing the project's app.

use firn_core::Result;

use super::{ProjectId, project, told};
use crate::{Flag, ToolCall, is_on};

choices! {
    ServicesAction { Up, Restart, Down, Logs }
}

tools! {
    "camelCase";
    /// Keep a project's services running, end them, or read their output. While they are up, open takes a path such as /cart,
    /// runs reuse them, and the reply of an action whose request fails has the server's error.
    Services as "services", Acts {
        action: ServicesAction,
        project_id: Option<ProjectId>,
        /// For logs: only this service.
        service: Option<String>,
        /// For logs: only what came after the reply that gave this.
        cursor: Option<u32>,
    } => |tool, it| told(tool, services(tool, it));
    /// Try the nearest locators for a test whose locator no longer matches, and show the config's diff.
    Repair as "repair", Acts {
        test: String,
        project_id: Option<ProjectId>,
        /// Write that diff.
        write: Flag,
    } => |tool, it| {
        let words = ["repair".to_owned(), format!("--test={}", it.test), "--unattended".into()];
        told(tool, in_project(tool, &it.project_id, words.into_iter().chain(is_on(it.write).then(|| "--write".into()))))
    };
}

/// Runs one of the command line's own commands in the project. Its flags come right after its name.
fn in_project(
    tool: &ToolCall,
    id: &Option<ProjectId>,
    words: impl Iterator<Item = String>,
) -> Result<String> {
    let (server, one, mut words) = (tool.server(), project(tool.server(), id)?, Vec::from_iter(words));
    words.splice(
        1..1,
        [format!("--root={}", one.root.display()), format!("--config={}", one.config.display())],
    );
    Ok(server.host.local_as(server.options.caller.clone(), &words, &tool.cancelled)?.text)
}

fn services(tool: &ToolCall, Services { action, project_id, service, cursor }: Services) -> Result<String> {
    let command: &[&str] = match action {
        ServicesAction::Logs => &["logs"],
        _ if service.is_some() || cursor.is_some() => {
            return Err(firn_core::Error::invalid("service and cursor are for logs", "leave them out"));
        }
        ServicesAction::Up => &["up"],
        ServicesAction::Restart => &["up", "--restart"],
        ServicesAction::Down => &["down"],
    };
    let (cursor, service) =
        (cursor.map(|cursor| format!("--cursor={cursor}")), service.map(|name| ["--".into(), name]));
    let words = command.iter().map(ToString::to_string).chain(cursor).chain(service.into_iter().flatten());
    in_project(tool, &project_id, words)
}
