# Turns R's objects into the files and flags of `bionmf run`.

bionmf_run <- function(analysis, x, ..., out = tempfile("bionmf-")) {
  if (sum(nzchar(...names())) < ...length()) {
    stop("each option needs its name, as in rank = 3")
  }
  options <- with_rank_range(Filter(Negate(is.null), list(...)))
  if (methods::is(x, "SummarizedExperiment")) {
    options <- with_column_data(options, x)
    x <- values_of(x, options)
    options[c("assay", "layer")] <- NULL
  }
  options[["classes"]] <- as_sheet(options[["classes"]], x)
  scratch <- tempfile("bionmf-")
  dir.create(scratch)
  on.exit(unlink(scratch, recursive = TRUE))

  flags <- unlist(Map(flags_of, names(options), options, scratch))
  matrix <- save_data(x, file.path(scratch, "matrix"))
  flags <- c(flags, "--json", paste0("--out=", path.expand(out)))
  call_program(c("run", analysis, flags, "--", matrix))
  result <- bionmf_load(out)
  for (text in result$warnings) {
    warning(warningCondition(text, class = "bionmf_warning"))
  }
  result
}

call_program <- function(arguments) {
  program <- Sys.which(Sys.getenv("BIONMF_PROGRAM", "bionmf"))
  if (!nzchar(program)) {
    stop("the bionmf program is not on the path; install it, or name it in BIONMF_PROGRAM")
  }
  streams <- c(tempfile(), tempfile())
  on.exit(unlink(streams))
  status <- system2(program, shQuote(arguments), stdout = streams[1], stderr = streams[2])
  if (status == 0) {
    return(invisible())
  }
  # A flag that it does not know is refused before --json counts.
  said <- paste(readLines(streams[2]), collapse = "\n")
  detail <- list(message = sub("\n\nUsage:.*", "", said))
  if (file.size(streams[1]) > 0) {
    detail <- jsonlite::read_json(streams[1])
  }
  classes <- c(if (status == 2) "bionmf_refusal", "bionmf_error")
  stop(errorCondition(detail$message, code = detail$code, option = detail$option, class = classes))
}

with_rank_range <- function(options) {
  ranks <- options[["rank"]]
  if (length(ranks) <= 1) {
    return(options)
  }
  if (any(diff(ranks) != 1)) {
    stop("rank must be one number, or a range with no gaps, such as 2:5")
  }
  options[["rank"]] <- NULL
  c(options, rank_min = min(ranks), rank_max = max(ranks))
}

# The experiment's colData is the sample sheet wherever an option names a column.
with_column_data <- function(options, experiment) {
  sheet <- as.data.frame(SummarizedExperiment::colData(experiment), optional = TRUE)
  classes <- options[["classes"]]
  if (is.character(classes) && length(classes) == 1 && classes %in% names(sheet)) {
    options[["class_column"]] <- classes
    classes <- NULL
  }
  if (is.null(classes) && any(grepl("_column$|^covariates$", names(options)))) {
    options[["classes"]] <- `rownames<-`(sheet, sample_names(experiment))
  }
  options
}

# A vector of classes goes by its names, or else by the order of the samples.
as_sheet <- function(classes, x) {
  if (is.data.frame(classes) || length(classes) <= 1) {
    return(classes)
  }
  samples <- if (is.null(names(classes))) sample_names(x) else names(classes)
  if (length(samples) != length(classes)) {
    stop("classes has ", length(classes), " entries for ", length(samples), " samples")
  }
  data.frame(sample = samples, class = as.character(classes))
}

sample_names <- function(x) {
  if (is.data.frame(x)) {
    x <- Filter(is.numeric, x)
  }
  if (is.null(colnames(x))) sprintf("column%d", seq_len(NCOL(x))) else colnames(x)
}

flags_of <- function(name, value, scratch) {
  flag <- gsub("_", "-", name)
  stem <- file.path(scratch, flag)
  if (flag == "overwrite") {
    return(if (value) "--overwrite")
  }
  if (flag %in% option_kinds$matrices) {
    all <- if (is.character(value) || identical(class(value), "list")) value else list(value)
    texts <- unlist(Map(save_data, all, paste0(stem, seq_along(all))))
  } else if (flag %in% option_kinds$files) {
    texts <- save_data(value, stem)
  } else {
    words <- if (is.numeric(value)) format(value, digits = 15, scientific = FALSE) else value
    texts <- paste(if (is.logical(value)) tolower(value) else words, collapse = ",")
  }
  paste0("--", flag, "=", texts)
}
