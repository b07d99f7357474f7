//! Rewrites a parsed filter so that the forms which jaq evaluates its own way give jq's result.

use std::mem::take;

use jaq_core::load::lex::StrPart;
use jaq_core::load::parse::{BinaryOp, Pattern};
use jaq_core::ops::{Cmp, Math};
use jaq_core::path::{Opt, Part, Path};

pub type Term<'s> = jaq_core::load::parse::Term<&'s str>;

/// No filter can name a variable that has a space.
const HELD: &str = "$ held";
const ANSWERS: [&str; 3] = ["output", "answer", "response"];

/// What the answer of an `==`, or a default, is for.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Purpose {
    /// It is a value itself.
    Value,
    /// It chooses a fixed number.
    Number,
    /// The same, where true gives less. `//` then means `or`.
    Loss,
    /// It chooses a fixed word, such as a verdict.
    Word,
    /// Such as to choose what else to do.
    Other,
}

pub fn rewrite(term: &mut Term<'_>) {
    within(term, false, Purpose::Value);
}

fn within(term: &mut Term<'_>, in_fold: bool, purpose: Purpose) {
    let (folds, of_tests) = (in_fold || matches!(term, Term::Fold(..)), purpose_of_tests(term));
    let is_a_search = matches!(term, Term::Call("any" | "all" | "select", _));
    let subtracts = matches!(term, Term::BinOp(from, BinaryOp::Math(Math::Sub), _) if constant(from).is_none());
    for (at, part) in parts(term).into_iter().enumerate() {
        let purpose = match of_tests {
            Some((of_tests, tests)) if at % 2 == 0 && at / 2 < tests => of_tests,
            // A penalty is often written only where there is one.
            _ if is_a_search || (subtracts && at == 1) => Purpose::Other,
            _ => purpose,
        };
        within(part, folds, purpose);
    }
    let may_fill = |default: &Term<'_>| purpose != Purpose::Other && is_default(default);
    let may_be_a_mark = matches!(purpose, Purpose::Value | Purpose::Number | Purpose::Loss);
    let false_counts = !matches!(purpose, Purpose::Other | Purpose::Loss);
    *term = match take(term) {
        // As a number, not as its spelling: `0.50` would leave the filter as text.
        Term::Num(digits) if digits.parse::<f64>().is_ok_and(|n| n.fract() != 0.0 && n.to_string() != digits) => {
            binary(Term::Num("0"), BinaryOp::Math(Math::Add), Term::Num(digits))
        }
        Term::Str(format, parts) if parts.iter().any(|part| matches!(part, StrPart::Term(_))) => {
            let part = |part| match part {
                StrPart::Term(term) => pipe(term, call(format.unwrap_or("_tostring"), [])),
                plain => Term::Str(None, vec![plain]),
            };
            parts.into_iter().map(part).reduce(|left, right| math(left, Math::Add, right)).unwrap_or_default()
        }
        Term::Obj(mut entries) => {
            for (key, _) in entries.iter_mut().filter(|(key, value)| value.is_some() && !is_text(key)) {
                *key = pipe(take(key), call("_key", []));
            }
            Term::Obj(entries)
        }
        Term::BinOp(left, op, right) => match (*left, op, *right) {
            (left, BinaryOp::Math(Math::Add), right) if adds_a_field([&left, &right], in_fold) => {
                call("_add", [right, left])
            }
            (left, BinaryOp::Math(op), right) => math(left, op, right),
            (left, BinaryOp::Cmp(Cmp::Lt), right) => call("_below", [right, left]),
            (left, BinaryOp::Cmp(Cmp::Le), right) => call("_at_most", [right, left]),
            (left, BinaryOp::Cmp(Cmp::Gt), right) => call("_above", [right, left]),
            (left, BinaryOp::Cmp(Cmp::Ge), right) => call("_at_least", [right, left]),
            (left, BinaryOp::Cmp(how), right) if is_watched(&left, &right) || is_watched(&right, &left) => {
                // A flag is often written only where it is set.
                let is_unset = matches!((how, &right), (Cmp::Ne, Term::Call("true", _)));
                let equals = match is_unset {
                    true => call("_equals", [right, if may_be_a_mark { noted(left) } else { left }]),
                    false => call(if sorts(&left, &right, purpose) { "_is" } else { "_equals" }, [right, left]),
                };
                binary(equals, BinaryOp::Cmp(how), call("true", []))
            }
            (left, op @ BinaryOp::Cmp(_), right) => right_first(left, op, right),
            (paths, BinaryOp::Assign, value) => hold(value, call("_assign", [paths, Term::Var(HELD)])),
            (paths, BinaryOp::Update, update) => call("_modify", [paths, update]),
            (paths, BinaryOp::UpdateMath(op), value) => {
                hold(value, call("_modify", [paths, math(Term::Id, op, Term::Var(HELD))]))
            }
            (paths, BinaryOp::UpdateAlt, value) => {
                let update = match may_fill(&value) {
                    true => call("_or", [Term::Id, Term::Var(HELD)]),
                    false if false_counts => call("_else", [Term::Id, Term::Var(HELD)]),
                    false => binary(Term::Id, BinaryOp::Alt, Term::Var(HELD)),
                };
                hold(value, call("_modify", [paths, update]))
            }
            (value, BinaryOp::Alt, default) if may_fill(&default) => call("_or", [value, default]),
            (value, BinaryOp::Alt, other) if false_counts => or_else(value, other),
            (left, op @ (BinaryOp::And | BinaryOp::Or), right) if may_be_a_mark && !is_guard(&left, &right) => {
                binary(as_flag(left), op, as_flag(right))
            }
            (left, op @ BinaryOp::Pipe(None), not @ Term::Call("not", _)) if may_be_a_mark => {
                binary(as_flag(left), op, not)
            }
            (left, op, right) => binary(left, op, right),
        },
        Term::TryCatch(body, Some(default)) if may_fill(&default) => {
            Term::TryCatch(body, Some(Box::new(pipe(*default, call("_default", [])))))
        }
        Term::IfThenElse(mut cases, rest) => {
            // `if .correct then 1 else 0 end` makes a mark of a field, which is therefore watched more closely.
            if let ([(test @ Term::Path(..), then)], Some(otherwise)) =
                (&mut cases[..], rest.as_deref().and_then(constant))
                && let Some(then) = constant(then)
            {
                *test = if then > otherwise { pipe(take(test), call("_earns", [])) } else { losing(take(test)) };
            }
            cases.iter_mut().for_each(|(test, _)| watch_flags(test));
            Term::IfThenElse(cases, rest)
        }
        // The next state is an update's last result, or null if it has none. So a state is a list of results.
        Term::Fold(name, source, pattern, mut args) if args.len() > 1 => {
            let list = |term| Term::Arr(Some(Box::new(term)));
            let last = || index(Term::Id, Part::Index(Term::Neg(Box::new(Term::Num("1")))), Opt::Essential);
            args[0] = pipe(take(&mut args[0]), list(Term::Id));
            args[1] = pipe(last(), list(take(&mut args[1])));
            if name == "reduce" {
                pipe(Term::Fold(name, source, pattern, args), last())
            } else {
                let extract = args.drain(2..).next().unwrap_or_default();
                args.push(pipe(index(Term::Id, Part::Range(None, None), Opt::Essential), extract));
                Term::Fold(name, source, pattern, args)
            }
        }
        Term::Path(head, Path(parts)) if parts.iter().any(|(part, _)| is_computed(part)) => {
            hold(Term::Id, parts.into_iter().fold(*head, step))
        }
        other => other,
    };
}

