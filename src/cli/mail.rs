//! The settings for mail.

use std::net::{IpAddr, SocketAddr};

use lettre::message::Mailbox;

use crate::error::{Error, Result};
use crate::service::{Mailer, Security, Smtp};

#[derive(clap::Args)]
#[command(next_help_heading = "Mail")]
pub struct MailSettings {
    /// The mail server. Without one, no mail is offered
    #[arg(long, value_name = "HOST")]
    smtp_host: Option<String>,
    /// By default 587 with starttls, 465 with tls, and 25 with none
    #[arg(long, value_name = "N")]
    smtp_port: Option<u16>,
    /// How the connection to it is encrypted. Its certificate must be one that the system trusts
    #[arg(long, value_enum, default_value = "starttls")]
    smtp_security: Security,
    /// The login, if it needs one
    #[arg(long, value_name = "NAME")]
    smtp_user: Option<String>,
    /// Its password. Give it in the file or as a variable, since other users can see flags
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    smtp_password: Option<String>,
    /// The sender, such as `bioNMF <nmf@example.org>`
    #[arg(long, value_name = "ADDRESS")]
    mail_from: Option<Mailbox>,
}

impl MailSettings {
    pub fn mailer(&self, public_url: Option<&str>, listen: SocketAddr) -> Result<Option<Mailer>> {
        let refuse = |message: &str| Err(Error::bad_option("smtpHost", message));
        let (host, from) = match (&self.smtp_host, &self.mail_from) {
            (None, None) => return Ok(None),
            (Some(host), Some(from)) => (host.clone(), from.clone()),
            _ => return refuse("mail needs both `smtpHost` and `mailFrom`"),
        };
        if self.smtp_user.is_some() != self.smtp_password.is_some() {
            return refuse("a login needs both `smtpUser` and `smtpPassword`");
        }
        let is_local =
            host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        if self.smtp_user.is_some() && self.smtp_security == Security::None && !is_local {
            return refuse(
                "the password would cross the network in the clear; set `smtpSecurity` to starttls \
                 or tls",
            );
        }
        if public_url.is_none() && listen.ip().is_unspecified() {
            return refuse("mail needs `publicUrl`, for its links");
        }
        let login = self.smtp_user.clone().zip(self.smtp_password.clone());
        let smtp = Smtp { host, port: self.smtp_port, security: self.smtp_security, login, from };
        Mailer::new(smtp, public_url.map_or_else(|| format!("http://{listen}"), str::to_owned))
            .map(Some)
    }
}
