use crate::error::Code;
use crate::format::Importer;
use crate::format::tests::{read, read_with, refusal, shown};

#[test]
fn every_way_of_saving_gives_the_same_matrix() {
    for text in [
        "gene\ts1\ts2\ng1\t1.5\t2\ng2\t3\t4\n",
        "\ts1\ts2\ng1\t1.5\t2\ng2\t3\t4",
        "s1\ts2\ng1\t1.5\t2\ng2\t3\t4\n",
        "\"s1\" \"s2\"\n\"g1\" 1.5 2\n\"g2\" 3 4\n",
        "     s1  s2\ng1  1.5   2\ng2    3   4\n",
        "\u{feff}gene\ts1\ts2\r\ng1\t1.5\t2\r\ng2\t3\t4\r\n",
        "gene\ts1\ts2\rg1\t1.5\t2\rg2\t3\t4\r",
        "\"\",\"s1\",\"s2\"\n\"g1\",1.5,2\n\"g2\",3,4\n",
        "Gene, s1, s2\ng1, 1.5, 2\ng2, 3, 4\n",
        "gene;s1;s2\ng1;1,5;2\ng2;3;4\n",
        "gene,s1,s2\ng1,\"1,5\",2\ng2,3,4\n",
        "gene\ts1\ts2\t\ng1\t1.5\t2\t\ng2\t3\t4\t\n",
        "gene\ts1\ts2\ng1\t1.5\t2\t\ng2\t3\t4\t\n",
        "\n\ngene\ts1\ts2\n\t\t\ng1\t1.5\t2\n\ng2\t3\t4\n\n\n",
        "My experiment\n# by me, 2024\ngene\ts1\ts2\ng1\t1.5\t2\n# remark\ng2\t3\t4\n",
        "My experiment\t\t\nRun\t7\t\n\t\t\ngene\ts1\ts2\ng1\t1.5\t2\ng2\t3\t4\n",
        "s1\tgene\ts2\n1.5\tg1\t2\n3\tg2\t4\n",
        "gene\ts1\ts2\ng1\t1.5\t2\ng2\t3\t4\nTotal\t4.5\t6\n",
        "gene\ts1\ts2\n\t-\t-\ng1\t1.5\t2\ng2\t3\t4\n",
        "#gene\ts1\ts2\ng1\t1.5\t2\ng2\t3\t4\n",
        "\tgene\ts1\t\ts2\n\tg1\t1.5\t\t2\n\tg2\t3\t\t4\n",
        "gene\tabout\ts1\ts2\ng1\ta kinase\t1.5\t2\ng2\tthe 5\" end\t3\t4\n",
        "s1\ts2\t\ng1\t1.5\t2\ng2\t3\t4\n",
        "gene s1 s2\ng1 1,5 2,0\ng2 3,0 4,0\n",
        "gene\tabout\ts1\ts2\ng1\tchr 1 at 10 to 20 x\t1.5\t2\ng2\tchr 2 at 5 to 9 y\t3\t4\n",
        "gene,about,s1,s2\ng1,chr 1 at 10 to 20 x,1.5,2\ng2,chr 2 at 5 to 9 y,3,4\n",
        "Geneid\tChr\tStart\tEnd\tLength\ts1\ts2\ng1\t1\t5\t9\t4\t1.5\t2\ng2\t2\t1\t8\t7\t3\t4\n",
        "Hugo_Symbol\tEntrez_Gene_Id\ts1\ts2\ng1\t7157\t1.5\t2\ng2\t672\t3\t4\n",
        "YORF\tGWEIGHT\ts1\ts2\nEWEIGHT\t\t1\t1\ng1\t1\t1.5\t2\ng2\t1\t3\t4\n",
        "\"\",\"gene_id\",\"s1\",\"s2\"\n\"1\",\"g1\",1.5,2\n\"2\",\"g2\",3,4\n",
        "gene\ts1\ts2\nN_unmapped\t9\t9\ng1\t1.5\t2\ng2\t3\t4\n__no_feature\t9\t9\n",
        "gene\ts1\ts2\tTotal\tMean\ng1\t1.5\t2\t3.5\t1.75\ng2\t3\t4\t7\t3.5\n",
        "gene\ts1\ts2\ng1\t+15e-1\t2.\ng2\t3.0E0\t 4 \n",
    ] {
        assert_eq!(read(text), "g1|g2 x s1|s2 [[1.5, 2.0], [3.0, 4.0]]", "{text:?}");
    }
}

