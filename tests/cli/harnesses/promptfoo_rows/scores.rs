//! Which number of a row is its score.

use serde_json::{Value, json};

use super::{graded, part, with_last, write};
use crate::harnesses::{built, only_cell};
use crate::support::{Project, assert_near, merged};

#[test]
fn an_answer_that_was_not_chosen_keeps_the_grade_of_its_other_assertions() {
    let (right, wrong) = (part("contains", true, ""), part("equals", false, "Expected B"));
    let heavy = merged(right.clone(), json!({"assertion": {"type": "contains", "weight": 3}}));
    let set = json!({"pass": true, "score": 1, "componentResults": [right, right]});
    for kind in ["max-score", "select-best"] {
        for (others, threshold, pass, score) in [
            (vec![&right], None, 1.0, 1.0),
            (vec![&heavy, &wrong], None, 0.0, 0.75),
            (vec![&heavy, &wrong], Some(0.7), 1.0, 0.75),
            (vec![&set, &right, &right, &wrong], None, 0.0, 0.5),
        ] {
            let parts: Vec<Value> = others.into_iter().cloned().chain([part(kind, false, "Not selected")]).collect();
            let test = json!({"testCase": {"vars": {"q": 1}, "threshold": threshold}});
            let project = with_last(merged(graded(&parts), test));
            let summary = built(&project, 0);
            assert_near(&only_cell(&summary)["metrics"]["pass"]["mean"], (1.0 + pass) / 2.0, 1e-9);
            assert_near(&only_cell(&summary)["metrics"]["score"]["mean"], (1.0 + score) / 2.0, 1e-9);
            assert!(project.read("reports/summary.md").contains("only the other assertions count"));
        }
    }
}

#[test]
fn a_rank_alone_is_no_grade_unless_the_config_says() {
    for (chosen, mean) in [(true, 1.0), (false, 0.5)] {
        let project = with_last(graded(&[part("select-best", chosen, "")]));
        assert_eq!(built(&project, 1).codes(), ["unjudged-run"]);
        let jq = "if .selected != null then .scores += {pass: .selected, score: .selected} else . end";
        project.write("bench-report.toml", format!("[[sources]]\npath = \"logs\"\njq = '{jq}'"));
        assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], mean, 0.0);
    }
}

#[test]
fn a_named_score_that_promptfoo_weighs_by_assertions_has_a_note() {
    for (weights, has_note) in [([4, 1], true), ([2, 2], false)] {
        let project = Project::new();
        write(&project, "m", |file| {
            for (row, weight) in weights.into_iter().enumerate() {
                file["results"]["results"][row]["gradingResult"]["namedScoreWeights"] = json!({"tone": weight});
            }
        });
        let shown = project.run(&["build", "logs"]).exits(0).stdout;
        assert_eq!(shown.contains("Each test weighs the same in tone"), has_note, "{shown}");
    }
}

#[test]
fn a_named_score_with_no_weight_is_what_its_assertions_gave() {
    let tone =
        merged(part("contains", true, ""), json!({"assertion": {"type": "contains", "metric": "tone", "weight": 0}}));
    let mut row = merged(graded(&[tone]), json!({"namedScores": {"tone": 0}}));
    row["gradingResult"]["namedScoreWeights"] = json!({"tone": 0});
    assert_eq!(only_cell(&built(&with_last(row), 0))["metrics"]["tone"]["mean"], 1.0);
}

#[test]
fn a_test_with_no_assertion_is_told_beside_a_published_figure() {
    let project = with_last(json!({"gradingResult": {"pass": true, "score": 1, "reason": "No assertions"}}));
    project.write("M.md", "How it was run.");
    project.write("README.md", "<!-- bench-report:claim good -->\n<!-- /bench-report:claim -->\n");
    project.write(
        "bench-report.toml",
        "methodology = 'M.md'\n[plan]\ntools = [{ id = 'plain', version = '1' }]\n[[sources]]\npath = 'logs'\n\
         [publish]\nfiles = ['README.md']\n[[claims]]\nid = 'good'\nkind = 'at-least'\ntool = 'plain'\nvalue = 0.1\n",
    );
    project.build(0);
    assert!(project.read("README.md").contains("1 run had no assertion"));
}

