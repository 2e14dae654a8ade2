//! Times a fit, and prints the result as JSON. The cases of `benches/run` call it.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use bionmf::Algorithm;
use bionmf::internals::{
    Alone, FitSettings, Importer, Isa, Problem, Result, Run, Start, Stop, StopRule, Zeros, fit,
};
use clap::Parser;
use pulp::Simd;

#[derive(Parser)]
struct Arguments {
    matrix: Option<PathBuf>,
    #[arg(long, default_value = "kl")]
    algorithm: String,
    #[arg(long, value_delimiter = ',', default_value = "3")]
    ranks: Vec<usize>,
    #[arg(long, default_value_t = 1000)]
    iterations: usize,
    /// Time whole fits, of only as many iterations as reach this relative error
    #[arg(long)]
    error: Option<f64>,
    /// Without acceleration
    #[arg(long)]
    plain: bool,
    /// Start as scikit-learn does by default
    #[arg(long)]
    nndsvd: bool,
    #[arg(long)]
    instruction_set: Option<String>,
    #[arg(long, default_value_t = 1)]
    threads: usize,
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
    let problem = Problem::load(&Importer::new(&std::env::temp_dir()).path(path)?, isa, &Alone)?;
    let pool = rayon::ThreadPoolBuilder::new().num_threads(asked.threads).build().expect("threads");
    for &rank in &asked.ranks {
        let mut measured = pool.install(|| measure(&problem, rank, &asked));
        measured["instructionSet"] = isa.name().into();
        measured["peak"] = peak(isa).into();
        println!("{measured}");
    }
    Ok(())
}

fn measure(problem: &Problem, rank: usize, asked: &Arguments) -> serde_json::Value {
    // The whole time, the mean time of an iteration after the first, and the error.
    let run = |max_iterations| {
        let algorithm = Algorithm::named(&asked.algorithm).expect("an algorithm");
        let settings = FitSettings {
            accelerated: !asked.plain,
            smoothing: 0.5,
            start: if asked.nndsvd { Start::Nndsvd(Zeros::Mean) } else { Start::Random },
            ..FitSettings::new(algorithm, Stop { rule: StopRule::Never, max_iterations }, 1)
        };
        let (start, mut ends) = (Instant::now(), Vec::new());
        let note = |_| {
            ends.push(start.elapsed().as_secs_f64());
            Ok(())
        };
        let fit =
            fit(problem, &settings, Run { rank, number: 0, threaded: asked.threads > 1 }, note);
        let each = (ends[ends.len() - 1] - ends[0]) / (ends.len() - 1) as f64;
        (
            start.elapsed().as_secs_f64(),
            each,
            fit.expect("nothing cancels it").convergence.relative_error,
        )
    };
    let mut iterations = asked.iterations;
    if let Some(error) = asked.error {
        let falls_short = |&count: &usize| run(count).2 > error;
        let enough = (0..)
            .map(|power| iterations.min(1 << power))
            .find(|count| *count == iterations || !falls_short(count));
        let counts = Vec::from_iter(enough.unwrap_or(1) / 2 + 1..=enough.unwrap_or(1));
        iterations = counts[counts[..counts.len() - 1].partition_point(falls_short)];
    }
    let runs = [(); 3].map(|()| run(iterations));
    let [whole, each] = [runs.map(|run| run.0), runs.map(|run| run.1)]
        .map(|times| times.into_iter().fold(f64::NAN, f64::min));
    serde_json::json!({ "iterations": iterations, "seconds": whole, "iteration": each, "error": runs[0].2 })
}

/// One core's floating-point operations a second, in nothing but independent multiply-adds.
fn peak(isa: Isa) -> f64 {
    #[inline(always)]
    fn spin<S: Simd>(simd: S) -> f64 {
        const TURNS: usize = 2_000_000;
        let (mut sums, half) =
            (black_box([simd.splat_f32s(1.0); 12]), black_box(simd.splat_f32s(0.5)));
        let start = Instant::now();
        for _ in 0..TURNS {
            for sum in &mut sums {
                *sum = simd.mul_add_e_f32s(*sum, half, half);
            }
        }
        black_box(sums);
        (2 * TURNS * sums.len() * S::F32_LANES) as f64 / start.elapsed().as_secs_f64()
    }
    struct Spin;
    impl pulp::WithSimd for Spin {
        type Output = f64;
        #[inline(always)]
        fn with_simd<S: Simd>(self, simd: S) -> f64 {
            spin(simd)
        }
    }
    let once = |_| match isa {
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512(simd) => Simd::vectorize(simd, Spin),
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2(simd) => Simd::vectorize(simd, Spin),
        #[cfg(target_arch = "aarch64")]
        Isa::Neon(simd) => Simd::vectorize(simd, Spin),
        Isa::Scalar(simd) => Simd::vectorize(simd, Spin),
    };
    (0..10).map(once).fold(0.0, f64::max)
}
