//! One SELECT, in SQL's order: FROM, WHERE, GROUP BY, HAVING, windows, QUALIFY, ORDER BY and DISTINCT.

use std::cmp::Reverse;
use std::ops::ControlFlow;

use polars::prelude::*;
use sqlparser::ast::{
    self, Distinct, ExcludeSelectItem, GroupByExpr, OrderByKind, RenameSelectItem, SelectItem,
    SelectItemQualifiedWildcardKind, WildcardAdditionalOptions, visit_expressions_mut,
};

use super::functions::{Call, quoted};
use super::parts::Order;
use super::planner::{Named, Planned, Planner, Relation, Stop, invalid, last_name, same, unsupported};
use super::scope::{Scope, reads};

struct Output {
    column: Named,
    value: Expr,
    /// How it was written, if it has neither an alias nor a column's name.
    unnamed: Option<String>,
    unnested: bool,
}

impl Output {
    fn of(column: &Named) -> Self {
        Self { column: column.clone(), value: col(column.id.clone()), unnamed: None, unnested: false }
    }
}

impl Planner {
    pub(super) fn select(&mut self, select: &ast::Select, order: Option<&ast::OrderBy>) -> Planned<Relation> {
        refuse_other_clauses(select)?;
        let from = self.from(&select.from)?;
        let mut scope = Scope::new(self, from);
        scope.named_windows.clone_from(&select.named_window);
        let mut outputs = scope.outputs(&select.projection)?;
        let condition = select.selection.as_ref().map(|condition| scope.row_value(condition)).transpose()?;
        let keys = scope.keys(&select.group_by, &outputs)?;
        scope.having = Some(keys.clone());
        let mut having = select.having.as_ref().map(|condition| scope.value(condition)).transpose()?;
        scope.having = None;
        let mut qualify = select.qualify.as_ref().map(|condition| scope.value(condition)).transpose()?;
        // `ORDER BY score` may mean the `avg(score)` that is shown under that name, where it can mean no column.
        let is_key =
            |name: &str| scope.from.columns.iter().any(|it| same(&it.name, name) && keys.contains(&col(it.id.clone())));
        for output in outputs.iter_mut().filter(|output| !scope.aggregates.is_empty() && !is_key(&output.column.name)) {
            output.unnamed = None;
        }
        let mut order = scope.order(order, &outputs)?;
        let mut distinct = match &select.distinct {
            Some(Distinct::On(keys)) => keys.iter().map(|key| scope.sort_key(key, &outputs)).collect::<Planned<_>>()?,
            Some(Distinct::Distinct) => outputs.iter().map(|output| output.value.clone()).collect(),
            Some(Distinct::All) | None => Vec::new(),
        };

        let Scope { from: Relation { frame, columns }, aggregates, mut windows, .. } = scope;
        let mut frame = self.filter(frame, condition)?;
        if !keys.is_empty() || !aggregates.is_empty() || having.is_some() {
            let later = (outputs.iter_mut().map(|output| &mut output.value))
                .chain(having.iter_mut().chain(&mut qualify).chain(&mut order.keys).chain(&mut distinct))
                .chain(windows.iter_mut().flat_map(|window| window.inputs()));
            frame = self.group(frame, keys, aggregates, later.collect(), &columns)?;
        }
        frame = self.filter(frame, having)?;
        for window in windows {
            frame = self.window(frame, window)?;
        }
        frame = self.filter(frame, qualify)?;
        if outputs.iter().any(|output| output.unnested) {
            let mut others = outputs.iter_mut().map(|output| (output.unnested, &mut output.value));
            let list = others.find_map(|(unnested, value)| unnested.then_some(value));
            if let Some(list) = list.filter(|_| !others.any(|(unnested, _)| unnested)) {
                let item = self.unnest(&mut frame, list.clone())?;
                order
                    .keys
                    .iter_mut()
                    .chain(&mut distinct)
                    .filter(|key| *key == list)
                    .for_each(|key| *key = item.clone());
                *list = item;
            } else {
                return Err(unsupported("a second unnest", "Unnest one list in each SELECT."));
            }
        }
        for key in order.keys.iter_mut().chain(&mut distinct) {
            *key = self.add(&mut frame, key.clone())?;
        }
        frame = order.sort(frame);
        if !distinct.is_empty() {
            frame =
                frame.unique_stable(Some(cols(distinct.iter().flat_map(reads).cloned())), UniqueKeepStrategy::First);
        }
        self.project(frame, outputs.into_iter().map(|output| (output.column, output.value)).collect())
    }

