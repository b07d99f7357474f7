//! The settings that differ between two builds.

use std::collections::{BTreeMap, BTreeSet};

use super::builds::{Both, Build, Setting};
use super::{harness, unmapped};
use crate::count::unmapped::Meaning;
use crate::domain::{Amount, Averaging, CellPlan, Field, HarnessSetting, Over, Timeouts};
use crate::text::{is_same_model, list, loose};

const AVERAGING: &str = "averaging";
const TOKEN_LABEL: &str = "token label";
const MEASURE: &str = "measure ";
const OF_SOURCES: &str = " of the sources";
const REGROUPED: &str = "groups of the averaging";

impl Setting {
    /// Whether it makes a figure of the old build differ from that build's own.
    pub fn is_of_averaging(&self) -> bool {
        [AVERAGING, REGROUPED].contains(&&*self.name)
    }

    /// A tool's version is what a trend is about. A model's, and what was asked, are marked on it.
    pub fn is_told_apart(&self) -> bool {
        ["version of ", "tool_version of ", "model_version of ", "what the runs of "]
            .iter()
            .any(|start| self.name.starts_with(start))
    }

    /// Whether it may give an old figure's name another meaning.
    pub fn is_of_reading(&self) -> bool {
        let is_redefined = self.name.starts_with(MEASURE) && self.value.old.is_some() && self.value.new.is_some();
        is_redefined || self.name == TOKEN_LABEL || self.name.ends_with(OF_SOURCES)
    }
}

pub fn changed(builds: Both<Build<'_>>, cells: &[Both<usize>]) -> Vec<Setting> {
    let old = settings(builds.old, cells.iter().map(|cell| cell.old));
    let new = settings(builds.new, cells.iter().map(|cell| cell.new));
    let names: BTreeSet<&String> = old.keys().chain(new.keys()).collect();
    let setting = |name: &String| Setting {
        name: name.clone(),
        value: Both { old: &old, new: &new }.map(|all| all.get(name).cloned()),
    };
    let all = names
        .into_iter()
        .map(setting)
        .chain(regrouped(builds))
        .chain(orders(builds))
        .chain(asked_otherwise(builds))
        .chain(unmapped::changed(builds, cells).into_iter().map(|(_, setting)| setting))
        .chain(read_otherwise(builds));
    let of_harness = harness::changed(builds, cells, false).into_iter().map(|(name, value)| Setting { name, value });
    all.filter(|setting| setting.value.old != setting.value.new).chain(of_harness).collect()
}

