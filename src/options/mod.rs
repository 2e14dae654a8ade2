//! How an option is declared, and how a user's text becomes its checked value.
//!
//! The command line, the WSDL, `listAnalyses` and the reference page are all made from these
//! declarations, so they cannot disagree.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Code, Error, Result, quoted};

/// Of one option's matrices.
pub const MAX_LISTED: usize = 100;

#[derive(Clone, Debug)]
pub struct Declaration {
    /// In camelCase; the flag is its kebab-case form.
    pub name: &'static str,
    pub kind: Kind,
    pub default: Option<Value>,
    pub help: &'static str,
    pub section: Section,
}

/// Where the web page shows an option.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Section {
    Main,
    Preprocessing,
    /// Folded away.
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
    /// The same for an earlier job's model, whose rank is in the option of this name plus `Rank`.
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

/// Options as a user gave them: names and unchecked text.
pub type Given = Vec<(String, String)>;

/// Checked values, defaults included. An option with no default may be absent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Options(BTreeMap<String, Value>);

impl Declaration {
    pub fn integer(name: &'static str, min: i64, max: i64, help: &'static str) -> Self {
        Self::new(name, Kind::Integer { min, max }, help)
    }

    pub fn number(name: &'static str, min: f64, max: f64, help: &'static str) -> Self {
        Self::new(name, Kind::Number { min, max }, help)
    }

    /// The first choice is the default.
    pub fn choice(name: &'static str, choices: &[&'static str], help: &'static str) -> Self {
        Self::new(name, Kind::Choice(choices.to_vec()), help).or(choices[0])
    }

    pub fn new(name: &'static str, kind: Kind, help: &'static str) -> Self {
        Self { name, kind, default: None, help, section: Section::Main }
    }

    pub fn or(self, default: impl Into<Value>) -> Self {
        Self { default: Some(default.into()), ..self }
    }

    pub fn rare(self) -> Self {
        Self { section: Section::Rare, ..self }
    }

    pub fn flag_name(&self) -> String {
        heck::AsKebabCase(self.name).to_string()
    }

    /// The values it takes, in words.
    pub fn allowed(&self) -> String {
        match &self.kind {
            Kind::Integer { min, max } => format!("a whole number from {min} to {max}"),
            Kind::Number { min, max } => format!("a number from {min} to {max}"),
            Kind::Flag => "true or false".to_owned(),
            Kind::Choice(choices) => format!("one of {}", choices.join(", ")),
            Kind::Text => "text".to_owned(),
            Kind::File => "a file: its path, or over SOAP its fileId".to_owned(),
            Kind::Matrices => "a matrix, as often as needed: its path, or over SOAP its matrixId".to_owned(),
            Kind::Model => "a result's folder or rank folder, or over SOAP its jobId or its model.json's fileId".to_owned(),
        }
    }

    /// Its values and its default, as a sentence.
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
                "true" | "1" => Some(true.into()),
                "false" | "0" => Some(false.into()),
                _ => None,
            },
            Kind::Choice(choices) => {
                choices.iter().find(|choice| choice.eq_ignore_ascii_case(text)).map(|&c| c.into())
            }
            Kind::Text | Kind::File | Kind::Model => Some(text.into()),
            Kind::Matrices => Some(Value::List(vec![text.to_owned()])),
        };
        value.ok_or_else(|| {
            let (name, allowed) = (self.name, self.allowed());
            Error::bad_option(name, format!("`{name}` is {}; it must be {allowed}", quoted(text)))
        })
    }
}

