//! Tells an output that another release only drew differently from one whose figures are wrong.
//!
//! Its bytes cannot be made again, so the figures that it shows are looked up in what this release makes.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use regex::Regex;
use serde_json::Value;

use crate::build::{OutputFile, Stability, has_mark, possible_names};
use crate::container::read_text;
use crate::domain::{Benchmark, Slice};
use crate::gate::Report;
use crate::render::json::{self, EDITION};
use crate::render::sheets::Layout;
use crate::render::{claims, edition_mark, markdown, summary};
use crate::secret::excerpt;

/// Keys of `summary.json` that hold wording, or a p-value and what is worked out from it. A release may correct these.
const CORRECTABLE: [&str; 7] = ["edition", "findings", "disclosures", "explanation", "p", "p_adjusted", "outlook"];
/// The headers under which reports show a p-value.
const P_COLUMNS: [&str; 2] = ["p", "Adjusted p"];

static TAG: LazyLock<Regex> = LazyLock::new(|| Regex::new("<[^>]*>").expect("a fixed pattern"));
static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("[−+]?[0-9]+([,.][0-9]+)*(%| ms| s)?|better|worse|not established").expect("a fixed pattern")
});

/// Whether the outputs in `folder` may be another edition's. `summary.json`, a chart or the page shows that they are not.
pub fn may_be_earlier(folder: &Path) -> bool {
    #[derive(serde::Deserialize)]
    struct Summary {
        edition: u32,
    }
    let summary =
        read_text(&folder.join("summary.json")).ok().and_then(|text| serde_json::from_str::<Summary>(&text).ok());
    let mark = edition_mark();
    let is_marked = |name: &String| has_mark(&folder.join(name), &mark);
    summary.map_or_else(|| !possible_names(folder).iter().any(is_marked), |summary| summary.edition != EDITION)
}

/// Without the words that only make a claim's or a note's scope plainer.
pub fn as_released(sentence: &str) -> String {
    sentence.replace(claims::TESTED, ", ").replace(Benchmark::BEFORE_EXCLUSIONS, "")
}

/// All that this release shows of the data.
pub struct Current<'a> {
    report: &'a Report,
    /// What each tool and model is called.
    names: BTreeSet<&'a str>,
    /// By the names that it mentions: the figures of each statement, in order.
    statements: HashMap<Vec<&'a str>, Vec<Vec<String>>>,
    /// By its words without the figures: each sentence that describes an image.
    descriptions: HashMap<String, HashSet<String>>,
    quotations: HashSet<String>,
    simulated: bool,
    /// `summary.md` in the layout of the `summary` block, which a leaderboard's also had.
    pub summary: String,
}

impl<'a> Current<'a> {
    pub fn new(report: &'a Report, outputs: &[OutputFile]) -> Self {
        let (plan, simulated) = (report.plan(), report.benchmark.simulated);
        let names = plan.tools.iter().map(|tool| tool.label()).chain(plan.models.iter().map(|model| model.label()));
        let mut current = Self {
            report,
            names: names.collect(),
            statements: HashMap::default(),
            descriptions: HashMap::default(),
            quotations: HashSet::default(),
            simulated,
            summary: markdown::file(&summary::page_in(report, Layout::Block)),
        };
        // A leaderboard's rows named the tool too, as those of the `summary` block do.
        let block = markdown::fragment(&summary::tables(report, &Slice::All, Layout::Block));
        let drawings = outputs.iter().filter(|output| output.stability == Stability::Drawing);
        for text in drawings.map(|output| String::from_utf8_lossy(&output.bytes)).chain([block.into()]) {
            for statement in statements(&text) {
                let (names, figures) = current.read(&statement.text);
                current.statements.entry(names).or_default().push(figures);
            }
            for sentence in text.lines().flat_map(description) {
                current.descriptions.entry(wording(sentence)).or_default().insert(sentence.to_owned());
            }
            strings(&page_data(&text), &mut |text| _ = current.quotations.insert(text.to_owned()));
        }
        current
    }

    /// The first value of an earlier `summary.json` that neither `now` nor the tables that it points to still give.
    pub fn correction(&self, then: &str, now: &str) -> Option<String> {
        let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_default();
        let (then, now) = (parse(then), parse(now));
        match (then.get("left_out"), now.get("left_out")) {
            (None, Some(_)) => changed(&then, &parse(&json::unabridged(self.report))),
            _ => changed(&then, &now),
        }
    }

    /// Whether the data still gives every figure in a report, a page, a chart or an image's description.
    pub fn backs(&self, text: &str) -> bool {
        let is_backed = |statement: Statement| {
            let (names, figures) = self.read(&statement.text);
            let ours = self.statements.get(&names).map_or(&[][..], Vec::as_slice);
            match statement.in_order {
                _ if names.is_empty() => true,
                true => ours.iter().any(|ours| is_subsequence(&figures, ours)),
                false => figures.iter().all(|figure| ours.iter().any(|ours| ours.contains(figure))),
            }
        };
        let mut quotes_the_records = true;
        strings(&page_data(text)["texts"], &mut |text| quotes_the_records &= self.quotations.contains(text));
        // Where the wording has not changed, neither may the figures' places.
        let is_as_worded =
            |sentence: &str| self.descriptions.get(&wording(sentence)).is_none_or(|ours| ours.contains(sentence));
        quotes_the_records
            && (!self.simulated || text.contains("Simulated data"))
            && text.lines().flat_map(description).all(is_as_worded)
            && statements(text).into_iter().all(is_backed)
    }

