//! What the operations give, and how it is made from the service's answers.

use super::schema::{Field, Record, Type, Wire, records};
use crate::analysis::{self, Analysis, RankSummary, SampleClass, Summary};
use crate::error::Error;
use crate::job::{Ending, State};
use crate::matrix::Description;
use crate::options::{Declaration, Kind};

records! {
    struct UploadedMatrix {
        "matrixId" matrix_id: String = "Names the matrix from now on. Keep it secret.",
        "rows" rows: u32 = "Genes.",
        "columns" columns: u32 = "Samples.",
        "missing" missing: u64 = "Missing cells.",
        "negative" negative: u64 = "Negative cells.",
        "format" format: String = "What the file was read as.",
        "warning" warnings: Vec<String> = "What the reader passed over or had to guess, and hints from the values.",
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
        "state" state: String = "queued, running, finished, failed or cancelled.",
        "progress" progress: f64 = "From 0 to 1.",
        "message" message: String = "What the job is doing, its answer, or why it failed.",
        "queuePosition" queue_position: Option<u32> = "While in the server's own queue: 1 is next.",
        "expires" expires: Option<String> as "dateTime" = "When an ended job will be deleted; absent if it is kept until deleteJob.",
        "code" code: Option<String> = "Of a failed job: its error's code.",
    }

    struct Results {
        "analysis" analysis: String = "The analysis's name.",
        "version" version: String = "Of the bioNMF that did the job.",
        "answer" answer: String = "The main result, in words.",
        "recommendedRank" recommended_rank: Option<u32> = "Absent without clear structure.",
        "reason" reason: Option<String> = "Why that rank, or why none.",
        "rank" ranks: Vec<Rank> = "Each rank that was fitted.",
        "groupsRank" groups_rank: Option<u32> = "The rank whose factors the groups are: the recommended one, or else the lowest.",
        "group" groups: Vec<Group> = "Genes and samples that belong together: each factor's markers and samples, or each bicluster's.",
        "sample" samples: Vec<Sample> = "Of a projection: each new sample's cluster, unless they are too many.",
        "preprocessing" preprocessing: Vec<String> = "What was done to the matrix first, a sentence a step.",
        "option" options: Vec<UsedOption> = "Every option as it was used, the seed too.",
        "warning" warnings: Vec<String> = "What to know before trusting the answer.",
        "file" files: Vec<ResultFile> = "The tables, figures and report.",
        "unlistedFiles" unlisted_files: Option<u32> = "How many more files there are, when too many to list. The zip has all.",
        "zipUrl" zip_url: String = "All the files as one zip.",
    }

    struct Rank {
        "rank" rank: u32 = "The number of factors.",
        "objective" objective: f64 = "Of the best run.",
        "relativeError" relative_error: f64 = "Of the best run: the norm of V - WH over that of V.",
        "varianceExplained" variance_explained: f64 = "1 - relativeError squared.",
        "meanIterations" mean_iterations: f64 = "Over the runs.",
        "cophenetic" cophenetic: Option<f64> = "1 when all runs agree. Absent where undefined, like the next two.",
        "dispersion" dispersion: Option<f64> = "1 when all runs agree.",
        "silhouette" silhouette: Option<f64> = "The mean over the samples.",
        "adjustedRand" adjusted_rand: Option<f64> = "With known classes: 1 if the clusters are the same, near 0 by chance.",
        "purity" purity: Option<f64> = "With known classes: the share of samples in the most common class of their cluster.",
        "sample" samples: Vec<Sample> = "Each sample's class. Absent where the reply would grow too large; the rank's clusters.tsv always has them.",
    }

    struct Sample {
        "name" name: String = "Its label.",
        "cluster" cluster: Option<u32> = "From 1. Absent for a sample with only zeros and missing values.",
        "confidence" confidence: Option<f64> = "From 0 to 1. Absent without a consensus.",
    }

    struct Group {
        "name" name: String = "Such as factor1 or bicluster1.",
        "measure" measure: Option<String> = "What the score is, such as varianceExplained or consistency.",
        "score" score: Option<f64> = "Absent where undefined.",
        "geneCount" gene_count: u32 = "How many genes it has.",
        "sampleCount" sample_count: u32 = "How many samples it has.",
        "gene" genes: Vec<String> = "The strongest first. Cut short where the reply would grow too large; the tables have them all.",
        "sample" samples: Vec<String> = "Cut short likewise.",
    }

    struct UsedOption {
        "name" name: String = "The option.",
        "value" value: String = "Its value.",
    }

    struct ResultFile {
        "name" name: String = "For getFile, such as k3/w.tsv.",
        "mediaType" media_type: String = "Such as image/png.",
        "size" size: u64 = "In bytes.",
        "url" url: String = "Gives the file to a plain GET.",
    }

    struct FilePart {
        "data" data: String as "base64Binary" = "The bytes asked for.",
        "size" size: u64 = "Of the whole file. Ask again from a later offset until you have that many bytes.",
    }

    struct Deleted {
        "id" id: String = "What was deleted.",
    }

    struct Analyses {
        "analysis" analyses: Vec<AnalysisInfo> = "Each analysis.",
    }

    struct AnalysisInfo {
        "name" name: String = "As on the command line.",
        "element" element: String = "Its element in launchAnalysis.",
        "description" description: String = "The question that it answers.",
        "option" options: Vec<OptionInfo> = "Each of its options.",
    }

    struct OptionInfo {
        "name" name: String = "Its element's name.",
        "type" kind: String = "integer, number, boolean, choice, text, file, model or matrices.",
        "minimum" minimum: Option<f64> = "Of an integer or number.",
        "maximum" maximum: Option<f64> = "Of an integer or number.",
        "choice" choices: Vec<String> = "The values of a choice.",
        "default" default: Option<String> = "Absent if it has none, or the data decide.",
        "help" help: String = "What it does.",
    }

    struct ErrorDetail {
        "code" code: String = "What went wrong, for programs. It never changes.",
        "option" option: Option<String> = "The option or field at fault.",
        "row" row: Option<u64> = "The line at fault in an uploaded file, from 1.",
        "column" column: Option<u64> = "The field at fault in that line, from 1.",
    }
}

