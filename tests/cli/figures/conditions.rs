//! Versions, limits, caches and exclusions that must be told beside the figures.

use serde_json::{Value, json};

use super::unearned::of_runs;
use crate::support::{Project, plan, run};

#[test]
fn a_difference_gives_its_clusters_as_n() {
    let project = of_runs(
        1,
        "tags = ['page']\n[statistics]\ncluster = 'page'\n",
        |_, n, _| json!({"score": n % 2, "page": n % 7}),
    );
    project.build(0);
    let report = project.read("reports/report.md");
    assert!(
        report.split("## Paired differences").nth(1).unwrap().split("\n## ").next().unwrap().contains("| 7 (20) |")
    );
}

#[test]
fn figures_on_repeats_tell_of_a_cache() {
    for cached in [true, false] {
        let project = of_runs(2, "", |tool, n, k| json!({"score": n % 2, "cached": cached && tool == "b" && k == 2}));
        project.build(0);
        for name in ["report.md", "charts/repeats.svg"] {
            assert_eq!(
                project.read(&format!("reports/{name}")).contains("20 answers of b with m came from a cache"),
                cached
            );
        }
    }
}

#[test]
fn a_waiver_says_that_it_covers_another_version_of_the_model() {
    let waiver = "[[waivers]]\ncode = 'settings-differ'\nreason = 'It fixes its own temperature'\n";
    for (version, told) in [("v2", true), ("v1", false)] {
        let project = of_runs(
            1,
            waiver,
            |tool, _, _| json!({"score": 1, "temperature": u8::from(tool == "b"), "model_version": if tool == "b" { version } else { "v1" }}),
        );
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("temperature. It covers that"), told);
    }
}

#[test]
fn columns_name_their_tag_and_count_only_their_own_cache() {
    let table = "tags = ['long', 'odd']\n[publish]\nfiles = ['README.md']\n[[tables]]\nid = 't'\n\
        columns = [{ figure = 'pass^k', by = 'long' }, { figure = 'pass^k', by = 'odd' }]\n";
    let project = of_runs(
        2,
        table,
        |tool, n, k| json!({"score": 1, "long": n <= 4, "odd": n % 2 == 1, "cached": tool == "b" && n <= 4 && k == 2}),
    );
    project.write("README.md", "<!-- bench-report:table t -->\n<!-- /bench-report:table -->\n");
    project.build(0);
    let page = project.read("README.md");
    assert!(page.contains("for long true") && page.contains("for odd true"), "{page}");
    let counts = [4, 2].map(|it| page.matches(&format!("with {it} answers from a cache")).count());
    assert_eq!(counts, [1, 2], "{page}");
    let asked = project.run(&["query", "SELECT tool, model, pass_all_k FROM figures"]).exits(0);
    assert!(asked.stderr.contains("repeats may be copies"));
}

#[test]
fn a_waiver_names_every_model_whose_version_differs() {
    let waiver = "[[waivers]]\ncode = 'settings-differ'\nreason = 'Known'\n";
    let cells = ["a", "b"].into_iter().flat_map(|tool| ["m1", "m2"].map(|model| (tool, model)));
    let runs =
        cells.map(|(tool, model)| run(tool, model, 1, json!({"score": 1, "model_version": format!("{model}-{tool}")})));
    let project = Project::with(&(plan(&["a", "b"], &["m1", "m2"], 1, 1) + waiver), "", &Vec::from_iter(runs));
    project.build(0);
    let summary = project.read("reports/summary.md");
    let waived = summary.lines().find(|line| line.contains("Known")).unwrap();
    assert!(waived.contains("m1-b for b") && waived.contains("m2-b for b"), "{waived}");
}

