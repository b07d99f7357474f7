//! Each guess is held against the data.

use serde_json::json;

use super::{CONFIG, assert_means, confirm, initialised, lines, of_runs};
use crate::support::{Project, assert_near, plan, run};

#[test]
fn a_flag_that_the_run_worked_is_not_its_score() {
    let project = of_runs(
        ["t"],
        4,
        |_, tool, n| json!({"system": tool, "model": "m", "question_id": n, "success": n < 3, "correctness": u8::from(n < 2)}),
    );
    confirm(&project, "`correctness` is the score, and not `success`");
    let summary = project.build(0);
    assert_means(&summary, "score", &[0.5]);
    assert_eq!(summary.cell("t", "m")["runs"]["error"], 1);
}

#[test]
fn a_score_is_not_constant_or_rare_or_a_count() {
    for other in [
        |_| json!({"correct": true}),
        |n| json!({"correct": (n == 0).then_some(true)}),
        |n| json!({"passed": n, "total": 4}),
    ] {
        let project = of_runs(["t"], 4, |_, tool, n: usize| {
            run(tool, "m", n, crate::support::merged(other(n), json!({"reward": n as f64 / 4.0})))
        });
        let config = project.read(CONFIG);
        assert!(config.contains("score = \"reward\""), "{config}");
    }
    let project = of_runs(["t"], 4, |_, tool, n| run(tool, "m", n, json!({"passed": n, "total": 4})));
    confirm(&project, "`passed` / `total`");
    assert_means(&project.build(0), "score", &[0.375]);
}

#[test]
fn the_totals_around_the_records_are_not_theirs() {
    let results = json!([{"id": "a", "pass": true}, {"id": "b", "pass": false}]);
    let file =
        json!({"model": "m", "score": 0.9, "accuracy": 0.9, "cost_usd": 7, "status": "failed", "results": results});
    let summary = initialised(&[("r.json", file.to_string())]).build(0);
    assert_means(&summary, "score", &[0.5]);
    assert!(summary.list("cells")[0]["measures"]["cost_usd"].is_null());
}

#[test]
fn a_records_own_id_does_not_multiply_n() {
    let project = of_runs(
        ["t"],
        12,
        |_, tool, n| json!({"tool": tool, "model": "m", "sample_id": n, "task": format!("t{}", n / 3), "score": n % 2}),
    );
    confirm(&project, "3 records of each tool, model and prompt are repeats");
    assert_eq!(project.build(0).cell("t", "m")["metrics"]["score"]["prompts"], 4);
}

#[test]
fn a_status_of_pass_or_fail_is_a_verdict() {
    let project = initialised(&[("r.csv", "id,status,score\na,pass,1\nb,fail,0.5\n".into())]);
    assert_means(&project.build(0), "score", &[0.75]);
    let summary = initialised(&[("r.csv", "id,status\na,pass\nb,fail\nc,timeout\nd,pass\n".into())]).build(0);
    assert_means(&summary, "score", &[0.5]);
    assert_eq!(summary.list("cells")[0]["runs"]["timeout"], 1);
}

#[test]
fn measures_and_tags_are_declared() {
    let project = of_runs(["a", "b"], 4, |_, tool, n| {
        let level = if n < 2 { "easy" } else { "hard" };
        run(tool, "m", n, json!({"score": u8::from(n < 3), "difficulty": level, "usage": {"turns": n}, "max_turns": n}))
    });
    let summary = project.build(0);
    assert_near(&summary.cell("a", "m")["measures"]["turns"]["mean"], 1.5, 0.0);
    assert_near(&summary.cell("a", "m")["tags"]["difficulty"]["hard"]["score"]["mean"], 0.5, 0.0);
    assert!(!project.read(CONFIG).contains("name = \"max_turns\""));
}

#[test]
fn a_model_with_fewer_repeats_gets_its_own() {
    let runs = |model: &'static str, repeats: usize| {
        lines(["t"], 2 * repeats, move |_, tool, n| {
            run(tool, model, n % 2, json!({"repeat": n / 2 + 1, "score": n % 2}))
        })
    };
    let project = initialised(&[("r.jsonl", runs("x", 3) + &runs("y", 3) + &runs("z", 1))]);
    confirm(&project, "z was meant to have 1 repeat, not 3");
    assert_eq!(project.build(0).cell("t", "z")["runs"]["planned"], 2);
}

#[test]
fn standard_input_is_refused_with_the_reason() {
    Project::new().run(&["init", "-"]).exits(2).says("read only once");
}

