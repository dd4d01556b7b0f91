//! Whether a thing is on offer and to be had, in the words of shops.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::{flag, keyword};
use super::{bare, date, words_in};

/// What a status or a word for availability says. Of two in one phrase, the later here counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Standing {
    /// It is shown, which says nothing of its stock.
    Published,
    InStock,
    /// It can be ordered, and comes later.
    Awaited,
    SoldOut,
    /// The shop does not offer it.
    Withheld,
}

const PUBLISHED: &str = "active, published, publish, live, enabled, visible, public, listed, online, on, open, \
    approved, current, ok, for sale, on sale, for rent, to let, to rent, on the market, featured, catalog, search, \
    both, catalog search, catalogue, katalog, catálogo, catalogus, suche, recherche, aktiv, sichtbar, veröffentlicht, zu verkaufen, zu vermieten, actif, publié, en ligne, \
    à vendre, en vente, à louer, activo, activa, publicado, en venta, en alquiler, attivo, attiva, pubblicato, \
    visibile, in vendita, ativo, ativa, à venda, actief, gepubliceerd, zichtbaar, te koop, te huur, aktywny, \
    aktywna, opublikowany, widoczny, aktivní, aktívny, активен, активный, активно, опубликован, в продаже, \
    активний, ενεργό";

const IN_STOCK: &str = "in stock, on stock, stocked, available, available now, limited availability, limited stock, \
    low stock, low, limited, few left, last one, online only, in store only, unlimited, infinite, on hand, now, plenty, many, \
    ready to ship, immediately, auf lager, am lager, lagernd, lieferbar, vorrätig, verfügbar, sofort, en stock, \
    disponible, dispo, en existencia, hay existencias, disponibile, in magazzino, em estoque, em stock, disponível, \
    op voorraad, voorradig, leverbaar, beschikbaar, dostępny, dostępna, dostępne, w magazynie, na stanie, skladem, \
    skladom, na sklade, dostupné, i lager, på lager, în stoc, raktáron, stokta, в наличии, есть, на складе, \
    в наявності, є, διαθέσιμο, σε απόθεμα, άμεση παραλαβή";

const AWAITED: &str = "preorder, presale, backorder, on backorder, backordered, available for order, \
    available to order, made to order, build to order, to order, on order, special order, on request, soon, \
    upon order, unknown, vorbestellung, vorbestellbar, auf anfrage, auf bestellung, nachbestellt, im zulauf, \
    in kürze, bald, demnächst, précommande, sur commande, bientôt, preventa, bajo pedido, próximamente, preordine, \
    su ordinazione, in arrivo, pré-venda, sob encomenda, em breve, nabestelling, op bestelling, op aanvraag, \
    binnenkort, na zamówienie, przedsprzedaż, na objednávku, na dotaz, předobjednávka, под заказ, предзаказ, \
    ожидается, під замовлення, очікується, κατόπιν παραγγελίας, προπαραγγελία";

const SOLD_OUT: &str = "out of stock, oos, no stock, sold out, discontinued, unavailable, not available, \
    no longer available, end of life, mark as sold, ausverkauft, vergriffen, épuisé, épuisée, rupture, \
    rupture de stock, en rupture, hors stock, indisponible, plus disponible, plus en stock, agotado, agotada, sin stock, sin existencias, \
    fuera de stock, descatalogado, esaurito, esaurita, fuori produzione, esgotado, esgotada, indisponível, \
    fora de estoque, sem estoque, uitverkocht, niedostępny, niedostępna, niedostępne, wyprzedane, wyprzedany, \
    brak, brak w magazynie, brak na stanie, vyprodáno, vypredané, nedostupné, slutsåld, slut i lager, udsolgt, utsolgt, \
    stoc epuizat, elfogyott, tükendi, нет в наличии, распродано, закончился, недоступен, снят с производства, \
    немає в наявності, закінчився, εξαντλήθηκε, εξαντλημένο";

