//! Win rates between two builds.

use serde_json::{Value, json};

use super::{answers, config, verdict};
use crate::support::{Project, assert_near, merged, run};

#[test]
fn diff_tests_a_win_rate_and_takes_indeterminates_at_their_worst() {
    let built = |choice: &str, baseline: &str| {
        let verdicts = (1..=12).map(|prompt| verdict(prompt, "mcp", choice));
        let config = config(12, "").replace("baseline = 'web'", &format!("baseline = '{baseline}'"));
        let project = Project::with(&config, "", &[answers(12), verdicts.collect()].concat());
        project.build(0);
        project
    };
    let new = built("A", "web");
    let moved = |old: Project| {
        let old = old.path("reports");
        let ran = new.run(&["diff", old.to_str().unwrap(), "reports", "--format", "json"]).exits(0);
        let diff: Value = serde_json::from_str(&ran.stdout).unwrap();
        assert_eq!((&diff["win_rates"][0]["a"]["tool"], &diff["regression"]), (&json!("mcp"), &json!(false)));
        diff["win_rates"][0].clone()
    };
    for baseline in ["web", "mcp"] {
        let rate = moved(built("B", baseline));
        assert_eq!(json!([rate["old"], rate["new"], rate["change"]["established"]]), json!([0.0, 1.0, "better"]));
        // Twelve of twelve: the Clopper-Pearson bound, on a scale from -1 to 1.
        assert_near(&rate["change"]["low"], 2.0 * 0.025_f64.powf(1.0 / 12.0) - 1.0, 1e-9);
        // They may all have been wins already.
        let change = &moved(built("indeterminate", baseline))["change"];
        assert_eq!(json!([change["difference"], change["established"], change["high"]]), json!([0.5, null, 1.0]));
    }
    let unjudged =
        Project::with(&config(12, ""), "set = { score = 1, judge = 'k', judge_version = '7' }", &answers(12));
    unjudged.build(0);
    let other = unjudged.path("reports");
    new.run(&["diff", "reports", other.to_str().unwrap()]).says("only in the old build").says("judge_version of k");
    new.run(&["diff", other.to_str().unwrap(), "reports"]).says("only in the new build");
    let old = built("B", "web");
    new.run(&["diff", old.path("reports").to_str().unwrap(), "reports"])
        .says("1 win rate changed")
        .says("better, +100.0");
}

#[test]
fn changes_in_win_rate_are_adjusted_within_one_model() {
    let built = |a_wins_under: &str| {
        let mut records = Vec::new();
        for (model, prompt) in ["x", "y"].into_iter().flat_map(|model| (1..=12).map(move |prompt| (model, prompt))) {
            records.extend(["a", "b", "c"].map(|tool| run(tool, model, prompt, json!({}))));
            records.extend([("a", "b"), ("a", "c"), ("b", "c")].map(|(a, b)| {
                let choice = if model == a_wins_under && b == "b" { "A" } else { "B" };
                merged(verdict(prompt, a, choice), json!({"model": model, "b": b}))
            }));
        }
        let project = Project::with("", "", &records);
        project.build(0);
        project
    };
    let (old, new) = (built("neither"), built("x"));
    let ran = new.run(&["diff", old.path("reports").to_str().unwrap(), "reports", "--format", "json"]).exits(0);
    let diff: Value = serde_json::from_str(&ran.stdout).unwrap();
    // Twelve of twelve has a two-sided p of 2 / 2^12, and its model has three pairs.
    assert_near(&diff["win_rates"][0]["change"]["p_adjusted"], 3.0 * 2.0 / 4096.0, 1e-12);
    assert_eq!(diff["win_rates"][3]["change"]["difference"], 0.0);
}

#[test]
fn another_judge_of_the_verdicts_is_told() {
    let [old, new] = [("j", "B"), ("k", "A")].map(|(judge, choice)| {
        let verdicts = (1..=12).map(|prompt| merged(verdict(prompt, "mcp", choice), json!({"judge": judge})));
        let project = Project::with(&config(12, ""), "", &[answers(12), verdicts.collect()].concat());
        project.build(0);
        project
    });
    new.run(&["diff", old.path("reports").to_str().unwrap(), "reports"]).says("The judge changed too");
}
