//! Packets for a judge, and the way back through their key.

use serde_json::{Value, json};

use crate::support::{Project, merged, plan, run};

const PROMPTS: usize = 12;

/// `kestrel` gives a good answer to the first nine prompts, and `osprey` to the last six.
fn unjudged() -> Project {
    let mut records = Vec::new();
    for prompt in 1..=PROMPTS {
        let answer = |good: bool, second: u8| json!({"prompt_text": format!("Question {prompt}?"), "output": if good { "A good answer." } else { "A poor answer." }, "started_at": format!("2026-03-01T10:00:0{second}Z")});
        let mut kestrel = run("kestrel", "m", prompt, answer(prompt <= 9, 1));
        kestrel["evidence"] = json!([{"id": "K-1", "source_url": "https://a.test/1", "title": "One", "snapshot_version": "v9", "text": "Only here."}]);
        let mut osprey = run("osprey", "m", prompt, answer(prompt > 6, 2));
        osprey["evidence"] = json!([{"url": "https://a.test/2", "title": "Two", "rank": 1}]);
        records.extend([kestrel, osprey]);
    }
    let config = format!(
        "{}baseline = 'osprey'\npairwise = true\n[[metrics]]\nname = 'overall'\nmax = 4\ndescription = 'Is it good?'",
        plan(&["kestrel", "osprey"], &["m"], PROMPTS, 1)
    );
    Project::with(&config, "", &records)
}

fn packets(project: &Project, options: &[&str]) -> Vec<Value> {
    project.run(&[&["blind", "--out", "judging"], options].concat()).exits(0);
    let text = project.read("judging/packets/runs.jsonl") + &project.read("judging/packets/pairs.jsonl");
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// A scripted judge, who sees nothing but the packet.
fn reply(packet: &Value) -> Value {
    let score = |side: &str| if packet[side]["output"].as_str().unwrap().contains("good") { 4 } else { 1 };
    let verdict = match packet["kind"] == "run" {
        true => json!({"scores": {"overall": {"score": score("answer")}}}),
        false => {
            json!({"preferences": {"overall": {"preference": (["B", "tie", "A"][(i32::signum(score("A") - score("B")) + 1) as usize])}}})
        }
    };
    json!({"packet_id": packet["packet_id"], "reply": format!("My view:\n```json\n{verdict}\n```")})
}

fn judge(project: &Project, file: &str, packets: &[Value]) {
    project.write_lines(&format!("replies/{file}.jsonl"), &Vec::from_iter(packets.iter().map(reply)));
    if !project.read("bench-report.toml").contains("replies") {
        project.append(
            "bench-report.toml",
            "[[sources]]\npath = 'replies'\nkey = 'judging/key.json'\nset = { judge = 'script' }\n",
        );
    }
}

#[test]
fn the_round_trip_gives_the_scripted_preferences() {
    for (options, count) in [(&["--seed", "1"][..], 36), (&["--seed", "2", "--both-orders"], 48)] {
        let project = unjudged();
        let packets = packets(&project, options);
        assert_eq!(packets.len(), count);
        judge(&project, "all", &packets);
        let summary = project.build(0);
        let (pairwise, mean) =
            (&summary.list("pairwise")[0], |tool| summary.cell(tool, "m")["metrics"]["overall"]["mean"].clone());
        assert_eq!(
            json!([pairwise["a"]["tool"], pairwise["wins"], pairwise["losses"], pairwise["ties"]]),
            json!(["kestrel", 6, 3, 3])
        );
        assert_eq!(json!([mean("kestrel"), mean("osprey")]), json!([3.25, 2.5]));
    }
}

#[test]
fn nothing_in_a_packet_tells_the_lanes_apart() {
    let project = unjudged();
    let packets = packets(&project, &["--seed", "1"]);
    let text = json!(packets).to_string();
    for telling in ["kestrel", "osprey", "runs.jsonl", "snapshot", "K-1", "rank", "Only here", "10:00:01"] {
        assert!(!text.contains(telling), "{telling}");
    }
    for packet in &packets[..24] {
        assert_eq!(Vec::from_iter(packet["answer"]["evidence"][0].as_object().unwrap().keys()), ["source", "title"]);
        assert_eq!(
            json!([packet["retrieved_at"], packet["rubric"]["metrics"][0]["description"]]),
            json!(["2026-03-01T10:00:02Z", "Is it good?"])
        );
    }
    assert_eq!(packets[24..].iter().filter(|pair| pair["A"]["evidence"][0]["title"] == "One").count(), PROMPTS / 2);
    assert!(!packets[..24].is_sorted_by_key(|packet| packet["prompt"].as_str().map(str::len)));
    assert_eq!(self::packets(&project, &["--seed", "1"]), packets);
    assert_ne!(self::packets(&project, &["--seed", "2"])[0]["packet_id"], packets[0]["packet_id"]);
}

#[test]
fn an_answer_that_names_its_lane_is_pointed_out() {
    let project = unjudged();
    assert!(!project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0).stderr.contains("lane-revealed"));
    project.write("runs.jsonl", project.read("runs.jsonl").replacen("A good answer.", "Kestrel found this.", 1));
    project
        .run(&["blind", "--out", "judging", "--seed", "1"])
        .exits(0)
        .says("warning[lane-revealed]")
        .says("runs.jsonl:1");
}

