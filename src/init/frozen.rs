//! The plan that a first reading of the records shows.

use std::collections::BTreeMap;

use super::mapping::asking;
use crate::count::{CellRuns, Grid};
use crate::domain::{Averaging, DraftPlan, Exclusion, Outcome, Prompt, Tags, Timeouts};
use crate::secret::{self, excerpt};
use crate::text::{count, list, loose};

/// Of exclusions or waivers.
pub const MOST_SUGGESTED: usize = 50;
#[rustfmt::skip]
const BASELINES: [&str; 14] = [
    "baseline", "notool", "notools", "nomcp", "withoutmcp", "nodocs", "noskill", "withoutskill", "without", "none",
    "control", "vanilla", "closedbook", "base",
];

pub fn is_baseline(name: &str) -> bool {
    BASELINES.contains(&&*loose(name))
}

/// A tool or a model.
pub struct Entry {
    pub id: String,
    /// Where it has another number than the plan's.
    pub repeats: Option<u32>,
}

pub struct Frozen {
    pub tools: Vec<Entry>,
    pub models: Vec<Entry>,
    pub prompts: Vec<Prompt>,
    pub repeats: u32,
    pub baseline: Option<String>,
    /// Tools with models that were never run, or run or scored on only part of the prompts, and which of those.
    pub sparse: Vec<(String, String, &'static str)>,
    /// The few prompts on which a run of some other cell has no score.
    pub unscored: Vec<String>,
    /// The last repeat that any cell has.
    pub last_repeat: u32,
    pub timeouts: Timeouts,
    pub tags: Vec<String>,
    averaging: Option<Averaging>,
    pub doubts: Vec<String>,
    /// As in a mapping.
    pub unconfirmed: Vec<String>,
}

impl Frozen {
    /// `None` if no record could be placed. `written` is the plan that the config has so far.
    pub fn of(grid: &Grid, written: &DraftPlan) -> Option<Self> {
        let plan = &grid.plan;
        let (mut sparse, mut whole, mut depths) = (Vec::new(), Vec::new(), Vec::new());
        for cell in &grid.cells {
            let (tool, model) = (cell.tool, cell.model);
            let last_run = |prompt: usize| {
                cell.slots(prompt).enumerate().filter(|&(_, slot)| cell.outcomes[slot] != Outcome::Missing).last()
            };
            let last: Vec<usize> = (0..plan.prompts.len()).filter_map(last_run).map(|(repeat, _)| repeat).collect();
            let why = match last.len() {
                0 => Some(Exclusion::NOT_RUN),
                asked => (asked * 10 < plan.prompts.len() * 9)
                    .then_some("It had been run on only some prompts when the plan was frozen."),
            };
            match why {
                Some(why) => sparse.push((cell, why)),
                None => whole.push(cell),
            }
            depths.extend(last.iter().max().map(|last| ([tool, model], *last as u32 + 1)));
        }
        let (partly_scored, unscored) = unscored(grid, whole).unwrap_or_default();
        sparse.extend(
            partly_scored.into_iter().map(|cell| (cell, "Only some of its runs had a score when the plan was frozen.")),
        );
        let may_exclude = keeps_most(grid, &sparse, &unscored);
        let sparse: Vec<(String, String, &str)> = Vec::from_iter(
            sparse.into_iter().map(|(cell, why)| (grid.tool(cell).into(), grid.model(cell).into(), why)),
        );
        let mut cells_by_depth = BTreeMap::<u32, usize>::new();
        depths.iter().for_each(|(_, depth)| *cells_by_depth.entry(*depth).or_default() += 1);
        let usual = cells_by_depth.iter().max_by_key(|(depth, cells)| (**cells, **depth)).map(|(depth, _)| *depth);
        // The written number stands while some cell has it: the others have runs missing.
        let usual = usual.max(written.repeats.filter(|repeats| cells_by_depth.contains_key(repeats)));
        let usual = usual.filter(|_| plan.inferred.contains(&"repeats"));
        let repeats = usual.unwrap_or(plan.repeats);
        let entry = |id: &String, repeats| Entry { id: id.clone(), repeats };
        let mut tools: Vec<Entry> = plan.tools.iter().map(|it| entry(&it.id, it.repeats)).collect();
        let mut models: Vec<Entry> = plan.models.iter().map(|it| entry(&it.id, it.repeats)).collect();
        let (mut guesses, mut short) = (Vec::new(), Vec::new());
        for (axis, entries) in [(1, &mut models), (0, &mut tools)].into_iter().filter(|_| usual.is_some()) {
            for (index, entry) in entries.iter_mut().enumerate() {
                let mut own = depths.iter().filter(|(cell, _)| cell[axis] == index).map(|(_, depth)| *depth);
                let Some(depth) = own.next().filter(|first| *first != repeats && own.all(|it| it == *first)) else {
                    continue;
                };
                let listed = match axis {
                    0 => written.tools.iter().flatten().find(|it| it.id == entry.id).map(|it| it.repeats),
                    _ => written.models.iter().flatten().find(|it| it.id == entry.id).map(|it| it.repeats),
                };
                if let Some(due) = listed.and_then(|own| own.or(written.repeats)).filter(|due| depth < *due) {
                    entry.repeats = listed.flatten();
                    short.push(format!("{} has {depth} of {}", entry.id, count(due, "repeat")));
                } else if entry.repeats.replace(depth).is_none() && listed.flatten().is_none() {
                    let guess = format!("{} was meant to have {}, not {repeats}", entry.id, count(depth, "repeat"));
                    guesses.push((guess, "If runs are missing, remove its own `repeats`."));
                }
                depths.retain(|(cell, _)| cell[axis] != index);
            }
        }
        let last_repeat = usual.and(depths.iter().map(|(_, depth)| *depth).max()).unwrap_or(repeats);
        if repeats < last_repeat && written.repeats != Some(repeats) {
            let guess =
                format!("only the first {} count, though some cells have {last_repeat}", count(repeats, "repeat"));
            guesses.push((
                guess,
                "A waiver of `unplanned-run` leaves the further runs out. If all should have them, raise `repeats`.",
            ));
        }
        let mut doubts: Vec<_> = guesses.iter().map(|(guess, advice)| format!("{} {advice}", asking(guess))).collect();
        if !short.is_empty() {
            doubts.push(format!("Runs are missing: {}. Freezing does not lower that. If no more were meant, write its own number, as in `{{ id = \"...\", repeats = 1 }}`.", list(&short, 4)));
        }
        if !unscored.is_empty() {
            doubts.push(format!("Some runs of {} have no score. That blocks the build until you score them, or list those prompts in `exclusions` with your reason.", list(unscored.iter().map(|id| excerpt(id, 40)), 4)));
        }
        if !sparse.is_empty() {
            let cells = list(sparse.iter().map(|(tool, model, _)| format!("{tool} with {model}")), 4);
            let remedy = match may_exclude {
                true => "list them in `exclusions` with your reason.",
                false => {
                    "choose `exclusions` yourself: excluding these would leave out most runs. If all were asked the same prompts, check `prompt_id`."
                }
            };
            doubts.push(format!("No runs, or runs or scores for only some prompts: {cells}. That blocks the build until you run them, or {remedy}"));
        }
        let named = BASELINES.iter().find_map(|name| tools.iter().find(|tool| loose(&tool.id) == *name));
        let named = named.filter(|_| tools.len() > 1).map(|tool| tool.id.as_str());
        let used = || plan.tags.iter().map(String::as_str).chain(plan.averaging.iter().map(Averaging::tag));
        let frozen = |prompt: &Prompt| {
            let mut tags = Tags::default();
            used().filter_map(|tag| Some((tag, prompt.tags.get(tag)?))).for_each(|(tag, value)| tags.fill(tag, value));
            Prompt { tags, ..prompt.clone() }
        };
        let baseline = plan.compared_baseline().or(named).map(String::from);
        (!plan.cells.is_empty()).then(|| Self {
            baseline,
            tools,
            models,
            prompts: plan.prompts.iter().map(frozen).collect(),
            repeats,
            sparse: if may_exclude { sparse } else { Vec::new() },
            unscored: if may_exclude { unscored } else { Vec::new() },
            last_repeat,
            timeouts: plan.timeouts,
            tags: plan.tags.iter().filter(|tag| *tag != crate::domain::CATEGORY).cloned().collect(),
            averaging: plan.averaging.clone(),
            doubts,
            unconfirmed: guesses.into_iter().map(|(guess, _)| guess).collect(),
        })
    }

