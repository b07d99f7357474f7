//! A whole query: WITH, set operations, VALUES and LIMIT.

use polars::prelude::*;
use sqlparser::ast::{self, LimitClause, SetExpr, SetOperator, SetQuantifier};

use super::planner::{Named, Planned, Planner, Relation, invalid, unsupported};
use super::scope::Scope;

impl Planner {
    /// The result, and a distinct name for each of its columns.
    pub fn run(mut self, query: &ast::Query) -> Planned<(DataFrame, Vec<String>)> {
        let relation = self.query(query)?;
        let mut names = Vec::new();
        for Named { table, name, .. } in &relation.columns {
            let spellings = [name.clone()].into_iter().chain(table.iter().map(|table| format!("{name}:{table}")));
            let free = spellings.chain((1..).map(|n| format!("{name}_{n}"))).find(|name| !names.contains(name));
            names.extend(free);
        }
        Ok((relation.frame.collect()?, names))
    }

    pub(super) fn query(&mut self, query: &ast::Query) -> Planned<Relation> {
        let plain = query.locks.is_empty() && query.pipe_operators.is_empty() && query.for_clause.is_none();
        if !plain || query.settings.is_some() || query.format_clause.is_some() {
            return Err(unsupported(query, "End the query with ORDER BY and LIMIT."));
        }
        let outer = self.tables.len();
        let relation = self.with(query);
        self.tables.truncate(outer);
        let relation = relation?;
        Ok(Relation { frame: limit(relation.frame, query)?, ..relation })
    }

    fn with(&mut self, query: &ast::Query) -> Planned<Relation> {
        if query.with.as_ref().is_some_and(|with| with.recursive) {
            return Err(unsupported("WITH RECURSIVE", "Use a plain WITH."));
        }
        for cte in query.with.iter().flat_map(|with| &with.cte_tables) {
            let relation = self.query(&cte.query)?;
            let relation = self.aliased(relation, "", Some(&cte.alias))?;
            self.tables.push((cte.alias.name.value.clone(), relation));
        }
        self.body(&query.body, query.order_by.as_ref())
    }

    fn body(&mut self, body: &SetExpr, order: Option<&ast::OrderBy>) -> Planned<Relation> {
        let relation = match body {
            SetExpr::Select(select) => return self.select(select, order),
            SetExpr::Query(query) => self.query(query)?,
            SetExpr::SetOperation { left, op, set_quantifier, right } => {
                let (left, right) = (self.body(left, None)?, self.body(right, None)?);
                self.combine(left, *op, *set_quantifier, right)?
            }
            SetExpr::Values(values) => {
                let mut all = None;
                for row in &values.rows {
                    let row = self.row(&row.content)?;
                    all = Some(match all {
                        Some(all) => self.combine(all, SetOperator::Union, SetQuantifier::All, row)?,
                        None => row,
                    });
                }
                all.ok_or_else(|| unsupported(body, "Give it a row."))?
            }
            _ => return Err(unsupported(body, "Use SELECT.")),
        };
        if order.is_some() { self.sorted(relation, order) } else { Ok(relation) }
    }

    pub(super) fn row(&mut self, values: &[ast::Expr]) -> Planned<Relation> {
        let from = self.from(&[])?;
        let mut scope = Scope::new(self, from);
        let mut row = Vec::new();
        for (index, value) in values.iter().enumerate() {
            row.push((Named::new(format!("col{index}")), scope.row_value(value)?));
        }
        let frame = scope.from.frame;
        self.project(frame, row)
    }

    fn combine(&mut self, left: Relation, op: SetOperator, how: SetQuantifier, right: Relation) -> Planned<Relation> {
        let all = how == SetQuantifier::All && op == SetOperator::Union;
        if !all && !matches!(how, SetQuantifier::None | SetQuantifier::Distinct) {
            return Err(unsupported(format!("{op} {how}"), "Use UNION, UNION ALL, INTERSECT or EXCEPT."));
        }
        if left.columns.len() != right.columns.len() {
            return Err(invalid(format!("the sides of {op} differ in width"), "Select as many columns in each."));
        }
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for ((column, a), b) in left.columns.iter().zip(left.exprs()).zip(right.exprs()) {
            let [a, b] = match (self.kind(&a)?, self.kind(&b)?) {
                (DataType::String, _) | (_, DataType::String) => [self.text(a)?, self.text(b)?],
                _ => self.pair(a, b)?,
            };
            ours.push((column.clone(), a));
            theirs.push(b);
        }
        let relation = self.project(left.frame, ours)?;
        let theirs = theirs.into_iter().zip(&relation.columns).map(|(expr, column)| expr.alias(column.id.clone()));
        let (other, keys) = (right.frame.select(theirs.collect::<Vec<_>>()), relation.exprs());
        let frame = match op {
            SetOperator::Union => concat([relation.frame, other], UnionArgs::default())?,
            _ => {
                let how = if op == SetOperator::Intersect { JoinType::Semi } else { JoinType::Anti };
                relation.frame.join(other, &keys, &keys, JoinArgs { nulls_equal: true, ..JoinArgs::new(how) })
            }
        };
        Ok(Relation {
            frame: if all { frame } else { frame.unique_stable(None, UniqueKeepStrategy::First) },
            ..relation
        })
    }
}

fn limit(frame: LazyFrame, query: &ast::Query) -> Planned<LazyFrame> {
    let refusal = || unsupported("this LIMIT", "Write LIMIT 10 OFFSET 20, with whole numbers.");
    let (limit, offset) = match &query.limit_clause {
        Some(LimitClause::LimitOffset { limit, offset, limit_by }) if limit_by.is_empty() => {
            (limit.as_ref(), offset.as_ref().map(|offset| &offset.value))
        }
        Some(LimitClause::OffsetCommaLimit { offset, limit }) => (Some(limit), Some(offset)),
        Some(_) => return Err(refusal()),
        None => (None, None),
    };
    let number = |expr: Option<&ast::Expr>, absent: u32| match expr {
        Some(expr) => expr.to_string().parse::<u64>().map(|n| n.try_into().unwrap_or(u32::MAX)).map_err(|_| refusal()),
        None => Ok(absent),
    };
    let rows = match &query.fetch {
        Some(fetch) if fetch.percent || fetch.with_ties || limit.is_some() => return Err(refusal()),
        Some(fetch) => number(fetch.quantity.as_ref(), 1)?,
        None if limit.is_none() && offset.is_none() => return Ok(frame),
        None => number(limit, u32::MAX)?,
    };
    Ok(frame.slice(number(offset, 0)?.into(), rows))
}
