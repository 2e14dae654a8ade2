#!/usr/bin/env ruby
# frozen_string_literal: true

# Runs any analysis on a bioNMF server. It needs bionmf_client.rb beside it.
#
#   bionmf.rb run ANALYSIS MATRIX OUT_DIR [option=value ...]
#   bionmf.rb launch ANALYSIS MATRIX [option=value ...]
#   bionmf.rb fetch JOB OUT_DIR
#   bionmf.rb list
#   bionmf.rb cancel JOB
#   bionmf.rb delete JOB
#   bionmf.rb analyses [ANALYSIS]
#
# BIONMF_URL names the server, and BIONMF_TOKEN holds your token if it needs one. See
# docs/clients.md.

require_relative 'bionmf_client'

COLUMNS = %w[jobId state submitted ended analysis input label].freeze
USAGE = 'usage: bionmf.rb run ANALYSIS MATRIX OUT_DIR [option=value ...], or launch, fetch, ' \
        'list, cancel, delete or analyses'

BioNMF.command do |arguments|
  case arguments
  in ['run', analysis, matrix, out, *settings]
    BioNMF.check_unused(out)
    server = BioNMF::Client.new
    job = server.launch(analysis, matrix, BioNMF.pairs(settings))
    warn "job #{job}"
    puts server.fetch(job, out)['answer']
  in ['launch', analysis, matrix, *settings]
    puts BioNMF::Client.new.launch(analysis, matrix, BioNMF.pairs(settings))
  in ['fetch', job, out] then puts BioNMF::Client.new.fetch(job, out)['answer']
  in ['cancel', job] then puts BioNMF::Client.new.call(:cancelJob, { jobId: job })['state']
  in ['delete', job] then puts 'deleted' if BioNMF::Client.new.call(:deleteJob, { jobId: job })
  in ['list']
    rows = BioNMF::Client.new.jobs.map { |listed| COLUMNS.map { |column| listed[column] } }
    [COLUMNS, *rows].each { |row| puts row.join("\t") }
  in ['analyses', *names]
    all = BioNMF::Client.new.analyses
    options = all.find { |known| known['name'] == names[0] }&.[]('option')
    fields = options ? %w[name type help] : %w[name description]
    (options || all).each { |item| puts fields.map { |field| item[field] }.join("\t") }
  else raise BioNMF::Refusal, USAGE
  end
end
