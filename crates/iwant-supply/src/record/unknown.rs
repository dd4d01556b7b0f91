//! What a name that no table has looks like: a property, something that decides the offer, or neither.

use unicode_normalization::UnicodeNormalization as _;

use crate::value::standing::{self, Standing};
use crate::value::{date, is_some_amount, period, words, words_in};

/// What a column may decide.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Topic {
    Price,
    Sale,
    Stock,
    /// Yes would hide the thing.
    Hiding,
    Status,
    /// A status, where it says no.
    Switch,
    /// A quantity or a status, where it is 0.
    Count,
    /// The offer's end, where that has passed.
    End,
    /// What the price pays for, where it is a length of time.
    Period,
    /// Whether the price is all that the buyer pays, where it says no.
    TaxIncluded,
}

// In these lists a `*` stands for any letters, since many languages join words.
const TOPICS: &[(Topic, &str)] = &[
    (
        Topic::Sale,
        "*discount* sale promo* markdown clearance reduc* deal special *rabat* aktion* angebot* remise solde* \
         descuento* oferta rebaja* scont* offerta desconto* *korting aanbieding slev* скидк* знижк* акци* εκπτωση \
         off tilbud* kampanj* alennus* akcio* kedvezmeny* indirim* zlav* 割引* セール* 折扣*",
    ),
    (
        Topic::Price,
        "*price prices pricing *preis *preise prix tarif precio* prezz* preco* *prijs *pris cena ceny цена цены ціна \
         τιμη surcharge upcharge aufpreis supplement rent instal*ment* downpayment upfront subscription monthly vk \
         *hinta pret fiyat* *価格 *价格",
    ),
    (
        Topic::Stock,
        "*stock stocks *inventory availab* qty quantit* *menge cantidad ilosc remaining soldout *bestand lager *verfugbar* lieferbar* \
         disponib* existencia* estoque *voorraad dostepn* dostupn* sklad* magazyn* налич* наявн* остат* διαθεσιμ* \
         avail qoh soh lagersaldo lagerantal* varasto* *keszlet stok stoc zasob* giacenz* αποθεμα *在庫* *库存*",
    ),
    (
        Topic::Hiding,
        "invisible hidden hide unpublished private inactive deactivated disabled offline unlisted delisted draft \
         archived deleted removed blocked suspended paused discontinued withdrawn expired ended sold reserved inaktiv \
         verkauft reserviert gesperrt vendu oculto vendido venduto verkocht obsolete retired eol",
    ),
    (
        Topic::Status,
        "*status statut lifecycle visib* show shown publish published public active activated enabled live online \
         listed approved sellable saleable purchasable buyable orderable *sichtbar* *aktiv actif activo ativo attivo \
         actief zichtbaar aktywn* widoczn* статус актив* видим* anzeigen freigegeben afficher mostrar exibir \
         mostra tonen synlig* publicerad publiceret zobraz* aktif",
    ),
];

/// Words with many senses. They make a name suspect only where it has no others, but for [`FILLER`].
const HINTS: &[(Topic, &str)] = &[
    (Topic::Sale, "disc offer now saving savings"),
    (Topic::Hiding, "exclude excluded"),
    (Topic::End, "end ends expiry expiration valid"),
    (Topic::Period, "billing billed frequency per period term price type unit"),
    (Topic::Count, "left count units inv stk pcs saldo antal state estado stato etat stan stav"),
    (Topic::Switch, "display displayed web website webshop eshop sell stage situacao durum"),
    (Topic::Switch, "listing item product state"),
];
const FILLER: &str = "is in on to until the date shop store site web website";

/// What a shop pays, and whom.
const COSTS: &str = "cost* wholesale purchase purchasing buying bought paid trade dealer distributor reseller \
    supplier* vendor* margin* markup profit* commission* internal intern interne ek einkauf* einstand* lieferant* \
    achat fournisseur compra proveedor custo fornecedor acquisto fornitore inkoop* leverancier zakup* hurt* nakup* \
    закуп* опт* себестоим* поставщик* inkop* innkjøp* indkøb* kostpris osto*";
const TAXES: &str = "tax taxes vat gst mw mwst ust iva tva btw";
const PER_UNIT: &str = "unit* per grund* stuck* unitaire unitario jamfor* enhet*";
/// These make a name be about something other than the offer.
const ASIDE: &str = "base basic msrp rrp srp mrp map uvp* suggested recommended advies* conseille min* max* low lowest \
    high highest avg average median melde* threshold reorder safety alert warning notif* limit increment* step pack \
    package packaging box case carton pallet order ordered orders incoming committed sold reserved individually tax* \
    vat mwst iva fee fees charge* deposit shipping delivery versand* freight payment* id ids code sku url link image* \
    img photo* video* icon badge label* text message note notes comment* description desc html display* format* type \
    class group tier* range* history rating* review* score rank sort* position category categories collection* \
    seller* user* author* location* bin shelf aisle updated created modified changed time timestamp value sum views \
    currency symbol old previous original former compare member* loyalty auto* homepage menu page* newsletter seo \
    meta custom sync* google facebook amazon ebay ad ads checkout gift rule rules policy scope market* \
    attribu* atribut* atrybut* атрибут* *eigenschap international condition substance* noise days by";
