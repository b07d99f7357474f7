//! Judges held against a reference's labels.

use serde_json::{Value, json};

use super::{QUALITY, answers, config, judgment, verdict};
use crate::support::{Project, Summary, assert_near, merged, repository, shared};

const GOLD: &str = "[judge]\nreference = 'gold'\n";

fn row<'s>(summary: &'s Summary, judge: &str, tool: Option<&str>) -> &'s Value {
    summary.list("validation").iter().find(|row| row["judge"] == judge && row["tool"] == json!(tool)).unwrap()
}

fn label(tool: &str, prompt: usize, score: impl Into<Value>) -> Value {
    judgment(tool, prompt, json!({"judge": "gold", "score": score.into()}))
}

/// Of 120 runs, 40 are labelled. The judge is off by a point in a third of them, and adds `bonus` for `mcp`.
fn scripted(seed: u64, bonus: i32) -> Project {
    let (mut records, mut dice) = (answers(60), fastrand::Rng::with_seed(seed));
    for (prompt, tool) in (1..=60).flat_map(|prompt| [(prompt, "web"), (prompt, "mcp")]) {
        let (truth, noise) = (dice.i32(0..=4), [-1, 0, 0, 0, 0, 1][dice.usize(0..6)]);
        let score = (truth + noise + if tool == "mcp" { bonus } else { 0 }).clamp(0, 4);
        records.push(judgment(tool, prompt, json!({"score": score})));
        records.extend((prompt <= 20).then(|| label(tool, prompt, truth)));
    }
    Project::with(&config(60, &format!("{QUALITY}{GOLD}")), "", &records)
}

#[test]
fn forty_labels_catch_a_judge_that_adds_a_point_for_one_lane_and_clear_a_fair_one() {
    for seed in 1..=3 {
        let project = scripted(seed, 1);
        let summary = project.build(0);
        assert_eq!((summary.codes(), &row(&summary, "j", None)["labels"]), (vec!["judge-favours-tool"], &json!(40)));
        assert!(project.read("reports/summary.md").contains("The judge j is kinder to mcp"));
        assert_eq!(scripted(seed, 0).build(0).codes(), [""; 0]);
    }
}

/// The judge's scores and the labels are those of the unit test against scikit-learn.
fn twelve(settings: &str) -> Project {
    let (given, labels) = ([4, 3, 0, 2, 4, 1, 3, 3, 0, 4, 2, 1], [4, 2, 1, 2, 3, 1, 4, 3, 0, 4, 0, 1]);
    let judged = (0..12).flat_map(|index| {
        let (tool, prompt) = (["web", "mcp"][index / 6], index % 6 + 1);
        [judgment(tool, prompt, json!({"score": given[index]})), label(tool, prompt, labels[index])]
    });
    Project::with(&config(6, &format!("{QUALITY}{GOLD}{settings}")), "", &[answers(6), judged.collect()].concat())
}

#[test]
fn labels_never_count_and_their_figures_and_disagreements_are_shown() {
    let project = twelve("");
    let summary = project.build(0);
    assert_near(&summary.cell("web", "m")["metrics"]["quality"]["mean"], 14.0 / 6.0, 1e-9);
    assert_near(&row(&summary, "j", None)["kappa"], 0.8383838383838383, 1e-9);
    assert_near(&row(&summary, "j", Some("mcp"))["offset"], 1.0 / 6.0, 1e-9);
    assert_eq!((&row(&summary, "j", Some("web"))["accuracy"], summary.list("agreement")), (&json!(0.5), &[][..]));
    assert!(
        project.read("reports/summary.md").contains("the reference gold on 7 of 12 scores for quality (kappa 0.84)")
    );
    assert!(project.read("reports/report.md").contains("| m | mcp | q5 | 1 | quality | 2 | 0 |"));
    let listed =
        project.query(&format!("\n{}", std::fs::read_to_string(repository("queries/disagreements.sql")).unwrap()));
    assert_eq!(json!([listed.len(), listed[0]["tool"], listed[0]["prompt_id"]]), json!([5, "mcp", "q1"]));
}

#[test]
fn min_agreement_blocks_a_low_kappa_and_a_reference_with_no_labels() {
    twelve("min_agreement = 0.83").build(0);
    twelve("min_agreement = 0.84").run(&["build"]).exits(1).says("kappa of 0.83 with gold over 12 labels");
    let misspelt = twelve("min_agreement = 0.5\nname = 'j'");
    misspelt.edit("bench-report.toml", "'gold'", "'golden'");
    assert_eq!(misspelt.build(1).codes(), ["low-agreement"]);
}

