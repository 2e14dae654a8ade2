//! Genes that make classes of no biological interest: those of the sex chromosomes, and controls.

/// A class is led by such genes if at least `LEAST_LEADING` of so many top markers are such.
pub const TOP_MARKERS: usize = 10;
/// One or two may be there by chance, or because a disease is more common in one sex.
const LEAST_LEADING: usize = 3;

/// XIST and the genes of the Y chromosome that most tissues express, in man and mouse.
#[rustfmt::skip]
const SEX_LINKED: &[&str] = &[
    // Symbols, with the older ones that arrays still carry.
    "XIST", "TSIX", "RPS4Y1", "RPS4Y2", "RPS4Y", "DDX3Y", "EIF1AY", "EIF2S3Y", "KDM5D", "JARID1D",
    "SMCY", "UTY", "USP9Y", "ZFY", "PRKY", "NLGN4Y", "TMSB4Y", "TXLNGY", "CYORF15A", "CYORF15B",
    "TTTY14", "TTTY15",
    // Ensembl's ids of the same.
    "ENSG00000229807", "ENSG00000270641", "ENSG00000129824", "ENSG00000067048", "ENSG00000198692",
    "ENSG00000012817", "ENSG00000183878", "ENSG00000114374", "ENSG00000067646", "ENSG00000099725",
    "ENSG00000165246", "ENSG00000154620", "ENSG00000131002", "ENSG00000176728", "ENSG00000233864",
    "ENSMUSG00000086503", "ENSMUSG00000069045", "ENSMUSG00000069049", "ENSMUSG00000056673",
    "ENSMUSG00000068457",
    // Their probes on Affymetrix's U133 arrays, and then on U95.
    "214218_S_AT", "221728_X_AT", "224588_AT", "224589_AT", "224590_AT", "227671_AT", "235446_AT",
    "243712_AT", "201909_AT", "205000_AT", "205001_S_AT", "204409_S_AT", "204410_AT", "206700_S_AT",
    "206624_AT", "228492_AT", "211149_AT", "230760_AT", "214131_AT", "223645_S_AT", "223646_S_AT",
    "232618_AT", "236694_AT", "38446_AT", "41214_AT", "38355_AT", "37583_AT", "40097_AT",
];
/// Affymetrix's controls, the ERCC's spike-ins, and NanoString's controls. ERCC1 is a real gene.
const CONTROL_PREFIXES: [&str; 4] = ["AFFX-", "ERCC-", "POS_", "NEG_"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Nuisance {
    Sex,
    Controls,
}

impl Nuisance {
    /// `name` is a gene's symbol or id, without a version.
    pub fn of_gene(name: &str) -> Option<Self> {
        let name = name.to_ascii_uppercase();
        if SEX_LINKED.contains(&name.as_str()) {
            return Some(Self::Sex);
        }
        CONTROL_PREFIXES.iter().any(|prefix| name.starts_with(prefix)).then_some(Self::Controls)
    }

    /// What leads a class, given the nuisance of each of its top markers.
    pub fn leading(top_markers: &[Option<Self>]) -> Option<Self> {
        let count = |kind: Self| top_markers.iter().filter(|&&marker| marker == Some(kind)).count();
        [Self::Sex, Self::Controls].into_iter().find(|&kind| count(kind) >= LEAST_LEADING)
    }
}
