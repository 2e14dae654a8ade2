#!/usr/bin/env ruby
# frozen_string_literal: true

# Runs any analysis on a bioNMF server. It needs bionmf_client.rb beside it. See --help.

require_relative 'bionmf_client'

COLUMNS = %w[jobId state submitted ended analysis input label].freeze
HELP = <<~TEXT
  Runs any analysis on a bioNMF server: bionmf.rb COMMAND

    run ANALYSIS MATRIX OUT_DIR [option=value ...]  launches a job, and saves its results
    launch ANALYSIS MATRIX [option=value ...]       only prints the job's id
    status JOB                                      prints its state and its message
    fetch JOB OUT_DIR                               waits for it, and saves its results
    table JOB [NAME]                                prints a table, by default the main one
    list | cancel JOB | delete JOB                  lists your jobs, or ends one
    analyses [ANALYSIS]                             lists the analyses, or one's options

  BIONMF_URL names the server, and BIONMF_TOKEN holds your token if it needs one.
  Example: bionmf.rb run standard-nmf counts.tsv result rank=3
TEXT

# A spreadsheet would run text that begins as a formula does, so that gets an apostrophe.
def print_table(table)
  [table[:columns].map { |column| column['name'] }, *table[:rows]].each do |row|
    cells = row.map { |cell| cell.is_a?(String) ? cell.sub(/\A(?=[-=+@])/, "'") : cell }
    puts cells.map { |cell| cell.nil? ? 'NA' : cell }.join("\t")
  end
end

def print_analyses(all, name)
  options = all.find { |known| known['name'] == name }&.[]('option')
  fields = options ? %w[name type help] : %w[name description]
  (options || all).each { |item| puts fields.map { |field| item[field] }.join("\t") }
end

BioNMF.command do |arguments|
  next puts HELP unless (arguments & %w[-h --help]).empty?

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
  in ['analyses', *names] then print_analyses(BioNMF::Client.new.analyses, names[0])
  in ['table', job, *names] then print_table(BioNMF::Client.new.table(job, names[0]))
  in ['status', job]
    status = BioNMF::Client.new.call(:getStatus, { jobId: job })
    puts "#{status['state']}\t#{status['message']}"
  else raise BioNMF::Refusal, "these are the commands:\n#{HELP}"
  end
end
