//! The programs in words: the answer, the reason for its rank, and the warnings.

use super::ProgramsPlan;
use super::compute::Programs;
use super::describe::Program;
use crate::analysis::common::gene_list::{GENES_TO_DROP, write_genes_to_drop};
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, names_where};
use crate::error::{Result, counted, quoted};
use crate::method::factor_consensus::STRONG_STABILITY;
use crate::method::programs::{Flag, LEAST_SHARE_OF_GAIN, is_ribosomal};

const TRIALS: &str = "Each number of programs was fitted again ten times, to four fifths of the \
    cells, and then had to predict genes of the other fifth.";
/// The answer names this many of the columns that programs follow, so that it stays short.
const MOST_NAMED_COLUMNS: usize = 3;

/// The rank that is shown first.
pub struct Featured<'a> {
    pub plan: &'a ProgramsPlan,
    pub programs: &'a Programs,
    pub described: &'a [Program],
}

impl Featured<'_> {
    pub fn answer(&self) -> String {
        let sentences = [self.droplets(), Some(self.count()), self.followed_columns()];
        Vec::from_iter(sentences.into_iter().flatten()).join(" ")
    }

    pub fn warn(&self, output: &mut Output) -> Result<()> {
        let k = self.described.len();
        for flag in [Flag::Depth, Flag::Ribosomal, Flag::Mitochondrial] {
            if let Some(programs) =
                self.those(|program| program.is_stable && program.flags.contains(&flag))
            {
                output.warn(format!("At rank {k}, {}", warning(flag, &programs)));
                if flag == Flag::Ribosomal {
                    self.list_ribosomal_genes(output)?;
                }
            }
        }
        if self
            .programs
            .choice
            .as_ref()
            .is_some_and(|choice| choice.last_to_gain == Some(*self.programs.range().end()))
        {
            output.warn("The highest number tried still predicts new cells better than the lower ones, so the cells may run more programs; raise `rankMax` to look further.");
        }
        if self.plan.columns.are_confounded() {
            output.warn("Each batch has only one condition, so taking the batches out has also taken out most of what the conditions change. To compare them, leave `batchColumn` out, and give that column as `replicateColumn`.");
        }
        Ok(())
    }

    fn droplets(&self) -> Option<String> {
        let filtered = &self.programs.filtered;
        let left_out = self.plan.names.samples.len() - filtered.cells.len();
        filtered.least.is_unfiltered.then(|| {
            format!(
                "Most barcodes are empty droplets, with under {}, so {left_out} were left out.",
                counted(filtered.least.counts, "count")
            )
        })
    }

    fn count(&self) -> String {
        let (k, cells) =
            (self.described.len(), counted(self.programs.filtered.cells.len(), "cell"));
        let stable = Vec::from_iter(self.described.iter().filter(|program| program.is_stable));
        let mut led = match stable.is_empty() {
            true => String::new(),
            false => format!(
                " Their first genes are {}.",
                listed(stable.iter().filter_map(|program| program.first_symbols.first()))
            ),
        };
        if let Some(unstable) = self.those(|program| !program.is_stable) {
            led += &format!(
                " The tables of rank {k} also have {unstable}, which did not come back reliably and should be set aside."
            );
        }
        let Some(choice) = &self.programs.choice else {
            return format!(
                "Fitted {k} programs to {cells}, of which {} came back reliably.{led} Give a range to have a number recommended.",
                stable.len()
            );
        };
        match (choice.recommended, choice.last_to_gain) {
            (Some(_), _) => {
                let finer = choice.finer.map(|rank| format!(" For rare types and finer states, look at rank {rank} too."));
                format!("The {cells} run {} programs.{led}{}", stable.len(), finer.unwrap_or_default())
            }
            (None, Some(_)) => "No number is recommended: the cells differ, but no two programs come back reliably.".to_owned(),
            _ if *self.programs.range().start() > 2 => "No number is recommended: none that was tried predicts new cells better than a lower one, so try fewer.".to_owned(),
            _ => "No clear programs: none that were fitted predict new cells better than one common pattern does.".to_owned(),
        }
    }

    /// The conditions have their own sentence.
    fn followed_columns(&self) -> Option<String> {
        let columns = &self.plan.columns;
        let condition = columns.conditions.as_ref().map(|conditions| &conditions.heading);
        let followers = |(at, (heading, _)): (usize, &(String, _))| {
            let programs =
                self.those(|program| program.is_stable && program.columns.contains(&at))?;
            (Some(heading) != condition).then(|| (heading.clone(), programs))
        };
        let followed = self.plan.sheet.others.iter().enumerate().filter_map(followers);
        let followed = Vec::from_iter(followed.take(MOST_NAMED_COLUMNS));
        let clause =
            |(heading, programs): &(String, _)| format!("{} for {programs}", quoted(heading));
        let clauses = Vec::from_iter(followed.iter().map(clause));
        let advice = match &columns.batches {
            Some(batches) if followed.iter().any(|(heading, _)| *heading == batches.heading) => {
                " Since the batches were taken out, they may hold different cells."
            }
            Some(_) => "",
            None => " If that is technical, name the column in `batchColumn` to take it out.",
        };
        (!clauses.is_empty()).then(|| {
            format!("Usage goes with the sheet's column {}.{advice}", clauses.join(", and with "))
        })
    }

    /// Gives "program 2" or "programs 2 and 5", or none if no program passes the `test`.
    fn those(&self, test: impl Fn(&Program) -> bool) -> Option<String> {
        let numbers = Vec::from_iter(
            (1..)
                .zip(self.described)
                .filter(|(_, program)| test(program))
                .map(|(number, _): (usize, _)| number),
        );
        match numbers[..] {
            [] => None,
            [only] => Some(format!("program {only}")),
            _ => Some(format!("programs {}", listed(numbers))),
        }
    }

    /// The genes that were dropped already stay on the list, so that it can replace the user's own.
    fn list_ribosomal_genes(&self, output: &Output) -> Result<()> {
        let ProgramsPlan { names, symbols, dropped_genes, .. } = self.plan;
        let is_listed = |gene: usize| {
            dropped_genes.is_listed[gene] || symbols.names_of(&names.genes[gene]).any(is_ribosomal)
        };
        write_genes_to_drop(names_where(&names.genes, is_listed), output)
    }
}

