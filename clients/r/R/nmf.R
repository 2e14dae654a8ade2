# The calls of the NMF package, on Standard NMF and on Sample Classification.

algorithms <- c(
  brunet = "kl", lee = "frobenius", nsnmf = "nsnmf", "snmf/r" = "als", "snmf/l" = "als"
)

nmf <- function(x, rank, method = "brunet", nrun = if (length(rank) > 1) 30 else 1, seed = NULL,
                ..., theta = NULL, beta = 0.01, maxIter = NULL, .options = NULL) {
  method <- tolower(method)
  options <- list(
    rank = min(rank):max(rank), runs = nrun, smoothing = theta, max_iterations = maxIter,
    algorithm = if (method %in% names(algorithms)) algorithms[[method]] else method,
    prepare = if (nrun > 1) "none",
    start = if (is.character(seed)) seed,
    # Drawing it here lets set.seed() decide the result.
    seed = if (is.numeric(seed)) seed else sample.int(.Machine$integer.max, 1)
  )
  if (startsWith(method, "snmf/")) {
    values <- values_of(x, list(...))
    options <- c(options, sparse_penalties(values, mean(rank), beta, method == "snmf/r"))
  }
  analysis <- if (nrun > 1) "sample-classification" else "standard-nmf"
  result <- do.call(bionmf_run, c(list(analysis, x), options, list(...)))
  fits <- stats::setNames(lapply(rank, fit_at, result), rank)
  if (length(rank) == 1) {
    return(fits[[1]])
  }
  measures <- bionmf_table(result, "ranks")
  survey <- list(fit = fits, measures = measures[measures$rank %in% rank, ])
  structure(c(survey, result), class = c("bionmf_survey", class(result)))
}

# Kim and Park (2007) add eta^2 |W|^2 and beta times the square of each sample's sum in H, with eta
# the highest value. An L1 penalty with the slope of that square at a typical sum stands in for it.
sparse_penalties <- function(x, rank, beta, is_on_h) {
  shape <- if (is_on_h) dim(x) else rev(dim(x))
  eta <- max(x, na.rm = TRUE)
  typical_norm <- sqrt(sum(x^2, na.rm = TRUE) / shape[2])
  typical_sum <- sqrt(eta * typical_norm) * (rank / (beta * shape[2]))^0.25
  penalties <- list(eta^2 / shape[2], beta * typical_sum / shape[1])
  stats::setNames(penalties, if (is_on_h) c("l2_w", "l1_h") else c("l2_h", "l1_w"))
}

fit_at <- function(rank, result) {
  table <- function(name) {
    name <- sprintf("k%d/%s", rank, name)
    if (name %in% result$tables) bionmf_table(result, name)
  }
  matrix <- function(name) {
    found <- table(name)
    if (!is.null(found)) `rownames<-`(as.matrix(found[-1]), found[[1]])
  }
  fit <- list(
    w = matrix("w"), h = matrix("h"), consensus = matrix("consensus"),
    consensus_order = table("consensus-order"), clusters = table("clusters"),
    markers = table("markers"), top_genes = table("top-genes")
  )
  structure(c(fit, result), class = c("bionmf_fit", class(result)))
}

basis <- function(object, ...) UseMethod("basis")
consensus <- function(object, ...) UseMethod("consensus")
consensusmap <- function(object, ...) UseMethod("consensusmap")
extractFeatures <- function(object, ...) UseMethod("extractFeatures")

basis.bionmf_fit <- function(object, ...) object$w
coef.bionmf_fit <- function(object, ...) object$h

fitted.bionmf_fit <- function(object, ...) {
  options <- object$summary$options
  theta <- if (options$algorithm == "nsnmf") options$smoothing else 0
  rank <- ncol(object$w)
  object$w %*% (diag(1 - theta, rank) + theta / rank) %*% object$h
}

residuals.bionmf_fit <- function(object, ...) {
  is_own <- function(entry) entry$rank == ncol(object$w)
  Find(is_own, object$summary$ranks)$objective
}

plot.bionmf_survey <- function(x, what = "cophenetic", ...) {
  what <- match.arg(what, names(x$measures))
  graphics::plot(x$measures$rank, x$measures[[what]], type = "b", xlab = "Rank", ylab = what, ...)
}

predict.bionmf_fit <- function(object, what = "columns", ...) {
  chkDots(...)
  what <- match.arg(what, c("columns", "samples", "consensus", "rows", "features"))
  if (what %in% c("rows", "features")) {
    return(stats::setNames(factor(max.col(object$w, "first")), rownames(object$w)))
  }
  if (what == "consensus") {
    consensus(object)
  }
  column <- if (what == "consensus") "consensusCluster" else "cluster"
  stats::setNames(factor(object$clusters[[column]]), object$clusters$sample)
}

extractFeatures.bionmf_fit <- function(object, method = "kim", ...) {
  chkDots(...)
  listed <- if (is.numeric(method)) object$top_genes else object$markers
  most <- max(0, listed$order)
  if (!identical(method, "kim") && !isTRUE(method %in% seq_len(most))) {
    stop("method must be \"kim\" for the markers, or a number of leading genes up to ", most)
  }
  lapply(seq_len(ncol(object$w)), function(factor) {
    markers <- listed[listed$factor == factor, ]
    # Genes may share a name, so the weight tells them apart.
    genes <- paste(rownames(object$w), object$w[, factor])
    rows <- match(make.unique(paste(markers$gene, markers$weight)), make.unique(genes))
    if (is.numeric(method)) utils::head(rows, method) else rows
  })
}

consensus.bionmf_fit <- function(object, ...) {
  if (is.null(object[["consensus"]])) {
    stop("a consensus takes several runs from random starts; set nrun")
  }
  object[["consensus"]]
}

consensusmap.bionmf_fit <- function(object, main = paste("Rank", ncol(object$w)), ...) {
  shares <- consensus(object)
  # Samples may share a name, so their clusters come before their places in the dendrogram.
  places <- match(rownames(shares), object$consensus_order$sample)
  order <- order(object$clusters$consensusCluster, places)
  colours <- grDevices::hcl.colors(50, "Blues", rev = TRUE)
  stats::heatmap(
    shares[rev(order), order],
    Rowv = NA, Colv = NA, scale = "none", col = colours, zlim = 0:1, main = main
  )
  invisible(shares)
}

consensusmap.bionmf_survey <- function(object, ...) {
  invisible(lapply(object$fit, consensusmap, ...))
}
