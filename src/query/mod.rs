//! SQL over the tables, with DuckDB's results. The only user of polars.

mod amounts;
mod census;
mod fields;
mod frames;
mod inspect;
mod names;
mod plan;
mod saved;

use polars::prelude::{AnyValue, DataFrame, PolarsError, TimeUnit};

pub use amounts::doubts_of_amounts;
pub use saved::SAVED;

use crate::domain::Benchmark;
use crate::error::{Fatal, Result, quietly};
use crate::json::{Json, time};
use crate::secret::excerpt;
use crate::store::{Table, Tables};
use fields::{Fields, Origin};
use names::{Source, no_column, open, provenance};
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
    /// Whether it averages the scores that count.
    pub averages_scores: bool,
    /// Whether it adds a run up once for each metric.
    pub repeats_runs: bool,
    /// Whether it reads or works out the figures of a build that was not publishable.
    pub is_draft: bool,
    /// What the user must know of the fields and rows that it read.
    pub doubts: Vec<String>,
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

pub fn run(sql: &str, tables: &Tables, benchmark: &Benchmark) -> Result<QueryResult> {
    let (query, needs) = inspect::inspect(sql)?;
    let (fields, mut sources, mut doubts) = (Fields { tables, benchmark }, Vec::new(), Vec::new());
    for &table in &needs.tables {
        if !tables.holds(table) {
            let cause = format!("the release that made this build wrote no `{}` table", table.name());
            return Err(Fatal::new(cause, "Run `bench-report build` again."));
        }
        let layout = tables.layout(table)?;
        let columns = needs.columns(&layout);
        let lacking = columns.iter().filter(|(name, _)| tables.lacks(table, name)).map(|(name, _)| format!("`{name}`"));
        let lacking = crate::text::list(lacking, 6);
        if !lacking.is_empty() {
            doubts.push(format!("these tables are slim, so `{}` has only null for {lacking}", table.name()));
        }
        let stood_in = columns.iter().filter(|(name, _)| tables.may_stand_in(table, name));
        let stood_in = crate::text::list(stood_in.map(|(name, _)| format!("`{name}`")), 6);
        if !stood_in.is_empty() {
            doubts.push(format!(
                "these tables are slim, so `{}` may have only `(left out)` for {stood_in}",
                table.name()
            ));
        }
        sources.push(Source { frame: frames::load(tables, table, &columns)?, layout });
    }
    // A field is opened only once the query has failed for lack of it, so it never changes one that works without.
    let (frame, names) = loop {
        let mut planner = Planner::default();
        for Source { layout, frame } in &sources {
            planner.register(layout.table.name(), frame.clone(), |name| provenance(layout, name));
        }
        let planned = quietly(|| planner.run(&query)).ok_or_else(|| {
            Fatal::new(
                "Polars cannot run this query",
                "It uses a feature that is not built in; try another way to say it.",
            )
        })?;
        match planned {
            Ok(result) => break result,
            Err(Stop::NoColumn(name)) if open(&name, &fields, &mut sources, &mut doubts)? => {}
            Err(Stop::NoColumn(name)) if tables.is_slim() => {
                let slim = "slim tables hold only those of the records' fields that the config declares".to_owned();
                return Err(with_doubts(no_column(&name, &fields, &sources)?, &[slim]));
            }
            Err(Stop::NoColumn(name)) => return Err(no_column(&name, &fields, &sources)?),
            Err(Stop::Refused(fatal)) => return Err(with_doubts(fatal, &doubts)),
            Err(Stop::Polars(error)) => return Err(with_doubts(failure(&error), &doubts)),
        }
    };
    let (mut models, mut complete) = (Vec::new(), true);
    tables.scan(Table::Cells, ["model", "complete"], |[model, is_complete]| {
        models.push(model.text().map(String::from));
        complete &= is_complete.flag() == Some(true);
    })?;
    models.dedup();
    let mut is_draft = false;
    // An average of what counts is as much a draft as the figures are.
    let of_averages = (needs.averages && tables.holds(Table::Figures)).then_some(&Table::Figures);
    for &table in needs.tables.iter().filter(|table| table.position("publishable").is_some()).chain(of_averages) {
        tables.scan(table, ["publishable"], |[publishable]| is_draft |= publishable.flag() == Some(false))?;
    }
    doubts.extend(counted_twice(&needs, tables)?);
    Ok(QueryResult {
        frame,
        names,
        doubts,
        is_draft,
        pools_models: needs.averages_across_models && models.len() > 1,
        drops_failures: needs.averages_recorded_scores(),
        averages_scores: needs.averages_counted_scores(),
        skips_gaps: needs.averages && !complete,
        repeats_runs: repeats_runs(&needs, tables)?,
    })
}

