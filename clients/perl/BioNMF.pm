package BioNMF;

# A client of a bioNMF server, on SOAP::Lite. Files go by the plain routes, so they are streamed.
#
#   my $server = BioNMF->new;    # BIONMF_URL and BIONMF_TOKEN
#   my $job    = $server->launch( 'standard-nmf', 'golub.tsv', rank => 3 );
#   print $server->fetch( $job, 'results' )->{answer};
#
# A method dies with a hash of `message`, and `refused` if the user can mend the cause.

use 5.014;
use warnings;

use Carp           qw(croak);
use Digest::SHA    qw(sha256_hex);
use Encode         qw(decode encode);
use Fcntl          qw(O_CREAT O_EXCL O_WRONLY);
use File::Basename qw(basename dirname);
use File::Find     qw(find);
use File::Glob     qw(bsd_glob);
use File::Path     qw(make_path);
use HTTP::Request;
use JSON::PP qw(decode_json);
use SOAP::Lite;
use URI;

my $PATIENCE = 600;    # In seconds, for a server that has answered before.
my $ID       = qr/\A [[:xdigit:]]{8} (?: -[[:xdigit:]]+ ){4} (?: \/ | \z )/x;

sub new {
    my ( $class, %given ) = @_;
    my $url   = ( $given{url} || $ENV{BIONMF_URL} || 'http://127.0.0.1:8080' ) =~ s{/+\z}{}r;
    my $token = $given{token} || $ENV{BIONMF_TOKEN} || _own_key($url);
    my $soap  = SOAP::Lite->proxy("$url/soap")->default_ns('urn:bionmf:v1');
    $soap->transport->default_header( Authorization => "Bearer $token" ) if $token;
    return bless { url => $url, soap => $soap }, $class;
}

# Each with its name, its description and its options.
sub analyses {
    my ($self) = @_;
    return list( $self->call('listAnalyses')->{analysis} );
}

