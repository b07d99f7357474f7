//! Files that lie beside the results, and that no source reads.

use std::fs;

use crate::faults::records;
use crate::support::{Project, plan};

const TABLE: &str = "tool,model,prompt_id,score\nt,m,q1,1\n";

/// One CSV in `runs`, which the source names as `path`.
fn one_table(config: &str, path: &str) -> Project {
    let project = Project::new();
    project.write("bench-report.toml", format!("{config}\n[[sources]]\npath = '{path}'\n"));
    project.write("runs/t.csv", TABLE);
    project
}

/// The severity and path of each `skipped-file`.
fn skipped(project: &Project, code: i32) -> Vec<String> {
    let summary = project.build(code);
    let found = summary.list("findings").iter().filter(|finding| finding["code"] == "skipped-file");
    found.map(|finding| ["severity", "path"].map(|key| finding[key].as_str().unwrap()).join(" ")).collect()
}

fn zipped(name: &str) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn text_with_the_fields_of_the_results_blocks_unless_the_plan_is_written() {
    for (path, name, content) in [
        ("runs", "runs/u.txt", TABLE.replace(',', "\t").into()),
        ("runs", "runs/u.yaml", b"- tool: u\n  model: m\n  prompt_id: q1\n  score: 0\n".to_vec()),
    ] {
        for (config, code, severity) in [
            (String::new(), 1, "error"),
            (plan(&["t"], &["m"], 1, 1), 0, "warning"),
            (format!("[[waivers]]\ncode = 'skipped-file'\npath = '{name}'\nreason = 'A copy.'"), 0, "warning"),
        ] {
            let project = one_table(&config, path);
            project.write(name, &content);
            assert_eq!(skipped(&project, code), [format!("{severity} {name}")]);
        }
    }
}

#[test]
fn a_file_that_only_may_hold_results_warns() {
    for (path, name, content) in [
        ("runs/*.csv", "runs/u.XLSX", zipped("xl/workbook.xml")),
        ("runs/**/*.{csv,tsv}", "runs/more/u.parquet", b"PAR1\x15".to_vec()),
        ("runs", "runs/u.zip", zipped("u.csv")),
    ] {
        let project = one_table("", path);
        project.write(name, &content);
        assert_eq!(skipped(&project, 0), [format!("warning {name}")]);
    }
}

#[test]
fn notes_images_scripts_and_outputs_are_not_taken_for_skipped_results() {
    for path in [".", "**/*.csv"] {
        let project = one_table("", path);
        for (name, content) in [
            ("runs/notes.txt", &b"Each row has a tool, a model, a prompt_id and a score.\n"[..]),
            ("runs/plot.png", b"\x89PNG\r\n\x1a\n\0\0\0"),
            ("runs/plots.zip", &zipped("plot.png")),
            ("runs/paper.docx", &zipped("word/document.xml")),
            ("runs/run.py", b"import csv, json, os, sys\n"),
            ("runs/settings.yaml", b"tool: t\nmodel: m\nretries: 2\n"),
            ("runs/run.log", b"{\"level\": \"info\", \"tool\": \"t\", \"model\": \"m\"}\n"),
            ("runs/t.csv.bak", TABLE.as_bytes()),
            ("runs/~$t.xlsx", b"lock"),
            ("runs/Thumbs.db", b"\0"),
            ("runs/.ipynb_checkpoints/t-checkpoint.csv", TABLE.as_bytes()),
            (".vscode/settings.json", b"{\"a\": 1, \"b\": 2, \"c\": 3}"),
        ] {
            project.write(name, content);
        }
        // The second build finds the first one's tables.
        assert_eq!([skipped(&project, 0), skipped(&project, 0)].concat(), [""; 0]);
    }
}

#[test]
fn results_that_are_hidden_or_outside_the_pattern_warn_unless_another_source_reads_them() {
    for (path, name) in [("runs", "runs/.u.csv"), ("runs", "runs/.net/u.csv"), ("runs/*.csv", "runs/u.CSV")] {
        let project = one_table("", path);
        project.write(name, TABLE.replace("t,m", "u,m"));
        assert_eq!(skipped(&project, 0), [format!("warning {name}")]);
        project.append("bench-report.toml", &format!("[[sources]]\npath = '{name}'"));
        assert_eq!(skipped(&project, 0), [""; 0]);
    }
}

#[test]
fn init_says_what_its_plan_leaves_out() {
    let project = Project::new();
    project.write("runs/t.csv", TABLE);
    project.write("runs/u.xlsx", zipped("xl/workbook.xml"));
    project.run(&["init", "runs"]).exits(0).says("the plan lacks their runs: u.xlsx");
}

#[cfg(unix)]
#[test]
fn a_link_to_a_folder_that_is_gone_is_named() {
    for path in ["runs", "runs/*/*.csv"] {
        let project = one_table("", path);
        fs::create_dir(project.path("runs/a")).unwrap();
        fs::rename(project.path("runs/t.csv"), project.path("runs/a/t.csv")).unwrap();
        for link in ["runs/gpt-4.1", "runs/latest.png", "runs/a/.#t.csv"] {
            std::os::unix::fs::symlink("vanished", project.path(link)).unwrap();
        }
        assert_eq!(skipped(&project, 1), ["error runs/gpt-4.1"]);
    }
}

#[cfg(unix)]
#[test]
fn links_that_loop_are_passed_over_and_one_that_leads_nowhere_is_named() {
    let project = Project::new();
    project.write("bench-report.toml", "output = 'runs/out'\n[[sources]]\npath = 'runs/**/*.json*'");
    project.write_lines("runs/a/runs.jsonl", &records(1.0));
    std::os::unix::fs::symlink("..", project.path("runs/a/back")).unwrap();
    // The second build finds the first one's summary.json among its sources.
    for _ in 0..2 {
        project.run(&["build"]).exits(0);
        assert_eq!(project.summary("runs/out").codes(), ["plan-inferred"]);
    }
    std::os::unix::fs::symlink("vanished", project.path("runs/b.jsonl")).unwrap();
    project.run(&["build"]).exits(1).says("error[unreadable-file]").says("runs/b.jsonl");
}