/// These do so too, except beside a word for stock.
const TALLIES: &str = "number count total units";
/// Beside these, a name decides all the same: `Sale price per item`, `Price incl. 20% VAT`.
const DECISIVE: &str =
    "sale *discount* promo* hide hidden sold* reserved discontinued incl* inkl* ttc gross brutto";
const NEVER_DECISIVE: &str = "id ids code url link image* badge label* text message description type min* max* unit* \
    total count number rank by shipping delivery individually quantity qty gmt msrp rrp old last";

const PROPERTIES: &str = "color* colour* size* material* fabric* pattern style fit length width height depth \
    diameter thickness dimension* weight volume capacity area sqft sqm sq square m2 floor floors storeys room* \
    bedroom* bathroom* beds baths furnish* unfurnished balcony garden terrace garage parking elevator lift pets pet \
    pool heating cooling conditioning laundry amenit* features view epc energy tenure neighbo*rhood district country \
    sleeps guests year age gender season sleeve* neckline collar waist inseam heel shape finish wood metal stone gem* \
    carat karat scent fragrance flavo*r taste roast grape vintage abv alcohol origin diet* vegan vegetarian organic \
    gluten allergen* ingredient* author artist publisher isbn edition format binding pages language genre series \
    platform theme mileage miles odometer km kilomet* fuel engine transmission gearbox drivetrain drive doors seats \
    trim body horsepower hp cylinders displacement voltage volt* watt* power amp* battery socket chipset cpu \
    processor gpu ram memory storage screen resolution refresh connect* interface port* wifi wireless bluetooth os \
    speed cores frame wheel* tyre* tire* gear* brake* thread grit gauge waterproof compatib* warranty grade breed \
    species variety subcategory *farbe *grosse *lange *breite *hohe *tiefe *flache *gewicht *zimmer etage balkon \
    kilometerstand kraftstoff getriebe leistung spannung longueur largeur hauteur surface etage kilometrage \
    carburant superficie largo ancho alto lunghezza larghezza altezza lengte breedte hoogte oppervlakte dlugosc \
    szerokosc wysokosc powierzchnia przebieg delka sirka vyska plocha длина ширина высота площадь этаж вес объем";
const NOT_PROPERTIES: &str = "id ids code url link image* date updated created shipping package* fee* tax* value \
    amount revenue sales views location bin shelf *price owner* customer* buyer* client* contact* email address \
    note notes comment* remark*";

/// Anything longer is a row that is only tried as a header.
const LONGEST_NAME: usize = 200;

/// What to make of a column of this name.
#[derive(Debug, PartialEq)]
pub(super) enum Look {
    Decides(Topic),
    /// A property of the thing, under this key.
    Property(String),
    Other,
}

pub(super) fn look_of(name: &str) -> Look {
    if name.len() > LONGEST_NAME {
        return Look::Other;
    }
    let words = words_in(name);
    let has = |list: &str| list.split(' ').any(|stem| words.iter().any(|word| fits(word, stem)));
    let topic = TOPICS.iter().find(|(_, stems)| has(stems)).map(|(topic, _)| *topic);
    let is_decisive = has(DECISIVE) && !has(NEVER_DECISIVE);
    // `Private garden` and `Sizes available` describe the thing.
    let describes = has(PROPERTIES) && !has(NOT_PROPERTIES);
    let is_aside = has(ASIDE)
        || describes && topic != Some(Topic::Price) && !has("*stock qty quantity *status")
        || if topic == Some(Topic::Stock) {
            has("unit per")
        } else {
            has(TALLIES) || has(PER_UNIT)
        };
    match topic {
        _ if has(COSTS) => Look::Other,
        None if has(TAXES) && has("incl* inkl*") => Look::Decides(Topic::TaxIncluded),
        Some(topic) if is_decisive || !is_aside => Look::Decides(topic),
        None | Some(Topic::Sale | Topic::Stock | Topic::Hiding | Topic::Status) if describes => {
            Look::Property(key_of(name))
        }
        _ => Look::Other,
    }
}

