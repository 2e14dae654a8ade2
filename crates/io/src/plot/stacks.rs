//! A stack of shares for each column, under a bar of the column's total.

use super::axis::{Axis, draw_left_title};
use super::bins::{bin_size, bins};
use super::canvas::{Anchor, Canvas, INK, Rect};
use super::colour;
use super::figure::Figure;
use super::font::LABEL;
use super::legend::{Key, Legends, MAX_ENTRIES};
use super::text;
use super::ticks::Ticks;

const HEIGHT: f64 = 200.0;
const TOTALS_HEIGHT: f64 = 80.0;
const GAP: f64 = 16.0;
const TOTALS: &str = "#55606b";
const OTHERS: &str = "#c8c8c8";

pub struct Stacks<'a> {
    pub title: &'a str,
    pub columns: Axis<'a>,
    /// The parts are stacked from the bottom. Those that the legend has no room for are one grey.
    pub parts: Axis<'a>,
    /// Gives the amount of a part in a column.
    pub amount: &'a dyn Fn(usize, usize) -> f64,
    /// The titles of the totals and of the shares.
    pub y_titles: [&'a str; 2],
    /// The name and the number of columns of each group, from the left.
    pub groups: Vec<(&'a str, usize)>,
}

impl Stacks<'_> {
    pub fn draw(&self) -> Figure {
        let (columns, parts) = (self.columns.labels.len(), self.parts.labels.len());
        let area = Rect::new(0.0, 0.0, self.columns.length(580, 40), HEIGHT);
        let above = Rect::new(0.0, -GAP - TOTALS_HEIGHT, area.width(), TOTALS_HEIGHT);
        let total = |column| (0..parts).map(|part| (self.amount)(part, column)).sum::<f64>();
        let totals = Vec::from_iter((0..columns).map(total));
        let (shares, powers) = (Ticks::within(0.0, 1.0, 5), Ticks::powers_of_ten(&totals));
        let mut canvas = Canvas::default();
        shares.draw(&mut canvas, area);
        powers.draw(&mut canvas, above);
        let edge = canvas.bounds().left;
        draw_left_title(&mut canvas, above, edge, self.y_titles[0]);
        draw_left_title(&mut canvas, area, edge, self.y_titles[1]);

        let named = if parts > MAX_ENTRIES { MAX_ENTRIES - 1 } else { parts };
        let colour = |part| if part < named { colour::category(part) } else { OTHERS.to_owned() };
        let band = area.width() / bins(columns).len() as f64;
        let gap = if band >= 5.0 { 0.5 } else { 0.0 };
        for (at, bin) in bins(columns).enumerate() {
            let (left, right) = (at as f64 * band + gap, (at + 1) as f64 * band - gap);
            let highest = totals[bin.clone()].iter().copied().fold(1.0, f64::max);
            canvas
                .fill(Rect { left, right, top: powers.y(highest.log10(), above), ..above }, TOTALS);
            let mut bottom = area.bottom;
            for part in 0..parts {
                let share =
                    |column| (self.amount)(part, column) / totals[column].max(f64::MIN_POSITIVE);
                let height = HEIGHT * bin.clone().map(share).sum::<f64>() / bin.len() as f64;
                if height > 0.0 {
                    canvas.fill(Rect { left, right, top: bottom - height, bottom }, &colour(part));
                }
                bottom -= height;
            }
        }
        self.draw_groups(&mut canvas, Rect { top: above.top, ..area });
        self.columns.draw_below(&mut canvas, area, "column");
        if let Some(size) = bin_size(columns) {
            canvas.note(format!(
                "A bar shows the mean shares and the highest total of {size} columns."
            ));
        }
        let others = format!("{} others", parts - named);
        let names =
            self.parts.labels[..named].iter().copied().chain((named < parts).then_some(&*others));
        let entries = Vec::from_iter((0..).map(|part| Key::Swatch(colour(part))).zip(names));
        Legends::beside(&mut canvas, above.top).list(self.parts.title, &entries);
        canvas.finish(self.title)
    }

    /// Parts the groups by lines, and writes their names above, where there is room.
    fn draw_groups(&self, canvas: &mut Canvas, area: Rect) {
        let band = area.width() / self.columns.labels.len() as f64;
        let width_of = |columns: usize| columns as f64 * band;
        let fits =
            |&(name, columns): &(&str, usize)| LABEL.width(&text::label(name)) < width_of(columns);
        let is_level = self.groups.iter().all(fits);
        let (mut left, mut free_from, mut unnamed) = (area.left, f64::MIN, 0);
        for &(name, columns) in &self.groups {
            if left > area.left {
                canvas.rule((left, area.top), (left, area.bottom), INK);
            }
            let (middle, name) = (left + width_of(columns) / 2.0, text::label(name));
            if is_level {
                canvas.text((middle, area.top - 12.0), Anchor::Middle, LABEL, &name);
            } else if middle >= free_from {
                canvas.upward_text((middle, area.top - 6.0), Anchor::Start, LABEL, &name);
                free_from = middle + LABEL.height();
            } else {
                unnamed += 1;
            }
            left += width_of(columns);
        }
        if unnamed > 0 {
            canvas.note(format!("There is no room to name {unnamed} of the groups."));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::borrowed;
    use super::super::testing::{Picture, assert_legible, names, texts};
    use super::*;

    fn drawn(columns: usize, parts: usize, groups: Vec<(&str, usize)>) -> Figure {
        Stacks {
            title: "",
            columns: Axis { title: "Sample", labels: &borrowed(&names("s", columns)) },
            parts: Axis { title: "Part", labels: &borrowed(&names("p", parts)) },
            amount: &|part, column| [[750.0, 250.0], [0.0, 10.0], [0.0; 2]][column % 3][part % 2],
            y_titles: ["Total", "Share"],
            groups,
        }
        .draw()
    }

    #[test]
    fn parts_have_their_shares_under_the_total() {
        let figure = drawn(3, 2, vec![("a", 1), ("b", 2)]);
        let picture = Picture::of(&figure);
        let row = |y| [20.0, 60.0, 100.0].map(|x| picture.at(x, y));
        assert_eq!(row(45.0), ["#e69f00", "#e69f00", "#ffffff"]);
        assert_eq!(row(55.0), ["#0072b2", "#e69f00", "#ffffff"]);
        assert_eq!(row(-35.0), [TOTALS, TOTALS, "#ffffff"]);
        assert_eq!(row(-90.0), [TOTALS, "#ffffff", "#ffffff"]);
        assert_legible(&figure);
    }

    #[test]
    fn many_columns_parts_and_groups_stay_legible() {
        let figure = drawn(2000, 30, vec![("a long name", 20); 100]);
        assert!(texts(&figure).contains(&"11 others".to_owned()));
        assert_legible(&figure);
    }
}
