//! One search, from its arguments to its reply.

use std::mem::take;
use std::sync::Arc;

use iwant_core::wire::check_count;
use iwant_core::{Demand, Error, Listing, MatchResponse, Result, Sort, Timestamp, limits};
use iwant_store::listings::{Seq, SourcedListing};

use super::contenders::Contenders;
use super::cursor::Cursor;
use super::fan_out::Answers;
use super::{Matcher, notes, page};
use crate::catalogue::{Order, Page, SHOWN_VALUES};
use crate::{Edition, Judge, Score, parallel};

/// Fewer vectors than this are there before an agent could act on a note.
const MANY_PENDING: Seq = 1000;

/// Which supply a search covers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scope {
    /// The catalogue and the other sources.
    All,
    /// The catalogue alone.
    Catalogue,
    /// The other sources alone.
    Live,
}

/// How to search, apart from what for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SearchOptions {
    /// The present instant.
    pub now: Timestamp,
    /// Matches in the page, from 1 to 50.
    pub limit: usize,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
    /// Leaves out matches that score less.
    pub min_score: f64,
    /// An order other than by score.
    pub sort: Option<Sort>,
    /// Count all matches, and the values of their attributes.
    pub facets: bool,
    /// Find things like this listing.
    pub like: Option<SourcedListing>,
    /// Which supply to search.
    pub scope: Scope,
    /// The servers that the search has come through.
    pub via: Vec<String>,
    /// No buyer is waiting: this is a watch's check.
    pub is_background: bool,
    /// In place of a page, find all that could be in this many best bundles, whatever their budget
    /// and other items. The demand must name its currency.
    pub for_bundles: Option<usize>,
}

impl SearchOptions {
    /// A first page of the default size, from all supply.
    pub fn new(now: Timestamp) -> Self {
        Self {
            now,
            limit: limits::DEFAULT_PAGE_SIZE,
            cursor: None,
            min_score: 0.0,
            sort: None,
            facets: false,
            like: None,
            scope: Scope::All,
            via: Vec::new(),
            is_background: false,
            for_bundles: None,
        }
    }
}

/// A page of matches, and what the server itself needs to know about the search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Found {
    /// The reply to the agent.
    pub response: MatchResponse,
    /// The listing behind each of its matches.
    pub listings: Vec<Listing>,
    /// The last change that the catalogue's index had, if it answered.
    pub position: Option<Seq>,
    /// Where nothing matches, the rule that is most to blame.
    pub emptied_by: Option<String>,
    /// The sources that did not answer in full.
    pub failed: Vec<String>,
    /// What judged the listings. Its query can explain their scores.
    pub judge: Arc<Judge>,
}

