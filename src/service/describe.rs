//! Gives a reply its description and its values from one list of fields, so they cannot disagree.

use std::marker::PhantomData;
use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Serialize, Serializer};

use super::schema::{Field, Occurs, Scalar, Type};

/// A reply, or a part of one.
pub trait Described {
    const TYPE: Type;
    const OCCURS: Occurs = Occurs::Once;

    fn to_tree(&self) -> Tree;
}

/// A reply's values under their public names, for a face to write.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Tree {
    Absent,
    /// Text also carries bytes, in base64, and times, as in RFC 3339.
    Text(String),
    Integer(u64),
    Number(f64),
    Cell(Cell),
    List(Vec<Tree>),
    Record(#[serde(serialize_with = "as_map")] Vec<(&'static str, Tree)>),
}

/// A table's cell carries its type, since no schema can know it.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub enum Cell {
    Missing,
    Text(String),
    Integer(u64),
    Number(f64),
    Boolean(bool),
}

fn as_map<S: Serializer>(fields: &[(&str, Tree)], serializer: S) -> Result<S::Ok, S::Error> {
    let present = fields.iter().filter(|(_, value)| !matches!(value, Tree::Absent));
    serializer.collect_map(present.map(|(name, value)| (name, value)))
}

macro_rules! scalars {
    ($($type:ty as $scalar:ident: |$value:ident| $tree:expr;)*) => {$(
        impl Described for $type {
            const TYPE: Type = Type::Scalar(Scalar::$scalar);

            fn to_tree(&self) -> Tree {
                let $value = self;
                $tree
            }
        }
    )*};
}

scalars! {
    String as Text: |text| Tree::Text(text.clone());
    &str as Text: |text| Tree::Text(text.to_string());
    Vec<u8> as Bytes: |bytes| Tree::Text(BASE64_STANDARD.encode(bytes));
    SystemTime as Time: |time| Tree::Text(humantime::format_rfc3339_seconds(*time).to_string());
    usize as Int32: |count| Tree::Integer(*count as u64);
    u64 as Int64: |count| Tree::Integer(*count);
    f64 as Number: |number| Tree::Number(*number);
    Cell as Cell: |cell| Tree::Cell(cell.clone());
}

impl<T: Described> Described for Option<T> {
    const TYPE: Type = T::TYPE;
    const OCCURS: Occurs = Occurs::Optional;

    fn to_tree(&self) -> Tree {
        self.as_ref().map_or(Tree::Absent, T::to_tree)
    }
}

impl<T: Described> Described for Vec<T> {
    const TYPE: Type = T::TYPE;
    const OCCURS: Occurs = Occurs::Repeated;

    fn to_tree(&self) -> Tree {
        Tree::List(self.iter().map(T::to_tree).collect())
    }
}

/// The getter is never called: it lets the compiler find the field's type.
pub const fn field<R, T: Described>(
    name: &'static str,
    _getter: fn(&R) -> PhantomData<T>,
    help: &'static str,
) -> Field {
    Field { name, kind: T::TYPE, occurs: T::OCCURS, help }
}

pub fn type_of<T>(_value: &T) -> PhantomData<T> {
    PhantomData
}

/// Describes types that exist already. A field is its public name, its value and its help.
macro_rules! describe {
    ($($type:ty as $record:expr, |$this:ident| {
        $($name:literal: $value:expr => $help:literal,)*
    })*) => {$(
        impl Described for $type {
            const TYPE: Type = Type::Record(&Record {
                name: $record,
                fields: &[$(field($name, |$this: &$type| type_of(&$value), $help)),*],
            });

            fn to_tree(&self) -> Tree {
                let $this = self;
                Tree::Record(vec![$(($name, $value.to_tree())),*])
            }
        }
    )*};
}

/// Defines new structs and describes them. A field is its public name, its Rust name and type, and
/// its help.
macro_rules! replies {
    ($(struct $type:ident { $($name:literal $field:ident: $kind:ty = $help:literal,)* })*) => {$(
        pub struct $type {
            $(#[doc = $help] pub $field: $kind,)*
        }

        describe! { $type as stringify!($type), |reply| { $($name: reply.$field => $help,)* } }
    )*};
}

pub(super) use {describe, replies};
