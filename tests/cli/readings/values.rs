//! A value reads the same in every container, and whether or not a filter or a mapping stands before it.

use serde_json::json;

use super::{DOUBTED, mean, stored, with_csv, with_run};
use crate::support::{Project, plan, run};

#[test]
fn a_blank_is_null_among_numbers_and_a_name_elsewhere() {
    let project = with_csv("jq = '.cold = (.got >= 0.5) | .category = .arm'", "score;got;arm", "1;N/A;none");
    assert_eq!((stored(&project, "cold"), stored(&project, "category")), (json!(false), json!("none")));
}

#[test]
fn a_false_flag_is_false_however_it_is_written() {
    for cell in ["False", "0", "no"] {
        let summary = with_csv("", "score;judge_ok", &format!("0;{cell}")).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = remedy.split_once("says so: ").unwrap().1.split_once(" If it does not").unwrap().0;
        assert_eq!(with_csv(line, "score;judge_ok", &format!("0;{cell}")).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_csv(line, "score;judge_ok", "1;True").build(0)), Some(1.0));
    }
}

#[test]
fn no_error_is_no_error() {
    for word in ["no error", "No errors found.", "NO_ERROR"] {
        let summary = with_run("", json!({"score": 1, "error": word, "judge_error": word})).build(0);
        assert_eq!(mean(&summary), Some(1.0), "{word}");
    }
    for word in ["no response", "no error code, but no reply"] {
        assert_eq!(with_run("", json!({"score": 1, "judge_error": word})).build(1).codes(), ["unjudged-run"], "{word}");
    }
}

