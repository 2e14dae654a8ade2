//! The steps, and how each one's form changes the draft.
//!
//! Every form is posted, saved here, and answered by a redirect, with any error saved too. So
//! reloading and going back lose nothing. Several tabs can have one draft open, so a form also says
//! what it showed of the earlier steps, and nothing runs that it did not show.

use super::form::Form;
use super::site::{Site, View};
use super::{analysis, data, guide, preprocessing};
use crate::analysis::Analysis;
use crate::error::{Code, Error, Result};
use crate::format::{ReadOptions, sha256};
pub use crate::service::Draft;

/// The name of the buttons that say where to go next.
pub const GO: &str = "go";
/// The name of the hidden field that holds a form's [`Draft::stamp`].
pub const SHOWN: &str = "shown";

#[derive(Clone, Copy)]
pub enum Step {
    Data,
    Preprocessing,
    Guide,
    Form(&'static Analysis),
}

impl Step {
    pub fn at(path: &str) -> Result<Self> {
        let analysis = path.strip_prefix("analysis/").and_then(Analysis::named);
        let fixed = [Self::Data, Self::Preprocessing, Self::Guide];
        let step = fixed.into_iter().find(|step| step.path() == path).or(analysis.map(Self::Form));
        step.ok_or_else(|| Error::new(Code::NotFound, "there is no such step"))
    }

    /// Gives the number and the step of the field that sets an option of reading or of preprocessing.
    pub fn setting(option: &str) -> Option<(usize, Self)> {
        if preprocessing::is_option(option) || option == preprocessing::dropped_field() {
            return Some((2, Self::Preprocessing));
        }
        ReadOptions::declare().declares(option).then_some((1, Self::Data))
    }

    pub fn path(self) -> String {
        match self {
            Self::Data => "data".to_owned(),
            Self::Preprocessing => "preprocessing".to_owned(),
            Self::Guide => "analysis".to_owned(),
            Self::Form(analysis) => format!("analysis/{}", analysis.name),
        }
    }
}

impl Draft {
    /// A hash of what this step's form rests on, and cannot change itself.
    pub fn stamp(&self, step: Step) -> Result<String> {
        let earlier = match step {
            Step::Data | Step::Preprocessing => serde_json::to_vec(&self.matrix)?,
            Step::Guide | Step::Form(_) => {
                let read_with = ReadOptions::declare().parse(&self.reading).ok();
                let reading = read_with.map(|options| ReadOptions::declare().given(&options));
                serde_json::to_vec(&(&self.matrix, reading, preprocessing::chosen(self).ok()))?
            }
        };
        sha256(&earlier[..])
    }

    pub fn path(&self, step: Step) -> String {
        format!("/drafts/{}/{}", self.id, step.path())
    }

    pub fn error_at(&self, step: Step) -> Option<&Error> {
        self.refusal.as_ref().filter(|(path, _)| *path == step.path()).map(|(_, error)| error)
    }

    pub fn show(mut self, site: &Site, step: Step) -> Result<View> {
        let read = if matches!(step, Step::Data) { Ok(()) } else { self.read_matrix(site) };
        if let Err(error) = read {
            let is_of_step_2 = error.option.as_deref() == Some(preprocessing::dropped_field())
                && site.account.matrix(&self.matrix, "").is_ok();
            match (is_of_step_2, step) {
                (true, Step::Preprocessing) => self.refusal = Some((step.path(), error)),
                (true, _) => return self.go_to(site, Step::Preprocessing),
                (false, _) => return self.refuse(site, Step::Data, error),
            }
        }
        if matches!(step, Step::Guide | Step::Form(_))
            && let Err(error) = preprocessing::chosen(&self)
        {
            return self.refuse(site, Step::Preprocessing, error);
        }
        match step {
            Step::Data => data::page(site, Some(&self), self.error_at(step).cloned()),
            Step::Preprocessing => preprocessing::page(site, &self),
            Step::Guide => guide::page(site, &self),
            Step::Form(analysis) => analysis::page(site, &self, analysis),
        }
    }

    /// Saves a step's form, and does what its button says.
    pub fn post(mut self, site: &Site, step: Step, form: Result<Form>) -> Result<View> {
        let mut form = match form {
            Ok(form) => form,
            Err(error) => return self.refuse(site, step, error),
        };
        let button = form.get(GO).unwrap_or("").to_owned();
        let stamp = self.stamp(step)?;
        let is_outdated = form.get(SHOWN).is_some_and(|shown| shown != stamp);
        let has_files = !form.files.is_empty();
        form.fields.retain(|(name, _)| name != GO && name != SHOWN);
        self.refusal = None;
        self.further_errors.clear();
        let taken = match step {
            Step::Data | Step::Preprocessing if is_outdated && !has_files => {
                Err(changed_elsewhere())
            }
            Step::Data => data::take(site, &mut self, form),
            Step::Preprocessing => {
                preprocessing::take(&mut self, &form, &button);
                Ok(())
            }
            Step::Guide => Ok(()),
            Step::Form(analysis) => analysis::take(site, &mut self, analysis, form, &button),
        };
        // After a save in the background, the page still lists an unticked file, to be ticked again.
        if has_files || !button.is_empty() {
            site.account.delete_unused_uploads(&mut self)?;
        }
        match (taken, step, button.as_str()) {
            (Ok(()), Step::Form(_), analysis::LAUNCH) if is_outdated => {
                self.refuse(site, step, changed_elsewhere())
            }
            (Ok(()), Step::Form(analysis), analysis::LAUNCH) => {
                analysis::launch(site, self, analysis)
            }
            (Ok(()), ..) => self.go_to(site, Step::at(&button).unwrap_or(step)),
            (Err(error), ..) => self.refuse(site, step, error),
        }
    }

    pub fn save(&self, site: &Site) -> Result<()> {
        site.account.save_draft(self)
    }

    pub fn go_to(&self, site: &Site, step: Step) -> Result<View> {
        self.save(site)?;
        Ok(site.go_to(&self.path(step)))
    }

    pub fn refuse(mut self, site: &Site, step: Step, error: Error) -> Result<View> {
        self.refusal = Some((step.path(), error));
        self.go_to(site, step)
    }

    /// Brings the matrix in line with the options for reading.
    pub fn read_matrix(&mut self, site: &Site) -> Result<()> {
        let account = site.account;
        if account.upload_name(&self.matrix).is_none() {
            let message =
                "This form's file is no longer on the server. Choose it again; all else is kept";
            return Err(Error::new(Code::BadRequest, message));
        }
        if account.read_original(&self.matrix, &self.reading)? || self.overview.is_none() {
            self.overview = Some(account.overview(&self.matrix)?);
            self.save(site)?;
        }
        Ok(())
    }
}

fn changed_elsewhere() -> Error {
    let message = "The file or its preparation was changed in another tab, so nothing has been \
                   started. This page now shows the change. Check it, and then go on. To work on \
                   two files at once, start a new analysis for each";
    Error::new(Code::BadRequest, message)
}
