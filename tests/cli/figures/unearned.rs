//! Amounts that would flatter or wrong a tool, were they shown alone.

use serde_json::{Value, json};

use crate::support::{Project, assert_near, merged, plan, run};

const METHOD: &str = "methodology = 'https://example.org/m'\n";

/// `b` against the baseline `a`, on 20 prompts.
fn of_runs(repeats: u32, more: &str, each: impl Fn(&str, usize, u32) -> Value) -> Project {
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
fn a_win_rate_says_how_many_repeats_it_pairs() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'b'\nagainst = 'a'\n";
    let both = |n: usize| {
        let runs = [("a", 1), ("b", 1), ("b", 2)]
            .map(|(tool, k)| run(tool, "m", n, json!({"repeat": k, "tool_version": "1"})));
        let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "a", "b": "b", "preferences": "B"});
        runs.into_iter().chain([verdict])
    };
    let config = plan(&["a", "b"], &["m"], 9, 2).replacen(r#""a""#, "{ id = 'a', repeats = 1 }", 1);
    let summary =
        Project::with(&format!("{METHOD}{config}{claim}"), "", &Vec::from_iter((1..=9).flat_map(both))).build(0);
    assert!(summary.list("claims")[0]["explanation"].as_str().unwrap().contains("pairing only 1 repeat"));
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
fn agreement_on_verdicts_does_not_depend_on_the_order_of_the_tools() {
    // Each judge prefers the stronger tool but on its own three prompts of twelve, so they agree only by chance.
    let verdicts = [("x", "y"), ("x", "z"), ("y", "z")].into_iter().flat_map(|(a, b)| {
        [("j", 1..=3), ("k", 4..=6), ("gold", 7..=9)].into_iter().flat_map(move |(judge, odd)| {
            (1..=12).map(move |n| {
                let choice = if odd.contains(&n) { "B" } else { "A" };
                json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "judge": judge, "a": a, "b": b, "preferences": choice})
            })
        })
    });
    let runs = ["x", "y", "z"].into_iter().flat_map(|tool| (1..=12).map(move |n| run(tool, "m", n, json!({}))));
    let records = Vec::from_iter(runs.chain(verdicts));
    for tools in [["x", "y", "z"], ["y", "x", "z"], ["z", "x", "y"]] {
        let config = plan(&tools, &["m"], 12, 1) + "[judge]\nname = 'j'\nreference = 'gold'\n";
        let summary = Project::with(&config, "", &records).build(0);
        // They agree on 6 of 12, where chance gives 7.5.
        assert_near(&summary.list("validation")[0]["kappa"], -1.0 / 3.0, 1e-9);
        assert_near(&summary.list("agreement")[0]["alpha"], 1.0 - 71.0 * 36.0 / (2.0 * 54.0 * 18.0), 1e-9);
    }
}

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
fn judges_who_nearly_always_agree_are_not_said_to_disagree() {
    for (odd, told) in [(1, false), (4, true)] {
        let judged = |n: usize| {
            let scores = [("j", n > odd), ("k", n <= 20 - odd)];
            let judgments = scores
                .map(|(judge, score)| run("t", "m", n, json!({"type": "judgment", "judge": judge, "score": score})));
            judgments.into_iter().chain([run("t", "m", n, json!({}))])
        };
        let config = plan(&["t"], &["m"], 20, 1) + "[judge]\nname = 'j'\n";
        let summary = Project::with(&config, "", &Vec::from_iter((1..=20).flat_map(judged))).build(0);
        assert_eq!(summary.codes().contains(&"judges-disagree"), told);
    }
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
fn a_win_rate_is_against_the_opponent_that_ranks_go_by() {
    let verdict = |(tool, n): (&str, usize)| {
        let choice = if n <= if tool == "a" { 5 } else { 15 } { "A" } else { "B" };
        json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": tool, "b": "expert", "preferences": choice})
    };
    let each = |tools: &'static [&'static str]| tools.iter().flat_map(|tool| (1..=20).map(move |n| (*tool, n)));
    let runs = each(&["a", "b", "expert"]).map(|(tool, n)| run(tool, "m", n, json!({"tool_version": "1"})));
    let config = format!(
        "{METHOD}publish = {{ files = ['README.md'] }}\n{}baseline = 'a'\n",
        plan(&["a", "b", "expert"], &["m"], 20, 1)
    );
    let project = Project::with(&config, "", &Vec::from_iter(runs.chain(each(&["a", "b"]).map(verdict))));
    project.write("README.md", "It has <!-- bench-report:value tool=\"b\" --><!-- /bench-report:value -->\n");
    project.build(0);
    assert!(project.read("README.md").contains("75% (win rate of b with m; against expert"));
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
fn forfeits_and_verdicts_are_weighed_as_the_win_rate_is() {
    let config = "[statistics]\nweigh_by = 'category'\n[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'b'\n";
    // Of 200 short prompts and 30 long ones: those that each tool fails, and those on which the judge prefers `b`.
    for (fails, wins, code, said) in [
        ([201..=225, 1..=26], [27..=130, 226..=228], 0, "b beats a, by forfeits and"),
        ([201..=227, 1..=28], [29..=116, 0..=0], 1, "the lead comes from failed runs"),
        ([0..=0, 0..=0], [1..=80, 201..=230], 0, "the judge prefers b to a"),
    ] {
        let all = |n: usize| {
            let category = if n <= 200 { "short" } else { "long" };
            let status = |at: usize| if fails[at].contains(&n) { "timeout" } else { "ok" };
            let runs = [0, 1].map(|at| {
                run(["a", "b"][at], "m", n, json!({"status": status(at), "category": category, "tool_version": "1"}))
            });
            let choice = if wins.iter().any(|it| it.contains(&n)) { "B" } else { "A" };
            let verdict = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "a", "b": "b", "preferences": choice});
            runs.into_iter().chain((status(0) == status(1)).then_some(verdict))
        };
        let config = format!("{METHOD}{}baseline = 'a'\n{config}", plan(&["a", "b"], &["m"], 230, 1));
        let summary = Project::with(&config, "", &Vec::from_iter((1..=230).flat_map(all))).build(code);
        let explanation = summary.list("claims")[0]["explanation"].as_str().unwrap();
        assert!(explanation.contains(said), "{explanation}");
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
fn a_tool_that_met_the_baseline_and_a_rival_has_its_win_rate_against_the_baseline() {
    for marks in [json!({"score": 1, "tool_version": "1"}), json!({"tool_version": "1"})] {
        let verdict = |(tool, n): (&str, usize)| {
            let choice = if n <= if tool == "a" { 18 } else { 10 } { "A" } else { "B" };
            json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": "ours", "b": tool, "preferences": choice})
        };
        let each = |tools: &'static [&'static str]| tools.iter().flat_map(|tool| (1..=20).map(move |n| (*tool, n)));
        let runs = each(&["a", "b", "ours"]).map(|(tool, n)| run(tool, "m", n, marks.clone()));
        let plan = plan(&["a", "b", "ours"], &["m"], 20, 1);
        let config = format!("{METHOD}publish = {{ files = ['README.md'] }}\n{plan}baseline = 'a'\n");
        let project = Project::with(&config, "", &Vec::from_iter(runs.chain(each(&["a", "b"]).map(verdict))));
        project.write(
            "README.md",
            "It has <!-- bench-report:value figure=\"win_rate\" tool=\"ours\" --><!-- /bench-report:value -->\n",
        );
        project.build(0);
        assert!(project.read("README.md").contains("90% (win rate of ours with m; against a"));
    }
}

