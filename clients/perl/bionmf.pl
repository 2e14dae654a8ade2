#!/usr/bin/env perl
# Runs any analysis on a bioNMF server. It needs BioNMF.pm beside it. See --help.

use 5.014;
use warnings;

use FindBin;
use Scalar::Util qw(looks_like_number);
use lib $FindBin::RealBin;
use BioNMF;

my $HELP = <<'END';
Runs any analysis on a bioNMF server: bionmf.pl COMMAND

  run ANALYSIS MATRIX OUT_DIR [option=value ...]  launches a job, and saves its results
  launch ANALYSIS MATRIX [option=value ...]       only prints the job's id
  status JOB                                      prints its state and its message
  fetch JOB OUT_DIR                               waits for it, and saves its results
  table JOB [NAME]                                prints a table, by default the main one
  list | cancel JOB | delete JOB                  lists your jobs, or ends one
  analyses [ANALYSIS]                             lists the analyses, or one's options

BIONMF_URL names the server, and BIONMF_TOKEN holds your token if it needs one.
Example: bionmf.pl run standard-nmf counts.tsv result rank=3
END
my $USAGE = "these are the commands:\n$HELP";

# Each with the least number of its arguments.
my %COMMANDS = (
    run      => [ 3, \&run ],
    launch   => [ 2, sub { say launch(@_) } ],
    fetch    => [ 2, sub { say shift->fetch(@_)->{answer} } ],
    status   => [ 1, sub { say join "\t", @{ shift->call( getStatus => jobId => shift ) }{qw(state message)} } ],
    table    => [ 1, \&print_table ],
    list     => [ 0, \&list_jobs ],
    cancel   => [ 1, sub { say shift->call( cancelJob => jobId => shift )->{state} } ],
    delete   => [ 1, sub { shift->call( deleteJob => jobId => shift ) and say 'deleted' } ],
    analyses => [ 0, \&list_analyses ],
);

BioNMF::command(
    sub {
        my ( $name, @arguments ) = @_;
        return print $HELP if grep { /\A(?:-h|--help)\z/x } @_;
        my ( $least, $command ) = @{ $COMMANDS{ $name // q{} } // BioNMF::refuse($USAGE) };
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

# A spreadsheet would run text that begins as a formula does, so that gets an apostrophe.
sub print_table {
    my ( $server, @which ) = @_;
    my $table = $server->table(@which);
    for my $row ( [ map { $_->{name} } @{ $table->{columns} } ], @{ $table->{rows} } ) {
        say join "\t", map { looks_like_number($_) ? $_ : ( $_ // 'NA' ) =~ s/\A(?=[=+\-@])/'/xr } @{$row};
    }
    return;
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