#[test]
fn a_run_that_says_is_error_is_no_plain_answer() {
    let records = [
        run("t", "m", 1, json!({"score": 1, "is_error": true})),
        run("t", "m", 2, json!({"score": 1, "is_error": false})),
    ];
    let project = Project::with(&plan(&["t"], &["m"], 2, 1), "", &records);
    project.build(1).finding("ambiguous-record");
    project.append(CONFIG, "errors = \"fail\"\n");
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn a_rating_of_minus_one_is_no_rating() {
    let project = of_runs(["m"], 3, |_, model, n| {
        let score = [9, 4, -1][n];
        json!({"question_id": n, "model": model, "judge": ["j", "single"], "score": score})
    });
    confirm(&project, "was not judged");
    assert_eq!(project.build(1).list("cells")[0]["runs"]["unjudged"], 1);
}

#[test]
fn counts_are_read_however_a_spreadsheet_spells_them() {
    for (blank, input) in [("N/A", "1200"), ("", "1200.0"), ("-", "\"1,200\""), ("NaN", "1200")] {
        for (cache, cached, tokens) in [("", "", 1250.0), (",cache_read_input_tokens", ",50", 1300.0)] {
            let rows =
                format!("a,1,{input},50,2{cached}\nb,0,{input},50,4{cached}\nc,1,{input},{blank},{blank}{cached}\n");
            let rows = rows + &String::from_iter((0..9).map(|n| format!("{n},1,{input},50,3{cached}\n")));
            let project =
                initialised(&[("r.csv", format!("id,score,input_tokens,output_tokens,turns{cache}\n{rows}"))]);
            if !cache.is_empty() {
                confirm(&project, "`input_tokens` leaves out `cache_read_input_tokens`");
            }
            project.build(0);
            let read =
                project.query("SELECT tokens, turns FROM results WHERE prompt_id IN ('a', 'c') ORDER BY prompt_id");
            assert_near(&read[0]["tokens"], tokens, 0.0);
            assert_near(&read[0]["turns"], 2.0, 0.0);
            assert!(read[1]["tokens"].is_null());
        }
    }
}

#[test]
fn retries_of_failed_runs_are_offered_only_where_they_settle_every_conflict() {
    let table = "id,score,error\na,0,rate limit\na,1,\nb,0,\nc,0,rate limit\nc,0,no quota\nd,1,\n";
    let project = initialised(&[("r.csv", table.into())]);
    confirm(&project, "is a retry");
    let summary = project.build(0);
    assert_means(&summary, "score", &[0.5]);
    assert_eq!(summary.list("cells")[0]["runs"]["error"], 1);

    let project = initialised(&[("r.csv", format!("{table}b,1,\n"))]);
    project.build(1).finding("conflicting-records");
    assert!(!project.read(CONFIG).contains("\nretries ="));
}

#[test]
fn exclusions_are_offered_for_what_has_no_score() {
    // No run of prompt 0 has a score, and few of `c` do.
    let project = of_runs(["a", "b", "c"], 20, |place, tool, n| {
        run(tool, "m", n, json!({"score": (n > 0 && (place < 2 || n < 5)).then_some(u8::from(n <= 19 * place))}))
    });
    project.build(1).finding("unjudged-run");
    project.edit(CONFIG, "# exclusions =", "exclusions =");
    let summary = project.build(0);
    assert_means(&summary, "score", &[0.0, 1.0]);
    assert_eq!(summary.cell("a", "m")["runs"]["planned"], 19);

    let unjudged = of_runs(["a", "b"], 4, |_, tool, n| run(tool, "m", n, json!({"output": "x"})));
    assert!(!unjudged.read(CONFIG).contains("exclusions"));
}

#[test]
fn records_of_another_kind_get_the_filter_that_leaves_them_out() {
    let project = initialised(&[("r.csv", "model,qid,score\nm,a,1\nm,b,0\n,total,0.5\n".into())]);
    project.run(&["init", "results", "--out", "other"]).says("select(.model");
    project.build(1).finding("invalid-record");
    project.append(CONFIG, "jq = 'select(.model != null)'\n");
    assert_means(&project.build(0), "score", &[0.5]);
}

#[test]
fn a_verdict_of_error_leaves_the_runs_own_status_alone() {
    let ended = [("ok", "PASS"), ("ok", "FAIL"), ("timeout", "PASS"), ("error", "ERROR"), ("ok", "ERROR")];
    let project = |prompts| {
        of_runs(["t"], prompts, |_, tool, n| run(tool, "m", n, json!({"status": ended[n].0, "verdict": ended[n].1})))
    };
    let summary = project(4).build(0);
    assert_means(&summary, "score", &[0.25]);
    assert_near(&summary.cell("t", "m")["timeout_rate"], 0.25, 0.0);
    assert_eq!(project(5).build(1).cell("t", "m")["runs"]["unjudged"], 1);
}

#[test]
fn an_error_beside_an_answer_may_be_the_graders() {
    let project = of_runs(["t"], 3, |_, tool, n| {
        run(tool, "m", n, json!({"output": "An answer.", "result": (["PASS", "FAIL", "ERROR"][n])}))
    });
    confirm(&project, "ERROR in `result` is the tool's failure");
    assert_eq!(project.build(0).cell("t", "m")["runs"]["error"], 1);
}

#[test]
fn a_third_bare_column_is_a_tool_only_once_that_is_confirmed() {
    let project = initialised(&[("r.csv", "Question,Baseline,MCP,Difficulty\nq1,0,1,3\nq2,1,1,2\n".to_owned())]);
    confirm(&project, "`Difficulty` are tools");
}

#[test]
fn a_score_of_the_retrieval_is_not_taken_for_the_answers_unasked() {
    let project = of_runs(["t"], 4, |_, tool, n| run(tool, "m", n, json!({"retrieval": {"score": n as f64 / 4.0}})));
    confirm(&project, "`retrieval.score` says whether the answer was good");
}

#[test]
fn a_flag_that_only_failed_runs_have_is_asked_about() {
    let project = of_runs(["t"], 4, |_, tool, n| {
        run(tool, "m", n, if n == 0 { json!({"score": 0, "aborted": true}) } else { json!({"score": 1}) })
    });
    confirm(&project, "no run failed because of what is in `aborted`");
}

#[test]
fn a_grade_that_is_neither_right_nor_wrong_is_asked_about() {
    let project = of_runs(["t"], 6, |_, tool, n| {
        let grade = ["correct", "incorrect", "partially_correct"][n % 3];
        run(tool, "m", n, json!({"grade": grade}))
    });
    confirm(&project, "a run with partially_correct in `grade` has no score");
}

#[test]
fn the_tokens_of_a_call_that_only_one_tool_makes_are_asked_about() {
    let project = of_runs(["a", "b", "c"], 4, |place, tool, n| {
        let trace = (place == 2).then(|| json!({"writer_input_tokens": 700, "writer_output_tokens": 20}));
        run(tool, "m", n, json!({"score": n % 2, "input_tokens": 90 + n, "output_tokens": 9, "trace": trace}))
    });
    confirm(&project, "`trace.writer_input_tokens`");
}

#[test]
fn a_review_of_the_score_and_a_lone_score_far_above_the_rest_are_asked_about() {
    let reviewed = of_runs(["t"], 4, |_, tool, n| {
        run(tool, "m", n, json!({"score": n % 2, "manual_score": (n == 1).then_some(0)}))
    });
    confirm(&reviewed, "`score` counts, and not `manual_score`");
    let mistyped = of_runs(["t"], 30, |_, tool, n| run(tool, "m", n, json!({"score": if n == 7 { 5 } else { n % 2 }})));
    confirm(&mistyped, "the one `score` of 5");
}

#[test]
fn a_verdict_beside_the_expected_one_may_be_the_answer() {
    let word = |passes: bool| if passes { "pass" } else { "fail" };
    let project = of_runs(
        ["a"],
        12,
        |_, tool, n| json!({"tool": tool, "model": "m", "prompt_id": n, "verdict": word(n > 0), "expected_verdict": word(n < 6)}),
    );
    confirm(&project, "not an answer to be compared with `expected_verdict`");
}

#[test]
fn records_that_say_that_lower_is_better_are_asked_about_and_told() {
    for (said, is_flag) in [
        (json!({"lower_is_better": true}), true),
        (json!({"config": {"higher_is_better": false}}), true),
        (json!({"metric": "word_error_rate"}), false),
    ] {
        let project = of_runs(["a"], 12, |_, tool, n| {
            crate::support::merged(
                json!({"tool": tool, "model": "m", "prompt_id": n, "score": n as f64 / 20.0}),
                said.clone(),
            )
        });
        confirm(&project, "a higher `score` counts as better");
        let is_told = || project.build(0).codes().contains(&"ambiguous-record");
        assert_eq!(is_told(), is_flag);
        project.edit(CONFIG, "# better = ", "better = ");
        assert!(!is_told());
    }
}
