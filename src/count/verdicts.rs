//! Decides which pairs are due, and gives each its outcome from the verdicts of the judge or panel that counts.

use std::collections::BTreeSet;

use super::ballots::BallotReader;
use super::grid::CellRuns;
use super::judges::{Jury, judge_of, judges};
use super::locate::{Context, Locator, positions};
use super::pairs::{PairOutcome, PairSet, Pairings, Votes};
use super::panel;
use super::shown::Current;
use crate::domain::{Metric, Outcome, Pairs};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Collector, Notice, Scope};
use crate::json::scalar::{plain_name, same_name};
use crate::limits;
use crate::text::{grouped, loose, natural_cmp, suggest};

pub fn join(
    context: &Context<'_>,
    scored: &[Metric],
    current: &Current,
    cells: &[CellRuns],
    found: &mut Collector,
) -> Result<Pairings> {
    let settings = &context.benchmark.judge;
    let keys = &context.records.verdicts.keys;
    let sides = [&keys.tool, &context.records.verdicts.b].map(|tools| Locator::new(context, keys, tools));
    // The reference's labels make no pair due.
    let may_count =
        |&row: &usize| sides.iter().all(|side| side.is_planned(row)) && !settings.is_reference(judge_of(keys, row));
    let planned: Vec<usize> = (0..keys.len).filter(may_count).collect();
    let sets = due(context, cells, &planned)?;
    let named = settings.verdicts_by.as_deref().or(settings.name.as_deref());
    let members = if settings.verdicts_by.is_some() { &[][..] } else { &settings.panel };
    let jury = Jury::choose(&judges(keys, planned.iter().copied()), named, members, "verdicts", found);
    let metrics = preference_names(context, scored, &jury, &planned);
    let size_of = |set: &PairSet| set.shorter(cells).outcomes.len();
    let pairs: u64 = sets.iter().map(|set| size_of(set) as u64).sum();
    if metrics.len() > limits::METRICS || pairs * metrics.len() as u64 > limits::PLANNED_RESULTS {
        let cause = format!("the pairs to judge are past the limit of {} results", grouped(limits::PLANNED_RESULTS));
        return Err(Fatal::new(cause, "Name a `baseline`, or list fewer pairs or `[judge]` `preferences`."));
    }
    let reading = BallotReader { context, current, cells, sets: &sets, metrics: &metrics, jury: &jury };
    let (ballots, stale) = reading.read(&sides, found);
    let (judge, reference) = (jury.name(), settings.reference.clone());
    let mut names = settings.overall.as_deref().into_iter().chain(["overall"]);
    let overall = names.find_map(|name| metrics.iter().position(|it| same_name(it, name))).unwrap_or(0);
    let mut pairings = Pairings { judge, jury, reference, stale, overall, metrics, sets: Vec::new(), ballots };
    // By model: the first two tools that were judged in one order throughout, and in both.
    let mut orders = std::collections::BTreeMap::<usize, [Option<[usize; 2]>; 2]>::new();
    for (index, mut set) in sets.into_iter().enumerate() {
        let (a, b, size) = (&cells[set.a], &cells[set.b], size_of(&set));
        let runs = |slot: usize| [a.outcomes[slot], b.outcomes[slot]];
        let votes = |metric: usize, slot: usize| pairings.votes(index, metric, slot);
        let outcomes =
            |metric| (0..size).map(move |slot| outcome(runs(slot), votes(metric, slot), settings.both_orders));
        set.outcomes = (0..pairings.metrics.len()).map(|metric| outcomes(metric).collect()).collect();
        set.forfeits = (0..size).map(|slot| forfeit(runs(slot)).is_some()).collect();
        let judged_in = |orders: usize| {
            let has_that_many = |votes: Votes| votes.outcomes().iter().flatten().count() == orders;
            set.contested(cells).filter(|&slot| votes(0, slot).any(has_that_many)).count()
        };
        let (once, twice) = (judged_in(1), judged_in(2));
        if once > 0 && twice > 0 && !settings.both_orders {
            let (tools, model) = (&context.plan.tools, &context.plan.models[a.model].id);
            let cause = format!(
                "against {}, {twice} of the pairs were judged in both orders and {once} in one",
                tools[b.tool].id
            );
            found.add(Notice::new(Code::UnevenOrders, cause).about(Scope::cell(&tools[a.tool].id, model)));
        }
        if (once > 0) != (twice > 0) {
            orders.entry(a.model).or_default()[usize::from(twice > 0)].get_or_insert([a.tool, b.tool]);
        }
        pairings.sets.push(set);
    }
    // Two orders give more ties, so such win rates lie nearer to a half.
    for (model, orders) in orders.into_iter().filter(|_| !settings.both_orders) {
        let [Some(once), Some(twice)] = orders else { continue };
        let [once, twice] = [once, twice].map(|pair| pair.map(|tool| &*context.plan.tools[tool].id).join(" against "));
        let notice = Notice::new(Code::UnevenOrders, format!("{twice} was judged in both orders, and {once} in one"));
        found.add(notice.about(Scope::new(None, Some(&context.plan.models[model].id), None, None)));
    }
    Ok(pairings)
}

