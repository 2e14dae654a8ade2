//! The HTTP server: connections, routing and limits. The work is the service's.

mod body;
mod download;
mod routes;

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::net::TcpListener;
use tokio::signal::unix::{SignalKind, signal};
use tracing::{debug, info, warn};

use crate::error::{Error, Result};
use crate::service::Service;

/// How long a client may keep the server waiting for the rest of a request.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Settings {
    pub listen: SocketAddr,
    pub public_url: Option<String>,
    pub max_upload_bytes: u64,
}

struct Server {
    service: Service,
    settings: Settings,
}

/// Serves until SIGINT or SIGTERM. Workers go on, and the next server takes them up.
pub fn serve(start_service: impl FnOnce() -> Result<Service>, settings: Settings) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let served = runtime.block_on(async {
        let listener = TcpListener::bind(settings.listen).await.map_err(|error| {
            Error::bad_option(
                "listen",
                format!(
                    "cannot listen on {}: {error}; give `listen` another address",
                    settings.listen
                ),
            )
        })?;
        let settings = Settings { listen: listener.local_addr()?, ..settings };
        let server = Arc::new(Server { service: start_service()?, settings });
        let (mut interrupt, mut terminate) =
            (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
        info!("listening; the WSDL is at http://{}/soap?wsdl", server.settings.listen);
        tokio::select! {
            () = accept(listener, server) => {}
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
        }
        info!("stopping; running jobs go on");
        Ok(())
    });
    runtime.shutdown_background();
    served
}

async fn accept(listener: TcpListener, server: Arc<Server>) {
    loop {
        let stream = match listener.accept().await {
            Ok((stream, _)) => stream,
            Err(error) => {
                // Most often out of file descriptors, which closing connections will give back.
                warn!("a connection could not be accepted: {error}");
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        let server = Arc::clone(&server);
        tokio::spawn(async move {
            let answer = service_fn(|request| {
                let answered = routes::answer(Arc::clone(&server), request);
                async { Ok::<_, Infallible>(answered.await) }
            });
            // A reply's head and body go out separately, and must not wait for each other.
            stream.set_nodelay(true).ok();
            let mut connection = http1::Builder::new();
            connection.timer(TokioTimer::new()).header_read_timeout(PATIENCE).half_close(true);
            if let Err(error) = connection.serve_connection(TokioIo::new(stream), answer).await {
                debug!("a connection ended badly: {error}");
            }
        });
    }
}
