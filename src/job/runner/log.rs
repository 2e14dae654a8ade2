//! Why a worker died, from what it and its launcher wrote.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::job::JobFolder;

/// Gives `what`, and then the log's own words if it has any. They hold no path of the server's.
pub fn explain(what: &str, job: &JobFolder) -> String {
    let mut tail = Vec::new();
    if let Ok(mut log) = File::open(job.log()) {
        // A short log is read from its start.
        log.seek(SeekFrom::End(-16_000)).ok();
        log.read_to_end(&mut tail).ok();
    }
    match cause(&String::from_utf8_lossy(&tail)) {
        Some(cause) => format!("{what}: {}", without_paths(&cause)),
        None => what.to_owned(),
    }
}

/// Cuts each absolute path in another program's words to its last name.
pub fn without_paths(text: &str) -> String {
    let shorten = |word: &str| match (word.split_once('/'), word.rsplit_once('/')) {
        (Some((before, _)), Some((_, last))) if !before.ends_with(char::is_alphanumeric) => {
            format!("{before}{last}")
        }
        _ => word.to_owned(),
    };
    Vec::from_iter(text.split(' ').map(shorten)).join(" ")
}

/// A line of the log, or the first paragraph of one of Open MPI's banners.
struct Remark {
    text: String,
    is_banner: bool,
}

/// Gives the worker's own error; or what Open MPI's banners tell; or the last line.
fn cause(log: &str) -> Option<String> {
    let workers_error =
        log.lines().find_map(|line| Some(line.trim().strip_prefix("error: ")?.to_owned()));
    let remarks = remarks(log);
    workers_error
        .or_else(|| launchers_cause(&remarks))
        .or_else(|| Some(remarks.last()?.text.clone()))
        .map(|cause| cause.chars().take(400).collect())
}

/// Gives the last banner. But ORTE, which starts Open MPI's processes, reports only that it broke
/// down, so what came just before its first complaint goes in front.
fn launchers_cause(remarks: &[Remark]) -> Option<String> {
    let is_breakdown = |remark: &Remark| {
        remark.text.split(|c: char| !c.is_alphabetic()).any(|word| word == "ORTE")
    };
    let banner = remarks.iter().rfind(|remark| remark.is_banner)?;
    let before = remarks.iter().take_while(|remark| !is_breakdown(remark)).last();
    let text = banner.text.trim_end_matches(':');
    Some(match before.filter(|_| is_breakdown(banner)) {
        Some(before) => format!("{} (then: {text})", before.text),
        None => text.to_owned(),
    })
}

fn remarks(log: &str) -> Vec<Remark> {
    let lines: Vec<&str> = log.lines().map(str::trim).collect();
    let says_something =
        |line: &&&str| !line.is_empty() && !line.starts_with("note: ") && !line.contains("--help");
    let mut remarks = Vec::new();
    // Rules are paired from the end, since the start may be cut off inside a banner.
    for (at, part) in lines.rsplit(|line| line.starts_with("-----")).enumerate() {
        let is_banner = at % 2 == 1;
        let texts: Vec<String> = if is_banner {
            let paragraphs = part.split(|line| line.is_empty()).filter(|lines| !lines.is_empty());
            paragraphs.take(1).map(|lines| lines.join(" ")).collect()
        } else {
            part.iter().filter(says_something).map(|&line| line.to_owned()).collect()
        };
        remarks.extend(texts.into_iter().rev().map(|text| Remark { text, is_banner }));
    }
    remarks.reverse();
    remarks
}

#[cfg(test)]
mod tests {
    use super::{cause, without_paths};

    #[test]
    fn paths_lose_their_folders() {
        let text = "I/O error in `/srv/data/jobs': --chdir=/srv/a and/or /opt/bin/bionmf";
        assert_eq!(without_paths(text), "I/O error in `jobs': --chdir=a and/or bionmf");
    }

    #[test]
    fn cause_is_the_most_telling_part_of_the_log() {
        let banners =
            "------\nfirst\n------\n------\nrank 1\nwas killed\n\nAdvice.\n------\n[host] more\n";
        assert_eq!(cause(banners).unwrap(), "rank 1 was killed");
        assert_eq!(cause(&format!("error: no disk\n{banners}")).unwrap(), "no disk");
        assert_eq!((cause("a\nb\n\n").unwrap(), cause("\n")), ("b".into(), None));
    }

    #[test]
    fn cause_of_a_failed_launch_comes_before_ortes_complaints() {
        let banner = |text: &str| format!("------\n{text}\n\nAdvice.\n------\n");
        let refused = "ssh: connect to host node1 port 22: Connection refused";
        let no_daemons = banner("ORTE was unable to reliably start one or more daemons.");
        let no_route = banner("ORTE does not know how to route\na message:");
        let log = format!("{}{refused}\r\n{no_daemons}{no_route}", banner("A harmless warning."));
        assert_eq!(
            cause(&log).unwrap(),
            format!("{refused} (then: ORTE does not know how to route a message)")
        );

        let no_srun = "The SLURM process starter was unable to locate a usable \"srun\" command.";
        let log = banner(no_srun) + &banner("An internal error has occurred in ORTE:");
        assert!(cause(&log).unwrap().starts_with(no_srun));
        assert!(cause(&no_daemons).unwrap().starts_with("ORTE was unable"));
    }
}
