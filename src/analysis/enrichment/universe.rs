//! The genes that a list could have held, and the terms that are tested among them.
//!
//! The universe is the matrix's annotated genes, never the genome. Rows of one gene count once.

use std::collections::{BTreeSet, HashMap};

use super::matching::Matcher;
use crate::analysis::inputs::{Files, read_file};
use crate::error::{Code, Error, Result, counted, some_of};
use crate::format::{Annotations, Ontology, Term, each_row};
use crate::options::Options;

pub struct Universe {
    /// Of each row, as the annotations number it.
    pub genes: Vec<Option<usize>>,
    pub size: usize,
    pub terms: Vec<Term>,
    pub term_sizes: Vec<usize>,
    /// The terms of an allowed size.
    pub tested: Vec<usize>,
    /// The tested terms of each gene.
    pub terms_of: Vec<Vec<usize>>,
    /// What was read, a sentence a file.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Which genes make the universe.
#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    Rows,
    /// For lists that come with no matrix.
    AllAnnotated,
}

impl Universe {
    /// None without `geneSets`.
    pub fn read(
        files: &Files,
        options: &Options,
        rows: &[String],
        background: Background,
    ) -> Result<Option<Self>> {
        let codes = options.get("excludeEvidence").unwrap_or("").split([',', ' ', ';']);
        let excluded: Vec<&str> = codes.filter(|code| !code.is_empty()).chain(["ND"]).collect();
        let Some(annotations) =
            read_file(files, "geneSets", |source| Annotations::read(source, &excluded))?
        else {
            return Ok(None);
        };
        let (mut notes, mut warnings) = (vec![describe(&annotations)], Vec::new());
        if !annotations.repeated.is_empty() {
            warnings.push(format!(
                "`geneSets` has several lines for {}; they were merged.",
                some_of(&annotations.repeated)
            ));
        }
        let ontology = read_file(files, "ontology", |source| Ontology::read(source))?;
        notes.extend(ontology.as_ref().map(describe_ontology));
        let direct = direct_terms(&annotations, ontology.as_ref(), &mut warnings)?;
        let genes = match_rows(files, &annotations, &direct, rows, &mut warnings)?;
        let members: BTreeSet<usize> = match background {
            Background::Rows => genes.iter().flatten().copied().collect(),
            Background::AllAnnotated => {
                (0..direct.len()).filter(|&gene| !direct[gene].is_empty()).collect()
            }
        };
        let (terms, parents) = match ontology {
            Some(ontology) => (ontology.terms, ontology.parents),
            None => (plain_terms(&annotations), vec![Vec::new(); annotations.terms.names.len()]),
        };

        let mut term_sizes = vec![0; terms.len()];
        propagate(&members, &direct, &parents, |_, term| term_sizes[term] += 1);
        let allowed = options.value("minTermSize")..=options.value("maxTermSize");
        let tested: Vec<usize> =
            (0..terms.len()).filter(|&term| allowed.contains(&term_sizes[term])).collect();
        if tested.is_empty() {
            let message = format!(
                "no term has from {} to {} of the {} that `geneSets` annotates, so none can be tested; change `minTermSize` or `maxTermSize`",
                allowed.start(),
                allowed.end(),
                counted(members.len(), "gene")
            );
            return Err(Error::new(Code::UnsuitableData, message).for_option("geneSets"));
        }
        let mut terms_of = vec![Vec::new(); direct.len()];
        propagate(&members, &direct, &parents, |gene, term| {
            terms_of[gene].extend(allowed.contains(&term_sizes[term]).then_some(term))
        });
        Ok(Some(Self {
            genes,
            size: members.len(),
            terms,
            term_sizes,
            tested,
            terms_of,
            notes,
            warnings,
        }))
    }
}

