//! What the operations give.

use std::time::SystemTime;

use super::describe::{Described, Tree, describe, field, replies, type_of};
use super::schema::{Record, Type};
use crate::analysis::{Analysis, Group, RankSummary, Ranks, SampleClass, Summary};
use crate::error::Error;
use crate::options::{Declaration, Kind, Value};

pub struct JobResults {
    /// The summary has its long lists cut short.
    pub summary: Summary,
    pub files: Vec<ResultFile>,
    pub unlisted_files: Option<usize>,
    pub zip_url: String,
}

// A client such as zeep refuses an element that its WSDL lacks. So a released reply gets a new
// field only where the request has asked for it.
replies! {
    struct UploadedMatrix {
        "matrixId" matrix_id: String = "Names the matrix from now on. Keep it secret.",
        "rows" rows: usize = "Genes.",
        "columns" columns: usize = "Samples.",
        "missing" missing: u64 = "Missing cells.",
        "negative" negative: u64 = "Negative cells.",
        "format" format: String = "What the file was read as.",
        "warning" warnings: Vec<String> =
            "What the reader passed over or had to guess, and hints from the values.",
        "rowName" row_names: Vec<String> = "The first ten genes, if they have names.",
        "columnName" column_names: Vec<String> = "The first ten samples, likewise.",
    }

    struct UploadedFile {
        "fileId" file_id: String = "Names the file from now on. Keep it secret.",
    }

    struct Job {
        "jobId" job_id: String = "Names the job from now on. Keep it secret.",
    }

    struct Status {
        "state" state: &'static str = "queued, running, finished, failed or cancelled.",
        "progress" progress: f64 = "From 0 to 1.",
        "message" message: String = "What the job is doing, its answer, or why it failed.",
        "queuePosition" queue_position: Option<usize> =
            "While in the server's own queue: 1 is next.",
        "expires" expires: Option<SystemTime> =
            "When an ended job will be deleted; absent if it is kept until deleteJob.",
        "code" code: Option<String> = "Of a failed job: its error's code.",
        "jobId" job_id: Option<String> =
            "The job, so that a loop can pass the reply on. Over SOAP it comes only with wait.",
    }

    struct JobList {
        "jobs" jobs: Vec<ListedJob> = "The newest first.",
        "next" next: Option<String> = "Give it as after, for the older ones. Absent at the end.",
    }

    struct ListedJob {
        "jobId" job_id: String = "Names the job.",
        "label" label: Option<String> = "As given at its launch.",
        "analysis" analysis: String = "The analysis's name.",
        "input" input: Option<String> = "The matrix's name.",
        "state" state: &'static str = "queued, running, finished, failed or cancelled.",
        "progress" progress: f64 = "From 0 to 1.",
        "message" message: String = "What the job is doing, its answer, or why it failed.",
        "submitted" submitted: SystemTime = "When it was launched.",
        "ended" ended: Option<SystemTime> = "When it finished, failed or was cancelled.",
        "expires" expires: Option<SystemTime> = "When it will be deleted, if ever.",
    }

    struct UsedOption {
        "name" name: String = "The option.",
        "value" value: String = "Its value.",
    }

    struct ResultFile {
        "name" name: String = "For getFile, such as k3/w.tsv.",
        "mediaType" media_type: &'static str = "Such as image/png.",
        "size" size: u64 = "In bytes.",
        "url" url: String = "Gives the file to a plain GET.",
    }

    struct FilePart {
        "data" data: Vec<u8> = "The bytes asked for.",
        "size" size: u64 =
            "Of the whole file. Ask again from a later offset until you have that many bytes.",
    }

    struct Deleted {
        "id" id: String = "What was deleted.",
    }

    struct Analyses {
        "analysis" analyses: Vec<&'static Analysis> = "Each analysis.",
    }
}