#[test]
fn labels_may_be_absent_on_either_side() {
    assert_eq!(read("1\t2\n3\t4\n"), "- x - [[1.0, 2.0], [3.0, 4.0]]");
    assert_eq!(read("s1\ts2\n1\t2\n3\t4\n"), "- x s1|s2 [[1.0, 2.0], [3.0, 4.0]]");
    assert_eq!(read("g1\t1\t2\ng2\t3\t4\n"), "g1|g2 x - [[1.0, 2.0], [3.0, 4.0]]");
    assert_eq!(read("\t2\n3.5\t4\n"), "- x - [[NaN, 2.0], [3.5, 4.0]]");
}

#[test]
fn labels_that_look_like_numbers_stay_labels() {
    let expected = "007|10998 x s1|s2 [[1.0, 2.0], [3.0, 4.0]]";
    for corner in ["", "\t", "Entrez ID\t"] {
        assert_eq!(read(&format!("{corner}s1\ts2\n007\t1\t2\n10998\t3\t4\n")), expected);
    }
    for corner in ["", "\t", "Gene\t"] {
        let text = format!("{corner}0\t30\ng1\t1\t2\ng2\t3\t4\n");
        assert_eq!(read(&text), "g1|g2 x 0|30 [[1.0, 2.0], [3.0, 4.0]]");
    }
}

#[test]
fn samples_with_telling_names_stay_samples() {
    assert_eq!(read("gene\tStart\tEnd\ng\t1\t2\n"), "g x Start|End [[1.0, 2.0]]");
    assert_eq!(read("gene\tTotal\tNuclear\ng\t1\t2\n"), "g x Total|Nuclear [[1.0, 2.0]]");
    assert_eq!(read("Myeloid\tLymphoid\n1\t2\n"), "- x Myeloid|Lymphoid [[1.0, 2.0]]");
    assert_eq!(read("\ta\tb\ng\tNA\tNA\nh\t1\t2\n"), "g|h x a|b [[NaN, NaN], [1.0, 2.0]]");
}

#[test]
fn what_would_be_misread_in_silence_is_refused() {
    let fractions = |label: &dyn Fn(usize) -> String| -> String {
        (0..6).map(|i| format!("{}\t0.5\t1.5\n", label(i))).collect()
    };
    let late_numbers =
        format!("gene\ta\tb\n{}{}", "g\t1\tND\n".repeat(600), "g\t1\t2\n".repeat(600));
    for (text, words) in [
        ("gene\tabout\ta\ng\t\"5 end\t1\nh\t3\" end\t2\ni\tx\t3\n".to_owned(), "quotation mark"),
        ("gene\t\tb\ng\t1\t2\n".to_owned(), "column 2 is empty"),
        (
            format!("Locus\tLiver\tLung\n{}", fractions(&|i| (70 - i / 2).to_string())),
            "`rowLabels`",
        ),
        (format!("Hour\t0\t0\t30\n{}", fractions(&|i| format!("g{i}\t2.5"))), "`header`"),
        (late_numbers, "column 3 starts with text"),
        ("\t".repeat(3_000_000) + "x", "limit of 1000000 columns"),
    ] {
        let error = refusal(&text);
        assert!(error.message.contains(words), "{words}: {error}");
    }
}

