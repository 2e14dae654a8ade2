//! Which request goes where. Outside `/soap`, an error is JSON with a fault's fields.

use std::fs::File;
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{self, HeaderName, HeaderValue};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Method, Request, Response, StatusCode};

use super::Server;
use super::body::BodyReader;
use super::download::{self, Body};
use crate::error::{Code, Error, Result};
use crate::options::Given;
use crate::soap::replies::UploadedMatrix;
use crate::soap::{self, Version};

/// A result holds users' labels, and its address holds a job's id.
const SAFETY_HEADERS: [(HeaderName, &str); 4] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; img-src data:; style-src 'unsafe-inline'",
    ),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::CACHE_CONTROL, "no-store"),
];

pub async fn answer(server: Arc<Server>, request: Request<Incoming>) -> Response<Body> {
    let answered = tokio::task::spawn_blocking(move || {
        let (head, body) = request.into_parts();
        let mut body = BodyReader::new(body, server.settings.max_upload_bytes);
        let response = route(&server, &head, &mut body);
        body.discard_rest(head.headers.contains_key(header::EXPECT));
        response
    });
    let mut response = answered.await.map_err(Error::internal).flatten().unwrap_or_else(refusal);
    response
        .headers_mut()
        .extend(SAFETY_HEADERS.map(|(name, value)| (name, HeaderValue::from_static(value))));
    response
}

fn route(server: &Server, head: &Parts, body: &mut BodyReader) -> Result<Response<Body>> {
    let (service, base_url) = (&server.service, base_url(server, head)?);
    let path = percent_encoding::percent_decode_str(head.uri.path()).decode_utf8_lossy();
    let segments: Vec<&str> = path.splitn(5, '/').skip(1).collect();
    let method = if head.method == Method::HEAD { "GET" } else { head.method.as_str() };
    match (method, &segments[..]) {
        ("GET", [""]) => {
            Ok(ok("text/plain", format!("This is bioNMF. Its WSDL is at {base_url}/soap?wsdl\n")))
        }
        ("GET", ["health"]) => Ok(ok("text/plain", "ok\n")),
        ("GET", ["soap"]) => {
            Ok(ok("text/xml; charset=utf-8", soap::wsdl(&format!("{base_url}/soap"))))
        }
        ("POST", ["soap"]) => {
            let is_new = text_of(head, header::CONTENT_TYPE)
                .is_some_and(|kind| kind.starts_with("application/soap+xml"));
            let reply = soap::answer(
                service,
                body,
                &base_url,
                if is_new { Version::Soap12 } else { Version::Soap11 },
            );
            let status = StatusCode::from_u16(reply.status).map_err(Error::internal)?;
            Ok(respond(status, reply.content_type, download::whole(reply.body)))
        }
        ("POST", ["matrices"]) => {
            if text_of(head, header::CONTENT_TYPE)
                .is_some_and(|kind| kind.starts_with("multipart/"))
            {
                let message =
                    "send the file's bytes as the body, not as a form: curl --data-binary @FILE";
                return Err(Error::new(Code::BadRequest, message));
            }
            let query =
                form_urlencoded::parse(head.uri.query().unwrap_or("").as_bytes()).into_owned();
            let (names, read_options): (Given, Given) = query.partition(|(key, _)| key == "name");
            let (id, matrix) = service.upload_matrix(
                body,
                names.last().map(|(_, name)| name.as_str()),
                &read_options,
            )?;
            Ok(ok(
                "application/json",
                serde_json::to_string(&UploadedMatrix::new(id, matrix))? + "\n",
            ))
        }
        ("GET", ["jobs", id, "files", name]) => {
            let found = service.results(id)?.file(name)?;
            let kind = found.media_type();
            let kind = if kind.starts_with("text/") {
                format!("{kind}; charset=utf-8")
            } else {
                kind.to_owned()
            };
            let mut response =
                respond(StatusCode::OK, &kind, download::file(File::open(&found.path)?));
            response.headers_mut().insert(header::CONTENT_LENGTH, found.size.into());
            Ok(response)
        }
        ("GET", ["jobs", id, "results.zip"]) => Ok(respond(
            StatusCode::OK,
            "application/zip",
            download::zip(service.results(id)?.files()?),
        )),
        _ => Err(Error::new(
            Code::NotFound,
            format!("nothing answers {method} here; the WSDL is at {base_url}/soap?wsdl"),
        )),
    }
}

/// The server as the client named it. Refuses a request that another site's page had a browser send.
fn base_url(server: &Server, head: &Parts) -> Result<String> {
    let refuse = |message: &str| Error::new(Code::BadRequest, message);
    let host = text_of(head, header::HOST)
        .map_or_else(|| server.settings.listen.to_string(), str::to_owned);
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_:[]".contains(c);
    if host.len() > 260 || !host.chars().all(is_plain) || host.parse::<Authority>().is_err() {
        return Err(refuse("the Host header is not a host name"));
    }
    if text_of(head, header::ORIGIN)
        .is_some_and(|origin| origin.split_once("://").is_none_or(|(_, from)| from != host))
    {
        return Err(refuse("requests from another site's pages are refused"));
    }
    Ok(server.settings.public_url.clone().unwrap_or_else(|| format!("http://{host}")))
}

fn text_of(head: &Parts, name: HeaderName) -> Option<&str> {
    head.headers.get(name).map(|value| value.to_str().unwrap_or(""))
}

fn refusal(error: Error) -> Response<Body> {
    let status = match error.code {
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::NotFinished | Code::Cancelled => StatusCode::CONFLICT,
        Code::LimitExceeded => StatusCode::PAYLOAD_TOO_LARGE,
        Code::Internal => {
            tracing::error!("{error}");
            StatusCode::INTERNAL_SERVER_ERROR
        }
        _ => StatusCode::BAD_REQUEST,
    };
    respond(
        status,
        "application/json",
        download::whole(serde_json::json!(error).to_string() + "\n"),
    )
}

fn ok(content_type: &str, text: impl Into<bytes::Bytes>) -> Response<Body> {
    respond(StatusCode::OK, content_type, download::whole(text))
}

fn respond(status: StatusCode, content_type: &str, body: Body) -> Response<Body> {
    let response = Response::builder().status(status).header(header::CONTENT_TYPE, content_type);
    response.body(body).expect("a content type of ours")
}
