//! The tables, figures and words of the signatures at each rank.

use super::{Extracted, Extraction, SIGNATURE, SignaturesPlan};
use crate::analysis::common::mutations::{Catalogue, draw_spectra};
use crate::analysis::common::pooled::{draw_agreement, draw_stability, summary_of};
use crate::analysis::fact::Fact;
use crate::analysis::output::Output;
use crate::analysis::plan::Findings;
use crate::analysis::prose::{listed, names_where, pick, rounded, score, shown};
use crate::analysis::summary::Ranks;
use crate::error::{Result, counted, some_of};
use crate::method::factor_consensus::PooledRank;
use crate::method::signatures::Match;
use crate::stats::mean;

const METHOD: &str = "Each run fitted the mutations drawn anew, and a signature is stable if it comes \
    back in those runs. Up to the last number that explains more than noise would, the lowest with the \
    most stable signatures is recommended.";

pub fn write(
    plan: &SignaturesPlan,
    extraction: &Extraction,
    output: &mut Output,
) -> Result<Findings> {
    let Extraction { ranks, choice, leading, naming } = extraction;
    let Extracted { pooled, exposures } = &ranks[*leading];
    let summaries = Vec::from_iter(ranks.iter().map(|rank| summary_of(&rank.pooled)));
    warn(plan, extraction, output)?;

    write_ranks(extraction, output)?;
    if ranks.len() > 1 {
        output.report.paragraph(METHOD);
        draw_stability(&summaries, choice.recommended, SIGNATURE, output)?;
    }
    let (names, stable) = (SIGNATURE.numbered(pooled.rank()), stable_places(pooled));
    let stable_names = Vec::from_iter(stable.iter().map(|&a| names[a].clone()));
    let labels = [&plan.counts.channels[..], &stable_names];
    output.matrix("stable-signatures.tsv", "channel", labels, |i, at| pooled.w[(i, stable[at])])?;
    let assigned = naming.as_ref().and_then(|naming| naming.assigned.as_ref());
    if let Some((assigner, assigned)) = plan.assigner.as_ref().zip(assigned) {
        output.report.heading("Exposures in the catalogue's names");
        assigner.write(assigned, "catalogue/", (&plan.counts, &plan.sheet), output)?;
    }
    output.report.heading("The signatures");
    for (at, rank) in ranks.iter().enumerate() {
        write_rank(plan, rank, matches_at(plan, extraction, at), output)?;
    }

    if let Some((catalogue, matches)) = matches_at(plan, extraction, *leading) {
        for &a in stable.iter().filter(|&&a| !matches[a].is_new()) {
            let parts = names_of(&matches[a], catalogue).into_iter();
            output.facts.extend(parts.map(|part| Fact::text("match", part).of(&names[a])));
        }
    }
    let group = |&a: &usize| {
        exposures.group(a, &names[a], &plan.counts).scored("stability", Some(pooled.stabilities[a]))
    };
    Ok(Findings {
        answer: answer(plan, extraction),
        preprocessing: plan.counts.preprocessing.iter().cloned().chain(capping(plan)).collect(),
        groups: stable.iter().map(group).collect(),
        ranks: Some(Ranks::plain(summaries, choice.recommended, METHOD, pooled.rank())),
        ..Findings::default()
    })
}

fn answer(plan: &SignaturesPlan, extraction: &Extraction) -> String {
    let Extraction { ranks, choice, leading, .. } = extraction;
    let pooled = &ranks[*leading].pooled;
    let (rank, stable) = (pooled.rank(), stable_places(pooled));
    let count = counted(rank, "signature");
    let mut answer = match choice.recommended {
        Some(_) => format!("The mutations hold {}.", counted(stable.len(), "signature")),
        None if ranks.len() == 1 && plan.options.pool.leaves_highest_open() => format!(
            "Fitted {count}, and tried no more, since each takes about three samples. For a few tumours, use Signature Assignment; or set `rankMax`."
        ),
        None if ranks.len() == 1 => {
            format!("Fitted {count}; give a range to have a number recommended.")
        }
        None => format!(
            "No number is recommended, as no signature comes back reliably. The steadiest fit has {count}."
        ),
    };
    if let Some((catalogue, matches)) =
        matches_at(plan, extraction, *leading).filter(|_| !stable.is_empty())
    {
        let (new, known): (Vec<usize>, Vec<_>) = stable.iter().partition(|&&a| matches[a].is_new());
        let new = match new.len() {
            0 => None,
            1 => Some("a new one".to_owned()),
            count => Some(format!("{count} new ones")),
        };
        let each =
            known.iter().map(|&a| names_of(&matches[a], catalogue).join(" with ")).chain(new);
        let subject = if stable.len() == 1 { "it is" } else { "they are" };
        answer += &format!(" By the catalogue, {subject} {}.", listed(each));
    }
    let names = SIGNATURE.numbered(rank);
    let unstable = names_where(&names, |a| !pooled.is_stable[a]);
    if stable.is_empty() {
        answer += " None is stable, so set them all aside.";
    } else if !unstable.is_empty() {
        answer += &format!(
            " The tables of rank {rank} have {} too, which did not come back reliably and should be set aside.",
            listed(unstable)
        );
    }
    answer
}