#[test]
fn missing_cells_are_counted_and_never_zero() {
    let matrix = read_with(b"gene\ta\tb\tc\ng1\tNA\t1\t\ng2\tnan\t#N/A\t2\n", &[]).unwrap();
    assert_eq!(matrix.description().missing, 4);
    assert_eq!(shown(Ok(matrix)), "g1|g2 x a|b|c [[NaN, 1.0, NaN], [NaN, NaN, 2.0]]");
}

#[test]
fn bad_cell_is_named_by_line_column_and_labels() {
    for (cell, reason) in [
        ("abc", "not a number"),
        ("Inf", "infinite"),
        ("1e39", "beyond"),
        ("1,5", "decimal comma"),
        ("1,500", "thousands"),
    ] {
        let error = refusal(&format!("gene\ts1\ts2\r\n\r\ng1\t0.5\t2.5\r\ng2\t3\t{cell}\r\n"));
        assert_eq!((error.row, error.column), (Some(4), Some(3)));
        let place = format!("line 4, column 3 (gene \"g2\", sample \"s2\"): \"{cell}\"");
        assert!(error.message.starts_with(&place) && error.message.contains(reason), "{error}");
    }
}

#[test]
fn bad_cell_in_the_first_line_or_column_is_not_taken_for_a_label() {
    let error = refusal("1.5\t2\t3\t4\nx\t2\t3\t4\n2.5\t2\t3\t4\n");
    assert_eq!((error.row, error.column), (Some(2), Some(1)));
    let error = refusal("g1\t1\tx\t3\ng2\t1\t2\t3\ng3\t1\t2\t3\n");
    assert_eq!((error.row, error.column), (Some(1), Some(3)));
}

#[test]
fn line_of_the_wrong_length_is_named() {
    for (text, line, found) in [
        ("gene\ts1\ts2\ng1\t1\t2\ng2\t3\ng3\t5\t6\n", 3, "2 fields"),
        ("gene\ts1\ts2\ng1\t1\t2\ng2\t3\t4\t5\ng3\t5\t6\n", 3, "4 fields"),
        ("gene\ts1\ng1\t1\t2\ng2\t3\t4\n", 1, "2 fields"),
        ("1\n3\t4\t5\n6\t7\t8\n", 1, "1 field"),
        ("gene\ts1\ts2\ng1\t1\t2\n\"g2\t3\t4\ng3\t5\t6\n", 3, "quotation mark"),
    ] {
        let error = refusal(text);
        assert!(error.row == Some(line) && error.message.contains(found), "{text:?}: {error}");
    }
}

#[test]
fn ambiguous_file_names_the_option_that_settles_it() {
    for (text, option, value, expected) in [
        ("Hour\t0\t30\ng1\t1\t2\n", "header", "true", "g1 x 0|30 [[1.0, 2.0]]"),
        ("Locus\ts1\n11\t1\n12\t2\n", "rowLabels", "true", "11|12 x s1 [[1.0], [2.0]]"),
        (
            "gene\tp\tabout\ta\ng\t1\tab\t2\nh\t3\tcd\t4\n",
            "firstSampleColumn",
            "4",
            "g|h x a [[2.0], [4.0]]",
        ),
        ("gene\ts1\ng1\t1,234\ng2\t5\n", "decimal", "point", "g1|g2 x s1 [[1234.0], [5.0]]"),
        ("gene\ts1\ng1\t1.234\ng2\t5\n", "decimal", "comma", "g1|g2 x s1 [[1234.0], [5.0]]"),
    ] {
        let error = refusal(text);
        assert_eq!((error.code, error.option.as_deref()), (Code::AmbiguousFile, Some(option)));
        assert_eq!(shown(read_with(text.as_bytes(), &[(option, value)])), expected);
    }
}

