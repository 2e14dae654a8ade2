# Uses the R package as its page says, here and on a server: r_package.R REPOSITORY SERVER.

arguments <- commandArgs(trailingOnly = TRUE)
page <- paste(readLines(file.path(arguments[1], "docs/r.md")), collapse = "\n")
example <- sub("(?s).*?```r\n(.*?)```.*", "\\1", page, perl = TRUE)
pdf(NULL)
eval(parse(text = gsub("examples/", paste0(arguments[1], "/examples/"), example)))
stopifnot(identical(dim(basis(fit)), c(5000L, 3L)), identical(result$verdict, "clear"))
stopifnot(sum(apply(table(predict(fit), classes[colnames(golub), 1]), 1, max)) >= 36)
stopifnot(all(lengths(extractFeatures(fit)) > 0), length(predict(fit, "consensus")) == 38)

set.seed(1)
w <- matrix(rgamma(120, 0.5), 60)
x <- w %*% rbind(rep(c(30, 1), each = 6), rep(c(1, 30), each = 6)) + rpois(720, 1)
dimnames(x) <- list(c("007", "NA", "=x", "Zo\u00eb", paste0("g", 5:60)), paste0("s", 1:12))
kinds <- rep(c("a", "b"), each = 6)
for (method in c("brunet", "lee", "nsNMF", "snmf/r", "snmf/l")) {
  fit <- suppressWarnings(nmf(x, 2, method, seed = 1))
  stopifnot(identical(dimnames(fitted(fit)), dimnames(x)), cor(c(fitted(fit)), c(x)) > 0.8)
  stopifnot(sum(table(predict(fit), kinds) > 0) == 2)
}

dense <- nmf(x, 2, seed = 1)
sheet <- data.frame(kind = kinds, row.names = colnames(x))
experiment <- SummarizedExperiment::SummarizedExperiment(list(counts = x), colData = sheet)
for (other in list(Matrix::Matrix(x, sparse = TRUE), experiment)) {
  stopifnot(isTRUE(all.equal(basis(nmf(other, 2, seed = 1)), basis(dense), tolerance = 1e-4)))
}
stopifnot(identical(coef(nmf(x, 2, seed = 1, server = arguments[2])), coef(dense)))
stopifnot(identical(nmf(x, 2:3, nrun = 5)$measures$rank, 2:3))

quietly <- function(...) bionmf_table(suppressWarnings(bionmf_run(..., seed = 1)))
tested <- quietly("two-sided-test", experiment, classes = "kind")
stopifnot(identical(tested, quietly("two-sided-test", x, classes = kinds)))
stopifnot(is.logical(tested$significant), is.double(tested$p), any(tested$significant))
stopifnot(identical(quietly("projection", x, basis = dense)$cluster, dense$clusters$cluster))
sets <- list(first = rownames(x)[5:20], second = rownames(x)[21:40])
stopifnot(nrow(quietly("enrichment", x, clusters = sets, gene_sets = sets)) >= 2)
stopifnot(nrow(quietly("consensus-nmf", x[1:30, ], sources = x[31:60, ], rank = 2)) == 12)

# Names that repeat are told apart, and a result outlives its folder.
twice <- rbind(x * 0 + rowMeans(x), x)
markers <- unlist(extractFeatures(suppressWarnings(nmf(twice, 2, seed = 1))))
stopifnot(length(markers) > 0, all(markers > 60), lengths(extractFeatures(dense, 1)) == 1)
unlink(dense$folder, recursive = TRUE)
kept <- unserialize(serialize(dense, NULL))
stopifnot(identical(quietly("projection", x, basis = kept)$cluster, dense$clusters$cluster))
stopifnot(identical(bionmf_table(kept, "k2/w")$gene, rownames(x)), residuals(kept) > 0)
layered <- SummarizedExperiment::SummarizedExperiment(list(flat = x * 0 + 1, counts = x))
stopifnot(identical(coef(nmf(layered, 2, seed = 1, assay = "counts")), coef(dense)))
stopifnot(identical(coef(nmf(Biobase::ExpressionSet(x), 2, seed = 1, .options = "t")), coef(dense)))
survey <- nmf(x, c(2, 4), nrun = 5)
plot(survey)
stopifnot(identical(survey$measures$rank, c(2L, 4L)), is.logical(survey$measures$recommended))
stopifnot(inherits(try(bionmf_run("standard-nmf", x, 5), silent = TRUE), "try-error"))
refusal <- tryCatch(nmf(x, 30), bionmf_refusal = identity)
stopifnot(identical(refusal$option, "rank"))
cat("done\n")
