//! A file whose numbers show another decimal mark than its source's `decimal`, which was meant for another file.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use super::record::Slots;
use crate::domain::{Field, ValueKind};
use crate::finding::{Code, Notice};
use crate::json::scalar::{self, Decimal};

/// By file and field.
#[derive(Default)]
pub struct Decimals(Mutex<BTreeMap<(String, &'static str), Signs>>);

#[derive(Default)]
struct Signs {
    /// The first line of a number that only the setting decides.
    decided: Option<u64>,
    /// Whether some number can have only the other mark.
    is_contradicted: bool,
}

impl Decimals {
    pub fn note(&self, setting: Decimal, slots: &Slots<'_>, at: &Provenance<'_>) {
        let (other, mark) =
            if setting == Decimal::StatedComma { (Decimal::StatedPoint, '.') } else { (Decimal::StatedComma, ',') };
        for field in slots.filled.iter().filter(|&it| it == Field::Score || it.kind() == ValueKind::Amount) {
            let Some(text) = slots.get(field).and_then(|it| it.as_str()).filter(|it| it.contains(mark)) else {
                continue;
            };
            let Ok(own) = scalar::number(text, setting, false) else { continue };
            let is_alike = scalar::number(text, other, false).is_ok_and(|it| it == own);
            let is_its_decimal = text.rfind(['.', ',']) == text.find(mark);
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let signs = all.entry((at.path.to_owned(), field.name())).or_default();
            signs.is_contradicted |= is_alike && is_its_decimal;
            signs.decided = signs.decided.into_iter().chain((!is_alike).then_some(at.line)).min();
        }
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let doubt = |((path, field), signs): ((String, &str), Signs)| {
            let line = signs.decided.filter(|_| signs.is_contradicted)?;
            let cause = format!(
                "`decimal` makes thousands of a `{field}`, though others in its file have that mark as their decimal"
            );
            let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(
                "Give that file a source of its own, with the other `decimal`. If it has both marks, correct it.",
            );
            Some(Notice { path: Some(path.into()), line: Some(line), ..notice })
        };
        all.into_iter().filter_map(doubt).collect()
    }
}
