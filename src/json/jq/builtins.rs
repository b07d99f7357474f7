//! The functions beneath `prelude.jq` and the rewritten forms.

use jaq_core::box_iter::box_once;
use jaq_core::native::{Filter, Fun, bome, run, unary, v};
use jaq_core::ops::Cmp;
use jaq_core::{Bind, Cv, Error, RunPtr};
use jaq_json::{Num, Val, ValR, ValX};
use jaq_std::ValT as _;

use super::convert::{text, to_val, written};
use super::meter::Metered;
use super::paths::{delete, get, keys, set};
use super::pattern;
use crate::json::Json;

pub fn all() -> impl Iterator<Item = Fun<Metered>> {
    let all: [Filter<RunPtr<Metered>>; 26] = [
        ("_assign", [Bind::Fun(()), Bind::Var(())].into(), |cv| box_once(assign(cv))),
        ("_modify", [Bind::Fun(()), Bind::Fun(())].into(), |cv| box_once(modify(cv))),
        ("_setpath", v(2), |cv| bome(binary(cv, |whole, path, value| set(whole, keys(&path)?, value)))),
        ("_delpaths", v(1), |cv| {
            unary(cv, |whole, paths| delete(whole, keys(&paths)?.iter().map(keys).collect::<Result<_, _>>()?))
        }),
        ("_multiply", v(2), |cv| bome(binary(cv, |_, right, left| multiply(left, right)))),
        ("_divide", v(2), |cv| bome(binary(cv, |_, right, left| divide(left, right)))),
        ("_remainder", v(2), |cv| bome(binary(cv, |_, right, left| remainder(left, right)))),
        ("_below", v(2), |cv| bome(compare(cv, Cmp::Lt))),
        ("_at_most", v(2), |cv| bome(compare(cv, Cmp::Le))),
        ("_above", v(2), |cv| bome(compare(cv, Cmp::Gt))),
        ("_at_least", v(2), |cv| bome(compare(cv, Cmp::Ge))),
        ("_equals", v(2), |cv| {
            let order = cv.0.data().order;
            bome(binary(cv, |_, right, left| Ok(order.equals(&left, &right).into())))
        }),
        ("_is", v(2), |cv| {
            let order = cv.0.data().order;
            bome(binary(cv, |_, right, left| Ok(order.sort(&left, &right).into())))
        }),
        ("_default", v(0), |cv| bome(cv.0.data().order.fall_back(cv.1))),
        ("_keeps_false", v(0), |cv| bome(Ok(cv.0.data().order.keeps_false().into()))),
        ("_add", v(2), |cv| {
            let order = cv.0.data().order;
            bome(binary(cv, |_, right, left| order.add(left, right)))
        }),
        ("_flag", v(0), |cv| bome(Ok(cv.0.data().order.flag(&cv.1).into()))),
        ("_noted", v(1), |mut cv| {
            let name = cv.0.pop_var();
            cv.0.data().order.note_flag(&name, &cv.1);
            bome(Ok(cv.1))
        }),
        ("_filled", v(0), |cv| bome(Ok(cv.0.data().order.filled(&cv.1).into()))),
        ("_earns", v(0), |cv| bome(Ok(cv.0.data().order.test(&cv.1, true).into()))),
        ("_loses", v(0), |cv| bome(Ok(cv.0.data().order.test(&cv.1, false).into()))),
        ("_tonumber", v(0), |cv| bome(to_number(cv.1))),
        ("_tojson", v(0), |cv| bome(Ok(spelled(&cv.1).to_string().into()))),
        ("_fromjson", v(0), |cv| bome(from_json(&cv.1))),
        ("_match", v(2), |cv| bome(binary(cv, |text, regex, flags| pattern::matches(&text, &regex, &flags)))),
        ("_between", v(1), |cv| unary(cv, |text, matches| pattern::between(&text, &matches))),
    ];
    all.into_iter().map(run::<Metered>)
}

fn binary(mut cv: Cv<'_, Metered>, function: impl Fn(Val, Val, Val) -> ValR) -> ValR {
    let (second, first) = (cv.0.pop_var(), cv.0.pop_var());
    function(cv.1, first, second)
}

fn compare(cv: Cv<'_, Metered>, how: Cmp) -> ValR {
    let order = cv.0.data().order;
    binary(cv, |_, right, left| Ok(order.compare(&left, how, &right).into()))
}