/// Adds a step to a path. Its keys are worked out from the whole path's input, which is held.
fn step<'s>(head: Term<'s>, (part, opt): (Part<Term<'s>>, Opt)) -> Term<'s> {
    const KEY: [&str; 2] = ["$ key", "$ end"];
    let (name, keys) = match part {
        part if !is_computed(&part) => return index(head, part, opt),
        Part::Index(key) => ("_at", vec![key]),
        Part::Range(from, to) => ("_slice", [from, to].map(|end| end.unwrap_or_else(|| call("_null", []))).into()),
    };
    let mut step = Term::Call(name, KEY[..keys.len()].iter().map(|key| Term::Var(*key)).collect());
    if matches!(opt, Opt::Optional) {
        step = Term::TryCatch(Box::new(step), None);
    }
    keys.into_iter().zip(KEY).rfold(pipe(head, step), |rest, (key, name)| {
        binary(pipe(Term::Var(HELD), key), BinaryOp::Pipe(Some(Pattern::Var(name))), rest)
    })
}

fn math<'s>(left: Term<'s>, op: Math, right: Term<'s>) -> Term<'s> {
    match op {
        Math::Mul => call("_multiply", [right, left]),
        Math::Div => call("_divide", [right, left]),
        Math::Rem => call("_remainder", [right, left]),
        Math::Add | Math::Sub => right_first(left, BinaryOp::Math(op), right),
    }
}

/// When both sides have several results, jq goes through the left's for each of the right's.
fn right_first<'s>(left: Term<'s>, op: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
    let is_one =
        |term: &Term<'_>| is_text(term) || matches!(term, Term::Id | Term::Num(_) | Term::Var(_) | Term::Arr(_));
    if is_one(&left) || is_one(&right) {
        return binary(left, op, right);
    }
    binary(right, BinaryOp::Pipe(Some(Pattern::Var("$ right"))), binary(left, op, Term::Var("$ right")))
}

