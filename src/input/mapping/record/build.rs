//! Builds a typed record from raw values, noting all that is wrong with it.

use std::borrow::Cow;

use super::builder::{Builder, Conventions};
use super::slots::Slots;
use super::values::{self, invalid};
use super::wrapped::Said;
use super::{ambiguity, amounts, cited, ids, judged, maximum, own, unmapped_reply};
use crate::container::is_formula_error;
use crate::domain::{Errors, Field, JUDGE_MODEL, PacketTarget, Record, RecordKind, Status, Timeouts, ValueKind};
use crate::finding::{Code, Notice, Part};
use crate::input::mapping::guess;
use crate::json::{Json, scalar, time};
use crate::secret::excerpt;
use crate::text::list;

/// Fills an empty `record`, which is too large to hand back cheaply. Gives what its unread fields say of its marks.
pub fn build<'a>(
    record: &mut Record<'a>,
    raw: &'a Json<'a>,
    slots: &Slots<'a>,
    conventions: &Conventions<'a>,
    notices: &mut Vec<Notice<'static>>,
) -> Vec<(&'a str, Said)> {
    let packet_id = slots.get(Field::PacketId).and_then(scalar::id);
    let packet = packet_id.as_ref().and_then(|id| conventions.key?.packets.get(id.trim()));
    let kind = match packet {
        Some(PacketTarget { tools, .. }) if tools.len() == 2 => RecordKind::Pairwise,
        Some(_) => RecordKind::Judgment,
        None if packet_id.is_some() && slots.get(Field::PromptId).is_none() => RecordKind::Judgment,
        None => kind(slots.get(Field::Type), notices),
    };
    record.kind = kind;
    let mut builder = Builder { record, slots, conventions, notices, extra: slots.extra.clone() };
    builder.plain_fields();
    builder.repeat();
    if let Some(packet) = packet {
        let doubt = ids::against_its_key(&builder, packet);
        builder.notices.extend(doubt);
        let unblinded = || Notice::new(Code::LaneRevealed, "the judge was shown an answer that gives its lane away");
        builder.notices.extend(packet.revealed.then(unblinded));
        builder.unblind(packet);
    } else {
        let doubts = ids::against_its_path(&builder);
        builder.notices.extend(doubts);
    }
    builder.require_ids(raw);
    match kind {
        RecordKind::Run => {
            builder.run();
            own::read(&mut builder, raw);
        }
        RecordKind::Judgment | RecordKind::Pairwise => judged::read(&mut builder),
    }
    let doubts = ambiguity::hidden_cautions(&builder)
        .into_iter()
        .chain(ambiguity::respelt(&builder))
        .chain(maximum::doubt(&builder))
        .chain(ambiguity::dry_run(&builder))
        .chain(ambiguity::reversed(&builder));
    builder.notices.extend(doubts);
    if let Some((one, other)) = slots.clash {
        builder.notices.push(invalid(format!("`{one}` and `{other}` name one field, with different values")));
    }
    builder.extra.extend(slots.entry(Field::JudgeError));
    let replies = unmapped_reply::all(&builder);
    builder.record.extra = values::object_text(builder.extra);
    replies
}

fn kind(value: Option<&Json<'_>>, notices: &mut Vec<Notice<'static>>) -> RecordKind {
    let Some(value) = value.filter(|value| !value.is_null()) else { return RecordKind::Run };
    value.as_str().and_then(RecordKind::parse).unwrap_or_else(|| {
        let remedy = "Use run, judgment or pairwise. If `type` means something else here, map it to another \
            field, as in fields = { category = \"type\" }, or drop it: jq = 'del(.type)'";
        notices.push(invalid(format!("`type` is {}", value.describe())).remedy(remedy));
        RecordKind::Run
    })
}

