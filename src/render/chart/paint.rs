//! Paints a scene with plotters.

use std::fmt::Display;

use plotters::prelude::{BitMapBackend, Color, DrawingBackend, RGBAColor};
use plotters::style::text_anchor::{HPos, Pos, VPos};

use super::font::LINE_PER_EM;
use super::ink::{self, Ink};
use super::scene::{Anchor, Item, Point, Scene, Shape, WIDTH};
use super::svg::{DASH, SIZE_PER_EM, Svg};
use crate::error::{Fatal, Result};
use crate::render::SIGNATURE;

pub struct Chart {
    pub name: String,
    pub alt: String,
    pub svg: String,
    /// Only if the config asks for it.
    pub png: Option<Vec<u8>>,
}

/// A taller PNG is drawn at single density, to bound its memory.
const DOUBLE_DENSITY_HEIGHT: f64 = 3000.0;

#[derive(Clone, Copy, PartialEq)]
enum Medium {
    Vector,
    /// With this many pixels to one of the scene's.
    Raster(f64),
}

fn failed(error: impl Display) -> Fatal {
    Fatal::new(format!("a chart could not be drawn: {error}"), "This is a fault in bench-report; please report it.")
}

/// The card that a chart sits on.
fn card(scene: &Scene) -> [Item; 2] {
    let inset = |by: f64| Shape::Rect { from: (by, by), to: (WIDTH - by, scene.height - by), radius: 10.0 - by };
    [Item::Shape(inset(0.0), ink::RULE), Item::Shape(inset(1.0), ink::PAPER)]
}

fn draw<B: DrawingBackend>(backend: &mut B, medium: Medium, shape: &Shape, ink: Ink) -> Result<()> {
    let scale = if let Medium::Raster(scale) = medium { scale } else { 1.0 };
    let pixel = |(x, y): Point| ((x.round() * scale) as i32, (y.round() * scale) as i32);
    let [red, green, blue] = ink.channels();
    let colour = RGBAColor(red, green, blue, ink.alpha);
    match (shape, medium) {
        (&Shape::Rect { from, to, .. }, _) => backend.draw_rect(pixel(from), pixel(to), &colour.filled(), true),
        (&Shape::Dot { at, radius }, _) => {
            backend.draw_circle(pixel(at), (radius * scale) as u32, &colour.filled(), true)
        }
        (&Shape::Dashes { from, to }, Medium::Vector) => {
            backend.draw_line(pixel(from), pixel(to), &colour.stroke_width(1))
        }
        (&Shape::Dashes { from, to }, Medium::Raster(_)) => {
            let steps = ((to.0 - from.0).hypot(to.1 - from.1) / DASH).max(1.0);
            let along = |step: u32| {
                let share = (f64::from(step) / steps).min(1.0);
                pixel((from.0 + (to.0 - from.0) * share, from.1 + (to.1 - from.1) * share))
            };
            let style = colour.stroke_width(scale as u32);
            (0..steps as u32).step_by(2).try_for_each(|step| backend.draw_line(along(step), along(step + 1), &style))
        }
        (Shape::Text { at, text, font, anchor }, _) => {
            let across = match anchor {
                Anchor::Start => HPos::Left,
                Anchor::Middle => HPos::Center,
                Anchor::End => HPos::Right,
            };
            // A bitmap's baseline lies half a line below the point that it is given.
            let (size, down, y) = match medium {
                Medium::Vector => (font.size * SIZE_PER_EM, VPos::Center, at.1),
                Medium::Raster(_) => (font.size * LINE_PER_EM * scale, VPos::Top, at.1 - 0.28 * font.size),
            };
            backend.draw_text(text, &font.described(size).color(&colour).pos(Pos::new(across, down)), pixel((at.0, y)))
        }
    }
    .map_err(failed)
}

pub fn svg(scene: &Scene) -> Result<String> {
    let mut svg = Svg::new((WIDTH as u32, scene.height.round() as u32), &scene.alt);
    for item in card(scene).iter().chain(&scene.items) {
        match item {
            Item::Shape(shape, ink) => {
                if let Shape::Rect { radius, .. } = shape {
                    svg.corner_radius = *radius;
                }
                draw(&mut svg, Medium::Vector, shape, *ink)?;
            }
            Item::Open { tip, view } => svg.open_group(tip, view.as_ref()),
            Item::Close => svg.close_group(),
        }
    }
    Ok(svg.finish())
}

pub fn png(scene: &Scene) -> Result<Vec<u8>> {
    let scale = if scene.height > DOUBLE_DENSITY_HEIGHT { 1.0 } else { 2.0 };
    let (width, height) = ((WIDTH * scale) as u32, (scene.height.round() * scale) as u32);
    let mut pixels = vec![u8::MAX; width as usize * height as usize * 3];
    let mut backend = BitMapBackend::with_buffer(&mut pixels, (width, height));
    for item in &scene.items {
        if let Item::Shape(shape, ink) = item {
            draw(&mut backend, Medium::Raster(scale), shape, *ink)?;
        }
    }
    drop(backend);
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    encoder.set_filter(png::Filter::NoFilter);
    encoder.add_text_chunk("Software".to_owned(), SIGNATURE.to_owned()).map_err(failed)?;
    encoder.add_itxt_chunk("Description".to_owned(), scene.alt.clone()).map_err(failed)?;
    let mut writer = encoder.write_header().map_err(failed)?;
    writer.write_image_data(&pixels).and_then(|()| writer.finish()).map_err(failed)?;
    Ok(bytes)
}
