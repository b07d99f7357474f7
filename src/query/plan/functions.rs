//! The functions of one row.

use polars::lazy::dsl::{max_horizontal, min_horizontal};
use polars::prelude::*;
use sqlparser::ast::{self, Expr as Sql, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments};

use super::planner::{Planned, Stop, unsupported};
use super::scope::Scope;
use super::types::{TIMESTAMP, divide, fill, float, int, only_if, round_exact};
use crate::text::suggest;

/// Each function's names, a letter for the type of each argument, and its value in Polars SQL, in which the
/// arguments are `a`, `b` and `c`. The letters: `f` float, `i` whole, `n` either, `s` text,
/// `r` regex, `t` time, `l` anything.
const FUNCTIONS: &[(&str, &str, &str)] = &[
    ("abs sign", "n", "{}(a)"),
    ("ceil ceiling floor trunc sqrt cbrt exp ln log2 log10 log1p degrees radians", "f", "{}(a)"),
    ("sin cos tan cot asin acos atan sind cosd tand cotd asind acosd atand", "f", "{}(a)"),
    ("log", "f", "log10(a)"),
    ("log", "ff", "log10(b) / log10(a)"),
    ("pow power atan2 atan2d div", "ff", "{}(a, b)"),
    ("pi", "", "pi()"),
    ("bitand bitor xor bit_and bit_or", "ii", "{}(a, b)"),
    ("bit_xor", "ii", "xor(a, b)"),
    ("lower upper reverse length char_length character_length octet_length bit_length", "s", "{}(a)"),
    ("normalize nfc_normalize", "s", "normalize(a)"),
    ("strlen", "s", "octet_length(a)"),
    ("trim", "s", "ltrim(rtrim(a, ' '), ' ')"),
    ("trim", "ss", "ltrim(rtrim(a, b), b)"),
    ("ltrim rtrim", "s", "{}(a, ' ')"),
    ("ltrim rtrim starts_with ends_with", "ss", "{}(a, b)"),
    ("left", "si", "left(a, b)"),
    ("right", "si", "reverse(left(reverse(a), b))"),
    ("replace", "sss", "if(b = '', a, replace(a, b, c))"),
    ("contains", "ss", "b = '' AND a = a OR split_part(a, b, 1) <> a"),
    ("strpos instr", "ss", "if(b = '' AND a = a, 1, (length(split_part(a, b, 1)) + 1) % (length(a) + 1))"),
    ("split_part", "ssi", "split_part(a, b, c)"),
    ("string_split string_to_array", "ss", "string_to_array(a, b)"),
    ("regexp_matches regexp_like", "sr", "regexp_like(a, b)"),
    ("regexp_matches regexp_like", "srs", "regexp_like(a, '(?' || c || ')' || b)"),
    ("regexp_full_match", "sr", "regexp_like(a, '^(?:' || b || ')$')"),
    ("array_length array_reverse array_sum array_mean array_lower array_upper", "l", "{}(a)"),
    ("array_get", "li", "array_get(a, b)"),
    ("array_contains", "ll", "array_contains(a, b)"),
    ("array_to_string", "ls", "array_to_string(a, b)"),
    ("date", "t", "CAST(a AS DATE)"),
];

/// The functions that `call` works out itself.
const OTHERS: &str = "coalesce ifnull nullif if greatest least concat concat_ws round mod substr lpad rpad \
    strftime strptime date_part epoch";
const DATE_PARTS: &str =
    "century decade year quarter month week day hour minute second millisecond dow isodow doy isoyear";

pub(super) const AGGREGATES: &str = "count count_if sum total avg mean min max median quantile_cont quantile_disc \
    stddev stddev_samp stdev stdev_samp stddev_pop variance var var_samp var_pop corr covar covar_samp covar_pop \
    bool_and bool_or first last any_value string_agg listagg group_concat array_agg list";

pub(super) fn quoted(expr: &Sql) -> Option<&str> {
    match expr {
        Sql::Value(ast::ValueWithSpan { value: ast::Value::SingleQuotedString(text), .. }) => Some(text),
        _ => None,
    }
}

pub(super) fn listed(names: &str, name: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

/// An expression in Polars SQL, with the arguments in place of `a`, `b` and `c`.
pub(super) fn polars(sql: &str, args: &[Expr]) -> Planned<Expr> {
    Ok(fill(polars::sql::sql_expr(sql)?, args))
}

pub(super) struct Call<'q> {
    pub name: String,
    /// None for `count(*)`.
    pub args: Vec<&'q Sql>,
    pub distinct: bool,
    pub order: &'q [ast::OrderByExpr],
    pub written: &'q ast::Function,
}

