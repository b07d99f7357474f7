//! Several judges that count together.

use serde_json::{Value, json};

use super::{QUALITY, answers, config, counts, judgment, verdict};
use crate::support::{Project, merged, plan, run};

const PANEL: &str = "[judge]\npanel = ['j', 'k', 'l']\n";

fn scored(own: Value, members: &[(&str, Value)]) -> Project {
    let judgments = members.iter().map(|(judge, more)| judgment("t", 1, merged(json!({"judge": judge}), more.clone())));
    let records = Vec::from_iter([run("t", "m", 1, own)].into_iter().chain(judgments));
    Project::with(&(plan(&["t"], &["m"], 1, 1) + QUALITY + PANEL), "", &records)
}

#[test]
fn the_median_counts_and_the_summary_names_the_members() {
    let score = |judge, score: u8| (judge, json!({"score": score}));
    let project = scored(json!({"judge": "l", "score": 0}), &[score("j", 4), score("k", 3), score("other", 0)]);
    assert_eq!(project.build(0).cell("t", "m")["metrics"]["quality"]["mean"], 3.0);
    assert!(project.read("reports/summary.md").contains("A panel of j, k and l. Its members differed on 1 of 1 run."));
    assert_eq!(project.query("SELECT judge FROM judgments").len(), 3);
}

#[test]
fn a_member_that_is_absent_failed_or_stale_leaves_the_run_unjudged() {
    for (third, state) in [
        (None, "not_judged"),
        (Some(json!({"score": 0, "error": "429"})), "failed"),
        (Some(json!({"score": 4, "completed_at": "2025-01-01"})), "stale"),
    ] {
        let members = [("j", json!({"score": 4})), ("k", json!({"score": 4}))];
        let members = Vec::from_iter(members.into_iter().chain(third.map(|more| ("l", more))));
        // Nor does the run's own score stand in for it.
        let summary = scored(json!({"score": 4, "started_at": "2026-01-01"}), &members).build(1);
        assert!(summary.finding("unjudged-run")["message"].as_str().unwrap().contains("for quality by l"), "{state}");
        let progress = summary.list("judging_progress");
        assert_eq!(json!([progress[0]["judged"], progress[2]["judged"], progress[2][state]]), json!([1, 0, 1]));
    }
}

#[test]
fn a_pair_goes_with_the_majority_and_is_otherwise_indeterminate() {
    let votes = [["A", "A", "A"], ["A", "B", "A"], ["B", "B", "tie"], ["A", "B", "tie"]];
    let verdicts = votes.iter().zip(1..).flat_map(|(votes, prompt)| {
        let vote =
            move |(choice, judge): (&&str, &str)| merged(verdict(prompt, "mcp", choice), json!({"judge": judge}));
        votes.iter().zip(["j", "k", "l"]).map(vote)
    });
    let mut records = [answers(4), verdicts.collect()].concat();
    let summary = Project::with(&config(4, PANEL), "", &records).build(0);
    assert_eq!(counts(&summary), json!([2, 1, 0, 1]));
    assert_eq!(summary.0["panel_splits"], json!([{"model": "m", "of": "verdicts", "judged": 4, "split": 3}]));
    records.remove(8);
    let summary = Project::with(&config(4, PANEL), "", &records).build(1);
    assert!(summary.finding("missing-verdict")["message"].as_str().unwrap().contains("by j against"));
}

#[test]
fn settings_that_contradict_each_other_are_refused() {
    for (settings, cause) in [
        ("panel = ['j']", "has one member"),
        ("panel = ['j', 'j']", "twice"),
        ("panel = ['j', 'k']\nname = 'j'", "`name` is about one judge"),
        ("panel = ['j', 'k']\nreference = 'k'", "never counts"),
        ("min_agreement = 0.6", "needs a `reference`"),
        ("reference = 'gold'\nmin_agreement = 60", "from 0 to 1"),
        ("template = 'absent.md'", "absent.md"),
    ] {
        Project::with(&config(1, &format!("[judge]\n{settings}")), "", &answers(1))
            .run(&["build"])
            .exits(2)
            .says(cause);
    }
}

#[test]
fn a_pinned_version_that_records_do_not_state_is_disclosed() {
    let with = |first: Value| {
        let judgments =
            [judgment("web", 1, json!({"score": 1, "judge_version": first})), judgment("mcp", 1, json!({"score": 1}))];
        Project::with(&config(1, "[judge]\nversion = 'v7'"), "", &[answers(1), judgments.to_vec()].concat())
    };
    let none = with(Value::Null);
    none.run(&["build"]).exits(0).says("pinned to v7, but none of its records states a version");
    assert!(none.read("reports/report.md").contains("The config pins j to v7"));
    let own = Vec::from_iter(answers(1).into_iter().map(|run| merged(run, json!({"score": 1}))));
    Project::with(&config(1, "[judge]\nversion = 'v7'"), "", &own).run(&["build"]).exits(0).says("pinned to v7");
    let some = with(json!("v7"));
    assert_eq!(some.build(0).codes(), ["judge-unverified"]);
    assert!(some.read("reports/summary.md").contains("no version is stated in 1 of its records"));
}

#[test]
fn two_members_that_never_differ_are_doubted_unless_nearly_every_mark_is_the_same() {
    type Score = fn(usize) -> usize;
    let cases: [([Score; 2], bool); 3] = [
        ([|n| n % 5, |n| n % 5], true),
        ([|n| n % 5, |n| (n % 5).max(1)], false),
        ([|n| n.min(4), |n| n.min(4)], false),
    ];
    for ([j, k], is_doubted) in cases {
        let records = Vec::from_iter((1..=30).flat_map(|n| {
            let marks = [("j", j(n)), ("k", k(n)), ("l", j(n).min(3))];
            let marks = marks.map(|(judge, score)| judgment("t", n, json!({"judge": judge, "score": score})));
            marks.into_iter().chain([run("t", "m", n, json!({"status": "ok"}))])
        }));
        let project = Project::with(&(plan(&["t"], &["m"], 30, 1) + QUALITY + PANEL), "", &records);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("judges j and k never differ"), is_doubted);
    }
}

#[test]
fn a_panel_of_one_model_says_so() {
    for (third, is_said) in [("plover", true), ("wren", false)] {
        let by = |judge, model: &str| (judge, json!({"score": 4, "judge_model": model}));
        let project = scored(json!({}), &[by("j", "plover"), by("k", "plover"), by("l", third)]);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("all name the one model plover"), is_said);
    }
}

#[test]
fn a_member_that_gives_shares_is_not_hidden_by_the_median() {
    let given = |n| {
        [("a", 3.0), ("b", 2.0), ("c", 0.75)]
            .map(|(judge, score)| judgment("web", n, json!({"judge": judge, "score": score})))
    };
    let records =
        Vec::from_iter((1..=4).flat_map(given).chain((1..=4).map(|n| crate::support::run("web", "m", n, json!({})))));
    let config = crate::support::plan(&["web"], &["m"], 4, 1) + super::QUALITY + "[judge]\npanel = ['a', 'b', 'c']\n";
    let summary = Project::with(&config, "", &records).build(0);
    assert!(summary.finding("ambiguous-record")["message"].as_str().unwrap().contains("the judge c"));
}
