//! Reading, from outside the crate.
#![cfg(test)]

mod limits;
mod settings;
mod titles;

use std::sync::LazyLock;

use iwant_read::{Census, Reader, Wording};

static READER: LazyLock<Reader> = LazyLock::new(Reader::default);

fn read(title: &str) -> Wording {
    READER.read_title(title, "", &Census::default())
}

/// The lines of a title's reading that leave listings out.
fn filters(title: &str) -> Vec<String> {
    let is_a_filter = |line: &&str| line.starts_with("rule") || line.starts_with("place");
    read(title).to_string().lines().filter(is_a_filter).map(String::from).collect()
}
