//! The files that a report is made of.

use crate::error::Result;
use crate::gate::Report;
use crate::render::doc::Block;
use crate::render::{SIGNATURE, chart, html, json, markdown, report, summary};
use crate::secret;
use crate::store::Records;

pub const METHODOLOGY: &str = "methodology.md";
/// The files at the top of an output folder that a build may write.
pub const TEXTS: [&str; 5] = ["summary.md", "summary.json", "report.md", "report.html", METHODOLOGY];

pub struct OutputFile {
    /// Relative to the output folder. Never made from a name in the records.
    pub name: String,
    pub bytes: Vec<u8>,
}

impl OutputFile {
    pub fn new(name: &str, content: impl Into<Vec<u8>>) -> Self {
        Self { name: name.to_owned(), bytes: content.into() }
    }
}

/// Every name that any build may write, apart from the tables.
pub fn possible_names() -> Vec<String> {
    let charts = chart::NAMES.iter().flat_map(|name| ["svg", "png"].map(|kind| chart::path(name, kind)));
    TEXTS.map(String::from).into_iter().chain(charts).collect()
}

pub fn outputs(report: &Report, records: &Records) -> Result<Vec<OutputFile>> {
    let (pictured, [summary, json]) = rayon::join(
        || -> Result<_> {
            let parts = || rayon::join(|| chart::all(report), || report::Sections::new(report));
            let (embedded, (charts, sections)) = rayon::join(|| html::Embedded::new(report, records), parts);
            let (charts, embedded) = (charts?, embedded?);
            let image =
                |chart: &chart::Chart| Block::Image { alt: chart.alt.clone(), path: chart::path(chart.name, "svg") };
            let full = || report::markdown(report, &sections, charts.iter().map(image).collect());
            let (page, full) = rayon::join(|| html::page(report, &sections, &charts, &embedded), full);
            Ok((charts, full, page?))
        },
        || [markdown::file(&summary::page(report)), json::summary(report)],
    );
    let (charts, full, page) = pictured?;
    let mut files = vec![
        OutputFile::new("summary.md", summary),
        OutputFile::new("summary.json", json),
        OutputFile::new("report.md", full),
        OutputFile::new("report.html", page),
    ];
    for chart in charts {
        files.extend(chart.png.map(|png| OutputFile::new(&chart::path(chart.name, "png"), png)));
        files.push(OutputFile::new(&chart::path(chart.name, "svg"), chart.svg));
    }
    if let Some(text) = report.benchmark.methodology.as_ref().and_then(|methodology| methodology.copy.as_ref()) {
        files.push(OutputFile::new(METHODOLOGY, format!("<!-- {SIGNATURE}: a copy. -->\n\n{}", secret::mask(text))));
    }
    Ok(files)
}
