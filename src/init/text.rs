//! The config, as text.

use super::frozen::{Entry, Frozen, MOST_SUGGESTED};
use super::mapping::Mapping;
use super::prompts::{PROMPTS_FILE, is_bare};
use crate::domain::{Prompt, Timeouts};
use crate::secret;
use crate::text::words_of_name;

const TABLE: &str = "
# A table for a README, between <!-- bench-report:table results --> and <!-- /bench-report:table -->.
# List the README under `[publish]`, as `files = [\"README.md\"]`.
[[tables]]
id = \"results\"";

const WIDTH: usize = 100;
const CONFIRM: &str = "delete this line to confirm";

pub fn config(name: &str, mapping: &Mapping, plan: Option<&Frozen>) -> String {
    let mut lines =
        vec![format!("name = {}", string(name)), "# methodology = \"METHODOLOGY.md\"  # needed to publish".to_owned()];
    for doubt in mapping.doubts.iter().chain(plan.iter().flat_map(|plan| &plan.doubts)) {
        lines.push(comment(doubt));
    }
    if let Some(plan) = plan {
        lines.extend(exclusions(plan));
        lines.extend(
            ["", "# Every run that should exist. A run that is missing from the results blocks the build.", "[plan]"]
                .map(String::from),
        );
        let lists = [("tools", &plan.tools), ("models", &plan.models)];
        lines.extend(
            lists.into_iter().filter(|(_, all)| !all.is_empty()).map(|(key, all)| array(key, all.iter().map(entry))),
        );
        if plan.has_many_prompts() {
            lines.push(format!("prompts = {}", string(PROMPTS_FILE)));
        } else if !plan.prompts.is_empty() {
            lines.push(prompts(&plan.prompts));
        }
        lines.push(format!("repeats = {}", plan.repeats));
        match &plan.baseline {
            Some(baseline) => lines.push(format!("baseline = {}", string(baseline))),
            None if plan.tools.len() > 1 => {
                lines.push(format!("# baseline = {}  # what the others are compared with", string(&plan.tools[0].id)))
            }
            None => {}
        }
        if !plan.tags.is_empty() {
            lines.push(array("tags", plan.tags.iter().map(|tag| string(tag))));
        }
        let is_planned = |pair: &&[String; 2]| pair.iter().all(|id| plan.tools.iter().any(|tool| tool.id == *id));
        let pairs = Vec::from_iter(mapping.pairs.iter().filter(is_planned));
        if !pairs.is_empty() {
            lines.push(array("pairwise", pairs.iter().map(|[a, b]| format!("[{}, {}]", string(a), string(b)))));
        }
        lines.extend(mapping.timeout_ms.map(|limit| format!("timeout_ms = {limit}")));
        if plan.timeouts == Timeouts::KeepScore {
            lines.push("timeouts = \"keep-score\"".to_owned());
        } else if mapping.scores_timeouts {
            lines.push("# timeouts = \"keep-score\"".to_owned());
        }
        lines.extend(plan.averaging().map(|(key, tag)| format!("\n[statistics]\n{key} = {}", string(tag))));
        lines.extend(waivers(plan));
    } else if !mapping.tags.is_empty() {
        lines.push(format!("\n[plan]\n{}", array("tags", mapping.tags.iter().map(|tag| string(tag)))));
    }
    for (name, min, max) in &mapping.scales {
        lines.push(format!("\n[[metrics]]\nname = {}\nmin = {min:?}\nmax = {max:?}", string(name)));
        if mapping.maybe_lower.contains(name) {
            lines.push("# better = \"lower\"".to_owned());
        }
    }
    for (name, path) in &mapping.measures {
        let field = if name == path { String::new() } else { format!("\nfield = {}", string(path)) };
        lines.push(format!("\n[[measures]]\nname = {}{field}", string(name)));
        // As for `tokens`, or a run that failed early would look cheap.
        lines.extend(counts_tokens(name).then(|| "unit = \"tokens\"\nover = \"answers\"".to_owned()));
    }
    lines.push(TABLE.to_owned());
    // The sources come last, so that a line added at the end is theirs.
    lines.extend(mapping.verdicts.iter().flat_map(|verdicts| sources(verdicts, None)));
    lines.extend(sources(mapping, plan));
    lines.join("\n") + "\n"
}

fn counts_tokens(name: &str) -> bool {
    const RATES: [&str; 6] = ["per", "rate", "s", "sec", "second", "ms"];
    name.contains("token") && !words_of_name(name).any(|word| RATES.iter().any(|it| word == it.as_bytes()))
}

/// With a blank line above it.
pub fn comment(doubt: &str) -> String {
    let doubt = secret::mask(doubt);
    format!("\n{}", fill("# ", ["CHECK:"].into_iter().chain(words(&doubt)).map(String::from)).join("\n"))
}

/// Whether the comments in `config` hold `text`, wherever their lines break.
pub fn has_comment(config: &str, text: &str) -> bool {
    let comments = config.lines().filter_map(|line| line.trim_start().strip_prefix('#'));
    Vec::from_iter(comments.flat_map(words)).join(" ").contains(&Vec::from_iter(words(&secret::mask(text))).join(" "))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty())
}

