//! What jq answers, though its author hardly meant to ask it: how a number is ordered against what is none, whether
//! `"3"` equals 3 or one absent field another, whether 0 is true, what an absent field adds to a sum, and what a gap is.

use std::cell::{Cell, RefCell};
use std::mem::discriminant;

use jaq_core::ValT as _;
use jaq_core::ops::Cmp;
use jaq_json::{Val, ValR};
use jaq_std::ValT as _;

use super::convert::text;
use crate::json::scalar;

/// What was ordered against a number, tested, held equal or added.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Odd {
    /// Text, a flag, a list or an object.
    Value,
    /// Null or NaN.
    Nothing,
    /// A condition that says no and yet is true, or that says nothing and yet decides.
    Condition,
    /// One value as two types, such as `"3"` and 3, or `true` and 1.
    Spelling,
    /// Two fields, both null or absent.
    Absence,
    /// Any field as a condition, that says no and yet is true.
    Flag,
    /// A number and a field that is null or absent.
    Sum,
    /// A field with no value that was held against one.
    Gap,
    /// A constant that was used for want of a value.
    Default,
    /// A field that is false, and gives way to another.
    False,
}

impl Odd {
    pub const ALL: [Self; 10] = [
        Self::Value,
        Self::Nothing,
        Self::Condition,
        Self::Spelling,
        Self::Absence,
        Self::Flag,
        Self::Sum,
        Self::Gap,
        Self::Default,
        Self::False,
    ];
}

/// Texts that stand for no value of their own.
#[derive(Clone, Copy, Default)]
pub struct Placeholders {
    /// Tells those that are not to be noted when they are ordered.
    pub spares: Option<fn(&str) -> bool>,
    /// Tells those that stand where a value should.
    pub is_gap: Option<fn(&str) -> bool>,
}

/// Notes such comparisons in one run of a filter. By default they give jq's result.
#[derive(Default)]
pub struct Order {
    /// What those of one kind are to give instead.
    forced: Option<(Odd, bool)>,
    placeholders: Placeholders,
    met: [Cell<bool>; Odd::ALL.len()],
    /// Whether the filter has a class of its own for a gap that it met.
    names_the_gap: Cell<bool>,
    unset: RefCell<Vec<Unset>>,
}

/// A field that was taken as a flag that is not set.
#[derive(PartialEq, Eq)]
pub struct Unset {
    /// As jq writes it.
    pub name: String,
    /// Otherwise it is null or absent.
    pub is_false: bool,
}

impl Order {
    pub fn new(forced: Option<(Odd, bool)>, placeholders: Placeholders) -> Self {
        Self { forced, placeholders, ..Self::default() }
    }

    pub fn has_met(&self, odd: Odd) -> bool {
        self.met[odd as usize].get() && !(odd == Odd::Gap && self.names_the_gap.get())
    }

    /// Those since it was last asked.
    pub fn take_unset(&self) -> Vec<Unset> {
        self.unset.take()
    }

    pub(super) fn note_flag(&self, name: &Val, flag: &Val) {
        let (Ok(name), Val::Null | Val::Bool(false)) = (text(name), flag) else { return };
        let (unset, mut all) = (Unset { name: name.to_owned(), is_false: *flag != Val::Null }, self.unset.borrow_mut());
        if !all.contains(&unset) {
            all.push(unset);
        }
    }

    pub(super) fn compare(&self, left: &Val, how: Cmp, right: &Val) -> bool {
        let is_number = |value: &Val| matches!(value, Val::Num(_)) && !value.as_f64().is_some_and(f64::is_nan);
        let other = match (is_number(left), is_number(right)) {
            (true, false) => right,
            (false, true) => left,
            _ => return how.run(left, right),
        };
        if self.placeholders.spares.is_some_and(|spares| text(other).is_ok_and(spares)) {
            return how.run(left, right);
        }
        let odd = if matches!(other, Val::Null | Val::Num(_)) { Odd::Nothing } else { Odd::Value };
        self.meet(odd).unwrap_or_else(|| how.run(left, right))
    }

