//! Chooses the proxy for a server from the environment, by the rules in curl's manual.

use std::env;

use hyper_util::client::proxy::matcher::Matcher;
use ureq::http::Uri;
use ureq::{Proxy, ProxyProtocol};

use crate::error::{Error, Result};

/// Unlike curl, no proxy is asked for these, since it would take them for its own machine.
const THIS_MACHINE: &str = "localhost,127.0.0.1,::1";
/// curl assumes this port for a plain HTTP proxy that names none.
const DEFAULT_PORT: u16 = 1080;

pub fn proxy_for(server: &Uri) -> Result<Option<Proxy>> {
    // HTTP_PROXY does not count, since a request's header can set it for a CGI program.
    let names: &[&str] = match server.scheme_str() {
        Some("https") => &["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"],
        _ => &["http_proxy", "all_proxy", "ALL_PROXY"],
    };
    let Some((name, address)) = first_set(names) else { return Ok(None) };
    if is_exempt(server) {
        return Ok(None);
    }
    // The message leaves out the address, which may hold a password.
    let message = format!(
        "the variable {name} does not name an HTTP or HTTPS proxy; set it to an address such as \
         http://proxy.example.org:3128, or add the server's name to no_proxy"
    );
    parse(&address).map(Some).ok_or_else(|| Error::bad_option("server", message))
}

fn is_exempt(server: &Uri) -> bool {
    let listed = first_set(&["no_proxy", "NO_PROXY"]).map(|(_, hosts)| hosts).unwrap_or_default();
    let matcher = Matcher::builder().all("any-proxy").no(format!("{THIS_MACHINE},{listed}"));
    matcher.build_lossy().intercept(server).is_none()
}

fn parse(address: &str) -> Option<Proxy> {
    let proxy = Proxy::new(address).ok()?;
    match proxy.protocol() {
        ProxyProtocol::Http if proxy.uri().port().is_none() => {
            Proxy::new(&format!("http://{}:{DEFAULT_PORT}", proxy.uri().authority()?)).ok()
        }
        ProxyProtocol::Http | ProxyProtocol::Https => Some(proxy),
        _ => None,
    }
}

/// Gives the name and the value of the first of these variables that is not empty.
fn first_set<'a>(names: &[&'a str]) -> Option<(&'a str, String)> {
    let mut variables = names.iter().filter_map(|&name| Some((name, env::var(name).ok()?)));
    variables.find(|(_, value)| !value.is_empty())
}
