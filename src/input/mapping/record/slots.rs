//! Decides which raw value stands for which of our fields.

use std::cell::LazyCell;
use std::path::Path;

use super::flat;
use super::mark::{RATIONALE_KEYS, VALUE_KEYS};
use super::values::{self, Entry};
use crate::config::{Source, Target};
use crate::domain::{Field, FieldSet, Status, ValueKind};
use crate::finding::Scope;
use crate::json::{Json, scalar};

/// A record's own field, passed over for a path in `fields` at which the record has nothing.
#[derive(Clone, Copy)]
pub struct Hidden<'a> {
    pub field: Field,
    pub path: &'a str,
    pub own: Entry<'a>,
}

pub struct Slots<'a> {
    raw: &'a Json<'a>,
    source: &'a Source,
    entries: [Option<Entry<'a>>; Field::COUNT],
    pub filled: FieldSet,
    /// Those that the source's `fields` name.
    pub mapped: FieldSet,
    hidden: Vec<Hidden<'a>>,
    /// Single metrics of `scores` or `preferences`, as CSV columns and `fields` give them.
    pub marks: Vec<(Field, Entry<'a>)>,
    /// What is not ours.
    pub extra: Vec<Entry<'a>>,
    /// Two spellings of one field that disagree, neither being the exact one.
    pub clash: Option<(&'a str, &'a str)>,
    /// Other spellings of a field, which yield to the exact one.
    pub respelt: Vec<(Field, Entry<'a>)>,
    /// What the path gives, where the record has a value of its own.
    pub overruled: Vec<(Field, &'a Json<'static>)>,
    /// The packet key that the source names, whether or not it exists.
    pub key_file: Option<&'a Path>,
}

impl<'a> Slots<'a> {
    /// Calls `used` with the index of each of the source's `fields` that the record has.
    #[inline(always)]
    pub fn gather(
        raw: &'a Json<'a>,
        source: &'a Source,
        captures: &'a [(Target, Json<'static>)],
        used: &mut dyn FnMut(usize),
    ) -> Self {
        let mut slots = Self {
            raw,
            source,
            entries: [None; Field::COUNT],
            filled: FieldSet::default(),
            mapped: FieldSet::default(),
            hidden: Vec::new(),
            marks: Vec::new(),
            extra: Vec::new(),
            clash: None,
            respelt: Vec::new(),
            overruled: Vec::new(),
            key_file: source.key.as_deref(),
        };
        slots.take(captures, used);
        slots
    }

    /// Apart from [`Self::gather`], so that the many slots are filled where they will stay.
    fn take(&mut self, captures: &'a [(Target, Json<'static>)], used: &mut dyn FnMut(usize)) {
        let (raw, source) = (self.raw, self.source);
        let mut mapped = FieldSet::default();
        let mut taken: Vec<&Json<'_>> = Vec::with_capacity(source.fields.len());
        for (index, (target, path)) in source.fields.iter().enumerate() {
            if target.metric.is_none() {
                mapped.insert(target.field);
                // They are one quantity, so the record's own must not outrank the mapped one.
                if matches!(target.field, Field::LatencyMs | Field::LatencyS) {
                    mapped.insert(Field::LatencyMs);
                    mapped.insert(Field::LatencyS);
                }
            }
            if let Some(value) = raw.get(path).or_else(|| raw.path(path)) {
                used(index);
                taken.push(value);
                self.put(target, (path, value));
            }
        }
        self.mapped = mapped;
        // A key that `fields` maps elsewhere also stands for the field of its own name, if nothing else does.
        let mut lent = Vec::new();
        let spread = LazyCell::new(|| flat::spread(raw));
        for (key, value) in raw.entries() {
            let field = Field::exact(key);
            if taken.iter().any(|taken| std::ptr::eq(*taken, value)) {
                let harmless =
                    |field: &Field| !matches!(field, Field::Type | Field::Status | Field::Error | Field::Score);
                lent.extend(
                    field
                        .filter(|field| harmless(field) && !mapped.contains(*field))
                        .map(|field| (field, (&**key, value))),
                );
                continue;
            }
            match field.or_else(|| Field::named(key)) {
                Some(Field::Judge) if self.holds_only_marks(value, &taken) => self.extra.push((key, value)),
                // A reply may be saved with its packet, whose `A` and `B` are the answers.
                Some(Field::A | Field::B) if value.get("output").is_some() && raw.get("packet_id").is_some() => {
                    self.extra.push((key, value))
                }
                Some(field) if !mapped.contains(field) => self.offer(field, (key, value)),
                Some(field) => {
                    self.pass_over(field, (key, value));
                    self.extra.push((key, value));
                }
                None => match key.split_once('.').and_then(|(head, metric)| Some((Field::named(head)?, metric))) {
                    Some((field @ (Field::Scores | Field::Preferences), name)) => {
                        let is_spread = || key.rsplit_once('.').is_some_and(|(mark, _)| spread.contains(mark));
                        let (metric, part) = name.rsplit_once('.').filter(|_| is_spread()).unwrap_or((name, "score"));
                        match VALUE_KEYS.contains(&part) && !self.maps(field, metric) {
                            true => self.marks.push((field, (metric, value))),
                            false => self.extra.push((key, value)),
                        }
                    }
                    _ => self.extra.push((key, value)),
                },
            }
        }
        for (target, value) in captures {
            if !mapped.contains(target.field) && !self.lacks(target) {
                self.overruled.push((target.field, value));
            }
        }
        for (target, value) in captures.iter().chain(&source.set) {
            if self.lacks(target) {
                self.put(target, (target.field.name(), value));
            }
        }
        for (field, entry) in lent {
            if self.get(field).is_none() {
                self.fill(field, entry);
            }
        }
    }

    pub fn get(&self, field: Field) -> Option<&'a Json<'a>> {
        self.entry(field).map(|(_, value)| value)
    }

    pub fn entry(&self, field: Field) -> Option<Entry<'a>> {
        self.entries[field as usize]
    }

    pub fn scope(&self) -> Scope<'a> {
        let id = |field| self.get(field).and_then(scalar::id);
        Scope { tool: id(Field::Tool), model: id(Field::Model), prompt: id(Field::PromptId), repeat: None }
    }

    /// Whether its `status` is that of a failure.
    pub fn says_failed(&self) -> bool {
        self.get(Field::Status)
            .and_then(Json::as_str)
            .and_then(Status::parse)
            .is_some_and(|it| it.outcome().is_failure())
    }

    /// With a row for each metric, the field that held each score.
    pub fn score_of_a_row(&self) -> Option<&'a str> {
        self.source.shape.long.as_ref().map(|long| long.score.as_deref().unwrap_or("score"))
    }

    /// Whether the source's `set` gives it.
    pub fn is_set(&self, field: Field) -> bool {
        self.source.set.iter().any(|(target, _)| target.field == field)
    }

    /// Whether the source's `fields` give it, or any metric of it.
    pub fn is_mapped_at_all(&self, field: Field) -> bool {
        self.source.fields.iter().any(|(target, _)| target.field == field)
    }

    /// Whether the source's `fields` give this very metric of it.
    pub fn maps(&self, field: Field, metric: &str) -> bool {
        let is_it =
            |to: &Target| to.field == field && to.metric.as_deref().is_some_and(|it| scalar::same_name(it, metric));
        self.source.fields.iter().any(|(to, _)| is_it(to))
    }

    /// Whether it has a bare score, and no field that could say anything about the scorer.
    pub fn has_only_a_number_for_marks(&self) -> bool {
        let others = [Field::Scores, Field::Preferences, Field::JudgeError];
        self.get(Field::Score).is_some_and(|score| score.as_f64().is_some())
            && self.extra.is_empty()
            && self.marks.is_empty()
            && !others.into_iter().any(|field| self.filled.contains(field))
    }

    /// Whether the record differs in shape from what the source's filter gave.
    pub fn is_reshaped(&self) -> bool {
        self.source.shape.long.is_some() || self.source.shape.wide.is_some()
    }

    /// Whether the source's filter names the last key of this path.
    pub fn is_in_filter(&self, path: &str) -> bool {
        self.source.jq.as_ref().is_some_and(|jq| jq.text().contains(path.rsplit('.').next().unwrap_or(path)))
    }

    pub fn has_mappings(&self) -> bool {
        !self.source.fields.is_empty()
    }

    pub fn hidden(&self, field: Field) -> Option<Hidden<'a>> {
        self.all_hidden().find(|hidden| hidden.field == field)
    }

    pub fn all_hidden(&self) -> impl Iterator<Item = Hidden<'a>> {
        self.hidden.iter().copied()
    }

    /// The entry for `field`, or else the record's own that `fields` hides.
    pub fn stated(&self, field: Field) -> Option<Entry<'a>> {
        self.entry(field).filter(|(_, value)| !values::is_nothing(value)).or(self.hidden(field).map(|it| it.own))
    }

    /// The entries of the object that holds this path, unless that is the record. In CSV, `a.b` lies beside `a.c`.
    pub fn beside(&self, path: &'a str) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let raw = self.raw;
        path.rsplit_once('.').into_iter().flat_map(move |(parent, _)| {
            let nested = raw.path(parent).map(Json::entries).unwrap_or_default();
            let flat = raw
                .entries()
                .iter()
                .filter_map(move |(key, value)| Some((key.strip_prefix(parent)?.strip_prefix('.')?, value)));
            nested.iter().map(|(key, value)| (&**key, value)).chain(flat)
        })
    }

    /// What no field reads in the objects from which `fields` takes marks.
    pub fn beside_marks(&self) -> impl Iterator<Item = Entry<'a>> {
        let (raw, fields) = (self.raw, &self.source.fields);
        let marks =
            fields.iter().filter(|(to, _)| matches!(to.field, Field::Score | Field::Scores | Field::Preferences));
        marks.flat_map(|(_, path)| self.beside(path)).filter(move |(_, value)| {
            let mut read = fields.iter().filter_map(|(_, path)| raw.get(path).or_else(|| raw.path(path)));
            !values::is_nothing(value) && !read.any(|read| std::ptr::eq(read, *value))
        })
    }

    /// The keys that lead to this very value in the record.
    pub fn keys_to(&self, value: &Json<'_>) -> Option<Vec<String>> {
        fn within(object: &Json<'_>, value: &Json<'_>) -> Option<Vec<String>> {
            object.entries().iter().find_map(|(key, inner)| {
                let rest = if std::ptr::eq(inner, value) { Vec::new() } else { within(inner, value)? };
                Some([vec![key.to_string()], rest].concat())
            })
        }
        within(self.raw, value)
    }

    /// Whether this very value is read as a number.
    pub fn is_number(&self, value: &Json<'_>) -> bool {
        let numeric =
            |field: &Field| *field == Field::Score || matches!(field.kind(), ValueKind::Amount | ValueKind::Count);
        let scores = self.marks.iter().filter(|(field, _)| *field == Field::Scores).map(|(_, entry)| entry.1);
        let mut numbers = self.filled.iter().filter(numeric).filter_map(|field| self.get(field)).chain(scores);
        numbers.any(|number| std::ptr::eq(number, value))
    }

    /// Whether an object under `judge` holds only what the judge gave or took, and no name that `fields` should read.
    fn holds_only_marks(&self, judge: &Json<'_>, taken: &[&Json<'_>]) -> bool {
        let is_read = judge.entries().iter().any(|(_, value)| taken.iter().any(|taken| std::ptr::eq(*taken, value)));
        let is_unnamed = ["model", "name", "id"].iter().all(|key| judge.get(key).is_none());
        // Any other text may be its name.
        let is_its_word = |key: &str| RATIONALE_KEYS.contains(&key) || ["verdict", "grade"].contains(&key);
        let has_no_text = !judge.entries().is_empty()
            && judge.entries().iter().all(|(key, it)| it.as_str().is_none() || is_its_word(key));
        (is_unnamed && has_no_text) || (is_read && (is_unnamed || self.is_set(Field::Judge)))
    }

    fn pass_over(&mut self, field: Field, own: Entry<'a>) {
        let is_empty =
            |value: &Json<'_>| values::is_nothing(value) || value.as_str().is_some_and(|text| text.trim().is_empty());
        let is_latency = |field: Field| matches!(field, Field::LatencyMs | Field::LatencyS);
        let is_same = |other: Field| other == field || (is_latency(other) && is_latency(field));
        let Some((target, path)) = self.source.fields.iter().find(|(target, _)| is_same(target.field)) else { return };
        if is_empty(own.1) || self.get(target.field).is_some_and(|it| !is_empty(it) || field.null_is_a_value()) {
            return;
        }
        if Field::SETTINGS.contains(&field) || field == Field::JudgeVersion {
            // No figure is made from these. Reading one only lets it be held against its pin, and against the others.
            self.fill(field, own);
        } else {
            self.hidden.push(Hidden { field, path, own });
        }
    }

    fn lacks(&self, target: &Target) -> bool {
        match &target.metric {
            Some(metric) => {
                !self.marks.iter().any(|(field, (name, _))| *field == target.field && name == metric)
                    && self.get(target.field).and_then(|marks| marks.get(metric)).is_none()
            }
            // A null score is a judge's answer, and no constant may stand in for it.
            None => self
                .get(target.field)
                .is_none_or(|value| value.is_null() && !target.field.null_is_a_value() && target.field != Field::Score),
        }
    }

    fn put(&mut self, target: &'a Target, entry: Entry<'a>) {
        match &target.metric {
            Some(metric) => self.marks.push((target.field, (metric, entry.1))),
            None => self.fill(target.field, entry),
        }
    }

    fn fill(&mut self, field: Field, entry: Entry<'a>) {
        self.entries[field as usize] = Some(entry);
        self.filled.insert(field);
    }

    fn offer(&mut self, field: Field, entry: Entry<'a>) {
        let Some(held) = self.entry(field) else { return self.fill(field, entry) };
        let (kept, other) = if entry.0 == field.name() { (entry, held) } else { (held, entry) };
        // Tables that were joined have both columns, and each row fills one.
        let is_word = matches!(field.kind(), ValueKind::Id | ValueKind::Text);
        let says_nothing = |text: &str| if is_word { text.trim().is_empty() } else { values::is_blank(text) };
        let is_blank = |(_, value): Entry<'_>| values::is_nothing(value) || value.as_str().is_some_and(says_nothing);
        let (kept, other) = if is_blank(kept) && !is_blank(other) { (other, kept) } else { (kept, other) };
        match kept.0 == field.name() || kept.1 == other.1 {
            _ if is_blank(other) => {}
            true => self.respelt.push((field, other)),
            false => self.clash = Some((kept.0, other.0)),
        }
        self.fill(field, kept);
        self.extra.push(other);
    }
}
