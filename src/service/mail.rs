//! One message when a job ends. It holds the job's link, and no text of the user's.
//!
//! A job's notice is deleted once the mail server has taken the message, so a restart neither loses
//! nor repeats it.

use std::sync::Weak;
use std::sync::mpsc::Receiver;
use std::thread;
use std::time::{Duration, Instant};

use lettre::message::Mailbox;
use lettre::message::header::ContentType;
use lettre::transport::smtp::authentication::Credentials;
use lettre::{Address, Message, SmtpTransport, Transport};
use tracing::{info, warn};

use crate::error::{Error, Result};
use crate::job::{Key, Notice, Queue, State, Store};

/// RFC 5321, 4.5.3.2.6: a server may take this long to accept a message. To give up sooner and try
/// again would deliver copies.
const PATIENCE: Duration = Duration::from_secs(600);
const FIRST_PAUSE: Duration = Duration::from_secs(2);
/// The pause doubles, so this many tries span a day and a half.
const TRIES: u32 = 17;

pub struct Smtp {
    pub host: String,
    pub port: Option<u16>,
    pub security: Security,
    pub login: Option<(String, String)>,
    pub from: Mailbox,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Security {
    Starttls,
    Tls,
    None,
}

pub struct Mailer {
    transport: SmtpTransport,
    from: Mailbox,
    /// Links never use a request's own Host, which a user could choose.
    base_url: String,
}

struct Pending {
    key: Key,
    tries: u32,
    due: Instant,
}

impl Mailer {
    pub fn new(smtp: Smtp, base_url: String) -> Result<Self> {
        let builder = match smtp.security {
            Security::Starttls => SmtpTransport::starttls_relay(&smtp.host),
            Security::Tls => SmtpTransport::relay(&smtp.host),
            Security::None => Ok(SmtpTransport::builder_dangerous(&smtp.host)),
        };
        let mut builder = builder.map_err(|error| {
            Error::bad_option("smtpHost", format!("`smtpHost` cannot be used: {error}"))
        })?;
        if let Some(port) = smtp.port {
            builder = builder.port(port);
        }
        if let Some((user, password)) = smtp.login {
            builder = builder.credentials(Credentials::new(user, password));
        }
        let transport = builder.timeout(Some(PATIENCE)).build();
        Ok(Self { transport, from: smtp.from, base_url })
    }

    /// Sends the mail of each job that `ended` names, for as long as the queue lasts.
    pub(super) fn deliver(&self, store: &Store, queue: &Weak<Queue>, ended: &Receiver<Key>) {
        let mut pending = Vec::new();
        while let Some(queue) = queue.upgrade() {
            let now = Instant::now();
            pending.extend(ended.try_iter().map(|key| Pending { key, tries: 0, due: now }));
            pending.retain_mut(|mail| mail.due > now || self.attempt(mail, store, &queue));
            drop(queue);
            thread::sleep(Duration::from_millis(100));
        }
    }

    /// Tries to send a mail, and tells whether it is to be tried again.
    fn attempt(&self, mail: &mut Pending, store: &Store, queue: &Queue) -> bool {
        let job = store.job(&mail.key);
        let Ok(Some(notice)) = job.notice() else { return false };
        let Ok(State::Ended(ending)) = queue.state(&mail.key) else { return false };
        match self.send(&notice, ending.name()) {
            Ok(()) => info!(job = %mail.key, "mailed"),
            Err((true, cause)) if mail.tries + 1 < TRIES => {
                warn!(job = %mail.key, "its mail will be tried again: {cause}");
                mail.due = Instant::now() + FIRST_PAUSE * (1 << mail.tries);
                mail.tries += 1;
                return true;
            }
            Err((_, cause)) => warn!(job = %mail.key, "its mail is given up: {cause}"),
        }
        job.forget_notice().ok();
        false
    }

    /// A failure says whether another try could help, and why it failed.
    fn send(&self, notice: &Notice, ending: &str) -> Result<(), (bool, String)> {
        let verb = if ending == "cancelled" { "was" } else { "has" };
        let happened = format!("{verb} {ending}");
        let to: Address =
            notice.address.parse().map_err(|_| (false, "the address is damaged".to_owned()))?;
        let text = format!(
            "Your job {happened}. Its page is at:\n\n{}/jobs/{}\n\nKeep the link to yourself: it \
             can also delete the job.\n",
            self.base_url, notice.job_id
        );
        let message = Message::builder()
            .from(self.from.clone())
            .to(to.into())
            .message_id(None)
            .subject(format!("Your bioNMF job {happened}"))
            .header(ContentType::TEXT_PLAIN)
            .body(text)
            .map_err(|error| (false, error.to_string()))?;
        self.transport.send(&message).map(drop).map_err(|error| match error.status() {
            // Its own words may quote the address. 53x is about our login, which may be mended.
            Some(code) => (
                !error.is_permanent() || u16::from(code) / 10 == 53,
                format!("the mail server answered {code}"),
            ),
            None => (true, error.to_string().replace(&notice.address, "the address")),
        })
    }
}

pub fn check_address(sends_mail: bool, email: &str) -> Result<String> {
    if !sends_mail {
        return Err(Error::bad_option("email", "this server sends no mail; leave `email` out"));
    }
    let is_plain = email.len() <= 254
        && !email.contains(|c: char| c.is_whitespace() || c.is_control() || "\"[".contains(c));
    let address = email.parse::<Address>().ok().filter(|_| is_plain);
    address.map(|address| address.to_string()).ok_or_else(|| {
        Error::bad_option("email", "`email` must be one address, such as name@example.org")
    })
}
