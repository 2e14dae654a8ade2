//! Which columns of a sheet hold survival, and what their cells mean.

use super::SurvivalOptions;
use crate::analysis::common::sheet::Sheet;
use crate::error::{Code, Error, Result, quoted};
use crate::matrix::{Column, is_among};

/// The headings of times and of events that go together, without their punctuation and letter case.
const PLAIN_HEADINGS: [[&str; 2]; 2] = [
    [
        "ostime osmonths osdays osyears overallsurvivalmonths overallsurvivaltime",
        "os osstatus osevent overallsurvivalstatus",
    ],
    [
        "time survivaltime survtime survivalmonths survivaldays futime daystodeath",
        "event status survivalstatus vitalstatus death dead fustat",
    ],
];
const EVENTS: &str =
    "dead deceased died death event relapse relapsed recurred progressed progression";
const NO_EVENTS: &str = "alive living censored diseasefree";
const ANSWERS: [&str; 2] = ["0 false f no n", "1 true t yes y"];
/// Under a heading with one of these words, a yes may mean that there was no event.
const TURNING_WORDS: [&str; 4] = ["cens", "alive", "living", "survived"];
/// An experiment's few time points are no survival, whatever stands beside them.
const MOST_TIME_POINTS: usize = 12;
/// A column of events has two values, and perhaps a slip or two that its user should hear of.
const MOST_CODES: usize = 4;

/// Gives the columns of the times and of the events.
pub fn find(
    sheet: &Sheet,
    options: &SurvivalOptions,
    is_asked_for: bool,
) -> Result<Option<[Column; 2]>> {
    let headed = |words: &str| {
        let headings = sheet.headings();
        words
            .split(' ')
            .find_map(|word| headings.iter().copied().find(|heading| bare(heading) == word))
    };
    let is_plain =
        |given: &Option<String>, words| given.iter().all(|heading| is_among(words, &bare(heading)));
    let pair = |[times, events]: [&'static str; 2]| {
        // Another kind of survival, such as free of progression, must not get the deaths as its events.
        let fits = is_plain(&options.time, times) && is_plain(&options.event, events);
        Some([headed(times)?, headed(events)?]).filter(|_| fits)
    };
    let [time, event] = match (
        &options.time,
        &options.event,
        PLAIN_HEADINGS.into_iter().find_map(pair),
    ) {
        (Some(time), Some(event), _) => [&**time, event],
        (time, event, Some(plain)) => {
            [time.as_deref().unwrap_or(plain[0]), event.as_deref().unwrap_or(plain[1])]
        }
        _ if !is_asked_for => return Ok(None),
        (time, ..) => {
            let message = "survival needs both `timeColumn` and `eventColumn`, which name columns of the sample sheet";
            return Err(Error::bad_option(
                if time.is_some() { "eventColumn" } else { "timeColumn" },
                message,
            ));
        }
    };
    let columns = sheet
        .column(time, "timeColumn")
        .and_then(|time| Ok([time, sheet.column(event, "eventColumn")?]));
    if is_asked_for {
        return columns.map(Some);
    }
    let distinct = |column: &Column| column.groups().names.len();
    Ok(columns
        .ok()
        .filter(|[time, event]| distinct(time) > MOST_TIME_POINTS && distinct(event) <= MOST_CODES))
}

/// The Genomic Data Commons keeps the times of the living in a column of their own.
pub fn times_or_follow_up(
    column: &Column,
    sheet: &Sheet,
    samples: &[String],
) -> Result<Vec<Option<f64>>> {
    let mut known = times(column, samples)?;
    let follow_up =
        sheet.headings().into_iter().find(|heading| bare(heading) == "daystolastfollowup");
    if let Some(heading) = follow_up.filter(|_| bare(&column.heading) == "daystodeath") {
        let last_seen = times(&sheet.column(heading, "timeColumn")?, samples)?;
        known.iter_mut().zip(last_seen).for_each(|(time, last)| *time = time.or(last));
    }
    Ok(known)
}

fn times(column: &Column, samples: &[String]) -> Result<Vec<Option<f64>>> {
    refuse_possible_thousands(column, samples)?;
    let time = |(sample, time): (usize, f64)| match column.text(sample) {
        None => Ok(None),
        // TCGA has a few times below 0, and other sheets write -1 for one that is unknown.
        Some(_) if !time.is_nan() => Ok(Some(time).filter(|&time| time >= 0.0)),
        Some(cell) => Err(refusal(column, &cell, &samples[sample], "give a number, or NA")
            .for_option("timeColumn")),
    };
    column.numbers().into_iter().enumerate().map(time).collect()
}

/// Among whole numbers of three digits, 1,250 is more likely a thousand than a fraction.
fn refuse_possible_thousands(column: &Column, samples: &[String]) -> Result<()> {
    let cells =
        Vec::from_iter((0..samples.len()).map(|sample| column.text(sample).unwrap_or_default()));
    let groups_thousands = |cell: &String| {
        cell.split_once([',', '.'])
            .is_some_and(|(start, end)| end.len() == 3 && !start.starts_with('0'))
    };
    let is_short = |cell: &String| cell.len() <= 3 && !cell.contains([',', '.']);
    if let Some(at) = cells.iter().position(groups_thousands)
        && cells.iter().any(|cell| cell.len() == 3)
        && cells.iter().all(|cell| groups_thousands(cell) || is_short(cell))
    {
        let remedy =
            "that could have decimals or thousands, so write the times without marks for thousands";
        return Err(refusal(column, &cells[at], &samples[at], remedy).for_option("timeColumn"));
    }
    Ok(())
}

pub fn events(column: &Column, samples: &[String]) -> Result<Vec<Option<bool>>> {
    let is_turned = TURNING_WORDS.iter().any(|word| bare(&column.heading).contains(word));
    let event = |(sample, name): (usize, &String)| {
        let Some(cell) = column.text(sample) else { return Ok(None) };
        let remedy = "it is not plain whether that is the event. Write dead or alive, or else 1 for \
                      the event and 0 for none, under a heading such as event";
        let refuse = || Error { code: Code::AmbiguousFile, ..refusal(column, &cell, name, remedy) };
        meaning(&cell, is_turned).map(Some).ok_or_else(|| refuse().for_option("eventColumn"))
    };
    samples.iter().enumerate().map(event).collect()
}

/// cBioPortal writes a number and a word, as in 1:DECEASED.
fn meaning(cell: &str, is_turned: bool) -> Option<bool> {
    let plain =
        |part: &str| part.parse::<f64>().map_or(part.to_lowercase(), |number| number.to_string());
    let parts = Vec::from_iter(cell.split(':').map(str::trim).map(plain));
    let among = |lists: [&str; 2]| {
        parts.iter().find_map(|part| lists.iter().position(|words| is_among(words, part)))
    };
    Some(among([NO_EVENTS, EVENTS]).or_else(|| among(ANSWERS).filter(|_| !is_turned))? == 1)
}

fn refusal(column: &Column, cell: &str, sample: &str, remedy: &str) -> Error {
    let [heading, cell, sample] = [&*column.heading, cell, sample].map(quoted);
    Error::unsuitable(format!(
        "the column {heading} of the sample sheet has {cell} for {sample}; {remedy}"
    ))
}

fn bare(heading: &str) -> String {
    heading.to_lowercase().replace(|letter: char| !letter.is_alphanumeric(), "")
}