/// A failed run loses to one that answered, and two failures tie.
fn forfeit([a, b]: [Outcome; 2]) -> Option<PairOutcome> {
    match (a.is_failure(), b.is_failure()) {
        (true, true) => Some(PairOutcome::Tie),
        (true, false) if b.is_answer() => Some(PairOutcome::Loss),
        (false, true) if a.is_answer() => Some(PairOutcome::Win),
        _ => None,
    }
}

fn outcome(runs: [Outcome; 2], votes: impl Iterator<Item = Votes> + Clone, both_orders: bool) -> PairOutcome {
    match forfeit(runs) {
        Some(decided) => decided,
        None if !runs.iter().all(|run| run.is_answer()) => PairOutcome::Invalid,
        None => panel::majority(votes.map(|votes| votes.outcome(both_orders))),
    }
}

/// The pairs that the plan asks for, and any two tools that have a verdict among the `planned` rows.
fn due(context: &Context<'_>, cells: &[CellRuns], planned: &[usize]) -> Result<Vec<PairSet>> {
    let (plan, verdicts) = (context.plan, &context.records.verdicts);
    let ids = || plan.tools.iter().map(|tool| &tool.id);
    let mut tools: Vec<(usize, usize)> = Vec::new();
    match &context.benchmark.plan.pairs {
        Pairs::AsJudged => {}
        Pairs::Compared if plan.baseline.is_none() && plan.tools.len() > limits::ALL_PAIRS => {
            return Err(Fatal::new(
                "`pairwise = true` asks for every pair of too many tools",
                "Name a `baseline`, or list the pairs.",
            ));
        }
        Pairs::Compared => tools = plan.compared_tools(),
        Pairs::Listed(pairs) => {
            let index = |id: &String| match ids().position(|known| known == id) {
                None if !context.benchmark.exclusions.iter().any(|e| e.tool.as_ref() == Some(id)) => Err(Fatal::new(
                    format!("`pairwise` names `{id}`, which is not in the plan"),
                    suggest(id, ids().map(String::as_str)),
                )),
                position => Ok(position),
            };
            for [a, b] in pairs {
                tools.extend(index(a)?.zip(index(b)?));
            }
        }
    }
    let (firsts, seconds) = (positions(&verdicts.keys.tool, ids()), positions(&verdicts.b, ids()));
    tools.extend(
        planned.iter().filter_map(|&row| firsts[verdicts.keys.tool.code(row)?].zip(seconds[verdicts.b.code(row)?])),
    );
    let ordered = |(a, b): (usize, usize)| {
        if plan.baseline == Some(a.min(b)) { (a.max(b), a.min(b)) } else { (a.min(b), a.max(b)) }
    };
    let tools: BTreeSet<_> = tools.into_iter().filter(|(a, b)| a != b).map(ordered).collect();
    let index: foldhash::HashMap<_, _> = cells.iter().map(|cell| (cell.tool, cell.model)).zip(0..).collect();
    let set = |model: usize, &(a, b): &(usize, usize)| {
        Some(PairSet {
            a: *index.get(&(a, model))?,
            b: *index.get(&(b, model))?,
            outcomes: Vec::new(),
            forfeits: Vec::new(),
        })
    };
    Ok((0..plan.models.len()).flat_map(|model| tools.iter().filter_map(move |pair| set(model, pair))).collect())
}

/// Those that the config lists, or else all that the counting judge has used.
fn preference_names(context: &Context<'_>, scored: &[Metric], jury: &Jury, planned: &[usize]) -> Vec<String> {
    let verdicts = &context.records.verdicts;
    let mut names = context.benchmark.judge.preferences.clone().unwrap_or_else(|| {
        let counts = |&row: &usize| jury.0.is_empty() || jury.has(judge_of(&verdicts.keys, row));
        let used: BTreeSet<&str> =
            planned.iter().copied().filter(counts).filter_map(|row| verdicts.metric.text(row)).collect();
        let rank = |name: &str| scored.iter().position(|metric| same_name(&metric.name, name));
        let spelled = |name: &str| match rank(name) {
            Some(index) => scored[index].name.clone(),
            None if same_name(name, "overall") => "overall".to_owned(),
            None => name.to_owned(),
        };
        let mut names: Vec<String> = used.into_iter().map(spelled).collect();
        let order =
            |name: &str| (name != "overall", !loose(name).contains("overall"), rank(name).unwrap_or(usize::MAX));
        names.sort_by(|a, b| order(a).cmp(&order(b)).then_with(|| natural_cmp(a, b)));
        names
    });
    let mut spellings = BTreeSet::new();
    names.retain(|name| spellings.insert(plain_name(name)));
    if names.is_empty() { vec!["overall".to_owned()] } else { names }
}
