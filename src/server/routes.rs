//! Which request goes where. An error is a fault at `/soap`, a page for a browser, or else JSON.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Instant;

use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Method, Request, StatusCode};

use super::access::{Audience, KEY_COOKIE, check_origin, text_of};
use super::body::BodyReader;
use super::config::ServerConfig;
use super::connection::Connection;
use super::download;
use super::reply::{self, Reply};
use super::traffic::Traffic;
use crate::error::{Code, Error, Result};
use crate::job::Id;
use crate::options::Given;
use crate::service::{Account, Service};
use crate::soap::{self, Version};
use crate::{json, web};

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

/// A job's page may show a report in a frame. The file's own policy names its one script.
const REPORT_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
    script-src 'unsafe-inline'; frame-ancestors 'self'";

const JSON: &str = "application/json";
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
    connection: &'a Connection,
    query: Given,
    /// Past its user's share of the connections, a request is not held, and its connection is closed.
    is_past_share: Cell<bool>,
}

pub async fn answer(
    server: Arc<Server>,
    request: Request<Incoming>,
    connection: Arc<Connection>,
) -> Reply {
    let start = Instant::now();
    let traffic = server.traffic.clone();
    let answered = tokio::task::spawn_blocking(move || {
        let (head, body) = request.into_parts();
        let mut body = BodyReader::new(body, &server.config);
        let query = head.uri.query().unwrap_or("");
        let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let exchange = Exchange {
            server: &server,
            head: &head,
            connection: &connection,
            query,
            is_past_share: Cell::new(false),
        };
        let mut response = exchange
            .admit(&mut body)
            .unwrap_or_else(|error| exchange.refusal(status_of(&error), error));
        if exchange.is_past_share.get() {
            response.headers_mut().insert(header::CONNECTION, HeaderValue::from_static("close"));
        }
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
    fn admit(&self, body: &mut BodyReader) -> Result<Reply> {
        let head = self.head;
        let config = &self.server.config;
        let base_url = config.access.base_url(head, self.connection.peer, config.listen)?;
        let client = config.access.client(head, self.connection.peer);
        let owner = config.access.owner(head);
        let user = match &owner {
            Ok(Some(name)) => format!("token {name}"),
            _ => client.to_string(),
        };
        if let Some(rate) = config.max_requests_per_second
            && let Err(error) = self.server.traffic.charge(user.clone(), rate)
        {
            return Ok(self.refusal(StatusCode::TOO_MANY_REQUESTS, error));
        }
        let method = if head.method == Method::HEAD { "GET" } else { head.method.as_str() };
        // These need no token: many tools cannot send one for a WSDL.
        match (method, head.uri.path()) {
            ("GET", "/health") => return Ok(health(&self.server.service)),
            ("GET", "/soap") => {
                return Ok(ok("text/xml; charset=utf-8", soap::wsdl(&format!("{base_url}/soap"))));
            }
            ("GET", "/api/v1/openapi.json") => {
                return Ok(ok(JSON, json::openapi(&base_url).to_string()));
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
        // A browser is given a key with its first page.
        let is_browser = self.wants_page() && owner.is_none();
        let new_key = || is_browser.then(|| Id::random().reveal());
        let key = config.access.client_key(head).or_else(new_key);
        let connection = self.connection;
        let is_within_share = connection.assign_to(&user, config.connection_share());
        self.is_past_share.set(!is_within_share);
        let may_wait = || is_within_share && !connection.has_hung_up();
        let account = Account::new(service, owner, key.as_deref(), client, &base_url, &may_wait);
        let is_sent = |key| self.query.contains(&(web::FORM_KEY.to_owned(), key));
        check_origin(head, &base_url, || account.form_key().is_ok_and(is_sent))?;
        let mut response = self.route(method, &account, body)?;
        if let Some(key) = key.as_ref().filter(|key| is_browser && Id::is_one(key)) {
            response.headers_mut().insert(header::SET_COOKIE, key_cookie(key, &base_url)?);
        }
        Ok(response)
    }

    fn route(&self, method: &str, account: &Account, body: &mut BodyReader) -> Result<Reply> {
        let path = percent_encoding::percent_decode_str(self.head.uri.path()).decode_utf8_lossy();
        if let Some(rest) = path.strip_prefix(json::ROOT) {
            return self.json(method, rest, account, body);
        }
        let segments: Vec<&str> = path.splitn(5, '/').skip(1).collect();
        let Server { service, config, traffic } = self.server;
        match (method, &segments[..]) {
            ("GET", ["metrics"]) => Ok(ok("text/plain; version=0.0.4", traffic.metrics(service))),
            ("POST", ["soap"]) => {
                let reply = soap::answer(account, body, self.soap_version(), config.max_xml_depth);
                let status = StatusCode::from_u16(reply.status).map_err(Error::internal)?;
                Ok(reply::of_any_size(status, reply.content_type, reply.body, account))
            }
            ("POST", ["matrices"]) => self.json(method, &path, account, body),
            ("GET", ["jobs", id, "files", name]) => {
                let response = download::file(&account.results(id)?, name, &self.head.headers)?;
                Ok(if name.ends_with(".html") {
                    with_policy(response, REPORT_POLICY)
                } else {
                    response
                })
            }
            ("GET", ["jobs", id, "results.zip"]) => {
                download::zip(&account.results(id)?, &self.head.headers, account)
            }
            (_, ["jobs", _, "files", _] | ["jobs", _, "results.zip"]) => Ok(not_allowed(&["GET"])),
            _ => {
                let needs_token = matches!(config.access.audience, Audience::Tokens(_));
                let site = web::Site { account, needs_token, query: &self.query };
                let view = site.answer(method, &segments, self.content_type(), body)?;
                page(view, account)
            }
        }
    }

    fn json(
        &self,
        method: &str,
        path: &str,
        account: &Account,
        body: &mut BodyReader,
    ) -> Result<Reply> {
        let routes = json::routes_of(path);
        if routes.is_empty() {
            let document = format!("{}{}/openapi.json", account.base_url, json::ROOT);
            return Err(Error::new(
                Code::NotFound,
                format!("nothing answers here; see {document}"),
            ));
        }
        let Some(route) = routes.iter().find(|route| route.method == method) else {
            return Ok(not_allowed(&Vec::from_iter(routes.iter().map(|route| route.method))));
        };
        if route.is_upload() && self.content_type().starts_with("multipart/") {
            let message =
                "send the file's bytes as the body, not as a form: curl --data-binary @FILE";
            return Err(Error::new(Code::BadRequest, message));
        }
        let text = serde_json::to_string(&route.answer(account, path, &self.query, body)?)? + "\n";
        Ok(reply::of_any_size(StatusCode::OK, JSON, text, account))
    }

    /// Java's HTTP client asks for HTML unless it is told otherwise.
    fn wants_page(&self) -> bool {
        let path = self.head.uri.path();
        let is_for_programs = path == "/soap" || path.starts_with(json::ROOT);
        !is_for_programs
            && text_of(self.head, "accept").is_some_and(|kinds| kinds.contains("text/html"))
    }

    fn refusal(&self, status: StatusCode, error: Error) -> Reply {
        let mut response = if self.head.uri.path() == "/soap" {
            let reply = soap::Envelope::fault(self.soap_version(), error.into());
            reply::small(status, reply.content_type, reply.body)
        } else {
            if !error.is_refusal() {
                tracing::error!("{error}");
            }
            let base_url = self.server.config.access.public_url.as_deref().unwrap_or("");
            if self.wants_page() {
                with_policy(
                    reply::small(status, HTML, web::error_page(base_url, &error)),
                    web::POLICY,
                )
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

/// The cookie is SameSite=Lax, since a link from elsewhere that came without the key would be given
/// a new one.
fn key_cookie(key: &str, base_url: &str) -> Result<HeaderValue> {
    let secure = if base_url.starts_with("https:") { "; Secure" } else { "" };
    let lifetime = 400 * 86_400;
    let cookie =
        format!("{KEY_COOKIE}={key}; Path=/; Max-Age={lifetime}; HttpOnly; SameSite=Lax{secure}");
    cookie.parse().map_err(Error::internal)
}

fn not_allowed(methods: &[&str]) -> Reply {
    let methods = methods.join(", ");
    let error = Error::new(Code::BadRequest, format!("this address takes only {methods}"));
    let mut response = json_error(StatusCode::METHOD_NOT_ALLOWED, &error);
    response.headers_mut().insert(header::ALLOW, methods.parse().expect("names of methods"));
    response
}

fn health(service: &Service) -> Reply {
    let Err(error) = service.check_health() else { return ok("text/plain", "ok\n") };
    let text = format!("Jobs wait, since {error}.\n");
    reply::small(StatusCode::SERVICE_UNAVAILABLE, "text/plain", text)
}

fn page(view: web::View, account: &Account) -> Result<Reply> {
    let html =
        |status, text| with_policy(reply::of_any_size(status, HTML, text, account), web::POLICY);
    Ok(match view {
        web::View::Page(text) => html(StatusCode::OK, text),
        web::View::Refused(text, error) => html(status_of(&error), text),
        web::View::SeeOther(path) => {
            let mut response = reply::small(StatusCode::SEE_OTHER, "text/plain", "");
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

fn with_policy(mut response: Reply, policy: &'static str) -> Reply {
    response
        .headers_mut()
        .insert(header::CONTENT_SECURITY_POLICY, HeaderValue::from_static(policy));
    response
}

fn json_error(status: StatusCode, error: &Error) -> Reply {
    reply::small(status, JSON, serde_json::json!(error).to_string() + "\n")
}

fn ok(content_type: &str, text: impl Into<bytes::Bytes>) -> Reply {
    reply::small(StatusCode::OK, content_type, text)
}
