//! The matches that can be part of one of the best few bundles: those of the right kind that fewer
//! than so many others beat on both price and score.
//!
//! The catalogue is read from its cheapest match upwards. Each match that is kept raises the score
//! that a dearer one needs, so a few short pages cover any number of listings.

use std::mem::take;
use std::sync::Arc;

use iwant_core::{Amount, Result, Sort};

use super::Matcher;
use super::fan_out::{Answers, CATALOGUE, in_time};
use crate::catalogue::{Hit, Order, Page, Rank};
use crate::{Catalogue, Judge, Score};

/// Sure matches come first in it, and then the others of the right kind, each by price.
const ORDER: Order = Order::Sorted(Sort::PriceAsc);
const PAGE_SIZE: usize = 24;
/// For each of the two runs of [`ORDER`]. Only a product with hundreds of variants needs as many.
const MOST_PAGES: usize = 32;

/// Takes matches in [`ORDER`], in which whatever beats a match comes before it.
pub(super) struct Contenders {
    bundles: usize,
    /// A product's variants do not each get a place.
    is_grouped: bool,
    kept: Vec<Hit>,
}

impl Contenders {
    pub(super) fn new(bundles: usize, is_grouped: bool) -> Self {
        Self { bundles, is_grouped, kept: Vec::new() }
    }

    pub(super) fn first_page() -> Page {
        Page { order: ORDER, wants_misses: true, ..Page::first(PAGE_SIZE, Score::KIND) }
    }

    fn up_to(&self, price: Amount) -> impl Iterator<Item = &Hit> {
        self.kept.iter().filter(move |kept| kept.listing.price_cents <= price)
    }

    /// The score that a match needs at this price or a higher one, in thousandths.
    fn bar(&self, price: Amount) -> u16 {
        let mut scores: Vec<_> = self.up_to(price).map(|kept| kept.standing.score()).collect();
        scores.sort_unstable();
        let last_place = scores.iter().nth_back(self.bundles.saturating_sub(1));
        last_place.map_or(0, |score| score.thousandths() + 1)
    }

    fn offer(&mut self, hit: Hit) {
        let (price, score) = (hit.listing.price_cents, hit.standing.score());
        let is_the_same_thing = |kept: &Hit| {
            (self.is_grouped && kept.keys.product == hit.keys.product)
                || (hit.keys.offer != 0
                    && kept.keys.offer == hit.keys.offer
                    && kept.shown.source != hit.shown.source)
        };
        let is_needless =
            self.up_to(price).any(|kept| is_the_same_thing(kept) && kept.standing.score() >= score);
        if score.thousandths() >= self.bar(price) && !is_needless {
            self.kept.push(hit);
        }
    }

    /// Reads the run of these scores on from a place. Returns whether it got to the end.
    async fn read_on(
        &mut self,
        catalogue: &dyn Catalogue,
        judge: &Arc<Judge>,
        (lowest, highest): (Score, Score),
        (mut after, mut price): (Rank, Amount),
    ) -> Result<bool> {
        for _ in 0..MOST_PAGES {
            let bar = self.bar(price);
            if bar > highest.thousandths() {
                return Ok(true);
            }
            let min_score = Score::from_thousandths(bar).max(lowest);
            let page =
                Page { after: Some(after), order: ORDER, ..Page::first(PAGE_SIZE, min_score) };
            let ranked = in_time(catalogue.rank(Arc::clone(judge), page)).await?;
            let next = ranked.hits.last().filter(|_| ranked.has_more).map(place);
            ranked.hits.into_iter().for_each(|hit| self.offer(hit));
            let Some(next) = next else { return Ok(!ranked.is_incomplete) };
            (after, price) = next;
        }
        Ok(false)
    }
}

fn place(hit: &Hit) -> (Rank, Amount) {
    (hit.rank().owned(), hit.listing.price_cents)
}

impl Matcher {
    /// The contenders of all sources, from their answers to [`Contenders::first_page`].
    pub(super) async fn contenders(
        &self,
        judge: &Arc<Judge>,
        mut contenders: Contenders,
        answers: &mut Answers,
    ) -> Result<Vec<Hit>> {
        let last = answers.ranked.last().filter(|_| answers.has_more).map(place);
        take(&mut answers.ranked).into_iter().for_each(|hit| contenders.offer(hit));
        if let Some((catalogue, mut from)) = self.catalogue.as_deref().zip(last) {
            let unsure = Score::from_thousandths(Score::SURE.thousandths() - 1);
            let mut is_complete = true;
            if from.0.standing.score() >= Score::SURE {
                let sure = (Score::SURE, Score::MAX);
                is_complete = contenders.read_on(catalogue, judge, sure, from).await?;
                let (source, source_id) = Default::default();
                from = (Rank { standing: ORDER.at_best(unsure), source, source_id }, Amount(0));
            }
            is_complete &=
                contenders.read_on(catalogue, judge, (Score::KIND, unsure), from).await?;
            answers.failed.extend((!is_complete).then(|| CATALOGUE.to_owned()));
        }

        let mut all = take(&mut contenders.kept);
        all.append(&mut answers.live);
        all.sort_by(|a, b| a.rank().cmp(&b.rank()));
        all.into_iter().for_each(|hit| contenders.offer(hit));
        Ok(contenders.kept)
    }
}
