//! The committed files that are made from the declarations.
//!
//! After changing an option, an operation or a limit: `REGENERATE=1 cargo test generated`.

mod citation;
mod galaxy;
mod man;
mod python;
mod r;

use std::collections::{BTreeMap, BTreeSet};

use bionmf::internals::{
    ANALYSES, Code, Declaration, Described, Error, Field, Kind, MAX_COLUMNS, MAX_CONSENSUS_SAMPLES,
    MAX_FILE_CHUNK, MAX_KEPT_VALUES, MAX_LABEL_BYTES, MAX_LINE_BYTES, MAX_LISTED_FILES,
    MAX_MARKUP_BYTES, MAX_NAME_BYTES, MAX_PACKING_RATIO, MAX_ROWS, MAX_TEXT_BYTES, OPERATIONS,
    Occurs, Type, read_options, wsdl, xsd_name,
};

use crate::support::in_repository;

fn assert_current(path: &str, expected: &str) {
    if std::env::var_os("REGENERATE").is_some() {
        std::fs::write(in_repository(path), expected).unwrap();
    }
    let committed = std::fs::read_to_string(in_repository(path)).unwrap();
    assert!(committed == expected, "{path} has drifted; run REGENERATE=1 cargo test generated");
}

/// A page whose end, below a marker, is generated.
fn assert_page_current(path: &str, generated: &str) {
    const MARKER: &str = "<!-- The rest is generated: REGENERATE=1 cargo test generated -->\n";
    let page = std::fs::read_to_string(in_repository(path)).unwrap();
    assert_current(path, &format!("{}{MARKER}{generated}", page.split(MARKER).next().unwrap()));
}

/// Gives the flags of every analysis's options of some kinds.
fn flags_where(is_wanted: fn(&Kind) -> bool) -> BTreeSet<String> {
    let all = ANALYSES.iter().flat_map(|analysis| analysis.declarations());
    all.filter(|option| is_wanted(&option.kind)).map(|option| option.flag_name()).collect()
}

fn table(header: &str, rows: impl IntoIterator<Item = String>) -> String {
    let rule = "|---".repeat(header.split('|').count());
    rows.into_iter()
        .fold(format!("\n| {header} |\n{rule}|\n"), |table, row| format!("{table}| {row} |\n"))
}

fn fields(fields: &[Field]) -> String {
    let row = |field: &Field| {
        let kind = match field.kind {
            Type::Scalar(scalar) => xsd_name(scalar).to_owned(),
            Type::Record(record) => format!("[{}](#{})", record.name, record.name.to_lowercase()),
            Type::ReadOptions => "[options](options.md#reading-a-matrix)".to_owned(),
            Type::Analysis => {
                let names: Vec<String> =
                    ANALYSES.iter().map(|a| format!("`{}`", a.element_name())).collect();
                return format!("{} | [options](options.md) | {}", names.join(" or "), field.help);
            }
        };
        let occurs = match field.occurs {
            Occurs::Once => "",
            Occurs::Optional => ", optional",
            Occurs::Repeated => ", repeated",
        };
        format!("`{}` | {kind}{occurs} | {}", field.name, field.help)
    };
    if fields.is_empty() {
        String::new()
    } else {
        table("element | type | meaning", fields.iter().map(row))
    }
}

fn options(options: &[Declaration]) -> String {
    let row = |option: &Declaration| {
        let default = option.default.as_ref().map_or(String::new(), |value| format!("`{value}`"));
        let (name, flag, allowed) = (option.name, option.flag_name(), option.allowed());
        format!("`{name}`, `--{flag}` | {allowed} | {default} | {}", option.help)
    };
    table("option | takes | default | meaning", options.iter().map(row))
}

#[test]
fn wsdl_is_current() {
    assert_current("wsdl/bionmf.wsdl", &wsdl("http://127.0.0.1:8080/soap"));
}

/// A strict client writes and expects a type's elements in the order of the WSDL that it was made from.
#[test]
fn elements_keep_the_order_of_the_released_wsdl() {
    fn elements_by_type(wsdl: &str) -> BTreeMap<&str, Vec<&str>> {
        let name = |rest| str::split(rest, '"').next().unwrap();
        let types = wsdl.split("<xsd:complexType name=\"").skip(1);
        let bodies = types.map(|rest| rest.split("</xsd:complexType>").next().unwrap());
        let elements = |body| str::split(body, "<xsd:element name=\"").skip(1).map(name).collect();
        bodies.map(|body| (name(body), elements(body))).collect()
    }
    let released = std::fs::read_to_string(in_repository("tests/fixtures/released.wsdl")).unwrap();
    let current = wsdl("http://127.0.0.1:8080/soap");
    let (released, mut current) = (elements_by_type(&released), elements_by_type(&current));
    assert!(!released.is_empty());
    for (name, elements) in released {
        let mut kept = current.remove(name).expect(name);
        kept.retain(|element| elements.contains(element));
        assert_eq!(kept, elements, "{name}");
    }
}