    pub(super) fn sorted(&mut self, relation: Relation, order: Option<&ast::OrderBy>) -> Planned<Relation> {
        let outputs: Vec<Output> = relation.columns.iter().map(Output::of).collect();
        let order = Scope::new(self, relation.clone()).order(order, &outputs)?;
        Ok(Relation { frame: order.sort(relation.frame), ..relation })
    }

    fn filter(&mut self, frame: LazyFrame, condition: Option<Expr>) -> Planned<LazyFrame> {
        Ok(match condition {
            Some(condition) => frame.filter(self.cast(condition, &DataType::Boolean, true)?),
            None => frame,
        })
    }

    pub(super) fn unnest(&mut self, frame: &mut LazyFrame, list: Expr) -> Planned<Expr> {
        let DataType::List(item) = self.kind(&list)? else {
            return Err(invalid("`unnest` needs a list".to_owned(), "Make one with `string_split`."));
        };
        let id = self.id(*item);
        let options = ExplodeOptions { empty_as_null: false, keep_nulls: false };
        *frame = frame.clone().with_column(list.alias(id.clone())).explode(cols([id.clone()]), options);
        Ok(col(id))
    }

    /// Makes a row of each group, and has the `later` expressions read those rows.
    fn group(
        &mut self,
        mut frame: LazyFrame,
        mut keys: Vec<Expr>,
        mut aggregates: Vec<Expr>,
        mut later: Vec<&mut Expr>,
        ungrouped: &[Named],
    ) -> Planned<LazyFrame> {
        // One key may be a part of another.
        keys.sort_by_key(|key| Reverse(key.into_iter().count()));
        let mut by = Vec::new();
        for key in keys {
            let column = self.add(&mut frame, key.clone())?;
            for value in later.iter_mut().filter(|_| reads(&key).next().is_some()) {
                **value = value.clone().map_expr(|part| if part == key { column.clone() } else { part });
            }
            by.push(column);
        }
        let mut read = later.iter().flat_map(|value| reads(value));
        if let Some(Named { name, .. }) = read.find_map(|id| ungrouped.iter().find(|column| column.id == *id)) {
            let remedy = format!("Add it to GROUP BY, or put it in an aggregate such as `min({name})`.");
            return Err(invalid(format!("`{name}` has no one value in a group"), &remedy));
        }
        // There is a row even when nothing else is aggregated.
        aggregates.push(len());
        Ok(if by.is_empty() { frame.select(aggregates) } else { frame.group_by_stable(by).agg(aggregates) })
    }
}

