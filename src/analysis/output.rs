//! The result folder as an analysis fills it: tables, figures, warnings and the report.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::fact::Fact;
use super::listing::GroupWord;
use super::prose::headed;
use crate::control::Control;
use crate::error::{Result, counted, some_of};
use crate::format::table::{Field, Table};
use crate::format::table_layout::Layouts;
use crate::matrix::Symbols;
use crate::plot::Figure;
use crate::report::{self, Report};

/// Each picture takes some 10 MB while it is drawn.
const MOST_PICTURES_AT_ONCE: usize = 4;

pub struct Output {
    pub(super) folder: PathBuf,
    /// It is false if the folder is thrown away, so that no warning may send its reader there.
    pub keeps_folder: bool,
    /// The report and the figures show genes by these. Tables keep the matrix's labels.
    pub symbols: Symbols,
    pub group_word: GroupWord,
    pub warnings: Vec<String>,
    /// The parts of `methods.txt`, each of whole sentences.
    pub(super) methods: Vec<String>,
    /// The middle of the report. The answer and the warnings go above it, the options below.
    pub report: Report,
    /// What in this job speaks for the answer or against it.
    pub grounds: Option<String>,
    /// A row for every gene, and for every sample. Without them, the summary's groups give some.
    pub every_gene: Option<report::Table>,
    pub every_sample: Option<report::Table>,
    /// Each figure's title, keyed by its files' stem.
    pub(super) figure_titles: BTreeMap<String, String>,
    /// Writing takes time too, so it reports its progress and can be cancelled.
    pub control: Control,
    /// What the answer says besides its ranks, groups and samples.
    pub facts: Vec<Fact>,
    pub(super) layouts: Layouts,
    left_out: Option<Table>,
    /// The PNG files that are still to be drawn.
    pictures: Vec<(PathBuf, Figure)>,
}

impl Output {
    pub fn new(folder: &Path, warnings: Vec<String>, control: Control) -> Self {
        let folder = folder.to_owned();
        Self {
            folder,
            keeps_folder: true,
            symbols: Symbols::default(),
            group_word: GroupWord::CLUSTER,
            warnings,
            methods: Vec::new(),
            report: Report::default(),
            grounds: None,
            every_gene: None,
            every_sample: None,
            figure_titles: BTreeMap::new(),
            control,
            facts: Vec::new(),
            layouts: Layouts::default(),
            left_out: None,
            pictures: Vec::new(),
        }
    }

    pub fn table(
        &self,
        name: &str,
        header: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Result<Table> {
        Table::create(&self.path(name)?, header, name, self.layouts.clone())
    }

    /// Writes a whole table of `value(row, column)`.
    pub fn matrix<T: Field>(
        &self,
        file: &str,
        corner: &str,
        [rows, columns]: [&[String]; 2],
        value: impl Fn(usize, usize) -> T,
    ) -> Result<()> {
        let mut table = self.table(file, headed(corner, columns))?;
        for (i, name) in rows.iter().enumerate() {
            table.labelled_row(name, (0..columns.len()).map(|j| value(i, j)))?;
        }
        table.finish()
    }

    pub fn json(&self, name: &str, content: &impl serde::Serialize) -> Result<()> {
        Ok(fs::write(self.path(name)?, serde_json::to_string(content)? + "\n")?)
    }

    pub fn warn(&mut self, warning: impl Into<String>) {
        self.warnings.push(warning.into());
    }

    /// Adds a shared piece's sentences to the methods, once however often the piece is used.
    pub fn add_to_methods(&mut self, sentences: String) {
        if !self.methods.contains(&sentences) {
            self.methods.push(sentences);
        }
    }

    /// Warns if there are any `names`. `warning` gets their count, such as "3 genes", and the
    /// first few.
    pub fn warn_of(
        &mut self,
        kind: &str,
        names: &[&str],
        warning: impl FnOnce(String, String) -> String,
    ) {
        if !names.is_empty() {
            self.warn(warning(counted(names.len(), kind), some_of(names)));
        }
    }

    /// Warns, as [`Self::warn_of`] does, of data that was dropped or altered, and lists it in
    /// `left-out.tsv`.
    pub fn set_aside(
        &mut self,
        kind: &str,
        names: &[&str],
        reason: &str,
        warning: impl FnOnce(String, String) -> String,
    ) -> Result<()> {
        let warning = self.leave_out(kind, names, reason, warning)?;
        self.warnings.extend(warning);
        Ok(())
    }

    /// Lists data in `left-out.tsv`, and gives the sentence about it, which need not become a
    /// warning.
    pub fn leave_out(
        &mut self,
        kind: &str,
        names: &[&str],
        reason: &str,
        sentence: impl FnOnce(String, String) -> String,
    ) -> Result<Option<String>> {
        for name in names {
            self.list_left_out(kind, name, None, reason)?;
        }
        let ending = if self.keeps_folder { "; see left-out.tsv." } else { "." };
        let whole = || sentence(counted(names.len(), kind), some_of(names)) + ending;
        Ok((!names.is_empty()).then(whole))
    }

    pub fn warn_of_missing(&mut self, cells: u64) {
        if cells > 0 {
            let cells = counted(cells, "missing cell");
            self.warn(format!("The fit ignores {cells}; none is read as zero."));
            self.add_to_methods("Missing values played no part in the fit.".to_owned());
        }
    }

    /// Warns of groups that differ only in letter case, a full stop, or how a letter is encoded.
    /// They may be a slip, or meant, as the genotypes AA and Aa are.
    pub fn warn_of_like_names<'n>(
        &mut self,
        kinds: &str,
        names: impl IntoIterator<Item = &'n String>,
    ) {
        let plain =
            |name: &str| String::from_iter(name.trim_end_matches('.').nfkc()).to_lowercase();
        let mut sorted: Vec<&str> = names.into_iter().map(String::as_str).collect();
        sorted.sort_by_cached_key(|name| plain(name));
        let runs = sorted.chunk_by(|a, b| plain(a) == plain(b));
        let alike: Vec<&str> = runs.filter(|run| run.len() > 1).flatten().copied().collect();
        self.warn_of(kinds, &alike, |_, names| {
            format!("Some {kinds} are spelled almost alike, but are kept apart: {names}. If they are the same, spell them the same.")
        });
    }

