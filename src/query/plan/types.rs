//! DuckDB's conversions and arithmetic. Every whole number is an `Int64`, and every other a `Float64`.

use std::sync::LazyLock;

use polars::prelude::*;
use sqlparser::ast;

use super::planner::{Planned, Planner, invalid, unsupported};

pub(super) const TIMESTAMP: DataType = DataType::Datetime(TimeUnit::Microseconds, None);

pub(super) const SPAN: DataType = DataType::Duration(TimeUnit::Microseconds);

pub(super) fn int(number: i64) -> Expr {
    lit(Scalar::from(number))
}

pub(super) fn float(number: f64) -> Expr {
    lit(Scalar::from(number))
}

/// Null unless the condition holds.
pub(super) fn only_if(condition: Expr, value: Expr) -> Expr {
    when(condition).then(value).otherwise(lit(NULL))
}

/// Polars divides by a constant by multiplying, which is off in the last digit: `floor(49 / 49)` would be 0.
pub(super) fn divide(a: Expr, b: Expr) -> Expr {
    static QUOTIENT: LazyLock<Expr> = LazyLock::new(|| of_floats(|a, b| a / b));
    fill(QUOTIENT.clone(), &[a, b])
}

pub(super) fn remainder(a: Expr, b: Expr) -> Expr {
    static REMAINDER: LazyLock<Expr> = LazyLock::new(|| of_floats(|a, b| a % b));
    fill(REMAINDER.clone(), &[a, b])
}

/// A function of `a` and `b`. Make each once: GROUP BY compares expressions, and only clones of this are equal.
fn of_floats(function: fn(f64, f64) -> f64) -> Expr {
    let apply = move |sides: &mut [Column]| {
        let result: Float64Chunked =
            arity::broadcast_binary_elementwise_values(sides[0].f64()?, sides[1].f64()?, function);
        Ok(result.into_column())
    };
    let [a, b] = ["a", "b"].map(|name| col(name).cast(DataType::Float64));
    a.map_many(apply, &[b], |_, fields| Ok(fields[0].clone()))
}

/// Puts the arguments in place of the columns `a`, `b` and `c`.
pub(super) fn fill(template: Expr, args: &[Expr]) -> Expr {
    template.map_expr(|part| {
        let argument = ["a", "b", "c"].into_iter().zip(args).find(|(name, _)| part == col(*name));
        argument.map_or(part, |(_, value)| value.clone())
    })
}

/// Rounds a number that has `exact` decimals in DuckDB, where 0.285 is a half although its double is below one.
pub(super) fn round_exact(value: Expr, decimals: i32, exact: Option<i32>) -> Expr {
    let scale = float(10_f64.powi(decimals));
    match exact.filter(|exact| (1..*exact).contains(&decimals) && *exact < 16) {
        Some(exact) => divide(round(round(value * scale.clone(), exact - decimals), 0), scale),
        None => round(value, decimals),
    }
}

/// Halves go away from zero.
pub(super) fn round(value: Expr, decimals: i32) -> Expr {
    let (scale, whole) =
        (float(10_f64.powi(decimals.abs())), |value: Expr| value.round(0, RoundMode::HalfAwayFromZero));
    match decimals {
        0 => whole(value),
        1.. => divide(whole(value * scale.clone()), scale),
        _ => whole(divide(value, scale.clone())) * scale,
    }
}

/// The type that stands for one of SQL's, and how many decimals it keeps.
pub(super) fn named_type(written: &ast::DataType) -> Planned<(DataType, Option<i32>)> {
    let text = written.to_string().to_lowercase();
    let mut parts = text.split(['(', ',', ')']).map(str::trim);
    let kind = match parts.next().unwrap_or_default() {
        "tinyint" | "smallint" | "int" | "integer" | "bigint" | "hugeint" | "int2" | "int4" | "int8" | "utinyint"
        | "usmallint" | "uinteger" | "ubigint" => DataType::Int64,
        "double" | "double precision" | "float" | "real" | "float4" | "float8" => DataType::Float64,
        "decimal" | "numeric" => {
            let decimals = parts.next().map_or(3, |_| parts.next().and_then(|scale| scale.parse().ok()).unwrap_or(0));
            return Ok((DataType::Float64, Some(decimals)));
        }
        "varchar" | "text" | "string" | "char" | "character varying" => DataType::String,
        "bool" | "boolean" => DataType::Boolean,
        "date" => DataType::Date,
        "time" => DataType::Time,
        "timestamp" | "datetime" | "timestamptz" | "timestamp with time zone" => TIMESTAMP,
        _ => return Err(unsupported(written, "Use BIGINT, DOUBLE, DECIMAL, VARCHAR, BOOLEAN, DATE or TIMESTAMP.")),
    };
    Ok((kind, None))
}

