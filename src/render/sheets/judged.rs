//! The tables about verdicts and judges.

use crate::figures::{Pairwise, Side};
use crate::gate::Report;
use crate::render::doc::{Sheet, Text};
use crate::render::number::{self, NONE, percent};
use crate::render::view::View;

/// A win rate is never shown without its four counts.
pub fn preferences(report: &Report, wanted: impl Fn(&Pairwise) -> bool) -> Option<Sheet> {
    let plan = report.plan();
    let rate = format!("Win rate ({} interval)", number::level(report.benchmark.confidence));
    let mut sheet = Sheet::new(
        7,
        [
            "Model",
            "Tool",
            "Against",
            "Judged on",
            "Category",
            &rate,
            "Preference",
            "Wins",
            "Losses",
            "Ties",
            "Indeterminate",
            "Forfeits",
        ],
    );
    for pairwise in report.figures.pairwise.iter().filter(|pairwise| wanted(pairwise)) {
        let labels = [
            plan.model_label(&pairwise.a.model),
            plan.tool_label(&pairwise.a.tool),
            plan.tool_label(&pairwise.b.tool),
            &pairwise.metric,
            pairwise.category.as_deref().unwrap_or(NONE),
        ];
        let rate = match &pairwise.estimate {
            Some(rate) => format!("{} ({} to {})", percent(rate.mean), percent(rate.low), percent(rate.high)),
            None => format!("incomplete: {} of {} pairs open", pairwise.gaps, pairwise.planned),
        };
        let preference = match (pairwise.favours, pairwise.estimate) {
            (Some(side), _) => {
                Text::strong(plan.tool_label(if side == Side::A { &pairwise.a.tool } else { &pairwise.b.tool }))
            }
            (None, Some(_)) => "not established".into(),
            (None, None) => NONE.into(),
        };
        let forfeits = pairwise.forfeits.wins + pairwise.forfeits.losses + pairwise.forfeits.ties;
        let counts = [pairwise.wins, pairwise.losses, pairwise.ties, pairwise.indeterminate, forfeits]
            .map(|count| Text::from(count.to_string()));
        let view = View::pair(&pairwise.a, &pairwise.b).with("metric", &pairwise.metric);
        sheet.views.push(view.category(pairwise.category.as_deref()));
        sheet.row(labels.map(Text::from).into_iter().chain([rate.into(), preference]).chain(counts));
    }
    for (header, outcome) in [("Wins", "win"), ("Losses", "loss"), ("Ties", "tie"), ("Indeterminate", "indeterminate")]
    {
        sheet.narrowing.push((header.to_owned(), View::default().verdict(outcome)));
    }
    sheet.narrowing.push(("Forfeits".to_owned(), View::default().outcome("failed")));
    sheet.note("A win rate counts a tie or an indeterminate as half a win; its interval takes an indeterminate as a loss at the lower end and a win at the upper.");
    if sheet.rows.iter().all(|row| row[11] == "0".into()) {
        sheet.remove_column(11);
    } else {
        sheet.note("Forfeits are the pairs, among those counted, that a failed run decided: the run that answered wins, and two failures tie.");
    }
    if sheet.rows.iter().all(|row| row[4] == NONE.into()) {
        sheet.remove_column(4);
    }
    (!sheet.rows.is_empty()).then_some(sheet)
}

pub fn judges(report: &Report) -> Option<Sheet> {
    let headers = [
        "Model",
        "Judge",
        "Version",
        "Counts",
        "Chose A",
        "Chose B",
        "Same in both orders",
        "Longer answer won",
        "Length and score",
        "Overall is the mean",
    ];
    let mut sheet = Sheet::new(4, headers);
    let share = |part: u64, whole: u64| (whole > 0).then(|| format!("{part} of {whole}"));
    for judge in &report.figures.judges {
        let position = judge.position.as_ref();
        let cells = [
            Some(report.plan().model_label(&judge.model).to_owned()),
            Some(judge.judge.clone()),
            (!judge.versions.is_empty()).then(|| judge.versions.join(", ")),
            Some(if judge.counts { "yes" } else { "no" }.to_owned()),
            position.and_then(|position| share(position.chose_a, position.verdicts)),
            position.and_then(|position| share(position.chose_b, position.verdicts)),
            position.and_then(|position| share(position.consistent, position.both_orders)),
            judge.length.as_ref().and_then(|length| share(length.longer_won, length.decided)),
            judge.length_correlation.map(|share| format!("r = {}", number::fixed(share.value, 2, &[]))),
            judge.overall_is_mean.and_then(|mean| share(mean.value, mean.of)),
        ];
        sheet.views.push(View::default().with("model", &judge.model));
        sheet.row(cells.map(|cell| cell.unwrap_or_else(|| NONE.to_owned())));
    }
    (!sheet.rows.is_empty()).then(|| sheet.without_empty(NONE))
}

pub fn agreement(report: &Report) -> Option<Sheet> {
    let mut sheet = Sheet::new(4, ["Model", "Metric", "Of", "Judges", "Rated by two or more", "Krippendorff's alpha"]);
    for agreement in &report.figures.agreement {
        sheet.row([
            report.plan().model_label(&agreement.model).to_owned(),
            agreement.metric.clone(),
            agreement.of.to_owned(),
            crate::text::list(&agreement.judges, 6),
            agreement.units.to_string(),
            agreement.alpha.map_or(NONE.to_owned(), |alpha| number::fixed(alpha, 2, &[1.0])),
        ]);
    }
    sheet.note("Alpha is 1 for full agreement and 0 for what chance would give.");
    (!sheet.rows.is_empty()).then_some(sheet)
}
