//! `report.html`. Tables and charts are plain markup; a script adds the way from them to the runs.

mod answers;
mod blocks;
mod runs;
mod sample;

use askama::Template;
use base64::Engine;
use sha2::{Digest, Sha256};

pub use runs::Embedded;

use super::chart::{self, Chart};
use super::{SIGNATURE, claims, escape, report, summary};
use crate::error::{Fatal, Result};
use crate::gate::Report;

const STYLE: &str = include_str!("page.css");
const SCRIPT: &str = concat!(
    include_str!("script/state.js"),
    include_str!("script/answer.js"),
    include_str!("script/grid.js"),
    include_str!("script/tables.js"),
    include_str!("script/explore.js"),
);

/// With more cells than this, a browser lays out charts and details only as they come into view.
const LARGE: usize = 40;

/// All text here is markup already.
#[derive(Template)]
#[template(path = "page.html", config = "src/render/html/askama.toml", escape = "none")]
struct Page<'a> {
    title: String,
    publishable: bool,
    large: bool,
    style: String,
    script: String,
    simulated: String,
    verdict: String,
    claims: String,
    results: String,
    lead_chart: String,
    charts: String,
    left_out: String,
    details: String,
    provenance: String,
    data: &'a str,
}

/// How a content security policy names the one script or style that it allows.
fn source(content: &str) -> String {
    format!("'sha256-{}'", base64::engine::general_purpose::STANDARD.encode(Sha256::digest(content)))
}

/// The page has the charts' style once, for all of them.
fn figure(chart: &Chart) -> String {
    let lines = chart.svg.lines().skip(1).filter(|line| !line.starts_with("<style>"));
    let svg: String = lines.flat_map(|line| [line, "\n"]).collect();
    format!("<figure class=\"scroll\" tabindex=\"0\" id=\"chart-{}\">\n{svg}</figure>\n", chart.name)
}

pub fn page(report: &Report, charts: &[Chart], embedded: &Embedded) -> Result<String> {
    let (lead, rest) = charts.split_at(charts.len().min(1));
    let page = Page {
        title: escape::markup(&report::title(report)),
        publishable: report.publishable().is_some(),
        large: report.figures.cells.len() > LARGE,
        // A browser drops carriage returns before it checks a hash.
        style: [STYLE, chart::STYLE].concat().replace('\r', ""),
        script: SCRIPT.replace('\r', ""),
        simulated: blocks::markup(summary::simulated(report).as_slice()),
        verdict: blocks::markup(&report::answer(report)),
        claims: blocks::markup(&claims::blocks(report)),
        results: blocks::markup(&report::results(report)),
        lead_chart: lead.iter().map(figure).collect(),
        charts: rest.iter().map(figure).collect(),
        left_out: blocks::markup(&embedded.notes),
        details: blocks::markup(&report::details(report)),
        provenance: blocks::markup(&report::provenance(report)),
        data: &embedded.json,
    };
    page.render().map_err(|error| {
        Fatal::new(
            format!("report.html could not be made: {error}"),
            "This is a fault in bench-report; please report it.",
        )
    })
}
