//! `<`, `<=`, `>` and `>=`, which in jq also order a number against what is none.

use std::cell::Cell;

use jaq_core::ops::Cmp;
use jaq_json::Val;
use jaq_std::ValT as _;

use super::convert::text;

/// What was ordered against a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Odd {
    /// Text, a flag, a list or an object.
    Value,
    /// Null or NaN.
    Nothing,
}

/// Notes such comparisons in one run of a filter. By default they give jq's result.
#[derive(Default)]
pub struct Order {
    /// What those of one kind are to give instead.
    forced: Option<(Odd, bool)>,
    /// Tells the texts that are not to be noted.
    spares: Option<fn(&str) -> bool>,
    met: [Cell<bool>; 2],
}

impl Order {
    pub fn new(forced: Option<(Odd, bool)>, spares: Option<fn(&str) -> bool>) -> Self {
        Self { forced, spares, met: Default::default() }
    }

    pub fn has_met(&self, odd: Odd) -> bool {
        self.met[odd as usize].get()
    }

    pub(super) fn compare(&self, left: &Val, how: Cmp, right: &Val) -> bool {
        let is_number = |value: &Val| matches!(value, Val::Num(_)) && !value.as_f64().is_some_and(f64::is_nan);
        let other = match (is_number(left), is_number(right)) {
            (true, false) => right,
            (false, true) => left,
            _ => return how.run(left, right),
        };
        if self.spares.is_some_and(|spares| text(other).is_ok_and(spares)) {
            return how.run(left, right);
        }
        let odd = if matches!(other, Val::Null | Val::Num(_)) { Odd::Nothing } else { Odd::Value };
        self.met[odd as usize].set(true);
        self.forced.filter(|(kind, _)| *kind == odd).map_or_else(|| how.run(left, right), |(_, result)| result)
    }
}