impl UploadedMatrix {
    pub fn new(matrix_id: String, matrix: Description) -> Self {
        let warnings = matrix.remarks();
        let Description { rows, columns, missing, negative, format, first_labels, .. } = matrix;
        Self {
            matrix_id,
            rows: rows as u32,
            columns: columns as u32,
            missing,
            negative,
            format,
            warnings,
            row_names: first_labels.rows.unwrap_or_default(),
            column_names: first_labels.columns.unwrap_or_default(),
        }
    }
}

impl From<State> for Status {
    fn from(state: State) -> Self {
        let status = |state: &str, progress: f64, message: String| Self {
            state: state.to_owned(),
            progress: (progress * 1000.0).floor() / 1000.0,
            message,
            queue_position: None,
            expires: None,
            code: None,
        };
        match state {
            State::Queued { position } => Self {
                queue_position: Some(position as u32),
                ..status("queued", 0.0, format!("number {position} in the queue"))
            },
            State::Held(reason) => status("queued", 0.0, reason),
            State::Running(progress) if progress.message.is_empty() => {
                status("running", 0.0, "starting".into())
            }
            State::Running(progress) => status("running", progress.fraction, progress.message),
            State::Ended(Ending::Finished { answer }) => status("finished", 1.0, answer),
            State::Ended(Ending::Cancelled) => status("cancelled", 0.0, "cancelled".into()),
            State::Ended(Ending::Failed(error)) => {
                Self { code: Some(error.code.name()), ..status("failed", 0.0, error.message) }
            }
        }
    }
}

