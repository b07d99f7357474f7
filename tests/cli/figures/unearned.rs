//! Amounts that would flatter or wrong a tool, were they shown alone.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

pub const METHOD: &str = "methodology = 'https://example.org/m'\n";

/// `b` against the baseline `a`, on 20 prompts.
pub fn of_runs(repeats: u32, more: &str, each: impl Fn(&str, usize, u32) -> Value) -> Project {
    let slots =
        ["a", "b"].into_iter().flat_map(|tool| (1..=20).flat_map(move |n| (1..=repeats).map(move |k| (tool, n, k))));
    let one = |(tool, n, k)| run(tool, "m", n, merged(json!({"repeat": k, "tool_version": "1"}), each(tool, n, k)));
    let config = format!("{METHOD}{}baseline = 'a'\n{more}", plan(&["a", "b"], &["m"], 20, repeats));
    Project::with(&config, "", &Vec::from_iter(slots.map(one)))
}

#[test]
fn failures_alone_do_not_establish_that_a_tool_takes_more() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    for (usual, favours, standing) in [(60, json!(null), "inconclusive"), (150, json!("b"), "contradicted")] {
        let project = of_runs(2, claim, |tool, n, k| match (tool, k) {
            ("a", _) => json!({"score": 1, "tokens": 100}),
            (_, 1) => json!({"status": "error"}),
            _ => json!({"score": 1, "tokens": if n == 1 { 5000 } else { usual }}),
        });
        let summary = project.build(1);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert!(summary.finding("claim-not-supported")["message"].as_str().unwrap().contains(standing));
    }
}

#[test]
fn a_claim_on_an_amount_says_that_its_tool_loses_by_the_verdicts() {
    let claim =
        "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\nagainst = 'a'\n[[sources]]\npath = 'verdicts.jsonl'\n";
    for (winner, told) in [("a", true), ("b", false)] {
        let project = of_runs(1, claim, |tool, n, _| json!({"latency_ms": n + if tool == "a" { 900 } else { 50 }}));
        let verdict = |n: usize| {
            let [a, b] = if n.is_multiple_of(2) { ["a", "b"] } else { ["b", "a"] };
            let choice = if a == winner { "A" } else { "B" };
            json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b, "preferences": choice})
        };
        project.write_lines("verdicts.jsonl", &Vec::from_iter((1..=20).map(verdict)));
        let summary = project.build(0);
        let sentence = summary.list("claims")[0]["sentence"].as_str().unwrap();
        assert_eq!(sentence.contains("But it loses by the verdicts, with a win rate of 0%."), told, "{sentence}");
    }
}

#[test]
fn a_query_on_an_amount_warns_of_gaps_and_caches() {
    let project = of_runs(1, "", |tool, n, _| match (tool, n) {
        ("b", ..=10) => json!({"score": 1, "latency_ms": 5, "cached": true}),
        _ => json!({"score": 1, "latency_ms": 900, "cost_usd": 0.01}),
    });
    project.build(0);
    let warned = |sql| {
        let stderr = project.run(&["query", sql]).exits(0).stderr;
        ["some runs have no cost_usd", "from a cache"].map(|words| stderr.contains(words))
    };
    assert_eq!(warned("amounts"), [true, true]);
    assert_eq!(warned("SELECT tool, model, AVG(latency_ms) FROM results GROUP BY ALL"), [false, true]);
    assert_eq!(warned("SELECT tool, model, AVG(score) FROM results GROUP BY ALL"), [false, false]);
    project.run(&["query", "amounts", "--format", "latex"]).says("\\footnotesize some answers came from a cache");
}

#[test]
fn the_summary_tells_of_cold_starts_that_one_tool_has_more_of() {
    for (cold, told) in [(&["a"][..], true), (&["a", "b"], false)] {
        let project = of_runs(1, "", |tool, _, _| json!({"score": 1, "latency_ms": 900, "cold": cold.contains(&tool)}));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("20 answers from a cold start"), told);
    }
}

#[test]
fn a_timeout_that_keeps_its_score_is_among_the_judged_and_in_the_tokens() {
    let both = |n: usize| {
        let made = json!({"status": if n == 1 { "timeout" } else { "ok" }, "tokens": 9, "latency_ms": 9});
        [run("t", "m", n, made), run("t", "m", n, json!({"type": "judgment", "judge": "j", "score": 1}))]
    };
    let config = plan(&["t"], &["m"], 3, 1) + "timeouts = 'keep-score'\n";
    let project = Project::with(&config, "", &Vec::from_iter((1..=3).flat_map(both)));
    assert_eq!(project.build(0).list("judging_progress")[0]["judged"], 3);
    assert!(project.read("reports/summary.md").contains("Tokens leave out failed runs with no score."));
}