    /// Adds a line to `left-out.tsv`. `at` is the place in the matrix, from 0.
    pub fn list_left_out(
        &mut self,
        kind: &str,
        name: &str,
        at: Option<usize>,
        reason: &str,
    ) -> Result<()> {
        let table = match self.left_out.take() {
            Some(table) => table,
            None => self.table("left-out.tsv", ["kind", "name", "position", "reason"])?,
        };
        self.left_out.insert(table).row(&[&kind, &name, &at.map(|at| at + 1), &reason])
    }

    /// Shows a figure in the report, and saves it as `stem.svg` and, by `finish`, as `stem.png`.
    pub fn figure(&mut self, stem: &str, figure: &Figure, caption: &str) -> Result<()> {
        let png = format!("{stem}.png");
        self.pictures.push((self.path(&png)?, figure.clone()));
        if self.pictures.len() >= rayon::current_num_threads().min(MOST_PICTURES_AT_ONCE) {
            self.draw_pictures()?;
        }
        self.show_svg(stem, figure, &format!("{caption} Files: `{stem}.svg`, `{png}`."))
    }

    /// Shows a figure of less weight, which is saved only as SVG, since a PNG takes most of the time.
    pub fn minor_figure(&mut self, stem: &str, figure: &Figure, caption: &str) -> Result<()> {
        self.show_svg(stem, figure, &format!("{caption} File: `{stem}.svg`."))
    }

    fn show_svg(&mut self, stem: &str, figure: &Figure, caption: &str) -> Result<()> {
        let svg = format!("{stem}.svg");
        fs::write(self.path(&svg)?, figure.svg())?;
        self.figure_titles.insert(stem.to_owned(), figure.title().to_owned());
        self.report.figure(&svg, figure, caption);
        Ok(())
    }

    /// Shows a table in the report, and says which file has it in full.
    pub fn preview(
        &mut self,
        file: &str,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) {
        self.report.add_table(report::Table::new(header, rows));
        self.report.paragraph(&format!("File: `{file}`."));
    }

    /// Ends the files that are still being written.
    pub(super) fn close(&mut self) -> Result<()> {
        self.left_out.take().map(Table::finish).transpose()?;
        self.draw_pictures()
    }

    pub fn path(&self, name: &str) -> Result<PathBuf> {
        let path = self.folder.join(name);
        fs::create_dir_all(path.parent().expect("a name inside the folder"))?;
        Ok(path)
    }

    fn draw_pictures(&mut self) -> Result<()> {
        let pictures = self.pictures.par_drain(..);
        Ok(pictures.try_for_each(|(path, figure)| fs::write(path, figure.png()?))?)
    }
}
