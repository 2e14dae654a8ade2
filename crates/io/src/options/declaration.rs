//! What users are told of one option, and how their text becomes its checked value.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, quoted};

#[derive(Clone, Debug)]
pub struct Declaration {
    /// The name is in camelCase, and the flag is its kebab-case form.
    pub name: &'static str,
    pub kind: Kind,
    pub default: Option<Value>,
    pub help: &'static str,
    pub section: Section,
    /// It plays a part only where this other option is set, and has this value if one is named.
    pub used_with: Option<(&'static str, Option<&'static str>)>,
}

/// Where the web page shows an option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Main,
    Preprocessing,
    /// The option is folded away.
    Rare,
}

#[derive(Clone, Debug)]
pub enum Kind {
    Integer {
        min: i64,
        max: i64,
    },
    Number {
        min: f64,
        max: f64,
    },
    Flag,
    Choice(Vec<&'static str>),
    Text,
    /// A further input. Its value is a path or an id until the file is found, and then its name.
    File,
    /// An earlier job's model, found like a file. Its rank is in the option of this name plus
    /// `Rank`.
    Model,
    /// Further matrices, found like a file. It may be given many times. On the command line, those
    /// after the first MATRIX go to an analysis's first option of this kind.
    Matrices,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Value {
    Flag(bool),
    Integer(i64),
    Number(f64),
    Text(String),
    List(Vec<String>),
}

impl Declaration {
    pub fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, default: None, help, section: Section::Main, used_with: None }
    }

    pub fn flag_name(&self) -> String {
        heck::AsKebabCase(self.name).to_string()
    }

    /// Describes the values that the option takes.
    pub fn allowed(&self) -> String {
        match &self.kind {
            Kind::Integer { min, max } => format!("a whole number from {min} to {max}"),
            Kind::Number { min, max } => format!("a number from {min} to {max}"),
            Kind::Flag => "true or false".to_owned(),
            Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
            Kind::Text => "text".to_owned(),
            Kind::File => "a file: its path, or on a server its fileId".to_owned(),
            Kind::Matrices => {
                "a matrix, as often as needed: its path, or on a server its matrixId".to_owned()
            }
            Kind::Model => "a result's folder or rank folder, or on a server its jobId or its \
                            model.json's fileId"
                .to_owned(),
        }
    }

    /// Describes the option's values and its default in a sentence.
    pub fn takes(&self) -> String {
        let default =
            self.default.as_ref().map_or(String::new(), |value| format!("; by default {value}"));
        format!("Takes {}{default}.", self.allowed())
    }

    pub fn parse(&self, text: &str) -> Result<Value> {
        let text = text.trim();
        let value = match &self.kind {
            Kind::Integer { min, max } => {
                text.parse().ok().filter(|n| (*min..=*max).contains(n)).map(Value::Integer)
            }
            Kind::Number { min, max } => {
                text.parse().ok().filter(|x| (*min..=*max).contains(x)).map(Value::Number)
            }
            Kind::Flag => match text.to_ascii_lowercase().as_str() {
                "true" | "1" => Some(Value::Flag(true)),
                "false" | "0" => Some(Value::Flag(false)),
                _ => None,
            },
            Kind::Choice(choices) => {
                let chosen = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text));
                chosen.map(|&choice| Value::Text(choice.to_owned()))
            }
            Kind::Text | Kind::File | Kind::Model => Some(Value::Text(text.to_owned())),
            Kind::Matrices => Some(Value::List(vec![text.to_owned()])),
        };
        value.ok_or_else(|| {
            let (name, allowed) = (self.name, self.allowed());
            Error::bad_option(name, format!("`{name}` is {}; it must be {allowed}", quoted(text)))
        })
    }
}

impl Value {
    pub fn count(&self) -> Option<usize> {
        if let &Value::Integer(count) = self { count.try_into().ok() } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Value::Flag(flag) => flag.fmt(formatter),
            Value::Integer(count) => count.fmt(formatter),
            Value::Number(number) => number.fmt(formatter),
            Value::Text(text) => text.fmt(formatter),
            Value::List(list) => list.join(", ").fmt(formatter),
        }
    }
}

/// An option's name on a form and in a report: "Rank max" for `rankMax`.
pub fn label(name: &str) -> String {
    let word = |(at, word): (usize, &str)| match word {
        "cpm" | "gct" | "w" | "h" => word.to_uppercase(),
        _ if at == 0 => heck::AsTitleCase(word).to_string(),
        _ => word.to_owned(),
    };
    let name = heck::AsKebabCase(name).to_string();
    name.split('-').enumerate().map(word).collect::<Vec<_>>().join(" ")
}
