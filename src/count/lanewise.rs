//! What a judge's records say of the judging, where it is one thing for one tool and another for the next.

use std::collections::{BTreeMap, BTreeSet};

use crate::json::{Json, scalar};
use crate::secret::excerpt;
use crate::text::{has_words, loose};

/// A key with one of these is about the judging, wherever it stands.
pub const OF_JUDGING: [&str; 3] = ["judge", "grader", "rubric"];
/// So is one with any of these, in a judge's own record.
pub const IN_A_JUDGMENT: [&str; 6] = ["model", "prompt", "template", "scale", "temperature", "truncated"];
/// Such a key ends in one of these, or in one of the above, if it holds a setting and not a result.
const ENDINGS: [&str; 6] = ["version", "hash", "sha", "id", "name", "file"];
/// With fewer records, a tool may have one value by chance.
const FEW: usize = 3;

/// By key, then by the model under test and the tool.
#[derive(Default)]
pub struct Lanewise(BTreeMap<(String, String), BTreeMap<String, Constant>>);

struct Constant {
    /// `None` once it has varied.
    value: Option<String>,
    records: usize,
}

impl Lanewise {
    /// `extra` is the unread fields of a record whose scores count.
    pub fn note(&mut self, extra: &Json<'_>, is_a_judgment: bool, [tool, model]: [&str; 2]) {
        let is_of_judging = |key: &str| {
            let ending = String::from_iter(loose(key).chars().filter(|c| c.is_alphabetic()));
            OF_JUDGING.iter().chain(IN_A_JUDGMENT.iter().filter(|_| is_a_judgment)).any(|word| has_words(key, word))
                && OF_JUDGING.iter().chain(&IN_A_JUDGMENT).chain(&ENDINGS).any(|word| ending.ends_with(word))
                // A judgment may repeat these from its run.
                && !["model_id", "model_name", "prompt_template"].contains(&key)
                && !["system", "agent", "tool", "run", "batch", "job", "output"].iter().any(|word| has_words(key, word))
        };
        for (outer, value) in extra.entries() {
            let inner = value.entries().iter().map(|(key, it)| (format!("{outer}.{key}"), it));
            for (key, value) in inner.chain([(outer.to_string(), value)]).filter(|(key, _)| is_of_judging(key)) {
                let Some(value) = scalar::id(value) else { continue };
                let lanes = self.0.entry((key, model.to_owned())).or_default();
                let held = lanes
                    .entry(tool.to_owned())
                    .or_insert_with(|| Constant { value: Some(value.to_string()), records: 0 });
                held.records += 1;
                held.value.take_if(|first| *first != value);
            }
        }
    }

    /// The keys that differ, each with its values. One that names its tool is a label.
    pub fn differing(self) -> BTreeMap<String, BTreeSet<String>> {
        let of_key = |((key, _), lanes): ((String, String), BTreeMap<String, Constant>)| {
            let constant = |(tool, held): (String, Constant)| {
                held.value.filter(|value| held.records >= FEW && !has_words(value, &tool))
            };
            let values: BTreeSet<String> = lanes.into_iter().map(constant).collect::<Option<_>>()?;
            (values.len() > 1).then(|| (excerpt(&key, 60), values.iter().map(|value| excerpt(value, 40)).collect()))
        };
        self.0.into_iter().filter_map(of_key).collect()
    }
}
