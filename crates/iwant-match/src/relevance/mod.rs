//! How well a listing answers a Want, by its words and by what it means.

mod concept;
mod essential;
mod kinship;
mod score;
mod weights;

use std::ops::Range;

use iwant_core::rules::Verdict;
use iwant_read::{
    Census, Choice, Clause, Exclusion, Fidelity, Form, ListingReading, Nature, Role, Thing, Word,
    Wording,
};

use self::concept::Part;
pub use self::concept::{Answer, Concept, Grade};
pub use self::essential::{Dispensable, Needs};
use self::kinship::{Head, Kinship, Signs};
pub use self::score::{Merit, Score, Tier};
use crate::meaning::Bearing;
pub use crate::meaning::Closeness;

/// What is left of the credit when the listing is not the kind of thing that was asked for.
const OTHER_KIND: f32 = 0.57;
/// The same in a long Want, whose other words say more and whose head is less sure.
const OTHER_KIND_IF_LONG: f32 = 0.91;
/// The concepts of a short Want, and of a long one.
const SHORT_WANT: usize = 2;
const LONG_WANT: usize = 7;
/// Up to this wordiness, a Want may still be short.
const BRIEF: f32 = 0.3;
/// The most that a long title costs, and the length at which it costs half of that.
const LENGTH_COST: f32 = 0.11;
const USUAL_LENGTH: f32 = 10.0;
/// With so much of the credit, a listing that is one of the Want's nouns is of its kind.
const ENOUGH_WORDS: f32 = 0.3;

/// A Want's words with their weights. Wants that differ only in their rules can share it.
#[derive(Debug)]
pub struct Relevance {
    wording: Wording,
    /// Those of each choice in turn, and last the one for the listing itself.
    concepts: Vec<Concept>,
    choices: Vec<Weighted>,
    /// Without one, words alone count.
    pub(crate) bearing: Option<Bearing>,
}

/// One of the things that would do. Its positions are among all concepts.
#[derive(Debug)]
struct Weighted {
    concepts: Range<usize>,
    /// The concept that says most about what the thing is.
    lead: Option<usize>,
    /// Those without which a listing is another kind of thing.
    kind: Vec<usize>,
    /// The required nouns that the catalogue knows.
    nouns: Vec<usize>,
    narrowing: Option<usize>,
    /// The trait of a Want of two words, which may be part of its name: "high chair".
    compound: Option<usize>,
    model: Option<usize>,
    /// The highest tier that it can give.
    most: Tier,
    /// The Want is long enough for its last noun not to be the thing.
    may_be_misread: bool,
    /// It has at most two nouns that the catalogue knows, so each of them matters.
    is_short: bool,
    kinship: Kinship,
    /// What is left of the credit without the lead.
    other_kind: f32,
    /// No sure match has less credit.
    sure_credit: f32,
}

impl Relevance {
    pub(crate) fn new(wording: Wording, census: &Census) -> Self {
        let mut concepts = Vec::new();
        let choices =
            wording.choices.iter().map(|it| Weighted::new(it, census, &mut concepts)).collect();
        let form = |term: &String| Form {
            term: term.as_str().into(),
            share: 1.0,
            fidelity: Fidelity::Same,
        };
        let forms = wording.identities.iter().map(form).collect();
        concepts.push(Concept {
            weight: 1.0,
            part: Part::Identity,
            is_required: false,
            is_extended: false,
            forms,
        });
        Self { wording, concepts, choices, bearing: None }
    }

    /// The title as it was read.
    pub fn wording(&self) -> &Wording {
        &self.wording
    }

    /// What the Want asks for. A listing has one [`Answer`] to each.
    pub fn concepts(&self) -> &[Concept] {
        &self.concepts
    }