/// A fold's state may well start from null, so there only two fields of one item are watched.
fn adds_a_field(sides: [&Term<'_>; 2], in_fold: bool) -> bool {
    match sides {
        [Term::Path(one, _), Term::Path(other, _)] if in_fold => {
            matches!((&**one, &**other), (Term::Var(a), Term::Var(b)) if a == b)
        }
        _ => !in_fold && sides.iter().any(|side| matches!(side, Term::Path(..))),
    }
}

/// The fields that are a condition, alone or with `and`, `or` and `not`.
fn watch_flags(test: &mut Term<'_>) {
    match test {
        // Of these it is asked whether they are there, and 0 or "no" is.
        _ if is_named(test, &ANSWERS) || is_named(test, &["score", "reward"]) => {
            *test = pipe(take(test), call("_filled", []))
        }
        Term::Path(..) => *test = pipe(take(test), call("_flag", [])),
        Term::BinOp(left, BinaryOp::And | BinaryOp::Or, right) if !is_guard(left, right) => {
            [left, right].into_iter().for_each(|it| watch_flags(it))
        }
        Term::BinOp(left, BinaryOp::Pipe(None), right) if matches!(**right, Term::Call("not", _)) => watch_flags(left),
        _ => {}
    }
}

/// `_else` evaluates its first part twice, so a chain nests in the second.
fn or_else<'s>(value: Term<'s>, other: Term<'s>) -> Term<'s> {
    match value {
        Term::Call("_else", mut parts) => {
            let rest = parts.pop().unwrap_or_default();
            parts.push(or_else(rest, other));
            Term::Call("_else", parts)
        }
        Term::Path(..) => call("_else", [value, other]),
        _ => binary(value, BinaryOp::Alt, other),
    }
}

/// Of an answer it is only asked whether there is one.
fn as_flag(term: Term<'_>) -> Term<'_> {
    if matches!(term, Term::Path(..)) && !is_named(&term, &ANSWERS) { losing(term) } else { term }
}

fn losing(flag: Term<'_>) -> Term<'_> {
    pipe(noted(flag), call("_loses", []))
}

/// Only the flag's other values show whether null means false, so they are noted under its path, as jq writes it.
fn noted(flag: Term<'_>) -> Term<'_> {
    let Term::Path(head, Path(parts)) = &flag else { return flag };
    let start = match **head {
        Term::Id => "",
        Term::Var(name) => name,
        _ => return flag,
    };
    let Some(keys) = parts.iter().map(|(part, _)| key_of(part)).collect::<Option<Vec<_>>>() else { return flag };
    let path = std::iter::once(start).chain(keys.into_iter().flat_map(|key| [".\"", key, "\""]));
    let path = Term::Str(None, path.map(StrPart::Str).collect());
    pipe(flag, call("_noted", [path]))
}

/// A field against another or a constant. `. == 1` and `.a == null` ask about the type on purpose.
fn is_watched(field: &Term<'_>, other: &Term<'_>) -> bool {
    matches!(field, Term::Path(..)) && (matches!(other, Term::Path(..)) || is_text(other) || constant(other).is_some())
}

/// For an `if`, with how many tests it has.
fn purpose_of_tests(term: &Term<'_>) -> Option<(Purpose, usize)> {
    let Term::IfThenElse(cases, rest) = term else { return None };
    let branches = cases.iter().map(|(_, then)| then).chain([rest.as_deref().unwrap_or(&Term::Id)]);
    let mut given = branches.map(|it| if let Term::BinOp(_, BinaryOp::Assign, value) = it { &**value } else { it });
    let is_fixed = given.clone().all(|it| is_default(it) || matches!(it, Term::Call("null", _)));
    let purpose = match is_fixed {
        true if given.any(is_text) => Purpose::Word,
        true if cases.first().and_then(|(_, then)| constant(then)) < rest.as_deref().and_then(constant) => {
            Purpose::Loss
        }
        true => Purpose::Number,
        false => Purpose::Other,
    };
    Some((purpose, cases.len()))
}

/// Whether `==` puts a field in a class, as it would one that holds nothing. An empty answer is just a wrong one.
fn sorts(field: &Term<'_>, other: &Term<'_>, purpose: Purpose) -> bool {
    let is_class = purpose == Purpose::Word || (purpose != Purpose::Other && is_default(other));
    is_class && matches!(field, Term::Path(..)) && !is_named(field, &ANSWERS)
}

fn is_named(field: &Term<'_>, names: &[&str]) -> bool {
    last_key(field).is_some_and(|key| names.contains(&key))
}

fn last_key<'s>(field: &Term<'s>) -> Option<&'s str> {
    let Term::Path(_, Path(parts)) = field else { return None };
    key_of(&parts.last()?.0)
}

fn key_of<'s>(part: &Part<Term<'s>>) -> Option<&'s str> {
    let Part::Index(Term::Str(_, key)) = part else { return None };
    if let [StrPart::Str(key)] = key[..] { Some(key) } else { None }
}

