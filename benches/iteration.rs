//! Times one iteration of an algorithm on one thread, and prints the result as JSON.
//!
//! `iteration MATRIX ALGORITHM RANK ITERATIONS [INSTRUCTION_SET]`; `compare.py` calls it.

use std::fs::File;
use std::time::Instant;

use bionmf::comm::Alone;
use bionmf::error::Result;
use bionmf::kernel::Isa;
use bionmf::matrix::format::{import, read_options};
use bionmf::nmf::{Algorithm, Problem, Rule, Run, Scaling, Settings, Stop, fit};
use bionmf::options::Options;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|a| a != "--bench").collect();
    let [path, algorithm, rank, iterations, rest @ ..] = &arguments[..] else {
        eprintln!("run benches/run, which passes the arguments");
        return Ok(());
    };
    let [rank, max_iterations] = [rank, iterations].map(|count| count.parse().expect("a count"));
    let wanted = |isa: &Isa| rest.first().is_none_or(|name| name == isa.name());
    let isa =
        Isa::available().into_iter().find(wanted).expect("an instruction set of this machine");

    let options = Options::parse(&read_options(), &Vec::new())?;
    let matrix = import(File::open(path)?, None, &options, tempfile::tempfile()?)?;
    let problem = Problem::load(&matrix, isa, &Alone)?;
    let settings = Settings {
        algorithm: Algorithm::named(algorithm).expect("an algorithm"),
        stop: Stop { rule: Rule::Never, max_iterations },
        scaling: Scaling::UnitSum,
        seed: 1,
    };
    let mut seconds = Vec::new();
    for number in 0..5 {
        let start = Instant::now();
        fit(&problem, &settings, Run { rank, number, threaded: false }, |_| Ok(()))?;
        seconds.push(start.elapsed().as_secs_f64() / max_iterations as f64);
    }
    println!("{}", serde_json::json!({ "instructionSet": isa.name(), "seconds": seconds }));
    Ok(())
}
