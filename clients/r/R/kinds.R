# The options that take data. It is generated: REGENERATE=1 cargo test generated

option_kinds <- list(
  files = c(
    "basis",
    "catalogue",
    "classes",
    "clusters",
    "drop-genes",
    "gene-aliases",
    "gene-info",
    "gene-sets",
    "keep-genes",
    "motifs",
    "ontology",
    "opportunities",
    "start-h",
    "start-w"
  ),
  matrices = c(
    "feature-view",
    "further-samples",
    "predict",
    "sources",
    "view"
  )
)
