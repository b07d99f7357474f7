//! What is always true of the skill-creator's output.

use crate::config::Format;
use crate::input::harness::log::Habits;

pub const HABITS: Habits = Habits {
    format: Format::SkillEval,
    name: "skill-creator",
    writes_folders: true,
    tool_is: "the configuration's folder, such as `with_skill`",
    model_is: "`executor_model` in benchmark.json",
    tasks_can_be_tools: false,
    runs_in_parts: true,
    prompts_are_fixed: true,
    logs_each_run: true,
};
