//! Ids that differ only in letter case, spacing, a closing `.0` or how an accent is encoded. Never merged.

use std::collections::{BTreeMap, BTreeSet};

use unicode_normalization::UnicodeNormalization;

use crate::domain::{Benchmark, Field};
use crate::finding::{Code, Collector, Notice, Severity};
use crate::store::{Column, Keys, Records};
use crate::text::list;

pub fn report(benchmark: &Benchmark, records: &Records, found: &mut Collector) {
    let plan = &benchmark.plan;
    let all = records.all_keys();
    let column = |pick: fn(&Keys) -> &Column| all.map(|keys| (keys, pick(keys)));
    let prompts = || plan.prompts.iter().flatten();
    let tools = [&column(|keys| &keys.tool)[..], &[(all[2], &records.verdicts.b)]].concat();
    check("tool", plan.tools.iter().flatten().map(|tool| &*tool.id).collect(), &tools, found);
    check("model", plan.models.iter().flatten().map(|model| &*model.id).collect(), &column(|keys| &keys.model), found);
    check("prompt", prompts().map(|prompt| &*prompt.id).collect(), &column(|keys| &keys.prompt), found);
    check(
        "category",
        prompts().filter_map(|prompt| prompt.category()).collect(),
        &[(all[0], records.runs.field(Field::Category))],
        found,
    );
    for tag in plan.used_tags() {
        let listed: BTreeSet<&str> = prompts().filter_map(|prompt| prompt.tags.get(tag)).collect();
        check(tag, listed, &[(all[0], records.runs.own.labels(tag))], found);
    }
    check("judge", BTreeSet::new(), &column(|keys| &keys.judge), found);
    check("repeat", BTreeSet::new(), &column(|keys| &keys.repeat_label), found);
}

fn check(what: &str, planned: BTreeSet<&str>, columns: &[(&Keys, &Column)], found: &mut Collector) {
    let (mut firsts, mut spellings) = (foldhash::HashMap::default(), BTreeMap::<String, BTreeSet<&str>>::new());
    for id in planned.iter().copied().chain(columns.iter().flat_map(|(_, labels)| labels.names())) {
        let composed = if id.is_ascii() { id } else { &id.nfc().collect::<String>() };
        let composed = whole_number(composed).unwrap_or(composed);
        let folded: String = composed.chars().filter(|c| !c.is_whitespace()).flat_map(char::to_lowercase).collect();
        let first = *firsts.entry(folded.clone()).or_insert(id);
        if first != id {
            spellings.entry(folded).or_default().extend([first, id]);
        }
    }
    // Finding a spelling's first record is a scan, so only the first few are located.
    for (number, ids) in spellings.values().enumerate() {
        let look_alike = ids.iter().zip(ids.iter().skip(1)).all(|(one, other)| one.nfc().eq(other.nfc()));
        let how = match look_alike {
            true => "how an accent is encoded (Unicode NFC or NFD)",
            false if ids.iter().any(|id| whole_number(id).is_some()) => "a closing `.0`",
            false => "case or spacing",
        };
        let mut notice = Notice::new(Code::SimilarIds, format!("{what} ids differ only in {how}"))
            .detail(list(ids.iter().map(|id| format!("\"{id}\"")), 5));
        if ids.is_subset(&planned) {
            notice = notice.severity(Severity::Warning);
        }
        let first_row = |id: &&str| {
            columns
                .iter()
                .find_map(|(keys, labels)| Some((keys, (0..keys.len).find(|&row| labels.text(row) == Some(id))?)))
        };
        let latest = ids
            .difference(&planned)
            .take(if number < 10 { usize::MAX } else { 0 })
            .filter_map(first_row)
            .max_by_key(|(keys, row)| keys.id(*row));
        if let Some(place) = latest.map(|(keys, row)| keys.place(row)) {
            notice = notice.at(place.path, place.line);
        }
        found.add(notice);
    }
}

/// pandas writes 1 as `1.0` once its column has held a blank.
fn whole_number(id: &str) -> Option<&str> {
    id.trim().strip_suffix(".0").filter(|whole| whole.parse::<i64>().is_ok())
}
