use std::fs;

use super::{CLAIM, PUBLISH, SUMMARY, claim, clear_win, drop_last_run, published};
use crate::support::Project;

#[test]
fn only_the_blocks_change() {
    let head =
        [&b"\xEF\xBB\xBF# Caf\xE9  \r\n\r\n```\r\n"[..], SUMMARY.as_bytes(), b"```\r\n<!-- bench-report:summary -->"]
            .concat();
    let tail = b"<!-- /bench-report:summary -->\r\nNo line end";
    let project = published("");
    project.write("README.md", [&head[..], b"\r\nold\r\n", tail].concat());
    project.build(0);
    let bytes = fs::read(project.path("README.md")).unwrap();
    let body = std::str::from_utf8(bytes.strip_prefix(&head[..]).unwrap().strip_suffix(tail).unwrap()).unwrap();
    assert!(body.contains("| wren | 0.90 ("), "{body}");
    assert_eq!(body.matches('\n').count(), body.matches("\r\n").count());
    assert!(!project.run(&["build"]).exits(0).stderr.contains("Refreshed"));
}

#[test]
#[cfg(unix)]
fn links_and_permissions_survive_and_litter_does_not() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let project = clear_win(PUBLISH);
    project.write("docs/real.md", SUMMARY);
    project.write("docs/.real.md.bench-report-new", "left by a killed build");
    fs::set_permissions(project.path("docs/real.md"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("docs/real.md", project.path("README.md")).unwrap();
    project.build(0);
    assert!(project.path("README.md").is_symlink() && project.read("docs/real.md").contains("0.90"));
    assert_eq!(project.path("docs/real.md").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(project.path("docs")).unwrap().count(), 1);
}

#[test]
fn categories_and_charts_link_from_their_own_file() {
    let project = clear_win("[publish]\nfiles = [\"docs/results.md\"]");
    let category = "<!-- bench-report:category small -->\n<!-- /bench-report:category -->\n";
    project.write(
        "docs/results.md",
        format!("{category}<!-- bench-report:chart scores -->\n<!-- /bench-report:chart -->\n"),
    );
    project.build(0);
    let page = project.read("docs/results.md");
    for part in ["**small** only", "| plain | 0.80 (", "(../METHOD.md)", "](../reports/charts/scores.svg)"] {
        assert!(page.contains(part), "{page}");
    }
    project.run(&["check"]).exits(0);
    fs::remove_file(project.path("reports/charts/scores.svg")).unwrap();
    project.run(&["check"]).exits(1).says("charts/scores.svg, which does not exist");
}

#[test]
fn a_claim_can_stand_in_a_quote_or_a_line() {
    let project = published(&format!("> {}\nSee: {} End.\n", CLAIM.replacen('\n', "\n> ", 1), CLAIM.replace('\n', "")));
    project.build(0);
    let page = project.read("README.md");
    assert!(
        page.contains("\n> On simulated data") && page.contains("See: <!-- bench-report:claim c -->On simulated"),
        "{page}"
    );
    project.run(&["check"]).exits(0);
}

#[test]
fn a_broken_marker_is_located_and_no_file_is_written() {
    for (text, line, says) in [
        ("x\n\n<!-- bench-report:summary -->\n", 3, "never closed"),
        ("<!-- /bench-report:summary -->\n", 1, "closes no block"),
        ("<!-- bench-report:summary -->\n<!-- /bench-report:claim -->\n", 2, "does not match"),
        (&format!("<!-- bench-report:summary -->\n{CLAIM}<!-- /bench-report:summary -->\n"), 2, "inside the block"),
        (&SUMMARY.replace("summary", "sumary"), 1, "Did you mean `summary`?"),
        (&CLAIM.replace(" c ", " d "), 1, "unknown claim `d`"),
        (&SUMMARY.replacen("summary", "summary name=\"Bird\"", 1), 1, "Did you mean `Birds`?"),
        ("<!-- bench-report:summary\n", 1, "does not end"),
        ("<div>\n    <!-- bench-report:summary -->\n    <!-- /bench-report:summary -->\n</div>\n", 2, "misread"),
    ] {
        let project = clear_win(&(claim("better", "") + "[publish]\nfiles = [\"good.md\", \"README.md\"]"));
        project.write("good.md", SUMMARY);
        project.write("README.md", text);
        project.run(&["build"]).exits(1).says(&format!("README.md:{line}")).says(says);
        assert_eq!((&*project.read("good.md"), &*project.read("README.md")), (SUMMARY, text));
    }
}

#[test]
fn a_blocked_build_leaves_the_readme_and_no_figure_in_the_summary() {
    let project = published(&format!("{SUMMARY}{CLAIM}"));
    project.build(0);
    let before = project.read("README.md");
    drop_last_run(&project);
    project.build(1);
    assert_eq!(project.read("README.md"), before);
    let summary = project.read("reports/summary.md");
    assert!(
        summary.contains("missing-run") && !["0.2", "0.7", "0.9"].iter().any(|it| summary.contains(it)),
        "{summary}"
    );
    project.run(&["report"]).exits(1);
    project.run(&["check"]).exits(1);
    project.run(&["build", "--draft"]).exits(0);
}

#[test]
fn a_failed_claim_is_withdrawn_and_the_table_refreshed() {
    let project = published(&format!("{SUMMARY}{CLAIM}"));
    project.build(0);
    assert!(project.read("README.md").contains("wren scores better"));
    project.edit("runs.jsonl", "false", "true");
    project.build(1);
    let page = project.read("README.md");
    assert!(
        page.contains("| plain | 1.00 (") && page.contains("withdrawn") && !page.contains("scores better"),
        "{page}"
    );
}

#[test]
fn several_benchmarks_share_a_readme() {
    let project = Project::new();
    let mut readme = String::new();
    for name in ["One", "Two"] {
        let one = clear_win("[publish]\nfiles = [\"../../README.md\"]\nguard_blocks = true");
        one.edit("bench-report.toml", "Birds", name);
        project.copy(&one.path(""), &format!("benchmark/{name}"));
        readme += &SUMMARY.replacen("summary", &format!("summary name=\"{name}\""), 1);
    }
    project.write("README.md", readme);
    project.run(&["build", "benchmark/One"]).exits(0);
    project.run(&["check"]).exits(1).says("bench-report build benchmark/Two");
    project.run(&["build"]).exits(0);
    assert_eq!(project.read("README.md").matches("| wren |").count(), 2);
    assert_eq!(project.run(&["check", "benchmark/Two"]).exits(0).stderr, "");
    project.append("README.md", SUMMARY);
    project.run(&["build"]).exits(1).says("several benchmarks would write this block");
}

/// `Birds` at the root, and a second benchmark in `more/` that publishes into its README.
fn with_a_nested_benchmark(readme: &str) -> Project {
    let (project, nested) = (clear_win(PUBLISH), clear_win("[publish]\nfiles = [\"../README.md\"]"));
    project.write("README.md", readme);
    project.run(&["build", "--draft"]).exits(0);
    nested.edit("bench-report.toml", "Birds", "More");
    nested.edit("bench-report.toml", "[publish]", "[statistics]\nconfidence = 0.99\n[publish]");
    project.copy(&nested.path(""), "more");
    project
}

#[test]
fn building_one_benchmark_does_not_overwrite_the_unnamed_blocks_of_another() {
    let project = with_a_nested_benchmark(SUMMARY);
    let before = project.read("README.md");
    project.run(&["build", "more"]).exits(1).says("several benchmarks would write this block");
    assert_eq!(project.read("README.md"), before);
    project.run(&["check"]).exits(0);
}

#[test]
fn two_benchmarks_do_not_show_pictures_from_one_folder() {
    let chart =
        |name: &str| format!("<!-- bench-report:chart scores name=\"{name}\" -->\n<!-- /bench-report:chart -->\n");
    let project = with_a_nested_benchmark(&(chart("Birds") + &chart("More")));
    let config = project.read("bench-report.toml").replace("Birds", "More");
    std::fs::remove_dir_all(project.path("more")).unwrap();
    project.write("more.toml", &config);
    project.run(&["build", "more.toml"]).exits(1).says("bench-report.toml has the same output folder");
    project.run(&["check"]).exits(1).says("more.toml has the same output folder");
    project.write("more.toml", format!("output = 'more'\n{config}"));
    for args in [&["build", "more.toml"][..], &["build"], &["check", "more.toml"]] {
        project.run(args).exits(0);
    }
}

#[test]
fn a_check_says_which_benchmark_below_it_was_passed_over() {
    let named = |name: &str| SUMMARY.replacen("summary", &format!("summary name=\"{name}\""), 1);
    let project = with_a_nested_benchmark(&named("Birds"));
    project.append("README.md", &named("More"));
    project.run(&["build", "more"]).exits(0);
    project.run(&["check"]).exits(0).says("the blocks of \"More\" were not checked").says("more/bench-report.toml");
    assert_eq!(project.run(&["check", "more"]).exits(0).stderr, "");
}

#[test]
fn a_link_into_the_folder_that_the_output_left_is_told() {
    let project = clear_win(PUBLISH);
    project.write("README.md", format!("{SUMMARY}\n![Scores](reports/charts/scores.svg)\n"));
    project.build(0);
    assert_eq!(project.run(&["check"]).exits(0).stderr, "");
    project.write("bench-report.toml", format!("output = 'site'\n{}", project.read("bench-report.toml")));
    project.run(&["build"]).exits(0);
    project.run(&["check"]).exits(0).says("this links into reports");
}

#[test]
fn a_block_that_nobody_owns_cannot_pass() {
    let project = clear_win(&format!("{}{PUBLISH}guard_blocks = true", claim("better", "")));
    project.write("README.md", format!("{SUMMARY}\n{CLAIM}"));
    project.build(0);
    project.edit("README.md", "<!-- bench-report:summary", "<!-- bench-report:summary name=\"Old\"");
    project.edit("README.md", "| 0.90 (", "| 0.99 (");
    project.run(&["check"]).exits(1).says("error[broken-marker]");
    // Its owner may be a config that cannot be read, so only the guard is sure.
    project.write("old/bench-report.toml", "[[sources]]\n[publish]\nfiles = [\"../README.md\"]");
    project.run(&["check"]).exits(1).says("warning[broken-marker]").says("error[unbacked-comparison]");
}
