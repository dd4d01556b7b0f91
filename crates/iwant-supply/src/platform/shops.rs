//! What Wix, Squarespace, Magento and PrestaShop export.

use super::{Medium, PLAIN, Platform};
use crate::Format;
use crate::record::{Field, Record};
use crate::value::{is_some_amount, standing, words};

/// Both the older catalogue's export (`handleId`) and the newer one's.
pub(super) const WIX: Platform = Platform {
    format: Format::Wix,
    media: &[Medium::Table],
    signs: &["handleid|handle fieldtype"],
    names: &[
        (Field::Product, "handleid handle"),
        (Field::Role, "fieldtype"),
        (Field::Description, "plaindescription"),
        (Field::Surcharge, "surcharge"),
        (Field::DiscountMode, "discountmode"),
        (Field::Discount, "discountvalue"),
        (Field::Oversells, "preorderenabled"),
        (Field::Image, "productimageurl media"),
        (Field::ProductType, "collection primarycategoryslug categoryslugs"),
        (Field::OptionName, "productoptionname"),
        (Field::OptionValue, "productoptiondescription productoptionchoices"),
        (Field::Ignored, "ribbon additionalinfo* modifier* customtext* preorder*"),
    ],
    words: &[
        (Field::Role, "product", "product"),
        (Field::Role, "variant", "variant"),
        (Field::Role, "media", "image"),
    ],
    ids: &[&[Field::Id], &[Field::Product]],
    // Its variants often share one SKU.
    variant_ids: &[&[Field::Product, Field::OptionValue]],
    prepare: |row| {
        for entry in row.entries_mut() {
            let parts = entry.text.split(';');
            entry.text = match entry.field {
                Field::Image => parts.map(wix_image).collect::<Vec<_>>().join(" "),
                Field::OptionValue => parts.map(without_swatch).collect::<Vec<_>>().join(", "),
                Field::ProductType => parts.collect::<Vec<_>>().join(", "),
                _ => continue,
            };
        }
    },
    ..PLAIN
};

fn wix_image(name: &str) -> String {
    if name.contains('/') {
        name.to_owned()
    } else {
        format!("https://static.wixstatic.com/media/{name}")
    }
}

/// A colour is written as `#ffffff:White`.
fn without_swatch(choice: &str) -> &str {
    let is_swatch = |swatch: &str| {
        swatch.starts_with('#')
            || swatch.ends_with(')')
            || swatch.bytes().all(|it| it.is_ascii_lowercase())
    };
    choice.split_once(':').filter(|(swatch, _)| is_swatch(swatch)).map_or(choice, |(_, name)| name)
}

pub(super) const SQUARESPACE: Platform = Platform {
    format: Format::Squarespace,
    media: &[Medium::Table],
    signs: &["productidnoneditable|variantidnoneditable", "productpage hostedimageurls"],
    names: &[
        (Field::Product, "productidnoneditable"),
        (Field::SpareId, "variantidnoneditable"),
        (Field::Page, "productpage"),
        (Field::Slug, "producturl"),
        (Field::Image, "hostedimageurls"),
        (Field::Ignored, "producttypenoneditable"),
    ],
    shares_first_row: true,
    ids: &[&[Field::Id], &[Field::SpareId]],
    variant_ids: &[&[Field::Id], &[Field::SpareId]],
    link: Some(("/{}/p/{}", &[Field::Page, Field::Slug])),
    ..PLAIN
};

pub(super) const MAGENTO: Platform = Platform {
    format: Format::Magento,
    media: &[Medium::Table],
    signs: &["sku attributesetcode|productonline|storeviewcode"],
    names: &[
        (Field::Role, "producttype"),
        (Field::Own, "storeviewcode"),
        (Field::Status, "productonline"),
        (Field::Visibility, "visibility"),
        (Field::Slug, "urlkey"),
        (Field::Image, "baseimage additionalimages"),
        (Field::Options, "additionalattributes"),
        (Field::Children, "configurablevariations"),
        (Field::Origin, "countryofmanufacture"),
        (
            Field::Ignored,
            "useconfig* outofstockqty isqtydecimal notifyon* *qtyincrements deferredstockupdate map* msrp* bundle* \
             giftmessageavailable hidefromproductpage *cartqty",
        ),
    ],
    words: &[
        (Field::Status, "2", "disabled"),
        (Field::Visibility, "1", "hidden"),
        (Field::Visibility, "2", "catalog"),
        (Field::Visibility, "3", "search"),
        (Field::Visibility, "4", "both"),
        (Field::Oversells, "2", "true"),
    ],
    has_references: true,
    link: Some(("/{}.html", &[Field::Slug])),
    prepare: magento_row,
    adjust: |product| {
        // Its "in stock" is a switch, beside which the quantity must last.
        let is_none_left =
            product.get(Field::Quantity).and_then(standing::quantity).is_some_and(|it| it <= 0.0);
        let is_counted = product.get(Field::Tracker).and_then(words::flag) != Some(false);
        if is_none_left
            && is_counted
            && product.get(Field::Stock).and_then(words::flag) == Some(true)
        {
            product.remove(Field::Stock);
        }
    },
    ..PLAIN
};