    fn read(&self, statement: &str) -> (Vec<&'a str>, Vec<String>) {
        let names = self.names.iter().copied().filter(|name| statement.contains(name));
        (names.collect(), FIGURE.find_iter(statement).map(|figure| figure.as_str().to_owned()).collect())
    }
}

/// The path of the first value that differs, and how. Keys that `now` adds are no change.
fn changed(then: &Value, now: &Value) -> Option<String> {
    match (then, now) {
        (Value::Object(then), Value::Object(now)) => {
            let mut held = then.iter().filter(|(key, _)| !CORRECTABLE.contains(&key.as_str()));
            held.find_map(|(key, then)| match now.get(key) {
                Some(now) => Some(format!(".{key}{}", changed(then, now)?)),
                None => Some(format!(".{key} is gone")),
            })
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            (0..).zip(then).zip(now).find_map(|((index, then), now)| Some(format!("[{index}]{}", changed(then, now)?)))
        }
        _ if then == now => None,
        (Value::String(then), Value::String(now)) if *then == as_released(now) => None,
        _ => Some(format!(" was {}, and is {}", excerpt(&then.to_string(), 60), excerpt(&now.to_string(), 60))),
    }
}

/// Words that give figures about some tools and models.
struct Statement {
    text: String,
    /// True for a table's row and a claim. A chart may show the same figures in any order.
    in_order: bool,
}

/// The table rows, supported claims, chart marks and image descriptions in Markdown, HTML or SVG that we wrote.
fn statements(document: &str) -> Vec<Statement> {
    let plain = |markup: &str| TAG.replace_all(markup, " ").trim().to_owned();
    let (mut all, mut header, mut mark, mut depth) = (Vec::new(), None::<Vec<String>>, String::new(), 0);
    for line in document.lines().map(str::trim_start) {
        let cells: Option<Vec<String>> = match line {
            _ if line.starts_with("| ") => Some(line.split(" | ").map(|cell| plain(cell.trim_matches('|'))).collect()),
            _ if line.starts_with("<thead>") => Some(line.split("</th>").map(plain).collect()),
            _ if line.starts_with("<tr>") => Some(line.split("</td>").map(plain).collect()),
            _ => None,
        };
        match (cells, &header) {
            (Some(cells), None) => header = Some(cells),
            (Some(cells), Some(header)) => {
                let kept = cells.into_iter().zip(header).filter(|(_, title)| !P_COLUMNS.contains(&title.as_str()));
                all.push(Statement { text: Vec::from_iter(kept.map(|(cell, _)| cell)).join(" | "), in_order: true });
            }
            (None, _) if line != "<tbody>" => header = None,
            (None, _) => {}
        }
        if line.contains(" is **supported**.") || line.contains(" is <strong>supported</strong>.") {
            all.push(Statement { text: plain(line), in_order: true });
        }
        all.extend(description(line).map(|text| Statement { text: text.to_owned(), in_order: false }));
        depth += usize::from(line.starts_with("<g>") || line.starts_with("<g "));
        if depth > 0 {
            // Where a name is cut depends on the layout, and its tooltip has it whole.
            if !(line.starts_with("<text") && line.contains('…')) {
                mark.extend([&plain(line), " | "]);
            }
            depth -= usize::from(line == "</g>");
            if depth == 0 {
                all.push(Statement { text: std::mem::take(&mut mark), in_order: false });
            }
        }
    }
    all
}

/// The sentences with which a line describes an image.
fn description(line: &str) -> impl Iterator<Item = &str> {
    let line = line.trim_start();
    let in_svg = || Some(line.strip_prefix("<svg")?.split_once("aria-label=")?.1.trim_end_matches(['"', '>']));
    let in_markdown = || Some(line.strip_prefix("![")?.rsplit_once("](")?.0);
    in_svg().or_else(in_markdown).into_iter().flat_map(|text| text.trim_matches(['"', '.']).split(". "))
}

fn wording(sentence: &str) -> String {
    FIGURE.replace_all(sentence, "").into_owned()
}

/// The records that a page holds for its script. Null for any other document.
fn page_data(document: &str) -> Value {
    let script = document.split_once(r#"<script type="application/json" id="data">"#);
    script.and_then(|(_, rest)| serde_json::from_str(rest.split_once("</script>")?.0).ok()).unwrap_or_default()
}

fn strings(value: &Value, visit: &mut dyn FnMut(&str)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter().for_each(|item| strings(item, visit)),
        Value::Object(entries) => entries.values().for_each(|item| strings(item, visit)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

fn is_subsequence(part: &[String], whole: &[String]) -> bool {
    let mut rest = whole.iter();
    part.iter().all(|figure| rest.any(|other| other == figure))
}
