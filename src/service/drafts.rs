//! What a form keeps between requests: its draft, and the files that came through it.
//!
//! A draft owns the uploads that came through its form. They go when it no longer names them, or
//! with the draft, once that has been left alone for [`DRAFT_DAYS`]. Jobs keep their own copies.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::{Read, Write};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::gate::Pass;
use super::uploads::not_found;
use super::{Account, Service};
use crate::error::{Error, Result};
use crate::format::ReadOptions;
use crate::job::{Id, Key, Upload};
use crate::options::Given;
use crate::preprocess::Overview;

/// A draft is kept this long, which outlasts a weekend or a short trip.
pub const DRAFT_DAYS: u64 = 7;
const DRAFT_LIFETIME: Duration = Duration::from_secs(DRAFT_DAYS * 24 * 60 * 60);

/// All that has been entered for one job.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    #[serde(skip)]
    pub id: String,
    pub matrix: String,
    pub reading: Given,
    pub overview: Option<Overview>,
    pub steps: Given,
    /// Each form's fields, keyed by the analysis's name.
    pub forms: BTreeMap<String, Given>,
    /// The analysis whose form was the last to be saved.
    pub latest: Option<String>,
    /// The last refusal, with the path of the step that shows it.
    pub refusal: Option<(String, Error)>,
    /// What else was wrong with the form whose launch was refused.
    pub further_errors: Vec<Error>,
    /// The uploads that it owns. A field can also name one that it does not.
    uploads: BTreeSet<Key>,
    /// No other request can open the draft while this one has it.
    #[serde(skip)]
    _alone: Option<Pass>,
}

impl Draft {
    pub fn new() -> Self {
        Self { id: Id::random().reveal(), ..Self::default() }
    }

    /// Forgets the names of the matrix's samples.
    fn forget_samples(&mut self) {
        self.overview = None;
        ReadOptions::forget_samples(&mut self.reading);
    }
}

impl Account<'_> {
    pub fn draft(&self, id: &str) -> Result<Draft> {
        let draft = self.service.open_draft(&self.draft_key(id))?;
        let draft = draft.ok_or_else(|| not_found("draft", "draft", id))?;
        Ok(Draft { id: id.trim().to_owned(), ..draft })
    }

    pub fn save_draft(&self, draft: &Draft) -> Result<()> {
        self.service.save_draft(&self.draft_key(&draft.id), draft)
    }

    /// Gives an id, which names a matrix once [`Self::read_original`] has succeeded.
    pub fn keep_original(
        &self,
        draft: &mut Draft,
        name: &str,
        content: impl Read,
    ) -> Result<String> {
        let id = self.store_file(Upload::Original, Some(name), content)?;
        Ok(self.give_to(draft, id))
    }

    /// Gives the id of a file that is no matrix.
    pub fn keep_file(&self, draft: &mut Draft, name: &str, content: impl Read) -> Result<String> {
        let id = self.store_file(Upload::File, Some(name), content)?;
        Ok(self.give_to(draft, id))
    }

    /// Makes the draft the owner of a new upload, and gives the id back.
    pub(super) fn give_to(&self, draft: &mut Draft, id: String) -> String {
        draft.uploads.insert(Key::of(&id, self.owner));
        id
    }

    /// Deletes the draft's uploads that were replaced or taken out.
    pub fn delete_unused_uploads(&self, draft: &mut Draft) -> Result<()> {
        let values = draft.forms.values().flatten().map(|(_, value)| value);
        let keys = |id: &String| [self.owner, None].map(|owner| Key::of(id, owner));
        let used = BTreeSet::from_iter(values.chain([&draft.matrix]).flat_map(keys));
        self.service.delete_uploads(draft.uploads.difference(&used))?;
        draft.uploads.retain(|key| used.contains(key));
        Ok(())
    }

    /// Deletes the uploads of a draft that will not be saved.
    pub fn discard_draft(&self, draft: Draft) -> Result<()> {
        self.service.delete_uploads(&draft.uploads)
    }

    /// Clears the drafts of what they quote from uploads that have been deleted.
    pub(super) fn forget_in_drafts(&self, deleted: &BTreeSet<Key>) -> Result<()> {
        let service = self.service;
        let is_deleted = |id: &str| {
            [self.owner, None].iter().any(|&owner| deleted.contains(&Key::of(id, owner)))
        };
        let is_touched =
            |draft: &Draft| is_deleted(&draft.matrix) || !draft.uploads.is_disjoint(deleted);
        for (key, _) in service.all_drafts()?.filter(|(_, draft)| is_touched(draft)) {
            let Some(mut draft) = service.open_draft(&key)? else { continue };
            if is_deleted(&draft.matrix) {
                draft.forget_samples();
            }
            draft.refusal = None;
            // Deleting must work on a full disk, where the draft can only go whole.
            service.save_draft(&key, &draft).or_else(|_| service.delete_draft(&key, &draft))?;
        }
        Ok(())
    }

    /// A draft that is not stored yet gets a key of the caller's own.
    fn draft_key(&self, id: &str) -> Key {
        let is_stored = |key: &Key| self.service.store.upload(Upload::Draft, key).is_some();
        Some(self.key(id, is_stored)).filter(is_stored).unwrap_or_else(|| Key::of(id, self.owner))
    }
}

