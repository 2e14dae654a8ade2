//! Describes requests and replies, for the WSDL and the reference page.

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    pub occurs: Occurs,
    pub help: &'static str,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Occurs {
    Once,
    Optional,
    Repeated,
}

#[derive(Clone, Copy)]
pub enum Type {
    /// One of XML Schema's own, by its name.
    BuiltIn(&'static str),
    Record(&'static Record),
    ReadOptions,
    /// Not one element, but a choice of one for each analysis.
    Analysis,
}

pub struct Record {
    pub name: &'static str,
    pub fields: &'static [Field],
}

/// A Rust type's place in the schema.
pub trait Wire {
    const TYPE: Type;
    const OCCURS: Occurs = Occurs::Once;
}

impl Field {
    pub const fn of<T: Wire>(name: &'static str, help: &'static str) -> Self {
        Self { name, kind: T::TYPE, occurs: T::OCCURS, help }
    }

    pub const fn with_type(self, kind: Type) -> Self {
        Self { kind, ..self }
    }
}

impl Type {
    /// The records that it is made of, itself first, added to `found` unless they are there.
    pub fn collect_records(self, found: &mut Vec<&'static Record>) {
        if let Type::Record(record) = self
            && !found.iter().any(|other| other.name == record.name)
        {
            found.push(record);
            record.fields.iter().for_each(|field| field.kind.collect_records(found));
        }
    }
}

macro_rules! built_in {
    ($($type:ty => $name:literal),*) => {
        $(impl Wire for $type { const TYPE: Type = Type::BuiltIn($name); })*
    };
}

built_in!(String => "string", bool => "boolean", u32 => "int", u64 => "long", f64 => "double");

impl<T: Wire> Wire for Option<T> {
    const TYPE: Type = T::TYPE;
    const OCCURS: Occurs = Occurs::Optional;
}

impl<T: Wire> Wire for Vec<T> {
    const TYPE: Type = T::TYPE;
    const OCCURS: Occurs = Occurs::Repeated;
}

/// Declares yaserde structs together with their schema. A field is its element's name, its Rust
/// name and type, XML Schema's type if that is not the usual one, and its help.
macro_rules! records {
    ($(struct $record:ident {
        $($name:tt $field:ident: $outer:ident $(<$inner:ident>)? $(as $built_in:literal)? = $help:literal,)*
    })*) => {$(
        #[derive(yaserde_derive::YaSerialize, serde::Serialize)]
        pub struct $record {
            $(#[yaserde(rename = $name)] #[serde(rename = $name)] pub $field: $outer $(<$inner>)?,)*
        }

        impl Wire for $record {
            const TYPE: Type = Type::Record(&Record {
                name: stringify!($record),
                fields: &[$(
                    Field::of::<$outer $(<$inner>)?>($name, $help)$(.with_type(Type::BuiltIn($built_in)))?
                ),*],
            });
        }
    )*};
}

pub(super) use records;
