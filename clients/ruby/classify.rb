#!/usr/bin/env ruby
# frozen_string_literal: true

# Classifies the samples of a matrix on a bioNMF server, through bionmf_client.rb beside it.
#
#   classify.rb MATRIX OUT_DIR [option=value ...]
#
# Options are those of Sample Classification, such as rankMax=4. An option for reading the matrix
# starts with "read.", such as read.decimal=comma. BIONMF_URL names the server, and
# BIONMF_TOKEN holds your token if it needs one.
# The exit status is 0 when done, 2 when the input was refused, and 1 otherwise.

require_relative 'bionmf_client'

BioNMF.command do |matrix, out, *settings|
  raise BioNMF::Refusal, 'usage: classify.rb MATRIX OUT_DIR [option=value ...]' if out.to_s.empty?

  BioNMF.check_unused(out)
  server = BioNMF::Client.new
  job = server.launch('sample-classification', matrix, BioNMF.pairs(settings))
  warn "job #{job}"
  results = server.fetch(job, out)
  puts [results['answer'], results['reason']].compact

  rank = Array(results['rank']).find { |tried| tried['rank'] == results['recommendedRank'] }
  next unless rank

  samples = Array(rank['sample'])
  too_many = "The samples are too many to list; see k#{rank['rank']}/clusters.tsv."
  puts samples.empty? ? too_many : "sample\tclass"
  samples.each { |one| puts "#{one['name']}\t#{one['cluster'] || 'unassigned'}" }
end
