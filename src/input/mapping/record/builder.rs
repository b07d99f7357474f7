//! A record while it is being built.

use super::slots::{Entry, Slots};
use super::values;
use crate::domain::{Field, PacketKey, Record};
use crate::finding::Notice;
use crate::json::scalar::Decimal;

/// What a source says about how its records are written.
pub struct Conventions<'a> {
    pub decimal: Decimal,
    pub number_repeats: bool,
    pub timeout_ms: Option<f64>,
    pub key: Option<&'a PacketKey>,
}

pub struct Builder<'a, 'b> {
    pub record: &'b mut Record<'a>,
    pub slots: &'b Slots<'a>,
    pub conventions: &'b Conventions<'a>,
    pub notices: &'b mut Vec<Notice<'static>>,
    /// Unknown fields, and values that could not be read: nothing is lost.
    pub extra: Vec<Entry<'a>>,
}

impl<'a> Builder<'a, '_> {
    /// The entry for `field`, unless it is absent or says "no value".
    pub fn entry(&self, field: Field) -> Option<Entry<'a>> {
        self.slots.entry(field).filter(|(_, value)| !values::is_nothing(value))
    }

    pub fn refuse(&mut self, entry: Entry<'a>, notice: Notice<'static>) {
        self.notices.push(notice);
        self.extra.push(entry);
    }
}
