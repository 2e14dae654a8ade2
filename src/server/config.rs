//! Where the server listens, whom it lets in, and its limits on requests.

use std::net::SocketAddr;
use std::time::Duration;

use super::access::Access;

pub struct ServerConfig {
    pub listen: SocketAddr,
    pub access: Access,
    pub max_upload_bytes: u64,
    pub max_xml_depth: usize,
    pub max_connections: usize,
    /// The rate is counted for each client.
    pub max_requests_per_second: Option<u32>,
    /// How long a client may keep the server waiting.
    pub client_timeout: Duration,
}

impl ServerConfig {
    /// How many connections one user, or one address, may keep open.
    pub fn connection_share(&self) -> usize {
        self.max_connections.div_ceil(4)
    }
}
