use std::fs;

use serde_json::Value;

use super::{CLAIM, SUMMARY, clear_win, published};
use crate::support::{Project, Ran};

fn built() -> Project {
    let project = published(&format!("# Wren\n\n{SUMMARY}"));
    project.build(0);
    project
}

fn files(project: &Project) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let walk = walkdir::WalkDir::new(project.path("")).sort_by_file_name().into_iter().map(Result::unwrap);
    walk.map(|entry| (entry.path().to_owned(), fs::read(entry.path()).unwrap_or_default())).collect()
}

#[test]
fn one_edited_digit_fails_in_every_format_and_nothing_is_written() {
    let project = built();
    project.edit("README.md", "| 0.90 (", "| 0.99 (");
    let line = project.read("README.md").lines().position(|line| line.contains("| 0.99 (")).unwrap() + 1;
    let before = files(&project);
    let text = project.run(&["check"]).exits(1).says(&format!("{line} - | m | wren | 0.99"));
    text.says("+ | m | wren | 0.90").says("Run `bench-report build`");
    let json: Value = serde_json::from_str(&project.run(&["check", "--format", "json"]).exits(1).stdout).unwrap();
    let finding = &json["benchmarks"][0]["findings"][0];
    assert!(json["passed"] == false && finding["code"] == "stale-block" && finding["line"] == line, "{json}");
    project.run(&["check", "--format", "junit"]).exits(1).says("tests=\"5\"").says("failures=\"1\"");
    assert_eq!(files(&project), before);

    let mut command = project.command(&["check", "--format", "github"]);
    let github = Ran::of(command.env("GITHUB_STEP_SUMMARY", project.path("job.md")).env_remove("GITHUB_WORKSPACE"));
    assert!(github.stdout.lines().all(|line| line.starts_with("::")));
    github.exits(1).says(&format!("::error file=README.md,line={line},"));
    assert!(project.read("job.md").contains("stale-block"));
}

#[test]
fn a_clone_with_other_line_ends_and_no_tables_passes() {
    let project = built();
    fs::remove_dir_all(project.path("reports/tables")).unwrap();
    fs::remove_file(project.path("reports/report.md")).unwrap();
    let clone = Project::new();
    clone.copy(&project.path(""), "elsewhere");
    for (path, bytes) in files(&clone).into_iter().filter(|(path, _)| path.is_file()) {
        fs::write(path, String::from_utf8(bytes).unwrap().replace('\n', "\r\n")).unwrap();
    }
    clone.run(&["check", "elsewhere"]).exits(0);
    fs::remove_dir_all(clone.path("elsewhere/reports")).unwrap();
    clone.run(&["check", "elsewhere"]).exits(0);
    assert!(!clone.path("elsewhere/reports").exists());
}

#[test]
fn a_changed_prompt_or_rubric_makes_a_block_stale() {
    for block in [SUMMARY, CLAIM] {
        let project = published(block);
        project.build(0);
        project.edit("prompts.jsonl", "Ask 7", "Ask seven");
        project.run(&["check"]).exits(1).says("stale-block");
        project.build(0);
        project.append("bench-report.toml", "[[metrics]]\nname = \"score\"\ndescription = \"Be strict.\"\n");
        project.run(&["check"]).exits(1).says("stale-block");
    }
}

#[test]
fn edited_and_leftover_reports_are_stale() {
    let project = built();
    project.edit("reports/summary.md", "| 0.90 (", "| 0.99 (");
    project.run(&["check"]).exits(1).says("stale-report").says("reports/summary.md:");
    project.build(0);
    fs::copy(project.path("reports/charts/scores.svg"), project.path("reports/charts/latency.svg")).unwrap();
    project.run(&["check"]).exits(1).says("no longer gives this file");
}

#[test]
fn an_inferred_plan_builds_but_does_not_pass() {
    let project = clear_win("");
    project.edit("bench-report.toml", "repeats = 1", "");
    project.build(0);
    assert!(!project.run(&["check"]).exits(1).says("error[plan-inferred]").stderr.contains("stale"));
}

#[test]
fn an_interrupted_build_or_a_bad_config_cannot_be_checked() {
    let project = built();
    project.write("reports/.bench-report-interrupted", "");
    project.run(&["check"]).exits(2).says("interrupted");
    project.write("bench-report.toml", "[");
    project.run(&["check", "--format", "junit"]).exits(2).says("errors=\"1\"");
}

#[test]
fn a_waived_requirement_is_printed() {
    let project = published(&format!("{SUMMARY}{CLAIM}"));
    project.edit("bench-report.toml", ", version = \"1\"", "");
    project.run(&["check"]).exits(1).says("missing-version");
    project.append("bench-report.toml", "[[waivers]]\ncode = \"missing-version\"\nreason = \"It is hosted.\"\n");
    project.build(0);
    assert_eq!(project.read("README.md").matches("It is hosted.").count(), 2);
}

#[test]
fn a_stale_chart_or_page_is_only_named() {
    let project = built();
    for name in ["reports/charts/scores.svg", "reports/report.html"] {
        project.append(name, "\n<!-- by hand -->\n");
    }
    let ran = project.run(&["check"]).exits(1).says("reports/charts/scores.svg").says("reports/report.html");
    assert!(!ran.stderr.contains("by hand"));
}