    /// A listing's best answer to each concept.
    pub fn answers<'a>(&'a self, reading: &'a ListingReading) -> impl Iterator<Item = Answer> {
        self.concepts.iter().map(|concept| {
            let answers = concept
                .forms
                .iter()
                .filter_map(|form| Some(concept.answer(form, reading.role(&form.term)?)));
            answers.fold(Answer::default(), |best, next| if next > best { next } else { best })
        })
    }

    /// Whether a sentence model has a say.
    pub fn has_meaning(&self) -> bool {
        self.bearing.is_some()
    }

    /// How near the gist with this key is to each choice. Empty without a model, and while the
    /// gist's vector is pending.
    pub fn closeness(&self, gist: u64) -> impl Iterator<Item = Option<Closeness>> {
        self.bearing.iter().flat_map(move |bearing| bearing.closeness_of(gist))
    }

    /// The exclusion that leaves a listing out.
    pub fn exclusion(&self, reading: &ListingReading) -> Option<&Exclusion> {
        if self.wording.identities.iter().any(|term| reading.role(term).is_some()) {
            return None;
        }
        self.wording.exclusions.iter().find(|Exclusion { terms, unless, .. }| {
            let has = |term: &String| reading.role(term).is_some_and(Role::excludes);
            terms.iter().any(has) && !unless.iter().any(has)
        })
    }

    /// A listing's merit, unless that cannot score `bar`.
    pub fn merit(
        &self,
        answers: &[Answer],
        title_words: u8,
        closeness: &[Option<Closeness>],
        bar: Score,
    ) -> Option<Merit> {
        let (_, merit) = self.best_choice(answers, title_words, closeness);
        (merit.score(Verdict::default()) >= bar).then_some(merit)
    }

    /// No listing with these answers scores more whose gist has at most this similarity, or is pending.
    pub fn at_best(&self, answers: &[Answer], title_words: u8, similarity: f32) -> Score {
        if is_itself(answers) {
            return Score::MAX;
        }
        let at_best = |choice: &Weighted| {
            let (words, signs) = choice.merit(&self.concepts, answers, title_words);
            let merits =
                [choice.kinship.by_words(words), choice.kinship.at_best(words, similarity, signs)];
            let [by_words, with_meaning] = merits.map(|merit| merit.score(Verdict::default()));
            by_words.max(with_meaning)
        };
        self.choices.iter().map(at_best).max().unwrap_or_default()
    }

    /// No listing with the same gist scores more, unless one of its answers
    /// [may beat](Answer::may_beat) one of these.
    pub fn ceiling(
        &self,
        answers: &[Answer],
        title_words: u8,
        closeness: &[Option<Closeness>],
    ) -> Score {
        // To go by one of the Want's nouns can count against a listing.
        let unnamed =
            |&answer: &Answer| Answer { role: answer.role.min(Some(Role::Title)), ..answer };
        let unnamed: Vec<_> = answers.iter().map(unnamed).collect();
        let score =
            |answers| self.best_choice(answers, title_words, closeness).1.score(Verdict::default());
        score(answers).max(score(&unnamed))
    }

    /// The choice that suits a listing best, and its merit for that.
    pub(crate) fn best_choice(
        &self,
        answers: &[Answer],
        title_words: u8,
        closeness: &[Option<Closeness>],
    ) -> (usize, Merit) {
        let merits = self.choices.iter().enumerate().map(|(at, choice)| {
            let (merit, signs) = choice.merit(&self.concepts, answers, title_words);
            let closeness = closeness.get(at).copied().flatten();
            closeness.map_or(choice.kinship.by_words(merit), |it| {
                choice.kinship.with_meaning(merit, it, signs)
            })
        });
        let best = match self.choices.len() {
            1 => merits.enumerate().next(),
            _ => merits.enumerate().rev().max_by_key(|(_, merit)| merit.score(Verdict::default())),
        };
        let (choice, merit) = best.unwrap_or_default();
        let itself = Merit { tier: Tier::Itself, share: 1.0, is_by_meaning: false };
        (choice, if is_itself(answers) { itself } else { merit })
    }

    /// The positions of one choice's concepts, and that of the thing.
    pub(crate) fn concepts_of(&self, choice: usize) -> (Range<usize>, Option<usize>) {
        self.choices.get(choice).map_or((0..0, None), |it| (it.concepts.clone(), it.lead))
    }
}

/// Whether a listing has the last concept: its own title or id.
fn is_itself(answers: &[Answer]) -> bool {
    answers.last().is_some_and(|answer| answer.grade == Grade::Exact)
}

