//! Whether a listing is the kind of thing that was asked for, by its words and by a sentence model.
//! Words alone decide whether it is that thing for sure.

use iwant_read::{Choice, Nature, Thing, Word};

use super::{Merit, Tier};
use crate::meaning::Closeness;

/// The share of the credit with which words alone show the right kind, in a short and a long Want.
const ENOUGH: f32 = 0.34;
const ENOUGH_IF_LONG: f32 = 0.4;
/// The weight of the similarity in the order within a tier, beside 1 for the words.
const IN_THE_ORDER: f32 = 0.04;
/// From this similarity a listing is related without a word in common.
const RELATED: f32 = 0.4;
/// The same for a need, which is a sentence and so lies further from any name.
const RELATED_TO_A_NEED: f32 = 0.33;
/// From this one a listing meets a need.
const MEETS_A_NEED: f32 = 0.75;
/// From this one a listing is the thing, though its words say that it may be named after it.
const NAMED_ALIKE: f32 = 0.8;
/// From this one to the thing's own word, a listing without that word may be the thing.
const RENAMED: f32 = 0.3;
/// The share of the credit that being related is worth, and each further 1 of similarity.
const RELATED_SHARE: f32 = 0.2;
const FURTHER_SHARE: f32 = 0.3;
/// The same for a need, which has nothing else to be ordered by.
const FURTHER_SHARE_OF_A_NEED: f32 = 0.8;
/// A listing is another kind if it is this much nearer to a Want's last noun than to both of its nouns.
const NARROWING: f32 = 0.1;
/// With less of the credit than this, words are no opinion, and a listing must have the similarity of a synonym.
const TELLING: f32 = 0.33;
const SYNONYMOUS: f32 = 0.84;
/// Otherwise the credit and the weighted similarity must add up to so much.
const WEIGHT: f32 = 0.82;
const TOGETHER: f32 = 0.86;
/// The part of that similarity which is to the thing's own word.
const OF_THE_HEAD: f32 = 0.23;
/// What a long Want is let off, since no listing has all of its words.
const FOR_A_LONG_WANT: f32 = 0.28;
/// What words count for in a need, which names the trouble and not the thing.
const WORDS_IN_A_NEED: f32 = 0.02;

/// How far the model is asked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Say {
    /// The Want has a model number, so words decide, and the model only orders.
    Order,
    /// It judges the kind beside the words.
    Kind,
    /// The Want states a need, so it judges alone.
    All,
}

/// What the words leave for the model to judge.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Signs {
    /// The listing is for the thing.
    pub(super) is_for_it: bool,
    /// It has the Want's one word, but as no more than a part of its name.
    pub(super) is_named_after_it: bool,
    /// It lacks the noun that narrows a short Want, as an office chair lacks "massage".
    pub(super) lacks_the_narrowing: bool,
    /// It lacks the noun of a short Want, as tennis balls lack "racket".
    pub(super) lacks_the_head: bool,
    /// It is one of the things that the Want's words name.
    pub(super) is_named: bool,
}

/// Judges for one thing that is wanted whether a listing is of its kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kinship {
    say: Say,
    /// Without a model's opinion, the right noun with less of the credit is not enough.
    least_share: f32,
    /// With one, the least of the credit and the weighted similarity together.
    least_together: f32,
}

impl Kinship {
    /// `wordiness` goes from 0 for a short Want to 1 for a long one.
    pub(super) fn of(choice: &Choice, wordiness: f32) -> Self {
        let is_a_model = |(at, word): (usize, &Word)| {
            word.nature == Nature::Code && (word.listings > 0 || Some(at) == choice.head)
        };
        let say = match choice.thing {
            Thing::Need => Say::All,
            Thing::Kind | Thing::Name if choice.words.iter().enumerate().any(is_a_model) => {
                Say::Order
            }
            _ => Say::Kind,
        };
        // A model number says what the thing is, however many words come with it.
        let wordiness = if say == Say::Order { 0.0 } else { wordiness };
        Self {
            say,
            least_share: ENOUGH + (ENOUGH_IF_LONG - ENOUGH) * wordiness,
            least_together: TOGETHER - FOR_A_LONG_WANT * wordiness,
        }
    }

    /// The merit that a listing's words come to alone.
    pub(super) fn by_words(self, words: Merit) -> Merit {
        let is_too_little = words.tier == Tier::Kind && words.share < self.least_share;
        Merit { tier: if is_too_little { Tier::Other } else { words.tier }, ..words }
    }

    /// The merit that a listing's words and its closeness come to.
    pub(super) fn with_meaning(
        self,
        words: Merit,
        Closeness { whole, head }: Closeness,
        signs: Signs,
    ) -> Merit {
        let (related, further) = match self.say {
            Say::All => (RELATED_TO_A_NEED, FURTHER_SHARE_OF_A_NEED),
            Say::Kind | Say::Order => (RELATED, FURTHER_SHARE),
        };
        let alone = if whole < related { 0.0 } else { RELATED_SHARE + (whole - related) * further };
        let share = (words.share + IN_THE_ORDER * whole.max(0.0)) / (1.0 + IN_THE_ORDER);
        let kind_if = |is_the_kind| if is_the_kind { Tier::Kind } else { Tier::Other };
        match self.say {
            Say::All => {
                // Whoever has a clogged drain needs no drain.
                let share = if signs.is_named {
                    alone.min(RELATED_SHARE)
                } else {
                    alone + WORDS_IN_A_NEED * words.share
                };
                Merit {
                    tier: kind_if(whole >= MEETS_A_NEED && !signs.is_named),
                    share,
                    is_by_meaning: true,
                }
            }
            Say::Kind if words.tier < Tier::Sure && !signs.is_for_it => {
                let together = words.share + WEIGHT * (whole + (head - whole) * OF_THE_HEAD);
                let tier = kind_if(match signs {
                    Signs { is_named_after_it: true, .. } => whole >= NAMED_ALIKE,
                    // It is nearer to any chair than to a massage chair.
                    Signs { lacks_the_narrowing: true, .. } if whole + NARROWING < head => false,
                    Signs { lacks_the_head: true, .. } if head < RENAMED => false,
                    _ if words.share < TELLING => whole >= SYNONYMOUS,
                    _ => together >= self.least_together,
                });
                let is_by_meaning = alone > share || tier > self.by_words(words).tier;
                Merit { tier, share: share.max(alone), is_by_meaning }
            }
            Say::Kind | Say::Order => Merit { share, ..self.by_words(words) },
        }
    }

    /// The most that words of this merit come to with a similarity of at most `whole`.
    pub(super) fn at_best(self, words: Merit, whole: f32) -> Merit {
        let merit = self.with_meaning(words, Closeness { whole, head: 1.0 }, Signs::default());
        let may_be_named_alike = self.say == Say::Kind && whole >= NAMED_ALIKE.min(SYNONYMOUS);
        Merit {
            tier: if may_be_named_alike { merit.tier.max(Tier::Kind) } else { merit.tier },
            ..merit
        }
    }
}
