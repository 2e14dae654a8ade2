//! What a page knows of its request, and what it answers with.

use super::layout;
use crate::error::{Error, Result};
use crate::options::Given;
use crate::service::Account;

/// This is the name of the form's key in the query of each form's address.
pub const FORM_KEY: &str = "form";

pub struct Site<'a> {
    pub account: &'a Account<'a>,
    pub needs_token: bool,
    pub query: &'a Given,
}

pub enum View {
    Page(String),
    /// A form again, with this error in it.
    Refused(String, Error),
    SeeOther(String),
}

impl Site<'_> {
    pub(super) fn link(&self, path: &str) -> String {
        format!("{}{path}", layout::root(self.account.base_url))
    }

    /// Where a form is posted.
    pub(super) fn action(&self, path: &str) -> Result<String> {
        Ok(format!("{}?{FORM_KEY}={}", self.link(path), self.account.form_key()?))
    }

    pub(super) fn go_to(&self, path: &str) -> View {
        View::SeeOther(self.link(path))
    }

    pub(super) fn show(&self, title: &str, content: &maud::Markup, error: Option<Error>) -> View {
        let page = layout::page(self.account.base_url, title, false, content);
        match error {
            Some(error) => View::Refused(page, error),
            None => View::Page(page),
        }
    }
}
