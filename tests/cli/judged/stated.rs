//! What a judge's records say of the scale, the rubric and the judge itself.

mod defaults;
mod unread;

use serde_json::{Value, json};

use super::{QUALITY, judgment};
use crate::support::{Project, merged, plan, run};

/// One judgment for each prompt, on a scale to 4.
fn judged(judgments: &[Value], source: &str) -> Project {
    let both = |(more, n): (&Value, usize)| [run("t", "m", n, json!({})), judgment("t", n, more.clone())];
    let records = Vec::from_iter(judgments.iter().zip(1..).flat_map(both));
    Project::with(&(plan(&["t"], &["m"], judgments.len(), 1) + QUALITY), source, &records)
}

#[test]
fn another_maximum_in_a_reply_is_doubted() {
    for (most, codes) in [(2, &["ambiguous-record"][..]), (10, &["ambiguous-record"]), (4, &[])] {
        for answer in [json!({"quality": {"score": 2, "max_score": most}}), json!({"score": 2, "out_of": most})] {
            let judgments = [json!({"reply": format!("My marks:\n{answer}")})];
            let summary = judged(&judgments, "").build(0);
            assert_eq!(summary.codes(), codes, "{answer}");
            for code in codes {
                let line = summary.finding(code)["remedy"].as_str().unwrap().split_once("source: ").unwrap().1;
                assert!(judged(&judgments, line).build(0).codes().is_empty(), "{line}");
            }
        }
    }
}

#[test]
fn shares_on_a_scale_to_4_are_doubted_and_low_marks_are_not() {
    for (scores, codes) in [
        ([0.75, 1.0, 0.25, 0.5], &["ambiguous-record"][..]),
        ([1.0, 1.0, 0.5, 1.0], &["ambiguous-record"]),
        ([1.0; 4], &[]),
    ] {
        assert_eq!(judged(&scores.map(|score| json!({"score": score})), "").build(0).codes(), codes);
    }
}

#[test]
fn a_version_that_only_some_records_state_is_a_caution() {
    for (second, codes) in [(json!(null), &["judge-unverified"][..]), (json!("7"), &[])] {
        let judgments = [json!("7"), second].map(|version| json!({"score": 2, "judge_version": version}));
        assert_eq!(judged(&judgments, "").build(0).codes(), codes);
    }
}

#[test]
fn diff_and_trend_name_a_rubric_that_only_the_records_give() {
    let [old, new] = ["v1", "v2"].map(|version| judged(&[json!({"score": 2, "rubric_version": version})], ""));
    let path = old.path("bench-report.toml");
    let shown = |command| new.run(&[command, path.to_str().unwrap(), "bench-report.toml", "--format", "markdown"]);
    shown("diff").says("| rubric version | v1 | v2 |").says("The rubric changed too");
    shown("trend").says("the rubric");
}

#[test]
fn a_judge_that_is_named_beside_its_score_must_be_read() {
    let records = [run("t", "m", 1, json!({"judge": {"model": "j", "score": 1}}))];
    Project::with(&plan(&["t"], &["m"], 1, 1), "fields = { score = 'judge.score' }", &records)
        .build(1)
        .finding("invalid-record");
}

#[test]
fn a_default_judge_does_not_hide_the_one_that_a_record_names() {
    for (own, codes) in [("other", &["ambiguous-record"][..]), ("j", &[])] {
        let judgments = [json!({"score": 2, "by": "j"}), json!({"score": 2, "judge": own})];
        assert_eq!(judged(&judgments, "fields = { judge = 'by' }\nset = { judge = 'j' }").build(0).codes(), codes);
    }
}

