//! A report as HTML that fetches nothing: alone, or inside a job's page.
//!
//! What stands before the first heading opens it. The contents follow, and then the sections.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};
use sha2::{Digest, Sha256};

use super::blocks::{Block, FileNote, Report};
use super::prose::Prose;
use crate::plot::printable;

pub const STYLE: &str = include_str!("report.css");
pub const SCRIPT: &str = include_str!("report.js");
/// A shorter page needs no contents.
const MANY_SECTIONS: usize = 3;

struct Writer<'a> {
    prose: Prose<'a>,
    leading_rank: Option<usize>,
}

impl Report {
    /// A stand-alone page.
    pub fn html(&self, title: &str) -> String {
        let policy = format!(
            "default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; \
             script-src 'sha256-{}'",
            BASE64_STANDARD.encode(Sha256::digest(SCRIPT))
        );
        let page = html! {
            (DOCTYPE) "\n"
            html lang="en" { "\n"
                head { "\n"
                    meta charset="utf-8"; "\n"
                    meta http-equiv="Content-Security-Policy" content=(policy); "\n"
                    meta name="viewport" content="width=device-width, initial-scale=1"; "\n"
                    title { (printable(title)) } "\n"
                    style { "\n" (PreEscaped(STYLE)) } "\n"
                } "\n"
                body { "\n"
                    main { "\n" h1 { (printable(title)) } "\n" (self.body("")) } "\n"
                    script type="module" { (PreEscaped(SCRIPT)) } "\n"
                } "\n"
            } "\n"
        };
        page.into_string()
    }

    /// `files_at` goes before a result file's name in its address.
    pub fn body(&self, files_at: &str) -> Markup {
        let notes = self.blocks().iter().flat_map(|block| match block {
            Block::Files(notes) => &notes[..],
            _ => &[],
        });
        let files = notes.flat_map(|note| &note.names).map(String::as_str).collect();
        let writer = Writer { prose: Prose::new(files_at, files), leading_rank: self.leading_rank };
        let parts = self.blocks().chunk_by(|_, next| heading_of(next).is_none());
        let (sections, opening): (Vec<_>, Vec<_>) =
            parts.partition(|part| heading_of(&part[0]).is_some());
        let headings = Vec::from_iter(sections.iter().filter_map(|part| heading_of(&part[0])));
        let (figures, words): (Vec<_>, Vec<_>) =
            opening.into_iter().flatten().partition(|block| is_figure(block));
        html! {
            div.opening {
                div { @for block in words { (writer.block(block)) "\n" } }
                @for block in figures { (writer.block(block)) "\n" }
            }
            @if headings.len() >= MANY_SECTIONS {
                nav.contents aria-label="Contents" {
                    @for (at, heading) in headings.iter().enumerate() {
                        a href={ "#part-" (at + 1) } { (printable(heading)) }
                    }
                    a href="#glossary" { "Glossary" }
                }
            }
            @for (at, (section, heading)) in sections.iter().zip(headings).enumerate() {
                h2 id={ "part-" (at + 1) } { (printable(heading)) } "\n"
                @if matches!(section[0], Block::FoldedHeading(_)) {
                    details.more { summary { "Show this part" } (writer.section(&section[1..])) }
                } @else { (writer.section(&section[1..])) }
            }
            h2 #glossary { "Glossary" }
            (writer.prose.glossary())
        }
    }
}

