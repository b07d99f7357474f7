//! The notices of the rules that read long text, which slim tables keep in the text's place.

use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::finding::{Code, Collector, Notice, Scope, Severity};
use crate::gate::case::Case;

/// Where such a rule reports.
pub enum Noted<'f> {
    Direct(&'f mut Collector),
    Kept(&'f mut Vec<Note>),
}

/// A notice from before any waiver.
#[derive(Serialize, Deserialize)]
pub struct Note {
    code: Code,
    blocks: bool,
    words: [String; 2],
    ids: [Option<String>; 3],
    repeat: Option<u32>,
    place: (Option<String>, Option<u64>),
    detail: Option<String>,
    by_design: bool,
}

impl Noted<'_> {
    pub fn add(&mut self, notice: Notice<'_>) {
        match self {
            Self::Direct(found) => found.add(notice),
            Self::Kept(notes) => {
                let Notice { code, severity, cause, remedy, scope, path, line, detail, by_design, .. } = notice;
                notes.push(Note {
                    code,
                    blocks: severity == Severity::Error,
                    words: [cause, remedy].map(String::from),
                    ids: [scope.tool, scope.model, scope.prompt].map(|id| id.map(String::from)),
                    repeat: scope.repeat,
                    place: (path.map(String::from), line),
                    detail,
                    by_design,
                });
            }
        }
    }
}

pub fn check(
    name: &str,
    rule: fn(&Case<'_>, &mut Noted<'_>) -> Result<()>,
    case: &Case<'_>,
    found: &mut Collector,
) -> Result<()> {
    let tables = &case.records.tables;
    if tables.keeps_no_notes() {
        return rule(case, &mut Noted::Direct(found));
    }
    let notes = tables.recall(name, &(), || {
        let mut notes = Vec::new();
        rule(case, &mut Noted::Kept(&mut notes)).map(|()| notes)
    })?;
    for Note { code, blocks, words: [cause, remedy], ids, repeat, place: (path, line), detail, by_design } in notes {
        let [tool, model, prompt] = ids.map(|id| id.map(Into::into));
        found.add(Notice {
            code,
            severity: if blocks { Severity::Error } else { Severity::Warning },
            cause: cause.into(),
            remedy: remedy.into(),
            scope: Scope { tool, model, prompt, repeat },
            path: path.map(Into::into),
            line,
            detail,
            by_design,
            part: None,
        });
    }
    Ok(())
}
