//! Finds what a launch names: uploads, and other jobs' result files.

use std::path::PathBuf;

use super::account::Account;
use super::uploads::not_found;
use crate::analysis::Analysis;
use crate::error::Result;
use crate::format::sha256;
use crate::job::{Awaited, Id, MATRIX, Upload, is_result_name};
use crate::matrix::StoredMatrix;
use crate::options::{FileOption, Given, InputFile, UNNAMED, Wanted};

#[derive(Default)]
pub struct Inputs {
    pub matrix_name: String,
    /// The options, with names in place of ids, since those are secrets.
    pub options: Given,
    /// The uploads' paths, with their names in the job's folder.
    pub uploads: Vec<(String, PathBuf)>,
    pub awaited: Vec<Awaited>,
    /// Those of the uploads that are matrices, and the others.
    pub matrices: Vec<StoredMatrix>,
    files: Vec<InputFile>,
}

impl Inputs {
    pub fn find(
        account: &Account,
        matrix: &str,
        analysis: &Analysis,
        given: &Given,
    ) -> Result<Self> {
        let named = analysis.parse(given)?.file_options(&analysis.declarations());
        let mut inputs = Self { options: given.clone(), ..Self::default() };
        inputs.options.retain(|(name, _)| named.iter().all(|option| option.name != name));
        let matrix =
            FileOption { name: "matrixId", given: matrix.to_owned(), wanted: Wanted::Matrix };
        inputs.matrix_name = inputs.add(account, &matrix, MATRIX.to_owned())?;
        for option in named {
            let number = 1 + inputs.options.iter().filter(|(name, _)| name == option.name).count();
            let input = match option.wanted {
                Wanted::Matrix => format!("{}.{number:03}", option.name),
                Wanted::File | Wanted::Model(_) => option.name.to_owned(),
            };
            let name = inputs.add(account, &option, input)?;
            inputs.options.push((option.name.to_owned(), name));
        }
        Ok(inputs)
    }

    /// Gives a hash that is equal for equal jobs, even if their files were uploaded again.
    pub fn fingerprint(&self, analysis: &Analysis) -> Result<String> {
        let mut options = self.options.clone();
        options.sort_by(|a, b| a.0.cmp(&b.0));
        let descriptions = self.matrices.iter().map(StoredMatrix::description);
        let matrices =
            Vec::from_iter(descriptions.map(|matrix| (&matrix.sha256, &matrix.read_with)));
        let files = self.files.iter().map(|file| file.read(|source| sha256(source)));
        let all =
            (analysis.name, options, matrices, files.collect::<Result<Vec<_>>>()?, &self.awaited);
        sha256(&serde_json::to_vec(&all)?[..])
    }

    /// Adds an input, and gives the name under which users see it.
    fn add(&mut self, account: &Account, option: &FileOption, input: String) -> Result<String> {
        let FileOption { name: field, ref given, wanted } = *option;
        let kind = if let Wanted::Matrix = wanted { Upload::Matrix } else { Upload::File };
        let found = account.find(kind, given, field);
        let path = match found.or_else(|error| input_of_job(account, kind, given).ok_or(error)) {
            Ok(path) => path,
            Err(no_upload) => {
                let is_model = matches!(wanted, Wanted::Model(_));
                let result = result_file(given).filter(|(_, file)| is_model || !file.is_empty());
                let (job_id, file) = result.ok_or(no_upload)?;
                let what = if is_model { "job or file" } else { "job" };
                account.folder(job_id).map_err(|_| not_found(what, field, job_id))?;
                let (job, option) = (account.job_key(job_id), field.to_owned());
                self.awaited.push(Awaited { option, input, job, file: file.to_owned(), wanted });
                return Ok(if is_model { "model.json" } else { file }.to_owned());
            }
        };
        self.uploads.push((input, path.clone()));
        let name;
        if let Upload::Matrix = kind {
            let matrix = StoredMatrix::open(&path)?;
            name = matrix.description().name.clone().unwrap_or_else(|| UNNAMED.to_owned());
            self.matrices.push(matrix);
        } else {
            let file = InputFile::open(&path)?;
            name = file.name.clone();
            self.files.push(file);
        }
        Ok(name)
    }
}

/// Finds the input that `ID/inputs/matrix`, `ID/inputs/classes` or `ID/inputs/view.001` names.
fn input_of_job(account: &Account, kind: Upload, given: &str) -> Option<PathBuf> {
    let (job_id, name) = given.split_once("/inputs/")?;
    let job = account.folder(job_id).ok()?;
    let mut inputs = job.further_inputs().ok()?;
    inputs.insert(MATRIX.to_owned(), job.matrix());
    let is_matrix = name == MATRIX || name.contains('.');
    inputs.remove(name).filter(|path| path.exists() && is_matrix == matches!(kind, Upload::Matrix))
}

/// A job's id and a name in its results, from `ID/k3/w.tsv` or from that file's address.
fn result_file(given: &str) -> Option<(&str, &str)> {
    let rest = given.rsplit_once("/jobs/").map_or(given, |(_, rest)| rest);
    let rest = rest.split(['?', '#']).next()?.trim_end_matches('/');
    let (job_id, file) = rest.split_once('/').unwrap_or((rest, ""));
    let file = file.strip_prefix("files/").unwrap_or(file);
    (Id::is_one(job_id) && (file.is_empty() || is_result_name(file))).then_some((job_id, file))
}
