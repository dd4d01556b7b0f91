//! WooCommerce: the CSV export, and the Store API.

use super::{Medium, PLAIN, Platform, scale_prices};
use crate::Format;
use crate::record::{Field, Record};

/// The export is in the shop's language: here English, German, French, Spanish, Russian, Italian,
/// Portuguese, Dutch and Polish.
pub(super) const CSV: Platform = Platform {
    format: Format::WooCommerce,
    media: &[Medium::Table],
    signs: &[
        "type|typ|tipo|тип \
         regularprice|regulärerpreis|tarifrégulier|precionormal|базоваяцена|prezzodilistino|preçonormal|reguliereprijs \
         published|veröffentlicht|publié|publicado|опубликован|pubblicato|gepubliceerd|parent|übergeordnetesprodukt|\
         superior|родительский|genitore|hoofd",
        "tipo|typ|rodzaj preço|cena|cenaregularna publicado|opublikowan* \
         preçopromocional|cenapromocyjna|visibilidadenocatálogo|widocznośćwkatalogu|ascendente|pai|*nadrzędny",
    ],
    names: &[
        (Field::Id, "id identyfikator"),
        (Field::Sku, "sku artikelnummer ugs артикул cod ref"),
        (Field::Role, "type typ tipo тип rodzaj"),
        (
            Field::Parent,
            "parent übergeordnetesprodukt superior родительский genitore ascendente pai principal hoofd ouder *nadrzędny",
        ),
        (Field::Title, "имя"),
        (
            Field::Description,
            "description beschreibung descripción описание descrizione descrição beschrijving opis shortdescription \
             kurzbeschreibung descriptioncourte descripcióncorta короткоеописание краткоеописание brevedescrizione \
             descriçãocurta descriçãobreve korteomschrijving kortebeschrijving krótkiopis",
        ),
        (
            Field::Status,
            "published veröffentlicht publié publicado опубликован pubblicato gepubliceerd opublikowan*",
        ),
        (
            Field::Visibility,
            "visibilityincatalog* sichtbarkeitimkatalog visibilitédanslecatalogue visibilidadenelcatálogo \
             видимостьвкаталоге visibilitànelcatalogo visibilidadenocatálogo zichtbaarheidincatalogus widocznośćwkatalogu",
        ),
        (
            Field::Price,
            "regularprice regulärerpreis tarifrégulier precionormal базоваяцена prezzodilistino preçonormal \
             reguliereprijs cenaregularna",
        ),
        (Field::SalePrice, "tarifpromo ценараспродажи preçoempromoção preçodepromoção"),
        (
            Field::SaleFrom,
            "datesalepricestarts *preisbeginnt datededébutdepromo díaenqueempieza* датаначала* datadipartenza* \
             datadepreçopromocionalcomeça* datadeinício* startdatum* datarozpoczęcia*",
        ),
        (
            Field::SaleUntil,
            "datesalepriceends *preisendet datedefindepromo díaenquetermina* датаокончания* dataincuitermina* \
             terminedata* datadepreçopromocionaltermina* datadefim* einddatum* datazakończenia*",
        ),
        (Field::Period, "metasubscriptionperiod"),
        (Field::Stock, "instock vorrätig eninventario emstock wmagazynie"),
        (Field::Quantity, "lager magazzino запасы"),
        (
            Field::Url,
            "externalurl externeurl urlexterne urlexterna внешнийurl urlesterna urlexterno zewnętrzny*",
        ),
        (Field::Image, "bilder imágenes изображения immagini imagens afbeeldingen obrazki"),
        (Field::Brand, "brands marken marques marcas бренды marchi merken marki"),
        (Field::Gtin, "gtinupcean*"),
        (Field::ProductType, "kategorien catégories categorías категории categorias categorieën"),
        (
            Field::OptionName,
            "attributename attributname nomdelattribut nombredelatributo имяатрибута названиеатрибута \
             nomedellattributo nomeattributo nomedoatributo naameigenschap attribuutnaam eigenschapnaam nazwaatrybutu",
        ),
        (
            Field::OptionValue,
            "attributevalues attributwerte valeursdelattribut valoresdelatributo значенияатрибутов \
             valoredellattributo valoridellattributo valoreidellattributo valoresdoatributo waardeeigenschap \
             waardeneigenschap attribuutwaarden eigenschapwaarden wartościatrybutu",
        ),
        (
            Field::Ignored,
            "meta* мета* lowstock* geringe* stockfaible cantidaddebajo* \
             малыйзапас величинамалыхзапасов quantitàinmagazzinobassa quantidadebaixa* stockbaixo lagevoorraad niskistan* \
             taxstatus steuerstatus статусналога statusdoimposto btwstatus statuspodatku backorders* pozwalać* \
             soldindividually nureinzeln* vendreindividuellement vendidoindividualmente vendutosingolarmente \
             wordtindividueel* продан* sprzedawan* ограничитьпокупку*",
        ),
    ],
    words: &[(Field::Status, "2", "pending")],
    has_references: true,
    ids: &[&[Field::Id], &[Field::Sku]],
    variant_ids: &[&[Field::Id], &[Field::Sku], &[Field::Group, Field::OptionValue]],
    prepare: |row| {
        unescape(row);
        name_role(row);
    },
    ..PLAIN
};

