//! The HTTP server: connections, access, routing and limits. The work is the service's.

mod access;
mod body;
mod config;
mod connection;
mod download;
mod reply;
mod routes;
mod traffic;

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tokio::io::AsyncWriteExt;
use tokio::net::{TcpListener, TcpStream};
use tokio::signal::unix::{SignalKind, signal};
use tokio_io_timeout::TimeoutStream;
use tracing::{debug, info, warn};

pub use access::{Access, Audience};
pub use config::ServerConfig;

use crate::error::{Error, Result};
use crate::service::Service;
use connection::Connection;
use routes::Server;
use traffic::Traffic;

/// Serves until SIGINT or SIGTERM. Workers go on, and the next server takes them up.
pub fn serve(
    start_service: impl FnOnce(SocketAddr) -> Result<Arc<Service>>,
    config: ServerConfig,
) -> Result<()> {
    config.access.check(config.listen)?;
    // The usual soft limit of 1,024 open files is less than the connections need.
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files }).ok();
    // A thread for each connection, so that slow uploads cannot take them all.
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .max_blocking_threads(2 * config.max_connections + 16)
        .enable_all()
        .build()?;
    let served = runtime.block_on(serve_until_stopped(start_service, config));
    runtime.shutdown_background();
    served
}

async fn serve_until_stopped(
    start_service: impl FnOnce(SocketAddr) -> Result<Arc<Service>>,
    mut config: ServerConfig,
) -> Result<()> {
    let listener = TcpListener::bind(config.listen).await.map_err(|error| {
        let cause = format!("cannot listen on {}: {error}", config.listen);
        Error::bad_option("listen", format!("{cause}; give `listen` another address"))
    })?;
    let listen = listener.local_addr()?;
    config.listen = listen;
    let server = Server { service: start_service(listen)?, config, traffic: Traffic::default() };
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    info!(
        "listening; the page is at http://{listen}/ and the WSDL is at http://{listen}/soap?wsdl"
    );
    tokio::select! {
        () = accept(listener, Arc::new(server)) => {}
        _ = interrupt.recv() => {}
        _ = terminate.recv() => {}
    }
    info!("stopping; running jobs go on");
    Ok(())
}

async fn accept(listener: TcpListener, server: Arc<Server>) {
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                tokio::spawn(serve_connection(stream, peer.ip(), Arc::clone(&server)));
            }
            Err(error) => {
                // Most often out of file descriptors, which closing connections will give back.
                warn!("a connection could not be accepted: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
            }
        }
    }
}

async fn serve_connection(stream: TcpStream, peer: IpAddr, server: Arc<Server>) {
    let ServerConfig { max_connections, client_timeout, ref access, .. } = server.config;
    let speaks_for_many = access::is_loopback(peer) || access.is_proxy(peer);
    let share = if speaks_for_many { max_connections } else { server.config.connection_share() };
    let Some(slot) = server.traffic.take_slot(peer, max_connections, share) else {
        server.traffic.note_reply(503, Duration::ZERO);
        let refusal = turn_away(stream, max_connections);
        tokio::time::timeout(Duration::from_millis(500), refusal).await.ok();
        return;
    };
    let connection = match Connection::new(&stream, peer, slot) {
        Ok(connection) => Arc::new(connection),
        Err(error) => return warn!("a connection could not be accepted: {error}"),
    };
    // A reply's head and body go out separately, and must not wait for each other.
    stream.set_nodelay(true).ok();
    let mut stream = TimeoutStream::new(stream);
    stream.set_write_timeout(Some(client_timeout));
    let answer = service_fn(|request| {
        let answered = routes::answer(Arc::clone(&server), request, Arc::clone(&connection));
        async { Ok::<_, Infallible>(answered.await) }
    });
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new())
        .header_read_timeout(client_timeout)
        .half_close(true)
        .max_buf_size(1 << 17);
    if let Err(error) = http.serve_connection(TokioIo::new(Box::pin(stream)), answer).await {
        debug!("a connection ended badly: {error}");
    }
}

async fn turn_away(mut stream: TcpStream, limit: usize) -> std::io::Result<()> {
    let message = format!(
        "the server is at its limit of {limit} connections (max-connections), or a quarter of that \
         from one address; try again"
    );
    let body = serde_json::json!(Error::past_limit(message).passing()).to_string();
    let reply = format!(
        "HTTP/1.1 503 Service Unavailable\r\nconnection: close\r\nretry-after: 1\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n{body}",
        body.len()
    );
    stream.write_all(reply.as_bytes()).await?;
    stream.shutdown().await?;
    // Closing with the request unread would reset the connection, and lose the reply.
    tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    Ok(())
}
