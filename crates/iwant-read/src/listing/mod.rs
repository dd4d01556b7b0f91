//! Reading a listing: its terms, the role of each, and its facts.

mod facets;
mod facts;
mod fields;
mod gist;
mod terms;
pub(crate) mod title;

use iwant_core::name::fold;
use iwant_core::rules::{Facts, Point, Specs};
use iwant_core::{Category, Listing, Mode};

pub use self::facets::Facet;
pub(crate) use self::facts::TextFacts;
use self::terms::Terms;
use crate::place::{self, Place, Whereabouts};
use crate::term;
use crate::token::{self, Token};
use crate::vocabulary::{Class, Vocabulary};

/// Bytes of a description that are read. Further on, it is mostly about the shop.
const DESCRIPTION_BYTES: usize = 1000;

/// The part that a term plays in a listing. Of two, the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// In the description or the tags.
    Mentioned = 1,
    /// The start of a longer model's name.
    Beginning,
    /// What the thing is for.
    Served,
    /// What comes with the thing.
    Included,
    /// Among several words in a structured field.
    Fragment,
    /// In a structured field.
    Attribute,
    /// Elsewhere in the title, or the brand.
    Title,
    /// What the thing is.
    Head,
}

impl Role {
    /// Every role, from the least.
    pub const ALL: [Self; 8] = {
        use Role::*;
        [Mentioned, Beginning, Served, Included, Fragment, Attribute, Title, Head]
    };

    /// Its number, from 1.
    pub fn byte(self) -> u8 {
        self as u8
    }

    /// The role with a number.
    pub fn from_byte(byte: u8) -> Option<Self> {
        Self::ALL.get(usize::from(byte).checked_sub(1)?).copied()
    }

    /// Whether a term that the buyer ruled out rules the listing out from this role.
    pub fn excludes(self) -> bool {
        self >= Self::Served
    }
}

/// All that scoring and the rules need of a listing.
#[derive(Clone, Debug, PartialEq)]
pub struct ListingReading {
    terms: Terms,
    title_words: u8,
    pub(crate) kind: String,
    gist: String,
    facts: Facts,
}

impl ListingReading {
    /// What the listing states, in fields or in text.
    pub fn facts(&self) -> &Facts {
        &self.facts
    }

    /// Each term once, in no particular order.
    pub fn terms(&self) -> impl Iterator<Item = (&str, Role)> {
        self.terms.iter()
    }

    /// The role of a term, if the listing has it.
    pub fn role(&self, term: &str) -> Option<Role> {
        self.terms.role(term)
    }

    /// The words that a sentence model reads to tell what kind of thing it is.
    pub fn gist(&self) -> &str {
        &self.gist
    }

    /// The words in its title. Of two that say what was asked, the shorter says less else.
    pub fn title_words(&self) -> u8 {
        self.title_words
    }
}

pub(crate) fn read(
    listing: &Listing,
    vocabulary: &Vocabulary,
    specs: &Specs,
    text_facts: &TextFacts,
) -> ListingReading {
    let (mut terms, mut facts) = (Terms::new(), Facts::of(listing, specs));

    let folded_title = fold(&listing.title);
    let (title, roles) = read_title(&folded_title, vocabulary);
    terms.push(&[&term::title(&folded_title)], Role::Head);
    terms.push_phrase(&title, |index| roles[index]);
    let head = title::first_head(&title, &roles);

    let mut fields = fields::Fields { terms: &mut terms, vocabulary, title_head: head };
    let is_immovable = fields.add(listing) || head.is_some_and(|head| head.is(Class::IMMOVABLE));
    if listing.effective_mode() == Mode::Used {
        terms.push(&[&vocabulary.stem("used")], Role::Attribute);
    }
    terms.push(&[&term::currency(listing.price_currency)], Role::Mentioned);

    let description = listing.description.as_deref().unwrap_or_default();
    let folded_description =
        fold(&description[..description.floor_char_boundary(DESCRIPTION_BYTES)]);
    let mut description = token::tokens(&folded_description, vocabulary);
    title::mark_absences(&mut description);
    description.iter().for_each(|token| terms.push_token(token, Role::Mentioned));

    let kind = kind(listing, head, vocabulary);
    facts.set_kind(&kind);
    facts.or_brand_from(&folded_title);
    text_facts.add(&mut facts, &folded_title, &title, &roles);
    text_facts.add(&mut facts, &folded_description, &description, &[]);
    facts::add_sizes(&mut facts, &title, &roles);
    let is_a_service = listing.category == Some(Category::Services);
    if is_immovable || is_a_service || text_facts.show_a_home_or_a_vehicle(&facts) {
        facts.or_immovable();
    }
    if let Some(whereabouts) = Whereabouts::of(listing) {
        add_place(&whereabouts, facts.place(), &mut terms);
        facts.place_in(&whereabouts.names, whereabouts.names_its_town, whereabouts.centre);
        add_places_in_title(&title, &folded_title, &mut facts);
    }

    terms.sort();
    let title_words = title.iter().filter(|token| !token.is(Class::OPINION)).count();
    ListingReading {
        terms,
        title_words: title_words.try_into().unwrap_or(u8::MAX),
        gist: gist::of(listing, &title, &roles, &kind, vocabulary),
        kind,
        facts,
    }
}

/// The [gist](ListingReading::gist) alone.
pub(crate) fn gist(listing: &Listing, vocabulary: &Vocabulary) -> String {
    let folded_title = fold(&listing.title);
    let (title, roles) = read_title(&folded_title, vocabulary);
    let kind = kind(listing, title::first_head(&title, &roles), vocabulary);
    gist::of(listing, &title, &roles, &kind, vocabulary)
}

fn read_title<'a>(folded: &'a str, vocabulary: &Vocabulary) -> (Vec<Token<'a>>, Vec<Role>) {
    let mut tokens = token::tokens(folded, vocabulary);
    title::mark_absences(&mut tokens);
    title::pass_over_brackets(&mut tokens, folded, vocabulary);
    let roles = title::roles(&tokens, vocabulary);
    (tokens, roles)
}

fn kind(listing: &Listing, head: Option<&Token<'_>>, vocabulary: &Vocabulary) -> String {
    let filed = listing.product_type.as_deref().and_then(|path| path.rsplit('>').next());
    let head_word = head.map(|head| if vocabulary.is_english { &*head.term } else { head.text });
    filed.or(head_word).unwrap_or_default().trim().to_lowercase()
}

fn add_place(whereabouts: &Whereabouts, point: Option<Point>, terms: &mut Terms) {
    let own_town = whereabouts.unknown_town.zip(point).map(|(town, at)| term::place_at(town, at));
    let named = whereabouts.names.iter().map(|&name| term::place(name));
    for term in named.chain(own_town).chain([term::PLACED.into()]) {
        terms.push(&[&term], Role::Mentioned);
    }
}

fn add_places_in_title(title: &[Token<'_>], folded: &str, facts: &mut Facts) {
    for at in (0..title.len()).filter(|&at| title[at].is(Class::AT)) {
        let found = place::in_title(title, at + 1, folded, |place, _| place.exists());
        let names = found.into_iter().flat_map(|(_, name)| Place::read(name).names());
        names.for_each(|name| facts.note_place_in_title(name));
    }
}
