//! Checked values by name: the form in which options are stored and reported.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::declaration::{Declaration, Value};
use crate::error::{Code, Error, Result, quoted};

/// One option may list this many matrices. The limit bounds the files that a job holds open.
pub const MAX_LISTED: usize = 100;

/// Options as a user gave them: names and unchecked text.
pub type Given = Vec<(String, String)>;

/// Checked options by name, including the defaults. An option with no default may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options(pub(super) BTreeMap<String, Value>);

impl Options {
    pub fn parse(declared: &[Declaration], given: &Given) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (name, text) in given {
            let Some(declaration) = declared.iter().find(|d| d.name == name) else {
                let known: Vec<&str> = declared.iter().map(|d| d.name).collect();
                return Err(unknown("option", name, &known));
            };
            match (values.get_mut(name), declaration.parse(text)?) {
                (None, value) => {
                    values.insert(name.clone(), value);
                }
                (Some(Value::List(list)), Value::List(more)) if list.len() < MAX_LISTED => {
                    list.extend(more)
                }
                (Some(Value::List(_)), _) => {
                    let message =
                        format!("`{name}` is given more than the limit of {MAX_LISTED} times");
                    return Err(Error::past_limit(message).for_option(name));
                }
                _ => return Err(Error::bad_option(name, format!("`{name}` is given twice"))),
            }
        }
        for declaration in declared {
            if let Some(default) = &declaration.default {
                values.entry(declaration.name.to_owned()).or_insert_with(|| default.clone());
            }
        }
        Ok(Self(values))
    }

    /// Spells the options as a user would give them.
    pub fn given(&self) -> Given {
        let mut given = Given::new();
        for (name, value) in &self.0 {
            match value {
                Value::List(list) => {
                    given.extend(list.iter().map(|text| (name.clone(), text.clone())))
                }
                single => given.push((name.clone(), single.to_string())),
            }
        }
        given
    }

    pub fn without_defaults(&self, declared: &[Declaration]) -> Given {
        let is_default = |name: &str| {
            declared
                .iter()
                .any(|option| option.name == name && option.default.as_ref() == self.0.get(name))
        };
        self.given().into_iter().filter(|(name, _)| !is_default(name)).collect()
    }

    /// It is false for an option that serves another which is not set, and for one that is left off.
    pub fn played_a_part(&self, name: &str, declared: &[Declaration]) -> bool {
        let Some(option) = declared.iter().find(|option| option.name == name) else { return true };
        let text = |name: &str| self.0.get(name).map(Value::to_string);
        let is_off = self.0.get(name) == option.default.as_ref()
            && matches!(text(name).as_deref(), Some("false" | "none" | "0"));
        let is_served = |(other, value): (&str, Option<&str>)| {
            text(other).is_some_and(|found| value.is_none_or(|value| value == found))
        };
        !is_off && option.used_with.is_none_or(is_served)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Value)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value))
    }
}

/// Refuses a name that is not among the `known`, offering the nearest.
pub fn unknown(what: &str, name: &str, known: &[&str]) -> Error {
    let name: String = name.chars().take(100).collect();
    let likeness = |other: &str| strsim::jaro_winkler(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let remedy = match nearest.filter(|nearest| likeness(nearest) > 0.8) {
        Some(nearest) => format!("did you mean `{nearest}`?"),
        None if known.is_empty() => "none is taken here".to_owned(),
        None => format!("the choices are {}", known.join(", ")),
    };
    Error::new(Code::UnknownOption, format!("there is no {what} {}; {remedy}", quoted(&name)))
        .for_option(&name)
}
