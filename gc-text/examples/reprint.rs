//! Reads a file of LLVM assembly and prints it again, with the time that each step took.

use std::error::Error;
use std::time::Instant;
use std::{env, fs, io};

use tenure_core::Context;
use tenure_core::diagnostic::SourceId;

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("usage: reprint FILE.ll")?;
    let text = fs::read(path)?;
    let mut context = Context::default();
    let start = Instant::now();
    let module = tenure_text::parse(&mut context, SourceId(0), &text).map_err(|error| {
        let offset = error.location.map_or(0, |place| place.offset as usize);
        let line = text[..offset].split(|&byte| byte == b'\n').count();
        format!("line {line}: {error}")
    })?;
    let read = start.elapsed();
    tenure_text::print(&context, module, &mut io::stdout().lock())?;
    eprintln!(
        "read in {read:.1?}, printed in {:.1?}",
        start.elapsed() - read
    );
    Ok(())
}
