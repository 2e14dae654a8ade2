//! The Galaxy tool: a form for each analysis, and the command that it fills in.

use bionmf::internals::{ANALYSES, Declaration, Kind, Section, label, read_options};
use quick_xml::escape::escape;

use super::assert_current;

/// The parts in capitals are filled in.
const TEMPLATE: &str = include_str!("galaxy.xml");

fn parameter(option: &Declaration) -> String {
    let select = |choices: &[&str]| {
        String::from_iter(
            choices.iter().map(|choice| format!(r#"<option value="{choice}">{choice}</option>"#)),
        )
    };
    let (kind, content) = match &option.kind {
        Kind::Integer { min, max } => {
            (format!(r#""integer" min="{min}" max="{max}""#), String::new())
        }
        Kind::Number { .. } => (r#""float""#.to_owned(), String::new()),
        Kind::Flag => (r#""select""#.to_owned(), select(&["true", "false"])),
        Kind::Choice(choices) => (r#""select""#.to_owned(), select(choices)),
        Kind::Text => (r#""text""#.to_owned(), r#"<expand macro="any_text"/>"#.to_owned()),
        Kind::File => (r#""data" format="data""#.to_owned(), String::new()),
        Kind::Model => (r#""data" format="json""#.to_owned(), String::new()),
        Kind::Matrices => (r#""data" format="data" multiple="true""#.to_owned(), String::new()),
    };
    let help = format!("{} {}", option.help, option.takes()).replace('`', "");
    format!(
        r#"<param argument="--{}" type={kind} optional="true" label="{}" help="{}">{content}</param>"#,
        option.flag_name(),
        escape(label(option.name)),
        escape(help),
    )
}

/// Gives the lines of a folded section, unless it would be empty.
fn section(name: &str, title: &str, options: &[&Declaration]) -> Vec<String> {
    let parameters = options.iter().map(|option| format!("  {}", parameter(option)));
    let opening = format!(r#"<section name="{name}" title="{title}">"#);
    let lines = [opening].into_iter().chain(parameters).chain(["</section>".to_owned()]);
    lines.filter(|_| !options.is_empty()).collect()
}

fn indented(lines: impl IntoIterator<Item = String>, depth: usize) -> String {
    Vec::from_iter(lines).join(&format!("\n{}", "  ".repeat(depth)))
}

#[test]
fn tool_is_current() {
    let (mut forms, mut flags, mut matrices) = (Vec::new(), Vec::new(), Vec::new());
    for analysis in ANALYSES {
        let options = analysis.declarations();
        let (main, further): (Vec<_>, Vec<_>) =
            options.iter().partition(|option| option.section == Section::Main);
        let parameters = main.iter().map(|option| parameter(option));
        let lines = parameters.chain(section("further", "Further options", &further));
        forms.push(format!(r#"<when value="{}">"#, analysis.name));
        forms.extend(lines.map(|line| format!("  {line}")));
        forms.push("</when>".to_owned());
        for option in &options {
            let list =
                if matches!(option.kind, Kind::Matrices) { &mut matrices } else { &mut flags };
            if !list.contains(&option.flag_name()) {
                list.push(option.flag_name());
            }
        }
    }
    // A genome is a path, and a path from a form would open any file on the machine.
    let reading =
        Vec::from_iter(read_options().into_iter().filter(|option| option.name != "genome"));
    let choices = ANALYSES.iter().map(|analysis| {
        format!(
            r#"<option value="{}">{}: {}</option>"#,
            analysis.name,
            analysis.title,
            escape(analysis.about)
        )
    });
    flags.extend(reading.iter().map(Declaration::flag_name));
    let tool = TEMPLATE
        .replace("VERSION_OF_CRATE", env!("CARGO_PKG_VERSION"))
        .replace("PLAIN_FLAGS", &flags.join(" "))
        .replace("MATRIX_FLAGS", &matrices.join(" "))
        .replace("<CHOICES/>", &indented(choices, 4))
        .replace("<FORMS/>", &indented(forms, 3))
        .replace(
            "<READING/>",
            &indented(section("reading", "Reading the matrix", &Vec::from_iter(&reading)), 2),
        );
    assert_current("clients/workflows/galaxy/bionmf.xml", &tool);
}
