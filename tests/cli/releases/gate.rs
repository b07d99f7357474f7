use std::io::Write;

use serde_json::{Value, json};

use super::{FIRST, Release, SECOND, json_of, store, words};
use crate::support::{Project, assert_near, merged, plan, run};

/// `new` as the results, with the first release stored in `old`.
fn after(new: Release) -> Project {
    let project = Project::new();
    FIRST.write(&project, "");
    store(&project, "old");
    new.write(&project, "");
    project
}

#[test]
fn five_broken_prompts_fail_only_on_these_prompts() {
    let project = after(Release { broken: 5, ..FIRST });
    project.run(&words("diff old . --fail-on-regression")).exits(0).says("could have missed a drop of up to");
    let ran = project.run(&words("diff old . --these-prompts --changed-only --format markdown")).exits(1);
    assert_eq!(ran.stdout.lines().next(), Some("## Birds fails: 1 drop and 0 gains established on these prompts only"));
    assert!(!ran.says("q1, q2, q3, q4 and q5").stdout.contains("Measures"));

    let diff = json_of(&project, "diff old .", 0);
    let change = &diff["cells"][0]["metrics"][0];
    assert_eq!((&diff["regression"], &change["these_prompts"]["established"]), (&json!(false), &json!("worse")));
    assert_near(&diff["could_have_missed"][0]["drop"], -change["low"].as_f64().unwrap(), 1e-9);
    let gain = json_of(&project, "diff . old --these-prompts", 0);
    assert_eq!(gain["cells"][0]["metrics"][0]["these_prompts"]["established"], "better");
}

#[test]
fn a_rise_is_the_drop_where_lower_is_better() {
    let project = Project::new();
    let metric = "[[metrics]]\nname = \"score\"\nmin = 0\nmax = 1\nbetter = \"lower\"\n";
    Release { broken: 8, ..FIRST }.write(&project, metric);
    store(&project, "old");
    SECOND.write(&project, metric);
    project.run(&words("diff old . --these-prompts")).exits(1).says("worse, +0.");
    let same = json_of(&project, "diff . .", 0);
    assert_eq!(same["could_have_missed"][0]["drop"], same["cells"][0]["metrics"][0]["high"]);
}

#[test]
fn a_total_may_meet_its_limit_but_not_pass_it() {
    // Half the repeats must not make it look cheaper.
    let project = after(Release { cost: 0.012, repeats: 5, ..SECOND });
    project.run(&words("diff old . --max-increase cost_usd=20%")).exits(0).says("$0.3000 → $0.3600");
    project.run(&words("diff old . --max-increase cost_usd=19.9%")).exits(1).says("+20%, over the limit of 19.9%");
    assert_near(&json_of(&project, "diff old .", 0)["cells"][0]["measures"]["cost_usd"]["increase"], 0.2, 1e-9);
    project.run(&words("diff old . --max-increase cost=5%")).exits(2).says("record `latency_ms` and `cost_usd`");
    project.run(&words("diff old . --max-increase cost_usd=20")).exits(2).says("as in cost_usd=20%");
}

#[test]
fn a_few_dear_runs_fail_though_the_median_stays() {
    let project = after(SECOND);
    SECOND.write_with(&project, "", |run| if run < 3 { json!({"cost_usd": 1.01}) } else { json!({}) });
    project.run(&words("diff old . --max-increase cost_usd=20%")).exits(1).says("$0.0100 → $0.0100").says("+100%");
}

#[test]
fn failures_cannot_keep_a_total_within_its_limit() {
    let project = Project::new();
    FIRST.write_with(&project, "", |_| json!({"tokens": 100}));
    store(&project, "old");
    for (tokens, exit) in [(200, 2), (110, 0)] {
        let failed = json!({"status": "error", "score": null});
        SECOND.write_with(&project, "", |run| if run % 2 == 0 { failed.clone() } else { json!({"tokens": tokens}) });
        let ran = project.run(&words("diff old . --max-increase tokens=20%")).exits(exit);
        assert_eq!((ran.stdout + &ran.stderr).contains("rose past the limit"), exit == 2);
    }
}

#[test]
fn a_partial_total_decides_nothing() {
    let project = after(SECOND);
    SECOND.write_with(&project, "", |run| if run == 7 { json!({"cost_usd": null}) } else { json!({}) });
    project.run(&words("diff old . --max-increase cost_usd=20%")).exits(2).says("wren with m lacks a total");
}

#[test]
fn both_failure_rates_and_declared_measures_are_shown() {
    let (project, turns) = (Project::new(), "[[measures]]\nname = \"turns\"\n");
    FIRST.write_with(&project, turns, |_| json!({"turns": 0}));
    store(&project, "old");
    SECOND.write_with(&project, turns, |run| match run {
        0..3 => json!({"turns": 2, "status": "error", "score": null}),
        3..9 => json!({"turns": 2, "status": "timeout", "score": null}),
        _ => json!({"turns": 2}),
    });
    let ran = project.run(&words("diff old . --changed-only --max-increase turns=500% --format markdown")).exits(1);
    ran.says("| 0% → 1% | 0% → 2% |").says("| 0 → 60 | **up from nothing**");
}

