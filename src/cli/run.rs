//! `bionmf run ANALYSIS`: the code that a worker runs, with no server; or the same job on one.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::flags::{self, ReadFlags, with_flags};
use super::out_folder::OutFolder;
use super::progress::watched;
use super::remote::RemoteJob;
use super::stdout;
use crate::analysis::{ANALYSES, Analysis, Example, Summary, locate_model, seed_option, with_team};
use crate::control::Control;
use crate::error::{Code, Error, Result, counted};
use crate::executor::{Allowance, Executor, Team};
use crate::format::{self, Importer, ReadOptions, files_of_matrix};
use crate::matrix::StoredMatrix;
use crate::options::{Arguments, FileOption, Given, InputFile, Kind, Wanted};

/// Its subcommands come from the registry.
pub struct Run {
    analysis: &'static Analysis,
    common: Common,
    given: Given,
}

#[derive(Args, Default)]
struct Common {
    /// A file or a 10x folder, with genes as rows
    #[arg(required = true, value_name = "MATRIX")]
    matrices: Vec<PathBuf>,
    /// The folder for the results: a new or empty one
    #[arg(long, value_name = "DIR", required_unless_present = "dry_run")]
    out: Option<PathBuf>,
    /// Only check the job, and print its plan, its memory and a rough time
    #[arg(long, hide_short_help = true)]
    dry_run: bool,
    /// Replace an earlier result in that folder. Other files there stay
    #[arg(long)]
    overwrite: bool,
    /// Print summary.json, or the error as JSON, in place of the answer
    #[arg(long, conflicts_with = "dry_run", hide_short_help = true)]
    json: bool,
    /// Do the job on this server, with the token in BIONMF_TOKEN if it needs one
    #[arg(long, value_name = "URL", conflicts_with = "dry_run")]
    server: Option<String>,
    /// Your name for the job in the server's list
    #[arg(long, value_name = "TEXT", requires = "server", hide_short_help = true)]
    label: Option<String>,
    /// How long to wait for a server that is silent, busy or restarting
    #[arg(long, value_name = "TIME", default_value = "10m", value_parser = flags::duration, hide_short_help = true)]
    server_timeout: Duration,
    /// Threads for each process here [default: its share of the cores]
    #[arg(long, value_name = "N", value_parser = flags::count(), hide_short_help = true)]
    threads: Option<usize>,
    /// The name that results give the matrix, in place of its file's. Repeat it for further matrices
    #[arg(long = "matrix-name", value_name = "NAME", hide_short_help = true)]
    matrix_names: Vec<String>,
    #[command(flatten)]
    read: ReadFlags,
}

impl Run {
    pub fn new(
        analysis: &'static Analysis,
        matrix: PathBuf,
        read: ReadFlags,
        given: Given,
    ) -> Self {
        let common = Common { matrices: vec![matrix], read, ..Common::default() };
        Self { analysis, common, given }
    }

    pub fn run(self) -> Result<()> {
        let allowance = Allowance { threads: self.common.threads, memory_bytes: None };
        match (self.common.out.as_ref().filter(|_| !self.common.dry_run), &self.common.server) {
            (None, _) => with_team(allowance, |team| self.foretell(team)),
            (Some(out), None) => {
                with_team(allowance, |team| self.tell(self.summarise(out, team), out))
            }
            (Some(out), Some(server)) => {
                self.tell(watched(false, |control| self.delegate(server, out, control)), out)
            }
        }
    }

    /// Fills the folder, showing progress, until done or interrupted.
    pub fn summarise(&self, out: &Path, team: &Team) -> Result<Summary> {
        watched(true, |control| self.analyse(out, team, control))
    }

    fn claim(&self, out: &Path) -> Result<OutFolder> {
        let overwrite = self.common.overwrite;
        let inputs = if overwrite { self.input_files()? } else { Vec::new() };
        OutFolder::claim(out, overwrite, inputs)
    }

