//! What is always true of Harbor's output.

use crate::config::Format;
use crate::input::harness::log::Habits;

/// The first versions wrote the plural.
pub const RESULT: [&str; 2] = ["result.json", "results.json"];

pub const HABITS: Habits = Habits {
    format: Format::Harbor,
    name: "Harbor",
    writes_folders: true,
    tool_is: "the agent, with the skills, MCP servers or arguments that differ between jobs",
    model_is: "`agent_info.model_info.name`",
    tasks_can_be_tools: false,
    runs_in_parts: true,
    prompts_are_fixed: false,
    logs_each_run: true,
};
