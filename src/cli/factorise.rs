//! `bionmf factorise`: one bare fit or projection by the library, for the scikit-learn estimator.
//!
//! It writes the files `w` and `h`, column by column as f32, and prints how the fit ended as JSON.

use std::fs;
use std::path::PathBuf;

use nalgebra::DMatrix;
use serde_json::json;

use super::stdout;
use crate::error::{Error, Result};
use crate::format::Importer;
use crate::{Algorithm, Nmf};

#[derive(clap::Args)]
pub struct Factorise {
    matrix: PathBuf,
    #[arg(long)]
    out: PathBuf,
    /// With this W, only H is fitted
    #[arg(long)]
    basis: Option<PathBuf>,
    #[arg(long)]
    rank: usize,
    #[arg(long, value_parser = |name: &str| Algorithm::named(name).ok_or("it is no algorithm"))]
    algorithm: Algorithm,
    /// L1 and L2 on W, and then on H
    #[arg(long, value_delimiter = ',', default_value = "0,0,0,0")]
    penalties: Vec<f64>,
    #[arg(long)]
    nndsvd: bool,
    #[arg(long)]
    seed: u64,
    #[arg(long)]
    runs: usize,
    #[arg(long)]
    max_iterations: usize,
    #[arg(long)]
    tolerance: f64,
    #[arg(long)]
    threads: usize,
}

impl Factorise {
    pub fn run(self) -> Result<()> {
        let refused = |error: crate::Error| Error::unsuitable(error.to_string());
        let (nmf, importer) = (self.nmf()?, Importer::new(&self.out));
        let matrix = importer.path(&self.matrix)?;
        let ending = if let Some(basis) = &self.basis {
            let w = importer.path(basis)?.to_dense()?;
            let w = DMatrix::from_row_slice(w.rows(), w.columns(), w.values());
            let projection = nmf.project_stored(&w, &matrix).map_err(refused)?;
            self.write("h", projection.h())?;
            json!({ "converged": projection.converged() })
        } else {
            let fit = nmf.fit_stored(&matrix).map_err(refused)?;
            self.write("w", fit.w())?;
            self.write("h", fit.h())?;
            let squares: f64 = matrix.row_stats()?.iter().map(|row| row.sum_of_squares()).sum();
            json!({
                "converged": fit.converged(),
                "iterations": fit.iterations(),
                "objective": fit.objective(),
                "error": fit.relative_error() * squares.sqrt(),
            })
        };
        stdout::print(format!("{ending}\n"))
    }

    fn nmf(&self) -> Result<Nmf> {
        let [l1_w, l2_w, l1_h, l2_h] = self.penalties[..] else {
            return Err(Error::bad_option("penalties", "`penalties` takes four numbers"));
        };
        let nmf = Nmf::new(self.rank)
            .algorithm(self.algorithm)
            .penalty_on_w(l1_w, l2_w)
            .penalty_on_h(l1_h, l2_h)
            .seed(self.seed)
            .runs(self.runs)
            .max_iterations(self.max_iterations)
            .tolerance(self.tolerance)
            .threads(self.threads);
        Ok(if self.nndsvd { nmf.nndsvd() } else { nmf })
    }

    fn write(&self, name: &str, factors: &DMatrix<f32>) -> Result<()> {
        let bytes = Vec::from_iter(factors.iter().flat_map(|entry| entry.to_le_bytes()));
        Ok(fs::write(self.out.join(name), bytes)?)
    }
}
