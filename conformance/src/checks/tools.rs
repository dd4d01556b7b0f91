use crate::run::Run;
use crate::shape;
use crate::verdict::{Stop, Verdict, require};

checks! { Demand tools:
    Must "8" handshake "The server is an MCP server"
    Must "8.1" required "It has the four required tools"
    Should "8.3" prefix "Their names begin with \"demand.\""
    Should "8.2" recommended "It has the recommended tools"
    Should "8.2" health "demand.health answers"
    Should "8.2" capabilities "demand.capabilities names versions, features, limits and real tools"
    Should "12.3" vocabulary "Verticals and constraints can be discovered"
}

pub(super) const REQUIRED: [&str; 4] =
    ["demand.create_want", "demand.search", "demand.get_want", "demand.record_outcome"];
const RECOMMENDED: [&str; 7] = [
    "demand.list_verticals",
    "demand.list_constraints",
    "demand.health",
    "demand.capabilities",
    "demand.create_watch",
    "demand.list_watches",
    "demand.cancel_watch",
];

async fn handshake(run: &Run) -> Verdict {
    let (greeting, path) = (&run.server.greeting, run.server.addresses.mcp.path());
    require!(
        greeting.body["result"]["protocolVersion"].is_string(),
        "initialize at {path} gave HTTP {} and no protocolVersion; is that the MCP endpoint?",
        greeting.status
    );
    run.server.tools.as_ref().map(drop).map_err(Stop::clone)
}

async fn required(run: &Run) -> Verdict {
    has_tools(run, &REQUIRED)
}

async fn recommended(run: &Run) -> Verdict {
    has_tools(run, &RECOMMENDED)
}

pub(super) fn has_tools(run: &Run, names: &[&str]) -> Verdict {
    run.server.tools.as_ref().map_err(Stop::as_obstacle)?;
    let missing: Vec<_> =
        names.iter().copied().filter(|name| run.server.tool(name).is_none()).collect();
    require!(missing.is_empty(), "tools/list lacks {}", missing.join(", "));
    Ok(())
}

async fn prefix(run: &Run) -> Verdict {
    required(run).await.map_err(|stop| stop.as_obstacle())?;
    for name in REQUIRED {
        require!(
            run.server.tool(name).is_some_and(|tool| tool["name"] == name),
            "{name} has only an alias"
        );
    }
    Ok(())
}

async fn health(run: &Run) -> Verdict {
    run.server.ask("demand.health").await.map(drop)
}

async fn capabilities(run: &Run) -> Verdict {
    let capabilities = run.server.ask("demand.capabilities").await?;
    shape::check("capabilities", &capabilities)?;
    let named =
        capabilities["tools"].as_array().into_iter().flatten().filter_map(|name| name.as_str());
    has_tools(run, &named.collect::<Vec<_>>())
}

async fn vocabulary(run: &Run) -> Verdict {
    shape::check("verticals", &run.server.ask("demand.list_verticals").await?)?;
    run.server.ask("demand.list_constraints").await.map(drop)
}
