//! Reads a matrix's file that the page has kept, in whichever way its form now asks.

use super::Account;
use super::helper::Order;
use crate::error::{Error, Result};
use crate::format::ReadOptions;
use crate::job::{Key, Upload};
use crate::options::{Given, InputFile};
use crate::preprocess::Overview;

impl Account<'_> {
    pub fn has_original(&self, id: &str) -> bool {
        self.find(Upload::Original, id, "").is_ok()
    }

    /// Stores the matrix anew, unless it was read in just this way or has no original. Tells
    /// whether it did. Jobs keep the matrix that they were launched with.
    pub fn read_original(&self, id: &str, options: &Given) -> Result<bool> {
        let declared = ReadOptions::declare();
        let options = declared.given(&declared.parse(options)?);
        if self.matrix(id, "").is_ok_and(|matrix| matrix.description().read_with == options) {
            return Ok(false);
        }
        let Ok(path) = self.find(Upload::Original, id, "") else {
            let message = "This file came with an earlier job, and cannot be read in another way. Attach it again";
            return if options.is_empty() { Ok(false) } else { Err(Error::unsuitable(message)) };
        };
        let (key, original) = (Key::of(id, self.owner), InputFile::open(&path)?);
        self.service.store.keep_reading(&key)?;
        self.store_matrix(&key, Some(original.name.clone()), options, original.content()?)?;
        self.service.disk.mark_stale();
        Ok(true)
    }

    pub fn overview(&self, matrix_id: &str) -> Result<Overview> {
        let order = Order::Overview { matrix: self.find(Upload::Matrix, matrix_id, "matrix")? };
        self.service.helpers.check(&self.user()?, &order)
    }
}
