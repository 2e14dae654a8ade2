//! A tree above the columns of a heat map.

use super::canvas::{Canvas, INK, Rect, short};
use crate::stats::Fork;

const HEIGHT: f64 = 56.0;

/// Draws the tree as wide as `map`, above everything drawn so far.
pub fn draw_tree(canvas: &mut Canvas, map: Rect, forks: &[Fork]) {
    let highest = forks.iter().map(|fork| fork.height).fold(0.0, f64::max);
    if highest == 0.0 {
        return;
    }
    let area = Rect::new(map.left, canvas.bounds().top - 3.0 - HEIGHT, map.width(), HEIGHT);
    let band = area.width() / (forks.len() + 1) as f64;
    let x = |place: f64| short(area.left + (place + 0.5) * band);
    let y = |height: f64| short(area.bottom - HEIGHT * height / highest);
    let mut path = String::new();
    for &Fork { branches: [left, right], height } in forks {
        path +=
            &format!("M{} {}V{}H{}V{}", x(left.0), y(left.1), y(height), x(right.0), y(right.1));
    }
    canvas.element(
        area,
        &format!(r#"<path d="{path}" fill="none" stroke="{INK}" stroke-width=".7"/>"#),
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn branches_stand_over_their_columns() {
        let forks = [
            Fork { branches: [(0.0, 0.0), (1.0, 0.0)], height: 0.5 },
            Fork { branches: [(0.5, 0.5), (2.0, 0.0)], height: 1.0 },
        ];
        let mut canvas = Canvas::default();
        draw_tree(&mut canvas, Rect::new(0.0, 0.0, 30.0, 30.0), &forks);
        assert!(canvas.finish("").svg().contains("M5 -3V-31H15V-3M10 -31V-59H25V-3"));
    }
}
