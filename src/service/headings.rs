//! The columns of a form's sample sheet, for the page to offer in lists.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::helper::Order;
use super::{Account, Draft};
use crate::error::Result;
use crate::format::{SheetHints, read_sheet};
use crate::job::Upload;
use crate::matrix::{StoredMatrix, is_coordinate};
use crate::options::InputFile;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SheetColumns {
    /// The headings of the attached sheet, and of the matrix's own obs.
    pub headings: Vec<String>,
    /// The headings of a sheet on the samples that the matrix's own file holds, and that is not attached.
    pub in_matrix_file: Vec<String>,
}

impl SheetColumns {
    /// A file that is no sheet of these samples has no headings. The launch then says what is wrong.
    pub(super) fn of(matrix: &Path, sheet: Option<&Path>, original: Option<&Path>) -> Result<Self> {
        let matrix = StoredMatrix::open(matrix)?;
        let names = matrix.names()?;
        let headings_of = |path: &Path| {
            let sheet = read_sheet(
                InputFile::open(path).ok()?.content().ok()?,
                &names.samples,
                SheetHints::default(),
            )
            .ok()?;
            let described =
                (0..names.samples.len()).filter(|&sample| sheet.has_row_for(sample)).count();
            let headings = Vec::from_iter(sheet.stored.headings().into_iter().map(str::to_owned));
            // The matrix's own table is no sheet.
            let is_sheet = described > 1 && !headings.contains(&names.genes[0]);
            (sheet.has_headings && is_sheet).then_some(headings)
        };
        let mut headings = sheet.and_then(headings_of).unwrap_or_default();
        for heading in matrix.sheet().iter().flat_map(|obs| obs.headings()) {
            if !is_coordinate(heading) && !headings.iter().any(|listed| listed == heading) {
                headings.push(heading.to_owned());
            }
        }
        headings.retain(|heading| !heading.is_empty());
        Ok(Self { headings, in_matrix_file: original.and_then(headings_of).unwrap_or_default() })
    }
}

impl Account<'_> {
    /// `sheet` is the id of the attached file, if there is one.
    pub fn sheet_columns(&self, matrix_id: &str, sheet: Option<&str>) -> Result<SheetColumns> {
        let matrix = self.matrix(matrix_id, "matrix")?;
        let may_hold_sheet =
            ["xlsx", "xls", "geo-series-matrix"].contains(&matrix.description().format.as_str());
        let original = self
            .find(Upload::Original, matrix_id, "")
            .ok()
            .filter(|_| may_hold_sheet && sheet.is_none());
        let sheet = sheet.and_then(|id| self.find(Upload::File, id, "").ok());
        if sheet.is_none() && original.is_none() && matrix.sheet().is_none() {
            return Ok(SheetColumns::default());
        }
        let order = Order::Columns {
            matrix: self.find(Upload::Matrix, matrix_id, "matrix")?,
            sheet,
            original,
        };
        self.service.helpers.check(&self.user()?, &order)
    }

    /// Keeps a copy of the matrix's file to serve as the sample sheet, and gives its id.
    pub fn keep_original_as_file(&self, draft: &mut Draft) -> Result<String> {
        let original = InputFile::open(&self.find(Upload::Original, &draft.matrix, "matrix")?)?;
        self.keep_file(draft, &original.name, original.content()?)
    }
}