#[test]
fn an_answer_that_quotes_an_id_of_its_lane_alone_is_pointed_out() {
    for (output, own, rival, reveals) in [
        ("See trend_8841.", "trend_8841", json!({"url": "https://a.test/2"}), true),
        ("See trend_8841.", "trend_8841", json!({"id": "W2741"}), true),
        ("As of 2026-08-31.1, yes.", "trend_8841", json!({"id": "trend_17"}), true),
        ("See trend_8841.", "trend_8841", json!({"id": "trend_17"}), false),
        ("See the paper.", "trend_8841", json!({"url": "https://a.test/2"}), false),
        ("It has 1 author.", "1", json!({"url": "https://a.test/2"}), false),
        ("Yes, doc_7 is.", "doc_7", json!({"url": "https://a.test/2"}), false),
    ] {
        let first = json!({"output": output, "snapshot_version": "2026-08-31.1", "evidence": [{"id": own}], "prompt_text": "Is doc_7 new?"});
        let records =
            [run("kestrel", "m", 1, first), run("osprey", "m", 1, json!({"output": "No.", "evidence": [rival]}))];
        let config =
            format!("{}pairwise = true\n[[metrics]]\nname = 'overall'", plan(&["kestrel", "osprey"], &["m"], 1, 1));
        let ran = Project::with(&config, "", &records).run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
        assert_eq!(ran.stderr.contains("lane-revealed"), reveals, "{output} {records:?}");
    }
}

#[test]
fn a_changed_answer_is_stale_until_it_is_judged_again() {
    let project = unjudged();
    judge(&project, "first", &packets(&project, &["--seed", "1"]));
    assert!(packets(&project, &["--seed", "1", "--unjudged"]).is_empty());
    project.write("runs.jsonl", project.read("runs.jsonl").replacen("A good answer.", "Now a poor one.", 1));
    let stale = project.build(1);
    assert_eq!(
        (stale.codes(), &stale.cell("kestrel", "m")["runs"]["unjudged"]),
        (vec!["unjudged-run", "missing-verdict", "stale-judgment"], &json!(1))
    );

    let again = packets(&project, &["--seed", "1", "--unjudged"]);
    assert_eq!(again.len(), 2);
    judge(&project, "second", &again);
    let summary = project.build(0);
    assert_eq!(
        json!([summary.cell("kestrel", "m")["metrics"]["overall"]["mean"], summary.list("pairwise")[0]["wins"]]),
        json!([3.0, 5])
    );
}

#[test]
fn an_unreadable_reply_is_asked_for_again_and_an_unknown_id_is_refused() {
    let project = unjudged();
    let all = packets(&project, &["--seed", "1"]);
    judge(&project, "first", &all[..35]);
    project.write_lines(
        "replies/cut.jsonl",
        &[json!({"packet_id": all[35]["packet_id"], "reply": "{\"preferences\": {"})],
    );
    let again = packets(&project, &["--seed", "1", "--unjudged"]);
    assert_eq!(again, all[35..]);
    judge(&project, "second", &again);
    project.build(0);
    project.write_lines("replies/odd.jsonl", &[json!({"packet_id": "p000", "reply": "{}"})]);
    project.run(&["build"]).exits(1).says("its `packet_id` is not in the key");
}

#[test]
fn someone_elses_file_is_not_replaced_by_packets() {
    let project = unjudged();
    project.write("judging/key.json", "{\"mine\": true}");
    project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(2).says("not written by `blind`");
    assert_eq!(project.read("judging/key.json"), "{\"mine\": true}");
}

#[test]
fn a_changed_rubric_or_prompt_makes_replies_stale() {
    for (file, from, to, again) in [
        ("bench-report.toml", "Is it good?", "Is it short?", 36),
        ("bench-report.toml", "[[metrics]]", "[judge]\ninstructions = 'Be harsh.'\n[[metrics]]", 36),
        ("runs.jsonl", "Question 1?", "Another question?", 3),
    ] {
        let project = unjudged();
        judge(&project, "first", &packets(&project, &["--seed", "1"]));
        project.edit(file, from, to);
        assert_eq!(project.build(1).finding("stale-judgment")["severity"], "error");
        let packets = packets(&project, &["--seed", "1", "--unjudged"]);
        assert_eq!(packets.len(), again);
        judge(&project, "second", &packets);
        project.build(0);
    }
}

