//! The flags that say how to read a feed.

use clap::Args;
use iwant_core::Currency;
use iwant_supply::{DateOrder, DecimalMark, Format, LinkTemplate, ReadOptions};
use url::Url;

#[derive(Args)]
#[command(next_help_heading = "Reading the feed (most need none of these)")]
pub(crate) struct Reading {
    /// The currency of prices that name none, such as EUR
    #[arg(long, value_name = "CODE")]
    currency: Option<Currency>,
    /// The shop's address, which completes relative links
    #[arg(long, value_name = "URL", value_parser = web_address)]
    base_url: Option<Url>,
    /// What holds a field: a column (price=VK), one by its place ('title=#1'), several joined
    /// (title=Make+Model), or a constant (condition==used)
    #[arg(long, value_name = "FIELD=COLUMN", value_parser = field_and_column)]
    map: Vec<(String, String)>,
    /// A column that decides nothing, though it looks as if it decided a price or an offer
    #[arg(long, value_name = "COLUMN")]
    ignore: Vec<String>,
    /// What the shop's own word for a status or a stock means, such as 'Z=sold out'
    #[arg(long, value_name = "WORD=MEANING", value_parser = word_and_meaning)]
    read_as: Vec<(String, String)>,
    /// A price of 0 means that a thing is given away, not that its price is missing
    #[arg(long)]
    giveaways: bool,
    /// The order in dates such as 01/02/2030: day-first or month-first
    #[arg(long, value_name = "ORDER")]
    dates: Option<DateOrder>,
    /// The mark that starts the decimals, for prices such as 1,800: point or comma
    #[arg(long, value_name = "MARK")]
    decimal: Option<DecimalMark>,
    /// The text's encoding, such as windows-1252 [default: the declared one, else recognised]
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// Overrides the recognised format: google, meta, shopify, woocommerce, wix, squarespace,
    /// bigcommerce, magento, prestashop, etsy, ebay, jsonld, heureka, ceneo, skroutz, idealo, yml,
    /// acp, openai, awin, cj, impact, plain or listings
    #[arg(long, value_name = "NAME")]
    format: Option<Format>,
    /// Your buyers' country, such as DE, where the feed has shipping costs to several
    #[arg(long, value_name = "CODE", value_parser = country)]
    country: Option<String>,
    /// The seller who receives interests in listings that name none
    #[arg(long, value_name = "ID")]
    seller: Option<String>,
    /// An affiliate link, such as `https://go.example/?to={url}` or `{url}?tag=me`
    #[arg(long, value_name = "TEMPLATE")]
    link_template: Option<LinkTemplate>,
}

impl From<Reading> for ReadOptions {
    fn from(flags: Reading) -> Self {
        let mut options = Self::default();
        options.currency = flags.currency;
        options.base_url = flags.base_url;
        options.map = flags.map.into_iter().collect();
        options.ignore = flags.ignore;
        options.read_as = flags.read_as.into_iter().collect();
        options.giveaways = flags.giveaways;
        options.dates = flags.dates;
        options.decimal = flags.decimal;
        options.encoding = flags.encoding;
        options.format = flags.format;
        options.country = flags.country;
        options.seller = flags.seller;
        options.link_template = flags.link_template;
        options
    }
}

/// People leave the scheme out.
pub(super) fn web_address(text: &str) -> Result<Url, &'static str> {
    let url = if text.contains("://") { text.parse() } else { format!("https://{text}").parse() };
    let is_web =
        |url: &Url| matches!(url.scheme(), "http" | "https") && !text.starts_with(['/', '.']);
    url.ok().filter(is_web).ok_or("the address must look like https://shop.example/")
}

fn field_and_column(text: &str) -> Result<(String, String), &'static str> {
    let (field, column) =
        text.split_once('=').ok_or("write the field, = and the column, such as price=VK")?;
    Ok((field.trim().to_owned(), column.trim().to_owned()))
}

fn word_and_meaning(text: &str) -> Result<(String, String), &'static str> {
    let (word, meaning) =
        text.rsplit_once('=').ok_or("write the word, = and its meaning, such as 'Z=sold out'")?;
    Ok((word.trim().to_owned(), meaning.trim().to_owned()))
}

fn country(text: &str) -> Result<String, &'static str> {
    let is_code = text.len() == 2 && text.bytes().all(|byte| byte.is_ascii_alphabetic());
    is_code.then(|| text.to_ascii_uppercase()).ok_or("a country is two letters, such as DE")
}
