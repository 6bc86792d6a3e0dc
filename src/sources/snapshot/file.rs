//! The snapshot file format: a signature, a version, and one checksummed zstd frame of MessagePack.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::error::{CorruptionError, SnapshotFileError};
use super::records::Stored;
use crate::filesystem::atomic::{StagedOutput, get_parent_directory, has_foreign_contents, is_stream};
use crate::k8s::time::{DAY, Instant, MAX_STEPS, Step, is_valid_instant};
use crate::sizing::usage::history::{Snapshot, WorkloadHistory};

const SIGNATURE: &[u8; 10] = b"rightsize\0";
const VERSION: u16 = 1;
/// Enough for about 130,000 container histories of 14 days.
const MAX_DECOMPRESSED_BYTES: u64 = 4 << 30;
const BUFFER_BYTES: usize = 1 << 16;

pub fn read_snapshot(path: &Path) -> Result<Snapshot, SnapshotFileError> {
    let path = path.to_owned();
    let mut file =
        File::open(&path).map_err(|source| SnapshotFileError::Unreadable { path: path.clone(), source })?;
    match read_version(&mut file) {
        Some(VERSION) => decode_snapshot(file).map_err(|source| SnapshotFileError::Corrupt { path, source }),
        Some(version) => {
            Err(SnapshotFileError::UnsupportedVersion { path, version, expected_version: VERSION })
        }
        None => Err(SnapshotFileError::InvalidHeader { path }),
    }
}

fn read_version(file: &mut File) -> Option<u16> {
    let mut header = [0; SIGNATURE.len() + 2];
    file.read_exact(&mut header).ok()?;
    Some(u16::from_le_bytes(header.strip_prefix(SIGNATURE)?.try_into().ok()?))
}

/// Decompresses on a second thread while the calling thread parses.
fn decode_snapshot(compressed_data: impl Read + Send) -> Result<Snapshot, CorruptionError> {
    let (reader, mut writer) = io::pipe()?;
    std::thread::scope(|scope| {
        let decompression = scope.spawn(move || {
            let decompressed_data = zstd::Decoder::new(compressed_data)?.take(MAX_DECOMPRESSED_BYTES);
            io::copy(&mut io::BufReader::with_capacity(BUFFER_BYTES, decompressed_data), &mut writer)
        });
        let parse_result = parse_snapshot(io::BufReader::with_capacity(BUFFER_BYTES, reader));
        // The checksum is verified at the frame's end.
        match decompression.join().expect("the decompression thread does not panic") {
            Err(error) if parse_result.is_ok() || error.kind() != io::ErrorKind::BrokenPipe => {
                Err(error.into())
            }
            _ => parse_result,
        }
    })
}

fn parse_snapshot(mut decompressed_data: impl Read) -> Result<Snapshot, CorruptionError> {
    let snapshot = Snapshot::from_record(rmp_serde::from_read(&mut decompressed_data)?);
    if !decompressed_data.read(&mut [0]).is_ok_and(|byte_count| byte_count == 0) {
        return Err(CorruptionError::TrailingData);
    }
    validate_snapshot(&snapshot)?;
    Ok(snapshot)
}

/// Checks the invariants that sizing relies on. Sizing allocates in proportion to the length of a history.
fn validate_snapshot(Snapshot { at, window, workloads, .. }: &Snapshot) -> Result<(), CorruptionError> {
    validate_instant("at", *at)?;
    validate_instant("window.start", window.start)?;
    validate_instant("window.end", window.end)?;
    if !(1..=DAY).contains(&window.step) {
        return Err(CorruptionError::InvalidStep(window.step));
    }
    let step_count = (window.end - window.start) / window.step;
    if !(0..=MAX_STEPS).contains(&step_count) {
        return Err(CorruptionError::InvalidStepCount(step_count));
    }
    let end_step = window.get_step_range().end;
    let first_error = workloads.par_iter().find_map_first(|history| {
        let source = validate_history(history, end_step).err()?.into();
        Some(CorruptionError::InvalidWorkload { id: history.workload.id.clone().into(), source })
    });
    first_error.map_or(Ok(()), Err)
}

fn validate_history(history: &WorkloadHistory, end_step: Step) -> Result<(), CorruptionError> {
    let min_step = end_step - MAX_STEPS;
    let validate_range = |field: &'static str, range: Range<Step>| {
        if range.start < min_step || range.end > end_step {
            return Err(CorruptionError::StepsOutOfRange { field, range, valid_range: min_step..end_step });
        }
        Ok(())
    };
    history.get_step_range().map_or(Ok(()), |range| validate_range("usage", range))?;
    for metrics in history.container_histories.iter().map(|container_history| &container_history.metrics) {
        for (field, series) in [
            ("usage.cpu", &metrics.usage.cpu),
            ("usage.memory", &metrics.usage.memory),
            ("running", &metrics.running),
        ] {
            if !series.is_valid() {
                return Err(CorruptionError::InvalidSeries { field });
            }
        }
        if !metrics.running.is_empty() {
            validate_range("running", metrics.running.get_step_range())?;
        }
        metrics.oom_kills.iter().try_for_each(|kill| validate_instant("an OOM kill time", kill.at))?;
        metrics.starts.iter().try_for_each(|start| validate_instant("a container start time", start.at))?;
    }
    Ok(())
}

fn validate_instant(field: &'static str, instant: Instant) -> Result<(), CorruptionError> {
    if !is_valid_instant(instant) {
        return Err(CorruptionError::InvalidInstant { field, instant });
    }
    Ok(())
}

/// Fails before collection starts if `path` is not writable or is an existing file of another type.
pub fn check_destination(path: &Path) -> Result<(), SnapshotFileError> {
    if is_stream(path) {
        return Ok(());
    }
    if has_foreign_contents(path, SIGNATURE) {
        return Err(SnapshotFileError::DestinationNotSnapshot { path: path.to_owned() });
    }
    tempfile::tempfile_in(get_parent_directory(path))
        .map(drop)
        .map_err(|source| SnapshotFileError::Unwritable { path: path.to_owned(), source })
}

/// Writes `snapshot` to `path` atomically.
pub fn write_snapshot(snapshot: Snapshot, path: &Path) -> Result<(), SnapshotFileError> {
    // Compress before staging, because SIGINT is deferred while a file is staged.
    let mut compressed_data = Vec::new();
    encode_snapshot(snapshot, &mut compressed_data)
        .and_then(|()| StagedOutput::new(path, compressed_data))
        .and_then(StagedOutput::commit)
        .map_err(|source| SnapshotFileError::Unwritable { path: path.to_owned(), source })
}

fn encode_snapshot(snapshot: Snapshot, mut writer: impl Write) -> io::Result<()> {
    writer.write_all(SIGNATURE)?;
    writer.write_all(&VERSION.to_le_bytes())?;
    let mut encoder = zstd::Encoder::new(writer, zstd::DEFAULT_COMPRESSION_LEVEL)?;
    encoder.include_checksum(true)?;
    let mut buffered_writer = BufWriter::new(encoder);
    rmp_serde::encode::write_named(&mut buffered_writer, &snapshot.into_record())
        .map_err(io::Error::other)?;
    buffered_writer.into_inner()?.finish().map(drop)
}
