//! A plotters backend for SVG. Its own has no groups, tooltips, round corners or dashes.

use std::convert::Infallible;

use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind, FontStyle,
};

use super::ink::STYLE;
use crate::render::view::View;
use crate::render::{edition_mark, escape};

/// A font's size in plotters' unit, for each pixel of its size in SVG.
pub const SIZE_PER_EM: f64 = 1.24;
/// The length of a dash, and of the gap after it.
pub const DASH: f64 = 3.0;

type Drawn = Result<(), DrawingErrorKind<Infallible>>;

pub struct Svg {
    out: String,
    size: (u32, u32),
    /// For the rectangles that are drawn from now on.
    pub corner_radius: f64,
}

impl Svg {
    pub fn new(size @ (width, height): (u32, u32), alt: &str) -> Self {
        let out = format!(
            "<!-- {} -->\n<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"chart\" width=\"{width}\" \
             height=\"{height}\" viewBox=\"0 0 {width} {height}\" role=\"img\" aria-label=\"{}\">\n<style>{STYLE}</style>\n",
            edition_mark(),
            escape::markup(alt)
        );
        Self { out, size, corner_radius: 0.0 }
    }

    pub fn open_group(&mut self, tip: &str, view: Option<&View>) {
        let view = view.map(|view| format!(r#" data-view="{}""#, view.attribute())).unwrap_or_default();
        self.line(&format!("<g{view}><title>{}</title>", escape::markup(tip)));
    }

    pub fn close_group(&mut self) {
        self.line("</g>");
    }

    pub fn finish(self) -> String {
        self.out + "</svg>\n"
    }

    fn line(&mut self, markup: &str) {
        self.out.extend([markup, "\n"]);
    }
}

/// The attributes that paint a shape's `part`: its fill or its stroke.
fn paint(part: &str, BackendColor { alpha, rgb: (red, green, blue) }: BackendColor) -> String {
    let opacity = if alpha < 1.0 { format!(r#"opacity="{alpha}" "#) } else { String::new() };
    format!(r##"{opacity}{part}="#{red:02X}{green:02X}{blue:02X}""##)
}

/// Scenes have only filled shapes, and their only lines are dashed.
impl DrawingBackend for Svg {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Drawn {
        Ok(())
    }

    fn present(&mut self) -> Drawn {
        Ok(())
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Drawn {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_line<S: BackendStyle>(&mut self, (x1, y1): BackendCoord, (x2, y2): BackendCoord, style: &S) -> Drawn {
        let (stroke, width) = (paint("stroke", style.color()), style.stroke_width());
        self.line(&format!(
            r#"<line {stroke} stroke-width="{width}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}" stroke-dasharray="{DASH}"/>"#
        ));
        Ok(())
    }

    fn draw_rect<S: BackendStyle>(&mut self, (x, y): BackendCoord, to: BackendCoord, style: &S, _: bool) -> Drawn {
        let (width, height, fill) = (to.0 - x, to.1 - y, paint("fill", style.color()));
        let corners = if self.corner_radius > 0.0 { format!(r#" rx="{}""#, self.corner_radius) } else { String::new() };
        self.line(&format!(r#"<rect x="{x}" y="{y}" width="{width}" height="{height}" {fill}{corners}/>"#));
        Ok(())
    }

    fn draw_circle<S: BackendStyle>(&mut self, (x, y): BackendCoord, radius: u32, style: &S, _: bool) -> Drawn {
        let (fill, width) = (paint("fill", style.color()), style.stroke_width());
        self.line(&format!(r#"<circle cx="{x}" cy="{y}" r="{radius}" {fill} stroke-width="{width}"/>"#));
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(&mut self, text: &str, style: &S, (x, y): BackendCoord) -> Drawn {
        let anchor = match style.anchor().h_pos {
            HPos::Left => "",
            HPos::Center => r#" text-anchor="middle""#,
            HPos::Right => r#" text-anchor="end""#,
        };
        let weight = if matches!(style.style(), FontStyle::Bold) { r#" font-weight="bold""# } else { "" };
        let (size, fill) = (style.size() / SIZE_PER_EM, paint("fill", style.color()));
        let text = escape::markup(text).replace('\'', "&apos;");
        self.line(&format!(
            r#"<text x="{x}" y="{y}" dy="0.5ex"{anchor} font-size="{size}" {fill}{weight}>{text}</text>"#
        ));
        Ok(())
    }
}
