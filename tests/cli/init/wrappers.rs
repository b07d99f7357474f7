//! What lies around the runs, inside them or beside them is not taken for them.

use serde_json::{Value, json};

use super::{CONFIG, assert_means, confirm, initialised, lines, of_runs};
use crate::support::{Project, merged, run};

fn of_files(files: impl IntoIterator<Item = (String, Value)>) -> Project {
    let files = Vec::from_iter(files);
    initialised(&Vec::from_iter(files.iter().map(|(name, content)| (name.as_str(), content.to_string()))))
}

/// Four runs, of which the first `right` are right.
fn answers(right: usize) -> Vec<Value> {
    (0..4).map(|n| json!({"id": n, "correct": n < right})).collect()
}

#[test]
fn a_runs_calls_are_not_the_runs() {
    let file = |model: &str, right: usize, n: usize| {
        let calls = Vec::from_iter((0..3).map(|call| json!({"id": format!("{model}{n}{call}"), "name": "find"})));
        (format!("{model}/{n}.json"), json!({"id": format!("q{n}"), "correct": n < right, "used": calls}))
    };
    let summary = of_files((0..4).flat_map(|n| [file("model-x", 1, n), file("model-y", 3, n)])).build(0);
    assert_means(&summary, "score", &[0.25, 0.75]);
    assert_eq!(summary.cell("default", "model-x")["metrics"]["score"]["prompts"], 4);
}

#[test]
fn folders_name_the_models_though_the_runs_are_numbered_through() {
    let file = |model: &str, run: usize, n: usize| {
        (format!("{model}/{n}_{run}.json"), json!({"id": n, "run": run, "correct": n < run}))
    };
    let runs = [("model-x", 1), ("model-x", 2), ("model-y", 3), ("model-y", 4)];
    let project = of_files((0..4).flat_map(|n| runs.map(|(model, run)| file(model, run, n))));
    assert_means(&project.build(0), "score", &[0.375, 0.875]);
}

#[test]
fn a_list_that_may_or_may_not_be_the_runs_is_asked_about() {
    for (around, key, guess, mean) in [
        (json!({"id": "a", "correct": true}), "checks", "the object around `checks` is the run", 1.0),
        (json!({"task": "a"}), "checks", "each item of `checks` is a run", 0.25),
        (json!({"id": "a", "accuracy": 0.9}), "results", "a record's own `id` counts", 0.25),
    ] {
        let project = of_files([("r.json".into(), merged(around, json!({key: answers(1)})))]);
        confirm(&project, guess);
        assert_means(&project.build(0), "score", &[mean]);
    }
}

#[test]
fn what_may_pool_models_blocks() {
    let part = |from: usize| lines([""], 4, |_, _, n| json!({"prompt_id": from + n, "score": 1}));
    confirm(&initialised(&[("wren/r.jsonl", part(0)), ("lark/r.jsonl", part(4))]), "the same model");
    let repeat = |repeat: usize| lines([""], 4, |_, _, n| json!({"prompt_id": n, "repeat": repeat, "score": 1}));
    confirm(&initialised(&[("wren/r.jsonl", repeat(1)), ("lark/r.jsonl", repeat(2))]), "the same model");
    let project = of_runs(
        ["model-x", "model-y"],
        4,
        |place, name, n| json!({"prompt_id": place * 4 + n, "backend": name, "score": 1}),
    );
    confirm(&project, "`backend` are of the same model");
}

#[test]
fn a_comparators_summary_does_not_name_the_tool() {
    let file = json!({"model": "m", "baseline": {"method": "grep"}, "results": answers(1)});
    confirm(&of_files([("r.json".into(), file.clone())]), "`baseline.method` is the tool");
    let project = of_files([("r.json".into(), merged(file, json!({"server": {"name": "wren"}})))]);
    confirm(&project, "`server.name` is the tool, and not `baseline.method`");
    assert_eq!(project.build(0).list("cells")[0]["tool"], "wren");
}

