//! What a report says. All of it is plain text; in prose, text between backticks is code.

use std::path::Path;
use std::{fs, io};

use serde::{Deserialize, Serialize};

use crate::plot::Figure;

/// The body of a report, built from top to bottom.
#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    blocks: Vec<Block>,
}

/// Jobs store these, so a later version must still read each of them.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Block {
    Heading(String),
    /// It opens the part that is about one of several ranks.
    RankHeading {
        rank: usize,
        text: String,
    },
    Subheading(String),
    Paragraph(String),
    /// To be copied as it is.
    Code(String),
    /// The headline result.
    Answer(String),
    Warnings(Vec<String>),
    List(Vec<String>),
    Table {
        header: Vec<String>,
        rows: Vec<Vec<String>>,
        /// Where each row's first cell leads, if anywhere.
        links: Vec<String>,
    },
    Figure {
        title: String,
        caption: String,
        /// The result file that holds `svg`, which is therefore not stored again.
        file: String,
        #[serde(skip)]
        svg: String,
    },
}

impl Report {
    pub fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    pub fn heading(&mut self, text: &str) {
        self.blocks.push(Block::Heading(text.to_owned()));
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

    /// Adds nothing if there are none.
    pub fn warnings(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.blocks.push(Block::Warnings(items.to_vec()));
        }
    }

    /// Adds nothing if it is empty.
    pub fn list(&mut self, items: &[String]) {
        if !items.is_empty() {
            self.blocks.push(Block::List(items.to_vec()));
        }
    }

    pub fn table(&mut self, header: &[&str], rows: &[Vec<String>]) {
        self.linked_table(header, rows, &[]);
    }

    /// Each row's first cell links to its address, which the caller vouches for.
    pub fn linked_table(&mut self, header: &[&str], rows: &[Vec<String>], links: &[String]) {
        let header = header.iter().map(|&name| name.to_owned()).collect();
        self.blocks.push(Block::Table { header, rows: rows.to_vec(), links: links.to_vec() });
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
