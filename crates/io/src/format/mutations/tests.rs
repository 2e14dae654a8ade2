use std::collections::BTreeMap;
use std::fs;
use std::io::Write;

use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::error::Result;
use crate::format::Importer;

const HEADER: &str = "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO";
const GENOME: &str = ">chr1 made up\nACGTac\ngtNACG\n>chrM\nTTCAA\n";

/// Each sample's counts that are not 0, as in "a A[C>T]G", and the reader's remarks.
fn counts(files: &[(&str, &[u8])]) -> Result<(BTreeMap<String, f32>, String)> {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let matrix = Importer::new(&std::env::temp_dir()).path(folder.path())?;
    let (names, values) = (matrix.names()?, matrix.to_dense()?);
    assert_eq!(names.genes.len(), 96);
    let mut counts = BTreeMap::new();
    for (channel, row) in names.genes.iter().zip(values.each_row()) {
        let filled = names.samples.iter().zip(row).filter(|(_, count)| **count > 0.0);
        counts.extend(filled.map(|(sample, &count)| (format!("{sample} {channel}"), count)));
    }
    Ok((counts, matrix.description().remarks().join(" ")))
}

fn with_genome(name: &str, text: &str) -> Result<(Vec<String>, String)> {
    let text = text.replace(' ', "\t");
    let (counts, remarks) = counts(&[(name, text.as_bytes()), ("g.fa", GENOME.as_bytes())])?;
    Ok((counts.into_keys().collect(), remarks))
}

#[test]
fn counts_equal_a_plain_reference_from_vcfs_and_from_mafs_with_and_without_contexts() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut base = || ['A', 'C', 'G', 'T'][random.random_range(0..4)];
    let chromosomes = [0; 3].map(|_| String::from_iter((0..2000).map(|_| base())));
    let mut fasta = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    for (number, sequence) in chromosomes.iter().enumerate().rev() {
        let lines = Vec::from_iter(sequence.as_bytes().chunks(61)).join(&b"\r\n"[..]);
        write!(fasta, ">{number}\r\n{}\r\n", String::from_utf8(lines).unwrap()).unwrap();
    }
    let fasta = fasta.finish().unwrap();

    let mut expected = BTreeMap::new();
    let mut vcfs = [0; 2].map(|_| format!("{HEADER}\n"));
    let mut maf = "#version 2.4\nChromosome,Start_Position,Reference_Allele,Tumor.Seq.Allele2,Tumor Sample Barcode,ref_context\n".to_owned();
    let turn = |base| "TGCA".chars().nth("ACGT".find(base).unwrap()).unwrap();
    for (sample, number, at) in (0..12_000).map(|n| (n % 2, n / 2 % 3, n / 6)) {
        let (sequence, new) = (&chromosomes[number], base());
        if !(2..1998).contains(&at) || base() < 'G' || sequence[at..].starts_with(new) {
            continue;
        }
        let (old, context) = (&sequence[at..=at], &sequence[at - 2..at + 3]);
        vcfs[sample] += &format!("chr{number}\t{}\t.\t{old}\t{new}\t.\tPASS\t.\n", at + 1);
        maf += &format!("{number},{},{old},{new},t{sample},{}\n", at + 1, context.to_lowercase());
        let (bases, new): (String, _) = match old {
            "C" | "T" => (context[1..4].to_owned(), new),
            _ => (context[1..4].chars().rev().map(turn).collect(), turn(new)),
        };
        let key = format!("t{sample} {}[{}>{new}]{}", &bases[..1], &bases[1..2], &bases[2..]);
        *expected.entry(key).or_default() += 1.0;
    }
    assert_eq!(expected.len(), 192);
    let genome = ("genome.fa.gz", &fasta[..]);
    let [first, second] = [("t0.vcf", vcfs[0].as_bytes()), ("t1.vcf", vcfs[1].as_bytes())];
    assert_eq!(counts(&[first, second, genome, ("t0.vcf.idx", b"")]).unwrap().0, expected);
    assert_eq!(counts(&[("all.maf", maf.as_bytes())]).unwrap().0, expected);
    let bare = maf.replace("ref_context", "note");
    assert_eq!(counts(&[("all.maf", bare.as_bytes()), genome]).unwrap().0, expected);
    let refusal = counts(&[("all.maf", bare.as_bytes())]).unwrap_err();
    assert!(refusal.message.contains("`genome`"), "{refusal}");
}

