//! Who may come in, and under which name they know the server.
//!
//! With no tokens and no `--public`, only this machine's own programs may: not a proxy, and not a
//! page whose site has been pointed at 127.0.0.1.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};
use std::path::Path;

use base64::prelude::{BASE64_STANDARD, Engine};
use headers::{Cookie, HeaderMapExt};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;
use hyper::{Uri, header};
use ipnet::IpNet;
use sha2::{Digest, Sha256};

use crate::error::{Code, Error, Result};

pub const KEY_COOKIE: &str = "bionmf-key";
/// A shorter token could be guessed.
const SHORTEST_TOKEN: usize = 16;
const FORWARDING: [&str; 6] =
    ["forwarded", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip", "via"];
const WAY_OUT: &str = "its administrator must give it --token-file, or --public to let anyone in";

pub struct Access {
    pub audience: Audience,
    pub public_url: Option<String>,
    pub proxies: Vec<IpNet>,
}

pub enum Audience {
    ThisMachine,
    Public,
    /// Each token's name, by its hash: comparing hashes tells an observer nothing.
    Tokens(HashMap<Vec<u8>, String>),
}

impl Audience {
    /// Each line is a name and its token.
    pub fn from_token_file(path: &Path) -> Result<Self> {
        let refuse = |why: String| Error::bad_option("tokenFile", why).within(path.display());
        let text = std::fs::read_to_string(path)
            .map_err(|error| refuse(format!("cannot be read: {error}")))?;
        let mut tokens = HashMap::new();
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
        for (number, line) in (1..).zip(lines) {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                _ if line.is_empty() || line.starts_with('#') => {}
                [name, token] if token.len() >= SHORTEST_TOKEN => {
                    if tokens.insert(hash(token), name.to_owned()).is_some() {
                        return Err(refuse(format!("line {number} repeats a token")));
                    }
                }
                _ => {
                    return Err(refuse(format!(
                        "line {number} must be a name, a space, and a token of at least \
                         {SHORTEST_TOKEN} characters"
                    )));
                }
            }
        }
        if tokens.is_empty() {
            return Err(refuse("it holds no token".to_owned()));
        }
        Ok(Self::Tokens(tokens))
    }
}

impl Access {
    /// Refuses to open unguarded.
    pub fn check(&self, listen: SocketAddr) -> Result<()> {
        let reachable =
            !is_loopback(listen.ip()) || self.public_url.is_some() || !self.proxies.is_empty();
        if reachable && matches!(self.audience, Audience::ThisMachine) {
            let message = "other machines could reach this server, by `listen`, `publicUrl` or \
                `trustedProxy`; give it `tokenFile`, or `public` to let anyone in";
            return Err(Error::bad_option("listen", message));
        }
        Ok(())
    }

    pub fn is_proxy(&self, peer: IpAddr) -> bool {
        self.proxies.iter().any(|proxy| proxy.contains(&peer.to_canonical()))
    }

    /// Each proxy adds the address that it heard from, so all before the last stranger may lie.
    pub fn client(&self, head: &Parts, peer: IpAddr) -> IpAddr {
        let values = head.headers.get_all("x-forwarded-for").iter().rev();
        let mut hops = values
            .flat_map(|value| value.to_str().unwrap_or("").rsplit(','))
            .map_while(|hop| hop.trim().parse().ok());
        let mut client = peer;
        while self.is_proxy(client)
            && let Some(hop) = hops.next()
        {
            client = hop;
        }
        match client.to_canonical() {
            // One machine has a whole /64 to choose from.
            IpAddr::V6(address) => IpAddr::V6((address.to_bits() >> 64 << 64).into()),
            address => address,
        }
    }

    /// The name of the request's token. None where there are no tokens.
    pub fn owner(&self, head: &Parts) -> Result<Option<&str>> {
        let Audience::Tokens(tokens) = &self.audience else { return Ok(None) };
        let name = token(head).and_then(|token| tokens.get(&hash(&token)));
        let message = "this server needs a valid token: as the password of HTTP Basic, with any \
            user name, or as a Bearer token";
        name.map(|name| Some(name.as_str())).ok_or_else(|| Error::new(Code::Unauthorized, message))
    }

