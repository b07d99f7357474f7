//! What the gate noticed: a code, a severity, a place and a remedy.
//!
//! A [`Notice`] is one occurrence. A [`Collector`] applies waivers to each, and groups them into
//! [`Finding`]s that a person can read.

mod code;
mod collector;
mod runs;
mod waiver;

use std::borrow::Cow;
use std::fmt;

use serde::Serialize;

pub use code::{Code, Severity};
pub use collector::Collector;
pub use runs::PlanSize;
pub use waiver::{Waiver, WaiverUse, how_to_waive};

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Place {
    pub path: String,
    pub line: Option<u64>,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            Some(line) => write!(f, "{}:{line}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

/// The part of the plan that a notice is about, as far as it is known.
#[derive(Debug, Clone, Default)]
pub struct Scope<'a> {
    pub tool: Option<Cow<'a, str>>,
    pub model: Option<Cow<'a, str>>,
    pub prompt: Option<Cow<'a, str>>,
    pub repeat: Option<u32>,
}

impl<'a> Scope<'a> {
    pub fn new(tool: Option<&'a str>, model: Option<&'a str>, prompt: Option<&'a str>, repeat: Option<u32>) -> Self {
        Self { tool: tool.map(Cow::from), model: model.map(Cow::from), prompt: prompt.map(Cow::from), repeat }
    }

    pub fn cell(tool: &'a str, model: &'a str) -> Self {
        Self::new(Some(tool), Some(model), None, None)
    }

    pub fn into_owned(self) -> Scope<'static> {
        let [tool, model, prompt] = [self.tool, self.model, self.prompt].map(|id| id.map(|id| id.into_owned().into()));
        Scope { tool, model, prompt, repeat: self.repeat }
    }
}

#[derive(Debug, Clone)]
pub struct Notice<'a> {
    pub code: Code,
    pub severity: Severity,
    /// What is wrong, without the run's ids, so that like notices group.
    pub cause: Cow<'a, str>,
    pub remedy: Cow<'a, str>,
    pub scope: Scope<'a>,
    pub path: Option<Cow<'a, str>>,
    pub line: Option<u64>,
    /// What differs between like notices, such as the other record's place. Shown when few.
    pub detail: Option<String>,
    /// Whether it is the very difference that the benchmark is about, and so no caveat to a claim.
    pub by_design: bool,
    pub part: Option<Part>,
}

/// What in a record a notice is about, where a rule must know.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Part {
    /// Its scores or preferences.
    Marks,
    /// When its run started or ended.
    RunTime,
    /// When it was judged.
    JudgeTime,
    /// The field of this name, on which only amounts rest.
    Usage(&'static str),
    /// The prompts of the grid's subset in this place, where it matters only to a claim about them. It is never stored.
    Subset(usize),
    /// Which runs count. It is never stored.
    Counted,
    /// The win rate between the grid's cells in these places. It is never stored.
    WinRate([usize; 2]),
    /// Likewise, the ratio of their latencies.
    LatencyRatio([usize; 2]),
}

impl Part {
    pub const LATENCY: Self = Self::Usage("latency_ms");
    pub const CACHED: Self = Self::Usage("cached");
    const USAGE: [&str; 9] = [
        "latency_ms",
        "tokens",
        "raw_tokens",
        "serialization_ms",
        "billed_tokens",
        "cost_usd",
        "cached",
        "cold",
        "tokens_approximate",
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Marks => "marks",
            Self::RunTime => "run-time",
            Self::JudgeTime => "judge-time",
            Self::Usage(field) => field,
            Self::Subset(_) => "subset",
            Self::Counted => "counted",
            Self::WinRate(_) | Self::LatencyRatio(_) => "pair",
        }
    }

    pub fn parse(text: &str) -> Option<Self> {
        [Self::Marks, Self::RunTime, Self::JudgeTime]
            .into_iter()
            .chain(Self::USAGE.map(Self::Usage))
            .find(|part| part.as_str() == text)
    }
}

impl<'a> Notice<'a> {
    pub fn new(code: Code, cause: impl Into<Cow<'a, str>>) -> Self {
        Self {
            code,
            severity: code.severity(),
            cause: cause.into(),
            remedy: code.remedy().into(),
            scope: Scope::default(),
            path: None,
            line: None,
            detail: None,
            by_design: false,
            part: None,
        }
    }

    pub fn remedy(mut self, remedy: impl Into<Cow<'a, str>>) -> Self {
        self.remedy = remedy.into();
        self
    }

    pub fn severity(mut self, severity: Severity) -> Self {
        self.severity = severity;
        self
    }

    pub fn about(mut self, scope: Scope<'a>) -> Self {
        self.scope = scope;
        self
    }

    pub fn at(mut self, path: impl Into<Cow<'a, str>>, line: Option<u64>) -> Self {
        self.path = Some(path.into());
        self.line = line;
        self
    }

    pub fn part(mut self, part: Part) -> Self {
        self.part = Some(part);
        self
    }

    pub fn detail(mut self, detail: String) -> Self {
        self.detail = Some(detail);
        self
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct Finding {
    pub code: Code,
    pub severity: Severity,
    pub message: String,
    pub remedy: String,
    /// The first place.
    pub path: Option<String>,
    pub line: Option<u64>,
    /// How many occurrences this finding stands for.
    pub count: u64,
    /// The first few places, when there are several.
    pub places: Vec<Place>,
    /// The waiver's reason. A waived finding is a warning.
    pub waived: Option<String>,
    /// The cells whose figures it bears on.
    #[serde(skip)]
    pub cells: Vec<Cells>,
    #[serde(skip)]
    pub part: Option<Part>,
}

/// With no tool or no model, it means them all.
#[derive(Debug, Clone)]
pub struct Cells {
    pub tool: Option<String>,
    pub model: Option<String>,
}

impl Finding {
    pub fn blocks(&self) -> bool {
        self.severity == Severity::Error
    }

    pub fn place(&self) -> Option<Place> {
        self.path.clone().map(|path| Place { path, line: self.line })
    }
}
