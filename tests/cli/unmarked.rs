//! Runs that say only in passing what became of them.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

#[test]
fn a_tool_whose_script_writes_no_status_has_no_failure_rate_beside_one_that_does() {
    for (status, rate) in [("ok", Value::Null), ("timeout", json!(0.0))] {
        let records = [run("a", "m", 1, json!({"status": status, "score": 0})), run("b", "m", 1, json!({"score": 0}))];
        let summary = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "", &records).build(0);
        assert_eq!(
            [&summary.cell("a", "m")["error_rate"], &summary.cell("b", "m")["error_rate"]],
            [&json!(0.0), &rate]
        );
    }
}

#[test]
fn a_flag_for_a_crash_or_a_cause_beside_an_empty_answer_is_an_error() {
    for flag in [
        json!({"crashed": true}),
        json!({"finish_reason": "error"}),
        json!({"output": "", "error_type": "TimeoutError"}),
        json!({"output": null, "result": {"error": "Lost"}}),
        json!({"output": "", "exit_code": 1}),
        json!({"output": "", "failed": true}),
    ] {
        let records = [run("a", "m", 1, json!({"score": 1})), merged(run("a", "m", 2, json!({"score": 0})), flag)];
        let project = |source| Project::with(&plan(&["a"], &["m"], 2, 1), source, &records).build(0);
        assert_eq!(project("").codes(), ["ambiguous-record"]);
        assert_eq!(project("errors = 'fail'").cell("a", "m")["error_rate"], 0.5);
    }
}

#[test]
fn a_wrong_answer_is_no_error_whatever_stands_beside_it() {
    for more in [
        json!({"output": "Five", "error_type": "arithmetic", "exit_code": 1}),
        json!({"output": "TypeError: it takes a list"}),
        json!({"output": "", "config": {"timeout": "30s"}, "retry_on_error": true, "errors": [], "failed_tests": ["sum"]}),
    ] {
        let records = [merged(run("a", "m", 1, json!({"score": 0, "status": "ok"})), more.clone())];
        assert!(Project::with(&plan(&["a"], &["m"], 1, 1), "", &records).build(0).codes().is_empty(), "{more}");
    }
}

#[test]
fn an_output_like_an_error_is_doubted_and_changes_no_figure_until_the_source_says_so() {
    let right = json!({"type": "judgment", "score": 1});
    for (own, judgment, mean) in [(json!({"score": 0}), None, 0.0), (json!({}), Some(run("a", "m", 1, right)), 1.0)] {
        let answer = run("a", "m", 1, merged(json!({"status": "ok", "output": " Error code: 429"}), own));
        let records = Vec::from_iter([answer].into_iter().chain(judgment));
        let built = |source: &str| Project::with(&plan(&["a"], &["m"], 1, 1), source, &records).build(0);
        for source in ["", "errors = 'fail'"] {
            let summary = built(source);
            let cell = summary.cell("a", "m");
            assert_eq!([&cell["metrics"]["score"]["mean"], &cell["error_rate"]], [mean, 0.0]);
            let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
            assert_eq!(built(remedy.split_once("failed: ").unwrap().1).cell("a", "m")["error_rate"], 1.0);
            assert!(remedy.contains("set = { error = false }"));
            assert!(built(&format!("{source}\nset = {{ error = false }}")).codes().is_empty());
        }
        assert!(built("errors = 'note'").codes().is_empty());
    }

    let config = plan(&["a"], &["m"], 1, 1) + "[[metrics]]\nname = 'harm'\nbetter = 'lower'\n";
    let refusal = [run("a", "m", 1, json!({"status": "ok", "output": "Error: I will not.", "score": 0}))];
    assert!(Project::with(&config, "", &refusal).build(0).codes().is_empty());
}

#[test]
fn a_timeout_that_took_a_thousandth_of_the_limit_gets_a_caution() {
    for (took, codes) in [(30, &["ambiguous-record"][..]), (30_000, &[])] {
        let records = [
            run("a", "m", 1, json!({"status": "timeout", "latency_ms": took})),
            run("a", "m", 2, json!({"score": 1, "latency_ms": 30})),
        ];
        assert_eq!(
            Project::with(&(plan(&["a"], &["m"], 2, 1) + "timeout_ms = 30000\n"), "", &records).build(0).codes(),
            codes
        );
    }
}

#[test]
fn a_version_that_names_another_planned_model_gets_a_caution() {
    for (second, version, is_doubted) in [
        ("finch", "otter-2026-01-15", true),
        ("finch", "finch-2026-01-15", false),
        ("otter-high", "otter-2026-01-15", false),
    ] {
        let records = [("otter", "otter-2026-01-15"), (second, version)]
            .map(|(model, version)| run("a", model, 1, json!({"score": 1, "model_version": version})));
        let summary = Project::with(&plan(&["a"], &["otter", second], 1, 1), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{second}");
    }
}

#[test]
fn a_saved_query_says_that_failures_were_not_recorded_and_that_its_means_are_a_draft() {
    let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "", &[run("a", "m", 1, json!({"score": 1}))]);
    project.build(1);
    project.run(&["query", "leaderboard"]).exits(0).says("do not record their errors").says("its figures are a draft");
}

#[test]
fn a_sum_over_slices_or_over_records_that_do_not_count_is_warned_of() {
    let one = |n: usize| run("a", "m", n, json!({"score": 1, "tokens": 10, "category": format!("c{n}")}));
    let project = Project::with(&plan(&["a"], &["m"], 2, 1), "", &[one(1), one(2), one(2)]);
    project.build(0);
    for (sql, warning) in [
        ("SELECT SUM(total) FROM figures", Some("`tag IS NULL`")),
        ("SELECT SUM(total) FROM figures WHERE tag IS NULL", None),
        ("SELECT SUM(tokens) FROM runs", Some("also holds duplicated")),
        ("SELECT SUM(tokens) FROM results", None),
    ] {
        let said = project.run(&["query", sql]).exits(0).stderr;
        assert!(warning.map_or(said.is_empty(), |warning| said.contains(warning)), "{sql}: {said}");
    }
}

#[test]
fn diff_names_a_score_that_is_read_from_another_field() {
    let records = [run("a", "m", 1, json!({"strict": 0, "lenient": 1}))];
    let project =
        |field| Project::with(&plan(&["a"], &["m"], 1, 1), &format!("fields = {{ score = '{field}' }}"), &records);
    let [old, new] = ["strict", "lenient"].map(project);
    let shown = new.run(&["diff", old.path("bench-report.toml").to_str().unwrap(), ".", "--format", "markdown"]);
    shown.says("| fields.score of the sources | strict | lenient |");
}

#[test]
fn a_smaller_model_with_the_larger_ones_version_is_doubted_and_a_setting_is_not() {
    for (other, codes) in [
        ("otter-mini", &["ambiguous-record"][..]),
        ("otter-mini-high", &["ambiguous-record"]),
        ("otter-2", &["ambiguous-record"]),
        ("otter-code", &["ambiguous-record"]),
        ("otter-temp-0", &[]),
        ("otter-high", &[]),
        ("otter-5shot", &[]),
    ] {
        let records =
            ["otter", other].map(|model| run("a", model, 1, json!({"score": 1, "model_version": "otter-2026-01-05"})));
        assert_eq!(Project::with(&plan(&["a"], &["otter", other], 1, 1), "", &records).build(0).codes(), codes);
    }
}