impl Scope<'_> {
    fn outputs(&mut self, items: &[SelectItem]) -> Planned<Vec<Output>> {
        let mut outputs = if items.is_empty() { self.star(None, &Default::default())? } else { Vec::new() };
        for item in items {
            match item {
                SelectItem::Wildcard(options) => outputs.extend(self.star(None, options)?),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(table), options) => {
                    outputs.extend(self.star(Some(last_name(table)), options)?);
                }
                SelectItem::UnnamedExpr(expr) => match Call::named(expr, "columns") {
                    Some(pattern) => outputs.extend(self.matching(pattern)?),
                    None => outputs.push(self.output(expr)?),
                },
                SelectItem::ExprWithAlias { expr, alias } => {
                    let output = self.output(expr)?;
                    if !output.unnested {
                        self.aliases.push((alias.value.clone(), output.value.clone()));
                    }
                    outputs.push(Output { column: Named::new(alias.value.clone()), unnamed: None, ..output });
                }
                _ => return Err(unsupported(item, "Name each column.")),
            }
        }
        // An expression takes the name of its first column, unless another has that name too.
        let names: Vec<String> = outputs.iter().map(|output| output.column.name.clone()).collect();
        for Output { column, unnamed, .. } in &mut outputs {
            if let Some(written) = unnamed
                && names.iter().filter(|name| same(name, &column.name)).count() > 1
            {
                column.name.clone_from(written);
            }
        }
        Ok(outputs)
    }

    fn output(&mut self, expr: &ast::Expr) -> Planned<Output> {
        let list = Call::named(expr, "unnest");
        let value = self.value(list.unwrap_or(expr))?;
        if let Some(column) = self.from.columns.iter().find(|column| list.is_none() && value == col(column.id.clone()))
        {
            return Ok(Output::of(column));
        }
        Ok(Output { column: Named::new(title(expr)), value, unnamed: Some(expr.to_string()), unnested: list.is_some() })
    }

    fn matching(&mut self, pattern: &ast::Expr) -> Planned<Vec<Output>> {
        let regex = quoted(pattern).and_then(|pattern| regex::Regex::new(pattern).ok());
        let mut outputs = self.star(None, &Default::default())?;
        outputs.retain(|output| regex.as_ref().is_some_and(|regex| regex.is_match(&output.column.name)));
        if outputs.is_empty() { Err(Stop::NoColumn(pattern.to_string())) } else { Ok(outputs) }
    }

    fn star(&mut self, table: Option<&str>, options: &WildcardAdditionalOptions) -> Planned<Vec<Output>> {
        let shown = |column: &&Named| table.map_or(!column.merged, |table| column.is_in(table));
        let mut outputs: Vec<Output> = self.from.columns.iter().filter(shown).map(Output::of).collect();
        if options.opt_alias.is_some() {
            return Err(unsupported(format!("*{options}"), "Use RENAME."));
        }
        if let Some(like) = &options.opt_ilike {
            let regex = regex::Regex::new(&format!(
                "(?i)^{}$",
                regex::escape(&like.pattern).replace('%', ".*").replace('_', ".")
            ));
            outputs.retain(|output| regex.as_ref().is_ok_and(|regex| regex.is_match(&output.column.name)));
        }
        let excluded = match &options.opt_exclude {
            Some(ExcludeSelectItem::Single(name)) => std::slice::from_ref(name),
            Some(ExcludeSelectItem::Multiple(names)) => names,
            None => &[],
        };
        let excepted =
            options.opt_except.iter().flat_map(|all| all.additional_elements.iter().chain([&all.first_element]));
        for name in excluded.iter().cloned().chain(excepted.map(|name| vec![name.clone()].into())) {
            let table = name.0.iter().rev().nth(1).and_then(|part| part.as_ident()).map(|table| &*table.value);
            find(&mut outputs, last_name(&name))?;
            outputs.retain(|output| !output.column.answers_to(table, last_name(&name)));
        }
        for item in options.opt_replace.iter().flat_map(|all| &all.items) {
            find(&mut outputs, &item.column_name.value)?.value = self.value(&item.expr)?;
        }
        let renamed = match &options.opt_rename {
            Some(RenameSelectItem::Single(item)) => std::slice::from_ref(item),
            Some(RenameSelectItem::Multiple(items)) => items,
            None => &[],
        };
        for Output { column, .. } in &mut outputs {
            if let Some(item) = renamed.iter().find(|item| same(&item.ident.value, &column.name)) {
                column.name.clone_from(&item.alias.value);
            }
        }
        if outputs.is_empty() { Err(Stop::NoColumn(format!("{}.*", table.unwrap_or_default()))) } else { Ok(outputs) }
    }

    fn keys(&mut self, clause: &GroupByExpr, outputs: &[Output]) -> Planned<Vec<Expr>> {
        let keys: Vec<Expr> = match clause {
            GroupByExpr::All(modifiers) if modifiers.is_empty() => (outputs.iter().map(|output| output.value.clone()))
                .filter(|value| reads(value).next().is_some() && !self.spans_rows(value))
                .collect(),
            GroupByExpr::Expressions(keys, modifiers) if modifiers.is_empty() => (keys.iter())
                .map(|key| position(key, outputs).unwrap_or_else(|| self.row_value(key)))
                .collect::<Planned<_>>()?,
            _ => return Err(unsupported(clause, "Join a query for each grouping with UNION ALL.")),
        };
        if keys.iter().any(|key| self.spans_rows(key) || outputs.iter().any(|out| out.unnested && out.value == *key)) {
            return Err(unsupported(clause, "Compute an aggregate or `unnest` in a WITH query, and group that."));
        }
        Ok(keys)
    }

    fn order(&mut self, clause: Option<&ast::OrderBy>, outputs: &[Output]) -> Planned<Order> {
        let is_all = |expr: &ast::Expr| same(&expr.to_string(), "all");
        let options = match clause.map(|clause| &clause.kind) {
            None => return Ok(Order::default()),
            Some(OrderByKind::All(options)) => *options,
            Some(OrderByKind::Expressions(terms)) => match &terms[..] {
                [term] if is_all(&term.expr) => term.options,
                _ => return Order::of(terms, |key| self.sort_key(key, outputs)),
            },
        };
        let mut order = Order::default();
        outputs.iter().for_each(|output| order.push(output.value.clone(), options));
        Ok(order)
    }

    /// A bare name is an output's before it is a column's.
    fn sort_key(&mut self, key: &ast::Expr, outputs: &[Output]) -> Planned<Expr> {
        let named =
            |output: &&Output| matches!(key, ast::Expr::Identifier(name) if same(&name.value, &output.column.name));
        let alias =
            outputs.iter().rev().filter(named).find(|output| output.unnamed.is_none() && output.column.id.is_empty());
        match (key, alias.or_else(|| outputs.iter().filter(named).find(|output| output.unnamed.is_none()))) {
            (ast::Expr::Nested(inner), _) => self.sort_key(inner, outputs),
            (_, Some(output)) => Ok(output.value.clone()),
            (_, None) => position(key, outputs).unwrap_or_else(|| self.value(key)),
        }
    }
}