impl<'q> Call<'q> {
    fn of(written: &'q ast::Function) -> Option<Self> {
        let FunctionArguments::List(list) = &written.args else { return None };
        let name = written.name.to_string().to_lowercase();
        let argument = |arg: &'q FunctionArg| match arg {
            FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
            _ => None,
        };
        let args = match &list.args[..] {
            [FunctionArg::Unnamed(FunctionArgExpr::Wildcard)] if name == "count" => Vec::new(),
            args => args.iter().map(argument).collect::<Option<_>>()?,
        };
        let order = match &list.clauses[..] {
            [] => &[][..],
            [FunctionArgumentClause::OrderBy(order)] => order,
            _ => return None,
        };
        let distinct = list.duplicate_treatment == Some(ast::DuplicateTreatment::Distinct);
        let plain = written.within_group.is_empty() && written.null_treatment.is_none();
        (plain && written.parameters == FunctionArguments::None).then_some(Self {
            name,
            args,
            distinct,
            order,
            written,
        })
    }

    /// The argument, if this is a call of `name` with one.
    pub fn named(expr: &'q Sql, name: &str) -> Option<&'q Sql> {
        let Sql::Function(function) = expr else { return None };
        Self::of(function).filter(|call| call.name == name && call.args.len() == 1).map(|call| call.args[0])
    }
}

impl Scope<'_> {
    pub fn function(&mut self, function: &ast::Function) -> Planned<Expr> {
        let refusal = || unsupported(function, "Give it plain arguments, as in `quantile_cont(score, 0.9)`.");
        let call = Call::of(function).ok_or_else(refusal)?;
        match &function.over {
            Some(over) => self.window(&call, over),
            None if listed(AGGREGATES, &call.name) => self.aggregate(&call),
            None if call.distinct || !call.order.is_empty() || function.filter.is_some() => Err(unknown(&call.name)),
            None => self.call(&call.name, &call.args),
        }
    }

    pub fn call(&mut self, name: &str, args: &[&Sql]) -> Planned<Expr> {
        match (name, args) {
            ("date_part", [part, time]) => return self.date_part(quoted(part).unwrap_or_default(), time),
            ("normalize", [text, Sql::Identifier(form)]) if listed("NFC NFD NFKC NFKD", &form.value.to_uppercase()) => {
                let text = self.value(text)?;
                return polars(&format!("normalize(a, {})", form.value.to_uppercase()), &[self.planner.text(text)?]);
            }
            (_, [time]) if name == "epoch" || listed(DATE_PARTS, name) => return self.date_part(name, time),
            _ => {}
        }
        let values = self.values(args.iter().copied())?;
        let planner = &*self.planner;
        let texts =
            |values: &[Expr]| values.iter().map(|value| planner.text(value.clone())).collect::<Planned<Vec<_>>>();
        let constant = |index: usize| args.get(index).and_then(|arg| quoted(arg)).ok_or_else(|| unknown(name));
        let value = match (name, &values[..]) {
            ("coalesce", [_, ..]) | ("ifnull", [_, _]) => coalesce(&planner.alike(values)?),
            ("greatest", [_, ..]) => max_horizontal(planner.alike(values)?)?,
            ("least", [_, ..]) => min_horizontal(planner.alike(values)?)?,
            ("nullif", [a, b]) => {
                let [x, y] = planner.pair(a.clone(), b.clone())?;
                when(x.eq(y)).then(lit(NULL)).otherwise(a.clone())
            }
            ("if", [test, a, b]) => {
                let [a, b] = planner.pair(a.clone(), b.clone())?;
                when(planner.cast(test.clone(), &DataType::Boolean, true)?).then(a).otherwise(b)
            }
            ("concat", [_, ..]) => concat_str(texts(&values)?, "", true),
            ("concat_ws", [_, rest @ ..]) => concat_str(texts(rest)?, constant(0)?, true),
            ("mod", [a, b]) => planner.arithmetic(a.clone(), &ast::BinaryOperator::Modulo, b.clone())?,

            ("round", [a] | [a, _]) | ("trunc", [a, _]) => {
                let decimals =
                    args.get(1).map_or(Ok(0), |arg| arg.to_string().parse::<i8>()).map_err(|_| unknown(name))?;
                let (a, whole) = planner.number(a.clone())?;
                let (a, scale) = (a.cast(DataType::Float64), float(10_f64.powi(decimals.into())));
                let value = if name == "round" {
                    round_exact(a, decimals.into(), self.decimals(args[0]))
                } else {
                    divide((a * scale.clone()).truncate(0), scale)
                };
                if whole { value.cast(DataType::Int64) } else { value }
            }
            ("substr", [text, start, rest @ ..]) if rest.len() < 2 => {
                substring(text.clone(), start.clone(), rest.first().cloned())?
            }
            ("lpad" | "rpad", [text, width, _]) => polars(
                &format!("{name}(a, b, '{}')", constant(2)?.replace('\'', "''")),
                &[text.clone(), width.clone()],
            )?,
            ("strftime", [time, _]) => {
                planner.cast(time.clone(), &TIMESTAMP, true)?.dt().strftime(&time_format(constant(1)?)?)
            }
            ("strptime", [text, _]) => {
                let options = StrptimeOptions { format: Some(time_format(constant(1)?)?.into()), ..Default::default() };
                text.clone().str().strptime(TIMESTAMP, options, lit("raise"))
            }
            _ => {
                let found =
                    FUNCTIONS.iter().find(|(names, kinds, _)| listed(names, name) && kinds.len() == values.len());
                let (_, kinds, sql) = found.ok_or_else(|| unknown(name))?;
                let typed = values.into_iter().zip(kinds.chars()).map(|(value, kind)| match kind {
                    'f' => Ok(planner.number(value)?.0.cast(DataType::Float64)),
                    'i' => planner.cast(value, &DataType::Int64, true),
                    'n' => Ok(planner.number(value)?.0),
                    's' => planner.text(value),
                    'r' => Ok(lit(ascii_classes(constant(1)?))),
                    't' => planner.cast(value, &TIMESTAMP, true),
                    _ => Ok(value),
                });
                polars(&sql.replace("{}", name), &typed.collect::<Planned<Vec<_>>>()?)?
            }
        };
        // Polars counts in unsigned numbers, whose differences wrap around.
        Ok(if planner.kind(&value)?.is_integer() { value.cast(DataType::Int64) } else { value })
    }

    pub fn date_part(&mut self, part: &str, time: &Sql) -> Planned<Expr> {
        let (part, time) = (part.to_lowercase(), self.value(time)?);
        let is_span = matches!(self.planner.kind(&time)?, DataType::Duration(_));
        let time = if is_span && part == "epoch" { time } else { self.planner.cast(time, &TIMESTAMP, true)? };
        match &*part {
            "epoch" => Ok(divide(time.cast(DataType::Int64), int(1_000_000))),
            _ if listed(DATE_PARTS, &part) => {
                Ok(polars(&format!("date_part('{part}', a)"), &[time])?.cast(DataType::Int64))
            }
            _ => Err(unsupported(part, &format!("Use one of: epoch {DATE_PARTS}."))),
        }
    }
}