#[test]
fn what_is_no_somatic_substitution_is_named_as_left_out() {
    let lines = "1 2 . C T,A . . .\n1 2 . C T . . .\n1 6 . CG CA,C . PASS .\n1 2 . CG TT . PASS .\n\
        1 3 . G A . weak .\n1 4 . T <DEL> . PASS .\n1 8 . T A . PASS .\n1 1 . A C . PASS .\n\
        MT 3 . C G . PASS .\n7 3 . C G . PASS .";
    let (channels, remarks) = with_genome("x.vcf", &format!("{HEADER}\n{lines}")).unwrap();
    assert_eq!(channels, ["x A[C>A]G", "x A[C>T]G", "x T[C>G]A"]);
    let expected = "Counted 4 substitutions of 1 sample into the 96 channels. Left out: 1 indel, 1 \
        doublet, 1 mutation of another kind, 1 call whose FILTER is not PASS, but such as \"weak\", 1 repeat \
        of a mutation, 3 substitutions with unknown neighbours. The genome has no sequence named \"7\".";
    assert!(remarks.contains(expected), "{remarks}");
}

#[test]
fn genotypes_say_whose_mutation_a_line_is() {
    let lines = "1 2 . C T,A . . . GT:DP 0/0:9 0/2:9\n1 4 . T G . . . GT 0|1 1/1";
    let channels = |opening: &str, names: &str| {
        with_genome("x.vcf", &format!("{opening}{HEADER} FORMAT {names}\n{lines}")).unwrap().0
    };
    assert_eq!(channels("", "a b"), ["a G[T>G]A", "b A[C>A]G", "b G[T>G]A"]);
    assert_eq!(channels("##tumor_sample=b\n", "a b"), ["x A[C>A]G"]);
    assert_eq!(channels("", "NORMAL TUMOR"), ["x A[C>A]G"]);
    assert_eq!(channels("##normal_sample=a\n", "a b"), ["x A[C>A]G"]);
    let bare =
        |names| with_genome("x.vcf", &format!("{HEADER} FORMAT {names}\n1 2 . C T . . . DP 9 9"));
    assert_eq!(bare("NORMAL TUMOR").unwrap().0, ["x A[C>T]G"]);
    assert!(bare("a b").unwrap_err().message.contains("whose mutation"));
}

#[test]
fn another_build_and_damaged_lines_are_refused() {
    let maf = "Reference_Allele Tumor_Seq_Allele2 Tumor_Sample_Barcode CONTEXT\nC T a AAA";
    for (name, text, words) in [
        ("x.vcf", format!("{HEADER}\n1 2 . G T . . ."), "wrong build"),
        ("x.vcf", format!("{HEADER}\n1 13 . G T . . ."), "no such position"),
        ("x.vcf", format!("{HEADER}\n1 two . C T . . ."), "line 3"),
        ("x.vcf", format!("{HEADER}\n1 2 . C"), "line 3"),
        ("x.vcf", format!("{HEADER}\n1 2 . C CA . . ."), "1 indel"),
        ("x.maf", maf.to_owned(), "wrong build"),
    ] {
        let refusal = with_genome(name, &text).unwrap_err();
        assert!(refusal.message.contains(words), "{refusal}");
    }
}

#[test]
fn files_are_one_tumour_only_if_they_are_its_parts() {
    let vcf = |columns: &str, line: &str| format!("{HEADER}{columns}\n{line}").replace(' ', "\t");
    let samples = |files: &[(&str, &String)]| {
        let files = files.iter().map(|(name, text)| (*name, text.as_bytes()));
        let (counts, remarks) =
            counts(&Vec::from_iter(files.chain([("g.fa", GENOME.as_bytes())]))).unwrap();
        (Vec::from_iter(counts.keys().map(|key| key.replace(" A[C>T]G", ""))), remarks)
    };
    let pair = &vcf(" FORMAT first second", "1 2 . C T . . . GT 0/1 0/1");
    let (names, remarks) = samples(&[("a.vcf", pair), ("b.vcf", pair)]);
    assert_eq!(names, ["a_first", "a_second", "b_first", "b_second"]);
    assert!(remarks.contains("head it NORMAL"), "{remarks}");
    let (snv, indel) = (&vcf("", "1 2 . C T . . ."), &vcf("", "1 2 . C CT . . ."));
    let (names, remarks) = samples(&[
        ("a.somatic.snvs.vcf", snv),
        ("a.somatic.indels.vcf", indel),
        ("b.somatic.snvs.vcf", snv),
    ]);
    assert!(names == ["a", "b"] && remarks.contains("of 2 samples"), "{names:?} {remarks}");
}
