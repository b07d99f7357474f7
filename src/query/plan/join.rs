//! FROM, its joins, and subqueries in expressions.

use polars::prelude::*;
use sqlparser::ast::{self, GroupByExpr, JoinConstraint, JoinOperator, SelectItem, SetExpr, TableFactor};

use super::planner::{Named, Planned, Planner, Provenance, Relation, Stop, invalid, last_name, same, unsupported};
use super::scope::{Scope, reads};
use super::select::refuse_other_clauses;

impl Planner {
    pub(super) fn from(&mut self, tables: &[ast::TableWithJoins]) -> Planned<Relation> {
        let mut all = None;
        for table in tables {
            let mut relation = match all.take_if(|_| unnests_a_column(&table.relation)) {
                Some(left) => self.beside(left, &table.relation)?,
                None => self.table(&table.relation)?,
            };
            for join in &table.joins {
                relation = self.join(relation, join)?;
            }
            all = Some(match all {
                Some(all) => self.joined(all, relation, JoinType::Inner, Vec::new())?,
                None => relation,
            });
        }
        match all {
            Some(all) => Ok(all),
            None => Ok(Relation { frame: df!(self.id(DataType::Boolean) => [true])?.lazy(), columns: Vec::new() }),
        }
    }

    fn table(&mut self, table: &TableFactor) -> Planned<Relation> {
        match table {
            TableFactor::Table {
                name, alias, args: None, sample: None, version: None, with_ordinality: false, ..
            } => {
                let name = last_name(name);
                let found = self.tables.iter().rev().find(|(known, _)| same(known, name));
                let missing = || invalid(format!("there is no table `{name}` here"), "Define it in an earlier WITH.");
                self.aliased(found.ok_or_else(missing)?.1.clone(), name, alias.as_ref())
            }
            TableFactor::Derived { lateral: false, subquery, alias, sample: None } => {
                let relation = self.query(subquery)?;
                self.aliased(relation, &format!("subquery{}", self.types.len()), alias.as_ref())
            }
            TableFactor::NestedJoin { table_with_joins, alias: None } => {
                self.from(std::slice::from_ref(table_with_joins))
            }
            TableFactor::UNNEST { alias, array_exprs, with_offset: false, with_ordinality: false, .. }
                if let [list @ ast::Expr::Array(_)] = &array_exprs[..] =>
            {
                let mut row = self.row(std::slice::from_ref(list))?;
                let item = self.unnest(&mut row.frame, col(row.columns[0].id.clone()))?;
                let items = self.project(row.frame, vec![(Named::new("unnest".to_owned()), item)])?;
                self.aliased(items, "unnest", alias.as_ref())
            }
            _ => Err(unsupported(table, "Read a table, a subquery or VALUES, or CROSS JOIN one `unnest`.")),
        }
    }

    /// Each row of `left` with each item of an `unnest`, which may read that row.
    fn beside(&mut self, left: Relation, table: &TableFactor) -> Planned<Relation> {
        let refusal = || unsupported(table, "Unnest one list, as in `CROSS JOIN unnest(list) AS t(item)`.");
        let TableFactor::UNNEST { alias, array_exprs, with_offset: false, with_ordinality: false, .. } = table else {
            return Err(refusal());
        };
        let [list] = &array_exprs[..] else { return Err(refusal()) };
        let mut scope = Scope::new(self, left);
        let list = scope.row_value(list)?;
        let mut relation = scope.from;
        let item = self.unnest(&mut relation.frame, list)?;
        let name = alias.iter().flat_map(|alias| &alias.columns).next().map_or("unnest", |column| &column.name.value);
        let table = Some(alias.as_ref().map_or("unnest", |alias| &alias.name.value).to_owned());
        let id = reads(&item).next().cloned().unwrap_or_default();
        relation.columns.push(Named { table, id, ..Named::new(name.to_owned()) });
        Ok(relation)
    }

