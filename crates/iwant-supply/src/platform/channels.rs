//! What shops send to search engines, price comparisons and affiliate networks.

use super::{Medium, PLAIN, Platform};
use crate::Format;
use crate::record::Field;

pub(super) const GOOGLE: Platform = Platform {
    format: Format::Google,
    signs: &["id title link imagelink", "basegooglecom"],
    names: &[(
        Field::Ignored,
        "loyalty* unitpricing* autopricing* costofgoodssold availabilitydate promotionid customlabel* customnumber* \
         sellongooglequantity freeshippingthreshold tax onlineonly pickupmethod pickupsla ads* adwords* \
         *destination shoppingadsexcludedcountry",
    )],
    words: &[(Field::Hidden, "ads", "true"), (Field::Hidden, "all", "true")],
    // It asks for the condition only of what is not new.
    unstated_condition: Some("new"),
    ..PLAIN
};

pub(super) const META: Platform = Platform {
    format: Format::Meta,
    media: &[Medium::Table, Medium::Json],
    signs: &["fbproductcategory|quantitytosellonfacebook"],
    unstated_condition: None,
    ..GOOGLE
};

pub(super) const OPENAI: Platform = Platform {
    format: Format::OpenAi,
    media: &[Medium::Table, Medium::Json],
    signs: &["iseligiblesearch|enablesearch"],
    names: &[
        (Field::Options, "variantdict"),
        (Field::Ignored, "enablecheckout pricingtrend geo* availabilitydate"),
    ],
    ..PLAIN
};

pub(super) const JSON_LD: Platform = Platform {
    format: Format::JsonLd,
    media: &[Medium::Json],
    names: &[
        (Field::Id, "sku productid"),
        (Field::Group, "productgroupid inproductgroupwithid isvariantofproductgroupid"),
        (Field::Image, "image imageurl imagecontenturl"),
        (Field::Shipping, "shippingdetails"),
        (Field::ReturnDays, "hasmerchantreturnpolicymerchantreturndays"),
        (Field::Facts, "additionalproperty"),
        (Field::Expires, "availabilityends"),
        // The first two are `@id` and `@type`.
        (Field::Ignored, "id type seller review offers hasvariant"),
    ],
    is_closed: true,
    ..PLAIN
};

pub(super) const ACP: Platform = Platform {
    format: Format::Acp,
    media: &[Medium::Json],
    names: &[
        (Field::Description, "descriptionplain descriptionhtml descriptionmarkdown"),
        (Field::PriceCents, "priceamount"),
        (Field::CompareAtCents, "listpriceamount"),
        (Field::Image, "mediaurl"),
        (Field::Gtin, "barcodesvalue"),
        (Field::ProductType, "categoriesvalue"),
        (Field::Stock, "availabilitystatus availabilityavailable"),
        (Field::Options, "variantoptions"),
    ],
    is_closed: true,
    ..PLAIN
};

pub(super) const HEUREKA: Platform = Platform {
    format: Format::Heureka,
    signs: &["shopitem", "pricevat itemid"],
    names: &[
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
        (Field::CompareAt, "pricebeforediscount"),
        // The first is without VAT.
        (Field::Ignored, "price specialservice extendedwarranty salesvoucher gift"),
    ],
    adjust: |item| {
        if item.get(Field::AvailableInDays) == Some("0") {
            item.set(Field::StockHint, "in stock");
        }
    },
    ..PLAIN
};

pub(super) const CENEO: Platform = Platform {
    format: Format::Ceneo,
    media: &[Medium::Xml],
    signs: &["rootoffers o"],
    elements: &["o"],
    names: &[
        (Field::ProductType, "cat"),
        (Field::Image, "imgsmain imgsi"),
        (Field::AvailableInDays, "avail"),
        (Field::Section, "attrs"),
        (Field::Facts, "a"),
        (Field::Brand, "producent"),
        (Field::Mpn, "kodproducenta"),
    ],
    adjust: |offer| match offer.get(Field::AvailableInDays) {
        Some("1") => offer.set(Field::StockHint, "in stock"),
        // To order, "ask the shop", and preorder.
        Some("90" | "99" | "110") => offer.remove(Field::AvailableInDays),
        _ => {}
    },
    ..PLAIN
};

pub(super) const SKROUTZ: Platform = Platform {
    format: Format::Skroutz,
    media: &[Medium::Xml],
    signs: &["rootmywebstore", "pricewithvat additionalimage|instock mpn"],
    elements: &["product"],
    names: &[
        (Field::Id, "id uid uniqueid variationid"),
        // It says how soon the thing is delivered, in the shop's own words.
        (Field::StockHint, "availability"),
        (Field::Image, "image additionalimage additionalimageurl"),
        (Field::Brand, "manufacturer"),
        (Field::Mpn, "manufacturersku"),
        (Field::Variants, "variations"),
        (Field::Section, "specifications"),
        (Field::Facts, "spec"),
    ],
    ..PLAIN
};

