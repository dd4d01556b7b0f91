//! From a record to a listing.

use std::str::FromStr;

use iwant_core::text::excerpt;
use iwant_core::{Condition, JsonObject, Listing, Place, Timestamp};

use super::sink::Notes;
use super::unknown::Topic;
use super::{Entry, Field, Naming, Record, Vocabulary};
use crate::skip::Skip;
use crate::value::date::End;
use crate::value::{fold, html, standing, words, words_in};
use crate::{Format, ReadOptions, SkipReason};

/// A listing that has yet to get its id.
pub(crate) struct Draft {
    pub listing: Listing,
    /// Those that serve if the listing's own is taken.
    pub other_ids: Vec<String>,
}

impl Record {
    pub(crate) fn into_draft(
        mut self,
        vocabulary: &Vocabulary,
        options: &ReadOptions,
        now: Timestamp,
        notes: &mut Notes,
    ) -> Result<Draft, Skip> {
        (vocabulary.platform.adjust)(&mut self);
        let mut ids = self.ids(vocabulary.platform).into_iter();
        let id = ids.next();
        let mut reading =
            Reading { record: &self, id: id.as_deref(), vocabulary, options, now, notes };
        let listing = reading.listing().map_err(|skip| skip.with_id(id.as_deref()))?;
        Ok(Draft { listing, other_ids: ids.collect() })
    }
}

/// A record while it is read.
pub(super) struct Reading<'a> {
    pub record: &'a Record,
    id: Option<&'a str>,
    pub vocabulary: &'a Vocabulary,
    pub options: &'a ReadOptions,
    pub now: Timestamp,
    pub notes: &'a mut Notes,
}