# Uploads the files that the options name, and gives the job's id. An option for reading a matrix
# starts with "read."; label, requestKey and email are taken too.
sub launch {
    my ( $self, $name, $matrix, @pairs ) = @_;
    my ($analysis) = grep { $_->{name} eq $name } $self->analyses;
    refuse("there is no analysis $name; the command `analyses` lists them") if !$analysis;
    my %type = map { $_->{name} => $_->{type} } list( $analysis->{option} );
    my %job  = ( requestKey => _random_key() );
    my ( @reading, @options );
    while ( my ( $option, $value ) = splice @pairs, 0, 2 ) {
        if    ( $option =~ /\Aread[.](.*)/ )                   { push @reading, $1, $value }
        elsif ( $option =~ /\A(?:label|requestKey|email)\z/x ) { $job{$option} = $value }
        else                                                   { push @options, [ $option, $value ] }
    }
    $job{matrixId} = $self->_value( 'matrices', $matrix, @reading );
    my %given = map { @{$_} } @options;
    for my $option ( grep { ( $type{ $_->[0] } // q{} ) eq 'model' && -d $_->[1] } @options ) {
        $option->[1] = _model_in( $option->[1], $given{"$option->[0]Rank"} );
    }
    my @fields =
      map { _text( $_->[0], $self->_value( $type{ $_->[0] } // q{}, $_->[1], @reading ) ) } @options;
    my $group = SOAP::Data->name( $analysis->{element} => @fields ? \SOAP::Data->value(@fields) : {} );
    return $self->call( launchAnalysis => %job, $group )->{jobId};
}

# Shows the progress until the job has ended, and gives its last status.
sub wait_for {
    my ( $self,  $job )    = @_;
    my ( $shown, $status ) = (q{});
    while ( $status = $self->call( getStatus => jobId => $job, wait => 2 ) ) {
        last if $status->{state} !~ /\A(?:queued|running)\z/;
        my $line = sprintf '%3d%% %s', 100 * $status->{progress}, $status->{message};
        say {*STDERR} $line if $line ne $shown;
        $shown = $line;
    }
    return $status;
}

# Waits, saves every result file in a new folder, and gives what getResults gave.
sub fetch {
    my ( $self, $job, $out ) = @_;
    check_unused($out);
    $self->wait_for($job);

    # If the job failed, this call's fault says why.
    my $results = $self->call( getResults => jobId => $job );
    say {*STDERR} "warning: $_" for list( $results->{warning} );
    $self->_save( "$job/files/$_->{name}", $out, $_->{name} ) for list( $results->{file} );
    if ( $results->{unlistedFiles} ) {
        $self->_save( "$job/results.zip", $out, 'results.zip' );
        say {*STDERR} 'Some files are only in results.zip';
    }
    say {*STDERR} "The results are in $out";
    return $results;
}

# Gives a whole table, by default the main one: its `columns`, each with a name and a type, and its
# `rows`, in which a missing cell is undef.
sub table {
    my ( $self, $job, $name ) = @_;
    $name //= $self->call( getResults => jobId => $job )->{mainTable} // refuse('name a table');
    my ( @columns, @rows );
    my ( $offset, $page ) = (0);
    while ( !$page || @columns < $page->{totalColumns} ) {
        my @place = ( offset => $offset, firstColumn => scalar @columns );
        $page = $self->call( getTable => jobId => $job, name => $name, @place );
        push @{ $rows[ $offset++ ] }, list( $_->{cell} ) for list( $page->{row} );
        next if $offset < $page->{total};
        push @columns, list( $page->{column} );
        $offset = 0;
    }
    return { columns => \@columns, rows => \@rows };
}

# Your own, the newest first.
sub jobs {
    my ($self) = @_;
    my ( @jobs, @after );
    while ( my $page = $self->call( listJobs => @after ) ) {
        push @jobs, list( $page->{jobs} );
        last if !$page->{next};
        @after = ( after => $page->{next} );
    }
    return @jobs;
}

# Any operation, with its fields by name: $server->call( cancelJob => jobId => $job ).
sub call {
    my ( $self, $operation, @given ) = @_;
    my @fields;
    while (@given) { push @fields, ref $given[0] ? shift @given : _text( splice @given, 0, 2 ) }
    my ( $deadline, $reply ) = ( time + $PATIENCE );
    until ( $reply = eval { $self->{soap}->call( $operation, @fields ) } ) {
        $self->_fail( $self->{soap}->transport->status ) if !$self->{answered} || time > $deadline;
        sleep 1;
    }
    $self->{answered} = 1;
    return $reply->result if !$reply->fault;
    croak { refused => scalar( $reply->faultcode =~ /Client\z/ ), message => $reply->faultstring };
}

# Runs a program: the exit status is 0 when done, 2 when the input was refused, and 1 otherwise.
sub command {
    my ($main) = @_;
    binmode $_, ':encoding(UTF-8)' for *STDOUT, *STDERR;
    *STDERR->autoflush;
    eval { $main->( map { decode( 'UTF-8', $_ ) } @ARGV ); 1 } and exit 0;
    my $error = ref $@ ? $@ : { message => $@ =~ s/\n\z//r };
    say {*STDERR} "error: $error->{message}";
    exit( $error->{refused} ? 2 : 1 );
}

# The names and values of arguments such as rank=3.
sub pairs {
    my @settings = @_;
    my $form     = qr/\A ( (?:read[.])? [a-z]\w* ) = (\S.*) \z/xais;
    return map { /$form/ ? ( $1, $2 ) : refuse("$_ is not of the form option=value") } @settings;
}

sub check_unused {
    my ($out) = @_;
    my $is_used = -e $out && !-d $out;
    find( { wanted => sub { $is_used ||= !-d }, no_chdir => 1 }, encode( 'UTF-8', "$out/" ) ) if -d $out;
    refuse("$out is not empty; name a new folder") if $is_used;
    return;
}

# A repeated element arrives as nothing, a bare item or an array, by how many there are.
sub list {
    my ($value) = @_;
    return ref $value eq 'ARRAY' ? @{$value} : $value // ();
}

sub refuse {
    my ($message) = @_;
    croak { refused => 1, message => $message };
}

# As the server wants it: an id in place of a path.
sub _value {
    my ( $self, $type, $value, @reading ) = @_;
    return $value if $type !~ /\A(?:file|model|matrices)\z/x || !-e $value && $value =~ $ID;
    return $self->_upload( 'files', $value )->{fileId} if $type ne 'matrices';
    my $matrix = $self->_upload( 'matrices', $value, @reading );
    say {*STDERR} "read $matrix->{rows} genes by $matrix->{columns} samples";
    say {*STDERR} "warning: $_" for list( $matrix->{warning} );
    return $matrix->{matrixId};
}

# Finds the model in a rank's folder, or in a whole result: that of the rank, or else the recommended one.
sub _model_in {
    my ( $folder, $rank ) = @_;
    for my $pattern ( q{}, $rank ? 'k' . quotemeta $rank : qw(recommended k*) ) {
        my @models = grep { -f } bsd_glob( encode( 'UTF-8', quotemeta($folder) . "/$pattern/model.json" ) );
        return decode( 'UTF-8', $models[0] ) if @models == 1;
    }
    return refuse("$folder has no model of a recommended rank; set basisRank to one of its ranks");
}

sub _upload {
    my ( $self, $kind, $path, @reading ) = @_;
    my $url = URI->new("$self->{url}/api/v1/$kind");
    $url->query_form( map { encode( 'UTF-8', $_ ) } name => basename($path), @reading );
    refuse("cannot read $path") if !-f $path || !-r _;
    open my $file, '<:raw', $path or refuse("cannot read $path: $!");
    my $piece    = sub { read $file, my $bytes, 1 << 20; $bytes };
    my $request  = HTTP::Request->new( POST => $url, [ Content_Length => -s $file ], $piece );
    my $response = $self->{soap}->transport->request($request);
    close $file or refuse("cannot read $path: $!");

    my $reply = eval { decode_json( $response->content ) } or $self->_fail( $response->status_line );
    return $reply if $response->is_success;
    croak { refused => $reply->{code} ne 'internal', message => $reply->{message} };
}

sub _save {
    my ( $self, $address, $out, $name ) = @_;
    die "refusing to write $name outside $out\n" if $name =~ m{\A/ | [.][.] | \\}x;
    make_path( dirname("$out/$name") );
    my $url      = "$self->{url}/jobs/$address";
    my $response = $self->{soap}->transport->get( $url, ':content_file' => "$out/$name" );
    my $problem  = $response->header('X-Died') || !$response->is_success && $response->status_line;
    die "cannot save $out/$name: $problem\n" if $problem;
    return;
}

sub _fail {
    my ( $self, $cause ) = @_;
    die "no usable reply from $self->{url}: $cause\n";
}

# Naming the type keeps SOAP::Lite from guessing one from the value.
sub _text {
    my ( $name, $value ) = @_;
    return SOAP::Data->name( $name => $value )->type('string');
}

# By which a server with no tokens lists your jobs. The Ruby client and bionmf make the same.
sub _own_key {
    my ($url) = @_;
    my $folder = ( $ENV{XDG_CONFIG_HOME} || ( $ENV{HOME} // return ) . '/.config' ) . '/bionmf';
    make_path( $folder, { mode => oct 700, error => \my $ignored } );
    if ( sysopen my $new, "$folder/key", O_WRONLY | O_CREAT | O_EXCL, oct 600 ) {
        print {$new} _random_key();
        close $new or return;
    }
    open my $file, '<', "$folder/key" or return;
    my ($key) = split q{ }, <$file> // q{};
    close $file or return;
    return $key && sha256_hex("$key $url");
}

sub _random_key {
    open my $source, '<:raw', '/dev/urandom' or die "cannot read /dev/urandom: $!\n";
    read $source, my $bytes, 16;
    close $source or die "cannot read /dev/urandom: $!\n";
    return unpack 'H*', $bytes;
}

1;
