# Writes golub.tsv and golub-classes.tsv beside this script, from `esGolub` in the R package NMF.
# Run it from the examples folder: Rscript export-golub.R
suppressMessages({
  library(Biobase)
  data(esGolub, package = "NMF")
})
save_table <- function(table, file) {
  write.table(table, file, sep = "\t", quote = FALSE, row.names = FALSE)
}

values <- exprs(esGolub)
save_table(data.frame(gene = rownames(values), values, check.names = FALSE), "golub.tsv")

samples <- pData(esGolub)
class <- ifelse(samples$ALL.AML == "AML", "AML", paste0("ALL-", substr(samples$Cell, 1, 1)))
save_table(data.frame(sample = colnames(values), class), "golub-classes.tsv")
