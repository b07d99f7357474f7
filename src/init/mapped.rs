//! A sample of a source's records as its mapping leaves them, with our fields under our names.

use super::sample::Sample;
use crate::config::{Source, Target};
use crate::container::{self, Container};
use crate::domain::ValueKind;
use crate::input::Found;
use crate::input::mapping::{Cells, Provenance};
use crate::json::jq::{Failure, Order, THREAD_STACK_BYTES};
use crate::json::{Json, scalar};

pub fn sample(source: &Source, files: &[Found]) -> Sample {
    let sampled = std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(THREAD_STACK_BYTES);
        thread.spawn_scoped(scope, || read(source, files)).ok()?.join().ok()
    });
    sampled.unwrap_or_default()
}

/// What cannot be read is passed over here, and reported by `build`.
fn read(source: &Source, files: &[Found]) -> Sample {
    let mut sample = Sample::default();
    for (index, file) in files.iter().enumerate() {
        let end = sample.end_of_next(files.len());
        'file: for chunk in open(source, file).into_iter().flatten().map_while(Result::ok) {
            for record in chunk.parse() {
                if sample.files.len() >= end {
                    break 'file;
                }
                let Ok(raw) = &record.value else { continue };
                let mut add = |raw: &Json<'_>| sample.add(&renamed(raw, source, file), index);
                let Some(jq) = &source.jq else {
                    add(raw);
                    continue;
                };
                let place = (&*file.shown, record.index);
                let provenance = Provenance { from_sheet: chunk.sheet().is_some(), ..Provenance::at(file, &record) };
                let (readings, _) = Cells { source, provenance: &provenance }.for_filter(jq, raw);
                let ran = jq.run_reading(raw, record.all_text, &readings, place, &Order::default(), &mut |it| add(&it));
                if let Err(Failure::Limit(_)) = ran {
                    return sample;
                }
            }
        }
    }
    sample
}

fn open(source: &Source, file: &Found) -> Option<Container> {
    match &source.sheet {
        None => container::open(&file.path, None).ok(),
        Some(sheet) => container::open_sheets(&file.path, &|name| name == sheet || sheet.contains(['*', '{'])).ok(),
    }
}

fn renamed<'j>(raw: &Json<'j>, source: &Source, file: &Found) -> Json<'j> {
    let at = |path: &str| raw.get(path).or_else(|| raw.path(path));
    let value = |key: &String| -> Option<Json<'j>> {
        let Some(combined) = source.shape.combined.iter().find(|it| it.key == *key) else { return at(key).cloned() };
        let parts = combined.parts.iter().map(|part| scalar::id(at(part)?)).collect::<Option<Vec<_>>>()?;
        match combined.field.kind() {
            ValueKind::Amount | ValueKind::Count => {
                parts.iter().map(|part| part.parse::<f64>().ok()).sum::<Option<f64>>().map(Json::Float)
            }
            _ => Some(parts.join("/").into()),
        }
    };
    let entry = |target: &Target, value: Json<'j>| match &target.metric {
        Some(metric) => (target.field.name().into(), Json::Object(vec![(metric.clone().into(), value)])),
        None => (target.field.name().into(), value),
    };
    // The later of two values for one key stands.
    let mut entries = Vec::from_iter(source.set.iter().chain(&file.captures).map(|(to, it)| entry(to, it.clone())));
    entries.extend_from_slice(raw.entries());
    entries.extend(source.fields.iter().filter_map(|(to, path)| Some(entry(to, value(path)?))));
    let mut kept: Vec<(std::borrow::Cow<'j, str>, Json<'j>)> = Vec::with_capacity(entries.len());
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        kept.retain(|(known, old)| *known != key || !old.entries().is_empty());
        kept.push((key, value));
    }
    Json::Object(kept)
}