#[test]
fn a_baseline_that_crashes_quickly_is_not_established_to_be_faster() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\n";
    for (status, favours, standing) in [("error", json!(null), "inconclusive"), ("ok", json!("b"), "contradicted")] {
        let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
            ("a", ..=17) => json!({"status": status, "score": 0, "latency_ms": 20 + n}),
            ("a", _) => json!({"score": 1, "latency_ms": 2000 + n}),
            _ => json!({"score": 1, "latency_ms": 900 + n}),
        });
        let summary = project.build(1);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert!(summary.finding("claim-not-supported")["message"].as_str().unwrap().contains(standing));
    }
}

#[test]
fn a_ratio_says_on_how_many_prompts_its_row_failed() {
    let project = of_runs(1, "", |tool, n, _| match (tool, n) {
        ("b", ..=3) => json!({"status": "error", "latency_ms": 5}),
        _ => json!({"score": 1, "latency_ms": 900}),
    });
    project.build(0);
    assert!(project.read("reports/report.md").contains("| 0 of 20 | 3 of 20 |"));
}

#[test]
fn tokens_that_failed_runs_burnt_undo_a_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    // The answers save 19 × 30, and the other tool takes 100 for the first prompt.
    for (burnt, code, favours) in [(5000, 1, json!(null)), (100, 0, json!("a"))] {
        let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
            ("b", 1) => json!({"status": "timeout", "tokens": burnt}),
            _ => json!({"score": 1, "tokens": if tool == "a" { 100 } else { 70 }}),
        });
        let summary = project.build(code);
        assert_eq!(summary.list("ratios")[0]["favours"], favours);
        assert_eq!(
            summary.list("claims")[0].to_string().contains("failed runs used what its answers saved"),
            code == 1
        );
    }
}

#[test]
fn a_failure_that_used_what_an_answer_does_undoes_no_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    let project = of_runs(1, claim, |tool, n, _| match (tool, n) {
        ("b", ..=3) => json!({"status": "timeout", "tokens": 95}),
        _ => json!({"score": 1, "tokens": if tool == "a" { 100 } else { 95 }}),
    });
    assert_eq!(project.build(0).list("ratios")[0]["favours"], "a");
}

#[test]
fn a_ratio_has_its_cache_beside_it() {
    let project = of_runs(
        1,
        "",
        |tool, _, _| json!({"score": 1, "latency_ms": if tool == "b" { 5 } else { 900 }, "cached": tool == "b"}),
    );
    project.build(0);
    assert!(
        project.read("reports/report.md").contains("established. For b with m, that includes 20 answers from a cache")
    );
}

#[test]
fn cheap_failures_earn_no_ring() {
    // `b` scores less than `a`, and each of its answers costs more. It fails the heavy prompts, or all, for free.
    for (cost, failed, rings) in [(0.015, 2, 1), (0.015, 20, 1), (0.009, 2, 2)] {
        let project = of_runs(1, "", |tool, n, _| match (tool, n) {
            ("a", _) => json!({"score": 1, "cost_usd": if n <= 2 { 0.2 } else { 0.01 }}),
            _ if n <= failed => json!({"status": "error", "cost_usd": 0}),
            _ => json!({"score": 1, "cost_usd": cost}),
        });
        project.build(0);
        let chart = project.read("reports/charts/score-cost.svg");
        let ringed = |tool: &str| {
            chart
                .split("<title>")
                .any(|it| it.starts_with(tool) && it.split("</title>").next().unwrap().contains("Nothing beats"))
        };
        assert_eq!([ringed("a with m"), ringed("b with m")], [true, rings == 2]);
        assert_eq!(chart.contains("withheld"), rings == 1);
    }
}

#[test]
fn a_limit_does_not_pass_because_the_heavy_prompts_now_fail() {
    let of = |light: u32, heavy: Value| {
        of_runs(1, "", |_, n, _| if n <= 2 { heavy.clone() } else { json!({"score": 1, "tokens": light}) })
    };
    let old = of(100, json!({"score": 1, "tokens": 5000}));
    let old = old.path("bench-report.toml");
    for (light, code) in [(110, 0), (200, 2)] {
        let new = of(light, json!({"status": "timeout"}));
        new.run(&["diff", old.to_str().unwrap(), ".", "--max-increase", "tokens=20%"]).exits(code);
    }
}

