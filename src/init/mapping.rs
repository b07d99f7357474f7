//! What `init` has decided about a source, and what it could not decide.

use std::collections::BTreeSet;

use super::sample::{Sample, SampledField};
use crate::domain::Field;
use crate::input::mapping::guess::synonyms;
use crate::secret::excerpt;

#[derive(Default, Clone)]
pub struct Mapping {
    /// One source each.
    pub paths: Vec<String>,
    /// Further lines of each source, as key and value.
    pub keys: Vec<(&'static str, toml::Value)>,
    pub jq: Vec<String>,
    /// The steps of `jq` that say which runs failed.
    pub failure_rules: Vec<String>,
    /// Ours, as `fields` writes it, and their path or the parts of it.
    pub fields: Vec<(String, Vec<String>)>,
    pub set: Vec<(Field, &'static str)>,
    /// Name, lowest and highest, when some score needs a `[[metrics]]` entry.
    pub scales: Vec<(String, f64, f64)>,
    /// The metrics whose names suggest that lower is better.
    pub maybe_lower: Vec<String>,
    /// A time limit that runs seem to have hit.
    pub timeout_ms: Option<f64>,
    /// Whether a run that timed out may have a score that should stand.
    pub scores_timeouts: bool,
    /// Each of our fields, and where it comes from.
    pub guesses: Vec<(&'static str, String)>,
    /// Choices that change the figures, and what could not be found.
    pub doubts: Vec<String>,
    /// In a few words each: the doubts that change a mean or n, and so block the build.
    pub unconfirmed: Vec<String>,
    /// The name and path of each further amount.
    pub measures: Vec<(String, String)>,
    pub tags: Vec<String>,
    /// The pairs of tools that were judged against each other.
    pub pairs: BTreeSet<[String; 2]>,
    /// How verdicts are read that lie apart from the runs.
    pub verdicts: Option<Box<Mapping>>,
    /// The keys of each column that a guess or a doubt is about.
    pub considered: BTreeSet<Vec<String>>,
    /// Whether some column says how each run ended.
    pub has_status: bool,
}

impl Mapping {
    /// Reads `field` from `column`.
    pub fn take(&mut self, field: Field, column: &SampledField) {
        if !is_own(field, column) {
            self.fields.push((field.name().to_owned(), vec![column.path()]));
        }
        self.guess(field, &[column], quoted(column));
    }

    /// Says that `field` comes from these columns.
    pub fn guess(&mut self, field: Field, columns: &[&SampledField], from: String) {
        self.considered.extend(columns.iter().map(|column| column.keys.clone()));
        self.has_status |= field == Field::Status;
        self.guesses.push((field.name(), from));
    }

    /// Its sources stay its own, and the rest is said here.
    pub fn add_verdicts(&mut self, mut verdicts: Self) {
        self.guesses.append(&mut verdicts.guesses);
        self.doubts.append(&mut verdicts.doubts);
        self.unconfirmed.append(&mut verdicts.unconfirmed);
        self.pairs.append(&mut verdicts.pairs);
        self.verdicts = Some(Box::new(verdicts));
    }

    pub fn tell_failures(&mut self, rule: String) {
        self.failure_rules.push(rule.clone());
        self.jq.push(rule);
    }

    pub fn doubt(&mut self, about: &[&SampledField], doubt: String) {
        self.considered.extend(about.iter().map(|column| column.keys.clone()));
        self.doubts.push(doubt);
    }

    /// A guess that changes a mean or n, and that the data does not settle.
    pub fn unsure(&mut self, about: &[&SampledField], guess: String, advice: &str) {
        self.doubt(about, format!("{} {advice}", asking(&guess)));
        self.unconfirmed.push(guess);
    }
}

/// How the comment on a guess starts. It stays when the guess is confirmed, so that it is not asked about twice.
pub fn asking(guess: &str) -> String {
    format!("Unconfirmed: {guess}.")
}

pub fn quoted(column: &SampledField) -> String {
    format!("`{}`", excerpt(&column.path(), 60))
}

pub fn all_quoted(columns: &[&SampledField]) -> String {
    crate::text::list(columns.iter().map(|column| quoted(column)), 8)
}

pub fn is_own(field: Field, column: &SampledField) -> bool {
    matches!(&column.keys[..], [key] if Field::named(key) == Some(field))
}

/// The columns that could be `field`, the likeliest first.
pub fn candidates(sample: &Sample, field: Field) -> Vec<&SampledField> {
    let own = crate::text::loose(field.name());
    let mut found: Vec<&SampledField> = sample.columns.iter().filter(|column| is_own(field, column)).collect();
    // What lies around the records can say whose runs they are, and nothing of how one went.
    let is_shared = [Field::Tool, Field::Model, Field::Repeat, Field::PromptId, Field::Category].contains(&field);
    let may_be_scorers = [Field::Score, Field::Error].contains(&field);
    let fits = |column: &&SampledField| {
        !is_own(field, column) && (is_shared || column.of_record) && (may_be_scorers || !column.is_scorers())
    };
    found.extend(named(sample, &[&[own.as_str()], synonyms(field)].concat()).into_iter().filter(fits));
    found
}

/// The columns with one of `names`, in their order. `model.name` counts as `modelname`.
pub fn named<'t>(sample: &'t Sample, names: &[&str]) -> Vec<&'t SampledField> {
    let place = |column: &SampledField| {
        let (whole, last) = (crate::text::loose(&column.path()), column.name());
        names.iter().position(|name| *name == whole || (*name == last && last != "id"))
    };
    let mut found: Vec<_> = sample.columns.iter().filter_map(|column| Some((place(column)?, column))).collect();
    found.sort_by_key(|(place, column)| (*place, column.keys.len()));
    found.into_iter().map(|(_, column)| column).collect()
}
