//! The few words of a listing that a sentence model reads: those that say what kind of thing it is.
//! Listings that differ only in brand, size or colour share them, and so share one vector.

use iwant_core::Listing;
use iwant_core::name::{fold, words};

use super::Role;
use super::title::{first_head, is_common};
use crate::token::{self, Gap, Kind, Token};
use crate::vocabulary::{Class, Vocabulary};

/// The words that are kept of a long name. Those further ahead mostly name a brand or a collection.
const NAME_WORDS: usize = 2;
/// A name of up to so many words is kept whole.
const SHORT_NAME_WORDS: usize = 3;
/// The most words that say what it is for.
const PURPOSE_WORDS: usize = 3;

pub(super) fn of(
    listing: &Listing,
    title: &[Token<'_>],
    roles: &[Role],
    kind: &str,
    vocabulary: &Vocabulary,
) -> String {
    let head = first_head(title, roles);
    let last_head = roles.iter().rposition(|role| *role == Role::Head);
    // "Ford F-150" is nothing without its make and its number.
    let is_a_name =
        head.is_none_or(|head| !is_common(head, vocabulary)) || super::title::is_a_vehicle(title);
    let brand = fold(listing.brand.as_deref().filter(|_| !is_a_name).unwrap_or_default());
    let brand: Vec<_> = words(&brand).collect();
    let tells = |token: &&Token<'_>| match token.kind {
        Kind::Word | Kind::Character => {
            let says_nothing =
                Class::GRAMMAR | Class::OPINION | Class::COLOR | Class::SIZE | Class::LINK;
            !token.is(says_nothing)
                && !token.class.contains(Class::COUNT | Class::TRAIT)
                && !brand.contains(&token.text)
        }
        _ => is_a_name && token.may_be_a_model(),
    };

    let is_open = |token: &Token<'_>| token.gap.is_close() && !token.is(Class::LINK);
    let end = last_head.map_or(title.len(), |head| {
        head + 1 + title[head + 1..].iter().take_while(|it| is_open(it)).count()
    });
    // The "light" of a "6-Light Chandelier" is counted, and names nothing.
    let is_counted = |at: usize| {
        let follows_a_number = token::previous(title, at).is_some_and(|it| it.quantity().is_some());
        title[at].gap == Gap::Hyphen && follows_a_number && roles[at] != Role::Head && !is_a_name
    };
    let name = (0..end).filter(|&at| !is_counted(at)).map(|at| &title[at]);
    let name: Vec<_> = name.filter(tells).collect();
    let is_spaced = name.iter().all(|token| token.kind != Kind::Character);
    let is_long = is_spaced && !is_a_name && name.len() > SHORT_NAME_WORDS;
    let surplus = if is_long && !vocabulary.is_head_first { name.len() - NAME_WORDS } else { 0 };
    let purpose = title[end..].iter().zip(&roles[end..]).filter(|(_, role)| **role == Role::Served);
    let mut purpose = purpose.map(|(token, _)| token).filter(tells).take(PURPOSE_WORDS).peekable();

    let mut gist = String::with_capacity(64);
    let mut push = |text: &str, is_apart: bool| {
        gist.extend([if is_apart && !gist.is_empty() { " " } else { "" }, text])
    };
    name[surplus..].iter().for_each(|token| push(token.text, token.kind != Kind::Character));
    if purpose.peek().is_some() {
        push("for", true);
        purpose.for_each(|token| push(token.text, true));
    }
    if listing.product_type.is_some() && !gist.ends_with(&kind.replace('-', " ")) {
        gist.extend([", ", kind]);
    }
    gist
}
