//! What a judge's record says of its run must be true of that run.

use serde_json::{Value, json};

use super::{config, judgment, verdict};
use crate::support::{Project, merged, plan, run};

const ANSWERS: [&str; 2] = ["Open the file with a context manager.", "Sort the list by a key function, in place."];

/// The first judgment quotes its answer, and the second has `more`.
fn with_second(more: Value, source: &str) -> Project {
    let records = [
        run("t", "m", 1, json!({"output": ANSWERS[0], "tool_version": "2.0"})),
        run("t", "m", 2, json!({"output": ANSWERS[1], "tool_version": "2.0"})),
        judgment("t", 1, json!({"score": 1, "output": ANSWERS[0]})),
        judgment("t", 2, merged(json!({"score": 1}), more)),
    ];
    Project::with(&plan(&["t"], &["m"], 2, 1), source, &records)
}

#[test]
fn a_judgment_of_another_answer_or_version_is_stale() {
    for more in [json!({"output": ANSWERS[0]}), json!({"tool_version": "1.0"})] {
        let project = with_second(more.clone(), "");
        let summary = project.build(1);
        let finding = summary.finding("stale-judgment");
        assert_eq!(finding["line"], 4);
        let line = finding["remedy"].as_str().unwrap().split_once("jq = ").unwrap().1;
        with_second(more, &format!("jq = {line}")).build(0);
    }
}

#[test]
fn a_quotation_that_is_not_in_the_answer_is_a_caution_and_an_excerpt_is_none() {
    for (quote, codes) in [
        ("Use the sorted built-in, which copies the list.", &["ambiguous-record"][..]),
        ("Sort the list by a key\nfunction…", &[]),
        ("correct", &[]),
        ("", &["ambiguous-record"]),
    ] {
        let project = with_second(json!({"output": quote, "tool_version": "v2.0"}), "");
        assert_eq!(project.build(0).codes(), codes, "{quote}");
        project.run(&["build", "--slim", "--out", "slim"]).exits(0);
        project.run(&["report", "slim"]).exits(0);
    }
}

#[test]
fn a_verdict_whose_sides_are_swapped_is_stale() {
    for ([a, b], code) in [([0, 1], 0), ([1, 0], 1)] {
        let answers = ANSWERS.map(|answer| format!("{} {answer}", "You asked how this is done. ".repeat(4)));
        let records = [
            run("web", "m", 1, json!({"output": answers[0]})),
            run("mcp", "m", 1, json!({"output": answers[1]})),
            merged(verdict(1, "web", "A"), json!({"output_a": answers[a], "output_b": answers[b]})),
        ];
        let summary = Project::with(&config(1, ""), "", &records).build(code);
        assert_eq!(summary.codes().contains(&"stale-judgment"), code == 1);
    }
}