/// Yandex's format, which Prom.ua and Rozetka have extended.
pub(super) const YML: Platform = Platform {
    format: Format::Yml,
    media: &[Medium::Xml],
    signs: &["rootymlcatalog", "priceuah", "offer currencyid categoryid"],
    elements: &["offer", "item"],
    names: &[
        (Field::Title, "name nameua"),
        (Field::TitlePrefix, "typeprefix"),
        (Field::Description, "description descriptionua"),
        (Field::Price, "price priceuah"),
        (Field::PriceVaries, "pricefrom"),
        (Field::SalePrice, "pricepromo"),
        (Field::Discount, "discount"),
        (Field::Quantity, "count"),
        (Field::CategoryId, "categoryid"),
        (Field::Mpn, "vendorcode"),
        (Field::Ships, "delivery"),
        (Field::Shipping, "localdeliverycost"),
        (Field::Condition, "conditionquality conditiontype"),
        // Prom.ua's `in_stock` means "ready to ship", and `prices` are wholesale ones.
        (
            Field::Ignored,
            "instock prices salesnotes store expiry outlets *options enableautodiscounts",
        ),
    ],
    words: &[
        (Field::PriceVaries, "false", ""),
        (Field::Stock, "", "false"),
        (Field::Stock, "склад", "true"),
        (Field::Condition, "perfect", "like new"),
    ],
    prepare: |offer| {
        // An offer of the type `vendor.model` has no name.
        if let Some(model) = offer.attribute("model").filter(|_| !offer.has(Field::Title)) {
            let parts = [offer.get(Field::TitlePrefix), offer.get(Field::Brand), Some(model)];
            offer.set(Field::Title, parts.into_iter().flatten().collect::<Vec<_>>().join(" "));
        }
    },
    ..PLAIN
};

pub(super) const IDEALO: Platform = Platform {
    format: Format::Idealo,
    media: &[Medium::Table],
    signs: &["sku categorypath|eans|hans deliverycost*|paymentcost*|deliverytime|delivery"],
    names: &[
        (Field::ProductType, "categorypath"),
        (Field::Gtin, "eans"),
        (Field::Mpn, "hans"),
        (Field::Shipping, "deliverycost*"),
        (Field::StockHint, "delivery"),
        (Field::Condition, "condition conditiontype used"),
        (Field::ReturnDays, "freereturndays"),
        (
            Field::Ignored,
            "baseprice minimumprice checkout* quantityperorder paymentcost* vouchercode",
        ),
    ],
    words: &[(Field::Condition, "true", "used"), (Field::Condition, "false", "")],
    ..PLAIN
};

/// Its own columns, and its JSON Lines with Google's names in sections.
pub(super) const AWIN: Platform = Platform {
    format: Format::Awin,
    media: &[Medium::Table, Medium::Json],
    signs: &["awproductid|awdeeplink|searchprice|productbasic"],
    names: &[
        (Field::Id, "awproductid merchantproductid"),
        (Field::Price, "searchprice"),
        (Field::CompareAt, "productpriceold"),
        (Field::Url, "awdeeplink"),
        (Field::DirectUrl, "merchantdeeplink link"),
        (Field::Image, "merchantimageurl awimageurl alternateimage"),
        (Field::Gtin, "productgtin"),
        (Field::ProductType, "producttype merchantcategory"),
        (Field::Group, "parentproductid"),
        (Field::Quantity, "numberavailable"),
        (
            Field::Section,
            "productbasic priceandavailability productcategory productidentifiers productdetailed delivery",
        ),
        (
            Field::Ignored,
            "meta storeprice displayprice rrpprice baseprice* saving* promotionaltext weboffer preorder sizestock* \
             validfrom validto custom* loyalty* unitpricing* availabilitydate tax",
        ),
    ],
    words: GOOGLE.words,
    ..PLAIN
};

pub(super) const CJ: Platform = Platform {
    format: Format::Cj,
    media: &[Medium::Table, Medium::Json],
    signs: &["buyurl"],
    names: &[
        (Field::Id, "sku"),
        (Field::Url, "buyurl"),
        (Field::Brand, "manufacturer"),
        (Field::Mpn, "manufacturerid"),
        (Field::ProductType, "advertisercategory"),
        (Field::Shipping, "standardshippingcost"),
        (Field::Title, "name"),
        (Field::Ignored, "special promotionaltext online offline fromprice"),
    ],
    ..PLAIN
};

pub(super) const IMPACT: Platform = Platform {
    format: Format::Impact,
    media: &[Medium::Table, Medium::Json],
    signs: &["uniquemerchantsku"],
    names: &[
        (Field::Id, "uniquemerchantsku"),
        (Field::Brand, "manufacturer"),
        (Field::Stock, "stockavailability"),
        (Field::Group, "parentsku"),
        (Field::Ignored, "parent isparent"),
    ],
    ..PLAIN
};
