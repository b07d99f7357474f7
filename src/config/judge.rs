//! Checks `[judge]`.

use std::collections::BTreeSet;

use super::plan::WrittenIn;
use crate::container::read_text;
use crate::domain::JudgeSettings;
use crate::error::{Fatal, Result};
use crate::limits::JUDGES;
use crate::text::{line_at, suggest};

/// `instructions` are the rubric's.
pub fn judge(mut judge: JudgeSettings, instructions: Option<String>, origin: &WrittenIn) -> Result<JudgeSettings> {
    judge.instructions = judge.instructions.or(instructions);
    panel(&judge, origin)?;
    reference(&judge, origin)?;
    judge.template = judge.template.map(|path| template(&path, origin)).transpose()?;
    Ok(judge)
}

fn panel(judge: &JudgeSettings, origin: &WrittenIn) -> Result<()> {
    let of_one = [("name", &judge.name), ("version", &judge.version), ("model", &judge.model)];
    match (&judge.panel[..], of_one.iter().find(|(_, value)| value.is_some())) {
        ([], _) => Ok(()),
        ([_], _) => origin.refuse("panel", "the `panel` has one member", "Add another, or write it as `name`."),
        (members, _) if members.len() > JUDGES => {
            origin.refuse("panel", format!("the `panel` has more than the limit of {JUDGES} members"), "Name fewer.")
        }
        (members, _) if BTreeSet::from_iter(members).len() < members.len() => {
            origin.refuse("panel", "the `panel` names a judge twice", "Name each member once.")
        }
        (_, Some((key, _))) => origin.refuse(
            "panel",
            format!("`{key}` is about one judge, and `panel` names several"),
            "Remove one of them.",
        ),
        _ => Ok(()),
    }
}

fn reference(judge: &JudgeSettings, origin: &WrittenIn) -> Result<()> {
    let mut counting = judge.panel.iter().chain(&judge.name).chain(&judge.verdicts_by);
    if let Some(name) = counting.find(|name| judge.is_reference(name)) {
        let cause = format!("`{name}` is the `reference`, which never counts, and also a judge that counts");
        return origin.refuse("reference", cause, "Give the labels a judge's name of their own.");
    }
    match judge.min_agreement {
        Some(_) if judge.reference.is_none() => {
            let remedy = "Name the judge whose labels are right: `reference = \"...\"`.";
            origin.refuse("min_agreement", "`min_agreement` needs a `reference`", remedy)
        }
        Some(least) if !(0.0..=1.0).contains(&least) => origin.refuse(
            "min_agreement",
            format!("`min_agreement` is {least}"),
            "Give a kappa from 0 to 1, such as 0.6.",
        ),
        _ => Ok(()),
    }
}

/// The text of the file at `path`, which is relative to the config.
fn template(path: &str, origin: &WrittenIn) -> Result<String> {
    let file = origin.opened()[0].with_file_name("").join(path);
    let remedy = "Correct `template` in `[judge]`: it is the path of a text file, relative to the config.";
    let text = read_text(&file).map_err(|error| error.fatal(file.display(), remedy))?.replace("\r\n", "\n");
    let names: Vec<_> = JudgeSettings::placeholder().captures_iter(&text).filter_map(|found| found.get(1)).collect();
    if let Some(name) = names.iter().find(|name| !JudgeSettings::PLACEHOLDERS.contains(&name.as_str())) {
        let cause = format!("`{}` is not a placeholder", name.as_str());
        let fault = Fatal::new(cause, suggest(name.as_str(), JudgeSettings::PLACEHOLDERS));
        return Err(fault.at(file.display(), Some(line_at(&text, name.start()))));
    }
    let single = |name: &&&str| text.replace(&format!("{{{{{name}}}}}"), "").contains(&format!("{{{name}}}"));
    if let Some(name) = JudgeSettings::PLACEHOLDERS.iter().find(single) {
        let fault =
            Fatal::new(format!("`{{{name}}}` would reach the judge as it stands"), format!("Write `{{{{{name}}}}}`."));
        return Err(fault.at(file.display(), None));
    }
    if names.iter().all(|name| name.as_str() != "answers") {
        let fault = Fatal::new("the template never shows the judge an answer", "Put `{{answers}}` in it.");
        return Err(fault.at(file.display(), None));
    }
    Ok(text)
}
