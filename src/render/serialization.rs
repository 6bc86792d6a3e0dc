//! Writes a document as JSON or YAML.

use std::io::{self, Write};

use serde::Serialize;

pub fn write_json(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, document)?;
    writeln!(out)
}

pub fn write_yaml(out: &mut impl Write, document: &impl Serialize) -> io::Result<()> {
    serde_saphyr::to_io_writer(out, document).map_err(io::Error::other)
}
