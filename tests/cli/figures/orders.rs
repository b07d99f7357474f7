//! Neither the order of the answers nor the repeats of a verdict may mislead.

use serde_json::json;

use crate::support::{Project, merged, plan, run};

/// Tools against the baseline `a` on 30 prompts. `judge` gives each verdict as whether the tool was first, and won.
fn judged(tools: &[&str], repeats: u32, judge: impl Fn(&str, usize, u32) -> Vec<(bool, bool)>) -> Project {
    let mut records = Vec::new();
    for (&tool, n, k) in
        tools.iter().flat_map(|tool| (1..=30).flat_map(move |n| (1..=repeats).map(move |k| (tool, n, k))))
    {
        let own = run(tool, "m", n, json!({"repeat": k}));
        for (is_first, won) in if tool == "a" { Vec::new() } else { judge(tool, n, k) } {
            let ([a, b], choice) =
                (if is_first { [tool, "a"] } else { ["a", tool] }, if is_first == won { "A" } else { "B" });
            let pair = json!({"type": "pairwise", "model": "m", "prompt_id": format!("q{n}"), "a": a, "b": b});
            records.push(merged(pair, json!({"repeat": k, "preferences": choice})));
        }
        records.push(own);
    }
    Project::with(&format!("{}baseline = 'a'\n", plan(tools, &["m"], 30, repeats)), "", &records)
}

#[test]
fn repeats_of_one_verdict_do_not_show_a_bias_five_times_over() {
    // The first answer wins on 20 prompts of 30, which a fair coin does one time in twenty; or on 28.
    for (most, told) in [(20, false), (28, true)] {
        let project = judged(&["a", "b"], 5, |_, n, _| vec![(n % 2 == 0, (n % 2 == 0) == (n <= most))]);
        assert_eq!(project.build(0).codes().contains(&"position-bias"), told);
    }
}

#[test]
fn tools_that_were_judged_in_unlike_numbers_of_orders_are_told() {
    for (twice, told) in [(&["c"][..], true), (&["b", "c"], false)] {
        let orders =
            |tool: &str, n: usize| if twice.contains(&tool) { vec![true, false] } else { vec![n.is_multiple_of(2)] };
        let project =
            judged(&["a", "b", "c"], 1, |tool, n, _| orders(tool, n).into_iter().map(|it| (it, n > 5)).collect());
        assert_eq!(project.build(0).codes().contains(&"uneven-orders"), told);
    }
}

#[test]
fn a_diff_names_a_change_from_one_order_to_both() {
    let old = judged(&["a", "b"], 1, |_, n, _| vec![(n % 2 == 0, n > 5)]);
    let new = judged(&["a", "b"], 1, |_, n, _| vec![(true, n > 5), (false, n > 5)]);
    new.run(&["diff", old.path("bench-report.toml").to_str().unwrap(), "."]).exits(0).says("orders of the verdicts");
}

#[test]
fn a_win_rate_whose_repeats_differ_as_wholes_is_told() {
    for (is_whole, told) in [(true, true), (false, false)] {
        let project = judged(&["a", "b"], 2, |_, n, k| vec![(n % 2 == 0, (k == 1) == (is_whole || n <= 15))]);
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("their win rate against a (0.00 to 1.00)"), told);
    }
}

#[test]
fn nor_do_repeats_in_both_orders() {
    for (most, told) in [(2, false), (10, true)] {
        let project = judged(&["a", "b"], 5, |_, n, _| vec![(true, true), (false, n > most)]);
        assert_eq!(project.build(0).codes().contains(&"position-bias"), told);
    }
}

#[test]
fn a_template_that_never_shows_the_question_is_told() {
    for (template, told) in [("{{answers}}", true), ("{{prompt}} {{answers}}", false)] {
        let project = judged(&["a", "b"], 1, |_, n, _| vec![(n % 2 == 0, n > 5)]);
        project.write("judge.md", template);
        project.append("bench-report.toml", "[judge]\ntemplate = 'judge.md'\n");
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("never shows it the question"), told);
    }
}

#[test]
fn pairs_whose_repeats_differ_alike_each_keep_their_caution() {
    let project = judged(&["a", "b", "c"], 4, |_, n, k| vec![(n % 2 == 0, k < 4)]);
    project.append("bench-report.toml", "[[claims]]\nid = 'c'\nkind = 'preferred'\ntool = 'c'\n");
    project.run(&["build"]);
    assert!(project.summary("reports").list("claims")[0].to_string().contains("differ in their win rate"));
}