impl<'a> Builder<'a, '_> {
    fn plain_fields(&mut self) {
        for field in self.slots.filled.iter() {
            let Some(entry @ (key, value)) = self.slots.entry(field) else { continue };
            let says_nothing = |text: &str| match field.kind() {
                ValueKind::Id | ValueKind::Special => false,
                // An empty answer is an answer, but an empty version is no version.
                ValueKind::Text => field != Field::Output && text.trim_start().is_empty(),
                _ => values::is_blank(text),
            };
            if !field.belongs_to(self.record.kind) {
                self.extra.push(entry);
            } else if self.conventions.from_sheet
                && (field.kind() == ValueKind::Id || matches!(field, Field::Repeat | Field::Error))
                && let Some(error) = value.as_str().filter(|text| is_formula_error(text))
            {
                // Elsewhere it is refused as no number, or is only text.
                let notice = invalid(format!("`{key}` holds the formula error {error}"));
                self.refuse(entry, notice.remedy("Mend the formula, and save the workbook in a spreadsheet."));
            } else if values::is_nothing(value) || value.as_str().is_some_and(says_nothing) {
                self.record.nulls.insert(field);
            } else if let Err(notice) = self.plain_field(field, key, value) {
                self.refuse(entry, *notice);
            }
        }
    }

    fn plain_field(&mut self, field: Field, key: &str, value: &'a Json<'a>) -> Result<(), Box<Notice<'static>>> {
        let wrong = |wanted: &str| invalid(format!("`{key}` is {}, not {wanted}", value.describe()));
        match field.kind() {
            ValueKind::Id => match scalar::id(value) {
                Some(id) => self.record.set_text(field, id),
                None if value.as_str().is_some() => {}
                None => return Err(wrong("an id").remedy("Use text, or map one part of it with `fields`.").into()),
            },
            ValueKind::Text => self.record.set_text(field, values::text(value)),
            ValueKind::Amount | ValueKind::Count => {
                let dollars = value.as_str().filter(|_| field == Field::CostUsd).and_then(values::dollars);
                let number = values::number(
                    key,
                    dollars.or_else(|| values::duration(field, value)).as_ref().unwrap_or(value),
                    self.conventions.decimal,
                    field.kind() == ValueKind::Count,
                )?;
                if !values::AMOUNTS.contains(&number) {
                    return Err(wrong("a number from 0 to 1e15")
                        .remedy("Write null for a value that is not known.")
                        .into());
                }
                if field.kind() == ValueKind::Count {
                    self.notices.extend(values::may_be_thousands((key, value), self.conventions.decimal));
                }
                self.record.set(field, number + 0.0);
            }
            ValueKind::Flag => self.record.set(field, scalar::boolean(value).ok_or_else(|| wrong("true or false"))?),
            ValueKind::Time => {
                let time = time::parse(value).ok_or_else(|| values::unreadable_time(key).part(Part::RunTime))?;
                self.record.zoneless |= !time.zoned;
                self.record.set(field, crate::domain::Value::Time(time.micros));
            }
            ValueKind::Special => {}
        }
        Ok(())
    }

    fn repeat(&mut self) {
        let given =
            self.entry(Field::Repeat).filter(|(_, value)| value.as_str().is_none_or(|text| !text.trim().is_empty()));
        if given.is_none() && self.conventions.per_prompt && self.record.kind == RecordKind::Run {
            return;
        }
        let Some(entry @ (key, value)) = given else { return self.record.set(Field::Repeat, 1) };
        let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
        let number = number.filter(|n| *n >= 1.0 && f64::from(*n as u32) == *n);
        let labelled = self.conventions.number_repeats;
        match (labelled, labelled.then(|| scalar::id(value)).flatten(), number) {
            (true, Some(label), _) => self.record.repeat_label = Some(label),
            (false, _, Some(number)) => self.record.set(Field::Repeat, number as i64),
            _ => {
                let remedy = format!(
                    "If repeats are labels, or count from 0, add `number_repeats = true` to the source. \
                    If only this source counts from 0, add instead: jq = '.{} |= tonumber + 1'",
                    super::scorer::paths(entry, &[], self.slots).1
                );
                self.refuse(
                    entry,
                    invalid(format!("`{key}` is {}, not a repeat from 1", value.describe())).remedy(remedy),
                );
            }
        }
    }

    /// The key alone says what a packet was about.
    fn unblind(&mut self, packet: &'a PacketTarget) {
        let sides: &[Field] = if packet.tools.len() == 2 { &[Field::A, Field::B] } else { &[Field::Tool] };
        for (&side, tool) in sides.iter().zip(&packet.tools) {
            self.record.set(side, tool.as_str());
        }
        // A packet hides the model that answered, so one that the reply names is the judge's, unless it came from the key.
        let is_from_key =
            |model: &Json<'_>| model.as_str() == Some(&packet.model) && self.entry(Field::PromptId).is_some();
        let own =
            self.entry(Field::Model).filter(|(_, model)| self.slots.keys_to(model).is_some() && !is_from_key(model));
        if let Some((_, model)) = own.filter(|_| self.extra.iter().all(|(key, _)| *key != JUDGE_MODEL)) {
            self.extra.push((JUDGE_MODEL, model));
        }
        self.record.set(Field::Model, packet.model.as_str());
        self.record.set(Field::PromptId, packet.prompt_id.as_str());
        self.record.set(Field::Repeat, i64::from(packet.repeat));
        self.record.repeat_label = None;
        self.record.shown = &packet.answers;
    }

    fn require_ids(&mut self, raw: &Json<'_>) {
        let needed: &[Field] = match self.record.kind {
            RecordKind::Pairwise => &[Field::A, Field::B, Field::Model, Field::PromptId],
            _ => &[Field::Tool, Field::Model, Field::PromptId],
        };
        let given = self.record.given;
        let lacking: Vec<Field> = needed.iter().copied().filter(|&field| !given.contains(field)).collect();
        let notice = if lacking.is_empty() {
            let same = given.contains(Field::A) && self.record.get(Field::A) == self.record.get(Field::B);
            same.then(|| invalid("`a` and `b` are the same tool".to_owned()))
        } else if given.contains(Field::PacketId) {
            let cause = match (self.conventions.key, self.slots.key_file.and_then(|path| path.file_name())) {
                (Some(_), _) => "its `packet_id` is not in the key".to_owned(),
                (None, Some(name)) => format!("the source's key file, {}, does not exist", name.to_string_lossy()),
                (None, None) => "it has a `packet_id`, but there is no key".to_owned(),
            };
            let remedy = "Name the key that `blind` wrote for these packets: `key = \"...\"` in the source, \
                relative to the config.";
            Some(invalid(cause).remedy(remedy))
        } else if self.slots.key_file.is_some() && lacking.contains(&Field::PromptId) {
            let in_key = |id: &str| self.conventions.key.is_some_and(|key| key.packets.contains_key(id.trim()));
            let remedy = match raw.entries().iter().find(|(_, value)| value.as_str().is_some_and(in_key)) {
                Some((name, _)) => format!("Add to the source: fields = {{ packet_id = {:?} }}", excerpt(name, 50)),
                None => guess::advice(&[Field::PacketId], raw),
            };
            Some(invalid("the reply lacks `packet_id`".to_owned()).remedy(remedy))
        } else {
            let names = list(lacking.iter().map(|field| format!("`{}`", field.name())), 4);
            Some(invalid(format!("the record lacks {names}")).remedy(guess::advice(&lacking, raw)))
        };
        self.notices.extend(notice);
    }

    fn run(&mut self) {
        if let (None, Some(seconds)) =
            (self.record.get(Field::LatencyMs).float(), self.record.get(Field::LatencyS).float())
        {
            // Rounded to a nanosecond, so that 0.3 s is not just short of a limit of 300 ms.
            self.record.set(Field::LatencyMs, (seconds * 1e9).round() / 1e6);
        }
        if self.conventions.latency_from_times && self.record.get(Field::LatencyMs).float().is_none() {
            self.latency_from_times();
        }
        if let Some(entry @ (_, value)) = self.entry(Field::Error) {
            if let Some(error) = values::error_text(value) {
                self.record.set_text(Field::Error, error);
            }
            if matches!(value, Json::Object(_)) {
                self.extra.push(entry);
            }
        }
        if let Some((_, value)) = self.entry(Field::AvailableTools) {
            let mut names: Vec<Cow<'_, str>> = value.items().iter().map(values::text).collect();
            names.sort();
            let text = if matches!(value, Json::List(_)) { names.join(", ").into() } else { values::text(value) };
            self.record.set_text(Field::AvailableTools, text);
        }
        if let Some(entry) = self.slots.entry(Field::Cached) {
            self.extra.push(entry);
            match values::cached(entry) {
                Ok(Some(cached)) => self.record.set(Field::Cached, cached),
                Ok(None) => {}
                Err(notice) => self.notices.push(*notice),
            }
        }
        cited::read(self);
        let unreadable = judged::read_in_run(self);
        let scored = self.record.scores.iter().any(|mark| mark.value.is_some());
        // With no score of its own, the run has no judge whose version this could be.
        if !scored {
            self.extra.extend(self.slots.entry(Field::JudgeVersion));
        }
        let late = self
            .record
            .get(Field::LatencyMs)
            .float()
            .zip(self.conventions.timeout_ms)
            .is_some_and(|(took, limit)| took >= limit);
        let status = self.status().or_else(|| self.implied_status(scored));
        let status =
            if status.is_none_or(|status| status == Status::Ok) { self.other_error(late).or(status) } else { status };
        if let Some(status) = status {
            self.record.set(Field::Status, status.outcome().as_str());
        }
        // A failure counts as the worst score, whatever it carries.
        let timed_out = status == Some(Status::Timeout) || late;
        let keeps_score = timed_out && self.conventions.timeouts == Timeouts::KeepScore;
        if status.is_none_or(|status| status == Status::Ok) && !late {
            self.notices.extend(self.error_as_answer().or_else(|| self.error_as_remark()));
            self.notices.extend(self.against_its_key());
            self.notices.extend(ambiguity::status_left_out(self));
            if self.slots.has_mappings() {
                self.notices.extend(ambiguity::displaced_failure(self));
            }
        }
        if keeps_score || (status.is_none_or(|status| status == Status::Ok) && !late) {
            self.notices.extend(unreadable);
            self.notices.extend(ambiguity::shadowed_metric(self));
        }
        if matches!(status, Some(Status::Error | Status::Timeout)) && !late && !keeps_score {
            self.notices.extend(judged::whose_failure(self));
        }
        if !late {
            self.notices.extend(judged::error_of_the_scorer(self));
        }
        if status == Some(Status::Error) && !late {
            self.notices.extend(self.timeout_as_error());
        }
        if status == Some(Status::Error) && scored {
            self.notices.extend(ambiguity::verdict_as_status(self));
        }
        self.notices.extend(ambiguity::hidden_failure(self, status, late));
        self.notices.extend(amounts::doubts(self, status));
    }

    fn latency_from_times(&mut self) {
        let read = |field| self.entry(field).and_then(|(_, value)| Some((time::parse(value)?, value)));
        let (Some((start, started)), Some((end, ended))) = (read(Field::StartedAt), read(Field::CompletedAt)) else {
            return;
        };
        let is_a_day = |value: &Json<'_>| {
            value.as_str().is_some_and(|text| !text.contains([':', 'T']) && text.trim().parse::<f64>().is_err())
        };
        let why = if start.zoned != end.zoned {
            "only one of them has a zone"
        } else if is_a_day(started) || is_a_day(ended) {
            "one of them has no time of day"
        } else if end.micros < start.micros {
            "it ends before it starts"
        } else {
            return self.record.set(Field::LatencyMs, (end.micros - start.micros) as f64 / 1e3);
        };
        let cause = format!("the run's start and end give no latency, since {why}");
        self.notices.push(Notice::new(Code::UnreadableTime, cause));
    }

    /// With no status and no score, an `error` is the tool's, unless there is an answer and errors are notes.
    fn implied_status(&mut self, scored: bool) -> Option<Status> {
        if scored || !self.record.given.contains(Field::Error) {
            return None;
        }
        match self.conventions.errors {
            Some(Errors::Note) if self.has_output() => return None,
            // Marks the status as ours, not the record's: a judgment may yet put it in doubt.
            None if self.has_output() => self.record.nulls.insert(Field::Status),
            _ => {}
        }
        Some(Status::Error)
    }

    fn status(&mut self) -> Option<Status> {
        let entry @ (key, value) =
            self.entry(Field::Status).filter(|(_, value)| value.as_str().is_none_or(|text| !text.trim().is_empty()))?;
        let status = value.as_str().and_then(Status::parse);
        if status.is_none() {
            let remedy = "Use ok, error, timeout, crash or unavailable, or translate it with `jq`.";
            self.refuse(
                entry,
                invalid(format!("`{key}` is {}, which is no known status", value.describe())).remedy(remedy),
            );
        }
        status
    }
}
