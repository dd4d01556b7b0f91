//! Who is calling. A handler names the caller that it needs, and so cannot forget the check.

use std::net::IpAddr;

use async_trait::async_trait;
use iwant_core::wire::check_length;
use iwant_core::{Error, ErrorKind, Result, limits};
use iwant_store::Owner;
use iwant_store::keys::{Key, Role};

/// A caller whose credential was accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Identity {
    /// The stable name under which the caller's resources are kept.
    pub agent: String,
    /// What the caller may do.
    pub role: Role,
    /// Overrides the server's rate limit; 0 is no limit.
    pub rate_limit_per_minute: Option<u32>,
    /// Overrides the server's limit on watches.
    pub max_watches: Option<u32>,
    /// Overrides the server's limit on the watches of the agent and all its users together.
    pub max_total_watches: Option<u32>,
    /// A source's key may see what buyers are waiting for, in totals.
    pub sees_demand: bool,
    /// It made its own key, which the operator has not approved, and so is under tighter limits.
    pub is_guest: bool,
}

impl Identity {
    /// An agent under the server's own limits.
    pub fn agent(agent: impl Into<String>) -> Self {
        Self {
            agent: agent.into(),
            role: Role::Agent,
            rate_limit_per_minute: None,
            max_watches: None,
            max_total_watches: None,
            sees_demand: false,
            is_guest: false,
        }
    }
}

impl From<&str> for Identity {
    fn from(agent: &str) -> Self {
        Self::agent(agent)
    }
}

impl From<Key> for Identity {
    fn from(key: Key) -> Self {
        let (sees_demand, is_guest) = (key.sees_demand, key.is_guest());
        let Key { agent, role, rate_limit_per_minute, max_watches, max_total_watches, .. } = key;
        Self {
            agent,
            role,
            rate_limit_per_minute,
            max_watches,
            max_total_watches,
            sees_demand,
            is_guest,
        }
    }
}

/// Turns a bearer token into an identity.
#[async_trait]
pub trait Authenticator: Send + Sync {
    /// Whose token this is, or `None` to leave it to the next authenticator.
    async fn authenticate(&self, token: &str) -> Result<Option<Identity>>;
}

/// What a transport knows of a call, besides its arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Call {
    /// The caller, or why there is none. Only an operation that needs one fails with it.
    pub identity: Result<Identity>,
    /// The end user that the agent acts for.
    pub user: Option<String>,
    /// The `Idempotency-Key` header.
    pub idempotency_key: Option<String>,
    /// The client's address.
    pub address: Option<IpAddr>,
    /// Whether the call is marked as a test, which must never reach a seller.
    pub is_test: bool,
}

/// What limits count a caller's address as. One subscriber to IPv6 holds a whole /64.
pub fn network_of(address: IpAddr) -> IpAddr {
    match address {
        IpAddr::V4(_) => address,
        IpAddr::V6(v6) => IpAddr::V6((v6.to_bits() >> 64 << 64).into()),
    }
}

impl Call {
    /// A call by a known caller.
    pub fn new(identity: Identity) -> Self {
        Self { identity: Ok(identity), ..Self::anonymous() }
    }

    /// A call without a credential.
    pub fn anonymous() -> Self {
        let message = "This needs an API key. Send it as `Authorization: Bearer KEY`.";
        let identity = Err(Error::new(ErrorKind::Unauthorized, message));
        Self { identity, user: None, idempotency_key: None, address: None, is_test: false }
    }
}

/// Who may call an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Access {
    /// Anyone, without a key.
    Public,
    /// An agent's key.
    Agent,
    /// A key for one source.
    Supplier,
    /// A key for one source that may see demand.
    DemandReader,
    /// An agent's key, or one for a source.
    Trader,
    /// An operator's key.
    Operator,
}

