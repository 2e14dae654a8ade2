# The default classification job in R's NMF package, on one thread. Prints its seconds.
suppressMessages(library(NMF))
values <- as.matrix(read.delim(commandArgs(TRUE)[1], row.names = 1))
# -p is one process; the consensus matrix is part of each result.
fit <- function(rank) cophcor(nmf(values, rank, "brunet", nrun = 30, seed = 1, .options = "-p"))
cat(system.time(lapply(2:5, fit))[["elapsed"]], "\n")
