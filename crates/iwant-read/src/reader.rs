//! The reader and its settings.

use iwant_core::name::Name;
use iwant_core::rules::{SpecKey, Specs};
use iwant_core::{Error, Listing, Result};
use serde::{Deserialize, Serialize};

use crate::listing::{self, TextFacts};
use crate::vocabulary::{self, Vocabulary};
use crate::{ListingReading, place};

/// Raise it when the code reads a listing differently, so that indexes are rebuilt.
const READING_VERSION: u32 = 8;

const VERTICALS: &[(&str, &str, &str)] = &[
    ("tools", "Tools", "Hand tools, power tools and shop equipment"),
    ("auto_parts", "Auto parts", "Parts and accessories for vehicles"),
    ("outdoor", "Outdoor", "Camping, hiking and other outdoor gear"),
    ("electronics", "Electronics", "Computers, their parts, screens and other devices"),
    ("kitchen", "Kitchen", "Appliances and cookware"),
    ("vehicles", "Vehicles", "Cars and other vehicles, new and used"),
    ("real_estate", "Real estate", "Flats, houses and land, for sale or rent"),
];

/// How a catalogue is read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReadingSettings {
    /// The catalogue's language, as a code such as `en` or `sk`.
    pub language: String,
    /// Verticals besides the built-in ones.
    pub verticals: Vec<Vertical>,
    /// Spec keys besides the built-in ones.
    pub spec_keys: Vec<SpecKey>,
    /// Groups of names for one thing. A name has one or two words.
    pub synonyms: Vec<Vec<String>>,
}

impl Default for ReadingSettings {
    fn default() -> Self {
        let language = "en".into();
        Self { language, verticals: Vec::new(), spec_keys: Vec::new(), synonyms: Vec::new() }
    }
}

/// A field of trade, under which spec keys are listed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Vertical {
    /// The value of a Want's vertical.
    pub id: String,
    /// Its name for people.
    pub display_name: String,
    /// What it covers.
    #[serde(default)]
    pub description: String,
}

/// Reads listings and Wants. Build one and share it.
#[derive(Debug)]
pub struct Reader {
    pub(crate) vocabulary: Vocabulary,
    pub(crate) specs: Specs,
    text_facts: TextFacts,
    verticals: Vec<Vertical>,
    version: u64,
}

impl Default for Reader {
    fn default() -> Self {
        Self::new(&ReadingSettings::default()).expect("the default settings are valid")
    }
}

impl Reader {
    /// A reader with these settings.
    ///
    /// # Errors
    ///
    /// `invalid_params` that names the wrong setting.
    pub fn new(settings: &ReadingSettings) -> Result<Self> {
        let specs = Specs::with(&settings.spec_keys)?;
        let built_in = VERTICALS.iter().map(|&(id, name, description)| Vertical {
            id: id.into(),
            display_name: name.into(),
            description: description.into(),
        });
        let is_redeclared = |id: &str| settings.verticals.iter().any(|own| own.id == id);
        let mut verticals: Vec<_> = built_in.filter(|known| !is_redeclared(&known.id)).collect();
        verticals.extend(settings.verticals.iter().cloned());
        for key in specs.keys() {
            let is_unknown = |id: &&String| verticals.iter().all(|known| known.id != **id);
            if let Some(id) = key.verticals.iter().find(is_unknown) {
                let problem = format_args!("no vertical is named {id:?}; declare it in verticals");
                return Err(Error::invalid(&format!("spec key {:?}", key.key), problem));
            }
        }
        // Synonyms and verticals do not change how a listing is read.
        let keys: Vec<_> = specs.keys().collect();
        let tables = vocabulary::tables(&settings.language).collect::<Vec<_>>();
        let in_force =
            serde_json::json!([READING_VERSION, settings.language, keys, tables, place::EDITION]);
        Ok(Self {
            vocabulary: Vocabulary::new(&settings.language, &settings.synonyms)?,
            text_facts: TextFacts::new(&specs),
            version: Name::of(&in_force.to_string()).number(),
            specs,
            verticals,
        })
    }

    /// Differs between readers that read a listing differently. An index records it.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// The verticals in force.
    pub fn verticals(&self) -> &[Vertical] {
        &self.verticals
    }

    /// Whether a vertical is one that every reader knows, and not the operator's.
    pub fn is_built_in(vertical: &Vertical) -> bool {
        VERTICALS.contains(&(&vertical.id, &vertical.display_name, &vertical.description))
    }

    /// The spec keys that filter.
    pub fn spec_keys(&self) -> impl Iterator<Item = &SpecKey> {
        self.specs.keys()
    }

    /// One name for a [kind](crate::Wording::kind) of thing and all that the vocabulary calls the same.
    pub fn usual_kind(&self, kind: &str) -> String {
        let synonyms = self.vocabulary.synonyms(kind).iter().filter(|it| it.is_exact);
        let words =
            synonyms.map(|it| it.term.as_str()).filter(|it| it.chars().all(char::is_alphabetic));
        words.fold(kind, Ord::min).to_owned()
    }

    /// A listing's [gist](ListingReading::gist), for much less than its whole reading costs.
    pub fn read_gist(&self, listing: &Listing) -> String {
        listing::gist(listing, &self.vocabulary)
    }

    /// Reads a listing's words and facts.
    pub fn read_listing(&self, listing: &Listing) -> ListingReading {
        listing::read(listing, &self.vocabulary, &self.specs, &self.text_facts)
    }
}
