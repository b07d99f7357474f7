//! What a report says beside an amount or a figure on repeats, for a query that may show one.

use std::collections::BTreeSet;

use crate::domain::{Benchmark, Value};
use crate::error::Result;
use crate::store::{Table, Tables};
use crate::text::list;

/// A query shows an amount if it names it, or names none but the kinds of row that hold them all.
pub fn doubts_of_amounts(sql: &str, tables: &Tables, benchmark: &Benchmark) -> Result<Vec<String>> {
    let sql = Vec::from_iter(sql.lines().filter(|line| !line.trim_start().starts_with("--"))).join(" ").to_lowercase();
    let words = BTreeSet::from_iter(sql.split(|c: char| !c.is_alphanumeric() && c != '_'));
    let has_any = |wanted: &[&str]| wanted.iter().any(|word| words.contains(word));
    let is_named = |name: &str| has_any(&[&name.to_lowercase()]);
    let of_figures = has_any(&["figures", "comparisons"]);
    let shows_all = of_figures && has_any(&["amount", "ratio"]) && !benchmark.amounts().any(|it| is_named(&it.name));
    let is_a_figure = of_figures || has_any(&["sum", "avg", "mean", "median", "quantile_cont"]);
    let shows = |name: &str| shows_all || (is_a_figure && is_named(name));
    let shows_amounts = benchmark.amounts().any(|amount| shows(&amount.name));
    let shows_repeats =
        has_any(&["pass_at_k", "pass_all_k", "repeat_sd"]) || (has_any(&["score"]) && has_any(&["spread"]));
    if !tables.holds(Table::Figures) || !(shows_amounts || shows_repeats) {
        return Ok(Vec::new());
    }
    let (mut partial, mut is_cached, mut has_failures) = (BTreeSet::new(), false, false);
    tables.scan(Table::Figures, ["kind", "measure", "runs", "runs_due"], |[kind, measure, runs, due]| {
        let is_partial = kind.text() == Some("amount") && runs.int() < due.int();
        partial.extend(measure.text().filter(|name| is_partial && shows(name)).map(String::from));
    })?;
    tables.scan(Table::Runs, ["cached"], |[cached]| is_cached |= cached.flag() == Some(true))?;
    let partial = (!partial.is_empty())
        .then(|| format!("some runs have no {}, so a total is too low and a mean is of the rest", list(partial, 4)));
    let effect =
        if shows_amounts { "which flatters their time and cost" } else { "so repeats may be copies of one try" };
    let cached = (is_cached && !has_any(&["cached"])).then(|| format!("some answers came from a cache, {effect}"));
    if shows_amounts && has_any(&["comparisons"]) {
        let is_some = |rate: Value<'_>| rate.float().is_some_and(|rate| rate > 0.0);
        tables.scan(Table::Figures, ["error_rate", "timeout_rate"], |rates| {
            has_failures |= rates.into_iter().any(is_some)
        })?;
    }
    let failures =
        has_failures.then(|| "a prompt on which a run of `a` failed enters its median ratio as the worst".into());
    Ok(partial.into_iter().chain(cached).chain(failures).collect())
}