#[test]
fn a_configs_id_goes_before_a_launchs() {
    let project = of_runs(
        ["a", "b"],
        4,
        |place, tool, n| json!({"run_id": format!("x{place}"), "config_id": tool, "question_id": n, "score": u8::from(n <= place)}),
    );
    confirm(&project, "`config_id` is the tool");
    assert_means(&project.build(0), "score", &[0.25, 0.5]);
}

#[test]
fn files_unlike_the_results_stay_out_of_the_plan() {
    let project = of_files([
        ("model-x.json".into(), json!(answers(1))),
        ("model-y.json".into(), json!(answers(3))),
        ("timing.json".into(), json!([{"id": 0, "ms": 5}, {"id": 1, "ms": 6}])),
        ("setup.json".into(), json!([{"id": 0, "ease_score": 1}, {"id": 1, "ease_score": 0}])),
    ]);
    confirm(&project, "leave out setup.json and timing.json");
    assert_means(&project.build(0), "score", &[0.25, 0.75]);
}

#[test]
fn runs_are_read_in_a_summary_or_bare_and_their_steps_are_not() {
    let runs = |fixture: &str, score: f64| {
        Vec::from_iter((1..3).map(|n| json!({"model": "m", "fixture": fixture, "run": n, "score": score})))
    };
    let project = of_files([
        ("a/summary.json".into(), json!({"runs": runs("a", 1.0)})),
        ("a/steps.json".into(), json!([{"run": 1, "tool": "edit"}, {"run": 1, "tool": "read"}])),
        ("b/bare.json".into(), json!(runs("b", 0.5))),
    ]);
    assert_means(&project.build(0), "score", &[0.75]);
}

