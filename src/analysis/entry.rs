//! An analysis as the registry holds it, whatever its types, and the steps that all have in common.

use std::path::Path;

use sha2::{Digest, Sha256};

use super::common::enrichment::refuse_unmatched_gene_sets;
use super::finish::{featured_paths, finish};
use super::listing::{Example, FileNotes, GroupWord, ModelKind, Question};
use super::methods::{retold, with_references};
use super::output::Output;
use super::plan::{Context, Findings, Needs, Plan};
use super::provenance::Provenance;
use super::repeatability::{choose_instruction_set, instruction_set_option, seed_option};
use super::summary::{Sharing, Summary};
use crate::comm::Alone;
use crate::control::Control;
use crate::error::{Code, Result, counted};
use crate::executor::{Executor, Team, UnitKind};
use crate::matrix::{StoredMatrix, Symbols};
use crate::options::{Arguments, Declaration, Given, Options};
use crate::report::Report;

/// The constants and the constructor of a [`Plan`].
pub struct Analysis {
    pub name: &'static str,
    pub title: &'static str,
    pub about: &'static str,
    pub nouns: [&'static str; 2],
    pub question: Question,
    pub example: Example,
    pub(super) files: FileNotes,
    pub(super) writes_model: Option<ModelKind>,
    pub(super) reads_model: Option<ModelKind>,
    pub(super) caution: &'static str,
    pub(super) key_figures: &'static [&'static str],
    group_word: GroupWord,
    main_tables: &'static [&'static str],
    pub(super) units: &'static [UnitKind],
    declare: fn() -> Vec<Declaration>,
    plan: fn(&StoredMatrix, &Arguments) -> Result<(BoxedPlan, Needs)>,
}

type BoxedPlan = Box<dyn AnyPlan>;

/// A job that is ready to run.
pub struct Planned<'a> {
    analysis: &'a Analysis,
    matrix: &'a StoredMatrix,
    arguments: &'a Arguments,
    plan: BoxedPlan,
    needs: Needs,
    /// It is false if only some files are taken from the result folder.
    pub keeps_folder: bool,
}

trait AnyPlan {
    fn outline(&self) -> String;

    fn further_genes(&self) -> &[StoredMatrix];

    fn compute(&self, context: &Context) -> Result<()>;

    /// Records the options that it used in `used`.
    fn run(&self, context: &Context, output: &mut Output, used: &mut Options) -> Result<Findings>;
}

impl Analysis {
    pub(super) const fn of<P: Plan>() -> Self {
        Self {
            name: P::NAME,
            title: P::TITLE,
            about: P::ABOUT,
            nouns: P::NOUNS,
            question: P::QUESTION,
            example: P::EXAMPLE,
            files: P::FILES,
            writes_model: P::WRITES_MODEL,
            reads_model: P::READS_MODEL,
            caution: P::CAUTION,
            key_figures: P::KEY_FIGURES,
            group_word: P::GROUP_WORD,
            main_tables: P::MAIN_TABLES,
            units: P::UNITS,
            declare: || P::DECLARE().declarations,
            plan: |matrix, arguments| {
                let (plan, needs) = P::new(matrix, P::DECLARE().read(arguments))?;
                Ok((Box::new(plan), needs))
            },
        }
    }

    /// Gives the heading of a job's page and report.
    pub fn titled(&self, label: Option<&str>) -> String {
        label.map_or(self.title.to_owned(), |label| format!("{}: {label}", self.title))
    }

    pub fn element_name(&self) -> String {
        heck::AsLowerCamelCase(self.name).to_string()
    }

    /// Lists its options in the order of the WSDL's elements, which strict clients rely on.
    pub fn declarations(&self) -> Vec<Declaration> {
        let mut declarations = (self.declare)();
        let instruction_set = instruction_set_option();
        if !declarations.iter().any(|option| instruction_set.declares(option.name)) {
            declarations.extend(instruction_set.declarations);
        }
        declarations.extend(seed_option().declarations);
        declarations
    }

    /// Checks a user's options by themselves, and draws a seed if there is none. The inputs that
    /// they name are still to be attached.
    pub fn parse(&self, given: &Given) -> Result<Arguments> {
        let mut arguments = Arguments::new(Options::parse(&self.declarations(), given)?);
        let seed = seed_option().read(&arguments).or(Some(rand::random_range(0..1 << 31)));
        seed_option().record(&seed, &mut arguments.values);
        Ok(arguments)
    }

    pub fn plan<'a>(
        &'a self,
        matrix: &'a StoredMatrix,
        arguments: &'a Arguments,
    ) -> Result<Planned<'a>> {
        let (plan, mut needs) = (self.plan)(matrix, arguments)?;
        let further = arguments.matrices().map(|(_, matrix)| matrix);
        needs.bytes += Needs::of_labels(further.chain([matrix])).bytes;
        Ok(Planned { analysis: self, matrix, arguments, plan, needs, keeps_folder: true })
    }
}