fn find<'o>(outputs: &'o mut [Output], name: &str) -> Planned<&'o mut Output> {
    outputs.iter_mut().find(|output| same(&output.column.name, name)).ok_or_else(|| Stop::NoColumn(name.to_owned()))
}

/// The output that a key such as `2` stands for.
fn position(key: &ast::Expr, outputs: &[Output]) -> Option<Planned<Expr>> {
    let number: usize = key.to_string().parse().ok()?;
    let output = outputs.get(number.wrapping_sub(1)).map(|output| output.value.clone());
    Some(output.ok_or_else(|| invalid(format!("the query has no column {number}"), "Count its columns from 1.")))
}

/// Polars' name for an expression, which scripts read: `score` for `avg(r.score)`, and `len` for `count(*)`.
fn title(expr: &ast::Expr) -> String {
    let mut bare = expr.clone();
    let _ = visit_expressions_mut(&mut bare, |part| {
        if let ast::Expr::CompoundIdentifier(names) = part
            && let Some(name) = names.pop()
        {
            *part = ast::Expr::Identifier(name);
        }
        ControlFlow::<()>::Continue(())
    });
    let name = polars::sql::sql_expr(bare.to_string()).and_then(|value| value.meta().output_name());
    name.ok().filter(|name| !name.starts_with('_')).map_or_else(|| expr.to_string(), |name| name.to_string())
}

pub(super) fn refuse_other_clauses(select: &ast::Select) -> Planned<()> {
    let clauses = [
        ("TOP", select.top.is_some()),
        ("INTO", select.into.is_some()),
        ("EXCLUDE", select.exclude.is_some()),
        ("PREWHERE", select.prewhere.is_some()),
        ("SELECT AS", select.value_table_mode.is_some()),
        ("LATERAL VIEW", !select.lateral_views.is_empty()),
        ("CONNECT BY", !select.connect_by.is_empty()),
        ("CLUSTER BY", !select.cluster_by.is_empty()),
        ("DISTRIBUTE BY", !select.distribute_by.is_empty()),
        ("SORT BY", !select.sort_by.is_empty()),
    ];
    match clauses.iter().find(|(_, used)| *used) {
        Some((clause, _)) => Err(unsupported(clause, "Use WHERE, GROUP BY, HAVING, QUALIFY, ORDER BY and LIMIT.")),
        None => Ok(()),
    }
}