fn sources(mapping: &Mapping, plan: Option<&Frozen>) -> Vec<String> {
    let guesses = mapping.unconfirmed.iter().chain(plan.iter().flat_map(|plan| &plan.unconfirmed));
    let mut guesses: Vec<String> = guesses.map(|guess| string(&secret::mask(guess))).collect();
    let mut lines = Vec::new();
    for path in &mapping.paths {
        lines.push(format!("\n[[sources]]\npath = {}", string(path)));
        if !guesses.is_empty() {
            lines.push(format!("unconfirmed = [{}]  # {CONFIRM}", std::mem::take(&mut guesses).join(", ")));
        }
        lines.extend(
            mapping
                .keys
                .iter()
                .map(|(key, value)| format!("{key} = {}", value.as_str().map_or_else(|| value.to_string(), string))),
        );
        if !mapping.jq.is_empty() {
            let filter = mapping.jq.join("\n| ");
            let literal = !filter.contains("'''") && !filter.contains(|c: char| c.is_control() && c != '\n');
            lines.push(if literal { format!("jq = '''\n{filter}\n'''") } else { format!("jq = {}", string(&filter)) });
        }
        let paths = |parts: &[String]| match parts {
            [path] => string(path),
            _ => format!("[{}]", Vec::from_iter(parts.iter().map(|part| string(part))).join(", ")),
        };
        let fields = mapping.fields.iter().map(|(ours, parts)| (ours.as_str(), paths(parts)));
        lines.extend(table(fields).map(|table| format!("fields = {table}  # ours = yours")));
        let set = mapping.set.iter().map(|(field, value)| (field.name(), string(value)));
        lines.extend(table(set).map(|table| format!("set = {table}")));
    }
    lines
}

/// One line, to be uncommented by someone who can vouch for its reasons.
fn exclusions(plan: &Frozen) -> Option<String> {
    let exclusion = |(tool, model, why): &(String, String, &str)| {
        format!("{{ tool = {}, model = {}, reason = {} }}", string(tool), string(model), string(why))
    };
    let prompt = |id: &String| {
        format!("{{ prompt = {}, reason = \"Not every run of it had a score when the plan was frozen.\" }}", string(id))
    };
    let cells = plan.sparse.iter().take(MOST_SUGGESTED).map(exclusion);
    let entries: Vec<String> = cells.chain(plan.unscored.iter().map(prompt)).collect();
    (!entries.is_empty()).then(|| format!("\n# exclusions = [{}]", entries.join(", ")))
}

fn waivers(plan: &Frozen) -> impl Iterator<Item = String> {
    let reason = format!("Only the first {} count.", crate::text::count(plan.repeats, "repeat"));
    let waiver = move |before: u32| {
        format!("\n[[waivers]]\ncode = \"unplanned-run\"\nrepeat = {}\nreason = {}", before + 1, string(&reason))
    };
    (plan.repeats..plan.last_repeat).take(MOST_SUGGESTED).map(waiver)
}

/// On one line, whatever it holds. TOML's basic strings are JSON's, but for one more escape.
pub fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn table<'a>(entries: impl Iterator<Item = (&'a str, String)>) -> Option<String> {
    let key = |key: &str| toml_edit::Key::new(key).to_string();
    let entries: Vec<String> = entries.map(|(name, value)| format!("{} = {value}", key(name))).collect();
    (!entries.is_empty()).then(|| format!("{{ {} }}", entries.join(", ")))
}

pub fn entry(Entry { id, repeats }: &Entry) -> String {
    repeats.map_or_else(|| string(id), |repeats| format!("{{ id = {}, repeats = {repeats} }}", string(id)))
}

pub fn prompt(prompt: &Prompt) -> String {
    let parts = [("id", &*prompt.id)].into_iter().chain(prompt.tags.iter());
    let parts = parts.chain(prompt.text.as_deref().map(|text| ("text", text))).map(|(key, value)| (key, string(value)));
    table(parts).filter(|_| !is_bare(prompt)).unwrap_or_else(|| string(&prompt.id))
}

pub fn prompts(prompts: &[Prompt]) -> String {
    if prompts.iter().all(is_bare) {
        return array("prompts", prompts.iter().map(prompt));
    }
    format!("prompts = [\n  {},\n]", Vec::from_iter(prompts.iter().map(prompt)).join(",\n  "))
}

pub fn array(key: &str, items: impl Iterator<Item = String>) -> String {
    let quoted: Vec<String> = items.collect();
    match format!("{key} = [{}]", quoted.join(", ")) {
        line if line.len() <= WIDTH => line,
        _ => format!("{key} = [\n{}\n]", fill("  ", quoted.into_iter().map(|id| id + ",")).join("\n")),
    }
}

fn fill(start: &str, words: impl Iterator<Item = String>) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in words {
        match lines.last_mut().filter(|line| line.len() + word.len() < WIDTH) {
            Some(line) => *line += &format!(" {word}"),
            None => lines.push(format!("{start}{word}")),
        }
    }
    lines
}
