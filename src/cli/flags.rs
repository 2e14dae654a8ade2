//! Declared options as flags, and the parsers that other flags share.
//!
//! clap only collects an option's text. The declarations check it, so that a refusal reads the
//! same here as over SOAP.

use std::path::Path;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches};

use crate::error::{Part, Result, parts};
use crate::format::{Importer, ReadOptions, read_options};
use crate::options::{Declaration, Given, Kind, Section};

/// The flags that say how to read a matrix file.
#[derive(Default)]
pub struct ReadFlags(pub Given);

pub fn argument(option: &Declaration) -> Arg {
    let first_sentence = option.help.split_inclusive(". ").next().unwrap_or_default();
    let argument = Arg::new(option.name)
        .long(option.flag_name())
        .help(with_flags(first_sentence.trim_end()))
        .long_help(with_flags(&format!("{} {}", option.help, option.takes())))
        .hide_short_help(option.section != Section::Main)
        .allow_negative_numbers(true);
    match option.kind {
        Kind::Integer { .. } => argument.value_name("N"),
        Kind::Number { .. } => argument.value_name("X"),
        Kind::Choice(_) | Kind::Text => argument.value_name("NAME"),
        Kind::File => argument.value_name("FILE"),
        Kind::Matrices => argument.value_name("MATRIX").action(clap::ArgAction::Append),
        Kind::Model => argument.value_name("DIR"),
        Kind::Flag => {
            argument.value_name("true|false").num_args(0..=1).default_missing_value("true")
        }
    }
}

pub fn given(declared: &[Declaration], matches: &ArgMatches) -> Given {
    let mut given = Given::new();
    for option in declared {
        for text in matches.get_many::<String>(option.name).unwrap_or_default() {
            given.push((option.name.to_owned(), text.clone()));
        }
    }
    given
}

pub fn count() -> RangedU64ValueParser<usize> {
    up_to(65_536)
}

pub fn up_to(most: usize) -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..=most as u64)
}

pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let allowed = Duration::from_secs(1)..Duration::from_secs(100 * 365 * 86_400);
    let time = humantime::parse_duration(text).ok().filter(|time| allowed.contains(time));
    time.ok_or("it must be like 90s, 12h or 30days, from a second to 99 years")
}

/// Rewrites each `optionName` of a message as `--option-name`. Users' text, in quotes, stays.
pub fn with_flags(message: &str) -> String {
    let rewrite = |part| match part {
        Part::Text(text) => text.to_owned(),
        Part::OptionName(name) => format!("--{}", heck::AsKebabCase(name)),
    };
    parts(message).into_iter().map(rewrite).collect()
}

impl ReadFlags {
    pub fn importer<'a>(&self, scratch: &'a Path) -> Result<Importer<'a>> {
        let options = ReadOptions::declare().parse(&self.0)?;
        let genome_file = options.genome.as_ref().map(Into::into);
        Ok(Importer { options, genome_file, ..Importer::new(scratch) })
    }
}

impl Args for ReadFlags {
    fn augment_args(command: Command) -> Command {
        let flag =
            |option| argument(option).help_heading("Reading the matrix").hide_short_help(true);
        command.args(read_options().iter().map(flag))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for ReadFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(given(&read_options(), matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|flags| *self = flags)
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn option_names_become_flags_but_labels_do_not() {
        let message = "gene \"`a`\": raise `rankMax`";
        assert_eq!(super::with_flags(message), "gene \"`a`\": raise --rank-max");
    }
}
