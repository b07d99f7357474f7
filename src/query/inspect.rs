//! Reads a query before it runs: which tables and columns it needs, and whether it pools models.

use std::collections::BTreeSet;
use std::ops::ControlFlow;

use sqlparser::ast::{
    BinaryOperator, DuplicateTreatment, Expr, Function, FunctionArguments, GroupByExpr, ObjectName, Query, Select,
    SelectItem, SetExpr, Statement, TableFactor, Visit, Visitor, WindowType, visit_expressions,
};
use sqlparser::dialect::GenericDialect;
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, Tokenizer};

use crate::domain::Amount;
use crate::error::{Fatal, Result};
use crate::secret::excerpt;
use crate::store::{Kind, Table, TableLayout};
use crate::text::suggest;

/// Functions that turn many rows into one figure. Counting rows is no figure.
const AVERAGES: [&str; 15] = [
    "avg",
    "mean",
    "median",
    "sum",
    "quantile_cont",
    "quantile_disc",
    "stddev",
    "stddev_samp",
    "stdev",
    "stdev_samp",
    "variance",
    "var",
    "var_samp",
    "var_pop",
    "stddev_pop",
];

#[derive(Default)]
pub struct Needs {
    pub tables: Vec<Table>,
    pub averages: bool,
    pub averages_across_models: bool,
    words: BTreeSet<String>,
    every_column: bool,
    /// Whether it counts rows, adds up anything, or averages `score`.
    sums: bool,
    has_mean_score: bool,
    /// Whether some part shows, filters or groups by the metric. To join on it is not enough.
    minds_metric: bool,
    relations: Vec<String>,
    named_queries: Vec<String>,
    /// Whether some part of the query keeps to one model, which those that read it then do too.
    narrowed: bool,
}

impl Needs {
    /// Whether it averages scores as they were recorded, where a failed run may have none.
    pub fn averages_recorded_scores(&self) -> bool {
        let recorded =
            |table: &Table| table.holds_records() && table.columns().iter().any(|(name, _)| *name == "score");
        self.averages && self.words.contains("score") && self.tables.iter().any(recorded)
    }

    pub fn averages_counted_scores(&self) -> bool {
        // Under an alias it cannot be seen, but beside an amount it is likelier to be a filter.
        let is_of_amounts = Amount::BUILT_IN.iter().any(|amount| self.words.contains(&*amount.name));
        let may_be_aliased = self.averages && self.words.contains("score") && !is_of_amounts;
        (self.has_mean_score || may_be_aliased) && self.tables.contains(&Table::Results)
    }

    /// Whether it averages published figures with no regard to their slice.
    pub fn averages_across_slices(&self, table: Table) -> bool {
        self.averages && self.tables.contains(&table) && !["tag", "value"].iter().any(|it| self.words.contains(*it))
    }

    /// Whether it counts or adds up rows of `table`, or averages their scores, with no regard to the metric.
    pub fn sums_across_metrics(&self, table: Table) -> bool {
        self.sums && !self.minds_metric && self.tables.contains(&table)
    }

    pub fn columns<'l>(&self, layout: &'l TableLayout) -> Vec<(&'l str, Kind)> {
        let is_named = |(name, _): &(&str, Kind)| self.every_column || self.words.contains(&name.to_lowercase());
        let named: Vec<_> = layout.columns().filter(is_named).collect();
        // `COUNT(*)` names none, but needs rows to count.
        if named.is_empty() { layout.columns().take(1).collect() } else { named }
    }
}

pub fn inspect(sql: &str) -> Result<(Query, Needs)> {
    let invalid = |error: &dyn std::fmt::Display| {
        Fatal::new(
            format!("not valid SQL: {}", excerpt(&error.to_string(), 300)),
            "`bench-report query` lists the saved queries and the tables.",
        )
    };
    let statements = Parser::parse_sql(&GenericDialect, sql).map_err(|error| invalid(&error))?;
    let [Statement::Query(query)] = &statements[..] else {
        return Err(Fatal::new("a query must be one SELECT statement", "The tables can only be read."));
    };
    let mut needs = Needs::default();
    for token in Tokenizer::new(&GenericDialect, sql).tokenize().map_err(|error| invalid(&error))? {
        if let Token::Word(word) = token {
            needs.words.insert(word.value.to_lowercase());
        }
    }
    needs.every_column = ["columns", "natural"].iter().any(|word| needs.words.contains(*word));
    needs.averages = AVERAGES.iter().any(|name| needs.words.contains(*name));
    needs.minds_metric = needs.words.contains("headline");
    let _ = query.visit(&mut needs);
    let known = || Table::ALL.iter().map(|table| table.name());
    if let Some(name) =
        needs.relations.iter().find(|name| !needs.named_queries.contains(name) && !known().any(|known| known == *name))
    {
        return Err(Fatal::new(format!("there is no table `{}`", excerpt(name, 60)), suggest(name, known())));
    }
    needs.tables =
        Table::ALL.iter().copied().filter(|table| needs.relations.iter().any(|name| name == table.name())).collect();
    Ok(((**query).clone(), needs))
}