#[test]
fn a_runs_own_score_is_checked_too_and_a_bad_label_blocks_nothing() {
    let runs = answers(2).into_iter().map(|run| merged(run, json!({"score": 3})));
    let labels = [label("web", 1, 2), label("mcp", 1, 44), merged(verdict(1, "web", "A"), json!({"judge": "gold"}))];
    let summary =
        Project::with(&config(2, &format!("{QUALITY}{GOLD}")), "", &Vec::from_iter(runs.chain(labels))).build(0);
    let own = row(&summary, "unnamed", None);
    assert_eq!(json!([own["labels"], own["offset"], summary.0["pairwise"]]), json!([1, 1.0, []]));
    assert_eq!(summary.finding("invalid-record")["line"], 6);
}

#[test]
fn each_order_of_a_verdict_is_held_against_the_label() {
    // The labels prefer each tool ten times. The judge always prefers `mcp`.
    let verdicts = (1..=20).flat_map(|prompt| {
        let gold = merged(verdict(prompt, "web", ["A", "B"][prompt % 2]), json!({"judge": "gold"}));
        [verdict(prompt, "mcp", "A"), verdict(prompt, "web", "B"), gold]
    });
    let project = Project::with(&config(20, GOLD), "", &[answers(20), verdicts.collect()].concat());
    let summary = project.build(0);
    let (all, mcp) = (row(&summary, "j", None), row(&summary, "j", Some("mcp")));
    assert_eq!(
        json!([all["agreed"], all["labels"], all["units"], all["kappa"], mcp["offset"]]),
        json!([20, 40, 20, 0.0, 0.5])
    );
    assert_near(&mcp["p"], 2.0 / 1024.0, 1e-9);
    assert_eq!(summary.codes(), ["judges-disagree", "judge-favours-tool"]);
    assert_eq!(project.query("SELECT prompt_id FROM pairs WHERE outcome <> reference").len(), 10);
}

#[test]
#[ignore = "needs the reference data in ../shared"]
fn llmbar_gives_its_published_accuracies() {
    let project = Project::copy_of(&shared("data/llmbar"));
    let config = r#"
        [judge]
        name = "GPT-4"
        reference = "gold"

        [[sources]]
        path = "{judge}/Vanilla/result.json"
        set = { model = "unknown" }
        jq = """
        {prompt_id: $index} as $run | .results[-1] as $result
        | ($run + {type: "pairwise", a: "output 1", b: "output 2"}) as $pair
        | $run + {tool: "output 1", output: .output_1}, $run + {tool: "output 2", output: .output_2},
          $pair + {judge: "gold", preferences: {overall: ["A", "B"][.label - 1]}},
          $pair + {preferences: {overall: {"1": "A", "2": "B"}[$result["swap = False"].winner]}},
          $pair + {a: "output 2", b: "output 1", preferences: {overall: {"1": "B", "2": "A"}[$result["swap = True"].winner]}}
        """
    "#;
    project.write("bench-report.toml", config);
    let summary = project.build(0);
    for (judge, agreed) in [("GPT-4", 35 + 39), ("Falcon", 22 + 25), ("ChatGPT", 18 + 14)] {
        let all = row(&summary, judge, None);
        assert_eq!(json!([all["agreed"], all["labels"]]), json!([agreed, 92]));
    }
}

#[test]
fn a_label_that_cannot_be_read_is_lost_and_blocks_only_a_least_agreement() {
    let in_words = |settings: &str, judge: &str| {
        let project = twelve(settings);
        let words = |prompt| judgment("web", prompt, json!({"judge": judge, "score": "wrong"}));
        let kept = project.read("runs.jsonl");
        let kept = kept.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        let kept = kept.filter(|record| record["judge"] != judge || record["tool"] != "web");
        project.write_lines("runs.jsonl", &Vec::from_iter(kept.chain((1..=6).map(words))));
        project
    };
    let project = in_words("", "gold");
    let summary = project.build(0);
    assert_eq!((summary.codes(), &row(&summary, "j", None)["labels"]), (vec!["invalid-record"], &json!(6)));
    assert!(project.read("reports/summary.md").contains("The labels of 6 more runs could not be used"));
    assert!(!project.run(&["todo"]).exits(0).says("Nothing is due").stderr.contains("invalid-record"));
    in_words("", "j").run(&["todo"]).says("error[invalid-record]");
    assert_eq!(in_words("min_agreement = 0.1", "gold").build(1).codes()[0], "low-agreement");
    assert_eq!(in_words("", "j").build(1).finding("invalid-record")["severity"], "error");
}

