//! `bionmf xmotif`: the xMotif analysis under the flags of Biorithm's program, with each result
//! where its flag says. Nothing is written until the analysis has ended well.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::flags::{self, ReadFlags, with_flags};
use super::run::Run;
use super::stdout;
use crate::analysis::{
    Analysis, leave_one_out_option, motifs_without_matrix, predict_option, seed_option,
    sheet_options, with_team,
};
use crate::error::{Error, Result};
use crate::executor::{Allowance, Team};
use crate::format;
use crate::options::{Arguments, Declaration, FileOption, Given, InputFile};

/// Each option that Biorithm spells otherwise, with its short flag and its name there.
const FLAGS: [(&str, Option<char>, &str); 14] = [
    ("classes", Some('c'), "classFile"),
    ("discriminantSelection", Some('d'), "discriminantSelection"),
    ("pValueMethod", Some('P'), "pValueMethod"),
    ("pValueThreshold", Some('p'), "pValueThreshold"),
    ("geneSelection", Some('G'), "geneSelection"),
    ("sampleExpansion", Some('s'), "sampleExpansion"),
    ("numberIterations", Some('n'), "numberIterations"),
    ("seed", None, "randomSeed"),
    ("motifs", Some('x'), "xmotifFile"),
    ("geneSets", Some('a'), "annotationsFile"),
    ("ontology", Some('B'), "oboFile"),
    ("geneAliases", Some('A'), "geneAliasFile"),
    ("geneInfo", Some('I'), "geneInfoFile"),
    ("geneUrl", Some('u'), "geneUrl"),
];

#[derive(Args)]
pub struct Xmotif {
    /// The matrix, with genes as rows
    #[arg(short, long, value_name = "FILE", required_unless_present = "motifs")]
    gene_expression_file: Option<PathBuf>,
    /// Where the motifs go [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output_file: Option<PathBuf>,
    /// Write the classifier to <OUTPUT-FILE>.classifier.tsv and <OUTPUT-FILE>.centroids.tsv
    #[arg(short = 'C', long, requires_all = ["output_file", "classes"])]
    build_classifier: bool,
    /// Classify the training samples; the results go here
    #[arg(short = 'S', long, value_name = "FILE", requires = "classes")]
    selfv_file: Option<PathBuf>,
    /// Repeat the search without each sample and classify it; the results go here
    #[arg(short, long, value_name = "FILE", requires = "classes")]
    loocv_file: Option<PathBuf>,
    /// The folder for the motifs' HTML pages
    #[arg(short = 'D', long, value_name = "DIR", requires = "geneSets")]
    enrichment_directory: Option<PathBuf>,
    /// Threads for the search [default: one for each core]
    #[arg(long, value_name = "N", value_parser = flags::count())]
    threads: Option<usize>,
    #[command(flatten)]
    options: Flags,
    #[command(flatten)]
    read: ReadFlags,
}

/// The analysis's own options.
struct Flags(Given);

impl Xmotif {
    pub fn run(self) -> Result<()> {
        let threads = self.threads;
        with_team(Allowance { threads, memory_bytes: None }, |team| self.lead(team))
            .map_err(|error| Error { message: renamed(&error.message), ..error })
    }

    fn lead(self, team: &Team) -> Result<()> {
        let copies = self.copies();
        self.check_destinations(&copies)?;
        let scratch = tempfile::tempdir()?;
        let mut given = self.options.0;
        given.extend(leave_one_out_option().given(&self.loocv_file.is_some()));
        let (warnings, answer) = match self.gene_expression_file {
            Some(matrix) => {
                let run = Run::new(analysis(), matrix, self.read, given);
                let summary = run.summarise(scratch.path(), team)?;
                let seed = seed_option().read(&Arguments::new(summary.options)).unwrap_or_default();
                (summary.warnings, Some(format!("{} The random seed was {seed}.", summary.answer)))
            }
            None => (without_matrix(&given, scratch.path())?, None),
        };
        for warning in warnings {
            let warning = renamed(&warning);
            eprintln!("warning: {}", with_flags(&warning));
        }
        if let Some(answer) = answer {
            eprintln!("{}", with_flags(&renamed(&answer)));
        }
        for (result, destination) in &copies {
            copy(&scratch.path().join(result), destination)?;
        }
        if let Some(folder) = &self.enrichment_directory {
            fs::create_dir_all(folder)?;
            for page in fs::read_dir(scratch.path().join("pages"))? {
                let page = page?;
                copy(&page.path(), &folder.join(page.file_name()))?;
            }
        }
        if self.output_file.is_none() {
            stdout::print(fs::read(scratch.path().join("motifs.tsv"))?)?;
        }
        Ok(())
    }

