//! Values that may be written in more than one way. Unlike an untagged enum, these keep the
//! error of the form that was meant.

use std::fmt;
use std::marker::PhantomData;

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// Text, a list or a table. A number counts as text, since ids are text.
#[derive(Debug, Clone)]
pub enum Form<L, T> {
    Text(String),
    Flag(bool),
    List(Vec<L>),
    Table(T),
}

/// Stands for a form that is not allowed.
#[derive(Debug, Clone)]
pub enum Never {}

impl<'de> Deserialize<'de> for Never {
    fn deserialize<D: Deserializer<'de>>(_: D) -> Result<Self, D::Error> {
        Err(D::Error::custom("a list or table is not expected here"))
    }
}

impl<'de, L: Deserialize<'de>, T: Deserialize<'de>> Deserialize<'de> for Form<L, T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(AnyForm(PhantomData))
    }
}

struct AnyForm<L, T>(PhantomData<(L, T)>);

impl<'de, L: Deserialize<'de>, T: Deserialize<'de>> Visitor<'de> for AnyForm<L, T> {
    type Value = Form<L, T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("text in quotes")
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Form::Text(text.to_owned()))
    }

    fn visit_bool<E>(self, flag: bool) -> Result<Self::Value, E> {
        Ok(Form::Flag(flag))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(Form::Text(number.to_string()))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(Form::Text(number.to_string()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(seq)).map(Form::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        T::deserialize(MapAccessDeserializer::new(map)).map(Form::Table)
    }
}

/// Text that is not blank, or a whole number.
#[derive(Debug, Clone)]
pub struct Id(pub String);

impl<'de> Deserialize<'de> for Id {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        match Form::<Never, Never>::deserialize(input)? {
            Form::Text(text) if !text.trim().is_empty() => Ok(Self(text)),
            _ => Err(D::Error::custom("this must be text, and not blank")),
        }
    }
}

pub fn text(id: Option<Id>) -> Option<String> {
    id.map(|id| id.0)
}

/// A number, which a plan that came through a spreadsheet may hold as text.
pub fn number<'de, D: Deserializer<'de>>(input: D) -> Result<Option<f64>, D::Error> {
    let value = serde_json::Value::deserialize(input)?;
    if value.is_null() {
        return Ok(None);
    }
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    let wrong = || D::Error::custom(format!("expected a number, not {}", crate::json::Json::from(&value).describe()));
    number.map(Some).ok_or_else(wrong)
}

/// A count, such as `3`, `3.0` or `"3"`.
pub fn count<'de, D: Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    let whole = |number: f64| match number.fract() == 0.0 && (0.0..=f64::from(u32::MAX)).contains(&number) {
        true => Ok(number as u32),
        false => Err(D::Error::custom(format!("expected a whole number from 1, not {number}"))),
    };
    number(input)?.map(whole).transpose()
}
