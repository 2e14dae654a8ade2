"""A typed function for each analysis. It is generated: REGENERATE=1 cargo test generated"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict

from ._result import Result
from ._run import run
from ._types import File, Matrix, PathLike

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "biclustering",
    "consensus_nmf",
    "enrichment",
    "gene_programs",
    "gfa",
    "projection",
    "psmf",
    "sample_classification",
    "signature_assignment",
    "signatures",
    "standard_nmf",
    "two_sided_test",
    "xmotif",
]


class Common(TypedDict, total=False):
    out: PathLike
    overwrite: bool
    progress: bool
    server: str | None
    server_timeout: str
    label: str
    threads: int
    matrix_name: str | Sequence[str]
    genes_in: Literal["rows", "columns"]
    samples: str | Sequence[str]
    drop_samples: str | Sequence[str]
    measure: str | Sequence[str]
    sample_column: int
    layer: str | Sequence[str]
    feature_type: str | Sequence[str]
    format: Literal["auto", "table"]
    separator: Literal["auto", "tab", "semicolon", "comma", "space"]
    decimal: Literal["auto", "point", "comma"]
    header: bool
    row_labels: bool
    label_column: str | Sequence[str]
    first_sample_column: int
    skip_lines: int
    encoding: str | Sequence[str]
    sheet: str | Sequence[str]
    member: str | Sequence[str]
    genome: str | Sequence[str]


def sample_classification(
    matrix: Matrix,
    *,
    rank: int | Sequence[int] | None = None,
    rank_min: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    transpose: bool | None = None,
    cpm: bool | None = None,
    log2: bool | None = None,
    top_genes: int | None = None,
    overdispersed_genes: int | None = None,
    normalise: Literal[
        "none",
        "centre",
        "centre-rows",
        "centre-columns",
        "centre-rows-columns",
        "standardise-rows",
        "standardise-columns",
        "scale-columns-normalise-rows",
    ]
    | None = None,
    make_positive: Literal["none", "subtract-min", "exponentiate"] | None = None,
    algorithm: Literal["kl", "kl-1999", "nsnmf", "frobenius", "hals", "als", "projected-gradient"]
    | None = None,
    acceleration: bool | None = None,
    smoothing: float | None = None,
    l1_w: float | None = None,
    l2_w: float | None = None,
    l1_h: float | None = None,
    l2_h: float | None = None,
    start: Literal["random", "nndsvd", "nndsvd-mean", "nndsvd-random"] | None = None,
    scaling: Literal["unit-sum", "none"] | None = None,
    stop: Literal["connectivity", "objective", "never"] | None = None,
    max_iterations: int | None = None,
    stable_checks: int | None = None,
    tolerance: float | None = None,
    write_gct: bool | None = None,
    write_h5ad: bool | None = None,
    split: Literal["auto", "runs", "blocks"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    prepare: Literal["auto", "none"] | None = None,
    input: Literal["linear", "log2", "counts", "shares", "z-scores", "ct"] | None = None,
    batch_column: str | Sequence[str] | None = None,
    drop_genes: File | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Sample Classification.

    `bionmf run sample-classification --help` explains the options.
    """
    options = dict(locals())
    return run("sample-classification", **options.pop("common"), **options)


