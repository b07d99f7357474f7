//! Values that look like measurements, where the records show that they may be none.

use serde_json::{Value, json};

use crate::support::{Project, assert_near, merged, plan, run};

/// Thirty prompts, on which `a` takes a tenth of the time of `b`, with a claim that it is faster.
fn faster(source: &str, more: impl Fn(&str, usize) -> Value) -> Project {
    let timed = |tool, prompt: usize, ms: usize| {
        let record = json!({"score": 1, "latency_ms": ms + prompt, "tool_version": "1"});
        run(tool, "m", prompt, merged(record, more(tool, prompt)))
    };
    let records = Vec::from_iter((1..=30).flat_map(|prompt| [timed("a", prompt, 100), timed("b", prompt, 1000)]));
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'a'\nagainst = 'b'";
    let config = format!("methodology = 'M.md'\n{}\n{claim}", plan(&["a", "b"], &["m"], 30, 1));
    let project = Project::with(&config, source, &records);
    project.write("M.md", "How it was run.");
    project
}

#[test]
fn a_cache_hit_under_another_name_supports_no_claim_until_the_source_says_what_it_is() {
    for (key, hit) in [("cache_hit", json!(true)), ("fromCache", json!(1)), ("cache_status", json!("HIT"))] {
        let more = |tool: &str, _| if tool == "a" { json!({key: hit}) } else { json!({}) };
        let advice = faster("", more).build(1).finding("ambiguous-record")["remedy"].as_str().unwrap().to_owned();
        let (replayed, own) = advice.split_once("replayed: ").unwrap().1.split_once(" If it was not: ").unwrap();
        faster(replayed, more).run(&["build"]).exits(1).says("came from a cache");
        assert_eq!(faster(own, more).build(0).codes(), [""; 0]);
    }
    assert_eq!(faster("", |_, _| json!({"cache_hit": false, "use_cache": true})).build(0).codes(), [""; 0]);
}

#[test]
fn a_flag_from_its_opposite_supports_no_claim() {
    for (field, key) in [("cold", "warm"), ("cached", "Cache Miss")] {
        let fields = format!("fields = {{ {field} = '{key}' }}\n");
        let more = |_: &str, _| json!({key: field == "cached"});
        let summary = faster(&fields, more).build(1);
        let advice = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let turning = advice.split_once("source: ").unwrap().1.split_once(" If the name").unwrap().0;
        let turned = faster(&(fields + turning), more);
        assert_eq!(turned.build(0).codes(), [""; 0]);
        let flags = turned.run(&["query", &format!("SELECT DISTINCT {field} FROM runs"), "--format", "csv"]);
        assert_eq!(flags.stdout, format!("{field}\n{}\n", field == "cold"));
    }
}

#[test]
fn ids_that_end_in_their_trial_are_doubted() {
    let codes = |id: fn(usize, usize) -> String, source: &str| {
        let row = |n: usize| run("t", "m", 1, json!({"prompt_id": id(n / 2, n % 2), "trial": n % 2, "score": 1}));
        let summary = Project::with("", source, &Vec::from_iter((0..6).map(row))).build(0);
        summary.codes().contains(&"ambiguous-record")
    };
    assert!(codes(|task, trial| format!("q{task}-r{trial}"), ""));
    assert!(!codes(|task, trial| format!("q{task}-r{trial}"), "jq = 'del(.trial)'"));
    assert!(!codes(|task, trial| format!("q{}", task * 2 + trial), ""));
}

#[test]
fn a_zero_that_says_it_is_not_yet_graded_is_no_score() {
    let project = |more: Value, source: &str| {
        Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, merged(json!({"score": 0}), more))])
    };
    for due in [
        json!({"graded": false}),
        json!({"isScored": "no"}),
        json!({"requires_manual_scoring": true}),
        json!({"grading": {"pending": true}}),
    ] {
        let summary = project(due.clone(), "").build(1);
        let advice = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = advice.split_once("If it says so: ").unwrap().1.split_once(" If it does not").unwrap().0;
        assert!(project(due, line).build(1).codes().contains(&"unjudged-run"), "{line}");
    }
    for done in [
        json!({"graded": true, "needs_grading": false}),
        json!({"human_graded": false, "requires_search": true}),
        json!({"judged": false, "score": 1}),
        json!({"eval": {"requires_citation": true}, "requires_judge": true}),
    ] {
        assert_eq!(project(done, "").build(0).codes(), [""; 0]);
    }
}

