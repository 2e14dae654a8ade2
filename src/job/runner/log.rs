//! Why a worker died, from what it and its launcher wrote.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};

use crate::job::JobFolder;

/// `what`, and then the log's own words if it has any. They hold no path of the server's.
pub fn explain(what: &str, job: &JobFolder) -> String {
    let mut tail = Vec::new();
    if let Ok(mut log) = File::open(job.log()) {
        // A short log is read from its start.
        log.seek(SeekFrom::End(-16_000)).ok();
        log.read_to_end(&mut tail).ok();
    }
    let log =
        String::from_utf8_lossy(&tail).replace(&*job.path().to_string_lossy(), "the job's folder");
    cause(&log).map_or_else(|| what.to_owned(), |cause| format!("{what}: {cause}"))
}

/// Our own error; or the start of Open MPI's last banner; or the last line.
fn cause(log: &str) -> Option<String> {
    let lines: Vec<&str> = log.lines().map(str::trim).collect();
    let is_rule = |line: &&str| line.starts_with("-----");
    let banner = || {
        let closing = lines.iter().rposition(is_rule)?;
        let text = lines[..closing].rsplit(is_rule).next()?;
        Some(text.split(|line| line.is_empty()).find(|paragraph| !paragraph.is_empty())?.join(" "))
    };
    let own = lines.iter().find_map(|line| Some(line.strip_prefix("error: ")?.to_owned()));
    let last = || {
        lines
            .iter()
            .rfind(|line| {
                !line.is_empty() && !line.starts_with("note: ") && !line.contains("--help")
            })
            .map(|&line| line.to_owned())
    };
    own.or_else(banner).or_else(last).map(|cause| cause.chars().take(400).collect())
}

#[cfg(test)]
mod tests {
    use super::cause;

    #[test]
    fn cause_is_the_most_telling_part_of_the_log() {
        let banners =
            "------\nfirst\n------\n------\nrank 1\nwas killed\n\nAdvice.\n------\n[host] more\n";
        assert_eq!(cause(banners).unwrap(), "rank 1 was killed");
        assert_eq!(cause(&format!("error: no disk\n{banners}")).unwrap(), "no disk");
        assert_eq!((cause("a\nb\n\n").unwrap(), cause("\n")), ("b".into(), None));
    }
}
