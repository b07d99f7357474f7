//! SQL over the tables, with DuckDB's results. The only user of polars.

mod frames;
mod inspect;
mod plan;
mod saved;

use polars::prelude::{AnyValue, DataFrame, TimeUnit};

pub use saved::SAVED;

use crate::error::{Fatal, Result, quietly};
use crate::json::{Json, time};
use crate::secret::excerpt;
use crate::store::{Table, Tables};
use crate::text::suggest;
use plan::{Planner, Stop};

pub struct QueryResult {
    frame: DataFrame,
    names: Vec<String>,
    /// Whether the query averages rows of different models together.
    pub pools_models: bool,
    /// Whether it averages while some cell has a gap.
    pub skips_gaps: bool,
    /// Whether it averages scores as recorded, not as they count.
    pub drops_failures: bool,
}

impl QueryResult {
    pub fn columns(&self) -> Vec<String> {
        self.names.clone()
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Json<'static>>> + '_ {
        (0..self.frame.height())
            .map(|row| self.frame.columns().iter().map(|column| column.get(row).map_or(Json::Null, value)).collect())
    }
}

pub fn run(sql: &str, tables: &Tables) -> Result<QueryResult> {
    let (query, needs) = inspect::inspect(sql)?;
    let mut planner = Planner::default();
    for &table in &needs.tables {
        if !tables.holds(table) {
            let cause = format!("the release that made this build wrote no `{}` table", table.name());
            return Err(Fatal::new(cause, "Run `bench-report build` again."));
        }
        planner.register(table.name(), frames::load(tables, table, &needs.columns(table))?);
    }
    let (frame, names) = quietly(|| planner.run(&query))
        .ok_or_else(|| {
            Fatal::new(
                "Polars cannot run this query",
                "It uses a feature that is not built in; try another way to say it.",
            )
        })?
        .map_err(|stop| explain(stop, &needs.tables))?;
    let (mut models, mut complete) = (Vec::new(), true);
    tables.scan(Table::Cells, ["model", "complete"], |[model, is_complete]| {
        models.push(model.text().map(String::from));
        complete &= is_complete.flag() == Some(true);
    })?;
    models.dedup();
    Ok(QueryResult {
        frame,
        names,
        pools_models: needs.averages_across_models && models.len() > 1,
        drops_failures: needs.averages_recorded_scores(),
        skips_gaps: needs.averages && !complete,
    })
}

fn explain(stop: Stop, tables: &[Table]) -> Fatal {
    match stop {
        Stop::Refused(fatal) => fatal,
        Stop::NoColumn(name) => {
            let known = tables.iter().flat_map(|table| table.columns()).map(|(name, _)| *name);
            let remedy = suggest(name.rsplit('.').next().unwrap_or_default(), known);
            Fatal::new(format!("there is no column `{}` here", excerpt(&name, 60)), remedy)
        }
        Stop::Polars(error) => {
            let message = error.to_string();
            // Polars names a column by its id, which the user never sees.
            let cause = message.lines().next().unwrap_or_default().split(" in column '").next().unwrap_or_default();
            let remedy = match cause.starts_with("conversion from `str`") {
                true => {
                    "TRY_CAST gives null for such text. CAST fails on it even in a branch of CASE that is not taken."
                }
                false => "docs/tables.md lists the forms that work.",
            };
            Fatal::new(format!("the query failed: {}", excerpt(cause, 400)), remedy)
        }
    }
}

fn value(value: AnyValue<'_>) -> Json<'static> {
    match value {
        AnyValue::Null => Json::Null,
        AnyValue::Boolean(flag) => Json::Bool(flag),
        AnyValue::String(text) => text.to_owned().into(),
        AnyValue::StringOwned(text) => text.to_string().into(),
        AnyValue::Datetime(micros, TimeUnit::Microseconds, _)
        | AnyValue::DatetimeOwned(micros, TimeUnit::Microseconds, _) => time::format(micros).into(),
        AnyValue::List(items) => {
            Json::List((0..items.len()).map(|index| items.get(index).map_or(Json::Null, self::value)).collect())
        }
        other if other.dtype().is_integer() => other.extract().map_or(Json::Null, Json::Int),
        other if other.dtype().is_float() || other.dtype().is_decimal() => {
            other.extract().map_or(Json::Null, Json::Float)
        }
        other => other.to_string().into(),
    }
}
