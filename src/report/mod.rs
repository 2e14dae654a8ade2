//! A stand-alone HTML page of prose, tables and figures, which runs and fetches nothing.
//!
//! All text is escaped. In prose, text between backticks is shown as code.

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::plot::{Figure, escape};

/// The body of a report, built from top to bottom.
#[derive(Default)]
pub struct Report {
    blocks: Vec<Block>,
}

impl Report {
    pub const STYLE: &str = include_str!("report.css");

    /// The markup of a stored report's answer, and of all that follows it.
    pub fn parts(page: &str) -> Option<(&str, &str)> {
        page.split_once("</h1>\n")?.1.rsplit_once("</main>")?.0.split_once('\n')
    }

    /// Starts a section.
    pub fn heading(&mut self, text: &str) {
        self.push(format!("<h2>{}</h2>", escape(text)));
    }

    /// Starts a part of a section.
    pub fn subheading(&mut self, text: &str) {
        self.push(format!("<h3>{}</h3>", escape(text)));
    }

    /// Adds prose.
    pub fn paragraph(&mut self, text: &str) {
        self.push(format!("<p>{}</p>", prose(text)));
    }

    /// Adds the headline result, set to stand out.
    pub fn answer(&mut self, text: &str) {
        self.push(format!(r#"<p class="answer">{}</p>"#, prose(text)));
    }

    /// Adds a box of warnings, unless there are none.
    pub fn warnings(&mut self, items: &[String]) {
        if !items.is_empty() {
            let title = if items.len() == 1 { "Warning" } else { "Warnings" };
            let list = bullets(items);
            self.push(format!(r#"<aside class="warnings"><strong>{title}</strong>{list}</aside>"#));
        }
    }

    /// Adds a bulleted list, unless it is empty.
    pub fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.push(bullets(items));
        }
    }

    /// Adds a table. Columns of numbers align right, and a long table scrolls under its header.
    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        self.linked_table(header, rows, &[]);
    }

    /// The same, with each row's first cell linking to its address, which the caller vouches for.
    pub fn linked_table(&mut self, header: &[&str], rows: &[Vec<String>], links: &[String]) {
        let numeric: Vec<bool> = (0..header.len()).map(|j| is_numeric(rows, j)).collect();
        let head = table_row("th", header, &numeric, None);
        let body: String = rows
            .iter()
            .enumerate()
            .map(|(i, row)| table_row("td", row, &numeric, links.get(i)))
            .collect();
        let table = format!("<table><thead>{head}</thead><tbody>\n{body}</tbody></table>");
        // The tab stop lets a keyboard scroll the box.
        self.push(format!(r#"<div class="table" tabindex="0">{table}</div>"#));
    }

    /// Embeds a figure. Consecutive figures sit side by side where there is room.
    pub fn figure(&mut self, figure: &Figure, caption: &str) {
        let image = format!(
            r#"<img alt="{}" src="data:image/svg+xml;base64,{}">"#,
            escape(figure.title()),
            BASE64_STANDARD.encode(figure.svg()),
        );
        let html = format!("<figure>{image}<figcaption>{}</figcaption></figure>", prose(caption));
        self.blocks.push(Block { html, is_figure: true });
    }

    /// Adds everything in another report.
    pub fn append(&mut self, other: Report) {
        self.blocks.extend(other.blocks);
    }

    /// The whole page.
    pub fn html(&self, title: &str) -> String {
        let (title, style) = (escape(title), Self::STYLE);
        let mut page = format!(
            r#"<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
{style}</style>
</head>
<body>
<main>
<h1>{title}</h1>
"#
        );
        for group in self.blocks.chunk_by(|a, b| a.is_figure == b.is_figure) {
            let (open, close) = if group[0].is_figure {
                ("<div class=\"figures\">\n", "</div>\n")
            } else {
                ("", "")
            };
            page += open;
            page.extend(group.iter().flat_map(|block| [&block.html, "\n"]));
            page += close;
        }
        page + "</main>\n</body>\n</html>\n"
    }

    fn push(&mut self, html: String) {
        self.blocks.push(Block { html, is_figure: false });
    }
}

const POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'";

struct Block {
    html: String,
    is_figure: bool,
}

/// Escapes text and marks up its code. A backtick without a partner stays as it is.
fn prose(mut text: &str) -> String {
    let mut html = String::new();
    while let Some((before, rest)) = text.split_once('`')
        && let Some((code, after)) = rest.split_once('`')
    {
        html += &format!("{}<code>{}</code>", escape(before), escape(code));
        text = after;
    }
    html + &escape(text)
}

fn bullets(items: &[String]) -> String {
    let items: String = items.iter().map(|item| format!("<li>{}</li>", prose(item))).collect();
    format!("<ul>{items}</ul>")
}

fn table_row(
    tag: &str,
    cells: &[impl AsRef<str>],
    numeric: &[bool],
    link: Option<&String>,
) -> String {
    let mut html = String::from("<tr>");
    for (j, cell) in cells.iter().enumerate() {
        let class = if numeric.get(j) == Some(&true) { r#" class="number""# } else { "" };
        let mut text = escape(cell.as_ref());
        if let Some(link) = link.filter(|_| j == 0) {
            // The page's own address may hold a job's id.
            text = format!(r#"<a href="{}" rel="noreferrer">{text}</a>"#, escape(link));
        }
        html += &format!("<{tag}{class}>{text}</{tag}>");
    }
    html + "</tr>\n"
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
    use crate::plot::Scatter;

    fn figure(title: &str) -> Figure {
        Scatter { title, x_title: "", y_title: "", classes: Vec::new() }.draw()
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
        report.figure(&figure(text), text);
        let html = report.html(text);
        assert!(!html.contains("<x>"));
        assert_eq!(html.matches("&lt;x&gt;&quot;").count(), 12);
    }

    #[test]
    fn paired_backticks_become_code() {
        assert_eq!(prose("see `a<b` or ` alone"), "see <code>a&lt;b</code> or ` alone");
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
        let (mut first, mut second) = (Report::default(), Report::default());
        first.figure(&figure, "");
        second.figure(&figure, "");
        second.paragraph("between");
        second.figure(&figure, "");
        first.append(second);
        let html = first.html("t");
        let rows = html.split(r#"<div class="figures">"#).skip(1);
        assert_eq!(rows.map(|row| row.matches("<figure>").count()).collect::<Vec<_>>(), [2, 1]);
    }
}