/// Says why the recommended rank won, or why none did.
pub fn reason(programs: &Programs) -> String {
    let Some(choice) = &programs.choice else {
        return "No number is recommended, since only one was tried.".to_owned();
    };
    let Some(last) = choice.last_to_gain else {
        return format!("{TRIALS} None predicted better than the lower ones.");
    };
    let gains = format!(
        "{TRIALS} Rank {last} is the highest that predicted better than the lower ones, by {:.1}% or more of the whole gain for each further program.",
        100.0 * LEAST_SHARE_OF_GAIN
    );
    let recommended =
        programs.ranks.iter().find(|rank| Some(rank.pooled.rank()) == choice.recommended);
    let Some(rank) = recommended else {
        return format!("{gains} No rank up to there has two stable programs.");
    };
    format!(
        "{gains} Up to there, rank {} is the lowest with as many as {} stable programs, and none has more. Such a program has a stability of {STRONG_STABILITY} or more, and comes back when some cells are left out.",
        rank.pooled.rank(),
        rank.pooled.stable_factors()
    )
}

pub fn name_of(flag: Flag) -> &'static str {
    match flag {
        Flag::Depth => "depth",
        Flag::Ribosomal => "ribosomal",
        Flag::Mitochondrial => "mitochondrial",
    }
}

fn warning(flag: Flag, programs: &str) -> String {
    match flag {
        Flag::Depth => format!(
            "the usage of {programs} follows how many counts a cell has. That can be a larger or smaller type of cell, but also the quality of the cells, so check the top genes."
        ),
        Flag::Ribosomal => format!(
            "ribosomal genes lead {programs}. They often reflect a cell's size or quality. To fit without them, give {GENES_TO_DROP} as `dropGenes`."
        ),
        Flag::Mitochondrial => format!(
            "mitochondrial genes lead {programs}. They mark damaged cells; to leave those out, set `maxMitochondrial`."
        ),
    }
}
