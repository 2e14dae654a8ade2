//! The bases around each mutation, from one pass over a FASTA file. It needs no index.

use std::io::{self, BufRead};

use noodles_fasta::io::Reader;
use noodles_fasta::record::Definition;

use crate::error::{Error, Result, quoted};
use crate::format::annotations::Numbered;

/// It stands for the bases before a sequence's start and past its end.
const OUTSIDE: u8 = 0;

/// One sample's substitution. Sites sort by their place in the genome.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Site {
    pub chromosome: u32,
    pub position: u32,
    pub sample: u32,
    pub new: u8,
    pub old: u8,
    pub context: Option<[u8; 3]>,
}

/// The last three bases that were read of a sequence.
struct Window {
    bases: [u8; 3],
    end: u64,
}

/// UCSC writes chr1 and chrM where Ensembl writes 1 and MT.
pub fn without_prefix(chromosome: &str) -> &str {
    let bare = ["chr", "Chr", "CHR"].iter().find_map(|prefix| chromosome.strip_prefix(prefix));
    match bare.unwrap_or(chromosome) {
        "M" => "MT",
        other => other,
    }
}

/// Gives the sorted `sites` their contexts, and names the `chromosomes` that the genome lacks.
pub fn look_up_contexts<'a>(
    genome: impl BufRead,
    chromosomes: &'a Numbered,
    sites: &mut [Site],
) -> Result<Vec<&'a String>> {
    let mut awaited = Vec::from_iter(sites.chunk_by_mut(|a, b| a.chromosome == b.chromosome));
    let (mut reader, mut definition) = (Reader::new(genome), Definition::new("", None));
    while !awaited.is_empty() && reader.read_definition(&mut definition).map_err(not_fasta)? > 0 {
        let name = definition.name().to_string();
        let number = chromosomes.find(without_prefix(&name));
        let mut sequence = reader.sequence_reader();
        let mut window = Window { bases: [OUTSIDE; 3], end: 0 };
        let place =
            awaited.binary_search_by_key(&number, |sites| Some(sites[0].chromosome as usize));
        for site in place.map(|at| awaited.remove(at)).unwrap_or_default() {
            window.advance(&mut sequence, u64::from(site.position) + 1)?;
            refuse_other_build(site, window.bases[1], &name)?;
            site.context = Some(window.bases);
        }
        if !awaited.is_empty() {
            window.advance(&mut sequence, u64::MAX)?;
        }
    }
    Ok(awaited.iter().map(|sites| &chromosomes.names[sites[0].chromosome as usize]).collect())
}

impl Window {
    fn advance(&mut self, sequence: &mut impl BufRead, end: u64) -> io::Result<()> {
        while self.end < end {
            let (line, wanted) = (sequence.fill_buf()?, (end - self.end) as usize);
            if line.is_empty() {
                self.push(&[OUTSIDE; 3][..wanted.min(3)]);
                self.end = end;
            } else {
                let count = line.len().min(wanted);
                self.push(&line[count.saturating_sub(3)..count]);
                self.end += count as u64;
                sequence.consume(count);
            }
        }
        Ok(())
    }

    fn push(&mut self, bases: &[u8]) {
        for base in bases {
            self.bases = [self.bases[1], self.bases[2], base.to_ascii_uppercase()];
        }
    }
}

/// A masked or uncertain base of the genome says nothing of its build.
fn refuse_other_build(site: &Site, base: u8, chromosome: &str) -> Result<()> {
    let found = match base {
        OUTSIDE => "no such position".to_owned(),
        b'A' | b'C' | b'G' | b'T' if ![base, b'N'].contains(&site.old) => char::from(base).into(),
        _ => return Ok(()),
    };
    let message = format!(
        "at position {} of {}, a mutation has the reference base {}, but the genome has {found}. It \
         is the wrong build; set `genome` to the one that the mutations were called against, such \
         as GRCh37 or GRCh38",
        site.position,
        quoted(chromosome),
        char::from(site.old)
    );
    Err(Error::bad_file(message).for_option("genome"))
}

fn not_fasta(error: io::Error) -> Error {
    let message = "the genome is no FASTA file, whose sequences each follow a line such as >chr1";
    error.downcast().unwrap_or_else(|_| Error::bad_file(message).for_option("genome"))
}
