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
    // A "drill/driver" is both.
    while head > 0 && name[head].gap == Gap::Slash && name[head - 1].is_noun() {
        head -= 1;
        roles[head] = Role::Head;
    }
    if name[head].class.is(Class::ACCESSORY) {
        let served = roles[..name.len()].iter_mut().filter(|role| **role == Role::Title);
        served.for_each(|role| *role = Role::Served);
    }
    roles
}

pub(super) fn is_accessory(tokens: &[Token<'_>], roles: &[Role]) -> bool {
    let mut heads = tokens.iter().zip(roles).filter(|(_, role)| **role == Role::Head);
    heads.any(|(token, _)| token.class.is(Class::ACCESSORY))
}
