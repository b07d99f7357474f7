//! The doubts that no record raises alone: they need its source's other records, or the other sources.

use super::copies;
use super::decimals::Decimals;
use super::defaults::Defaults;
use super::echoes::Echoes;
use super::filled::Constants;
use super::flags::Flags;
use super::grades::Grades;
use super::literals::Literals;
use super::lost;
use super::mishaps::Mishaps;
use super::provenance::Provenance;
use super::record::Slots;
use super::replies::Replies;
use super::sides::Sides;
use super::slips;
use super::trials::Trials;
use crate::config::{Config, Source, Target};
use crate::domain::{Averaging, Errors, Field, Metric, Record, RecordKind};
use crate::finding::{Code, Notice};
use crate::json::Json;
use crate::json::scalar::Decimal;

pub struct Watch<'c> {
    of_settings: Vec<Notice<'static>>,
    /// Those that are said of each run, so that they bear on its claims.
    of_amounts: Vec<Notice<'static>>,
    /// What other sources add to an amount, and this one does not.
    further_parts: Vec<(Field, &'c str)>,
    /// Where other sources read a failure, a flag or a version from, and this one does not.
    further_signs: Vec<(Field, &'c str)>,
    /// Where other sources read a figure from.
    rival_paths: Vec<(&'c Target, [String; 2])>,
    /// With the source's `decimal`.
    decimals: Option<(Decimal, Decimals)>,
    /// The source's filter notes these.
    pub flags: Flags,
    /// And what it is given is noted here.
    pub literals: Literals<'c>,
    sides: Sides,
    /// Unless clusters already keep a prompt's repeats together.
    trials: Option<Trials>,
    /// Unless the source says that what failed is an error.
    grades: Option<Grades>,
    replies: Replies,
    pub defaults: Defaults,
    echoes: Echoes,
    mishaps: Mishaps,
    watched: Vec<&'c Metric>,
    /// The other tools that sources `set`, if this one sets its own.
    set_tools: Vec<String>,
    constants: Constants<'c>,
}

impl<'c> Watch<'c> {
    pub fn new(source: &'c Source, config: &'c Config) -> Self {
        let sources = &config.sources;
        Self {
            of_settings: slips::all(source, config),
            of_amounts: lost::counted_twice(source)
                .into_iter()
                .chain(copies::in_seconds(source))
                .chain(copies::overridden(source))
                .chain(slips::judges_amounts(source))
                .chain(lost::only_a_part(source, &config.benchmark))
                .collect(),
            further_parts: lost::further_parts(source, sources),
            further_signs: lost::further_signs(source, sources),
            rival_paths: lost::rival_paths(source, sources),
            decimals: source.decimal.map(|setting| (setting, Decimals::default())),
            flags: Flags::default(),
            literals: Literals::new(source),
            sides: Sides::default(),
            trials: (!matches!(config.benchmark.plan.averaging, Some(Averaging::Cluster(_)))).then(Trials::default),
            grades: (source.errors != Some(Errors::Fail)).then(Grades::default),
            replies: Replies::default(),
            defaults: Defaults::default(),
            echoes: Echoes::default(),
            mishaps: Mishaps::default(),
            watched: config
                .benchmark
                .watched(config.benchmark.metrics.as_deref().unwrap_or_default())
                .map(|it| it.1)
                .collect(),
            set_tools: sources
                .iter()
                .filter_map(|it| it.sets(Field::Tool))
                .filter(|it| source.sets(Field::Tool).is_some_and(|own| own != *it))
                .collect(),
            constants: Constants::new(source),
        }
    }

    /// Adds to the record's `notices` what can be said at once.
    pub fn note(
        &self,
        raw: &Json<'_>,
        record: &Record<'_>,
        slots: &Slots<'_>,
        at: &Provenance<'_>,
        notices: &mut Vec<Notice<'static>>,
    ) {
        if record.kind == RecordKind::Run {
            let is_doubted = notices.iter().any(|it| it.code == Code::AmbiguousRecord && it.part.is_none());
            self.grades.iter().for_each(|grades| grades.note(record, slots, is_doubted));
            notices.extend(self.further_parts.iter().filter_map(|&part| lost::part_left_out(part, raw)));
            notices.extend(self.further_signs.iter().filter_map(|&sign| lost::sign_left_out(sign, raw, slots)));
            notices.extend(self.of_amounts.iter().cloned());
            self.mishaps.note(record, slots, &self.watched, at);
            notices.extend(slips::named_for_another(&self.set_tools, slots));
            self.trials.iter().for_each(|trials| trials.note(record, slots));
        } else {
            notices.extend(self.sides.note(record, slots));
            self.replies.note(record, slots, notices.is_empty(), at);
            self.echoes.note(record, at);
        }
        self.decimals.iter().for_each(|(setting, seen)| seen.note(*setting, slots, at));
        self.constants.note(record.kind, slots);
        // A judge's own amounts count nowhere.
        let rivals = self.rival_paths.iter().filter(|(to, _)| record.kind == RecordKind::Run || !to.field.is_amount());
        notices.extend(rivals.filter_map(|paths| lost::read_otherwise(paths, raw)));
    }

    /// Once every record is noted.
    pub fn of_source(&self) -> impl Iterator<Item = Notice<'static>> {
        let trials = self.trials.as_ref().and_then(Trials::notice);
        self.of_settings
            .iter()
            .cloned()
            .chain(self.sides.notice())
            .chain(trials)
            .chain(self.grades.as_ref().and_then(Grades::notice))
            .chain(self.constants.doubts())
            .chain(self.literals.doubts())
    }

    /// Likewise. Each has its record's place.
    pub fn of_records(&self) -> Vec<Notice<'static>> {
        let decimals = self.decimals.iter().flat_map(|(_, seen)| seen.doubts());
        self.replies
            .doubts()
            .into_iter()
            .chain(self.defaults.doubts())
            .chain(self.echoes.doubts())
            .chain(self.mishaps.doubts())
            .chain(decimals)
            .chain(self.flags.doubts())
            .collect()
    }
}
