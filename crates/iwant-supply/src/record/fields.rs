//! The fields that a record can have, and the names that each format gives them.

use serde::{Deserialize, Serialize};

use crate::Format;

/// What a column, element or key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Field {
    Id,
    Title,
    Description,
    Price,
    PriceCents,
    Currency,
    SalePrice,
    SaleDates,
    SaleFrom,
    SaleUntil,
    Url,
    DirectUrl,
    Image,
    Brand,
    Manufacturer,
    Gtin,
    Mpn,
    ProductType,
    Vertical,
    Condition,
    Mode,
    Stock,
    Quantity,
    Status,
    Shipping,
    ShippingCents,
    TaxCents,
    Ships,
    Pickup,
    Unopened,
    Warranty,
    AvailableInDays,
    ReturnDays,
    Origin,
    Place,
    Latitude,
    Longitude,
    Seller,
    SellerTrust,
    /// Facts that bring their own names.
    Facts,
    OptionName,
    OptionValue,
    /// Shopify's name for a product in its link.
    Handle,
    /// Whether Shopify counts the stock, and whether it sells without any.
    Tracker,
    Policy,
    /// WooCommerce's kind of row, and how a variation finds its product.
    Kind,
    Sku,
    Parent,
    /// Known, and not to be read.
    Ignored,
}

/// Folded names with spaces between them. Where a record has several, the earlier one counts.
pub(super) type Names = &'static [(Field, &'static str)];

/// Names that mean the same in every format.
pub(super) const ORDINARY: Names = &[
    (
        Field::Id,
        "sourceid id itemid productid listingid offerid variantid sku itemnumber itemno articlenumber \
         productcode itemcode stockcode stocknumber stockno productno skuno code reference ref artikelnummer artnr référence \
         referencia código kód артикул guid",
    ),
    (
        Field::Title,
        "title name productname producttitle itemname itemtitle product item titel produktname bezeichnung \
         titre nom título titulo nombre nome naam název názov nazwa название наименование",
    ),
    (
        Field::Description,
        "description productdescription itemdescription longdescription desc details summary \
         shortdescription content body beschreibung descripción descripcion descrizione popis opis описание",
    ),
    (
        Field::Price,
        "price priceinclvat priceincvat priceincltax pricewithvat grossprice regularprice sellingprice \
         currentprice askingprice retailprice unitprice productprice itemprice pricevalue listprice preis \
         prix prixttc precio prezzo preço prijs pris cena цена",
    ),
    (Field::PriceCents, "pricecents priceincents"),
    (
        Field::Currency,
        "pricecurrency currency currencycode currencyid währung devise moneda valuta měna mena waluta валюта",
    ),
    (Field::SalePrice, "saleprice salepricevalue specialprice discountprice discountedprice"),
    (Field::SaleDates, "salepriceeffectivedate"),
    (Field::SaleFrom, "salefrom salestart salestarts salestartdate salepricestartdate"),
    (Field::SaleUntil, "saleuntil saleend saleends saleenddate salepriceenddate"),
    (Field::Url, "url link producturl productlink itemurl permalink lien enlace ссылка"),
    (Field::DirectUrl, "directurl"),
    (
        Field::Image,
        "imagelink imageurl image images imagesrc imageurls imagesurl imagessrc imagesimage picture photo \
         photos photourl bild imagen additionalimagelink additionalimagelinks additionalimageurls",
    ),
    (Field::Brand, "brand brandname make vendor marke marque marca merk značka marka бренд"),
    (
        Field::Manufacturer,
        "manufacturer manufacturername hersteller fabricant výrobce производитель",
    ),
    (Field::Gtin, "gtin gtin13 gtin12 gtin14 gtin8 ean ean13 upc barcode isbn"),
    (Field::Mpn, "mpn manufacturerpartnumber partnumber partno modelnumber"),
    (
        Field::ProductType,
        "producttype producttypes productcategory category categories categoryname type \
         googleproductcategory fbproductcategory kategorie catégorie categoría categoria категория",
    ),
    (Field::Vertical, "vertical"),
    (Field::Condition, "condition itemcondition zustand état stav состояние"),
    (Field::Mode, "mode"),
    (
        Field::Stock,
        "availability instock stockstatus available verfügbarkeit disponibilité dostupnost наличие",
    ),
    (
        Field::Quantity,
        "quantity qty stock stockquantity inventory inventoryquantity quantitytosellonfacebook bestand",
    ),
    (Field::Status, "status published active visibility isforsale iseligiblesearch enablesearch"),
    (
        Field::Shipping,
        "shipping shippingcost shippingprice shippingrate shippingfee deliverycost deliveryprice postage versandkosten",
    ),
    (Field::ShippingCents, "shippingcents"),
    (Field::TaxCents, "taxcents"),
    (Field::Ships, "ships"),
    (Field::Pickup, "pickup localpickup"),
    (Field::Unopened, "unopened sealed"),
    (Field::Warranty, "manufacturerwarranty"),
    (Field::AvailableInDays, "availableindays"),
    (Field::ReturnDays, "returnwindowdays returndeadlineindays returnwindow"),
    (Field::Origin, "countryoforigin countryoforiginname"),
    (Field::Place, "location locationtext city"),
    (Field::Latitude, "lat latitude locationlat"),
    (Field::Longitude, "lng lon longitude locationlng"),
    (Field::Seller, "sellerid seller"),
    (Field::SellerTrust, "sellertrust"),
    (Field::Facts, "attributes specs productdetail param"),
];

