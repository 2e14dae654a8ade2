//! Times a fit on one thread, and prints the result as JSON. `compare.py` calls it.

use std::path::PathBuf;
use std::time::Instant;

use bionmf::comm::Alone;
use bionmf::error::Result;
use bionmf::kernel::Isa;
use bionmf::matrix::format::Importer;
use bionmf::nmf::{Algorithm, Problem, Rule, Run, Scaling, Settings, Start, Stop, Zeros, fit};
use clap::Parser;

#[derive(Parser)]
struct Arguments {
    matrix: Option<PathBuf>,
    #[arg(long, default_value = "kl")]
    algorithm: String,
    #[arg(long, default_value_t = 3)]
    rank: usize,
    #[arg(long, default_value_t = 1000)]
    iterations: usize,
    /// Do only as many iterations as reach this relative error
    #[arg(long)]
    error: Option<f64>,
    /// Start as scikit-learn does by default
    #[arg(long)]
    nndsvd: bool,
    #[arg(long)]
    instruction_set: Option<String>,
    /// cargo passes it
    #[arg(long)]
    bench: bool,
}

fn main() -> Result<()> {
    let asked = Arguments::parse();
    let Some(path) = &asked.matrix else {
        eprintln!("run benches/run, which passes the arguments");
        return Ok(());
    };
    let wanted = |isa: &Isa| asked.instruction_set.as_ref().is_none_or(|name| name == isa.name());
    let isa =
        Isa::available().into_iter().find(wanted).expect("an instruction set of this machine");
    let matrix = Importer::new(&std::env::temp_dir()).path(path)?;
    let problem = Problem::load(&matrix, isa, &Alone)?;
    let run = |max_iterations| {
        let settings = Settings {
            algorithm: Algorithm::named(&asked.algorithm).expect("an algorithm"),
            smoothing: 0.5,
            start: if asked.nndsvd { Start::Nndsvd(Zeros::Mean) } else { Start::Random },
            stop: Stop { rule: Rule::Never, max_iterations },
            scaling: Scaling::UnitSum,
            seed: 1,
        };
        let (start, run) = (Instant::now(), Run { rank: asked.rank, number: 0, threaded: false });
        let outcome =
            fit(&problem, &settings, run, |_| Ok(())).expect("nothing cancels it").outcome;
        (start.elapsed().as_secs_f64(), outcome.relative_error)
    };
    let falls_short = |&count: &usize| asked.error.is_none_or(|error| run(count).1 > error);
    let iterations = Vec::from_iter(0..asked.iterations).partition_point(falls_short);
    let (seconds, errors): (Vec<f64>, Vec<f64>) = (0..5).map(|_| run(iterations)).unzip();
    let (isa, error) = (isa.name(), errors[0]);
    println!(
        "{}",
        serde_json::json!({ "instructionSet": isa, "iterations": iterations, "seconds": seconds, "error": error })
    );
    Ok(())
}