impl Visitor for Needs {
    type Break = ();

    fn pre_visit_table_factor(&mut self, factor: &TableFactor) -> ControlFlow<()> {
        if let TableFactor::Table { name, alias, .. } = factor {
            // `results AS r (a, b)` names columns by their places.
            self.every_column |= alias.as_ref().is_some_and(|alias| !alias.columns.is_empty());
            self.relations.push(name.to_string().trim_matches(['"', '`']).to_lowercase());
        }
        ControlFlow::Continue(())
    }

    /// After its parts, so that `narrowed` is known.
    fn post_visit_query(&mut self, query: &Query) -> ControlFlow<()> {
        self.named_queries
            .extend(query.with.iter().flat_map(|with| &with.cte_tables).map(|cte| cte.alias.name.value.to_lowercase()));
        let mut bodies = vec![&*query.body];
        while let Some(body) = bodies.pop() {
            match body {
                SetExpr::Select(select) => self.select(select),
                SetExpr::SetOperation { left, right, .. } => bodies.extend([&**left, &**right]),
                _ => {}
            }
        }
        ControlFlow::Continue(())
    }
}

impl Needs {
    fn select(&mut self, select: &Select) {
        let is_star = |item: &SelectItem| matches!(item, SelectItem::Wildcard(_) | SelectItem::QualifiedWildcard(..));
        self.every_column |= select.projection.is_empty() || select.projection.iter().any(is_star);
        let reads = |tables: &[Table]| {
            let is_named =
                |name: &ObjectName| tables.iter().any(|table| name.to_string().eq_ignore_ascii_case(table.name()));
            select.from.iter().any(|from| matches!(&from.relation, TableFactor::Table { name, .. } if is_named(name)))
        };
        let has_metric_rows = reads(&[Table::Results, Table::Pairs]);
        let mut look = |expr: &Expr| {
            self.minds_metric |= is_column(expr, "metric");
            self.averages |= average(expr).is_some();
            self.sums |= matches!(expr, Expr::Function(function) if ["sum", "total"].contains(&&*function.name.to_string().to_lowercase()));
            self.has_mean_score |= averages_score(expr);
            self.sums |= averages_score(expr) || (has_metric_rows && counts_rows(expr));
            ControlFlow::<()>::Continue(())
        };
        let _ = visit_expressions(&select.projection, &mut look);
        let _ = visit_expressions(&select.selection, &mut look);
        let _ = visit_expressions(&select.group_by, &mut look);
        let _ = visit_expressions(&select.having, &mut look);
        let pinned = select.selection.as_ref().is_some_and(pins_model);
        if pinned || (self.narrowed && !reads(Table::ALL)) {
            self.narrowed = true;
            return;
        }
        let shows_model = |item: &SelectItem| matches!(item, SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } if is_model(expr));
        let stands_for_model = |key: &Expr| {
            let key = key.to_string();
            let names = |(item, position): (&SelectItem, usize)| {
                key == position.to_string()
                    || matches!(item, SelectItem::ExprWithAlias { alias, .. } if alias.value.eq_ignore_ascii_case(&key))
            };
            select.projection.iter().zip(1..).any(|(item, position)| shows_model(item) && names((item, position)))
        };
        let grouped = match &select.group_by {
            GroupByExpr::All(_) => select.projection.iter().any(shows_model),
            GroupByExpr::Expressions(keys, _) => keys.iter().any(|key| is_model(key) || stands_for_model(key)),
        };
        let mut look = |expr: &Expr| {
            if let Some(function) = average(expr) {
                self.averages_across_models |= match &function.over {
                    Some(WindowType::WindowSpec(window)) => !window.partition_by.iter().any(is_model),
                    _ => !grouped,
                };
            }
            ControlFlow::<()>::Continue(())
        };
        let _ = visit_expressions(&select.projection, &mut look);
        let _ = visit_expressions(&select.having, &mut look);
    }
}

