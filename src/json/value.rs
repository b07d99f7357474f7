//! A JSON value that borrows its text from the input and keeps its keys as written.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};
use serde_json::Value;

use super::names::same_name;
use super::repair;
use crate::error::ReadError;

#[derive(Debug, Clone, Default, PartialEq)]
// A whole word for the tag: with a byte, every move of a value is a slow, unaligned copy.
#[repr(usize)]
pub enum Json<'a> {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// May be NaN or infinite, as Python writes them.
    Float(f64),
    Text(Cow<'a, str>),
    List(Vec<Json<'a>>),
    Object(Vec<(Cow<'a, str>, Json<'a>)>),
}

impl<'a> Json<'a> {
    /// Parses one value. An error's line counts from the start of `text`.
    pub fn parse(text: &'a str) -> Result<Self, ReadError> {
        serde_json::from_str(text).or_else(|error| match repair::repair(text) {
            Some(mended) => match serde_json::from_str::<Json<'_>>(&mended) {
                Ok(value) => Ok(restore(value.into_owned())),
                Err(error) => Err(explain(&error)),
            },
            None => Err(explain(&error)),
        })
    }

    /// Parses an object, passing quickly over the values of keys that are not `wanted`.
    pub fn parse_keys(text: &'a str, wanted: &[&str]) -> Result<Self, ReadError> {
        serde_json::Deserializer::from_str(text).deserialize_map(SomeKeys(wanted)).or_else(|_| Self::parse(text))
    }

    pub fn object<const N: usize>(entries: [(&'a str, Json<'a>); N]) -> Self {
        Self::Object(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
    }

    pub fn into_owned(self) -> Json<'static> {
        let own = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
        match self {
            Self::Null => Json::Null,
            Self::Bool(value) => Json::Bool(value),
            Self::Int(value) => Json::Int(value),
            Self::Float(value) => Json::Float(value),
            Self::Text(text) => Json::Text(own(text)),
            Self::List(items) => Json::List(items.into_iter().map(Json::into_owned).collect()),
            Self::Object(entries) => {
                Json::Object(entries.into_iter().map(|(key, value)| (own(key), value.into_owned())).collect())
            }
        }
    }

    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = self { Some(*value) } else { None }
    }

    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Int(value) => Some(value as f64),
            Self::Float(value) => Some(value),
            _ => None,
        }
    }

    /// Empty unless this is a list.
    pub fn items(&self) -> &[Json<'a>] {
        if let Self::List(items) = self { items } else { &[] }
    }

    /// Empty unless this is an object.
    pub fn entries(&self) -> &[(Cow<'a, str>, Json<'a>)] {
        if let Self::Object(entries) = self { entries } else { &[] }
    }

    #[inline]
    pub fn get(&self, key: &str) -> Option<&Json<'a>> {
        self.entries().iter().rev().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// The value at a dotted path of exact keys; null if there is none.
    pub fn at(&self, path: &str) -> &Json<'a> {
        path.split('.').try_fold(self, Self::get).unwrap_or(&Json::Null)
    }

    /// This value, or `other` if it is null.
    pub fn or<'s>(&'s self, other: &'s Self) -> &'s Self {
        if self.is_null() { other } else { self }
    }

    /// The value under `key`, or else under a key that differs from it only in case or spacing.
    pub fn get_loosely(&self, key: &str) -> Option<&Json<'a>> {
        self.get(key).or_else(|| {
            let mut near = self.entries().iter().filter(|(name, _)| same_name(name, key));
            near.next().filter(|_| near.next().is_none()).map(|(_, value)| value)
        })
    }

    /// Follows a dotted path. Keys may hold dots themselves, and a number indexes a list.
    pub fn path(&self, path: &str) -> Option<&Json<'a>> {
        self.follow(path, Self::get).or_else(|| self.follow(path, Self::get_loosely))
    }

    fn follow<'s>(&'s self, path: &str, get: fn(&'s Self, &str) -> Option<&'s Self>) -> Option<&'s Self> {
        let step = |key: &str| match self {
            Self::List(items) => {
                let index: isize = key.parse().ok()?;
                items.get(if index < 0 { items.len().checked_add_signed(index)? } else { index as usize })
            }
            _ => get(self, key),
        };
        step(path)
            .or_else(|| path.match_indices('.').find_map(|(dot, _)| step(&path[..dot])?.follow(&path[dot + 1..], get)))
    }

    /// A key that is given twice with different values, here or one level down.
    pub fn repeated_key(&self) -> Option<&str> {
        fn within<'s>(entries: &'s [(Cow<'_, str>, Json<'_>)]) -> Option<&'s str> {
            if entries.len() > 32 {
                let mut seen = foldhash::HashMap::default();
                let mut twice =
                    entries.iter().filter(|(key, value)| seen.insert(key, value).is_some_and(|v| v != value));
                return twice.next().map(|(key, _)| &**key);
            }
            // Most keys differ from all before them in length or first letter, and need no comparing.
            let mut looks = 0_u64;
            let repeats = |(at, (key, value)): &(usize, &(Cow<'_, str>, Json<'_>))| {
                let look = 1 << ((11 * key.len() + key.bytes().next().map_or(0, usize::from)) % 64);
                let is_familiar = looks & look != 0;
                looks |= look;
                is_familiar && entries[..*at].iter().any(|earlier| earlier.0 == *key && earlier.1 != *value)
            };
            entries.iter().enumerate().find(repeats).map(|(_, (key, _))| &**key)
        }
        let mut nested = self.entries().iter().map(|(_, value)| value.entries()).filter(|entries| entries.len() > 1);
        within(self.entries()).or_else(|| nested.find_map(within))
    }

    /// Compact JSON with sorted keys, so that equal values give equal text.
    pub fn to_text(&self) -> String {
        serde_json::to_string(self).unwrap_or_default()
    }

    pub fn to_value(&self) -> Value {
        serde_json::to_value(self).unwrap_or_default()
    }

    /// What kind of value this is, for messages.
    pub fn describe(&self) -> String {
        match self {
            Self::Text(text) => format!("the text `{}`", crate::secret::excerpt(text, 40)),
            Self::Float(value) => value.to_string(),
            Self::List(_) => "a list".to_owned(),
            Self::Object(_) => "an object".to_owned(),
            other => other.to_text(),
        }
    }
}

