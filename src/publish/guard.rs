//! Finds comparisons that were written by hand. It knows English words, and no grammar.

use std::ops::Range;

use super::prose::{Passage, Prose};
use super::vocabulary::{ACHIEVES, COMPARATIVES, NOT_RESULTS, Number, RANKS, Vocabulary, among, numbers};
use super::wider;

/// These need two tools.
const BETWEEN: &str = "wins won loses lost ahead trails leads superior inferior best worst par preferred prefers ties";
const DEGREES: &str = "more less most least higher lower highest lowest best improves improved boosts reduces cuts";

pub struct Hit {
    pub what: &'static str,
    pub text: String,
    pub at: Range<usize>,
}

impl Vocabulary {
    fn judge(&self, sentence: &str) -> Option<&'static str> {
        self.judge_named(sentence).or_else(|| self.is_wide.then(|| wider::judge(self, sentence))?)
    }

    /// `guard_blocks` fails on what this finds of tools, so it must not come to find more.
    fn judge_named(&self, sentence: &str) -> Option<&'static str> {
        let (tools, words) = self.split(sentence);
        if tools == 0 || sentence.trim_end().ends_with('?') {
            return None;
        }
        let has = |list: &str| words.iter().any(|word| among(list, word));
        let numbers: Vec<Number> = numbers(&words).collect();
        let graded =
            |at: usize| among(DEGREES, &words[at]) && words[at + 1..].iter().take(2).any(|word| self.is_measure(word));
        let amount = numbers.iter().any(|number| matches!(number, Number::Factor | Number::Share));
        let as_good = words.windows(3).any(|w| w[0] == "as" && w[2] == "as" && among("good fast accurate", &w[1]))
            && !has("possible");
        if has(RANKS)
            || as_good
            || words.windows(2).any(|w| among("twice times", &w[0]) && w[1] == "as")
            || (0..words.len()).any(graded)
            || (has(COMPARATIVES) && (tools > 1 || amount || has("than")))
            || (tools > 1 && has(BETWEEN))
        {
            return Some("sets a tool against others");
        }
        let measured = words.iter().any(|word| self.is_measure(word));
        let is_score = |number: &Number| match number {
            Number::Share => measured || has(ACHIEVES) || tools > 1 || words.len() <= 3,
            Number::Decimal => measured || has(ACHIEVES) || (words.len() == 2 && sentence.contains(':')),
            Number::Measured => measured || has(ACHIEVES) || tools > 1,
            Number::Whole => has("scores scored"),
            Number::Factor => false,
        };
        numbers.iter().any(is_score).then_some("gives a tool a score")
    }

    /// Whether a row has a figure that belongs to a tool, named in that row or at the head of the column.
    fn row_scores(&self, header: &[Passage], row: &[Passage]) -> bool {
        let cells: Vec<(usize, Vec<String>)> = row.iter().map(|cell| self.split(&cell.text)).collect();
        let names_tool = cells.iter().any(|(tools, words)| *tools > 0 && words.len() <= 5);
        cells.iter().zip(header).skip(1).any(|((tools, words), head)| {
            let (head_tools, head) = self.split(&head.text);
            let labels = || head.iter().chain(&cells[0].1);
            let is_figure = |number: Number| number != Number::Whole || labels().any(|word| self.is_measure(word));
            (names_tool || head_tools > 0 || (self.is_wide && wider::heads_results(&head)))
                && *tools == 0
                && !labels().any(|word| among(NOT_RESULTS, word))
                && numbers(&words[..words.len().min(2)]).any(is_figure)
        })
    }
}

/// `allowed` says whether a comment allows any line of a range.
pub fn search(prose: &Prose, vocabulary: &Vocabulary, allowed: &dyn Fn(&Range<usize>) -> bool) -> Vec<Hit> {
    let mut hits = Vec::new();
    let cells = prose.tables.iter().flatten().flatten();
    for Passage { text, at } in prose.sentences.iter().chain(cells).filter(|passage| !allowed(&passage.at)) {
        hits.extend(vocabulary.judge(text).map(|what| Hit { what, text: text.clone(), at: at.clone() }));
    }
    for Passage { text, at } in prose.images.iter().filter(|image| vocabulary.is_wide && !allowed(&image.at)) {
        let what = "is a badge that gives a result";
        hits.extend(wider::badge(vocabulary, text).map(|text| Hit { what, text, at: at.clone() }));
    }
    let span = |row: &[Passage]| {
        let mut filled = row.iter().filter(|cell| !cell.text.is_empty());
        filled.next().map(|first| first.at.start..filled.next_back().unwrap_or(first).at.end).unwrap_or_default()
    };
    for (header, rows) in prose.tables.iter().filter_map(|table| table.split_first()) {
        let row = rows.iter().find(|row| !allowed(&span(row)) && vocabulary.row_scores(header, row));
        hits.extend(row.filter(|_| !allowed(&span(header))).map(|row| Hit {
            what: "is in a table that gives a tool a score",
            text: row.iter().map(|cell| cell.text.trim()).collect::<Vec<_>>().join(" | "),
            at: span(row),
        }));
    }
    hits.sort_by_key(|hit| hit.at.start);
    hits
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hits(text: &str) -> usize {
        let mut vocabulary = Vocabulary::default();
        for (tool, name) in [(0, "docs-mcp"), (1, "Pagewren"), (2, "baseline")] {
            vocabulary.add_tool(tool, name);
        }
        search(&crate::publish::prose::read(text, &[]), &vocabulary, &|_| false).len()
    }

    #[test]
    fn comparisons_and_scores_are_found() {
        for text in [
            "Our server beats the baseline.",
            "**Docs MCP** is 3x\nfaster.",
            "`docs-mcp` is more accurate than anything else.",
            "Pagewren is twice as accurate.",
            "Pagewren trails docs-mcp.",
            "docs-mcp answers 82% of the questions.",
            "docs-mcp scored 0.82.",
            "- Pagewren: 0.61",
            "<p align=\"center\"><b>docs-mcp</b> uses fewer tokens than the rest</p>",
            "| Tool | Result |\n| - | - |\n| docs-mcp | **0.82** |\n| Pagewren | 0.61 |",
            "| | docs-mcp | Pagewren |\n| - | - | - |\n| Tokens | 900 | 1200 |",
            "<table><tr><th>Tool</th><th>Hits</th></tr><tr><td>Pagewren</td><td>61%</td></tr></table>",
        ] {
            assert_eq!(hits(text), 1, "{text}");
        }
    }

    #[test]
    fn ordinary_text_is_left_alone() {
        for text in [
            "Install docs-mcp 1.4.0, which needs Python 3.11.",
            "We will compare docs-mcp with Pagewren.",
            "Is docs-mcp better than Pagewren?",
            "docs-mcp is a server. Caching is faster than fetching.",
            "docs-mcp is written in 100% safe Rust.",
            "docs-mcp aims to be as fast as possible.",
            "pagewren-cli is faster than typing.",
            "```\ndocs-mcp beats Pagewren\n```",
            "<!-- docs-mcp beats Pagewren -->",
            "| Tool | Version |\n| - | - |\n| docs-mcp | 1.4 |",
        ] {
            assert_eq!(hits(text), 0, "{text}");
        }
    }
}
