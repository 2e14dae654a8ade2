//! What a form keeps between requests: its draft, and files that it may read in another way.

use std::fs;
use std::io::{Read, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Account;
use super::helper::Order;
use crate::error::{Error, Result};
use crate::format::ReadOptions;
use crate::job::{Key, Upload};
use crate::options::{Given, InputFile};
use crate::preprocess::Glance;

impl Account<'_> {
    pub fn draft<T: DeserializeOwned>(&self, id: &str) -> Result<T> {
        Ok(serde_json::from_slice(&fs::read(self.find(Upload::Draft, id, "draft")?)?)?)
    }

    pub fn save_draft(&self, id: &str, content: &impl Serialize) -> Result<()> {
        let Self { service, owner, .. } = self;
        let text = serde_json::to_vec(content)?;
        let file = service.store.add_upload(Upload::Draft, &Key::of(id, *owner), |file| {
            let mut file = service.disk.counted(file.as_file().try_clone()?);
            file.write_all(&text)?;
            Ok(file)
        })?;
        file.keep();
        service.disk.mark_stale();
        Ok(())
    }

    /// Gives an id, which names a matrix once [`Self::read_original`] has succeeded.
    pub fn keep_original(&self, name: &str, content: impl Read) -> Result<String> {
        self.store_file(Upload::Original, Some(name), content)
    }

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
        self.store_matrix(&key, Some(original.name.clone()), options, original.content()?)?;
        self.service.disk.mark_stale();
        Ok(true)
    }

    pub fn glance(&self, matrix_id: &str) -> Result<Glance> {
        let order = Order::Glance { matrix: self.find(Upload::Matrix, matrix_id, "matrix")? };
        self.service.helpers.check(&self.user()?, &order)
    }
}