/// A negative start counts from the end, and a negative length goes backwards.
fn substring(text: Expr, start: Expr, length: Option<Expr>) -> Planned<Expr> {
    let size = text.clone().str().len_chars().cast(DataType::Int64);
    let from = when(start.clone().lt(int(0))).then(size.clone() + start.clone()).otherwise(start - int(1));
    let to = length.map_or(max_horizontal([size, from.clone()])?, |length| from.clone() + length);
    let low = min_horizontal([from.clone(), to.clone()])?.clip_min(int(0));
    let high = max_horizontal([from.clone(), to.clone()])?.clip_min(int(0));
    Ok(only_if((from + to).is_not_null(), text.str().slice(low.clone(), high - low)))
}

/// In DuckDB's regexes, `\w` and its like hold only ASCII.
fn ascii_classes(regex: &str) -> String {
    let classes = [
        (r"\w", "[[:word:]]"),
        (r"\W", "[[:^word:]]"),
        (r"\d", "[0-9]"),
        (r"\D", "[^0-9]"),
        (r"\s", r"[\t\n\f\r ]"),
        (r"\S", r"[^\t\n\f\r ]"),
        (r"\b", r"(?-u:\b)"),
        (r"\B", r"(?-u:\B)"),
    ];
    let replace = |part: &str| classes.iter().fold(part.to_owned(), |part, (class, ascii)| part.replace(class, ascii));
    regex.split(r"\\").map(replace).collect::<Vec<_>>().join(r"\\")
}

/// The same format in Polars' terms.
fn time_format(format: &str) -> Planned<String> {
    let codes = regex::Regex::new("%-?.").map_err(|_| unknown("strftime"))?;
    match codes
        .find_iter(format)
        .find(|code| !code.as_str().ends_with(|letter| "aAbBdfHIjmMpSuUVwWyYG%".contains(letter)))
    {
        Some(code) => Err(unsupported(code.as_str(), "Use %Y, %m, %d, %H, %M, %S and %f.")),
        None => Ok(format.replace("%f", "%6f")),
    }
}

pub(super) fn unknown(name: &str) -> Stop {
    let lists = FUNCTIONS.iter().map(|(names, ..)| *names).chain([OTHERS, DATE_PARTS, AGGREGATES]);
    let names: Vec<&str> = lists.flat_map(|names| names.split(' ')).collect();
    match names.contains(&name) {
        true => unsupported(format!("{name} in this form"), "docs/tables.md gives its arguments."),
        false => unsupported(name, &suggest(name, names)),
    }
}
