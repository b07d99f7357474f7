//! A rule's `assert`.

use std::sync::OnceLock;

use super::report::Report;
use crate::domain::{Over, Rule};
use crate::error::{Fatal, Result};
use crate::finding::{Code, Notice};
use crate::input::Location;
use crate::input::mapping::cells::Cells;
use crate::input::mapping::formulas::run_filter;
use crate::json::Json;
use crate::json::jq::{Failure, Jq, Order};

pub struct Filter {
    pub over: Over,
    jq: Jq,
    cause: String,
    /// Why it was stopped. It would take as long on every other record.
    runaway: OnceLock<String>,
}

impl Filter {
    pub fn all_of(rule: &Rule) -> Result<Vec<Self>> {
        let filters = rule.assert.iter().map(|assert| {
            let jq = Jq::compile(&assert.jq).map_err(|cause| Fatal::new(cause, "Correct the rule's `assert`."))?;
            Ok(Self { over: assert.over, jq, cause: assert.cause(), runaway: OnceLock::new() })
        });
        filters.collect()
    }

    /// Only `true` passes: a filter that gives nothing, or a count of 0, has shown nothing.
    pub fn check(&self, raw: &Json<'_>, cells: Cells<'_>, at: Location<'_>, report: Report<'_>) {
        let (mut results, mut wrong) = (0, None);
        let mut weigh = |result: Json<'_>| {
            results += 1;
            if result.as_bool() != Some(true) {
                wrong.get_or_insert_with(|| result.into_owned());
            }
        };
        let ran = match self.runaway.get() {
            Some(cause) => Err(Failure::Raised(cause.clone())),
            None => match cells.for_filter(&self.jq, raw) {
                (_, Some(doubt)) => Err(Failure::Raised(format!("{}, so the source needs `decimal`", doubt.cause))),
                (readings, None) => {
                    run_filter(cells, &self.jq, raw, &readings, (at.path, at.line), &Order::default(), &mut weigh)
                }
            },
        };
        let detail = match (ran, wrong) {
            (Err(Failure::Raised(cause)), _) => Some(cause),
            (Err(Failure::Limit(cause)), _) => Some(self.runaway.get_or_init(|| cause).clone()),
            (Ok(()), Some(Json::Bool(_))) => None,
            (Ok(()), Some(other)) => Some(format!("the filter gives {}, not true", other.describe())),
            (Ok(()), None) if results == 0 => Some("the filter gives nothing, not true".to_owned()),
            (Ok(()), None) => return,
        };
        report(Notice { detail, ..Notice::new(Code::FailedAssertion, self.cause.clone()) });
    }
}