/// Turns the stand-ins of [`repair::repair`] back into numbers.
fn restore(value: Json<'_>) -> Json<'_> {
    match value {
        Json::Text(text) => match text.strip_prefix(repair::MARK) {
            Some("NaN") => Json::Float(f64::NAN),
            Some("Infinity") => Json::Float(f64::INFINITY),
            Some("-Infinity") => Json::Float(f64::NEG_INFINITY),
            _ => Json::Text(text),
        },
        Json::List(items) => Json::List(items.into_iter().map(restore).collect()),
        Json::Object(entries) => Json::Object(entries.into_iter().map(|(key, value)| (key, restore(value))).collect()),
        other => other,
    }
}

fn explain(error: &serde_json::Error) -> ReadError {
    let text = error.to_string();
    let what = text.split(" at line ").next().unwrap_or(&text);
    let cause = if error.is_eof() || what.starts_with("control character") {
        "the JSON is cut off, or has a raw line break or tab inside a string".to_owned()
    } else if what.starts_with("recursion limit") {
        "the JSON is nested deeper than the limit of 127 levels".to_owned()
    } else {
        format!("not valid JSON: {what}")
    };
    ReadError::new(cause, Some(if error.is_eof() { 1 } else { error.line().max(1) as u64 }))
}

impl<'a> From<&'a str> for Json<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl From<String> for Json<'_> {
    fn from(text: String) -> Self {
        Self::Text(text.into())
    }
}