impl Access {
    /// Checks that a call has this access.
    ///
    /// # Errors
    ///
    /// `unauthorized`, naming the kind of key that is needed.
    pub fn check(self, call: &Call) -> Result<()> {
        let role = || call.identity.as_ref().map(|identity| &identity.role).map_err(Clone::clone);
        let is_supplier = || role().map(|role| matches!(role, Role::Supplier { .. }));
        let sees_demand = call.identity.as_ref().is_ok_and(|identity| identity.sees_demand);
        let needed = match self {
            Self::Agent if *role()? != Role::Agent => "an agent's key",
            Self::Supplier if !is_supplier()? => "a key for the source",
            Self::DemandReader if !(is_supplier()? && sees_demand) => {
                "a source's key that the operator made with --sees-demand"
            }
            Self::Trader if *role()? != Role::Agent && !is_supplier()? => {
                "an agent's key, or a source's"
            }
            Self::Operator if *role()? != Role::Operator => "an operator's key",
            _ => return Ok(()),
        };
        Err(Error::new(ErrorKind::Forbidden, format!("This key may not do that. Use {needed}.")))
    }
}

/// A kind of caller that a handler can ask for.
pub trait Caller: Sized + Send + 'static {
    /// The access that it proves.
    const ACCESS: Access;

    /// The caller of a call.
    ///
    /// # Errors
    ///
    /// `unauthorized` if the call is not by such a caller.
    fn of(call: Call) -> Result<Self>;
}

impl Caller for Call {
    const ACCESS: Access = Access::Public;

    fn of(call: Call) -> Result<Self> {
        Ok(call)
    }
}

/// An agent, acting for itself or for one of its users.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agent {
    /// Whose resources it reaches.
    pub owner: Owner,
    /// Overrides the server's limit on watches.
    pub max_watches: Option<u32>,
    /// Overrides the server's limit on the watches of the agent and all its users together.
    pub max_total_watches: Option<u32>,
    idempotency_key: Option<String>,
}

impl Agent {
    /// An agent acting for itself, under the server's own limits.
    pub fn new(agent: impl Into<String>) -> Self {
        Self {
            owner: Owner::agent(agent),
            max_watches: None,
            max_total_watches: None,
            idempotency_key: None,
        }
    }

    /// The call's idempotency token: the `client_token` argument, else the header.
    pub(crate) fn token(&self, client_token: Option<String>) -> Result<Option<String>> {
        let given = |token: &String| !token.is_empty();
        let token =
            client_token.filter(given).or_else(|| self.idempotency_key.clone().filter(given));
        check_length("client_token", token.as_deref().unwrap_or(""), limits::CLIENT_TOKEN_CHARS)?;
        Ok(token)
    }
}

impl Caller for Agent {
    const ACCESS: Access = Access::Agent;

    fn of(call: Call) -> Result<Self> {
        Self::ACCESS.check(&call)?;
        // Taking an empty header for none would show one user the agent's own resources.
        if call.user.as_deref() == Some("") {
            return Err(Error::invalid("X-IWant-User", "is empty; name the user, or leave it out"));
        }
        check_length("X-IWant-User", call.user.as_deref().unwrap_or(""), limits::NAME_CHARS)?;
        let Identity { agent, max_watches, max_total_watches, .. } = call.identity?;
        let owner = Owner { agent, user: call.user };
        Ok(Self { owner, max_watches, max_total_watches, idempotency_key: call.idempotency_key })
    }
}

/// The backend of one source of the catalogue.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Supplier {
    /// The one source that it may write.
    pub source: String,
}

impl Caller for Supplier {
    const ACCESS: Access = Access::Supplier;

    fn of(call: Call) -> Result<Self> {
        Self::ACCESS.check(&call)?;
        match call.identity?.role {
            Role::Supplier { source } => Ok(Self { source }),
            _ => Err(Error::internal("a supplier's role has no source")),
        }
    }
}

/// A seller whom the operator lets see demand.
#[derive(Clone, Copy, Debug)]
pub(crate) struct DemandReader;

impl Caller for DemandReader {
    const ACCESS: Access = Access::DemandReader;

    fn of(call: Call) -> Result<Self> {
        Self::ACCESS.check(&call).map(|()| Self)
    }
}

/// A buyer's agent or a seller's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trader;

impl Caller for Trader {
    const ACCESS: Access = Access::Trader;

    fn of(call: Call) -> Result<Self> {
        Self::ACCESS.check(&call).map(|()| Self)
    }
}

/// Whoever runs the server.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Operator;

impl Caller for Operator {
    const ACCESS: Access = Access::Operator;

    fn of(call: Call) -> Result<Self> {
        Self::ACCESS.check(&call).map(|()| Self)
    }
}