#[test]
fn a_formulas_error_passes_to_what_a_filter_makes_of_it() {
    for (filter, cells) in [
        (".score = (.a >= 0.5)", "ok;#DIV/0!;0"),
        (".score = (.a == 1)", "ok;#REF!;0"),
        (".score = (.a >= 0.5 or .b >= 0.5)", "ok;#NUM!;#NUM!"),
    ] {
        let summary = with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(1);
        assert!(summary.finding("invalid-record")["message"].as_str().unwrap().contains('#'), "{filter}");
    }
    with_csv("jq = 'select(.a > 0)'", "score;a", "1;#VALUE!").run(&["build"]).exits(2).says("formula error #VALUE!");
    with_csv("jq = '.score = (.a >= 0.5)'", "a", "#N/A").build(1).finding("unjudged-run");
    for (filter, cells, score) in [
        (".score = (.b >= 0.5)", "ok;#DIV/0!;1", 1.0),
        (".score = (.a >= 0.5)", "error;#DIV/0!;1", 0.0),
        (r##".score = (.a != "#DIV/0!" and .a >= 0.5)"##, "ok;#DIV/0!;1", 0.0),
        (r#".score = ((.a | type) == "number" and .a >= 0.5)"#, "ok;#DIV/0!;1", 0.0),
    ] {
        assert_eq!(mean(&with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(0)), Some(score), "{filter}");
    }
}

#[test]
fn a_failed_status_beside_an_answer_may_be_the_judges() {
    for (key, status) in [("judge_error", "error"), ("grader_error", "error"), ("judge_error", "timeout")] {
        let more = json!({"status": status, "output": "Paris", "score": 0, key: "429"});
        let summary = with_run("", more.clone()).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let lines = Vec::from_iter(remedy.split('\'').skip(1).step_by(2).map(|filter| format!("jq = '{filter}'")));
        let judges = format!("{}\nfields = {{ judge_error = '{key}' }}", lines[0]);
        assert_eq!(with_run(&judges, more.clone()).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_run(&lines[1], more).build(0)), Some(0.0));
    }
    for (key, value) in [("error", "It crashed."), ("error_message", "It crashed."), ("output", "")] {
        let mut more = json!({"status": "error", "output": "Par", "judge_error": "Nothing to judge."});
        more[key] = json!(value);
        assert_eq!(mean(&with_run("", more).build(0)), Some(0.0));
    }
}

#[test]
fn a_tag_that_a_table_spells_as_two_numbers_blocks() {
    for (second, code) in [("1.0", 1), ("1.10", 0)] {
        let project = Project::new();
        project
            .write("bench-report.toml", plan(&["t"], &["m"], 2, 1) + "tags = ['level']\n[[sources]]\npath = 'r.csv'");
        project.write("r.csv", format!("tool,model,prompt_id,score,level\nt,m,q1,1,1\nt,m,q2,0,{second}\n"));
        assert_eq!(project.build(code).codes().contains(&"similar-ids"), code == 1);
    }
}

#[test]
fn of_two_spellings_of_a_column_the_filled_one_is_read() {
    for (columns, cells, score) in [
        ("score;Score", ";1", 1.0),
        ("Score;score", "1;", 1.0),
        ("Score;SCORE", ";1", 1.0),
        ("score;Score", "1;1.0", 1.0),
        ("score;error;Error", "1;;HTTP 500", 0.0),
        ("score;status;Status", ";;timeout", 0.0),
    ] {
        assert_eq!(mean(&with_csv("errors = 'fail'", columns, cells).build(0)), Some(score), "{columns}: {cells}");
    }
    let baseline = [run("none", "m", 1, json!({"score": 1, "lane": "control"}))];
    Project::with(&plan(&["none"], &["m"], 1, 1), "", &baseline).build(0);
    assert_eq!(stored(&with_csv("", "score;tokens;Tokens", "1;;7"), "tokens"), 7.0);
}

#[test]
fn two_spellings_that_disagree_block_until_one_is_chosen() {
    for (columns, cells) in
        [("score;Score", "1;0"), ("score;status;Status", "0;ok;timeout"), ("score;error;Error", "0;false;down")]
    {
        let summary = with_csv("errors = 'fail'", columns, cells).build(1);
        let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().rsplit_once(" or ").unwrap().1;
        assert_eq!(mean(&with_csv(&format!("errors = 'fail'\n{line}"), columns, cells).build(0)), Some(0.0), "{line}");
    }
}

#[test]
fn a_status_of_fail_may_be_the_grade_where_no_answer_is_stored() {
    assert_eq!(with_csv("", "score;status", "0;FAIL").build(0).codes(), DOUBTED);
    assert!(with_csv("", "score;status;output", "0;FAIL;").build(0).codes().is_empty());
}

#[test]
fn a_flag_may_be_one_letter() {
    for (columns, cells, score) in [
        ("score;timed_out", "1;t", 0.0),
        ("score;is_error", "1;f", 1.0),
        ("score;x", "Y;", 1.0),
        ("score;x", "N;", 0.0),
    ] {
        assert_eq!(mean(&with_csv("errors = 'fail'", columns, cells).build(0)), Some(score), "{columns}: {cells}");
    }
    for (cell, code) in [("f", 1), ("incorrect", 1), ("t", 0)] {
        with_csv("jq = '.score = if .right then 1 else 0 end'", "right", cell).build(code);
    }
}

#[test]
fn an_average_that_passes_over_a_failed_run_is_still_no_prompt() {
    let project = Project::new();
    project.write(
        "r.csv",
        "tool,model,prompt_id,status,score\nt,m,a,ok,1\nt,m,b,ok,0\nt,m,c,ok,1\nt,m,d,timeout,\nt,m,Average,,0.667\n",
    );
    project.run(&["build", "r.csv"]).exits(1).says("the totals of the others");
}

#[test]
fn a_marks_parts_may_be_columns_and_any_other_dot_is_in_a_name() {
    for value in ["scores.tone", "scores.tone.score"] {
        let project = with_csv("", &format!("{value};scores.tone.rationale"), "1;Polite.");
        assert_eq!(project.build(0).cell("t", "m")["metrics"]["tone"]["mean"], 1.0);
        assert_eq!(project.query("SELECT rationale FROM rationales"), [json!({"rationale": "Polite."})]);
    }
    let summary = with_csv("", "scores.quiz.score;scores.quiz.reasoning", "1;0").build(0);
    assert_eq!(summary.cell("t", "m")["metrics"]["quiz.reasoning"]["mean"], 0.0);
}

#[test]
fn a_metric_that_no_record_has_is_told_the_names_that_they_have() {
    let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'correctness'\n";
    let summary = Project::with(&config, "", &[run("t", "m", 1, json!({"scores": {"match": 1}}))]).build(1);
    assert!(summary.finding("unjudged-run")["remedy"].as_str().unwrap().contains("score `match`"));
}

#[test]
fn what_only_another_source_maps_is_doubted_where_it_tells() {
    for (field, telling, quiet) in [("error", json!("crashed"), json!("")), ("cached", json!(true), json!(false))] {
        for (value, line, is_doubted) in
            [(&telling, "", true), (&quiet, "", false), (&telling, "jq = 'del(.sign)'", false)]
        {
            let first = [run("t", "m", 1, json!({"score": 1, "sign": quiet}))];
            let project =
                Project::with(&plan(&["t", "u"], &["m"], 1, 1), &format!("fields = {{ {field} = 'sign' }}"), &first);
            project.write_lines("u.jsonl", &[run("u", "m", 1, json!({"score": 1, "sign": value}))]);
            project.append("bench-report.toml", &format!("\n[[sources]]\npath = 'u.jsonl'\n{line}\n"));
            assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), is_doubted, "{field} {value}");
        }
    }
}