#[test]
fn thousands_are_read_where_the_file_shows_them() {
    assert_eq!(read("gene\ta\tb\ng\t1 234\t2\n"), "g x a|b [[1234.0, 2.0]]");
    assert_eq!(read("gene\ta\tb\ng\t1.234\t0\n"), "g x a|b [[1.234, 0.0]]");
    assert_eq!(read("gene\ta\tb\ng\t1,234.5\t2,000\n"), "g x a|b [[1234.5, 2000.0]]");
    assert_eq!(read("gene;a;b\ng;1.234,5;\u{2212}2.000\n"), "g x a|b [[1234.5, -2000.0]]");
}

#[test]
fn other_encodings_are_read_or_named() {
    let utf16: Vec<u8> =
        "\u{feff}gene\té\ng\t1\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(shown(read_with(&utf16, &[])), "g x é [[1.0]]");
    let latin = b"gene\t\xe9\ng\t1\n";
    assert_eq!(read_with(latin, &[]).err().unwrap().option.as_deref(), Some("encoding"));
    assert_eq!(shown(read_with(latin, &[("encoding", "windows-1252")])), "g x é [[1.0]]");
}

#[test]
fn repeated_labels_are_kept_with_a_warning() {
    let matrix = read_with(b"gene\ts1\ts1\nTP53\t1\t2\nTP53\t3\t4\n", &[]).unwrap();
    let warnings = matrix.description().warnings.join(" ");
    assert!(warnings.contains("\"TP53\"") && warnings.contains("\"s1\""), "{warnings}");
    assert_eq!(shown(Ok(matrix)), "TP53|TP53 x s1|s1 [[1.0, 2.0], [3.0, 4.0]]");
}

#[test]
fn what_is_no_table_is_refused() {
    for text in ["", "\n\n", "gene\ts1\ts2\n", "Dear colleague,\nhere it is.\n", "\u{1f}\0\0\u{8}"]
    {
        assert_eq!(refusal(text).code, Code::BadFile, "{text:?}");
    }
}

#[test]
fn endless_line_is_refused_at_the_limit() {
    use std::io::Read;
    let rows = format!("gene\ts1\n{}", "g\t1\n".repeat(600));
    for start in ["", &rows] {
        let endless = start.as_bytes().chain(std::io::repeat(b'7'));
        let error = Importer::new(&std::env::temp_dir())
            .stream(endless, None, tempfile::tempfile().unwrap())
            .err()
            .unwrap();
        assert_eq!(error.code, Code::LimitExceeded);
    }
}

#[test]
fn row_numbers_statistics_and_nameless_totals_are_no_data() {
    for text in [
        "\"gene\" \"s1\" \"s2\"\n\"1\" \"a\" 1.5 2\n\"2\" \"b\" 3 4\n",
        ",gene,s1,s2\n0,a,1.5,2\n7,b,3,4\n",
        "gene,hgnc_id,Length (bp),s1,s2,padj\na,11998,900,1.5,2,0.01\nb,7553,800,3,4,0.5\n",
        "gene,s1,s2\na,1.5,2\nb,3,4\n,4.5,6\nAverage,2.25,3\n",
    ] {
        assert_eq!(read(text), "a|b x s1|s2 [[1.5, 2.0], [3.0, 4.0]]", "{text}");
    }
    let turned = read_with(b"id,a,b\ns1,1.5,3\ns2,2,4\n", &[("genesIn", "columns")]);
    assert_eq!(shown(turned), "a|b x s1|s2 [[1.5, 2.0], [3.0, 4.0]]");
}

/// Lines are parted by | here, and cells by commas. The file has tabs.
fn table(text: &str) -> String {
    text.replace(',', "\t").replace('|', "\n")
}

