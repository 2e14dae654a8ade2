#!/usr/bin/env perl
# Runs any analysis on a bioNMF server. It needs BioNMF.pm beside it.
#
#   bionmf.pl run ANALYSIS MATRIX OUT_DIR [option=value ...]
#   bionmf.pl launch ANALYSIS MATRIX [option=value ...]
#   bionmf.pl fetch JOB OUT_DIR
#   bionmf.pl list
#   bionmf.pl cancel JOB
#   bionmf.pl delete JOB
#   bionmf.pl analyses [ANALYSIS]
#
# BIONMF_URL names the server, and BIONMF_TOKEN holds your token if it needs one. See
# docs/clients.md.

use 5.014;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use BioNMF;

my $USAGE = 'usage: bionmf.pl run ANALYSIS MATRIX OUT_DIR [option=value ...], or launch, fetch, '
  . 'list, cancel, delete or analyses';

# Each with the least number of its arguments.
my %COMMANDS = (
    run      => [ 3, \&run ],
    launch   => [ 2, sub { say launch(@_) } ],
    fetch    => [ 2, sub { say shift->fetch(@_)->{answer} } ],
    list     => [ 0, \&list_jobs ],
    cancel   => [ 1, sub { say shift->call( cancelJob => jobId => shift )->{state} } ],
    delete   => [ 1, sub { shift->call( deleteJob => jobId => shift ) and say 'deleted' } ],
    analyses => [ 0, \&list_analyses ],
);

BioNMF::command(
    sub {
        my ( $name,  @arguments ) = @_;
        my ( $least, $command )   = @{ $COMMANDS{ $name // q{} } // BioNMF::refuse($USAGE) };
        BioNMF::refuse($USAGE) if @arguments < $least;
        $command->( BioNMF->new, @arguments );
    }
);

sub run {
    my ( $server, $analysis, $matrix, $out, @settings ) = @_;
    BioNMF::check_unused($out);
    my $job = launch( $server, $analysis, $matrix, @settings );
    say {*STDERR} "job $job";
    say $server->fetch( $job, $out )->{answer};
    return;
}

sub launch {
    my ( $server, $analysis, $matrix, @settings ) = @_;
    return $server->launch( $analysis, $matrix, BioNMF::pairs(@settings) );
}

sub list_jobs {
    my ($server) = @_;
    my @columns = qw(jobId state submitted ended analysis input label);
    say join "\t", @columns;
    for my $job ( $server->jobs ) {
        say join "\t", map { $job->{$_} // q{} } @columns;
    }
    return;
}

sub list_analyses {
    my ( $server, $name ) = @_;
    my @analyses = $server->analyses;
    my ($analysis) = grep { $_->{name} eq ( $name // q{} ) } @analyses;
    if ($analysis) { say "$_->{name}\t$_->{type}\t$_->{help}" for BioNMF::list( $analysis->{option} ) }
    else           { say "$_->{name}\t$_->{description}" for @analyses }
    return;
}