#[test]
fn cached_or_single_repeats_cannot_pass_on_these_prompts() {
    let project = after(Release { repeats: 1, ..SECOND });
    project.run(&words("diff old . --these-prompts")).exits(2).says("the new build's repeats are fewer than two");
    SECOND.write_with(&project, "", |run| json!({"cached": run == 5}));
    project.run(&words("diff old . --these-prompts")).exits(2).says("answers from a cache");
    SECOND.write_with(&project, "", |_| json!({"cached": true, "score": false}));
    project.run(&words("diff old . --these-prompts")).exits(1).says("held to the usual one");
}

/// Each pair of builds has two models and two metrics, none of which changed.
#[test]
#[ignore = "needs a release build"]
fn unchanged_tools_fail_at_most_one_time_in_forty() {
    const TRIALS: usize = 600;
    let (project, mut random) = (Project::new(), fastrand::Rng::with_seed(17));
    let mut failures = 0;
    for trial in 0..TRIALS {
        let repeats = [2, 4, 10][trial % 3];
        let chances = Vec::from_iter((0..30).map(|_| random.f64().powf([0.1, 1.0][trial % 2])));
        for side in ["old", "new"] {
            let mut records: Vec<Value> = Vec::new();
            for (model, (prompt, chance)) in
                ["m", "n"].into_iter().flat_map(|m| (1..).zip(&chances).map(move |it| (m, it)))
            {
                records.extend((1..=repeats).map(|repeat| {
                    let scores = json!({"right": random.f64() < *chance, "cited": random.f64() < *chance});
                    run("wren", model, prompt, json!({"repeat": repeat, "status": "ok", "scores": scores}))
                }));
            }
            let config = plan(&["wren"], &["m", "n"], 30, repeats) + "[[sources]]\npath = \"runs.jsonl\"\n";
            project.write(&format!("{side}/bench-report.toml"), config);
            project.write_lines(&format!("{side}/runs.jsonl"), &records);
        }
        let ran = project.run(&words("diff old new --these-prompts"));
        assert!(ran.code < 2 && ran.stdout.contains("cited"), "{ran:?}");
        failures += ran.code as usize;
    }
    writeln!(std::io::stdout(), "{failures} of {TRIALS} failed").unwrap();
    assert!(40 * failures <= TRIALS, "{failures} of {TRIALS}");
}

#[test]
fn what_was_not_compared_does_not_pass_on_these_prompts() {
    let both = |release: Release| {
        let renamed = release.records().into_iter().map(|record| merged(record, json!({"tool": "lark"})));
        Vec::from_iter(release.records().into_iter().chain(renamed))
    };
    let project = Project::with(&plan(&["wren", "lark"], &["m"], 30, 10), "", &both(FIRST)[1..]);
    project.run(&words("build --out old")).exits(1);
    project.write_lines("runs.jsonl", &both(SECOND));
    project.run(&words("diff old . --these-prompts")).exits(2).says("wren with m has a gap in the old build");
    project.run(&words("diff old . --fail-on-regression")).exits(0).says("1 cell gone or incomplete");

    let metrics =
        |max| format!("[[metrics]]\nname = \"a\"\nmin = 0\nmax = {max}\n[[metrics]]\nname = \"b\"\nmin = 0\nmax = 1\n");
    let scores = |index: usize| json!({"score": null, "scores": {"a": index % 2, "b": index % 2}});
    let project = Project::new();
    FIRST.write_with(&project, &metrics(1), scores);
    store(&project, "old");
    SECOND.write_with(&project, &metrics(10), scores);
    project.run(&words("diff old . --these-prompts")).exits(2).says("`a` is gone or has another scale");
    project.run(&words("diff old . --fail-on-regression")).exits(0).says("1 metric not compared");
}

#[test]
fn with_clusters_a_gate_that_could_not_fail_does_not_pass() {
    const CLUSTERED: &str = "[statistics]\ncluster = 'category'\n";
    let write = |project: &Project, clusters: usize, score: bool| {
        FIRST.write_with(
            project,
            CLUSTERED,
            |run| json!({"category": format!("c{}", run / 10 % clusters), "score": score}),
        );
    };
    for (clusters, unchanged, collapsed) in [(2, 2, 2), (15, 0, 1)] {
        let project = Project::new();
        write(&project, clusters, true);
        store(&project, "old");
        let diff = json_of(&project, "diff old . --fail-on-regression", unchanged);
        assert_eq!(diff["cannot_fail"] == true, unchanged == 2);
        write(&project, clusters, false);
        project.run(&words("diff old . --fail-on-regression")).exits(collapsed);
        project.run(&words("diff old . --these-prompts")).exits(1);
        project.run(&words("diff old .")).exits(0);
    }

    let records = Vec::from_iter(["wren", "lark"].into_iter().flat_map(|tool| {
        (1..=30).map(move |prompt| run(tool, "m", prompt, json!({"category": format!("c{prompt}"), "score": 1})))
    }));
    let project = Project::with(&(plan(&["wren", "lark"], &["m"], 30, 1) + CLUSTERED), "", &records[1..]);
    project.run(&words("build --out old")).exits(1);
    project.write_lines("runs.jsonl", &records);
    project.run(&words("diff old . --fail-on-regression")).exits(2).says("wren with m has a gap in the old build");
}
