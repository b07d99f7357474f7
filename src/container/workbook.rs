//! Workbooks: the sheets that hold records, each row as a JSON object.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::path::Path;
use std::sync::Arc;

use calamine::{Data, Dimensions, ExcelDateTime, ExcelDateTimeType, Reader, SheetType, SheetVisible, Sheets};

use super::archive::Archive;
use crate::error::{ReadError, quietly};
use crate::json::Json;
use crate::limits::DOCUMENT_BYTES;
use crate::text::{grouped, list};

/// Counting the empty ones within a table, in all the sheets that are looked at.
const CELLS: u64 = 20_000_000;
const CHUNK_ROWS: usize = 4096;
/// The years 2000 to 2099, in days.
const DATE_SERIALS: std::ops::Range<f64> = 36_526.0..73_051.0;
const NOT_CALCULATED: &str = "#NEVER CALCULATED!";

/// Says whether a sheet of that name is to be read.
pub type SheetChoice<'a> = &'a (dyn Fn(&str) -> bool + Sync);

type Book = Sheets<Cursor<Arc<[u8]>>>;
/// The cells that have a value, by column.
type Row = Vec<(u32, Json<'static>)>;

/// Whether a cell's text is what a formula leaves when it gives no value.
pub fn is_formula_error(text: &str) -> bool {
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#DATA!", NOT_CALCULATED].contains(&text)
}

/// Some rows of one sheet, each with the number that the sheet shows for it.
pub struct SheetRows {
    pub sheet: String,
    header: Arc<BTreeMap<u32, String>>,
    pub rows: Vec<(u64, Row)>,
}

impl SheetRows {
    pub fn bytes(&self) -> usize {
        self.rows.iter().flat_map(|(_, row)| row).map(|(_, cell)| 16 + cell.as_str().map_or(0, str::len)).sum()
    }

    pub fn row(&self, at: usize) -> Json<'_> {
        let row = &self.rows[at].1;
        let value =
            |column: u32| row.binary_search_by_key(&column, |cell| cell.0).map_or(Json::Null, |at| row[at].1.clone());
        Json::Object(self.header.iter().map(|(&column, name)| (name.into(), value(column))).collect())
    }
}

/// The rows of the chosen sheets. With no choice, the workbook must leave no doubt which are meant.
pub fn read(path: &Path, choice: Option<SheetChoice<'_>>) -> Result<Vec<SheetRows>, ReadError> {
    if path.metadata()?.len() > DOCUMENT_BYTES as u64 {
        return Err(ReadError::new(format!("larger than the limit of {} MiB", DOCUMENT_BYTES >> 20), None));
    }
    let bytes: Arc<[u8]> = std::fs::read(path)?.into();
    let uncalculated = bytes.starts_with(b"PK") && awaits_calculation(path)?;
    let sheets =
        quietly(|| tables(bytes, choice, uncalculated)).unwrap_or_else(|| Err(damaged("it cannot be decoded")))?;
    let mut chunks = Vec::new();
    for SheetRows { sheet, header, rows } in sheets {
        let mut rows = rows.into_iter().peekable();
        while rows.peek().is_some() {
            let rows = rows.by_ref().take(CHUNK_ROWS).collect();
            chunks.push(SheetRows { sheet: sheet.clone(), header: header.clone(), rows });
        }
    }
    Ok(chunks)
}

/// A library that writes formulas stores 0 or nothing as their values, and leaves this note for the spreadsheet.
fn awaits_calculation(path: &Path) -> Result<bool, ReadError> {
    let (mut archive, members) = Archive::open(path)?;
    let Some(member) = members.iter().find(|member| member.name == "xl/workbook.xml") else { return Ok(false) };
    Ok(archive.text(member)?.contains("fullCalcOnLoad=\"1\""))
}

fn damaged(why: impl std::fmt::Display) -> ReadError {
    ReadError::new(format!("the workbook cannot be read: {why}"), None)
}

