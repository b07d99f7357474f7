//! Named sets of prompts.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The tag that always exists.
pub const CATEGORY: &str = "category";

/// A prompt's value for each tag that it has. A list, since a map for each of a million prompts would be large.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "BTreeMap<String, String>", into = "BTreeMap<String, String>")]
pub struct Tags(Vec<(String, String)>);

impl Tags {
    pub fn of_category(category: Option<String>) -> Self {
        Self(Vec::from_iter(category.map(|value| (CATEGORY.to_owned(), value))))
    }

    pub fn get(&self, tag: &str) -> Option<&str> {
        self.iter().find(|(known, _)| *known == tag).map(|(_, value)| value)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(tag, value)| (tag.as_str(), value.as_str()))
    }

    /// Gives the tag this value, unless it has one.
    pub fn fill(&mut self, tag: &str, value: &str) {
        if self.get(tag).is_none() {
            self.0.push((tag.to_owned(), value.to_owned()));
        }
    }
}

impl From<BTreeMap<String, String>> for Tags {
    fn from(tags: BTreeMap<String, String>) -> Self {
        Self(tags.into_iter().collect())
    }
}

impl From<Tags> for BTreeMap<String, String> {
    fn from(tags: Tags) -> Self {
        tags.0.into_iter().collect()
    }
}

/// In a config and in JSON, a slice is written as its category, or as null.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Option<String>", into = "Option<String>")]
pub enum Slice {
    #[default]
    All,
    /// The prompts with one value of a tag.
    Tagged { tag: String, value: String },
}

impl Slice {
    pub fn category(name: &str) -> Self {
        Self::Tagged { tag: CATEGORY.to_owned(), value: name.to_owned() }
    }

    pub fn holds(&self, tags: &Tags) -> bool {
        self.tagged().is_none_or(|(tag, value)| tags.get(tag) == Some(value))
    }

    pub fn is_all(&self) -> bool {
        *self == Self::All
    }

    /// The tag and its value.
    pub fn tagged(&self) -> Option<(&str, &str)> {
        match self {
            Self::All => None,
            Self::Tagged { tag, value } => Some((tag, value)),
        }
    }

    pub fn tag(&self) -> Option<&str> {
        self.tagged().map(|(tag, _)| tag)
    }

    /// "in the category live only", or "on the prompts where difficulty is hard". `None` for all the prompts.
    pub fn only(&self) -> Option<String> {
        let (tag, value) = self.tagged()?;
        Some(if tag == CATEGORY {
            format!("in the {tag} {value} only")
        } else {
            format!("on the prompts where {tag} is {value}")
        })
    }

    /// What people call it: the tag's value.
    pub fn name(&self) -> &str {
        self.tagged().map_or("all prompts", |(_, value)| value)
    }
}

impl From<Option<String>> for Slice {
    fn from(category: Option<String>) -> Self {
        category.map_or(Self::All, |name| Self::category(&name))
    }
}

impl From<Slice> for Option<String> {
    fn from(slice: Slice) -> Self {
        slice.tagged().filter(|(tag, _)| *tag == CATEGORY).map(|(_, value)| value.to_owned())
    }
}

/// A slice written as `{ difficulty = "hard" }`.
pub mod as_where {
    use std::collections::BTreeMap;

    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    use super::Slice;
    use crate::json::{Json, scalar};

    pub fn serialize<S: Serializer>(slice: &Option<Slice>, out: S) -> Result<S::Ok, S::Error> {
        slice.as_ref().and_then(Slice::tagged).map(|entry| BTreeMap::from([entry])).serialize(out)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(input: D) -> Result<Option<Slice>, D::Error> {
        let Some(mut entries) = Option::<BTreeMap<String, serde_json::Value>>::deserialize(input)? else {
            return Ok(None);
        };
        let only = entries.pop_first().filter(|_| entries.is_empty());
        let slice = only
            .and_then(|(tag, value)| Some(Slice::Tagged { tag, value: scalar::label(&Json::from(&value))?.into() }));
        let wrong = "`where` takes one tag and one value, as in { difficulty = \"hard\" }";
        slice.map(Some).ok_or_else(|| D::Error::custom(wrong))
    }
}