#[test]
fn a_mean_halfway_between_two_steps_reads_the_same_in_percent() {
    let table = "[publish]\nfiles = ['README.md']\n[[tables]]\nid = 't'\ncolumns = [{ figure = 'score', percent = true }, { figure = 'score', label = 'Plain' }]\n";
    let project = of_runs(2, table, |_, n, k| json!({"score": u8::from(n <= 9 || (n, k) == (10, 1))}));
    project.write("README.md", "<!-- bench-report:table t -->\n<!-- /bench-report:table -->\n");
    assert_eq!(project.build(0).cell("a", "m")["metrics"]["score"]["mean"], 0.475);
    let readme = project.read("README.md");
    assert!(readme.contains("| 47% (") && readme.contains("| 0.47 ("), "{readme}");
}

#[test]
fn a_tool_is_not_faster_for_having_fewer_repeats() {
    // A third of each tool's runs are slow, so a single run is below the mean of three on two prompts in three.
    let time = |n: usize, k: u32, usual: u32| usual * if (n + k as usize).is_multiple_of(3) { 4 } else { 1 };
    for (usual, code) in [(100, 1), (50, 0)] {
        let slots = [("a", 3), ("b", 1)].into_iter().flat_map(|(tool, most)| (1..=most).map(move |k| (tool, k)));
        let runs = slots.flat_map(|(tool, k)| {
            (1..=90).map(move |n| {
                let latency = time(n, k, if tool == "a" { 100 } else { usual });
                run(tool, "m", n, json!({"repeat": k, "tool_version": "1", "score": 1, "latency_ms": latency}))
            })
        });
        let plan = plan(&["a", "b"], &["m"], 90, 3).replace("\"b\"", "{ id = 'b', repeats = 1 }");
        let config = format!("{METHOD}{plan}baseline = 'a'\n[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\n");
        let summary = Project::with(&config, "", &Vec::from_iter(runs)).build(code);
        assert_eq!(summary.list("ratios")[0]["less_on"], if code == 0 { 90 } else { 0 });
        assert!(summary.list("claims")[0]["explanation"].as_str().unwrap().contains("equally many repeats"));
    }
}

#[test]
fn free_failures_on_the_heavy_prompts_make_no_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'less'\nmeasure = 'cost_usd'\ntool = 'b'\n";
    // On its three heavy prompts, one repeat of `b` fails, and the other costs `heavy` against 1.
    for (heavy, code) in [(1.5, 1), (0.9, 0)] {
        let project = of_runs(2, claim, |tool, n, k| match (tool, n, k) {
            ("a", ..) => json!({"score": 1, "cost_usd": if n <= 3 { 1.0 } else { 0.02 }}),
            (_, ..=3, 1) => json!({"status": "error", "cost_usd": 0}),
            _ => json!({"score": 1, "cost_usd": if n <= 3 { heavy } else { 0.01 }}),
        });
        let summary = project.build(code);
        assert_eq!(summary.list("claims")[0].to_string().contains("failed runs took little"), code == 1);
        assert_eq!(summary.list("ratios")[0]["favours"].is_null(), code == 1);
    }
}

#[test]
fn repeats_that_differ_as_wholes_are_told() {
    // `a` passes 10 prompts in 20 on average. In its second repeat, it passes either none or the other half.
    for (first, second, told) in [(1..=20, 0..=0, true), (1..=10, 11..=20, false)] {
        let project = of_runs(
            2,
            "",
            |tool, n, k| json!({"score": u8::from(tool == "b" || if k == 1 { first.contains(&n) } else { second.contains(&n) })}),
        );
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("differ in their mean score (0.00 to 1.00)"), told);
    }
}

#[test]
fn records_that_call_themselves_simulated_are_not_published_as_real() {
    let project = of_runs(1, "", |_, _, _| json!({"score": 1, "simulated": true}));
    let is_told = || project.build(0).codes().contains(&"ambiguous-record");
    assert!(is_told());
    project.write("bench-report.toml", format!("simulated = true\n{}", project.read("bench-report.toml")));
    assert!(!is_told());
}

