//! Ids, and the keys that stand for them on disk.
//!
//! Whoever has an id may read and delete what it names, so it is a secret: folder names, command
//! lines and logs carry only its key. A key is hexadecimal, so no id can leave the data folder.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

#[derive(Clone)]
pub struct Id(String);

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key(String);

impl Id {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().to_string())
    }

    /// One `signature`, which is 32 hexadecimal digits, always gives the same id.
    pub fn from_signature(signature: &str) -> Self {
        Self(uuid::Uuid::parse_str(signature).expect("a signature").to_string())
    }

    pub fn is_one(text: &str) -> bool {
        uuid::Uuid::parse_str(text).is_ok()
    }

    pub fn key(&self, owner: Option<&str>) -> Key {
        Key::of(&self.0, owner)
    }

    pub fn reveal(self) -> String {
        self.0
    }
}

impl Key {
    /// Makes the key of any text that a user gives as an id. With another owner, the same id names
    /// nothing.
    pub fn of(id: &str, owner: Option<&str>) -> Self {
        let [id, owner] =
            [&id.trim().to_ascii_lowercase(), owner.unwrap_or("")].map(Sha256::digest);
        let digest = Sha256::digest([id, owner].concat());
        Self(digest[..16].iter().map(|byte| format!("{byte:02x}")).collect())
    }

    pub fn from_file_name(name: &str) -> Option<Self> {
        (name.len() == 32 && name.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .then(|| Self(name.to_owned()))
    }
}

impl fmt::Display for Key {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
