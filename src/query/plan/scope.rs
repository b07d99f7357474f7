//! What the names in an expression stand for.

use polars::prelude::*;
use sqlparser::ast;

use super::parts::Window;
use super::planner::{Named, Planned, Planner, Relation, Stop, invalid, same};

pub(super) struct Scope<'p> {
    pub planner: &'p mut Planner,
    pub from: Relation,
    /// The columns of the query around a subquery, which its own hide.
    pub outer: Vec<Named>,
    pub aliases: Vec<(String, Expr)>,
    /// In HAVING, an alias hides a column that is not grouped. These are the grouped ones.
    pub having: Option<Vec<Expr>>,
    pub named_windows: Vec<ast::NamedWindowDefinition>,
    /// The calls met so far. Each stands in its expression as a column, which a later step makes.
    pub aggregates: Vec<Expr>,
    pub windows: Vec<Window>,
}

impl<'p> Scope<'p> {
    pub fn new(planner: &'p mut Planner, from: Relation) -> Self {
        let (outer, aliases, named_windows, aggregates, windows) = Default::default();
        Self { planner, from, outer, aliases, having: None, named_windows, aggregates, windows }
    }

    pub fn column(&self, table: Option<&str>, name: &str) -> Planned<Expr> {
        let written = table.map_or(name.to_owned(), |table| format!("{table}.{name}"));
        let alias = self.aliases.iter().rev().find(|(alias, _)| table.is_none() && same(alias, name));
        let alias = alias.map(|(_, value)| value.clone());
        for columns in [&self.from.columns, &self.outer] {
            let found = columns.iter().filter(|column| column.answers_to(table, name));
            let earliest = found.clone().map(|column| column.provenance).min();
            let mut found = found.filter(|column| Some(column.provenance) == earliest);
            let Some(first) = found.next() else { continue };
            if found.any(|other| other.table != first.table) {
                let remedy = format!("Put its table before it: `{}.{name}`.", first.table.as_deref().unwrap_or("t"));
                return alias.ok_or_else(|| invalid(format!("more than one table has a column `{written}`"), &remedy));
            }
            let column = col(first.id.clone());
            let hidden = self.having.as_ref().is_some_and(|keys| !keys.contains(&column));
            return Ok(alias.filter(|_| hidden).unwrap_or(column));
        }
        match table {
            // What looks like a table may be the start of a field's path.
            Some(_) => self.column(None, &written),
            None => alias.ok_or(Stop::NoColumn(written)),
        }
    }

    /// `table.column`, where either may also be a part of a field's path.
    pub fn dotted(&self, names: &[ast::Ident]) -> Planned<Expr> {
        let names: Vec<&str> = names.iter().map(|name| &*name.value).collect();
        self.column(names.first().copied(), &names.get(1..).unwrap_or_default().join("."))
    }

    /// An expression that each row has before any grouping.
    pub fn row_value(&mut self, expr: &ast::Expr) -> Planned<Expr> {
        let having = self.having.take();
        let value = self.value(expr);
        self.having = having;
        let value = value?;
        if self.spans_rows(&value) {
            let remedy = "Filter groups with HAVING and windows with QUALIFY, or compute it in a WITH query first.";
            return Err(invalid(format!("`{expr}` cannot hold an aggregate or a window function here"), remedy));
        }
        Ok(value)
    }

    pub fn spans_rows(&self, value: &Expr) -> bool {
        value.into_iter().any(|part| {
            let is_aggregate = |call: &Expr| matches!((call, part), (Expr::Alias(_, a), Expr::Column(b)) if a == b);
            self.aggregates.iter().any(is_aggregate) || self.windows.iter().any(|window| window.result == *part)
        })
    }
}

impl Named {
    pub(super) fn answers_to(&self, table: Option<&str>, name: &str) -> bool {
        same(&self.name, name) && table.map_or(!self.merged, |table| self.is_in(table))
    }

    pub(super) fn is_in(&self, table: &str) -> bool {
        self.table.as_deref().is_some_and(|ours| same(ours, table))
    }
}

/// The ids of the columns that it reads.
pub(super) fn reads(value: &Expr) -> impl Iterator<Item = &PlSmallStr> {
    value.into_iter().filter_map(|part| if let Expr::Column(id) = part { Some(id) } else { None })
}
