//! A file that is mapped into memory, with a message in place of SIGBUS if it shrinks.
//!
//! That takes a signal handler and ends the process, so only the command line maps its input.

use std::fs::File;
use std::ops::{Deref, Range};
use std::sync::atomic::{AtomicPtr, Ordering::SeqCst};
use std::{mem, ptr};

use libc::{c_int, c_void, sigaction, siginfo_t};
use memmap2::Mmap;

use super::input::LastWords;

struct Watch {
    addresses: Range<usize>,
    last_words: LastWords,
    previous: sigaction,
}

static WATCH: AtomicPtr<Watch> = AtomicPtr::new(ptr::null_mut());

pub(super) struct Mapped {
    map: Mmap,
    watch: &'static Watch,
}

impl Mapped {
    /// Nothing if the file cannot be mapped, or another is.
    pub(super) fn new(file: &File, last_words: LastWords) -> Option<Self> {
        // SAFETY: the caller discards what it read if the file has changed by the time it is done.
        let map = unsafe { Mmap::map(file) }.ok()?;
        // SAFETY: zeros are a valid `sigaction`, and this call only reads the present one.
        let (mut action, previous) = unsafe {
            let mut previous: sigaction = mem::zeroed();
            libc::sigaction(libc::SIGBUS, ptr::null(), &mut previous);
            (mem::zeroed::<sigaction>(), previous)
        };
        let start = map.as_ptr().addr();
        // It is never freed, because the handler may be reading it on another thread.
        let watch: &Watch = Box::leak(Box::new(Watch {
            addresses: start..start + map.len(),
            last_words,
            previous,
        }));
        let published = ptr::from_ref(watch).cast_mut();
        WATCH
            .compare_exchange(ptr::null_mut(), published, SeqCst, SeqCst)
            .ok()?;
        action.sa_sigaction = on_bus_error as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        // SAFETY: the handler has the signature that `SA_SIGINFO` asks for.
        unsafe { libc::sigaction(libc::SIGBUS, &action, ptr::null_mut()) };
        Some(Self { map, watch })
    }
}

impl Drop for Mapped {
    fn drop(&mut self) {
        // SAFETY: this puts back what `sigaction` gave.
        unsafe { libc::sigaction(libc::SIGBUS, &self.watch.previous, ptr::null_mut()) };
        WATCH.store(ptr::null_mut(), SeqCst);
    }
}

impl Deref for Mapped {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.map
    }
}

extern "C" fn on_bus_error(_: c_int, info: *mut siginfo_t, _: *mut c_void) {
    // SAFETY: a watch is never freed, the kernel supplies `info`, and a handler may make these calls.
    unsafe {
        let Some(watch) = WATCH.load(SeqCst).as_ref() else {
            return;
        };
        if !watch.addresses.contains(&(*info).si_addr().addr()) {
            // The fault recurs on return, and goes where it would have gone.
            libc::sigaction(libc::SIGBUS, &watch.previous, ptr::null_mut());
            return;
        }
        // Several threads may fault at once. The others fault again until this one has exited.
        if WATCH.swap(ptr::null_mut(), SeqCst).is_null() {
            return;
        }
        let LastWords { text, status } = &watch.last_words;
        libc::write(libc::STDERR_FILENO, text.as_ptr().cast(), text.len());
        libc::_exit((*status).into());
    }
}
