# Reads a result folder. A result keeps the files' bytes, so that it can outlive the folder.

bionmf_load <- function(folder) {
  summary <- jsonlite::read_json(file.path(folder, "summary.json"))
  listing <- file.path(folder, "tables.json")
  result <- list(
    answer = summary$answer,
    verdict = summary$verdict,
    recommended_rank = summary$recommendedRank,
    supported_ranks = unlist(summary$supportedRanks),
    warnings = as.character(summary$warnings),
    tables = sub("[.]tsv$", "", list.files(folder, "[.]tsv$", recursive = TRUE)),
    summary = summary,
    folder = normalizePath(folder),
    files = read_files(folder),
    layouts = if (file.exists(listing)) jsonlite::read_json(listing)
  )
  structure(result, class = "bionmf_result")
}

# They go in an environment, which all the fits of a survey share, also when they are saved.
read_files <- function(folder) {
  names <- list.files(folder, "[.]tsv$|^model[.]json$|^summary[.]json$", recursive = TRUE)
  read <- function(path) readBin(path, raw(), file.size(path))
  list2env(stats::setNames(lapply(file.path(folder, names), read), names), parent = emptyenv())
}

bionmf_table <- function(result, name = result$summary$mainTable) {
  name <- sub("[.]tsv$", "", name)
  if (!isTRUE(name %in% result$tables)) {
    stop("there is no table ", name, "; there are ", toString(result$tables))
  }
  file <- paste0(name, ".tsv")
  table <- utils::read.delim(
    text = `Encoding<-`(rawToChar(result$files[[file]]), "UTF-8"),
    colClasses = "character", na.strings = character(), check.names = FALSE, encoding = "UTF-8"
  )
  runs <- result$layouts[[file]]$types
  types <- unlist(lapply(runs, function(run) rep(run[[1]], run[[2]])))
  if (is.null(types)) {
    types <- c("label", rep("unknown", ncol(table) - 1))
  }
  table <- table[!startsWith(table[[1]], "# accuracy"), , drop = FALSE]
  stats::setNames(list2DF(Map(typed, table, types)), unguarded(names(table)))
}

print.bionmf_result <- function(x, ...) {
  writeLines(strwrap(c(x$answer, paste("The report is", file.path(x$folder, "report.html")))))
  invisible(x)
}

typed <- function(cells, type) {
  if (type != "label") {
    cells[cells == "NA" | type == "integer" & cells == "unassigned"] <- NA
  }
  switch(type,
    integer = as.integer(cells),
    number = as.double(cells),
    boolean = as.logical(cells),
    unknown = utils::type.convert(cells, as.is = TRUE),
    unguarded(cells)
  )
}

# The files put an apostrophe before a label that a spreadsheet would take for a formula.
unguarded <- function(labels) {
  sub("^'([-=+@])", "\\1", labels)
}
