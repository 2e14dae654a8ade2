//! The Variant Call Format: a line for each site, and a column for each sample.

use std::io::{self, BufRead};

use noodles_vcf::variant::record::AlternateBases;
use noodles_vcf::variant::record::samples::series::Value;
use noodles_vcf::{Header, Record};

use super::counting::{Call, LeftOut, Mutations};
use crate::error::{Error, Result};
use crate::format::lines::Lines;

/// The samples' columns follow the eight fixed ones and FORMAT.
const FIXED_COLUMNS: usize = 9;
/// Callers head the healthy tissue's column so, unless they name it in a line above.
const NORMALS: [&str; 2] = ["NORMAL", "CONTROL"];

/// The columns that Mutect2's lines name.
#[derive(Default)]
struct Named {
    tumours: Vec<String>,
    normals: Vec<String>,
}

struct Columns {
    /// Each tumour's column among the samples', and its number among all samples.
    tumours: Vec<(usize, usize)>,
    normals: Vec<usize>,
    /// The library asks for one, but reads genotypes without it. Many callers' own would be refused.
    header: Header,
}

/// A file with one tumour gives it the name `tumour`. Several have their columns' names.
pub fn read(text: impl BufRead, tumour: &str, listed: &mut Mutations) -> Result<()> {
    let mut lines = Lines::new(text);
    let mut named = Named::default();
    let mut columns = None;
    while let Some((number, line)) = lines.next_bytes()? {
        let line = String::from_utf8_lossy(line);
        if let Some(name) = line.strip_prefix("##normal_sample=") {
            named.normals.push(name.to_owned());
        } else if let Some(name) = line.strip_prefix("##tumor_sample=") {
            named.tumours.push(name.to_owned());
        } else if line.get(..6).is_some_and(|start| start.eq_ignore_ascii_case("#CHROM")) {
            columns = Some(Columns::of(&line, &named, tumour, listed));
        } else if let Some(columns) = columns.as_ref().filter(|_| !line.starts_with('#')) {
            let record = Record::try_from(line.as_bytes()).map_err(malformed);
            let added = record.and_then(|record| columns.add(&record, listed));
            added.map_err(|error| error.within(format!("line {number}")).at_line(number))?;
        }
    }
    columns.map(drop).ok_or_else(|| {
        Error::bad_file("this VCF file lacks its header line, which starts with #CHROM")
    })
}

impl Columns {
    fn of(line: &str, named: &Named, tumour: &str, listed: &mut Mutations) -> Self {
        let names = Vec::from_iter(line.split('\t').skip(FIXED_COLUMNS));
        let is_among = |list: &[String], name: &str| list.iter().any(|listed| listed == name);
        let are_tumours_named = names.iter().any(|name| is_among(&named.tumours, name));
        let is_normal = |&at: &usize| match names[at] {
            _ if names.len() == 1 => false,
            name if are_tumours_named => !is_among(&named.tumours, name),
            name => is_among(&named.normals, name) || NORMALS.contains(&&*name.to_uppercase()),
        };
        let (normals, others): (Vec<_>, Vec<_>) = (0..names.len()).partition(is_normal);
        if names.len() == 2 && normals.is_empty() && !are_tumours_named {
            listed.possible_pairs.push(tumour.to_owned());
        }
        let tumours = match others[..] {
            [] | [_] => vec![(others.first().copied().unwrap_or(0), listed.sample(tumour))],
            _ => others.iter().map(|&at| (at, listed.sample_within(tumour, names[at]))).collect(),
        };
        Self { tumours, normals, header: Header::default() }
    }

    fn add(&self, record: &Record, listed: &mut Mutations) -> Result<()> {
        let position = record.variant_start().transpose().map_err(malformed)?;
        let position = u32::try_from(position.map_or(0, usize::from)).map_err(malformed)?;
        if !listed.passes(record.filters().as_ref()) {
            return Ok(());
        }
        let genotypes = self.genotypes(record).map_err(malformed)?;
        let (chromosome, old) = (record.reference_sequence_name(), record.reference_bases());
        for (allele, new) in (1..).zip(record.alternate_bases().iter()) {
            let Some(new) = new.map_err(malformed)? else { continue };
            let called =
                |column: usize| genotypes.get(column).filter(|alleles| !alleles.is_empty());
            let has_it = |column| called(column).map(|alleles| alleles.contains(&allele));
            if self.normals.iter().any(|&column| has_it(column) == Some(true)) {
                listed.leave_out(LeftOut::Inherited, 1);
                continue;
            }
            // Somatic callers often give no genotype, since the line itself is the call.
            let carries =
                |(column, _): &&(usize, usize)| has_it(*column).unwrap_or(self.tumours.len() == 1);
            let carriers = Vec::from_iter(self.tumours.iter().filter(carries));
            listed.leave_out(LeftOut::NotCalled, usize::from(carriers.is_empty()));
            for &(_, sample) in carriers {
                listed.add(Call { sample, chromosome, position, old, new, context: None })?;
            }
        }
        if genotypes.is_empty() && self.tumours.len() > 1 {
            let message = "it has several samples but no genotypes, so it does not say whose mutation \
                           this is; head the healthy tissue's column NORMAL, or give a file for each tumour";
            return Err(Error::bad_file(message));
        }
        Ok(())
    }

    /// Gives the alleles that were called in each column, or no columns if the line has no genotypes.
    fn genotypes(&self, record: &Record) -> io::Result<Vec<Vec<usize>>> {
        let samples = record.samples();
        // The specification puts the genotype first.
        if samples.keys().iter().next() != Some("GT") {
            return Ok(Vec::new());
        }
        let alleles = |sample: noodles_vcf::record::samples::Sample| match sample
            .get_index(&self.header, 0)
            .flatten()
            .transpose()?
        {
            Some(Value::Genotype(genotype)) => genotype
                .iter()
                .filter_map(|allele| allele.map(|(number, _)| number).transpose())
                .collect(),
            _ => Ok(Vec::new()),
        };
        samples.iter().map(alleles).collect()
    }
}

fn malformed(cause: impl std::fmt::Display) -> Error {
    Error::bad_file(format!(
        "it is no line of a VCF file, which has eight or more columns between tabs ({cause}); mend \
         it, or save the file again"
    ))
}