impl Service {
    /// Deletes the drafts that have been left alone, and the page's files that have no draft.
    pub(super) fn expire_drafts(&self) -> Result<()> {
        let is_old = |kind: Upload, key: &Key| {
            let age = || {
                fs::metadata(self.store.upload(kind, key)?).ok()?.modified().ok()?.elapsed().ok()
            };
            age().is_some_and(|age| age >= DRAFT_LIFETIME)
        };
        let old = |kind: Upload| -> Result<Vec<Key>> {
            Ok(self.store.upload_keys(kind)?.into_iter().filter(|key| is_old(kind, key)).collect())
        };
        for key in old(Upload::Draft)? {
            // A damaged draft expires too, and a request may have saved this one meanwhile.
            let draft = self.open_draft(&key).ok().flatten().unwrap_or_default();
            if is_old(Upload::Draft, &key) {
                self.delete_draft(&key, &draft)?;
            }
        }
        let mut orphans = old(Upload::Original)?;
        if !orphans.is_empty() {
            for (_, draft) in self.all_drafts()? {
                orphans.retain(|key| !draft.uploads.contains(key));
            }
        }
        self.delete_uploads(&orphans)
    }

    /// Reads each draft as it was last saved, without waiting for a request that has it open.
    fn all_drafts(&self) -> Result<impl Iterator<Item = (Key, Draft)>> {
        let keys = self.store.upload_keys(Upload::Draft)?.into_iter();
        Ok(keys.filter_map(|key| self.read_draft(&key).ok()?.map(|draft| (key, draft))))
    }

    fn open_draft(&self, key: &Key) -> Result<Option<Draft>> {
        let alone = self.drafts.enter(&key.to_string());
        Ok(self.read_draft(key)?.map(|draft| Draft { _alone: Some(alone), ..draft }))
    }

    fn read_draft(&self, key: &Key) -> Result<Option<Draft>> {
        let Some(path) = self.store.upload(Upload::Draft, key) else { return Ok(None) };
        Ok(Some(serde_json::from_slice(&fs::read(path)?)?))
    }

    fn save_draft(&self, key: &Key, draft: &Draft) -> Result<()> {
        let text = serde_json::to_vec(draft)?;
        let file = self.store.add_upload(Upload::Draft, key, |file| {
            let mut file = self.disk.counted(file.as_file().try_clone()?);
            file.write_all(&text)?;
            Ok(file)
        })?;
        file.keep();
        self.disk.mark_stale();
        Ok(())
    }

    fn delete_draft(&self, key: &Key, draft: &Draft) -> Result<()> {
        self.delete_uploads(draft.uploads.iter().chain([key]))
    }

    fn delete_uploads<'a>(&self, keys: impl IntoIterator<Item = &'a Key>) -> Result<()> {
        for key in keys {
            self.store.delete_upload(key)?;
            self.disk.mark_stale();
        }
        Ok(())
    }
}
