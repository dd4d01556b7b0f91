//! Whether a listing is the kind of thing that was asked for, by its words and by a sentence model.
//! Words alone decide whether it is that thing for sure.

use iwant_read::{Choice, Nature, Thing, Word};

use super::{Merit, Tier};
use crate::meaning::Closeness;

/// The share of the credit with which words alone show the right kind, in a short and a long Want.
const ENOUGH: f32 = 0.34;
const ENOUGH_IF_LONG: f32 = 0.4;
/// The weight of the similarity in the order within a tier, beside 1 for the words.
const IN_THE_ORDER: f32 = 0.03;
/// From this similarity a listing is related without a word in common.
const RELATED: f32 = 0.4;
/// The same for a need, which is a sentence and so lies further from any name.
const RELATED_TO_A_NEED: f32 = 0.33;
/// From this one a listing meets a need.
const MEETS_A_NEED: f32 = 0.75;
/// The share of the credit that being related is worth, and each further 1 of similarity.
const RELATED_SHARE: f32 = 0.2;
const FURTHER_SHARE: f32 = 0.3;
/// The same for a need, which has nothing else to be ordered by.
const FURTHER_SHARE_OF_A_NEED: f32 = 0.8;
/// What words count for in a need, which names the trouble and not the thing.
const WORDS_IN_A_NEED: f32 = 0.02;

/// The similarities below which a listing is another kind, if its words raise a doubt.
mod least {
    /// It may only be named after the thing.
    pub(super) const IF_NAMED_AFTER_IT: f32 = 0.76;
    /// It lacks the thing's own word.
    pub(super) const IF_RENAMED: f32 = 0.46;
    /// To that word, if it goes by another of the Want's: a lawn mower is no "lawn mower blade".
    pub(super) const TO_A_CERTAIN_HEAD: f32 = 0.5;
    pub(super) const TO_A_LIKELY_HEAD: f32 = 0.25;
    /// No listing has the noun that narrows the Want, so the thing may not be sold.
    pub(super) const IF_UNHEARD_OF: f32 = 0.58;
    /// It goes by none of the Want's nouns, and lacks one.
    pub(super) const IF_UNNAMED: f32 = 0.28;
    /// It is another kind if it is this much nearer to a Want's last noun than to both of its nouns.
    pub(super) const NARROWING: f32 = 0.09;
}

/// The similarities from which a listing is the thing, however few of the words it has.
mod enough {
    /// It goes by the thing's own word, and lacks only details.
    pub(super) const FOR_THE_SAME_NOUN: f32 = 0.25;
    /// It goes by one of two nouns, and by one of more: "wood fence panel".
    pub(super) const FOR_ONE_OF_TWO: f32 = 0.79;
    pub(super) const FOR_ONE_OF_MANY: f32 = 0.62;
    /// It need have no word.
    pub(super) const FOR_A_SYNONYM: f32 = 0.84;
}

/// The least of the credit for a listing that goes by the thing's name. It spares an index the commonest words.
const WITH_ITS_NAME: f32 = 0.13;
/// With less of the credit than this, in a short and a long Want, words are no opinion.
const TELLING: f32 = 0.33;
const TELLING_IF_LONG: f32 = 0.23;
/// With more, the credit and the weighted similarity must add up to so much.
const WEIGHT: f32 = 0.83;
const TOGETHER: f32 = 0.85;
/// The part of that similarity which is to the thing's own word.
const OF_THE_HEAD: f32 = 0.23;
/// What a long Want is let off, since no listing has all of its words.
const FOR_A_LONG_WANT: f32 = 0.37;
/// What is added for a Want none of whose words the catalogue knows.
const FOR_UNKNOWN_WORDS: f32 = 0.09;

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
    /// It has the Want's one word, but only within its name or for what comes with it.
    pub(super) is_named_after_it: bool,
    /// It lacks the noun that narrows a short Want, as an office chair lacks "massage".
    pub(super) lacks_the_narrowing: bool,
    /// It lacks the thing's own word, as tennis balls lack "racket".
    pub(super) lacks_the_head: bool,
    /// It lacks any of the Want's nouns.
    pub(super) lacks_a_noun: bool,
    /// It is one of the things that the Want's words name.
    pub(super) is_named: bool,
    /// It goes by the thing's own word, and lacks none that narrows it.
    pub(super) differs_in_details: bool,
}

/// How sure it is which word of a Want names the thing. Buyers also put details last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Head {
    Certain,
    /// The Want is short.
    Likely,
    Doubtful,
}

