//! The comparison as a picture: for each figure, one point for each shader, ours against NAK's.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

use super::Comparison;
use super::measure::{self, CYCLES, INSTRUCTIONS, Measure, TIME};

const PANEL: u32 = 360;
const FONT: &str = "sans-serif";

/// The text of an SVG file.
pub fn draw(comparison: &Comparison) -> Result<String> {
    let mut svg = String::new();
    let picture = SVGBackend::with_string(&mut svg, (3 * PANEL, PANEL + 40)).into_drawing_area();
    picture.fill(&WHITE)?;
    let title = format!("Each shader on {}. Below the line, sassafras is better.", comparison.sm);
    let panels = picture.titled(&title, (FONT, 20))?.split_evenly((1, 3));
    for (index, (area, measure)) in panels.iter().zip([TIME, INSTRUCTIONS, CYCLES]).enumerate() {
        panel(area, &measure, comparison, index == 0)?;
    }
    picture.present()?;
    drop((panels, picture));
    Ok(svg)
}

fn panel(
    area: &DrawingArea<SVGBackend, Shift>,
    measure: &Measure,
    comparison: &Comparison,
    has_legend: bool,
) -> Result<()> {
    let points = |rows: Vec<_>| {
        let pairs = measure.pairs(rows).0.into_iter();
        pairs.filter_map(|it| Some((it.theirs.max(1) as f64, it.ours?.max(1) as f64)))
    };
    let all = || points(comparison.rows.iter().collect()).flat_map(<[f64; 2]>::from);
    let (least, most) = (all().fold(f64::MAX, f64::min) / 1.5, all().fold(1.0, f64::max) * 1.5);
    let mut chart = ChartBuilder::on(area)
        .caption(measure.name, (FONT, 18))
        .margin(10)
        .x_label_area_size(38)
        .y_label_area_size(48)
        .build_cartesian_2d((least..most).log_scale(), (least..most).log_scale())?;
    let label = |value: &f64| format!("{value:e}");
    let mut mesh = chart.configure_mesh();
    mesh.x_desc("NAK").y_desc("sassafras").label_style((FONT, 14)).max_light_lines(0);
    mesh.x_labels(8).y_labels(8).x_label_formatter(&label).y_label_formatter(&label).draw()?;
    chart.draw_series([PathElement::new([(least, least), (most, most)], BLACK)])?;
    for (index, (source, rows)) in measure::by_source(&comparison.rows).enumerate() {
        let style = Palette99::pick(index).mix(0.7).filled();
        let series = chart.draw_series(points(rows).map(|point| Circle::new(point, 2, style)))?;
        series.label(source).legend(move |(x, y)| Circle::new((x + 16, y), 4, style));
    }
    if has_legend {
        let mut legend = chart.configure_series_labels();
        legend.position(SeriesLabelPosition::UpperLeft).label_font((FONT, 14)).draw()?;
    }
    Ok(())
}
