//! Merging the answers into one page, in which a product, and an offer that several sources have,
//! appear once. That is worked out anew for every page, so a cursor need not remember what was shown.

use std::collections::{HashMap, HashSet};
use std::mem::take;
use std::sync::Arc;

use iwant_core::{Listing, NearMiss, Result, Variant};

use super::Matcher;
use super::fan_out::{Answers, in_time};
use crate::catalogue::{Hit, Keys, Kin, Miss, Misses, Page, Rank};
use crate::judge::Judge;
use crate::{Catalogue, parallel};

/// For each offer, the first match of it in the total order. That one's source keeps the offer.
#[derive(Default)]
struct Twins(HashMap<u64, Rank>);

impl Twins {
    fn consider<'a>(&mut self, hits: impl IntoIterator<Item = &'a Hit>) {
        for hit in hits.into_iter().filter(|hit| hit.keys.offer != 0) {
            let first = self.0.entry(hit.keys.offer).or_insert_with(|| hit.rank().owned());
            if hit.rank() < first.borrowed() {
                *first = hit.rank().owned();
            }
        }
    }

    fn admit(&self, hit: &Hit) -> bool {
        self.0.get(&hit.keys.offer).is_none_or(|first| first.source == hit.shown.source)
    }
}

impl Matcher {
    /// The first `page.limit` matches in the total order, reading on where twins and variants leave
    /// a gap.
    pub(super) async fn assemble(
        &self,
        judge: &Arc<Judge>,
        page: &Page,
        answers: &mut Answers,
    ) -> Result<Vec<Hit>> {
        let catalogue = self.catalogue.as_deref().filter(|_| answers.position.is_some());
        let (mut live, mut ranked) = (take(&mut answers.live), take(&mut answers.ranked));
        let (mut twins, mut products) = (Twins::default(), HashSet::new());
        twins.consider(&live);
        live.sort_by(|a, b| a.rank().cmp(&b.rank()));
        live.retain(|hit| {
            let is_first =
                judge.group(hit.keys.product).is_none_or(|product| products.insert(product));
            is_first && page.after.as_ref().is_none_or(|after| hit.rank() > after.borrowed())
        });

        let mut hits = Vec::new();
        if let Some(catalogue) = catalogue {
            // A twin in the catalogue may have been shown on an earlier page.
            let mut offers: Vec<_> = live.iter().map(|hit| hit.keys.offer).collect();
            let (mut has_more, mut is_first) = (answers.has_more, page.after.is_none());
            loop {
                offers.extend(
                    ranked.iter().filter(|hit| hit.may_have_twins).map(|hit| hit.keys.offer),
                );
                twins.consider(&matching_twins(catalogue, judge, page, take(&mut offers)).await?);
                if !twins.0.is_empty() {
                    twins.consider(&ranked);
                }
                let after = ranked.last().filter(|_| has_more).map(|hit| hit.rank().owned());
                if !is_first {
                    drop_later_variants(catalogue, judge, page, &mut ranked).await?;
                }
                hits.extend(ranked.into_iter().filter(|hit| twins.admit(hit)));
                if hits.len() >= page.limit || after.is_none() {
                    break;
                }
                let next =
                    Page { after, order: page.order, ..Page::first(page.limit, page.min_score) };
                let next = in_time(catalogue.rank(Arc::clone(judge), next)).await?;
                (ranked, has_more, is_first) = (next.hits, next.has_more, false);
            }
            hits.truncate(page.limit);
            if judge.is_grouped {
                add_variants(
                    catalogue,
                    hits.iter_mut().map(|hit| (&mut hit.shown, &hit.listing)).collect(),
                )
                .await?;
            }
        }
        if !live.is_empty() {
            hits.extend(live.into_iter().filter(|hit| twins.admit(hit)));
            hits.sort_by(|a, b| a.rank().cmp(&b.rank()));
            hits.truncate(page.limit);
        }
        Ok(hits)
    }

