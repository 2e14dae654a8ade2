//! The genes that a list could have held, and the terms that are tested among them.
//!
//! The universe is the matrix's annotated genes, never the genome. Rows of one gene count once.

use std::collections::{BTreeSet, HashMap};

use super::matching::Matcher;
use super::options::EnrichmentOptions;
use crate::analysis::prose::names_where;
use crate::error::{Error, Result, counted, some_of};
use crate::format::{Annotations, Ontology, Term, each_row};
use crate::matrix::Symbols;
use crate::method::enrichment::TermIndex;
use crate::options::InputFile;

pub struct Universe {
    /// Each row's gene, as the annotations number it.
    pub genes: Vec<Option<usize>>,
    pub terms: Vec<Term>,
    pub index: TermIndex,
    /// What was read, a sentence a file.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

/// Which genes make the universe.
#[derive(Clone, Copy, PartialEq)]
pub enum Background {
    Rows,
    /// Every annotated gene counts, since the lists come with no matrix.
    AllAnnotated,
}

impl Universe {
    pub fn read(
        gene_sets: &InputFile,
        options: &EnrichmentOptions,
        rows: &[String],
        symbols: &Symbols,
        background: Background,
    ) -> Result<Self> {
        let codes = options.exclude_evidence.as_deref().unwrap_or("").split([',', ' ', ';']);
        let excluded: Vec<&str> = codes.filter(|code| !code.is_empty()).chain(["ND"]).collect();
        let all_names = rows.iter().flat_map(|row| symbols.names_of(row));
        let all_names = Vec::from_iter(all_names.map(str::to_owned));
        let mut annotations =
            gene_sets.read(|source| Annotations::read(source, &excluded, &all_names))?;
        let mut warnings = Vec::new();
        if !annotations.repeated.is_empty() {
            let terms = some_of(&annotations.repeated);
            warnings.push(format!("`geneSets` has several lines for {terms}; they were merged."));
        }
        let read_ontology = |file: &InputFile| file.read(|source| Ontology::read(source));
        let ontology = options.ontology.as_ref().map(read_ontology).transpose()?;
        let mut notes = vec![describe(&annotations)];
        if let Some(ontology) = &ontology {
            notes.push(describe_ontology(ontology));
        }
        annotations.pool_symbols(&all_names);
        let direct = direct_terms(&annotations, ontology.as_ref(), &mut warnings)?;
        let aliases = read_aliases(options.gene_aliases.as_ref(), &all_names)?;
        let genes = match_rows(&aliases, &annotations, &direct, rows, symbols, &mut warnings)?;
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
        let (least, most) = (options.min_term_size, options.max_term_size);
        let index = TermIndex::new(&members, &direct, &parents, least..=most);
        if index.tested.is_empty() {
            let message = format!(
                "no term has from {least} to {most} of the {} that `geneSets` annotates, so none \
                 can be tested; change `minTermSize` or `maxTermSize`",
                counted(members.len(), "gene")
            );
            return Err(Error::unsuitable(message).for_option("geneSets"));
        }
        Ok(Self { genes, terms, index, notes, warnings })
    }
}

/// Gives each gene's direct terms, numbered as in the ontology if there is one.
fn direct_terms(
    annotations: &Annotations,
    ontology: Option<&Ontology>,
    warnings: &mut Vec<String>,
) -> Result<Vec<Vec<usize>>> {
    let mut direct = vec![Vec::new(); annotations.genes.names.len()];
    let mut unknown = Vec::new();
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
            "`ontology` has none of the terms of `geneSets`, which are {ids}; give the ontology \
             that they come from, or none"
        );
        return Err(Error::unsuitable(message).for_option("ontology"));
    }
    warnings.push(format!(
        "Dropped {} to terms that `ontology` lacks or calls obsolete: {ids}.",
        counted(unknown.len(), "annotation")
    ));
    Ok(direct)
}

/// Reads each row's aliases, keyed by its name in lower case.
fn read_aliases(file: Option<&InputFile>, rows: &[String]) -> Result<HashMap<String, Vec<String>>> {
    let mut aliases = HashMap::<String, Vec<String>>::new();
    let Some(file) = file else { return Ok(aliases) };
    file.read(|source| {
        each_row(source, |_, cells| {
            let row_aliases = aliases.entry(cells[0].to_lowercase()).or_default();
            row_aliases.extend(cells[1..].iter().map(|&alias| alias.to_owned()));
            Ok(())
        })
    })?;
    if rows.iter().all(|row| aliases.get(&row.to_lowercase()).is_none_or(Vec::is_empty)) {
        let message = format!(
            "`geneAliases` has no line that starts with one of the genes, which are {}; it needs a \
             gene and then its alias",
            some_of(rows)
        );
        return Err(Error::bad_file(message).for_option("geneAliases"));
    }
    Ok(aliases)
}

/// A row goes by the first of its names that has a term: its label, its symbol or id, or an alias.
fn match_rows(
    aliases: &HashMap<String, Vec<String>>,
    annotations: &Annotations,
    direct: &[Vec<usize>],
    rows: &[String],
    symbols: &Symbols,
    warnings: &mut Vec<String>,
) -> Result<Vec<Option<usize>>> {
    let matcher = Matcher::new(annotations);
    let annotated = |name: &str| matcher.find(name).filter(|&(gene, _)| !direct[gene].is_empty());
    let find = |row: &String| {
        let mut aliases =
            symbols.names_of(row).filter_map(|name| aliases.get(&name.to_lowercase())).flatten();
        symbols
            .names_of(row)
            .find_map(annotated)
            .or_else(|| aliases.find_map(|alias| annotated(alias)))
    };
    let found: Vec<Option<(usize, bool)>> = rows.iter().map(find).collect();
    if found.iter().all(Option::is_none) {
        let message = format!(
            "`geneSets`, read as {}, annotates none of the genes. They are {}, and it has {}; give \
             annotations with the same kind of name, or `geneAliases`, or keep more genes if a \
             step has left most out",
            annotations.format,
            some_of(rows.iter().map(|row| symbols.with_label(row))),
            some_of(&annotations.genes.names)
        );
        return Err(Error::unsuitable(message).for_option("geneSets"));
    }
    let recased = names_where(rows, |row| matches!(found[row], Some((_, true))));
    if !recased.is_empty() {
        warnings.push(format!(
            "Matched {} to `geneSets` only by ignoring letter case, so check that the species is \
             the same: {}.",
            counted(recased.len(), "gene"),
            some_of(recased)
        ));
    }
    Ok(found.into_iter().map(|found| found.map(|(gene, _)| gene)).collect())
}

fn plain_terms(annotations: &Annotations) -> Vec<Term> {
    let name = |at: usize| annotations.descriptions.get(at).cloned().unwrap_or_default();
    let term = |(at, id): (_, &String)| Term { id: id.clone(), name: name(at), ..Term::default() };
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
