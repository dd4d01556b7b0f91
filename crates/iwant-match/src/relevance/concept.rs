//! One thing that a Want asks for, and what a listing earns by each way of having it.

use std::sync::Arc;

use iwant_read::{Fidelity, Form, Role};

/// What the kind of thing earns in each role but that of the listing's own head.
const HEAD_ELSEWHERE: f32 = 0.9;
const HEAD_INCLUDED: f32 = 0.95;
const ACCESSORY_INCLUDED: f32 = 0.55;
const RENAMED_ELSEWHERE: f32 = 0.5;
const HEAD_MENTIONED: f32 = 0.23;
const HEAD_SERVED: f32 = 0.15;
/// What any other word earns outside the title's own words and the structured fields.
const DETAIL_BESIDE: f32 = 0.98;
const DETAIL_MENTIONED: f32 = 0.55;
/// What a model number earns as the start of a longer one.
const BEGINNING: f32 = 0.77;

/// A word, a size or a model number that a Want asks for.
#[derive(Clone, Debug)]
pub struct Concept {
    pub(crate) weight: f32,
    pub(crate) part: Part,
    pub(crate) is_required: bool,
    pub(crate) is_extended: bool,
    pub(crate) forms: Arc<[Form]>,
}

/// What a concept is to the buyer, which decides the roles in which it counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    /// The kind of thing.
    Kind,
    /// The kind of thing, where that often comes with other things.
    Accessory,
    /// The thing's name or model number.
    Name,
    /// A colour or size of the thing itself, and not of what comes with it.
    Property,
    Detail,
    /// A listing's whole title, or its id.
    Identity,
}

/// How a listing has a concept.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct Answer {
    /// How surely. Of two answers, that with the higher grade counts.
    pub grade: Grade,
    /// The part of the Want's weight that it earns.
    pub credit: f32,
    /// The role in which the listing has it.
    pub role: Option<Role>,
}

/// How surely a listing has a concept, from the least.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Grade {
    /// Not at all, or it only mentions it.
    #[default]
    Missing,
    /// The word is there, but the thing may be named after it.
    Doubtful,
    /// Something very like it is there.
    Close,
    /// It is there.
    Exact,
}

impl Answer {
    /// Whether a listing could score more by this than by another answer to the same concept.
    pub fn may_beat(self, other: Self) -> bool {
        // Where the thing's word stands can count against a listing as well as for it.
        let stands_better = self.role != other.role
            && (self.role == Some(Role::Head) || other.role == Some(Role::Served));
        self.grade > other.grade || self.credit > other.credit || stands_better
    }
}

impl Concept {
    /// The terms by which a listing can have it.
    pub fn forms(&self) -> &[Form] {
        &self.forms
    }

    /// What a listing earns by having one of its forms in a role.
    pub fn answer(&self, form: &Form, own_role: Role) -> Answer {
        let role =
            if own_role == Role::Beginning && self.is_extended { Role::Title } else { own_role };
        let is_renamed = matches!(form.fidelity, Fidelity::Substitute | Fidelity::Synonym);
        let (share, most) = match (self.part, role) {
            (Part::Identity, _) | (_, Role::Head) => (1.0, Grade::Exact),
            (_, Role::Beginning) => (BEGINNING, Grade::Close),
            (Part::Detail | Part::Property, Role::Title | Role::Attribute) => (1.0, Grade::Exact),
            (Part::Detail | Part::Property, Role::Mentioned) => (DETAIL_MENTIONED, Grade::Missing),
            (Part::Property, Role::Included) => (DETAIL_BESIDE, Grade::Close),
            (Part::Detail | Part::Property, _) => (DETAIL_BESIDE, Grade::Exact),
            (_, Role::Served) => (HEAD_SERVED, Grade::Missing),
            // A "flat" is an apartment, and a "flat washer" none.
            (Part::Kind | Part::Accessory, Role::Title | Role::Included) if is_renamed => {
                (RENAMED_ELSEWHERE, Grade::Missing)
            }
            // Nor is what "folds flat".
            (_, Role::Mentioned) if is_renamed => (HEAD_SERVED, Grade::Missing),
            (_, Role::Mentioned) => (HEAD_MENTIONED, Grade::Missing),
            (Part::Accessory, Role::Included) => (ACCESSORY_INCLUDED, Grade::Missing),
            (_, Role::Included) => (HEAD_INCLUDED, Grade::Doubtful),
            (Part::Name, _) => (HEAD_ELSEWHERE, Grade::Exact),
            (_, Role::Attribute) => (HEAD_ELSEWHERE, Grade::Close),
            (_, Role::Title | Role::Fragment) => (HEAD_ELSEWHERE, Grade::Doubtful),
        };
        let grade = if form.fidelity >= Fidelity::Synonym { most } else { most.min(Grade::Close) };
        Answer { grade, credit: self.weight * form.share * share, role: Some(own_role) }
    }

    /// The most that a listing can earn by a form.
    pub fn best_credit(&self, form: &Form) -> f32 {
        self.weight * form.share
    }

    /// The least that a listing earns which has it for sure.
    pub(crate) fn least_exact_credit(&self) -> f32 {
        let exact = self.forms.iter().filter(|form| form.fidelity >= Fidelity::Synonym);
        exact.map(|form| self.best_credit(form) * HEAD_ELSEWHERE).fold(f32::INFINITY, f32::min)
    }
}
