//! Polars SQL over the tables. The only user of polars.

mod frames;
mod inspect;
mod saved;

use polars::prelude::{AnyValue, DataFrame, IntoLazy, PolarsError, TimeUnit};
use polars::sql::SQLContext;

pub use saved::SAVED;

use crate::error::{Fatal, Result, quietly};
use crate::json::{Json, time};
use crate::secret::excerpt;
use crate::store::{Table, Tables};
use crate::text::suggest;

pub struct QueryResult {
    frame: DataFrame,
    /// Whether the query averages rows of different models together.
    pub pools_models: bool,
    /// Whether it averages while some cell has a gap.
    pub skips_gaps: bool,
    /// Whether it averages scores as recorded, not as they count.
    pub drops_failures: bool,
}

impl QueryResult {
    pub fn columns(&self) -> Vec<String> {
        self.frame.get_column_names().into_iter().map(ToString::to_string).collect()
    }

    pub fn rows(&self) -> impl ExactSizeIterator<Item = Vec<Json<'static>>> + '_ {
        (0..self.frame.height())
            .map(|row| self.frame.columns().iter().map(|column| column.get(row).map_or(Json::Null, value)).collect())
    }
}

pub fn run(sql: &str, tables: &Tables) -> Result<QueryResult> {
    let needs = inspect::inspect(sql)?;
    let mut context = SQLContext::new();
    for &table in &needs.tables {
        if !tables.holds(table) {
            let cause = format!("the release that made this build wrote no `{}` table", table.name());
            return Err(Fatal::new(cause, "Run `bench-report build` again."));
        }
        context.register(table.name(), frames::load(tables, table, &needs.columns(table))?.lazy());
    }
    let frame = quietly(|| context.execute(sql).and_then(|frame| frame.collect()))
        .ok_or_else(|| {
            Fatal::new(
                "Polars cannot run this query",
                "It uses a feature that is not built in; try another way to say it.",
            )
        })?
        .map_err(|error| explain(&error, &needs.tables))?;
    let (mut models, mut complete) = (Vec::new(), true);
    tables.scan(Table::Cells, ["model", "complete"], |[model, is_complete]| {
        models.push(model.text().map(String::from));
        complete &= is_complete.flag() == Some(true);
    })?;
    models.dedup();
    Ok(QueryResult {
        frame,
        pools_models: needs.averages_across_models && models.len() > 1,
        drops_failures: needs.averages_recorded_scores(),
        skips_gaps: needs.averages && !complete,
    })
}

fn explain(error: &PolarsError, tables: &[Table]) -> Fatal {
    let message = error.to_string();
    let first = message.lines().next().unwrap_or_default();
    // Polars would list only the columns that were loaded.
    let cause = first.split("; valid columns").next().unwrap_or(first);
    let remedy = match cause.split('"').nth(1).filter(|_| cause.contains("unable to find column")) {
        Some(name) => suggest(name, tables.iter().flat_map(|table| table.columns()).map(|(name, _)| *name)),
        None => "`bench-report query` lists the tables, their columns and the saved queries.".to_owned(),
    };
    Fatal::new(format!("the query failed: {}", excerpt(cause, 400)), remedy)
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
