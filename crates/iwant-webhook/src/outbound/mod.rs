//! Outgoing requests: whom to trust, which addresses to keep away from, and the webhook sender.

mod guard;
mod roots;
mod sender;

pub use guard::AddressGuard;
pub use roots::{Roots, TlsError, crypto_provider};
pub use sender::Sender;