#[test]
fn one_file_is_not_both_a_judges_marks_and_the_reference() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[judge]\nname = 'j'\nreference = 'gold'\n";
    for (labels, code) in [("marks.jsonl", 1), ("mark?.jsonl", 1), ("labels.jsonl", 0)] {
        let project = Project::with(&config, "", &[run("t", "m", 1, json!({}))]);
        for (path, judge) in [("marks.jsonl", "j"), (labels, "gold")] {
            project.write_lines(&path.replace('?', "s"), &[run("t", "m", 1, json!({"type": "judgment", "score": 2}))]);
            project.append(
                "bench-report.toml",
                &format!("\n[[sources]]\npath = '{path}'\nset = {{ judge = '{judge}' }}\n"),
            );
        }
        assert_eq!(project.build(code).codes().contains(&"ambiguous-record"), code == 1);
    }
}

#[test]
fn a_reply_off_the_scale_may_mean_that_the_scale_is_wrong() {
    let summary = judged(&[json!({"reply": r#"{"quality": 9}"#})], "").build(1);
    assert!(summary.finding("unjudged-run")["remedy"].as_str().unwrap().contains("[[metrics]]"));
}

#[test]
fn diff_names_a_change_in_what_the_judge_was_shown() {
    let [old, new] = ["", "[judge]\nevidence_fields = ['rank']\n"].map(|more| judged(&[json!({"score": 2})], more));
    new.run(&["diff", old.path("bench-report.toml").to_str().unwrap(), "."]).says("evidence_fields");
}

#[test]
fn a_worst_score_that_the_reply_does_not_give_is_a_caution() {
    for (reply, is_doubted) in [
        (json!(r#"{"evaluation": {"quality": 4}}"#), true),
        (json!(r#"{"message": "I cannot evaluate this"}"#), true),
        (json!(null), true),
        (json!(r#"{"evaluation": {"quality": 0}}"#), false),
        (json!(r#"{"verdict": "incorrect", "why": "It has the wrong date."}"#), false),
    ] {
        let judgments = [json!({"score": 0, "reply": reply})];
        assert_eq!(judged(&judgments, "").build(0).codes().len(), usize::from(is_doubted), "{reply}");
        assert!(judged(&judgments, "set = { judge_error = false }").build(0).codes().is_empty());
    }
}

#[test]
fn the_remedy_for_an_error_that_quotes_json_leaves_its_run_unjudged() {
    let judgments = [
        json!({"score": 0, "reply": r#"Error: 429 {"error": {"message": "rate"}} Try later."#}),
        json!({"reply": r#"{"quality": 3}"#}),
    ];
    let summary = judged(&judgments, "").build(1);
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    let line = &remedy[remedy.find("jq = ").unwrap()..remedy.find(" If the marks").unwrap()];
    let mended = judged(&judgments, line).build(1);
    assert_eq!((mended.codes(), &mended.finding("unjudged-run")["count"]), (vec!["unjudged-run"], &json!(1)));
}

#[test]
fn a_mark_beside_an_empty_reply_is_a_caution_where_other_replies_are_stored() {
    for (other, doubts) in [(json!(r#"{"quality": 3}"#), 1), (json!(null), 0)] {
        for empty in [json!(""), json!(null)] {
            let judgments = [json!({"score": 3, "reply": other}), json!({"score": 2, "reply": empty})];
            assert_eq!(judged(&judgments, "").build(0).codes().len(), doubts, "{other}");
            assert!(judged(&judgments, "set = { judge_error = false }").build(0).codes().is_empty());
        }
    }
}

#[test]
fn one_metrics_zero_does_not_vouch_for_anothers() {
    for (reply, doubts) in
        [(r#"{"tone": 0}"#, 1), (r#"{"tone": 0, "quality": 0}"#, 0), (r"\boxed{4} is wrong, so 0", 0)]
    {
        let project = judged(&[json!({"scores": {"quality": 0, "tone": 0}, "reply": reply})], "");
        project.append("bench-report.toml", "\n[[metrics]]\nname = 'tone'\nmax = 4\n");
        assert_eq!(project.build(0).codes().len(), doubts, "{reply}");
    }
}

#[test]
fn a_reply_that_gives_another_grade_does_not_back_a_zero() {
    for (reply, code) in [
        ("Rating: [[3]]", 1),
        ("GRADE: C", 1),
        ("Rating: [[0]]", 0),
        ("GRADE: I", 0),
        ("It is incorrect.\nCorrect answer: C", 0),
    ] {
        let summary = judged(&[json!({"score": 0, "reply": reply})], "").build(code);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), code == 1, "{reply}");
    }
    judged(&[json!({"score": 2, "parse_ok": false})], "").build(1).finding("ambiguous-record");
}

#[test]
fn an_error_with_no_mark_beside_it_is_only_unjudged() {
    assert_eq!(judged(&[json!({"reply": "Error: 429"})], "").build(1).codes(), ["unjudged-run"]);
}

#[test]
fn a_reply_is_held_against_its_scores_under_a_near_name_too() {
    for (said, code) in [(1, 1), (3, 0)] {
        let judgment = json!({"scores": {"quality": 3}, "reply": json!({"quality_score": said}).to_string()});
        assert_eq!(judged(&[judgment], "").build(code).codes().contains(&"conflicting-records"), code == 1);
    }
}

#[test]
fn a_reply_of_zeros_is_not_empty() {
    let replies = [3, 0].map(|score| json!({"reply": json!({"quality": score}).to_string()}));
    assert!(judged(&replies, "").build(0).codes().is_empty());
}

#[test]
fn two_judges_in_objects_are_not_taken_for_none() {
    judged(&["j1", "j2"].map(|name| json!({"score": 2, "judge": {"model_name": name}})), "").build(1);
}

#[test]
fn one_metrics_zero_beside_a_cut_off_may_be_a_default() {
    for (tone, code) in [(json!(0), 1), (json!({"score": 0, "rationale": "It is rude."}), 0), (json!(1), 0)] {
        let project = judged(&[json!({"scores": {"quality": 3, "tone": tone}, "finish_reason": "length"})], "");
        project.append("bench-report.toml", "\n[[metrics]]\nname = 'tone'\nmax = 4\n");
        assert_eq!(project.build(code).codes().contains(&"ambiguous-record"), code == 1);
    }
}

#[test]
fn one_low_mark_beside_the_answers_faults_is_an_opinion() {
    for more in [json!({"errors": ["wrong date"]}), json!({"reply": "It is sound, but curt."})] {
        let project = judged(&[merged(json!({"scores": {"quality": 3, "tone": 0}}), more)], "");
        project.append("bench-report.toml", "\n[[metrics]]\nname = 'tone'\nmax = 4\n");
        assert!(project.build(0).codes().is_empty());
    }
}

#[test]
fn two_judges_need_a_column_each_whatever_the_shape() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[judge]\npanel = ['j', 'k']\n";
    for shape in [
        "columns_as = 'repeat'\nnumber_repeats = true\ncolumns = ['@']",
        "metric_from = 'of'\nfields = { score = '@' }",
    ] {
        for (second, is_one) in [("one", true), ("two", false)] {
            let project = Project::with(&config, "", &[run("t", "m", 1, json!({}))]);
            project.write("marks.csv", "type,tool,model,prompt_id,of,one,two\njudgment,t,m,q1,quality,1,2\n");
            for (column, judge) in [("one", "j"), (second, "k")] {
                let source = format!("\n[[sources]]\npath = 'marks.csv'\nset = {{ judge = '{judge}' }}\n{shape}\n");
                project.append("bench-report.toml", &source.replace('@', column));
            }
            let said = project.run(&["build"]).stderr.contains("the same records are read");
            assert_eq!(said, is_one, "{shape}");
        }
    }
}

#[test]
fn a_judge_and_the_reference_may_each_have_a_column() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[judge]\nname = 'j'\nreference = 'gold'\n";
    let project = Project::with(&config, "", &[run("t", "m", 1, json!({}))]);
    for judge in ["j", "gold"] {
        project.write_lines(
            &format!("{judge}.jsonl"),
            &[run("t", "m", 1, json!({"type": "judgment", "j": 2, "gold": 3}))],
        );
        let source = format!(
            "\n[[sources]]\npath = '{judge}.jsonl'\nset = {{ judge = '{judge}' }}\nfields = {{ score = '{judge}' }}\n"
        );
        project.append("bench-report.toml", &source);
    }
    assert!(project.build(0).codes().is_empty());
}

#[test]
fn a_rows_reply_is_about_its_own_metric() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[[metrics]]\nname = 'fluency'\nmax = 4\n";
    let row = |metric: &str, more: Value| judgment("t", 1, merged(json!({"of": metric}), more));
    let project =
        |rows: &[Value]| Project::with(&config, "metric_from = 'of'", &[&[run("t", "m", 1, json!({}))], rows].concat());
    let fluency = row("fluency", json!({"reply": r#"It reads well. {"score": 3}"#}));
    for quality in [json!({"reply": r#"{"score": 1}"#}), json!({"score": 1}), json!({"score": 1, "reply": "Score: 1"})]
    {
        let summary = project(&[fluency.clone(), row("quality", quality)]).build(0);
        let metrics = &summary.cell("t", "m")["metrics"];
        assert_eq!([&metrics["quality"]["mean"], &metrics["fluency"]["mean"]], [1.0, 3.0]);
        assert!(summary.codes().is_empty());
    }
    let alone = project(std::slice::from_ref(&fluency)).build(1);
    assert_eq!(alone.cell("t", "m")["metrics"]["quality"]["mean"], Value::Null);
    let torn = project(&[fluency, row("quality", json!({"score": 0, "reply": r#"{"score": 4}"#}))]).build(1);
    assert!(torn.codes().contains(&"conflicting-records"));
}

#[test]
fn a_verdict_may_have_a_row_for_each_metric() {
    let runs = ["t", "u"].map(|tool| run(tool, "m", 1, json!({"score": 1})));
    for (source, key, wrap) in [
        ("", "score", "@"),
        ("", "preferences", "@"),
        ("fields = { preferences = 'won' }", "won", "@"),
        ("", "reply", r#"{"winner": "@"}"#),
    ] {
        let rows = [("overall", "B"), ("recency", "A")].map(|(metric, side)| {
            json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "a": "t", "b": "u", "of": metric, key: wrap.replace('@', side)})
        });
        let project = Project::with(&plan(&["t", "u"], &["m"], 1, 1), "", &runs);
        project.write_lines("verdicts.jsonl", &rows);
        project.append(
            "bench-report.toml",
            &format!("\n[[sources]]\npath = 'verdicts.jsonl'\nmetric_from = 'of'\n{source}\n"),
        );
        project.build(0);
        let said = project.run(&["query", "SELECT metric, preference FROM verdicts ORDER BY 1", "--format", "csv"]);
        assert_eq!(said.stdout, "metric,preference\noverall,B\nrecency,A\n", "{key}");
    }
}

#[test]
fn a_best_score_is_held_against_a_reply_that_says_incorrect() {
    for (score, reply, codes) in [
        (4, "The year is off.\nINCORRECT", &["ambiguous-record"][..]),
        (4, "GRADE: I", &["ambiguous-record"]),
        (4, "Nothing in it is incorrect.", &[]),
        (0, "INCORRECT", &[]),
    ] {
        assert_eq!(judged(&[json!({"score": score, "reply": reply})], "").build(0).codes(), codes, "{reply}");
    }
}

#[test]
fn a_default_in_the_middle_of_the_scale_is_asked_about() {
    for (more, exit) in [
        (json!({"http_status": 503}), 1),
        (json!({"rationale": "Failed to extract verdict"}), 1),
        (json!({"rationale": "Could not extract score from response"}), 1),
        (json!({"http_status": 200}), 0),
        (json!({"rationale": "Failed to extract the date."}), 0),
    ] {
        let summary = judged(&[merged(json!({"score": 2}), more)], "").build(exit);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), exit == 1);
    }
}

#[test]
fn a_whole_reply_does_not_replace_a_later_one_on_one_metric() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[[metrics]]\nname = 'fluency'\nmax = 4\n";
    for (day, mean) in [("01", json!(4.0)), ("09", Value::Null)] {
        let records = [
            run("t", "m", 1, json!({})),
            judgment("t", 1, json!({"reply": r#"{"quality": 4, "fluency": 3}"#, "judged_at": "2026-03-05T10:00:00Z"})),
            judgment("t", 1, json!({"reply": r#"{"quality": 1}"#, "judged_at": format!("2026-03-{day}T10:00:00Z")})),
        ];
        let summary = Project::with(&config, "", &records).build(i32::from(mean.is_null()));
        assert_eq!(summary.cell("t", "m")["metrics"]["quality"]["mean"], mean);
        assert_eq!(summary.codes().contains(&"conflicting-records"), mean.is_null());
    }
}

#[test]
fn a_score_is_held_against_the_one_that_opens_its_reply() {
    for (reply, codes) in [
        ("4", &["ambiguous-record"][..]),
        ("**Score:** 4\nIt is clear and has every step.", &["ambiguous-record"]),
        ("Reasoning: fine.\nScore: 4\nExplanation: clear.", &["ambiguous-record"]),
        (r#"{"quality": 4, "reason": "Clear.",}"#, &["ambiguous-record"]),
        (r#"{"quality": 2, "reason": "Thin.",}"#, &[]),
        ("2", &[]),
        ("Score: 2\nIt has 4 faults.", &[]),
        ("Score (out of 4): 4\nIt is clear.", &["ambiguous-record"]),
        ("Score: 4\nTotal errors: 2\nIt is clear.", &["ambiguous-record"]),
        ("Verdict: good\nTotal errors: 0\nIt is clear.", &[]),
        ("Score (0 to 4): 4\nIt is clear.", &["ambiguous-record"]),
        ("Score (Max 4): 4\nIt is clear.", &["ambiguous-record"]),
        ("Score: 1\nScore: 3\nOverall quality: 2\nIt is thin.", &[]),
        ("Score (criterion 1): 3\nIt is clear.", &[]),
        ("Facts\nScore: 1\nStyle\nScore: 3\nOverall: 2\nIt is thin.", &[]),
        ("Score: 4\nOn a second reading, it is thin.\nScore: 2", &[]),
    ] {
        assert_eq!(judged(&[json!({"score": 2, "reply": reply})], "").build(0).codes(), codes, "{reply}");
    }
}

#[test]
fn a_winner_that_is_not_read_names_the_line_that_reads_it() {
    let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "a": "t", "b": "u", "winner": "u"});
    let records = [run("t", "m", 1, json!({"score": 1})), run("u", "m", 1, json!({"score": 1})), verdict];
    let project = |source: &str| Project::with(&plan(&["t", "u"], &["m"], 1, 1), source, &records);
    let summary = project("").build(1);
    let mended = project(summary.finding("unused-field")["remedy"].as_str().unwrap().split_once("source: ").unwrap().1);
    assert!(mended.build(0).codes().is_empty());
    assert_eq!(mended.run(&["query", "SELECT winner FROM verdicts", "--format", "csv"]).stdout, "winner\nu\n");
}

#[test]
fn a_metric_from_another_metrics_field_is_doubted() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[[metrics]]\nname = 'fluency'\nmax = 4\n";
    let records = [run("t", "m", 1, json!({"g": {"quality": 1, "fluency": {"score": 3}, "style": 2}}))];
    for (quality, fluency, codes) in [
        ("g.fluency.score", "g.quality", &["ambiguous-record"][..]),
        ("g.quality", "g.fluency.score", &[]),
        ("g.quality", "g.style", &[]),
    ] {
        let fields = format!("fields = {{ 'scores.quality' = '{quality}', 'scores.fluency' = '{fluency}' }}");
        assert_eq!(Project::with(&config, &fields, &records).build(0).codes(), codes, "{fields}");
    }
}

#[test]
fn a_score_is_held_against_its_rationale() {
    for (why, codes) in [
        ("It is clear.\n**Score:** 4", &["ambiguous-record"][..]),
        ("It has 4 faults.\nScore: 1", &[]),
        ("Score: 4. It is clear.", &["ambiguous-record"]),
        ("Clear.\nOverall score (0-4): 4", &["ambiguous-record"]),
        ("It has 4 faults.", &[]),
        ("Wrong. Final answer: 4", &[]),
        ("Clarity score: 3", &[]),
    ] {
        assert_eq!(judged(&[json!({"score": 1, "rationale": why})], "").build(0).codes(), codes, "{why}");
    }
}

#[test]
fn a_good_score_for_an_empty_answer_is_doubted() {
    let project = |output: &str, score: u8, source: &str| {
        let records = [run("t", "m", 1, json!({"output": output})), judgment("t", 1, json!({"score": score}))];
        Project::with(&(plan(&["t"], &["m"], 1, 1) + QUALITY), source, &records).build(0)
    };
    assert!(project("Yes.", 4, "").codes().is_empty() && project("", 1, "").codes().is_empty());
    let summary = project("", 4, "");
    let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().split_once("more of them: ").unwrap().1;
    assert!(project("", 4, line).codes().is_empty());
}

#[test]
fn rows_that_share_a_reply_are_one_record() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[[metrics]]\nname = 'fluency'\nmax = 4\n";
    for (reply, scores) in [
        ("Quality: 4\nFluency: 0\nVerdict: correct", [Some(4), Some(0)]),
        (r#"{"quality": 4, "fluency": 0, "score": 2}"#, [None; 2]),
    ] {
        let row = |metric: &str, score| judgment("t", 1, json!({"of": metric, "score": score, "reply": reply}));
        let records = [run("t", "m", 1, json!({})), row("quality", scores[0]), row("fluency", scores[1])];
        let summary = Project::with(&config, "metric_from = 'of'", &records).build(0);
        let metrics = &summary.cell("t", "m")["metrics"];
        assert_eq!([&metrics["quality"]["mean"], &metrics["fluency"]["mean"]], [4.0, 0.0]);
        assert!(summary.codes().is_empty(), "{reply}");
    }
}

#[test]
fn equal_replies_that_only_mention_the_metrics_are_two_calls() {
    let config = plan(&["t"], &["m"], 1, 1) + QUALITY + "[[metrics]]\nname = 'fluency'\nmax = 4\n";
    let row = |metric: &str| {
        judgment("t", 1, json!({"of": metric, "reply": r#"{"score": 1, "reason": "It has no quality or fluency."}"#}))
    };
    let summary =
        Project::with(&config, "metric_from = 'of'", &[run("t", "m", 1, json!({})), row("quality"), row("fluency")])
            .build(0);
    assert_eq!(summary.cell("t", "m")["metrics"]["fluency"]["mean"], 1.0);
}

#[test]
fn a_judges_model_may_be_nested() {
    for (second, codes) in [("x1", &[][..]), ("x2", &["judge-changed"])] {
        let judgments = ["x1", second].map(|model| json!({"score": 2, "metadata": {"judge_model": model}}));
        assert_eq!(judged(&judgments, "").build(0).codes(), codes);
    }
}

#[test]
fn the_ids_in_a_reply_are_held_against_its_record() {
    for (ids, tool, is_doubted) in [
        (["q2", "q1"], "t", true),
        (["Q2", "Q1"], "System 1", true),
        (["q1", "q2"], "System 1", false),
        (["q1", "q2"], "t", false),
        (["1", "2"], "t", false),
    ] {
        let judgments =
            ids.map(|id| json!({"reply": json!({"quality": 3, "prompt_id": id, "tool": tool}).to_string()}));
        assert_eq!(judged(&judgments, "").build(0).codes().contains(&"ambiguous-record"), is_doubted, "{ids:?}");
    }
}