    /// The variants of a product that the index has, up to [`Kin::MOST`].
    ///
    /// # Errors
    ///
    /// `upstream_unavailable` if the index fails.
    pub async fn variants(&self, source: &str, group_id: &str) -> Result<Vec<Listing>> {
        let Some(catalogue) = &self.catalogue else { return Ok(Vec::new()) };
        let kin = catalogue.kin(Kin::Variants, vec![Keys::of_group(source, group_id)]);
        Ok(in_time(kin).await?.into_iter().map(|entry| entry.listing).collect())
    }
}

/// The catalogue's matches, wherever they rank, that are one of these offers.
async fn matching_twins(
    catalogue: &dyn Catalogue,
    judge: &Arc<Judge>,
    page: &Page,
    mut offers: Vec<u64>,
) -> Result<Vec<Hit>> {
    offers.retain(|&offer| offer != 0);
    if offers.is_empty() {
        return Ok(Vec::new());
    }
    let (entries, judge, order) =
        (in_time(catalogue.kin(Kin::Twins, offers)).await?, Arc::clone(judge), page.order);
    let mut hits: Vec<_> = parallel::compute(move || {
        entries.into_iter().filter_map(|it| judge.hit(it, order)).collect()
    })
    .await?;
    hits.retain(|hit| hit.standing.score() >= page.min_score);
    Ok(hits)
}

/// Keeps the hits whose product has no variant before them.
async fn drop_later_variants(
    catalogue: &dyn Catalogue,
    judge: &Arc<Judge>,
    page: &Page,
    hits: &mut Vec<Hit>,
) -> Result<()> {
    let products: Vec<_> = hits.iter().filter_map(|hit| judge.group(hit.keys.product)).collect();
    if !products.is_empty() {
        let own = Page { order: page.order, ..Page::first(products.len(), page.min_score) };
        let firsts =
            in_time(catalogue.rank(Arc::clone(judge), Page { products, ..own })).await?.hits;
        hits.retain(|hit| {
            !firsts
                .iter()
                .any(|first| first.keys.product == hit.keys.product && first.rank() < hit.rank())
        });
    }
    Ok(())
}

/// Lists the other variants of each match's product.
pub(super) async fn add_variants(
    catalogue: &dyn Catalogue,
    mut matches: Vec<(&mut iwant_core::Match, &Listing)>,
) -> Result<()> {
    matches.retain(|(shown, listing)| listing.group_id.is_some() && shown.variants.is_empty());
    if matches.is_empty() {
        return Ok(());
    }
    let products = matches.iter().map(|(shown, listing)| Keys::of(&shown.source, listing).product);
    let mut by_product = HashMap::<_, Vec<_>>::new();
    for entry in in_time(catalogue.kin(Kin::Variants, products.collect())).await? {
        by_product
            .entry(Keys::of(&entry.source, &entry.listing).product)
            .or_default()
            .push(entry.listing);
    }
    for (shown, listing) in matches {
        let product = by_product.get(&Keys::of(&shown.source, listing).product);
        shown.variants = Variant::others(listing, product.into_iter().flatten());
    }
    Ok(())
}

/// The best few of all sources' near misses, each product and each offer once.
pub(super) fn best_near_misses(mut misses: Vec<Miss>, judge: &Judge) -> Vec<NearMiss> {
    fn rank(Miss { standing, shown, .. }: &Miss) -> Rank<&str> {
        Rank {
            standing: *standing,
            source: &shown.listing.source,
            source_id: &shown.listing.source_id,
        }
    }
    misses.sort_by(|a, b| rank(a).cmp(&rank(b)));
    let (mut sources, mut products) = (HashMap::new(), HashSet::new());
    misses.retain(|Miss { keys, shown, .. }| {
        let first = sources.entry(keys.offer).or_insert_with(|| shown.listing.source.clone());
        (keys.offer == 0 || *first == shown.listing.source)
            && judge.group(keys.product).is_none_or(|it| products.insert(it))
    });
    misses.into_iter().take(Misses::NEAR).map(|miss| miss.shown).collect()
}
