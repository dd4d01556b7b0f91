//! Excel workbooks, cell by cell.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, NumberFormat, Reader as _, SheetType, SheetVisible, Xlsx, XlsxError};

use super::header::{Header, ROWS_ABOVE_HEADER};
use super::table::{Cell, Table};
use crate::record::{Position, Sink};
use crate::value::price::{Written, currencies_of};
use crate::{Error, Result};

/// As many as Excel has.
const COLUMNS: usize = 16_384;

/// Reads every visible sheet that has a header with a title and a price.
pub(super) fn read(file: File, sink: &mut Sink) -> Result<()> {
    let mut workbook = Xlsx::new(BufReader::new(file))?;
    let sheets = workbook.sheets_metadata().iter();
    let sheets = sheets.filter(|sheet| {
        sheet.visible == SheetVisible::Visible && sheet.typ == SheetType::WorkSheet
    });
    let names: Vec<_> = sheets.map(|sheet| sheet.name.clone()).collect();
    let (mut read, mut likeliest) = (Vec::new(), None);
    for name in &names {
        let mut sheet = Sheet { table: None, rows_seen: 0, likeliest: &mut likeliest };
        let mut cells = workbook.worksheet_cells_reader(name)?;
        let units: Vec<_> =
            cells.styles().iter().map(|it| it.number_format.as_ref().and_then(unit_of)).collect();
        let (mut row, mut number) = (Vec::new(), 0);
        while let Some((cell, style)) =
            cells.next_cell_with_style_id()?.filter(|_| sheet.may_have_listings())
        {
            let (line, column) = cell.get_position();
            if line != number {
                sheet.take(number, &row, sink)?;
                row.clear();
                number = line;
            }
            let (column, (text, is_number)) = (column as usize, text_of(cell.get_value()));
            if column < COLUMNS && !text.is_empty() {
                let unit = units.get(style).and_then(Option::as_deref).filter(|_| is_number);
                row.resize_with(row.len().max(column + 1), Content::default);
                row[column] = Content { text, is_number, unit };
            }
        }
        sheet.take(number, &row, sink)?;
        if let Some(mut table) = sheet.table {
            table.finish(Ok(()), sink)?;
            read.push(name);
        }
    }
    if read.is_empty() {
        return Err(likeliest.map_or_else(
            || Error::Unreadable("the workbook is empty".to_owned()),
            |it| it.refusal(),
        ));
    }
    if names.len() > 1 {
        sink.notes.add("sheets", || {
            format!("of the workbook's {} sheets, these were read: {read:?}", names.len())
        });
    }
    Ok(())
}

struct Sheet<'a> {
    table: Option<Table>,
    rows_seen: usize,
    /// The row most like a header, to explain why none was found.
    likeliest: &'a mut Option<Header>,
}

impl Sheet<'_> {
    fn may_have_listings(&self) -> bool {
        self.table.is_some() || self.rows_seen < ROWS_ABOVE_HEADER
    }

    fn take(&mut self, index: u32, row: &[Content], sink: &mut Sink) -> Result<()> {
        if self.table.is_none() && !row.is_empty() {
            self.rows_seen += 1;
            let names: Vec<_> = row.iter().map(|name| name.text.as_str()).collect();
            let header = Header::new(&names, sink.options)?;
            if header.is_usable() {
                let is_a_row = header.is_a_row;
                self.table = Some(Table::new(header, sink)?);
                if !is_a_row {
                    return Ok(());
                }
            } else if self.likeliest.as_ref().is_none_or(|best| header.likeness() > best.likeness())
            {
                *self.likeliest = Some(header);
            }
        }
        let Some(table) = &mut self.table else { return Ok(()) };
        // A cell cannot spill into the next, so what stands beside the table is a remark.
        let cells = row.iter().take(table.width()).map(|Content { text, is_number, unit }| Cell {
            value: Written { text, is_number: *is_number },
            unit: *unit,
        });
        table.row(Position::Row(u64::from(index) + 1), cells, sink)
    }
}

#[derive(Default)]
struct Content<'a> {
    text: String,
    is_number: bool,
    unit: Option<&'a str>,
}

/// The currency or the percent sign that a number's format shows.
fn unit_of(format: &NumberFormat) -> Option<String> {
    /// The locales, as in `[$$-409]`, that settle a sign which several currencies use.
    const LOCALES: [(&str, &str); 11] = [
        ("409", "USD"),
        ("1009", "CAD"),
        ("C09", "AUD"),
        ("1409", "NZD"),
        ("80A", "MXN"),
        ("4809", "SGD"),
        ("411", "JPY"),
        ("804", "CNY"),
        ("41D", "SEK"),
        ("414", "NOK"),
        ("406", "DKK"),
    ];
    let code = format.format_code.split(';').next()?;
    if let Some((_, rest)) = code.split_once("[$") {
        let inner = rest.split(']').next()?;
        let (sign, locale) = inner.split_once('-').unwrap_or((inner, ""));
        let is_meant = |(id, code): &&(&str, &str)| {
            *id == locale && currencies_of(sign).iter().any(|currency| currency.code() == *code)
        };
        let sign = LOCALES.iter().find(is_meant).map_or(sign, |(_, code)| code);
        return Some(sign.to_owned()).filter(|sign| !currencies_of(sign).is_empty());
    }
    // The built-in formats show the reader's own currency, which the library writes as a bare `$`.
    if code.starts_with("_($") {
        return None;
    }
    let mut characters = code.chars();
    let mut shown = String::new();
    while let Some(character) = characters.next() {
        match character {
            // Each is followed by a character that only pads.
            '_' | '*' => drop(characters.next()),
            '#' | '0' | '?' | '.' | ',' | '"' | '\\' | ' ' | '-' | '(' | ')' => {}
            _ => shown.push(character),
        }
    }
    (shown == "%" || !currencies_of(&shown).is_empty()).then_some(shown)
}

/// A cell's text, and whether it is a number.
fn text_of(cell: &DataRef) -> (String, bool) {
    let text = match cell {
        DataRef::Int(number) => return (number.to_string(), true),
        DataRef::Float(number) => return (number.to_string(), true),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => {
            text.clone()
        }
        DataRef::SharedString(text) => (*text).to_owned(),
        DataRef::Bool(flag) => flag.to_string(),
        // Excel's last day is in the year 9999.
        DataRef::DateTime(date) if (0.0..2_958_466.0).contains(&date.as_f64()) => {
            match date.to_ymd_hms_milli() {
                (year, month, day, 0, 0, 0, _) => format!("{year}-{month:02}-{day:02}"),
                (year, month, day, hour, minute, second, _) => {
                    format!("{year}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")
                }
            }
        }
        DataRef::DateTime(_) => "#VALUE!".to_owned(),
        DataRef::Error(error) => error.to_string(),
        DataRef::Empty => String::new(),
    };
    (text, false)
}

impl From<XlsxError> for Error {
    fn from(error: XlsxError) -> Self {
        Self::Unreadable(format!(
            "the workbook cannot be read ({error}); save it again as .xlsx or CSV"
        ))
    }
}
