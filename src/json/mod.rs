//! The JSON face of the service, under `/api/v1`. It only translates.

mod launch;
mod openapi;
mod table;

use std::io::{BufRead, BufReader, Read};

pub use openapi::openapi;

use crate::error::{Code, Error, Result};
use crate::options::{Given, unknown};
use crate::service::requests::{UploadFile, UploadMatrix};
use crate::service::{Account, Described, OPERATIONS, Operation, Parameters, Tree};

pub const ROOT: &str = "/api/v1";

/// A part of a path in braces is a field of the operation. Its other fields are in the query.
pub struct Route {
    pub method: &'static str,
    path: &'static str,
    operation: &'static str,
}

const ROUTES: [Route; 11] = [
    route("POST", "/matrices", "uploadMatrix"),
    route("POST", "/files", "uploadFile"),
    route("DELETE", "/uploads/{id}", "deleteUpload"),
    route("GET", "/analyses", "listAnalyses"),
    route("POST", "/jobs", "launchAnalysis"),
    route("GET", "/jobs", "listJobs"),
    route("GET", "/jobs/{jobId}", "getStatus"),
    route("DELETE", "/jobs/{jobId}", "deleteJob"),
    route("POST", "/jobs/{jobId}/cancel", "cancelJob"),
    route("GET", "/jobs/{jobId}/results", "getResults"),
    route("GET", "/jobs/{jobId}/tables/{name}", "getTable"),
];

const fn route(method: &'static str, path: &'static str, operation: &'static str) -> Route {
    Route { method, path, operation }
}

/// Lists the routes of a path below [`ROOT`], whatever their methods.
pub fn routes_of(path: &str) -> Vec<&'static Route> {
    ROUTES.iter().filter(|route| route.fields_in(path).is_some()).collect()
}

impl Route {
    pub fn answer(
        &self,
        account: &Account,
        path: &str,
        query: &Given,
        body: impl Read,
    ) -> Result<Tree> {
        let operation = self.operation();
        let mut parameters = Parameters { operation: operation.name, ..Parameters::default() };
        let takes_read_options = operation.name == "uploadMatrix";
        for (name, value) in query.iter().filter(|(_, value)| !value.trim().is_empty()) {
            match self.query_fields().find(|field| field == name) {
                Some(field) => drop(parameters.texts.insert(field, value.trim().to_owned())),
                None if takes_read_options => {
                    parameters.read_options.push((name.clone(), value.clone()))
                }
                None => return Err(unknown("field", name, &Vec::from_iter(self.query_fields()))),
            }
        }
        parameters.texts.extend(self.fields_in(path).into_iter().flatten());
        let mut body = BufReader::new(body);
        if self.is_upload() && body.fill_buf()?.is_empty() {
            return Err(Error::bad_file("the file is empty; send its bytes as the request's body"));
        }
        let name = parameters.texts.get("name").map(String::as_str);
        match operation.name {
            // An upload streams from the request itself.
            "uploadMatrix" => {
                let request = UploadMatrix::from_bytes(name, body, parameters.read_options);
                return Ok(account.upload_matrix(request)?.to_tree());
            }
            "uploadFile" => {
                return Ok(account.upload_file(UploadFile::from_bytes(name, body))?.to_tree());
            }
            "launchAnalysis" => launch::read(body, operation, &mut parameters)?,
            "getTable" => return (operation.call)(account, parameters).map(table::as_arrays),
            _ => {}
        }
        (operation.call)(account, parameters)
    }

    /// Whether its body is a file's bytes.
    pub fn is_upload(&self) -> bool {
        self.operation.starts_with("upload")
    }

    fn operation(&self) -> &'static Operation {
        OPERATIONS.iter().find(|operation| operation.name == self.operation).expect("declared")
    }

    fn query_fields(&self) -> impl Iterator<Item = &'static str> {
        let is_in_query = |name: &&str| match self.operation {
            "launchAnalysis" => false,
            _ if self.is_upload() => *name == "name",
            _ => !self.path.contains(&format!("{{{name}}}")),
        };
        self.operation().takes.iter().map(|field| field.name).filter(is_in_query)
    }

    /// Gives the fields that a path holds, or None if the path is another route's.
    fn fields_in(&self, path: &str) -> Option<Vec<(&'static str, String)>> {
        let expected = self.path.split('/').count();
        // A file's name has slashes of its own.
        let most = if self.path.ends_with("{name}") { expected } else { usize::MAX };
        let parts = Vec::from_iter(path.splitn(most, '/'));
        let mut fields = Vec::new();
        for (pattern, &given) in self.path.split('/').zip(&parts) {
            match pattern.strip_prefix('{') {
                Some(name) => fields.push((name.trim_end_matches('}'), given.to_owned())),
                None if pattern == given => {}
                None => return None,
            }
        }
        (expected == parts.len()).then_some(fields)
    }
}

fn bad_request(message: impl Into<String>) -> Error {
    Error::new(Code::BadRequest, message)
}
