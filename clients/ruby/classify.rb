#!/usr/bin/env ruby
# frozen_string_literal: true

# Classifies the samples of a matrix on a bioNMF server, with soap4r and the server's WSDL.
#
#   classify.rb MATRIX OUT_DIR [option=value ...]
#
# Options are those of Sample Classification, such as rankMax=4. An option for reading the matrix
# starts with "read.", such as read.decimal=comma. BIONMF_URL names the server, and
# BIONMF_TOKEN holds your token if it needs one.
# The exit status is 0 when done, 2 when the input was refused, and 1 otherwise.

require 'fileutils'
require 'open-uri'
require 'soap/wsdlDriver'

# One job, from the upload to the saved files. Its types are in classify.rbs.
class Classification
  # Input that the user can mend.
  class Refusal < StandardError; end

  NAMESPACE = 'urn:bionmf:v1'
  PIECE_BYTES = 1 << 20

  def initialize(server, out)
    unused = !File.exist?(out) || Dir.empty?(out)
    raise Refusal, "#{out} is not empty; name a new folder" unless unused

    @out = out
    @soap = connect(server)
    send_token(ENV.fetch('BIONMF_TOKEN')) if ENV.key?('BIONMF_TOKEN')
  end

  def run(path, settings)
    reading, analysing = settings.partition { |setting| setting.start_with?('read.') }
    options = options_element('sampleClassification', analysing)
    matrix_id = upload(path, options_element('readOptions', reading))
    @job_id = call(:launchAnalysis, { matrixId: matrix_id, sampleClassification: options })['jobId']
    warn "job #{@job_id}"
    wait
    # If the job failed, this call's fault says why.
    results = call(:getResults, { jobId: @job_id })
    show(results)
    save_all(results)
  end

  private

  def connect(server)
    # soap4r warns of each part of the SOAP 1.2 binding, which it does not need.
    verbose = $VERBOSE
    $VERBOSE = nil
    SOAP::WSDLDriverFactory.new("#{server}/soap?wsdl").create_rpc_driver
  rescue StandardError => e
    raise "no usable reply from #{server} when asked for its WSDL (#{e.message[/.*/]})"
  ensure
    $VERBOSE = verbose
  end

  # soap4r's own basic_auth works only with the httpclient gem.
  def send_token(token)
    @soap.streamhandler.client.define_singleton_method(:post) do |url, body, header|
      super(url, body, header.merge('Authorization' => "Bearer #{token}"))
    end
  end

  def call(operation, fields)
    @soap.public_send(operation, fields)['result']
  rescue SOAP::FaultError => e
    raise e.faultcode.text.end_with?('Client') ? Refusal : RuntimeError, e.message
  rescue SOAP::HTTPStreamError => e
    # soap4r reads a fault only under status 500.
    raise unless e.message.start_with?('401')

    raise Refusal, 'this server needs a valid token; set BIONMF_TOKEN'
  end

  # From a Hash, soap4r would drop a misspelt option. An element reaches the server as it is.
  def options_element(name, settings)
    element = SOAP::SOAPElement.new(XSD::QName.new(NAMESPACE, name))
    settings.each do |setting|
      option, value = setting.match(/\A(?:read\.)?([a-zA-Z]\w*)=(\S.*)\z/m)&.captures
      raise Refusal, "#{setting} is not of the form option=value" unless option

      element.add(SOAP::SOAPElement.new(XSD::QName.new(NAMESPACE, option), value))
    end
    element
  end

  # The bytes go as they are: the server works out their format.
  def upload(path, read_options)
    raise Refusal, "cannot read #{path}" if !File.readable?(path) || File.directory?(path)

    fields = { name: File.basename(path), data: File.binread(path), readOptions: read_options }
    matrix = call(:uploadMatrix, fields)
    warn "read #{matrix['rows']} genes by #{matrix['columns']} samples"
    show_warnings(matrix)
    matrix['matrixId']
  end

  def wait
    shown = ''
    loop do
      status = call(:getStatus, { jobId: @job_id })
      break unless %w[queued running].include?(status['state'])

      line = "#{(100 * status['progress'].to_f).to_i.to_s.rjust(3)}% #{status['message']}"
      warn line unless line == shown
      shown = line
      sleep 1
    end
  end

  # reply['name'] is nil for an absent element, where reply.name would raise.
  def show(results)
    puts [results['answer'], results['reason']].compact
    show_warnings(results)
    rank = Array(results['rank']).find { |tried| tried['rank'] == results['recommendedRank'] }
    show_classes(rank['rank'], Array(rank['sample'])) if rank
  end

  def show_classes(rank, samples)
    return puts "The samples are too many to list; see k#{rank}/clusters.tsv." if samples.empty?

    puts "sample\tclass"
    samples.each { |sample| puts "#{sample['name']}\t#{sample['cluster'] || 'unassigned'}" }
  end

  # A repeated element arrives as nil, a bare item or an Array, by how many there are.
  def show_warnings(reply)
    Array(reply['warning']).each { |warning| warn "warning: #{warning}" }
  end

  def save_all(results)
    Array(results['file']).each { |file| save(file['name'], file['size'].to_i) }
    # A job with thousands of files lists only some of them.
    if results['unlistedFiles']
      URI.parse(results['zipUrl']).open { |zip| IO.copy_stream(zip, "#{@out}/results.zip") }
      warn 'Some files are only in results.zip'
    end
    warn "The results are in #{@out}"
  end

  def save(name, size)
    raise "refusing to write #{name} outside #{@out}" if name.match?(%r{\A/|\.\.|\\})

    path = File.join(@out, name)
    FileUtils.mkdir_p(File.dirname(path))
    File.open(path, 'wb') do |file|
      (0...size).step(PIECE_BYTES) do |offset|
        piece = call(:getFile, { jobId: @job_id, name: name, offset: offset, length: PIECE_BYTES })
        file.write(piece['data'].unpack1('m')) # soap4r leaves base64 undecoded.
      end
    end
  end
end

begin
  # Whatever the locale says, the server is to get UTF-8.
  matrix, out, *settings = ARGV.map { |argument| String.new(argument, encoding: 'UTF-8') }
  usage = 'usage: classify.rb MATRIX OUT_DIR [option=value ...]'
  raise Classification::Refusal, usage if matrix.nil? || out.nil? || out.empty?

  server = ENV.fetch('BIONMF_URL', 'http://127.0.0.1:8080').chomp('/')
  Classification.new(server, out).run(matrix, settings)
rescue StandardError => e
  warn "error: #{e.message}"
  exit e.is_a?(Classification::Refusal) ? 2 : 1
end
