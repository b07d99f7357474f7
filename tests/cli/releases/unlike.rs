//! Changes that are not the tool's, and must not pass for its own.

use serde_json::{Value, json};

use crate::support::{Project, plan, run};

fn of_runs(config: &str, source: &str, each: impl Fn(usize) -> Value) -> Project {
    Project::with(config, source, &Vec::from_iter((1..=10).map(|n| run("t", "m", n, each(n)))))
}

fn config_of(project: &Project) -> String {
    project.path("bench-report.toml").to_str().unwrap().to_owned()
}

#[test]
fn a_trend_chart_says_that_the_score_is_read_from_another_field() {
    for (field, told) in [("lenient", true), ("strict", false)] {
        let [old, new] = ["strict", field].map(|field| {
            let source = format!("fields = {{ score = '{field}' }}");
            of_runs(&plan(&["t"], &["m"], 10, 1), &source, |n| json!({"strict": n % 2, "lenient": 1}))
        });
        new.run(&["trend", &config_of(&old), "bench-report.toml", "--chart", "t.svg"]).exits(0);
        assert_eq!(new.read("t.svg").contains("reads the records otherwise: fields.score"), told);
    }
}

#[test]
fn an_answer_key_in_the_list_of_prompts_is_part_of_the_grading() {
    for (key, told) in [("b", true), ("a", false)] {
        let [old, new] = ["a", key].map(|key| {
            let project = of_runs("[plan]\nprompts = 'prompts.json'\n", "", |_| json!({"score": key == "b"}));
            let prompts = Vec::from_iter((1..=10).map(|n| json!({"id": format!("q{n}"), "expected": key})));
            project.write("prompts.json", json!(prompts).to_string());
            project
        });
        let diff = new.run(&["diff", &config_of(&old), "bench-report.toml", "--format", "markdown"]).exits(0);
        assert_eq!(diff.stdout.contains("The grading changed too"), told);
    }
}

#[test]
fn cheap_errors_do_not_keep_a_total_under_its_limit() {
    let config = plan(&["t"], &["m"], 10, 1);
    let old = of_runs(&config, "", |_| json!({"status": "ok", "score": 1, "latency_ms": 1000}));
    for (took, code) in [(1400, 2), (1100, 0)] {
        let new = of_runs(&config, "", |n| match n {
            1 | 2 => json!({"status": "error", "latency_ms": 50}),
            _ => json!({"status": "ok", "score": 1, "latency_ms": took}),
        });
        new.run(&["diff", &config_of(&old), "bench-report.toml", "--max-increase", "latency_ms=20%"]).exits(code);
    }
}

#[test]
fn a_trend_chart_names_the_other_settings_that_changed() {
    for (temperature, told) in [(1, true), (0, false)] {
        let [old, new] = [(0, "1"), (temperature, "2")].map(|(it, version)| {
            of_runs(
                &plan(&["t"], &["m"], 10, 1),
                "",
                |_| json!({"score": 1, "temperature": it, "tool_version": version}),
            )
        });
        new.run(&["trend", &config_of(&old), "bench-report.toml", "--chart", "t.svg"]).exits(0);
        assert_eq!(["settings changed", "changed: temperature."].map(|it| new.read("t.svg").contains(it)), [told; 2]);
    }
}

#[test]
fn a_diff_says_that_new_answers_came_from_a_cache() {
    let [fresh, cached] =
        [false, true].map(|it| of_runs(&plan(&["t"], &["m"], 10, 1), "", |_| json!({"score": 1, "cached": it})));
    for (old, new, told) in [(&fresh, &cached, true), (&cached, &fresh, false)] {
        let diff = new.run(&["diff", &config_of(old), "bench-report.toml", "--format", "markdown", "--changed-only"]);
        assert_eq!(diff.exits(0).stdout.contains("10 answers of t with m came from a cache"), told);
    }
}

