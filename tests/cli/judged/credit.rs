//! A judge is credited with what it gave, and nothing that it gave is lost in silence.

use serde_json::{Value, json};

use super::{answers, config, judgment, verdict};
use crate::support::{Project, merged, run};

const OVERALL: &str = "[[metrics]]\nname = 'overall'\n";

/// Both tools carry their own `overall` of 1, and each of `judged` is said of both.
fn project(more: &str, judged: &[Value]) -> Project {
    let each = |tool| {
        let own = run(tool, "m", 1, json!({"scores": {"overall": 1}}));
        [own].into_iter().chain(judged.iter().map(move |more| judgment(tool, 1, more.clone())))
    };
    Project::with(&config(1, more), "", &Vec::from_iter(["web", "mcp"].into_iter().flat_map(each)))
}

fn judge_line(project: &Project) -> String {
    project.build(0);
    let page = project.read("reports/summary.md");
    page.lines().find_map(|line| line.strip_prefix("- **Judge:** ")).unwrap_or_default().replace('\\', "")
}

#[test]
fn a_judge_is_not_credited_with_the_runs_own_scores() {
    let style = json!({"scores": {"style": 0}});
    assert_eq!(judge_line(&project("", std::slice::from_ref(&style))), "j.");
    assert_eq!(judge_line(&project("", &[json!({"scores": {"overall": 1}})])), "j.");
    let preferred = project("", &[]);
    preferred.append("runs.jsonl", &verdict(1, "web", "A").to_string());
    assert_eq!(judge_line(&preferred), "j.");

    let idle = project(OVERALL, std::slice::from_ref(&style));
    assert_eq!(judge_line(&idle), "None. The scores are the runs' own, and the judge j gave none of them.");
    idle.run(&["build"]).says("warning[unused-field]: no metric takes the judge's `style`");
    let members = ["j", "k"].map(|judge| merged(style.clone(), json!({"judge": judge})));
    let panel = project(&format!("{OVERALL}[judge]\npanel = ['j', 'k']"), &members);
    assert!(judge_line(&panel).ends_with("panel of j and k gave none of them."));
}

#[test]
fn a_judges_score_that_is_named_like_a_metric_does_not_yield_to_the_runs_own() {
    for judged in [json!({"scores": {"overall_score": 0.5}}), json!({"reply": r#"{"overall_score": 0.5}"#})] {
        let project = project(OVERALL, &[judged]);
        let summary = project.build(1);
        assert!(summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains(r#"name = "overall_score""#));
        project.edit("bench-report.toml", "'overall'", "'overall_score'");
        assert_eq!(project.build(0).cell("mcp", "m")["metrics"]["overall_score"]["mean"], 0.5);
    }
    // The figures are the same either way.
    project(OVERALL, &[json!({"scores": {"overall_score": 1}})]).build(0);
}

#[test]
fn an_overall_beside_the_other_marks_is_one_of_them() {
    let with = |more: Value| {
        let unmarked = merged(verdict(1, "mcp", "A"), json!({"preferences": null}));
        Project::with(&config(1, ""), "", &[answers(1), vec![merged(unmarked, more)]].concat())
    };
    let overall_wins = |project: &Project| {
        let summary = project.build(0);
        summary.list("pairwise").iter().find(|row| row["metric"] == "overall").map(|row| row["wins"].clone())
    };
    for more in [
        json!({"preferences": {"style": "B"}, "overall": "A"}),
        json!({"preferences": {"style": "B"}, "overall_winner": {"preference": "A"}}),
        json!({"preferences": {"style": "B", "overall": "A"}, "overall": "A"}),
        json!({"reply": r#"{"preferences": {"style": "B"}, "overall": "A"}"#}),
    ] {
        assert_eq!(overall_wins(&with(more.clone())), Some(json!(1)), "{more}");
    }
    with(json!({"preferences": {"style": "B"}, "overall": "mcp"})).run(&["build"]).says("`overall` cannot be read");
    with(json!({"preferences": {"overall": "B"}, "overall_winner": "A"})).build(1).finding("ambiguous-record");
    for (line, wins) in [(1, 1), (2, 0)] {
        let torn = with(json!({"preferences": {"overall": "B"}, "overall": "A"}));
        let summary = torn.build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let filter = remedy.split("jq = '").nth(line).unwrap().split('\'').next().unwrap();
        torn.append("bench-report.toml", &format!("jq = '{filter}'"));
        assert_eq!(overall_wins(&torn), Some(json!(wins)));
    }
    for (key, code) in [("overall", "conflicting-records"), ("overall_score", "ambiguous-record")] {
        project(OVERALL, &[json!({"scores": {"style": 0}, key: 0.5})]).build(1).finding(code);
    }
}

#[test]
fn a_grader_may_differ_by_prompt_but_not_by_tool() {
    for (graders, codes) in [(["exact", "exact", "llm", "llm"], &[][..]), (["a", "b", "a", "b"], &["judge-changed"])] {
        let judged = [("web", 1), ("mcp", 1), ("web", 2), ("mcp", 2)].into_iter().zip(graders);
        let judged =
            judged.map(|((tool, prompt), by)| super::judgment(tool, prompt, json!({"score": 1, "grader": by})));
        let records = [super::answers(2), judged.collect()].concat();
        assert_eq!(Project::with(&config(2, ""), "", &records).build(0).codes(), codes);
    }
}

#[test]
fn a_judge_that_is_one_of_the_tools_judges_itself() {
    for (judge, codes) in [("mcp", &["self-judging"][..]), ("plover", &[])] {
        let records =
            [super::answers(1), vec![merged(super::verdict(1, "web", "A"), json!({"judge": judge}))]].concat();
        assert_eq!(Project::with(&config(1, ""), "", &records).build(0).codes(), codes);
    }
}
