//! Finds records that each compare two answers, as in `{"model_a": "x", "model_b": "y", "winner": "model_a"}`.

use super::identity;
use super::mapping::{Mapping, all_quoted, candidates, is_own, named, quoted};
use super::sample::{Sample, SampledField, jq_key, jq_text};
use super::unmapped::may_mark_failures;
use crate::domain::Field;
use crate::input::Found;
use crate::secret::excerpt;
use crate::text::loose;

const SIDES: [&str; 9] = ["model", "tool", "lane", "system", "agent", "variant", "generator", "arm", ""];
/// The model of sides that are models themselves.
const AS_LISTED: &str = "as listed";
const ANSWERS: [&str; 4] = ["answer", "output", "response", "completion"];
const TIES: [&str; 6] = ["tie", "tiebothbad", "draw", "equal", "same", "both"];

pub fn is_winner(column: &SampledField) -> bool {
    let name = column.name();
    column.of_record && (name.ends_with("winner") || ["preference", "preferred"].contains(&name.as_str()))
}

/// What `find` gives for two names that are one of `stems` with `a` and `b`, or with `1` and `2`.
fn pair<T>(stems: &[&str], find: impl Fn(String) -> Option<T>) -> Option<[T; 2]> {
    let both = |stem: &str, (a, b): (&str, &str)| Some([find(format!("{stem}{a}"))?, find(format!("{stem}{b}"))?]);
    stems.iter().find_map(|stem| [("a", "b"), ("1", "2")].into_iter().find_map(|ends| both(stem, ends)))
}

/// The paths of such a pair. One that is still empty, as `error_a` is until a run fails, counts too.
fn paths_of_both(sample: &Sample, stems: &[&str]) -> Option<[String; 2]> {
    let path = |name: String| {
        let filled = named(sample, &[&name]).first().map(|column| column.jq());
        filled.or_else(|| sample.blank.iter().find(|key| loose(key) == name).map(|key| jq_key(key)))
    };
    pair(stems, path)
}

/// The columns that name the two sides, unless the records are verdicts in our own form.
fn sides(sample: &Sample) -> Option<[&SampledField; 2]> {
    let is_ours = |column: &&SampledField| column.values.iter().any(|value| loose(value) == "pairwise");
    let is_theirs = sample.columns.iter().any(is_winner) && !candidates(sample, Field::Type).iter().any(is_ours);
    pair(&SIDES, |name| named(sample, &[&name]).first().copied()).filter(|_| is_theirs)
}

pub fn holds_battles(file: &Found) -> bool {
    sides(&Sample::read(std::slice::from_ref(file))).is_some()
}

/// Takes the files of such records out of `files`, if the others hold the runs.
pub fn set_apart(files: &mut Vec<Found>, sample: &Sample) -> Vec<Found> {
    let Some([a, _]) = sides(sample) else { return Vec::new() };
    let mut compares = vec![None; files.len()];
    for (row, &file) in sample.files.iter().enumerate() {
        compares[file] = compares[file].max(Some(a.value(row).is_some()));
    }
    let has_runs = compares.contains(&Some(false));
    let mut compares = compares.into_iter();
    files.extract_if(.., |_| has_runs && compares.next() == Some(Some(true))).collect()
}

/// The one model of the `runs`, if they have one. Where the `verdicts` compare their models, those become the tools.
pub fn model_of_runs<'t>(runs: &'t Sample, verdicts: &Sample, mapping: &mut Mapping) -> Option<&'t str> {
    let set = |wanted: Field| mapping.set.iter().find(|(field, _)| *field == wanted).map(|(_, value)| *value);
    let Some(&models) = candidates(runs, Field::Model).first().filter(|_| set(Field::Model).is_none()) else {
        return set(Field::Model);
    };
    if set(Field::Tool).is_some() && sides(verdicts)?[0].values.iter().all(|side| models.values.contains(side)) {
        mapping.set.retain(|(field, _)| *field != Field::Tool);
        mapping.fields.retain(|(ours, _)| ours != Field::Model.name());
        mapping.guesses.retain(|(ours, _)| ![Field::Tool.name(), Field::Model.name()].contains(ours));
        mapping.guess(Field::Tool, &[models], quoted(models));
        mapping.jq.push(format!(".tool = {} | .model = {}", models.jq(), jq_text(AS_LISTED)));
        return Some(AS_LISTED);
    }
    (models.values.len() == 1).then(|| &*models.values[0])
}

