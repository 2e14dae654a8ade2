# limma-voom on paired counts: Rscript voom.R COUNTS SHEET OUT. The sheet has `class` and `donor`.
suppressMessages(library(edgeR))
files <- commandArgs(trailingOnly = TRUE)
counts <- DGEList(read.delim(files[1], row.names = 1))
design <- model.matrix(~ donor + class, read.delim(files[2]))
counts <- calcNormFactors(counts[filterByExpr(counts, design), , keep.lib.sizes = FALSE])
p <- eBayes(lmFit(voom(counts, design), design))$p.value[, ncol(design)]
adjusted <- data.frame(BH = p.adjust(p, "BH"), holm = p.adjust(p, "holm"))
write.table(adjusted, files[3], sep = "\t", col.names = NA)
