//! The mutations of one or more files, on their way into a table of channels and samples.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufRead;

use super::genome::{Site, look_up_contexts, without_prefix};
use super::substitution::Substitution;
use crate::error::{Error, Result, counted, quoted, some_of};
use crate::format::annotations::Numbered;
use crate::format::parsed::Parsed;
use crate::matrix::{Storage, Writer};

/// They are held in memory, at 20 bytes each. PCAWG's 2,780 genomes have under 50 million.
pub const MAX_MUTATIONS: usize = 100_000_000;

#[derive(Default)]
pub struct Mutations {
    /// A sample's key is its name, after the name of its file and a tab if that may have to tell it apart.
    samples: Numbered,
    /// These VCF files have two columns, of which one may be the healthy tissue.
    pub possible_pairs: Vec<String>,
    first_filter: String,
    chromosomes: Numbered,
    sites: Vec<Site>,
    left_out: BTreeMap<LeftOut, usize>,
}

/// One allele of one sample, as its file has it.
pub struct Call<'a> {
    pub sample: usize,
    pub chromosome: &'a str,
    /// It counts from 1, and is 0 where the file has none.
    pub position: u32,
    pub old: &'a str,
    pub new: &'a str,
    /// The reference around a single base, if the file has it.
    pub context: Option<[u8; 3]>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeftOut {
    Indel,
    Doublet,
    OtherKind,
    Filtered,
    Inherited,
    NotCalled,
    Repeated,
    WithoutContext,
}

impl Mutations {
    /// Gives the number of a sample that is the same in every file that has its `name`.
    pub fn sample(&mut self, name: &str) -> usize {
        self.samples.add(name)
    }

    /// Gives the number of a sample that a `column` such as PRIMARY names only within its `file`.
    pub fn sample_within(&mut self, file: &str, column: &str) -> usize {
        self.samples.add(&format!("{file}\t{column}"))
    }

    /// Leaves out a call that failed its `filter`. One that no filter was tried on passes.
    pub fn passes(&mut self, filter: &str) -> bool {
        if ["", ".", "PASS", "NA"].iter().any(|word| word.eq_ignore_ascii_case(filter)) {
            return true;
        }
        if self.first_filter.is_empty() {
            self.first_filter = quoted(filter);
        }
        self.leave_out(LeftOut::Filtered, 1);
        false
    }

    pub fn add(&mut self, call: Call) -> Result<()> {
        let (old, new) = (call.old.as_bytes(), call.new.as_bytes());
        let at = match changed_base(old, new) {
            Ok(at) => at,
            Err(reason) => {
                self.leave_out(reason, 1);
                return Ok(());
            }
        };
        if self.sites.len() == MAX_MUTATIONS {
            return Err(Error::past_limit(format!(
                "it lists more than the limit of {MAX_MUTATIONS} mutations; count the tumours in parts"
            )));
        }
        self.sites.push(Site {
            chromosome: self.chromosomes.add(without_prefix(call.chromosome)) as u32,
            position: call.position.saturating_add(at as u32),
            sample: call.sample as u32,
            new: new[at].to_ascii_uppercase(),
            old: old[at].to_ascii_uppercase(),
            context: call.context,
        });
        Ok(())
    }

    pub fn leave_out(&mut self, reason: LeftOut, count: usize) {
        *self.left_out.entry(reason).or_default() += count;
    }

