//! The tables about the judges.

use crate::gate::Report;
use crate::render::number::{self, NONE};
use crate::render::sheet::{Heading, Sheet};
use crate::render::view::View;
use crate::text::{count, list};

/// The rows of the table of disagreements.
const DISAGREEMENTS: usize = 30;

pub fn judging(report: &Report) -> Vec<Sheet> {
    vec![judges(report), progress(report), agreement(report), validation(report), disagreements(report)]
}

fn judges(report: &Report) -> Sheet {
    let share = |part: u64, whole: u64| (whole > 0).then(|| format!("{part} of {whole}"));
    let mut sheet = Sheet::of(&report.figures.judging.judges);
    sheet.views(|judge| View::default().with("model", &judge.model));
    sheet.column(Heading::model(), |judge| report.plan().model_label(&judge.model));
    sheet.column(Heading::words("Judge"), |judge| judge.judge.as_str());
    sheet.sparse(Heading::words("Version"), |judge| (!judge.versions.is_empty()).then(|| judge.versions.join(", ")));
    sheet.column(Heading::words("Counts"), |judge| if judge.counts { "yes" } else { "no" });
    sheet.sparse(Heading::number("Chose A"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.chose_a, it.verdicts))
    });
    sheet.sparse(Heading::number("Chose B"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.chose_b, it.verdicts))
    });
    sheet.sparse(Heading::number("Same in both orders"), |judge| {
        judge.position.as_ref().and_then(|it| share(it.consistent, it.both_orders))
    });
    sheet.sparse(Heading::number("Longer answer won"), |judge| {
        judge.length.as_ref().and_then(|it| share(it.longer_won, it.decided))
    });
    sheet.sparse(Heading::number("Length and score"), |judge| {
        Some(format!("r = {}", number::fixed(judge.length_correlation?.value, 2, &[])))
    });
    sheet.sparse(Heading::number("Overall is the mean"), |judge| {
        judge.overall_is_mean.and_then(|it| share(it.value, it.of))
    });
    let pairings = &report.counted.pairings;
    if let Some(name) = pairings.overall_name().filter(|_| pairings.metrics.len() > 1) {
        sheet.note(format!("The counts of verdicts are those on {name}."));
    }
    if let [headline, _, ..] = &report.grid().metrics[..]
        && report.figures.judging.judges.iter().any(|judge| judge.length_correlation.is_some())
    {
        sheet.note(format!("“Length and score” is for {}.", headline.name));
    }
    let settings = &report.benchmark.judge;
    for judge in
        report.figures.judging.judges.iter().filter(|it| it.counts && it.unversioned > 0 && it.versions.is_empty())
    {
        if let Some(pinned) = settings.version.as_ref().filter(|_| settings.verdicts_by.as_ref() != Some(&judge.judge))
        {
            sheet.note(format!(
                "The config pins {} to {pinned}, which records with no version do not bear out.",
                judge.judge
            ));
        }
    }
    sheet.finish()
}

fn agreement(report: &Report) -> Sheet {
    let mut sheet = Sheet::of(&report.figures.judging.agreement);
    sheet.column(Heading::model(), |row| report.plan().model_label(&row.model));
    sheet.column(Heading::name("Metric"), |row| row.metric.as_str());
    sheet.column(Heading::words("Of"), |row| row.of);
    sheet.column(Heading::words("Judges"), |row| list(&row.judges, 6));
    sheet.column(Heading::number("Rated by two or more"), |row| row.units.to_string());
    sheet.column(Heading::number("Krippendorff's alpha"), |row| {
        row.alpha.map_or(NONE.to_owned(), |alpha| number::fixed(alpha, 2, &[1.0]))
    });
    sheet.note("Alpha is 1 for full agreement and 0 for what chance would give.");
    sheet.finish()
}

/// Empty where one judge has judged everything.
fn progress(report: &Report) -> Sheet {
    let all = &report.figures.judging.judging_progress;
    let is_plain = all.iter().all(|row| row.judge == all[0].judge && row.failed + row.stale + row.not_judged == 0);
    let mut sheet = Sheet::of(if is_plain { &[][..] } else { all });
    sheet.column(Heading::model(), |row| report.plan().model_label(&row.model));
    sheet.column(Heading::words("Judge"), |row| row.judge.as_str());
    sheet.column(Heading::words("Of"), |row| row.of);
    sheet.column(Heading::number("Judged"), |row| row.judged.to_string());
    sheet.column(Heading::number("Failed"), |row| row.failed.to_string());
    sheet.column(Heading::number("Stale"), |row| row.stale.to_string());
    sheet.column(Heading::number("Not judged"), |row| row.not_judged.to_string());
    sheet.finish()
}

fn validation(report: &Report) -> Sheet {
    let mut sheet = Sheet::of(&report.figures.judging.validation);
    sheet.views(|row| View::default().with("model", &row.model).with("tool", &row.tool));
    sheet.column(Heading::model(), |row| report.plan().model_label(&row.model));
    sheet.column(Heading::words("Judge"), |row| row.judge.as_str());
    sheet.column(Heading::name("Metric"), |row| row.metric.as_str());
    sheet.column(Heading::words("Of"), |row| row.of);
    sheet.column(Heading::name("Tool"), |row| row.tool.as_deref().unwrap_or("all tools"));
    sheet.column(Heading::number("Same as the reference"), |row| format!("{} of {}", row.agreed, row.labels));
    sheet.column(Heading::number("Kappa"), |row| {
        row.kappa.map_or(NONE.to_owned(), |kappa| number::fixed(kappa, 2, &[1.0]))
    });
    sheet.sparse(Heading::number("Offset"), |row| {
        row.offset.map(|offset| format!("{}{}", if offset > 0.0 { "+" } else { "" }, number::fixed(offset, 2, &[0.0])))
    });
    sheet.note("The offset is the judge's score less the reference's. For verdicts, it is in the tool's win rate.");
    sheet.finish()
}

fn disagreements(report: &Report) -> Sheet {
    let (grid, all) = (report.grid(), &report.figures.judging.disagreements);
    let id = |cell: usize| &report.figures.cells[cell].id;
    let mut sheet = Sheet::of(all.iter().take(DISAGREEMENTS));
    sheet.views(|row| {
        let view = row.against.map_or(View::cell(id(row.cell)), |other| View::pair(id(row.cell), id(other)));
        view.with("prompt", &grid.plan.run_at(row.slot).0.id)
    });
    sheet.column(Heading::model(), |row| report.plan().model_label(&id(row.cell).model));
    sheet.column(Heading::name("Tool"), |row| id(row.cell).tool.as_str());
    sheet.sparse(Heading::name("Against"), |row| row.against.map(|other| id(other).tool.as_str()));
    sheet.column(Heading::name("Prompt"), |row| grid.plan.run_at(row.slot).0.id.as_str());
    sheet.column(Heading::name("Repeat"), |row| grid.plan.run_at(row.slot).1.to_string());
    sheet.column(Heading::name("Metric"), |row| row.metric.as_str());
    sheet.column(Heading::number("Judge"), |row| row.counted.as_str());
    sheet.column(Heading::number("Reference"), |row| row.reference.as_str());
    let total = count(all.len(), "disagreement");
    sheet.note(format!(
        "The widest come first, of {total} with the reference. The query \"disagreements\" lists them all."
    ));
    sheet.finish()
}