#[test]
fn a_plain_version_that_changes_for_one_tool_is_told() {
    for (varies_for, told) in [(&["b"][..], true), (&["a", "b"], false)] {
        let project = of_runs(
            1,
            "",
            |tool, n, _| json!({"score": 1, "version": if varies_for.contains(&tool) && n > 10 { "2.1" } else { "2.0" }}),
        );
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("`version` differs"), told);
    }
}

#[test]
fn a_limit_passes_where_no_prompt_fails_more_often() {
    let of = |failed: usize, time: u32| {
        of_runs(1, "", |_, n, _| {
            if n <= failed {
                json!({"status": "timeout", "latency_ms": 60_000})
            } else {
                json!({"score": 1, "latency_ms": time})
            }
        })
    };
    let (old, new) = (of(5, 800), of(1, 1000));
    new.run(&["diff", old.path("bench-report.toml").to_str().unwrap(), ".", "--max-increase", "latency_ms=20%"])
        .exits(0);
}

#[test]
fn a_lead_in_time_that_one_slow_repeat_makes_is_told() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'b'\n";
    for (theirs, told) in [([1000, 3000], true), ([2000, 2000], false), ([9000, 9300], false)] {
        let project = of_runs(2, claim, |tool, n, k| {
            let jitter = (n as u32 * 7 + k * 13) % 40;
            json!({"score": 1, "latency_ms": if tool == "a" { theirs[k as usize - 1] + jitter } else { 1000 + k }})
        });
        assert_eq!(project.build(0).list("claims")[0].to_string().contains("differ in their latency ratio to a"), told);
    }
}

/// `b` needs half of `a`'s tokens and cost for an answer, but 3 of its runs first timed out, recording `spent`.
fn retried(more: &str, spent: Value) -> Project {
    let project = of_runs(1, more, |tool, _, _| {
        if tool == "a" {
            json!({"score": 1, "tokens": 100, "cost_usd": 0.02})
        } else {
            json!({"score": 1, "tokens": 50, "cost_usd": 0.01})
        }
    });
    let failed =
        |n| run("b", "m", n, merged(json!({"repeat": 1, "tool_version": "1", "status": "timeout"}), spent.clone()));
    project.write_lines("failed.jsonl", &Vec::from_iter((1..=3).map(failed)));
    project.append("bench-report.toml", "[[sources]]\npath = 'failed.jsonl'\nretries = 'replace-failed'\n");
    project
}

#[test]
fn a_retry_does_not_hide_the_tokens_that_a_timeout_used() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    for (tokens, code) in [(400, 1), (100, 0)] {
        let claim =
            retried(claim, json!({"tokens": tokens, "cost_usd": 0.01})).build(code).list("claims")[0].to_string();
        assert!(claim.contains("without any attempt that a retry replaced"), "{claim}");
        assert_eq!(claim.contains("used what its answers saved"), code == 1);
    }
}

#[test]
fn a_retry_does_not_hide_that_a_timeout_recorded_no_cost() {
    for (cost, told) in [(0.0, true), (0.01, false)] {
        let project = retried("", json!({"cost_usd": cost}));
        project.build(0);
        assert_eq!(project.read("reports/charts/score-cost.svg").contains("3 unfinished runs recorded as 0"), told);
    }
}

#[test]
fn a_placeholder_is_not_one_call() {
    for (cell, runs) in [("?", 19), ("–", 19), (">10", 19), ("<none>", 19), ("search", 20)] {
        let project = of_runs(1, "", |_, n, _| json!({"score": 1, "tool_calls": if n == 1 { cell } else { "8" }}));
        assert_eq!(project.build(0).cell("a", "m")["measures"]["calls"]["runs"], runs, "{cell}");
    }
}

#[test]
fn a_sign_that_goes_against_a_name_is_not_dropped() {
    of_runs(1, "", |_, _, _| json!({"score": 1, "status": "❌ Completed"})).build(1);
    of_runs(1, "", |_, _, _| json!({"score": 1, "status": "✅ Completed"})).build(0);
    let warnings = |name: &str| of_runs(1, "", |_, n, _| json!({"scores": {name: n % 2}})).build(0).codes().len();
    assert_eq!(warnings("Brier ↓"), warnings("Brier ↑") + 1);
}

