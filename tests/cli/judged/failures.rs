//! What a failed judge leaves behind, and what may not take its place.

use serde_json::{Value, json};

use super::{QUALITY, answers, config, judgment, verdict};
use crate::support::{Project, Summary, merged, plan, run};

const STYLE: &str = "[[metrics]]\nname = 'style'\nmax = 4\n";

/// One answered run, with these judgments.
fn judged(config: &str, judgments: &[Value]) -> Project {
    let judgments = judgments.iter().map(|more| judgment("t", 1, more.clone()));
    let config = plan(&["t"], &["m"], 1, 1) + config;
    Project::with(&config, "", &Vec::from_iter([run("t", "m", 1, json!({}))].into_iter().chain(judgments)))
}

fn mean(summary: &Summary, metric: &str) -> Option<f64> {
    summary.cell("t", "m")["metrics"][metric]["mean"].as_f64()
}

#[test]
fn an_error_or_a_cut_off_leaves_the_run_unjudged_until_it_is_judged_again() {
    for failed in [
        json!({"score": 0, "error": "429 rate limited"}),
        json!({"score": 0, "judge_error": true}),
        json!({"score": 0, "status": "timeout"}),
        json!({"score": null, "parse_error": "no JSON"}),
        json!({"reply": r#"{"quality": {"score": 0, "error": "quota"}}"#}),
        json!({"score": 0, "error": {"type": "TimeoutError", "message": ""}}),
        json!({"scores": {"quality": 0, "error": "quota"}}),
        json!({"reply": r#"{"quality": 0, "error": "could not evaluate"}"#}),
        json!({"reply": r#"Sorry. {"scores": {"quality": 0}, "error": true}"#}),
        json!({"reply": r#"Draft: {"quality": 4}"#, "finish_reason": "length"}),
        json!({"score": 0, "reply": r#"{"quality": 4, "why": "It is"#}),
        json!({"score": 0, "reply": r#"{"error": "quota"}"#}),
    ] {
        let summary = judged(QUALITY, std::slice::from_ref(&failed)).build(1);
        assert_eq!((summary.codes(), mean(&summary, "quality")), (vec!["unjudged-run"], None), "{failed}");
        assert_eq!(mean(&judged(QUALITY, &[failed, json!({"score": 3})]).build(0), "quality"), Some(3.0));
    }
    let failed = merged(verdict(1, "web", "tie"), json!({"error": "timed out"}));
    let records = [answers(1), vec![failed]].concat();
    assert_eq!(Project::with(&config(1, ""), "", &records).build(1).codes(), ["missing-verdict"]);
}

#[test]
fn an_empty_error_or_an_ordinary_finish_is_no_failure() {
    for sound in [
        json!({"score": 3, "finish_reason": "length", "candidate": {"finish_reason": "length"}}),
        json!({"score": 3, "error": null, "finish_reason": "stop"}),
        json!({"score": 3, "success": false, "errors": ["a typo"], "factual_error": true}),
        json!({"score": 3, "judge_status": "scored", "response": {"error": null}, "parse_error": false}),
        json!({"score": 3, "error": "", "stop_reason": "end_turn"}),
        json!({"reply": r#"{"quality": 3, "error": false, "errors": ["a typo"]}"#, "finish_reason": "eos"}),
        json!({"reply": "It got\n```json\n{\"error\": \"no page\", \"code\": 404}\n```\nand said so.\n{\"quality\": 3}"}),
    ] {
        assert_eq!(mean(&judged(QUALITY, &[sound]).build(0), "quality"), Some(3.0));
    }
}

#[test]
fn a_zero_that_the_judge_explains_is_its_opinion() {
    let wrong = json!({"score": 0, "success": false, "errors": ["a wrong date"], "reason": "It is wrong."});
    assert_eq!(mean(&judged(QUALITY, &[wrong]).build(0), "quality"), Some(0.0));
}

#[test]
fn an_error_is_a_metric_only_if_it_is_declared() {
    let reply = [json!({"reply": r#"{"error": true, "message": "quota"}"#})];
    let summary = judged("", &reply).build(1);
    assert_eq!((summary.codes(), &summary.list("metrics")[0]["name"]), (vec!["unjudged-run"], &json!("score")));
    assert_eq!(mean(&judged("[[metrics]]\nname = 'error'", &reply).build(0), "error"), Some(1.0));
}

#[test]
fn a_field_and_the_reply_beside_it_must_agree() {
    for (config, more) in [
        (QUALITY, json!({"score": 0, "reply": r#"{"quality": 4}"#})),
        (QUALITY, json!({"scores": {"Quality": 0}, "reply": r#"{"score": 4}"#})),
        (QUALITY, json!({"scores": r#"{"quality": 0}"#, "reply": r#"{"quality": 4}"#})),
        ("", json!({"score": 0, "reply": r#"{"quality": 1}"#})),
    ] {
        let project = judged(config, &[more]);
        let summary = project.build(1);
        let line = r#"jq = 'del(.["reply"])'"#;
        assert!(summary.finding("conflicting-records")["remedy"].as_str().unwrap().contains(line));
        project.append("bench-report.toml", line);
        assert_eq!(mean(&project.build(0), if config.is_empty() { "score" } else { "quality" }), Some(0.0));
    }
    let project = judged(QUALITY, &[json!({"score": 0, "reply": r#"{"quality": 4}"#})]);
    let line = r#"jq = 'del(.["score"])'"#;
    project.run(&["build"]).exits(1).says(line);
    project.append("bench-report.toml", line);
    assert_eq!(mean(&project.build(0), "quality"), Some(4.0));
    for reply in [r#"{"quality": 4}"#, "It is right. Quality: 4", ""] {
        assert_eq!(mean(&judged(QUALITY, &[json!({"score": 4, "reply": reply})]).build(0), "quality"), Some(4.0));
    }
    let records = [answers(1), vec![merged(verdict(1, "web", "tie"), json!({"reply": r#"{"winner": "A"}"#}))]].concat();
    assert_eq!(Project::with(&config(1, ""), "", &records).build(1).codes(), ["conflicting-records"]);
}

#[test]
fn a_stray_score_in_a_reply_is_no_other_metric() {
    let both = format!("{QUALITY}{STYLE}");
    let summary = judged(&both, &[json!({"reply": r#"{"style": 2, "score": 0.9}"#})]).build(1);
    assert!(summary.finding("unjudged-run")["message"].as_str().unwrap().contains("not scored for quality"));
    let whole = json!({"reply": r#"{"quality": 3, "style": 2, "score": 0.9}"#});
    assert_eq!(mean(&judged(&both, &[whole]).build(0), "quality"), Some(3.0));
    assert_eq!(mean(&judged(QUALITY, &[json!({"reply": r#"{"score": 2}"#})]).build(0), "quality"), Some(2.0));
}

#[test]
fn strict_json_allows_only_a_reply_that_is_one_value() {
    let strict = format!("{QUALITY}[judge]\nstrict_json = true");
    assert_eq!(mean(&judged(&strict, &[json!({"reply": " {\"quality\": 3}\n"})]).build(0), "quality"), Some(3.0));
    for form in ["So: @", "@ Done.", "```json\n@\n```", "<think>Hm.</think>@", "@\n@"] {
        let reply = [json!({"reply": form.replace('@', r#"{"quality": 3}"#)})];
        assert_eq!(mean(&judged(QUALITY, &reply).build(0), "quality"), Some(3.0), "{form}");
        assert_eq!(judged(&strict, &reply).build(1).codes(), ["unjudged-run"], "{form}");
    }
}

#[test]
fn a_runs_own_score_stands_among_the_judges_only_under_a_printed_waiver() {
    let first = [run("t", "m", 1, json!({})), judgment("t", 1, json!({"scores": {"quality": 1, "style": 2}}))];
    let never_judged = vec![run("t", "m", 2, json!({"scores": {"quality": 4, "style": 2}}))];
    let judged_in_part = vec![
        run("t", "m", 2, json!({"score": 4})),
        judgment("t", 2, json!({"reply": r#"{"quality": null, "style": 2}"#})),
    ];
    for second in [never_judged, judged_in_part] {
        let project = Project::with(&format!("{QUALITY}{STYLE}"), "", &[&first[..], &second].concat());
        assert_eq!(project.build(1).finding("mixed-scorers")["line"], 3);
        project.append("bench-report.toml", "[[waivers]]\ncode = 'mixed-scorers'\nreason = 'The same rubric.'");
        assert_eq!(mean(&project.build(0), "quality"), Some(2.5));
        assert!(project.read("reports/summary.md").contains("The same rubric."));
    }
}

#[test]
fn a_whole_reply_replaces_a_partial_one() {
    let mut replies = [r#"{"quality": 3}"#, r#"{"quality": 2, "style": 1}"#].map(|reply| json!({"reply": reply}));
    for _ in 0..2 {
        let summary = judged(&format!("{QUALITY}{STYLE}"), &replies).build(0);
        assert_eq!((mean(&summary, "quality"), mean(&summary, "style")), (Some(2.0), Some(1.0)));
        replies.reverse();
    }
}

#[test]
fn agreement_names_only_the_judges_who_scored_the_metric() {
    let records = (1..=4).flat_map(|prompt| {
        let both = json!({"quality": prompt, "style": prompt});
        let judgments = [("j", both.clone()), ("k", both), ("l", json!({"quality": prompt}))];
        let judgments =
            judgments.map(|(judge, scores)| judgment("t", prompt, json!({"judge": judge, "scores": scores})));
        judgments.into_iter().chain([run("t", "m", prompt, json!({}))])
    });
    let summary = Project::with(&format!("{QUALITY}{STYLE}[judge]\nname = 'j'"), "", &Vec::from_iter(records)).build(0);
    let judges = summary.list("agreement").iter().map(|row| json!([row["metric"], row["judges"]]));
    assert_eq!(Value::from_iter(judges), json!([["quality", ["j", "k", "l"]], ["style", ["j", "k"]]]));
}
