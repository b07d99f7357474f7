//! What a reader must be told about a log, such as each reason why our figure is not Inspect's.

use super::tally::Census;
use crate::input::harness::sent;
use crate::input::harness::values::plain;
use crate::json::Json;

pub fn of_runs(tally: &Census) -> impl Iterator<Item = (String, Option<usize>)> {
    let notes = [
        (
            "ended in an error. Inspect leaves such runs out of its figures; here they count as failures.",
            tally.errors - tally.scored_errors,
        ),
        (
            "ended in an error. Inspect counts such runs at their score; here they count as failures.",
            tally.scored_errors,
        ),
        ("hit the time limit. Inspect counts such runs at their score; here they count as failures.", tally.timeouts),
        ("could not be graded, because a scorer failed. That is no failure of the tool.", tally.ungraded),
        ("had a score excluded in Inspect. Such runs are unjudged, unless their prompt is excluded.", tally.excluded),
        ("came from a cache, wholly or in part, and so gave no latency.", tally.cached),
    ];
    notes.into_iter().map(|(note, runs)| (note.to_owned(), Some(runs)))
}

pub fn exceptions(tally: &Census) -> Vec<(String, Option<usize>)> {
    let if_most = |runs: usize| if 2 * runs > tally.finished { runs } else { 0 };
    let notes = [
        (
            "hit a limit other than time, such as on tokens or messages. Such runs keep their score, as in Inspect.",
            tally.limited,
        ),
        ("failed at first. Inspect retried, and the last attempt counts.", tally.retried),
        ("had a score edited afterwards. The edited score counts, as in Inspect.", tally.edited),
        ("also called another model while solving. Its tokens and cost are counted too.", tally.helped),
        (
            "called another model, and never the one that the log names. Its tokens and cost are counted.",
            tally.replaced,
        ),
        (
            "had the model's reply filtered, or cut off before any answer. Such runs keep their score, as in Inspect.",
            tally.cut_off,
        ),
        ("had no answer, since the solver called no model. Such runs keep their score, as in Inspect.", tally.unasked),
        ("had an empty reply. Such runs keep their score, as in Inspect.", tally.blank),
        ("had an empty target, which any answer matches. Such runs pass, as in Inspect.", tally.untargeted),
        ("reached the limit on output tokens in mid-reply, and earned nothing.", tally.unfinished),
        ("ended on a call to a tool, with no answer. Such runs keep their score, as in Inspect.", tally.calling),
        ("had the result of every call cut short by `max_tool_output`, as most did.", if_most(tally.truncated)),
        (
            "had a reply in which the scorer found no answer, as most did. Such runs keep their score, as in Inspect.",
            if_most(tally.unparsed),
        ),
    ];
    let notes = notes.into_iter().map(|(note, runs)| (note.to_owned(), Some(runs)));
    notes.chain([sent::note(tally.sent.unasked())]).collect()
}

pub fn of_part(asked: &str, size: &str) -> String {
    format!("Inspect was run on {asked} of the task's {size} samples.")
}

pub fn of_task(header: &Json<'_>, repeats: usize, cluster: Option<&str>) -> Vec<String> {
    let mut notes = Vec::new();
    if let Some(reducer) = reducer(header, repeats) {
        notes
            .push(format!("Inspect reduced epochs with {reducer}; here they are averaged, so the figures can differ."));
    }
    for theirs in header.at("results.scores").items() {
        let own = theirs.at("metrics.stderr.params.cluster").as_str();
        if let Some((own, used)) = own.zip(cluster).filter(|(own, used)| own != used) {
            notes.push(format!(
                "Inspect clusters {} by `{own}`; here every score is clustered by `{used}`.",
                name(theirs)
            ));
        }
    }
    notes
}

/// Inspect's figures that are not the mean, where no other note says why.
pub fn of_figures(header: &Json<'_>, tally: &Census, asked: usize, repeats: usize) -> Vec<String> {
    if reducer(header, repeats).is_some() || tally.errors > 0 || tally.finished != asked.saturating_mul(repeats) {
        return Vec::new();
    }
    let headline = header.at("results.headline");
    let differing = |theirs: &Json<'_>| {
        let name = name(theirs);
        let ours = tally.metrics.iter().find(|ours| ours.name == name && ours.count == tally.finished)?;
        let leads = headline.at("scorer") == theirs.at("scorer") && headline.at("score") == theirs.at("name");
        let is_spread = |key: &str| ["stderr", "std", "var"].iter().any(|it| key.ends_with(it));
        let own =
            Vec::from_iter(theirs.at("metrics").entries().iter().map(|(key, _)| &**key).filter(|key| !is_spread(key)));
        // `all` is what `grouped()` calls its overall figure.
        let mut keys = headline
            .at("metric")
            .as_str()
            .filter(|key| leads && !is_spread(key))
            .into_iter()
            .chain(["accuracy", "mean", "all"])
            .chain(own.first().copied().filter(|_| own.len() == 1));
        let stated = keys.find_map(|key| theirs.at("metrics").get(key)?.at("value").as_f64())?;
        ((ours.sum / ours.count as f64 - stated).abs() > 1e-6).then(|| {
            format!("Inspect's own figure for {name} is {stated:.3}. The mean of the log's samples is given here.")
        })
    };
    header.at("results.scores").items().iter().filter_map(differing).collect()
}

fn reducer(header: &Json<'_>, repeats: usize) -> Option<String> {
    header.at("eval.config.epochs_reducer").items().iter().map(plain).find(|name| name != "mean" && repeats > 1)
}

/// Our name for one of `results.scores`.
fn name(theirs: &Json<'_>) -> String {
    let (scorer, key) = (plain(theirs.at("scorer").or(theirs.at("name"))), plain(theirs.at("name")));
    if scorer == key { key } else { format!("{scorer}/{key}") }
}
