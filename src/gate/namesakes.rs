//! Runs under one model's name whose version is that of another, as when a harness ignored its argument.

use super::case::Case;
use crate::domain::Field;
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::text::is_same_model;

/// `otter-high` and `otter-rag` may well be `otter`, but `otter-mini`, `otter-2` and `otter2` are not.
fn is_with_a_setting(own: &str, other: &str) -> bool {
    const SIZES: [&str; 9] = ["nano", "mini", "lite", "small", "flash", "large", "pro", "plus", "turbo"];
    let own = own.to_lowercase();
    own.split_once(&other.to_lowercase()).is_some_and(|(_, rest)| {
        let mut words = rest.split(|c: char| !c.is_alphanumeric());
        words.next() == Some("") && words.all(|word| !SIZES.contains(&word) && word.parse::<u8>().is_err())
    })
}

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let mut named = foldhash::HashMap::default();
    for cell in &case.figures.cells {
        let (tool, own) = (&cell.id.tool, &cell.id.model);
        for version in cell.setting(Field::ModelVersion).into_iter().flatten() {
            let mut models = case.grid.plan.models.iter().map(|model| &model.id);
            let other = *named.entry(version).or_insert_with(|| models.find(|id| is_same_model(version, id)));
            let is_akin = |other: &String| is_with_a_setting(own, other) || is_same_model(version, own);
            if let Some(other) = other.filter(|other| !is_akin(other)) {
                let notice = Notice::new(Code::AmbiguousRecord, format!("the runs' `model_version` is that of {other}"))
                    .remedy("Run them with the planned model. If both names are meant, add to the source: jq = 'del(.model_version)'");
                found.add(notice.severity(Severity::Warning).about(Scope::cell(tool, own)));
            }
        }
    }
}
