use serde_json::json;

use super::{assert_has, benchmark, built, pair, usual};

fn claim(id: &str, kind: &str, more: &str) -> String {
    format!("[[claims]]\nid = \"{id}\"\nkind = \"{kind}\"\ntool = \"wren\"\nstyle = \"short\"\n{more}\n")
}

fn cheaper(by: f64) -> String {
    claim("cheaper", "less", &format!("measure = \"cost_usd\"\nby = {by}"))
}

#[test]
fn several_claims_make_one_sentence_that_is_rounded_against_them() {
    let project = benchmark(&["m"], &(claim("same", "not-worse", "margin = 0.05") + &cheaper(0.3)), usual);
    let readme = built(&project, &pair("claim same cheaper"), 0);
    // The difference is 66.7 points, the ratio 0.667 and the failure rate 3.33%.
    let parts = [
        "On simulated data, with m, Wren scores at most 5 points worse than plain and costs at least 30% less on most \
         prompts (+66 points, 95% interval +",
        "; median ratio of cost 0.67, 95% interval 0.66 to 0.67; 30 prompts; failed runs: 3.4% for Wren and 0% for \
         plain). [Details](reports/report.md#claims)",
    ];
    assert_has(&readme, &parts);
    assert_has(
        &project.read("reports/report.md"),
        &["## Claims", "is not worse than plain on score by more than 0.05"],
    );
    std::fs::remove_file(project.path("reports/report.md")).unwrap();
    project.run(&["check"]).exits(1).says("links report.md, which does not exist");
}

#[test]
fn one_unsupported_claim_withdraws_the_whole_sentence() {
    let project = benchmark(&["m"], &(claim("same", "not-worse", "margin = 0.05") + &cheaper(0.4)), usual);
    let readme = built(&project, &pair("claim same cheaper"), 1);
    assert!(readme.contains("A claim was withdrawn") && !readme.contains("Wren"), "{readme}");
}

#[test]
fn under_several_models_the_weakest_is_given_and_none_is_pooled() {
    let fields = |wren, model: &str, n| {
        if wren && model == "n" { json!({"status": "ok", "score": n <= 21}) } else { usual(wren, model, n) }
    };
    let config = claim("c", "better", "") + &claim("floor", "at-least", "value = 0.555\nmodels = [\"m\"]");
    let parts = [
        "with each of m and n, Wren scores better than plain (at its weakest, with n: +50 points, ",
        "up to 3.4% for Wren and 0% for plain); tested with m only, Wren averages at least 55.5% (mean 86%, ",
    ];
    assert_has(&built(&benchmark(&["m", "n"], &config, fields), &pair("claim c floor"), 0), &parts);
}

#[test]
fn a_cheaper_tool_that_scores_worse_says_so() {
    let fields = |wren: bool, _: &str, n| json!({"score": !wren || n <= 3, "cost_usd": if wren { 1 } else { 2 }});
    let readme = built(&benchmark(&["m"], &cheaper(0.3), fields), &pair("claim cheaper"), 0);
    let parts = ["less than plain on most", "failures not recorded", "worse than plain on score: 10% against 100%."];
    assert_has(&readme, &parts);
}

#[test]
fn a_claim_about_one_category_keeps_to_it() {
    let project = benchmark(&["m"], &claim("c", "better", "category = \"large\""), usual);
    let parts =
        ["with m, tested in the category large only, Wren scores better", "20 prompts; failed runs: 5% for Wren"];
    assert_has(&built(&project, &pair("claim c"), 0), &parts);
}

#[test]
fn the_judge_gets_no_credit_for_forfeits() {
    // `plain` times out on 20 prompts, and the judge splits the other ten 6 to 4.
    let fields = |wren: bool, _: &str, n| json!({"status": if wren || n <= 10 { "ok" } else { "timeout" }});
    let more = claim("c", "preferred", "")
        + "[[claims]]\nid = \"full\"\nkind = \"preferred\"\ntool = \"wren\"\n[[sources]]\npath = \"verdicts.jsonl\"\n";
    let project = benchmark(&["m"], &more, fields);
    let verdict = |n: usize| {
        json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "judge": "j", "a": "wren", "b": "plain",
               "preferences": {"overall": if n <= 6 { "A" } else { "B" }}})
    };
    project.write_lines("verdicts.jsonl", &Vec::from_iter((1..=10).map(verdict)));
    for marker in ["claim c", "claim full"] {
        let readme = built(&project, &pair(marker), 0);
        assert_has(&readme, &["Wren beats plain", "by forfeits and the verdicts", "won 26 (20 by forfeit), lost 4"]);
    }
}

#[test]
fn a_worse_score_names_the_prompts_that_it_is_for() {
    let claim = "[[claims]]\nid = 'c'\nkind = 'faster'\ntool = 'wren'\ncategory = 'small'\nstyle = 'short'\n";
    let project = benchmark(
        &["m"],
        claim,
        |wren, _, n| json!({"score": wren != (n <= 10), "latency_ms": n + if wren { 50 } else { 900 }}),
    );
    assert_has(
        &built(&project, &pair("claim c"), 0),
        &["scores worse than plain on score, in the category small only: 0% against 100%"],
    );
}

#[test]
fn joined_claims_against_different_tools_each_name_their_own() {
    let claim = |id: &str, kind: &str, against: &str| {
        format!("[[claims]]\nid = '{id}'\nkind = '{kind}'\ntool = 'wren'\nagainst = '{against}'\n")
    };
    let config = claim("a", "better", "plain") + &claim("b", "faster", "plain") + &claim("c", "better", "lark");
    let project =
        benchmark(&["m"], &config, |wren, _, n| json!({"score": wren, "latency_ms": n + if wren { 50 } else { 900 }}));
    project.edit("bench-report.toml", "tools = [", "tools = [{ id = 'lark', version = '1' }, ");
    let third = |n: usize| {
        crate::support::run(
            "lark",
            "m",
            n,
            json!({"score": 0, "latency_ms": 9, "category": if n <= 10 { "small" } else { "large" }}),
        )
    };
    project.write_lines("lark.jsonl", &Vec::from_iter((1..=30).map(third)));
    project.append("bench-report.toml", "\n[[sources]]\npath = 'lark.jsonl'\n");
    assert_has(&built(&project, &pair("claim a b c"), 0), &["takes less time than plain"]);
}
