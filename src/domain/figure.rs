//! The figures that a README may ask for, and the tables that it may lay them out in.

use std::str::FromStr;

use crate::error::Fatal;
use crate::text::suggest;

/// Places after the point.
const MOST_DIGITS: usize = 10;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Figure {
    /// The headline metric.
    Score,
    Difference,
    Rank,
    Passed,
    /// The chance that any of `k` tries passes, or `every` one. With no `k` it is the number of repeats.
    Pass {
        every: bool,
        k: Option<u32>,
    },
    WinRate,
    /// A metric, or a measure with its statistic. Only the records may tell which.
    Named(String),
}

impl Figure {
    pub const WORDS: [&str; 7] = ["score", "difference", "rank", "passed", "pass@k", "pass^k", "win_rate"];
}

impl FromStr for Figure {
    type Err = Fatal;

    fn from_str(name: &str) -> Result<Self, Fatal> {
        let pass = |every: bool, k: &str| match k.parse() {
            Ok(k @ 1..) => Ok(Self::Pass { every, k: Some(k) }),
            _ if k.eq_ignore_ascii_case("k") => Ok(Self::Pass { every, k: None }),
            _ => Err(Fatal::new(
                format!("`{name}` has no number of tries"),
                "Give one from 1, as in `pass@3`, or `k` for the number of repeats.",
            )),
        };
        match (name, name.split_at_checked("pass@".len())) {
            ("score", _) => Ok(Self::Score),
            ("difference", _) => Ok(Self::Difference),
            ("rank", _) => Ok(Self::Rank),
            ("passed", _) => Ok(Self::Passed),
            ("win_rate", _) => Ok(Self::WinRate),
            ("", _) => Err(Fatal::new("a figure has no name", suggest(name, Self::WORDS))),
            (_, Some(("pass@", k))) => pass(false, k),
            (_, Some(("pass^", k))) => pass(true, k),
            _ => Ok(Self::Named(name.to_owned())),
        }
    }
}

/// A figure, and how it is written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PrintedFigure {
    pub figure: Figure,
    pub label: Option<String>,
    pub digits: Option<usize>,
    pub percent: bool,
    /// The tag for each of whose values it is shown, in place of once for all the prompts.
    pub by: Option<String>,
}

impl PrintedFigure {
    pub fn of(figure: Figure, percent: bool) -> Self {
        Self { figure, label: None, digits: None, percent, by: None }
    }

    pub fn digits(written: &str) -> Result<usize, Fatal> {
        written.parse().ok().filter(|&digits| digits <= MOST_DIGITS).ok_or_else(|| {
            let remedy = format!("Give the places after the point, from 0 to {MOST_DIGITS}.");
            Fatal::new(format!("`digits` cannot be {written}"), remedy)
        })
    }
}

/// One of the config's `[[tables]]`.
#[derive(Debug, Clone)]
pub struct TableLayout {
    pub id: String,
    pub columns: Vec<PrintedFigure>,
    pub sort: Option<Sort>,
    pub percent: bool,
    /// The tag for each of whose values the headline gets a further column.
    pub by: Option<String>,
    /// Its line in the config.
    pub line: u64,
}

#[derive(Debug, Clone)]
pub struct Sort {
    pub figure: Figure,
    pub descending: bool,
}