/// Where a sum or average takes in rows that the published figures leave out.
fn counted_twice(needs: &inspect::Needs, tables: &Tables) -> Result<Vec<String>> {
    let mut doubts = Vec::new();
    for table in [Table::Figures, Table::Comparisons].into_iter().filter(|&it| needs.averages_across_slices(it)) {
        doubts.extend(tables.has_values(table, "tag")?.then(|| {
            format!(
                "`{}` has a row for all the prompts and one for each tag's value; keep to `tag IS NULL`",
                table.name()
            )
        }));
    }
    if needs.averages && needs.tables.contains(&Table::Runs) && !needs.tables.contains(&Table::Results) {
        let has_more = tables.rows(Table::Runs)? * tables.rows(Table::Metrics)?.max(1) > tables.rows(Table::Results)?;
        doubts.extend(
            has_more.then(|| {
                "`runs` also holds duplicated, replaced or excluded records; `results` holds what counts".into()
            }),
        );
    }
    Ok(doubts)
}

/// A run has a row of `results` for each metric, and a pair has one of `pairs` for each preference.
fn repeats_runs(needs: &inspect::Needs, tables: &Tables) -> Result<bool> {
    let mut preferences = std::collections::BTreeSet::new();
    if needs.sums_across_metrics(Table::Pairs) {
        tables.scan(Table::Pairs, ["metric"], |[metric]| preferences.extend(metric.text().map(String::from)))?;
    }
    Ok(preferences.len() > 1 || (needs.sums_across_metrics(Table::Results) && tables.rows(Table::Metrics)? > 1))
}

pub const FIELD_COLUMNS: [&str; 6] = ["field", "type", "values", "example", "from", "tables"];

/// A row of [`FIELD_COLUMNS`] for each of the user's fields.
pub fn fields(tables: &Tables, benchmark: &Benchmark) -> Result<Vec<Vec<Json<'static>>>> {
    let mut rows = Vec::new();
    for origin in Origin::ALL {
        let reaching = Table::ALL.iter().filter(|&&table| Origin::of(table).contains(&origin));
        let reaching = Vec::from_iter(reaching.map(|table| table.name())).join(", ");
        for (path, census) in (Fields { tables, benchmark }).list(origin)? {
            let (kind, values) = (census.type_name().into(), Json::Int(census.values() as i64));
            rows.push(vec![
                path.into(),
                kind,
                values,
                census.example.into(),
                origin.name().into(),
                reaching.clone().into(),
            ]);
        }
    }
    Ok(rows)
}

/// A field that is not of the type that the user took it for may be why a query failed.
fn with_doubts(mut fatal: Fatal, doubts: &[String]) -> Fatal {
    fatal.remedy = doubts.iter().fold(fatal.remedy, |remedy, doubt| format!("{remedy} Note that {doubt}."));
    fatal
}

fn failure(error: &PolarsError) -> Fatal {
    let message = error.to_string();
    // Polars names a column by its id, which the user never sees.
    let cause = message.lines().next().unwrap_or_default().split(" in column '").next().unwrap_or_default();
    let remedy = match cause.starts_with("conversion from `str`") {
        true => "TRY_CAST gives null for such text. CAST fails on it even in a branch of CASE that is not taken.",
        false => "docs/tables.md lists the forms that work.",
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