    /// Of a field and another, or a constant that is not null.
    pub(super) fn equals(&self, left: &Val, right: &Val) -> bool {
        let spelt = |value: &Val| match (value, text(value).map(str::trim)) {
            (Val::Bool(flag), _) => Some(f64::from(*flag)),
            (_, Ok(text)) => text.parse().ok().or_else(|| text.to_lowercase().parse::<bool>().ok().map(f64::from)),
            _ => value.as_f64(),
        };
        let is_respelt = || spelt(left).is_some_and(|number| Some(number) == spelt(right));
        let odd = match (left, right) {
            (Val::Null, Val::Null) => Some(Odd::Absence),
            _ => (discriminant(left) != discriminant(right) && is_respelt()).then_some(Odd::Spelling),
        };
        odd.and_then(|odd| self.meet(odd)).unwrap_or_else(|| left == right)
    }

    /// Like [`Self::equals`], where all that is not equal falls in another class.
    pub(super) fn sort(&self, field: &Val, class: &Val) -> bool {
        let is_gap = *field == Val::Null || self.placeholders.is_gap.is_some_and(|it| text(field).is_ok_and(it));
        self.names_the_gap.update(|named| named || (is_gap && field == class));
        let is_respelt = text(field)
            .ok()
            .zip(text(class).ok())
            .is_some_and(|(own, it)| own != it && own.trim().eq_ignore_ascii_case(it));
        (is_gap && field != class && self.meet(Odd::Gap).is_some())
            || (is_respelt && self.meet(Odd::Spelling) == Some(true))
            || self.equals(field, class)
    }

    /// Where the answer is forced to be true, the gap stays one. Where false, a number is another.
    pub(super) fn fall_back(&self, default: Val) -> ValR {
        let in_text = text(&default).ok().and_then(|text| text.parse::<f64>().ok());
        match (self.meet(Odd::Default), in_text) {
            (Some(true), _) => Ok(Val::Null),
            (Some(false), Some(number)) => Ok((number + 1.0).to_string().into()),
            (Some(false), None) if matches!(default, Val::Num(_)) => default + Val::from(1_isize),
            _ => Ok(default),
        }
    }

    pub(super) fn keeps_false(&self) -> bool {
        self.meet(Odd::False) == Some(true)
    }

    /// Of a condition that `earns` a mark or loses it. Null is the usual way to say that nothing loses it.
    pub(super) fn test(&self, condition: &Val, earns: bool) -> bool {
        let is_a_miss =
            |word: &str| ["fail", "failed", "incorrect", "wrong"].iter().any(|it| word.eq_ignore_ascii_case(it));
        let is_odd = says_no(condition) || (earns && (*condition == Val::Null || text(condition).is_ok_and(is_a_miss)));
        is_odd.then(|| self.meet(Odd::Condition)).flatten().unwrap_or(condition.as_bool())
    }

    /// Of any other condition.
    pub(super) fn flag(&self, condition: &Val) -> bool {
        // It may be the letter of a choice.
        let is_no = says_no(condition) && !text(condition).is_ok_and(|it| it == "F");
        is_no.then(|| self.meet(Odd::Flag)).flatten().unwrap_or(condition.as_bool())
    }

    /// Of a field that holds a result, which only empty text is not.
    pub(super) fn filled(&self, result: &Val) -> bool {
        if text(result).is_ok_and(str::is_empty) { self.flag(result) } else { result.as_bool() }
    }

    /// Where the answer is forced to be true, what is absent counts as 1.
    pub(super) fn add(&self, left: Val, right: Val) -> ValR {
        match (left, right) {
            (Val::Null, number @ Val::Num(_)) | (number @ Val::Num(_), Val::Null) => match self.meet(Odd::Sum) {
                Some(true) => number + Val::from(1_isize),
                _ => Ok(number),
            },
            (left, right) => left + right,
        }
    }

    /// Notes it, and gives the answer if that is forced.
    fn meet(&self, odd: Odd) -> Option<bool> {
        self.met[odd as usize].set(true);
        self.forced.filter(|(kind, _)| *kind == odd).map(|(_, result)| result)
    }
}

/// To a person. To jq all these are true.
fn says_no(condition: &Val) -> bool {
    match text(condition) {
        Ok(text) => scalar::boolean(&text.into()) == Some(false) || scalar::is_blank(text),
        Err(_) => condition.as_f64().is_some_and(|n| n == 0.0 || n.is_nan()),
    }
}
