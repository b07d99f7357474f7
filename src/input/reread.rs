//! Two sources that read the same figures from one file under different names, as after a block was copied.

use super::mapping::is_figure;
use crate::config::{Source, Target};
use crate::domain::Field;
use crate::finding::{Code, Notice, Severity};

/// For two sources that have a file in common.
pub fn doubt(earlier: &Source, source: &Source) -> Option<Notice<'static>> {
    let reading = |it: &Source| Vec::from_iter(it.mapping());
    let filter = |it: &Source| it.jq.as_ref().map(|jq| jq.text().to_owned());
    let is_shaped_alike = earlier.shape.wide == source.shape.wide && earlier.shape.long == source.shape.long;
    if earlier.sheet != source.sheet || !is_shaped_alike || filter(earlier) != filter(source) {
        return None;
    }
    let is_shared = |(to, path): &&(Target, String)| {
        (is_figure(to) || to.field == Field::Preferences)
            && earlier.fields.iter().any(|(other, theirs)| other.field == to.field && theirs == path)
    };
    [Field::Judge, Field::Tool, Field::A, Field::B, Field::Model, Field::Repeat].into_iter().find_map(|field| {
        let set = |it: &Source| Some(it.set.iter().find(|(to, _)| to.field == field)?.1.to_text());
        let (other, own) = set(earlier).zip(set(source)).filter(|(other, own)| other != own)?;
        let whose = format!(
            "the {}s {other} and {own}",
            if matches!(field, Field::A | Field::B) { "tool" } else { field.name() }
        );
        let is_judge = field == Field::Judge;
        let (cause, remedy) = if reading(earlier) == reading(source) {
            (format!("the same records are read as those of {whose}"), "Correct this source's `path`, or remove it.")
        } else {
            // Two judges have one run's latency.
            let (_, path) =
                source.fields.iter().filter(is_shared).find(|(to, _)| !is_judge || !to.field.is_amount())?;
            (format!("the same `{path}` is read as that of {whose}"), "Correct this source's `fields`.")
        };
        // A baseline that calls no model may well be run once for all of them.
        let blocks = is_judge && reading(earlier) == reading(source);
        let severity = if blocks { Severity::Error } else { Severity::Warning };
        Some(Notice::new(Code::AmbiguousRecord, cause).remedy(remedy).severity(severity))
    })
}