#[test]
fn shares_on_a_wide_scale_are_a_caution() {
    for (max, scores, is_caution) in [
        (100, [0.82, 0.94, 0.0, 1.0, 0.5], true),
        (100, [1.0, 1.0, 0.0, 1.0, 1.0], true),
        (10, [0.82, 0.94, 0.0, 1.0, 0.5], true),
        (10, [1.0, 1.0, 0.0, 1.0, 0.5], true),
        (10, [1.0, 1.0, 0.0, 1.0, 1.0], false),
        (100, [0.82, 0.94, 0.0, 1.0, 40.0], false),
        (100, [0.0; 5], false),
    ] {
        let records = Vec::from_iter((1..).zip(scores).map(|(prompt, it)| run("t", "m", prompt, json!({"score": it}))));
        let config = format!("{}\n[[metrics]]\nname = 'q'\nmax = {max}", plan(&["t"], &["m"], 5, 1));
        let summary = Project::with(&config, "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_caution, "{max} {scores:?}");
    }
}

#[test]
fn a_copy_of_which_only_some_runs_were_made_again_is_a_caution() {
    for (copied, is_caution) in [(27, true), (12, true), (3, false)] {
        let more = |tool: &str, prompt: usize| match tool == "a" && prompt <= copied {
            true => json!({"latency_ms": 1000 + prompt}),
            false => json!({}),
        };
        let project = faster("", more);
        project.run(&["build"]);
        assert_eq!(project.summary("reports").codes().contains(&"copied-repeat"), is_caution, "{copied}");
    }
}

#[test]
fn calls_with_arrows_between_are_counted_each() {
    let records = [run("t", "m", 1, json!({"score": 1, "tool_calls": "search -> fetch → fetch"}))];
    let project = Project::with(&plan(&["t"], &["m"], 1, 1), "", &records);
    assert_near(&project.build(0).cell("t", "m")["measures"]["calls"]["mean"], 3.0, 1e-9);
}

#[test]
fn a_timeout_that_is_recorded_as_free_supports_no_claim_of_a_lower_cost() {
    for (status, exit) in [("timeout", 1), ("crash", 1), ("error", 0)] {
        let project = faster("", |tool, prompt| match (tool, prompt) {
            ("a", 1) => json!({"status": status, "score": null, "cost_usd": 0}),
            _ => json!({"cost_usd": if tool == "a" { 1 } else { 2 }}),
        });
        project.edit("bench-report.toml", "kind = 'faster'", "kind = 'less'\nmeasure = 'cost_usd'");
        let ran = project.run(&["build"]).exits(exit);
        assert_eq!((ran.stdout + &ran.stderr).contains("unfinished runs"), exit == 1, "{status}");
    }
}

#[test]
fn a_latency_that_is_mapped_against_its_name_supports_no_claim() {
    let more = |tool: &str, _| json!({"elapsed_seconds": if tool == "a" { 2 } else { 20 }, "latency_ms": null});
    faster("fields = { latency_ms = 'elapsed_seconds' }", more).run(&["build"]).exits(1).says("in another unit");
    let summary = faster("fields = { latency_s = 'elapsed_seconds' }", more).build(0);
    assert_near(&summary.cell("a", "m")["latency_ms"]["median"], 2000.0, 0.0);
}

#[test]
fn points_out_of_another_maximum_are_a_caution_until_they_are_on_one_scale() {
    for (fields, four_of_five) in [
        ("", json!({"score": 4, "max_score": 5})),
        ("fields = { score = 'points' }", json!({"points": 4, "max_score": 5})),
        ("", json!({"scores": {"q": 4}, "out_of": 5})),
        ("", json!({"scores": {"q": {"score": 4, "max_score": 5}}})),
    ] {
        let project = |line: &str| {
            let records = [run("a", "m", 1, four_of_five.clone()), run("b", "m", 1, json!({"scores": {"q": 8}}))];
            let config = format!("{}\n[[metrics]]\nname = 'q'\nmax = 10", plan(&["a", "b"], &["m"], 1, 1));
            Project::with(&config, &format!("{fields}\n{line}"), &records).build(0)
        };
        let summary = project("");
        let advice = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let mended = project(advice.split_once("one scale: ").unwrap().1.split_once(" If they").unwrap().0);
        assert_eq!(mended.codes(), [""; 0]);
        ["a", "b"].iter().for_each(|tool| assert_near(&mended.cell(tool, "m")["metrics"]["q"]["mean"], 8.0, 1e-9));
    }
}

#[test]
fn a_row_of_totals_is_no_prompt_but_a_task_of_that_name_is_one() {
    for (id, last, exit) in [
        ("Total", 7.0, 1),
        ("Average", 2.33, 1),
        ("Pass rate", 2.333, 1),
        ("TOTAL (3)", 7.0, 1),
        ("mean", 2.3, 1),
        ("mean", 4.0, 0),
        ("q4", 7.0, 0),
    ] {
        let ids = ["q1", "credit_score", "rate_limit", id];
        let record = |(id, score)| json!({"tool": "t", "model": "m", "prompt_id": id, "score": score});
        let records = Vec::from_iter(ids.into_iter().zip([1.0, 2.0, 4.0, last]).map(record));
        let summary = Project::with("[[metrics]]\nname = 'q'\nmax = 10", "", &records).build(exit);
        assert_eq!(summary.codes().contains(&"inconsistent-source"), exit == 1, "{id}");
    }
}

#[test]
fn a_filter_makes_no_mark_of_a_condition_that_jq_reads_otherwise_than_people_do() {
    let (earns, loses) = ("if .flag then 1 else 0 end", "if .flag then 0 else 1 end");
    for (filter, flag, score) in [
        (earns, json!(0), None),
        (earns, json!("No"), None),
        (earns, json!(null), None),
        (loses, json!(0), None),
        (earns, json!(false), Some(0.0)),
        (earns, json!(1), Some(1.0)),
        (loses, json!(null), Some(1.0)),
        ("if .flag then .flag else null end", json!(0), Some(0.0)),
        ("if .flag then 1 else -1 end", json!(0), None),
        ("if .flag | index(\"a\") then 1 else 0 end", json!(["a"]), Some(1.0)),
        ("if .flag | IN(true, 1, \"yes\") then 1 else 0 end", json!(true), Some(1.0)),
        ("if .flag == 1 then 1 else 0 end", json!(0), Some(0.0)),
    ] {
        let source = format!("jq = '.score = ({filter})'");
        let project = Project::with(&plan(&["t"], &["m"], 1, 1), &source, &[run("t", "m", 1, json!({"flag": flag}))]);
        let summary = project.build(if score.is_some() { 0 } else { 1 });
        assert_eq!(summary.cell("t", "m")["metrics"]["score"]["mean"].as_f64(), score, "{filter} on {flag}");
    }
}

#[test]
fn runs_that_name_their_graders_model_are_held_to_one_that_is_not_their_own() {
    for (key, models, codes) in [
        ("judge_model", ["big", "small"], &["judge-changed"][..]),
        ("grader_model", ["acme/m", "acme/m"], &["self-judging"]),
        ("judge_model", ["big", "big"], &[]),
        ("judge_model", ["wide-0115", "wide-0115"], &["self-judging"]),
    ] {
        let records = [0, 1]
            .map(|at| run(["a", "b"][at], "m", 1, json!({"score": 1, "model_version": "wide-0115", key: models[at]})));
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "", &records);
        assert_eq!(project.build(0).codes(), codes);
        project.run(&["build", "--slim", "--out", "slim"]).exits(0);
        assert_eq!(project.summary("slim").codes(), codes);
    }
}

