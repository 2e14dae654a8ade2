//! The operations on uploads.

use std::fs;
use std::io::Read;
use std::path::PathBuf;

use super::account::Account;
use super::helper::Order;
use super::parameters::Content;
use super::replies::{Deleted, UploadedFile, UploadedMatrix};
use super::requests::{UploadFile, UploadId, UploadMatrix};
use crate::error::{Code, Error, Result, quoted};
use crate::format::ReadOptions;
use crate::job::{Id, Key, Upload};
use crate::matrix::{Description, StoredMatrix};
use crate::options::{Given, InputFile, UNNAMED};

/// No usual file system allows a longer name, so more is likely content in the wrong field.
pub const MAX_NAME_BYTES: usize = 255;

impl Account<'_> {
    pub fn upload_matrix(&self, request: UploadMatrix) -> Result<UploadedMatrix> {
        let mut given = request.read_options;
        let content = match either("uploadMatrix", request.text, request.data)? {
            Content::Bytes(bytes) => bytes,
            Content::Text(text) => {
                ReadOptions::encoding_option().remove_from(&mut given);
                text
            }
        };
        ReadOptions::declare().parse(&given)?;
        let id = self.new_upload(request.name.as_deref())?;
        let matrix = self.store_matrix(&id.key(self.owner), request.name, given, content)?;
        Ok(UploadedMatrix {
            matrix_id: id.reveal(),
            rows: matrix.rows,
            columns: matrix.columns,
            missing: matrix.missing,
            negative: matrix.negative,
            warnings: matrix.remarks(),
            format: matrix.format,
            row_names: matrix.first_labels.rows.unwrap_or_default(),
            column_names: matrix.first_labels.columns.unwrap_or_default(),
        })
    }

    pub fn upload_file(&self, request: UploadFile) -> Result<UploadedFile> {
        let (Content::Text(content) | Content::Bytes(content)) =
            either("uploadFile", request.text, request.data)?;
        Ok(UploadedFile {
            file_id: self.store_file(Upload::File, request.name.as_deref(), content)?,
        })
    }

    pub(super) fn store_matrix(
        &self,
        key: &Key,
        name: Option<String>,
        options: Given,
        content: impl Read,
    ) -> Result<Description> {
        let service = self.service;
        let (room, bytes, stored) = service.store.add_upload(Upload::Matrix, key, |draft| {
            let order = Order::Read {
                name,
                options,
                max_unpacked_bytes: service.limits.unpacked_bytes,
                scratch: service.store.scratch(),
                destination: draft.path().to_owned(),
            };
            let room = service.helpers.read(&self.user()?, &order, content)?;
            Ok((room, fs::metadata(draft)?.len(), StoredMatrix::open(draft.path())?))
        })?;
        room.keep(bytes);
        Ok(stored.description().clone())
    }

    /// Stores a file, and gives its id.
    pub(super) fn store_file(
        &self,
        kind: Upload,
        name: Option<&str>,
        content: impl Read,
    ) -> Result<String> {
        let id = self.new_upload(name)?;
        let file = self.service.store.add_upload(kind, &id.key(self.owner), |draft| {
            let mut file = self.service.disk.counted(draft.as_file().try_clone()?);
            InputFile::write(content, name, &mut file).map(|()| file)
        })?;
        file.keep();
        Ok(id.reveal())
    }

    pub fn matrix(&self, id: &str, field: &str) -> Result<StoredMatrix> {
        StoredMatrix::open(&self.find(Upload::Matrix, id, field)?)
    }

    pub fn upload_name(&self, id: &str) -> Option<String> {
        match self.find(Upload::File, id, "").or_else(|_| self.find(Upload::Original, id, "")) {
            Ok(path) => Some(InputFile::open(&path).ok()?.name),
            Err(_) => Some(
                self.matrix(id, "").ok()?.description().name.clone().unwrap_or(UNNAMED.to_owned()),
            ),
        }
    }

    /// Deletes an upload. Jobs that use it keep their own copy.
    pub fn delete_upload(&self, UploadId { id }: UploadId) -> Result<Deleted> {
        let store = &self.service.store;
        let is_stored = |key: &Key| {
            [Upload::Matrix, Upload::File].into_iter().any(|kind| store.upload(kind, key).is_some())
        };
        let key = self.key(&id, is_stored);
        if !is_stored(&key) {
            return Err(not_found("upload", "id", &id));
        }
        store.delete_upload(&key)?;
        self.service.disk.mark_stale();
        Ok(Deleted { id })
    }

    pub(super) fn find(&self, kind: Upload, id: &str, field: &str) -> Result<PathBuf> {
        let path = |key: &Key| self.service.store.upload(kind, key);
        path(&self.key(id, |key| path(key).is_some()))
            .ok_or_else(|| not_found(kind.name(), field, id))
    }

    fn new_upload(&self, name: Option<&str>) -> Result<Id> {
        if name.is_some_and(|name| name.len() > MAX_NAME_BYTES) {
            let message = format!(
                "`name` is longer than the limit of {MAX_NAME_BYTES} bytes; the content goes in \
                 `text` or `data`"
            );
            return Err(Error::new(Code::LimitExceeded, message).for_option("name"));
        }
        self.service.disk.check()?;
        Ok(Id::random())
    }
}

fn either<T>(operation: &str, text: Option<T>, data: Option<T>) -> Result<T> {
    let message = format!("{operation} needs the file's content in either `text` or `data`");
    text.xor(data).ok_or(Error::new(Code::BadRequest, message))
}

pub fn not_found(what: &str, field: &str, given: &str) -> Error {
    let message = if given.contains(['/', '\\', '.']) {
        format!(
            "`{field}` is {}, which looks like a file's path, but the server cannot see your \
             files; upload the file, and give the id that the upload answers with",
            quoted(given)
        )
    } else {
        format!("no {what} has this `{field}`; it is mistyped, or the {what} was deleted")
    };
    Error::new(Code::NotFound, message).for_option(field)
}
