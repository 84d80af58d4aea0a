//! Writing files so that a failure harms none.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result, bail};

use super::source::STANDARD_STREAM;

/// Somewhere to write that a worker thread can use.
pub type Sink<'a> = &'a mut (dyn Write + Send);

/// As many links as Linux follows.
const MAX_LINKS: usize = 40;

/// Calls `write` on `standard_output` if `path` is `-`, and otherwise on the file.
/// A reader that closes its pipe has all that it wants, so that is no error.
pub fn write_to(
    path: &Path,
    standard_output: Sink,
    write: impl FnOnce(Sink) -> io::Result<()>,
) -> Result<()> {
    if path != STANDARD_STREAM {
        return write_file(path, write);
    }
    let result = write(standard_output).and_then(|()| standard_output.flush());
    result.or_else(forgive_closed_pipe).context("cannot write to standard output")
}

/// Like [`write_to`], but a file that holds this text already is only marked as fresh. Replacing a file
/// makes the file system flush it, which costs as much as optimizing a small one.
pub fn refresh(path: &Path, standard_output: Sink, text: &[u8]) -> Result<()> {
    let has_same_size = |file: fs::Metadata| file.is_file() && file.len() == text.len() as u64;
    let touch = || OpenOptions::new().append(true).open(path)?.set_modified(SystemTime::now());
    let is_current = path != STANDARD_STREAM
        && path.metadata().is_ok_and(has_same_size)
        && fs::read(path).is_ok_and(|old| old == text)
        && touch().is_ok();
    if is_current { Ok(()) } else { write_to(path, standard_output, |sink| sink.write_all(text)) }
}

fn forgive_closed_pipe(error: io::Error) -> io::Result<()> {
    if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) }
}

/// Gives a file new contents. It keeps its old ones unless all of the new ones were written.
pub fn write_file(path: &Path, write: impl FnOnce(Sink) -> io::Result<()>) -> Result<()> {
    replace(path, write)
        .or_else(forgive_closed_pipe)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn replace(path: &Path, write: impl FnOnce(Sink) -> io::Result<()>) -> io::Result<()> {
    // Opening first makes a read-only file an error, which a rename over it would not be.
    let permissions = match OpenOptions::new().append(true).open(path) {
        Ok(mut file) if !file.metadata()?.is_file() => return write(&mut file),
        Ok(file) => Some(file.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let target = follow_links(path);
    if is_descriptor(&target) {
        // The caller holds this very file open, so another must not take its place.
        return write(&mut OpenOptions::new().append(true).open(path)?);
    }
    let folder = target.parent().unwrap_or(Path::new(""));
    let mut draft =
        tempfile::Builder::new().prefix(".sil-opt-rs-").make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    write(draft.as_file_mut())?;
    draft.persist(target)?;
    Ok(())
}

/// Checks that the report which `flag` asks for can be written, and would replace no SIL and none of `others`.
/// A flag that is taken for a switch, as `sil-opt`'s `-stats-json` is, gets the first input as its value.
pub fn check_report(flag: &str, path: &Path, others: &[&Path]) -> Result<()> {
    if let Some(file) = replaced_file(path)
        && (file.extension().is_some_and(|it| it == "sil")
            || others.iter().any(|other| replaced_file(other).as_ref() == Some(&file)))
    {
        bail!("{flag} needs a file of its own to write to, and will not replace {}", path.display());
    }
    check_writable(path)
}

/// The one name of the file that writing to `path` would replace; `None` for a stream or a device.
fn replaced_file(path: &Path) -> Option<PathBuf> {
    let target = follow_links(path);
    if path == STANDARD_STREAM || is_descriptor(&target) || target.exists() && !target.is_file() {
        return None;
    }
    let target = std::path::absolute(target).ok()?;
    let folder = target.parent()?;
    Some(folder.canonicalize().unwrap_or_else(|_| folder.into()).join(target.file_name()?))
}

/// Fails as writing to `path` would for want of a folder or a permission, but changes nothing.
fn check_writable(path: &Path) -> Result<()> {
    let is_folder = path != STANDARD_STREAM && path.is_dir();
    if !is_folder && replaced_file(path).is_none() {
        return Ok(());
    }
    let stop = io::ErrorKind::Interrupted;
    let attempt = replace(path, |_| Err(stop.into()));
    attempt
        .or_else(|error| if error.kind() == stop { Ok(()) } else { Err(error) })
        .with_context(|| format!("cannot write {}", path.display()))
}

/// The file that `path` names, which need not exist yet.
fn follow_links(path: &Path) -> PathBuf {
    let next = |link: &PathBuf| {
        Some(link.parent().filter(|_| !is_descriptor(link))?.join(fs::read_link(link).ok()?))
    };
    std::iter::successors(Some(path.to_owned()), next).take(MAX_LINKS).last().unwrap_or_default()
}

/// Whether a path names an open descriptor, as the link `/dev/stdout` does.
fn is_descriptor(path: &Path) -> bool {
    path.starts_with("/proc") || path.starts_with("/dev/fd")
}
