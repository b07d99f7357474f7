//! A flag that a filter takes as false where it has no value. That is a gap if other records say false outright.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use super::provenance::Provenance;
use crate::finding::{Code, Notice, Severity};
use crate::json::jq::Unset;
use crate::secret::excerpt;
use crate::text::count;

/// By name.
#[derive(Default)]
pub struct Flags(Mutex<BTreeMap<String, FlagValues>>);

#[derive(Default)]
struct FlagValues {
    is_ever_false: bool,
    gaps: usize,
    first_gap: Option<(String, u64)>,
}

impl Flags {
    /// For a record whose marks count.
    pub fn note(&self, unset: &[Unset], at: &Provenance<'_>) {
        for Unset { name, is_false } in unset {
            let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
            let seen = all.entry(name.clone()).or_default();
            seen.is_ever_false |= is_false;
            seen.gaps += usize::from(!is_false);
            if !is_false && seen.first_gap.as_ref().is_none_or(|(path, line)| (at.path, at.line) < (&**path, *line)) {
                seen.first_gap = Some((at.path.to_owned(), at.line));
            }
        }
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let all = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let doubt = |(name, seen): (String, FlagValues)| {
            let ((path, line), name) = (seen.first_gap.filter(|_| seen.is_ever_false)?, excerpt(&name, 200));
            let cause = format!(
                "`jq` takes `{name}` as false in {} with no value for it, though others say false",
                count(seen.gaps, "record")
            );
            let remedy = format!(
                "To leave those unjudged, write `if {name} == null then null else … end`. \
                 If no value means false, write `({name} | IN(true))` in its place."
            );
            let notice = Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(Severity::Warning);
            Some(Notice { path: Some(path.into()), line: Some(line), ..notice })
        };
        all.into_iter().filter_map(doubt).collect()
    }
}