/// Judges for one thing that is wanted whether a listing is of its kind.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kinship {
    say: Say,
    head: Head,
    /// Without a model's opinion, the right noun with less of the credit is not enough.
    least_share: f32,
    /// With one, the least of the credit that counts, and of it and the similarity together.
    telling: f32,
    least_together: f32,
    /// The similarity from which a listing that goes by any of the nouns is the thing.
    enough_for_a_noun: f32,
    is_unheard_of: bool,
    /// The Want is one name, which tells a model nothing.
    is_a_name: bool,
}

impl Kinship {
    /// `wordiness` goes from 0 for a short Want to 1 for a long one.
    pub(super) fn of(choice: &Choice, wordiness: f32, head: Head) -> Self {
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
        let required = || choice.words.iter().filter(|word| word.is_required);
        let unknown = || required().filter(|word| word.listings == 0);
        let unknown_share = unknown().count() as f32 / choice.words.len() as f32;
        let nouns = required().filter(|word| word.nature == Nature::Noun).count();
        Self {
            say,
            head,
            least_share: ENOUGH + (ENOUGH_IF_LONG - ENOUGH) * wordiness,
            telling: TELLING + (TELLING_IF_LONG - TELLING) * wordiness,
            least_together: TOGETHER - FOR_A_LONG_WANT * wordiness
                + FOR_UNKNOWN_WORDS * unknown_share,
            enough_for_a_noun: if nouns > 2 {
                enough::FOR_ONE_OF_MANY
            } else {
                enough::FOR_ONE_OF_TWO
            },
            is_unheard_of: unknown().any(|word| word.narrows_the_kind),
            is_a_name: choice.thing == Thing::Name && choice.words.len() == 1,
        }
    }

    /// The merit that a listing's words come to alone.
    pub(super) fn by_words(self, words: Merit) -> Merit {
        let is_too_little = words.tier == Tier::Kind && words.share < self.least_share;
        Merit { tier: if is_too_little { Tier::Other } else { words.tier }, ..words }
    }

    /// The merit that a listing's words and its closeness come to.
    pub(super) fn with_meaning(self, words: Merit, closeness: Closeness, signs: Signs) -> Merit {
        let whole = closeness.whole;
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
                let tier = kind_if(
                    !self.is_another_kind(closeness, signs)
                        && self.is_shown_to_be_it(words, closeness, signs),
                );
                let is_by_meaning = alone > share || tier > self.by_words(words).tier;
                Merit { tier, share: share.max(alone), is_by_meaning }
            }
            Say::Kind | Say::Order => Merit { share, ..self.by_words(words) },
        }
    }

    /// Whether the model bears out a doubt that the words raise.
    fn is_another_kind(self, Closeness { whole, head }: Closeness, signs: Signs) -> bool {
        let is_renamed = |least_to_the_head| {
            whole < least::IF_RENAMED || (signs.is_named && head < least_to_the_head)
        };
        let lacks_the_head = match self.head {
            Head::Certain => signs.lacks_the_head && is_renamed(least::TO_A_CERTAIN_HEAD),
            Head::Likely => {
                signs.lacks_the_head && signs.is_named && is_renamed(least::TO_A_LIKELY_HEAD)
            }
            Head::Doubtful => false,
        };
        lacks_the_head
            || (signs.is_named_after_it && whole < least::IF_NAMED_AFTER_IT)
            // It is nearer to any chair than to a massage chair.
            || (signs.lacks_the_narrowing && whole + least::NARROWING < head)
            || (self.is_unheard_of && whole < least::IF_UNHEARD_OF)
            || (signs.lacks_a_noun && !signs.is_named && whole < least::IF_UNNAMED)
    }

    fn is_shown_to_be_it(self, words: Merit, closeness: Closeness, signs: Signs) -> bool {
        let Closeness { whole, head } = closeness;
        let together = words.share + WEIGHT * (whole + (head - whole) * OF_THE_HEAD);
        let goes_by_its_name = (self.is_a_name && words.tier == Tier::Kind)
            || (signs.differs_in_details && whole >= enough::FOR_THE_SAME_NOUN)
            || (signs.is_named && whole >= self.enough_for_a_noun);
        (words.share >= self.telling && together >= self.least_together)
            || (words.share >= WITH_ITS_NAME && goes_by_its_name)
            || whole >= enough::FOR_A_SYNONYM
    }

    /// The most that words of this merit and these signs come to with a similarity of at most `whole`.
    pub(super) fn at_best(self, words: Merit, whole: f32, signs: Signs) -> Merit {
        let signs = Signs { lacks_the_narrowing: false, ..signs };
        self.with_meaning(words, Closeness { whole, head: 1.0 }, signs)
    }

    /// The same with any signs.
    pub(super) fn bound(self, words: Merit, whole: f32) -> Merit {
        let is_named = self.say != Say::All;
        self.at_best(words, whole, Signs { is_named, differs_in_details: true, ..Signs::default() })
    }
}
