//! Where a raw record stands, and what its file says about how to read it.

use crate::config::Target;
use crate::container::Located;
use crate::domain::FieldSet;
use crate::input::found::Found;
use crate::json::Json;
use crate::json::scalar::Decimal;

#[derive(Clone, Copy)]
pub struct Provenance<'a> {
    pub path: &'a str,
    pub line: u64,
    /// Its place in its file, from 1.
    pub index: u64,
    pub captures: &'a [(Target, Json<'static>)],
    pub decimal: Decimal,
    /// The columns of its file that show a decimal comma.
    pub comma_columns: &'a [String],
    /// True for a CSV row, which has no types.
    pub all_text: bool,
    /// True for a row of a workbook, whose cells may hold the errors of formulas.
    pub from_sheet: bool,
    /// True for a record that a harness's reader made.
    pub from_harness: bool,
    /// The amounts that only a grader's half of the record gives.
    pub graders_amounts: FieldSet,
    /// For a judge's row that is about one metric.
    pub only_metric: Option<&'a str>,
    /// False when the reader has already reported something wrong with it.
    pub sound: bool,
}

impl<'a> Provenance<'a> {
    pub fn of(file: &'a Found) -> Self {
        Self {
            path: &file.shown,
            line: 1,
            index: 1,
            captures: &file.captures,
            decimal: Decimal::Point,
            comma_columns: &[],
            all_text: false,
            from_sheet: false,
            from_harness: true,
            graders_amounts: FieldSet::default(),
            only_metric: None,
            sound: true,
        }
    }

    pub fn at(file: &'a Found, record: &Located<'a>) -> Self {
        let Located { line, index, decimal, comma_columns, all_text, .. } = *record;
        Self { line, index, decimal, comma_columns, all_text, from_harness: false, ..Self::of(file) }
    }
}

/// The provenance of a record that outlives the reading of its file.
pub struct Kept {
    pub path: String,
    pub line: u64,
    index: u64,
    captures: Vec<(Target, Json<'static>)>,
    pub decimal: Decimal,
    pub comma_columns: Vec<String>,
    pub all_text: bool,
    from_sheet: bool,
    pub graders_amounts: FieldSet,
    sound: bool,
}

impl From<&Provenance<'_>> for Kept {
    fn from(provenance: &Provenance<'_>) -> Self {
        let Provenance { path, line, index, captures, decimal, comma_columns, all_text, from_sheet, sound, .. } =
            *provenance;
        let (path, captures, comma_columns) = (path.into(), captures.into(), comma_columns.into());
        let graders_amounts = provenance.graders_amounts;
        Self { path, line, index, captures, decimal, comma_columns, all_text, from_sheet, graders_amounts, sound }
    }
}

impl Kept {
    pub fn provenance(&self) -> Provenance<'_> {
        Provenance {
            path: &self.path,
            line: self.line,
            index: self.index,
            captures: &self.captures,
            decimal: self.decimal,
            comma_columns: &self.comma_columns,
            all_text: self.all_text,
            from_sheet: self.from_sheet,
            from_harness: false,
            graders_amounts: self.graders_amounts,
            only_metric: None,
            sound: self.sound,
        }
    }
}