fn tables(bytes: Arc<[u8]>, choice: Option<SheetChoice<'_>>, uncalculated: bool) -> Result<Vec<SheetRows>, ReadError> {
    let mut book = calamine::open_workbook_auto_from_rs(Cursor::new(bytes)).map_err(|_| {
        let cause = "this is an archive, or a workbook that is damaged, too large or has a password";
        ReadError::new(cause, None)
    })?;
    let sheets = Vec::from_iter(book.sheets_metadata().iter().filter(|it| it.typ == SheetType::WorkSheet).cloned());
    let (mut found, mut size) = (Vec::new(), Size::default());
    for sheet in sheets.iter().filter(|sheet| choice.is_none_or(|wanted| wanted(&sheet.name))) {
        let rows = cells(&mut book, &sheet.name, uncalculated, &mut size)?;
        let mut table = table(&sheet.name, rows);
        restore_dates(&mut table, matches!(&book, Sheets::Xlsx(book) if book.has_1904_epoch()));
        let empty = table.rows.iter().map(|(_, row)| (table.header.len() - row.len()) as u64).sum();
        size.add(empty, &Json::Null)?;
        found.push((table, sheet.visible == SheetVisible::Visible));
    }
    let names = |names: Vec<&String>| list(names.iter().map(|name| format!("`{name}`")), 20);
    if choice.is_some() && found.is_empty() {
        let known = names(sheets.iter().map(|sheet| &sheet.name).collect());
        return Err(ReadError::new(format!("it has no sheet of that name, only {known}"), None));
    }
    found.retain(|(table, _)| !table.rows.is_empty());
    if choice.is_none() && found.len() > 1 {
        let columns = |table: &SheetRows| table.header.values().cloned().collect::<std::collections::BTreeSet<_>>();
        let shown = Vec::from_iter(found.iter().filter(|(_, visible)| *visible).map(|(table, _)| columns(table)));
        // Notes fill one column, and a hidden sheet that is like no other feeds a list or a formula.
        let has_a_table = shown.iter().any(|columns| columns.len() > 1);
        found.retain(|(table, _)| !has_a_table || (table.header.len() > 1 && shown.contains(&columns(table))));
        if let Some((largest, _)) = found.iter().rev().max_by_key(|(table, _)| table.rows.len())
            && found.iter().any(|(table, visible)| !visible || columns(table) != columns(largest))
        {
            let cause = format!(
                "any of the sheets {} may be meant; choose in the config's source, as in: sheet = {}",
                names(found.iter().map(|(table, _)| &table.sheet).collect()),
                Json::from(largest.sheet.as_str()).to_text()
            );
            return Err(ReadError::new(cause, None));
        }
    }
    Ok(found.into_iter().map(|(table, _)| table).collect())
}

/// What has been read so far. Cells share their text in the file, so its size says little.
#[derive(Default)]
struct Size {
    cells: u64,
    text: usize,
}

impl Size {
    fn add(&mut self, cells: u64, value: &Json<'_>) -> Result<(), ReadError> {
        self.cells += cells;
        self.text += cells as usize * value.as_str().map_or(0, str::len);
        if self.cells > CELLS || self.text > DOCUMENT_BYTES {
            let limits = format!("{} cells or {} MiB of text", grouped(CELLS), DOCUMENT_BYTES >> 20);
            return Err(ReadError::new(format!("it holds more than the limit of {limits}"), None));
        }
        Ok(())
    }
}

fn cells(book: &mut Book, sheet: &str, uncalculated: bool, size: &mut Size) -> Result<BTreeMap<u32, Row>, ReadError> {
    let mut rows: BTreeMap<u32, Row> = BTreeMap::new();
    let mut put = |(row, column): (u32, u32), value: Json<'static>| {
        if !value.is_null() {
            size.add(1, &value)?;
            rows.entry(row).or_default().push((column, value));
        }
        Ok::<(), ReadError>(())
    };
    if let Sheets::Xlsx(book) = book {
        // Cell by cell, one stray value far from the table costs nothing.
        let mut reader = book.worksheet_cells_reader(sheet).map_err(damaged)?;
        while let Some(cell) = reader.next_cell_with_formula().map_err(damaged)? {
            let value = value(&cell.value.into());
            let is_stand_in = uncalculated && cell.formula.is_some() && matches!(value, Json::Null | Json::Int(0));
            put(cell.pos, if is_stand_in { NOT_CALCULATED.into() } else { value })?;
        }
    } else {
        let range = book.worksheet_range(sheet).map_err(damaged)?;
        let (top, left) = range.start().unwrap_or_default();
        range
            .used_cells()
            .try_for_each(|(row, column, data)| put((top + row as u32, left + column as u32), value(data)))?;
    }
    let merged = match book {
        Sheets::Xlsx(book) => book.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
        Sheets::Xls(book) => book.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
        Sheets::Xlsb(book) => book.merge_cells_by_sheet_name(sheet).map_err(damaged)?,
        Sheets::Ods(_) => Vec::new(),
    };
    // A cell that is merged downwards holds for each of its rows, as pandas writes an index.
    for Dimensions { start: (top, column), end: (bottom, _) } in merged.into_iter().filter(|it| it.start.0 < it.end.0) {
        let Some(cell) = rows.get(&top).and_then(|row| row.iter().find(|cell| cell.0 == column)).cloned() else {
            continue;
        };
        size.add(u64::from(bottom - top), &cell.1)?;
        rows.range_mut(top + 1..=bottom).for_each(|(_, row)| row.insert(0, cell.clone()));
    }
    for row in rows.values_mut() {
        row.sort_by_key(|cell| cell.0);
        row.dedup_by_key(|cell| cell.0);
    }
    Ok(rows)
}

