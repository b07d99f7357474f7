//! Runs that are averaged, or compared, were made under the same conditions.

use std::collections::{BTreeMap, BTreeSet};

use crate::count::CellRuns;
use crate::domain::{Field, Outcome, Rule};
use crate::figures::CellFigures;
use crate::finding::{Code, Collector, Notice, Scope};
use crate::gate::case::Case;
use crate::secret::excerpt;
use crate::text::list;

pub fn check(case: &Case<'_>, found: &mut Collector) {
    let declared = |field: Field| {
        case.benchmark
            .rules
            .iter()
            .any(|rule| Rule::ours(&rule.same).any(|it| it == field) && rule.tool.is_none() && rule.slice().is_all())
    };
    for (figures, cell) in case.figures.cells.iter().zip(&case.grid.cells) {
        within_cell(case, cell, figures, &declared, found);
    }
    let indexed: Vec<(usize, &CellRuns)> = case.grid.cells.iter().enumerate().collect();
    let single_tool = case.grid.plan.tools.len() == 1;
    for cells in indexed.chunk_by(|a, b| single_tool || a.1.model == b.1.model) {
        let scope = Scope::new(None, (!single_tool).then(|| case.grid.model(cells[0].1)), None, None);
        // A tool's own version and snapshot are never compared with another tool's.
        let own = |field: Field| {
            if single_tool {
                field == Field::ModelVersion
            } else {
                matches!(field, Field::ToolVersion | Field::SnapshotVersion)
            }
        };
        for field in Field::SETTINGS.into_iter().filter(|&field| !own(field)) {
            let values = cells.iter().filter_map(|&(index, cell)| {
                let values = case.figures.cells[index].setting(field)?.iter().map(|value| in_words(field, value));
                Some((name(case, cell), Vec::from_iter(values).join(" or ")))
            });
            if !declared(field)
                && let Some(cause) = differences(field.name(), values)
            {
                let notice = Notice::new(Code::SettingsDiffer, cause).about(scope.clone());
                found.add(Notice { by_design: field == Field::AvailableTools && !single_tool, ..notice });
            }
        }
        for rule in &case.benchmark.rules {
            for setting in rule.same.iter().filter(|name| !Field::named(name).is_some_and(own)) {
                same(case, rule, setting, cells, &scope, found);
            }
            rule.window_minutes.iter().for_each(|&minutes| window(case, rule, minutes, cells, found));
        }
    }
}

fn in_words(field: Field, value: &str) -> &str {
    if field.null_is_a_value() && value == "null" { "the provider's default" } else { value }
}

/// What tells the compared cells apart.
pub fn name<'c>(case: &'c Case<'_>, cell: &CellRuns) -> &'c str {
    if case.grid.plan.tools.len() == 1 { case.grid.model(cell) } else { case.grid.tool(cell) }
}

fn within_cell(
    case: &Case<'_>,
    cell: &CellRuns,
    figures: &CellFigures,
    declared: &dyn Fn(Field) -> bool,
    found: &mut Collector,
) {
    let (plan, runs) = (&case.grid.plan, &case.records.runs);
    for field in Field::SETTINGS {
        let Some(values) = figures.setting(field) else { continue };
        let (planned, is_version) = match field {
            Field::ToolVersion => (plan.tools[cell.tool].version.as_ref(), true),
            Field::ModelVersion => (plan.models[cell.model].version.as_ref(), true),
            _ => (None, false),
        };
        let shown = list(values.iter().map(|value| excerpt(in_words(field, value), 80)), 4);
        let cause = match planned {
            _ if values.len() > 1 => format!("`{}` varies within the cell ({shown})", field.name()),
            Some(planned) if *planned != values[0] => {
                format!("`{}` is {shown}, but the plan says {planned}", field.name())
            }
            _ => continue,
        };
        let notice = match field {
            _ if is_version => Notice::new(Code::MixedVersions, cause),
            _ if declared(field) => continue,
            _ => Notice::new(Code::SettingsDiffer, cause),
        };
        let mut recorded =
            cell.rows_where(Outcome::was_run).filter_map(|(_, row)| Some((row, runs.setting(row, field)?)));
        let first = recorded.next();
        let odd = recorded.find(|(_, value)| Some(*value) != first.map(|(_, value)| value)).or(first);
        let notice = odd.map_or(notice.clone(), |(row, _)| runs.keys.locate(notice, row, None));
        found.add(notice.about(Scope::cell(&figures.id.tool, &figures.id.model)));
    }
}