    /// What a client keeps to be known by, where there are no tokens. A program sends it as it would
    /// a token, and a browser as a cookie.
    pub fn client_key(&self, head: &Parts) -> Option<String> {
        let cookie = || Some(head.headers.typed_get::<Cookie>()?.get(KEY_COOKIE)?.to_owned());
        token(head).or_else(cookie).filter(|key| key.len() >= SHORTEST_TOKEN)
    }

    /// The server as the client names it.
    pub fn base_url(&self, head: &Parts, peer: IpAddr, listen: SocketAddr) -> Result<String> {
        let forwarded = |name: &str| text_of(head, name).filter(|_| self.is_proxy(peer));
        let host = forwarded("x-forwarded-host")
            .or(text_of(head, "host"))
            .map_or_else(|| listen.to_string(), str::to_owned);
        let is_plain = host.len() <= 260
            && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:[]".contains(c));
        let Some(authority) = host.parse::<Authority>().ok().filter(|_| is_plain) else {
            return Err(Error::new(Code::BadRequest, "the Host header is not a host name"));
        };
        let name = authority.host().trim_matches(['[', ']']);
        let is_local =
            name.eq_ignore_ascii_case("localhost") || name.parse().is_ok_and(is_loopback);
        let is_ours = |url: &String| {
            let is_same = |host: &str| host.eq_ignore_ascii_case(authority.host());
            url.parse::<Uri>().is_ok_and(|url| url.host().is_some_and(is_same))
        };
        let is_known =
            is_local || self.is_proxy(peer) || self.public_url.as_ref().is_none_or(is_ours);
        let is_forwarded = FORWARDING.iter().any(|&header| head.headers.contains_key(header));
        let refuse = |why| Err(Error::new(Code::Unauthorized, format!("this server {why}")));
        match self.audience {
            Audience::Public if !is_known => {
                return refuse("answers only under the name in its public-url".to_owned());
            }
            Audience::ThisMachine if is_forwarded => {
                return refuse(format!("takes no requests through a proxy; {WAY_OUT}"));
            }
            Audience::ThisMachine if !is_local => {
                return refuse(format!("answers only as localhost; for other names, {WAY_OUT}"));
            }
            _ => {}
        }
        let scheme = if forwarded("x-forwarded-proto") == Some("https") { "https" } else { "http" };
        Ok(self.public_url.clone().unwrap_or_else(|| format!("{scheme}://{host}")))
    }
}

/// Refuses what another site's page had a browser send.
///
/// Our own forms send no referrer, for which browsers hide their origin too. So they carry a key.
pub fn check_origin(
    head: &Parts,
    base_url: &str,
    has_form_key: impl FnOnce() -> bool,
) -> Result<()> {
    let host = |url: &str| url.split('/').nth(2).map(str::to_ascii_lowercase);
    let is_same_origin = match text_of(head, "origin") {
        None => {
            head.method.is_safe()
                || text_of(head, "sec-fetch-site").is_none_or(|site| !site.ends_with("-site"))
        }
        Some("null") => has_form_key(),
        Some(origin) => {
            host(origin).is_some()
                && [host(base_url), text_of(head, "host").map(str::to_ascii_lowercase)]
                    .contains(&host(origin))
        }
    };
    if !is_same_origin {
        let message = "requests from another site's pages are refused";
        return Err(Error::new(Code::Unauthorized, message));
    }
    Ok(())
}

pub fn text_of<'a>(head: &'a Parts, name: &str) -> Option<&'a str> {
    head.headers.get(name).map(|value| value.to_str().unwrap_or(""))
}

pub fn is_loopback(address: IpAddr) -> bool {
    address.to_canonical().is_loopback()
}

fn token(head: &Parts) -> Option<String> {
    let (scheme, rest) = text_of(head, header::AUTHORIZATION.as_str())?.split_once(' ')?;
    if scheme.eq_ignore_ascii_case("bearer") {
        return Some(rest.trim().to_owned());
    }
    let pair = String::from_utf8(BASE64_STANDARD.decode(rest.trim()).ok()?).ok()?;
    let (user, password) = pair.split_once(':').filter(|_| scheme.eq_ignore_ascii_case("basic"))?;
    Some(if password.is_empty() { user } else { password }.to_owned())
}

fn hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}