#[test]
fn the_judge_of_an_excluded_prompt_is_not_among_the_versions() {
    let both = |n: usize| {
        let version = if n == 3 { "j2" } else { "j1" };
        [
            run("t", "m", n, json!({})),
            run("t", "m", n, json!({"type": "judgment", "judge": "j", "judge_version": version, "score": 1})),
        ]
    };
    let config =
        plan(&["t"], &["m"], 3, 1) + "[judge]\nversion = 'j1'\n[[exclusions]]\nprompt = 'q3'\nreason = 'Dated'\n";
    let summary = Project::with(&config, "", &Vec::from_iter((1..=3).flat_map(both))).build(0);
    assert_eq!(summary.list("judges")[0]["versions"], json!(["j1"]));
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
fn a_judgment_that_does_not_count_gives_no_version() {
    let both = |k: u32| {
        let judgment =
            json!({"type": "judgment", "repeat": k, "judge": "j", "judge_version": format!("v{k}"), "score": 1});
        [run("t", "m", 1, json!({"repeat": k})), run("t", "m", 1, judgment)]
    };
    let config = plan(&["t"], &["m"], 1, 1) + "[[waivers]]\ncode = 'unplanned-run'\nreason = 'A spare'\n";
    let summary = Project::with(&config, "", &Vec::from_iter((1..=2).flat_map(both))).build(0);
    assert_eq!(summary.list("judges")[0]["versions"], json!(["v1"]));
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
fn ranks_and_doubts_go_by_the_overall_preference_wherever_it_stands() {
    // On brevity `x` always wins. On quality the answer shown first does, and `y` is shown first more often.
    let verdict = |(tool, n): (&str, usize)| {
        let is_first = n <= if tool == "x" { 10 } else { 30 };
        let [a, b] = if is_first { [tool, "plain"] } else { ["plain", tool] };
        let brevity = if (tool == "x") == is_first { "A" } else { "B" };
        json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b, "preferences": {"brevity": brevity, "quality": "A"}})
    };
    let each = |tools: &'static [&'static str]| tools.iter().flat_map(|tool| (1..=40).map(move |n| (*tool, n)));
    let runs = each(&["plain", "x", "y"]).map(|(tool, n)| run(tool, "m", n, json!({})));
    let config = plan(&["plain", "x", "y"], &["m"], 40, 1) + "baseline = 'plain'\n[judge]\noverall = 'quality'\n";
    let summary = Project::with(&config, "", &Vec::from_iter(runs.chain(each(&["x", "y"]).map(verdict)))).build(0);
    assert_eq!(["x", "y"].map(|tool| summary.cell(tool, "m")["rank"]["place"].clone()), [2, 1]);
    assert!(summary.finding("position-bias")["message"].as_str().unwrap().contains("A 80 times and B 0"));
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
    let calls = |n: usize| if n == 1 { json!([]) } else { json!("[{'name': 'search', 'result': 'A page'}]") };
    let summary = of_runs(1, "", |_, n, _| json!({"score": 1, "tool_calls": calls(n)})).build(0);
    assert_eq!(summary.cell("b", "m").get("credited_without_evidence"), Some(&Value::Null));
}

#[test]
fn tokens_that_failed_runs_burnt_undo_a_saving() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'fewer-tokens'\ntool = 'b'\n";
    // The answers save 19 × 30.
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