impl Writer<'_> {
    /// A section's ranks are tabs, made of radio buttons so that they need no script.
    fn section(&self, blocks: &[Block]) -> Markup {
        let rank_of = |block: &Block| match block {
            Block::RankHeading { rank, .. } => Some(*rank),
            _ => None,
        };
        let parts = blocks.chunk_by(|_, next| rank_of(next).is_none());
        let (mut ranks, common): (Vec<_>, Vec<_>) =
            parts.partition(|part| rank_of(&part[0]).is_some());
        ranks.sort_by_key(|part| rank_of(&part[0]));
        let leading = ranks.iter().position(|part| rank_of(&part[0]) == self.leading_rank);
        html! {
            @for part in common { (self.run(part)) }
            @if !ranks.is_empty() { div.ranks.single[ranks.len() == 1] {
                @for (at, part) in ranks.iter().enumerate() {
                    @if let Block::RankHeading { rank, text } = &part[0] {
                        input type="radio" name="rank" id={ "rank-" (rank) } checked[at == leading.unwrap_or(0)];
                        label for={ "rank-" (rank) } { (printable(text)) }
                        section { (self.run(part)) } "\n"
                    }
                }
            } }
        }
    }

    /// Consecutive figures sit side by side where there is room.
    fn run(&self, blocks: &[Block]) -> Markup {
        self.prose.begin_section();
        html! {
            @for group in blocks.chunk_by(|a, b| is_figure(a) == is_figure(b)) {
                @let lines = html! { @for one in group { (self.block(one)) "\n" } };
                @if is_figure(&group[0]) { div.figures { "\n" (lines) } "\n" } @else { (lines) }
            }
        }
    }

    fn block(&self, block: &Block) -> Markup {
        let prose = &self.prose;
        html! {
            @match block {
                Block::Heading(_) | Block::FoldedHeading(_) => {},
                Block::RankHeading { text, .. } => h3.printed { (printable(text)) },
                Block::Subheading(text) => h3 { (printable(text)) },
                Block::Paragraph(text) => p { (prose.sentences(text)) },
                Block::Code(text) => div.copyable { pre tabindex="0" { (text) } },
                Block::Answer(text) => p.answer { (prose.sentences(text)) },
                Block::Warnings(items) => aside.warnings {
                    strong { "Warning" @if items.len() > 1 { "s" } }
                    (self.bullets(items))
                },
                Block::List(items) => (self.bullets(items)),
                Block::Table(table) => (table.html(prose)),
                Block::Files(notes) => (self.files(notes)),
                Block::Figure { title, caption, file, svg } => figure {
                    @let source = BASE64_STANDARD.encode(svg);
                    a.enlarge href=(prose.address(file)) title="Open at full size" {
                        img alt=(printable(title)) src={ "data:image/svg+xml;base64," (source) };
                    }
                    figcaption { (prose.sentences(caption)) }
                },
            }
        }
    }

    fn bullets(&self, items: &[String]) -> Markup {
        html! { ul { @for item in items { li { (self.prose.sentences(item)) } } } }
    }

    /// Lists the result files, with those of each folder folded away.
    fn files(&self, notes: &[FileNote]) -> Markup {
        let folder =
            |note: &FileNote| note.names[0].split_once('/').map(|parts| parts.0.to_owned());
        let list = |notes: &[FileNote]| {
            html! { dl.files { @for note in notes { div {
                dt { @for name in &note.names { (self.prose.file(name, name)) " " } }
                dd { (printable(&note.about)) }
            } } } }
        };
        html! { @for group in notes.chunk_by(|a, b| folder(a) == folder(b)) {
            @match folder(&group[0]) {
                Some(name) => details.more { summary { "In the folder " (name) } (list(group)) },
                None => (list(group)),
            }
        } }
    }
}

fn heading_of(block: &Block) -> Option<&str> {
    match block {
        Block::Heading(text) | Block::FoldedHeading(text) => Some(text),
        _ => None,
    }
}

fn is_figure(block: &Block) -> bool {
    matches!(block, Block::Figure { .. })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plot::{Figure, Scatter};

    fn figure(title: &str) -> Figure {
        Scatter { title, x_title: "", y_title: "", panels: Vec::new(), labels: Vec::new() }.draw()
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
    fn no_warnings_add_nothing() {
        let mut report = Report::default();
        report.warnings(&[]);
        assert_eq!(report.html("t"), Report::default().html("t"));
    }

    #[test]
    fn consecutive_figures_share_a_row_even_across_appends() {
        let figure = figure("f");
        let mut first = Report::default();
        let mut second = Report::default();
        first.heading("h");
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
