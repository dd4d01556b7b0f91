//! The parts that a word can play. The tables say which words play each.

bitflags::bitflags! {
    /// A section of a table is headed by the names of its words' classes, in lower case.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Class: u64 {
        /// Says nothing about a thing.
        const GRAMMAR = 1;
        const ARTICLE = 1 << 1;
        const AND = 1 << 2;
        const OR = 1 << 3;
        const OF = 1 << 4;
        const MY = 1 << 5;
        /// Dropped until the thing is named.
        const OPENING = 1 << 6;
        /// What follows is the thing.
        const DESIRE = 1 << 7;
        /// An opening that can begin a name, as in "hunting knife".
        const ALSO_A_NOUN = 1 << 8;
        /// Dropped together with a following `JUDGED` word, as in "top rated".
        const DEGREE = 1 << 9;
        const JUDGED = 1 << 10;
        /// Dropped anywhere, because no listing's words can prove it.
        const OPINION = 1 << 11;
        /// Dropped once the thing has been named: it is about the purchase.
        const CIRCUMSTANCE = 1 << 12;
        /// What follows describes a need, and names no thing.
        const NEED = 1 << 13;

        /// Counts for little, and a sure match may lack it.
        const VAGUE = 1 << 14;
        /// Describes or counts a thing, and is never the thing.
        const TRAIT = 1 << 15;
        const COLOR = 1 << 16;
        const MATERIAL = 1 << 17;
        /// Whom a thing is for.
        const AUDIENCE = 1 << 18;
        const SIZE = 1 << 19;
        /// Makes another model of the number before it, as in "4070 Ti".
        const EDITION = 1 << 20;
        /// What a thing can be free of.
        const SUBSTANCE = 1 << 21;
        /// A noun, whatever the dictionary and its ending say.
        const NOUN = 1 << 22;
        /// A thing so named serves whatever is named before it.
        const ACCESSORY = 1 << 23;
        /// A noun that names no kind without the word before it, as "machine".
        const GENERIC = 1 << 24;
        /// A thing that is not shipped.
        const IMMOVABLE = 1 << 25;

        const WITH = 1 << 26;
        const FOR = 1 << 27;
        const IN = 1 << 28;
        /// A place may follow.
        const AT = 1 << 29;
        /// Properties follow, as after "that".
        const THAT = 1 << 30;
        /// A remark follows, as after "because".
        const ASIDE = 1 << 31;

        const NOT = 1 << 32;
        /// A negation that can also begin a name, as in "no parking sign".
        const NO = 1 << 33;
        /// Makes one word with the next, as "non".
        const NON = 1 << 34;
        /// Makes one word with the one before, as "free".
        const FREE = 1 << 35;
        /// Negation and comparison reach across it: "doesn't cost any more than".
        const CARRIER = 1 << 36;
        /// Negated, it rejects its object: "don't want".
        const WILL = 1 << 37;
        /// It takes the force out of a negation or a limit: "don't mind".
        const LENIENT = 1 << 38;
        /// It allows, and does not ask: "can go over".
        const PERMISSIVE = 1 << 39;
        /// Rejects what stands before it: "is too much".
        const EXCESS = 1 << 40;

        /// Comparisons that stand before a figure.
        const BELOW = 1 << 41;
        const ABOVE = 1 << 42;
        const NEAR = 1 << 43;
        /// Comparisons that stand after one.
        const OR_LESS = 1 << 44;
        const OR_MORE = 1 << 45;
        /// The figure itself is outside the limit.
        const STRICT = 1 << 46;
        /// A comparison that is one for certain only beside money or after a pause.
        const LOOSE = 1 << 47;
        const OF_TIME = 1 << 48;
        const OF_MONEY = 1 << 49;
        const BETWEEN = 1 << 50;
        const TO = 1 << 51;
        /// An amount beside it is not the price.
        const OTHER_SUM = 1 << 52;
        /// A quantity after it is what the thing takes, not what it measures.
        const CAPACITY = 1 << 53;
        const CHEAPEST = 1 << 54;
        const CHEAPER = 1 << 55;
        const LIKE = 1 << 56;

        /// The first word of some phrase in the tables.
        const BEGINS_A_PHRASE = 1 << 57;
        /// A number in words.
        const NUMERAL = 1 << 58;
        /// A negation that sellers use too.
        const WITHOUT = 1 << 59;
        /// A number before it counts pieces.
        const COUNT = 1 << 60;
        /// It stands between a name and its number, as in "Watch Series 9".
        const SERIES = 1 << 61;
        /// At the start of a title, it tells what is to be done.
        const VERB = 1 << 62;
    }
}

impl Class {
    /// Whether the two have a part in common.
    pub(crate) fn is(self, other: Self) -> bool {
        self.intersects(other)
    }

    /// The classes in which a plural follows its singular. "Cans" is no verb.
    pub(super) const OF_NOUNS: Self = Self::ACCESSORY
        .union(Self::TRAIT)
        .union(Self::CIRCUMSTANCE)
        .union(Self::AUDIENCE)
        .union(Self::SUBSTANCE)
        .union(Self::NOUN)
        .union(Self::COUNT)
        .union(Self::GENERIC)
        .union(Self::IMMOVABLE);
    pub(crate) const CONJUNCTION: Self = Self::AND.union(Self::OR);
    /// The words at which another clause begins.
    pub(crate) const LINK: Self =
        Self::WITH.union(Self::FOR).union(Self::IN).union(Self::THAT).union(Self::ASIDE);
}
