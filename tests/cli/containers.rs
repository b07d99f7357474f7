//! Parquet, workbooks, zstd and standard input.

use std::fs::{self, File};
use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{Field, Int32Type};
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;
use rust_xlsxwriter::{ExcelDateTime, Format, Formula, Workbook, Worksheet};
use serde_json::{Value, json};

use crate::support::{Project, Ran, Summary, plan};

const TABLE: &str = "tool,model,prompt_id,score\nt,m,q1,1\nt,m,q2,0.5\n";

fn mean(summary: &Summary, tool: &str) -> Value {
    summary.cell(tool, "m")["metrics"]["score"]["mean"].clone()
}

fn with_source(source: &str) -> Project {
    let project = Project::new();
    project.write("bench-report.toml", format!("[[sources]]\n{source}\n"));
    project
}

fn texts(values: [&str; 2]) -> ArrayRef {
    Arc::new(StringArray::from(values.to_vec()))
}

/// Two runs of `t`, each in a row group of its own.
fn parquet_of(more: Vec<(&str, ArrayRef)>, codec: Compression) -> Vec<u8> {
    let tool: ArrayRef = Arc::new(DictionaryArray::<Int32Type>::from_iter(["t", "t"]));
    let ids = [("tool", tool), ("model", texts(["m", "m"])), ("prompt_id", texts(["q1", "q2"]))];
    let batch = RecordBatch::try_from_iter(ids.into_iter().chain(more)).unwrap();
    let properties = WriterProperties::builder().set_compression(codec).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    for row in 0..2 {
        writer.write(&batch.slice(row, 1)).unwrap();
        writer.flush().unwrap();
    }
    writer.into_inner().unwrap()
}

fn scored(scores: [f64; 2], codec: Compression) -> Vec<u8> {
    parquet_of(vec![("score", Arc::new(Float64Array::from(scores.to_vec())))], codec)
}

/// Writes lines of CSV from `top` down, with numbers as numbers.
fn sheet<'b>(book: &'b mut Workbook, name: &str, top: u32, table: &str) -> &'b mut Worksheet {
    let sheet = book.add_worksheet().set_name(name).unwrap();
    for (line, row) in table.lines().zip(top..) {
        for (cell, column) in line.split(',').zip(0..).filter(|(cell, _)| !cell.is_empty()) {
            match cell.parse::<f64>() {
                Ok(number) => sheet.write(row, column, number).unwrap(),
                Err(_) => sheet.write(row, column, cell).unwrap(),
            };
        }
    }
    sheet
}

fn workbook(sheets: &[(&str, &str)]) -> Vec<u8> {
    let mut book = Workbook::new();
    sheets.iter().for_each(|(name, table)| _ = sheet(&mut book, name, 0, table));
    book.save_to_buffer().unwrap()
}