/// These leave no doubt, in whatever column they stand.
const GONE: &str = "sold, reserved, inactive, not for sale, withdrawn, expired, delisted, unpublished, off market, \
    under offer, under contract, sale pending, sale agreed, sold stc, let agreed, rented, rented out, on hold, \
    deactivated, archived, deleted, verkauft, reserviert, inaktiv, vermietet, deaktiviert, archiviert, gelöscht, \
    unverkäuflich, abgelaufen, vendu, vendue, réservé, réservée, inactif, loué, louée, désactivé, archivé, expiré, \
    vendido, vendida, reservado, reservada, inactivo, inactiva, alquilado, alquilada, desactivado, archivado, baja, \
    venduto, venduta, riservato, riservata, prenotato, inattivo, inattiva, affittato, disattivato, inativo, \
    inativa, alugado, arrendado, desativado, verkocht, gereserveerd, inactief, verhuurd, sprzedany, sprzedana, \
    sprzedane, zarezerwowany, zarezerwowana, zarezerwowane, nieaktywny, nieaktywna, nieaktywne, wycofany, wynajęte, \
    prodáno, prodaný, rezervováno, neaktivní, predané, rezervované, neaktívny, såld, reserverad, solgt, продано, \
    продан, продана, забронировано, забронирован, зарезервировано, неактивен, неактивный, снят с продажи, \
    заброньовано, неактивний, πουλήθηκε, ανενεργό";

/// These say so only as a status: elsewhere a draft is a beer.
const UNPUBLISHED: &str = "draft, private, hidden, invisible, not visible, not visible individually, unlisted, \
    staging, disabled, pending, pending review, future, scheduled, trash, ended, closed, paused, suspended, removed, \
    retired, cancelled, canceled, rejected, blocked, offline, off, gone, let, leased, entwurf, versteckt, \
    ausgeblendet, privat, beendet, pausiert, gesperrt, brouillon, masqué, caché, privé, terminé, hors ligne, \
    borrador, oculto, oculta, privado, pausado, finalizado, bozza, nascosto, privato, scaduto, rascunho, concept, \
    verborgen, verlopen, szkic, ukryty, zakończona, rezerwacja, koncept, skrytý, rezervace, utkast, dold, черновик, \
    скрыт, архив, резерв, бронь, чернетка, прихований";

const DENIALS: &str = "not no non never nicht kein keine nein pas sin nao sem niet geen nie brak neni ej inte ikke \
    nu не нет немає нема μη δεν";
/// Beside a number, these tell when it can be had, or how much one holds.
const MEASURES: &str = "g kg mg ml cl l oz lb lbs m cm pack jan january feb february mar march apr april may jun june \
    jul july aug august sep sept september oct october nov november dec december day days week weeks hour hours h tag tage tagen werktage werktagen woche wochen jour jours \
    semaines dia dias semanas giorni settimane dagen werkdagen weken dni dnu dnech dagar день дня днеи днів \
    ημερεσ μερεσ";
const COUNTS: &str = "pc pcs piece pieces unit units item items left only ea st stk stuck stuks szt ks uds \
    unidades un pz pezzi шт τεμ";
/// The words in the longest phrase.
const LONGEST: usize = 4;

struct Phrase {
    standing: Standing,
    is_telling: bool,
}

static PHRASES: LazyLock<HashMap<String, Phrase>> = LazyLock::new(|| {
    let lists = [
        (PUBLISHED, Standing::Published, false),
        (IN_STOCK, Standing::InStock, false),
        (AWAITED, Standing::Awaited, false),
        (SOLD_OUT, Standing::SoldOut, true),
        (GONE, Standing::Withheld, true),
        (UNPUBLISHED, Standing::Withheld, false),
    ];
    let entries = |(list, standing, is_telling): (&'static str, _, _)| {
        list.split(',').map(move |phrase| (bare(phrase), Phrase { standing, is_telling }))
    };
    lists.into_iter().flat_map(entries).collect()
});

/// Reads a status: a word, or yes or no for being published.
pub(crate) fn of_status(text: &str) -> Option<Standing> {
    let flag = flag(text).map(|is_on| if is_on { Standing::Published } else { Standing::Withheld });
    flag.or_else(|| of_words(text))
}

/// Reads an availability: a quantity, a word, or yes or no for being in stock.
pub(crate) fn of_stock(text: &str) -> Option<Standing> {
    let is_there = quantity(text).map(|count| count > 0.0).or_else(|| flag(text));
    let stated =
        is_there.map(|is_there| if is_there { Standing::InStock } else { Standing::SoldOut });
    stated.or_else(|| of_words(text)).or_else(|| date::is_date(text).then_some(Standing::Awaited))
}

pub(crate) fn quantity(text: &str) -> Option<f64> {
    let number = text.trim_start_matches(['\'', '>', '<', '=', ' ']).trim_end_matches('+');
    number.replace(',', ".").parse().ok().filter(|count: &f64| count.is_finite())
}