/// Where the runs of such records are.
#[derive(Clone, Copy)]
pub enum Sides<'t> {
    /// Each record gives its two.
    Within,
    /// In other files. If they are all of one model, this is it.
    Apart(Option<&'t str>),
}

/// Whether these are such records. If so, `mapping` gives each one's verdicts, and its runs if they are within.
pub fn guess(sample: &Sample, runs: Sides<'_>, mapping: &mut Mapping) -> bool {
    let winners: Vec<&SampledField> = sample.columns.iter().filter(|column| is_winner(column)).collect();
    let (Some([a, b]), Some(prompt), Some(first)) = (sides(sample), identity::prompt(sample), winners.first()) else {
        return false;
    };
    let turn = named(sample, &["turn"]).into_iter().find(|turn| turn.values.len() > 1);
    let id = turn.map_or_else(|| prompt.jq(), |turn| format!("\"\\({})/\\({})\"", prompt.jq(), turn.jq()));
    let mut run = vec![format!("prompt_id: {id}")];
    if let Some(turn) = turn {
        run.push(format!("conversation: {}", prompt.jq()));
        let guess = format!("each {} of a {} counts as a prompt of its own", quoted(turn), quoted(prompt));
        mapping.unsure(&[], guess, "To count conversations, add `[statistics]` with `cluster = \"conversation\"`.");
    }
    for field in [Field::Model, Field::Repeat, Field::Category] {
        let column = candidates(sample, field).into_iter().find(|it| it.keys.len() == 1 && !it.is(a) && !it.is(b));
        match (column, field, runs) {
            (Some(column), ..) => run.push(format!("{}: {}", field.name(), column.jq())),
            (None, Field::Model, Sides::Within) => mapping.set.push((field, AS_LISTED)),
            (None, Field::Model, Sides::Apart(Some(model))) => run.push(format!("model: {}", jq_text(model))),
            _ => {}
        }
    }
    let has_runs = matches!(runs, Sides::Within);
    for field in [Field::PromptText, Field::ModelVersion].into_iter().filter(|_| has_runs) {
        let column = sample.columns.iter().find(|column| is_own(field, column));
        run.extend(column.map(|column| format!("{}: {}", field.name(), column.jq())));
    }
    let repeats = candidates(sample, Field::Repeat).into_iter().find(|it| it.keys.len() == 1);
    if has_runs
        && repeats.is_some_and(|column| column.values.iter().any(|it| it.parse::<std::num::NonZeroU32>().is_err()))
    {
        mapping.keys.push(("number_repeats", true.into()));
    }
    let judge = named(sample, &["judge", "judgemodel", "grader", "annotator"]);
    let judge = judge.first().map(|judge| format!(", judge: ({} | tostring)", judge.jq())).unwrap_or_default();
    let of_sides = [("output", &ANSWERS[..]), ("status", &["status"]), ("error", &["error"])];
    let of_sides = Vec::from_iter(
        of_sides
            .into_iter()
            .filter(|_| has_runs)
            .filter_map(|(field, stems)| Some((field, paths_of_both(sample, stems)?))),
    );
    // All else stays with the verdict. So a failure of the whole battle is the judge's, and harms neither side.
    let taken =
        Vec::from_iter(of_sides.iter().flat_map(|(_, paths)| paths.clone()).chain(winners.iter().map(|it| it.jq())));
    let rest = format!("del({})", taken.join(", "));
    let mut records: Vec<String> = Vec::new();
    for (place, side) in [a, b].into_iter().enumerate().filter(|_| has_runs) {
        let own = String::from_iter(of_sides.iter().map(|(field, paths)| format!(", {field}: {}", paths[place])));
        records.push(format!("$run + {{tool: {}{own}}}", side.jq()));
    }
    // As MT-Bench writes them, a second game shows the answers the other way round.
    let second = winners.get(1).filter(|second| first.name() == "g1winner" && second.name() == "g2winner");
    for (winner, shown) in [(first, [a, b])].into_iter().chain(second.map(|second| (second, [b, a]))) {
        let [left, right] = shown.map(SampledField::jq);
        let preference = preference(winner, [a, b], shown);
        let why = winner
            .name()
            .strip_suffix("winner")
            .and_then(|game| named(sample, &[&format!("{game}judgment")]).first().copied());
        let why = why.filter(|_| second.is_some()).map(|why| format!(", rationale: {}", why.jq())).unwrap_or_default();
        records.push(format!(
            "{rest} + $run\n  + {{type: \"pairwise\"{judge}{why}, a: {left}, b: {right},\n    preferences: {{overall: ({preference})}}}}"
        ));
    }
    mapping.jq.push(format!("{{{}}} as $run\n| {}", run.join(", "), records.join(",\n  ")));
    for row in 0..sample.files.len() {
        if let Some((a, b)) = a.value(row).zip(b.value(row)).filter(|(a, b)| a != b) {
            mapping.pairs.insert([a.min(b).to_owned(), a.max(b).to_owned()]);
        }
    }
    if has_runs {
        mapping.guess(Field::Tool, &[a, b], all_quoted(&[a, b]));
        let id = Vec::from_iter([prompt].into_iter().chain(turn));
        mapping.guess(Field::PromptId, &id, all_quoted(&id));
    }
    let used = &winners[..1 + usize::from(second.is_some())];
    mapping.guesses.push(("verdicts", all_quoted(used)));
    let is_read = |column: &SampledField| {
        taken.contains(&column.jq())
            || [Field::JudgeError, Field::Error, Field::Status].into_iter().any(|it| is_own(it, column))
    };
    let dropped =
        Vec::from_iter(sample.columns.iter().filter(|it| it.of_record && may_mark_failures(it) && !is_read(it)));
    if !dropped.is_empty() {
        let guess = format!("neither a side nor the judge failed because of what is in {}", all_quoted(&dropped));
        mapping.unsure(&[], guess, "If one did, give the run a `status`, or the verdict a `judge_error`, in `jq`.");
    }
    let is_numbered = first.values.iter().any(|value| value.parse::<f64>().is_ok());
    if winners.len() > 1 || is_numbered {
        let guess =
            format!("in {}, the first side is always {}, however the answers were shown", all_quoted(used), quoted(a));
        mapping.unsure(&[], guess, "If it is not, change `preferences` in `jq`.");
    }
    // As where the tools are called A and B, and were shown in both orders.
    let reads_two_ways =
        |value: &&String| place(value, first, [a, b], [a, b]).is_some_and(|place| [b, a][place].values.contains(value));
    if let Some(value) = first.values.iter().find(reads_two_ways) {
        let guess = format!("{} in {} is the tool of that name, and not a place", excerpt(value, 60), quoted(first));
        let advice = format!(
            "If it is a place, take the comparisons with {} and {} out of `preferences` in `jq`.",
            a.jq(),
            b.jq()
        );
        mapping.unsure(&[], guess, &advice);
    }
    true
}