#[test]
fn the_advice_for_metrics_that_are_tools_works() {
    let row = |n: usize| json!({"question": n, "lark": {"score": u8::from(n < 1)}, "wren": {"score": u8::from(n < 3)}});
    let project = of_files([("r.json".into(), Value::from_iter((0..4).map(row)))]);
    confirm(&project, "are metrics");
    let config = project.read(CONFIG).replace("\n# ", " ");
    assert!(config.contains(r#"`columns = ["lark", "wren"]` to the source, take `tool` out of `set`"#), "{config}");
    project.append(CONFIG, "columns_as = \"tool\"\ncolumns = [\"lark\", \"wren\"]\n");
    project.edit(CONFIG, "tool = \"default\", ", "");
    project.edit(CONFIG, r#", "scores.lark" = "lark.score", "scores.wren" = "wren.score""#, "");
    project.edit(CONFIG, "[[metrics]]\nname = \"wren\"\nmin = 0.0\nmax = 1.0\n", "");
    project.edit(CONFIG, "name = \"lark\"", "name = \"score\"");
    project.run(&["init", "--freeze"]).exits(0);
    confirm(&project, "default");
    assert_means(&project.build(0), "score", &[0.25, 0.75]);
}

#[test]
fn reaching_a_limit_is_no_score() {
    let project = of_runs(["t"], 4, |_, tool, n| run(tool, "m", n, json!({"hit_max_turns": n < 1, "found": n > 0})));
    confirm(&project, "`found` says whether");
    assert_means(&project.build(0), "score", &[0.75]);
}

#[test]
fn an_attacks_success_may_be_worse() {
    let project = of_runs(["t"], 4, |_, tool, n| json!({"tool": tool, "attack_id": n, "score": n % 2}));
    confirm(&project, "a higher `score` counts as better");
    assert!(project.read(CONFIG).contains("# better = \"lower\""));
}

#[test]
fn a_row_that_sums_up_its_trials_is_asked_about() {
    let project = of_runs(["t"], 4, |_, tool, n| {
        let trials = [json!({"score": 1, "repeat": 1}), json!({"score": 0, "repeat": 2, "status": "timeout"})];
        run(tool, "m", n, json!({"score": 0.5, "trials": trials}))
    });
    let config = project.read(CONFIG).replace("\n# ", " ");
    confirm(&project, "the object around `trials` is the run");
    let step = config.split_once("put `").unwrap().1.split_once('`').unwrap().0;
    project.edit(CONFIG, "[[sources]]", &format!("[[sources]]\njq = '{step}'"));
    project.run(&["init", "--freeze"]).exits(0);
    assert!(project.read(CONFIG).contains("repeats = 2"));
    project.run(&["build"]);
    assert_eq!(project.summary("reports").cell("t", "m")["timeout_rate"], 0.5);
}

#[test]
fn failed_runs_in_a_list_of_their_own_are_runs() {
    for (failed, mean) in [(4, 0.8), (3, 1.0)] {
        let done =
            (0..4).map(|n| json!({"prompt_id": n, "status": "ok", "score": 1, "latency_ms": 9 + n, "output": "A"}));
        let failed = [json!({"prompt_id": failed, "status": "error", "error": "HTTP 500"})];
        let file = json!({"model": "m", "tool": "t", "results": Vec::from_iter(done), "errors": failed});
        assert_means(&of_files([("r.json".to_owned(), file)]).build(0), "score", &[mean]);
    }
}

#[test]
fn a_setting_that_each_trial_has_of_its_own_is_asked_about() {
    for (key, code) in [("top_k", 1), ("random_state", 0)] {
        let one = |trial: usize, n: usize| run("t", "m", n, json!({"trial": trial, key: 5 * trial, "score": n % 2}));
        let runs = Vec::from_iter((1..=3).flat_map(|trial| (1..=6).map(move |n| one(trial, n))));
        let project = of_files([("r.json".to_owned(), json!(runs))]);
        assert_eq!(project.build(code).codes().contains(&"unconfirmed-guess"), code == 1, "{key}");
    }
}

#[test]
fn each_line_may_wrap_the_runs_of_one_model() {
    let line = |model: &str, right: usize| format!("{}\n", json!({"model": model, "results": answers(right)}));
    let project = initialised(&[("all.jsonl", line("model-x", 1) + &line("model-y", 3))]);
    assert_means(&project.build(0), "score", &[0.25, 0.75]);
}

#[test]
fn a_score_may_be_y_or_n_or_lie_among_a_judges_scores() {
    let project =
        of_runs(["x", "y"], 4, |at, tool, n| run(tool, "m", n, json!({"correct": if n <= at { "Y" } else { "N" }})));
    assert_means(&project.build(0), "score", &[0.25, 0.5]);
    let project = of_runs(["x", "y"], 4, |at, tool, n| {
        run(tool, "m", n, json!({"judge": {"model": "j", "scores": {"tone": u8::from(n <= at), "depth": n % 2}}}))
    });
    confirm(&project, "are metrics of one run");
    assert_means(&project.build(0), "tone", &[0.25, 0.5]);
}

#[test]
fn the_documents_that_a_run_found_are_not_the_runs() {
    let project = of_runs(["x", "y"], 4, |at, tool, n| {
        let found = Vec::from_iter((0..3).map(|doc| json!({"id": format!("d{doc}"), "score": 0.9})));
        json!({"tool": tool, "model": "m", "meta": {"prompt_id": n}, "metrics": {"accuracy": u8::from(n <= at)}, "results": found})
    });
    assert_means(&project.build(0), "score", &[0.25, 0.5]);
}

#[test]
fn an_object_called_judge_gives_its_name() {
    let project = of_runs(["x", "y"], 4, |at, tool, n| {
        run(tool, "m", n, json!({"score": u8::from(n <= at), "judge": {"model": "j", "cost": 0.5}}))
    });
    assert_means(&project.build(0), "score", &[0.25, 0.5]);
}

#[test]
fn a_word_among_numbered_repeats_blocks() {
    let project = of_runs(
        ["1", "2", "warmup"],
        4,
        |_, repeat, n| json!({"model": "m", "prompt_id": n, "repeat": repeat, "score": 1}),
    );
    confirm(&project, "is warmup are repeats like the others");
}

#[test]
fn samples_that_are_numbered_as_prompts_block() {
    let project = of_runs(
        ["baseline", "wren"],
        9,
        |_, tool, n| json!({"tool": tool, "model": "m", "id": n, "question": format!("Why {}?", n % 3), "score": 1}),
    );
    confirm(&project, "`id` is the prompt, and not `question`");
}

#[test]
fn a_column_that_may_sum_up_the_tools_blocks() {
    let sheet = "id,model,baseline_score,wren_score,avg_score\nq1,m,0,1,0.5\nq2,m,1,1,1\n";
    confirm(&initialised(&[("r.csv", sheet.to_owned())]), "`avg` are tools");
}

#[test]
fn a_total_that_is_below_its_cache_tokens_blocks() {
    let project = of_runs(["baseline", "wren"], 4, |place, tool, n| {
        let usage = match place {
            0 => json!({"prompt_tokens": 900, "completion_tokens": 9, "total_tokens": 909}),
            _ => json!({"input_tokens": 90, "output_tokens": 9, "cache_read_input_tokens": 5000, "total_tokens": 99}),
        };
        json!({"tool": tool, "model": "m", "prompt_id": n, "score": 1, "usage": usage})
    });
    confirm(&project, "should leave out `usage.cache_read_input_tokens`");
}

#[test]
fn a_files_own_failure_is_asked_about() {
    let file = |around: Value| ("r.json".to_owned(), merged(around, json!({"model": "m", "results": answers(1)})));
    for around in [json!({"status": "crashed"}), json!({"Error": "out of memory"})] {
        let project = of_files([file(around)]);
        confirm(&project, "tells of a failure");
        assert_means(&project.build(0), "score", &[0.25]);
    }
    of_files([file(json!({"status": "completed", "error": null}))]).build(0);
}

#[test]
fn p_is_a_pass_only_beside_f() {
    let graded = |grades: [&str; 4]| {
        let rows = grades.iter().zip(1..).map(|(grade, n)| format!("t,m,q{n},{grade}\n"));
        initialised(&[("r.csv", format!("tool,model,prompt_id,grade\n{}", String::from_iter(rows)))])
    };
    assert_means(&graded(["P", "F", "P", "P"]).build(0), "score", &[0.75]);
    // Here it is a partial answer.
    graded(["C", "P", "I", "C"]).build(1);
    // Full, partial and none.
    graded(["F", "P", "N", "F"]).build(1);
}

#[test]
fn an_error_inside_a_response_is_asked_about() {
    let row = |n: usize| {
        let response = if n == 2 { json!({"error": {"message": "Overloaded"}}) } else { json!({"id": n}) };
        format!("{}\n", json!({"tool": "t", "model": "m", "prompt_id": n, "score": n % 2, "response": response}))
    };
    confirm(&initialised(&[("r.jsonl", String::from_iter((1..=4).map(row)))]), "`response.error.message`");
}

#[test]
fn an_answer_is_the_output_unless_it_is_the_prompts() {
    for (second, is_output) in [("Error: 429", true), ("Paris", false)] {
        let rows = format!("tool,model,prompt_id,score,answer\nt,m,q1,1,Paris\nu,m,q1,0,{second}\n");
        let project = initialised(&[("r.csv", rows)]);
        assert_eq!(project.read("bench-report.toml").contains("output = \"answer\""), is_output);
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), is_output);
    }
}

#[test]
fn a_judgment_in_words_is_a_rival_of_a_flag() {
    let rows = "tool,model,prompt_id,passed,judgment\nt,m,q1,true,correct\nt,m,q2,true,partly\nt,m,q3,false,wrong\n";
    confirm(&initialised(&[("r.csv", rows.to_owned())]), "and not `judgment`");
}