/// What a column of a table that somebody made by hand may decide, though its name does not say so.
pub(super) fn hint_in(name: &str) -> Option<Topic> {
    let words = Some(name).filter(|name| name.len() <= LONGEST_NAME).map(words_in)?;
    let has = |list: &str, word: &String| list.split(' ').any(|known| known == word);
    let fits = |hints| {
        words.iter().any(|word| has(hints, word))
            && words.iter().all(|word| has(hints, word) || has(FILLER, word))
    };
    HINTS.iter().find(|(_, hints)| fits(hints)).map(|(topic, _)| *topic)
}

/// Whether it names a cost or the price of a unit, which is not what a buyer pays.
pub(crate) fn is_other_price(name: &str) -> bool {
    let words = words_in(name);
    let has = |list: &str| list.split(' ').any(|stem| words.iter().any(|word| fits(word, stem)));
    has("cost costs ek") || has("*price *preis prix precio prezzo") && (has(COSTS) || has(PER_UNIT))
}

/// A name as a key of `attributes`.
pub(super) fn key_of(name: &str) -> String {
    let name: String = name.nfc().collect();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("_").to_lowercase()
}

fn fits(word: &str, stem: &str) -> bool {
    match stem.strip_prefix('*').map(|rest| rest.strip_suffix('*').ok_or(rest)) {
        Some(Ok(middle)) => word.contains(middle),
        Some(Err(end)) => word.ends_with(end),
        None => match stem.split_once('*') {
            Some((start, end)) => word.strip_prefix(start).is_some_and(|rest| rest.contains(end)),
            None => word == stem,
        },
    }
}

impl Topic {
    /// Whether a value could change anything, were its column what it looks like.
    pub(super) fn could_decide(self, text: &str) -> bool {
        let is_plenty = || standing::quantity(text).is_some_and(|count| count > 1.0);
        match self {
            Self::Price | Self::Stock | Self::Status if date::is_date(text) => false,
            Self::Hiding if words::flag(text) == Some(false) => false,
            Self::Price | Self::Sale => is_some_amount(text) || words::flag(text) == Some(true),
            Self::Switch => standing::of_status(text) == Some(Standing::Withheld),
            Self::TaxIncluded => words::flag(text) == Some(false),
            Self::Count => standing::quantity(text) == Some(0.0),
            Self::End => date::is_date(text),
            Self::Period => text.len() > 2 && period::named(text).is_some(),
            Self::Stock if is_plenty() => false,
            Self::Stock | Self::Hiding | Self::Status => {
                !matches!(standing::of_words(text), Some(Standing::Published | Standing::InStock))
            }
        }
    }

    pub(super) const fn noun(self) -> &'static str {
        match self {
            Self::Price | Self::Period | Self::TaxIncluded => "the price",
            Self::Sale => "a sale",
            Self::Hiding | Self::Status | Self::Switch | Self::Count | Self::End => {
                "what is on offer"
            }
            Self::Stock => "the stock",
        }
    }

    /// The fields of `--map` that such a column may be.
    pub(super) const fn fields(self) -> &'static str {
        match self {
            Self::Price => "price, sale_price or compare_at_price",
            Self::Sale => {
                "sale_price, on_sale, sale_from, sale_until, discount_percent or discount_amount"
            }
            Self::Hiding | Self::Status | Self::Switch => {
                "status (yes is on offer) or hidden (yes is not)"
            }
            Self::Count => "quantity or status",
            Self::End => "expires_at or sale_until",
            Self::Period => "price_period",
            Self::TaxIncluded => "price, in a column that has the price with tax",
            Self::Stock => "quantity, availability or sold_out",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_may_decide_the_offer_is_told_from_one_that_does_not() {
        for (topic, names) in [
            (Topic::Price, "Web price|Kundenpreis|Price incl. 20% VAT|priceAfterCoupon|Surcharge"),
            (Topic::Sale, "% off|Promo end date|Kundenrabatt|Black Friday deal"),
            (Topic::Stock, "Qty in warehouse|Number in stock|Restbestand|estoque atual"),
            (Topic::Status, "Show in shop|is_live|Artikelstatus"),
            (Topic::TaxIncluded, "VAT included|MwSt. inklusive"),
            (Topic::Hiding, "Hide on store|Sold on"),
        ] {
            names
                .split('|')
                .for_each(|name| assert_eq!(look_of(name), Look::Decides(topic), "{name}"));
        }
        let harmless = "Cost price|Einkaufspreis|Unit price|Low stock amount|Tax status|Sold individually?|MSRP|\
            Supplier colour|Sale badge text|Owner|Units sold|Min order qty|Sold quantity";
        harmless.split('|').for_each(|name| assert_eq!(look_of(name), Look::Other, "{name}"));
        assert_eq!(look_of("Off-street parking"), Look::Property("off_street_parking".into()));
        assert_eq!(look_of("Floor area (m²)"), Look::Property("floor_area_m²".into()));
    }
}
