//! The operations: what each takes and gives, and its call on the service.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::envelope::content;
use super::replies::{
    Analyses, Deleted, FilePart, Job, ResultFile, Results, Status, UploadedFile, UploadedMatrix,
};
use super::request::Request;
use super::schema::{Field, Type, Wire};
use crate::analysis::ANALYSES;
use crate::error::Result;
use crate::service::Account;

/// Its base64 stays under the 10 MB that zeep takes in one element.
pub const MAX_FILE_CHUNK: u64 = 6 << 20;
pub const MAX_LISTED_FILES: usize = 5000;

pub struct Operation {
    pub name: &'static str,
    pub about: &'static str,
    pub takes: &'static [Field],
    pub gives: Type,
    /// Gives the content of the reply's one child.
    pub(super) call: fn(Call) -> Result<String>,
}

pub(super) struct Call<'a> {
    pub service: &'a Account<'a>,
    pub request: Request,
    pub base_url: &'a str,
}

const NAME: Field =
    Field::of::<Option<String>>("name", "The file's name, for messages and the report.");
const TEXT: Field =
    Field::of::<Option<String>>("text", "The file's content as text. Give this or data.");
const DATA: Field = Field::of::<Option<String>>("data", "The file's bytes, unchanged.")
    .with_type(Type::BuiltIn("base64Binary"));
const JOB_ID: Field = Field::of::<String>("jobId", "From launchAnalysis.");

pub const OPERATIONS: &[Operation] = &[
    Operation {
        name: "uploadMatrix",
        about: "Stores a matrix with genes as rows and samples as columns, and says what was understood.",
        takes: &[
            NAME,
            TEXT,
            DATA,
            Field::of::<Option<String>>("readOptions", "Overrides the reader's guesses.")
                .with_type(Type::ReadOptions),
        ],
        gives: UploadedMatrix::TYPE,
        call: |mut call| {
            let mut options = call.request.options("readOptions")?;
            if call.request.content_is_text() {
                options.retain(|(name, _)| name != "encoding");
            }
            let file = call.request.take_content()?;
            let (id, matrix) =
                call.service.upload_matrix(file, call.request.optional("name"), &options)?;
            content(&UploadedMatrix::new(id, matrix))
        },
    },
    Operation {
        name: "uploadFile",
        about: "Stores a further input that an option names, such as the samples' known classes.",
        takes: &[NAME, TEXT, DATA],
        gives: UploadedFile::TYPE,
        call: |mut call| {
            let file_id = call
                .service
                .upload_file(call.request.take_content()?, call.request.optional("name"))?;
            content(&UploadedFile { file_id })
        },
    },
    Operation {
        name: "launchAnalysis",
        about: "Checks the options against the matrix, queues the job, and answers at once.",
        takes: &[
            Field::of::<String>("matrixId", "From uploadMatrix."),
            Field::of::<String>(
                "analysis",
                "Exactly one analysis's element, holding its options. It may be empty.",
            )
            .with_type(Type::Analysis),
            Field::of::<Option<String>>(
                "email",
                "Gets one message, with a link, when the job ends. Refused unless the server has mail set up.",
            ),
        ],
        gives: Job::TYPE,
        call: |call| {
            let (analysis, given) = call.request.analysis()?;
            content(&Job {
                job_id: call.service.launch(
                    call.request.required("matrixId")?,
                    analysis,
                    &given,
                    call.request.optional("email"),
                )?,
            })
        },
    },
    Operation {
        name: "getStatus",
        about: "Tells where a job stands. Ask about once a second until it has finished, failed or been cancelled.",
        takes: &[JOB_ID],
        gives: Status::TYPE,
        call: get_status,
    },
    Operation {
        name: "getResults",
        about: "Gives a finished job's essential results, the options used, and the list of its files.",
        takes: &[JOB_ID],
        gives: Results::TYPE,
        call: get_results,
    },
    Operation {
        name: "getFile",
        about: "Gives a result file, or a part of a large one.",
        takes: &[
            JOB_ID,
            Field::of::<String>("name", "As getResults lists it."),
            Field::of::<Option<u64>>("offset", "The first byte wanted; by default 0."),
            Field::of::<Option<u64>>("length", "How many bytes; by default, and at most, 6 MiB."),
        ],
        gives: FilePart::TYPE,
        call: get_file,
    },
    Operation {
        name: "cancelJob",
        about: "Stops a queued or running job. One that has ended stays as it is.",
        takes: &[JOB_ID],
        gives: Status::TYPE,
        call: |call| {
            call.service.cancel(call.request.required("jobId")?)?;
            get_status(call)
        },
    },
    Operation {
        name: "deleteJob",
        about: "Deletes a job and its results, stopping it first if need be.",
        takes: &[JOB_ID],
        gives: Deleted::TYPE,
        call: |call| {
            let id = call.request.required("jobId")?;
            call.service.delete_job(id)?;
            content(&Deleted { id: id.to_owned() })
        },
    },
    Operation {
        name: "deleteUpload",
        about: "Deletes a matrix or file. Jobs that use it keep their own copy until they are deleted.",
        takes: &[Field::of::<String>("id", "A matrixId or fileId.")],
        gives: Deleted::TYPE,
        call: |call| {
            let id = call.request.required("id")?;
            call.service.delete_upload(id)?;
            content(&Deleted { id: id.to_owned() })
        },
    },
    Operation {
        name: "listAnalyses",
        about: "Lists the analyses, with their options, ranges and defaults.",
        takes: &[],
        gives: Analyses::TYPE,
        call: |_| content(&Analyses { analyses: ANALYSES.iter().map(Into::into).collect() }),
    },
];

fn get_status(call: Call) -> Result<String> {
    let id = call.request.required("jobId")?;
    let expires =
        call.service.expires(id).map(|time| humantime::format_rfc3339_seconds(time).to_string());
    content(&Status { expires, ..call.service.state(id)?.into() })
}

fn get_results(call: Call) -> Result<String> {
    let id = call.request.required("jobId")?;
    let results = call.service.results(id)?;
    let (files, job_url) = (results.files()?, format!("{}/jobs/{id}", call.base_url));
    let listed = files.iter().take(MAX_LISTED_FILES).map(|file| ResultFile {
        name: file.name.clone(),
        media_type: file.media_type().to_owned(),
        size: file.size,
        url: format!("{job_url}/files/{}", file.name),
    });
    let unlisted = files.len().saturating_sub(MAX_LISTED_FILES);
    content(&Results::new(
        results.summary()?,
        listed.collect(),
        unlisted,
        format!("{job_url}/results.zip"),
    ))
}

fn get_file(Call { service, request, .. }: Call) -> Result<String> {
    let found = service.results(request.required("jobId")?)?.file(request.required("name")?)?;
    let offset = request.count("offset", found.size)?.unwrap_or(0);
    let length = request.count("length", i64::MAX as u64)?.unwrap_or(u64::MAX).min(MAX_FILE_CHUNK);
    let (mut file, mut bytes) = (File::open(found.path)?, Vec::new());
    file.seek(SeekFrom::Start(offset))?;
    file.take(length).read_to_end(&mut bytes)?;
    content(&FilePart { data: BASE64_STANDARD.encode(bytes), size: found.size })
}