#[test]
fn exclusions_do_not_crowd_the_way_of_counting_out_of_a_chart() {
    let exclusions =
        String::from_iter((1..=5).map(|n| format!("[[exclusions]]\nprompt = 'q{n}'\nreason = 'Fault {n}'\n")));
    let config = format!("timeouts = 'keep-score'\n[statistics]\nweigh_by = 'category'\n{exclusions}");
    let project =
        of_runs(1, &config, |_, n, _| json!({"score": n % 2, "category": if n < 9 { "few" } else { "many" }}));
    project.build(0);
    let chart = project.read("reports/charts/scores.svg");
    assert!(chart.contains("weighs the same") && chart.contains("keeps its score"), "{chart}");
}

#[test]
fn a_servers_version_is_held_against_the_plan() {
    for (versions, told) in [
        (["1.0", "1.0"], false),
        (["1.0", "2.0"], true),
        (["2.0", "2.0"], true),
        (["b/1.0.0+ab"; 2], false),
        (["1.01"; 2], true),
        (["abc1234"; 2], true),
        (["2.1.0"; 2], true),
    ] {
        let runs = [1, 2].into_iter().flat_map(|n| {
            [
                run("a", "m", n, json!({"score": 1})),
                run("b", "m", n, json!({"score": 1, "server_version": versions[n - 1]})),
            ]
        });
        let config = plan(&["a", "b"], &["m"], 2, 1).replacen(r#""b""#, "{ id = 'b', version = 'v1.0' }", 1);
        let project = Project::with(&config, "", &Vec::from_iter(runs));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("server_version"), told, "{versions:?}");
    }
}

#[test]
fn an_exclusion_of_what_was_not_run_is_doubted_once_it_has_runs() {
    for (reason, told) in [("It was not run.", true), ("It broke the rules.", false)] {
        let project =
            of_runs(1, &format!("[[exclusions]]\ntool = 'b'\nreason = '{reason}'\n"), |_, _, _| json!({"score": 1}));
        assert_eq!(project.build(0).codes().contains(&"unused-exclusion"), told);
    }
}

#[test]
fn an_excluded_tools_status_does_not_vouch_for_the_others() {
    let bare = json!({"tool": "a", "model": "m", "prompt_id": "q1", "score": 1});
    let config = plan(&["a", "b"], &["m"], 1, 1) + "[[exclusions]]\ntool = 'b'\nreason = 'A pilot'\n";
    let summary = Project::with(&config, "", &[bare, run("b", "m", 1, json!({"status": "ok", "score": 1}))]).build(0);
    assert_eq!(summary.cell("a", "m").get("error_rate"), Some(&Value::Null));
}

#[test]
fn a_short_run_whose_latency_is_in_seconds_is_doubted() {
    for (latency, told) in [(1.166, true), (1166.0, false), (0.9, false)] {
        let times = json!({"score": 1, "latency_ms": latency, "started_at": "2026-01-01T00:00:00Z", "completed_at": "2026-01-01T00:00:01.166Z"});
        let summary = Project::with(&plan(&["t"], &["m"], 1, 1), "", &[run("t", "m", 1, times)]).build(0);
        assert_eq!(summary.codes().contains(&"ambiguous-record"), told, "{latency}");
    }
}

#[test]
fn a_tool_that_was_stopped_sooner_than_its_rival_is_told() {
    for (slow, slowest, told) in [(5, 14_000, true), (5, 9_000, false), (6, 14_000, false)] {
        let project = of_runs(1, "", |tool, n, _| match (tool, n) {
            ("a", ..=5) => json!({"status": "timeout", "latency_ms": 10_000 + n}),
            ("b", _) if n == slow => json!({"score": 1, "latency_ms": slowest}),
            _ => json!({"score": 1, "latency_ms": 900 + n}),
        });
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("timed out at 10.0 s"), told);
    }
}

#[test]
fn calls_that_cannot_be_read_are_not_a_lack_of_evidence() {
    let calls = |n: usize| if n == 1 { json!([]) } else { json!("[Call(name='search', result='A page')]") };
    let summary = of_runs(1, "", |_, n, _| json!({"score": 1, "tool_calls": calls(n)})).build(0);
    assert_eq!(summary.cell("b", "m").get("credited_without_evidence"), Some(&Value::Null));
}
