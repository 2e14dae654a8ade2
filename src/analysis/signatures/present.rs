//! The tables, figures and words of the signatures at each rank.

use super::{Extracted, SIGNATURE, SignaturesPlan};
use crate::analysis::common::mutations::{Catalogue, draw_spectra};
use crate::analysis::common::pooled::{draw_agreement, draw_stability, leading_rank, summary_of};
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, names_where, rounded, score, shown};
use crate::analysis::summary::{Group, Ranks};
use crate::error::{Result, counted};
use crate::matrix::Names;
use crate::method::signatures::{Match, recommended};

const METHOD: &str = "Each run fitted the mutations drawn anew. The recommended number is the \
    highest whose signatures all come back in those runs, and no higher than it takes to leave only \
    noise unexplained.";

pub fn write(plan: &SignaturesPlan, ranks: &[Extracted], output: &mut Output) -> Result<Findings> {
    let evidence = Vec::from_iter(ranks.iter().map(|rank| &rank.evidence));
    let recommended = recommended(&evidence).filter(|_| ranks.len() > 1);
    let summaries = Vec::from_iter(ranks.iter().map(|rank| summary_of(&rank.pooled)));
    let leading = &ranks[leading_rank(&summaries, recommended) - plan.ranks.start()];
    warn(plan, leading, ranks.len() > 1, output)?;

    write_ranks(ranks, output)?;
    if ranks.len() > 1 {
        output.report.paragraph(METHOD);
        draw_stability(&summaries, recommended, SIGNATURE, output)?;
    }
    output.report.heading("The signatures");
    for rank in ranks {
        write_rank(plan, rank, output)?;
    }

    let rank = leading.pooled.rank();
    let count = counted(rank, "signature");
    let opening = match recommended {
        Some(_) => format!("The mutations hold {count}."),
        None if ranks.len() == 1 && plan.options.pool.leaves_highest_open() => format!(
            "Fitted {count}, and tried no more, since each takes about three samples. For a few tumours, use Signature Assignment; or set `rankMax`."
        ),
        None if ranks.len() == 1 => {
            format!("Fitted {count}; give a range to have a number recommended.")
        }
        None => format!(
            "No number is recommended, as no set of signatures comes back reliably. The steadiest has {count}."
        ),
    };
    let described = |catalogue: &Catalogue| {
        let matches = matches(leading, catalogue);
        let each = matches.iter().map(|matched| {
            if matched.is_new() {
                "a new one".to_owned()
            } else {
                names_of(matched, catalogue).join(" + ")
            }
        });
        format!(
            " By the catalogue, {} {}.",
            if rank == 1 { "it is" } else { "they are" },
            listed(each)
        )
    };
    let mut preprocessing = plan.counts.preprocessing.clone();
    let capped = names_where(&plan.counts.columns, |j| plan.totals[j] > plan.cap);
    if !capped.is_empty() {
        preprocessing.push(format!(
            "In finding the signatures, {} counted as having {} mutations, so as not to hide the \
             rest: {}. The exposures are of all their mutations.",
            counted(capped.len(), "sample"),
            plan.cap,
            crate::error::some_of(capped)
        ));
    }
    Ok(Findings {
        answer: opening + &plan.catalogue.as_ref().map(described).unwrap_or_default(),
        preprocessing,
        groups: groups(plan, leading),
        ranks: Some(Ranks::plain(summaries, recommended, METHOD, rank)),
        ..Findings::default()
    })
}

fn warn(
    plan: &SignaturesPlan,
    leading: &Extracted,
    had_choice: bool,
    output: &mut Output,
) -> Result<()> {
    plan.catalogue.iter().for_each(|catalogue| catalogue.warn(output));
    leading.exposures.report_scarce(&plan.counts, output)?;
    let (evidence, count) = (&leading.evidence, counted(leading.evidence.rank, "signature"));
    if !evidence.is_stable() {
        output.warn(format!("With {count}, some change a good deal from run to run, so do not trust them all; try fewer."));
    } else if evidence.leaves_a_pattern() {
        let remedy = if had_choice && evidence.rank < *plan.ranks.end() {
            "These samples are too few or too alike to tell them apart, so some of those found may be mixtures."
        } else {
            "Try more, by `rankMax`."
        };
        output.warn(format!("With {count}, a pattern is left that is more than noise, so the tumours may hold more. {remedy}"));
    }
    output.warn_of("sample", &leading.exposures.poor(&plan.counts), |samples, names| {
        format!("The signatures fit {samples} poorly: {names}. Such a sample may hold a signature that few others have.")
    });
    Ok(())
}

fn write_ranks(ranks: &[Extracted], output: &mut Output) -> Result<()> {
    let mut table = output
        .table("ranks.tsv", ["rank", "meanStability", "leastStability", "misfit", "leftover"])?;
    let mut rows = Vec::new();
    for Extracted { pooled, evidence, .. } in ranks {
        let scores = [
            crate::stats::mean(&pooled.stabilities),
            evidence.least_stability,
            evidence.misfit,
            evidence.leftover,
        ];
        table.labelled_row(&evidence.rank.to_string(), scores.map(rounded))?;
        let left = if evidence.leaves_a_pattern() { "a pattern" } else { "only noise" };
        rows.push(shown(&[
            &evidence.rank,
            &score(scores[0]),
            &score(scores[1]),
            &format!("{:.2}", evidence.misfit),
            &left,
        ]));
    }
    table.finish()?;
    output.report.heading("How many signatures");
    let header = [
        "signatures",
        "mean stability",
        "least stability",
        "misfit (1 is sampling alone)",
        "left unexplained",
    ];
    output.preview("ranks.tsv", &header, rows);
    Ok(())
}

