//! Keeps contacts (rule 3) and amounts of money (rule 2) out of a message.
//!
//! The text is first [folded](fold), which undoes disguises of the characters. Each kind then has a
//! module that judges candidates by their shape and by the words around them. All that depends on a
//! language is in `vocabulary.txt`.

mod account;
mod address;
mod fold;
mod forbidden;
mod handle;
mod money;
mod patterns;
mod phone;
mod vocabulary;

pub use self::forbidden::Forbidden;

/// Finds a contact or an amount of money in a message, disguised or not.
///
/// Years, mileages, dates, sizes, VINs, barcodes and part numbers pass. Of several kinds, one is named.
pub fn screen(message: &str) -> Option<Forbidden> {
    let text = fold::fold(message);
    let found = |kind, test: fn(&str) -> bool| test(&text).then_some(kind);
    // The surest signs come first: an address may hold digits, and a large sum looks like a phone.
    address::find(&text)
        .or_else(|| found(Forbidden::Account, account::has_account))
        .or_else(|| found(Forbidden::Price, money::has_amount_with_currency))
        .or_else(|| found(Forbidden::Phone, phone::has_number))
        .or_else(|| found(Forbidden::Handle, handle::has_handle))
        .or_else(|| handle::names_a_profile(message).then_some(Forbidden::Handle))
        .or_else(|| found(Forbidden::Price, money::has_bare_amount))
}