#[test]
fn a_section_that_would_lose_its_last_zero_is_refused() {
    for (section, code) in [("2.10", 2), ("'2.10'", 0), ("2.11", 0), ("2.10-beta", 0)] {
        let config = "[plan]\ntools = ['a']\nmodels = ['m']\ntags = ['section']\nprompts = 'prompts.yaml'\n";
        let project = Project::with(config, "", &[1, 2].map(|n| run("a", "m", n, json!({"score": 1}))));
        project.write(
            "prompts.yaml",
            format!("- id: q1\n  section: 2.1\n  weight: 0.50\n- id: q2\n  section: {section}\n"),
        );
        let ran = project.run(&["build"]).exits(code);
        assert_eq!(ran.stderr.contains("prompts.yaml:5"), code == 2, "{}", ran.stderr);
    }
}

#[test]
fn a_share_keeps_its_zero_unless_it_has_a_twin() {
    for (prompts, code) in [
        ("[{ id = 'q1', level = 0.50 }, { id = 'q2', level = 0.25, text = 'Is it 0.5?' }]", 0),
        ("[{ id = 'q1', level = 0.50 }, { id = 'q2', level = 0.5 }]", 2),
        ("[{ id = 'q1', text = \"What's C #?\", level = 2.10 }, { id = 'q2', level = 2.1 }]", 2),
        ("[\n  2.9, # the first\n  2.10,\n]", 2),
        ("[\n  'q1', 'q2', 2.1, # not 2.10\n]", 1),
        ("[\n  'q1', 'q2', 2.1,\n  # 2.2, 2.10,\n]", 1),
    ] {
        let config = format!("[plan]\ntools = ['a']\nmodels = ['m']\ntags = ['level']\nprompts = {prompts}\n");
        Project::with(&config, "", &[1, 2].map(|n| run("a", "m", n, json!({"score": 1})))).run(&["build"]).exits(code);
    }
}

#[test]
fn an_attempt_with_no_tokens_does_not_hide_those_of_another() {
    let project = retried("[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n", json!({"tokens": 400}));
    for n in 1..=3 {
        let failed = run("b", "m", n, json!({"repeat": 1, "tool_version": "1", "status": "error"}));
        project.append("failed.jsonl", &format!("{failed}\n"));
    }
    assert!(project.build(1).list("claims")[0].to_string().contains("used what its answers saved"));
}

#[test]
fn a_drift_that_crosses_a_claims_bar_is_told() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'less'\nmeasure = 'latency_ms'\ntool = 'b'\nby = 0.5\n";
    let project = of_runs(
        2,
        claim,
        |tool, n, k| json!({"score": 1, "latency_ms": n as u32 + if tool == "a" { 10_000 } else { 4500 + 300 * k }}),
    );
    assert!(project.build(0).list("claims")[0].to_string().contains("differ in their latency ratio"));
}

#[test]
fn a_papers_table_says_what_its_ratios_and_rates_leave_unsaid() {
    let project = of_runs(
        1,
        "",
        |tool, n, _| json!({"score": 0, "cost_usd": 0.01, "status": if (tool, n) == ("b", 1) { "error" } else { "ok" }}),
    );
    project.build(0);
    let sql = "SELECT estimate FROM comparisons WHERE measure = 'cost_usd'";
    assert!(project.run(&["query", sql, "--format", "latex"]).exits(0).stdout.contains("median ratio as the worst"));
    let project = of_runs(1, "", |_, _, _| json!({"score": 1}));
    project.build(0);
    assert!(project.run(&["query", "leaderboard", "--format", "latex"]).stdout.contains("do not record their errors"));
}

#[test]
fn a_query_on_slim_tables_warns_of_their_placeholder() {
    let project = of_runs(1, "", |_, n, _| json!({"score": 1, "evidence": [format!("https://example.org/{n}")]}));
    for (build, warned) in [(&["build"][..], false), (&["build", "--slim"], true)] {
        project.run(build).exits(0);
        let ran = project.run(&["query", "SELECT count(DISTINCT url) FROM evidence"]).exits(0);
        assert_eq!(ran.stderr.contains("(left out)"), warned);
    }
}

#[test]
fn another_scorer_or_limit_for_one_tool_are_told() {
    for (key, values) in [
        ("scorer", [json!("exact"), json!("lenient")]),
        ("max_attempts", [json!(1), json!(5)]),
        ("max_steps", [json!(5), json!(30)]),
        ("timeout_s", [json!(60), json!(600)]),
    ] {
        let project = of_runs(1, "", |tool, _, _| json!({"score": 1, key: values[usize::from(tool == "b")]}));
        assert!(project.build(0).finding("settings-differ").to_string().contains(key));
    }
}