describe! {
    JobResults as "Results", |results| {
        "analysis": results.summary.analysis => "The analysis's name.",
        "version": results.summary.version => "Of the bioNMF that did the job.",
        "answer": results.summary.answer => "The main result, in words.",
        "recommendedRank": results.survey().and_then(|survey| survey.recommended_rank) =>
            "Absent without clear structure.",
        "reason": results.survey().map(|survey| survey.reason.clone()) =>
            "Why that rank, or why none.",
        "rank": results.survey().map_or(Vec::new(), |survey| survey.ranks.clone()) =>
            "Each rank that was fitted.",
        "groupsRank": results.survey().and_then(|survey| survey.groups_rank) =>
            "The rank whose factors the groups are: the recommended one, or else the lowest.",
        "group": results.summary.groups => "Genes and samples that belong together: each factor's \
            markers and samples, or each bicluster's.",
        "sample": results.summary.samples =>
            "Of a projection: each new sample's cluster, unless they are too many.",
        "preprocessing": results.summary.preprocessing =>
            "What was done to the matrix first, a sentence a step.",
        "option": results.options() => "Every option as it was used, the seed too.",
        "warning": results.summary.warnings => "What to know before trusting the answer.",
        "file": results.files => "The tables, figures and report.",
        "unlistedFiles": results.unlisted_files =>
            "How many more files there are, when too many to list. The zip has all.",
        "zipUrl": results.zip_url => "All the files as one zip.",
    }

    RankSummary as "Rank", |rank| {
        "rank": rank.rank => "The number of factors.",
        "objective": rank.objective => "Of the best run.",
        "relativeError": rank.relative_error =>
            "Of the best run: the norm of V - WH over that of V.",
        "varianceExplained": rank.variance_explained => "1 - relativeError squared.",
        "meanIterations": rank.mean_iterations => "Over the runs.",
        "cophenetic": rank.cophenetic =>
            "1 when all runs agree. Absent where undefined, like the next two.",
        "dispersion": rank.dispersion => "1 when all runs agree.",
        "silhouette": rank.silhouette => "The mean over the samples.",
        "adjustedRand": rank.adjusted_rand =>
            "With known classes: 1 if the clusters are the same, near 0 by chance.",
        "purity": rank.purity =>
            "With known classes: the share of samples in the most common class of their cluster.",
        "sample": rank.samples => "Each sample's class. Absent where the reply would grow too \
            large; the rank's clusters.tsv always has them.",
    }

    SampleClass as "Sample", |sample| {
        "name": sample.name => "Its label.",
        "cluster": sample.cluster =>
            "From 1. Absent for a sample with only zeros and missing values.",
        "confidence": sample.confidence => "From 0 to 1. Absent without a consensus.",
    }

    Group as "Group", |group| {
        "name": group.name => "Such as factor1 or bicluster1.",
        "measure": group.measure => "What the score is, such as varianceExplained or consistency.",
        "score": group.score => "Absent where undefined.",
        "geneCount": group.gene_count => "How many genes it has.",
        "sampleCount": group.sample_count => "How many samples it has.",
        "gene": group.genes => "The strongest first. Cut short where the reply would grow too \
            large; the tables have them all.",
        "sample": group.samples => "Cut short likewise.",
    }

    &Analysis as "AnalysisInfo", |analysis| {
        "name": analysis.name => "As on the command line.",
        "element": analysis.element_name() => "Its element in launchAnalysis.",
        "description": analysis.about => "The question that it answers.",
        "option": analysis.declarations() => "Each of its options.",
    }

    Declaration as "OptionInfo", |option| {
        "name": option.name => "Its element's name.",
        "type": kind_name(&option.kind) =>
            "integer, number, boolean, choice, text, file, model or matrices.",
        "minimum": range(&option.kind).map(|(min, _)| min) => "Of an integer or number.",
        "maximum": range(&option.kind).map(|(_, max)| max) => "Of an integer or number.",
        "choice": choices(&option.kind) => "The values of a choice.",
        "default": option.default.as_ref().map(ToString::to_string) =>
            "Absent if it has none, or the data decide.",
        "help": option.help => "What it does.",
    }

    Error as "ErrorDetail", |error| {
        "code": error.code.name() => "What went wrong, for programs. It never changes.",
        "option": error.option => "The option or field at fault.",
        "row": error.row => "The line at fault in an uploaded file, from 1.",
        "column": error.column => "The field at fault in that line, from 1.",
    }
}

impl JobResults {
    fn survey(&self) -> Option<&Ranks> {
        self.summary.ranks.as_ref()
    }

    fn options(&self) -> Vec<UsedOption> {
        let used = |(name, value): (&str, &Value)| UsedOption {
            name: name.to_owned(),
            value: value.to_string(),
        };
        self.summary.options.iter().map(used).collect()
    }
}

fn kind_name(kind: &Kind) -> &'static str {
    match kind {
        Kind::Integer { .. } => "integer",
        Kind::Number { .. } => "number",
        Kind::Flag => "boolean",
        Kind::Choice(_) => "choice",
        Kind::Text => "text",
        Kind::File => "file",
        Kind::Model => "model",
        Kind::Matrices => "matrices",
    }
}

fn range(kind: &Kind) -> Option<(f64, f64)> {
    match *kind {
        Kind::Integer { min, max } => Some((min as f64, max as f64)),
        Kind::Number { min, max } => Some((min, max)),
        _ => None,
    }
}

fn choices(kind: &Kind) -> Vec<&'static str> {
    if let Kind::Choice(choices) = kind { choices.clone() } else { Vec::new() }
}
