//! What a report says. All of it is plain text; in prose, text between backticks is code.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::table::{MAX_PACKED_BYTES, Table};
use crate::plot::Figure;

/// The body of a report, built from top to bottom.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    blocks: Vec<Block>,
    /// This rank is shown first.
    #[serde(default)]
    pub(super) leading_rank: Option<usize>,
}

/// Jobs store these, so a later version must still read each of them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Block {
    Heading(String),
    /// It opens a section that stays closed until the reader asks for it.
    FoldedHeading(String),
    /// It opens the part that is about one of several ranks, which lasts until the next heading.
    RankHeading {
        rank: usize,
        text: String,
    },
    Subheading(String),
    Paragraph(String),
    /// The reader copies this text as it is.
    Code(String),
    /// The headline result.
    Answer(String),
    Warnings(Vec<String>),
    List(Vec<String>),
    Table(Table),
    Files(Vec<FileNote>),
    Figure {
        title: String,
        caption: String,
        /// The result file that holds `svg`, which is therefore not stored again.
        file: String,
        #[serde(skip)]
        svg: String,
    },
}

/// A note says what some result files hold, which all have the same content.
#[derive(Serialize, Deserialize)]
pub struct FileNote {
    pub names: Vec<String>,
    pub about: String,
}

impl Report {
    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn heading(&mut self, text: &str) {
        self.blocks.push(Block::Heading(text.to_owned()));
    }

    pub fn folded_heading(&mut self, text: &str) {
        self.blocks.push(Block::FoldedHeading(text.to_owned()));
    }

    pub fn rank_heading(&mut self, rank: usize, text: &str) {
        self.blocks.push(Block::RankHeading { rank, text: text.to_owned() });
    }

    pub fn subheading(&mut self, text: &str) {
        self.blocks.push(Block::Subheading(text.to_owned()));
    }

    pub fn paragraph(&mut self, text: &str) {
        self.blocks.push(Block::Paragraph(text.to_owned()));
    }

    pub fn code(&mut self, text: &str) {
        self.blocks.push(Block::Code(text.to_owned()));
    }

    pub fn answer(&mut self, text: &str) {
        self.blocks.push(Block::Answer(text.to_owned()));
    }

    /// Adds the warnings, if there are any.
    pub fn warnings(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.blocks.push(Block::Warnings(items.to_vec()));
        }
    }

    /// Adds a list, unless it is empty.
    pub fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.blocks.push(Block::List(items.to_vec()));
        }
    }

    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        self.add_table(Table::new(header, rows.iter().cloned()));
    }

    /// Each row's first cell links to its address, which the caller vouches for.
    pub fn linked_table(&mut self, header: &[&str], rows: &[Vec<String>], links: &[String]) {
        self.add_table(Table::linked(header, rows, links));
    }

    pub fn add_table(&mut self, table: Table) {
        self.blocks.push(Block::Table(table));
    }

    /// Lists the result files. Wherever prose names one of them, it then links to it.
    pub fn files(&mut self, files: Vec<FileNote>) {
        self.blocks.push(Block::Files(files));
    }

    pub fn figure(&mut self, file: &str, figure: &Figure, caption: &str) {
        self.blocks.push(Block::Figure {
            title: figure.title().to_owned(),
            caption: caption.to_owned(),
            file: file.to_owned(),
            svg: figure.svg().to_owned(),
        });
    }

    pub fn append(&mut self, other: Report) {
        self.blocks.extend(other.blocks);
    }

    /// Takes out the figure with the first of these `files` that it has.
    pub fn take_figure(&mut self, files: &[String]) -> Report {
        let place = |wanted: &String| {
            let is_it =
                |block: &Block| matches!(block, Block::Figure { file, .. } if file == wanted);
            self.blocks.iter().position(is_it)
        };
        let figure = files.iter().find_map(place).map(|at| self.blocks.remove(at));
        Report { blocks: Vec::from_iter(figure), leading_rank: None }
    }

    /// Shows this rank first. Where the long tables would make the page heavy, those of the other
    /// ranks are the first to keep only their first rows.
    pub fn lead_with(&mut self, rank: Option<usize>) {
        self.leading_rank = rank;
        let (mut tables, mut is_aside) = (Vec::new(), false);
        for block in &mut self.blocks {
            match block {
                Block::Heading(_) | Block::FoldedHeading(_) => is_aside = false,
                Block::RankHeading { rank: headed, .. } => is_aside = Some(*headed) != rank,
                Block::Table(table) => tables.push((is_aside, table)),
                _ => {}
            }
        }
        tables.sort_by_key(|&(is_aside, _)| is_aside);
        let mut room = MAX_PACKED_BYTES;
        for (_, table) in tables {
            table.take_room(&mut room);
        }
    }

    /// Gives a report that was stored its figures again.
    pub fn read_figures(&mut self, results: &Path) -> io::Result<()> {
        for block in &mut self.blocks {
            if let Block::Figure { file, svg, .. } = block {
                *svg = fs::read_to_string(results.join(file))?;
            }
        }
        Ok(())
    }
}
