/// What a message must not hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Forbidden {
    /// A telephone number.
    Phone,
    /// An e-mail address.
    Email,
    /// A link, or the name of a web site.
    Url,
    /// A name on a messenger or a social network.
    Handle,
    /// A bank account, or a wallet.
    Account,
    /// An amount of money.
    Price,
}

impl Forbidden {
    /// One word for the kind: `phone`, `email`, `url`, `handle`, `account` or `price`.
    pub const fn as_str(self) -> &'static str {
        match self {
            Self::Phone => "phone",
            Self::Email => "email",
            Self::Url => "url",
            Self::Handle => "handle",
            Self::Account => "account",
            Self::Price => "price",
        }
    }

    /// The kind as it reads in a sentence.
    pub const fn description(self) -> &'static str {
        match self {
            Self::Phone => "a phone number",
            Self::Email => "an email address",
            Self::Url => "a URL or web address",
            Self::Handle => "a messenger handle",
            Self::Account => "a bank account or other payment address",
            Self::Price => "a price or other amount of money",
        }
    }
}
