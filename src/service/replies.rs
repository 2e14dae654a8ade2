//! What the operations give.

use std::time::SystemTime;

use super::describe::{Cell, Described, Tree, describe, field, replies, type_of};
use super::schema::{Record, Type};
use crate::analysis::{Analysis, Fact, Group, Input, RankSummary, Ranks, SampleClass, Summary};
use crate::error::Error;
use crate::method::classification::Verdict;
use crate::options::{Declaration, Kind, Value};

pub struct JobResults {
    /// The summary has its long lists cut short.
    pub summary: Summary,
    pub files: Vec<ResultFile>,
    pub unlisted_files: Option<usize>,
    pub zip_url: String,
}

// A strict client takes unknown elements only at a reply's end, and in another namespace. So a field
// that is added after a release must go there.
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
        "jobId" job_id: String = "The job, so that a loop can pass the reply on.",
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

    struct TablePage {
        "column" columns: Vec<TableColumn> = "The columns of this page.",
        "row" rows: Vec<TableRow> = "The rows from offset on. They are fewer than limit if the reply would grow too large.",
        "total" total: usize = "How many rows the whole table has.",
        "totalColumns" total_columns: usize = "How many columns the whole table has.",
    }

    struct TableColumn {
        "name" name: String = "Its heading.",
        "type" kind: &'static str = "text, integer, number or boolean.",
    }

    struct TableRow {
        "cell" cells: Vec<Cell> = "One for each column, of that column's type. A missing one is nil.",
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
        "verdict": results.survey().and_then(|survey| survey.verdict).map(verdict_name) =>
            "Whether the samples fall into classes: clear, borderline or none. Read it before you use recommendedRank.",
        "supportedRanks": results.survey().and_then(|survey| survey.supported_ranks.clone()).unwrap_or_default() =>
            "The ranks that the data support, the recommended one among them.",
        "analysis": results.summary.analysis => "The analysis's name.",
        "version": results.summary.version => "Of the bioNMF that did the job.",
        "answer": results.summary.answer => "The main result, in words.",
        "fact": results.summary.facts => "The figures of the answer that the ranks, groups and samples do not hold.",
        "mainTable": results.summary.main_table => "The table of the main result, for getTable.",
        "input": results.summary.input => "The matrix that was analysed.",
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
            "Each sample's cluster, where there are no ranks to list it under, unless they are too many.",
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
        "sparsenessW": rank.sparseness_w => "From 0 to 1: how few genes the factors have.",
        "sparsenessH": rank.sparseness_h => "From 0 to 1: how few samples the factors have.",
        "logRankP": rank.log_rank_p => "With survival: the p that the clusters do not differ in it.",
        "separation": rank.separation => "How well the classes lie apart.",
        "classStability": rank.class_stability => "The mean adjusted Rand index between the classes and those of a run.",
        "score": rank.score => "The figure by which ranks of classes are compared.",
        "pac": rank.pac => "The share of pairs of samples on which the runs disagree.",
        "heldOutGain": rank.held_out_gain => "How much better than the rank below it predicts samples that were held out.",
        "factorStability": rank.factor_stability => "The stability of the least stable factor.",
        "meanStability": rank.mean_stability => "The mean stability of the factors, where runs are pooled.",
        "sample": rank.samples => "Each sample's class. Absent where the reply would grow too \
            large; the rank's clusters.tsv always has them.",
    }

    SampleClass as "Sample", |sample| {
        "name": sample.name => "Its label.",
        "cluster": sample.cluster =>
            "From 1. Absent for a sample with only zeros and missing values.",
        "confidence": sample.confidence => "From 0 to 1. Absent without a consensus.",
        "class": sample.class => "The known class that a new sample is predicted to have.",
    }

    Fact as "Fact", |fact| {
        "name": fact.name => "Such as testedGenes or hazardRatio.",
        "of": fact.of => "The cluster, factor, group or source that it is about.",
        "number": fact.number => "Its value, if that is a number.",
        "text": fact.text => "Its value otherwise.",
    }

    Input as "Input", |input| {
        "name": input.name => "The name that it was uploaded under.",
        "rows": input.rows => "Genes.",
        "columns": input.columns => "Samples.",
        "missing": input.missing => "Missing cells.",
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

fn verdict_name(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::Clear => "clear",
        Verdict::Borderline => "borderline",
        Verdict::None => "none",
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