fn value(data: &Data) -> Json<'static> {
    match data {
        Data::Empty => Json::Null,
        Data::String(text) if text.trim().is_empty() => Json::Null,
        &Data::Bool(flag) => Json::Bool(flag),
        &Data::Int(number) => Json::Int(number),
        &Data::Float(number) if number.fract() == 0.0 && number.abs() < 9e15 => Json::Int(number as i64),
        &Data::Float(number) => Json::Float(number),
        // Less than a day is a time with no date, as `mm:ss` shows it.
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            jiff::SignedDuration::from_millis((time.as_f64() * 864e5).round() as i64).to_string().into()
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}").into(),
            (year, month, day, hour, minute, second, milli) => {
                format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}.{milli:03}").into()
            }
        },
        Data::String(_) | Data::DateTimeIso(_) | Data::DurationIso(_) | Data::Error(_) => data.to_string().into(),
    }
}

/// A date that has lost its format is a count of days. That is what a number of that size is under a name such as
/// `started_at`, since seconds from 1970 are far beyond it.
fn restore_dates(table: &mut SheetRows, from_1904: bool) {
    let names_a_time = |name: &str| {
        let name = name.to_lowercase();
        ["at", "date", "timestamp"].contains(&name.rsplit(['_', ' ', '-', '.']).next().unwrap_or_default())
    };
    let columns = Vec::from_iter(table.header.iter().filter(|(_, name)| names_a_time(name)).map(|(column, _)| *column));
    for (_, cell) in table.rows.iter_mut().flat_map(|(_, row)| row).filter(|(column, _)| columns.contains(column)) {
        if let Some(days) = cell.as_f64().filter(|days| DATE_SERIALS.contains(days)) {
            *cell = value(&Data::DateTime(ExcelDateTime::new(days, ExcelDateTimeType::DateTime, from_1904)));
        }
    }
}

/// The header is the first row that is about as full as most are. What stands above it is a title.
fn table(sheet: &str, rows: BTreeMap<u32, Row>) -> SheetRows {
    let widths: Vec<usize> = rows.values().take(200).map(Vec::len).collect();
    let alike = |width: &usize| (widths.iter().filter(|other| *other == width).count(), *width);
    let usual = widths.iter().copied().filter(|&width| width > 1).max_by_key(alike).unwrap_or(1);
    let titles = widths.iter().take(20).position(|&width| width + 1 >= usual && width * 2 > usual).unwrap_or(0);
    let mut rows = rows.into_iter().skip(titles).map(|(at, row)| (u64::from(at) + 1, row));
    let first = rows.next().unwrap_or_default().1;
    let rows: Vec<(u64, Row)> = rows.filter(|(_, row)| *row != first).collect();
    let name = |cell: &Json<'_>| cell.as_str().map_or_else(|| cell.to_text(), |text| text.trim().to_owned());
    let mut header: BTreeMap<u32, String> = first.iter().map(|(column, cell)| (*column, name(cell))).collect();
    for (column, _) in rows.iter().flat_map(|(_, row)| row) {
        header.entry(*column).or_insert_with(|| format!("column_{}", column + 1));
    }
    SheetRows { sheet: sheet.to_owned(), header: Arc::new(header), rows }
}