impl Matcher {
    /// One page of the matches of a [validated](Demand::validated) demand.
    ///
    /// # Errors
    ///
    /// `invalid_params` for a wrong limit or cursor, and `upstream_unavailable` if every source
    /// failed.
    pub async fn search(&self, demand: &Demand, options: SearchOptions) -> Result<Found> {
        check_count("limit", options.limit, limits::PAGE_SIZE)?;
        let cursor = options.cursor.as_deref().filter(|cursor| !cursor.is_empty());
        let cursor = cursor
            .map(|text| Cursor::open(text, &self.cursor_key, demand, &options))
            .transpose()?;
        let edition = self.census_for(cursor.as_ref()).await?;
        let now = options.now;

        let (mut judge, mut notes) =
            (self.judge(demand, options.like.as_ref(), now, &edition).await?, Vec::new());
        if let Some((example, limited)) = self.example(demand, &judge.query, &edition, now).await? {
            judge = self.judge(&limited, Some(&example), now, &edition).await?;
            notes.push(notes::example(demand, &limited));
        }
        // A product's cheapest variant may not be its best, so contenders are found one by one.
        let contenders =
            options.for_bundles.map(|count| Contenders::new(count, take(&mut judge.is_grouped)));
        let judge = Arc::new(judge);
        let page = page_of(&judge, &options, cursor)?;
        let mut answers = self.fan_out(demand, &options, &judge, &page).await?;
        let (mut hits, limit) = match contenders {
            Some(contenders) => {
                (self.contenders(&judge, contenders, &mut answers).await?, usize::MAX)
            }
            None => (self.assemble(&judge, &page, &mut answers).await?, options.limit),
        };
        let next = hits.get(limit - 1).filter(|_| hits.len() > limit).map(|last| {
            let cursor = Cursor { census_version: edition.version, after: last.rank().owned() };
            cursor.seal(&self.cursor_key, demand, &options)
        });
        hits.truncate(limit);

        let Answers { position, misses, tally, consulted, failed, skipped, .. } = answers;
        let (matches, listings) = hits.into_iter().map(|hit| (hit.shown, hit.listing)).unzip();
        let (mut response, criteria) = (MatchResponse::new(matches, now), judge.query.criteria());
        notes.extend_from_slice(judge.query.notes());
        let several = notes::several_things(judge.query.relevance().wording(), &response.matches);
        notes.extend(several.filter(|_| page.wants_misses && !options.is_background));
        notes.extend(notes::order(page.order, &options));
        notes.extend(notes::currency(criteria, &misses).filter(|_| page.wants_misses));
        notes.extend(notes::sources(&skipped, &failed));
        let mut blamed = Vec::new();
        if page.wants_misses && response.matches.is_empty() {
            let why;
            (blamed, why) = notes::emptied(criteria, &misses);
            notes.push(why);
            if !options.is_background && position.is_some() {
                response.suggestions =
                    self.suggest(demand, &judge.query, &blamed, &edition, now).await?;
            }
        }
        if page.wants_a_tally {
            let currency = self.currency(demand);
            let summary = parallel::compute(move || tally.summary(currency, SHOWN_VALUES)).await?;
            notes.extend(summary.sample.map(notes::sample));
            (response.total, response.facets) = (Some(summary.products), Some(summary.shown()));
        }
        notes.extend(self.pending_vectors(position).filter(|_| !options.is_background));
        let lacks_the_model = self.lacks_the_model();
        notes.extend(
            lacks_the_model.then(|| {
                "This server lacks the model in force, so it matched by words alone.".into()
            }),
        );
        (response.next_cursor, response.notes, response.sources_consulted) =
            (next, notes, consulted);
        response.near_misses = page::best_near_misses(misses.near, &judge);
        response.near_misses.retain(|_| page.wants_misses);
        (response.incomplete_source_count, response.degraded) =
            (failed.len(), lacks_the_model || !failed.is_empty());
        Ok(Found {
            response,
            listings,
            position,
            emptied_by: blamed.into_iter().next(),
            failed,
            judge,
        })
    }

    fn pending_vectors(&self, searched: Option<Seq>) -> Option<String> {
        let pending = searched?.saturating_sub(self.meaning()?.last_known());
        (pending >= MANY_PENDING).then(|| {
            format!("The latest {pending} listings are found by their words alone for now.")
        })
    }

    async fn census_for(&self, cursor: Option<&Cursor>) -> Result<Arc<Edition>> {
        let Some(cursor) = cursor else { return Ok(self.census.current()) };
        self.census.version(cursor.census_version).await?.ok_or_else(|| {
            let problem = "has expired, because the catalogue has changed much; search without it";
            Error::invalid("cursor", problem)
        })
    }
}

fn page_of(judge: &Judge, options: &SearchOptions, cursor: Option<Cursor>) -> Result<Page> {
    if options.for_bundles.is_some() {
        return Ok(Contenders::first_page());
    }
    let cheapest = judge.query.relevance().wording().wants_the_cheapest.then_some(Sort::PriceAsc);
    if options.sort == Some(Sort::Distance) && !judge.query.criteria().has_a_centre() {
        let problem = "needs a point to measure from; send location as a town, or with lat and lng";
        return Err(Error::invalid("x_iwant_sort", problem));
    }
    Ok(Page {
        wants_misses: cursor.is_none(),
        wants_a_tally: options.facets,
        after: cursor.map(|cursor| cursor.after),
        order: options
            .sort
            .or(cheapest.filter(|_| !options.is_background))
            .map_or(Order::Score, Order::Sorted),
        // One more tells whether there is a next page.
        ..Page::first(options.limit + 1, Score::at_least(options.min_score).max(Score::FLOOR))
    })
}
