# The survey of golub-job.R, by bioNMF's R package. Prints its seconds.
library(bionmf, lib.loc = commandArgs(TRUE)[2])
values <- as.matrix(read.delim(commandArgs(TRUE)[1], row.names = 1))
cat(system.time(nmf(values, 2:5, "brunet", nrun = 30, seed = 1, threads = 1))[["elapsed"]], "\n")
