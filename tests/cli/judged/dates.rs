//! A judgment cannot be about a run that was made after it.

use serde_json::json;

use super::{config, judgment, verdict};
use crate::support::{Project, merged, plan, run};

#[test]
fn a_judgment_from_before_its_run_is_stale_unless_clocks_could_explain_it() {
    for (made, judged, is_stale) in [
        ("2026-03-01T12:00:00Z", "2026-03-01T11:50:00Z", true),
        ("2026-03-01T12:00:00Z", "2026-03-01T11:59:30Z", false),
        ("2026-03-01T12:00:00Z", "2026-03-01", false),
        ("2026-03-01T12:00:00Z", "2026-02-27", true),
        ("2026-03-01T12:00:00Z", "2026-03-01 04:10:00", false),
        ("2026-03-01 12:00:00", "2026-03-01 11:00:00", true),
    ] {
        let mut records = vec![
            run("t", "m", 1, json!({"started_at": made})),
            judgment("t", 1, json!({"score": 0, "completed_at": judged})),
        ];
        let config = plan(&["t"], &["m"], 1, 1);
        let summary = Project::with(&config, "", &records).build(i32::from(is_stale));
        assert_eq!(summary.codes().contains(&"stale-judgment"), is_stale, "{judged}");
        if is_stale {
            let remedy = summary.finding("stale-judgment")["remedy"].as_str().unwrap();
            Project::with(&config, remedy.split_once("source: ").unwrap().1, &records).build(0);
            records.push(judgment("t", 1, json!({"score": 1, "completed_at": "2026-03-02T09:00:00Z"})));
            assert_eq!(Project::with(&config, "", &records).build(0).cell("t", "m")["metrics"]["score"]["mean"], 1.0);
        }
    }
}

#[test]
fn a_verdict_from_before_either_run_is_stale() {
    let records = [
        run("web", "m", 1, json!({"started_at": "2026-01-01T09:00:00Z"})),
        run("mcp", "m", 1, json!({"started_at": "2026-03-01T09:00:00Z"})),
        merged(verdict(1, "web", "B"), json!({"at": "2026-02-01T09:00:00Z"})),
    ];
    let summary = Project::with(&config(1, ""), "fields = { completed_at = 'at' }", &records).build(1);
    assert_eq!(
        (&summary.finding("stale-judgment")["line"], &summary.list("pairwise")[0]["wins"]),
        (&json!(3), &json!(0))
    );
}

#[test]
fn an_unreadable_time_is_a_caution_where_it_could_hide_a_stale_judgment() {
    for (made, judged, is_caution) in [
        (json!("2026-06-01T10:00:00Z"), "2/15/26 10:00", true),
        (json!("6/1/26 10:00"), "2026-02-15T10:00:00Z", true),
        (json!(null), "2/15/26 10:00", false),
    ] {
        let records = [
            run("t", "m", 1, json!({"started_at": made})),
            judgment("t", 1, json!({"score": 1, "completed_at": judged})),
        ];
        let project = Project::with(&plan(&["t"], &["m"], 1, 1), "", &records);
        assert_eq!(project.build(0).codes(), ["unreadable-time"]);
        assert_eq!(project.read("reports/summary.md").contains("(unreadable-time)"), is_caution, "{made}");
    }
}
