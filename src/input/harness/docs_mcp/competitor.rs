//! Who ran: an entry of the manifest, and the cell that it becomes.

use crate::finding::Scope;
use crate::json::{Json, scalar};

/// One repeat of one tool with one model.
#[derive(Default)]
pub struct Competitor {
    pub id: String,
    /// The id of its entry in the manifest, which only in the agentic layout is not its own.
    pub system: String,
    pub repeat: u32,
    pub in_manifest: bool,
    pub entry: Json<'static>,
    /// Before the config's mapping.
    pub tool: String,
    pub model: Option<String>,
    pub version: Option<String>,
    /// What its files must give as `tool_model_key`, when the manifest says enough to tell.
    pub key: Option<String>,
    /// After the config's mapping.
    pub cell: (Option<String>, Option<String>),
}

impl Competitor {
    pub fn text(&self, path: &str) -> Option<String> {
        text(&self.entry, path)
    }

    pub fn has_no_tool(&self) -> bool {
        matches!(self.text("adapter").as_deref(), Some("no-mcp-baseline" | "no_mcp_baseline" | "none"))
    }

    /// The fields that each of its records starts with.
    pub fn fields(&self) -> Json<'_> {
        let listed = |key| self.entry.get(key).and_then(Json::as_str).into();
        let mut fields = vec![
            ("competitor_id".into(), self.id.as_str().into()),
            ("name".into(), listed("name")),
            ("adapter".into(), listed("adapter")),
            ("provider".into(), listed("provider")),
            ("tool".into(), self.tool.as_str().into()),
            ("model".into(), self.model.as_deref().into()),
            ("tool_version".into(), self.version.as_deref().into()),
        ];
        if self.system != self.id {
            fields.push(("repeat".into(), Json::Int(self.repeat.into())));
        }
        Json::Object(fields)
    }

    pub fn scope(&self) -> Scope<'static> {
        Scope {
            tool: self.cell.0.clone().map(Into::into),
            model: self.cell.1.clone().map(Into::into),
            ..Scope::default()
        }
    }
}

pub fn text(entry: &Json<'_>, path: &str) -> Option<String> {
    path.split('.').try_fold(entry, |value, key| value.get(key)).and_then(scalar::id).map(|text| text.trim().to_owned())
}

/// An id becomes a folder's name, so it must not lead anywhere else.
pub fn is_plain(id: &str) -> bool {
    !id.starts_with('.') && !id.contains(['/', '\\', ':'])
}