def standard_nmf(
    matrix: Matrix,
    *,
    rank: int | Sequence[int] | None = None,
    rank_min: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    transpose: bool | None = None,
    cpm: bool | None = None,
    log2: bool | None = None,
    top_genes: int | None = None,
    overdispersed_genes: int | None = None,
    normalise: Literal[
        "none",
        "centre",
        "centre-rows",
        "centre-columns",
        "centre-rows-columns",
        "standardise-rows",
        "standardise-columns",
        "scale-columns-normalise-rows",
    ]
    | None = None,
    make_positive: Literal["none", "subtract-min", "exponentiate", "fold-rows", "fold-columns"]
    | None = None,
    algorithm: Literal["kl", "kl-1999", "nsnmf", "frobenius", "hals", "als", "projected-gradient"]
    | None = None,
    acceleration: bool | None = None,
    smoothing: float | None = None,
    l1_w: float | None = None,
    l2_w: float | None = None,
    l1_h: float | None = None,
    l2_h: float | None = None,
    start: Literal["random", "nndsvd", "nndsvd-mean", "nndsvd-random", "supplied"] | None = None,
    start_w: File | None = None,
    start_h: File | None = None,
    scaling: Literal["unit-sum", "none"] | None = None,
    stop: Literal["connectivity", "objective", "never"] | None = None,
    max_iterations: int | None = None,
    stable_checks: int | None = None,
    tolerance: float | None = None,
    write_gct: bool | None = None,
    write_h5ad: bool | None = None,
    split: Literal["auto", "runs", "blocks"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    keep: Literal["best", "all", "combined"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Standard NMF.

    `bionmf run standard-nmf --help` explains the options.
    """
    options = dict(locals())
    return run("standard-nmf", **options.pop("common"), **options)


def biclustering(
    matrix: Matrix,
    *,
    rank: int | Sequence[int] | None = None,
    rank_min: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    transpose: bool | None = None,
    cpm: bool | None = None,
    log2: bool | None = None,
    top_genes: int | None = None,
    overdispersed_genes: int | None = None,
    normalise: Literal[
        "none",
        "centre",
        "centre-rows",
        "centre-columns",
        "centre-rows-columns",
        "standardise-rows",
        "standardise-columns",
        "scale-columns-normalise-rows",
    ]
    | None = None,
    make_positive: Literal["none", "subtract-min", "exponentiate"] | None = None,
    algorithm: Literal["kl", "kl-1999", "nsnmf", "frobenius", "hals", "als", "projected-gradient"]
    | None = None,
    acceleration: bool | None = None,
    smoothing: float | None = None,
    start: Literal["random", "nndsvd", "nndsvd-mean", "nndsvd-random", "supplied"] | None = None,
    start_w: File | None = None,
    start_h: File | None = None,
    stop: Literal["connectivity", "objective", "never"] | None = None,
    max_iterations: int | None = None,
    stable_checks: int | None = None,
    tolerance: float | None = None,
    write_gct: bool | None = None,
    write_h5ad: bool | None = None,
    split: Literal["auto", "runs", "blocks"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    gene_rule: Literal["markers", "leading"] | None = None,
    sample_rule: Literal["raised", "leading"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Biclustering.

    `bionmf run biclustering --help` explains the options.
    """
    options = dict(locals())
    return run("biclustering", **options.pop("common"), **options)


def projection(
    matrix: Matrix,
    *,
    basis: Result | PathLike | None = None,
    basis_rank: int | None = None,
    platform: Literal["auto", "same", "other"] | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    batch_column: str | Sequence[str] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Projection.

    `bionmf run projection --help` explains the options.
    """
    options = dict(locals())
    return run("projection", **options.pop("common"), **options)


def consensus_nmf(
    matrix: Matrix,
    *,
    sources: Matrix | Sequence[Matrix] | None = None,
    rank: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    prepare: Literal["auto", "none"] | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Consensus NMF.

    `bionmf run consensus-nmf --help` explains the options.
    """
    options = dict(locals())
    return run("consensus-nmf", **options.pop("common"), **options)


def two_sided_test(
    matrix: Matrix,
    *,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    block_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    replicate_column: str | Sequence[str] | None = None,
    input: Literal["linear", "log2", "counts"] | None = None,
    control: str | Sequence[str] | None = None,
    alpha: float | None = None,
    procedure: Literal["permutation", "holm", "bh", "sequential", "fisher", "cluster-bh"]
    | None = None,
    moderate: bool | None = None,
    eta: float | None = None,
    permutations: int | None = None,
    ordering: Literal["cnmf", "nmf", "svd", "ss"] | None = None,
    rank: int | None = None,
    scale: Literal["none", "unit"] | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Two-sided Test.

    `bionmf run two-sided-test --help` explains the options.
    """
    options = dict(locals())
    return run("two-sided-test", **options.pop("common"), **options)


def psmf(
    matrix: Matrix,
    *,
    factors: int | None = None,
    max_factors_per_gene: int | None = None,
    method: Literal["psmf", "smf"] | None = None,
    log2: bool | None = None,
    centre: bool | None = None,
    init: Literal["kmeans", "random"] | None = None,
    prior: str | Sequence[str] | None = None,
    restarts: int | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Probabilistic Sparse Matrix Factorisation.

    `bionmf run psmf --help` explains the options.
    """
    options = dict(locals())
    return run("psmf", **options.pop("common"), **options)


def xmotif(
    matrix: Matrix,
    *,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    number_iterations: int | None = None,
    leave_one_out: bool | None = None,
    predict: Matrix | Sequence[Matrix] | None = None,
    input: Literal["linear", "log2", "counts"] | None = None,
    discriminant_selection: Literal["class-weighted", "class", "neighbours", "all"] | None = None,
    discriminant_size: int | None = None,
    p_value_method: Literal["rank", "ttest"] | None = None,
    p_value_threshold: float | None = None,
    gene_selection: Literal["max", "stouffer", "stouffers"] | None = None,
    sample_expansion: Literal[
        "none",
        "gene-range",
        "gene-range-class",
        "search",
        "search-class",
        "search-only-add",
        "search-only-add-class",
    ]
    | None = None,
    min_genes: int | None = None,
    min_samples: int | None = None,
    motifs: File | None = None,
    gene_info: File | None = None,
    gene_url: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs xMotif.

    `bionmf run xmotif --help` explains the options.
    """
    options = dict(locals())
    return run("xmotif", **options.pop("common"), **options)


def enrichment(
    matrix: Matrix,
    *,
    clusters: File | None = None,
    cluster_column: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Enrichment.

    `bionmf run enrichment --help` explains the options.
    """
    options = dict(locals())
    return run("enrichment", **options.pop("common"), **options)


def gfa(
    matrix: Matrix,
    *,
    view: Matrix | Sequence[Matrix] | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    time_column: str | Sequence[str] | None = None,
    event_column: str | Sequence[str] | None = None,
    covariates: str | Sequence[str] | None = None,
    prepare: Literal["auto", "none"] | None = None,
    input: Literal["linear", "log2", "counts"] | None = None,
    top_genes: int | None = None,
    normalisation: Literal["auto", "scaleOverall", "scaleSources", "scaleFeatures", "center"]
    | None = None,
    sparsity: Literal["group", "element", "shared"] | None = None,
    scores: Literal["dense", "sparse"] | None = None,
    chains: int | None = None,
    sweeps: int | None = None,
    basis: Result | PathLike | None = None,
    feature_view: Matrix | Sequence[Matrix] | None = None,
    batch_views: str | Sequence[str] | None = None,
    components: int | None = None,
    burn_in: int | None = None,
    draws: int | None = None,
    interval: float | None = None,
    guided_burn_in: bool | None = None,
    informative_noise: bool | None = None,
    noise_share: float | None = None,
    noise_confidence: float | None = None,
    tau_per: Literal["auto", "view", "feature"] | None = None,
    alpha_per: Literal["view", "all", "feature"] | None = None,
    beta_per: Literal["all", "sample"] | None = None,
    tau_shape: float | None = None,
    tau_rate: float | None = None,
    alpha_shape: float | None = None,
    alpha_rate: float | None = None,
    beta_shape: float | None = None,
    beta_rate: float | None = None,
    loadings_on: float | None = None,
    loadings_off: float | None = None,
    scores_on: float | None = None,
    scores_off: float | None = None,
    convergence_check: bool | None = None,
    robust_correlation: float | None = None,
    robust_share: float | None = None,
    robust_effects: bool | None = None,
    effects: int | None = None,
    effect_samples: int | None = None,
    effect_features: int | None = None,
    figure_order: Literal["clustered", "input"] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Group Factor Analysis.

    `bionmf run gfa --help` explains the options.
    """
    options = dict(locals())
    return run("gfa", **options.pop("common"), **options)


def gene_programs(
    matrix: Matrix,
    *,
    rank: int | Sequence[int] | None = None,
    rank_min: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    batch_column: str | Sequence[str] | None = None,
    gene_sets: File | None = None,
    ontology: File | None = None,
    gene_aliases: File | None = None,
    min_term_size: int | None = None,
    max_term_size: int | None = None,
    correction: Literal["bh", "bonferroni"] | None = None,
    enrichment_alpha: float | None = None,
    exclude_evidence: str | Sequence[str] | None = None,
    list_terms: Literal["overlapping", "enriched", "all"] | None = None,
    overdispersed_genes: int | None = None,
    keep_genes: File | None = None,
    drop_genes: File | None = None,
    min_counts_per_cell: int | None = None,
    min_genes_per_cell: int | None = None,
    max_mitochondrial: float | None = None,
    min_cells_per_gene: int | None = None,
    program_genes: int | None = None,
    fractional_counts: bool | None = None,
    write_h5ad: bool | None = None,
    condition_column: str | Sequence[str] | None = None,
    replicate_column: str | Sequence[str] | None = None,
    control: str | Sequence[str] | None = None,
    further_samples: Matrix | Sequence[Matrix] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Gene Programs.

    `bionmf run gene-programs --help` explains the options.
    """
    options = dict(locals())
    return run("gene-programs", **options.pop("common"), **options)


def signatures(
    matrix: Matrix,
    *,
    rank: int | Sequence[int] | None = None,
    rank_min: int | None = None,
    rank_max: int | None = None,
    runs: int | None = None,
    max_iterations: int | None = None,
    tolerance: float | None = None,
    catalogue: File | None = None,
    always_allowed: str | Sequence[str] | None = None,
    exomes: Literal["auto", "all", "none"] | None = None,
    opportunities: File | None = None,
    penalty: float | None = None,
    bootstraps: int | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    mutation_cap: int | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Mutational Signatures.

    `bionmf run signatures --help` explains the options.
    """
    options = dict(locals())
    return run("signatures", **options.pop("common"), **options)


def signature_assignment(
    matrix: Matrix,
    *,
    catalogue: File | None = None,
    always_allowed: str | Sequence[str] | None = None,
    exomes: Literal["auto", "all", "none"] | None = None,
    opportunities: File | None = None,
    penalty: float | None = None,
    bootstraps: int | None = None,
    classes: File | None = None,
    class_column: str | Sequence[str] | None = None,
    cls_labels: Literal["index", "order"] | None = None,
    instruction_set: Literal["auto", "avx512", "avx2", "neon", "scalar"] | None = None,
    seed: int | None = None,
    **common: Unpack[Common],
) -> Result:
    """Runs Signature Assignment.

    `bionmf run signature-assignment --help` explains the options.
    """
    options = dict(locals())
    return run("signature-assignment", **options.pop("common"), **options)
