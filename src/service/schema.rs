//! The terms in which requests and replies are described. Each face makes its own schema of them.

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
    Scalar(Scalar),
    Record(&'static Record),
    ReadOptions,
    /// One of the analyses, with its options.
    Analysis,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    Text,
    Bytes,
    Time,
    Int32,
    Int64,
    Number,
    /// A table's cell is text, a number, a boolean or missing.
    Cell,
}

pub struct Record {
    pub name: &'static str,
    pub fields: &'static [Field],
}

impl Type {
    /// The records that it is made of, itself first, added to `found` unless they are there.
    pub fn collect_records(self, found: &mut Vec<&'static Record>) {
        if let Type::Record(record) = self
            && !found.iter().any(|other| other.name == record.name)
        {
            found.push(record);
            for field in record.fields {
                field.kind.collect_records(found);
            }
        }
    }
}
