//! Line charts over an axis of names, such as ranks, samples or genes.

use super::axis::{Axis, draw_left_title};
use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, INK, Rect, short};
use super::figure::Figure;
use super::font::LABEL;
use super::legend::{Key, Legends};
use super::pen::Pen;
use super::ticks::Ticks;

/// One line of a chart.
pub struct Series<'a> {
    pub name: String,
    /// There is a value for each x label. NaN, or an infinity, leaves a gap.
    pub values: &'a [f64],
}

/// Series on a shared y axis. A lone series that is unnamed, or named as that axis, has no legend.
pub struct LineChart<'a> {
    pub title: &'a str,
    pub x: Axis<'a>,
    pub y_title: &'a str,
    pub series: Vec<Series<'a>>,
    /// Values that the y axis must reach besides the data.
    pub y_include: &'a [f64],
    /// A labelled vertical line at a position on the x axis.
    pub mark: Option<(usize, &'a str)>,
}

impl LineChart<'_> {
    /// Lays the chart out and draws it.
    pub fn draw(&self) -> Figure {
        let count = self.x.labels.len();
        let area = self.area();
        let mut data = self.series.iter().flat_map(|series| series.values.iter().take(count));
        let ticks = Ticks::covering(data.clone().chain(self.y_include).copied(), 6);
        let mut canvas = Canvas::default();
        ticks.draw(&mut canvas, area);
        let edge = canvas.bounds().left;
        draw_left_title(&mut canvas, area, edge, self.y_title);
        canvas.rule((area.left, area.bottom), (area.right, area.bottom), INK);
        self.x.draw_below(&mut canvas, area, "point");
        self.draw_mark(&mut canvas, area);

        let mut entries = Vec::new();
        for (index, series) in self.series.iter().enumerate() {
            let pen = Pen { index, points: count };
            let place = |i| (self.x.centre(i, area.width()), ticks.y(series.values[i], area));
            let runs: Vec<Vec<_>> = runs(&series.values[..count.min(series.values.len())])
                .into_iter()
                .map(|run| run.into_iter().map(place).collect())
                .collect();
            pen.draw(&mut canvas, area, &runs);
            entries.push((Key::Line(pen), series.name.as_str()));
        }
        if let Some(size) = bin_size(count) {
            canvas.note(format!("Lines join the extremes of bins of {size} points."));
        }
        if !data.any(|value| value.is_finite()) {
            canvas.note("There are no values to show.".to_owned());
        }
        if !matches!(entries[..], [(_, name)] if name.is_empty() || name == self.y_title) {
            Legends::beside(&mut canvas, area.top).list("", &entries);
        }
        canvas.finish(self.title)
    }

    fn area(&self) -> Rect {
        Rect::new(0.0, 0.0, self.x.length(360, 360), 240.0)
    }

    fn draw_mark(&self, canvas: &mut Canvas, area: Rect) {
        let Some((index, label)) = self.mark.filter(|mark| mark.0 < self.x.labels.len()) else {
            return;
        };
        let x = short(self.x.centre(index, area.width()));
        let top = area.top - 7.0;
        let bottom = area.bottom;
        let line =
            format!(r##"<path d="M{x} {top}V{bottom}" stroke="#666666" stroke-dasharray="3 3"/>"##);
        canvas.element(area, &line);
        let lines = LABEL.wrap(label, area.width());
        // Near either end the label slides inwards, clear of the y axis and the legend.
        let half = lines.iter().map(|line| LABEL.width(line)).fold(0.0, f64::max) / 2.0;
        let middle = x.max(area.left + half).min(area.right - half);
        let above = top - 2.0 - lines.len() as f64 * LABEL.height();
        canvas.lines((middle, above), Anchor::Middle, LABEL, &lines);
    }
}

