//! Our values as jaq's, and back.

use jaq_core::Error;
use jaq_json::{Num, Val};
use jaq_std::ValT;

use crate::json::{Json, scalar};

pub const DEPTH: usize = 127;

pub fn to_val(json: &Json<'_>, all_text: bool, size: &mut usize) -> Val {
    *size += 8;
    match json {
        Json::Null => Val::Null,
        Json::Bool(flag) => Val::Bool(*flag),
        Json::Int(number) => Val::Num(Num::from_integral(*number)),
        Json::Float(number) => Val::Num(written(*number)),
        Json::Text(text) if all_text => match scalar::typed(Json::from(&**text)) {
            // This form keeps the spelling, so the id `1.10` survives the filter.
            Json::Float(_) => Val::Num(Num::Dec(text.to_string().into())),
            typed => to_val(&typed, false, size),
        },
        Json::Text(text) => {
            *size += text.len();
            Val::from(text.to_string())
        }
        Json::List(items) => items.iter().map(|item| to_val(item, all_text, size)).collect(),
        Json::Object(entries) => Val::obj(
            entries.iter().map(|(key, value)| (Val::from(key.to_string()), to_val(value, all_text, size))).collect(),
        ),
    }
}

/// A cell's value as the filter sees it, with the text that it was.
pub type Spelt<'a> = (Val, &'a str);

pub fn cell(value: &Json<'_>, text: &str) -> Val {
    let Some(number) = value.as_f64() else { return to_val(value, false, &mut 0) };
    let is_plain = serde_json::from_str::<f64>(text).is_ok_and(|plain| plain == number) && text.trim() == text;
    // This form is shared, not copied, so `from_val` knows it again wherever the filter has moved it.
    Val::Num(Num::Dec(if is_plain { text.to_owned() } else { number.to_string() }.into()))
}

/// `None` once the value is too deep or has used up `room`.
/// A cell that the filter only passed on is its text again.
pub fn from_val<'v>(value: &'v Val, cells: &[Spelt<'v>], depth: usize, room: &mut usize) -> Option<Json<'v>> {
    *room = room.checked_sub(32).filter(|_| depth <= DEPTH)?;
    let address = |value: &Val| if let Val::Num(Num::Dec(text)) = value { Some(text.as_ptr()) } else { None };
    if let Some((_, text)) = address(value).and_then(|own| cells.iter().find(|(cell, _)| address(cell) == Some(own))) {
        return Some((*text).into());
    }
    Some(match value {
        Val::Null => Json::Null,
        Val::Bool(flag) => Json::Bool(*flag),
        Val::Num(Num::Int(number)) => Json::Int(*number as i64),
        Val::Num(Num::Float(number)) if number.fract() == 0.0 && number.abs() < 1e15 => Json::Int(*number as i64),
        Val::Num(Num::Float(number)) => Json::Float(*number),
        Val::Num(Num::Dec(text)) => match text.parse::<f64>() {
            Ok(number) if number.to_string() == **text || number.fract() == 0.0 => Json::Float(number),
            _ => text.as_str().into(),
        },
        Val::Num(big) => big.to_string().into(),
        Val::TStr(bytes) | Val::BStr(bytes) => {
            *room = room.checked_sub(bytes.len())?;
            Json::Text(String::from_utf8_lossy(bytes))
        }
        Val::Arr(items) => {
            Json::List(items.iter().map(|item| from_val(item, cells, depth + 1, room)).collect::<Option<_>>()?)
        }
        Val::Obj(entries) => {
            let entry = |(key, value): (&'v Val, &'v Val)| {
                let key =
                    if let Val::TStr(bytes) = key { String::from_utf8_lossy(bytes) } else { key.to_string().into() };
                Some((key, from_val(value, cells, depth + 1, room)?))
            };
            Json::Object(entries.iter().map(entry).collect::<Option<_>>()?)
        }
    })
}

/// A number that was read, not computed. jq prints `3.0` again as `3.0`.
pub fn written(number: f64) -> Num {
    if number.fract() == 0.0 && (0.0..1e15).contains(&number) {
        Num::Dec(format!("{number:.1}").into())
    } else {
        Num::Float(number)
    }
}

pub fn text(value: &Val) -> Result<&str, Error<Val>> {
    str::from_utf8(value.try_as_utf8_bytes()?).map_err(Error::str)
}