#[test]
fn an_excerpt_of_the_other_answer_is_a_caution() {
    for ([a, b], is_doubted) in [([0, 1], false), ([1, 0], true)] {
        let answers = ANSWERS.map(|answer| answer.repeat(8));
        let records = [
            run("web", "m", 1, json!({"output": answers[0]})),
            run("mcp", "m", 1, json!({"output": answers[1]})),
            merged(verdict(1, "web", "A"), json!({"output_a": answers[a][..120], "output_b": answers[b][..120]})),
        ];
        let summary = Project::with(&config(1, ""), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn an_empty_answer_that_wins_and_sides_that_are_crossed_are_cautions() {
    for (output, side, source, is_doubted) in [
        ("", "A", "", true),
        ("", "B", "", false),
        ("Yes.", "A", "fields = { a = 'model_1', b = 'model_2' }", false),
        ("Yes.", "A", "fields = { a = 'model_2', b = 'model_1' }", true),
    ] {
        let records = [
            run("web", "m", 1, json!({"output": output})),
            run("mcp", "m", 1, json!({"output": "No."})),
            merged(verdict(1, "web", side), json!({"model_1": "web", "model_2": "mcp"})),
        ];
        let summary = Project::with(&config(1, ""), source, &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{output} {side} {source}");
    }
}

const QUESTIONS: [&str; 2] = ["How is a file opened?", "How is a list sorted? Do it in place."];

/// The runs state their questions, their model's version and their start. The judgments have `first` and `second`.
fn stating([first, second]: [Value; 2], source: &str) -> Project {
    let stated = |at: usize| json!({"prompt_text": QUESTIONS[at], "run_id": format!("r{at}"), "output_hash": format!("h{at}"), "trace_id": "all", "model_version": "m-2", "snapshot_version": "s2", "started_at": "2026-03-09T10:00:00Z"});
    let records = [
        run("t", "m", 1, stated(0)),
        run("t", "m", 2, stated(1)),
        judgment("t", 1, merged(json!({"score": 1}), first)),
        judgment("t", 2, merged(json!({"score": 0}), second)),
    ];
    Project::with(&plan(&["t"], &["m"], 2, 1), source, &records)
}

#[test]
fn a_field_that_is_copied_from_the_runs_must_be_the_runs_and_any_other_is_doubted() {
    let (stale, doubted) = (&["stale-judgment"][..], &["ambiguous-record"][..]);
    let wrapped = QUESTIONS.map(|question| format!("Grade the answer to: {question}"));
    for (key, [first, second], codes) in [
        ("model_version", ["m-2", "m-1"], stale),
        ("model_version", ["m-1", "m-1"], doubted),
        ("model_version", ["m-2", "m-2"], &[]),
        ("snapshot_version", ["s1", "s2"], doubted),
        ("snapshot_version", ["s2", "s2"], &[]),
        ("run_id", ["r0", "r9"], stale),
        ("run_id", ["r8", "r9"], doubted),
        ("run_id", ["b1", "b1"], &[]),
        ("run_id", ["call-1", "call-2"], &[]),
        ("output_hash", ["h8", "h9"], doubted),
        ("output_hash", ["h0", "h1"], &[]),
        ("model_version", ["plover-3", "plover-3"], &[]),
        ("run_id", ["r0", "r1"], &[]),
        ("trace_id", ["all", "later"], &[]),
        ("prompt_text", [QUESTIONS[0], QUESTIONS[0]], stale),
        ("prompt_text", [QUESTIONS[0], "How is a list"], doubted),
        ("prompt_text", [QUESTIONS[0], "How is a list [truncated]"], &[]),
        ("prompt_text", [QUESTIONS[0], "How is a list sorte\u{fffd}"], &[]),
        ("prompt_text", [QUESTIONS[0], "How is a tuple sorted?"], stale),
        ("prompt_text", ["You are a judge.", "You are a judge."], doubted),
        ("prompt_text", [QUESTIONS[0], "How is a list sorted? Do i…"], &[]),
        ("prompt_text", [QUESTIONS[0], "How is a list sorted?\r\nDo it in place."], &[]),
        ("prompt_text", [&wrapped[0], &wrapped[1]], &[]),
    ] {
        let project = |source| stating([json!({key: first}), json!({key: second})], source);
        let summary = project("").build(i32::from(codes == stale));
        assert_eq!(
            Vec::from_iter(summary.codes().into_iter().filter(|code| *code != "unjudged-run")),
            codes,
            "{second}"
        );
        if let Some(code) = codes.first() {
            let line = summary.finding(code)["remedy"].as_str().unwrap().split_once("source: ").unwrap().1;
            let settled = stating([json!({key: first}), json!({key: second})], line);
            assert!(settled.build(0).codes().is_empty());
            assert_eq!(settled.query("SELECT model_version FROM runs")[0]["model_version"], "m-2");
        }
    }
    let own = json!({"model_version": "j-7", "judge_version": "j-7"});
    assert!(stating([own.clone(), own], "").build(0).codes().is_empty());
}

#[test]
fn a_date_of_judging_blocks_under_any_of_its_names_and_a_vague_one_is_doubted() {
    for (key, code) in
        [("judged_at", "stale-judgment"), ("graded_at", "stale-judgment"), ("timestamp", "ambiguous-record")]
    {
        let project =
            |day: u8, source: &str| stating([json!({}), json!({key: format!("2026-03-{day:02}T12:00:00Z")})], source);
        assert!(project(9, "").build(0).codes().is_empty());
        let summary = project(2, "").build(i32::from(code == "stale-judgment"));
        let line = summary.finding(code)["remedy"].as_str().unwrap().split_once("jq = ").unwrap().1;
        assert!(project(2, &format!("jq = {line}")).build(0).codes().is_empty());
    }
    let undated_runs = stating([json!({}), json!({"created_at": "2026-03-02T12:00:00Z"})], "");
    undated_runs.write("runs.jsonl", undated_runs.read("runs.jsonl").replace("started_at", "created_at"));
    assert_eq!(undated_runs.build(0).finding("ambiguous-record")["line"], 4);
    undated_runs.run(&["build", "--slim", "--out", "slim"]).exits(0);
    undated_runs.run(&["report", "slim"]).exits(0).says("dated before its run");
}

#[test]
fn a_verdict_that_names_a_replaced_run_is_stale_and_the_finding_names_that_lane() {
    let records = [
        run("web", "m", 1, json!({"status": "ok", "run_id": "w1"})),
        run("mcp", "m", 1, json!({"status": "ok", "run_id": "m2"})),
        merged(verdict(1, "web", "A"), json!({"run_id_a": "w1", "run_id_b": "m1"})),
    ];
    let summary = Project::with(&config(1, ""), "", &records).build(1);
    assert!(summary.finding("stale-judgment")["message"].as_str().unwrap().contains("mcp with m"));
}

#[test]
fn judgments_under_two_versions_of_the_rubric_get_a_caution() {
    for (second, codes) in [("v1", &[][..]), ("v2", &["judge-changed"])] {
        let summary = stating(["v1", second].map(|version| json!({"rubric_version": version})), "").build(0);
        assert_eq!(summary.codes(), codes);
    }
}

#[test]
fn a_verdict_on_another_version_of_either_side_is_stale() {
    for (b, code) in [("2", 0), ("1", 1)] {
        let records = [
            run("web", "m", 1, json!({"tool_version": "7"})),
            run("mcp", "m", 1, json!({"tool_version": "2"})),
            merged(verdict(1, "web", "A"), json!({"tool_version_a": "7", "tool_version_b": b})),
        ];
        let summary = Project::with(&config(1, ""), "", &records).build(code);
        assert_eq!(summary.codes().contains(&"stale-judgment"), code == 1);
    }
}

#[test]
fn a_lone_score_is_held_against_its_replys_own_and_no_other_word() {
    for (score, more, code) in [
        (4, json!({"reply": r#"{"rating": 3}"#}), 1),
        (3, json!({"reply": r#"{"rating": 3}"#}), 0),
        (0, json!({"reply": "It is incorrect.\nCorrect option: C"}), 0),
        (0, json!({"reply": "It is incorrect.\nHallucination verdict: yes"}), 0),
        (0, json!({"reply": "I cannot rate this on a 0-4 scale, sorry."}), 1),
        (0, json!({"reply": "I cannot rate this on a scale of 0 - 10, sorry."}), 1),
        (0, json!({"reply": "I cannot rate this, sorry. Scale: 0-4."}), 1),
        (0, json!({"reply": "Score 0 - 3 facts are made up, sadly."}), 0),
        (0, json!({"rationale": "An error: the year is 1969."}), 0),
        (0, json!({"reply": "Score (0-4): 0"}), 0),
        (0, json!({"reply": "Score: 0 - 3 of the facts are made up."}), 0),
        (0, json!({"scores": {"quality": {"score": 0, "status": "failed"}}}), 1),
        (0, json!({"scores": {"quality": {"score": 0, "status": "failed", "reason": "It is wrong."}}}), 0),
        (0, json!({"http_latency_ms": 450}), 0),
        (0, json!({"http_status": 450}), 1),
    ] {
        let records = [run("t", "m", 1, json!({})), judgment("t", 1, merged(json!({"score": score}), more))];
        Project::with(&(plan(&["t"], &["m"], 1, 1) + super::QUALITY), "", &records).build(code);
    }
    let rescaled = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"score": 0.75, "reply": r#"{"rating": 4}"#}))];
    Project::with(&(plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'quality'\n"), "", &rescaled).build(0);
}

#[test]
fn a_score_that_is_not_the_one_its_reply_ends_in_is_a_caution() {
    for (reply, is_doubted) in [
        ("It cites 4 papers. Score: 2", true),
        ("Rating: [[3]]", true),
        ("Score: 4", false),
        ("Score: 2/4", true),
        ("Score: 4 out of 4", false),
        ("Score: 6/10", true),
        ("Score: 9/10", false),
        ("Quality: 2 - short of a 4", true),
        ("Quality: 2 errors, both slight", false),
        ("Rating: 9", false),
        ("Score: 4\nClarity score: 3", false),
        ("It is sound, by [2].", false),
        ("Papers cited: 2", false),
    ] {
        let records = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"score": 4, "reply": reply}))];
        let summary = Project::with(&(plan(&["t"], &["m"], 1, 1) + super::QUALITY), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{reply}");
    }
}

#[test]
fn each_mark_is_held_against_the_line_that_names_it() {
    let plain = "**Quality** (0-4): 2\nTone: 3";
    for (quality, reply, is_doubted) in
        [(0, plain, true), (2, plain, false), (2, "Quality: 2, Tone: 3", false), (2, "Quality: 2, by [1].", false)]
    {
        let marks = json!({"scores": {"quality": quality, "tone": 3}, "reply": reply});
        let config = plan(&["t"], &["m"], 1, 1) + super::QUALITY + "[[metrics]]\nname = 'tone'\nmax = 4\n";
        let summary = Project::with(&config, "", &[run("t", "m", 1, json!({})), judgment("t", 1, marks)]).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn a_replys_closing_score_keeps_its_sign() {
    for (score, is_doubted) in [(-1, false), (1, true)] {
        let records = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"score": score, "reply": "Score: -1"}))];
        let config = plan(&["t"], &["m"], 1, 1) + "[[metrics]]\nname = 'quality'\nmin = -2\nmax = 2\n";
        let summary = Project::with(&config, "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted, "{score}");
    }
}

#[test]
fn a_verdict_on_another_models_answer_is_stale() {
    let config = plan(&["web", "mcp"], &["m", "n"], 1, 1);
    for (b, code) in [("m", 0), ("mcp", 0), ("n", 1)] {
        let mut records =
            Vec::from_iter(["m", "n"].iter().flat_map(|it| ["web", "mcp"].map(|tool| run(tool, it, 1, json!({})))));
        records.extend(
            [json!({"model_a": "m", "model_b": b}), json!({"model": "n"})].map(|it| merged(verdict(1, "web", "A"), it)),
        );
        assert_eq!(Project::with(&config, "", &records).build(code).codes().contains(&"stale-judgment"), code == 1);
    }
}
