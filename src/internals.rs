//! For this package's own binary, tests, benchmark and fuzzers. It is no part of the library, and
//! changes without notice.

pub use crate::analysis::{ANALYSES, MAX_KEPT_VALUES};
pub use crate::cli::{command, main};
pub use crate::cluster::join;
pub use crate::comm::Alone;
pub use crate::error::{Code, Error, Result};
pub use crate::format::{
    Importer, MAX_LINE_BYTES, MAX_MUTATIONS, MAX_PACKING_RATIO, MAX_TEXT_BYTES, SheetHints,
    read_options, read_sheet,
};
pub use crate::kernel::Isa;
pub use crate::machine::host_name;
pub use crate::matrix::{MAX_COLUMNS, MAX_LABEL_BYTES, MAX_ROWS};
pub use crate::method::classification::MAX_CONSENSUS_SAMPLES;
pub use crate::method::nmf::{FitSettings, Problem, Run, Start, Stop, StopRule, Zeros, fit};
pub use crate::options::{Declaration, Kind, MAX_LISTED, Section, label};
pub use crate::preprocess::MAX_FILLED_BYTES;
pub use crate::service::schema::{Field, Occurs, Type};
pub use crate::service::{
    Content, Described, MAX_FILE_CHUNK, MAX_LISTED_FILES, MAX_NAME_BYTES, MAX_PAGE_CELLS,
    OPERATIONS,
};
pub use crate::soap::{MAX_MARKUP_BYTES, Version, read_request, wsdl, xsd_name};
pub use crate::stats::normal;
