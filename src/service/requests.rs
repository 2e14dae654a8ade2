//! What the operations take.

use std::io::Read;

use super::parameters::{ChosenAnalysis, Content, Parameter, Parameters};
use super::schema::{Field, Scalar, Type};
use crate::error::Result;
use crate::options::Given;

/// A field is its public name, its Rust name and type, its scalar if that is not the type's own,
/// and its help.
macro_rules! requests {
    ($(struct $type:ident $(<$life:lifetime>)? {
        $($name:literal $field:ident: $kind:ty $(as $scalar:ident)? = $help:literal,)+
    })*) => {$(
        pub struct $type $(<$life>)? {
            $(#[doc = $help] pub $field: $kind,)+
        }

        impl $(<$life>)? $type $(<$life>)? {
            pub(super) const FIELDS: &'static [Field] = &[$(
                field::<$kind>($name, $help)$(.with_scalar(Scalar::$scalar))?
            ),+];

            pub(super) fn read(mut parameters: Parameters) -> Result<Self> {
                Ok(Self { $($field: Parameter::take(&mut parameters, $name)?,)+ })
            }
        }
    )*};
}

requests! {
    struct UploadMatrix<'a> {
        "name" name: Option<String> = "The file's name, for messages and the report.",
        "text" text: Option<Content<'a>> = "The file's content as text. Give this or data.",
        "data" data: Option<Content<'a>> as Bytes = "The file's bytes, unchanged.",
        "readOptions" read_options: Given = "Overrides the reader's guesses.",
    }

    struct UploadFile<'a> {
        "name" name: Option<String> = "The file's name, for messages and the report.",
        "text" text: Option<Content<'a>> = "The file's content as text. Give this or data.",
        "data" data: Option<Content<'a>> as Bytes = "The file's bytes, unchanged.",
    }

    struct LaunchAnalysis {
        "matrixId" matrix_id: String = "From uploadMatrix; or a result of another job, as JOBID/k3/w.tsv.",
        "analysis" chosen: ChosenAnalysis =
            "Exactly one analysis's element, holding its options. It may be empty.",
        "email" email: Option<String> = "Gets one message, with a link, when the job ends. Refused \
            unless the server has mail set up.",
        "label" label: Option<String> = "Your own name for the job, for lists and downloads.",
        "requestKey" request_key: Option<String> = "Makes a retry safe: the same key gives the \
            same job again, for as long as that is kept.",
    }

    struct GetStatus {
        "jobId" job_id: String = "From launchAnalysis.",
        "wait" wait: Option<i64> = "Holds the reply until the job has ended, for so many seconds \
            at most. More than 50 counts as 50.",
    }

    struct ListJobs {
        "limit" limit: Option<i64> = "How many jobs at most; by default 100, and up to 1000.",
        "after" after: Option<String> = "The last reply's next, to get the following page.",
    }

    struct JobId {
        "jobId" job_id: String = "From launchAnalysis.",
    }

    struct GetFile {
        "jobId" job_id: String = "From launchAnalysis.",
        "name" name: String = "As getResults lists it.",
        "offset" offset: Option<i64> = "The first byte wanted; by default 0.",
        "length" length: Option<i64> = "How many bytes; by default, and at most, 6 MiB.",
    }

    struct GetTable {
        "jobId" job_id: String = "From launchAnalysis.",
        "name" name: String = "A .tsv file that getResults lists, such as its mainTable.",
        "offset" offset: Option<i64> = "The first row wanted; by default 0.",
        "limit" limit: Option<i64> = "How many rows at most; by default as many as fit in a reply.",
        "firstColumn" first_column: Option<i64> = "The first column wanted; by default 0. Only a table of over 10,000 columns needs it.",
    }

    struct UploadId {
        "id" id: String = "A matrixId or fileId.",
    }
}

impl<'a> UploadMatrix<'a> {
    pub fn from_bytes(name: Option<&str>, bytes: impl Read + 'a, read_options: Given) -> Self {
        let UploadFile { name, text, data } = UploadFile::from_bytes(name, bytes);
        Self { name, text, data, read_options }
    }
}

impl<'a> UploadFile<'a> {
    pub fn from_bytes(name: Option<&str>, bytes: impl Read + 'a) -> Self {
        let data = Some(Content::Bytes(Box::new(bytes)));
        Self { name: name.map(str::to_owned), text: None, data }
    }
}

const fn field<T: Parameter>(name: &'static str, help: &'static str) -> Field {
    Field { name, kind: T::TYPE, occurs: T::OCCURS, help }
}

impl Field {
    const fn with_scalar(self, scalar: Scalar) -> Self {
        Self { kind: Type::Scalar(scalar), ..self }
    }
}