/// What makes two of a cell's scores answer different questions. A new version of the tool is what is being measured.
pub fn unlike(builds: Both<Build<'_>>, cell: Both<usize>) -> Vec<&'static str> {
    let parts = Both { old: (builds.old, cell.old), new: (builds.new, cell.new) };
    let rubric = builds.map(|build| (rubric_version(build), &build.benchmark.judge.evidence_fields));
    let has_verdicts = [builds.old, builds.new].iter().all(|build| !build.counted.pairings.sets.is_empty());
    let judge = parts.map(|(build @ Build { counted, benchmark, figures, .. }, cell)| {
        let counting = figures.judging.judges.iter().filter(|judge| judge.counts);
        let versions = BTreeSet::from_iter(counting.flat_map(|judge| &judge.versions));
        (
            &counted.scoring.judge,
            counted.pairings.judge.as_ref().filter(|_| has_verdicts),
            &benchmark.judge.version,
            versions,
            figures.cells[cell].setting(Field::Judge),
            judge_model(build),
        )
    });
    let model = parts.map(|(build, cell)| {
        let plan = &build.counted.grid.plan;
        (&plan.models[plan.cells[cell].model].version, build.figures.cells[cell].setting(Field::ModelVersion))
    });
    let is_another = |Both { old, new }: &Both<Option<String>>| {
        !old.as_ref().zip(new.as_ref()).is_some_and(|(old, new)| is_same_model(old, new))
    };
    let unmapped = unmapped::changed(builds, &[cell]);
    let has_changed = |meaning: Meaning| unmapped.iter().any(|(its, _)| *its == meaning);
    let is_served_otherwise = harness::changed(builds, &[cell], false)
        .iter()
        .any(|(name, value)| name == HarnessSetting::MODEL && is_another(value))
        || unmapped.iter().any(|(meaning, setting)| *meaning == Meaning::Served && is_another(&setting.value));
    let Both { old, new } = parts.map(|(build, cell)| {
        let plan = &build.counted.grid.plan;
        let model = &plan.models[plan.cells[cell].model];
        [&model.name, &model.provider].map(|it| it.as_deref().map(loose))
    });
    let is_renamed = old.into_iter().zip(new).any(|(old, new)| old.zip(new).is_some_and(|(old, new)| old != new));
    let limit = builds.map(|build| (build.counted.grid.plan.timeout_ms, build.counted.grid.plan.timeouts));
    let all = [
        ("the prompts' text", asked_otherwise(builds).is_some() || has_changed(Meaning::Question)),
        ("the rubric", rubric.old != rubric.new || has_another_rubric(builds)),
        ("the judge", judge.old != judge.new || has_changed(Meaning::Grader)),
        ("the grading", !harness::changed(builds, &[cell], true).is_empty() || has_changed(Meaning::AnswerKey)),
        ("the model's version", model.old != model.new || is_served_otherwise),
        ("the model's name or provider", is_renamed),
        ("the rule for timeouts", limit.old != limit.new),
        ("the version of the very same runs", is_relabelled(parts)),
    ];
    all.into_iter().filter_map(|(what, differs)| differs.then_some(what)).collect()
}

/// A tool's new version over the runs of its old one, as when one job of a release failed and left its file.
fn is_relabelled(parts: Both<(Build<'_>, usize)>) -> bool {
    let versions = parts.map(|(build, cell)| {
        let plan = &build.counted.grid.plan;
        let recorded = build.figures.cells[cell].setting(Field::ToolVersion).and_then(|all| all.first());
        recorded.or(plan.tools[plan.cells[cell].tool].version.as_ref())
    });
    let times = parts.map(|(build, cell)| {
        let spread = build.figures.cells[cell].whole().usage(Amount::LATENCY).all?;
        Some([spread.min, spread.p25, spread.median, spread.p75, spread.max, spread.total])
    });
    versions.old.zip(versions.new).is_some_and(|(old, new)| old != new)
        && times.old == times.new
        && times.new.is_some_and(|times| times.is_sorted_by(|a, b| a < b))
}

/// A judge sees all the metrics at once. With none, a metric that comes or goes leaves the others as they were.
fn has_another_rubric(builds: Both<Build<'_>>) -> bool {
    let is_judged = [builds.old, builds.new].iter().any(|build| !build.figures.judging.judges.is_empty());
    let Both { old, new } = builds.map(|build| &build.counted.grid.metrics);
    let is_redefined = || old.iter().any(|old| new.iter().any(|new| new.name == old.name && new != old));
    let words = builds.map(|build| (&build.benchmark.judge.instructions, &build.benchmark.judge.template));
    builds.old.rubric_hash != builds.new.rubric_hash && (is_judged || is_redefined() || words.old != words.new)
}

/// Two orders give more ties, and so move a win rate towards a half.
fn orders(builds: Both<Build<'_>>) -> Option<Setting> {
    let value = builds.map(|build| {
        let counting = build.figures.judging.judges.iter().filter(|judge| judge.counts);
        let position = counting.filter_map(|judge| judge.position.as_ref());
        let (twice, all) = position.fold((0, 0), |(twice, all), it| (twice + 2 * it.both_orders, all + it.verdicts));
        (all > 0).then(|| if 2 * twice > all { "both" } else { "one" }.to_owned())
    });
    (value.old.is_some() && value.new.is_some()).then(|| Setting { name: "orders of the verdicts".to_owned(), value })
}

/// The prompts that moved to another cluster or weight, each with its group.
fn regrouped(builds: Both<Build<'_>>) -> Option<Setting> {
    let plans = builds.map(|build| &build.counted.grid.plan);
    let tag = plans.new.averaging.as_ref().filter(|_| plans.old.averaging == plans.new.averaging)?.tag();
    let groups =
        plans.map(|plan| BTreeMap::from_iter(plan.prompts.iter().filter_map(|it| Some((&it.id, it.tags.get(tag)?)))));
    let has_moved = |id: &&String| groups.old.get(id).is_some_and(|old| *old != groups.new[id]);
    let moved = Vec::from_iter(groups.new.keys().copied().filter(has_moved));
    let value = Both { old: &groups.old, new: &groups.new }
        .map(|groups| Some(list(moved.iter().map(|id| format!("{id} in {}", groups[id])), 3)));
    Some(Setting { name: REGROUPED.to_owned(), value })
}

/// The prompts whose runs record another text. A plan's own text says more: then it is another prompt.
fn asked_otherwise(builds: Both<Build<'_>>) -> Option<Setting> {
    let Both { old, new } = builds.map(|build| {
        let texts = build.counted.grid.plan.prompts.iter().zip(&build.counted.asked);
        BTreeMap::from_iter(texts.filter_map(|(prompt, text)| Some((&prompt.id, ((*text)?, prompt.text.is_some())))))
    });
    let differs = |id: &&String| old.get(id).is_some_and(|old| old.0 != new[id].0 && !(old.1 && new[id].1));
    let ids = Vec::from_iter(new.keys().copied().filter(differs));
    let value = Both { old: "one text", new: "another" }.map(|text| Some(text.to_owned()));
    (!ids.is_empty()).then(|| Setting { name: format!("what the runs of {} were asked", list(ids, 3)), value })
}

/// Each key of the sources that either build has, if both kept them.
fn read_otherwise(builds: Both<Build<'_>>) -> Vec<Setting> {
    let Both { old: Some(old), new: Some(new) } = builds.map(|build| build.benchmark.mapping.as_ref()) else {
        return Vec::new();
    };
    let setting = |key: &String| Setting {
        name: format!("{key}{OF_SOURCES}"),
        value: Both { old, new }.map(|all| Some(list(all.get(key)?, 20))),
    };
    BTreeSet::from_iter(old.keys().chain(new.keys())).into_iter().map(setting).collect()
}

/// As the records that count name it, or else as the config does.
fn judge_model(build: Build<'_>) -> Option<String> {
    let named = BTreeSet::from_iter(build.counted.judge_models.models.values().flat_map(BTreeMap::keys));
    if named.is_empty() { build.benchmark.judge.model.clone() } else { Some(list(named, 20)) }
}

/// As the records that count name it.
fn rubric_version(build: Build<'_>) -> Option<String> {
    let named =
        BTreeSet::from_iter(build.counted.judge_models.rubric_versions.values().flat_map(BTreeMap::values).flatten());
    (!named.is_empty()).then(|| list(named, 20))
}

/// Those of the benchmark, and those of the cells that both builds have.
fn settings(build: Build<'_>, cells: impl Iterator<Item = usize>) -> BTreeMap<String, String> {
    let (benchmark, plan) = (build.benchmark, &build.counted.grid.plan);
    let general = [
        ("repeats", Some(plan.repeats.to_string())),
        ("baseline", benchmark.plan.baseline.clone()),
        ("timeout_ms", plan.timeout_ms.map(|ms| ms.to_string())),
        ("timeouts", (plan.timeouts == Timeouts::KeepScore).then(|| "keep-score".to_owned())),
        (AVERAGING, plan.averaging.as_ref().map(Averaging::to_string)),
        ("confidence", Some(benchmark.confidence.level().to_string())),
        (TOKEN_LABEL, benchmark.token_label.clone()),
        ("rubric hash", build.rubric_hash.get(..16).map(String::from)),
        ("rubric version", rubric_version(build)),
        ("evidence_fields of the judge", Some(list(&benchmark.judge.evidence_fields, 20)).filter(|it| !it.is_empty())),
        ("judge", build.counted.scoring.judge.clone()),
        (
            "judge of the verdicts",
            build.counted.pairings.judge.clone().filter(|_| !build.counted.pairings.sets.is_empty()),
        ),
        ("judge version", benchmark.judge.version.clone()),
        ("judge model", judge_model(build)),
    ];
    let mut all: BTreeMap<String, String> =
        general.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
    all.extend(benchmark.measures.iter().map(|amount| {
        let runs = if amount.over == Over::Answers { "answers" } else { "all runs" };
        let from = amount.path.iter().filter(|path| **path != amount.name).map(|path| format!(" from {path}"));
        let (unit, from) = (amount.unit.as_str().unwrap_or("a number"), String::from_iter(from));
        (format!("{MEASURE}{}", amount.name), format!("{unit}{from} over {runs}"))
    }));
    all.extend(benchmark.environment.iter().map(|fact| (fact.name.clone(), fact.value.clone())));
    all.extend(benchmark.exclusions.iter().map(|e| (format!("exclusion of {}", e.subject()), e.reason.clone())));
    all.extend(benchmark.waivers.iter().map(|w| (format!("waiver of {}", w.describe()), w.reason.clone())));
    let mut versions: BTreeMap<&str, BTreeSet<&String>> = BTreeMap::new();
    for judge in build.figures.judging.judges.iter().filter(|judge| judge.counts && !judge.versions.is_empty()) {
        versions.entry(&judge.judge).or_default().extend(&judge.versions);
    }
    all.extend(versions.into_iter().map(|(judge, versions)| (format!("judge_version of {judge}"), list(versions, 20))));
    for index in cells {
        let (CellPlan { tool, model, .. }, cell) = (plan.cells[index], &build.figures.cells[index]);
        let versions = [(&cell.id.tool, &plan.tools[tool].version), (&cell.id.model, &plan.models[model].version)];
        all.extend(
            versions.into_iter().filter_map(|(id, version)| Some((format!("version of {id}"), version.clone()?))),
        );
        let names = [
            ("tool name", &cell.id.tool, &plan.tools[tool].name),
            ("model name", &cell.id.model, &plan.models[model].name),
            ("provider", &cell.id.model, &plan.models[model].provider),
        ];
        all.extend(names.into_iter().filter_map(|(what, id, value)| Some((format!("{what} of {id}"), value.clone()?))));
        let named = |name: &str| format!("{name} of {} with {}", cell.id.tool, cell.id.model);
        all.extend((cell.repeats != plan.repeats).then(|| (named("repeats"), cell.repeats.to_string())));
        all.extend(cell.settings.0.iter().map(|(name, values)| (named(name), list(values, 20))));
    }
    all
}
