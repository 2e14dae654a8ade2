//! The R package's list of the options that take data.

use bionmf::internals::Kind;

use super::{assert_current, flags_where};

#[test]
fn kinds_are_current() {
    let vector = |is_wanted: fn(&Kind) -> bool| {
        Vec::from_iter(flags_where(is_wanted).iter().map(|flag| format!("    {flag:?}")))
            .join(",\n")
    };
    let source = format!(
        "# The options that take data. It is generated: REGENERATE=1 cargo test generated\n\n\
         option_kinds <- list(\n  files = c(\n{}\n  ),\n  matrices = c(\n{}\n  )\n)\n",
        vector(|kind| matches!(kind, Kind::File | Kind::Model)),
        vector(|kind| matches!(kind, Kind::Matrices)),
    );
    assert_current("clients/r/R/kinds.R", &source);
}
