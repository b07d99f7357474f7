//! Searches a raw record for secrets, whichever of its fields are used.

use crate::finding::{Code, Notice, Scope, how_to_waive};
use crate::json::Json;
use crate::secret::{self, Kind, excerpt};

/// One kind of thing that was found, and the top-level field that holds it.
pub type Hit<'a> = (Kind, &'a str);

pub fn screen<'a>(raw: &'a Json<'_>) -> Vec<Hit<'a>> {
    let mut hits = Vec::new();
    match raw {
        Json::Object(entries) => entries.iter().for_each(|(key, value)| visit(key, key, value, &mut hits)),
        other => visit("", "", other, &mut hits),
    }
    hits
}

/// Most values are numbers or short names, which need no call.
fn visit<'a>(field: &'a str, key: &str, value: &Json<'_>, hits: &mut Vec<Hit<'a>>) {
    match value {
        Json::Text(text) if text.len() < secret::SHORTEST => {}
        Json::Text(_) | Json::List(_) | Json::Object(_) => search(field, key, value, hits),
        _ => {}
    }
}

fn search<'a>(field: &'a str, key: &str, value: &Json<'_>, hits: &mut Vec<Hit<'a>>) {
    match value {
        Json::Text(text) => {
            let named = secret::is_credential(key, text).then_some(Kind::Token);
            for kind in secret::find(text).map(|(kind, _)| kind).chain(named) {
                if !hits.iter().any(|hit| hit.1 == field && (hit.0 == Kind::HomePath) == (kind == Kind::HomePath)) {
                    hits.push((kind, field));
                }
            }
        }
        Json::List(items) => items.iter().for_each(|item| visit(field, key, item, hits)),
        Json::Object(entries) => entries.iter().for_each(|(key, value)| visit(field, key, value, hits)),
        _ => {}
    }
}

pub fn notice<'a>((kind, field): Hit<'_>, scope: Scope<'a>, path: &'a str, line: u64) -> Notice<'a> {
    let holder = if field.is_empty() { "the record".to_owned() } else { format!("`{}`", excerpt(field, 40)) };
    let cause = format!("{holder} holds {}", kind.describe());
    let notice = match kind {
        Kind::HomePath => Notice::new(Code::HomePath, cause),
        _ => Notice::new(Code::Secret, cause).remedy(format!(
            "Revoke it, remove it from the records and build again. If it is no secret, {}",
            how_to_waive(Code::Secret, path)
        )),
    };
    notice.about(scope).at(path, Some(line))
}
