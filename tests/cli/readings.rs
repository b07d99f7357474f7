//! A value reads the same in every container, and whether or not a filter or a mapping stands before it.

use serde_json::{Value, json};

use crate::support::{Project, Summary, plan, run};

fn with_csv(source: &str, columns: &str, cells: &str) -> Project {
    let project = Project::new();
    project.write("bench-report.toml", format!("{}[[sources]]\npath = 'r.csv'\n{source}", plan(&["t"], &["m"], 1, 1)));
    project.write("r.csv", format!("tool;model;prompt_id;{columns}\nt;m;q1;{cells}\n"));
    project
}

fn with_run(source: &str, more: Value) -> Project {
    Project::with(&plan(&["t"], &["m"], 1, 1), source, &[run("t", "m", 1, more)])
}

fn stored(project: &Project, column: &str) -> Value {
    project.build(0);
    project.query(&format!("SELECT {column} FROM runs")).remove(0)[column].clone()
}

fn mean(summary: &Summary) -> Option<f64> {
    summary.cell("t", "m")["metrics"]["score"]["mean"].as_f64()
}

#[test]
fn a_filter_sees_a_number_by_the_decimal_mark() {
    for (filter, cells, latency) in [
        (".latency_ms = .took", "1;2.451;x", 2451.0),
        (".latency_ms = .took * 2", "1;2.450;x", 4900.0),
        (".latency_ms = .took + 1", "1;0,5;x", 1.5),
        (r#".latency_ms = .took + (.own | gsub(","; ".") | tonumber)"#, "1;2.451;0,5", 2451.5),
        (r#".latency_ms = if .own == "1,2" then .took else 0 end"#, "1;7;1,2", 7.0),
    ] {
        let project = with_csv(&format!("decimal = ','\njq = '{filter}'"), "score;took;own", cells);
        assert_eq!(stored(&project, "latency_ms").as_f64(), Some(latency), "{filter}");
    }
    assert_eq!(mean(&with_csv("jq = '.score = (.score >= 0.5)'", "score", "0,1").build(0)), Some(0.0));
    let moved = with_csv("decimal = ','\njq = '.category = .part'", "score;part", "1;2.450");
    assert_eq!(stored(&moved, "category"), "2.450");
}

#[test]
fn a_number_that_reads_two_ways_blocks_where_it_is_used() {
    for filter in [".latency_ms = .took", ".latency_ms = .took * 2"] {
        let summary = with_csv(&format!("jq = '{filter}'"), "score;took", "1;2.451").build(1);
        assert!(summary.finding("ambiguous-record")["remedy"].as_str().unwrap().contains("decimal"), "{filter}");
    }
    with_csv("jq = '.'", "score;took", "1;2.451").build(0);
}

#[test]
fn a_blank_is_null_among_numbers_and_a_name_elsewhere() {
    let project = with_csv("jq = '.cold = (.got >= 0.5) | .category = .arm'", "score;got;arm", "1;N/A;none");
    assert_eq!((stored(&project, "cold"), stored(&project, "category")), (json!(false), json!("none")));
}

#[test]
fn no_score_rests_on_how_jq_orders_what_is_no_number() {
    let filters =
        [".score |= (. >= 0.5)", ".score |= (. > 0.5 and . <= 1)", ".scores.score = (0.5 < .score) | del(.score)"];
    for source in filters.map(|filter| format!("jq = '{filter}'")) {
        for score in [json!("N/A"), json!("0.3"), json!(true), json!(null)] {
            with_run(&source, json!({"score": score})).build(1).finding("ambiguous-record");
        }
        with_csv(&source, "score;other", "N/A;#REF!").build(1).finding("ambiguous-record");
        assert_eq!(mean(&with_run(&source, json!({"score": 0.7})).build(0)), Some(1.0));
    }
    let summary = with_run("jq = '.score |= (. >= 0.5)'", json!({"score": "N/A"})).build(1);
    let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
    let lines = Vec::from_iter(remedy.split('\'').skip(1).step_by(2).map(|filter| format!("jq = '{filter}'")));
    let projects: [fn(&str) -> Project; 2] =
        [|line| with_csv(line, "score", "N/A"), |line| with_run(line, json!({"score": "N/A"}))];
    for with in projects {
        assert_eq!(with(&lines[0]).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with(&lines[1]).build(0)), Some(0.0));
    }
    for filter in ["select(.http < 400)", r#".status = if .http >= 400 then "error" else "ok" end"#] {
        with_run(&format!("jq = '{filter}'"), json!({"score": 1, "http": "200"})).run(&["build"]).says("tonumber");
    }
}

#[test]
fn such_an_order_stands_where_no_figure_is_made_up_by_it() {
    for (source, more, score) in [
        ("jq = '.score |= (. >= 0.5)'", json!({"status": "error", "score": "N/A"}), 0.0),
        ("jq = '.score |= (. >= 0.5)'\nerrors = 'fail'", json!({"error": "It crashed."}), 0.0),
        (r#"jq = '.score |= (. >= 0.5 and type == "number")'"#, json!({"score": "N/A"}), 0.0),
        (r#"jq = '.status = if .http >= 400 then "error" else "ok" end'"#, json!({"score": 1}), 1.0),
        ("jq = 'select(.retries < 3)'", json!({"score": 1}), 1.0),
        ("jq = '.unread = (.size > 3)'", json!({"score": 1, "size": "large"}), 1.0),
        (r#"jq = '.score = (.day >= "2026-01")'"#, json!({"day": "2026-02"}), 1.0),
    ] {
        assert_eq!(mean(&with_run(source, more).build(0)), Some(score), "{source}");
    }
    let source = "jq = '.score |= if . >= 0.5 then 1 elif . == null then null else 0 end'";
    assert_eq!(with_run(source, json!({"score": null})).build(1).codes(), ["unjudged-run"]);
}

#[test]
fn no_score_rests_on_two_absent_fields_being_equal_or_on_one_value_in_two_types() {
    let (filter, strict) = ("jq = '.score = (.got == .due)'", "jq = '.score = ([.got] == [.due])'");
    for (more, by_type) in
        [(json!({}), 1.0), (json!({"got": "3", "due": 3}), 0.0), (json!({"got": 1, "due": true}), 0.0)]
    {
        assert_eq!(with_run(filter, more.clone()).build(1).codes(), ["ambiguous-record"], "{more}");
        assert_eq!(mean(&with_run(strict, more).build(0)), Some(by_type));
    }
    for (source, more, score) in [
        (filter, json!({"got": "4", "due": 3}), 0.0),
        (filter, json!({"due": 3}), 0.0),
        (filter, json!({"status": "error"}), 0.0),
        ("jq = '.score = (.got != .due)'", json!({"got": 4, "due": 3}), 1.0),
        ("jq = '.score = (.fault == null)'", json!({}), 1.0),
        ("jq = '.score = (.got == true or .got == 1)'", json!({"got": 1}), 1.0),
    ] {
        assert_eq!(mean(&with_run(source, more).build(0)), Some(score), "{source}");
    }
    let late = r#"jq = 'if .http == 429 then .status = "error" end'"#;
    with_run(late, json!({"score": 1, "http": "429"})).run(&["build"]).says("IN(");
}

#[test]
fn no_status_rests_on_0_being_true() {
    for test in [".worked", ".worked and .score", "(.worked | not) | not"] {
        let source = format!(r#"jq = '.status = if {test} then "ok" else "error" end'"#);
        for worked in [json!(0), json!("no")] {
            assert_eq!(with_run(&source, json!({"score": 1, "worked": worked})).build(1).codes(), ["ambiguous-record"]);
        }
        for (worked, score) in [(json!(1), 1.0), (json!(false), 0.0)] {
            assert_eq!(mean(&with_run(&source, json!({"score": 1, "worked": worked})).build(0)), Some(score));
        }
    }
    let answered = r#"jq = '.status = if .output then "ok" else "error" end'"#;
    assert_eq!(mean(&with_run(answered, json!({"score": 1, "output": "no"})).build(0)), Some(1.0));
    assert_eq!(with_run(answered, json!({"score": 0, "output": ""})).build(1).codes(), ["ambiguous-record"]);
    let present = with_run("jq = 'if .used then .tokens = .used end'", json!({"score": 1, "used": 0}));
    assert_eq!(stored(&present, "tokens").as_f64(), Some(0.0));
}

#[test]
fn a_sum_with_an_absent_part_blocks_a_score_and_is_a_caution_on_an_amount() {
    assert_eq!(with_run("jq = '.score = (.a + .b) / 2'", json!({"a": 1})).build(1).codes(), ["ambiguous-record"]);
    let folded = "jq = '.score = reduce . as $it (0; . + ($it.a + $it.b) / 2)'";
    assert_eq!(with_run(folded, json!({"a": 1})).build(1).codes(), ["ambiguous-record"]);
    assert_eq!(mean(&with_run("jq = '.score = (.a + (.b // 0)) / 2'", json!({"a": 1})).build(0)), Some(0.5));
    for (sum, codes) in [
        (".b + .a", &["ambiguous-record"][..]),
        ("(.b // 0) + .a", &[]),
        ("reduce . as $it ({}; .[$it.tool] = .[$it.tool] + $it.a) | .t", &[]),
        ("reduce . as $it ({}; .n = .n + $it.a) | .n", &[]),
    ] {
        let project = with_run(&format!("jq = '.tokens = ({sum})'"), json!({"score": 1, "a": 300}));
        assert_eq!((project.build(0).codes(), stored(&project, "tokens").as_f64()), (codes.to_vec(), Some(300.0)));
    }
}

#[test]
fn each_amount_with_an_absent_part_has_its_caution() {
    let config = plan(&["t"], &["m"], 1, 1) + "[[measures]]\nname = 'steps'\n";
    let source = "jq = '.tokens = .a + .b | .cost_usd = .a + .b | .steps = .a + .b'";
    let summary = Project::with(&config, source, &[run("t", "m", 1, json!({"score": 1, "a": 3}))]).build(0);
    assert_eq!(summary.list("findings").len(), 3);
}

#[test]
fn a_name_in_another_unit_is_doubted_until_a_filter_has_to_do_with_it() {
    let more = || json!({"score": 1, "search_ms": 200, "llm_seconds": 3});
    let parts = "fields = { latency_ms = ['search_ms', 'llm_seconds'] }\n";
    for source in [parts, "fields = { latency_ms = 'llm_seconds' }\njq = '.category = \"c\"'"] {
        assert_eq!(with_run(source, more()).build(0).codes(), ["ambiguous-record"]);
    }
    let converted = with_run(&format!("{parts}jq = '.llm_seconds *= 1000'"), more());
    assert_eq!((converted.build(0).codes(), stored(&converted, "latency_ms").as_f64()), (vec![], Some(3200.0)));
    for (unit, codes) in [("s", &["ambiguous-record"][..]), ("ms", &[])] {
        let measure = format!("[[measures]]\nname = 'search'\nfield = 'search_ms'\nunit = '{unit}'\n");
        let project = Project::with(&(plan(&["t"], &["m"], 1, 1) + &measure), "", &[run("t", "m", 1, more())]);
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_cache_hit_may_be_a_word_and_an_unknown_word_is_a_caution() {
    for (word, cached) in
        [("hit", json!(true)), ("CACHE_HIT", json!(true)), ("miss", json!(false)), ("N/A", json!(null))]
    {
        let project = with_run("", json!({"score": 1, "cached": word}));
        assert_eq!((project.build(0).codes(), stored(&project, "cached")), (vec![], cached), "{word}");
    }
    let project = with_run("", json!({"score": 1, "cached": "disk"}));
    let summary = project.build(0);
    let line = summary.finding("ambiguous-record")["remedy"].as_str().unwrap().split_once(": ").unwrap().1;
    project.append("bench-report.toml", line);
    assert_eq!(stored(&project, "cached"), true);
}

#[test]
fn a_cause_that_reads_two_ways_is_one_finding_with_its_count() {
    let findings = |project: Project| {
        let summary = project.build(1);
        let all = summary.list("findings").iter().filter(|it| it["code"] == "ambiguous-record");
        Vec::from_iter(all.map(|it| it["count"].as_u64().unwrap()))
    };
    for prompts in [2, 150] {
        let late = |tool, prompt| run(tool, "m", prompt, json!({"score": 1, "latency_ms": format!("1,{prompt:03}")}));
        let records = Vec::from_iter((1..=prompts).map(|prompt| late("a", prompt)).chain([late("b", 1)]));
        assert_eq!(findings(Project::with("", "", &records)), [prompts as u64 + 1]);
    }
    let verdict = |other: &str| json!({"type": "pairwise", "model": "m", "prompt_id": "q1", "judge": "j", "a": "a", "b": other, "preferences": "A"});
    let mut records = vec![run("a", "m", 1, json!({"output": "Right", "error": "a warning"}))];
    records.extend(["b", "c"].into_iter().flat_map(|tool| [run(tool, "m", 1, json!({})), verdict(tool)]));
    assert_eq!(findings(Project::with("", "", &records)), [1]);
}

#[test]
fn a_schema_sees_a_number_by_the_decimal_mark() {
    for (most, code) in [(3000, 0), (100, 1)] {
        let project = with_csv("decimal = ','\nschema = 's.json'", "score;latency_ms", "0,5;2.451");
        let properties = json!({"score": {"type": "number"}, "latency_ms": {"maximum": most}});
        project.write("s.json", json!({"properties": properties}).to_string());
        project.build(code);
    }
}

#[test]
fn a_false_flag_is_false_however_it_is_written() {
    for cell in ["False", "0", "no"] {
        let summary = with_csv("", "score;judge_ok", &format!("0;{cell}")).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let line = remedy.split_once("says so: ").unwrap().1.split_once(" If it does not").unwrap().0;
        assert_eq!(with_csv(line, "score;judge_ok", &format!("0;{cell}")).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_csv(line, "score;judge_ok", "1;True").build(0)), Some(1.0));
    }
}

#[test]
fn a_mapping_hides_no_field_that_would_raise_a_doubt() {
    for field in ["cached", "cold", "tokens_approximate"] {
        let source = format!("fields = {{ {field} = 'meta.flag' }}");
        with_run(&source, json!({"score": 1, field: true})).build(1).finding("ambiguous-record");
        with_run(&source, json!({"score": 1, field: false})).build(0);
    }
    let project = with_run("fields = { tool_version = 'meta.version' }", json!({"score": 1, "tool_version": "0.9"}));
    assert_eq!(stored(&project, "tool_version"), "0.9");
}

#[test]
fn a_path_for_errors_that_no_record_has_is_a_doubt() {
    for (path, more) in
        [("problm", json!({"score": 0, "problem": "boom"})), ("meat.why", json!({"score": 0, "meta": {"why": "boom"}}))]
    {
        with_run(&format!("fields = {{ error = '{path}' }}"), more).build(1).finding("ambiguous-record");
    }
    let project = with_run("fields = { error = 'problem' }", json!({"score": 1}));
    project.build(0);
    assert!(project.read("reports/summary.md").contains("the error rate may be too low"));
    project.append("bench-report.toml", "jq = '.[\"problem\"] //= null'");
    assert!(project.build(0).codes().is_empty());
}

#[test]
fn a_call_failed_wherever_it_says_so() {
    for (call, failed) in [
        (json!({"name": "s", "result": {"isError": true}}), Some(1.0)),
        (json!({"name": "s", "result": r#"{"isError": true}"#}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "status": "error"}), Some(1.0)),
        (json!({"name": "s", "result": "refused", "success": false}), Some(1.0)),
        (json!({"name": "s", "result": {"isError": false, "error": "E0502"}, "status": "completed"}), Some(0.0)),
        (json!({"name": "s", "result": null, "is_error": null}), None),
    ] {
        let summary = with_run("", json!({"score": 1, "tool_calls": [call]})).build(0);
        assert_eq!(summary.cell("t", "m")["measures"]["failed_calls"]["mean"].as_f64(), failed, "{call}");
    }
}

#[test]
fn no_error_is_no_error() {
    for word in ["no error", "No errors found.", "NO_ERROR"] {
        let summary = with_run("", json!({"score": 1, "error": word, "judge_error": word})).build(0);
        assert_eq!(mean(&summary), Some(1.0), "{word}");
    }
    for word in ["no response", "no error code, but no reply"] {
        assert_eq!(with_run("", json!({"score": 1, "judge_error": word})).build(1).codes(), ["unjudged-run"], "{word}");
    }
}

#[test]
fn a_formulas_error_passes_to_what_a_filter_makes_of_it() {
    for (filter, cells) in [
        (".score = (.a >= 0.5)", "ok;#DIV/0!;0"),
        (".score = (.a == 1)", "ok;#REF!;0"),
        (".score = (.a >= 0.5 or .b >= 0.5)", "ok;#NUM!;#NUM!"),
    ] {
        let summary = with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(1);
        assert!(summary.finding("invalid-record")["message"].as_str().unwrap().contains('#'), "{filter}");
    }
    with_csv("jq = 'select(.a > 0)'", "score;a", "1;#VALUE!").run(&["build"]).exits(2).says("formula error #VALUE!");
    with_csv("jq = '.score = (.a >= 0.5)'", "a", "#N/A").build(1).finding("unjudged-run");
    for (filter, cells, score) in [
        (".score = (.b >= 0.5)", "ok;#DIV/0!;1", 1.0),
        (".score = (.a >= 0.5)", "error;#DIV/0!;1", 0.0),
        (r##".score = (.a != "#DIV/0!" and .a >= 0.5)"##, "ok;#DIV/0!;1", 0.0),
        (r#".score = ((.a | type) == "number" and .a >= 0.5)"#, "ok;#DIV/0!;1", 0.0),
    ] {
        assert_eq!(mean(&with_csv(&format!("jq = '{filter}'"), "status;a;b", cells).build(0)), Some(score), "{filter}");
    }
}

#[test]
fn a_count_with_a_point_before_three_digits_blocks_or_between_commas_is_a_caution() {
    let with = |source: &str, delimiter: &str, tokens: &str| {
        let project = with_csv(source, "", "");
        project
            .write("r.csv", format!("tool,model,prompt_id,score,tokens\nt,m,q1,1,{tokens}\n").replace(',', delimiter));
        project
    };
    for source in ["", "jq = '.'"] {
        with(source, "\t", "1.500").build(1).finding("ambiguous-record");
    }
    with("jq = '.tokens += 1'", ",", "1.500").build(1).finding("ambiguous-record");
    let project = with("", ",", "812.333");
    project.build(0).finding("ambiguous-record");
    assert_eq!(stored(&project, "tokens"), json!(812.333));
    for (source, text, tokens) in
        [("", "812.000", 812.0), ("decimal = ','", "1.500", 1500.0), ("decimal = '.'", "1.500", 1.5)]
    {
        assert_eq!(stored(&with(source, "\t", text), "tokens").as_f64(), Some(tokens));
    }
}

#[test]
fn a_failed_status_beside_an_answer_may_be_the_judges() {
    for (key, status) in [("judge_error", "error"), ("grader_error", "error"), ("judge_error", "timeout")] {
        let more = json!({"status": status, "output": "Paris", "score": 0, key: "429"});
        let summary = with_run("", more.clone()).build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        let lines = Vec::from_iter(remedy.split('\'').skip(1).step_by(2).map(|filter| format!("jq = '{filter}'")));
        let judges = format!("{}\nfields = {{ judge_error = '{key}' }}", lines[0]);
        assert_eq!(with_run(&judges, more.clone()).build(1).codes(), ["unjudged-run"]);
        assert_eq!(mean(&with_run(&lines[1], more).build(0)), Some(0.0));
    }
    for (key, value) in [("error", "It crashed."), ("error_message", "It crashed."), ("output", "")] {
        let mut more = json!({"status": "error", "output": "Par", "judge_error": "Nothing to judge."});
        more[key] = json!(value);
        assert_eq!(mean(&with_run("", more).build(0)), Some(0.0));
    }
}

#[test]
fn a_filter_that_loses_a_failure_without_naming_it_blocks() {
    let kept = "{tool, model, prompt_id, score}";
    for (filter, codes) in
        [(kept.to_owned(), &["ambiguous-record"][..]), (format!("del(.status, .error, .judge_error) | {kept}"), &[])]
    {
        for failure in [
            json!({"score": 1, "status": "timeout"}),
            json!({"score": 1, "error": "429"}),
            json!({"score": 1, "judge_error": "429"}),
        ] {
            assert_eq!(with_run(&format!("jq = '{filter}'"), failure).build(codes.len() as i32).codes(), codes);
        }
    }
    assert!(
        with_run(&format!("jq = '{kept}'"), json!({"score": 1, "status": "ok", "error": null}))
            .build(0)
            .codes()
            .is_empty()
    );
}

#[test]
fn the_remedy_for_a_percentage_passes_other_scores_on() {
    let summary = with_run("", json!({"score": "80%"})).build(1);
    let remedy = summary.finding("invalid-record")["remedy"].as_str().unwrap();
    let line = &remedy[remedy.find("jq = ").unwrap()..];
    for (more, score) in
        [(json!({"score": "80%"}), 0.8), (json!({"score": 0.5}), 0.5), (json!({"status": "timeout"}), 0.0)]
    {
        assert_eq!(mean(&with_run(line, more).build(0)), Some(score));
    }
}

#[test]
fn cents_and_microseconds_are_doubted_by_their_names() {
    for (ours, theirs, doubts) in [
        ("cost_usd", "cost_cents", 1),
        ("latency_ms", "took_us", 1),
        ("latency_ms", "took_ms_min", 0),
        ("cost_usd", "price_usd", 0),
    ] {
        let summary = with_run(&format!("fields = {{ {ours} = '{theirs}' }}"), json!({"score": 1, theirs: 2})).build(0);
        assert_eq!(summary.codes().len(), doubts, "{theirs}");
    }
}

#[test]
fn halves_are_shares_beside_a_tool_that_gets_whole_points() {
    for (other, codes) in [(7.0, &["ambiguous-record"][..]), (7.5, &[])] {
        let both = |n: usize| {
            [("a", if n == 1 { 0.5 } else { 1.0 }), ("b", other)]
                .map(|(tool, score)| run(tool, "m", n, json!({"score": score})))
        };
        let config = plan(&["a", "b"], &["m"], 4, 1) + "[[metrics]]\nname = 'score'\nmax = 10\n";
        assert_eq!(Project::with(&config, "", &Vec::from_iter((1..=4).flat_map(both))).build(0).codes(), codes);
    }
}

#[test]
fn a_default_model_does_not_hide_the_one_that_a_record_names() {
    for (own, codes) in [("other", &["ambiguous-record"][..]), ("vendor/m", &[])] {
        let records = [run("t", "m", 1, json!({"score": 1, "llm": "m"})), run("t", own, 2, json!({"score": 1}))];
        let source = "fields = { model = 'llm' }\nset = { model = 'm' }";
        assert_eq!(Project::with(&plan(&["t"], &["m"], 2, 1), source, &records).build(0).codes(), codes);
    }
}

#[test]
fn a_version_in_the_path_is_held_against_the_records() {
    for (folder, codes) in
        [("0.9", &["ambiguous-record"][..]), ("0", &["ambiguous-record"]), ("v1.0", &[]), ("v1", &[])]
    {
        let project = Project::new();
        project
            .write_lines(&format!("{folder}/r.jsonl"), &[run("t", "m", 1, json!({"score": 1, "tool_version": "1.0"}))]);
        project.write("bench-report.toml", plan(&["t"], &["m"], 1, 1) + "[[sources]]\npath = '{tool_version}/r.jsonl'");
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_part_that_only_the_other_source_adds_is_a_caution() {
    for (sent, codes) in [(json!(900), &["ambiguous-record"][..]), (json!(null), &[])] {
        let first = [run("a", "m", 1, json!({"score": 1, "sent": 900, "got": 9}))];
        let project = Project::with(&plan(&["a", "b"], &["m"], 1, 1), "fields = { tokens = ['sent', 'got'] }", &first);
        project.write_lines("b.jsonl", &[run("b", "m", 1, json!({"score": 1, "sent": sent, "got": 9}))]);
        project.append("bench-report.toml", "\n[[sources]]\npath = 'b.jsonl'\nfields = { tokens = 'got' }\n");
        assert_eq!(project.build(0).codes(), codes);
    }
}

#[test]
fn a_part_cannot_be_added_twice() {
    with_run("fields = { tokens = ['sent', 'sent'] }", json!({"sent": 9})).run(&["build"]).exits(2).says("twice");
}

#[test]
fn a_tag_that_a_table_spells_as_two_numbers_blocks() {
    for (second, code) in [("1.0", 1), ("1.10", 0)] {
        let project = Project::new();
        project
            .write("bench-report.toml", plan(&["t"], &["m"], 2, 1) + "tags = ['level']\n[[sources]]\npath = 'r.csv'");
        project.write("r.csv", format!("tool,model,prompt_id,score,level\nt,m,q1,1,1\nt,m,q2,0,{second}\n"));
        assert_eq!(project.build(code).codes().contains(&"similar-ids"), code == 1);
    }
}
