//! Figures that could go out of date with nothing said.

use super::{PUBLISH, SUMMARY, clear_win, drop_last_run, published};

#[test]
fn check_says_what_it_checked_and_warns_of_blocks_that_nothing_refreshes() {
    let project = published(SUMMARY);
    project.build(0);
    let listed = project.run(&["check"]).exits(0).says("backs 1 marked block and");
    assert!(!listed.stderr.contains("unrefreshed-marker"));
    project.edit("bench-report.toml", PUBLISH, "");
    project.build(0);
    project.run(&["check"]).exits(0).says("No marked block was checked").says("warning[unrefreshed-marker]");
}

#[test]
fn a_fence_that_is_left_open_does_not_hide_a_block() {
    for below in ["", "```sh\nls\n```\n", "```\nls\n```\n"] {
        let project = published(&format!("{SUMMARY}\n{below}"));
        project.build(0);
        project.write("README.md", format!("# Birds\n\n```sh\nmake\n\n{}", project.read("README.md")));
        project.run(&["check"]).exits(1).says("this code fence is not closed").says("README.md:3");
    }
    published(&format!("```md\n{SUMMARY}```\n\n{SUMMARY}\n```sh\nls\n```\n")).build(0);
}

#[test]
fn blocked_data_gets_its_cause_and_no_advice_to_commit_a_draft() {
    let project = published(SUMMARY);
    project.build(0);
    drop_last_run(&project);
    let checked = project.run(&["check"]).exits(1).says("missing-run");
    assert!(!checked.stderr.contains("commit"), "{}", checked.stderr);
}

#[test]
fn diff_recomputes_a_config_and_uses_its_tables_only_without_the_raw_files() {
    let (old, new) = (clear_win(""), clear_win(""));
    old.build(0);
    new.build(0);
    new.write("runs.jsonl", new.read("runs.jsonl").replace("\"score\":true", "\"score\":false"));
    let old = old.path("bench-report.toml");
    let args = ["diff", old.to_str().unwrap(), "bench-report.toml", "--fail-on-regression"];
    new.run(&args).exits(1).says("worse, −0.90");
    std::fs::remove_file(new.path("runs.jsonl")).unwrap();
    new.run(&args).exits(0).says("its stored tables are used");
}

#[test]
fn stored_tables_are_used_with_a_warning_once_the_raw_files_have_changed() {
    for build in [&["build"][..], &["build", "more"]] {
        let project = clear_win("");
        let runs = project.read("runs.jsonl");
        project.write("more/runs.jsonl", &runs);
        let file = if build.len() == 1 { "runs.jsonl" } else { "more/runs.jsonl" };
        project.run(build).exits(0);
        let warns = |expected: bool| {
            for command in [&["report"][..], &["query", "leaderboard"], &["diff", "reports", "reports"]] {
                let said = project.run(command).exits(0).stderr;
                assert_eq!(said.contains("has changed since"), expected, "{build:?} {command:?}: {said}");
            }
        };
        let rewrite = |text: &str| {
            project.write(file, text);
            let later = std::time::SystemTime::now() + std::time::Duration::from_secs(5);
            std::fs::File::options().write(true).open(project.path(file)).unwrap().set_modified(later).unwrap();
        };
        rewrite(&runs);
        warns(false);
        let config = project.read("bench-report.toml");
        project.edit("bench-report.toml", "Birds", "Bards");
        warns(build.len() == 1);
        project.write("bench-report.toml", config);
        rewrite(&runs.replacen("q1", "q2", 1));
        warns(true);
        std::fs::remove_file(project.path(file)).unwrap();
        warns(false);
    }
}
