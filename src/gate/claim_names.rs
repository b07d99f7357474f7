//! Resolves the names in a claim against the plan and the grid.

use super::case::Case;
use crate::domain::{Against, Amount, Assertion, Better, Claim, Metric, Subject};
use crate::error::Fatal;
use crate::figures::Test;
use crate::text::suggest;

/// Why a claim has no test.
pub enum Stop {
    Config(Fatal),
    Blocked(String),
    OtherErrors,
}

type Resolved<T> = Result<T, Stop>;

fn refuse(cause: &str, remedy: String) -> Stop {
    Stop::Config(Fatal::new(cause, remedy))
}

fn unknown(what: &str, name: &str, known: Vec<&str>) -> Stop {
    let remedy = if known.is_empty() { format!("This benchmark has no {what}.") } else { suggest(name, known) };
    refuse(&format!("names the unknown {what} `{name}`"), remedy)
}

/// Checks every name, and fills in the defaults.
pub fn resolve<'c>(case: &Case<'c>, claim: &mut Claim) -> Resolved<Test<'c>> {
    if matches!(claim.subject, Subject::Model(_)) && case.grid.plan.tools.len() > 1 {
        let remedy = "Give its `tool`, and name the model in `models = [...]`. Models are compared only where there is one tool.";
        return Err(refuse("is about a model, among several tools", remedy.to_owned()));
    }
    if let Some(Against::Several(ids)) = &mut claim.against {
        let mut seen = foldhash::HashSet::default();
        ids.retain(|id| seen.insert(id.clone()));
    }
    fill_against(case, claim)?;
    // A slip in any name is reported before an exclusion is.
    let excluded = excluded(case, claim)?;
    check_slice(case, claim)?;
    let fitting = |metric: &'c Metric, fits: bool| match fits {
        true => Ok(metric),
        false => {
            let remedy =
                format!("Give it in the units of {}, which runs from {} to {}.", metric.name, metric.min, metric.max);
            Err(refuse("has a `margin` or `value` that does not fit the scale", remedy))
        }
    };
    let test = match claim.assertion {
        Assertion::Better { ref mut metric } => Test::Better(score(case, metric)?),
        Assertion::NotWorse { ref mut metric, margin } => {
            let metric = score(case, metric)?;
            Test::NotWorse { metric: fitting(metric, margin < metric.max - metric.min)?, margin }
        }
        Assertion::AtLeast { ref mut metric, value } => {
            let metric = score(case, metric)?;
            Test::AtLeast { metric: fitting(metric, (metric.min..=metric.max).contains(&value))?, value }
        }
        Assertion::Preferred { ref mut metric } => Test::Preferred(preference(case, metric)?),
        Assertion::Less { ref of, by } => Test::Less { amount: amount(case, of.name())?, bar: 1.0 - by.unwrap_or(0.0) },
    };
    excluded.map_or(Ok(test), |name| Err(Stop::Blocked(format!("{name} is excluded"))))
}

/// The ids of the tools, or of the models, that the plan still has; and those that it had before any exclusion.
fn ids<'c>(case: &Case<'c>, of_models: bool) -> [Vec<&'c str>; 2] {
    let (plan, draft, exclusions) = (&case.grid.plan, &case.benchmark.plan, case.benchmark.exclusions.iter());
    match of_models {
        true => [
            plan.models.iter().map(|it| &*it.id).collect(),
            draft
                .models
                .iter()
                .flatten()
                .map(|it| &*it.id)
                .chain(exclusions.filter_map(|it| it.model.as_deref()))
                .collect(),
        ],
        false => [
            plan.tools.iter().map(|it| &*it.id).collect(),
            draft
                .tools
                .iter()
                .flatten()
                .map(|it| &*it.id)
                .chain(exclusions.filter_map(|it| it.tool.as_deref()))
                .collect(),
        ],
    }
}

/// Names the baseline where nothing is named, and each of the others in place of "all".
fn fill_against(case: &Case<'_>, claim: &mut Claim) -> Resolved<()> {
    let (subject, noun) = (claim.subject.id(), claim.subject.noun());
    let [present, former] = ids(case, matches!(claim.subject, Subject::Model(_)));
    let is_known = |id: &str| present.contains(&id) || former.contains(&id);
    let against = match &claim.against {
        Some(Against::One(all)) if all == "all" && !is_known(all) => {
            let others = Vec::from_iter(present.iter().filter(|&&id| id != subject).map(|&id| id.to_owned()));
            (!others.is_empty()).then_some(Against::Several(others))
        }
        None if claim.compares() => {
            case.benchmark.plan.baseline.clone().filter(|id| id != subject && is_known(id)).map(Against::One)
        }
        _ => return Ok(()),
    };
    let remedy = match (&claim.subject, present.len()) {
        (Subject::Tool(_), 1) => {
            "With a single tool, use `at-least`, or compare models: give `model` in place of `tool`.".to_owned()
        }
        _ => format!("Name the other {noun} in `against`, or give the plan another `baseline`."),
    };
    claim.against = Some(against.ok_or_else(|| refuse(&format!("has no {noun} to compare with"), remedy))?);
    Ok(())
}