#[test]
fn labels_under_nearly_a_metrics_name_are_not_passed_over() {
    for (more, code) in [("", 0), ("min_agreement = 0.1\n", 1)] {
        let project = twelve(more);
        let text = project.read("runs.jsonl");
        let misnamed = |line: &str| match line.contains("gold") {
            true => line.replace("\"score\"", "\"scores.quality_score\""),
            false => line.to_owned(),
        };
        project.write("runs.jsonl", Vec::from_iter(text.lines().map(misnamed)).join("\n"));
        assert!(project.build(code).finding("ambiguous-record")["message"].as_str().unwrap().contains("quality_score"));
    }
}

#[test]
fn labels_that_cannot_be_held_against_anything_do_not_leave_the_gate_to_the_others() {
    let pair = |more: Value| merged(verdict(1, "web", "A"), merged(json!({"judge": "gold"}), more));
    let mut unmapped = pair(json!({"winner": "B"}));
    unmapped.as_object_mut().unwrap().remove("preferences");
    for (label, code) in
        [(unmapped, "ambiguous-record"), (pair(json!({"preferences": {"overall": "left"}})), "low-agreement")]
    {
        let project = twelve("min_agreement = 0.1\n");
        project.write_lines("more/pairs.jsonl", &Vec::from_iter((1..=6).map(|n| verdict(n, "web", "A"))));
        project.append("bench-report.toml", "\n[[sources]]\npath = 'more'\n");
        project.build(0);
        project.write_lines("more/labels.jsonl", &[label]);
        assert_eq!(project.build(1).finding(code)["severity"], "error");
    }
}

#[test]
fn a_label_that_is_held_against_nothing_is_told() {
    let project = twelve("min_agreement = 0.1\n");
    project
        .append("runs.jsonl", &format!("\n{}\n", judgment("web", 1, json!({"judge": "gold", "scores": {"tone": 1}}))));
    assert!(project.build(0).finding("ambiguous-record")["message"].as_str().unwrap().contains("`tone`"));
}

#[test]
fn the_runs_own_agreement_is_not_the_judges() {
    for (labelled, line, codes) in [
        (&["exact", "quality"][..], "on 4 of 4 scores for quality (kappa 1.00).", &[][..]),
        (
            &["exact"],
            "for exact that are the runs' own (kappa 1.00). Nothing is labelled of the scores by j.",
            &["judge-unverified"],
        ),
    ] {
        let mut records = Vec::new();
        for (tool, prompt) in [("web", 1), ("web", 2), ("mcp", 1), ("mcp", 2)] {
            let scored = |metric: &str, judge: &str| {
                judgment(tool, prompt, json!({"judge": judge, "scores": {metric: prompt - 1}}))
            };
            records.push(crate::support::run(tool, "m", prompt, json!({"scores": {"exact": prompt - 1}})));
            records.extend(labelled.iter().map(|metric| scored(metric, "gold")).chain([scored("quality", "j")]));
        }
        let settings = format!("[[metrics]]\nname = 'exact'\n{QUALITY}{GOLD}min_agreement = 0.6\n");
        let project = Project::with(&config(2, &settings), "", &records);
        assert_eq!(project.build(0).codes(), codes);
        assert!(project.read("reports/summary.md").contains(line), "{line}");
    }
}

#[test]
fn labels_that_never_differ_from_the_judges_points_may_be_a_copy() {
    for (first, codes) in [(1, &["judge-unverified"][..]), (2, &[])] {
        let mut records = answers(15);
        for (prompt, tool) in (1..=15).flat_map(|prompt| [(prompt, "web"), (prompt, "mcp")]) {
            records.push(judgment(tool, prompt, json!({"score": prompt % 5})));
            records.push(label(tool, prompt, if prompt == 1 { first } else { prompt % 5 }));
        }
        assert_eq!(Project::with(&config(15, &format!("{QUALITY}{GOLD}")), "", &records).build(0).codes(), codes);
    }
}
