//! A report as HTML that runs and fetches nothing: alone, or inside a job's page.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::blocks::{Block, Report};
use crate::plot::printable;

pub const STYLE: &str = include_str!("report.css");

const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'";

impl Report {
    /// A stand-alone page.
    pub fn html(&self, title: &str) -> String {
        let page = html! {
            (DOCTYPE) "\n"
            html lang="en" { "\n"
                head { "\n"
                    meta charset="utf-8"; "\n"
                    meta http-equiv="Content-Security-Policy" content=(POLICY); "\n"
                    meta name="viewport" content="width=device-width, initial-scale=1"; "\n"
                    title { (printable(title)) } "\n"
                    style { "\n" (PreEscaped(STYLE)) } "\n"
                } "\n"
                body { "\n"
                    main { "\n"
                        h1 { (printable(title)) } "\n"
                        (render(self.blocks()))
                    } "\n"
                } "\n"
            } "\n"
        };
        page.into_string()
    }
}

/// Consecutive figures sit side by side where there is room.
pub fn render(blocks: &[Block]) -> Markup {
    let is_figure = |block: &Block| matches!(block, Block::Figure { .. });
    html! {
        @for group in blocks.chunk_by(|a, b| is_figure(a) == is_figure(b)) {
            @let lines = html! { @for one in group { (block(one)) "\n" } };
            @if is_figure(&group[0]) { div.figures { "\n" (lines) } "\n" } @else { (lines) }
        }
    }
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) | Block::RankHeading { text, .. } => h2 { (printable(text)) },
            Block::Subheading(text) => h3 { (printable(text)) },
            Block::Paragraph(text) => p { (prose(text)) },
            Block::Code(text) => div.copyable { pre tabindex="0" { (text) } },
            Block::Answer(text) => p.answer { (prose(text)) },
            Block::Warnings(items) => aside.warnings {
                strong { "Warning" @if items.len() > 1 { "s" } }
                (bullets(items))
            },
            Block::List(items) => (bullets(items)),
            Block::Table { header, rows, links } => (table(header, rows, links)),
            Block::Figure { title, caption, svg, .. } => figure {
                @let source = BASE64_STANDARD.encode(svg);
                img alt=(printable(title)) src={ "data:image/svg+xml;base64," (source) };
                figcaption { (prose(caption)) }
            },
        }
    }
}

/// A backtick without a partner stays as it is.
fn prose(text: &str) -> Markup {
    let text = printable(text);
    let pieces: Vec<&str> = text.split('`').collect();
    html! {
        @for (at, piece) in pieces.iter().enumerate() {
            @if at % 2 == 0 { (piece) }
            @else if at + 1 == pieces.len() { "`" (piece) }
            @else { code { (piece) } }
        }
    }
}

fn bullets(items: &[String]) -> Markup {
    html! { ul { @for item in items { li { (prose(item)) } } } }
}

/// Columns of numbers align right, and a long table scrolls under its header.
fn table(header: &[String], rows: &[Vec<String>], links: &[String]) -> Markup {
    let numeric: Vec<bool> = (0..header.len()).map(|j| is_numeric(rows, j)).collect();
    let class = |j: usize| (numeric.get(j) == Some(&true)).then_some("number");
    let cell = |i: usize, j: usize| {
        let text = printable(&rows[i][j]);
        match links.get(i).filter(|_| j == 0) {
            // The page's own address may hold a job's id.
            Some(link) => html! { a href=(printable(link)) rel="noreferrer" { (text) } },
            None => html! { (text) },
        }
    };
    html! {
        // The tab stop lets a keyboard scroll the box.
        div.table tabindex="0" { table {
            thead {
                tr { @for (j, name) in header.iter().enumerate() {
                    th class=[class(j)] { (printable(name)) }
                } } "\n"
            }
            tbody { "\n"
                @for (i, row) in rows.iter().enumerate() {
                    tr { @for j in 0..row.len() { td class=[class(j)] { (cell(i, j)) } } } "\n"
                }
            }
        } }
    }
}

/// Whether a column holds numbers or percentages, and otherwise only marks for a missing value.
fn is_numeric(rows: &[Vec<String>], column: usize) -> bool {
    let cells = rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.trim());
    let mut present =
        cells.filter(|cell| !["", "-", "–", "—", "NA", "n/a"].contains(cell)).peekable();
    let is_number = |cell: &str| cell.replace([',', '%'], "").trim().parse::<f64>().is_ok();
    present.peek().is_some() && present.all(is_number)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::{Figure, Scatter};

    fn figure(title: &str) -> Figure {
        Scatter { title, x_title: "", y_title: "", classes: Vec::new(), labels: Vec::new() }.draw()
    }

    #[test]
    fn markup_is_escaped_everywhere() {
        let text = "<x>\"`<x>`";
        let mut report = Report::default();
        report.heading(text);
        report.subheading(text);
        report.paragraph(text);
        report.answer(text);
        report.warnings(&[text.into()]);
        report.list(&[text.into()]);
        report.table(&[text], &[vec![text.into()]]);
        report.figure("f.svg", &figure(text), text);
        let html = report.html(text);
        assert!(!html.contains("<x>"));
        assert_eq!(html.matches("&lt;x&gt;&quot;").count(), 12);
    }

    #[test]
    fn paired_backticks_become_code() {
        assert_eq!(
            prose("see `a<b` or ` alone").into_string(),
            "see <code>a&lt;b</code> or ` alone"
        );
    }

    #[test]
    fn no_warnings_add_nothing() {
        let mut report = Report::default();
        report.warnings(&[]);
        assert_eq!(report.html("t"), Report::default().html("t"));
    }

    #[test]
    fn only_columns_of_numbers_align_right() {
        let rows = [["7", "1e-3", "5 %", ""], ["TP53", "NA", "1,200%", ""]];
        let rows = rows.map(|row| row.map(String::from).to_vec());
        assert_eq!([0, 1, 2, 3].map(|j| is_numeric(&rows, j)), [false, true, true, false]);
    }

    #[test]
    fn consecutive_figures_share_a_row_even_across_appends() {
        let figure = figure("f");
        let mut first = Report::default();
        let mut second = Report::default();
        first.figure("f.svg", &figure, "");
        second.figure("f.svg", &figure, "");
        second.paragraph("between");
        second.figure("f.svg", &figure, "");
        first.append(second);
        let html = first.html("t");
        let rows = html.split(r#"<div class="figures">"#).skip(1);
        assert_eq!(rows.map(|row| row.matches("<figure>").count()).collect::<Vec<_>>(), [2, 1]);
    }
}
