//! Where records come from, and how their fields become ours.

mod shape;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;

pub use self::shape::Combined;
use self::shape::{Axis, Long, Shape, Wide};
use super::explain::misplaced;
use super::format::Format;
use super::forms::Id;
use crate::domain::{Errors, Field, Retries, ValueKind};
use crate::error::{Fatal, Result};
use crate::json::Json;
use crate::json::jq::Jq;
use crate::json::scalar::Decimal;
use crate::json::schema::Schema;
use crate::secret::{excerpt, mask};
use crate::text::suggest;
use crate::text::{sha256, unwrapped};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct WrittenSource {
    path: Id,
    #[serde(default)]
    format: Format,
    pub(super) schema: Option<String>,
    jq: Option<String>,
    #[serde(default)]
    fields: toml::Table,
    #[serde(default)]
    set: toml::Table,
    number_repeats: Option<toml::Value>,
    sheet: Option<Id>,
    beside: Option<toml::Value>,
    columns_as: Option<Axis>,
    columns: Option<Vec<Id>>,
    metric_from: Option<String>,
    #[serde(default)]
    latency_from_times: bool,
    #[serde(default)]
    retries: Retries,
    errors: Option<Errors>,
    decimal: Option<Decimal>,
    key: Option<String>,
    model_matrix: Option<String>,
    #[serde(default)]
    competitors: BTreeMap<String, CompetitorNames>,
    task: Option<String>,
    #[serde(default)]
    unconfirmed: Vec<String>,
}

/// What a docs-mcp competitor is, when its manifest does not say or says it wrongly.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CompetitorNames {
    pub tool: Option<String>,
    pub model: Option<String>,
}

/// One of our fields, or one metric of `scores` or `preferences`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Target {
    pub field: Field,
    pub metric: Option<String>,
}

impl Target {
    pub fn parse(name: &str) -> Result<Self> {
        let (head, metric) =
            name.split_once('.').map_or((name, None), |(head, metric)| (head, Some(metric.to_owned())));
        match Field::named(head) {
            Some(field) if metric.is_none() || matches!(field, Field::Scores | Field::Preferences) => {
                Ok(Self { field, metric })
            }
            _ => Err(Fatal::new(
                format!("`{name}` is not a record field"),
                suggest(name, Field::ALL.iter().map(|field| field.name())),
            )),
        }
    }
}

impl std::fmt::Display for Target {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.field.name())?;
        self.metric.iter().try_for_each(|metric| write!(f, ".{metric}"))
    }
}

