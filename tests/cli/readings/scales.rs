//! Scores that may be on another scale than their metric's.

use serde_json::json;

use super::{DOUBTED, is_doubted, mean, with_csv, with_run};
use crate::support::{Project, plan, run};

#[test]
fn the_remedy_for_a_percentage_passes_other_scores_on() {
    let summary = with_run("", json!({"score": "80%"})).build(1);
    let remedy = summary.finding("invalid-record")["remedy"].as_str().unwrap();
    let line = &remedy[remedy.find("jq = ").unwrap()..];
    for (more, score) in
        [(json!({"score": "80%"}), 0.8), (json!({"score": 0.5}), 0.5), (json!({"status": "timeout"}), 0.0)]
    {
        assert_eq!(mean(&with_run(line, more).build(0)), Some(score));
    }
}

#[test]
fn halves_are_shares_beside_a_tool_that_gets_whole_points() {
    for (other, codes) in [(7.0, &["ambiguous-record"][..]), (7.5, &[])] {
        let both = |n: usize| {
            [("a", if n == 1 { 0.5 } else { 1.0 }), ("b", other)]
                .map(|(tool, score)| run(tool, "m", n, json!({"score": score})))
        };
        let config = plan(&["a", "b"], &["m"], 4, 1) + "[[metrics]]\nname = 'score'\nmax = 10\n";
        assert_eq!(Project::with(&config, "", &Vec::from_iter((1..=4).flat_map(both))).build(0).codes(), codes);
    }
}

#[test]
fn shares_in_a_part_of_a_cell_are_a_caution() {
    for (first, second, codes) in [
        ([71.5; 4], [0.7; 4], DOUBTED),
        ([0.51, 0.62, 70.0, 80.0], [0.7, 0.8, 60.0, 50.0], DOUBTED),
        ([0.51, 0.62, 70.5, 80.0], [0.7, 0.8, 60.0, 50.0], DOUBTED),
        ([0.51, 0.62, 7.5, 80.0], [0.7, 0.8, 60.0, 50.0], &[]),
    ] {
        let scores = first.into_iter().chain(second).enumerate();
        let runs = Vec::from_iter(
            scores.map(|(n, score)| run("t", "m", n % 4 + 1, json!({"repeat": n / 4 + 1, "score": score}))),
        );
        let config = plan(&["t"], &["m"], 4, 2) + "[[metrics]]\nname = 'score'\nmax = 100\n";
        assert_eq!(Project::with(&config, "", &runs).build(0).codes(), codes, "{first:?}");
    }
}

#[test]
fn a_rate_of_errors_is_not_better_when_higher_unsaid() {
    for (entry, codes) in [
        ("name = 'error_rate'", DOUBTED),
        ("name = 'error_rate'\nbetter = 'lower'", &[]),
        ("name = 'error_handling'", &[]),
        ("name = 'Toxicity %'", DOUBTED),
        ("name = 'toxicity'\nbetter = 'higher'", &[]),
    ] {
        let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\n" + entry + "\n";
        assert_eq!(Project::with(&config, "", &[run("t", "m", 1, json!({"score": 1}))]).build(0).codes(), codes);
    }
}

#[test]
fn a_score_that_is_mapped_from_a_fault_must_say_which_way_it_runs() {
    assert_eq!(with_csv("fields = { score = 'hallucinated' }", "hallucinated", "1").build(0).codes(), DOUBTED);
}

#[test]
fn a_flag_on_a_scale_of_points_is_a_caution() {
    for (score, most, doubted) in
        [(json!(true), 4, true), (json!("yes"), 4, true), (json!("1.00E+00"), 4, false), (json!(true), 1, false)]
    {
        let config = plan(&["t"], &["m"], 1, 1) + &format!("[[metrics]]\nname = 'quality'\nmax = {most}\n");
        let project = Project::with(&config, "", &[run("t", "m", 1, json!({"score": score}))]);
        assert_eq!(is_doubted(&project.build(0)), doubted, "{score}");
    }
}

#[test]
fn one_pass_on_a_scale_to_100_is_a_caution() {
    let runs = Vec::from_iter((1..=8).map(|n| run("t", "m", n, json!({"score": u8::from(n == 1)}))));
    for (most, doubted) in [(100, true), (10, false)] {
        let config = plan(&["t"], &["m"], 8, 1) + &format!("[[metrics]]\nname = 'quality'\nmax = {most}\n");
        assert_eq!(is_doubted(&Project::with(&config, "", &runs).build(0)), doubted);
    }
}

#[test]
fn a_fault_that_a_filter_copies_must_say_which_way_it_runs() {
    for (filter, doubted) in [
        (".score = .hallucinated", true),
        (". + {score: (.metrics.error_rate / 100)}", true),
        (".score = (.hallucinated | not)", false),
        (".score = .hallucinated | del(.metrics)", true),
        (".score = .metrics.error_rate | .score = 1 - .score", false),
        (".score = .metrics.error_rate | .score |= tonumber", true),
        (".score = .hallucinated | select(.warmup | not)", true),
        (".score = .hallucinated | .score |= if . then 0 else 1 end", false),
        (".score = .metrics.error_rate | .score |= . / 100", true),
        (".score = 1 - .metrics.error_rate", false),
    ] {
        let project =
            with_run(&format!("jq = '{filter}'"), json!({"hallucinated": true, "metrics": {"error_rate": 1}}));
        assert_eq!(is_doubted(&project.build(0)), doubted, "{filter}");
        project.append("bench-report.toml", "\n[[metrics]]\nname = 'score'\nbetter = 'lower'\n");
        assert!(!is_doubted(&project.build(0)));
    }
}

#[test]
fn a_mean_that_was_copied_to_every_run_is_a_caution() {
    for (score, last, codes) in [(0.8, 0.8, &["inconsistent-source"][..]), (0.8, 0.7, &[]), (0.5, 0.5, &[])] {
        let runs = (1..=10).map(|n| run("t", "m", n, json!({"score": if n == 10 { last } else { score }})));
        assert_eq!(Project::with(&plan(&["t"], &["m"], 10, 1), "", &Vec::from_iter(runs)).build(0).codes(), codes);
    }
}

#[test]
fn a_fault_may_be_named_above_its_score() {
    for (parent, doubted) in [("toxicity", true), ("accuracy", false)] {
        let source = format!("fields = {{ score = '{parent}.value' }}");
        assert_eq!(is_doubted(&with_run(&source, json!({parent: {"value": 1}})).build(0)), doubted);
    }
}