    pub(super) fn aliased(
        &mut self,
        relation: Relation,
        name: &str,
        alias: Option<&ast::TableAlias>,
    ) -> Planned<Relation> {
        let table = alias.map_or(name, |alias| &alias.name.value);
        let mut names = alias.iter().flat_map(|alias| &alias.columns).map(|column| column.name.value.clone());
        let values = relation.columns.iter().zip(relation.exprs()).map(|(column, value)| {
            let name = names.next().unwrap_or_else(|| column.name.clone());
            (Named { table: Some(table.to_owned()), provenance: column.provenance, ..Named::new(name) }, value)
        });
        let values = values.collect();
        self.project(relation.frame, values)
    }

    fn join(&mut self, left: Relation, join: &ast::Join) -> Planned<Relation> {
        use JoinOperator as Op;
        if unnests_a_column(&join.relation) && join.join_operator == Op::CrossJoin(JoinConstraint::None) {
            return self.beside(left, &join.relation);
        }
        let right = self.table(&join.relation)?;
        let (how, constraint) = match &join.join_operator {
            Op::Join(on) | Op::Inner(on) | Op::CrossJoin(on) => (JoinType::Inner, on),
            Op::Left(on) | Op::LeftOuter(on) => (JoinType::Left, on),
            Op::Right(on) | Op::RightOuter(on) => (JoinType::Right, on),
            Op::FullOuter(on) => (JoinType::Full, on),
            Op::Semi(on) | Op::LeftSemi(on) => (JoinType::Semi, on),
            Op::Anti(on) | Op::LeftAnti(on) => (JoinType::Anti, on),
            _ => return Err(unsupported(join, "Use an inner, LEFT, RIGHT, FULL, CROSS, SEMI or ANTI join.")),
        };
        let is_stored = |column: &Named| column.provenance != Provenance::Field;
        let shared: Vec<String> = match constraint {
            JoinConstraint::On(condition) => {
                let columns = [&left.columns[..], &right.columns].concat();
                let condition = Scope::new(self, Relation { columns, ..left.clone() }).row_value(condition)?;
                let condition = self.cast(condition, &DataType::Boolean, true)?;
                return self.joined(left, right, how, conjuncts(condition));
            }
            JoinConstraint::Using(names) => names.iter().map(|name| last_name(name).to_owned()).collect(),
            JoinConstraint::Natural => (left.columns.iter().filter(|ours| !ours.merged && is_stored(ours)))
                .filter(|ours| {
                    right.columns.iter().any(|theirs| is_stored(theirs) && theirs.answers_to(None, &ours.name))
                })
                .map(|ours| ours.name.clone())
                .collect(),
            JoinConstraint::None => Vec::new(),
        };
        if shared.is_empty() && !matches!(join.join_operator, Op::CrossJoin(_)) {
            return Err(invalid(format!("`{}` matches no columns", join.to_string().trim()), "Add ON or USING."));
        }
        self.using(left, right, how, &shared)
    }

    /// A join on shared names, each of which then has one column.
    fn using(&mut self, left: Relation, right: Relation, how: JoinType, names: &[String]) -> Planned<Relation> {
        let (mut sides, mut conditions) = (Vec::new(), Vec::new());
        for name in names {
            let a = Scope::new(self, left.clone()).column(None, name)?;
            let b = Scope::new(self, right.clone()).column(None, name)?;
            let [x, y] = self.pair(a.clone(), b.clone())?;
            conditions.push(x.eq(y));
            sides.push([a, b]);
        }
        let mut relation = self.joined(left, right, how.clone(), conditions)?;
        for [a, b] in sides {
            let is_side = |column: &Named| [&a, &b].contains(&&col(column.id.clone()));
            let Some(place) = relation.columns.iter().position(is_side) else { continue };
            relation.columns.iter_mut().filter(|column| is_side(column)).for_each(|column| column.merged = true);
            let value = match how {
                JoinType::Right => b,
                JoinType::Full => coalesce(&[a, b]),
                _ => a,
            };
            // A plain column keeps its id, so that `GROUP BY tool` also groups `r.tool`.
            let column = if how == JoinType::Full { self.add(&mut relation.frame, value)? } else { value };
            let id = reads(&column).next().cloned().unwrap_or_default();
            relation.columns.insert(place, Named { id, ..Named::new(relation.columns[place].name.clone()) });
        }
        Ok(relation)
    }

