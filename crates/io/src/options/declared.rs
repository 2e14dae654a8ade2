//! Declarations that know the type which they are read as.

use std::rc::Rc;

use super::arguments::{Arguments, InputFile, names_of};
use super::declaration::{Declaration, Kind, Section, Value};
use super::values::{Given, Options};
use crate::error::Result;
use crate::matrix::StoredMatrix;

/// One option or a struct of them, with the way from checked values to a `T` and back.
#[derive(Clone)]
pub struct Declared<T> {
    pub declarations: Vec<Declaration>,
    read: Rc<dyn Fn(&Arguments) -> T>,
    record: Rc<Record<T>>,
}

type Record<T> = dyn Fn(&T, &mut Options);

/// Defines a struct, and its `declare`, which takes the parameters after its name. A field is one
/// option, whose doc comment is its help, or another such struct.
#[macro_export]
macro_rules! declare_options {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident($($parameter:ident: $parameter_type:ty),*) {
            $($(#[doc = $help:literal])* $field:ident: $type:ty = $declared:expr,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone)]
        pub struct $name {
            $(pub $field: $type,)*
        }

        impl $name {
            pub fn declare($($parameter: $parameter_type),*) -> $crate::options::Declared<Self> {
                $(let $field = $declared.help(concat!($($help),*).trim());)*
                let declarations = [$(&$field.declarations[..]),*].concat();
                let read = {
                    $(let $field = $field.clone();)*
                    move |arguments: &_| Self { $($field: $field.read(arguments)),* }
                };
                $crate::options::Declared::new(declarations, read, move |options: &Self, values| {
                    $($field.record(&options.$field, values);)*
                })
            }
        }
    };
}

pub fn integer(name: &'static str, min: usize, max: usize) -> Declared<Option<usize>> {
    let kind = Kind::Integer { min: min as i64, max: max as i64 };
    single(name, kind, Value::count, |&count| Value::Integer(count as i64))
}

pub fn number(name: &'static str, min: f64, max: f64) -> Declared<Option<f64>> {
    let read = |value: &Value| if let &Value::Number(x) = value { Some(x) } else { None };
    single(name, Kind::Number { min, max }, read, |&x| Value::Number(x))
}

pub fn flag(name: &'static str) -> Declared<Option<bool>> {
    single(name, Kind::Flag, |value| Some(*value == Value::Flag(true)), |&on| Value::Flag(on))
}

pub fn text(name: &'static str) -> Declared<Option<String>> {
    single(name, Kind::Text, |value| Some(value.to_string()), |text| Value::Text(text.clone()))
}

/// Each of `choices` is a spelling and what it stands for.
pub fn choice<T: Copy + PartialEq + 'static>(
    name: &'static str,
    choices: &[(&'static str, T)],
) -> Declared<Option<T>> {
    let kind = Kind::Choice(choices.iter().map(|choice| choice.0).collect());
    let (to_read, to_write) = (choices.to_vec(), choices.to_vec());
    let read = move |value: &Value| {
        to_read.iter().find(|choice| choice.0 == value.to_string()).map(|choice| choice.1)
    };
    single(name, kind, read, move |&chosen| Value::Text(spelling(&to_write, chosen).to_owned()))
}

/// How users spell one of `choices`.
pub fn spelling<T: PartialEq>(choices: &[(&'static str, T)], chosen: T) -> &'static str {
    choices.iter().find(|choice| choice.1 == chosen).expect("a declared choice").0
}

pub fn file(name: &'static str) -> Declared<Option<InputFile>> {
    attached(name, Kind::File)
}

/// An earlier job's model, whose rank is in the option of this name plus `Rank`.
pub fn model(name: &'static str) -> Declared<Option<InputFile>> {
    attached(name, Kind::Model)
}

pub fn matrices(name: &'static str) -> Declared<Vec<StoredMatrix>> {
    Declared::new(
        vec![Declaration::new(name, Kind::Matrices, "")],
        move |arguments| arguments.matrices.get(name).cloned().unwrap_or_default(),
        move |matrices: &Vec<_>, values| {
            if !matrices.is_empty() {
                values.0.insert(name.to_owned(), names_of(matrices));
            }
        },
    )
}

impl<T: 'static> Declared<T> {
    pub fn new(
        declarations: Vec<Declaration>,
        read: impl Fn(&Arguments) -> T + 'static,
        record: impl Fn(&T, &mut Options) + 'static,
    ) -> Self {
        Self { declarations, read: Rc::new(read), record: Rc::new(record) }
    }

    pub fn read(&self, arguments: &Arguments) -> T {
        (self.read)(arguments)
    }

    /// Checks and reads options that name no further input.
    pub fn parse(&self, given: &Given) -> Result<T> {
        Ok(self.read(&Arguments::new(Options::parse(&self.declarations, given)?)))
    }

    pub fn record(&self, options: &T, values: &mut Options) {
        (self.record)(options, values);
    }

    /// Gives what a user would type to get these options, leaving out the defaults.
    pub fn given(&self, options: &T) -> Given {
        let mut values = Options::default();
        self.record(options, &mut values);
        values.without_defaults(&self.declarations)
    }

    /// Gives the name of a single option, for a form's field or a refusal.
    pub fn name(&self) -> &'static str {
        self.declarations[0].name
    }

    /// Says whether the user gave any of these options, with whatever value.
    pub fn is_in(&self, given: &Given) -> bool {
        given.iter().any(|(name, _)| self.declares(name))
    }

    /// Reads these options from among others. Gives none if they would be refused.
    pub fn value_in(&self, given: &Given) -> Option<T> {
        let declared = given.iter().filter(|(name, _)| self.declares(name));
        self.parse(&declared.cloned().collect()).ok()
    }

    pub fn remove_from(&self, given: &mut Given) {
        given.retain(|(name, _)| !self.declares(name));
    }

    pub fn declares(&self, name: &str) -> bool {
        self.declarations.iter().any(|option| option.name == name)
    }

    /// Gives its help to an option that has none yet.
    pub fn help(mut self, help: &'static str) -> Self {
        for option in self.declarations.iter_mut().filter(|option| option.help.is_empty()) {
            option.help = help;
        }
        self
    }

    pub fn in_section(mut self, section: Section) -> Self {
        for option in &mut self.declarations {
            option.section = section;
        }
        self
    }

    /// Says that these options play a part only where `option` is set, to `value` if there is one.
    pub fn used_with(mut self, option: &'static str, value: Option<&'static str>) -> Self {
        self.declarations
            .iter_mut()
            .for_each(|declaration| declaration.used_with = Some((option, value)));
        self
    }

    pub fn rare(self) -> Self {
        self.in_section(Section::Rare)
    }

    /// Users cannot give an option that is not offered, and results do not name it, so it keeps its
    /// default.
    pub fn offered_if(self, is_offered: bool) -> Self {
        if is_offered {
            return self;
        }
        Self { declarations: Vec::new(), record: Rc::new(|_, _| {}), ..self }
    }
}

impl<T: Clone + 'static> Declared<Option<T>> {
    /// Gives the option a default, so that it always has a value.
    pub fn or(self, default: T) -> Declared<T> {
        let Self { declarations, read, record } = self.with_default(Some(default.clone()));
        Declared::new(
            declarations,
            move |arguments| read(arguments).unwrap_or_else(|| default.clone()),
            move |value: &T, values| record(&Some(value.clone()), values),
        )
    }

    /// Sets the default of an option that has one in some analyses only.
    pub fn with_default(mut self, default: Option<T>) -> Self {
        let mut values = Options::default();
        self.record(&default, &mut values);
        self.declarations[0].default = values.0.into_values().next();
        self
    }
}

fn single<T: 'static>(
    name: &'static str,
    kind: Kind,
    read: impl Fn(&Value) -> Option<T> + 'static,
    write: impl Fn(&T) -> Value + 'static,
) -> Declared<Option<T>> {
    Declared::new(
        vec![Declaration::new(name, kind, "")],
        move |arguments| arguments.values.0.get(name).and_then(&read),
        move |value: &Option<T>, values| {
            if let Some(value) = value {
                values.0.insert(name.to_owned(), write(value));
            }
        },
    )
}

fn attached(name: &'static str, kind: Kind) -> Declared<Option<InputFile>> {
    let by_name = single(name, kind, |_| None, |file: &InputFile| Value::Text(file.name.clone()));
    Declared { read: Rc::new(move |arguments| arguments.files.get(name).cloned()), ..by_name }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;
    use crate::options::options;

    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Rule {
        Objective,
        Never,
    }

    options! {
        pub struct Stopping() {
            /// When a run
            /// ends.
            rule: Rule = choice("stop", &[("objective", Rule::Objective), ("never", Rule::Never)])
                .or(Rule::Objective),
            /// How closely.
            tolerance: f64 = number("tolerance", 0.0, 1.0).or(0.5),
        }
    }

    options! {
        #[derive(Debug, PartialEq)]
        pub struct Fitting(can_turn: bool) {
            /// The highest.
            rank_max: Option<usize> = integer("rankMax", 1, 9),
            /// Whether to turn.
            transpose: bool = flag("transpose").or(false).offered_if(can_turn),
        }
    }

    options! {
        pub struct All(can_turn: bool) {
            fitting: Fitting = Fitting::declare(can_turn),
            stopping: Stopping = Stopping::declare().rare(),
        }
    }

    fn given(pairs: &[(&str, &str)]) -> Given {
        pairs.iter().map(|&(name, text)| (name.into(), text.into())).collect()
    }

    fn parse(pairs: &[(&str, &str)]) -> Result<All> {
        All::declare(true).parse(&given(pairs))
    }

    #[test]
    fn defaults_fill_what_is_not_given() {
        let options = parse(&[("transpose", "1")]).unwrap();
        assert_eq!(options.stopping.rule, Rule::Objective);
        assert_eq!(options.fitting, Fitting { rank_max: None, transpose: true });
    }

    #[test]
    fn struct_declares_its_fields_in_order_with_their_help() {
        let declared = All::declare(true).declarations;
        let names: Vec<&str> = declared.iter().map(|option| option.name).collect();
        assert_eq!(names, ["rankMax", "transpose", "stop", "tolerance"]);
        assert_eq!((declared[2].help, declared[2].section), ("When a run ends.", Section::Rare));
        assert_eq!(declared[2].takes(), "Takes one of objective, never; by default objective.");
    }

    #[test]
    fn chosen_value_is_recorded_as_a_user_would_give_it() {
        let mut options = parse(&[("stop", "NEVER")]).unwrap();
        options.fitting.rank_max = Some(4);
        assert_eq!(
            All::declare(true).given(&options),
            given(&[("rankMax", "4"), ("stop", "never")])
        );
    }

    #[test]
    fn option_that_is_not_offered_is_refused_and_not_recorded() {
        let declared = Fitting::declare(false);
        let refusal = declared.parse(&given(&[("transpose", "true")])).unwrap_err();
        assert_eq!(refusal.code, Code::UnknownOption);
        assert_eq!(declared.given(&Fitting { rank_max: None, transpose: true }), Given::new());
    }

    #[test]
    fn doubles_are_read_as_each_client_spells_them() {
        for text in ["+1e-5", "1e-05", "1.0E-5", " 0.00001\n"] {
            assert_eq!(parse(&[("tolerance", text)]).unwrap().stopping.tolerance, 1e-5);
        }
        for text in ["INF", "inf", "Inf", "NaN", "1,5"] {
            let error = parse(&[("tolerance", text)]).err().unwrap();
            assert!(error.message.ends_with("a number from 0 to 1"), "{error}");
        }
    }

    #[test]
    fn misspelt_option_is_answered_with_the_right_one() {
        let error = parse(&[("rank_max", "3")]).err().unwrap();
        assert_eq!(error.code, Code::UnknownOption);
        assert!(error.message.contains("`rankMax`"), "{error}");
    }

    #[test]
    fn repeated_option_is_refused() {
        let error = parse(&[("rankMax", "3"), ("rankMax", "4")]).err().unwrap();
        assert_eq!(error.option.as_deref(), Some("rankMax"));
    }

    #[test]
    fn whole_double_stays_a_double_in_a_record() {
        let declared = Stopping::declare().declarations;
        let values = Options::parse(&declared, &given(&[("tolerance", "1")])).unwrap();
        let stored = serde_json::to_vec(&values).unwrap();
        assert_eq!(serde_json::from_slice::<Options>(&stored).unwrap(), values);
    }
}
