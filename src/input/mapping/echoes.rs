//! Replies that repeat the ids of another record than their own, as after replies were matched by position.

use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;

use super::provenance::Provenance;
use super::record::find_in_reply;
use crate::domain::{Field, Record};
use crate::finding::{Code, Notice, Severity};
use crate::json::scalar;

/// A prompt's id and a tool, or a verdict's prompt and its A.
type Ids = [Option<String>; 2];

#[derive(Default)]
pub struct Echoes(Mutex<Echoed>);

#[derive(Default)]
struct Echoed {
    own: HashSet<Ids>,
    /// The judge may have been given other names, so these count only if some record has them.
    others: Vec<(Ids, Notice<'static>)>,
}

impl Echoes {
    pub fn note(&self, record: &Record<'_>, at: &Provenance<'_>) {
        let may_echo =
            |reply: &&str| record.shown.is_empty() && ["\"prompt_id\"", "\"a\""].iter().any(|key| reply.contains(key));
        let Some(placed) = record.get(Field::Reply).text().filter(may_echo).and_then(find_in_reply) else { return };
        let Some(answer) = placed.iter().find_map(|it| it.value.as_ref().filter(|_| it.may_answer)) else { return };
        let fields = [Field::PromptId, if record.get(Field::A).text().is_some() { Field::A } else { Field::Tool }];
        let own = fields.map(|field| record.get(field).text());
        let said =
            [0, 1].map(|at| scalar::id(answer.at(fields[at].name())).map(String::from).or(own[at].map(String::from)));
        let own = own.map(|id| id.map(String::from));
        let mut all = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if said != own {
            let remedy = "Give each reply to the run that it is about. If the judge miscopied the ids, take them out of the replies with `jq`.";
            let notice =
                Notice::new(Code::AmbiguousRecord, "a reply names another tool or prompt than its record does");
            let notice = notice.remedy(remedy).severity(Severity::Warning).about(record.scope().into_owned());
            all.others.push((said, Notice { path: Some(at.path.to_owned().into()), line: Some(at.line), ..notice }));
        }
        // In a verdict, either tool may be shown as A.
        all.own.extend(record.get(Field::B).text().map(|b| [own[0].clone(), Some(b.to_owned())]));
        all.own.insert(own);
    }

    pub fn doubts(&self) -> Vec<Notice<'static>> {
        let Echoed { own, others } = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        let mut doubts = Vec::from_iter(others.into_iter().filter(|(said, _)| own.contains(said)).map(|(_, it)| it));
        doubts.sort_by(|a, b| (&a.path, a.line, &a.scope.prompt).cmp(&(&b.path, b.line, &b.scope.prompt)));
        doubts
    }
}
