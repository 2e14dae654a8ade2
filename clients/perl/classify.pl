#!/usr/bin/env perl
# Classifies the samples of a matrix on a bioNMF server, through BioNMF.pm, which must be beside it.
#
#   classify.pl MATRIX OUT_DIR [option=value ...]
#
# Options are those of Sample Classification, such as rankMax=4. An option for reading the matrix
# starts with "read.", such as read.decimal=comma. BIONMF_URL names the server, and
# BIONMF_TOKEN holds your token if it needs one.
# The exit status is 0 when done, 2 when the input was refused, and 1 otherwise.

use 5.014;
use warnings;

use FindBin;
use lib $FindBin::RealBin;
use BioNMF;

BioNMF::command( \&classify );

sub classify {
    my ( $matrix, $out, @settings ) = @_;
    BioNMF::refuse('usage: classify.pl MATRIX OUT_DIR [option=value ...]') if !length $out;
    BioNMF::check_unused($out);
    my $server = BioNMF->new;
    my $job    = $server->launch( 'sample-classification', $matrix, BioNMF::pairs(@settings) );
    say {*STDERR} "job $job";
    my $results = $server->fetch( $job, $out );
    say for grep { defined } @{$results}{qw(answer reason)};

    my $k       = $results->{recommendedRank} or return;
    my ($rank)  = grep { $_->{rank} == $k } BioNMF::list( $results->{rank} );
    my @samples = BioNMF::list( $rank->{sample} );
    say @samples ? "sample\tclass" : "The samples are too many to list; see k$k/clusters.tsv.";
    say $_->{name}, "\t", $_->{cluster} // 'unassigned' for @samples;
    return;
}