    /// Each result file that was asked for, and where it goes.
    fn copies(&self) -> Vec<(String, PathBuf)> {
        let classifier = self.output_file.as_ref().filter(|_| self.build_classifier);
        let beside = |ending: &str| classifier.map(|file| file.with_added_extension(ending));
        let named = [
            ("motifs.tsv", self.output_file.clone()),
            ("intervals.tsv", beside("classifier.tsv")),
            ("centroids.tsv", beside("centroids.tsv")),
            ("self-validation.tsv", self.selfv_file.clone()),
            ("leave-one-out.tsv", self.loocv_file.clone()),
        ];
        let further =
            (1..).zip(self.options.0.iter().filter(|(name, _)| predict_option().declares(name)));
        let predictions = further.map(|(number, (_, path))| {
            (format!("predictions/{number}.tsv"), format!("{path}.predictions.tsv").into())
        });
        named
            .into_iter()
            .filter_map(|(result, destination)| Some((result.to_owned(), destination?)))
            .chain(predictions)
            .collect()
    }

    /// A search can be long, so what would fail at its end is refused first.
    fn check_destinations(&self, copies: &[(String, PathBuf)]) -> Result<()> {
        let inputs = analysis().parse(&self.options.0)?.file_options(&declarations());
        let inputs = inputs.into_iter().map(|file| PathBuf::from(file.given));
        let mut taken: Vec<PathBuf> = inputs
            .chain(self.gene_expression_file.clone())
            .filter_map(|path| path.canonicalize().ok())
            .collect();
        let refuse = |path: &Path, why: &str| {
            let message = format!("{} {why}; name another place for that result", path.display());
            Err(Error::bad_option("out", message))
        };
        for (_, path) in copies {
            let whole = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if whole.is_dir() || !whole.parent().is_some_and(Path::is_dir) {
                return refuse(path, "is a folder, or in one that does not exist");
            }
            // A device, such as /dev/stdout, can take several results.
            if taken.contains(&whole) && (whole.is_file() || !whole.exists()) {
                return refuse(path, "is an input or another result, which would be lost");
            }
            taken.push(whole);
        }
        match &self.enrichment_directory {
            Some(folder) if folder.exists() && !folder.is_dir() => {
                refuse(folder, "is not a folder")
            }
            _ => Ok(()),
        }
    }
}

fn analysis() -> &'static Analysis {
    Analysis::named("xmotif").expect("in the registry")
}

/// Leave-one-out is asked for by naming its file.
fn declarations() -> Vec<Declaration> {
    analysis()
        .declarations()
        .into_iter()
        .filter(|option| !leave_one_out_option().declares(option.name))
        .collect()
}

fn without_matrix(given: &Given, folder: &Path) -> Result<Vec<String>> {
    let mut arguments = analysis().parse(given)?;
    for FileOption { name, given, .. } in arguments.file_options(&declarations()) {
        let source = format::open(Path::new(&given))?;
        let file = InputFile::store(source, Some(&given), tempfile::tempfile_in(folder)?)?;
        arguments.attach_file(name, file);
    }
    motifs_without_matrix(&arguments, folder)
}

fn copy(result: &Path, destination: &Path) -> Result<()> {
    let copied = File::create(destination)
        .and_then(|mut file| io::copy(&mut File::open(result)?, &mut file));
    copied.map(drop).map_err(|error| Error::internal(error).within(destination.display()))
}

/// Rewrites a message with the names that this command gives its options.
fn renamed(message: &str) -> String {
    let names = FLAGS
        .iter()
        .map(|&(option, _, name)| (option, name))
        .chain([(leave_one_out_option().name(), "loocvFile")]);
    names.fold(message.to_owned(), |message, (option, name)| {
        message.replace(&format!("`{option}`"), &format!("`{name}`"))
    })
}

impl Args for Flags {
    fn augment_args(command: Command) -> Command {
        let argument = |option: Declaration| {
            let mut argument = flags::argument(&option);
            if option.name == sheet_options().name() {
                argument = argument.requires("gene_expression_file");
            } else if option.name == predict_option().name() {
                argument = argument
                    .requires(sheet_options().name())
                    .help("Classify this matrix's samples, to <MATRIX>.predictions.tsv");
            }
            match FLAGS.iter().find(|flag| flag.0 == option.name) {
                Some(&(_, short, name)) => {
                    argument.short(short).long(heck::AsKebabCase(name).to_string())
                }
                None => argument,
            }
        };
        command.args(declarations().into_iter().map(argument))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Flags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(flags::given(&declarations(), matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn each_renamed_option_is_declared() {
        let declared = super::declarations();
        for (name, ..) in super::FLAGS {
            assert!(declared.iter().any(|option| option.name == name), "{name}");
        }
    }
}