    /// The `genome` is a FASTA file. It overrules the contexts that the files gave.
    pub fn count(mut self, genome: Option<impl BufRead>, destination: File) -> Result<Parsed> {
        let lines = self.sites.len();
        self.sites.sort_unstable();
        // A MAF may have a line for each transcript that a mutation touches.
        self.sites.dedup_by(|site, last| site == last && site.position > 0);
        self.leave_out(LeftOut::Repeated, lines - self.sites.len());
        let mut remedy = String::new();
        if let Some(genome) = genome.filter(|_| self.sites.iter().all(|site| site.position > 0)) {
            let absent = look_up_contexts(genome, &self.chromosomes, &mut self.sites)?;
            if !absent.is_empty() {
                remedy = format!(" The genome has no sequence named {}.", some_of(absent));
            }
        } else if lines > 0 && self.sites.iter().all(|site| site.context.is_none()) {
            return Err(needs_genome());
        }

        let channels = Substitution::all();
        let mut counts = vec![vec![0_u32; self.samples.names.len()]; channels.len()];
        let mut total = 0;
        for site in &self.sites {
            let substitution = site.context.and_then(|context| Substitution::of(context, site.new));
            if let Some(channel) = substitution.and_then(|it| channels.binary_search(&it).ok()) {
                counts[channel][site.sample as usize] += 1;
                total += 1;
            }
        }
        self.leave_out(LeftOut::WithoutContext, self.sites.len() - total);
        let left_out = self.describe_left_out() + &remedy;
        if total == 0 {
            return Err(Error::bad_file(format!("it has no substitution to count.{left_out}")));
        }
        let samples = sample_names(&self.samples.names);
        let remark = format!(
            "Counted {} of {} into the 96 channels.{left_out}",
            counted(total, "substitution"),
            counted(samples.len(), "sample")
        );
        let mut remarks = vec![remark];
        if !self.possible_pairs.is_empty() {
            remarks.push(format!(
                "Both columns of {} were taken as tumours. If one is the healthy tissue, head it NORMAL, \
                 so that it and the inherited variants are left out.",
                some_of(&self.possible_pairs)
            ));
        }
        let mut writer = Writer::new(destination, Storage::Dense, samples.len(), Some(samples))?;
        for (channel, row) in channels.iter().zip(counts) {
            let row = Vec::from_iter(row.into_iter().map(|count| count as f32));
            writer.push(Some(&channel.to_string()), &row, None)?;
        }
        Ok(Parsed { genes_are_columns: Some(false), ..Parsed::new(writer, "mutations", remarks) })
    }

    fn describe_left_out(&self) -> String {
        let describe = |(reason, &count): (&LeftOut, &usize)| match reason {
            LeftOut::Indel => counted(count, "indel"),
            LeftOut::Doublet => counted(count, "doublet"),
            LeftOut::OtherKind => counted(count, "mutation") + " of another kind",
            LeftOut::Filtered => format!(
                "{} whose FILTER is not PASS, but such as {}",
                counted(count, "call"),
                self.first_filter
            ),
            LeftOut::NotCalled => counted(count, "allele") + " that no tumour's genotype has",
            LeftOut::Inherited => counted(count, "inherited variant"),
            LeftOut::Repeated => counted(count, "repeat") + " of a mutation",
            LeftOut::WithoutContext => counted(count, "substitution") + " with unknown neighbours",
        };
        let parts =
            Vec::from_iter(self.left_out.iter().filter(|(_, count)| **count > 0).map(describe));
        if parts.is_empty() { String::new() } else { format!(" Left out: {}.", parts.join(", ")) }
    }
}

/// A column's name stands alone, unless several files have it.
fn sample_names(keys: &[String]) -> Vec<String> {
    let column = |key: &'_ String| key.rsplit('\t').next().unwrap_or_default().to_owned();
    let mut uses = BTreeMap::new();
    keys.iter().for_each(|key| *uses.entry(column(key)).or_insert(0) += 1);
    let name =
        |key: &String| if uses[&column(key)] > 1 { key.replace('\t', "_") } else { column(key) };
    keys.iter().map(name).collect()
}

/// Finds the one base that differs. Alleles may share a start and an end, where a site has several.
fn changed_base(old: &[u8], new: &[u8]) -> Result<usize, LeftOut> {
    let is_sequence = |allele: &[u8]| allele.iter().all(|base| b"ACGTNacgtn-".contains(base));
    if !is_sequence(old) || !is_sequence(new) {
        return Err(LeftOut::OtherKind);
    }
    if old.len() != new.len() || old == b"-" || new == b"-" {
        return Err(LeftOut::Indel);
    }
    let mut changed = (0..old.len()).filter(|&at| !old[at].eq_ignore_ascii_case(&new[at]));
    match (changed.next(), changed.next_back()) {
        (Some(only), None) => Ok(only),
        (Some(first), Some(last)) if last == first + 1 => Err(LeftOut::Doublet),
        _ => Err(LeftOut::OtherKind),
    }
}

fn needs_genome() -> Error {
    let message = "this MAF or VCF file lists single mutations, and counting them into channels \
        takes the base on each side. Set `genome` to the FASTA file of the genome that they were \
        called against; for a server, pack that into one archive with them. A MAF may instead have \
        a column such as CONTEXT or ref_context";
    Error::bad_file(message).for_option("genome")
}
