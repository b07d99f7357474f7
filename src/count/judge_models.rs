//! Finds a judge whose records name more than one model, as after a fallback.

use std::collections::{BTreeMap, BTreeSet};

use crate::domain::JUDGE_MODEL;
use crate::error::Result;
use crate::finding::{Code, Collector, Notice};
use crate::json::Json;
use crate::secret::excerpt;
use crate::store::{Records, Table};
use crate::text::list;

pub fn report(records: &Records, found: &mut Collector) -> Result<()> {
    let mut judges = BTreeMap::new();
    for keys in [&records.judgments.keys, &records.verdicts.keys] {
        let rows = keys.records().map(|rows| rows.start).filter(|&row| keys.is_valid(row));
        judges.extend(rows.map(|row| (keys.id(row), keys.judge.text(row).unwrap_or_default())));
    }
    let ids = Vec::from_iter(judges.keys().copied());
    if ids.is_empty() {
        return Ok(());
    }
    let models = records.tables.recall("judge models", &ids, || {
        let mut all = BTreeMap::<String, BTreeSet<String>>::new();
        records.tables.scan_records(Table::Rationales, ["extra"], &ids, |id, [extra]| {
            let extra = extra.text().filter(|text| text.contains(JUDGE_MODEL)).and_then(|text| Json::parse(text).ok());
            let model = extra.as_ref().and_then(|extra| extra.at(JUDGE_MODEL).as_str()).filter(|name| !name.is_empty());
            all.entry(judges[&id].to_owned()).or_default().extend(model.map(|name| excerpt(name, 60)));
        })?;
        Ok(all)
    })?;
    for (judge, models) in models.iter().filter(|(_, models)| models.len() > 1) {
        let whose = if judge.is_empty() {
            "the judge's records".to_owned()
        } else {
            format!("the records of the judge {judge}")
        };
        let notice = Notice::new(Code::JudgeChanged, format!("{whose} name several models ({})", list(models, 5)));
        found.add(notice.remedy("Judge everything again with one model, or tell them apart as judges with `fields`."));
    }
    Ok(())
}
