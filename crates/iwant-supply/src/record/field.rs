//! The senses that a column can have.

use iwant_core::Period;
use serde::{Deserialize, Serialize};

/// What a column, element or key holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Field {
    Id,
    /// Stands in where the id is missing or taken.
    SpareId,
    Sku,
    Title,
    /// What goes before the brand and the model, in a title that is made of them.
    TitlePrefix,
    Description,

    /// The price now, with every discount taken off.
    CurrentPrice,
    /// The price with tax.
    GrossPrice,
    Price,
    PriceCents,
    /// A whole number that may be either.
    PriceOrCents,
    /// The price when there is no sale.
    RegularPrice,
    /// The maker's price, which is the price only where a feed has no other.
    ListPrice,
    /// The price without tax.
    NetPrice,
    TaxRule,
    /// A rent, or a payment that comes again, with its period if the name says it.
    Rent(Option<Period>),
    Period,
    /// What a variant costs more than its product.
    Surcharge,
    /// Set where the price is only the lowest of several.
    PriceVaries,
    /// How many of a price's digits are decimals.
    Scale,
    Currency,
    /// Google's `months:amount:downpayment`.
    Instalment,
    /// Google's `period:length:amount`.
    Subscription,

    SalePrice,
    /// The higher price that is shown struck through.
    CompareAt,
    CompareAtCents,
    OnSale,
    SaleDates,
    SaleFrom,
    SaleUntil,
    /// Still to be taken off the price: an amount, or with `%` a share.
    Discount,
    DiscountPercent,
    /// Says whether the discount is a share.
    DiscountMode,
    /// A discount that may or may not be in the price already.
    StatedDiscount,

    Status,
    /// A status of its own page, for which a variant goes by its product's.
    Visibility,
    /// Yes, or a date, where the shop does not offer the thing.
    Hidden,
    /// Like [`Self::Hidden`], or else the number that were sold.
    Sold,
    /// Empty where the thing is not published.
    PublishedAt,
    Expires,
    Stock,
    /// Yes where it is sold out.
    SoldOut,
    /// Free text on delivery, which at times tells of the stock.
    StockHint,
    Quantity,
    /// Whether the stock is counted.
    Tracker,
    /// Whether it is sold when none is left.
    Oversells,

    Url,
    DirectUrl,
    /// The parts of a link that a platform builds.
    Page,
    Slug,
    Image,
    Brand,
    Manufacturer,
    Gtin,
    Mpn,
    ProductType,
    /// Refers to the list of categories at a feed's start.
    CategoryId,
    Vertical,
    Condition,
    Mode,
    Shipping,
    ShippingCents,
    FreeShipping,
    TaxCents,
    Ships,
    Pickup,
    Unopened,
    Warranty,
    AvailableInDays,
    ReturnDays,
    Origin,
    Place,
    /// A state or county. A column named "State" may hold a status or a condition too.
    Region,
    Latitude,
    Longitude,
    Seller,
    SellerTrust,
    /// Facts that bring their own names.
    Facts,

    /// The listing's `group_id`.
    Group,
    /// What the rows of one product share, whether or not it has variants.
    Product,
    /// The [role](super::Role) of a row.
    Role,
    /// How a variant names its product's row.
    Parent,
    /// How a product's row names its variants: `sku=A,size=S|sku=B,size=M`.
    Children,
    /// Variants within their product.
    Variants,
    OptionName,
    OptionValue,
    /// All options of a variant in one cell.
    Options,

    /// Read only by its platform's own rules.
    Own,
    /// Holds other fields, and adds nothing to their names.
    Section,
    /// Looks as if it decided the price or the offer, and is not understood.
    Suspect,
    /// Known, and not to be read.
    Ignored,
}

impl Field {
    /// Whether it can be what the buyer pays.
    pub(crate) const fn is_price(self) -> bool {
        matches!(
            self,
            Self::CurrentPrice
                | Self::GrossPrice
                | Self::Price
                | Self::PriceCents
                | Self::RegularPrice
                | Self::ListPrice
                | Self::NetPrice
                | Self::Rent(_)
        )
    }

    pub(crate) const fn is_money(self) -> bool {
        self.is_price() || matches!(self, Self::SalePrice | Self::CompareAt | Self::Shipping)
    }

    /// Whether it tells if there is any to be had.
    pub(crate) const fn is_stock(self) -> bool {
        matches!(self, Self::Stock | Self::SoldOut | Self::StockHint | Self::Quantity)
    }

    /// Whether a value in it that is not understood stops an import.
    pub(crate) const fn can_stop(self) -> bool {
        self.is_stock()
            || matches!(
                self,
                Self::NetPrice
                    | Self::Rent(_)
                    | Self::Period
                    | Self::Surcharge
                    | Self::Instalment
                    | Self::Subscription
                    | Self::SalePrice
                    | Self::OnSale
                    | Self::Discount
                    | Self::DiscountPercent
                    | Self::StatedDiscount
                    | Self::Status
                    | Self::Visibility
                    | Self::Hidden
                    | Self::Sold
                    | Self::Expires
                    | Self::Suspect
            )
    }

    /// What an empty cell says, where it says anything.
    pub(super) const fn when_empty(self) -> Option<&'static str> {
        match self {
            Self::OnSale | Self::PublishedAt => Some("false"),
            _ => None,
        }
    }
}