impl<'a, T: Into<Json<'a>>> From<Option<T>> for Json<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl<'a> From<&'a Value> for Json<'a> {
    fn from(value: &'a Value) -> Self {
        Json::deserialize(value).unwrap_or_default()
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => out.serialize_unit(),
            Self::Bool(value) => out.serialize_bool(*value),
            Self::Int(value) => out.serialize_i64(*value),
            Self::Float(value) if !value.is_finite() => out.collect_str(value),
            Self::Float(value) => out.serialize_f64(*value),
            Self::Text(text) => out.serialize_str(text),
            Self::List(items) => out.collect_seq(items),
            Self::Object(entries) => {
                let mut sorted: Vec<_> = entries.iter().map(|(key, value)| (key, value)).collect();
                sorted.sort_by_key(|(key, _)| *key);
                out.collect_map(sorted)
            }
        }
    }
}

impl<'de> Deserialize<'de> for Json<'de> {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let mut value = Json::Null;
        Place(&mut value).deserialize(input)?;
        Ok(value)
    }
}

struct SomeKeys<'w>(&'w [&'w str]);

impl<'de> Visitor<'de> for SomeKeys<'_> {
    type Value = Json<'de>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut entries = Vec::new();
        while let Some(Key(key)) = map.next_key()? {
            match self.0.contains(&&*key) {
                true => entries.push((key, map.next_value()?)),
                false => _ = map.next_value::<serde::de::IgnoredAny>()?,
            }
        }
        Ok(Json::Object(entries))
    }
}

#[derive(serde::Deserialize)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

/// Where the next value goes. Handing it back through each layer of the parser is slower.
struct Place<'p, 'de>(&'p mut Json<'de>);

impl<'de> Place<'_, 'de> {
    #[inline]
    fn fill<E>(self, value: Json<'de>) -> Result<(), E> {
        // It holds a null, which needs no dropping.
        std::mem::forget(std::mem::replace(self.0, value));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for Place<'_, 'de> {
    type Value = ();

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Place<'_, 'de> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.fill(Json::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.fill(Json::Int(value))
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        match i64::try_from(value) {
            Ok(value) => self.fill(Json::Int(value)),
            // A number this large is an id, and a float would lose its last digits.
            Err(_) => self.fill(value.to_string().into()),
        }
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.fill(Json::Float(value))
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<(), E> {
        self.fill(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.fill(text.to_owned().into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut seq: A) -> Result<(), A::Error> {
        let mut items = Vec::new();
        while let Some(item) = seq.next_element()? {
            items.push(item);
        }
        self.fill(Json::List(items))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        let mut entries: Vec<(Cow<'de, str>, Json<'de>)> = Vec::with_capacity(12);
        while let Some(Key(key)) = map.next_key()? {
            let at = entries.len();
            entries.resize_with(at + 1, Default::default);
            entries[at].0 = key;
            map.next_value_seed(Place(&mut entries[at].1))?;
        }
        self.fill(Json::Object(entries))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pythons_numbers_and_half_pairs_are_read() {
        let json = Json::parse(r#"[NaN, -Infinity, "NaN \ud83d \ud83d\ude00 \\ud83d", -1]"#).unwrap();
        assert!(json.items()[0].as_f64().unwrap().is_nan());
        assert_eq!(json.items()[1], Json::Float(f64::NEG_INFINITY));
        assert_eq!(json.items()[2].as_str(), Some("NaN \u{fffd} 😀 \\ud83d"));
        assert_eq!(json.items()[3], Json::Int(-1));
    }

    #[test]
    fn paths_cross_lists_dotted_keys_and_spellings() {
        let json = Json::parse(r#"{"a.b": {"c": [1, {"Run Time": 7}]}, "a": {"x": 2}}"#).unwrap();
        assert_eq!(json.path("a.b.c.-1.run_time"), Some(&Json::Int(7)));
        assert_eq!(json.path("a.x"), Some(&Json::Int(2)));
        assert_eq!(json.path("a.y"), None);
    }

    #[test]
    fn a_key_given_twice_is_noticed_when_its_values_differ() {
        assert_eq!(Json::parse(r#"{"s": {"m": 1, "m": 0}}"#).unwrap().repeated_key(), Some("m"));
        assert_eq!(Json::parse(r#"{"m": 1, "m": 1}"#).unwrap().repeated_key(), None);
    }
}