impl Options {
    pub fn parse(declared: &[Declaration], given: &Given) -> Result<Self> {
        let mut values = BTreeMap::new();
        for (name, text) in given {
            let Some(declaration) = declared.iter().find(|d| d.name == name) else {
                let known: Vec<&str> = declared.iter().map(|d| d.name).collect();
                return Err(unknown("option", name, &known));
            };
            match (values.get_mut(name), declaration.parse(text)?) {
                (None, value) => drop(values.insert(name.clone(), value)),
                (Some(Value::List(list)), Value::List(more)) if list.len() < MAX_LISTED => {
                    list.extend(more)
                }
                (Some(Value::List(_)), _) => {
                    let message =
                        format!("`{name}` is given more than the limit of {MAX_LISTED} times");
                    return Err(Error::new(Code::LimitExceeded, message).for_option(name));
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

    /// The value of an option that may be absent.
    pub fn get<'a, T: FromValue<'a>>(&'a self, name: &str) -> Option<T> {
        self.0.get(name).and_then(T::from_value)
    }

    /// The value of an option that has a default.
    pub fn value<'a, T: FromValue<'a>>(&'a self, name: &str) -> T {
        self.get(name).unwrap_or_else(|| panic!("`{name}` is not declared with this type"))
    }

    /// What a choice's name stands for.
    pub fn choice<T: Copy>(&self, name: &str, meanings: &[(&str, T)]) -> T {
        let chosen: &str = self.value(name);
        meanings.iter().find(|(name, _)| *name == chosen).expect("a declared choice").1
    }

    /// Records a value that was chosen for the user.
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    /// As a user would give them.
    pub fn given(&self) -> Given {
        let texts = |value: &Value| {
            if let Value::List(list) = value { list.clone() } else { vec![value.to_string()] }
        };
        self.iter()
            .flat_map(|(name, value)| texts(value).into_iter().map(|text| (name.to_owned(), text)))
            .collect()
    }

    pub fn without_defaults(&self, declared: &[Declaration]) -> Given {
        let is_default = |name: &str| {
            declared
                .iter()
                .any(|option| option.name == name && option.default.as_ref() == self.0.get(name))
        };
        self.given().into_iter().filter(|(name, _)| !is_default(name)).collect()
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

pub trait FromValue<'a>: Sized {
    fn from_value(value: &'a Value) -> Option<Self>;
}

macro_rules! convert {
    ($($type:ty: $variant:ident($inner:ident) => $out:expr, $into:expr;)*) => {$(
        impl<'a> FromValue<'a> for $type {
            fn from_value(value: &'a Value) -> Option<Self> {
                if let Value::$variant($inner) = value { $out } else { None }
            }
        }

        impl<'a> From<$type> for Value {
            fn from($inner: $type) -> Self {
                Value::$variant($into)
            }
        }
    )*};
}

convert! {
    bool: Flag(flag) => Some(*flag), flag;
    usize: Integer(count) => usize::try_from(*count).ok(), count as i64;
    f64: Number(number) => Some(*number), number;
    &'a str: Text(text) => Some(text.as_str()), text.to_owned();
    &'a [String]: List(list) => Some(list.as_slice()), list.to_vec();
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

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(given: &[(&str, &str)]) -> Result<Options> {
        let declared = [
            Declaration::integer("rankMax", 1, 9, ""),
            Declaration::number("tolerance", 0.0, 1.0, "").or(0.5),
            Declaration::choice("stop", &["objective", "never"], ""),
            Declaration::new("transpose", Kind::Flag, ""),
        ];
        Options::parse(&declared, &given.iter().map(|&(n, v)| (n.into(), v.into())).collect())
    }

    #[test]
    fn defaults_fill_what_is_not_given() {
        let options = parse(&[("transpose", "1")]).unwrap();
        assert_eq!(options.value::<&str>("stop"), "objective");
        assert_eq!(options.get::<usize>("rankMax"), None);
        assert!(options.value::<bool>("transpose"));
    }

    #[test]
    fn doubles_are_read_as_each_client_spells_them() {
        for text in ["+1e-5", "1e-05", "1.0E-5", " 0.00001\n"] {
            assert_eq!(parse(&[("tolerance", text)]).unwrap().value::<f64>("tolerance"), 1e-5);
        }
        for text in ["INF", "inf", "Inf", "NaN", "1,5"] {
            let error = parse(&[("tolerance", text)]).unwrap_err();
            assert!(error.message.ends_with("a number from 0 to 1"), "{error}");
        }
    }

    #[test]
    fn misspelt_option_is_answered_with_the_right_one() {
        let error = parse(&[("rank_max", "3")]).unwrap_err();
        assert_eq!(error.code, Code::UnknownOption);
        assert!(error.message.contains("`rankMax`"), "{error}");
    }

    #[test]
    fn repeated_option_is_refused() {
        let error = parse(&[("rankMax", "3"), ("rankMax", "4")]).unwrap_err();
        assert_eq!(error.option.as_deref(), Some("rankMax"));
    }

    #[test]
    fn whole_double_stays_a_double_in_a_record() {
        let options = parse(&[("tolerance", "1")]).unwrap();
        let stored: Options =
            serde_json::from_slice(&serde_json::to_vec(&options).unwrap()).unwrap();
        assert_eq!(stored, options);
    }
}
