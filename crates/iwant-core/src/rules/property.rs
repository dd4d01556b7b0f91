//! A rule on a property of the thing: under a spec key or an attribute, sent or read from words.

use serde_json::Value;

use super::attribute::Attribute;
use super::attribute_rule::AttributeRule;
use super::check::Finding;
use super::facts::Facts;
use super::prefilter::Prefilter;
use super::spec_rule::SpecRule;
use super::specs::Specs;
use crate::measure::Dimension;
use crate::{Currency, Timestamp};

#[derive(Clone, Debug)]
pub(super) struct Property {
    rule: Rule,
    /// The same rule on the listing's title, which speaks where the fields are silent.
    in_title: Option<AttributeRule>,
    /// What becomes of a listing that does not say.
    pub(super) if_silent: Finding,
}

#[derive(Clone, Debug)]
enum Rule {
    Spec(SpecRule),
    Attribute(AttributeRule),
}

impl Property {
    /// `None` if the value cannot be read as what the key is about.
    pub(super) fn new(
        key: &str,
        value: &Value,
        specs: &Specs,
        currency: Currency,
        now: Timestamp,
    ) -> Option<Self> {
        let (rule, if_silent) = match specs.get(key) {
            Some(spec) => {
                let rule = SpecRule::new(spec, value, currency, now)?;
                let if_silent =
                    if rule.must_be_stated { Finding::Dropped } else { Finding::Flagged };
                (Rule::Spec(rule), if_silent)
            }
            None => {
                let rule = AttributeRule::new(key, &Attribute::named(key), value)?;
                (Rule::Attribute(rule), Finding::Flagged)
            }
        };
        Some(Self { rule, in_title: None, if_silent })
    }

    pub(super) fn or_in_title(mut self, dimension: Option<Dimension>, value: &Value) -> Self {
        self.in_title = dimension.and_then(|dimension| {
            let mut rule = AttributeRule::new("", &Attribute::named(""), value)?;
            rule.fact = Attribute::largest_in_title(dimension);
            Some(rule)
        });
        self
    }

    pub(super) fn name(&self) -> &str {
        match &self.rule {
            Rule::Spec(rule) => &rule.name,
            Rule::Attribute(rule) => &rule.name,
        }
    }

    pub(super) fn find(&self, facts: &Facts) -> Finding {
        let in_fields = match &self.rule {
            Rule::Spec(rule) => rule.find(facts),
            Rule::Attribute(rule) => rule.find(facts),
        };
        match (in_fields, self.in_title.as_ref().and_then(|rule| rule.find(facts))) {
            // A listing that says what the Want says is never ruled out by those words.
            (Some(Finding::Broken), Some(Finding::Met)) => Finding::Doubted,
            (in_fields, in_title) => in_fields.or(in_title).unwrap_or(self.if_silent),
        }
    }

    pub(super) fn prefilter(&self, keeps_flagged: bool) -> Prefilter {
        let keeps_silent = self.if_silent == Finding::Open
            || (keeps_flagged && self.if_silent == Finding::Flagged);
        let in_fields = match &self.rule {
            Rule::Spec(rule) => rule.prefilter(keeps_silent),
            Rule::Attribute(rule) => rule.prefilter(keeps_silent),
        };
        Prefilter::Any(
            self.in_title.iter().map(|rule| rule.prefilter(false)).chain([in_fields]).collect(),
        )
    }

    pub(super) fn reason(&self, facts: &Facts) -> String {
        match &self.rule {
            Rule::Spec(rule) => rule.reason(facts),
            Rule::Attribute(rule) => rule.reason(),
        }
    }

    pub(super) fn shortfall(&self, facts: &Facts) -> (Option<f64>, String) {
        match &self.rule {
            Rule::Spec(rule) => rule.shortfall(facts),
            Rule::Attribute(rule) => (None, rule.shortfall()),
        }
    }
}
