//! What a record of any kind must say, and must not.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

use super::report::Report;
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice};
use crate::json::{Json, scalar};
use crate::secret::{self, excerpt};
use crate::text::{list, loose};

/// Findings are published too, so they name the field and never quote it.
pub fn private_details(raw: &Json<'_>, report: Report<'_>) {
    fn search(value: &Json<'_>, found: &mut BTreeSet<&'static str>) {
        found.extend(value.as_str().into_iter().flat_map(secret::private_details));
        value.items().iter().for_each(|item| search(item, found));
        for (key, value) in value.entries() {
            found.extend(secret::private_details(key));
            search(value, found);
        }
    }
    for (key, value) in raw.entries() {
        let mut found = BTreeSet::from_iter(secret::private_details(key));
        let holder = if found.is_empty() { format!("`{}`", excerpt(key, 40)) } else { "a field's name".to_owned() };
        search(value, &mut found);
        found.into_iter().for_each(|what| report(Notice::new(Code::PrivateDetail, format!("{holder} holds {what}"))));
    }
}

/// One rationale for the whole record covers all its marks.
pub fn rationales(record: &Record<'_>, report: Report<'_>) {
    let explains = |text: Option<&str>| text.is_some_and(|text| !scalar::is_blank(text));
    if explains(record.get(Field::Rationale).text()) {
        return;
    }
    let scores = record.scores.iter().map(|it| (&*it.metric, it.value.is_some(), it.rationale.as_deref()));
    let preferences = record.preferences.iter().map(|it| (&*it.metric, it.value.is_some(), it.rationale.as_deref()));
    let marks: Vec<_> = scores.chain(preferences).filter(|(_, is_given, _)| *is_given).collect();
    let bare: Vec<&str> = marks.iter().filter(|(.., why)| !explains(*why)).map(|(metric, ..)| *metric).collect();
    let reply = record.get(Field::Reply).text().filter(|_| bare.len() == marks.len());
    if bare.is_empty() || reply.is_some_and(|reply| gives_reasons(reply, &bare)) {
        return;
    }
    let what = if record.scores.is_empty() { "preference" } else { "score" };
    let remedy = "Have the judge give a reason, and judge it again. If the record has one under another name, add \
        to the source: fields = { rationale = \"...\" }";
    let notice = Notice::new(Code::MissingRationale, format!("a {what} has no rationale")).remedy(remedy);
    report(notice.detail(list(bare.iter().map(|metric| format!("`{}`", excerpt(metric, 40))), 5)));
}

/// Whether a reply has words besides its keys, its marks and their names.
fn gives_reasons(reply: &str, metrics: &[&str]) -> bool {
    const FORM: [&str; 14] = [
        "score",
        "scores",
        "rating",
        "final",
        "out",
        "of",
        "json",
        "null",
        "true",
        "false",
        "winner",
        "preference",
        "tie",
        "indeterminate",
    ];
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#""[^"]*"\s*:"#).expect("a valid pattern"));
    let names = loose(&metrics.concat());
    let rest = KEY.replace_all(reply, " ").to_lowercase();
    rest.split(|c: char| !c.is_alphabetic())
        .any(|word| word.len() > 1 && !FORM.contains(&word) && !names.contains(word))
}
