# Fits the matrix file at the rank given with RcppML, on one thread and to its default tolerance.
# Prints its best seconds and its relative error.
suppressMessages({
  library(Matrix)
  library(RcppML)
})
arguments <- commandArgs(TRUE)
values <- if (endsWith(arguments[1], ".mtx")) {
  as(readMM(arguments[1]), "CsparseMatrix")
} else {
  as.matrix(read.delim(arguments[1], row.names = 1))
}
setRcppMLthreads(1)
seconds <- Inf
for (round in 1:2) {
  time <- system.time(fit <- nmf(values, as.integer(arguments[2]), seed = 1, verbose = FALSE))
  seconds <- min(seconds, time[["elapsed"]])
}
w <- fit$w %*% diag(fit$d)
squares <- sum(values^2)
products <- sum(w * as.matrix(values %*% t(fit$h)))
left <- squares - 2 * products + sum(crossprod(w) * tcrossprod(fit$h))
cat(seconds, sprintf("%.9f", sqrt(left / squares)), "\n")
