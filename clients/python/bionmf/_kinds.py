"""The options that take data. It is generated: REGENERATE=1 cargo test generated"""

FILE_OPTIONS = {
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
    "start-w",
}
MATRIX_OPTIONS = {"feature-view", "further-samples", "predict", "sources", "view"}