impl Planner {
    /// Unless `strict`, what cannot be converted is null.
    pub(super) fn cast(&self, value: Expr, to: &DataType, strict: bool) -> Planned<Expr> {
        use DataType::{Boolean, Date, Datetime, Float64, Int64, Null, String, Time};
        let convert = |value: Expr, to: DataType| if strict { value.strict_cast(to) } else { value.cast(to) };
        let trimmed = || value.clone().str().strip_chars(lit(NULL));
        Ok(match (&self.kind(&value)?, to) {
            (from, to) if from == to => value,
            (Null, _) | (DataType::Duration(_), DataType::Duration(_)) | (Boolean | Int64 | Float64 | Date, String) => {
                value.cast(to.clone())
            }
            (Float64, Int64) => convert(value.round(0, RoundMode::HalfToEven), Int64),
            (Boolean | Int64 | Float64, Boolean | Int64 | Float64) => convert(value, to.clone()),
            (Date | Datetime(..), Date | Datetime(..)) | (Datetime(..), Time) => value.cast(to.clone()),
            (String, Float64) => convert(trimmed(), Float64),
            (String, Int64) => {
                coalesce(&[trimmed().cast(Int64), convert(round(convert(trimmed(), Float64), 0), Int64)])
            }
            (String, Boolean) => {
                let is = |words: &str| value.clone().str().contains(lit(format!("(?i)^({words})$")), true);
                let digit = when(is("true|t|yes|y")).then(lit("1")).when(is("false|f|no|n")).then(lit("0"));
                convert(digit.otherwise(when(is("0|1")).then(value.clone()).otherwise(value.clone() + lit("?"))), Int64)
                    .cast(Boolean)
            }
            (String, Date | Datetime(..)) => {
                let whole = (trimmed().str().replace(lit(r"(Z|\+00(:00)?)$"), lit(""), false).str())
                    .replace(lit("T"), lit(" "), true)
                    .str()
                    .replace(lit(r"^(\d+-\d+-\d+)$"), lit("${1} 00:00"), false)
                    .str()
                    .replace(lit(r"( \d+:\d+)$"), lit("${1}:00"), false);
                let options =
                    StrptimeOptions { format: Some("%Y-%m-%d %H:%M:%S%.f".into()), strict, ..Default::default() };
                whole.str().strptime(TIMESTAMP, options, lit("raise")).cast(to.clone())
            }
            (Datetime(..), String) => {
                let text = value.dt().strftime("%Y-%m-%d %H:%M:%S%.6f").str().strip_chars_end(lit("0"));
                text.str().strip_chars_end(lit(".")) + lit("+00")
            }
            (from, to) => {
                return Err(unsupported(format!("CAST({from} AS {to})"), "For a time, use `epoch` or `strftime`."));
            }
        })
    }

    pub(super) fn text(&self, value: Expr) -> Planned<Expr> {
        self.cast(value, &DataType::String, true)
    }

    /// The values in one type. Quoted text takes the type of the others.
    pub(super) fn alike(&self, values: Vec<Expr>) -> Planned<Vec<Expr>> {
        use DataType::{Boolean, Date, Float64, Int64, Null, String};
        let mut common = Null;
        let (quoted, others): (Vec<_>, Vec<_>) =
            values.iter().partition(|value| matches!(value, Expr::Literal(literal) if literal.extract_str().is_some()));
        for value in others {
            common = match (common, self.kind(value)?) {
                (a, b) if a == b => a,
                (DataType::Duration(_), DataType::Duration(_)) => SPAN,
                (Null, kind) | (kind, Null) => kind,
                (Float64, Boolean | Int64) | (Boolean | Int64, Float64) => Float64,
                (Boolean, Int64) | (Int64, Boolean) => Int64,
                (Date, DataType::Datetime(..)) | (DataType::Datetime(..), Date) => TIMESTAMP,
                (a, b) => {
                    return Err(invalid(format!("the query mixes {a} with {b}"), "CAST one to the other's type."));
                }
            };
        }
        if common == Null {
            common = if quoted.is_empty() { Int64 } else { String };
        }
        values.into_iter().map(|value| self.cast(value, &common, true)).collect()
    }

    pub(super) fn pair(&self, a: Expr, b: Expr) -> Planned<[Expr; 2]> {
        let both = self.alike(vec![a, b])?;
        Ok([both[0].clone(), both[1].clone()])
    }

    /// A number, and whether it is whole.
    pub(super) fn number(&self, value: Expr) -> Planned<(Expr, bool)> {
        match self.kind(&value)? {
            DataType::Float64 => Ok((value, false)),
            DataType::Int64 => Ok((value, true)),
            DataType::Boolean | DataType::Null => Ok((value.cast(DataType::Int64), true)),
            kind => Err(invalid(
                format!("the query uses {kind} as a number"),
                "CAST text to DOUBLE, or take the `epoch` of a time.",
            )),
        }
    }

    pub(super) fn arithmetic(&self, a: Expr, op: &ast::BinaryOperator, b: Expr) -> Planned<Expr> {
        use ast::BinaryOperator::{Divide, DuckIntegerDivide, Minus, Modulo, Plus};
        if *op == Minus && self.kind(&a)?.is_temporal() {
            let [a, b] = self.pair(a, b)?;
            let days = self.kind(&a)? == DataType::Date;
            return Ok(if days { a.cast(DataType::Int64) - b.cast(DataType::Int64) } else { a - b });
        }
        let ((a, whole_a), (b, whole_b)) = (self.number(a)?, self.number(b)?);
        let whole = whole_a && whole_b;
        // Polars wraps around on overflow. Narrowing the wide result fails instead.
        let wide = |value: Expr| value.cast(if whole { DataType::Int128 } else { DataType::Float64 });
        let narrow = |value: Expr| if whole { value.strict_cast(DataType::Int64) } else { value };
        Ok(match op {
            // Polars rounds a quotient down, and SQL towards zero.
            DuckIntegerDivide if whole => a.clone().abs().floor_div(b.clone().abs()) * a.sign() * b.sign(),
            Modulo if whole => (a.clone().abs() % b.abs()) * a.sign(),
            Modulo => remainder(a, b),
            Divide | DuckIntegerDivide => divide(a, b),
            Plus => narrow(wide(a) + wide(b)),
            Minus => narrow(wide(a) - wide(b)),
            _ => narrow(wide(a) * wide(b)),
        })
    }
}
