//! One rank's tables of classes, its consensus map, and their part of the report.

use super::compute::Study;
use crate::analysis::common::factor_tables::ClusterNumber;
use crate::analysis::listing::GroupWord;
use crate::analysis::output::Output;
use crate::analysis::prose::{listed, rounded, score, shown};
use crate::analysis::summary::SampleClass;
use crate::error::{Result, counted, some_of};
use crate::matrix::Names;
use crate::method::classification::{Classes, Member};
use crate::plot::{Axis, Heatmap, Scale, Track};

pub fn summarise(classes: &Classes, names: &Names) -> Vec<SampleClass> {
    let summarise = |(sample, name): (usize, &String)| {
        let member = classes.member_of(sample);
        SampleClass {
            name: name.clone(),
            cluster: member.map(|member| member.cluster + 1),
            confidence: member.map(|member| rounded(member.confidence())),
            class: None,
        }
    };
    names.samples.iter().enumerate().map(summarise).collect()
}

pub fn write(classes: &Classes, study: &Study, output: &mut Output) -> Result<()> {
    let names = &study.names;
    let file = format!("k{}/clusters.tsv", classes.rank);
    write_clusters(&file, classes, study, output)?;
    write_consensus(classes, names, output)?;

    let torn = classes.members.iter().filter(|member| member.cluster != member.consensus_cluster);
    let torn: Vec<&String> = torn.map(|member| &names.samples[member.sample]).collect();
    let agreement = match torn.len() {
        0 => "agree on all".to_owned(),
        count => format!("disagree on {}: {}", counted(count, "sample"), some_of(torn)),
    };
    let fit = if study.is_voted() { "The classes' mean profiles" } else { "The best run" };
    let GroupWord { one, many, .. } = output.group_word;
    output.report.paragraph(&format!(
        "The {many} have {} samples. {fit} and the consensus {agreement}.",
        listed(classes.sizes())
    ));
    draw(classes, study, output)?;

    let mut by_doubt: Vec<&Member> = classes.members.iter().collect();
    by_doubt.sort_by(|a, b| a.confidence().total_cmp(&b.confidence()));
    let row = |member: &Member| {
        let name = &names.samples[member.sample];
        let confidence = score(member.confidence());
        shown(&[name, &(member.cluster + 1), &(member.consensus_cluster + 1), &confidence])
    };
    let header = ["sample, least sure first", one, &format!("consensus {one}"), "confidence"];
    output.preview(&file, &header, by_doubt.into_iter().map(row));
    Ok(())
}

fn write_clusters(file: &str, classes: &Classes, study: &Study, output: &Output) -> Result<()> {
    let known = study.sheet.classes.as_ref();
    let header = [
        "sample",
        "cluster",
        "confidence",
        "stability",
        "margin",
        "consensusCluster",
        "silhouette",
    ];
    let mut table = output.table(file, header.into_iter().chain(known.map(|_| "knownClass")))?;
    for (sample, name) in study.names.samples.iter().enumerate() {
        let member = classes.member_of(sample);
        let measure = |measure: fn(&Member) -> f64| member.map(measure).map(rounded);
        table.cell(name)?;
        table.cell(&ClusterNumber(member.map(|member| member.cluster)))?;
        table.cell(&measure(Member::confidence))?;
        table.cell(&measure(|member| member.stability))?;
        table.cell(&measure(|member| member.margin))?;
        table.cell(&ClusterNumber(member.map(|member| member.consensus_cluster)))?;
        table.cell(&measure(|member| member.silhouette))?;
        if let Some(known) = known {
            table.cell(&known.class_of(sample))?;
        }
        table.row(&[])?;
    }
    table.finish()
}

fn write_consensus(classes: &Classes, names: &Names, output: &Output) -> Result<()> {
    let Classes { rank, members, mapped, consensus, .. } = classes;
    let labels: Vec<String> =
        mapped.iter().map(|&at| names.samples[members[at].sample].clone()).collect();
    let share = |i, j| consensus.share(i, j) as f32;
    output.matrix(&format!("k{rank}/consensus.tsv"), "sample", [&labels, &labels], share)?;

    let header = ["sample", "position", "cluster"];
    let mut table = output.table(&format!("k{rank}/consensus-order.tsv"), header)?;
    for &at in &classes.order {
        let member = &members[mapped[at]];
        table.row(&[&labels[at], &(member.sample + 1), &(member.cluster + 1)])?;
    }
    table.finish()
}

fn draw(classes: &Classes, study: &Study, output: &mut Output) -> Result<()> {
    let Study { names, sheet, .. } = study;
    let Classes { rank, members, mapped, consensus, order, .. } = classes;
    let ordered = || order.iter().map(|&at| &members[mapped[at]]);
    let labels: Vec<&str> = ordered().map(|member| names.samples[member.sample].as_str()).collect();
    let mut tracks = vec![Track::numbered(
        output.group_word.title,
        ordered().map(|member| Some(member.cluster)),
    )];
    tracks.extend(sheet.tracks(ordered().map(|member| member.sample)));
    let mut title = format!("Consensus at rank {rank}");
    if mapped.len() < members.len() {
        title += &format!(", in {} of {} samples drawn at random", mapped.len(), members.len());
    }
    let map = Heatmap {
        title: &title,
        rows: Axis { title: "Sample", labels: &labels },
        columns: Axis { title: "Sample", labels: &labels },
        value: &|i, j| consensus.share(order[i], order[j]) as f32,
        scale: Scale::Sequential { min: 0.0, max: 1.0 },
        scale_title: "Share of runs together",
        tracks,
        profile: None,
        tree: &classes.forks,
        square: true,
    };
    let caption = "How often two samples were put together, under their average-linkage tree. \
                   Sharp blocks are stable.";
    output.figure(&format!("k{rank}/consensus"), &map.draw(), caption)
}
