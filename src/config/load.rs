//! Reads a config and checks all that can be checked without the records.

use std::path::Path;

use toml::Spanned;

use super::exclusions::exclusion;
use super::explain::{explain, misplaced_key};
use super::forms::{Form, text};
use super::judge::judge;
use super::plan::{self, WrittenIn};
use super::rubric::rubric;
use super::rule::rule;
use super::{Config, Publish, Source, Trend, measures, tables, written};
use crate::container::read_text;
use crate::domain::{Benchmark, Claim, Methodology, WrittenClaim};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Waiver};
use crate::text::{line_at, paths, suggest};

impl Config {
    pub fn load(path: &Path) -> Result<Self> {
        let content = read_text(path).map_err(|error| error.fatal(path.display(), "Name a TOML config file."))?;
        Self::parse(path, &content)
    }

    /// The config that `content` would be, were it saved at `path`.
    pub fn parse(path: &Path, content: &str) -> Result<Self> {
        let file: written::File = toml::from_str(content).map_err(|error| {
            misplaced_key(error.message())
                .unwrap_or_else(|| explain(error.message()))
                .at(path.display(), error.span().map(|span| line_at(content, span.start)))
        })?;
        let dir = path.with_file_name("");
        let origin = WrittenIn::new(path);
        let entries = Entries { path, content };

        let (mut plan, simulated) = plan::plan(file.plan, &origin)?;
        plan.averaging = plan::averaging(file.statistics.cluster, file.statistics.weigh_by, &origin)?;
        let rubric = file.metrics.map(|form| rubric(form, content, &origin)).transpose()?;
        let (metrics, instructions, upward) =
            rubric.map(|it| (Some(it.metrics), it.instructions, it.upward)).unwrap_or_default();
        let judge = judge(file.judge, instructions, &origin)?;
        let schemas: Vec<_> =
            file.sources.iter().filter_map(|source| Some(dir.join(source.get_ref().schema.as_ref()?))).collect();
        let sources = entries.each(file.sources, |source, line| Source::validate(source, &dir, line))?;
        if sources.is_empty() {
            return Err(origin.fault("sources", explain("missing field `sources`")));
        }
        let mut ids = Vec::new();
        let claims = entries.each(file.claims, |written, line| claim(written, line, &mut ids))?;
        ids.clear();
        let tables = entries.each(file.tables, |written, line| {
            take_id("table", &written.id.0, &mut ids)?;
            tables::table(written, line)
        })?;
        let (methodology, methodology_file) = text(file.methodology).map(|given| methodology(given, &dir)).unzip();
        let within = |files: Vec<_>| files.iter().map(|file| dir.join(file)).collect();
        let exclusions = entries.each(file.exclusions, |written, _| exclusion(written, &plan))?;
        let rules = entries.each(file.rules, |written, _| rule(written, &plan))?;
        let mut benchmark = Benchmark {
            name: text(file.name).unwrap_or_default(),
            config: Some(paths::name_of(path)),
            methodology,
            simulated: file.simulated || simulated,
            plan,
            metrics,
            upward,
            token_label: file.tokens.map(|tokens| tokens.label.0),
            confidence: file.statistics.confidence,
            exclusions,
            waivers: entries.each(file.waivers, |written, _| waiver(written))?,
            rules,
            judge,
            claims,
            publishes: !file.publish.files.is_empty(),
            limitations: match file.limitations {
                Some(Form::Text(one)) => vec![one],
                Some(Form::List(several)) => several,
                _ => Vec::new(),
            },
            report: file.report,
            ..Benchmark::default()
        };
        entries.each(file.measures, |written, _| measures::declare(written, &mut benchmark))?;
        Ok(Self {
            file: Some(path.to_owned()),
            output: dir.join(file.output.unwrap_or_else(|| "reports".into())),
            methodology: methodology_file.flatten(),
            own_files: [origin.opened(), schemas].concat(),
            benchmark,
            sources,
            tables,
            publish: Publish { files: within(file.publish.files), guard: within(file.publish.guard), ..file.publish },
            trend: Trend { builds: within(file.trend.builds) },
            dir,
        })
    }
}

/// Validates the entries of an array of tables, locating a fault at the entry's line.
struct Entries<'a> {
    path: &'a Path,
    content: &'a str,
}

impl Entries<'_> {
    fn each<W, T>(&self, entries: Vec<Spanned<W>>, mut validate: impl FnMut(W, u64) -> Result<T>) -> Result<Vec<T>> {
        let located = |entry: Spanned<W>| {
            let line = line_at(self.content, entry.span().start);
            validate(entry.into_inner(), line).map_err(|fault| fault.at(self.path.display(), Some(line)))
        };
        entries.into_iter().map(located).collect()
    }
}

/// The link to a file is set once the output folder is known.
fn methodology(given: String, dir: &Path) -> (Methodology, Option<std::path::PathBuf>) {
    if given.starts_with("https://") || given.starts_with("http://") {
        return (Methodology { label: given.clone(), link: given, is_url: true, exists: true, copy: None }, None);
    }
    let file = dir.join(&given);
    let exists = file.metadata().is_ok_and(|meta| meta.is_file() && meta.len() > 0);
    (Methodology { label: paths::name_of(&file), exists, ..Methodology::default() }, Some(file))
}

fn waiver(written: written::Waiver) -> Result<Waiver> {
    let name = &written.code;
    let code = Code::parse(name).ok_or_else(|| {
        Fatal::new(format!("`{name}` is not a finding code"), suggest(name, Code::ALL.iter().map(|code| code.as_str())))
    })?;
    if !code.can_be_waived() {
        return Err(Fatal::new(format!("`{code}` cannot be waived"), format!("Remove the waiver. {}", code.remedy())));
    }
    Ok(Waiver {
        code,
        tool: text(written.tool),
        model: text(written.model),
        prompt: text(written.prompt),
        repeat: written.repeat,
        path: text(written.path),
        reason: written.reason.0,
    })
}

fn claim(mut written: WrittenClaim, line: u64, ids: &mut Vec<String>) -> Result<Claim> {
    take_id("claim", &written.id, ids)?;
    written.line = Some(line);
    written.try_into()
}

/// For what a marker names.
fn take_id(what: &str, id: &str, taken: &mut Vec<String>) -> Result<()> {
    let refuse = |cause: &str, remedy: &str| Err(Fatal::new(format!("the {what} `{id}` {cause}"), remedy));
    if id.is_empty() || id.contains("--") || !id.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)) {
        return refuse("has an id that a marker cannot hold", "Use letters, digits, `_`, `.` and single hyphens.");
    }
    if taken.iter().any(|other| other == id) {
        return refuse("is declared twice", &format!("Give each {what} its own id."));
    }
    taken.push(id.to_owned());
    Ok(())
}
