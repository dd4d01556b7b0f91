//! How much one person may send, or be sent (rule 10).

use std::net::IpAddr;
use std::time::Duration;

use iwant_store::interests::Quota;
use serde::Deserialize;

use super::Interests;
use crate::network_of;

pub(super) const HOUR: Duration = Duration::from_hours(1);
pub(super) const DAY: Duration = Duration::from_hours(24);

/// The limits of the offer profile. Each counts from its first use, and 0 turns it off.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct InterestLimits {
    /// Interests that one buyer confirms.
    pub per_buyer_per_day: u32,
    /// Interests that one seller is sent.
    pub per_seller_per_day: u32,
    /// Interests expressed from one IP address, confirmed or not.
    pub per_caller_per_day: u32,
    /// Codes mailed to one e-mail address.
    pub codes_per_address_per_day: u32,
    /// Codes asked for from one IP address.
    pub codes_per_caller_per_hour: u32,
    /// All codes mailed.
    pub codes_per_hour: u32,
}

impl Default for InterestLimits {
    fn default() -> Self {
        Self {
            per_buyer_per_day: 10,
            per_seller_per_day: 50,
            per_caller_per_day: 1000,
            codes_per_address_per_day: 15,
            codes_per_caller_per_hour: 100,
            codes_per_hour: 500,
        }
    }
}

impl Interests {
    pub(super) fn quota(&self, name: &str, subject: &str, limit: u32, period: Duration) -> Quota {
        let limit = if limit == 0 { u32::MAX } else { limit };
        Quota { subject: self.digest(&format!("quota {name}"), subject), limit, period }
    }

    /// A quota for a caller's IP address, if that is known.
    pub(super) fn caller_quota(
        &self,
        name: &str,
        caller: Option<IpAddr>,
        limit: u32,
        period: Duration,
    ) -> Option<Quota> {
        Some(self.quota(name, &network_of(caller?).to_string(), limit, period))
    }
}