/// Whether a cell says that its thing is not to be had, whatever its column is called.
pub(crate) fn is_telling(text: &str) -> bool {
    text.len() < 50
        && !text.starts_with(char::is_numeric)
        && PHRASES.get(&bare(text)).is_some_and(|phrase| phrase.is_telling)
}

/// The status in a column that mostly holds something else, such as a region, of which `ON` is one.
pub(crate) fn of_stray(text: &str) -> Option<Standing> {
    PHRASES.get(&keyword(text)).filter(|_| text.chars().count() > 3).map(|phrase| phrase.standing)
}

pub(crate) fn of_words(text: &str) -> Option<Standing> {
    if let Some(phrase) = PHRASES.get(&keyword(text)) {
        return Some(phrase.standing);
    }
    let words = words_in(text);
    let place_of =
        |list: &str| words.iter().position(|word| list.split(' ').any(|known| word == known));
    let has = |list| place_of(list).is_some();
    let count = words.iter().find_map(|word| word.parse::<u64>().ok());
    let denial = place_of(DENIALS);
    // What a denial at the end refers to, as in `in stock, no returns`, is not known.
    let denies =
        |standing| denial.is_some_and(|place| strongest_phrase(&words[place..]) == Some(standing));
    match (strongest_phrase(&words), denial) {
        (Some(Standing::SoldOut), _) => Some(Standing::SoldOut),
        (Some(Standing::Published), _) if denies(Standing::Published) => Some(Standing::Withheld),
        (Some(Standing::InStock), _) if denies(Standing::InStock) => Some(Standing::SoldOut),
        (_, Some(_)) => None,
        // `0 in stock`, but `available in 3 days`.
        (Some(Standing::InStock) | None, _) if count.is_some() && has(MEASURES) => {
            Some(Standing::Awaited)
        }
        (Some(Standing::InStock), _) if count == Some(0) => Some(Standing::SoldOut),
        (None, _) if has(COUNTS) => {
            count.map(|count| if count > 0 { Standing::InStock } else { Standing::SoldOut })
        }
        (standing, _) => standing,
    }
}

/// The longest phrase at each place counts, so that `sold out` is not `sold`.
fn strongest_phrase(mut words: &[String]) -> Option<Standing> {
    let mut strongest = None;
    while !words.is_empty() {
        let found = (1..=LONGEST.min(words.len())).rev().find_map(|length| {
            let phrase = words[..length].concat();
            // Alone, `on` is a status. Within a sentence it is not.
            let known = PHRASES.get(&phrase).filter(|_| phrase.chars().count() > 3)?;
            Some((length, known.standing))
        });
        strongest = strongest.max(found.map(|(_, standing)| standing));
        words = &words[found.map_or(1, |(length, _)| length)..];
    }
    strongest
}

#[cfg(test)]
mod tests {
    use super::Standing::*;
    use super::*;

    #[test]
    fn availability_is_read_in_any_spelling() {
        for (standing, texts) in [
            (
                InStock,
                "In Stock|12|>10|Only 2 left|5 szt.|sofort lieferbar|In stock (5 available)|Άμεσα διαθέσιμο",
            ),
            (
                SoldOut,
                "https://schema.org/SoldOut|'-1|0 pcs|0 in stock|Derzeit nicht auf Lager|EPUISE|não disponível",
            ),
            (
                SoldOut,
                "Currently sold out, back soon|niet op voorraad|Není skladem|Μη διαθέσιμο|plus disponible",
            ),
            (
                Awaited,
                "PRE-ORDER|lieferbar in 2-3 Wochen|Ships in 5 days|1 June|2030-06-01|500 ml|in stock soon",
            ),
            (Withheld, "Verkauft|SOLD 12 May|réservée"),
        ] {
            for text in texts.split('|') {
                assert_eq!(of_stock(text), Some(standing), "for {text}");
            }
        }
        assert_eq!(
            ["ask", "not sold", "B", "see shelf 4", "In stock: no"].map(of_stock),
            [None; 5]
        );
    }

    #[test]
    fn a_status_is_read_with_its_denial() {
        let read =
            ["'-1", "Draft", "nicht aktiv", "Not listed", "1", "For sale", "7"].map(of_status);
        let (no, yes) = (Some(Withheld), Some(Published));
        assert_eq!(read, [no, no, no, no, yes, yes, None]);
        assert_eq!(["Sold out", "vendido", "Draft"].map(is_telling), [true, true, false]);
    }
}
