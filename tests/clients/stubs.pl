#!/usr/bin/env perl
# Runs jobs through the stubs that SOAP::Lite makes from the WSDL: stubs.pl MATRIX OUT_DIR.

use 5.014;
use warnings;
use autodie;
use open qw(:std :utf8);

use Encode         qw(decode);
use File::Basename qw(dirname);
use File::Path     qw(make_path);
use MIME::Base64   qw(decode_base64);
use SOAP::Lite;
use Time::HiRes qw(sleep);

my ( $matrix_path, $out ) = map { decode( 'UTF-8', $_ ) } @ARGV;
open my $input, '<:raw', $matrix_path;
my $bytes = do { local $/ = undef; <$input> };
close $input;

my $service = SOAP::Lite->service("$ENV{BIONMF_URL}/soap?wsdl");
my $by_text = $service->uploadMatrix( 'm.tsv', decode( 'UTF-8', $bytes ) );
my $by_data = $service->uploadMatrix( 'm.tsv', undef, $bytes );

my $job = finish( $by_text, { rankMax => 3, runs => 10, seed => 1, stop => 'connectivity' } );
say {*STDERR} "job $job";
my $results = $service->getResults($job);
my ($rank) = grep { $_->{rank} == $results->{recommendedRank} } @{ $results->{rank} };
say "$_->{name}\t$_->{cluster}" for @{ $rank->{sample} };
for my $name ( map { $_->{name} } @{ $results->{file} } ) {
    make_path( dirname("$out/$name") );
    open my $file, '>:raw', "$out/$name";
    print {$file} decode_base64( $service->getFile( $job, $name )->{data} );
    close $file;
}

my $by_default = $service->getResults( finish( $by_data, {} ) );
expect( $by_default->{rank}[0]{sample}[0]{name}, $rank->{sample}[0]{name} );

my $code = 'no fault';
$service->on_fault( sub { $code = $_[1]->faultdetail->{error}{code}; return } );
$service->getStatus('no-such-job');
expect( $code, 'notFound' );
$service->launchAnalysis(
    $by_data->{matrixId},
    SOAP::Data->name( standardNmf => {} ),
    SOAP::Data->name( email       => q{a} )
);
expect( $code, 'badOption' );

my $plain = SOAP::Lite->proxy("$ENV{BIONMF_URL}/soap")->default_ns('urn:bionmf:v1');
expect( $plain->getFile( $job, 'summary.json', 0, 1 )->result->{data}, 'ew==' );
$plain->soapversion('1.2');
expect( $plain->getStatus($job)->result->{state}, 'finished' );
$service->soapversion('1.2');
expect( $service->getStatus($job)->{state}, 'finished' );

sub finish {
    my ( $matrix, $options ) = @_;
    my $branch = SOAP::Data->name( sampleClassification => $options );
    my $id     = $service->launchAnalysis( $matrix->{matrixId}, $branch )->{jobId};
    sleep 0.1 while $service->getStatus($id)->{state} =~ /queued|running/;
    return $id;
}

sub expect {
    my ( $found, $wanted ) = @_;
    die "expected $wanted, found $found\n" if $found ne $wanted;
    return;
}
