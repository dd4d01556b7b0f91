/// Declares a closed set of words. Reading forgives letter case and the choice of separator.
macro_rules! words {
    (
        $(#[$meta:meta])*
        $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $word:literal,)+ }
    ) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize)]
        pub enum $name {
            $($(#[$variant_meta])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value, in the order of declaration.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The word on the wire.
            pub const fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Error;

            fn from_str(text: &str) -> crate::Result<Self> {
                let known = Self::ALL.iter().find(|word| crate::kinds::same_word(word.as_str(), text));
                known.copied().ok_or_else(|| {
                    crate::wire::unreadable(text, &format!("one of {}", [$($word),+].join(", ")))
                })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                crate::wire::from_text(deserializer)
            }
        }

        impl schemars::JsonSchema for $name {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "enum": [$($word),+]})
            }
        }
    };
}
pub(crate) use words;

pub(crate) fn same_word(left: &str, right: &str) -> bool {
    fn letters(word: &str) -> impl Iterator<Item = u8> {
        word.bytes().filter(|byte| !b" -_".contains(byte)).map(|byte| byte.to_ascii_lowercase())
    }
    letters(left).eq(letters(right))
}

words! {
    /// The state of a thing. A better condition compares as greater.
    #[derive(PartialOrd, Ord)]
    Condition {
        /// Used, and nothing better is claimed.
        Used = "used",
        /// Works, with clear wear.
        Fair = "fair",
        /// Light wear, or refurbished.
        Good = "good",
        /// No visible wear, or an opened box.
        LikeNew = "like-new",
        /// Never used.
        New = "new",
    }
}

words! {
    /// The kind of supply that a listing belongs to.
    Mode {
        /// From a merchant's catalogue.
        New = "new",
        /// Second-hand.
        Used = "used",
    }
}

words! {
    /// The time that a rent or a subscription's price pays for.
    Period {
        /// An hour.
        Hour = "hour",
        /// A day or a night.
        Day = "day",
        /// A week.
        Week = "week",
        /// A month.
        Month = "month",
        /// A year.
        Year = "year",
    }
}

words! {
    /// The kind of supply that a buyer accepts.
    #[derive(Default)]
    ModePreference {
        /// New supply only.
        New = "new",
        /// Second-hand supply only.
        Used = "used",
        /// Both.
        #[default]
        Any = "any",
    }
}

words! {
    /// The protocol's top-level split of demand.
    #[non_exhaustive]
    Category {
        /// Things.
        Goods = "goods",
        /// Work.
        Services = "services",
        /// Anything else.
        Other = "other",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spelling_is_forgiven_and_errors_list_the_choices() {
        assert_eq!("Like New".parse(), Ok(Condition::LikeNew));
        let error = "mint".parse::<Condition>().unwrap_err();
        assert_eq!(error.message(), r#""mint" is not one of used, fair, good, like-new, new"#);
    }
}
