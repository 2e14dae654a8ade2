\name{bionmf_run}
\alias{bionmf_run}
\alias{bionmf_load}
\alias{bionmf_table}
\title{Run any analysis of bioNMF}
\description{
  \code{bionmf_run} runs an analysis with the program \code{bionmf}, which must be on the path or be
  named in the environment variable \code{BIONMF_PROGRAM}. \code{bionmf_load} reads the result
  folder of an earlier job, and \code{bionmf_table} gives one of its tables.
}
\usage{
bionmf_run(analysis, x, ..., out = tempfile("bionmf-"))
bionmf_load(folder)
bionmf_table(result, name = result$summary$mainTable)
}
\arguments{
  \item{analysis}{Its name, such as \code{"sample-classification"}.}
  \item{x}{A matrix, a \code{dgCMatrix}, a data frame, a \code{SummarizedExperiment} or a file's
    path. Genes are the rows.}
  \item{\dots}{The flags of \code{bionmf run}, with underscores: \code{rank_max = 4}. One that names
    a file also takes the data itself, and \code{basis} takes an earlier result. \code{rank} may be a
    range. With \code{server}, the job is done at that address. Of a \code{SummarizedExperiment},
    \code{assay} picks the values, and \code{classes} may name a column of its \code{colData}.}
  \item{out, folder}{The folder of the result's files. By default it lasts as long as R runs.}
  \item{result}{What \code{bionmf_run} or \code{bionmf_load} gave.}
  \item{name}{One of \code{result$tables}; by default the main one.}
}
\value{
  A result is a list with \code{answer}, \code{verdict}, \code{recommended_rank},
  \code{supported_ranks}, \code{warnings}, \code{tables}, \code{summary} and \code{folder}. A table
  is a data frame. Input that you can mend gives an error of class \code{bionmf_refusal}.
}
\examples{
if (nzchar(Sys.which("bionmf"))) {
  counts <- matrix(rpois(1200, rep(c(20, 80, 80, 20), each = 50)), 100)
  result <- bionmf_run("sample-classification", counts, rank = 2:3, seed = 1)
  head(bionmf_table(result))
}
}
