//! The man page, with a section for each command and each analysis.

use clap::Command;
use clap_mangen::Man;

use super::assert_current;

/// An analysis has only the options of its short help, since all of them would fill a hundred pages.
fn section(command: &Command, parents: &str) -> String {
    let name = format!("{parents} {}", command.get_name());
    let usage = command.clone().bin_name(&name).render_usage().to_string();
    let flags = command.get_arguments().filter(|flag| !flag.is_hide_short_help_set());
    let flags = flags.map(|flag| flag.clone().help_heading(None));
    let about = format!("{}\n\n{usage}", command.get_about().unwrap());
    let plain = Command::new("plain").long_about(about).disable_help_flag(true);
    let mut text = Vec::new();
    Man::new(plain.clone()).render_description_section(&mut text).unwrap();
    let reset = |flag: clap::Arg| {
        flag.required_unless_present(clap::builder::Resettable::Reset)
            .conflicts_with(clap::builder::Resettable::Reset)
            .requires(clap::builder::Resettable::Reset)
    };
    Man::new(plain.args(flags.map(reset))).render_options_section(&mut text).unwrap();
    let text = String::from_utf8(text).unwrap();
    let body = text.lines().filter(|line| !line.starts_with(".SH") && !line.contains(".ds Aq"));
    let below = command.get_subcommands().map(|below| section(below, &name));
    format!(
        ".SH \"{}\"\n{}\n{}",
        name.to_uppercase(),
        Vec::from_iter(body).join("\n"),
        String::from_iter(below)
    )
}

#[test]
fn man_page_is_current() {
    let command = bionmf::internals::command();
    let (man, mut opening) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut opening).unwrap();
    man.render_name_section(&mut opening).unwrap();
    man.render_synopsis_section(&mut opening).unwrap();
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    let page = String::from_utf8(opening).unwrap()
        + ".SH DESCRIPTION\nAdd \\-\\-help to any command to see all of its options.\n\
           The exit status is 0 when done, 2 when the input or an option was refused, and 1 otherwise.\n"
        + &String::from_iter(shown.map(|command| section(command, "bionmf")));
    assert_current("docs/bionmf.1", &page);
}
