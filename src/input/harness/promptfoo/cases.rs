//! Works out which test case and repeat each row is, since promptfoo numbers the two together.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use crate::input::harness::names;
use crate::input::harness::values::{hash, plain, whole};
use crate::json::Json;

/// How many of the config's cases are worked out.
const MOST: usize = 100_000;

#[derive(Clone)]
pub struct TestCase {
    description: Option<String>,
    /// Its variables, as text.
    pub vars: String,
}

impl TestCase {
    fn new(test: &Json<'_>, vars: &[(&str, &Json<'_>)]) -> Self {
        let sorted: BTreeMap<&str, String> = vars.iter().map(|(key, value)| (*key, plain(value))).collect();
        let vars: Vec<String> = sorted.iter().map(|(key, value)| format!("{key}={value}")).collect();
        let description = test.at("description").as_str().map(str::trim).filter(|text| !text.is_empty());
        Self { description: description.map(String::from), vars: vars.join(", ") }
    }

    pub fn of(row: &Json<'_>) -> Self {
        let vars = row.at("testCase.vars").or(row.at("vars")).entries();
        Self::new(row.at("testCase"), &vars.iter().map(|(key, value)| (&**key, value)).collect::<Vec<_>>())
    }
}

pub struct Cases {
    pub all: Vec<TestCase>,
    /// For each `testIdx`: its case and its repeat.
    pub places: BTreeMap<usize, (usize, u32)>,
    pub repeats: u32,
}

impl Cases {
    /// `stated` is the number of repeats, if the file gives it.
    pub fn of(rows: &[Json<'_>], stated: Option<usize>) -> Self {
        let mut tests: BTreeMap<usize, &Json<'_>> = BTreeMap::new();
        for row in rows {
            tests.entry(whole(row.at("testIdx")).unwrap_or(0)).or_insert(row);
        }
        let mut cases = Self { all: Vec::new(), places: BTreeMap::new(), repeats: 1 };
        let mut met: HashMap<String, usize> = HashMap::default();
        let mut known: HashMap<(String, usize), usize> = HashMap::default();
        let mut copies: HashMap<(String, usize), usize> = HashMap::default();
        for (test, row) in tests {
            let case = TestCase::of(row);
            let key = match row.at("repeatGroupId").as_str() {
                Some(group) => group.to_owned(),
                None => format!("{:?}{}{}", case.description, case.vars, row.at("testCase.assert").to_text()),
            };
            let before = *met.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
            // More rows alike than there are repeats are a test that was written twice.
            let (copy, repeat) = match (whole(row.at("repeatIndex")), stated) {
                (Some(repeat), _) => {
                    (*copies.entry((key.clone(), repeat)).and_modify(|it| *it += 1).or_insert(0), repeat)
                }
                (None, Some(repeats)) => (before / repeats, before % repeats),
                (None, None) => (0, before),
            };
            let index = *known.entry((key, copy)).or_insert(cases.all.len());
            if index == cases.all.len() {
                cases.all.push(case);
            }
            let repeat = u32::try_from(repeat).unwrap_or(u32::MAX).saturating_add(1);
            cases.places.insert(test, (index, repeat));
            cases.repeats = cases.repeats.max(repeat);
        }
        cases.repeats = cases.repeats.max(stated.map_or(1, |repeats| repeats.try_into().unwrap_or(u32::MAX)));
        cases
    }

    /// Adds the cases of `planned` that have no row.
    pub fn complete(&mut self, planned: Vec<TestCase>) {
        let lacking = planned.len().saturating_sub(self.all.len());
        let seen: HashSet<_> = self.all.iter().map(|case| (case.description.clone(), case.vars.clone())).collect();
        let unseen: Vec<TestCase> =
            planned.into_iter().filter(|case| !seen.contains(&(case.description.clone(), case.vars.clone()))).collect();
        // Variables that are loaded from files differ from the config's, and tests run in order.
        self.all.extend(unseen[unseen.len().saturating_sub(lacking)..].iter().cloned());
    }

    /// Each case's id and a hash of its question. The id is its description if that is unique, else its variables.
    pub fn prompts(&self) -> Vec<(String, Option<u64>)> {
        let mut uses: HashMap<&Option<String>, usize> = HashMap::default();
        self.all.iter().for_each(|case| *uses.entry(&case.description).or_default() += 1);
        let mut taken: HashMap<String, usize> = HashMap::default();
        let prompt = |case: &TestCase| {
            let name = match &case.description {
                Some(description) if uses[&case.description] == 1 => description.clone(),
                Some(description) => format!("{description}: {}", case.vars),
                None if case.vars.is_empty() => "test".to_owned(),
                None => case.vars.clone(),
            };
            let name = names::short(&names::without_paths(&name));
            let folded = name.to_lowercase().split_whitespace().collect();
            let id = match *taken.entry(folded).and_modify(|count| *count += 1).or_insert(1) {
                1 => name,
                number => format!("{name} #{number}"),
            };
            (id, Some(hash(&case.vars)))
        };
        self.all.iter().map(prompt).collect()
    }
}

pub fn has_copies(cases: &[TestCase]) -> bool {
    HashSet::from_iter(cases.iter().map(|case| (&case.description, &case.vars))).len() < cases.len()
}

/// The tests that the config lists. A scenario gives each of its tests with each of its configs.
fn tests<'a>(config: &Json<'a>) -> Vec<Json<'a>> {
    let is_listed = |test: &&Json<'a>| !test.entries().is_empty() && test.get("path").is_none();
    let mut tests: Vec<Json<'a>> = config.at("tests").items().iter().filter(is_listed).cloned().collect();
    for scenario in config.at("scenarios").items() {
        for data in scenario.at("config").items().iter().filter(is_listed) {
            let merged = |test: &Json<'a>| {
                let vars = Json::Object([data.at("vars").entries(), test.at("vars").entries()].concat());
                Json::Object([data.entries(), test.entries(), &[("vars".into(), vars)]].concat())
            };
            let room = MOST.saturating_sub(tests.len());
            tests.extend(scenario.at("tests").items().iter().filter(is_listed).take(room).map(merged));
        }
    }
    tests
}

/// The cases that the config asks for, as far as it lists them. A list of texts gives a case for each.
pub fn planned(config: &Json<'_>) -> Vec<TestCase> {
    let mut cases = Vec::new();
    for test in &tests(config) {
        let option = test.at("options.disableVarExpansion").or(config.at("defaultTest.options.disableVarExpansion"));
        let given = config.at("defaultTest.vars").entries().iter().chain(test.at("vars").entries());
        let vars: BTreeMap<&str, &Json<'_>> = given.map(|(key, value)| (&**key, value)).collect();
        let mut combinations: Vec<Vec<(&str, &Json<'_>)>> = vec![Vec::new()];
        for (key, value) in vars {
            let expands =
                option.as_bool() != Some(true) && value.items().first().is_some_and(|first| first.as_str().is_some());
            let values = if expands { value.items() } else { std::slice::from_ref(value) };
            let longer = combinations
                .iter()
                .flat_map(|start| values.iter().map(move |value| [&start[..], &[(key, value)]].concat()));
            combinations = longer.take(MOST.saturating_sub(cases.len())).collect();
        }
        cases.extend(combinations.iter().map(|vars| TestCase::new(test, vars)));
    }
    cases
}
