//! Lets each flag of `serve` also come from the environment or a TOML file. A flag beats a
//! variable, which beats the file.

use std::path::{Path, PathBuf};

use clap::{Arg, Command};
use heck::{ToKebabCase, ToShoutySnakeCase};

use crate::error::{Error, Result};
use crate::options::unknown;

/// What `serve` and `admin` share.
#[derive(clap::Args)]
pub struct CommonSettings {
    /// A TOML file with any of the server's settings, named as their flags are
    #[arg(long, value_name = "FILE", global = true)]
    pub config: Option<PathBuf>,
    /// Where uploads and jobs are kept. It needs a file system with hard links and locks
    #[arg(long, value_name = "DIR", default_value = "bionmf-data", global = true)]
    pub data_dir: PathBuf,
}

pub fn warn_of_unknown_variables(command: &Command) {
    let flags = command.get_subcommands().flat_map(Command::get_arguments);
    let known: Vec<_> = flags.filter_map(Arg::get_env).collect();
    for (name, _) in std::env::vars_os().filter(|(name, _)| !known.contains(&&**name)) {
        let name = name.to_string_lossy();
        if name.starts_with("BIONMF_") && !["BIONMF_URL", "BIONMF_TOKEN"].contains(&&*name) {
            tracing::warn!("{name} is no setting, and is ignored");
        }
    }
}

pub fn with_environment(serve: Command) -> Command {
    serve.mut_args(|flag| {
        let variable = format!("BIONMF_{}", flag.get_id().as_str().to_shouty_snake_case());
        flag.env(variable).hide_env_values(true)
    })
}

/// The file's values become the flags' defaults, so clap checks them like any other.
pub fn with_file(mut serve: Command, path: &Path) -> Result<Command> {
    let refuse = |why: String| Error::bad_option("config", why).within(path.display());
    let text = std::fs::read_to_string(path)
        .map_err(|error| refuse(format!("cannot be read: {error}")))?;
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        // Its own message quotes the line, which may hold a password.
        let line = error.span().map_or(1, |span| text[..span.start].matches('\n').count() + 1);
        refuse(format!("line {line}: {}", error.message()))
    })?;
    for (key, value) in table {
        let flags = || serve.get_arguments().filter(|flag| flag.get_id() != "config");
        let Some(flag) = flags().find(|flag| flag.get_long() == Some(&key.to_kebab_case())) else {
            let known: Vec<&str> = flags().filter_map(Arg::get_long).collect();
            return Err(unknown("setting", &key, &known).within(path.display()));
        };
        let is_list = matches!(flag.get_action(), clap::ArgAction::Append);
        let texts = match value {
            toml::Value::Array(items) if is_list => items.into_iter().map(text_of).collect(),
            single => text_of(single).map(|text| vec![text]),
        };
        let texts: Vec<String> = texts
            .ok_or_else(|| refuse(format!("{key} takes a string, a number, or true or false")))?;
        let alone = Command::new("bionmf")
            .no_binary_name(true)
            .arg(flag.clone().env(None).requires(clap::builder::Resettable::Reset));
        for text in texts.iter().filter(|_| flag.get_action().takes_values()) {
            let tried =
                alone.clone().try_get_matches_from([format!("--{}={text}", key.to_kebab_case())]);
            tried.map_err(|error| {
                refuse(error.to_string().lines().next().unwrap_or("").replace("error: ", ""))
            })?;
        }
        let id = flag.get_id().clone();
        serve = serve.mut_arg(id, |flag| flag.default_values(texts).hide_default_value(true));
    }
    Ok(serve)
}

fn text_of(value: toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text),
        toml::Value::Integer(number) => Some(number.to_string()),
        toml::Value::Float(number) => Some(number.to_string()),
        toml::Value::Boolean(flag) => Some(flag.to_string()),
        _ => None,
    }
}
