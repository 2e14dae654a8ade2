# Saves R's objects as files that the program reads.

# Gives the path of a file that holds the data. A single string is a path already.
save_data <- function(data, path) {
  if (inherits(data, "bionmf_result")) {
    return(save_basis(data, path))
  }
  data <- values_of(data)
  if (is.character(data) && length(data) == 1) {
    return(path.expand(data))
  }
  if (is.data.frame(data)) {
    save_table(data, path)
  } else if (!is.null(dim(data))) {
    save_array(data, path)
  } else if (basename(path) == "clusters" && is.list(data)) {
    save_table(stats::setNames(utils::stack(data), c("gene", "cluster")), path)
  } else if (is.list(data)) {
    line <- function(name, genes) paste(c(name, name, genes), collapse = "\t")
    writeLines(enc2utf8(unlist(Map(line, names(data), data))), path, useBytes = TRUE)
  } else if (basename(path) == "clusters") {
    save_table(data.frame(gene = names(data), cluster = data), path)
  } else {
    writeLines(enc2utf8(as.character(data)), path, useBytes = TRUE)
  }
  path
}

# Takes the values out of a container of Bioconductor's. Its assays are what a file has as layers.
values_of <- function(data, options = list()) {
  if (methods::is(data, "SummarizedExperiment")) {
    chosen <- c(options[["assay"]], options[["layer"]], list(1))
    return(SummarizedExperiment::assay(data, chosen[[1]]))
  }
  if (methods::is(data, "ExpressionSet")) Biobase::exprs(data) else data
}

save_basis <- function(result, folder) {
  for (name in grep("[.]json$", names(result$files), value = TRUE)) {
    dir.create(dirname(file.path(folder, name)), recursive = TRUE, showWarnings = FALSE)
    writeBin(result$files[[name]], file.path(folder, name))
  }
  folder
}

save_table <- function(table, path) {
  has_row_names <- .row_names_info(table) > 0
  utils::write.table(
    table, path,
    sep = "\t", qmethod = "double", fileEncoding = "UTF-8",
    row.names = has_row_names, col.names = if (has_row_names) NA else TRUE
  )
}

save_array <- function(x, path) {
  is_sparse <- methods::is(x, "dgCMatrix")
  header <- list(
    rows = nrow(x), columns = ncol(x), layout = if (is_sparse) "sparse-columns" else "dense"
  )
  header$genes <- if (!is.null(rownames(x))) I(ifelse(is.na(rownames(x)), "NA", rownames(x)))
  header$samples <- if (!is.null(colnames(x))) I(colnames(x))
  connection <- file(path, "wb")
  on.exit(close(connection))
  lines <- c("%%bionmf-array 1", jsonlite::toJSON(header, auto_unbox = TRUE))
  writeLines(enc2utf8(lines), connection, useBytes = TRUE)
  put <- function(values, to = connection) writeBin(values, to, size = 4, endian = "little")
  if (!is_sparse) {
    return(put(as.double(t(as.matrix(x)))))
  }
  put(diff(x@p))
  bytes <- function(values) matrix(put(values, raw()), nrow = 4)
  writeBin(as.vector(rbind(bytes(x@i), bytes(x@x))), connection)
}
