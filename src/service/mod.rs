//! The operations, free of any transport. They block, and hold no matrix in memory.
//!
//! Each is a method of [`Account`], from one of the [`requests`] to one of the [`replies`].
//! [`OPERATIONS`] describes them all, for the faces and their schemas.

mod account;
mod describe;
mod drafts;
mod gate;
mod headings;
pub mod helper;
mod helpers;
mod inputs;
mod jobs;
mod launch;
mod lifecycle;
mod lists;
mod mail;
mod operations;
mod originals;
mod parameters;
pub mod replies;
pub mod requests;
mod results;
pub mod schema;
mod tables;
mod uploads;

pub use account::Account;
pub use describe::{Cell, Described, Tree};
pub use drafts::{DRAFT_DAYS, Draft};
pub use jobs::{Launched, Restored};
pub use launch::check_text;
pub use lifecycle::{Limits, Service};
pub use mail::{Mailer, Security, Smtp, check_address};
pub use operations::{OPERATIONS, Operation};
pub use parameters::{ChosenAnalysis, Content, Parameters};
pub use results::{MAX_FILE_CHUNK, MAX_LISTED_FILES, ResultFolder, StoredFile};
pub use tables::MAX_PAGE_CELLS;
pub use uploads::MAX_NAME_BYTES;
