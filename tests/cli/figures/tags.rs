//! Breakdowns by any tag.

use serde_json::{Value, json};

use super::{claiming, runs};
use crate::support::{Project, plan};

fn level(prompt: usize) -> &'static str {
    if prompt <= 12 { "hard" } else { "easy" }
}

/// Only Wren passes the twelve hard prompts, and both pass the eight easy ones.
fn records() -> Vec<Value> {
    runs(
        &["base", "wren"],
        &["m"],
        20,
        |tool, _, prompt| json!({"score": u8::from(tool == "wren" || prompt > 12), "cost_usd": prompt, "difficulty": level(prompt)}),
    )
}

fn config(more: &str) -> String {
    plan(&["base", "wren"], &["m"], 20, 1) + "baseline = \"base\"\ntags = [\"difficulty\"]\n" + more
}

#[test]
fn a_tag_from_the_runs_gets_figures_comparisons_a_chart_and_claims() {
    let claim = "[[claims]]\nid = \"hard\"\nkind = \"better\"\ntool = \"wren\"\nwhere = { difficulty = \"hard\" }\n";
    let project = claiming(&config(claim), &records());
    let summary = project.build(0);
    let base = summary.cell("base", "m");
    let hard = &base["tags"]["difficulty"]["hard"]["score"];
    assert_eq!((&hard["mean"], &hard["prompts"]), (&json!(0.0), &json!(12)));
    assert_eq!(base["tag_runs"]["difficulty"]["hard"]["measures"]["cost_usd"]["total"], 78.0);
    assert_eq!(summary.list("comparisons").len(), 1);
    let tagged = summary.list("tag_comparisons").iter().map(|row| (row["value"].clone(), row["favours"].clone()));
    assert_eq!(Vec::from_iter(tagged), [(json!("hard"), json!("a")), (json!("easy"), Value::Null)]);
    assert!(
        summary.list("claims")[0]["sentence"].as_str().unwrap().contains("on the prompts where difficulty is hard")
    );
    assert!(project.read("reports/charts/by-difficulty.svg").contains("Scores by difficulty"));
    assert!(project.read("reports/report.md").contains("## Paired differences by difficulty"));
    // The tables alone give the same.
    project.run(&["report", "reports"]).exits(0);
    assert_eq!(project.summary("reports"), summary);
    project.edit("bench-report.toml", "\"hard\" }", "\"easy\" }");
    assert_eq!(project.build(1).list("claims")[0]["verdict"], "inconclusive");
    project.edit("bench-report.toml", "{ difficulty", "{ dificulty");
    project.run(&["build"]).exits(2).says("Did you mean `difficulty`?");
}

#[test]
fn the_prompt_list_gives_tags_of_any_type() {
    let project =
        Project::with("[plan]\nprompts = \"prompts.json\"\ntags = [\"meta.stars\", \"live\"]", "", &records());
    let prompts =
        (1..=20).map(|n| json!({"id": format!("q{n}"), "meta": {"stars": 1 + n % 2}, "live": n > 15, "other": n}));
    project.write("prompts.json", Value::from_iter(prompts).to_string());
    let tags = project.build(0).cell("base", "m")["tags"].clone();
    assert_eq!(tags.as_object().unwrap().len(), 2);
    assert_eq!(
        (&tags["meta.stars"]["2"]["score"]["prompts"], &tags["live"]["true"]["score"]["mean"]),
        (&json!(10), &json!(1.0))
    );
}

#[test]
fn runs_that_disagree_about_a_tag_block_and_a_prompt_with_none_is_told_of() {
    let mut records = records();
    records[20]["difficulty"] = json!("easy");
    Project::with(&config(""), "", &records).run(&["build"]).exits(1).says("tag-mismatch").says("runs.jsonl:21");
    (records[0]["difficulty"], records[20]["difficulty"]) = (json!("Hard"), json!("Hard"));
    Project::with(&config(""), "", &records).run(&["build"]).exits(1).says("similar-ids");
    (records[0]["difficulty"], records[20]["difficulty"]) = (Value::Null, Value::Null);
    Project::with(&config(""), "", &records).run(&["build"]).exits(0).says("warning[missing-tag]");
}

#[test]
fn a_tags_value_can_be_excluded_in_print() {
    let mut records = records();
    records[0]["score"] = json!("broken");
    records.remove(1);
    for exclusion in ["difficulty = \"hard\"", "where = { difficulty = \"hard\" }"] {
        let project =
            Project::with(&config(&format!("[[exclusions]]\n{exclusion}\nreason = \"Leaked.\"")), "", &records);
        let summary = project.build(0);
        assert_eq!(
            (&summary.0["plan"]["prompts"], &summary.cell("base", "m")["metrics"]["score"]["mean"]),
            (&json!(8), &json!(1.0))
        );
        assert!(
            project.read("reports/summary.md").contains("**Excluded:** the prompts whose difficulty is hard: Leaked.")
        );
    }
    let project = Project::with(&config("[[exclusions]]\nmodle = \"m\"\nreason = \"r\""), "", &records);
    project.run(&["build"]).exits(2).says("Did you mean `model`?");
}

#[test]
fn a_figure_for_one_value_of_a_tag_says_how_many_prompts_have_none() {
    for (tag, lacking) in [("category", 2), ("difficulty", 2), ("category", 0)] {
        let records = runs(
            &["base", "wren"],
            &["m"],
            20,
            |tool, _, prompt| json!({"score": tool == "wren", tag: (prompt + lacking <= 20).then(|| level(prompt))}),
        );
        let claim = "[[claims]]\nkind = 'better'\ntool = 'wren'";
        let more = format!(
            "{claim}\nid = 'all'\n{claim}\nid = 'full'\nwhere = {{ {tag} = 'hard' }}\n\
             {claim}\nid = 'short'\nstyle = 'short'\nwhere = {{ {tag} = 'hard' }}\n[publish]\nfiles = ['README.md']"
        );
        let project = claiming(&config(&more), &records);
        let within = if tag == "category" { "category=\"hard\"" } else { "where=\"difficulty=hard\"" };
        let mut blocks = vec![
            ("claim full".to_owned(), true),
            ("claim short".to_owned(), true),
            (format!("value tool=\"wren\" {within}"), true),
            (format!("badge tool=\"wren\" {within}"), true),
            ("claim all".to_owned(), false),
            ("value tool=\"wren\"".to_owned(), false),
            ("summary".to_owned(), false),
        ];
        blocks.extend((tag == "category").then(|| ("category hard".to_owned(), true)));
        let marked = |(opening, _): &(String, bool)| {
            format!(
                "<!-- bench-report:{opening} -->\n<!-- /bench-report:{} -->\n\n",
                opening.split(' ').next().unwrap()
            )
        };
        project.write("README.md", String::from_iter(blocks.iter().map(marked)));
        project.build(0);
        let (readme, caveat) = (project.read("README.md"), format!("prompts have no {tag}"));
        for (text, (opening, is_of_a_value)) in readme.split("<!-- bench-report:").skip(1).zip(&blocks) {
            assert_eq!(text.contains(&format!("{lacking} {caveat}")), *is_of_a_value && lacking > 0, "{opening}");
        }
        assert_eq!(project.read("reports/report.md").contains(&caveat), lacking > 0);
        let chart = if tag == "category" { "categories" } else { "by-difficulty" };
        let chart = project.read(&format!("reports/charts/{chart}.svg"));
        assert_eq!(chart.contains(&format!("figures by {tag}")) || chart.contains(&caveat), lacking > 0);
    }
}