    /// The key of `[statistics]`, and its tag.
    pub fn averaging(&self) -> Option<(&'static str, &str)> {
        let averaging = self.averaging.as_ref()?;
        Some((if matches!(averaging, Averaging::Cluster(_)) { "cluster" } else { "weigh_by" }, averaging.tag()))
    }

    /// As in "2 tools, 1 model, 5 prompts and 3 repeats".
    pub fn size(&self) -> String {
        let sizes = [
            (self.tools.len(), "tool"),
            (self.models.len(), "model"),
            (self.prompts.len(), "prompt"),
            (self.repeats as usize, "repeat"),
        ];
        list(sizes.into_iter().filter(|(size, _)| *size > 0).map(|(size, noun)| count(size, noun)), 4)
    }

    /// A config is committed, so a list in which an id holds a secret is left out, to be inferred.
    pub fn drop_secrets(&mut self) {
        let holds = |id: &str| secret::held_by(id).is_some();
        let mut left = Vec::new();
        for (name, ids) in [("tools", &mut self.tools), ("models", &mut self.models)] {
            if ids.iter().any(|entry| holds(&entry.id)) {
                ids.clear();
                left.push(name);
            }
        }
        if self.prompts.iter().any(|prompt| holds(&prompt.id) || prompt.tags.iter().any(|(_, value)| holds(value))) {
            self.prompts.clear();
            left.push("prompts");
        }
        self.unscored.retain(|id| !holds(id));
        self.baseline.take_if(|id| holds(id));
        self.sparse.retain(|(tool, model, _)| !holds(tool) && !holds(model));
        if !left.is_empty() {
            self.doubts.push(format!("The plan's {} are not frozen, since an id or category holds a secret. Remove it from the records and run `init` again, or list them in `[plan]` if it is none.", list(&left, 3)));
        }
    }