#[test]
fn an_error_rate_from_a_field_for_right_answers_is_doubted() {
    let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'error_rate'\nbetter = 'lower'\n";
    for (filter, is_doubted) in [("", true), ("jq = '.correct |= not'", false)] {
        let source = format!("fields = {{ score = 'correct' }}\n{filter}");
        let summary = Project::with(&config, &source, &[run("t", "m", 1, json!({"correct": true}))]).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn a_short_id_within_another_models_version_is_doubted() {
    for (version, is_doubted) in
        [("acme-heron-4-20260101", true), ("acme-wren-4", false), ("acme-heron-4-tuned", false)]
    {
        let records = [("heron", "acme-heron-4-20260101"), ("wren", version)]
            .map(|(model, version)| run("t", model, 1, json!({"score": 1, "model_version": version})));
        let summary = Project::with(&plan(&["t"], &["heron", "wren"], 1, 1), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{version}");
    }
}

#[test]
fn an_unmapped_question_that_several_prompts_share_is_doubted() {
    for (texts, is_doubted) in [(4, true), (12, false), (1, false)] {
        let records =
            (1..=12).map(|n| run("t", "m", n, json!({"score": 1, "question": format!("What is {}?", n % texts)})));
        let summary = Project::with(&plan(&["t"], &["m"], 12, 1), "", &Vec::from_iter(records)).build(0);
        assert_eq!(summary.codes().contains(&"prompts-differ"), is_doubted, "{texts}");
    }
}

#[test]
fn a_fault_may_be_one_key_of_a_scorer() {
    let project = with_run("", json!({"scores": {"rubric/hallucination": 1}}));
    assert!(project.build(0).codes().contains(&"ambiguous-record"));
}

#[test]
fn an_average_at_one_decimal_is_no_prompt() {
    let row = |(id, score): (&str, f64)| run("t", "m", 1, json!({"prompt_id": id, "score": score}));
    let records = [("a", 1.0), ("b", 0.0), ("c", 0.0), ("Average", 0.3)].map(row);
    assert!(Project::with("", "", &records).build(1).codes().contains(&"inconsistent-source"));
}

#[test]
fn a_max_above_every_level_and_score_is_doubted() {
    for (most, score, is_doubted) in [(10, 3, true), (10, 7, false), (3, 3, false)] {
        let metric = format!(
            "[[metrics]]\nname = 'score'\nmin = 1\nmax = {most}\nlevels = {{ 1 = 'Bad', 2 = 'Fair', 3 = 'Good' }}\n"
        );
        let project =
            Project::with(&(plan(&["t"], &["m"], 1, 1) + &metric), "", &[run("t", "m", 1, json!({"score": score}))]);
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), is_doubted);
    }
    assert!(with_run("fields = { score = 'Pass/Fail' }", json!({"Pass/Fail": 1})).build(0).codes().is_empty());
}

#[test]
fn a_filter_that_makes_a_run_for_each_tool_is_checked_as_fields_are() {
    let row = json!({"model": "m", "prompt_id": "q1", "t_score": 1, "u_score": 0, "cost_usd": 0.5, "took_s": 2});
    for (kept, second, is_doubted) in [
        ("{model, prompt_id}", ".u_score", false),
        ("{model, prompt_id}", ".t_score", true),
        (".", ".u_score", true),
        ("{model, prompt_id, cost_usd}", ".u_score", false),
        ("{model, prompt_id, latency_ms: .took_s}", ".u_score", true),
        ("{model, prompt_id, latency_ms: (.took_s * 1000)}", ".u_score", false),
    ] {
        let filter = format!(r#"jq = '{kept} + ({{tool: "t", score: .t_score}}, {{tool: "u", score: {second}}})'"#);
        let summary = Project::with(&plan(&["t", "u"], &["m"], 1, 1), &filter, std::slice::from_ref(&row)).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{filter}");
    }
}

#[test]
fn a_model_from_the_judges_field_is_doubted() {
    for (path, is_doubted) in [("judge_model", true), ("judged_model", false), ("model_under_judge", false)] {
        let project = with_run(&format!("fields = {{ model = '{path}' }}"), json!({"score": 1, path: "m"}));
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), is_doubted, "{path}");
    }
}

