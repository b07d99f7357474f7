//! `[[tables]]`. The names of metrics and tags are checked where a table is drawn, since records may give them.

use serde::Deserialize;

use super::forms::{Form, Id, Never, text};
use crate::domain::{PrintedFigure, Sort, TableLayout};
use crate::error::{Fatal, Result};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenTable {
    pub id: Id,
    #[serde(default)]
    columns: Vec<Form<Never, WrittenColumn>>,
    sort: Option<Id>,
    #[serde(default)]
    percent: bool,
    by: Option<Id>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenColumn {
    figure: Id,
    label: Option<Id>,
    digits: Option<i64>,
    percent: Option<bool>,
    by: Option<Id>,
}

pub fn table(written: WrittenTable, line: u64) -> Result<TableLayout> {
    let WrittenTable { id: Id(id), columns, sort, percent, by } = written;
    let columns = columns.into_iter().map(|written| column(written, percent)).collect::<Result<_>>()?;
    let sort = text(sort).map(|key| {
        let figure = key.strip_prefix('-').unwrap_or(&key).parse();
        figure.map(|figure| Sort { figure, descending: key.starts_with('-') })
    });
    Ok(TableLayout { id, columns, sort: sort.transpose()?, percent, by: text(by), line })
}

fn column(written: Form<Never, WrittenColumn>, percent: bool) -> Result<PrintedFigure> {
    match written {
        Form::Text(figure) => Ok(PrintedFigure::of(figure.parse()?, percent)),
        Form::Table(written) => Ok(PrintedFigure {
            figure: written.figure.0.parse()?,
            label: text(written.label),
            digits: written.digits.map(|digits| PrintedFigure::digits(&digits.to_string())).transpose()?,
            percent: written.percent.unwrap_or(percent),
            by: text(written.by),
        }),
        Form::Flag(_) | Form::List(_) => Err(Fatal::new(
            "a column is not a figure",
            "Write its name in quotes, or `{ figure = \"score\", label = \"Accuracy\" }`.",
        )),
    }
}