impl Planned<'_> {
    pub fn needs(&self) -> Needs {
        self.needs
    }

    pub fn outline(&self) -> String {
        self.plan.outline()
    }

    /// Refuses gene sets that match no gene, where that is quick to check.
    pub fn check_gene_sets(&self) -> Result<()> {
        refuse_unmatched_gene_sets(self.matrix, self.plan.further_genes(), self.arguments)
    }

    /// Does the job up to its first unit, or until `control` is cancelled. It fails only where the
    /// input or an option is at fault, since the job's own process may have more memory.
    pub fn rehearse(&self, scratch: &Path, control: &Control) -> Result<()> {
        let team = &Team::form(&Alone, self.analysis.units);
        let executor = Executor { team, saved: None };
        let context = self.context(executor, control, scratch)?;
        let faults = [Code::BadFile, Code::AmbiguousFile, Code::UnsuitableData, Code::BadOption];
        match self.plan.compute(&context) {
            Err(error) if faults.contains(&error.code) => Err(error),
            _ => Ok(()),
        }
    }

    /// Fills `folder`, which exists and is empty, on the current rayon pool. Nameless files go to
    /// `scratch`, since NFS gives them names that would keep `folder` from being moved.
    pub fn execute(
        self,
        folder: &Path,
        scratch: &Path,
        executor: Executor,
        control: &Control,
    ) -> Result<(Summary, Report)> {
        let team = executor.team;
        self.needs.check(team.processes(), rayon::current_num_threads(), team.memory_each())?;
        let context = self.context(executor, control, scratch)?;
        let provenance = Provenance::of(self.analysis, self.matrix, self.arguments)?;
        let has_units = !self.analysis.units.is_empty();
        if let Some(saved) = executor.saved.filter(|_| has_units) {
            saved.claim(&self.identity(&provenance)?)?;
        }
        let mut options = Options::default();
        seed_option().record(&Some(self.seed() as usize), &mut options);

        let input = self.matrix.description();
        let mut output = Output::new(folder, input.warnings.clone(), control.clone());
        output.group_word = self.analysis.group_word;
        output.keeps_folder = self.keeps_folder;
        output.symbols = Symbols::read([self.matrix].into_iter().chain(self.plan.further_genes()))?;
        let Findings { answer, sharing, preprocessing, ranks, groups, samples } =
            self.plan.run(&context, &mut output, &mut options)?;
        instruction_set_option().record(&Some(context.isa().name()), &mut options);

        let (processes, threads) = (team.processes(), team.threads());
        let among =
            format!("The job had {processes} processes and {}.", counted(threads, "thread"));
        let how = sharing.or((has_units && processes > 1).then_some(among));
        let main_table = featured_paths(self.analysis.main_tables, ranks.as_ref())
            .find(|name| folder.join(name).exists());
        let summary = Summary {
            analysis: self.analysis.name.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            answer,
            facts: std::mem::take(&mut output.facts),
            main_table,
            input: input.into(),
            provenance,
            options,
            warnings: std::mem::take(&mut output.warnings),
            sharing: how.map(|how| Sharing { processes, threads, how }),
            preprocessing,
            ranks,
            groups,
            samples,
        };
        let methods = with_references(self.analysis, &summary, self.seed(), &output.methods);
        let report = finish(
            output,
            self.analysis,
            self.matrix,
            self.plan.further_genes(),
            &summary,
            &methods,
        )?;
        Ok((summary, report))
    }

    fn context<'c>(
        &self,
        executor: Executor<'c>,
        control: &'c Control,
        folder: &'c Path,
    ) -> Result<Context<'c>> {
        let asked = instruction_set_option().read(self.arguments);
        let instruction_set = choose_instruction_set(executor.team, asked)?;
        Ok(Context { seed: self.seed(), executor, control, folder, instruction_set })
    }

    fn seed(&self) -> u64 {
        seed_option().read(self.arguments).expect("drawn by parse") as u64
    }

    /// Gives bytes that are equal for two attempts at one job. The inputs' checksums are not
    /// enough, since they leave out the names beside a 10x matrix.
    fn identity(&self, provenance: &Provenance) -> Result<Vec<u8>> {
        let job = (env!("CARGO_PKG_VERSION"), provenance);
        let mut hash = Sha256::new_with_prefix(serde_json::to_vec(&job)?);
        for matrix in self.arguments.matrices().map(|(_, matrix)| matrix).chain([self.matrix]) {
            hash.update(serde_json::to_vec(&matrix.labels()?)?);
        }
        Ok(hash.finalize().to_vec())
    }
}

impl<P: Plan> AnyPlan for P {
    fn outline(&self) -> String {
        Plan::outline(self)
    }

    fn further_genes(&self) -> &[StoredMatrix] {
        Plan::further_genes(self)
    }

    fn compute(&self, context: &Context) -> Result<()> {
        Plan::compute(self, context).map(drop)
    }

    fn run(&self, context: &Context, output: &mut Output, used: &mut Options) -> Result<Findings> {
        let computed = Plan::compute(self, context)?;
        P::DECLARE().record(&self.options_used(&computed), used);
        let findings = self.present(&computed, output)?;
        output.methods.insert(0, self.methods(&computed, &retold(&findings.preprocessing)));
        Ok(findings)
    }
}
