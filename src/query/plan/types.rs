//! DuckDB's conversions and arithmetic. Every whole number is an `Int64`, and every other a `Float64`.

use polars::prelude::*;
use sqlparser::ast;

use super::{Planned, Planner, invalid, unsupported};

pub(super) const TIMESTAMP: DataType = DataType::Datetime(TimeUnit::Microseconds, None);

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
    let (a, b) = (a.cast(DataType::Float64), b.cast(DataType::Float64));
    a.clone().true_div(only_if(a.is_not_null(), b))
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
        "tinyint" | "smallint" | "int" | "integer" | "bigint" | "hugeint" | "int2" | "int4" | "int8" => DataType::Int64,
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
            (Null, _) | (Boolean | Int64 | Float64 | Date, String) => value.cast(to.clone()),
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
            Modulo => a.clone() - b.clone() * divide(a, b).truncate(0),
            Divide | DuckIntegerDivide => divide(a, b),
            Plus => narrow(wide(a) + wide(b)),
            Minus => narrow(wide(a) - wide(b)),
            _ => narrow(wide(a) * wide(b)),
        })
    }
}
