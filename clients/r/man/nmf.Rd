\name{nmf}
\alias{nmf}
\alias{basis}
\alias{consensus}
\alias{consensusmap}
\alias{extractFeatures}
\title{Non-negative matrix factorisation, as in the NMF package}
\description{
  Factorises the values as they are. A fit serves \code{basis}, \code{coef}, \code{fitted},
  \code{residuals}, \code{predict} and \code{extractFeatures}, and with several runs \code{consensus} and
  \code{consensusmap} too.
}
\usage{
nmf(x, rank, method = "brunet", nrun = if (length(rank) > 1) 30 else 1, seed = NULL,
    ..., theta = NULL, beta = 0.01, maxIter = NULL, .options = NULL)
basis(object, ...)
consensus(object, ...)
consensusmap(object, ...)
extractFeatures(object, ...)
}
\arguments{
  \item{x}{A matrix, a \code{dgCMatrix}, an \code{ExpressionSet} or a \code{SummarizedExperiment},
    with genes as rows.}
  \item{rank}{The number of factors, or a range of them to compare.}
  \item{method}{\code{"brunet"}, \code{"lee"}, \code{"nsNMF"}, \code{"snmf/r"}, \code{"snmf/l"}, or
    any algorithm of bioNMF, such as \code{"hals"}. The two sparse methods use an L1 penalty of about
    the published strength, so their factors are close to the NMF package's but not the same.}
  \item{nrun}{How many random starts to fit.}
  \item{seed}{A number, or \code{"nndsvd"}. By default it is drawn from R's random numbers.}
  \item{\dots}{Further options, as for \code{\link{bionmf_run}}.}
  \item{theta}{The smoothing of \code{"nsNMF"}.}
  \item{beta}{The sparseness of \code{"snmf/r"} and \code{"snmf/l"}.}
  \item{maxIter}{The most iterations of one run.}
  \item{.options}{Not used: the runs always share the cores.}
  \item{object}{A fit.}
}
\value{
  One rank gives a fit. A range gives a list whose \code{fit} has one for each rank, and whose
  \code{measures} compare them; \code{plot} draws one of those. Both are also results as \code{\link{bionmf_run}} gives them.
  \code{extractFeatures} gives the rows of \code{basis} that are each factor's marker genes, or with a
  number its leading genes, up to 50.
}
\examples{
if (nzchar(Sys.which("bionmf"))) {
  counts <- matrix(rpois(1200, rep(c(20, 80, 80, 20), each = 50)), 100)
  fit <- nmf(counts, 2, nrun = 10, seed = 1)
  predict(fit)
}
}
