//! Finds marked blocks in files that no config publishes into, where a figure could stay wrong unseen.

use std::path::{Path, PathBuf};

use super::file::Document;
use super::owners::{self, Owners};
use crate::config::Config;
use crate::finding::{Code, Collector, Finding, Notice, PlanSize};
use crate::text::paths;

/// Looks at the Markdown files beside the config and in `root`.
pub fn all(config: &Config, name: &str, peers: &[&Config], root: &Path) -> Vec<Finding> {
    let mut found = Collector::new(&config.benchmark.waivers);
    let within = |folder: &Path| owners::walk(&paths::resolve(folder)).max_depth(Some(1)).build().flatten();
    let mut files: Vec<PathBuf> = within(&config.dir).chain(within(root)).map(ignore::DirEntry::into_path).collect();
    files.retain(|file| {
        file.extension().is_some_and(|extension| extension == "md")
            && !config.publish.files.iter().any(|listed| paths::same_file(listed, file))
    });
    files.sort();
    files.dedup();
    for document in files.iter().filter_map(|file| Document::read(file).ok()) {
        let owners = Owners::new(config, name, peers, &document);
        if let Some(block) = document.parsed.blocks.iter().find(|block| !owners.keep(block)) {
            let notice = Notice::new(Code::UnrefreshedMarker, "nothing refreshes or checks this block");
            found.add(notice.at(paths::relative(&document.path, &config.dir), Some(block.line)));
        }
    }
    found.findings(PlanSize { cells: 0, prompts: 0, repeats: 0 })
}
