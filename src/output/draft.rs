//! The file that output goes to until it is complete.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

pub(super) enum Draft {
    /// It vanishes with the process, whatever signal ends that.
    #[cfg(target_os = "linux")]
    Nameless(File),
    Hidden(NamedTempFile),
}

fn hidden<F>(
    folder: &Path,
    create: impl FnMut(&Path) -> io::Result<F>,
) -> io::Result<NamedTempFile<F>> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".tenure-").make_in(folder, create)
}

impl Draft {
    pub(super) fn new(folder: &Path) -> io::Result<Self> {
        #[cfg(target_os = "linux")]
        if let Some(file) = nameless::create(folder) {
            return Ok(Self::Nameless(file));
        }
        hidden(folder, |path| File::create_new(path)).map(Self::Hidden)
    }

    pub(super) fn file(&self) -> &File {
        match self {
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => file,
            Self::Hidden(file) => file.as_file(),
        }
    }

    /// Puts it in the place of `path`, which is in its folder.
    pub(super) fn publish(self, path: &Path) -> io::Result<()> {
        match self {
            // A link cannot replace a file, so it takes a rename too.
            #[cfg(target_os = "linux")]
            Self::Nameless(file) => {
                let folder = path.parent().unwrap_or(path);
                hidden(folder, |name| nameless::link(&file, name))?.persist(path)?;
            }
            Self::Hidden(file) => drop(file.persist(path)?),
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::ffi::CString;
    use std::fs::File;
    use std::io;
    use std::os::fd::AsRawFd;
    use std::os::unix::{ffi::OsStrExt, fs::OpenOptionsExt};
    use std::path::Path;

    use libc::{AT_FDCWD, AT_SYMLINK_FOLLOW, O_TMPFILE};

    fn address(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }

    /// Nothing if the file system has no such files, or there is no `/proc` to link one from.
    pub(super) fn create(folder: &Path) -> Option<File> {
        let mut options = File::options();
        let file = options.write(true).custom_flags(O_TMPFILE).open(folder);
        file.ok().filter(|file| Path::new(&address(file)).exists())
    }

    pub(super) fn link(file: &File, name: &Path) -> io::Result<()> {
        let from = CString::new(address(file))?;
        let to = CString::new(name.as_os_str().as_bytes())?;
        let (from, to) = (from.as_ptr(), to.as_ptr());
        // SAFETY: both are C strings that outlive the call.
        match unsafe { libc::linkat(AT_FDCWD, from, AT_FDCWD, to, AT_SYMLINK_FOLLOW) } {
            0 => Ok(()),
            _ => Err(io::Error::last_os_error()),
        }
    }
}
