//! Requests to a server. Once it has answered, its restarts and busy spells are waited out.

use std::cell::Cell;
use std::fs::{self, DirBuilder, File};
use std::io::{Read, Seek, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use serde_json::Value;
use ureq::http::{Request, Response, Uri};
use ureq::tls::{Certificate, RootCerts, TlsConfig};
use ureq::{Agent, AsSendBody, Body, ProxyProtocol, SendBody};

use super::proxy::proxy_for;
use crate::control::{Cancellable, Control};
use crate::error::{Error, Result};
use crate::format::sha256;
use crate::job::Id;

/// Only a POST gives a server long work, so any other request is made again after this silence.
const LONGEST_STALL: Duration = Duration::from_secs(60);

pub struct Client<'a> {
    pub base_url: &'a str,
    agent: Agent,
    token: Option<String>,
    control: &'a Control,
    /// How long a server may be silent, and how long a failed request is then repeated.
    patience: Duration,
    has_answered: Cell<bool>,
}

impl<'a> Client<'a> {
    pub fn new(server: &'a str, patience: Duration, control: &'a Control) -> Result<Self> {
        let base_url = server.trim_end_matches('/');
        let uri = base_url.parse::<Uri>().ok();
        let Some(uri) = uri.filter(|uri| matches!(uri.scheme_str(), Some("http" | "https"))) else {
            return Err(Error::bad_option(
                "server",
                "`server` must be like https://nmf.example.org",
            ));
        };
        let proxy = proxy_for(&uri)?;
        let has_tls_proxy = proxy.iter().any(|proxy| proxy.protocol() == ProxyProtocol::Https);
        // A redirect could take the token and the data elsewhere.
        let mut config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .timeout_connect(Some(Duration::from_secs(30)))
            .proxy(proxy);
        if uri.scheme_str() == Some("https") || has_tls_proxy {
            #[expect(deprecated, reason = "the other provider would need CMake to build")]
            rustls::crypto::ring::default_provider().install_default().ok();
            let trusted = rustls_native_certs::load_native_certs().certs;
            let roots =
                RootCerts::from(trusted.iter().map(|der| Certificate::from_der(der).to_owned()));
            config = config.tls_config(TlsConfig::builder().root_certs(roots).build());
        }
        let token = env::var("BIONMF_TOKEN").ok().filter(|token| !token.is_empty());
        let token = token.or_else(|| client_key_for(base_url));
        Ok(Self {
            base_url,
            agent: config.build().into(),
            token,
            control,
            patience,
            has_answered: false.into(),
        })
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.request("GET", path)
    }

    /// Makes a request that has no body.
    pub fn request(&self, method: &str, path: &str) -> Result<Value> {
        self.patiently(|| self.json(self.send(method, path, ())?))
    }

    pub fn post(&self, path: &str, request: &Value) -> Result<Value> {
        self.patiently(|| self.json(self.send("POST", path, request.to_string())?))
    }

    pub fn upload(&self, path: &str, name: &str, mut file: &File) -> Result<Value> {
        self.control.report(0.0, format!("sending {name}"))?;
        self.patiently(|| {
            file.rewind()?;
            let mut content = Cancellable(file, self.control);
            self.json(self.send("POST", path, SendBody::from_reader(&mut content))?)
        })
    }

    /// Downloads into a temporary file.
    pub fn download(&self, path: &str, scratch: &Path) -> Result<File> {
        self.patiently(|| {
            let mut file = tempfile::tempfile_in(scratch)?;
            let mut content = Cancellable(self.send("GET", path, ())?.into_reader(), self.control);
            let mut piece = vec![0; 1 << 16];
            while let count @ 1.. =
                content.read(&mut piece).map_err(|error| self.unreachable(error))?
            {
                file.write_all(&piece[..count])?;
            }
            Ok(file)
        })
    }

    /// Makes a request only once. It serves for tidying up, which is not worth a wait or an error.
    pub fn once(&self, method: &str, path: &str) {
        self.send(method, path, ()).ok();
    }

    fn patiently<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        let mut first_failure = None;
        loop {
            let done = attempt();
            let Err(error) = &done else { return done };
            self.control.check()?;
            let failing_for = first_failure.get_or_insert_with(Instant::now).elapsed();
            if !error.is_passing || !self.has_answered.get() || failing_for >= self.patience {
                return done;
            }
            self.control.report(0.0, format!("waiting, since {error}"))?;
            thread::sleep(Duration::from_secs(1));
        }
    }

    fn send(&self, method: &str, path: &str, body: impl AsSendBody) -> Result<Body> {
        let mut request = Request::builder().method(method).uri(format!("{}{path}", self.base_url));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {}", token.trim()));
        }
        let request = request.body(body).map_err(Error::internal)?;
        let silence =
            if method == "POST" { self.patience } else { self.patience.min(LONGEST_STALL) };
        let request = self.agent.configure_request(request);
        let request =
            request.timeout_per_read(Some(silence)).timeout_per_write(Some(silence)).build();
        let response: Response<Body> =
            self.agent.run(request).map_err(|error| self.unreachable(error))?;
        let status = response.status();
        if status.is_success() {
            self.has_answered.set(true);
            return Ok(response.into_body());
        }
        let refusal = serde_json::from_reader(response.into_body().into_reader());
        let mut refusal: Error = refusal.map_err(|_| self.unreachable(status))?;
        self.has_answered.set(true);
        if status == 401 {
            refusal.message = "this server needs a valid token; set BIONMF_TOKEN".to_owned();
        }
        Err(if status == 429 { refusal.passing() } else { refusal })
    }

    fn json(&self, body: Body) -> Result<Value> {
        serde_json::from_reader(body.into_reader()).map_err(|error| self.unreachable(error))
    }

    fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        Error::internal(format!("no usable reply from {} ({cause})", self.base_url)).passing()
    }
}

/// Gives the key by which a server with no tokens lists this user's jobs. The Perl and Ruby clients
/// make the same. Each server gets another, so that none can list the jobs on the rest.
fn client_key_for(base_url: &str) -> Option<String> {
    let home = || Some(env::home_dir()?.join(".config"));
    let folder = env::var_os("XDG_CONFIG_HOME").map(PathBuf::from).or_else(home)?.join("bionmf");
    let path = folder.join("key");
    if !path.exists() {
        DirBuilder::new().recursive(true).mode(0o700).create(&folder).ok()?;
        let mut draft = tempfile::NamedTempFile::new_in(&folder).ok()?;
        draft.write_all(Id::random().reveal().as_bytes()).ok()?;
        draft.persist_noclobber(&path).ok();
    }
    sha256(format!("{} {base_url}", fs::read_to_string(path).ok()?.trim()).as_bytes()).ok()
}
