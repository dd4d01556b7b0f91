//! Judging a listing that is in no catalogue yet.

use iwant_core::{Demand, Listing, Result, Timestamp};

use super::Matcher;
use crate::{Judge, Judgement, parallel};

impl Matcher {
    /// The score that a [cleaned](Listing::cleaned) listing would have for each of some
    /// [validated](Demand::validated) demands, where it would be a match.
    ///
    /// # Errors
    ///
    /// If the vectors of their words can be neither read nor computed.
    pub async fn score_draft(
        &self,
        draft: Listing,
        demands: Vec<Demand>,
        now: Timestamp,
    ) -> Result<Vec<Option<f64>>> {
        let (judges, matcher) = (self.judges(demands, now).await?, self.clone());
        parallel::compute(move || {
            let reading = matcher.reader.read_listing(&draft);
            let gist = matcher.meaning().map(|meaning| meaning.vectors_of(&[reading.gist()]));
            let gist = gist.transpose()?.and_then(|mut vectors| vectors.pop());
            let score = |Judge { query, .. }: &Judge| {
                let mut evidence = query.evidence(&reading);
                if let Some((bearing, gist)) = query.relevance.bearing.as_ref().zip(gist.as_ref()) {
                    evidence.closeness = bearing.closeness(gist);
                }
                match query.judge(&evidence, reading.facts()) {
                    Judgement::Match(score) => Some(score.value()),
                    _ => None,
                }
            };
            Ok(judges.iter().map(score).collect())
        })
        .await?
    }
}