#[test]
fn soap_reference_is_current() {
    let (mut page, mut records) = (String::from("\n## Operations\n"), Vec::new());
    for operation in OPERATIONS {
        let Type::Record(result) = operation.gives else {
            panic!("{} gives no record", operation.name)
        };
        let gives = format!("[{}](#{})", result.name, result.name.to_lowercase());
        page += &format!(
            "\n### {}\n\n{} Its result: {gives}.\n{}",
            operation.name,
            operation.about,
            fields(operation.takes)
        );
        operation.gives.collect_records(&mut records);
    }
    Error::TYPE.collect_records(&mut records);
    page += "\n## Types\n";
    for record in records {
        page += &format!("\n### {}\n{}", record.name, fields(record.fields));
    }
    page += "\n## Error codes\n";
    page += &table(
        "code | meaning",
        Code::ALL.map(|code| format!("`{}` | {}", code.name(), code.meaning())),
    );
    assert_page_current("docs/soap.md", &page);
}

#[test]
fn options_reference_is_current() {
    let mut page = format!("\n## Reading a matrix\n{}", options(&read_options()));
    let mut shown: Vec<(&str, String)> = Vec::new();
    for analysis in ANALYSES {
        let (title, name, element) = (analysis.title, analysis.name, analysis.element_name());
        page +=
            &format!("\n## {title}\n\n`bionmf run {name}`, or `{element}` in `launchAnalysis`.\n");
        let (mut first_shown, mut shared) = (Vec::new(), Vec::<(&str, Vec<String>)>::new());
        for option in analysis.declarations() {
            let text = format!("{option:?}");
            let Some(&(first, _)) = shown.iter().find(|(_, other)| *other == text) else {
                shown.push((title, text));
                first_shown.push(option);
                continue;
            };
            let at = shared.iter().position(|(other, _)| *other == first).unwrap_or_else(|| {
                shared.push((first, Vec::new()));
                shared.len() - 1
            });
            shared[at].1.push(format!("`{}`", option.name));
        }
        page += &options(&first_shown);
        for (first, names) in shared {
            let anchor = first.to_lowercase().replace(' ', "-");
            page += &format!("\nAs in [{first}](#{anchor}): {}.\n", names.join(", "));
        }
    }
    assert_page_current("docs/options.md", &page);
}

#[test]
fn settings_reference_is_current() {
    let command = bionmf::internals::command();
    let row = |flag: &clap::Arg| {
        let defaults: Vec<String> = flag
            .get_default_values()
            .iter()
            .map(|value| format!("`{}`", value.display()))
            .collect();
        let choices: Vec<String> = flag
            .get_possible_values()
            .iter()
            .map(|value| format!("`{}`", value.get_name()))
            .collect();
        let choices = if choices.is_empty() || !flag.get_action().takes_values() {
            String::new()
        } else {
            format!(" ({})", choices.join(", "))
        };
        format!(
            "`{}` | {} | {}{choices}.",
            flag.get_long().unwrap(),
            defaults.concat(),
            flag.get_help().unwrap()
        )
    };
    let flags = command.find_subcommand("serve").unwrap().get_arguments();
    assert_page_current("docs/settings.md", &table("setting | default | meaning", flags.map(row)));
}

#[test]
fn limits_are_current() {
    let limits = [
        format!("A request, apart from an upload's content | {} KiB", MAX_MARKUP_BYTES >> 10),
        format!("An upload's name | {} bytes", MAX_NAME_BYTES),
        format!("Rows of a matrix | {MAX_ROWS}"),
        format!("Columns of a matrix | {MAX_COLUMNS}"),
        format!("Substitutions in MAF and VCF files | {}", bionmf::internals::MAX_MUTATIONS),
        format!("A label | {MAX_LABEL_BYTES} bytes"),
        format!("A line of text | {} MiB", MAX_LINE_BYTES >> 20),
        format!("A file of classes | {} MiB", MAX_TEXT_BYTES >> 20),
        format!("A packed file, unpacked | 20 MB plus {MAX_PACKING_RATIO} times its size"),
        format!(
            "A sparse matrix that a step makes dense | {} GB",
            bionmf::internals::MAX_FILLED_BYTES / 1_000_000_000
        ),
        format!("Matrices of one option | {}", bionmf::internals::MAX_LISTED),
        format!("Numbers in the factors that `keep` keeps | {MAX_KEPT_VALUES}"),
        format!(
            "Samples in a consensus matrix; past that, a random choice | {MAX_CONSENSUS_SAMPLES}"
        ),
        format!("One `getFile` reply | {} MiB of the file", MAX_FILE_CHUNK >> 20),
        format!("Cells in one `getTable` reply | {}", bionmf::internals::MAX_PAGE_CELLS),
        format!("Files that `getResults` lists | {}", MAX_LISTED_FILES),
    ];
    assert_page_current("docs/server.md", &table("what | at most", limits));
}