    /// The canonical path of every file that the job reads.
    fn input_files(&self) -> Result<Vec<PathBuf>> {
        let ReadOptions { member, genome, .. } =
            ReadOptions::declare().parse(&self.common.read.0)?;
        let matrix_files = |path: &Path| -> Result<Vec<PathBuf>> {
            let (folder, names) = files_of_matrix(path, member.as_deref())?;
            Ok(names.iter().map(|name| folder.join(name)).collect())
        };
        let mut paths = matrix_files(&self.common.matrices[0])?;
        paths.extend(genome.map(PathBuf::from));
        let arguments = self.analysis.parse(&self.options()?)?;
        for FileOption { given, wanted, .. } in
            arguments.file_options(&self.analysis.declarations())
        {
            match (PathBuf::from(given), wanted) {
                (path, Wanted::Matrix) => paths.extend(matrix_files(&path)?),
                (folder, Wanted::Model(rank)) if folder.is_dir() => {
                    paths.push(locate_model(&folder, rank)?)
                }
                (path, Wanted::Model(_) | Wanted::File) => paths.push(path),
            }
        }
        // A pipe has no canonical path, and a missing file is refused when it is read.
        Ok(paths.iter().filter_map(|path| path.canonicalize().ok()).collect())
    }

    fn delegate(&self, server: &str, out: &Path, control: &Control) -> Result<Summary> {
        let out = self.claim(out)?;
        let job = RemoteJob {
            analysis: self.analysis,
            matrix: &self.common.matrices[0],
            matrix_names: &self.common.matrix_names,
            options: self.options()?,
            read_options: &self.common.read.0,
            label: self.common.label.as_deref(),
            patience: self.common.server_timeout,
        };
        let summary = job.run(server, &out, control)?;
        out.publish()?;
        Ok(summary)
    }

    fn foretell(&self, team: &Team) -> Result<()> {
        let mut arguments = self.analysis.parse(&self.options()?)?;
        let scratch = tempfile::tempdir()?;
        let matrix = self.read_inputs(&mut arguments, scratch.path(), &Control::default())?;
        let planned = self.analysis.plan(&matrix, &arguments)?;
        let (needs, threads) = (planned.needs(), rayon::current_num_threads());
        let seconds = needs.seconds_on(team.threads()).ceil() as u64;
        let unit = [3600, 60].into_iter().find(|unit| seconds >= 2 * unit).unwrap_or(1);
        stdout::print(format!(
            "{} of {} by {}. {}\nMemory: about {} MB a process, of the {} MB that each has here.\n\
             Time: roughly {} on {}. The data can make that several times longer or shorter.\n",
            self.analysis.title,
            counted(matrix.rows(), "gene"),
            counted(matrix.columns(), "sample"),
            planned.outline(),
            needs.bytes_each(team.processes(), threads).div_ceil(1_000_000),
            team.memory_each() / 1_000_000,
            humantime::format_duration(Duration::from_secs(seconds / unit * unit)),
            counted(team.threads(), "thread"),
        ))?;
        needs.check(team.processes(), threads, team.memory_each())
    }

    fn tell(&self, outcome: Result<Summary>, out: &Path) -> Result<()> {
        if let Err(error) = &outcome
            && self.common.json
        {
            stdout::print(serde_json::to_string(error)? + "\n")?;
        }
        let summary = outcome?;
        let answer = announce(&summary, out);
        stdout::print(
            if self.common.json { serde_json::to_string_pretty(&summary)? } else { answer } + "\n",
        )
    }

    fn options(&self) -> Result<Given> {
        Ok([self.further_matrices()?, self.given.clone()].concat())
    }

    fn analyse(&self, out: &Path, team: &Team, control: &Control) -> Result<Summary> {
        // The folder is claimed before the inputs are read, so that it tidies up once their
        // temporary files are closed.
        let out = self.claim(out)?;
        let mut arguments = self.analysis.parse(&self.options()?)?;
        if !seed_option().is_in(&self.given) {
            let seed = seed_option().read(&arguments).map(|drawn| out.seed(drawn)).transpose()?;
            seed_option().record(&seed, &mut arguments.values);
        }
        let matrix = self.read_inputs(&mut arguments, &out.scratch(), control)?;
        let executor = Executor { team, saved: Some(&out.saved) };
        let mut planned = self.analysis.plan(&matrix, &arguments)?;
        planned.keeps_folder = self.common.out.is_some();
        let done = planned.execute(&out.draft(), &out.scratch(), executor, control);
        if done.as_ref().is_err_and(|error| error.code == Code::UnsuitableData) {
            out.discard_saved();
        }
        let (summary, _) = done.map_err(|mut error| {
            if (error.code == Code::Cancelled || error.is_passing) && !out.saved.is_empty() {
                error.message += "; the same command goes on from the finished runs";
            }
            error
        })?;
        out.publish()?;
        Ok(summary)
    }

