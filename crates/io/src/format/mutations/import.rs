//! The importer's part in a list of mutations: its files, and the genome that goes with them.

use std::fs::File;
use std::io::{BufRead, BufReader};

use super::counting::Mutations;
use super::{ListFormat, is_named_as_list, tumour_names};
use crate::control::Cancellable;
use crate::error::{Error, Result};
use crate::format::bundle::{Bundle, open};
use crate::format::importer::{Importer, TextKind, blame};
use crate::format::packing::{Stream, Unpacker};
use crate::format::parsed::Parsed;
use crate::options::UNNAMED;

impl Importer<'_> {
    pub(crate) fn single_list(
        &self,
        list: ListFormat,
        text: impl BufRead,
        name: Option<&str>,
        destination: File,
    ) -> Result<Parsed> {
        let mut listed = Mutations::default();
        list.read(text, &tumour_names(&[name.unwrap_or(UNNAMED).to_owned()])[0], &mut listed)?;
        self.count_mutations(listed, None, destination)
    }

    pub(crate) fn bundled_lists(
        &self,
        mut bundle: Bundle,
        mut members: Vec<String>,
        unpacker: &Unpacker,
        destination: File,
    ) -> Result<Parsed> {
        let genome = bundle.genome(self.options.genome.as_deref())?;
        let are_named = members.iter().any(|member| is_named_as_list(member));
        members.retain(|member| {
            Some(member) != genome.as_ref() && is_named_as_list(member) == are_named
        });
        let mut listed = Mutations::default();
        for (member, tumour) in members.iter().zip(tumour_names(&members)) {
            let mut read = || match self
                .opened(bundle.open_plain(member, unpacker)?, self.options.encoding.as_deref())?
            {
                (text, TextKind::List(list)) => list.read(text, &tumour, &mut listed),
                _ => Err(Error::bad_file(
                    "it is no VCF or MAF file; take it out, or choose the files with `member`",
                )),
            };
            read().map_err(|error| blame(error, Some(member)))?;
        }
        let genome = genome.map(|name| bundle.open_plain(&name, unpacker)).transpose()?;
        self.count_mutations(listed, genome, destination)
    }

    /// The genome that came with the mutations goes before that on this machine.
    fn count_mutations(
        &self,
        listed: Mutations,
        packed_genome: Option<Stream>,
        destination: File,
    ) -> Result<Parsed> {
        let unpacker = Unpacker::new(self.scratch, self.max_unpacked_bytes);
        let genome = match (packed_genome, &self.genome_file) {
            (None, Some(path)) => Some(unpacker.open(open(path)?)?.plain()?),
            (packed, _) => packed,
        };
        let buffered =
            |genome| BufReader::with_capacity(1 << 16, Cancellable(genome, &self.control));
        listed.count(genome.map(buffered), destination)
    }
}