    fn joined(&mut self, left: Relation, right: Relation, how: JoinType, conditions: Vec<Expr>) -> Planned<Relation> {
        let (mut a, mut b, mut ours, mut theirs, mut rest) = (left.frame, right.frame, vec![], vec![], vec![]);
        let within = |value: &Expr, columns: &[Named]| {
            reads(value).next().is_some() && reads(value).all(|id| columns.iter().any(|column| column.id == *id))
        };
        for condition in conditions {
            let key = match &condition {
                Expr::BinaryExpr { left: x, op: Operator::Eq, right: y } => {
                    [(x, y), (y, x)].into_iter().find(|(x, y)| within(x, &left.columns) && within(y, &right.columns))
                }
                _ => None,
            };
            match key {
                Some((x, y)) => {
                    ours.push(self.add(&mut a, (**x).clone())?);
                    theirs.push(self.add(&mut b, (**y).clone())?);
                }
                None => rest.push(condition),
            }
        }
        let mut columns = left.columns;
        if !matches!(how, JoinType::Semi | JoinType::Anti) {
            columns.extend(right.columns);
        }
        if rest.is_empty() && !ours.is_empty() {
            return Ok(Relation { frame: a.join(b, ours, theirs, keeping(how)), columns });
        }
        let matched = |a: LazyFrame, b: LazyFrame| {
            let pairs = if ours.is_empty() {
                a.cross_join(b, None)
            } else {
                a.join(b, &ours, &theirs, keeping(JoinType::Inner))
            };
            rest.iter().cloned().fold(pairs, LazyFrame::filter)
        };
        if how == JoinType::Inner {
            return Ok(Relation { frame: matched(a, b), columns });
        }
        // Any other join finds the pairs of rows that match, and then joins each side to those.
        let (i, j) = (self.number_rows(&mut a), self.number_rows(&mut b));
        let ((named_i, pair_i), (named_j, pair_j)) = (self.name(i.clone())?, self.name(j.clone())?);
        let pairs = matched(a.clone(), b.clone()).select([named_i, named_j]);
        let frame = match how {
            JoinType::Semi | JoinType::Anti => a.join(pairs, [i], [pair_i], keeping(how)),
            _ => a.join(pairs, [i], [pair_i], keeping(JoinType::Left)).join(b, [pair_j], [j], keeping(how)),
        };
        Ok(Relation { frame, columns })
    }

    fn number_rows(&mut self, frame: &mut LazyFrame) -> Expr {
        let id = self.id(IDX_DTYPE);
        *frame = frame.clone().with_row_index(id.clone(), None);
        col(id)
    }
}

/// A list that is written out is a table of its own.
fn unnests_a_column(table: &TableFactor) -> bool {
    matches!(table, TableFactor::UNNEST { array_exprs, .. } if !matches!(array_exprs[..], [ast::Expr::Array(_)]))
}

fn keeping(how: JoinType) -> JoinArgs {
    JoinArgs { coalesce: JoinCoalesce::KeepColumns, maintain_order: MaintainOrderJoin::LeftRight, ..JoinArgs::new(how) }
}

fn conjuncts(condition: Expr) -> Vec<Expr> {
    match condition {
        Expr::BinaryExpr { left, op: Operator::And, right } => {
            [left, right].into_iter().flat_map(|side| conjuncts((*side).clone())).collect()
        }
        other => vec![other],
    }
}

