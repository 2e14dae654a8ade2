#!/usr/bin/env cwl-runner
cwlVersion: v1.2
class: CommandLineTool
doc: Runs any analysis of bioNMF, here or on a server.
baseCommand: [bionmf, run]
arguments: [{position: 4, prefix: --out, valueFrom: $(inputs.out)}]
requirements:
  NetworkAccess: {networkAccess: true}

inputs:
  analysis: {type: string, inputBinding: {position: 1}, doc: Such as standard-nmf.}
  # cwltool makes no flag for an input of two types, so a folder has its own.
  matrix: {type: "File?", inputBinding: {position: 2}}
  matrix_folder: {type: "Directory?", inputBinding: {position: 2}, doc: In place of matrix.}
  # Inputs at one position go in the order of their names, so these need a later one.
  further_matrices: {type: "File[]?", inputBinding: {position: 3}, doc: Sources or views.}
  out: {type: string, default: results, doc: The name of the result folder.}
  options: {type: "string[]?", inputBinding: {position: 4}, doc: "Flags, such as --rank=3."}
  seed: {type: int, default: 1, inputBinding: {position: 4, prefix: --seed}}
  classes: {type: "File?", inputBinding: {position: 4, prefix: --classes}}
  clusters: {type: "File?", inputBinding: {position: 4, prefix: --clusters}}
  gene_sets: {type: "File?", inputBinding: {position: 4, prefix: --gene-sets}}
  catalogue: {type: "File?", inputBinding: {position: 4, prefix: --catalogue}}
  keep_genes: {type: "File?", inputBinding: {position: 4, prefix: --keep-genes}}
  drop_genes: {type: "File?", inputBinding: {position: 4, prefix: --drop-genes}}
  gene_aliases: {type: "File?", inputBinding: {position: 4, prefix: --gene-aliases}}
  ontology: {type: "File?", inputBinding: {position: 4, prefix: --ontology}}
  motifs: {type: "File?", inputBinding: {position: 4, prefix: --motifs}}
  gene_info: {type: "File?", inputBinding: {position: 4, prefix: --gene-info}}
  opportunities: {type: "File?", inputBinding: {position: 4, prefix: --opportunities}}
  genome: {type: "File?", inputBinding: {position: 4, prefix: --genome}}
  start_w: {type: "File?", inputBinding: {position: 4, prefix: --start-w}}
  start_h: {type: "File?", inputBinding: {position: 4, prefix: --start-h}}
  basis: {type: "Directory?", inputBinding: {position: 4, prefix: --basis}}
  server: {type: "string?", inputBinding: {position: 4, prefix: --server}}

outputs:
  results: {type: Directory, outputBinding: {glob: $(inputs.out)}}
