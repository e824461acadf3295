//! What the dynamic loader and the kernel tell of the code in this process.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::{fs, ptr, slice};

use libc::{Elf64_Phdr, dl_phdr_info};
use object::read::elf::ElfFile64;
use object::{NativeEndian, Object as _, ObjectSymbol};

/// Names the function at `address`, for a message.
pub(crate) fn describe(address: usize) -> String {
    let mut description = format!("the code at {address:#x}");
    each_object(|info| {
        if image(info).contains(&address) {
            let offset = (address as u64).wrapping_sub(info.dlpi_addr);
            description = match symbol_at(path(info), offset) {
                Some(name) => format!("`{name}`"),
                None => format!("{}+{offset:#x}", display(path(info))),
            };
        }
        ControlFlow::Continue(())
    });
    description
}

/// False only if the kernel says that nothing can run at `address`.
pub(super) fn may_be_code(address: usize) -> bool {
    let runs_it = |line: &str| {
        let (start, rest) = line.split_once('-')?;
        let (end, permissions) = rest.split_once(' ')?;
        let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).ok());
        Some((start?..end?).contains(&address) && permissions.get(2..3)? == "x")
    };
    let maps = fs::read_to_string("/proc/self/maps");
    maps.map_or(true, |it| {
        it.lines().any(|line| runs_it(line) != Some(false))
    })
}

fn symbol_at(path: &Path, address: u64) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    let file = ElfFile64::<NativeEndian>::parse(&*bytes).ok()?;
    let mut symbols = file.symbols().chain(file.dynamic_symbols());
    let symbol = symbols.find(|symbol| address.wrapping_sub(symbol.address()) < symbol.size())?;
    Some(String::from_utf8_lossy(symbol.name_bytes().ok()?).into_owned())
}

pub(super) fn display(path: &Path) -> String {
    fs::canonicalize(path)
        .as_deref()
        .unwrap_or(path)
        .display()
        .to_string()
}

pub(super) fn each_object<F: FnMut(&dl_phdr_info) -> ControlFlow<()>>(mut visit: F) {
    unsafe extern "C" fn call<F: FnMut(&dl_phdr_info) -> ControlFlow<()>>(
        info: *mut dl_phdr_info,
        _size: usize,
        visit: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid record, and the closure given below.
        unsafe { (*visit.cast::<F>())(&*info) }.is_break().into()
    }
    // SAFETY: the callback matches its argument, which outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(call::<F>), ptr::from_mut(&mut visit).cast()) };
}

pub(super) fn path(info: &dl_phdr_info) -> &Path {
    // SAFETY: the loader's records have a name, which is empty for the executable.
    match unsafe { CStr::from_ptr(info.dlpi_name) }.to_bytes() {
        b"" => Path::new("/proc/self/exe"),
        name => Path::new(OsStr::from_bytes(name)),
    }
}

pub(super) fn program_headers(info: &dl_phdr_info) -> &[Elf64_Phdr] {
    // SAFETY: the loader's records point to that many headers.
    unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) }
}

pub(super) fn segments(info: &dl_phdr_info) -> impl Iterator<Item = Range<usize>> {
    let loaded = program_headers(info)
        .iter()
        .filter(|header| header.p_type == libc::PT_LOAD);
    loaded.map(|header| {
        let start = info.dlpi_addr.wrapping_add(header.p_vaddr) as usize;
        start..start + header.p_memsz as usize
    })
}

/// ELF lists segments in the order of their addresses.
pub(super) fn image(info: &dl_phdr_info) -> Range<usize> {
    segments(info)
        .reduce(|first, last| first.start..last.end)
        .unwrap_or_default()
}

/// Where this thread has the thread-local variables of each object.
pub(crate) fn thread_variables() -> Vec<Range<usize>> {
    let mut blocks = Vec::new();
    each_object(|info| {
        let start = info.dlpi_tls_data as usize;
        let tls = program_headers(info)
            .iter()
            .find(|it| it.p_type == libc::PT_TLS);
        blocks.extend(tls.map(|it| start..start + it.p_memsz as usize));
        ControlFlow::Continue(())
    });
    blocks
}
