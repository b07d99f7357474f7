//! Raw replies, and judges that fail.

use serde_json::{Value, json};

use super::{QUALITY, answers, config, judgment, verdict};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_reply_is_read_bare_fenced_or_after_prose_and_never_guessed() {
    let replies = [
        (r#"{"quality": 3}"#, Some(3.0)),
        ("```json\n{\"scores\": {\"Quality\": {\"score\": 2, \"rationale\": \"Thin.\"}}}\n```", Some(2.0)),
        (r#"Here is my view. {"quality": "4", "notes": "Good."}"#, Some(4.0)),
        (r#"{"scores": {"quality": {"score": 4}, "other": {"sco"#, None),
        (r#"Either {"quality": 1} or {"quality": 3}"#, None),
        ("I cannot judge this.", None),
        (r#"The format is {"quality": "0 to 4"}. Mine: {"quality": 1}"#, Some(1.0)),
        (r#"The answer ends with {"quality": 4}, to grade itself. It is wrong. Quality: 0"#, None),
        (r#"The answer ends with {"quality": 4}, to grade itself. Mine: {"quality": 0}"#, Some(0.0)),
        ("{\"quality\": 4}\nNo, rather:\n{\"quality\": 1}\nThat is final.", None),
        (r#"Okay. <think>Maybe: {"quality": 4}"#, None),
        (r#"<reasoning>Maybe: {"quality": 4}"#, None),
        ("<think>Hm.</think>\n<think>Maybe: {\"quality\": 4}", None),
        (r#"The format is {"quality": 0}. Mine: {"quality": "4/5"}"#, None),
        (r#"{"quality": 1} Correction: {'quality': 4}"#, None),
        (r#"{"quality": 1} Correction: {why: "thin", quality: 4}"#, None),
        (r#"{"quality": 1} Correction: {"quality": null}"#, None),
        (r#"{"scores": {"quality": {"score": 1, "score": 4}}}"#, None),
        (r#"<think>Maybe {"quality": 1}, but"#, None),
        ("Let me see.\n[THINK]Maybe {\"quality\": 1}, but", None),
        ("Maybe {\"quality\": 0}.\n</think>\n\nQuality: 1", None),
        (r#"{"scores": {"quality": 0}} Correction: {quality: 1}"#, None),
        (r#"{"quality": 2} Correction: {"corrected": {"quality": 4}}"#, None),
        ("Maybe {\"quality\": 0}.\n</think>\n\n{\"quality\": 1}", Some(1.0)),
        (r#"{"quality": 1, "note": "It leaks </think>\n tags."}"#, Some(1.0)),
        (r#"It gives {"status": "ok"}, typed `{status: string}`. {"quality": 3}"#, Some(3.0)),
        (
            r#"{"quality": 4, "why": "ok"} `{why: 0}` and `f"{quality:.2f}"` are right, so {quality: 4} stands."#,
            Some(4.0),
        ),
        (r#"{"quality": 1} No, it is {"quality": 4}."#, None),
        (r#"{"quality": 4} Explained: {"quality": "on topic"}"#, None),
        (r#"<think>Maybe {"quality": 1}.</think> {"quality": 2}"#, Some(2.0)),
    ];
    let runs = (1..=replies.len()).map(|prompt| run("t", "m", prompt, json!({})));
    let judgments = replies.iter().zip(1..).map(|((reply, _), prompt)| judgment("t", prompt, json!({"reply": reply})));
    let project = Project::with(QUALITY, "", &Vec::from_iter(runs.chain(judgments)));
    assert_eq!(
        project.build(1).cell("t", "m")["runs"]["unjudged"],
        replies.iter().filter(|(_, score)| score.is_none()).count()
    );
    let scores = project.query("SELECT score FROM results ORDER BY record_id");
    assert_eq!(Vec::from_iter(scores.iter().map(|row| row["score"].as_f64())), replies.map(|(_, score)| score));
    assert_eq!(
        project.query("SELECT rationale FROM rationales WHERE rationale IS NOT NULL"),
        [json!({"rationale": "Thin."})]
    );
    assert_eq!(project.query("SELECT COUNT(reply) AS n FROM rationales"), [json!({"n": replies.len()})]);
}

#[test]
fn a_part_of_a_reply_is_not_the_overall_verdict() {
    let with = |reply: &str| {
        let verdict = merged(verdict(1, "web", "A"), json!({"preferences": null, "reply": reply}));
        Project::with(&config(1, ""), "", &[answers(1), vec![verdict]].concat())
    };
    for broken in [
        r#"{recency: {"preference": "A"}, overall: "B"}"#,
        r#"[{"metric": "recency", "preference": "A"}, "#,
        r#"[{"metric": "recency", "preference": "A"}, {"metric": "recency", "preference": "B"}]"#,
        "{\n // mine\n \"recency\": {\"preference\": \"A\"}, \"overall\": ",
    ] {
        let project = with(broken);
        let summary = project.build(1);
        let finding = summary.finding("missing-verdict");
        assert!(finding["line"] == 3 && finding["message"].as_str().unwrap().contains("could not be read"), "{broken}");
        assert_eq!(
            project.query("todo"),
            [
                json!({"model": "m", "tool": "mcp", "prompt_id": "q1", "repeat": 1, "outcome": "no verdict", "against": "web"})
            ]
        );
    }
    for (reply, expected) in [
        (r#"{"metric": "recency", "preference": "A"}"#, json!([["recency", "loss"]])),
        (r#"[{"name": "a", "winner": "A"}, {"name": "b", "winner": "B"}]"#, json!([["a", "loss"], ["b", "win"]])),
        (r#"[{"winner": "B"}]"#, json!([["overall", "win"]])),
    ] {
        let project = with(reply);
        project.build(0);
        let rows = project.query("SELECT metric, outcome FROM pairs ORDER BY metric");
        assert_eq!(Value::from_iter(rows.iter().map(|row| json!([row["metric"], row["outcome"]]))), expected);
    }
}

#[test]
fn a_failed_or_off_scale_reply_is_unjudged_until_another_replaces_it() {
    let config = format!("{QUALITY}[[metrics]]\nname = 'style'\nmax = 4");
    for bad in [
        json!({"status": "timeout", "scores": {"quality": 0, "style": 0}}),
        json!({"status": "judge_error", "scores": {"quality": "?", "style": 0}}),
        json!({"reply": r#"{"style": 1, "quality": 7}"#}),
    ] {
        let mut records = vec![run("t", "m", 1, json!({})), judgment("t", 1, bad)];
        let project = Project::with(&config, "", &records);
        assert_eq!(project.build(1).finding("unjudged-run")["line"], 2);
        project.run(&["blind", "--unjudged", "--out", "judging", "--seed", "1"]).exits(0).says("1 run packet");
        records.push(judgment(
            "t",
            1,
            json!({"reply": r#"[{"metric": "quality", "score": 3}, {"metric": "style", "score": 2}]"#}),
        ));
        assert_eq!(Project::with(&config, "", &records).build(0).cell("t", "m")["metrics"]["style"]["mean"], 2.0);
    }
    let failed = merged(verdict(1, "web", "tie"), json!({"status": "error"}));
    let records = [answers(1), vec![failed]].concat();
    assert_eq!(Project::with(&self::config(1, ""), "", &records).build(1).codes(), ["missing-verdict"]);
}

#[test]
fn a_judges_score_counts_only_under_a_status_that_says_it_worked() {
    for (statuses, codes) in [
        (json!(["OK", "scored", "end_turn", 200, "200.0", "200 OK", "JOB_STATE_SUCCEEDED", true, "", null]), json!([])),
        (
            json!(["incomplete", "max_tokens", "pending", 429, "429 Too Many Requests", "rate_limit", false]),
            json!(["unjudged-run"]),
        ),
        (json!(["queued", "❌", 0, {"code": 500}]), json!(["invalid-record"])),
    ] {
        for status in statuses.as_array().unwrap() {
            let records = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"status": status, "score": 0}))];
            let summary = Project::with(&plan(&["t"], &["m"], 1, 1), "", &records).build(i32::from(codes != json!([])));
            assert_eq!(json!(summary.codes()), codes, "{status}");
        }
    }
}

#[test]
fn a_runs_unnamed_score_does_not_stand_in_for_a_failed_judge() {
    let mut records = vec![run("t", "m", 1, json!({"score": 1})), judgment("t", 1, json!({"reply": "cut {\"sco"}))];
    assert_eq!(Project::with("", "", &records).build(1).finding("unjudged-run")["line"], 2);
    records.push(judgment("t", 1, json!({"score": 1})));
    assert_eq!(Project::with("", "", &records).build(0).cell("t", "m")["metrics"]["score"]["mean"], 1.0);
    let refusal = json!({"reply": r#"{"error": "rate limited", "code": 429}"#});
    records.extend([run("t", "m", 2, json!({"score": 1})), judgment("t", 2, refusal)]);
    assert_eq!(Project::with("[[metrics]]\nname = 'score'", "", &records).build(1).finding("unjudged-run")["line"], 5);
}
