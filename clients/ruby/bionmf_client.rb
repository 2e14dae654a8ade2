# frozen_string_literal: true

require 'digest'
require 'fileutils'
require 'find'
require 'json'
require 'net/http'
require 'securerandom'
require 'soap/wsdlDriver'

# A client of a bioNMF server, on soap4r and the server's WSDL. Its types are in bionmf_client.rbs.
#
#   server = BioNMF::Client.new # BIONMF_URL and BIONMF_TOKEN
#   job = server.launch('standard-nmf', 'golub.tsv', rank: 3)
#   puts server.fetch(job, 'results')['answer']
#
# In a reply, an absent element is nil, and a repeated one is nil, a bare item or an Array.
module BioNMF
  # Input that the user can mend.
  class Refusal < StandardError; end

  # Runs a program: the exit status is 0 when done, 2 when the input was refused, and 1 otherwise.
  def self.command
    # Whatever the locale says, the server is to get UTF-8.
    yield(ARGV.map { |argument| String.new(argument, encoding: 'UTF-8') })
  rescue StandardError => e
    warn "error: #{e.message}"
    exit e.is_a?(Refusal) ? 2 : 1
  end

  # The names and values of arguments such as rank=3.
  def self.pairs(settings)
    settings.map do |setting|
      setting.match(/\A((?:read\.)?[a-zA-Z]\w*)=(\S.*)\z/m)&.captures or
        raise Refusal, "#{setting} is not of the form option=value"
    end
  end

  def self.check_unused(out)
    return if !File.exist?(out) || Find.find(out).all? { |path| File.directory?(path) }

    raise Refusal, "#{out} is not empty; name a new folder"
  end

  # Finds the model in a rank's folder, or in a whole result: by default the recommended one.
  def self.model_in(path, rank)
    return path unless File.directory?(path)

    folders = ['.', *(rank ? ["k#{rank.to_i}"] : %w[recommended k*])]
    models = folders.map { |folder| Dir.glob("#{folder}/model.json", base: path) }.find(&:one?)
    return File.join(path, models[0]) if models

    raise Refusal, "#{path} has no model of a recommended rank; set basisRank to one of its ranks"
  end

  # The operations over SOAP, and files by the plain routes, so that they are streamed.
  class Connection
    # In seconds, for a server that is restarting.
    PATIENCE = 600

    def initialize(url, token)
      @url = url.chomp('/')
      token = own_key if token.empty?
      @headers = token ? { 'Authorization' => "Bearer #{token}" } : {}
      @soap = driver
      headers = @headers
      # soap4r's own basic_auth works only with the httpclient gem.
      @soap.streamhandler.client.define_singleton_method(:post) do |address, body, header|
        super(address, body, header.merge(headers))
      end
    end

    def call(operation, fields, deadline = Time.now + PATIENCE)
      @soap.public_send(operation, fields)['result']
    rescue SOAP::FaultError => e
      raise e.faultcode.text.end_with?('Client') ? Refusal : RuntimeError, e.message
    rescue SOAP::HTTPStreamError, SystemCallError, IOError => e
      # soap4r reads a fault only under status 500.
      raise Refusal, 'this server needs a valid token; set BIONMF_TOKEN' if e.message[/\A401/]
      raise if Time.now > deadline || e.message[/\A4(?!29)/]

      sleep 1
      retry
    end

    def upload(kind, path, reading)
      raise Refusal, "cannot read #{path}" unless File.file?(path) && File.readable?(path)

      query = URI.encode_www_form([['name', File.basename(path)], *reading])
      response = File.open(path, 'rb') { |file| post("/api/v1/#{kind}?#{query}", file) }
      reply = JSON.parse(response.body)
      return reply if response.is_a?(Net::HTTPSuccess)

      raise reply['code'] == 'internal' ? RuntimeError : Refusal, reply['message']
    end

    def download(address, path)
      FileUtils.mkdir_p(File.dirname(path))
      request = Net::HTTP::Get.new(URI(@url + address), @headers)
      send_request(request) do |response|
        response.value
        File.open(path, 'wb') { |file| response.read_body { |piece| file.write(piece) } }
      end
    end

    private

    def driver
      # soap4r warns of each part of the SOAP 1.2 binding, which it does not need.
      verbose = $VERBOSE
      $VERBOSE = nil
      SOAP::WSDLDriverFactory.new("#{@url}/soap?wsdl").create_rpc_driver
    rescue StandardError => e
      raise "no usable reply from #{@url} when asked for its WSDL (#{e.message[/.*/]})"
    ensure
      $VERBOSE = verbose
    end

    def post(address, file)
      request = Net::HTTP::Post.new(URI(@url + address), @headers)
      request.content_type = 'application/octet-stream'
      request.content_length = file.size
      request.body_stream = file
      send_request(request)
    end

    def send_request(request, &block)
      uri = request.uri
      options = { use_ssl: uri.scheme == 'https', read_timeout: PATIENCE }
      Net::HTTP.start(uri.hostname, uri.port, **options) { |http| http.request(request, &block) }
    end

    # By which a server with no tokens lists your jobs. The Perl client and bionmf make the same.
    def own_key
      path = File.join(ENV.fetch('XDG_CONFIG_HOME') { "#{Dir.home}/.config" }, 'bionmf/key')
      FileUtils.mkdir_p(File.dirname(path), mode: 0o700)
      File.write(path, SecureRandom.hex, perm: 0o600) unless File.size?(path)
      Digest::SHA256.hexdigest("#{File.read(path).strip} #{@url}")
    rescue SystemCallError
      nil
    end
  end

  # Joins the pages of one table, which a long table has downwards and a wide one sideways too.
  class TableReader
    def initialize(connection, fields)
      @connection = connection
      @fields = fields
      @columns = []
      @rows = []
    end

    def read
      loop do
        page = read_downwards
        @columns.concat(Array(page['column']))
        return { columns: @columns, rows: @rows } if @columns.size >= page['totalColumns'].to_i
      end
    end

    private

    def read_downwards(offset = 0)
      page = @connection.call(:getTable, { **@fields, offset: offset, firstColumn: @columns.size })
      rows = Array(page['row'])
      rows.each.with_index(offset) { |row, at| (@rows[at] ||= []).concat(Array(row['cell'])) }
      offset + rows.size < page['total'].to_i ? read_downwards(offset + rows.size) : page
    end
  end

  # Whole jobs, from the uploads to the saved files.
  class Client
    NAMESPACE = 'urn:bionmf:v1'
    ID = %r{\A\h{8}(-\h+){4}(/|\z)}.freeze
    JOB_FIELDS = %w[label requestKey email].freeze

    def initialize(url = ENV.fetch('BIONMF_URL', 'http://127.0.0.1:8080'),
                   token = ENV.fetch('BIONMF_TOKEN', ''))
      @connection = Connection.new(url, token)
    end

    # Any operation, with its fields by name: call(:cancelJob, { jobId: job }).
    def call(operation, fields = {})
      @connection.call(operation, fields)
    end

    # Each with its name, its description and its options.
    def analyses
      call(:listAnalyses)['analysis']
    end

    # Uploads the files that the options name, and gives the job's id. An option for reading a
    # matrix starts with "read."; label, requestKey and email are taken too.
    def launch(name, matrix, options = [])
      analysis = analyses.find { |known| known['name'] == name } or
        raise Refusal, "there is no analysis #{name}; the command `analyses` lists them"
      reading, own, options = sorted(options)
      fields = { 'requestKey' => SecureRandom.hex, **own.to_h }
      fields['matrixId'] = value('matrices', matrix, reading)
      fields[analysis['element']] = options_element(analysis, options, reading)
      call(:launchAnalysis, fields)['jobId']
    end

    # Shows the progress until the job has ended, and gives its last status.
    def wait(job)
      shown = ''
      loop do
        status = call(:getStatus, { jobId: job, wait: 2 })
        return status unless %w[queued running].include?(status['state'])

        line = "#{(100 * status['progress'].to_f).to_i.to_s.rjust(3)}% #{status['message']}"
        warn line unless line == shown
        shown = line
      end
    end

    # Waits, saves every result file in a new folder, and gives what getResults gave.
    def fetch(job, out)
      BioNMF.check_unused(out)
      wait(job)
      # If the job failed, this call's fault says why.
      results = call(:getResults, { jobId: job })
      show_warnings(results['warning'])
      Array(results['file']).each { |file| save("#{job}/files/", out, file['name']) }
      save("#{job}/", out, 'results.zip') if results['unlistedFiles']
      warn 'Some files are only in results.zip' if results['unlistedFiles']
      warn "The results are in #{out}"
      results
    end

    # Gives a whole table, by default the main one: its columns, each with a name and a type, and
    # its rows, in which a missing cell is nil.
    def table(job, name = nil)
      name ||= call(:getResults, { jobId: job })['mainTable'] or raise Refusal, 'name a table'
      TableReader.new(@connection, { jobId: job, name: name }).read
    end

    # Your own, the newest first.
    def jobs(after = nil)
      page = call(:listJobs, { after: after }.compact)
      Array(page['jobs']) + (page['next'] ? jobs(page['next']) : [])
    end

    private

    # Those for reading, those of the job itself, and those of the analysis.
    def sorted(options)
      pairs = options.map { |name, value| [name.to_s, value.to_s] }
      reading, others = pairs.partition { |name, _| name.start_with?('read.') }
      reading = reading.map { |name, value| [name.delete_prefix('read.'), value] }
      [reading, *others.partition { |name, _| JOB_FIELDS.include?(name) }]
    end

    # From a Hash, soap4r would drop a misspelt option. An element reaches the server as it is.
    def options_element(analysis, options, reading)
      types = Array(analysis['option']).to_h { |option| [option['name'], option['type']] }
      element = SOAP::SOAPElement.new(XSD::QName.new(NAMESPACE, analysis['element']))
      options.each do |name, given|
        given = BioNMF.model_in(given, options.to_h["#{name}Rank"]) if types[name] == 'model'
        text = value(types[name], given, reading)
        element.add(SOAP::SOAPElement.new(XSD::QName.new(NAMESPACE, name), text))
      end
      element
    end

    # As the server wants it: an id in place of a path.
    def value(type, given, reading)
      return given if given.match?(ID) && !File.exist?(given)

      case type
      when 'matrices' then upload_matrix(given, reading)
      when 'file', 'model' then @connection.upload('files', given, [])['fileId']
      else given
      end
    end

    def upload_matrix(path, reading)
      matrix = @connection.upload('matrices', path, reading)
      warn "read #{matrix['rows']} genes by #{matrix['columns']} samples"
      show_warnings(matrix['warning'])
      matrix['matrixId']
    end

    def show_warnings(warnings)
      Array(warnings).each { |warning| warn "warning: #{warning}" }
    end

    def save(folder, out, name)
      raise "refusing to write #{name} outside #{out}" if name.match?(%r{\A/|\.\.|\\})

      @connection.download("/jobs/#{folder}#{name}", File.join(out, name))
    end
  end
end
