use serde::{Deserialize, Serialize};

/// Whose a resource is. Nobody else can read or change it, the agent's other users included.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Owner {
    /// The agent behind the key.
    pub agent: String,
    /// The end user that the agent acts for, if it named one. Never empty.
    pub user: Option<String>,
}

impl Owner {
    /// An agent acting for itself.
    pub fn agent(agent: impl Into<String>) -> Self {
        Self { agent: agent.into(), user: None }
    }
}