/// The place at which a `value` of the `winner` says that it was `shown`, if it is a word or a number for one.
fn place(value: &str, winner: &SampledField, sides: [&SampledField; 2], shown: [&SampledField; 2]) -> Option<usize> {
    // Beside a negative number, 1 and 2 may be margins, or -1 no verdict.
    let is_signed = || winner.values.iter().any(|it| it.parse::<f64>().is_ok_and(|it| it < 0.0));
    if value.parse::<f64>().is_ok() && is_signed() {
        return None;
    }
    let word = loose(value);
    shown.iter().position(|side| {
        let marks = if side.is(sides[0]) { ["a", "1"] } else { ["b", "2"] };
        word == side.name()
            || marks.iter().any(|mark| word == *mark || ANSWERS.iter().any(|it| word == format!("{it}{mark}")))
    })
}

/// The filter for the place at which the winner was `shown`. A word that is not known is kept, to be refused.
fn preference(winner: &SampledField, sides: [&SampledField; 2], shown: [&SampledField; 2]) -> String {
    let entry = |value: &String| {
        let place = place(value, winner, sides, shown).map(|place| ["A", "B"][place]);
        Some(format!("{}: \"{}\"", jq_text(value), place.or(TIES.contains(&&*loose(value)).then_some("tie"))?))
    };
    let words = Vec::from_iter(winner.values.iter().filter_map(entry)).join(", ");
    // First as text, since a table's 4.1 and 4.10 are one number.
    let ([a, b], winner) = (shown.map(SampledField::jq), winner.jq());
    format!(
        "({winner} | tostring) as $won | if $won == ({a} | tostring) then \"A\" elif $won == ({b} | tostring) then \"B\"\n      elif {winner} == {a} then \"A\" elif {winner} == {b} then \"B\" else {{{words}}}[$won] // {winner} end"
    )
}