/// In `.pred and .pred == .gold`, the first only asks whether there is one. `test` has been rewritten.
fn is_guard(field: &Term<'_>, test: &Term<'_>) -> bool {
    let Term::BinOp(equals, BinaryOp::Cmp(_), _) = test else { return false };
    let Term::Call("_equals" | "_is", sides) = &**equals else { return false };
    last_key(field).is_some_and(|key| sides.iter().any(|side| is_named(side, &[key])))
}

/// A constant that could be a mark.
fn is_default(term: &Term<'_>) -> bool {
    constant(term).is_some() || (is_text(term) && !matches!(term, Term::Str(_, parts) if parts.is_empty()))
}

fn constant(term: &Term<'_>) -> Option<f64> {
    match term {
        Term::Num(digits) => digits.parse().ok(),
        Term::Neg(number) => constant(number).map(|it| -it),
        Term::Call(name @ ("true" | "false"), _) => Some(f64::from(u8::from(*name == "true"))),
        _ => None,
    }
}

fn is_text(term: &Term<'_>) -> bool {
    matches!(term, Term::Str(None, parts) if parts.iter().all(|part| !matches!(part, StrPart::Term(_))))
}

fn is_computed(part: &Part<Term<'_>>) -> bool {
    match part {
        Part::Index(key) => !is_text(key),
        Part::Range(from, to) => from.is_some() || to.is_some(),
    }
}

fn binary<'s>(left: Term<'s>, op: BinaryOp<&'s str>, right: Term<'s>) -> Term<'s> {
    Term::BinOp(Box::new(left), op, Box::new(right))
}

fn pipe<'s>(left: Term<'s>, right: Term<'s>) -> Term<'s> {
    binary(left, BinaryOp::Pipe(None), right)
}

fn hold<'s>(value: Term<'s>, rest: Term<'s>) -> Term<'s> {
    binary(value, BinaryOp::Pipe(Some(Pattern::Var(HELD))), rest)
}

fn call<'s, const N: usize>(name: &'s str, args: [Term<'s>; N]) -> Term<'s> {
    Term::Call(name, args.into())
}

fn index<'s>(head: Term<'s>, part: Part<Term<'s>>, opt: Opt) -> Term<'s> {
    Term::Path(Box::new(head), Path(vec![(part, opt)]))
}

/// The terms directly inside it. Those of an `if` are each test and its branch in turn.
fn parts<'t, 's>(term: &'t mut Term<'s>) -> Vec<&'t mut Term<'s>> {
    match term {
        Term::Id | Term::Recurse | Term::Num(_) | Term::Break(_) | Term::Var(_) | Term::Arr(None) => Vec::new(),
        Term::Arr(Some(inner)) | Term::Neg(inner) | Term::Label(_, inner) => vec![inner],
        Term::Str(_, parts) => {
            parts.iter_mut().filter_map(|part| if let StrPart::Term(term) = part { Some(term) } else { None }).collect()
        }
        // The key of `{"a\(.b)"}` has to stay a string.
        Term::Obj(entries) => {
            entries.iter_mut().filter_map(|(key, value)| Some([key, value.as_mut()?])).flatten().collect()
        }
        Term::BinOp(left, _, right) => vec![left, right],
        Term::Fold(_, source, _, args) => args.iter_mut().chain([&mut **source]).collect(),
        Term::TryCatch(body, handler) => handler.as_deref_mut().into_iter().chain([&mut **body]).collect(),
        Term::IfThenElse(cases, rest) => {
            cases.iter_mut().flat_map(|(test, then)| [test, then]).chain(rest.as_deref_mut()).collect()
        }
        Term::Def(defs, rest) => defs.iter_mut().map(|def| &mut def.body).chain([&mut **rest]).collect(),
        Term::Call(_, args) => args.iter_mut().collect(),
        Term::Path(head, Path(parts)) => {
            let keys = parts.iter_mut().flat_map(|(part, _)| match part {
                Part::Index(key) => [Some(key), None],
                Part::Range(from, to) => [from.as_mut(), to.as_mut()],
            });
            keys.flatten().chain([&mut **head]).collect()
        }
    }
}
