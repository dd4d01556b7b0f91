//! The catalogue in a few hundred tokens.

use std::collections::BTreeMap;

use iwant_core::{Amount, Currency, Result, text};
use iwant_match::catalogue::{FacetTally, Summary};
use iwant_read::Facet;
use schemars::JsonSchema;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::{Guide, Stock};
use crate::Agent;
use crate::operation::NoArguments;

const KINDS: usize = 12;
const KINDS_IN_A_SENTENCE: usize = 8;
const ATTRIBUTES: usize = 10;
const VALUES: usize = 8;
const VALUE_CHARS: usize = 40;

/// What is sold. Every list has the commonest first.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Description {
    /// The gist, in a sentence or two.
    pub summary: String,
    /// How many are in stock, if they can be counted. A product's variants are one.
    pub products: Option<u64>,
    /// The currency of the prices here.
    pub price_currency: Option<Currency>,
    /// The commonest kinds of thing.
    pub kinds: Vec<Kind>,
    /// How many more kinds there are.
    pub other_kinds: usize,
    /// The commonest brands.
    pub brands: Vec<String>,
    /// The commonest places. Send one as location.
    pub places: Vec<String>,
    /// Keys for constraints.rules.specs, each with its commonest values or its range.
    pub attributes: BTreeMap<String, Values>,
    /// Sources that are searched too, and are not counted here.
    pub live_sources: Vec<String>,
}

/// One kind of thing in the catalogue.
#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Kind {
    /// Its name.
    pub kind: String,
    /// Its products.
    pub count: u64,
    /// Their lowest and highest price, in minor units.
    pub price_cents: Option<[Amount; 2]>,
}

/// What an attribute can be.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum Values {
    /// Its commonest values.
    Listed(Vec<String>),
    /// Numbers that are too many to list.
    Range {
        /// The least.
        min: f64,
        /// The greatest.
        max: f64,
    },
}

impl Guide {
    pub(super) async fn describe(&self, _: Agent, _: NoArguments) -> Result<Description> {
        self.description().await
    }

    /// What is sold.
    ///
    /// # Errors
    ///
    /// `upstream_unavailable` if the index fails.
    pub async fn description(&self) -> Result<Description> {
        let live_sources: Vec<_> = self.live_sources().collect();
        let Some(stock) = self.stock().await? else {
            let summary = "The supply cannot be listed. Search to see what there is.".into();
            return Ok(Description { summary, live_sources, ..Description::default() });
        };
        let Stock { summary, currency, .. } = &*stock;
        let kinds = summary.values(Facet::KIND);
        let kinds = kinds.iter().take(KINDS).map(|kind| Kind {
            kind: text::excerpt(&kind.value, VALUE_CHARS),
            count: scaled(summary, kind.products),
            price_cents: kind.prices.map(Into::into),
        });
        let commonest = |name| summary.values(name).iter().take(VALUES).map(|it| short(&it.value));
        Ok(Description {
            summary: sentence(summary, *currency, !live_sources.is_empty()),
            products: Some(scaled(summary, summary.products)),
            price_currency: summary.prices.map(|_| *currency),
            kinds: kinds.collect(),
            other_kinds: summary.values(Facet::KIND).len().saturating_sub(KINDS),
            brands: commonest(Facet::BRAND).collect(),
            places: commonest(Facet::PLACE).collect(),
            attributes: attributes(summary).collect(),
            live_sources,
        })
    }
}

/// A count, or its estimate where only a sample was counted.
fn scaled(summary: &Summary, count: u64) -> u64 {
    summary.sample.map_or(count, |(counted, all)| count * all / counted.max(1))
}

fn short(value: &str) -> String {
    text::excerpt(value, VALUE_CHARS)
}

/// The attributes that can narrow a search, those of the most products first.
pub(super) fn attributes(summary: &Summary) -> impl Iterator<Item = (String, Values)> {
    let own = summary.facets.iter().filter(|it| !it.is_our_own() && it.name != Facet::VERTICAL);
    own.filter_map(|facet| Some((short(&facet.name), values(facet)?))).take(ATTRIBUTES)
}

fn values(facet: &FacetTally) -> Option<Values> {
    let numbers =
        facet.values.iter().map(|it| it.value.parse().ok().filter(|n: &f64| n.is_finite()));
    match numbers.collect::<Option<Vec<_>>>().filter(|numbers| numbers.len() > VALUES) {
        Some(numbers) => Some(Values::Range {
            min: numbers.iter().copied().fold(f64::MAX, f64::min),
            max: numbers.iter().copied().fold(f64::MIN, f64::max),
        }),
        None => facet.is_covered_by(3 * VALUES).then(|| {
            Values::Listed(facet.values.iter().take(VALUES).map(|it| short(&it.value)).collect())
        }),
    }
}

/// A seller wrote it, and a model will read it among its instructions: so a few words at most.
fn is_a_plain_name(name: &&str) -> bool {
    let is_plain = |letter: char| letter.is_alphanumeric() || " -_&'".contains(letter);
    name.chars().count() <= 30
        && name.split([' ', '_', '-']).count() <= 3
        && name.chars().all(is_plain)
}

fn listed<'a>(names: impl Iterator<Item = &'a str>, most: usize) -> Option<String> {
    let names: Vec<_> = names.filter(is_a_plain_name).take(most).collect();
    (!names.is_empty()).then(|| names.join(", "))
}

pub(super) fn plain_kinds(summary: &Summary) -> Option<String> {
    listed(summary.values(Facet::KIND).iter().map(|it| it.value.as_str()), KINDS_IN_A_SENTENCE)
}

fn sentence(summary: &Summary, currency: Currency, has_live_sources: bool) -> String {
    let prices = summary
        .prices
        .map(|(low, high)| format!(" from {} to {}", currency.format(low), currency.format(high)));
    let names: Vec<_> = attributes(summary).map(|(name, _)| name).collect();
    let parts = [
        Some(format!("The catalogue has {} products", scaled(summary, summary.products))),
        prices,
        plain_kinds(summary).map(|kinds| format!(", such as: {kinds}")),
        listed(names.iter().map(String::as_str), VALUES).map(|it| format!(". Attributes: {it}")),
        has_live_sources.then(|| ". Live sources are searched too".into()),
    ];
    parts.into_iter().flatten().chain([".".into()]).collect()
}