#[test]
fn a_missing_key_or_packet_id_is_named() {
    let project = unjudged();
    judge(&project, "all", &packets(&project, &["--seed", "1"]));
    project.edit("replies/all.jsonl", "packet_id", "custom_id");
    project.run(&["build"]).exits(1).says("fields = { packet_id = \"custom_id\" }");
    project.append("bench-report.toml", "fields = { packet_id = 'custom_id' }\n");
    project.build(0);
    project.edit("bench-report.toml", "key.json", "lost.json");
    project.run(&["build"]).exits(1).says("lost.json, does not exist");
}

#[test]
fn evidence_that_names_its_lane_is_pointed_out() {
    let project = unjudged();
    project.edit("runs.jsonl", "\"One\"", "\"Kestrel result\"");
    project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0).says("the evidence gives its lane away");
}

/// Each reply to the packets of `unjudged`, changed with its place and the next packet at hand.
fn with_replies(change: impl Fn(usize, &mut Value, &Value)) -> Project {
    let project = unjudged();
    let packets = packets(&project, &["--seed", "1"]);
    judge(&project, "all", &packets);
    let mut replies = Vec::from_iter(packets.iter().map(reply));
    replies.iter_mut().enumerate().for_each(|(at, reply)| change(at, reply, &packets[(at + 1) % packets.len()]));
    project.write_lines("replies/all.jsonl", &replies);
    project
}

#[test]
fn a_reply_that_contradicts_the_key_blocks_until_the_source_chooses() {
    let echo = |reply: &mut Value, id: Value| {
        reply["reply"] = json!(reply["reply"].as_str().unwrap().replacen('{', &format!("{{\"packet_id\": {id}, "), 1));
    };
    let shifted = with_replies(|_, reply, next| echo(reply, next["packet_id"].clone()));
    let in_one_order = with_replies(|_, reply, _| (reply["a"], reply["b"]) = (json!("kestrel"), json!("osprey")));
    for project in [shifted, in_one_order] {
        let summary = project.build(1);
        let remedy = summary.finding("ambiguous-record")["remedy"].as_str().unwrap();
        project.append("bench-report.toml", remedy.split_once("source: ").unwrap().1);
        project.build(0);
    }
    with_replies(|_, reply, _| echo(reply, reply["packet_id"].clone())).build(0);
}

#[test]
fn a_reply_from_the_model_under_test_is_a_caution_unless_its_ids_came_from_the_key() {
    for (prompt, is_its_own) in [(json!(null), true), (json!("q1"), false)] {
        let project = with_replies(|_, reply, _| {
            reply["model"] = json!("m");
            reply.as_object_mut().unwrap().extend(prompt.is_string().then(|| ("prompt_id".to_owned(), prompt.clone())));
        });
        assert_eq!(project.build(0).codes().contains(&"self-judging"), is_its_own);
    }
}

#[test]
fn a_judge_whose_replies_name_two_models_is_a_caution() {
    for (key, last, is_changed) in [("model", "small", true), ("judge_model", "small", true), ("model", "large", false)]
    {
        let project = with_replies(|at, reply, _| reply[key] = json!(if at < 30 { "large" } else { last }));
        assert_eq!(project.build(0).codes().contains(&"judge-changed"), is_changed);
    }
}

#[test]
fn what_one_lane_wrote_under_another_name_and_the_judge_never_saw_gets_a_caution() {
    let cited = serde_json::json!(["https://a.test/1"]);
    for (output, evidence, said) in [("answer", "evidence", 1), ("output", "citations", 1), ("output", "evidence", 0)] {
        // One answer under the right name does not vouch for the others.
        let named = [
            ("a", 1, "output", "evidence"),
            ("a", 2, "output", "evidence"),
            ("b", 1, output, evidence),
            ("b", 2, "output", "evidence"),
        ];
        let records = named.map(|(tool, prompt, output, evidence)| {
            let mut more = if prompt == 1 {
                json!({"output": "", output: "Four", "evidence": []})
            } else {
                json!({output: "Four"})
            };
            more[evidence] = cited.clone();
            crate::support::run(tool, "m", prompt, more)
        });
        let config = crate::support::plan(&["a", "b"], &["m"], 2, 1) + "[[metrics]]\nname = 'right'\n";
        let project = Project::with(&config, "", &records);
        project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
        let reply = |packet: &str| {
            let packet: serde_json::Value = serde_json::from_str(packet).unwrap();
            serde_json::json!({"packet_id": packet["packet_id"], "scores": {"right": 1}})
        };
        project.write_lines(
            "replies.jsonl",
            &Vec::from_iter(project.read("judging/packets/runs.jsonl").lines().map(reply)),
        );
        project.append("bench-report.toml", "\n[[sources]]\npath = 'replies.jsonl'\nkey = 'judging/key.json'\n");
        project.build(0);
        assert_eq!(
            project.read("reports/summary.md").matches("judge was shown no").count(),
            said,
            "{output} {evidence}"
        );
    }
}