#[test]
fn a_task_called_mean_that_is_passed_like_nearly_all_the_others_is_a_prompt() {
    let record = |at: usize| {
        let id = if at == 0 { "mean".to_owned() } else { format!("q{at}") };
        json!({"tool": "t", "model": "m", "prompt_id": id, "score": at != 1})
    };
    assert_eq!(Project::with("", "", &Vec::from_iter((0..30).map(record))).build(0).codes(), ["plan-inferred"]);
}

#[test]
fn latencies_that_two_cells_share_while_their_scores_differ_are_no_copy() {
    let project =
        faster("", |tool, prompt| json!({"latency_ms": 500 + prompt, "score": tool == "a" || prompt % 3 > 0}));
    assert!(!project.build(1).codes().contains(&"copied-repeat"));
}

#[test]
fn a_judgment_with_a_maximum_of_its_own_is_held_to_the_metrics() {
    for (marks, is_caution) in [
        (json!({"scores": {"q": 4}, "max_score": 5}), true),
        (json!({"scores": {"q": {"score": 4, "max_score": 5}}}), true),
        (json!({"scores": {"q": 4, "other": 3}, "max_score": 20}), false),
    ] {
        let judgment = run("t", "m", 1, merged(json!({"type": "judgment", "judge": "j"}), marks.clone()));
        let config = format!("{}\n[[metrics]]\nname = 'q'\nmax = 10", plan(&["t"], &["m"], 1, 1));
        let summary = Project::with(&config, "", &[run("t", "m", 1, json!({})), judgment]).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_caution, "{marks}");
    }
}

