//! What a cell would pool under one name: other weights, other providers and other graders.

use std::collections::{BTreeMap, BTreeSet};

use super::log::{Log, LogCell, StandIn};
use super::names;
use crate::config::Format;
use crate::finding::{Code, Notice, Scope, Severity};
use crate::text::{is_same_model, list};

/// The place of a log, and of a cell in it.
pub type CellPlace = (usize, usize);

/// A log's cell that counts, under the names that the config gives it.
pub struct Member<'t> {
    pub place: CellPlace,
    pub log: &'t Log,
    pub cell: &'t LogCell,
    pub tool: String,
    pub model: String,
}

impl Member<'_> {
    pub fn scope(&self) -> Scope<'static> {
        Scope { tool: Some(self.tool.clone().into()), model: Some(self.model.clone().into()), ..Scope::default() }
    }

    /// As its log has it. promptfoo's name for a provider may be that of a script.
    pub fn answered_by(&self) -> Option<String> {
        let named = Some(&self.cell.model).filter(|_| self.log.harness.format != Format::Promptfoo);
        Some(names::without_paths(self.cell.weights.served.as_ref().or(named)?))
    }
}

/// The `model_version` of each cell whose model's name stood for more than one thing. Elsewhere it would add nothing.
pub fn versions(members: &[Member<'_>]) -> BTreeMap<CellPlace, String> {
    let mut namesakes: BTreeMap<_, Vec<&Member<'_>>> = BTreeMap::new();
    members.iter().for_each(|member| namesakes.entry((&member.model, &member.cell.model)).or_default().push(member));
    let mut versions = BTreeMap::new();
    for group in namesakes.values() {
        let served: BTreeSet<_> = group.iter().filter_map(|member| member.cell.weights.served.as_ref()).collect();
        let arguments: BTreeSet<_> = group.iter().map(|member| &member.cell.weights.arguments).collect();
        for member in group {
            let own = &member.cell.weights;
            let chosen = if own.arguments.is_empty() { "the default weights" } else { &own.arguments };
            let parts = [own.served.as_deref().filter(|_| served.len() > 1), (arguments.len() > 1).then_some(chosen)];
            let version = Vec::from_iter(parts.into_iter().flatten()).join(", ");
            versions.extend((!version.is_empty()).then_some((member.place, version)));
        }
    }
    let paths = versions.values().flat_map(|text| names::paths(text).map(|range| text[range].to_owned())).collect();
    versions.values_mut().for_each(|text| *text = names::replace_paths(text, |path| names::ending(path, &paths)));
    versions
}

/// Different models that used one cache, from which the later may have got the earlier one's answers.
pub fn shared_caches<'t>(members: &[Member<'t>]) -> Option<Notice<'t>> {
    let mut firsts = BTreeMap::new();
    members.iter().find_map(|member| {
        let first = *firsts.entry(member.log.cache.as_ref()?).or_insert(member);
        let [one, other] = [first, member].map(|it| (&it.cell.model, &it.cell.weights.arguments));
        let cause = format!("{} and {} used one cache, so their answers may be copies", first.model, member.model);
        let remedy = "Run each with a `--use_cache` of its own. If it was emptied between them, waive `copied-repeat`.";
        let notice = Notice::new(Code::CopiedRepeat, cause).remedy(remedy).severity(Severity::Warning);
        (one != other).then(|| notice.at(&member.log.file.shown, None))
    })
}

/// Logs of different models that the config has given one name, unless their tools are named after them.
pub fn renamed<'t>(members: &[Member<'t>]) -> Vec<Notice<'t>> {
    let (mut firsts, mut notices) = (BTreeMap::<_, (&Member<'_>, String)>::new(), Vec::new());
    for member in members.iter().filter(|member| !member.tool.contains(&member.cell.model)) {
        let Some(own) = member.answered_by() else { continue };
        for tool in [Some(&member.tool), None] {
            let (first, other) = firsts.entry((&member.model, tool)).or_insert((member, own.clone()));
            // Under one name in the logs, `versions` tells them apart.
            if first.cell.model == member.cell.model || is_same_model(other, &own) {
                continue;
            }
            let cause = format!("the logs under {} were answered by {other} and by {own}", member.model);
            let notice = match tool {
                Some(_) => Notice::new(Code::MixedVersions, cause).about(member.scope()),
                None => Notice::new(Code::SettingsDiffer, cause).about(Scope { tool: None, ..member.scope() }),
            };
            notices.push(
                notice
                    .remedy("Run them with one model, give each its own name, or waive this with the reason.")
                    .at(&member.log.file.shown, None),
            );
            break;
        }
    }
    notices
}

/// The runs that a cell's model did not answer.
pub fn stand_ins<'t>(member: &Member<'t>) -> Vec<Notice<'t>> {
    let all = &member.cell.stand_ins;
    let first = all.values().next();
    // If one answered them all, only the name was wrong, and the config has replaced it.
    if member.model != member.cell.model
        && all.len() == member.log.prompts.len()
        && all.values().all(|by| Some(by) == first)
    {
        return Vec::new();
    }
    let notice = |(prompt, by): (&String, &StandIn)| {
        let cause = match by {
            StandIn::Stored => "the model was not called: the test gives the answer as `providerOutput`".to_owned(),
            StandIn::Provider(name) => {
                format!(
                    "another model answered ({}), by the test's own `provider` or `options.model`, or a `passthrough`",
                    names::short(&names::without_paths(name))
                )
            }
        };
        let remedy = "Exclude these prompts with a reason. If one model answered every test, name it in the source with \
                      `set = { model = \"...\" }`. Or allow it in print: `[[waivers]]` with `code = \"mixed-versions\"` \
                      and a `reason`.";
        Notice::new(Code::MixedVersions, cause)
            .remedy(remedy)
            .about(Scope { prompt: Some(prompt.clone().into()), ..member.scope() })
            .at(&member.log.file.shown, None)
    };
    all.iter().map(notice).collect()
}

/// The logs whose graders are not those of another log of their cell.
pub fn graders<'t>(members: &[Member<'t>]) -> Vec<Notice<'t>> {
    let mut fullest: BTreeMap<_, &BTreeSet<String>> = BTreeMap::new();
    let mut notices = Vec::new();
    for member in members {
        let own = &member.log.graders;
        let known = fullest.entry((&member.tool, &member.model)).or_insert(own);
        // A scorer may ask a model for some answers only, so a log can lack one.
        if own.is_superset(known) {
            *known = own;
        } else if !own.is_subset(known) {
            let cause = format!("some runs were graded by {}, and others by {}", list(*known, 4), list(own, 4));
            let remedy = "Score the logs again with one grader, or allow it in print: `[[waivers]]` with \
                          `code = \"mixed-scorers\"` and a `reason`.";
            let notice = Notice::new(Code::MixedScorers, names::without_paths(&cause)).remedy(remedy);
            notices.push(notice.about(member.scope()).at(&member.log.file.shown, None));
        }
    }
    notices
}
