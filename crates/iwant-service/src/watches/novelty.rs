//! Whether a match is news to a watch (§16.5).

use iwant_core::{Amount, Listing};
use iwant_store::listings::{History, Seq};
use iwant_store::watches::{Announced, Start};

/// Why a match is announced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum News {
    /// The watch has not seen it before.
    New,
    /// It is cheaper than this, the lowest price so far.
    Cheaper(Amount),
    /// It is back in stock.
    Restocked,
}

impl News {
    /// What is new about a listing, if it matches.
    pub(super) fn of(
        listing: &Listing,
        history: Option<History>,
        known: Option<Announced>,
        start: Start,
    ) -> Option<Self> {
        let Some(known) = known else {
            // A first check that could not remember all its matches may have passed over this one.
            let is_old = |it: History| it.added.max(it.cheaper).max(it.restocked) <= start.since;
            return (!(start.overflowed && history.is_some_and(is_old))).then_some(Self::New);
        };
        if listing.price_currency == known.currency && listing.price_cents < known.lowest {
            return Some(Self::Cheaper(known.lowest));
        }
        let was_sold_out = known.sold_out || history.is_some_and(|it| it.restocked > known.seq);
        was_sold_out.then_some(Self::Restocked)
    }

    /// Tells the buyer why they hear of a listing again.
    pub(super) fn reason(self, listing: &Listing) -> Option<String> {
        match self {
            Self::New => None,
            Self::Cheaper(before) => {
                Some(format!("Price dropped from {}", listing.price_currency.format(before)))
            }
            Self::Restocked => Some("Back in stock".into()),
        }
    }
}

/// What to remember of a listing whose changes up to `seq` are now known.
pub(super) fn remember(listing: &Listing, seq: Seq, known: Option<Announced>) -> Announced {
    let (price, currency) = (listing.price_cents, listing.price_currency);
    let comparable = known.filter(|known| known.currency == currency);
    Announced {
        lowest: comparable.map_or(price, |known| known.lowest.min(price)),
        currency,
        seq,
        sold_out: false,
    }
}

#[cfg(test)]
mod tests {
    use iwant_core::{Currency, Timestamp};

    use super::*;

    const WHOLE: Start = Start { since: 10, overflowed: false };

    fn saw(price: u64, currency: Currency) -> Listing {
        Listing::new("1", "Hand saw", Amount(price), currency)
    }

    fn history(added: Seq, cheaper: Seq, restocked: Seq) -> Option<History> {
        Some(History { added, cheaper, restocked, changed: 20, changed_at: Timestamp::MIN })
    }

    #[test]
    fn only_a_new_low_in_the_same_currency_is_a_drop() {
        let low = remember(&saw(900, Currency::USD), 10, None);
        let known = Some(remember(&saw(950, Currency::USD), 11, Some(low)));
        let news = |price, currency| News::of(&saw(price, currency), None, known, WHOLE);
        assert_eq!(news(899, Currency::USD), Some(News::Cheaper(Amount(900))));
        assert_eq!([news(900, Currency::USD), news(1, Currency::EUR)], [None, None]);
    }

    #[test]
    fn a_restock_is_known_from_the_feed_or_from_the_history() {
        let listing = saw(900, Currency::USD);
        let known = |sold_out| Some(Announced { sold_out, ..remember(&listing, 10, None) });
        let cases = [(None, true), (history(1, 0, 11), false), (history(1, 0, 10), false)];
        let news =
            cases.map(|(history, sold_out)| News::of(&listing, history, known(sold_out), WHOLE));
        assert_eq!(news, [Some(News::Restocked), Some(News::Restocked), None]);
    }

    #[test]
    fn supply_that_a_first_check_could_not_remember_needs_a_material_change() {
        let is_news =
            |history, start| News::of(&saw(900, Currency::USD), history, None, start).is_some();
        let overflowed = Start { overflowed: true, ..WHOLE };
        let histories =
            [history(10, 9, 8), history(11, 0, 0), history(1, 11, 0), history(1, 0, 11)];
        assert_eq!(histories.map(|it| is_news(it, overflowed)), [false, true, true, true]);
        assert!(is_news(histories[0], WHOLE));
    }
}