/// Each gene's own terms, numbered as in the ontology if there is one.
fn direct_terms(
    annotations: &Annotations,
    ontology: Option<&Ontology>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Vec<usize>>> {
    let (mut direct, mut unknown) = (vec![Vec::new(); annotations.genes.names.len()], Vec::new());
    for &(gene, term) in &annotations.pairs {
        let id = &annotations.terms.names[term];
        match ontology.map_or(Some(term), |ontology| ontology.find(id)) {
            Some(term) => direct[gene].push(term),
            None => unknown.push(id),
        }
    }
    if unknown.is_empty() {
        return Ok(direct);
    }
    let ids = some_of(BTreeSet::from_iter(&unknown));
    if unknown.len() == annotations.pairs.len() {
        let message = format!(
            "`ontology` has none of the terms of `geneSets`, which are {ids}; give the ontology that they come from, or none"
        );
        return Err(Error::new(Code::UnsuitableData, message).for_option("ontology"));
    }
    warnings.push(format!(
        "Dropped {} to terms that `ontology` lacks or calls obsolete: {ids}.",
        counted(unknown.len(), "annotation")
    ));
    Ok(direct)
}

/// A row goes by its own name, or else by its first alias that has a term.
fn match_rows(
    files: &Files,
    annotations: &Annotations,
    direct: &[Vec<usize>],
    rows: &[String],
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<usize>>> {
    let mut aliases = HashMap::<String, Vec<String>>::new();
    let given = read_file(files, "geneAliases", |source| {
        each_row(source, |_, cells| {
            aliases
                .entry(cells[0].to_lowercase())
                .or_default()
                .extend(cells[1..].iter().map(|&alias| alias.to_owned()));
            Ok(())
        })
    })?;
    let aliases_of = |row: &String| aliases.get(&row.to_lowercase()).into_iter().flatten();
    if given.is_some() && rows.iter().flat_map(aliases_of).next().is_none() {
        let message = format!(
            "`geneAliases` has no line that starts with one of the genes, which are {}; it needs a gene and then its alias",
            some_of(rows)
        );
        return Err(Error::bad_file(message).for_option("geneAliases"));
    }
    let matcher = Matcher::new(annotations);
    let annotated =
        |name: &String| matcher.find(name).filter(|&(gene, _)| !direct[gene].is_empty());
    let found: Vec<Option<(usize, bool)>> = rows
        .iter()
        .map(|row| annotated(row).or_else(|| aliases_of(row).find_map(annotated)))
        .collect();
    if found.iter().all(Option::is_none) {
        let message = format!(
            "`geneSets`, read as {}, annotates none of the genes. They are {}, and it has {}; give annotations with the same kind of name, or `geneAliases`",
            annotations.format,
            some_of(rows),
            some_of(&annotations.genes.names)
        );
        return Err(Error::new(Code::UnsuitableData, message).for_option("geneSets"));
    }
    let recased: Vec<&String> = rows
        .iter()
        .zip(&found)
        .filter(|(_, found)| matches!(found, Some((_, true))))
        .map(|(row, _)| row)
        .collect();
    if !recased.is_empty() {
        warnings.push(format!(
            "Matched {} to `geneSets` only by ignoring letter case, so check that the species is the same: {}.",
            counted(recased.len(), "gene"),
            some_of(recased)
        ));
    }
    Ok(found.into_iter().map(|found| found.map(|(gene, _)| gene)).collect())
}

/// Shows `visit` each gene with each of its terms and their ancestors, once.
fn propagate(
    genes: &BTreeSet<usize>,
    direct: &[Vec<usize>],
    parents: &[Vec<usize>],
    mut visit: impl FnMut(usize, usize),
) {
    let mut last_gene = vec![None; parents.len()];
    for &gene in genes {
        let mut waiting = direct[gene].clone();
        while let Some(term) = waiting.pop() {
            if last_gene[term].replace(gene) != Some(gene) {
                visit(gene, term);
                waiting.extend(&parents[term]);
            }
        }
    }
}

fn plain_terms(annotations: &Annotations) -> Vec<Term> {
    let term = |(at, id): (usize, &String)| Term {
        id: id.clone(),
        name: annotations.descriptions.get(at).cloned().unwrap_or_default(),
        ..Term::default()
    };
    annotations.terms.names.iter().enumerate().map(term).collect()
}

fn describe(annotations: &Annotations) -> String {
    let skipped = match annotations.format {
        "GAF" => format!(
            " Skipped {} with NOT and {} for their evidence, which leaves {}.",
            annotations.negated,
            annotations.excluded,
            counted(annotations.pairs.len(), "pair")
        ),
        _ => String::new(),
    };
    format!(
        "Read {} of {} to {}, as {}: {} of gene and term.{skipped}",
        counted(annotations.listed, "annotation"),
        counted(annotations.genes.names.len(), "gene"),
        counted(annotations.terms.names.len(), "term"),
        annotations.format,
        counted(annotations.distinct, "distinct pair"),
    )
}

fn describe_ontology(ontology: &Ontology) -> String {
    let total = |count: fn(&Term) -> usize| ontology.terms.iter().map(count).sum::<usize>();
    format!(
        "Read an ontology of {} ({} obsolete), with {} is_a, {} part_of and {} alt_id.",
        counted(ontology.terms.len(), "term"),
        total(|term| term.is_obsolete.into()),
        total(|term| term.is_a.len()),
        total(|term| term.part_of.len()),
        total(|term| term.alternative_ids.len()),
    )
}