fn magento_row(row: &mut Record) {
    let role = match row.get(Field::Role) {
        // A store view's row only translates the row above it.
        _ if row.has(Field::Own) && !row.has(Field::Quantity) && !row.has(Field::Stock) => "other",
        Some("configurable") => "product",
        Some("grouped") => "other",
        Some("bundle") => {
            row.set(Field::PriceVaries, "true");
            "simple"
        }
        _ => "variant",
    };
    row.set(Field::Role, role);
    for entry in row.entries_mut().filter(|entry| entry.field == Field::Image) {
        entry.text = entry.text.split(',').map(magento_image).collect::<Vec<_>>().join(" ");
    }
    // A shop's own attributes may hold its costs, so only those with a plain name are kept.
    for pair in row.take(Field::Options).iter().flat_map(|list| list.split(',')) {
        match pair.split_once('=') {
            Some(("manufacturer" | "brand", brand)) => row.set(Field::Brand, brand),
            Some((name @ ("color" | "size" | "material" | "pattern" | "gender"), value)) => {
                row.add_attribute(name, &value.trim_matches('"').replace('|', ", "));
            }
            _ => {}
        }
    }
}

fn magento_image(path: &str) -> String {
    if path.contains("://") {
        return path.to_owned();
    }
    format!("/media/catalog/product/{}", path.trim_start_matches('/'))
}

/// The form that it imports, which its export modules write too.
pub(super) const PRESTASHOP: Platform = Platform {
    format: Format::PrestaShop,
    media: &[Medium::Table],
    signs: &[
        "active01|actif01|activo01 categoriesxyz|catégoriesxyz|categoríasxyz|pricetax*|taxrulesid|unity",
    ],
    names: &[
        (Field::Id, "id productid"),
        (Field::Sku, "referenceno reference référenceno"),
        (Field::Price, "pricetaxexcludedorpricetaxincluded"),
        (Field::TaxRule, "taxrulesid taxruleid idrègledetaxes"),
        (Field::Discount, "discountamount montantdelaremise"),
        (Field::DiscountPercent, "discountpercent pourcentagederéduction"),
        (Field::SaleFrom, "discountfrom* réductionde*"),
        (Field::SaleUntil, "discountto* réductionà*"),
        (Field::Status, "availablefororder* showprice* disponibleàlacommande* afficherleprix*"),
        (Field::Visibility, "visibility visibilité"),
        (Field::Oversells, "outofstock outofstockaction actionwhenoutofstock"),
        (Field::Image, "imageurlsxyz"),
        (Field::Brand, "brand manufacturer"),
        (Field::ProductType, "categoriesxyz catégoriesxyz"),
        (Field::Options, "featurenamevalue*"),
        // "On sale" only shows a badge, and the expiry is that of a download.
        (
            Field::Ignored,
            "onsale* ensoldes* expirationdate textwhen* label* deliverytime* sendme* receivea* lowstock* \
             availableonlineonly* productavailab* advancedstock* dependsonstock minimalquantity deleteexisting*",
        ),
    ],
    words: &[(Field::Oversells, "2", ""), (Field::Visibility, "none", "hidden")],
    ids: &[&[Field::Id], &[Field::Sku]],
    prepare: |row| {
        if !row.get(Field::TaxRule).is_some_and(is_some_amount) && !row.has(Field::GrossPrice) {
            let untaxed = row.entries_mut().filter(|entry| entry.field == Field::NetPrice);
            untaxed.for_each(|entry| entry.field = Field::Price);
        }
        for feature in row.take(Field::Options).iter().flat_map(|list| list.split(',')) {
            let mut parts = feature.split(':').map(str::trim);
            parts
                .next()
                .zip(parts.next())
                .into_iter()
                .for_each(|(name, value)| row.add_attribute(name, value));
        }
    },
    ..PLAIN
};
