//! A chart says of its figures what their table does.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

const METHOD: &str = "methodology = 'https://example.org/m'\n";

/// The second tool is the better and the faster.
fn with_second(more: Value) -> Project {
    let both = |n: usize| {
        let second = merged(json!({"score": 1, "latency_ms": 20}), more.clone());
        [run("a", "m", n, json!({"score": 0, "latency_ms": 900})), run("b", "m", n, second)]
    };
    Project::with(&plan(&["a", "b"], &["m"], 8, 1), "", &Vec::from_iter((1..=8).flat_map(both)))
}

#[test]
fn charts_of_an_amount_tell_of_caches_and_cold_starts() {
    for (more, told, is_ringed) in [
        (json!({"cached": true}), Some("For b with m, that includes 8 answers from a cache"), false),
        (json!({"cold": true}), Some("For b with m, that includes 8 answers from a cold start"), true),
        (json!({}), None, true),
    ] {
        let project = with_second(more);
        project.build(0);
        let [latency, scatter] =
            ["latency", "score-latency"].map(|it| project.read(&format!("reports/charts/{it}.svg")));
        for chart in [&latency, &scatter] {
            assert_eq!(chart.contains(told.unwrap_or("8 answers")), told.is_some(), "{told:?}");
        }
        assert_eq!(scatter.contains("Nothing beats it"), is_ringed, "{told:?}");
    }
}

#[test]
fn a_trend_of_an_amount_tells_of_a_cache() {
    let [old, new] = [json!({}), json!({"cached": true})].map(with_second);
    let old = old.path("bench-report.toml");
    new.run(&["trend", old.to_str().unwrap(), "bench-report.toml", "--figure", "latency_ms", "--chart", "t.svg"])
        .exits(0);
    assert!(new.read("t.svg").contains("that includes 8 answers from a cache"));
}

#[test]
fn a_time_says_that_replaced_attempts_are_left_out() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\nagainst = 'a'\n";
    for retries in [true, false] {
        let lost =
            retries.then(|| run("b", "m", 1, json!({"status": "timeout", "latency_ms": 30_000, "tool_version": "1"})));
        let both = |n: usize| {
            [("a", 900), ("b", 20)]
                .map(|(tool, ms)| run(tool, "m", n, json!({"score": 1, "latency_ms": ms + n, "tool_version": "1"})))
        };
        let records = Vec::from_iter(lost.into_iter().chain((1..=12).flat_map(both)));
        let project = Project::with(
            &format!("{METHOD}{}{claim}", plan(&["a", "b"], &["m"], 12, 1)),
            "retries = 'replace-failed'",
            &records,
        );
        let summary = project.build(0);
        let sentence = summary.list("claims")[0]["explanation"].as_str().unwrap();
        assert_eq!(sentence.contains("without any attempt that a retry replaced"), retries);
        assert_eq!(project.read("reports/charts/latency.svg").contains("a retry replaced are left out"), retries);
    }
}

#[test]
fn forfeits_are_not_credited_to_the_judge() {
    for (status, has_forfeit) in [("timeout", true), ("ok", false)] {
        let verdict = |n: usize| json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "judge": "j", "a": "a", "b": "b", "preferences": "A"});
        let runs = [("a", 1, "ok"), ("b", 1, "ok"), ("a", 2, status), ("b", 2, "ok")];
        let runs = runs.map(|(tool, n, status)| run(tool, "m", n, json!({"status": status})));
        let records = Vec::from_iter(runs.into_iter().chain((1..=if has_forfeit { 1 } else { 2 }).map(verdict)));
        let project = Project::with(&plan(&["a", "b"], &["m"], 2, 1), "", &records);
        project.build(0);
        let chart = project.read("reports/charts/preferences.svg");
        assert_eq!([chart.contains("as j saw them"), chart.contains("Forfeit gives")], [!has_forfeit, has_forfeit]);
    }
}

#[test]
fn a_chart_and_its_alternative_text_tell_of_settings_that_differ() {
    for (temperature, told) in [(1, true), (0, false)] {
        let records =
            [("a", 0), ("b", temperature)].map(|(tool, it)| run(tool, "m", 1, json!({"score": 1, "temperature": it})));
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "", &records);
        project.build(0);
        let chart = project.read("reports/charts/scores.svg");
        let (opening, drawing) = chart.split_once("aria-label=").unwrap().1.split_once('\n').unwrap();
        assert_eq!([opening, drawing].map(|it| it.contains("(settings-differ)")), [told; 2]);
    }
}

#[test]
fn a_chart_of_an_amount_tells_of_many_errors() {
    let project = with_second(json!({"status": "error", "score": null}));
    project.build(0);
    for name in ["latency", "score-latency"] {
        assert!(project.read(&format!("reports/charts/{name}.svg")).contains("Errors: 100% for b with m."), "{name}");
    }
}
