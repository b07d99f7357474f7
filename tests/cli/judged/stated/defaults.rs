//! Scores that a reply's JSON does not give, however it wraps its own.

use serde_json::json;

use super::judged;
use crate::judged::{QUALITY, judgment};
use crate::support::{Project, plan, run};

#[test]
fn a_midpoint_that_the_replys_json_does_not_give_is_doubted() {
    for (odd, is_doubted) in [
        (json!({"evaluation": {"quality": 1}}), true),
        (json!({"note": "Too long to read"}), true),
        (json!({"quality": {"stars": 3}}), true),
        (json!({"evaluation": {"quality": 2}}), false),
        (json!({"marks": [{"name": "quality", "points": 2}]}), false),
    ] {
        let replies = std::iter::repeat_n(json!({"quality": 2}), 3).chain([odd.clone()]);
        let judgments = Vec::from_iter(replies.map(|it| json!({"scores": {"quality": 2}, "reply": it.to_string()})));
        assert_eq!(judged(&judgments, "").build(0).codes().contains(&"ambiguous-record"), is_doubted, "{odd}");
    }
}

#[test]
fn a_placeholder_judgment_of_a_failed_run_is_not_doubted() {
    for (status, is_doubted) in [("timeout", false), ("ok", true)] {
        let records = [
            run("t", "m", 1, json!({"status": status})),
            judgment("t", 1, json!({"scores": {"quality": 0}, "reply": null})),
        ];
        let summary = Project::with(&(plan(&["t"], &["m"], 1, 1) + QUALITY), "", &records).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), is_doubted);
    }
}

#[test]
fn wrapped_or_listed_scores_are_held_against_their_own_metric() {
    let listed = |quality: u8| json!([{"criterion": "quality", "score": quality}, {"criterion": "tone", "score": 3}]);
    for (reply, code, codes) in [
        (json!({"evaluation": {"quality": 3, "tone": 2}}), 0, &["ambiguous-record"][..]),
        (json!({"evaluation": {"quality": 2, "tone": 3}}), 0, &[]),
        (json!({"criteria": listed(1)}), 0, &["ambiguous-record"]),
        (json!({"evaluation": {"quality": {"facts": 1, "style": 3}}}), 0, &[]),
        (json!({"score": 2, "issues": [{"category": "quality", "line": 12}]}), 0, &[]),
        (json!({"verdict": "quality", "confidence": 0.9}), 0, &[]),
        (json!({"scores": [{"category": "facts", "score": 1}, {"category": "facts", "score": 0}]}), 0, &[]),
        (listed(2), 0, &[]),
        (listed(1), 1, &["conflicting-records"]),
    ] {
        let summary = judged(&[json!({"scores": {"quality": 2}, "reply": reply.to_string()})], "").build(code);
        assert_eq!(summary.codes(), codes, "{reply}");
    }
}
