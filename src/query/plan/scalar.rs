//! Expressions: names, literals, operators, CASE and CAST.

use polars::prelude::*;
use sqlparser::ast::{self, BinaryOperator as Op, CastKind, CeilFloorKind, DateTimeField, Expr as Sql, UnaryOperator};

use super::functions::{polars, quoted};
use super::planner::{Planned, same, unsupported};
use super::scope::Scope;
use super::types::{SPAN, float, int, named_type, remainder, round, round_exact};

const FORMS: &str = "docs/tables.md lists the forms that are.";

impl Scope<'_> {
    pub fn values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Sql>) -> Planned<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.value(expr)).collect()
    }

    pub fn value(&mut self, expr: &Sql) -> Planned<Expr> {
        let negate = |value: Expr, negated: &bool| if *negated { value.not() } else { value };
        Ok(match expr {
            Sql::Identifier(name) => self.column(None, &name.value)?,
            Sql::CompoundIdentifier(names) => self.dotted(names)?,
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Plus, expr: inner } => self.value(inner)?,
            Sql::Value(value) => {
                literal(&value.value).ok_or_else(|| unsupported(expr, "Put text in single quotes."))?
            }
            Sql::TypedString(typed) => self.convert(&Sql::Value(typed.value.clone()), &typed.data_type, true)?,
            Sql::Cast { kind, expr, data_type, format: None, array: false } => {
                self.convert(expr, data_type, matches!(kind, CastKind::Cast | CastKind::DoubleColon))?
            }
            Sql::UnaryOp { op: UnaryOperator::Not, expr } => self.truth(expr)?.not(),
            Sql::UnaryOp { op: UnaryOperator::Minus, expr } => {
                let value = self.value(expr)?;
                self.planner.arithmetic(int(0), &Op::Minus, value)?
            }
            Sql::BinaryOp { left, op, right } => {
                let value = self.binary(left, op, right)?;
                match self.decimals(expr) {
                    Some(decimals @ 1..16) if *op == Op::Modulo => {
                        remainder(round(value, decimals), self.value(right)?)
                    }
                    Some(decimals @ 1..16) => round(value, decimals),
                    _ => value,
                }
            }
            Sql::IsNull(inner) | Sql::IsUnknown(inner) => self.value(inner)?.is_null(),
            Sql::IsNotNull(inner) | Sql::IsNotUnknown(inner) => self.value(inner)?.is_not_null(),
            Sql::IsTrue(inner) => self.truth(inner)?.eq_missing(lit(true)),
            Sql::IsNotTrue(inner) => self.truth(inner)?.neq_missing(lit(true)),
            Sql::IsFalse(inner) => self.truth(inner)?.eq_missing(lit(false)),
            Sql::IsNotFalse(inner) => self.truth(inner)?.neq_missing(lit(false)),
            Sql::IsDistinctFrom(a, b) | Sql::IsNotDistinctFrom(a, b) => {
                // The parser takes all that follows for the right side.
                if matches!(**b, Sql::BinaryOp { op: Op::And | Op::Or, .. }) {
                    return Err(unsupported(expr, "Put the IS DISTINCT FROM test in parentheses."));
                }
                negate(self.binary(a, &Op::Spaceship, b)?, &matches!(expr, Sql::IsDistinctFrom(..)))
            }
            Sql::Between { expr, negated, low, high } => {
                negate(self.binary(expr, &Op::GtEq, low)?.and(self.binary(expr, &Op::LtEq, high)?), negated)
            }
            Sql::InList { expr, list, negated } => {
                let tests = list.iter().map(|item| self.binary(expr, &Op::Eq, item)).collect::<Planned<Vec<_>>>()?;
                negate(any_horizontal(tests)?, negated)
            }
            Sql::InSubquery { expr, subquery, negated } => {
                let value = self.value(expr)?;
                negate(self.among(Some(value), subquery)?, negated)
            }
            Sql::Exists { subquery, negated } => negate(self.among(None, subquery)?, negated),
            Sql::Subquery(query) => self.subquery(query)?,
            Sql::Like { negated, any: false, expr, pattern, escape_char: None } => {
                negate(self.like(expr, "LIKE", pattern)?, negated)
            }
            Sql::ILike { negated, any: false, expr, pattern, escape_char: None } => {
                negate(self.like(expr, "ILIKE", pattern)?, negated)
            }
            Sql::RLike { negated, expr, pattern, .. } => {
                negate(self.call("regexp_matches", &[expr, pattern])?, negated)
            }
            Sql::Case { operand, conditions, else_result, .. } => {
                let mut results = self.values(conditions.iter().map(|case| &case.result))?;
                results.push(else_result.as_ref().map_or(Ok(lit(NULL)), |result| self.value(result))?);
                let mut results = self.planner.alike(results)?;
                let mut value = results.pop().unwrap_or(lit(NULL));
                for (case, result) in conditions.iter().zip(results).rev() {
                    let test = match operand {
                        Some(operand) => self.binary(operand, &Op::Eq, &case.condition)?,
                        None => self.truth(&case.condition)?,
                    };
                    value = when(test).then(result).otherwise(value);
                }
                value
            }
            Sql::Function(function) => self.function(function)?,
            Sql::Ceil { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.call("ceil", &[expr])?
            }
            Sql::Floor { expr, field: CeilFloorKind::DateTimeField(DateTimeField::NoDateTime) } => {
                self.call("floor", &[expr])?
            }
            Sql::Position { expr, r#in } => self.call("strpos", &[r#in, expr])?,
            Sql::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                self.call("substr", &[&**expr, from].into_iter().chain(substring_for.as_deref()).collect::<Vec<_>>())?
            }
            Sql::Trim { expr, trim_where, trim_what, trim_characters } => {
                let name = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                let args = [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten());
                self.call(name, &args.collect::<Vec<_>>())?
            }
            Sql::Extract { field, expr, .. } => self.date_part(field.to_string().trim_matches('\''), expr)?,
            Sql::CompoundFieldAccess { root, access_chain } => match &access_chain[..] {
                [ast::AccessExpr::Subscript(ast::Subscript::Index { index })] => {
                    self.call("array_get", &[root, index])?
                }
                _ => return Err(unsupported(expr, "Use `substr` or `split_part`.")),
            },
            Sql::Interval(span) => polars(&interval(span), &[])?.cast(SPAN),
            Sql::Array(_) => polars(&expr.to_string(), &[])?,
            Sql::AnyOp { left, compare_op: Op::Eq, right, .. } => match &**right {
                Sql::Array(list) => {
                    self.value(&Sql::InList { expr: left.clone(), list: list.elem.clone(), negated: false })?
                }
                Sql::Subquery(query) => {
                    let value = self.value(left)?;
                    self.among(Some(value), query)?
                }
                _ => self.value(right)?.is_not_null().and(self.call("array_contains", &[right, left])?),
            },
            Sql::Rollup(_) | Sql::Cube(_) | Sql::GroupingSets(_) => {
                return Err(unsupported(expr, "Join a query for each grouping with UNION ALL."));
            }
            Sql::AnyOp { .. } | Sql::AllOp { .. } => {
                return Err(unsupported(expr, "Use IN, or compare with `min` or `max`."));
            }
            _ => return Err(unsupported(expr, FORMS)),
        })
    }

    pub fn truth(&mut self, expr: &Sql) -> Planned<Expr> {
        let value = self.value(expr)?;
        self.planner.cast(value, &DataType::Boolean, true)
    }

    fn binary(&mut self, left: &Sql, op: &Op, right: &Sql) -> Planned<Expr> {
        let compare = match op {
            Op::And => return Ok(self.truth(left)?.and(self.truth(right)?)),
            Op::Or => return Ok(self.truth(left)?.or(self.truth(right)?)),
            Op::Plus | Op::Minus if let Sql::Interval(span) = right => {
                let time = self.value(left)?;
                return polars(
                    &format!("a {op} {}", interval(span)),
                    &[self.planner.cast(time, &super::types::TIMESTAMP, true)?],
                );
            }
            Op::Plus | Op::Minus | Op::Multiply | Op::Divide | Op::DuckIntegerDivide | Op::Modulo => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                return self.planner.arithmetic(a, op, b);
            }
            Op::StringConcat => {
                let (a, b) = (self.value(left)?, self.value(right)?);
                return Ok(concat_str([self.planner.text(a)?, self.planner.text(b)?], "", false));
            }
            Op::BitwiseAnd => return self.call("bitand", &[left, right]),
            Op::BitwiseOr => return self.call("bitor", &[left, right]),
            Op::PGStartsWith => return self.call("starts_with", &[left, right]),
            Op::PGRegexMatch => return self.call("regexp_matches", &[left, right]),
            Op::PGRegexIMatch | Op::PGRegexNotIMatch => {
                let any_case = Sql::value(ast::Value::SingleQuotedString("i".to_owned()));
                let matches = self.call("regexp_matches", &[left, right, &any_case])?;
                return Ok(if *op == Op::PGRegexIMatch { matches } else { matches.not() });
            }
            Op::PGRegexNotMatch => return Ok(self.call("regexp_matches", &[left, right])?.not()),
            Op::PGLikeMatch | Op::PGNotLikeMatch | Op::PGILikeMatch | Op::PGNotILikeMatch => {
                return self.like(left, &op.to_string(), right);
            }
            Op::Eq => Expr::eq,
            Op::NotEq => Expr::neq,
            Op::Lt => Expr::lt,
            Op::LtEq => Expr::lt_eq,
            Op::Gt => Expr::gt,
            Op::GtEq => Expr::gt_eq,
            Op::Spaceship => Expr::eq_missing::<Expr>,
            _ => return Err(unsupported(op, "Use a function, such as `pow` or `regexp_matches`.")),
        };
        let (a, b) = (self.value(left)?, self.value(right)?);
        self.planner.pair(a, b).map(|[a, b]| compare(a, b))
    }

    fn like(&mut self, text: &Sql, op: &str, pattern: &Sql) -> Planned<Expr> {
        let refusal = || unsupported(format!("{op} {pattern}"), "Quote the pattern, or use `contains`.");
        polars(&format!("a {op} '{}'", quoted(pattern).ok_or_else(refusal)?.replace('\'', "''")), &[self.value(text)?])
    }

    fn convert(&mut self, expr: &Sql, to: &ast::DataType, strict: bool) -> Planned<Expr> {
        let ((kind, decimals), mut value) = (named_type(to)?, self.value(expr)?);
        if kind == DataType::Int64 && self.decimals(expr).is_some_and(|decimals| decimals > 0) {
            value = round(value, 0);
        }
        let value = self.planner.cast(value, &kind, strict)?;
        Ok(decimals.map_or(value.clone(), |decimals| round_exact(value, decimals, self.decimals(expr))))
    }

    /// How many decimals it has, if DuckDB computes it exactly, as it does `3 * 0.1`.
    pub fn decimals(&self, expr: &Sql) -> Option<i32> {
        let whole = |column: Planned<Expr>| (self.planner.kind(&column.ok()?).ok()? == DataType::Int64).then_some(0);
        match expr {
            Sql::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. })
                if !digits.contains(['e', 'E']) =>
            {
                digits.split_once('.').map_or(0, |(_, fraction)| fraction.len()).try_into().ok()
            }
            Sql::Identifier(name) => whole(self.column(None, &name.value)),
            Sql::CompoundIdentifier(names) => whole(self.dotted(names)),
            Sql::Function(function) => same(&function.name.to_string(), "count").then_some(0),
            Sql::Cast { data_type, .. } => {
                named_type(data_type).ok().and_then(|(kind, n)| n.or(kind.is_integer().then_some(0)))
            }
            Sql::Nested(inner) | Sql::UnaryOp { op: UnaryOperator::Minus, expr: inner } => self.decimals(inner),
            Sql::BinaryOp { left, op: Op::Plus | Op::Minus | Op::Modulo, right } => {
                Some(self.decimals(left)?.max(self.decimals(right)?))
            }
            Sql::BinaryOp { left, op: Op::Multiply, right } => Some(self.decimals(left)? + self.decimals(right)?),
            _ => None,
        }
    }
}

/// Polars wants the unit inside the quotes.
fn interval(span: &ast::Interval) -> String {
    format!("INTERVAL '{}'", span.to_string().replace('\'', "").trim_start_matches("INTERVAL ").to_lowercase())
}

fn literal(value: &ast::Value) -> Option<Expr> {
    match value {
        ast::Value::Null => Some(lit(NULL)),
        ast::Value::Boolean(flag) => Some(lit(*flag)),
        ast::Value::Number(digits, false) => digits.parse().map(int).or_else(|_| digits.parse().map(float)).ok(),
        ast::Value::SingleQuotedString(text) => Some(lit(text.as_str())),
        ast::Value::DollarQuotedString(text) => Some(lit(text.value.as_str())),
        _ => None,
    }
}
