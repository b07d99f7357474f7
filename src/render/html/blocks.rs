//! A document as HTML.

use unicode_width::UnicodeWidthStr;

use crate::render::doc::Block;
use crate::render::escape;
use crate::render::number::NONE;
use crate::render::sheet::{Align, Heading, Role, Sheet};
use crate::render::text::{Span, Text};
use crate::render::view::View;

/// A longer name may wrap.
const SHORT_NAME: usize = 24;

pub fn markup(blocks: &[Block]) -> String {
    let one = |block: &Block| match block {
        Block::Heading(level, title) => format!("<h{level}>{}</h{level}>\n", escape::markup(title)),
        Block::Paragraph(text) => format!("<p>{}</p>\n", inline(text)),
        Block::Banner(text) => format!("<p class=\"banner\">{}</p>\n", inline(text)),
        Block::List(items) if items.is_empty() => String::new(),
        Block::List(items) => {
            format!(
                "<ul>\n{}</ul>\n",
                String::from_iter(items.iter().map(|item| format!("<li>{}</li>\n", inline(item))))
            )
        }
        Block::Table(sheet) => table(sheet),
        // The page loads nothing.
        Block::Image { .. } => String::new(),
    };
    blocks.iter().map(one).collect()
}

fn table(sheet: &Sheet) -> String {
    let class = |heading: &Heading| match (heading.role, heading.align) {
        (Role::Model | Role::Name, _) => " class=\"name\"",
        (Role::Figure, Align::Right) => " class=\"number\"",
        (Role::Figure, Align::Left) => "",
    };
    let mut out = String::from("<div class=\"scroll\" tabindex=\"0\"><table class=\"sheet\">\n<thead><tr>");
    for column in &sheet.headings {
        out += &format!("<th scope=\"col\"{}>{}</th>", class(column), escape::markup(&column.title));
    }
    out += "</tr></thead>\n<tbody>\n";
    let none = Text::from(NONE);
    for (index, row) in sheet.rows.iter().enumerate() {
        out += "<tr>";
        for (text, column) in row.iter().zip(&sheet.headings) {
            let is_figure = column.role == Role::Figure && *text != none;
            let content = match sheet.view(index, column).filter(|_| is_figure).as_ref().map(View::attribute) {
                // The longest of figures may break before its numbers.
                Some(view) => {
                    format!("<a href=\"#{view}\">{}</a>", inline(text).replace("established (", "established <wbr>("))
                }
                None => inline(text),
            };
            let long = column.role != Role::Figure && content.width() > SHORT_NAME;
            out.extend(["<td", if long { " class=\"long\"" } else { class(column) }, ">", &content, "</td>"]);
        }
        out += "</tr>\n";
    }
    out += "</tbody></table></div>\n";
    out.extend(sheet.notes.iter().map(|note| format!("<p class=\"note\">{}</p>\n", inline(note))));
    out
}

fn inline(text: &Text) -> String {
    let span = |span: &Span| match span {
        Span::Plain(text) => escape::markup(text),
        Span::Strong(text) => format!("<strong>{}</strong>", escape::markup(text)),
        Span::Code(text) => format!("<code>{}</code>", escape::markup(text)),
        Span::Link { text, target } => {
            format!("<a href=\"{}\">{}</a>", escape::url(target).replace('&', "&amp;"), escape::markup(text))
        }
    };
    text.0.iter().map(span).collect()
}
