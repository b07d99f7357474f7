//! The config, as text.

use super::frozen::Frozen;
use super::mapping::Mapping;
use super::prompts::{PROMPTS_FILE, is_bare};
use crate::domain::Prompt;
use crate::secret;

const WIDTH: usize = 100;
const MOST_SUGGESTED: usize = 50;

pub fn config(name: &str, mapping: &Mapping, plan: Option<&Frozen>) -> String {
    let mut lines =
        vec![format!("name = {}", string(name)), "# methodology = \"METHODOLOGY.md\"  # needed to publish".to_owned()];
    for doubt in mapping.doubts.iter().chain(plan.iter().flat_map(|plan| &plan.doubts)) {
        lines.push(String::new());
        let doubt = secret::mask(doubt);
        let words = doubt.split(|c: char| c.is_whitespace() || c.is_control()).map(String::from);
        lines.extend(fill("# ", ["CHECK:".to_owned()].into_iter().chain(words)));
    }
    if let Some(plan) = plan {
        lines.extend(suggestions(plan));
        lines.extend(
            ["", "# Every run that should exist. A run that is missing from the results blocks the build.", "[plan]"]
                .map(String::from),
        );
        let lists = [("tools", &plan.tools), ("models", &plan.models)];
        lines.extend(lists.into_iter().filter(|(_, all)| !all.is_empty()).map(|(key, all)| ids(key, all)));
        if plan.has_many_prompts() {
            lines.push(format!("prompts = {}", string(PROMPTS_FILE)));
        } else if !plan.prompts.is_empty() {
            lines.push(prompts(&plan.prompts));
        }
        lines.push(format!("repeats = {}", plan.repeats));
        match &plan.baseline {
            Some(baseline) => lines.push(format!("baseline = {}", string(baseline))),
            None if plan.tools.len() > 1 => {
                lines.push(format!("# baseline = {}  # what the others are compared with", string(&plan.tools[0])))
            }
            None => {}
        }
        lines.extend(mapping.timeout_ms.map(|limit| format!("# timeout_ms = {limit}")));
    }
    for (name, min, max) in &mapping.scales {
        lines.push(format!("\n[[metrics]]\nname = {}\nmin = {min:?}\nmax = {max:?}", string(name)));
        if mapping.maybe_lower.contains(name) {
            lines.push("# better = \"lower\"".to_owned());
        }
    }
    for path in &mapping.paths {
        lines.push(format!("\n[[sources]]\npath = {}", string(path)));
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
        lines.extend(
            sample("fields", mapping.fields.iter().map(|(field, path)| (field.name(), path.as_str())))
                .map(|line| line + "  # ours = yours"),
        );
        lines.extend(sample("set", mapping.set.iter().map(|(field, value)| (field.name(), *value))));
    }
    lines.join("\n") + "\n"
}

/// Each is one line, to be uncommented by someone who can vouch for its reason.
fn suggestions(plan: &Frozen) -> Vec<String> {
    let exclusion = |(tool, model, why): &(String, String, &str)| {
        format!("{{ tool = {}, model = {}, reason = {} }}", string(tool), string(model), string(why))
    };
    let waiver = |repeat: u32| {
        format!(
            "{{ code = \"unplanned-run\", repeat = {repeat}, reason = \"Only the first {} repeats count.\" }}",
            plan.repeats
        )
    };
    let exclusions: Vec<String> = plan.sparse.iter().take(MOST_SUGGESTED).map(exclusion).collect();
    let waivers: Vec<String> =
        (plan.repeats..plan.last_repeat).take(MOST_SUGGESTED).map(|before| waiver(before + 1)).collect();
    let given =
        [("waivers", waivers), ("exclusions", exclusions)].into_iter().filter(|(_, entries)| !entries.is_empty());
    given.map(|(key, entries)| format!("\n# {key} = [{}]", entries.join(", "))).collect()
}

/// On one line, whatever it holds. TOML's basic strings are JSON's, but for one more escape.
fn string(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn sample<'a>(key: &str, entries: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
    let entries: Vec<String> = entries.map(|(key, value)| format!("{key} = {}", string(value))).collect();
    (!entries.is_empty()).then(|| format!("{key} = {{ {} }}", entries.join(", ")))
}

fn prompts(prompts: &[Prompt]) -> String {
    if prompts.iter().all(is_bare) {
        return ids("prompts", &Vec::from_iter(prompts.iter().map(|prompt| prompt.id.clone())));
    }
    let line = |prompt: &Prompt| {
        let parts = [("id", Some(&*prompt.id)), ("category", prompt.category()), ("text", prompt.text.as_deref())];
        let given: Vec<String> =
            parts.iter().filter_map(|(key, value)| Some(format!("{key} = {}", string((*value)?)))).collect();
        format!("  {{ {} }},\n", given.join(", "))
    };
    format!("prompts = [\n{}]", prompts.iter().map(line).collect::<String>())
}

fn ids(key: &str, ids: &[String]) -> String {
    let quoted: Vec<String> = ids.iter().map(|id| string(id)).collect();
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