/// The indices to join, split at gaps. Keeping both extremes of each bin keeps every spike.
fn runs(values: &[f64]) -> Vec<Vec<usize>> {
    let mut runs = Vec::new();
    let mut run = Vec::new();
    for bin in bins(values.len()) {
        let present = bin.filter(|&i| values[i].is_finite());
        let order = |a: &usize, b: &usize| values[*a].total_cmp(&values[*b]);
        match present.clone().min_by(order).zip(present.max_by(order)) {
            Some((low, high)) if low == high => run.push(low),
            Some((low, high)) => run.extend([low.min(high), low.max(high)]),
            None => runs.push(std::mem::take(&mut run)),
        }
    }
    runs.push(run);
    runs.retain(|run| !run.is_empty());
    runs
}

#[cfg(test)]
mod tests {
    use super::super::borrowed;
    use super::super::testing::{AWKWARD, Picture, assert_legible, names, texts};
    use super::*;

    fn chart<'a>(labels: &'a [&'a str], values: &'a [f64], series: usize) -> LineChart<'a> {
        LineChart {
            title: "Chart",
            x: Axis { title: "Rank", labels },
            y_title: "Score",
            series: names("s", series).into_iter().map(|name| Series { name, values }).collect(),
            y_include: &[],
            mark: None,
        }
    }

    #[test]
    fn point_lies_at_its_value_on_an_axis_that_includes_zero() {
        let chart = LineChart { y_include: &[0.0], ..chart(&["2", "3"], &[4.0, 6.0], 1) };
        let (picture, area) = (Picture::of(&chart.draw()), chart.area());
        assert_eq!(picture.at(area.width() / 4.0, area.height() / 3.0), "#0072b2");
    }

    #[test]
    fn missing_value_breaks_the_line() {
        assert_eq!(runs(&[1.0, 2.0, f64::NAN, f64::INFINITY, 3.0]), [vec![0, 1], vec![4]]);
    }

    #[test]
    fn lone_point_among_many_is_still_visible() {
        let mut values = [f64::NAN; 100];
        values[50] = 1.0;
        let chart = chart(&[""; 100], &values, 1);
        let (picture, area) = (Picture::of(&chart.draw()), chart.area());
        assert_eq!(picture.at(area.width() * 0.505, area.height() / 2.0), "#0072b2");
    }

    #[test]
    fn long_series_is_small_but_keeps_its_spikes() {
        let mut values: Vec<f64> = (0..50_000).map(|i| f64::from(i).sin()).collect();
        values[12_345] = 9.0;
        values[12_346] = -9.0;
        assert!(runs(&values)[0].windows(2).any(|pair| pair == [12_345, 12_346]));
        let figure = chart(&borrowed(&names("gene", 50_000)), &values, 3).draw();
        assert!(figure.svg().len() < 100_000, "{} bytes", figure.svg().len());
        assert!(texts(&figure).join(" ").contains("extremes of bins of 62 or 63 points"));
    }

    #[test]
    fn chart_without_values_says_so() {
        let figure = chart(&["2"], &[f64::NAN], 1).draw();
        assert!(texts(&figure).contains(&"There are no values to show.".to_owned()));
    }

    #[test]
    fn legend_that_would_repeat_the_axis_is_left_out() {
        let figure = LineChart { y_title: "s1", ..chart(&["2"], &[1.0], 1) }.draw();
        assert_eq!(texts(&figure).iter().filter(|text| *text == "s1").count(), 1);
    }

    #[test]
    fn awkward_charts_stay_legible() {
        let long = AWKWARD.repeat(9);
        for (count, series, size) in [(0, 0, 1.0), (1, 1, 1e-12), (38, 100, 1e12), (5000, 2, 0.0)] {
            let values: Vec<f64> = (0..count).map(|i| size * (i as f64).cos()).collect();
            for (prefix, title) in [("", "Score"), (AWKWARD, &long)] {
                let labels = names(prefix, count);
                let labels = borrowed(&labels);
                let plain = chart(&labels, &values, series);
                assert_legible(
                    &LineChart { y_title: title, mark: Some((0, title)), ..plain }.draw(),
                );
            }
        }
    }
}