fn capping(plan: &SignaturesPlan) -> Option<String> {
    let mut capped = Vec::from_iter((0..plan.totals.len()).filter(|&j| plan.totals[j] > plan.cap));
    capped.sort_by(|&a, &b| plan.totals[b].total_cmp(&plan.totals[a]));
    capped.first()?;
    Some(format!(
        "Counted {} as having {} mutations in finding the signatures, so as not to hide the rest: \
         {}. The exposures are of all their mutations.",
        counted(capped.len(), "sample"),
        plan.cap,
        some_of(pick(&plan.counts.columns, &capped))
    ))
}

fn warn(plan: &SignaturesPlan, extraction: &Extraction, output: &mut Output) -> Result<()> {
    let Extracted { pooled, exposures } = &extraction.ranks[extraction.leading];
    plan.sheet.report_unmatched(&plan.counts.columns, output)?;
    exposures.report_scarce(&plan.counts, output)?;
    if let Some(highest) = extraction.choice.still_gaining {
        let remedy = if pooled.rank() == highest && !plan.options.pool.leaves_highest_open() {
            "Try more, by `rankMax`."
        } else {
            "These samples are too few or too alike to tell them apart, so some of those found may be mixtures."
        };
        output.warn(format!(
            "At {highest}, the most that were tried, a further signature still explains more than noise, so the tumours may hold more. {remedy}"
        ));
    }
    output.warn_of("sample", &exposures.poor(&plan.counts), |samples, names| {
        format!("The signatures fit {samples} poorly: {names}. Such a sample may hold a signature that few others have.")
    });
    Ok(())
}

fn write_ranks(extraction: &Extraction, output: &mut Output) -> Result<()> {
    let header = ["rank", "meanStability", "leastStability", "gain", "stableSignatures"];
    let mut table = output.table("ranks.tsv", header)?;
    let mut rows = Vec::new();
    for (Extracted { pooled, .. }, gain) in extraction.ranks.iter().zip(&extraction.choice.gains) {
        let (rank, stable) = (pooled.rank(), pooled.stable_factors());
        let (mean, least) = (mean(&pooled.stabilities), pooled.least_stability());
        table.row(&[&rank, &rounded(mean), &rounded(least), &gain.map(rounded), &stable])?;
        rows.push(shown(&[&rank, &stable, &score(mean), &score(least), &score(*gain)]));
    }
    table.finish()?;
    output.report.heading("How many signatures");
    let header = [
        "signatures",
        "stable ones",
        "mean stability",
        "least stability",
        "gain (1 is noise alone)",
    ];
    output.preview("ranks.tsv", &header, rows);
    Ok(())
}

fn write_rank(
    plan: &SignaturesPlan,
    extracted: &Extracted,
    matches: Option<(&Catalogue, &[Match])>,
    output: &mut Output,
) -> Result<()> {
    let (pooled, counts) = (&extracted.pooled, &plan.counts);
    let (rank, names) = (pooled.rank(), SIGNATURE.numbered(pooled.rank()));
    output.report.rank_heading(rank, &counted(rank, "signature"));
    output.matrix(&format!("k{rank}/w.tsv"), "channel", [&counts.channels, &names], |i, a| {
        pooled.w[(i, a)]
    })?;

    let chart = |(a, name): (usize, &String)| {
        let aside = if pooled.is_stable[a] { "" } else { ", set aside" };
        (
            format!("{name}{aside}"),
            pooled.w.column(a).map(|share| 100.0 * f64::from(share)).collect(),
        )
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
    let mut table = output
        .table(&file, ["signature", "stability", "runs", "mutations", "samples", "stable"])?;
    let mut rows = Vec::new();
    for (a, mutations) in h.column_sums().into_iter().map(f64::round).enumerate() {
        let samples = h.column(a).filter(|&exposure| exposure > 0.0).count();
        table.row(&[
            &names[a],
            &rounded(pooled.stabilities[a]),
            &pooled.found[a],
            &mutations,
            &samples,
            &pooled.is_stable[a],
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
    if let Some((catalogue, matches)) = matches {
        write_matches(matches, &names, catalogue, output)?;
    }
    output.report.subheading("Exposures");
    extracted.exposures.write(&format!("k{rank}/"), &names, (counts, &plan.sheet), output)?;
    if rank > 1 { draw_agreement(pooled, SIGNATURE, output) } else { Ok(()) }
}

fn write_matches(
    matches: &[Match],
    names: &[String],
    catalogue: &Catalogue,
    output: &mut Output,
) -> Result<()> {
    let file = format!("k{}/matches.tsv", names.len());
    let mut table = output.table(&file, ["signature", "match", "share", "cosine"])?;
    let mut rows = Vec::new();
    for (name, matched) in names.iter().zip(matches) {
        let known = names_of(matched, catalogue);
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

fn matches_at<'a>(
    plan: &'a SignaturesPlan,
    extraction: &'a Extraction,
    at: usize,
) -> Option<(&'a Catalogue, &'a [Match])> {
    Some((&plan.assigner.as_ref()?.catalogue, &extraction.naming.as_ref()?.matches[at]))
}

fn names_of<'a>(matched: &Match, catalogue: &'a Catalogue) -> Vec<&'a str> {
    matched.parts.iter().map(|&(known, _)| catalogue.names[known].as_str()).collect()
}

fn stable_places(pooled: &PooledRank) -> Vec<usize> {
    (0..pooled.rank()).filter(|&a| pooled.is_stable[a]).collect()
}
