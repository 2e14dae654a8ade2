//! What parts a table's cells, and what marks a number's decimals.

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Separator {
    pub name: &'static str,
    pub format: &'static str,
    pub byte: u8,
}

pub const TAB: Separator = Separator { name: "tab", format: "tab-separated", byte: b'\t' };

/// The separators are listed in the order that settles a tie.
pub const SEPARATORS: [Separator; 4] = [
    TAB,
    Separator { name: "semicolon", format: "semicolon-separated", byte: b';' },
    Separator { name: "comma", format: "comma-separated", byte: b',' },
    Separator { name: "space", format: "space-separated", byte: b' ' },
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mark {
    Point,
    Comma,
}