#[derive(Clone, Default)]
pub struct Source {
    /// A pattern, relative to the config.
    pub path: String,
    /// Its line in the config.
    pub line: Option<u64>,
    pub format: Format,
    pub schema: Option<Arc<Schema>>,
    pub jq: Option<Arc<Jq>>,
    /// Ours, and their dotted path.
    pub fields: Vec<(Target, String)>,
    pub set: Vec<(Target, Json<'static>)>,
    pub number_repeats: bool,
    /// Whether repeats are numbered within each prompt, and not across the cell.
    pub per_prompt: bool,
    /// A sheet's name, or a pattern.
    pub sheet: Option<String>,
    pub shape: Shape,
    pub latency_from_times: bool,
    pub retries: Retries,
    pub errors: Option<Errors>,
    pub decimal: Option<Decimal>,
    /// The key that `blind` wrote.
    pub key: Option<PathBuf>,
    pub model_matrix: Option<PathBuf>,
    pub competitors: BTreeMap<String, CompetitorNames>,
    /// Which of a harness's tasks to read, when it holds several.
    pub task: Option<String>,
    /// The guesses of `init` that block the build until their line is deleted.
    pub unconfirmed: Vec<String>,
}

impl Source {
    /// The keys that decide what a record counts as, with their values. `path` and `set` say only whose it is.
    pub fn mapping(&self) -> impl Iterator<Item = (String, String)> {
        let fields = self.fields.iter().map(|(ours, theirs)| (format!("fields.{ours}"), excerpt(theirs, 100)));
        let jq = self.jq.as_ref().map(|jq| {
            let text = unwrapped(jq.text());
            format!("{} ({})", excerpt(&text, 50), &sha256(mask(&text).as_bytes())[..6])
        });
        let errors = self.errors.map(|errors| if errors == Errors::Fail { "fail" } else { "note" }.to_owned());
        let retries = (self.retries == Retries::ReplaceFailed).then(|| "replace-failed".to_owned());
        let others = [("jq", jq), ("errors", errors), ("retries", retries)];
        fields.chain(others.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))))
    }

    /// The id that its `set` gives.
    pub fn sets(&self, field: Field) -> Option<String> {
        Some(crate::json::scalar::id(&self.set.iter().find(|(to, _)| to.field == field)?.1)?.into_owned())
    }

    pub(super) fn validate(written: WrittenSource, dir: &Path, line: u64) -> Result<Self> {
        let schema = match written.schema {
            Some(name) => Some(match Schema::built_in(&name) {
                Some(schema) => schema,
                None => crate::container::read_schema(&dir.join(name))?,
            }),
            None => None,
        };
        refuse_reversed(&written.fields)?;
        let (mut fields, combined) = fields(written.fields)?;
        let set: Vec<_> = targets(written.set)?.into_iter().map(|(target, value)| (target, constant(value))).collect();
        let wide = wide(written.columns_as, written.columns)?;
        let mut mapped = fields.iter().map(|(target, _)| target).chain(set.iter().map(|(target, _)| target));
        if let Some(target) = mapped.find(|target| wide.as_ref().is_some_and(|wide| wide.field == target.field)) {
            return Err(Fatal::new(
                format!("`columns_as` gives `{target}`, and so does `fields` or `set`"),
                "Remove one.",
            ));
        }
        let mut take = |field| Some(fields.remove(fields.iter().position(|(target, _)| target.field == field)?).1);
        let long = written.metric_from.map(|metric| Long {
            metric,
            score: take(Field::Score),
            rationale: take(Field::Rationale),
        });
        let (number_repeats, per_prompt) = match written.number_repeats {
            // The names of columns, such as `Run 1`, are labels.
            None => (wide.as_ref().is_some_and(|wide| wide.field == Field::Repeat), false),
            Some(toml::Value::Boolean(labelled)) => (labelled, false),
            Some(toml::Value::String(how)) if how == "per-prompt" => (true, true),
            Some(other) => {
                return Err(Fatal::new(format!("`number_repeats` is {other}"), "Use true, false or \"per-prompt\"."));
            }
        };
        let format = match (written.format, &written.sheet) {
            (Format::Auto | Format::Workbook, Some(_)) => Format::Workbook,
            (_, Some(_)) => return Err(Fatal::new("only a workbook has a `sheet`", "Remove `sheet` or `format`.")),
            (format, None) => format,
        };
        Ok(Self {
            path: written.path.0,
            line: Some(line),
            format,
            schema: schema.map(Arc::new),
            jq: written.jq.as_deref().map(compile).transpose()?.map(Arc::new),
            fields,
            set,
            number_repeats,
            per_prompt,
            sheet: written.sheet.map(|sheet| sheet.0),
            shape: Shape { beside: beside(written.beside)?, wide, long, combined },
            latency_from_times: written.latency_from_times,
            retries: written.retries,
            errors: written.errors,
            decimal: written.decimal,
            key: written.key.map(|key| dir.join(key)),
            model_matrix: written.model_matrix.map(|matrix| dir.join(matrix)),
            competitors: written.competitors,
            task: written.task,
            unconfirmed: written.unconfirmed,
        })
    }
}

/// One name, or a list of them.
fn names(value: toml::Value) -> Option<Vec<String>> {
    match value {
        toml::Value::String(name) => Some(vec![name]),
        list => list.try_into().ok().filter(|names: &Vec<String>| !names.is_empty()),
    }
}

type Fields = Vec<(Target, String)>;