#[test]
fn a_reply_may_be_saved_with_its_packet_but_not_with_another() {
    let text = |tool: &str, n: usize| format!("A good answer to question {n}, as long as {}.", tool.len());
    let answer = |tool, n| run(tool, "m", n, json!({"prompt_text": format!("Question {n}?"), "output": text(tool, n)}));
    let config = plan(&["kestrel", "osprey"], &["m"], 2, 1) + "pairwise = true\n[[metrics]]\nname = 'overall'\nmax = 4";
    type Saved = fn(&Value, &Value) -> Value;
    let cases: [(Saved, Option<&str>); 4] = [
        (|own, _| own.clone(), None),
        (|_, next| json!({"answer": next["answer"], "A": next["A"]}), Some("stale-judgment")),
        (|_, next| next.get("answer").map_or(json!({}), |it| json!({"output": it["output"]})), Some("stale-judgment")),
        (|_, _| json!({"swapped": true}), Some("ambiguous-record")),
    ];
    for (saved, code) in cases {
        let project =
            Project::with(&config, "", &[1, 2].map(|n| ["kestrel", "osprey"].map(|it| answer(it, n))).concat());
        let packets = packets(&project, &["--seed", "1"]);
        judge(&project, "all", &packets);
        let replies =
            packets.iter().zip(packets.iter().cycle().skip(1)).map(|(own, next)| merged(saved(own, next), reply(own)));
        project.write_lines("replies/all.jsonl", &Vec::from_iter(replies));
        let summary = project.build(i32::from(code == Some("stale-judgment")));
        let told = summary.codes().into_iter().find(|it| ["stale-judgment", "ambiguous-record"].contains(it));
        assert_eq!(told, code);
    }
}

#[test]
fn a_lane_whose_answers_or_evidence_the_judge_never_saw_is_a_caution() {
    let cited = json!([{"url": "https://a.test/1"}]);
    for (other, told) in [
        (json!({"output": "Fine.", "own": {"hits": cited}}), "no `evidence`, though the runs have `own.hits`"),
        (json!({"said": "Fine."}), "shown nothing"),
    ] {
        let asked = |tool, more| run(tool, "m", 1, merged(json!({"prompt_text": "Why?"}), more));
        let records = [asked("kestrel", json!({"output": "Good.", "evidence": cited})), asked("osprey", other)];
        let config = plan(&["kestrel", "osprey"], &["m"], 1, 1) + "[[metrics]]\nname = 'overall'\nmax = 4";
        let project = Project::with(&config, "", &records);
        project.run(&["blind", "--out", "judging", "--seed", "1"]).exits(0);
        let id = |line: &str| serde_json::from_str::<Value>(line).unwrap()["packet_id"].clone();
        let packets = project.read("judging/packets/runs.jsonl");
        judge(&project, "all", &[]);
        let replies = packets.lines().map(|line| json!({"packet_id": id(line), "scores": {"overall": 2}}));
        project.write_lines("replies/all.jsonl", &Vec::from_iter(replies));
        project.run(&["build"]).exits(0).says(told);
    }
}

#[test]
fn the_summary_says_that_the_packets_had_no_question() {
    for (source, told) in [("", false), ("jq = 'del(.prompt_text)'\n", true)] {
        let project = unjudged();
        project.append("bench-report.toml", source);
        judge(&project, "all", &packets(&project, &["--seed", "1"]));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("did not show it the question"), told);
    }
}

#[test]
fn the_summary_says_that_the_judge_could_tell_the_lanes() {
    for (answers, told) in [(1, false), (5, true)] {
        let project = unjudged();
        let named = project.read("runs.jsonl").replacen("A good answer.", "Kestrel has a good answer.", answers);
        project.write("runs.jsonl", named);
        judge(&project, "all", &packets(&project, &["--seed", "1"]));
        project.build(0);
        assert_eq!(project.read("reports/summary.md").contains("gives its lane away"), told);
        project.write("runs.jsonl", project.read("runs.jsonl").replace("Kestrel has", "Here is"));
        judge(&project, "again", &packets(&project, &["--seed", "1", "--unjudged"]));
        project.build(0);
        assert!(!project.read("reports/summary.md").contains("gives its lane away"));
    }
}
