#!/usr/bin/env perl
# Classifies the samples of a matrix on a bioNMF server, with SOAP::Lite.
#
#   classify.pl MATRIX OUT_DIR [option=value ...]
#
# Options are those of Sample Classification, such as rankMax=4. An option for reading the matrix
# starts with "read.", such as read.decimal=comma. BIONMF_URL names the server, and
# BIONMF_TOKEN holds your token if it needs one.
# The exit status is 0 when done, 2 when the input was refused, and 1 otherwise.

use 5.014;
use warnings;
use open qw(:std :utf8);

use Encode         qw(decode);
use File::Basename qw(basename dirname);
use File::Path     qw(make_path);
use MIME::Base64 qw(decode_base64);
use SOAP::Lite;

my $SERVER      = ( $ENV{BIONMF_URL} || 'http://127.0.0.1:8080' ) =~ s{/+\z}{}r;
my $PIECE_BYTES = 1 << 20;
my $SOAP        = SOAP::Lite->proxy("$SERVER/soap")->default_ns('urn:bionmf:v1');
if ( $ENV{BIONMF_TOKEN} ) {
    $SOAP->transport->default_header( Authorization => "Bearer $ENV{BIONMF_TOKEN}" );
}

# A plain die would exit with whatever errno holds.
eval { main( map { decode( 'UTF-8', $_ ) } @ARGV ); 1 } or quit( 1, $@ =~ s/\n\z//r );

sub main {
    my ( $matrix, $out, @settings ) = @_;
    quit( 2, 'usage: classify.pl MATRIX OUT_DIR [option=value ...]' ) if !length $out;
    my ( $read_options, $options ) = parse_options(@settings);
    check_unused($out);

    my $matrix_id = upload( $matrix, $read_options );
    my $job       = call( launchAnalysis => text( matrixId => $matrix_id ),
        group( sampleClassification => $options ) );
    say {*STDERR} "job $job->{jobId}";

    my $job_id = text( jobId => $job->{jobId} );
    wait_for($job_id);

    # If the job failed, this call's fault says why.
    my $results = call( getResults => $job_id );
    show($results);
    save( $job_id, $_, $out ) for list( $results->{file} );
    save_zip( $results->{zipUrl}, $out ) if $results->{unlistedFiles};
    say {*STDERR} "The results are in $out";
    return;
}

sub parse_options {
    my @settings = @_;
    my ( @read_options, @options );
    for my $setting (@settings) {
        my ( $read, $name, $value ) = $setting =~ /\A (read[.])? ([a-z]\w*) = (\S.*) \z/xais
          or quit( 2, "$setting is not of the form option=value" );
        push @{ $read ? \@read_options : \@options }, text( $name => $value );
    }
    return ( \@read_options, \@options );
}

sub check_unused {
    my ($out) = @_;
    return if !-e $out;
    opendir my $folder, $out or quit( 2, "$out cannot be used: $!" );
    my @entries = grep { !/\A[.][.]?\z/ } readdir $folder;
    quit( 2, "$out is not empty; name a new folder" ) if @entries;
    return;
}

# The bytes go as they are: the server works out their format.
sub upload {
    my ( $path, $read_options ) = @_;
    open my $file, '<:raw', $path or quit( 2, "cannot read $path: $!" );
    my $bytes = do { local $/ = undef; <$file> };
    close $file or quit( 2, "cannot read $path: $!" );

    my $matrix = call(
        uploadMatrix => text( name => basename($path) ),
        SOAP::Data->name( data => $bytes )->type('base64'),
        group( readOptions => $read_options ),
    );
    say {*STDERR} "read $matrix->{rows} genes by $matrix->{columns} samples";
    say {*STDERR} "warning: $_" for list( $matrix->{warning} );
    return $matrix->{matrixId};
}

sub wait_for {
    my ($job_id) = @_;
    my $shown = q{};
    while ( my $status = call( getStatus => $job_id ) ) {
        last if $status->{state} !~ /\A(?:queued|running)\z/;
        my $line = sprintf '%3d%% %s', 100 * $status->{progress}, $status->{message};
        say {*STDERR} $line if $line ne $shown;
        $shown = $line;
        sleep 1;
    }
    return;
}

sub show {
    my ($results) = @_;
    say for grep { defined } @{$results}{qw(answer reason)};
    say {*STDERR} "warning: $_" for list( $results->{warning} );

    my $k       = $results->{recommendedRank} or return;
    my ($rank)  = grep { $_->{rank} == $k } list( $results->{rank} );
    my @samples = list( $rank->{sample} );
    say @samples ? "sample\tclass" : "The samples are too many to list; see k$k/clusters.tsv.";
    say $_->{name}, "\t", $_->{cluster} // 'unassigned' for @samples;
    return;
}

sub save {
    my ( $job_id, $listed, $out ) = @_;
    my ( $name, $size ) = @{$listed}{qw(name size)};
    die "refusing to write $name outside $out\n" if $name =~ m{\A/ | [.][.] | \\}x;

    my $path = "$out/$name";
    make_path( dirname($path) );
    open my $file, '>:raw', $path or die "cannot write $path: $!\n";
    while ( tell($file) < $size ) {
        my @range = ( text( offset => tell $file ), text( length => $PIECE_BYTES ) );
        my $piece = call( getFile => $job_id, text( name => $name ), @range );
        print {$file} decode_base64( $piece->{data} ) or die "cannot write $path: $!\n";
    }
    close $file or die "cannot write $path: $!\n";
    return;
}

# A job with thousands of files lists only some of them.
sub save_zip {
    my ( $url, $out ) = @_;
    my $response = $SOAP->transport->mirror( $url, "$out/results.zip" );
    die "cannot fetch $url: ", $response->status_line, "\n" if !$response->is_success;
    say {*STDERR} 'Some files are only in results.zip';
    return;
}

# Gives an operation's result, or ends the program with its fault.
sub call {
    my ( $operation, @fields ) = @_;
    my $reply = eval { $SOAP->call( $operation, @fields ) }
      or die "no usable reply from $SERVER: ", $SOAP->transport->status, "\n";
    quit( $reply->faultcode =~ /Client\z/ ? 2 : 1, $reply->faultstring ) if $reply->fault;
    return $reply->result;
}

# Naming the type keeps SOAP::Lite from guessing one from the value.
sub text {
    my ( $name, $value ) = @_;
    return SOAP::Data->name( $name => $value )->type('string');
}

sub group {
    my ( $name, $fields ) = @_;
    return SOAP::Data->name( $name => @{$fields} ? \SOAP::Data->value( @{$fields} ) : {} );
}

# A repeated element arrives as nothing, a bare item or an array, by how many there are.
sub list {
    my ($value) = @_;
    return ref $value eq 'ARRAY' ? @{$value} : $value // ();
}

sub quit {
    my ( $status, $message ) = @_;
    say {*STDERR} "error: $message";
    exit $status;
}
