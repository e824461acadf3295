//! Any bytes get a short, located error, or a module whose text reads back to the same text.

#![no_main]

use libfuzzer_sys::fuzz_target;
use tenure::Context;
use tenure::diagnostic::{Diagnostic, SourceId};

fn reprint(text: &[u8]) -> Result<Vec<u8>, Box<Diagnostic>> {
    let mut context = Context::default();
    let module = tenure::text::parse(&mut context, SourceId(0), text)?;
    let mut printed = Vec::new();
    tenure::text::print(&context, module, &mut printed).unwrap();
    Ok(printed)
}

fuzz_target!(|text: &[u8]| match reprint(text) {
    Ok(printed) => {
        let shown = String::from_utf8_lossy(&printed);
        match reprint(&printed) {
            Ok(again) => assert_eq!(String::from_utf8_lossy(&again), shown),
            // Writing out a type's other name can deepen the nesting.
            Err(error) => assert_eq!(error.code, "limit-exceeded", "{error}\n{shown}"),
        }
    }
    Err(error) => {
        assert!(error.location.unwrap().offset as usize <= text.len());
        assert!(error.message.len() < 20_000 && !error.message.contains('\n'));
    }
});
