//! A document as a value, before it is Markdown, HTML or terminal text. All text in it is plain:
//! each renderer escapes it, so none can forget to.

use super::sheet::Sheet;
use super::text::Text;

#[derive(Debug, Clone)]
pub enum Block {
    Heading(u8, String),
    Paragraph(Text),
    /// Something that must not be missed.
    Banner(Text),
    List(Vec<Text>),
    Table(Sheet),
    Image {
        alt: String,
        path: String,
    },
}
