//! Whether a match is news to a watch (§16.5).

use iwant_core::{Amount, Listing};
use iwant_store::listings::{History, Seq};
use iwant_store::watches::{Announced, Start};

const CHEAPER: &str = "Price dropped from ";
const RESTOCKED: &str = "Back in stock";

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

/// What a watch remembers that bears on a listing.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Known {
    /// Of the listing itself.
    pub(super) own: Option<Announced>,
    /// Of its product, if the watch announces a product once.
    pub(super) product: Option<Announced>,
}

impl News {
    /// What is new about a listing, if it matches.
    pub(super) fn of(
        listing: &Listing,
        history: Option<History>,
        known: Known,
        start: Start,
    ) -> Option<Self> {
        let records = || [known.own, known.product].into_iter().flatten();
        let lowest =
            records().filter(|it| it.currency == listing.price_currency).map(|it| it.lowest).min();
        let cheaper = lowest.filter(|&lowest| listing.price_cents < lowest).map(Self::Cheaper);
        match known {
            Known { own: Some(own), .. } => {
                let was_sold_out = own.sold_out || history.is_some_and(|it| it.restocked > own.seq);
                cheaper.or(was_sold_out.then_some(Self::Restocked))
            }
            // Another size may always have cost less than the one that was announced.
            Known { product: Some(product), .. } => {
                cheaper.filter(|_| history.is_none_or(|it| it.added.max(it.cheaper) > product.seq))
            }
            Known { .. } => {
                let Some(History { added, cheaper, restocked, .. }) = history else {
                    return Some(Self::New);
                };
                // A first check that could not remember all its matches may have passed over this one.
                let is_old = added.max(cheaper).max(restocked) <= start.since;
                let is_back = added <= start.since && start.since < restocked;
                (!(start.overflowed && is_old)).then_some(if is_back {
                    Self::Restocked
                } else {
                    Self::New
                })
            }
        }
    }

    /// Tells the buyer why they hear of a listing again.
    pub(super) fn reason(self, listing: &Listing) -> Option<String> {
        match self {
            Self::New => None,
            Self::Cheaper(before) => {
                Some(format!("{CHEAPER}{}", listing.price_currency.format(before)))
            }
            Self::Restocked => Some(RESTOCKED.into()),
        }
    }

    /// The news that an announced match begins its reasons with.
    pub(super) fn told_by(reasons: &[String]) -> Self {
        let first = reasons.first().map_or("", String::as_str);
        // An amount is written with all the digits of its minor unit.
        let minor_units = |price: &str| price.replace(|c: char| !c.is_ascii_digit(), "").parse();
        match first.strip_prefix(CHEAPER).map(minor_units) {
            Some(Ok(before)) => Self::Cheaper(Amount(before)),
            _ if first == RESTOCKED => Self::Restocked,
            _ => Self::New,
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
        seq: known.map_or(seq, |known| known.seq.max(seq)),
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

    fn own(announced: Announced) -> Known {
        Known { own: Some(announced), product: None }
    }

    #[test]
    fn another_variant_is_news_only_for_a_new_low_of_its_product() {
        let known =
            Known { own: None, product: Some(remember(&saw(900, Currency::USD), 10, None)) };
        let news = |price, history| News::of(&saw(price, Currency::USD), history, known, WHOLE);
        let lower = Some(News::Cheaper(Amount(900)));
        assert_eq!([news(800, history(1, 11, 0)), news(800, history(11, 0, 0))], [lower, lower]);
        assert_eq!([news(800, history(1, 0, 11)), news(900, history(11, 0, 0))], [None, None]);
    }

    #[test]
    fn news_is_read_back_from_its_reason_in_any_currency() {
        for code in ["USD", "JPY", "KWD"] {
            let listing = saw(1, code.parse().unwrap());
            let drops = [5, 100, 1_234_560].map(|before| News::Cheaper(Amount(before)));
            for news in drops.into_iter().chain([News::New, News::Restocked]) {
                let reasons = news.reason(&listing).into_iter().chain(["$5 under budget".into()]);
                assert_eq!(News::told_by(&reasons.collect::<Vec<_>>()), news);
            }
        }
    }

    fn history(added: Seq, cheaper: Seq, restocked: Seq) -> Option<History> {
        Some(History { added, cheaper, restocked, changed: 20, changed_at: Timestamp::MIN })
    }

    #[test]
    fn only_a_new_low_in_the_same_currency_is_a_drop() {
        let low = remember(&saw(900, Currency::USD), 10, None);
        let known = own(remember(&saw(950, Currency::USD), 11, Some(low)));
        let news = |price, currency| News::of(&saw(price, currency), None, known, WHOLE);
        assert_eq!(news(899, Currency::USD), Some(News::Cheaper(Amount(900))));
        assert_eq!([news(900, Currency::USD), news(1, Currency::EUR)], [None, None]);
    }

    #[test]
    fn a_restock_is_known_from_the_feed_or_from_the_history() {
        let listing = saw(900, Currency::USD);
        let known = |sold_out| own(Announced { sold_out, ..remember(&listing, 10, None) });
        let cases = [(None, true), (history(1, 0, 11), false), (history(1, 0, 10), false)];
        let news =
            cases.map(|(history, sold_out)| News::of(&listing, history, known(sold_out), WHOLE));
        assert_eq!(news, [Some(News::Restocked), Some(News::Restocked), None]);
    }

    #[test]
    fn supply_that_a_first_check_could_not_remember_needs_a_material_change() {
        let is_news = |history, start| {
            News::of(&saw(900, Currency::USD), history, Known::default(), start).is_some()
        };
        let overflowed = Start { overflowed: true, ..WHOLE };
        let histories =
            [history(10, 9, 8), history(11, 0, 0), history(1, 11, 0), history(1, 0, 11)];
        assert_eq!(histories.map(|it| is_news(it, overflowed)), [false, true, true, true]);
        assert!(is_news(histories[0], WHOLE));
    }
}