#[test]
fn two_measures_from_one_field_are_doubted() {
    for (second, is_doubted) in [("'turns'", true), ("'turns'\nover = 'answers'", false), ("'steps'", false)] {
        let measures =
            format!("[[measures]]\nname = 'turns'\nover = 'all'\n[[measures]]\nname = 'steps'\nfield = {second}\n");
        let records = [run("t", "m", 1, json!({"score": 1, "turns": 2, "steps": 5}))];
        let summary = Project::with(&(plan(&["t"], &["m"], 1, 1) + &measures), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{second}");
    }
}

#[test]
fn an_average_that_is_stale_in_one_cell_is_still_doubted() {
    let rows = |tool: &'static str, average: f64| {
        [("a", 1.0), ("b", 0.0), ("c", 0.0), ("Average", average)]
            .map(|(id, score)| run(tool, "m", 1, json!({"prompt_id": id, "score": score})))
    };
    for (first, is_doubted) in [(0.33, true), (0.8, false)] {
        let summary = Project::with("", "", &[rows("t", first), rows("u", 0.67)].concat()).build(0);
        assert_eq!(summary.codes().contains(&"inconsistent-source"), is_doubted);
    }
}

#[test]
fn a_repeat_that_only_the_ids_name_is_doubted() {
    for (ids, is_doubted) in [
        (["a_run1", "a_run2", "b_run1", "b_run2"], true),
        (["a_step1", "a_step2", "b_step1", "b_step2"], false),
        (["run1", "run2", "run3", "run4"], false),
    ] {
        let records = ids.map(|id| run("t", "m", 1, json!({"prompt_id": id, "score": 1})));
        assert_eq!(Project::with("", "", &records).build(0).codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn an_amount_from_the_judges_field_is_doubted() {
    for (path, is_doubted) in [("judge_tokens", true), ("tokens_without_judge", false)] {
        let project = with_run(&format!("fields = {{ tokens = '{path}' }}"), json!({"score": 1, path: 90}));
        assert_eq!(project.build(0).codes().contains(&"ambiguous-record"), is_doubted, "{path}");
    }
}

#[test]
fn a_judges_failure_in_a_runs_remark_is_asked_about() {
    for (key, remark, code) in [
        ("reasoning", "Judge error: 429 Too Many Requests", 1),
        ("reason", "Grader call failed", 1),
        ("feedback", "The judge found an error: the date is wrong", 0),
        ("reasoning", "Error: the premise is false", 0),
    ] {
        let summary = with_run("", json!({"score": 0, key: remark})).build(code);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), code == 1, "{remark}");
    }
}
