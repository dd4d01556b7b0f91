//! Telling what a title's thing is from what it has and what it is for.

use super::Role;
use crate::text::{Gap, Token};
use crate::vocabulary::{Class, Vocabulary};

/// The role of each token.
pub(super) fn roles(tokens: &[Token<'_>], vocabulary: &Vocabulary) -> Vec<Role> {
    let mut roles = Vec::with_capacity(tokens.len());
    let (mut role, mut nouns, mut name_end) = (Role::Title, 0, None);
    for (index, token) in tokens.iter().enumerate() {
        let next = tokens.get(index + 1);
        // In "built-in" and "all-in-one" a preposition links nothing.
        let is_hyphenated =
            token.gap == Gap::Hyphen || next.is_some_and(|next| next.gap == Gap::Hyphen);
        let links = |class| nouns > 0 && !is_hyphenated && token.class.is(class);
        if token.gap == Gap::Break && role != Role::Served {
            role = Role::Title;
        }
        if links(Class::FOR) {
            role = Role::Served;
        } else if links(Class::WITH) {
            role = Role::Included;
        }
        // One word before a dash is more often a brand than the thing.
        if links(Class::FOR | Class::WITH | Class::IN) || (token.gap == Gap::Break && nouns > 1) {
            name_end.get_or_insert(index);
        }
        nouns += usize::from(token.is_noun());
        let is_absent = (index > 0 && tokens[index - 1].class.is(Class::NOT))
            || next.is_some_and(|next| next.class.is(Class::FREE) && next.gap != Gap::Break);
        roles.push(if is_absent { Role::Mentioned } else { role });
    }

    let name = &tokens[..name_end.unwrap_or(tokens.len())];
    let mut nouns =
        (0..name.len()).filter(|&at| name[at].is_noun() && roles[at] != Role::Mentioned);
    let head = if vocabulary.is_head_first { nouns.next() } else { nouns.next_back() };
    let Some(mut head) = head else { return roles };
    roles[head] = Role::Head;
    // A "drill/driver" is both, and a "drill and 2 batteries" is no accessory.
    while !vocabulary.is_head_first
        && let Some(before) = name[..head].iter().rposition(Token::is_noun)
        && name[before + 1..=head]
            .iter()
            .find(|token| !token.class.is(Class::VAGUE))
            .is_some_and(joins)
    {
        head = before;
        roles[head] = Role::Head;
    }
    if name[head].class.is(Class::ACCESSORY) {
        let served = roles[..name.len()].iter_mut().filter(|role| **role == Role::Title);
        served.for_each(|role| *role = Role::Served);
    }
    roles
}

fn joins(token: &Token<'_>) -> bool {
    matches!(token.gap, Gap::Join | Gap::Break) || token.class.is(Class::CONJUNCTION)
}

pub(super) fn is_accessory(tokens: &[Token<'_>], roles: &[Role]) -> bool {
    let first_head = roles.iter().position(|&role| role == Role::Head);
    first_head.is_some_and(|head| tokens[head].class.is(Class::ACCESSORY))
}
