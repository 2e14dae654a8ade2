//! One figure or word of the answer, for programs to read.

use serde::{Deserialize, Serialize};

/// It has a number or a text, but never both.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Fact {
    pub name: String,
    /// The cluster, group, source or the like that it is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub of: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

impl Fact {
    pub fn number(name: &str, number: f64) -> Self {
        Self { name: name.to_owned(), of: None, number: Some(number), text: None }
    }

    pub fn count(name: &str, count: usize) -> Self {
        Self::number(name, count as f64)
    }

    pub fn text(name: &str, text: impl ToString) -> Self {
        Self { name: name.to_owned(), of: None, number: None, text: Some(text.to_string()) }
    }

    pub fn of(self, subject: impl ToString) -> Self {
        Self { of: Some(subject.to_string()), ..self }
    }
}