/// The function by which it turns many rows into one figure. A share of a count is one.
fn average(expr: &Expr) -> Option<&Function> {
    let mut divisor = match expr {
        Expr::Function(function) if AVERAGES.contains(&&*function.name.to_string().to_lowercase()) => {
            return Some(function);
        }
        Expr::BinaryOp { op: BinaryOperator::Divide, right, .. } => right,
        _ => return None,
    };
    while let Expr::Nested(inner) | Expr::Cast { expr: inner, .. } = &**divisor {
        divisor = inner;
    }
    if let Expr::Function(function) = &**divisor { counts_rows(divisor).then_some(function) } else { None }
}

fn counts_rows(expr: &Expr) -> bool {
    let Expr::Function(Function { name, args: FunctionArguments::List(list), .. }) = expr else { return false };
    ["count", "count_if"].contains(&&*name.to_string().to_lowercase())
        && list.duplicate_treatment != Some(DuplicateTreatment::Distinct)
}

fn averages_score(expr: &Expr) -> bool {
    let find = |part: &Expr| if is_column(part, "score") { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    matches!(expr, Expr::Function(function) if AVERAGES.contains(&&*function.name.to_string().to_lowercase()))
        && visit_expressions(expr, find).is_break()
}

fn is_model(expr: &Expr) -> bool {
    is_column(expr, "model") || is_column(expr, "a_model")
}

fn is_column(expr: &Expr, column: &str) -> bool {
    match expr {
        Expr::Identifier(name) => name.value.eq_ignore_ascii_case(column),
        Expr::CompoundIdentifier(parts) => parts.last().is_some_and(|name| name.value.eq_ignore_ascii_case(column)),
        Expr::Nested(inner) => is_column(inner, column),
        _ => false,
    }
}

/// Whether a WHERE clause lets only one model through.
fn pins_model(condition: &Expr) -> bool {
    let is_value = |expr: &Expr| matches!(expr, Expr::Value(_));
    match condition {
        Expr::BinaryOp { left, op: BinaryOperator::And, right } => pins_model(left) || pins_model(right),
        Expr::BinaryOp { left, op: BinaryOperator::Eq, right } => {
            (is_model(left) && is_value(right)) || (is_value(left) && is_model(right))
        }
        Expr::InList { expr, list, negated: false } => is_model(expr) && list.len() == 1,
        Expr::Nested(inner) => pins_model(inner),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pooling_is_told_from_grouping() {
        for (sql, pools) in [
            ("SELECT tool, AVG(score) FROM results GROUP BY tool", true),
            ("SELECT tool, AVG(score) FROM results WHERE model = 'x' OR model = 'y' GROUP BY tool", true),
            ("SELECT AVG(m) FROM (SELECT model, AVG(score) AS m FROM results GROUP BY model) t", true),
            ("SELECT AVG(score) OVER (PARTITION BY tool) FROM results -- model", true),
            ("SELECT tool, model, AVG(score) FROM results GROUP BY 1, 2", false),
            ("SELECT tool, r.model, AVG(score) FROM results r GROUP BY ALL", false),
            ("SELECT tool, AVG(score) FROM results WHERE repeat = 1 AND model = 'x' GROUP BY tool", false),
            ("WITH x AS (SELECT * FROM results WHERE model = 'x') SELECT AVG(score) FROM x", false),
            ("SELECT tool, COUNT_IF(score = 1) / COUNT(*)::DOUBLE FROM results GROUP BY tool", true),
            ("SELECT model, COUNT_IF(score = 1) / COUNT(*) FROM results GROUP BY model", false),
            ("SELECT outcome, COUNT(*) FROM results GROUP BY outcome", false),
        ] {
            assert_eq!(inspect(sql).unwrap().1.averages_across_models, pools, "{sql}");
        }
    }

    #[test]
    fn only_the_named_columns_are_loaded() {
        let (_, needs) = inspect("SELECT COUNT(*), error FROM outputs GROUP BY error").unwrap();
        assert_eq!(needs.tables, [Table::Outputs]);
        assert_eq!(needs.columns(&Table::Outputs.into()), [("error", Kind::Text)]);
        assert!(inspect("SELECT * FROM read_csv('x.csv')").is_err());
    }
}