#[test]
fn only_the_judgments_that_count_say_which_model_judged() {
    let judged = |judge: &str, model: &str, more: Value| {
        run("t", "m", 1, merged(json!({"type": "judgment", "judge": judge, "judge_model": model}), more))
    };
    let records = [
        run("t", "m", 1, json!({"grader_model": "m"})),
        judged("j", "retired", json!({"error": "404: no such model"})),
        judged("j", "big-2026-01-05", json!({"score": 1})),
        judged("second", "m", json!({"score": 1})),
    ];
    for (declared, codes) in [("big", &[][..]), ("small", &["judge-changed"])] {
        let config = format!("{}\n[judge]\nname = 'j'\nmodel = '{declared}'", plan(&["t"], &["m"], 1, 1));
        assert_eq!(Project::with(&config, "", &records).build(0).codes(), codes);
    }
}

#[test]
fn an_error_that_names_the_verifier_is_the_tools_only_once_the_source_says_so() {
    let project = |more: &Value, source: &str| {
        let records = [run("t", "m", 1, json!({"score": 1})), run("t", "m", 2, more.clone())];
        Project::with(&plan(&["t"], &["m"], 2, 1), &format!("errors = 'fail'\n{source}"), &records)
    };
    for more in [
        json!({"error": "VerifierTimeoutError", "score": null}),
        json!({"error": "Judge call failed: 429", "status": "error"}),
        json!({"error": {"message": "Grader error: no reply"}, "score": 0}),
    ] {
        let summary = project(&more, "").build(1);
        let advice = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let (scorers, tools) = advice
            .split_once("failed: jq")
            .unwrap()
            .1
            .split_once(" If the tool did, or the run was made again: ")
            .unwrap();
        assert_eq!(project(&more, &format!("jq{scorers}")).build(1).codes(), ["unjudged-run"], "{more}");
        assert_near(&project(&more, tools).build(0).cell("t", "m")["error_rate"], 0.5, 0.0);
    }
    for error in [
        "AgentTimeoutError",
        "Tool call failed in credit_scoring: 500",
        "Verification failed: 2 tests",
        "HTTP 500: the judge's ruling was not found",
    ] {
        project(&json!({"error": error}), "").build(0);
    }
}

#[test]
fn subtotals_and_a_mean_below_a_median_are_no_prompts() {
    let easy = [("q1", 1.0), ("q2", 1.0), ("q3", 0.0), ("q4", 1.0)];
    let hard = [("q5", 0.0), ("q6", 0.0), ("q7", 0.0), ("q8", 1.0)];
    for (rows, totals) in [
        ([&easy[..], &[("Easy average", 0.75)], &hard, &[("Hard average", 0.25)]].concat(), 2),
        ([&easy[..], &[("Median", 1.0), ("Average", 0.75)]].concat(), 1),
    ] {
        let record = |(id, score)| json!({"tool": "t", "model": "m", "prompt_id": id, "score": score});
        let summary = Project::with("", "", &Vec::from_iter(rows.into_iter().map(record))).build(1);
        assert_eq!(summary.finding("inconsistent-source")["count"], totals);
    }
}