    /// Whether the prompts would make the config long.
    pub fn has_many_prompts(&self) -> bool {
        let more = |part: Option<&str>| part.map_or(0, |text| text.len() + 20);
        let size = |prompt: &Prompt| {
            prompt.id.len()
                + 4
                + more(prompt.text.as_deref())
                + prompt.tags.iter().map(|(_, value)| more(Some(value))).sum::<usize>()
        };
        self.prompts.iter().map(size).sum::<usize>() > 1000
    }
}

/// Whether at least half of the recorded runs remain without these cells and prompts.
fn keeps_most(grid: &Grid, cells: &[(&CellRuns, &str)], prompts: &[String]) -> bool {
    let (mut all, mut kept) = (0, 0);
    for cell in &grid.cells {
        let stays = !cells.iter().any(|(other, _)| std::ptr::eq(*other, cell));
        for (place, prompt) in grid.plan.prompts.iter().enumerate() {
            let runs = cell.slots(place).filter(|slot| cell.outcomes[*slot] != Outcome::Missing).count();
            all += runs;
            kept += if stays && !prompts.contains(&prompt.id) { runs } else { 0 };
        }
    }
    kept * 2 >= all
}

/// The cells and prompts without which every run of `cells` has a score. `None` if that leaves too little of them.
fn unscored<'g>(grid: &Grid, mut cells: Vec<&'g CellRuns>) -> Option<(Vec<&'g CellRuns>, Vec<String>)> {
    let all = grid.plan.prompts.len();
    let gaps = |cells: &[&CellRuns]| {
        let lacks = |prompt: &usize| {
            cells.iter().any(|cell| cell.slots(*prompt).any(|slot| cell.outcomes[slot] == Outcome::Unjudged))
        };
        Vec::from_iter((0..all).filter(lacks))
    };
    let are_few = |prompts: &[usize]| prompts.len() * 3 <= all && prompts.len() <= MOST_SUGGESTED;
    let mut left_out = Vec::new();
    if !are_few(&gaps(&cells)) {
        left_out.extend(cells.extract_if(.., |cell| gaps(&[*cell]).len() * 10 > all));
    }
    let prompts = gaps(&cells);
    (!cells.is_empty() && are_few(&prompts))
        .then(|| (left_out, prompts.into_iter().map(|prompt| grid.plan.prompts[prompt].id.clone()).collect()))
}