/// "`temperature` differs (0 for a and b; 1 for c)", if it does.
fn differences<'v>(setting: &str, values: impl Iterator<Item = (&'v str, String)>) -> Option<String> {
    let mut holders: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    values.for_each(|(holder, value)| holders.entry(value).or_default().push(holder));
    let shown = |value: &str| if value.is_empty() { "none".to_owned() } else { excerpt(value, 80) };
    let parts: Vec<String> =
        holders.iter().take(6).map(|(value, who)| format!("{} for {}", shown(value), list(who, 4))).collect();
    (holders.len() > 1).then(|| format!("`{setting}` differs ({})", parts.join("; ")))
}

/// The cells that a rule binds: all of them, or its tool and the baseline.
fn bound<'c>(
    case: &'c Case<'_>,
    rule: &'c Rule,
    cells: &'c [(usize, &'c CellRuns)],
) -> impl Iterator<Item = (usize, &'c CellRuns)> + Clone {
    let baseline = case.grid.plan.baseline;
    let binds = move |cell: &CellRuns| {
        rule.tool
            .as_deref()
            .is_none_or(|tool| tool == case.grid.tool(cell) || baseline.is_none_or(|index| index == cell.tool))
    };
    cells.iter().copied().filter(move |(_, cell)| binds(cell))
}

fn same(
    case: &Case<'_>,
    rule: &Rule,
    setting: &str,
    cells: &[(usize, &CellRuns)],
    scope: &Scope<'_>,
    found: &mut Collector,
) {
    let runs = &case.records.runs;
    let (field, own) = (Field::named(setting), runs.own.labels(setting));
    let setting = field.map_or(setting, |field| field.name());
    let (mut values, mut is_recorded) = (BTreeSet::new(), false);
    for (_, cell) in bound(case, rule, cells) {
        for (slot, row) in
            cell.rows_where(Outcome::was_run).filter(|&(slot, _)| rule.covers(case.grid.plan.run_at(slot).0))
        {
            // A rule is not met by leaving the field out, though a failure may not have learnt it.
            let value = match field {
                Some(field) => runs.setting(row, field).map(|value| in_words(field, value)),
                None => own.text(row),
            };
            is_recorded |= value.is_some();
            if value.is_some() || cell.outcomes[slot].is_answer() {
                values.insert((name(case, cell), value.unwrap_or("not recorded")));
            }
        }
    }
    let unproven = !values.is_empty() && !is_recorded;
    let notice = match differences(setting, values.into_iter().map(|(holder, value)| (holder, value.to_owned()))) {
        Some(cause) => Notice::new(Code::UnfairComparison, cause),
        None if unproven => {
            let notice =
                Notice::new(Code::UnfairComparison, format!("`{setting}` must be the same, but no run records it"));
            if field.is_some() { notice } else { notice.remedy(super::metadata::how_to_record(case, setting)) }
        }
        None => return,
    };
    found.add(notice.about(scope.clone()));
}

fn window(case: &Case<'_>, rule: &Rule, minutes: f64, cells: &[(usize, &CellRuns)], found: &mut Collector) {
    let (plan, runs) = (&case.grid.plan, &case.records.runs);
    let slots = cells.iter().max_by_key(|(_, cell)| cell.repeats).into_iter().flat_map(|(_, cell)| cell.all_slots());
    for slot in slots.filter(|&slot| rule.covers(plan.run_at(slot).0)) {
        let made = bound(case, rule, cells).filter(|(_, cell)| cell.outcomes.get(slot).is_some_and(|it| it.was_run()));
        let starts = made.filter_map(|(index, cell)| Some((runs.field(Field::StartedAt).int(cell.row(slot)?)?, index)));
        let Some(((first, early), (last, late))) = starts.clone().min().zip(starts.max()) else { continue };
        let apart = (last - first) as f64 / 60e6;
        if apart > minutes {
            let cause = format!(
                "it started more than {minutes} minutes after the same run of {}",
                name(case, &case.grid.cells[early])
            );
            found.add(case.at_run(
                Notice::new(Code::UnfairComparison, cause).detail(format!("{apart:.0} minutes after")),
                late,
                slot,
            ));
        }
    }
}