pub(super) const STORE_API: Platform = Platform {
    format: Format::WooCommerce,
    media: &[Medium::Json],
    signs: &["pricescurrencyminorunit"],
    names: &[
        (Field::Role, "type"),
        (Field::Price, "pricesprice"),
        (Field::CompareAt, "pricesregularprice"),
        (Field::Scale, "pricescurrencyminorunit"),
        (Field::Currency, "pricescurrencycode"),
        (Field::PriceVaries, "pricespricerangemaxamount"),
        (Field::Hidden, "ispasswordprotected"),
        (Field::StockHint, "isonbackorder"),
        (Field::Options, "variation"),
        (Field::ProductType, "categoriesname"),
        (Field::Brand, "brandsname"),
        // `prices.price` is the price in force, and a product of another shop cannot be put in the cart.
        (
            Field::Ignored,
            "pricessaleprice onsale ispurchasable variations addtocart extensions lowstock* stockavailability links",
        ),
    ],
    has_references: true,
    prepare: |record| {
        name_role(record);
        let decimals = record.take(Field::Scale).unwrap_or_else(|| "2".to_owned());
        scale_prices(record, &decimals);
        if record.take(Field::StockHint).as_deref() == Some("true") {
            record.set(Field::Stock, "backorder");
        }
        // `Color: Blue, Size: Large`
        for option in record.take(Field::Options).iter().flat_map(|options| options.split(", ")) {
            let (name, value) = option.split_once(": ").unwrap_or(("", option));
            record.add_option(name, value);
        }
    },
    ..PLAIN
};

/// The type is a list such as `variation, virtual`.
fn name_role(row: &mut Record) {
    let kind = row.take(Field::Role).unwrap_or_default().to_lowercase();
    let roles = [("variable", "product"), ("variation", "variant"), ("grouped", "other")];
    let role =
        roles.iter().find(|(word, _)| kind.contains(word)).map_or("simple", |(_, role)| role);
    row.set(Field::Role, role);
}

/// The export guards formulas with an apostrophe, and escapes line breaks and commas in lists.
fn unescape(row: &mut Record) {
    for entry in row.entries_mut() {
        if entry.text.strip_prefix('\'').is_some_and(|rest| rest.starts_with(['=', '+', '-', '@']))
        {
            entry.text.remove(0);
        }
        if entry.text.contains('\\') {
            entry.text = entry.text.replace("\\n", "\n").replace("\\,", ",");
        }
    }
}
