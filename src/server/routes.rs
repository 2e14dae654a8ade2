//! Which request goes where. An error is a fault at `/soap`, a page for a browser, or else JSON.

use std::fs::File;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode};

use super::access::{Audience, check_origin, text_of};
use super::body::BodyReader;
use super::config::ServerConfig;
use super::download::{self, Body};
use super::traffic::Traffic;
use crate::error::{Code, Error, Result};
use crate::options::Given;
use crate::service::requests::UploadMatrix;
use crate::service::{Account, Described, Service, StoredFile};
use crate::soap::{self, Version};
use crate::web;

/// A result holds users' labels, and its address holds a job's id. A page has a policy of its own.
const SAFETY_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'none'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

/// A job's page may show this file in a frame.
const REPORT_POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'";

const HTML: &str = "text/html; charset=utf-8";

pub struct Server {
    pub service: Arc<Service>,
    pub config: ServerConfig,
    pub traffic: Traffic,
}

/// One request, on a thread that may block.
struct Exchange<'a> {
    server: &'a Server,
    head: &'a Parts,
    peer: IpAddr,
    query: Given,
}

pub async fn answer(
    server: Arc<Server>,
    request: Request<Incoming>,
    peer: IpAddr,
) -> Response<Body> {
    let start = Instant::now();
    let traffic = server.traffic.clone();
    let answered = tokio::task::spawn_blocking(move || {
        let (head, body) = request.into_parts();
        let mut body = BodyReader::new(body, &server.config);
        let query = head.uri.query().unwrap_or("");
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let exchange = Exchange { server: &server, head: &head, peer, query };
        let response = exchange
            .admit(&mut body)
            .unwrap_or_else(|error| exchange.refusal(status_of(&error), error));
        body.discard_rest(head.headers.contains_key(header::EXPECT));
        response
    });
    let bug = |_| {
        let error = Error::internal("a bug in bioNMF stopped this request");
        json_error(StatusCode::INTERNAL_SERVER_ERROR, &error)
    };
    let mut response = answered.await.unwrap_or_else(bug);
    for (name, value) in SAFETY_HEADERS {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    traffic.note_reply(response.status().as_u16(), start.elapsed());
    response
}

impl Exchange<'_> {
    fn admit(&self, body: &mut BodyReader) -> Result<Response<Body>> {
        let head = self.head;
        let config = &self.server.config;
        let base_url = config.access.base_url(head, self.peer, config.listen)?;
        let client = config.access.client(head, self.peer);
        let owner = config.access.owner(head);
        if let Some(rate) = config.max_requests_per_second {
            let payer = match &owner {
                Ok(Some(name)) => format!("token {name}"),
                _ => client.to_string(),
            };
            if let Err(error) = self.server.traffic.charge(payer, rate) {
                return Ok(self.refusal(StatusCode::TOO_MANY_REQUESTS, error));
            }
        }
        let method = if head.method == Method::HEAD { "GET" } else { head.method.as_str() };
        // These need no token: many tools cannot send one for a WSDL.
        match (method, head.uri.path()) {
            ("GET", "/health") => return Ok(health(&self.server.service)),
            ("GET", "/soap") => {
                return Ok(ok("text/xml; charset=utf-8", soap::wsdl(&format!("{base_url}/soap"))));
            }
            _ => {}
        }
        if let Some((kind, content)) = web::asset(head.uri.path()).filter(|_| method == "GET") {
            return Ok(ok(kind, content));
        }
        let owner = match owner {
            Ok(owner) => owner,
            Err(error) => return Ok(self.refusal(StatusCode::UNAUTHORIZED, error)),
        };
        let service = &self.server.service;
        let account = Account::new(service, owner, client, &base_url);
        let is_sent = |key| self.query.contains(&(web::FORM_KEY.to_owned(), key));
        check_origin(head, &base_url, || account.form_key().is_ok_and(is_sent))?;
        self.route(method, &account, body)
    }

    fn route(
        &self,
        method: &str,
        account: &Account,
        body: &mut BodyReader,
    ) -> Result<Response<Body>> {
        let path = percent_encoding::percent_decode_str(self.head.uri.path()).decode_utf8_lossy();
        let segments: Vec<&str> = path.splitn(5, '/').skip(1).collect();
        let Server { service, config, traffic } = self.server;
        match (method, &segments[..]) {
            ("GET", ["metrics"]) => Ok(ok("text/plain; version=0.0.4", traffic.metrics(service))),
            ("POST", ["soap"]) => {
                let reply = soap::answer(account, body, self.soap_version(), config.max_xml_depth);
                let status = StatusCode::from_u16(reply.status).map_err(Error::internal)?;
                Ok(text_reply(status, reply.content_type, reply.body, account))
            }
            ("POST", ["matrices"]) => self.upload_matrix(account, body),
            ("GET", ["jobs", id, "files", name]) => file(&account.results(id)?.file(name)?),
            ("GET", ["jobs", id, "results.zip"]) => {
                let zip = download::zip(account.results(id)?.files()?);
                Ok(respond(StatusCode::OK, "application/zip", zip))
            }
            _ => {
                let needs_token = matches!(config.access.audience, Audience::Tokens(_));
                let site = web::Site { account, needs_token };
                let view =
                    site.answer(method, &segments, &self.query, self.content_type(), body)?;
                page(view, account)
            }
        }
    }

    fn upload_matrix(&self, account: &Account, body: &mut BodyReader) -> Result<Response<Body>> {
        if self.content_type().starts_with("multipart/") {
            let message =
                "send the file's bytes as the body, not as a form: curl --data-binary @FILE";
            return Err(Error::new(Code::BadRequest, message));
        }
        let (names, read_options): (Given, Given) =
            self.query.iter().cloned().partition(|(key, _)| key == "name");
        let name = names.last().map(|(_, name)| name.as_str());
        let reply = account.upload_matrix(UploadMatrix::from_bytes(name, body, read_options))?;
        Ok(ok("application/json", serde_json::to_string(&reply.to_tree())? + "\n"))
    }

    fn refusal(&self, status: StatusCode, error: Error) -> Response<Body> {
        let mut response = if self.head.uri.path() == "/soap" {
            let reply = soap::Envelope::fault(self.soap_version(), error.into());
            respond(status, reply.content_type, download::whole(reply.body))
        } else {
            if !error.is_refusal() {
                tracing::error!("{error}");
            }
            let base_url = self.server.config.access.public_url.as_deref().unwrap_or("");
            if text_of(self.head, "accept").is_some_and(|kinds| kinds.contains("text/html")) {
                with_page_policy(respond(
                    status,
                    HTML,
                    download::whole(web::error_page(base_url, &error)),
                ))
            } else {
                json_error(status, &error)
            }
        };
        let (name, advice) = match status {
            StatusCode::UNAUTHORIZED => (header::WWW_AUTHENTICATE, "Basic realm=\"bioNMF\""),
            StatusCode::TOO_MANY_REQUESTS => (header::RETRY_AFTER, "1"),
            StatusCode::SERVICE_UNAVAILABLE => (header::RETRY_AFTER, "60"),
            _ => return response,
        };
        response.headers_mut().insert(name, HeaderValue::from_static(advice));
        response
    }

    fn content_type(&self) -> &str {
        text_of(self.head, "content-type").unwrap_or("")
    }

    fn soap_version(&self) -> Version {
        let is_newer = self.content_type().starts_with("application/soap+xml");
        if is_newer { Version::Soap12 } else { Version::Soap11 }
    }
}