#[test]
fn cold_starts_in_the_old_build_do_not_keep_a_total_under_its_limit() {
    let [cold, warm] = [true, false]
        .map(|it| of_runs(&plan(&["t"], &["m"], 10, 1), "", |_| json!({"score": 1, "latency_ms": 900, "cold": it})));
    for (old, code) in [(&cold, 2), (&warm, 0)] {
        warm.run(&["diff", &config_of(old), "bench-report.toml", "--max-increase", "latency_ms=20%"]).exits(code);
    }
}

#[test]
fn a_median_that_moved_is_shown_though_the_total_did_not() {
    let config = plan(&["t"], &["m"], 10, 1);
    let old = of_runs(&config, "", |n| json!({"score": 1, "latency_ms": if n == 1 { 1100 } else { 100 }}));
    let new = of_runs(&config, "", |_| json!({"score": 1, "latency_ms": 200}));
    new.run(&["diff", &config_of(&old), "bench-report.toml", "--changed-only", "--format", "markdown"])
        .says("100 ms → 200 ms");
}

#[test]
fn a_cold_timeout_is_not_among_the_warm_runs() {
    let config = plan(&["t"], &["m"], 10, 1);
    let old = of_runs(&config, "", |n| match n {
        1 => json!({"status": "timeout", "latency_ms": 30_000, "cold": true}),
        _ => json!({"score": 1, "latency_ms": 1000}),
    });
    let new = of_runs(&config, "", |_| json!({"score": 1, "latency_ms": 2000}));
    new.run(&["diff", &config_of(&old), "bench-report.toml", "--max-increase", "latency_ms=20%"]).exits(2);
}

#[test]
fn one_old_cold_start_does_not_hide_a_rise_in_the_other_runs() {
    let config = plan(&["t"], &["m"], 10, 1);
    let old =
        of_runs(&config, "", |n| json!({"score": 1, "latency_ms": if n == 1 { 30_000 } else { 100 }, "cold": n == 1}));
    for (latency, code) in [(1000, 2), (110, 0)] {
        let new = of_runs(&config, "", |_| json!({"score": 1, "latency_ms": latency}));
        new.run(&["diff", &config_of(&old), "bench-report.toml", "--max-increase", "latency_ms=20%"]).exits(code);
    }
}

#[test]
fn a_trend_says_that_a_model_has_another_name_but_not_that_a_further_metric_is_another_rubric() {
    let of = |name: &str, metrics: &str| {
        let config = plan(&["t"], &["m"], 10, 1).replacen(r#""m""#, &format!("{{ id = 'm', name = '{name}' }}"), 1);
        of_runs(&(config + metrics), "", |n| json!({"scores": {"right": n % 2, "brief": 1}}))
    };
    let old = of("Otter 4", "[[metrics]]\nname = 'right'\nmin = 0\nmax = 1\n");
    for (name, told) in [("Otter 5", true), ("otter-4", false)] {
        let new =
            of(name, "[[metrics]]\nname = 'right'\nmin = 0\nmax = 1\n[[metrics]]\nname = 'brief'\nmin = 0\nmax = 1\n");
        let trend = new.run(&["trend", &config_of(&old), "bench-report.toml", "--format", "markdown"]).exits(0).stdout;
        assert_eq!(trend.contains("the model's name or provider changed"), told, "{trend}");
        assert!(!trend.contains("the rubric changed"), "{trend}");
    }
}

#[test]
fn a_query_warns_that_the_list_of_prompts_has_changed() {
    let config = "[plan]\ntools = ['t']\nmodels = ['m']\nprompts = 'prompts.json'\n";
    let project = of_runs(config, "", |_| json!({"score": 1}));
    let listed =
        |prompts: usize| json!(Vec::from_iter((1..=prompts).map(|n| json!({"id": format!("q{n}")})))).to_string();
    project.write("prompts.json", listed(10));
    project.build(0);
    for (prompts, told) in [(10, false), (11, true)] {
        project.write("prompts.json", listed(prompts));
        assert_eq!(project.run(&["query", "todo"]).exits(0).stderr.contains("prompts.json has changed"), told);
    }
}
