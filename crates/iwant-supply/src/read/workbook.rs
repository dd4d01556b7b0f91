//! Excel workbooks, cell by cell.

use std::fs::File;
use std::io::BufReader;

use calamine::{DataRef, Reader as _, SheetType, SheetVisible, Xlsx, XlsxError};

use super::table::{Header, ROWS_ABOVE_HEADER, Table};
use super::{Position, Sink};
use crate::value::price::Written;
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
        let (mut row, mut number) = (Vec::new(), 0);
        while let Some(cell) = cells.next_cell()?.filter(|_| sheet.may_have_listings()) {
            let (line, column) = cell.get_position();
            if line != number {
                sheet.take(number, &row, sink)?;
                row.clear();
                number = line;
            }
            let (column, value) = (column as usize, text_of(cell.get_value()));
            if column < COLUMNS && !value.0.is_empty() {
                row.resize(row.len().max(column + 1), (String::new(), false));
                row[column] = value;
            }
        }
        sheet.take(number, &row, sink)?;
        if let Some(table) = sheet.table {
            table.finish(sink)?;
            read.push(name);
        }
    }
    if read.is_empty() {
        return Err(likeliest.map_or_else(
            || Error::Unreadable("the workbook is empty".to_owned()),
            |it| it.refusal(sink.options),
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

    fn take(&mut self, index: u32, row: &[(String, bool)], sink: &mut Sink) -> Result<()> {
        if let Some(table) = &mut self.table {
            // A cell cannot spill into the next, so what stands beside the table is a remark.
            let cells = row
                .iter()
                .take(table.width())
                .map(|(text, is_number)| Written { text, is_number: *is_number });
            return table.row(Position::Row(u64::from(index) + 1), cells, sink);
        }
        if !row.is_empty() {
            self.rows_seen += 1;
            let header = Header::new(row.iter().map(|(name, _)| name.as_str()), sink.options)?;
            if header.is_usable() {
                self.table = Some(Table::new(header, sink)?);
            } else if self.likeliest.as_ref().is_none_or(|best| header.likeness() > best.likeness())
            {
                *self.likeliest = Some(header);
            }
        }
        Ok(())
    }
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
