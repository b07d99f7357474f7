//! What every clause is planned with: relations, their columns, and why a query may stop.

use polars::prelude::*;
use sqlparser::ast;

use crate::error::Fatal;
use crate::secret::excerpt;

#[derive(Clone)]
pub(super) struct Named {
    pub(super) table: Option<String>,
    pub(super) name: String,
    /// Its name in the frame, which no other column of the query has.
    pub(super) id: PlSmallStr,
    /// `USING` has merged it with another, so only `table.name` reaches it.
    pub(super) merged: bool,
    pub(super) provenance: Provenance,
}

/// Where two tables have a name, the earlier kind has it, so that no measure, tag or field breaks a query.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Provenance {
    /// Its table always has it, or the query made it.
    Own,
    /// It is stored for a measure or a tag.
    Added,
    /// It was opened for this query.
    Field,
}

#[derive(Clone)]
pub(super) struct Relation {
    pub(super) frame: LazyFrame,
    pub(super) columns: Vec<Named>,
}

#[derive(Default)]
pub struct Planner {
    /// The stored tables, then the `WITH` queries in scope.
    pub(super) tables: Vec<(String, Relation)>,
    /// The type of every column made so far.
    pub(super) types: Schema,
}

/// Why a query gave no result.
pub enum Stop {
    Refused(Fatal),
    NoColumn(String),
    Polars(PolarsError),
}

impl From<PolarsError> for Stop {
    fn from(error: PolarsError) -> Self {
        Self::Polars(error)
    }
}

pub(super) type Planned<T> = Result<T, Stop>;

pub(super) fn invalid(cause: String, remedy: &str) -> Stop {
    Stop::Refused(Fatal::new(excerpt(&cause, 300), remedy))
}

pub(super) fn unsupported(form: impl std::fmt::Display, remedy: &str) -> Stop {
    let remedy = format!("{remedy} DuckDB runs any query on the files in `tables/`.");
    invalid(format!("`{}` is not supported", excerpt(form.to_string().trim(), 100)), &remedy)
}

pub(super) fn same(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}

pub(super) fn last_name(name: &ast::ObjectName) -> &str {
    name.0.last().and_then(|part| part.as_ident()).map_or("", |ident| &ident.value)
}

impl Relation {
    pub(super) fn exprs(&self) -> Vec<Expr> {
        self.columns.iter().map(|column| col(column.id.clone())).collect()
    }
}

impl Planner {
    pub fn register(&mut self, table: &str, frame: DataFrame, provenance: impl Fn(&str) -> Provenance) {
        let (names, mut columns): (Vec<_>, Vec<Named>) = (frame.get_column_names_owned(), Vec::new());
        for column in frame.columns() {
            let id = self.id(column.dtype().clone());
            columns.push(Named { id, provenance: provenance(column.name()), ..Named::new(column.name().to_string()) });
        }
        let frame = frame.lazy().rename(names, columns.iter().map(|column| column.id.clone()), true);
        self.tables.push((table.to_owned(), Relation { frame, columns }));
    }

    pub(super) fn id(&mut self, kind: DataType) -> PlSmallStr {
        let id = PlSmallStr::from(format!("#{}", self.types.len()));
        self.types.insert(id.clone(), kind);
        id
    }

    pub(super) fn kind(&self, expr: &Expr) -> Planned<DataType> {
        Ok(expr.to_field(&self.types)?.dtype.materialize_unknown(true)?)
    }

    /// Gives `expr` a new name, and the column of that name.
    pub(super) fn name(&mut self, expr: Expr) -> Planned<(Expr, Expr)> {
        let id = self.id(self.kind(&expr)?);
        Ok((expr.alias(id.clone()), col(id)))
    }

    /// Adds `expr` to the frame. A constant is then a value in every row, which an aggregate needs.
    pub(super) fn add(&mut self, frame: &mut LazyFrame, expr: Expr) -> Planned<Expr> {
        let (named, column) = self.name(expr)?;
        *frame = frame.clone().with_column(named);
        Ok(column)
    }

    /// A relation of just these values, under new ids.
    pub(super) fn project(&mut self, frame: LazyFrame, values: Vec<(Named, Expr)>) -> Planned<Relation> {
        let (mut columns, mut exprs) = (Vec::new(), Vec::new());
        for (column, expr) in values {
            let id = self.id(self.kind(&expr)?);
            exprs.push(expr.alias(id.clone()));
            columns.push(Named { id, merged: false, ..column });
        }
        let relation = Relation { frame, columns };
        Ok(Relation { frame: relation.frame.clone().with_columns(exprs).select(relation.exprs()), ..relation })
    }
}

impl Named {
    pub(super) fn new(name: String) -> Self {
        Self { table: None, name, id: PlSmallStr::EMPTY, merged: false, provenance: Provenance::Own }
    }
}
