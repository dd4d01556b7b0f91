//! The ways in which a listing can answer a query, numbered so that a scan handles small integers.

use iwant_match::{Query, Role};

/// The greater of two answers to a concept is the one that counts. 0 is none.
pub(super) type AnswerId = u16;

/// One term in one role.
#[derive(Clone, Copy)]
pub(super) struct Answer<'a> {
    pub(super) term: &'a str,
    pub(super) role: Role,
    pub(super) concept: usize,
    pub(super) credit: f32,
}

pub(super) struct Answers<'a> {
    /// Each alternative's roles lie together.
    pub(super) by_term: Vec<(Answer<'a>, AnswerId)>,
    by_id: Vec<Option<Answer<'a>>>,
}

impl<'a> Answers<'a> {
    pub(super) fn of(query: &'a Query) -> Self {
        let mut by_term = Vec::new();
        for (concept, alternatives) in query.concepts().iter().enumerate() {
            for alternative in alternatives.alternatives() {
                by_term.extend(Role::ALL.map(|role| {
                    let (term, credit) = (alternative.term(), alternative.credit(role));
                    (Answer { term, role, concept, credit }, 0)
                }));
            }
        }
        // The sort is stable: of equal credits the later alternative counts, as in `Query::judge`.
        let mut by_credit: Vec<_> = by_term.iter_mut().collect();
        by_credit.sort_by(|(a, _), (b, _)| a.credit.total_cmp(&b.credit));
        let mut by_id = vec![None];
        for ((answer, own_id), id) in by_credit.into_iter().zip(1..=AnswerId::MAX) {
            *own_id = id;
            by_id.push(Some(*answer));
        }
        Self { by_term, by_id }
    }

    pub(super) fn credit(&self, id: AnswerId) -> f32 {
        self.by_id[usize::from(id)].map_or(0.0, |answer| answer.credit)
    }

    pub(super) fn terms(&self, ids: &[AnswerId]) -> impl Iterator<Item = (&'a str, Role)> {
        let answers = ids.iter().filter_map(|&id| self.by_id[usize::from(id)]);
        answers.map(|answer| (answer.term, answer.role))
    }
}
