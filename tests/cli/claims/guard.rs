use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::{SUMMARY, clear_win, published};
use crate::support::{Project, repository};

#[test]
fn a_comparison_warns_blocks_when_asked_and_can_be_allowed() {
    let project = published(&format!("{SUMMARY}\nA server.\nWren beats the baseline.\n"));
    project.run(&["build"]).exits(0).says("warning[unbacked-comparison]: \"Wren beats the baseline.\"");
    project.edit("bench-report.toml", "[publish]", "[publish]\nguard_blocks = true");
    let line = project.read("README.md").lines().count();
    project.run(&["check"]).exits(1).says(&format!("README.md:{line} {line} | Wren beats"));
    project.edit(
        "README.md",
        "Wren beats the baseline.",
        "Wren beats the baseline. <!-- bench-report:allow a joke -->",
    );
    project.append("README.md", "\n<!-- bench-report:allow -->\n\nWren scored 99%.\n");
    project.run(&["check"]).exits(0);
    project.append("README.md", "Wren scored 98%.\n");
    project.run(&["check"]).exits(1).says("98%");
}

#[test]
fn it_works_before_any_result_and_is_not_fooled_by_idle_markers() {
    let project = clear_win("[publish]\nguard = [\"docs\"]");
    project.write("docs/launch.md", SUMMARY.replacen('\n', "\n\nWren is 3x faster than plain.\n\n", 1));
    fs::remove_file(project.path("runs.jsonl")).unwrap();
    for command in ["check", "build"] {
        project.run(&[command]).exits(2).says("unbacked-comparison").says("docs/launch.md:3");
    }
}

/// Each README is searched as if its crate and that crate's dependencies were the tools.
#[test]
#[ignore = "reads the READMEs of the dependencies from Cargo's cache"]
fn alarms_are_rare_in_real_readmes() {
    let home =
        std::env::var_os("CARGO_HOME").map(PathBuf::from).or(std::env::home_dir().map(|home| home.join(".cargo")));
    let sources: Vec<PathBuf> =
        fs::read_dir(home.unwrap().join("registry/src")).unwrap().map(|e| e.unwrap().path()).collect();
    let lock: toml::Table = fs::read_to_string(repository("Cargo.lock")).unwrap().parse().unwrap();
    let (project, mut readmes, mut lines) = (Project::new(), 0, 0);
    for package in lock["package"].as_array().unwrap() {
        let folder = format!("{}-{}", package["name"].as_str().unwrap(), package["version"].as_str().unwrap());
        let Some(text) = sources.iter().find_map(|source| fs::read(source.join(&folder).join("README.md")).ok()) else {
            continue;
        };
        let needs = package.get("dependencies").and_then(|all| all.as_array()).into_iter().flatten();
        let tools: std::collections::BTreeSet<&str> =
            needs.chain([&package["name"]]).filter_map(|name| name.as_str()?.split(' ').next()).collect();
        let config = format!(
            "plan.tools = {:?}\npublish.guard = [\"README.md\"]\nsources = [{{ path = \"none\" }}]",
            Vec::from_iter(tools)
        );
        project.write(&format!("{folder}/bench-report.toml"), config);
        (readmes, lines) = (readmes + 1, lines + text.split(|&byte| byte == b'\n').count());
        project.write(&format!("{folder}/README.md"), text);
    }
    let answer: Value = serde_json::from_str(&project.run(&["check", "--format", "json"]).exits(2).stdout).unwrap();
    let findings = answer["benchmarks"].as_array().unwrap().iter().flat_map(|one| one["findings"].as_array().unwrap());
    let alarms = findings.inspect(|found| println!("{}:{} {}", found["path"], found["line"], found["message"])).count();
    println!("{alarms} alarms in {readmes} READMEs of {lines} lines");
    assert!(readmes > 100 && (1..readmes / 5).contains(&alarms));
}