    /// Gives the matrix, and attaches the rest.
    fn read_inputs(
        &self,
        arguments: &mut Arguments,
        scratch: &Path,
        control: &Control,
    ) -> Result<StoredMatrix> {
        let importer = Importer { control: control.clone(), ..self.common.read.importer(scratch)? };
        control.report(0.0, "reading the matrix")?;
        let mut names = self.common.matrix_names.iter().map(String::as_str);
        let matrix = importer.path_named(&self.common.matrices[0], names.next())?;
        for FileOption { name, given, wanted } in
            arguments.file_options(&self.analysis.declarations())
        {
            let path = match (PathBuf::from(given), wanted) {
                (path, Wanted::Matrix) => {
                    arguments.attach_matrix(name, importer.path_named(&path, names.next())?);
                    continue;
                }
                (folder, Wanted::Model(rank)) if folder.is_dir() => locate_model(&folder, rank)?,
                (path, Wanted::Model(_) | Wanted::File) => path,
            };
            let file_name = path.file_name().unwrap_or_default().to_string_lossy();
            let file = InputFile::store(
                format::open(&path)?,
                Some(&file_name),
                tempfile::tempfile_in(scratch)?,
            )?;
            arguments.attach_file(name, file);
        }
        Ok(matrix)
    }

    fn further_matrices(&self) -> Result<Given> {
        let options = self.analysis.declarations();
        let option = options.iter().find(|option| matches!(option.kind, Kind::Matrices));
        let given = |path: &PathBuf| match option {
            Some(option) => Ok((option.name.to_owned(), path.to_string_lossy().into_owned())),
            None => {
                let name = self.analysis.name;
                let message =
                    format!("{name} takes one matrix, but {} is a second", path.display());
                Err(Error::new(Code::BadRequest, message))
            }
        };
        self.common.matrices[1..].iter().map(given).collect()
    }
}

/// Shows the steps and the warnings on standard error, and gives the lines for standard output.
pub fn announce(summary: &Summary, out: &Path) -> String {
    for step in &summary.preprocessing {
        eprintln!("{}", with_flags(step));
    }
    for warning in &summary.warnings {
        eprintln!("warning: {}", with_flags(warning));
    }
    format!("{}\nThe report is {}", with_flags(&summary.answer), out.join("report.html").display())
}

fn example(analysis: &Analysis) -> String {
    let Example { matrix, options } = analysis.example;
    let flag = |(name, value)| {
        let value = if Analysis::named(value).is_some() { "earlier-result" } else { value };
        format!(" --{} {value}", heck::AsKebabCase::<&str>(name))
    };
    let flags =
        String::from_iter(options.split(' ').filter_map(|pair| pair.split_once('=')).map(flag));
    format!("Example:\n  bionmf run {} {matrix}{flags} --out result", analysis.name)
}

impl Args for Run {
    fn augment_args(command: Command) -> Command {
        let subcommand = |analysis: &Analysis| {
            let options = analysis.declarations();
            let options =
                options.iter().map(|option| flags::argument(option).help_heading(analysis.title));
            Common::augment_args(Command::new(analysis.name).args(options))
                .about(analysis.about)
                .after_help(example(analysis))
        };
        command
            .subcommands(ANALYSES.iter().map(subcommand))
            .subcommand_required(true)
            .arg_required_else_help(true)
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for Run {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let (name, matches) = matches.subcommand().expect("clap requires one");
        let analysis = Analysis::named(name).expect("clap knows no others");
        let given = flags::given(&analysis.declarations(), matches);
        Ok(Self { analysis, common: Common::from_arg_matches(matches)?, given })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|run| *self = run)
    }
}
