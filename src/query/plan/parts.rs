//! What one clause gathers and a later one works out: orders, aggregates and windows.

use polars::prelude::*;
use sqlparser::ast;

use super::planner::{Planned, unsupported};

/// A call, apart from the rows that it reads.
pub(super) struct Aggregate {
    pub name: String,
    pub args: Vec<Expr>,
    pub filter: Option<Expr>,
    pub order: Order,
    pub distinct: bool,
    /// A quantile's fraction or a separator.
    pub constant: Option<Expr>,
}

pub(super) struct Window {
    /// The column that stands for it.
    pub result: Expr,
    pub call: Aggregate,
    pub partition: Vec<Expr>,
    pub order: Order,
    pub end: End,
}

/// How far a row's frame reaches. It starts with the partition.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    Row,
    /// The last row that ties with it.
    Peers,
    Partition,
}

#[derive(Default)]
pub(super) struct Order {
    pub keys: Vec<Expr>,
    options: Vec<ast::OrderByOptions>,
}

impl Order {
    pub fn of(terms: &[ast::OrderByExpr], mut value: impl FnMut(&ast::Expr) -> Planned<Expr>) -> Planned<Self> {
        let mut order = Self::default();
        for term in terms {
            if term.with_fill.is_some() {
                return Err(unsupported(term, "Leave out WITH FILL."));
            }
            order.push(value(&term.expr)?, term.options);
        }
        Ok(order)
    }

    pub fn push(&mut self, key: Expr, options: ast::OrderByOptions) {
        self.keys.push(key);
        self.options.push(options);
    }

    /// Nulls come last in either direction.
    pub fn options(&self) -> SortMultipleOptions {
        SortMultipleOptions::default()
            .with_order_descending_multi(self.options.iter().map(|options| options.asc == Some(false)))
            .with_nulls_last_multi(self.options.iter().map(|options| options.nulls_first != Some(true)))
            .with_maintain_order(true)
    }

    pub fn sort(&self, frame: LazyFrame) -> LazyFrame {
        if self.keys.is_empty() { frame } else { frame.sort_by_exprs(&self.keys, self.options()) }
    }
}
