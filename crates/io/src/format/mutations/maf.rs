//! The Mutation Annotation Format: a line for each mutation of each tumour.

use std::io::Read;

use super::counting::{Call, LeftOut, Mutations};
use super::substitution::{other_strand, pyrimidine_strand};
use crate::error::{Error, Result, quoted};
use crate::format::rows::each_row;

pub const SAMPLE: &str = "tumor_sample_barcode";
pub const REFERENCE: &str = "reference_allele";
/// The GDC, Oncotator, vcf2maf and others head the reference around a mutation in these ways.
const CONTEXTS: &str =
    "context ref_context flanking_bps ref_tri trinucleotide trinucleotide_context";

/// The fields of the columns that the file has.
struct Header {
    sample: Option<usize>,
    chromosome: Option<usize>,
    position: Option<usize>,
    reference: Option<usize>,
    /// The first that differs from the reference is the mutation.
    alleles: [Option<usize>; 2],
    context: Option<usize>,
    filter: Option<usize>,
    status: Option<usize>,
}

pub fn read(text: impl Read, listed: &mut Mutations) -> Result<()> {
    let mut header: Option<Header> = None;
    each_row(text, |line, cells| {
        // Files that were put end to end have a header each.
        if cells.iter().any(|cell| is_headed(cell, SAMPLE)) {
            header = Some(Header::of(cells)?);
            return Ok(());
        }
        let added = header.as_ref().map_or(Ok(()), |header| header.add(cells, listed));
        added.map_err(|error| error.within(format!("line {line}")).at_line(line))
    })
}

/// A heading may come in any letter case, and with spaces or R's dots for its underscores.
pub fn plain(byte: u8) -> u8 {
    if matches!(byte, b' ' | b'.') { b'_' } else { byte.to_ascii_lowercase() }
}

fn is_headed(cell: &str, heading: &str) -> bool {
    cell.bytes().map(plain).eq(heading.bytes())
}

impl Header {
    fn of(cells: &[&str]) -> Result<Self> {
        let find = |name: &str| cells.iter().position(|cell| is_headed(cell, name));
        let header = Self {
            sample: find(SAMPLE),
            chromosome: find("chromosome"),
            position: find("start_position"),
            reference: find(REFERENCE),
            alleles: ["tumor_seq_allele2", "tumor_seq_allele1"].map(find),
            context: CONTEXTS.split(' ').find_map(find),
            filter: find("filter"),
            status: find("mutation_status"),
        };
        if header.reference.is_none() || header.alleles == [None; 2] {
            let message = "this MAF file needs the columns Reference_Allele and Tumor_Seq_Allele2";
            return Err(Error::bad_file(message));
        }
        if header.context.or(header.chromosome.and(header.position)).is_none() {
            let message = "this MAF file needs the columns Chromosome and Start_Position, or else one such as CONTEXT";
            return Err(Error::bad_file(message));
        }
        Ok(header)
    }

    fn add(&self, cells: &[&str], listed: &mut Mutations) -> Result<()> {
        let cell = |field: Option<usize>| field.and_then(|at| cells.get(at).copied()).unwrap_or("");
        let (name, old) = (cell(self.sample), cell(self.reference));
        if name.is_empty() || old.is_empty() {
            return Err(Error::bad_file(
                "it has no Tumor_Sample_Barcode or no Reference_Allele; fill it in",
            ));
        }
        let sample = listed.sample(name);
        if !listed.passes(cell(self.filter)) {
            return Ok(());
        }
        if cell(self.status).eq_ignore_ascii_case("germline") {
            listed.leave_out(LeftOut::Inherited, 1);
            return Ok(());
        }
        let is_new =
            |allele: &&str| !["", "NA", old].iter().any(|same| same.eq_ignore_ascii_case(allele));
        let new = self.alleles.map(cell).into_iter().find(is_new).unwrap_or(old);
        let position =
            self.chromosome.and(self.position).map_or(Ok(0), |_| position(cell(self.position)))?;
        let context = match (old.as_bytes(), new.as_bytes()) {
            (&[base], &[new]) if ![base, new].contains(&b'-') => context(cell(self.context), base)?,
            _ => None,
        };
        // pandas writes 1.0 in a column of numbers that has a gap.
        let chromosome = cell(self.chromosome).trim_end_matches(".0");
        listed.add(Call { sample, chromosome, position, old, new, context })
    }
}

/// R writes a round position as 1e+05.
fn position(text: &str) -> Result<u32> {
    let is_position =
        |number: &f64| number.fract() == 0.0 && (1.0..=f64::from(u32::MAX)).contains(number);
    let position = text.parse().ok().filter(is_position).map(|number| number as u32);
    position.ok_or_else(|| {
        Error::bad_file(format!(
            "{} is no Start_Position; give a whole number from 1",
            quoted(text)
        ))
    })
}

/// Gives the middle three bases of a context. Some tools write it from the strand that has C or T.
fn context(text: &str, reference: u8) -> Result<Option<[u8; 3]>> {
    let start = (text.len() / 2).saturating_sub(1);
    let middle = text.as_bytes()[start..].first_chunk::<3>().filter(|_| text.len() % 2 == 1);
    let Some(bases) = middle.map(|bases| bases.map(|base| base.to_ascii_uppercase())) else {
        return Ok(None);
    };
    let Some(told) = pyrimidine_strand(bases) else { return Ok(None) };
    let turned = other_strand(bases).filter(|_| told == bases);
    let fits = |bases: &[u8; 3]| bases[1].eq_ignore_ascii_case(&reference);
    [Some(bases), turned].into_iter().flatten().find(fits).map(Some).ok_or_else(|| {
        Error::bad_file(format!(
            "the context {} does not have the reference base {} in its middle, so it may be of the \
             wrong build; take that column out, and set `genome`",
            quoted(text),
            char::from(reference)
        ))
    })
}
