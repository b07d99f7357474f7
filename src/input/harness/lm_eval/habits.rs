//! What is always true of lm-evaluation-harness's output.

use crate::config::Format;
use crate::input::harness::log::Habits;

pub const HABITS: Habits = Habits {
    format: Format::LmEval,
    name: "lm-evaluation-harness",
    writes_folders: false,
    tool_is: "the number of shots, and the system instruction",
    model_is: "`model_name`",
    tasks_can_be_tools: false,
    runs_in_parts: true,
    // It records the whole request, which changes with the number of shots.
    prompts_are_fixed: false,
    logs_each_run: false,
};
