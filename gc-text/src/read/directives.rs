//! The top-level lines that refer to nothing else.

use tenure_core::ir::Module;

use super::cursor::Cursor;
use super::error::Result;
use super::globals::comdat_name;
use super::verbatim::spelling;

const SELECTION_KINDS: [&str; 5] = ["any", "exactmatch", "largest", "nodeduplicate", "samesize"];

pub(super) fn read(mut input: Cursor, module: &mut Module, is_strict: bool) -> Result<()> {
    let at = input.at;
    let assigned = |input: &mut Cursor| -> Result<_> {
        input.expect(b'=')?;
        Ok(Some(input.string()?.into()))
    };
    if input.eat_word("target") {
        if input.eat_word("triple") {
            module.triple = assigned(&mut input)?;
        } else if input.eat_word("datalayout") {
            module.data_layout = assigned(&mut input)?;
            module.location = Some(input.location(at));
        } else {
            return Err(input.expected("`triple` or `datalayout`"));
        }
    } else if input.eat_word("source_filename") {
        module.source_filename = assigned(&mut input)?;
    } else if input.eat_word("module") {
        input.expect_word("asm")?;
        module.assembly.push(input.string()?.into());
    } else if input.peek() == b'$' {
        let name = comdat_name(&mut input)?;
        input.expect(b'=')?;
        input.expect_word("comdat")?;
        let (kind_at, selection) = (input.at, input.word("a selection kind such as `any`")?);
        if is_strict && !SELECTION_KINDS.contains(&selection) {
            let message = format!("expected one of {}", SELECTION_KINDS.join(", "));
            return Err(input.unknown(kind_at, message));
        }
        if module.comdats.insert(name, selection.into()).is_some() {
            return Err(input.redefined(at, None));
        }
    } else if input.peek() == b'^' {
        summary_entry(&mut input)?;
        module
            .summary
            .push(spelling(input.since(at)).as_bytes().into());
    } else if input.eat_word("uselistorder") || input.eat_word("uselistorder_bb") {
        // The order of uses has no meaning, and the IR keeps none.
        return Ok(());
    }
    input.expect_end()
}

fn summary_entry(input: &mut Cursor) -> Result<()> {
    input.number_after(b'^')?;
    input.expect(b'=')?;
    input.word("the kind of a summary entry")?;
    input.expect(b':')?;
    match input.peek() {
        b'(' => input.skip_arguments(),
        _ => input.number_up_to(u64::MAX).map(drop),
    }
}