/// A tool or model that the claim names and the plan has lost, if there is one.
fn excluded(case: &Case<'_>, claim: &Claim) -> Resolved<Option<String>> {
    let compared = claim.ids().map(|id| (id, matches!(claim.subject, Subject::Model(_))));
    let (known, mut excluded) = ([ids(case, false), ids(case, true)], None);
    for (id, is_model) in compared.chain(claim.models.iter().flatten().map(|id| (id.as_str(), true))) {
        let [present, former] = &known[usize::from(is_model)];
        if present.contains(&id) {
            continue;
        } else if former.contains(&id) {
            excluded = Some(id.to_owned());
        } else if case.grid.plan.is_leaderboard() && !is_model && known[1][0].contains(&id) {
            return Err(refuse(
                &format!("takes the model `{id}` for a tool"),
                "To compare models, give `model` in place of `tool`.".to_owned(),
            ));
        } else {
            return Err(unknown(if is_model { "model" } else { "tool" }, id, present.clone()));
        }
    }
    Ok(excluded)
}

fn amount<'c>(case: &Case<'c>, name: &str) -> Resolved<&'c Amount> {
    let amounts = case.benchmark.amounts();
    match amounts.clone().find(|amount| amount.name == name) {
        None => Err(unknown("measure", name, amounts.map(|amount| &*amount.name).collect())),
        Some(amount) if amount.better == Better::Higher => Err(refuse(
            &format!("is for less {name}, of which more is better"),
            "Remove the claim, or the measure's `better`.".to_owned(),
        )),
        Some(amount) => Ok(amount),
    }
}

/// With gaps, a name that only the records give may be absent because those records are.
fn has_gaps(case: &Case<'_>) -> bool {
    case.grid.cells.iter().any(|cell| !cell.is_complete())
}

fn check_slice(case: &Case<'_>, claim: &Claim) -> Resolved<()> {
    let (Some((tag, value)), None) = (claim.slice.tagged(), case.grid.subset(&claim.slice)) else { return Ok(()) };
    let (planned, tags) = (&case.grid.plan.prompts, &case.grid.plan.tags);
    if !tags.iter().any(|known| known == tag) {
        let remedy =
            format!("{} A tag must be among the plan's `tags`.", suggest(tag, tags.iter().map(String::as_str)));
        return Err(refuse(&format!("names the unknown tag `{tag}`"), remedy));
    } else if case.benchmark.exclusions.iter().any(|exclusion| exclusion.slice.as_ref() == Some(&claim.slice)) {
        return Err(Stop::Blocked(format!("the {tag} {value} is excluded")));
    }
    Err(
        if planned
            .iter()
            .chain(case.benchmark.plan.prompts.iter().flatten())
            .any(|prompt| claim.slice.holds(&prompt.tags))
        {
            Stop::Blocked(format!("the {tag} {value} has no figures"))
        } else if has_gaps(case) && planned.iter().any(|prompt| prompt.tags.get(tag).is_none()) {
            Stop::OtherErrors
        } else {
            unknown(tag, value, case.grid.subsets_of(Some(tag)).iter().map(|subset| subset.slice.name()).collect())
        },
    )
}

/// The metric that `name` means. With no name it is the first, whose name is filled in.
fn score<'c>(case: &Case<'c>, name: &mut Option<String>) -> Resolved<&'c Metric> {
    let metrics = &case.grid.metrics;
    let first = metrics.first().ok_or_else(|| Stop::Blocked("there are no scores".to_owned()))?;
    let name = name.get_or_insert_with(|| first.name.clone());
    metrics
        .iter()
        .find(|metric| metric.name == *name)
        .ok_or_else(|| no_such_metric(case, name, metrics.iter().map(|metric| &*metric.name).collect()))
}

/// The same among the verdicts' preferences, where the default is the overall one.
fn preference(case: &Case<'_>, name: &mut Option<String>) -> Resolved<usize> {
    let names: Vec<&str> = case.counted.pairings.metrics.iter().map(String::as_str).collect();
    let default = names.get(case.counted.pairings.overall).copied();
    let name = name.get_or_insert_with(|| default.unwrap_or_default().to_owned());
    match names.iter().position(|known| known == name) {
        Some(index) => Ok(index),
        None if may_be_judged(case, name) => Err(Stop::Blocked(format!("there are no verdicts on {name}"))),
        None => Err(no_such_metric(case, name, names)),
    }
}

fn no_such_metric(case: &Case<'_>, name: &str, known: Vec<&str>) -> Stop {
    if has_gaps(case) && case.benchmark.metrics.is_none() { Stop::OtherErrors } else { unknown("metric", name, known) }
}

/// Whether verdicts that are still to come could state a preference on `name`.
fn may_be_judged(case: &Case<'_>, name: &str) -> bool {
    let none_yet = case.benchmark.metrics.is_none() && case.records.verdicts.metric.is_absent();
    case.benchmark.judge.preferences.is_none()
        && (none_yet || name == "overall" || case.grid.metrics.iter().any(|metric| metric.name == name))
}
