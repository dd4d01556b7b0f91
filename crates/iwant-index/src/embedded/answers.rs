//! The ways in which a listing can answer a query, numbered so that a scan handles small integers.

use iwant_match::relevance::{Answer, Relevance};
use iwant_read::Role;

/// The greater of two answers to a concept is the one that counts. 0 is none.
pub(super) type AnswerId = u16;

/// One of a concept's forms, with its answer in each role.
pub(super) struct Form<'a> {
    pub(super) term: &'a str,
    pub(super) concept: usize,
    /// In the order of [`Role::ALL`].
    by_role: [AnswerId; Role::ALL.len()],
}

impl Form<'_> {
    pub(super) fn answer(&self, role: Role) -> AnswerId {
        self.by_role[usize::from(role.byte()) - 1]
    }
}

pub(super) struct Answers<'a> {
    pub(super) forms: Vec<Form<'a>>,
    by_id: Vec<Answer>,
}

impl<'a> Answers<'a> {
    pub(super) fn of(relevance: &'a Relevance) -> Self {
        let (mut forms, mut all) = (Vec::new(), Vec::new());
        for (position, concept) in relevance.concepts().iter().enumerate() {
            for form in concept.forms() {
                all.extend(
                    Role::ALL
                        .iter()
                        .enumerate()
                        .map(|(at, &role)| (concept.answer(form, role), forms.len(), at)),
                );
                forms.push(Form { term: &form.term, concept: position, by_role: [0; _] });
            }
        }
        let order = |answer: &Answer| (answer.grade, answer.credit.to_bits(), answer.role);
        all.sort_unstable_by_key(|(answer, ..)| order(answer));
        let mut by_id = Vec::with_capacity(all.len() + 1);
        by_id.push(Answer::default());
        for ((answer, form, role), id) in all.into_iter().zip(1..=AnswerId::MAX) {
            forms[form].by_role[role] = id;
            by_id.push(answer);
        }
        Self { forms, by_id }
    }

    pub(super) fn all(&self, ids: &[AnswerId]) -> impl Iterator<Item = Answer> {
        ids.iter().map(|&id| self.get(id))
    }

    pub(super) fn get(&self, id: AnswerId) -> Answer {
        self.by_id[usize::from(id)]
    }
}
