use serde_json::json;

use super::{EXCLUSION, assert_has, benchmark, built, pair, usual};
use crate::support::{merged, run};

fn sentence(keys: &str) -> String {
    format!("It is {}, today.", pair(&format!("value {keys}")))
}

#[test]
fn a_value_stays_in_its_line_with_its_model_interval_n_and_failures() {
    let project = benchmark(&["m"], "", usual);
    for (keys, parts) in [
        (
            "tool=\"wren\" percent",
            ["-->87% (simulated data; score of Wren with m; 95% interval ", "30 prompts; 3.3% of"],
        ),
        (
            "figure=cost_usd.mean tool=plain digits=2",
            [r"-->\$0.03 (", "mean cost of plain with m; score 0.20, 95% int"],
        ),
        ("figure=passed tool=wren category=small", ["-->10/10 (", "10 prompts; no run failed)"]),
        ("figure=passed tool=wren where='category=large'", ["-->16/20 (", "in the category large only"]),
        ("figure=difference tool=wren percent", ["-->+67 points (", "3.3% for Wren and 0% for plain"]),
        ("figure=difference tool=wren category=small", ["-->no established difference (", "+0.40 against plain"]),
        ("figure=rank tool=plain", ["-->2 of 2 (", "95% interval"]),
    ] {
        let readme = built(&project, &sentence(keys), 0);
        assert_has(&readme, &parts);
        assert!(readme.lines().count() == 1 && readme.ends_with(", today.\n"), "{readme}");
    }
}

#[test]
fn a_value_takes_its_own_caveats_along() {
    let some = |wren, model: &str, n| merged(usual(wren, model, n), json!({"tokens": (n > 2).then_some(100)}));
    let readme = built(&benchmark(&["m"], EXCLUSION, some), &sentence("figure=tokens.mean tool=wren"), 0);
    assert_has(&readme, &["from only 26 of 28 runs; failed runs left out", "Excluded: ", "Its page is gone.)"]);

    // Only under `m` does a failed run have a score.
    let scored = |wren, model: &str, n| match (wren, model, n) {
        (true, "m", 30) => json!({"status": "timeout", "score": 1}),
        _ => usual(wren, model, n),
    };
    let project = benchmark(&["m", "n"], "", scored);
    assert_has(&built(&project, &sentence("tool=wren model=m"), 0), &["Caution: ", "(failure-scored)"]);
    assert!(!built(&project, &sentence("tool=wren model=n"), 0).contains("Caution"));
}

#[test]
fn a_value_that_cannot_be_given_is_a_broken_marker() {
    let project = benchmark(&["m", "n"], "", usual);
    for (readme, said) in [
        (sentence("tool=wren"), "names no model"),
        (sentence("tool=wran model=m"), "Did you mean `wren`?"),
        (sentence("tool=wren modle=m"), "Did you mean `model`?"),
        (sentence("tool=wren model=m figure=tokens.mean"), "it was not recorded"),
        (sentence("tool=plain model=m figure=difference"), "it is the baseline"),
        (sentence("tool=wren model=m category=smal"), "Did you mean `small`?"),
        (format!("{} is its score.", pair("value tool=wren model=m")), "with a word before them"),
    ] {
        project.write("README.md", &readme);
        project.run(&["build"]).exits(1).says("README.md:1").says(said);
        assert_eq!(project.read("README.md"), readme);
    }
}

#[test]
fn an_amount_tells_of_cached_answers_cold_starts_and_zeros() {
    let fields = |wren: bool, _: &str, n: usize| match wren {
        true => json!({"status": "ok", "score": 1, "latency_ms": 7, "cached": n <= 20, "tokens": n % 10}),
        false => json!({"status": "ok", "score": 1, "latency_ms": 900, "cold": n <= 3, "tokens": 5}),
    };
    let table = "[[tables]]\nid = \"t\"\ncolumns = [\"latency_ms.median\", \"tokens.median\"]\n";
    let project = benchmark(&["m"], table, fields);
    let value = built(&project, &pair("value tool=wren figure=latency_ms.median"), 0);
    assert_has(&value, &["with 20 answers from a cache"]);
    let parts = ["900 ms, with 3 answers from a cold start", "from a cache, with 3 answers recorded as 0", "| 5 |"];
    assert_has(&built(&project, &pair("table t"), 0), &parts);
}

