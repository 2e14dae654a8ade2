//! Lists of single mutations, as MAF and VCF files have them, counted into the 96 substitutions.

mod counting;
mod genome;
mod import;
mod maf;
mod substitution;
#[cfg(test)]
mod tests;
mod vcf;

use std::io::BufRead;

use super::bundle::stem;
use super::sample_files::sample_names;
use crate::error::Result;
pub use counting::MAX_MUTATIONS;
use counting::Mutations;
pub use substitution::{Substitution, pyrimidine_strand};

/// A MAF's header may lie this far in, below a comment that lists every sample.
pub const OPENING_BYTES: u64 = 1 << 19;

/// Strelka and VarScan write each tumour as two files, which these words tell apart.
const PARTS_OF_A_TUMOUR: [&str; 5] = [".snvs.", ".indels.", ".snv.", ".snp.", ".indel."];

#[derive(Clone, Copy)]
pub enum ListFormat {
    Maf,
    Vcf,
}

impl ListFormat {
    pub fn of(opening: &[u8]) -> Option<Self> {
        let text = Vec::from_iter(opening.iter().copied().map(maf::plain));
        let has = |word: &str| memchr::memmem::find(&text, word.as_bytes()).is_some();
        if has("##fileformat=vcf") || has("#chrom\tpos\tid\tref\talt") {
            return Some(Self::Vcf);
        }
        (has(maf::SAMPLE) && has(maf::REFERENCE)).then_some(Self::Maf)
    }

    /// A VCF of one tumour gives it the name `tumour`.
    fn read(self, text: impl BufRead, tumour: &str, listed: &mut Mutations) -> Result<()> {
        match self {
            Self::Maf => maf::read(text, listed),
            Self::Vcf => vcf::read(text, tumour, listed),
        }
    }
}

/// Names each file's tumour by what tells the `files` apart.
fn tumour_names(files: &[String]) -> Vec<String> {
    let unpacked = |file: &String| {
        let name = file.trim_end_matches(".gz").trim_end_matches(".bgz").to_owned();
        PARTS_OF_A_TUMOUR.iter().fold(name, |name, part| name.replace(part, "."))
    };
    match &Vec::from_iter(files.iter().map(unpacked))[..] {
        [only] => {
            let stem = std::path::Path::new(only).file_stem().unwrap_or_default();
            vec![stem.to_string_lossy().into_owned()]
        }
        [] => Vec::new(),
        several => sample_names(several),
    }
}

pub fn is_named_as_list(name: &str) -> bool {
    ends_in(name, &[".vcf", ".vcf.bgz", ".maf", ".maf.txt"])
}

pub fn is_named_as_genome(name: &str) -> bool {
    ends_in(name, &[".fa", ".fasta", ".fna"])
}

pub fn is_named_as_index(name: &str) -> bool {
    ends_in(name, &[".tbi", ".csi", ".idx", ".fai", ".gzi", ".dict", ".md5"])
}

fn ends_in(name: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| stem(name).ends_with(ending))
}
