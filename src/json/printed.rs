//! Lists of objects as Python prints them, which is how pandas writes one to a CSV cell.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Json;

/// A string in either kind of quotes, or one of the words that JSON spells otherwise.
static TOKEN: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|True|False|None"#).expect("a fixed pattern"));
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r#"\\.|""#).expect("a fixed pattern"));

/// `None` for any other text, and for a list that holds what JSON cannot, such as a class's instance.
pub fn objects(text: &str) -> Option<Json<'static>> {
    let text = Some(text.trim()).filter(|text| text.starts_with("[{"))?;
    let json = TOKEN.replace_all(text, |token: &Captures<'_>| match &token[0] {
        "None" => "null".to_owned(),
        flag @ ("True" | "False") => flag.to_lowercase(),
        quoted => format!("\"{}\"", ESCAPE.replace_all(&quoted[1..quoted.len() - 1], escape)),
    });
    Json::parse(&json).ok().map(Json::into_owned)
}

fn escape(found: &Captures<'_>) -> String {
    match &found[0] {
        "\"" => "\\\"",
        "\\'" => "'",
        "\\x" => "\\u00",
        same => same,
    }
    .to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_python_prints_is_what_it_would_dump() {
        // `repr` and `json.dumps` of one value.
        let printed = r#"[{'a': "it's True", 'b': 'say "no", it\'s\n\xa0\\x', 'c': [True, False, None, 1.5]}]"#;
        let dumped = r#"[{"a": "it's True", "b": "say \"no\", it's\n\u00a0\\x", "c": [true, false, null, 1.5]}]"#;
        assert_eq!(objects(printed), Some(Json::parse(dumped).unwrap()));
        assert_eq!(objects("[{'at': datetime.date(2026, 1, 2)}]"), None);
        assert_eq!(objects("[{'name': 'sear"), None);
    }
}
