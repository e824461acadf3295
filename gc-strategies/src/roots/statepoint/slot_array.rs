//! The array of slots in a frame, and the runs that report those in use.

use tenure_core::analysis::Run;
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{entry_alloca, zero_memory};
use tenure_core::ir::{Body, Type};
use tenure_core::strategy::{Live, RootSpace, Scope};

use super::run_list::RunList;

/// Keeps the live values in slots, and adds those to `runs`.
pub(super) fn spill(
    scope: &Scope,
    body: &mut Body,
    live: &mut dyn Live,
    runs: &mut RunList,
) -> Result<(), Diagnostic> {
    let kinds = live.assign_slots(body);
    let spaces = Vec::from_iter(kinds.iter().map(|it| scope.strategy.root_space(it.space)));
    let (context, count) = (scope.context, kinds.len() as u64);
    if count == 0 {
        return live.spill(body, &[]);
    }
    let ty = context.array_type(scope.reference_type(), count);
    let stride = scope.layout.size_of(context, scope.reference_type());
    let mut builder = scope.before(body, live.start());
    let array = entry_alloca(&mut builder, ty, "slots");
    let slot = |index| match index {
        0 => array,
        _ => {
            let slot = builder.member_address(ty, array, &[index]);
            builder.named(slot, "slot")
        }
    };
    let slots = Vec::from_iter((0..count as u32).map(slot));
    let set_up = body.previous(live.start());
    let in_use = live.spill_sparsely(body, &slots)?;
    // This is before the first store.
    let anchor = set_up.and_then(|it| body.next(it)).unwrap_or(live.start());
    let mut builder = scope.before(body, anchor);
    match in_use {
        Some(in_use) => {
            let listed = in_use
                .into_iter()
                .map(|(call, bits)| (call, some_slots(bits, &spaces, stride)));
            runs.add_slots(&mut builder, array, listed);
        }
        None => {
            let size = builder.int(Type::I64, (count * stride) as i64);
            zero_memory(scope, &mut builder, array, size);
            runs.add(&mut builder, array, &all_slots(&spaces, stride));
        }
    }
    Ok(())
}

fn all_slots(spaces: &[Option<RootSpace>], stride: u64) -> Vec<Run> {
    let (mut groups, mut offset) = (Vec::new(), 0);
    for alike in spaces.chunk_by(|a, b| a == b) {
        let (count, space) = (alike.len() as u64, alike[0]);
        groups.extend(
            Run {
                offset,
                count,
                stride,
                space,
            }
            .groups(),
        );
        offset += count * stride;
    }
    groups
}

/// Few runs that have just the slots whose bits are set.
fn some_slots(mut bits: u64, spaces: &[Option<RootSpace>], slot_size: u64) -> Vec<Run> {
    let mut groups = Vec::new();
    while bits != 0 {
        let first = bits.trailing_zeros() as usize;
        let space = spaces[first];
        let is_member = move |&slot: &usize| bits >> slot & 1 == 1 && spaces[slot] == space;
        // A lone slot joins the next ones by a longer stride.
        let step = (first + 1..spaces.len())
            .find(is_member)
            .map_or(1, |next| next - first);
        let members = (first..spaces.len()).step_by(step).take_while(is_member);
        let run = Run {
            offset: first as u64 * slot_size,
            count: members.inspect(|slot| bits &= !(1 << slot)).count() as u64,
            stride: step as u64 * slot_size,
            space,
        };
        groups.extend(run.groups());
    }
    groups
}
