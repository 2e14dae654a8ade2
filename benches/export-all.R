# Writes the acute lymphoblastic leukaemia data of Debian's r-bioc-all to the file named.
suppressMessages(library(Biobase))
data(ALL, package = "ALL")
write.table(exprs(ALL), commandArgs(TRUE)[1], sep = "\t", quote = FALSE)
