//! The two options that every analysis has, which with its input decide every digit of a result.

use crate::error::{Error, Result};
use crate::executor::Team;
use crate::kernel::Isa;
use crate::options::{Declared, choice, integer};

const INSTRUCTION_SETS: [(&str, Option<&str>); 5] = [
    ("auto", None),
    ("avx512", Some("avx512")),
    ("avx2", Some("avx2")),
    ("neon", Some("neon")),
    ("scalar", Some("scalar")),
];

pub fn seed_option() -> Declared<Option<usize>> {
    let help = "Decides every random choice: the same seed gives the same tables. By default one \
                is drawn, and recorded with the results.";
    integer("seed", 0, u32::MAX as usize).help(help).rare()
}

/// Its value is the name of an [`Isa`], or none for the fastest.
pub fn instruction_set_option() -> Declared<Option<&'static str>> {
    let help = "The processor's vector instructions to use; with auto, its fastest. Name one to \
                get the same digits on unlike machines.";
    choice("instructionSet", &INSTRUCTION_SETS).or(None).help(help).rare()
}

/// Finds the instruction set of that name, or else the fastest, among those that every process has.
pub fn choose_instruction_set(team: &Team, name: Option<&str>) -> Result<Isa> {
    let available = team.instruction_sets();
    let Some(name) = name else { return Ok(available[0]) };
    available.iter().copied().find(|isa| isa.name() == name).ok_or_else(|| {
        let names = Vec::from_iter(available.iter().map(|isa| isa.name())).join(", ");
        let option = instruction_set_option().name();
        let message = format!("`{option}` is {name}, but the job's processors have only {names}");
        Error::bad_option(option, message)
    })
}
