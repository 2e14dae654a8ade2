//! A stored matrix that other processes open by its path, so that each can read just its own part.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::team::Team;
use crate::error::{Error, Result};
use crate::matrix::{Shared, StoredMatrix};

#[derive(Clone, Serialize, Deserialize)]
pub struct SharedMatrix {
    path: PathBuf,
    /// The first process holds the matrix itself here, with the handle that keeps any copy alive.
    #[serde(skip)]
    local: Option<(StoredMatrix, Option<Arc<Shared>>)>,
}

impl SharedMatrix {
    /// A matrix with no path is copied into `folder`, if there are other processes.
    pub fn new(matrix: &StoredMatrix, team: &Team, folder: &Path) -> Result<Self> {
        let shared =
            if team.processes() > 1 { Some(Arc::new(matrix.share(folder)?)) } else { None };
        let path = shared.as_ref().map(|shared| shared.path().to_owned()).unwrap_or_default();
        Ok(Self { path, local: Some((matrix.clone(), shared)) })
    }

    pub fn open(&self) -> Result<StoredMatrix> {
        if let Some((matrix, _)) = &self.local {
            return Ok(matrix.clone());
        }
        StoredMatrix::open(&self.path).map_err(|error| {
            let name = self.path.file_name().unwrap_or_default().display();
            Error::internal(format!(
                "{name} cannot be read ({error}); all nodes need the job's folder at the same path"
            ))
        })
    }
}