#[test]
fn a_measured_0_is_a_wrong_answer() {
    for (kind, name) in
        [("faithfulness", "Faithfulness"), ("relevance", "Context relevance"), ("relevance", "Relevance")]
    {
        let project = with_last(graded(&[part(&format!("context-{kind}"), false, &format!("{name} 0.00 is < 0.5"))]));
        assert_eq!(only_cell(&built(&project, 0))["metrics"]["pass"]["mean"], 0.5);
    }
}

#[test]
fn the_weighted_score_fills_no_gap_in_a_named_one() {
    let project = with_last(json!({"namedScores": {}}));
    project.write("bench-report.toml", "[[metrics]]\nname = 'tone'\n[[sources]]\npath = 'logs'");
    assert_eq!(only_cell(&project.build(1))["runs"]["unjudged"], 1);
    let project = with_last(json!({"score": 0.5}));
    project.write("bench-report.toml", "[[metrics]]\nname = 'pass'\n[[sources]]\npath = 'logs'");
    assert_near(&only_cell(&project.build(0))["metrics"]["pass"]["mean"], 1.0, 0.0);
}

#[test]
fn a_declared_name_does_not_pass_the_weighted_score_off_as_another() {
    let with = |name: &str| {
        let project = Project::new();
        write(&project, "m", |file| {
            let rows = file["results"]["results"].as_array_mut().unwrap();
            rows.iter_mut().for_each(|row| row["namedScores"] = json!({"Score": 0.25}));
        });
        project.write("bench-report.toml", format!("[[metrics]]\nname = '{name}'\n[[sources]]\npath = 'logs'"));
        project
    };
    with("Score").build(1).finding("inconsistent-source");
    assert_near(&only_cell(&with("named/Score").build(0))["metrics"]["named/Score"]["mean"], 0.25, 0.0);
    let renamed = with("precision");
    renamed.build(0);
    assert!(renamed.read("reports/summary.md").contains("no score called precision"));
}

#[test]
fn assertions_with_no_weight_and_derived_metrics_are_told() {
    let idle = merged(part("contains", true, ""), json!({"assertion": {"type": "contains", "weight": 0}}));
    let project = with_last(graded(&[idle]));
    built(&project, 0);
    assert!(project.read("reports/summary.md").contains("1 run had no assertion"));
    write(&project, "m", |file| file["config"]["derivedMetrics"] = json!([{"name": "f1", "value": "tone * 2"}]));
    built(&project, 0);
    assert!(project.read("reports/summary.md").contains("derivedMetrics"));
}

#[test]
fn a_set_that_needs_nothing_is_told() {
    for (threshold, told) in [(0.0, true), (0.5, false)] {
        let members = [part("contains", true, ""), part("equals", false, "No")];
        let set =
            json!({"pass": true, "componentResults": members, "metadata": {"assertionSet": {"threshold": threshold}}});
        let project =
            with_last(json!({"gradingResult": {"pass": true, "componentResults": [set, members[0], members[1]]}}));
        project.run(&["build", "logs"]).exits(0);
        assert_eq!(project.read("reports/summary.md").contains("none that could fail"), told);
    }
}

#[test]
fn an_item_whose_variable_is_blank_is_told() {
    for (item, told) in [("{{ alias }}", true), ("{{q}}", false), ("{{q | upper}}", false)] {
        let mut any = part("contains-any", true, "");
        any["assertion"]["value"] = json!(["A", item]);
        let project = with_last(graded(&[any]));
        project.run(&["build", "logs"]).exits(0);
        assert_eq!(project.read("reports/summary.md").contains("came to no text"), told);
    }
}
