//! Replies that repeat the ids of another record than their own, as after replies were matched by position.

use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64;

use super::provenance::Provenance;
use super::record::find_in_reply;
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar;
use crate::text::loose;

/// The hashes of a prompt's id and a tool, or of a verdict's prompt and its A.
type Ids = [u64; 2];

#[derive(Default)]
pub struct Echoes(Mutex<Echoed>);

#[derive(Default)]
struct Echoed {
    known: HashSet<Ids>,
    /// What a reply says, and then its record's own. The judge may have been given other names, so these count only
    /// if some record has them.
    others: Vec<(Ids, Ids, Notice<'static>)>,
}

impl Echoes {
    pub fn note(&self, record: &Record<'_>, at: &Provenance<'_>) {
        let Some(reply) = record.get(Field::Reply).text().filter(|_| record.shown.is_empty()) else { return };
        let fields = [Field::PromptId, if record.get(Field::A).text().is_some() { Field::A } else { Field::Tool }];
        let own = fields.map(|field| hash(record.get(field).text().unwrap_or_default()));
        let said = echoed(reply, fields).map(|said| [0, 1].map(|at| said[at].unwrap_or(own[at])));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(said) = said.filter(|said| *said != own) {
            let remedy = "Give each reply to the run that it is about. If the judge miscopied the ids, take them out of the replies with `jq`.";
            let notice =
                Notice::new(Code::AmbiguousRecord, "a reply names another tool or prompt than its record does");
            let notice = notice.remedy(remedy).severity(Severity::Warning).about(record.scope().into_owned());
            all.others.push((
                said,
                own,
                Notice { path: Some(at.path.to_owned().into()), line: Some(at.line), ..notice },
            ));
        }
        // In a verdict, either tool may be shown as A.
        all.known.extend(record.get(Field::B).text().map(|b| [own[0], hash(b)]));
        all.known.insert(own);
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let Echoed { known, others } = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        // A tool under another name may still stand beside another prompt's id.
        let is_anothers =
            |said: Ids, own: Ids| [said, [said[0], own[1]]].iter().any(|it| *it != own && known.contains(it));
        let mut doubts = Vec::from_iter(others.into_iter().filter(|it| is_anothers(it.0, it.1)).map(|it| it.2));
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}

fn echoed(reply: &str, fields: [Field; 2]) -> Option<[Option<u64>; 2]> {
    let may_echo = reply.contains("\"prompt_id\"") || (fields[1] == Field::A && reply.contains("\"a\""));
    let placed = may_echo.then(|| find_in_reply(reply))??;
    let answer = placed.iter().find_map(|it| it.value.as_ref().filter(|_| it.may_answer))?;
    Some(fields.map(|field| scalar::id(answer.at(field.name())).map(|id| hash(&id))))
}

fn hash(id: &str) -> u64 {
    xxh3_64(loose(id).as_bytes())
}