/// The paths that the last argument names in the input.
fn paths<'a>(cv: &mut Cv<'a, Metered>) -> Result<Vec<Vec<Val>>, jaq_core::Exn<'a, Val>> {
    let (filter, context) = cv.0.pop_fun();
    let paths = filter.paths((context, (cv.1.clone(), Default::default()))).map(|found| {
        let mut path: Vec<Val> = found?.1.iter().cloned().collect();
        path.reverse();
        Ok(path)
    });
    paths.collect()
}

fn assign<'a>(mut cv: Cv<'a, Metered>) -> ValX<'a> {
    let value = cv.0.pop_var();
    Ok(paths(&mut cv)?.iter().try_fold(cv.1, |whole, path| set(whole, path, value.clone()))?)
}

/// Each place takes the update's first result. Those with none are deleted at the end, so that no index shifts.
fn modify<'a>(mut cv: Cv<'a, Metered>) -> ValX<'a> {
    let (update, context) = cv.0.pop_fun();
    let (paths, mut whole, mut emptied) = (paths(&mut cv)?, cv.1, Vec::new());
    for path in &paths {
        let old = get(&whole, path)?;
        // With no other owner, `+=` extends it in place.
        if paths.len() == 1 && matches!(old, Val::Arr(_) | Val::Obj(_)) && !matches!(path.last(), Some(Val::Obj(_))) {
            whole = set(whole, path, Val::Null)?;
        }
        let result = update.run((context.clone(), old)).next();
        match result {
            Some(value) => whole = set(whole, path, value?)?,
            None => emptied.push(&path[..]),
        }
    }
    Ok(delete(whole, emptied)?)
}

fn multiply(left: Val, right: Val) -> ValR {
    match (left, right) {
        (text @ Val::TStr(_), times @ Val::Num(_)) | (times @ Val::Num(_), text @ Val::TStr(_)) => match times.as_f64()
        {
            Some(times @ 1.0..) => text * Val::from(times as isize),
            Some(0.0..) => Ok(String::new().into()),
            _ => Ok(Val::Null),
        },
        (left, right) => left * right,
    }
}

fn divide(left: Val, right: Val) -> ValR {
    match right.as_f64() {
        Some(0.0) => Err(Error::str(format_args!("cannot divide {left} by zero"))),
        _ => left / right,
    }
}

fn remainder(left: Val, right: Val) -> ValR {
    match (left.as_f64(), right.as_f64()) {
        (Some(a), Some(b)) if !a.is_nan() && !b.is_nan() => Val::from(a as isize) % Val::from(b as isize),
        _ => left % right,
    }
}

fn to_number(value: Val) -> ValR {
    if let Val::Num(_) = value {
        return Ok(value);
    }
    let number = text(&value).ok().and_then(|text| {
        // A whole number keeps every digit, since it may be an id.
        let number = text.parse().ok()?;
        Some(Num::from_str_radix(text, 10).unwrap_or_else(|| written(number)))
    });
    number.map(Val::Num).ok_or_else(|| Error::str(format_args!("cannot parse {value} as a number")))
}

fn from_json(value: &Val) -> ValR {
    let json = Json::parse(text(value)?).map_err(|_| Error::str(format_args!("cannot parse {value} as JSON")))?;
    Ok(to_val(&json, false, &mut 0))
}

/// The value, with each computed number spelled as jq does: `3`, not `3.0`.
fn spelled(value: &Val) -> Val {
    match value {
        Val::Num(Num::Float(number)) if number.is_nan() => Val::Null,
        Val::Num(Num::Float(number)) => {
            let number = number.clamp(f64::MIN, f64::MAX);
            let scientific = format!("{number:e}");
            let (digits, power) = scientific.split_once('e').unwrap_or_default();
            let (power, count) = (power.parse().unwrap_or(0_isize), digits.bytes().filter(u8::is_ascii_digit).count());
            let plain = (-4..count.cast_signed() + 15).contains(&power);
            Val::Num(Num::Dec(if plain { (number + 0.0).to_string() } else { format!("{digits}e{power:+03}") }.into()))
        }
        Val::Arr(items) => items.iter().map(spelled).collect(),
        Val::Obj(entries) => Val::obj(entries.iter().map(|(key, value)| (key.clone(), spelled(value))).collect()),
        other => other.clone(),
    }
}