/// The key in `attributes`, and the names that are kept under it. Other columns are left out,
/// because they may hold what a shop does not publish, such as its costs.
pub(super) const ATTRIBUTES: &[(&str, &str)] = &[
    ("color", "color colour farbe couleur"),
    ("size", "size fashionsize größe taille"),
    ("material", "material fashionmaterial"),
    ("pattern", "pattern fashionpattern"),
    ("gender", "gender fashionsuitablefor googleshoppinggender"),
    ("age_group", "agegroup googleshoppingagegroup"),
    ("item_group_id", "itemgroupid groupid"),
    ("tags", "tags keywords"),
    ("model", "model"),
    ("year", "year"),
    ("weight", "weight productweight"),
];

/// A format's own names, which go before the ordinary ones.
pub(super) const fn names_in(format: Format) -> Names {
    match format {
        Format::Shopify => SHOPIFY,
        Format::WooCommerce => WOOCOMMERCE,
        Format::Heureka => HEUREKA,
        Format::JsonLd => JSON_LD,
        Format::Acp => ACP,
        Format::Awin => AWIN,
        Format::Cj => CJ,
        Format::Impact => IMPACT,
        Format::Listings | Format::Google | Format::Meta | Format::OpenAi | Format::Plain => &[],
    }
}

const SHOPIFY: Names = &[
    (Field::Handle, "handle urlhandle"),
    (Field::Description, "bodyhtml"),
    (Field::Price, "variantprice"),
    (Field::Image, "variantimage variantimageurl featuredimagesrc imagesrc productimageurl"),
    (Field::Gtin, "variantbarcode"),
    (Field::Mpn, "googleshoppingmpn"),
    (Field::ProductType, "type"),
    (Field::Condition, "googleshoppingcondition"),
    (Field::Quantity, "variantinventoryqty"),
    (Field::Tracker, "variantinventorytracker inventorytracker"),
    (Field::Policy, "variantinventorypolicy continuesellingwhenoutofstock"),
    (Field::Status, "publishedononlinestore"),
    (Field::OptionName, "optionname optionsname"),
    (Field::OptionValue, "optionvalue option"),
    (Field::Ignored, "productid"),
];

