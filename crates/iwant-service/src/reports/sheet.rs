//! The report's tables as rows of text, for a spreadsheet or a terminal.

use iwant_core::{Error, Result, limits, text};
use iwant_store::reports::{DemandReport, Funnel, Paid, Spread};

use super::unmet::UnmetDemand;

const STEPS: [&str; 6] = ["matched", "viewed", "clicked", "started_checkout", "purchased", "paid"];

/// One table of a report.
#[derive(Clone, Debug)]
pub struct Sheet {
    /// What it shows, in words.
    pub title: &'static str,
    /// The names of its columns.
    pub header: Vec<&'static str>,
    /// Its cells.
    pub rows: Vec<Vec<String>>,
}

impl Sheet {
    /// The name of each table.
    pub const NAMES: [&str; 4] = ["unmet", "rules", "agents", "sources"];

    pub(super) fn of(unmet: &[UnmetDemand], report: &DemandReport, name: &str) -> Result<Self> {
        let (title, header, rows) = match name {
            "unmet" => (
                "Unmet demand",
                vec!["kind", "wants", "currency", "budgets", "p25", "median", "p75", "searches"],
                unmet.iter().flat_map(unmet_rows).collect(),
            ),
            "rules" => (
                "Rules that emptied a result",
                vec!["rule", "wants"],
                report
                    .rules
                    .iter()
                    .map(|each| vec![line(&each.rule), each.wants.to_string()])
                    .collect(),
            ),
            "agents" => (
                "Funnel by agent",
                [&["agent", "key", "wants"][..], &STEPS].concat(),
                (report.agents.iter())
                    .map(|each| {
                        funnel_row(
                            vec![line(&each.agent), line(&each.key), each.wants.to_string()],
                            &each.funnel,
                        )
                    })
                    .collect(),
            ),
            "sources" => (
                "Funnel by source",
                [&["source"][..], &STEPS].concat(),
                report
                    .sources
                    .iter()
                    .map(|each| funnel_row(vec![line(&each.source)], &each.funnel))
                    .collect(),
            ),
            _ => {
                return Err(Error::not_found(format!(
                    "The tables are {}.",
                    Self::NAMES.join(", ")
                )));
            }
        };
        Ok(Self { title, header, rows })
    }

    /// The table as CSV, with the byte order mark without which Excel misreads UTF-8.
    ///
    /// # Errors
    ///
    /// `internal` if rows differ in length.
    pub fn csv(&self) -> Result<Vec<u8>> {
        // Quoted, or a spreadsheet that splits at semicolons could find a formula inside a cell.
        let mut builder = csv::WriterBuilder::new();
        let mut csv = builder
            .quote_style(csv::QuoteStyle::NonNumeric)
            .from_writer("\u{FEFF}".as_bytes().to_vec());
        csv.write_record(&self.header).map_err(Error::internal)?;
        for row in &self.rows {
            csv.write_record(row.iter().map(|cell| inert(cell))).map_err(Error::internal)?;
        }
        csv.into_inner().map_err(Error::internal)
    }
}

/// An agent chose some of these names, and a terminal obeys control characters.
fn line(name: &str) -> String {
    text::clean_line(name, limits::NAME_CHARS)
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe goes first.
fn inert(cell: &str) -> String {
    let is_formula = cell.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    format!("{}{cell}", if is_formula { "'" } else { "" })
}

/// One row for each currency. Only the first has the kind's counts, so that the columns add up.
fn unmet_rows(unmet: &UnmetDemand) -> Vec<Vec<String>> {
    let row = |position: usize| {
        let count = |count: u64| if position == 0 { count.to_string() } else { String::new() };
        let budget = unmet.budgets.get(position).map(budget_cells).unwrap_or_default();
        [line(&unmet.kind), count(unmet.wants)]
            .into_iter()
            .chain(budget)
            .chain([count(unmet.searches)])
            .collect()
    };
    (0..unmet.budgets.len().max(1)).map(row).collect()
}

fn budget_cells(spread: &Spread) -> [String; 5] {
    let [p25, median, p75] = [spread.p25_cents, spread.median_cents, spread.p75_cents]
        .map(|amount| spread.currency.decimal(amount));
    [spread.currency.to_string(), spread.count.to_string(), p25, median, p75]
}

fn funnel_row(mut row: Vec<String>, funnel: &Funnel) -> Vec<String> {
    let Funnel { matched, viewed, clicked, started_checkout, purchased, paid } = funnel;
    row.extend([matched, viewed, clicked, started_checkout, purchased].map(u64::to_string));
    let sum = |&Paid { currency, value_cents }| match currency {
        Some(currency) => format!("{} {currency}", currency.decimal(value_cents)),
        None => format!("{} minor units", value_cents.0),
    };
    row.push(paid.iter().map(sum).collect::<Vec<_>>().join(" and "));
    row
}

#[cfg(test)]
mod tests {
    use iwant_core::Amount;

    use super::*;

    #[test]
    fn cells_stay_text_and_amounts_are_numbers() {
        let spread = |code: &str| {
            Spread::of_sorted(code.parse().unwrap(), &[5, 1200, 99_900].map(Amount)).unwrap()
        };
        let unmet = vec![
            UnmetDemand {
                kind: "säge".into(),
                wants: 7,
                searches: 2,
                budgets: vec![spread("USD"), spread("JPY")],
            },
            UnmetDemand {
                kind: "\t=1+1;\"@a\"".into(),
                wants: 5,
                searches: 0,
                budgets: Vec::new(),
            },
        ];
        let sheet = Sheet::of(&unmet, &DemandReport::default(), "unmet").unwrap();
        let csv = String::from_utf8(sheet.csv().unwrap()).unwrap();
        let rows = [
            r#""säge",7,"USD",3,0.05,12.00,999.00,2"#,
            r#""säge","","JPY",3,5,1200,99900,"""#,
            r#""'=1+1;""@a""",5,"","","","","",0"#,
        ];
        assert_eq!(csv.lines().skip(1).collect::<Vec<_>>(), rows);
    }
}