#[test]
fn columns_that_are_no_samples_are_set_aside() {
    for (text, samples) in [
        (
            "id,a.Signal,a.Detection,b.Signal,b.Detection|g,1.5,0.1,2,0|h,3,0.2,4,1",
            "a.Signal|b.Signal",
        ),
        ("id,a,a_pval,b,b_pval|g,1.5,<1E-9,2,<1E-9|h,3,<1E-9,4,0.1", "a|b"),
        ("id,a,a_p,b,b_p|g,1.5,0.1,2,0.3|h,3,0.2,4,0.1", "a|b"),
        ("id,a mean,b mean,a SD,b SD|g,1.5,2,7,8|h,3,4,5,6", "a mean|b mean"),
        ("id,Peptides a,Peptides b,Area a,Area b,Mass|g,1,1,1.5,2,9|h,2,2,3,4,8", "Area a|Area b"),
        ("id,a,b,a_LFQ,b_LFQ|g,7,8,1.5,2|h,5,6,3,4", "a_LFQ|b_LFQ"),
        ("id,mz,rt,Unique peptides,a,b|g,70.1,3.2,1,1.5,2|h,80.1,4.2,2,3,4", "a|b"),
        ("id,a,b,Decoy,Sites|g,1.5,2,+,1;2|h,3,4,,3;4;5", "a|b"),
        ("a,b,N,T|#!{Type}E,E,N,T|#!{N:Age}41,52,,|1.5,2,9,g|3,4,9,h", "a|b"),
        ("label,Group,numOtus,g,h|0.01,a,2,1.5,3|0.01,b,2,2,4|0.03,a,1,4.5|0.03,b,1,6", "a|b"),
        ("gene,a,b|Label,0,1|g,1.5,2|h,3,4", "a|b"),
        ("gene,a,b|Tissue,liver,lung|g,1.5,2|h,3,4", "a|b"),
        ("arm,x,x|day,1,2|gene,,|g,1.5,2|h,3,4", "x_1|x_2"),
        ("arm,x,x|gene,a,b|g,1.5,2|h,3,4", "a|b"),
        ("sample,gene,count|a,g,1.5|a,h,3|b,g,2|b,h,4", "a|b"),
        ("gene,organ,level|g,a,1.5|g,b,2|h,a,3|h,b,4", "a|b"),
        ("gene,run,tpm,counts|g,a,7,1.5|g,b,7,2|h,a,7,3|h,b,7,4", "a|b"),
        ("gene,day,value|g,1,1.5|g,7,2|h,1,3|h,7,4", "1|7"),
        ("gene,condition,replicate,value|g,ko,1,1.5|g,ko,2,2|h,ko,2,4|h,ko,1,3", "ko_1|ko_2"),
        ("gene,patient,sample,value|g,pt,tt,1.5|g,pt,nn,2|h,pt,nn,4|h,pt,tt,3", "tt|nn"),
        ("id,logCPM,F,a,b|g,1.1,9,1.5,2|h,2.1,8,3,4", "a|b"),
        ("id,Area,Area a,Area b|g,3.5,1.5,2|h,7,3,4", "Area a|Area b"),
        ("sample,gene,count|a,g,1.5|a,h,3|a,g,2|a,h,4", "a_1|a_2"),
    ] {
        assert_eq!(
            read(&table(text)),
            format!("g|h x {samples} [[1.5, 2.0], [3.0, 4.0]]"),
            "{text}"
        );
    }
}

#[test]
fn designs_in_the_names_are_no_families() {
    for names in [
        "a_pre,a_post,b_pre,b_post",
        "wt_1,wt_2,ko_1,ko_2",
        "a,a_P,b,b_P",
        "a_SD,a_PD,b_SD,b_PD",
        "FDR_1,FDR_2,MZ,FO",
        "wt.counts,ko.counts,het.counts,other",
        "a_total,a,b_total,b",
        "SD_1,SD_2,Norm_1,Norm_2",
    ] {
        let found = read(&table(&format!("gene,{names}|g,5,6,7,8|h,9,3,4,5")));
        assert!(found.contains(&format!("x {} [", names.replace(',', "|"))), "{found}");
    }
}