impl Results {
    pub fn new(summary: Summary, files: Vec<ResultFile>, unlisted: usize, zip_url: String) -> Self {
        let used = |(name, value): (&str, &_)| UsedOption {
            name: name.to_owned(),
            value: format!("{value}"),
        };
        let groups_rank = summary.ranks.as_ref().and_then(|found| found.groups_rank);
        let (recommended_rank, reason, ranks) = match summary.ranks {
            Some(found) => (found.recommended_rank, Some(found.reason), found.ranks),
            None => (None, None, Vec::new()),
        };
        Self {
            analysis: summary.analysis,
            version: summary.version,
            answer: summary.answer,
            recommended_rank: recommended_rank.map(|rank| rank as u32),
            reason,
            ranks: ranks.into_iter().map(Rank::from).collect(),
            groups_rank: groups_rank.map(|rank| rank as u32),
            groups: summary.groups.into_iter().map(Group::from).collect(),
            samples: summary.samples.into_iter().map(Sample::from).collect(),
            preprocessing: summary.preprocessing,
            options: summary.options.iter().map(used).collect(),
            warnings: summary.warnings,
            files,
            unlisted_files: (unlisted > 0).then_some(unlisted as u32),
            zip_url,
        }
    }
}

impl From<RankSummary> for Rank {
    fn from(summary: RankSummary) -> Self {
        Self {
            rank: summary.rank as u32,
            objective: summary.objective,
            relative_error: summary.relative_error,
            mean_iterations: summary.mean_iterations,
            cophenetic: summary.cophenetic,
            dispersion: summary.dispersion,
            silhouette: summary.silhouette,
            variance_explained: summary.variance_explained,
            adjusted_rand: summary.adjusted_rand,
            purity: summary.purity,
            samples: summary.samples.into_iter().map(Sample::from).collect(),
        }
    }
}

impl From<SampleClass> for Sample {
    fn from(SampleClass { name, cluster, confidence }: SampleClass) -> Self {
        Self { name, cluster: cluster.map(|cluster| cluster as u32), confidence }
    }
}

impl From<analysis::Group> for Group {
    fn from(group: analysis::Group) -> Self {
        let analysis::Group { name, measure, score, genes, samples, .. } = group;
        let (gene_count, sample_count) = (group.gene_count as u32, group.sample_count as u32);
        Self { name, measure, score, gene_count, sample_count, genes, samples }
    }
}

impl From<&Analysis> for AnalysisInfo {
    fn from(analysis: &Analysis) -> Self {
        Self {
            name: analysis.name.to_owned(),
            element: analysis.element_name(),
            description: analysis.about.to_owned(),
            options: analysis.declarations().into_iter().map(OptionInfo::from).collect(),
        }
    }
}

impl From<Declaration> for OptionInfo {
    fn from(option: Declaration) -> Self {
        let (kind, range, choices) = match option.kind {
            Kind::Integer { min, max } => ("integer", Some((min as f64, max as f64)), vec![]),
            Kind::Number { min, max } => ("number", Some((min, max)), vec![]),
            Kind::Flag => ("boolean", None, vec![]),
            Kind::Choice(choices) => ("choice", None, choices),
            Kind::Text => ("text", None, vec![]),
            Kind::File => ("file", None, vec![]),
            Kind::Model => ("model", None, vec![]),
            Kind::Matrices => ("matrices", None, vec![]),
        };
        let (minimum, maximum) = range.unzip();
        Self {
            name: option.name.to_owned(),
            kind: kind.to_owned(),
            minimum,
            maximum,
            choices: choices.into_iter().map(str::to_owned).collect(),
            default: option.default.map(|value| value.to_string()),
            help: option.help.to_owned(),
        }
    }
}

impl From<&Error> for ErrorDetail {
    fn from(error: &Error) -> Self {
        Self {
            code: error.code.name(),
            option: error.option.clone(),
            row: error.row,
            column: error.column,
        }
    }
}
