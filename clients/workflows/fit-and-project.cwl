#!/usr/bin/env cwl-runner
cwlVersion: v1.2
class: Workflow
doc: Fits one matrix, and places the samples of another in that fit.

inputs:
  matrix: File
  new_samples: File
  options: {type: "string[]", default: [--rank=3]}
  server: {type: "string?", doc: The address of a server that is to do the work.}

steps:
  fit:
    run: bionmf.cwl
    in:
      analysis: {default: standard-nmf}
      matrix: matrix
      options: options
      server: server
      out: {default: fit}
    out: [results]
  project:
    run: bionmf.cwl
    in:
      analysis: {default: projection}
      matrix: new_samples
      basis: fit/results
      server: server
      out: {default: projection}
    out: [results]

outputs:
  fitted: {type: Directory, outputSource: fit/results}
  projected: {type: Directory, outputSource: project/results}