impl Weighted {
    fn new(choice: &Choice, census: &Census, concepts: &mut Vec<Concept>) -> Self {
        let (start, model) = (concepts.len(), weights::model(choice, census));
        let weights = weights::of(choice, model.or(choice.head), census);
        for (index, (word, weight)) in choice.words.iter().zip(weights).enumerate() {
            let is_head = Some(index) == choice.head;
            let part = match word.nature {
                _ if Some(index) == model => Part::Name,
                _ if is_head && (choice.thing == Thing::Name || model.is_some()) => Part::Name,
                _ if is_head && choice.is_accessory => Part::Accessory,
                _ if is_head => Part::Kind,
                Nature::Look | Nature::Measure if word.clause == Clause::Thing => Part::Property,
                _ => Part::Detail,
            };
            let (is_required, is_extended) = (word.is_required || is_head, word.is_extended);
            concepts.push(Concept {
                weight,
                part,
                is_required,
                is_extended,
                forms: word.forms.clone(),
            });
        }
        let wordiness = (choice.words.len().clamp(SHORT_WANT, LONG_WANT) - SHORT_WANT) as f32
            / (LONG_WANT - SHORT_WANT) as f32;
        let required = concepts[start..].iter().filter(|concept| concept.is_required);
        let those = |is_one: fn(&Word) -> bool| {
            let words = (start..).zip(&choice.words).filter(move |(_, word)| is_one(word));
            words.map(|(at, _)| at)
        };
        let nouns: Vec<_> =
            those(|it| it.is_required && it.nature == Nature::Noun && it.listings > 0).collect();
        let is_short = nouns.len() <= SHORT_WANT && wordiness < BRIEF;
        // A model number says better what the thing is, and among many nouns the last may not.
        let is_plain = those(|it| it.nature == Nature::Code).next().is_none()
            && (wordiness < BRIEF || those(|it| it.nature == Nature::Noun).count() <= SHORT_WANT);
        let head = match (choice.is_head_certain && is_plain, is_short) {
            (true, _) => Head::Certain,
            (false, true) => Head::Likely,
            (false, false) => Head::Doubtful,
        };
        Self {
            concepts: start..concepts.len(),
            lead: model.or(choice.head).map(|lead| start + lead),
            kind: those(|it| it.names_the_kind).collect(),
            nouns,
            narrowing: those(|it| it.narrows_the_kind).next(),
            compound: matches!(&choice.words[..], [first, _] if first.nature == Nature::Property)
                .then_some(start),
            model: model.map(|model| start + model),
            most: match choice.thing {
                Thing::Kind | Thing::Name => Tier::Sure,
                Thing::Unnamed | Thing::Like => Tier::Kind,
                Thing::Need => Tier::Other,
            },
            may_be_misread: choice.words.len() > SHORT_WANT
                && !choice.is_accessory
                && head != Head::Certain,
            is_short,
            kinship: Kinship::of(choice, wordiness, head),
            other_kind: OTHER_KIND + (OTHER_KIND_IF_LONG - OTHER_KIND) * wordiness,
            sure_credit: required.map(Concept::least_exact_credit).sum(),
        }
    }

    fn merit(&self, concepts: &[Concept], answers: &[Answer], title_words: u8) -> (Merit, Signs) {
        let (mut credit, mut required, mut weakest) = (0.0, 0, Grade::Exact);
        for at in self.concepts.clone() {
            credit += answers[at].credit;
            if concepts[at].is_required {
                (required, weakest) = (required + 1, weakest.min(answers[at].grade));
            }
        }
        let kind = self.kind.iter().map(|&at| answers[at].grade).min().unwrap_or(weakest);
        let kind = self.model.map_or(kind, |model| kind.max(answers[model].grade));
        let own = &answers[self.concepts.clone()];
        let is_named = own.iter().any(|it| it.role == Some(Role::Head));
        let tier = match kind {
            _ if weakest == Grade::Exact && required > 0 => Tier::Sure,
            Grade::Exact | Grade::Close => Tier::Kind,
            // A listing that has several words of a Want is seldom just named after it.
            Grade::Doubtful if required > 1 => Tier::Kind,
            // Buyers do not always put the thing last: "lattice vinyl clay".
            _ if self.may_be_misread && credit >= ENOUGH_WORDS && is_named => Tier::Kind,
            Grade::Doubtful | Grade::Missing => Tier::Other,
        };

        let lead = self.lead.map_or(1.0, |lead| answers[lead].credit / concepts[lead].weight);
        let length =
            1.0 - LENGTH_COST * (1.0 - USUAL_LENGTH / (f32::from(title_words) + USUAL_LENGTH));
        let share = credit * (self.other_kind + (1.0 - self.other_kind) * lead.min(1.0)) * length;
        let (is_short, lead) = (self.is_short, self.lead.map(|lead| answers[lead]));
        let lacks = |at: usize| answers[at].grade == Grade::Missing;
        let signs = Signs {
            is_for_it: lead.is_some_and(|lead| lead.role == Some(Role::Served)),
            is_named_after_it: kind <= Grade::Doubtful
                && required == 1
                && lead.is_none_or(|lead| lead.role.is_some()),
            lacks_the_narrowing: is_short && self.narrowing.is_some_and(lacks),
            lacks_the_head: self.lead.is_some_and(lacks),
            is_named,
            differs_in_details: lead.is_some_and(|lead| lead.role == Some(Role::Head))
                && !self.narrowing.or(self.compound).is_some_and(lacks),
            lacks_a_noun: self.nouns.iter().copied().any(lacks),
        };
        (Merit { tier: tier.min(self.most), share, is_by_meaning: false }, signs)
    }
}