/// The export is in the shop's language: here English, German, French, Spanish and Russian.
const WOOCOMMERCE: Names = &[
    (Field::Id, "id"),
    (Field::Sku, "sku artikelnummer ugs артикул"),
    (Field::Kind, "type typ tipo тип"),
    (Field::Parent, "parent übergeordnetesprodukt superior родительский"),
    (Field::Title, "имя"),
    (
        Field::Description,
        "description beschreibung descripción описание kurzbeschreibung descriptioncourte descripcióncorta короткоеописание краткоеописание",
    ),
    (Field::Status, "published veröffentlicht publié publicado опубликован"),
    (Field::Price, "regularprice regulärerpreis tarifrégulier precionormal базоваяцена"),
    (Field::SalePrice, "angebotspreis tarifpromo preciorebajado акционнаяцена ценараспродажи"),
    (
        Field::SaleFrom,
        "datesalepricestarts datumandemangebotspreisbeginnt datededébutdepromo díaenqueempiezaelpreciorebajado датаначаладействияскидки",
    ),
    (
        Field::SaleUntil,
        "datesalepriceends datumandemangebotspreisendet datedefindepromo díaenqueterminaelpreciorebajado датаокончаниядействияскидки",
    ),
    (Field::Stock, "vorrätig enstock eninventario вналичии"),
    (Field::Url, "externalurl externeurl urlexterne urlexterna внешнийurl"),
    (Field::Image, "bilder imágenes изображения"),
    (Field::Brand, "brands marken marques marcas бренды"),
    (Field::Gtin, "gtinupceanorisbn"),
    (Field::ProductType, "kategorien catégories categorías категории"),
    (
        Field::OptionName,
        "attributename attributname nomdelattribut nombredelatributo имяатрибута названиеатрибута",
    ),
    (
        Field::OptionValue,
        "attributevalues attributwerte valeursdelattribut valoresdelatributo значенияатрибутов",
    ),
];

const HEUREKA: Names = &[
    (Field::Id, "itemid"),
    (Field::Title, "productname product"),
    (Field::Price, "pricevat"),
    (Field::Image, "imgurl imgurlalternative"),
    (Field::Brand, "manufacturer"),
    (Field::Mpn, "productno"),
    (Field::ProductType, "categorytext"),
    (Field::Condition, "itemtype"),
    (Field::AvailableInDays, "deliverydate"),
    (Field::Shipping, "delivery"),
    // It is without VAT.
    (Field::Ignored, "price"),
];

const JSON_LD: Names = &[
    (Field::Id, "sku productid"),
    (Field::Image, "image imageurl imagecontenturl"),
    (Field::Shipping, "shippingdetails"),
    (Field::ReturnDays, "hasmerchantreturnpolicymerchantreturndays"),
    (Field::Facts, "additionalproperty"),
    // The first two are `@id` and `@type`.
    (Field::Ignored, "id type seller review"),
];

const ACP: Names = &[
    (Field::Description, "descriptionplain descriptionhtml descriptionmarkdown"),
    (Field::PriceCents, "priceamount"),
    (Field::Image, "mediaurl"),
    (Field::Gtin, "barcodesvalue"),
    (Field::ProductType, "categoriesvalue"),
    (Field::Stock, "availabilitystatus availabilityavailable"),
    (Field::Facts, "variantoptions"),
];

const AWIN: Names = &[
    (Field::Id, "awproductid merchantproductid"),
    (Field::Price, "searchprice"),
    (Field::Url, "awdeeplink"),
    (Field::DirectUrl, "merchantdeeplink"),
    (Field::Image, "merchantimageurl awimageurl alternateimage"),
    (Field::Gtin, "productgtin"),
    (Field::ProductType, "producttype merchantcategory"),
];

const CJ: Names = &[
    (Field::Id, "sku"),
    (Field::Url, "buyurl"),
    (Field::Brand, "manufacturer"),
    (Field::Mpn, "manufacturerid"),
    (Field::ProductType, "advertisercategory"),
    (Field::Shipping, "standardshippingcost"),
    (Field::Title, "name"),
];

const IMPACT: Names = &[
    (Field::Id, "uniquemerchantsku"),
    (Field::Price, "currentprice"),
    (Field::Brand, "manufacturer"),
    (Field::Stock, "stockavailability"),
];