#[test]
fn rival_families_are_refused_until_samples_are_chosen() {
    for (text, pattern, expected) in [
        ("id,a_tpm,b_tpm,a_counts,b_counts|g,1.5,2,7,8", "*_tpm", "g x a_tpm|b_tpm [[1.5, 2.0]]"),
        (
            "id,a_x,a_y,b_x,b_y,c_x,c_y|g,90,0.1,80,0.2,70,0.3",
            "*x",
            "g x a_x|b_x|c_x [[90.0, 80.0, 70.0]]",
        ),
    ] {
        assert_eq!(refusal(&table(text)).option.as_deref(), Some("samples"));
        assert_eq!(shown(read_with(table(text).as_bytes(), &[("samples", pattern)])), expected);
    }
    let text = table("id,a,Score,b|g,1,2,bad|h,3,4,5");
    assert_eq!(
        shown(read_with(text.as_bytes(), &[("samples", "a, Score")])),
        "g|h x a|Score [[1.0, 2.0], [3.0, 4.0]]"
    );
    assert!(read_with(text.as_bytes(), &[("dropSamples", "z*")]).is_err());
}

#[test]
fn names_tell_the_rows_apart() {
    for (text, names) in [
        ("Kind,Name,a|Pos,x,1|Pos,y,2|Neg,z,3", "x|y|z"),
        ("Change,Context,a|C>A,ACA,1|C>A,ACC,2|C>T,ACA,3", "C>A ACA|C>A ACC|C>T ACA"),
        ("Type,Base,Size,a|DEL,C,1,1|DEL,C,5+,2|DEL,T,1,3", "DEL C 1|DEL C 5+|DEL T 1"),
        ("Symbol,Entrez_Id,a|,71,1|---,72,2|nan,73,3", "71|72|nan"),
        ("Symbol,Probe,a|x,p1,1|x,p2,2|y,p3,3", "x|x|y"),
        ("gene,biotype,a|x,coding,1|y,coding,2|z,coding,3", "x|y|z"),
    ] {
        assert_eq!(read(&table(text)), format!("{names} x a [[1.0], [2.0], [3.0]]"), "{text}");
    }
    let turned = read_with(b"sample,IDS,STRAND,SCORE\na,1,2,3\n", &[("genesIn", "columns")]);
    assert_eq!(shown(turned), "IDS|STRAND|SCORE x a [[1.0], [2.0], [3.0]]");
}

#[test]
fn trimmed_lines_are_told_from_damaged_ones() {
    let trimmed = table("id,a,b,c|g,1,2,3|h,,4|i,5,6");
    assert_eq!(read(&trimmed), "g|h|i x a|b|c [[1.0, 2.0, 3.0], [NaN, 4.0, NaN], [5.0, 6.0, NaN]]");
    assert_eq!(refusal(&table("id,a,b,c|g,1,2,3|h,3,4|i,5,6")).row, Some(3));
    assert_eq!(
        refusal(&table("sample,gene,n|a,g,1|a,h,2|a,h,3|b,g,4|b,h,5")).code,
        Code::AmbiguousFile
    );
}

#[test]
fn ordinary_table_is_not_taken_for_a_long_one() {
    for (text, samples) in [
        ("gene,treatment,control|g,0,1|h,0,2|i,0,3|j,5,4", "treatment|control"),
        ("gene,kind,control,treatment|g,xx,1,0|h,xx,2,0|i,xx,3,0|j,yy,5,4", "control|treatment"),
        ("gene,sample,blank|g,0,1|h,0,2|i,0,3|j,5,4", "sample|blank"),
        ("gene,kind,treatment,control|g,xx,1,1|h,xx,2,2|i,xx,3,3|j,yy,5,4", "treatment|control"),
        ("gene,library,a_counts,b_counts|g,A1,1,1|h,A1,2,2|i,B1,3,3|j,B1,5,4", "a_counts|b_counts"),
    ] {
        let found = read(&table(text));
        assert!(found.starts_with(&format!("g|h|i|j x {samples} [")), "{found}");
    }
}
