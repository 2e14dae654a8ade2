//! Where the bytes of a stored matrix lie: in a file, or in memory for the library.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::FileExt;

use bytemuck::Pod;

use crate::error::Result;

pub enum Medium {
    File(File),
    Memory(Vec<u8>),
}

impl Medium {
    pub fn size(&self) -> io::Result<u64> {
        match self {
            Self::File(file) => Ok(file.metadata()?.len()),
            Self::Memory(bytes) => Ok(bytes.len() as u64),
        }
    }

    pub fn read<T: Pod>(&self, offset: u64, count: usize) -> Result<Vec<T>> {
        let mut items = vec![T::zeroed(); count];
        self.read_into(offset, &mut items)?;
        Ok(items)
    }

    pub fn read_into<T: Pod>(&self, offset: u64, items: &mut [T]) -> io::Result<()> {
        let buffer = bytemuck::cast_slice_mut(items);
        match self {
            Self::File(file) => file.read_exact_at(buffer, offset),
            Self::Memory(bytes) => {
                let mut rest = bytes.get(offset as usize..).unwrap_or_default();
                io::Read::read_exact(&mut rest, buffer)
            }
        }
    }

    pub fn copy_to(&self, destination: &mut File) -> io::Result<()> {
        match self {
            Self::File(file) => {
                let mut file: &File = file;
                file.rewind()?;
                io::copy(&mut file, destination).map(drop)
            }
            Self::Memory(bytes) => destination.write_all(bytes),
        }
    }
}

impl Write for Medium {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        match self {
            Self::File(file) => file.write(buffer),
            Self::Memory(bytes) => bytes.write(buffer),
        }
    }

    /// Neither medium has a buffer to flush.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