fn write_rank(plan: &SignaturesPlan, extracted: &Extracted, output: &mut Output) -> Result<()> {
    let (pooled, counts) = (&extracted.pooled, &plan.counts);
    let (rank, names) = (pooled.rank(), SIGNATURE.numbered(pooled.rank()));
    output.report.rank_heading(rank, &counted(rank, "signature"));
    output.matrix(&format!("k{rank}/w.tsv"), "channel", [&counts.channels, &names], |i, a| {
        pooled.w[(i, a)]
    })?;

    let chart = |(a, name): (usize, &String)| {
        (name.clone(), pooled.w.column(a).map(|share| 100.0 * f64::from(share)).collect())
    };
    let words = [
        &format!("The {}", counted(rank, "signature")),
        "Per cent of its mutations",
        "Each bar is one kind of mutation.",
    ];
    draw_spectra(
        &format!("k{rank}/signatures"),
        words,
        &counts.channels,
        names.iter().enumerate().map(chart).collect(),
        output,
    )?;

    let h = extracted.exposures.mutations(rank);
    let file = format!("k{rank}/signatures.tsv");
    let mut table =
        output.table(&file, ["signature", "stability", "runs", "mutations", "samples"])?;
    let mut rows = Vec::new();
    for (a, mutations) in h.column_sums().into_iter().map(f64::round).enumerate() {
        let samples = h.column(a).filter(|&exposure| exposure > 0.0).count();
        table.row(&[
            &names[a],
            &rounded(pooled.stabilities[a]),
            &pooled.found[a],
            &mutations,
            &samples,
        ])?;
        rows.push(shown(&[
            &names[a],
            &score(pooled.stabilities[a]),
            &pooled.found[a],
            &mutations,
            &samples,
        ]));
    }
    table.finish()?;
    output.preview(
        &file,
        &["signature", "stability", "runs that found it", "mutations", "samples"],
        rows,
    );
    if let Some(catalogue) = &plan.catalogue {
        write_matches(extracted, &names, catalogue, output)?;
    }
    output.report.subheading("Exposures");
    extracted.exposures.write(&format!("k{rank}/"), &names, counts, output)?;
    if rank > 1 { draw_agreement(pooled, SIGNATURE, output) } else { Ok(()) }
}

fn write_matches(
    extracted: &Extracted,
    names: &[String],
    catalogue: &Catalogue,
    output: &mut Output,
) -> Result<()> {
    let file = format!("k{}/matches.tsv", names.len());
    let mut table = output.table(&file, ["signature", "match", "share", "cosine"])?;
    let mut rows = Vec::new();
    for (name, matched) in names.iter().zip(matches(extracted, catalogue)) {
        let known = names_of(&matched, catalogue);
        let mut parts =
            Vec::from_iter(known.into_iter().zip(matched.parts.iter().map(|&(_, share)| share)));
        if matched.is_new() {
            parts = vec![("new", 1.0)];
        }
        for (known, share) in &parts {
            table.row(&[name, known, &rounded(*share), &rounded(matched.cosine)])?;
        }
        let parts = parts.iter().map(|(known, share)| format!("{known} ({:.0}%)", 100.0 * share));
        rows.push(shown(&[name, &Vec::from_iter(parts).join(", "), &score(matched.cosine)]));
    }
    table.finish()?;
    output.report.subheading("In the catalogue");
    output.preview(&file, &["signature", "is most like", "cosine"], rows);
    Ok(())
}

fn matches(extracted: &Extracted, catalogue: &Catalogue) -> Vec<Match> {
    let w = &extracted.pooled.w;
    let of =
        |a: usize| Match::of(&Vec::from_iter(w.column(a).map(f64::from)), &catalogue.signatures);
    (0..w.columns()).map(of).collect()
}

fn names_of<'a>(matched: &Match, catalogue: &'a Catalogue) -> Vec<&'a str> {
    matched.parts.iter().map(|&(known, _)| catalogue.names[known].as_str()).collect()
}

fn groups(plan: &SignaturesPlan, extracted: &Extracted) -> Vec<Group> {
    let pooled = &extracted.pooled;
    let h = extracted.exposures.mutations(pooled.rank());
    let names = Names { genes: Vec::new(), samples: plan.counts.columns.clone() };
    let group = |(a, name): (usize, String)| {
        let samples = Vec::from_iter((0..h.rows()).filter(|&j| h[(j, a)] > 0.0));
        Group::new(name, &names, &[], &samples).scored("stability", Some(pooled.stabilities[a]))
    };
    SIGNATURE.numbered(pooled.rank()).into_iter().enumerate().map(group).collect()
}