impl Reading<'_> {
    fn listing(&mut self) -> Result<Listing, Skip> {
        // A doubt counts only in a row that could be a listing, which a row of totals cannot.
        let expires_at = match self.offered_until() {
            Err(skip) if skip.doubt.is_none() => return Err(skip),
            outcome => outcome,
        };
        let title = self.title().ok_or_else(|| Skip::missing(SkipReason::NoTitle, "title"))?;
        let id = self.id.ok_or_else(|| Skip::missing(SkipReason::NoId, "id"))?;
        if words::is_rounded_by_spreadsheet(id) {
            let message =
                "a spreadsheet has rounded the id; format its column as text and export it again";
            return Err(Skip::new(SkipReason::InvalidValue, message));
        }
        self.record.entries_of(Field::Suspect).try_for_each(|entry| self.dispel(entry))?;
        let expires_at = expires_at?;
        let mut listing = self.priced(id, title)?;
        listing.expires_at = expires_at;
        self.describe(&mut listing);
        self.add_facts(&mut listing);
        self.add_terms(&mut listing);
        listing.in_stock = self.stock()?;
        Ok(listing)
    }

    /// A variant's title tells it from the others.
    fn title(&self) -> Option<String> {
        let (record, title) = (self.record, self.text(Field::Title)?);
        if !record.is_variant || record.options.is_empty() || record.naming == Naming::Telling {
            return Some(title);
        }
        let said = if record.naming == Naming::Shared { Vec::new() } else { words_in(&title) };
        let is_unsaid = |value: &String| !words_in(value).iter().all(|word| said.contains(word));
        let values = record.options.iter().map(|(_, value)| html::to_text(value));
        let unsaid = values.filter(is_unsaid).collect::<Vec<_>>().join(" / ");
        Some(match () {
            () if unsaid.is_empty() => title,
            () if unsaid.to_lowercase().contains(&title.to_lowercase()) => unsaid,
            () => format!("{title} - {unsaid}"),
        })
    }

    fn describe(&mut self, listing: &mut Listing) {
        let (record, platform) = (self.record, self.vocabulary.platform);
        let link = |field| record.get(field).map(|link| html::decode_entities(link).into_owned());
        (listing.url, listing.direct_url) =
            match link(Field::Url).or_else(|| platform.link_to(record)) {
                Some(url) => (Some(url), link(Field::DirectUrl)),
                None => (link(Field::DirectUrl), None),
            };
        if let Some(((name, field), url)) = platform.selector.zip(listing.url.as_mut())
            && let Some(value) =
                record.get(field).filter(|_| record.is_variant && !url.contains(['?', '#']))
        {
            url.push('?');
            url.push_str(
                &url::form_urlencoded::Serializer::new(String::new())
                    .append_pair(name, value)
                    .finish(),
            );
        }
        for image in record.all(Field::Image).flat_map(links_in).take(100) {
            let image = html::decode_entities(image).into_owned();
            if !listing.images.contains(&image) {
                listing.images.push(image);
            }
        }
        listing.group_id = record.get(Field::Group).map(str::to_owned);
        listing.description = self.text(Field::Description);
        listing.brand = self.text(Field::Brand);
        listing.manufacturer = self.text(Field::Manufacturer);
        listing.mpn = self.text(Field::Mpn);
        listing.vertical = self.text(Field::Vertical);
        listing.gtin = record.all(Field::Gtin).find_map(words::gtin_among);
        if let (None, Some(barcode)) = (&listing.gtin, record.get(Field::Gtin)) {
            self.leave_out("barcode", barcode);
        }
        let listed =
            record.all(Field::CategoryId).filter_map(|id| self.vocabulary.categories.get(id));
        let kinds = record.all(Field::ProductType).chain(listed.map(String::as_str));
        // A bare number is an entry in a taxonomy, which tells a buyer nothing.
        for kind in kinds.filter(|kind| kind.contains(char::is_alphabetic)) {
            match kind.parse() {
                Ok(category) if platform.format == Format::Plain => {
                    listing.category = Some(category)
                }
                _ if listing.product_type.is_none() => {
                    listing.product_type = Some(html::to_text(kind))
                }
                _ => {}
            }
        }
    }

    fn add_facts(&mut self, listing: &mut Listing) {
        let record = self.record;
        let as_facts = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> JsonObject {
            pairs.map(|(key, value)| (html::to_text(key), html::to_text(value).into())).collect()
        };
        let written =
            record.all(Field::Facts).flat_map(|facts| facts.split(',')).filter_map(named_fact);
        let named = record.attributes.iter().chain(&record.options);
        listing.attributes =
            as_facts(&mut written.chain(named.map(|(key, value)| (key.as_str(), value.as_str()))));
        listing.specs =
            as_facts(&mut record.specs.iter().map(|(key, value)| (key.as_str(), value.as_str())));

        let elsewhere = record.all(Field::Region).chain(record.all(Field::Status));
        let word = (record.get(Field::Condition))
            .or_else(|| elsewhere.into_iter().find(|word| words::condition(word).is_some()))
            .or(self.vocabulary.platform.unstated_condition);
        listing.condition = record.all(Field::Condition).filter_map(words::condition).min();
        listing.condition = listing.condition.or(word.and_then(words::condition));
        if let Some(word) = word.filter(|word| fold(word) != "unknown") {
            if listing.condition.is_none() {
                self.leave_out("condition", word);
            }
            if listing.condition != Some(Condition::New) && word.parse::<Condition>().is_err() {
                listing.attributes.insert("condition".to_owned(), word.into());
            }
        }
    }

    fn add_terms(&mut self, listing: &mut Listing) {
        listing.mode = self.parsed(Field::Mode, "mode");
        listing.ships = self.read(Field::Ships, "ships", words::flag);
        listing.pickup = self.read(Field::Pickup, "pickup", words::flag);
        listing.unopened = self.read(Field::Unopened, "unopened", words::flag);
        listing.manufacturer_warranty = self.read(Field::Warranty, "warranty", words::flag);
        listing.available_in_days = self.parsed(Field::AvailableInDays, "days to delivery");
        listing.return_window_days = self.parsed(Field::ReturnDays, "days for returns");
        listing.country_of_origin = self.text(Field::Origin);
        listing.seller = self.record.get(Field::Seller).map(str::to_owned);
        let trust =
            |text: &str| standing::quantity(text).filter(|trust| (0.0..=1.0).contains(trust));
        listing.seller_trust = self.read(Field::SellerTrust, "seller's trust", trust);
        listing.location = self.place();
    }

    fn place(&mut self) -> Option<Place> {
        let is_place =
            |name: &&str| words::condition(name).is_none() && standing::of_stray(name).is_none();
        let region = self.record.all(Field::Region).find(is_place);
        let mut place = Place::default();
        place.text = self.text(Field::Place).map(|town| match region {
            Some(region) if !town.ends_with(region) => format!("{town}, {region}"),
            _ => town,
        });
        let within =
            |most: f64| move |text: &str| standing::quantity(text).filter(|it| it.abs() <= most);
        let lat = self.read(Field::Latitude, "latitude", within(90.0));
        let lng = self.read(Field::Longitude, "longitude", within(180.0));
        // Databases write zeros for a place that they do not know.
        (place.lat, place.lng) = lat.zip(lng).filter(|&point| point != (0.0, 0.0)).unzip();
        Some(place).filter(|place| *place != Place::default())
    }

    fn text(&self, field: Field) -> Option<String> {
        self.record.all(field).map(html::to_text).find(|text| !text.trim().is_empty())
    }

    fn parsed<T: FromStr>(&mut self, field: Field, label: &'static str) -> Option<T> {
        self.read(field, label, |text| text.strip_suffix(".0").unwrap_or(text).parse().ok())
    }

    /// An optional value that cannot be read costs the listing only that value.
    fn read<T>(
        &mut self,
        field: Field,
        label: &'static str,
        read: impl Fn(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.record.get(field)?;
        let value = read(text);
        if value.is_none() {
            self.leave_out(label, text);
        }
        value
    }

    pub(super) fn leave_out(&mut self, label: &'static str, text: &str) {
        let id = self.id.unwrap_or_default();
        self.notes.add(label, || {
            let (text, id) = (excerpt(text, 40), excerpt(id, 60));
            format!("{label}: values such as {text:?} (id {id}) are not understood, and count as unknown")
        });
    }

    /// Stops the import over a value. `{}` in the advice stands for its column.
    pub(super) fn doubt(&self, entry: &Entry, problem: &str, advice: &str) -> Skip {
        let column = self.vocabulary.numbered(entry.column);
        let (label, reference) = column.map(|it| (it.label(), it.reference())).unwrap_or_default();
        let (text, advice) = (excerpt(&entry.text, 40), advice.replace("{}", &reference));
        let message = format!("{text:?} in the column {label} {problem}; {advice}");
        // Each piece of advice is given once.
        Skip { doubt: Some(label + &advice), ..Skip::new(SkipReason::InvalidValue, message) }
    }

    /// Stops the import over a word that it does not know.
    pub(super) fn unknown_word(&self, entry: &Entry, meanings: &str) -> Skip {
        let word = excerpt(&entry.text, 40);
        let advice = format!(
            "say what it means with --read-as \"{word}=WORD\", where WORD is {meanings}, or if the column \
             decides nothing add --ignore {{}}"
        );
        self.doubt(entry, "is not understood", &advice)
    }

    /// Stops the import over a suspect value, unless that is an end which has not come.
    fn dispel(&self, entry: &Entry) -> Result<(), Skip> {
        let column = self.vocabulary.numbered(entry.column);
        let topic = column.and_then(|column| column.topic()).unwrap_or(Topic::Status);
        let end = || self.dates([Some((entry, &entry.text, End::Last))]);
        if topic == Topic::End && end().is_ok_and(|[end]| end.is_none_or(|end| end > self.now)) {
            return Ok(());
        }
        let advice = format!(
            "if it does, add --map FIELD={{}} with the field {}, and if not, --ignore {{}}",
            topic.fields()
        );
        Err(self.doubt(entry, &format!("looks as if it decided {}", topic.noun()), &advice))
    }
}

/// The links in a list. A comma or space can be part of a link, so it parts two only before the
/// start of another.
fn links_in(list: &str) -> Vec<&str> {
    let is_separator = |c: char| matches!(c, ',' | ';' | '|') || c.is_whitespace();
    let (mut links, mut start) = (Vec::new(), 0);
    for (place, separator) in list.match_indices(is_separator) {
        let rest = &list[place + separator.len()..];
        let follows_comma = separator == " " && list[..place].ends_with(',');
        if follows_comma
            || separator == "|"
            || ["http://", "https://", "/"].iter().any(|it| rest.starts_with(it))
        {
            links.push(&list[start..place]);
            start = place;
        }
    }
    links.push(&list[start..]);
    links
        .into_iter()
        .map(|link| link.trim_matches(is_separator))
        .filter(|link| !link.is_empty())
        .collect()
}

/// Google's `section:name:value`.
fn named_fact(fact: &str) -> Option<(&str, &str)> {
    let mut parts = fact.rsplit(':').map(str::trim);
    parts.next().zip(parts.next()).map(|(value, name)| (name, value))
}