fn ods() -> Vec<u8> {
    let cell = |cell: &str| match cell.parse::<f64>() {
        Ok(_) => format!(r#"<table:table-cell office:value-type="float" office:value="{cell}"/>"#),
        Err(_) => format!(r#"<table:table-cell office:value-type="string"><text:p>{cell}</text:p></table:table-cell>"#),
    };
    let row =
        |line: &str| format!("<table:table-row>{}</table:table-row>", String::from_iter(line.split(',').map(cell)));
    let rows = String::from_iter(TABLE.lines().map(row));
    let content =
        format!(r#"<office:spreadsheet><table:table table:name="S">{rows}</table:table></office:spreadsheet>"#);
    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, text) in [
        ("mimetype", "application/vnd.oasis.opendocument.spreadsheet"),
        ("META-INF/manifest.xml", "<manifest:manifest/>"),
        ("content.xml", &content),
    ] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut archive, text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

fn every_container() -> [(&'static str, Vec<u8>); 4] {
    [
        ("r.parquet", scored([1.0, 0.5], Compression::SNAPPY)),
        ("r.xlsx", workbook(&[("Results", TABLE), ("Notes", "Read me\nRun in March")])),
        ("r.ods", ods()),
        ("r.csv.zst", zstd::encode_all(TABLE.as_bytes(), 1).unwrap()),
    ]
}

#[test]
fn every_container_is_read_by_name_in_a_folder_through_init_and_from_a_pipe() {
    for (name, content) in every_container() {
        let (project, path) = (Project::new(), format!("runs/{name}"));
        project.write(&path, &content);
        let piped = |args: &[&str]| Ran::of(project.command(args).stdin(File::open(project.path(&path)).unwrap()));
        piped(&["validate", "-"]).exits(0).says("stdin: 2 records, valid");
        for given in [&path, "runs", "-"] {
            piped(&["build", given]).exits(0);
            assert_eq!(mean(&project.summary("reports"), "t"), 0.75, "{name} as {given}");
        }
        assert_eq!(project.query("SELECT path FROM files"), [json!({"path": "stdin"})]);
        project.run(&["init", "runs"]).exits(0);
        assert_eq!(mean(&project.build(0), "t"), 0.75, "{name}");
    }
}

#[test]
fn a_source_may_be_standard_input() {
    let project = with_source("path = '-'\nfields = { tool = 'arm' }");
    project.write("r.csv", TABLE.replace("tool", "arm") + "t,m,q3,often\n");
    let mut command = project.command(&["build", "-"]);
    Ran::of(command.stdin(File::open(project.path("r.csv")).unwrap())).exits(1).says("stdin:4").says("often");
    project.run(&["build"]).exits(2).says("no records at all");
}

#[test]
fn every_codec_is_read() {
    let (gzip, brotli, zstd) = Default::default();
    for codec in [
        Compression::UNCOMPRESSED,
        Compression::GZIP(gzip),
        Compression::BROTLI(brotli),
        Compression::ZSTD(zstd),
        Compression::LZ4,
        Compression::LZ4_RAW,
    ] {
        let project = with_source("path = 'r'\nformat = 'parquet'");
        project.write("r", scored([1.0, 0.5], codec));
        assert_eq!(mean(&project.build(0), "t"), 0.75, "{codec}");
    }
}

#[test]
fn parquet_types_keep_their_values() {
    let mut calls = ListBuilder::new(StringBuilder::new());
    calls.append_value([Some("search"), Some("fetch")]);
    calls.append_null();
    let score: ArrayRef = Arc::new(Float32Array::from(vec![0.1, 0.7]));
    let grade = StructArray::from(vec![(Arc::new(Field::new("value", score.data_type().clone(), true)), score)]);
    // `date -u -d 2026-03-25T14:30:00Z +%s`
    let started = TimestampNanosecondArray::from(vec![1_774_449_000_000_000_000; 2]).with_timezone("Europe/Oslo");
    let columns: Vec<(&str, ArrayRef)> = vec![
        ("grade", Arc::new(grade)),
        ("tool_calls", Arc::new(calls.finish())),
        ("cost_usd", Arc::new(Decimal128Array::from(vec![125, 3]).with_precision_and_scale(9, 3).unwrap())),
        ("latency_ms", Arc::new(DurationNanosecondArray::from(vec![1_500_000_000, 61_000_000_000]))),
        ("tokens", Arc::new(Float64Array::from(vec![12.0, f64::NAN]))),
        ("started_at", Arc::new(started)),
        ("day", Arc::new(Date32Array::from(vec![365, 0]))),
    ];
    let project = with_source("path = 'r.parquet'\nfields = { score = 'grade.value', category = 'day' }");
    project.write("r.parquet", parquet_of(columns, Compression::SNAPPY));
    project.build(0);
    assert_eq!(
        project.query("SELECT line, score, cost_usd, latency_ms, tokens, category FROM runs ORDER BY line"),
        [
            json!({"line": 1, "score": 0.1, "cost_usd": 0.125, "latency_ms": 1500.0, "tokens": 12.0, "category": "1971-01-01"}),
            json!({"line": 2, "score": 0.7, "cost_usd": 0.003, "latency_ms": 61000.0, "tokens": null, "category": "1970-01-01"}),
        ]
    );
    assert_eq!(project.query("SELECT name FROM tool_calls"), [json!({"name": "search"}), json!({"name": "fetch"})]);
    project.run(&["query", "SELECT started_at FROM runs"]).says("14:30:00");
}

#[test]
fn a_bad_row_or_a_damaged_file_is_named() {
    let project = Project::new();
    project.write("r.parquet", scored([1.0, f64::NAN], Compression::SNAPPY));
    project.run(&["build", "r.parquet"]).exits(1).says("r.parquet:2").says("NaN, not a score");
    for (name, content) in every_container() {
        project.write(name, &content[..content.len() - 9]);
        let ran = project.run(&["build", name]);
        assert!(ran.code > 0 && ran.stderr.contains(name), "{ran:?}");
    }
}

#[test]
fn a_workbook_is_read_as_people_lay_it_out() {
    let mut book = Workbook::new();
    let table = "March results\n\ntool,model,prompt_id,score,started_at,latency_s,ratio\nt,m,1,1\n\n,m,2,0.5";
    let results = sheet(&mut book, "Results", 1, table);
    results.merge_range(4, 0, 6, 0, "t", &Format::new()).unwrap();
    let started = ExcelDateTime::parse_from_str("2026-03-25T14:30:00").unwrap();
    results.write_with_format(4, 4, &started, &Format::new().set_num_format("dd/mm/yy hh:mm")).unwrap();
    results.write_with_format(4, 5, 90.0 / 86400.0, &Format::new().set_num_format("[h]:mm:ss")).unwrap();
    results.write(4, 6, Formula::new("=1/0").set_result("#DIV/0!")).unwrap();
    sheet(&mut book, "Lists", 0, "a,b\n1,2").set_hidden(true);
    let project = Project::new();
    project.write("r.xlsx", book.save_to_buffer().unwrap());
    project.run(&["build", "r.xlsx"]).exits(0);
    assert_eq!(
        project.query("SELECT path, line, tool, prompt_id, latency_ms FROM runs ORDER BY line"),
        [
            json!({"path": "r.xlsx#Results", "line": 5, "tool": "t", "prompt_id": "1", "latency_ms": 90000.0}),
            json!({"path": "r.xlsx#Results", "line": 7, "tool": "t", "prompt_id": "2", "latency_ms": null}),
        ]
    );
    project.run(&["query", "SELECT started_at FROM runs"]).says("2026-03-25").says("14:30:00");
}

#[test]
fn a_date_that_lost_its_format_is_still_a_date() {
    let project = Project::new();
    // Day 46106 is 25 March 2026. The same number is no date under another name.
    let table = "tool,model,prompt_id,score,started_at,latency_ms\nt,m,1,1,46106.75,46106.75";
    project.write("r.xlsx", workbook(&[("Results", table)]));
    project.run(&["build", "r.xlsx"]).exits(0);
    project
        .run(&["query", "SELECT started_at, latency_ms FROM runs"])
        .says("2026-03-25")
        .says("18:00:00")
        .says("106.75");
}

#[test]
fn a_number_typed_as_text_that_reads_two_ways_needs_its_decimal_mark() {
    let mut book = Workbook::new();
    sheet(&mut book, "Results", 0, "tool,model,prompt_id,score,latency_ms\nt,m,1,1").write(1, 4, "1.500").unwrap();
    let bytes = book.save_to_buffer().unwrap();
    let build = |setting: &str, status: i32| {
        let project = with_source(&format!("path = 'r.xlsx'\n{setting}"));
        project.write("r.xlsx", &bytes);
        project.build(status)
    };
    assert!(build("", 1).codes().contains(&"ambiguous-record"));
    assert_eq!(build("decimal = ','", 0).cell("t", "m")["latency_ms"]["median"], 1500.0);
}

#[test]
fn empty_cells_within_a_table_count_towards_the_limit() {
    let (mut book, project) = (Workbook::new(), Project::new());
    let header = Vec::from_iter((0..16_000).map(|column| format!("c{column}"))).join(",");
    sheet(&mut book, "Wide", 0, &(header + &"\n1".repeat(1_250)));
    project.write("r.xlsx", book.save_to_buffer().unwrap());
    project.run(&["build", "r.xlsx"]).exits(2).says("the limit of 20,000,000 cells");
}

#[test]
fn a_formula_with_no_value_is_never_a_score_or_an_id() {
    for (column, formula, said) in [
        (3, Formula::new("=1/0").set_result("#DIV/0!"), "#DIV/0!"),
        (3, Formula::new("=1/2"), "#NEVER CALCULATED!"),
        (2, Formula::new("=NA()").set_result("#N/A"), "`prompt_id` holds the formula error #N/A"),
    ] {
        let (mut book, project) = (Workbook::new(), Project::new());
        sheet(&mut book, "Run 1", 0, TABLE).write(2, column, formula).unwrap();
        project.write("r.xlsx", book.save_to_buffer().unwrap());
        project.run(&["build", "r.xlsx"]).exits(1).says("r.xlsx#Run 1:3").says(said);
    }
}

#[test]
fn sheets_are_read_together_only_if_they_are_alike_or_chosen() {
    let other = TABLE.replace("t,m", "u,m").replace("0.5", "0");
    let project = with_source("path = 'r.xlsx'");
    project.write("r.xlsx", workbook(&[("A", TABLE), ("B", &other)]));
    let summary = project.build(0);
    assert_eq!([mean(&summary, "t"), mean(&summary, "u")], [0.75, 0.5]);

    project.write("r.xlsx", workbook(&[("Means", "tool,mean\nt,0.75"), ("Results", TABLE)]));
    project.run(&["build"]).exits(2).says("`Means` and `Results`").says("sheet = \"Results\"");
    project.append("bench-report.toml", "sheet = 'Result'");
    project.run(&["build"]).exits(2).says("no sheet of that name, only `Means` and `Results`");
    project.edit("bench-report.toml", "'Result'", "'Results'");
    assert_eq!(mean(&project.build(0), "t"), 0.75);

    let project = with_source("path = 'r.xlsx'\nsheet = 'run {tool}'\nset = { model = 'm' }");
    let sheets = [("run t", "prompt_id,score\nq1,1"), ("run u", "prompt_id,score\nq1,0"), ("Means", "a,b\n1,2")];
    project.write("r.xlsx", workbook(&sheets));
    let summary = project.build(0);
    assert_eq!([mean(&summary, "t"), mean(&summary, "u")], [1.0, 0.0]);
}

#[test]
fn a_hidden_sheet_like_the_results_is_neither_counted_nor_dropped() {
    let (mut book, project) = (Workbook::new(), Project::new());
    sheet(&mut book, "Results", 0, TABLE);
    sheet(&mut book, "Old", 0, &TABLE.replace("t,m", "u,m")).set_hidden(true);
    project.write("r.xlsx", book.save_to_buffer().unwrap());
    project.run(&["build", "r.xlsx"]).exits(2).says("`Results` and `Old`");
}

#[test]
fn prompts_may_be_in_a_sheet_or_in_parquet() {
    for prompts in ["'r.xlsx#Prompts'", "{ path = 'p.parquet', jq = 'map(.prompt_id)' }"] {
        let project = with_source(&format!("path = 'r.csv'\n[plan]\nprompts = {prompts}"));
        project.write("r.csv", TABLE.replace("t,m,q2,0.5\n", ""));
        project.write("r.xlsx", workbook(&[("Means", "a,b\n1,2"), ("Prompts", "id\nq1\nq2")]));
        project.write("p.parquet", parquet_of(Vec::new(), Compression::SNAPPY));
        project.run(&["build"]).exits(1).says("missing-run").says("q2");
    }
}

#[test]
fn what_lies_beside_text_results_is_named_and_blocks_only_if_it_may_hold_runs_that_no_plan_misses() {
    let others = [("cache.db", b"x".to_vec()), ("budget.xlsx", workbook(&[("A", "item,cost,paid\nkeys,3,no")]))];
    let all = every_container().map(|file| (file, 1)).into_iter().chain(others.map(|file| (file, 0)));
    for ((name, content), unplanned) in all {
        for (text, config, code) in
            [("t.csv", plan(&["t"], &["m"], 2, 1), 0), ("r.csv", String::new(), 0), ("t.csv", String::new(), unplanned)]
        {
            let project = with_source(&format!("path = 'runs'\n{config}"));
            project.write(&format!("runs/{text}"), TABLE.replace("0.5", "0"));
            project.write(&format!("runs/{name}"), &content);
            let summary = project.build(code);
            assert_eq!(mean(&summary, "t"), 0.5);
            if config.is_empty() {
                assert_eq!(summary.finding("skipped-file")["path"], format!("runs/{name}"));
            } else {
                // It changes no output, so what was published without it stays current.
                fs::remove_file(project.path(&format!("runs/{name}"))).unwrap();
                project.run(&["check"]).exits(0);
            }
        }
    }
}

#[test]
fn text_that_every_row_of_a_parquet_file_repeats_has_a_limit() {
    let (codes, text) = (Int32Array::from(vec![0; 2000]), StringArray::from(vec!["x".repeat(900_000)]));
    let output: ArrayRef = Arc::new(DictionaryArray::new(codes, Arc::new(text)));
    let batch = RecordBatch::try_from_iter([("output", output)]).unwrap();
    let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
    let properties = properties.set_statistics_enabled(parquet::file::properties::EnabledStatistics::None).build();
    let mut writer = ArrowWriter::try_new(Vec::new(), batch.schema(), Some(properties)).unwrap();
    writer.write(&batch).unwrap();
    let project = Project::new();
    project.write("r.parquet", writer.into_inner().unwrap());
    project.run(&["build", "r.parquet"]).exits(2).says("the limit of 10,000 times its size");
}

#[test]
fn our_own_tables_are_never_input() {
    for path in [".", "**/*.parquet"] {
        let project = with_source(&format!("path = '{path}'"));
        project.write("r.parquet", scored([1.0, 0.5], Compression::SNAPPY));
        let first = project.build(0);
        fs::copy(project.path("reports/tables/runs.parquet"), project.path("kept.parquet")).unwrap();
        assert_eq!(project.build(0), first);
        project.run(&["validate", "kept.parquet"]).exits(2).says("a table that bench-report wrote");
    }
}

#[test]
fn a_file_that_expands_without_end_is_refused() {
    let project = Project::new();
    // Frames may follow each other: 300 MiB of rows, in a few kilobytes.
    let frame = zstd::encode_all(&vec![b'x'; 1 << 20][..], 1).unwrap();
    project.write("p.zst", frame.repeat(300));
    project.write("bench-report.toml", "[plan]\nprompts = 'p.zst'\n[[sources]]\npath = 'r.csv'");
    project.run(&["build"]).exits(2).says("past the limit of 200 times its size");
}

#[test]
fn validate_gives_up_a_file_of_lines_that_are_no_records() {
    let project = Project::new();
    project.write("r.csv", format!("a\n{}", "1\n".repeat(150_000)));
    project.run(&["validate", "r.csv", "--schema", "plan"]).exits(1).says("more than 100,000 of its lines");
}

#[test]
fn a_comment_above_a_list_is_named_as_the_cause() {
    let list = format!("{:#}", json!([{"tool": "t", "model": "m", "prompt_id": "q1", "score": 1}]));
    for comment in ["// Run on Tuesday, by CI", "# results", "/*\n * results\n */"] {
        let project = Project::new();
        project.write("r.json", format!("{comment}\n{list}"));
        project.run(&["build", "r.json"]).exits(1).says("r.json:1").says("a comment");
    }
}

#[test]
fn init_asks_whether_a_workbooks_cost_is_in_dollars() {
    for (name, code) in [("cost", 1), ("cost_usd", 0)] {
        let project = Project::new();
        project.write(
            "r.xlsx",
            workbook(&[("S", &format!("tool,model,prompt_id,score,{name}\nt,m,1,1,0.5\nt,m,2,0,0.25"))]),
        );
        project.run(&["init", "r.xlsx"]).exits(0);
        assert_eq!(project.build(code).codes().contains(&"unconfirmed-guess"), code == 1);
    }
}