impl Scope<'_> {
    /// The one value of a subquery.
    pub fn subquery(&mut self, query: &ast::Query) -> Planned<Expr> {
        let relation =
            self.planner.query(query).map_err(|stop| if self.is_ours(&stop) { correlated(query) } else { stop })?;
        let only = only_column(&relation, query)?;
        let (kind, rows) = (self.planner.kind(&only)?, relation.frame.limit(2).collect()?);
        let value = match rows.height() {
            0 => AnyValue::Null,
            1 => rows.columns()[0].get(0)?.into_static(),
            _ => return Err(invalid(format!("`{query}` gives more than one row"), "Use IN, or an aggregate.")),
        };
        Ok(lit(Scalar::new(kind, value)))
    }

    /// `value IN (query)`, or with no value, `EXISTS (query)`.
    pub fn among(&mut self, value: Option<Expr>, query: &ast::Query) -> Planned<Expr> {
        let relation = match self.planner.query(query) {
            Err(stop) if self.is_ours(&stop) => return self.among_matches(value, query),
            planned => planned?,
        };
        let Some(value) = value else { return Ok(lit(relation.frame.limit(1).collect()?.height() > 0)) };
        let [value, item] = self.planner.pair(value, only_column(&relation, query)?)?;
        let items = relation.frame.select([item]).collect()?.columns()[0].as_materialized_series().clone();
        if items.is_empty() {
            return Ok(lit(false));
        }
        let found = value.is_in(lit(items.drop_nulls()).implode(false), false);
        Ok(if items.has_nulls() { found.or(lit(NULL).cast(DataType::Boolean)) } else { found })
    }

    /// Whether a subquery stopped at a column of this query.
    fn is_ours(&self, stop: &Stop) -> bool {
        matches!(stop, Stop::NoColumn(written) if match written.split_once('.') {
            Some((table, name)) => self.column(Some(table), name).is_ok(),
            None => self.column(None, written).is_ok(),
        })
    }

    /// `among` for a subquery whose WHERE reads this query's row.
    fn among_matches(&mut self, value: Option<Expr>, query: &ast::Query) -> Planned<Expr> {
        let SetExpr::Select(select) = &*query.body else { return Err(correlated(query)) };
        refuse_other_clauses(select)?;
        let from = self.planner.from(&select.from)?;
        let mut inner = Scope { outer: self.from.columns.clone(), ..Scope::new(self.planner, from) };
        let condition = select.selection.as_ref().map_or(Ok(lit(true)), |condition| inner.row_value(condition))?;
        let mut items = Vec::new();
        for item in &select.projection {
            if let SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } = item {
                items.push(inner.row_value(expr)?);
            }
        }
        let ungrouped = matches!(&select.group_by, GroupByExpr::Expressions(keys, _) if keys.is_empty());
        let whole = query.with.is_none() && query.limit_clause.is_none() && query.fetch.is_none();
        let filtered = select.having.is_some()
            || select.qualify.is_some()
            || matches!(select.distinct, Some(ast::Distinct::On(_)));
        let from = inner.from;
        let test = match (value, &items[..]) {
            _ if !ungrouped || !whole || filtered => return Err(correlated(query)),
            (None, _) => lit(true),
            (Some(value), [item]) => self.planner.pair(value, item.clone()).map(|[a, b]| a.eq(b))?,
            _ => return Err(correlated(query)),
        };
        let row = self.planner.number_rows(&mut self.from.frame);
        let mut pairs = self.planner.joined(self.from.clone(), from, JoinType::Inner, conjuncts(condition))?.frame;
        let test = self.planner.add(&mut pairs, test)?;
        let ((named_row, matched), (named_test, found)) =
            (self.planner.name(row.clone())?, self.planner.name(test.any(false))?);
        let marks = pairs.group_by([named_row]).agg([named_test]);
        self.from.frame = self.from.frame.clone().join(marks, [row], [matched.clone()], keeping(JoinType::Left));
        Ok(matched.is_not_null().and(found))
    }
}

fn correlated(query: &ast::Query) -> Stop {
    unsupported(query, "It reads the outer row. Compute it for every group in a WITH query, and JOIN that.")
}

fn only_column(relation: &Relation, query: &ast::Query) -> Planned<Expr> {
    match &relation.exprs()[..] {
        [only] => Ok(only.clone()),
        _ => Err(invalid(format!("`{query}` gives more than one column"), "Select one.")),
    }
}