fn file(found: &StoredFile) -> Result<Response<Body>> {
    let charset = if found.media_type().starts_with("text/") { "; charset=utf-8" } else { "" };
    let kind = format!("{}{charset}", found.media_type());
    let mut response = respond(StatusCode::OK, &kind, download::file(File::open(&found.path)?));
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_LENGTH, found.size.into());
    if found.name == "report.html" {
        headers.insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(REPORT_POLICY));
    }
    Ok(response)
}

fn health(service: &Service) -> Response<Body> {
    let Err(error) = service.check_health() else { return ok("text/plain", "ok\n") };
    let text = format!("Jobs wait and uploads are refused, since {error}.\n");
    respond(StatusCode::SERVICE_UNAVAILABLE, "text/plain", download::whole(text))
}

fn page(view: web::View, account: &Account) -> Result<Response<Body>> {
    let html = |status, text| with_page_policy(text_reply(status, HTML, text, account));
    Ok(match view {
        web::View::Page(text) => html(StatusCode::OK, text),
        web::View::Refused(text, error) => html(status_of(&error), text),
        web::View::SeeOther(path) => {
            let mut response = respond(StatusCode::SEE_OTHER, "text/plain", download::whole(""));
            response.headers_mut().insert(header::LOCATION, path.parse().map_err(Error::internal)?);
            response
        }
    })
}

fn status_of(error: &Error) -> StatusCode {
    match error.code {
        _ if error.is_passing => StatusCode::SERVICE_UNAVAILABLE,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::NotFinished | Code::Cancelled => StatusCode::CONFLICT,
        Code::LimitExceeded => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Unauthorized => StatusCode::FORBIDDEN,
        Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        _ => StatusCode::BAD_REQUEST,
    }
}

/// For one that may be large.
fn text_reply(status: StatusCode, kind: &str, text: String, account: &Account) -> Response<Body> {
    let length = text.len();
    let mut response = respond(status, kind, download::parked(text, account));
    response.headers_mut().insert(header::CONTENT_LENGTH, length.into());
    response
}

fn with_page_policy(mut response: Response<Body>) -> Response<Body> {
    let policy = HeaderValue::from_static(web::POLICY);
    response.headers_mut().insert(header::CONTENT_SECURITY_POLICY, policy);
    response
}

fn json_error(status: StatusCode, error: &Error) -> Response<Body> {
    let text = serde_json::json!(error).to_string() + "\n";
    respond(status, "application/json", download::whole(text))
}

fn ok(content_type: &str, text: impl Into<bytes::Bytes>) -> Response<Body> {
    respond(StatusCode::OK, content_type, download::whole(text))
}

fn respond(status: StatusCode, content_type: &str, body: Body) -> Response<Body> {
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, content_type);
    response.body(body).expect("a content type of ours")
}