fn fields(written: toml::Table) -> Result<(Fields, Vec<Combined>)> {
    let (mut fields, mut combined) = (Vec::new(), Vec::new());
    for (target, value) in targets(written)? {
        let Some(parts) = names(value) else {
            let cause = format!("`fields.{target}` must be the name of one of your fields, or a list of them");
            return Err(Fatal::new(cause, "Put each name in quotes. Constants go in `set`."));
        };
        let field = target.field;
        let key = parts.join(" + ");
        if parts.len() > 1 {
            if field != Field::Repeat && !matches!(field.kind(), ValueKind::Id | ValueKind::Amount | ValueKind::Count) {
                let remedy = "A list joins the parts of an id, or adds up amounts. For anything else, use `jq`.";
                return Err(Fatal::new(format!("`{target}` cannot be made of several fields"), remedy));
            }
            if parts.iter().collect::<BTreeSet<_>>().len() < parts.len() {
                return Err(Fatal::new(format!("`fields.{target}` names a field twice"), "Correct one, or remove it."));
            }
            combined.push(Combined { field, key: key.clone(), parts });
        }
        fields.push((target, key));
    }
    Ok((fields, combined))
}

fn wide(axis: Option<Axis>, columns: Option<Vec<Id>>) -> Result<Option<Wide>> {
    if axis.is_none() && columns.is_some() {
        let remedy = "Add `columns_as = \"tool\"`, or \"model\" or \"repeat\".";
        return Err(Fatal::new("the source does not say what its `columns` are", remedy));
    }
    let columns = columns.into_iter().flatten().map(|name| name.0).collect();
    Ok(axis.map(|axis| Wide { field: axis.into(), columns }))
}

fn beside(written: Option<toml::Value>) -> Result<Vec<String>> {
    let are_files = |names: &Vec<String>| names.iter().all(|name| !name.is_empty() && !name.contains(['/', '\\']));
    written.map_or(Some(Vec::new()), names).filter(are_files).ok_or_else(|| {
        let remedy = "Name a file in the same folder as those of `path`, as in: beside = \"timing.json\"";
        Fatal::new("`beside` must be a file's name, or a list of them", remedy)
    })
}

pub(super) fn compile(filter: &str) -> Result<Jq> {
    Jq::compile(filter).map_err(|cause| {
        let remedy = "Correct the filter. It sees the record, `$path` and `$index`, and no file, clock or environment.";
        Fatal::new(format!("the `jq` filter is not valid: {cause}"), remedy)
    })
}

fn refuse_reversed(fields: &toml::Table) -> Result<()> {
    for (theirs, value) in fields.iter().filter(|(name, _)| Target::parse(name).is_err()) {
        if let Some(ours) = value.as_str().and_then(|name| Target::parse(name).ok()) {
            // `scroe = "score"` is a slip, and the right way round.
            if ours.to_string().len() != theirs.len() || !ours.to_string().chars().all(|c| theirs.contains(c)) {
                return Err(Fatal::new(
                    format!("`{theirs}` is not a record field, so this entry of `fields` looks reversed"),
                    format!("Ours goes on the left and yours on the right: {ours} = {}", toml::Value::from(&**theirs)),
                ));
            }
        }
    }
    Ok(())
}

/// TOML reads `scores.build = ...` as a nested table.
fn targets(table: toml::Table) -> Result<Vec<(Target, toml::Value)>> {
    let mut flat = Vec::new();
    for (name, value) in table {
        match value {
            toml::Value::Table(nested) => {
                for (metric, value) in nested {
                    flat.push((Target::parse(&format!("{name}.{metric}"))?, value));
                }
            }
            value => flat.push((Target::parse(&name).map_err(|fault| misplaced(&name).unwrap_or(fault))?, value)),
        }
    }
    Ok(flat)
}

fn constant(value: toml::Value) -> Json<'static> {
    match value {
        toml::Value::String(text) => text.into(),
        toml::Value::Integer(number) => Json::Int(number),
        toml::Value::Float(number) => Json::Float(number),
        toml::Value::Boolean(flag) => Json::Bool(flag),
        toml::Value::Datetime(time) => time.to_string().into(),
        toml::Value::Array(items) => Json::List(items.into_iter().map(constant).collect()),
        toml::Value::Table(table) => {
            Json::Object(table.into_iter().map(|(key, value)| (key.into(), constant(value))).collect())
        }
    }
}