#[test]
fn a_dead_tool_is_told_though_python_printed_its_calls() {
    let calls = |tool: &str| if tool == "a" { "[]" } else { "[{'name': 'search', 'is_error': True, 'result': None}]" };
    let project = of_runs(1, "", |tool, _, _| json!({"score": 1, "tool_calls": calls(tool)}));
    project.build(0);
    assert!(project.read("reports/summary.md").contains("All 20 calls to search failed"));
}

#[test]
fn failed_beside_passed_may_be_a_wrong_answer() {
    let graded = |good: &'static str| {
        of_runs(1, "", move |_, n, _| match n {
            1 => json!({"status": "Failed", "error": true}),
            2 => json!({"status": "Failed", "errors": ["Out of memory"]}),
            3 => json!({"status": "Failed", "score": 0, "errors": []}),
            _ => json!({"status": if n > 5 { good } else { "Failed" }, "score": u8::from(n > 5)}),
        })
    };
    assert!(!graded("completed").build(0).codes().contains(&"ambiguous-record"));
    let summary = graded("Passed").build(0);
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    let (wrong, broken) = remedy.split_once("source: ").unwrap().1.split_once(" If those runs broke down: ").unwrap();
    for (line, errors) in [(wrong, "| 10% | 0% |"), (broken, "| 25% | 0% |")] {
        let project = graded("Passed");
        project.append("bench-report.toml", line);
        assert!(!project.build(0).codes().contains(&"ambiguous-record"));
        assert!(project.read("reports/summary.md").contains(errors), "{}", project.read("reports/summary.md"));
    }
}

#[test]
fn a_filter_that_copies_the_output_tokens_alone_is_told() {
    for (more, told) in [("", true), (" | select(.tokens != null)", true), (" | .tokens += .usage.input_tokens", false)]
    {
        let project =
            of_runs(1, "", |_, _, _| json!({"score": 1, "usage": {"input_tokens": 900, "output_tokens": 50}}));
        project.append("bench-report.toml", &format!("jq = '.tokens = .usage.output_tokens{more}'"));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("only a part of it"), told);
    }
}

#[test]
fn a_date_that_reads_two_ways_still_shows_a_latencys_unit() {
    for (end, told) in [("01/02/2026 10:00:04", true), ("01/03/2026 10:00:04", false)] {
        let project = of_runs(
            1,
            "",
            |_, _, _| json!({"score": 1, "latency_ms": 4.1, "started_at": "01/02/2026 10:00:00", "completed_at": end}),
        );
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("out by a factor of 1,000"), told);
    }
}

#[test]
fn a_figure_that_the_filter_sets_and_a_mapping_replaces_is_told() {
    for (filter, path, told) in [
        (".tokens = .llm.tokens + .more", "llm.tokens", true),
        ("if .more > 0 then .tokens = .more else .tokens = 0 end", "llm.tokens", true),
        (".tokens = .llm.tokens + .more", "tokens", false),
        (".llm |= (.tokens |= tonumber)", "llm.tokens", false),
        (".tokens = .more | .all = .tokens + .llm.tokens", "all", false),
    ] {
        let project = of_runs(1, "", |_, _, _| json!({"score": 1, "llm": {"tokens": 350}, "more": 7000}));
        project.append("bench-report.toml", &format!("jq = '{filter}'\nfields = {{ tokens = '{path}' }}"));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("filter sets"), told, "{filter}");
    }
}

#[test]
fn an_apis_reply_about_an_outage_is_no_plain_answer() {
    let with = |output: &Value| {
        let answer = |n: usize| {
            if n <= 5 { output.clone() } else { json!({"error": null, "answer": "The error is a timeout."}) }
        };
        of_runs(1, "", |_, n, _| json!({"score": 0, "status": "ok", "output": answer(n)}))
    };
    assert!(!with(&json!({"error": "A typo in line 2"})).build(0).codes().contains(&"ambiguous-record"));
    let body = json!({"at": 7, "type": "error", "error": {"message": "Rate limit reached"}});
    for output in [json!(body.to_string()), body, json!("MCP Tool Error (search): connection refused")] {
        let project = with(&output);
        let summary = project.build(0);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = remedy.rsplit_once("failed: ").unwrap().1;
        assert!(project.run(&["build"]).stderr.contains(line), "it is printed on one line");
        project.append("bench-report.toml", line);
        assert_eq!(project.build(0).cell("a", "m")["error_rate"], 0.25);
    }
}