#[test]
fn a_rank_by_win_rate_has_the_failures_of_the_opponent() {
    let fields = |wren: bool, _: &str, n| json!({"status": if wren || n > 3 { "ok" } else { "timeout" }});
    let project = benchmark(&["m"], "[[sources]]\npath = \"more.jsonl\"\n", fields);
    project.edit("bench-report.toml", "[\"plain\", ", "[\"plain\", { id = \"lark\", version = \"1\" }, ");
    let verdict = |tool: &str, n: usize| {
        json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "judge": "j", "a": tool, "b": "plain",
               "preferences": {"overall": if tool == "wren" { "A" } else { "B" }}})
    };
    let runs = (1..=30).map(|n| run("lark", "m", n, json!({"status": "ok"})));
    let verdicts = (4..=30).flat_map(|n| [verdict("wren", n), verdict("lark", n)]);
    project.write_lines("more.jsonl", &Vec::from_iter(runs.chain(verdicts)));
    assert_has(&built(&project, &pair("value tool=wren figure=rank"), 0), &["0% for Wren and 10% for plain"]);
}

#[test]
fn a_label_does_not_hide_which_of_several_metrics_it_is() {
    let metrics = "[[metrics]]\nname = 'relevance'\n[[metrics]]\nname = 'overall'\n";
    let project = benchmark(&["m"], metrics, |wren, _, _| json!({"scores": {"relevance": wren, "overall": !wren}}));
    assert_has(&built(&project, &sentence("tool=wren label='overall score'"), 0), &["overall score is the relevance"]);
}

#[test]
fn a_label_does_not_hide_which_statistic_it_is() {
    let project = benchmark(&["m"], "", |wren, _, _| json!({"score": wren, "cost_usd": 0.5}));
    assert_has(
        &built(&project, &sentence("tool=wren figure=cost_usd.mean label='total cost'"), 0),
        &["total cost is the mean"],
    );
}

#[test]
fn a_rank_gives_the_failures_of_a_rival_that_has_more() {
    let project = benchmark(&["m"], "", |wren, _, n| {
        if !wren && n > 12 { json!({"status": "error"}) } else { json!({"status": "ok", "score": !wren || n > 6}) }
    });
    assert_has(
        &built(&project, &pair("value figure=\"rank\" tool=\"wren\""), 0),
        &["1 of 2", "0% for Wren and 60% for plain"],
    );
}

#[test]
fn a_chance_of_passing_every_try_tells_of_a_cache() {
    let project = benchmark(&["m"], "", |_, _, n| json!({"score": n % 2}));
    project.edit("bench-report.toml", "repeats = 1", "repeats = 2");
    let again = |(tool, n): (&str, usize)| {
        let category = if n <= 10 { "small" } else { "large" };
        run(tool, "m", n, json!({"repeat": 2, "score": n % 2, "cached": tool == "wren", "category": category}))
    };
    project.write_lines("again.jsonl", &Vec::from_iter((1..=30).flat_map(|n| [("plain", n), ("wren", n)]).map(again)));
    project.append("bench-report.toml", "\n[[sources]]\npath = 'again.jsonl'\n");
    for (tool, told) in [("wren", true), ("plain", false)] {
        let readme = built(&project, &pair(&format!("value figure=\"pass^2\" tool=\"{tool}\"")), 0);
        assert_eq!(readme.contains("with 30 answers from a cache"), told, "{readme}");
    }
}
