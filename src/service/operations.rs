//! The table of operations, by which a face describes them and calls them by name.

use super::account::Account;
use super::describe::{Described, Tree};
use super::parameters::Parameters;
use super::replies::{
    Analyses, Deleted, FilePart, Job, JobList, JobResults, Status, TablePage, UploadedFile,
    UploadedMatrix,
};
use super::requests::{
    GetFile, GetStatus, GetTable, JobId, LaunchAnalysis, ListJobs, UploadFile, UploadId,
    UploadMatrix,
};
use super::schema::{Field, Type};
use crate::error::Result;

pub struct Operation {
    pub name: &'static str,
    pub about: &'static str,
    pub takes: &'static [Field],
    pub gives: Type,
    pub call: fn(&Account, Parameters) -> Result<Tree>,
}

/// Its public name, its method of `Account`, and what it does.
macro_rules! operation {
    ($name:literal, $method:ident($request:ident) -> $reply:ident, $about:literal) => {
        Operation {
            name: $name,
            about: $about,
            takes: $request::FIELDS,
            gives: $reply::TYPE,
            call: |account, given| Ok(account.$method($request::read(given)?)?.to_tree()),
        }
    };
}

pub const OPERATIONS: &[Operation] = &[
    operation! {
        "uploadMatrix", upload_matrix(UploadMatrix) -> UploadedMatrix,
        "Stores a matrix with genes as rows and samples as columns, and says what was understood."
    },
    operation! {
        "uploadFile", upload_file(UploadFile) -> UploadedFile,
        "Stores a further input that an option names, such as the samples' known classes."
    },
    operation! {
        "launchAnalysis", launch_analysis(LaunchAnalysis) -> Job,
        "Checks the options against the matrix, queues the job, and answers at once."
    },
    operation! {
        "getStatus", get_status(GetStatus) -> Status,
        "Tells where a job stands. Ask again, with wait, until it has finished, failed or been \
         cancelled."
    },
    operation! {
        "getResults", get_results(JobId) -> JobResults,
        "Gives a finished job's essential results, the options used, and the list of its files."
    },
    operation! {
        "getTable", get_table(GetTable) -> TablePage,
        "Gives a page of a result table, with typed columns. Ask again from a later offset until you have all its rows."
    },
    operation! {
        "getFile", get_file(GetFile) -> FilePart,
        "Gives a result file, or a part of a large one."
    },
    operation! {
        "cancelJob", cancel_job(JobId) -> Status,
        "Stops a queued or running job. One that has ended stays as it is."
    },
    operation! {
        "deleteJob", delete_job(JobId) -> Deleted,
        "Deletes a job and its results, stopping it first if need be."
    },
    operation! {
        "deleteUpload", delete_upload(UploadId) -> Deleted,
        "Deletes a matrix or file. Jobs that use it keep their own copy until they are deleted."
    },
    operation! {
        "listJobs", list_jobs(ListJobs) -> JobList,
        "Lists your own jobs: those launched with your token or, where there are none, your key."
    },
    Operation {
        name: "listAnalyses",
        about: "Lists the analyses, with their options, ranges and defaults.",
        takes: &[],
        gives: Analyses::TYPE,
        call: |account, _| Ok(account.list_analyses().to_tree()),
    },
];
