//! Writing an output file so that it is either complete or as it was.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use self::draft::Draft;
use crate::Error;

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

/// Whether a path is `-`, which stands for standard input or output.
pub(crate) fn is_standard_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Fails if writing `output` would destroy `input`. It is for output that cannot stand in for IR.
pub(crate) fn refuse_to_replace(input: &Path, output: &Path) -> Result<(), Error> {
    let input = match is_standard_stream(input) {
        true => Path::new("/dev/stdin"),
        false => input,
    };
    let is_same = |file: PathBuf| file.is_file() && input.canonicalize().is_ok_and(|it| it == file);
    match !is_standard_stream(output) && output.canonicalize().is_ok_and(is_same) {
        true => Err(Error::Usage(format!(
            "{} is the input, which the output would replace",
            output.display()
        ))),
        false => Ok(()),
    }
}

/// Whether a write to either path would go to the same place, which need not exist yet.
pub(crate) fn is_same_destination(one: &Path, other: &Path) -> bool {
    let resolve = |path| {
        let file = replaceable_file(path).ok()??;
        Some(file.parent()?.canonicalize().ok()?.join(file.file_name()?))
    };
    one == other || resolve(one).is_some_and(|it| Some(it) == resolve(other))
}

/// Writes to `path`. A regular file is replaced at the end, and only if `contents` succeeds.
pub(crate) fn write(
    path: &Path,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> Result<(), Error> {
    if is_standard_stream(path) {
        return fill(io::stdout().lock(), contents)
            .map_err(Error::io("write to", "standard output"));
    }
    let written = replaceable_file(path).and_then(|file| match file {
        Some(file) => replace(&file, contents),
        None => fill(File::options().append(true).open(path)?, contents),
    });
    written.map_err(Error::io("write", path.display()))
}

fn fill(
    out: impl Write,
    contents: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, out);
    contents(&mut out)?;
    out.flush()
}

/// The regular file that `path` leads to, which need not exist yet. A device, a pipe or an open
/// descriptor such as `/dev/stdout` has none, and must be written in place.
fn replaceable_file(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = std::path::absolute(path)?;
    for _ in 0..MOST_LINKS {
        let folder = path.parent().unwrap_or(&path).canonicalize()?;
        if folder.starts_with("/proc") || folder.starts_with("/dev/fd") {
            return Ok(None);
        }
        match fs::symlink_metadata(&path) {
            Ok(link) if link.is_symlink() => path = folder.join(fs::read_link(&path)?),
            Ok(existing) => return Ok(existing.is_file().then_some(path)),
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Some(path)),
            Err(error) => return Err(error),
        }
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

fn replace(file: &Path, contents: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    // Opening it shows that it may be written, which a rename would not ask.
    let permissions = match File::options().write(true).open(file) {
        Ok(existing) => Some(existing.metadata()?.permissions()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Err(error) => return Err(error),
    };
    let draft = Draft::new(file.parent().unwrap_or(file))?;
    if let Some(permissions) = permissions {
        draft.file().set_permissions(permissions)?;
    }
    fill(draft.file(), contents)?;
    draft.publish(file)
}
