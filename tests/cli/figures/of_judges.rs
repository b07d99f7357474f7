//! Figures on judges and verdicts that must not turn on an order, a weight or a record that is left out.

use serde_json::json;

use super::unearned::METHOD;
use crate::support::{Project, assert_near, plan, run};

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
