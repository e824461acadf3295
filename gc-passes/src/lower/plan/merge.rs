//! Makes one reservation of adjacent allocations, so that all but the first are no safepoints.
//!
//! Once room is reserved, every object must be placed in it, or the heap would have a hole. So nothing
//! between the allocations may collect, branch or throw.

use tenure_core::analysis::Cfg;
use tenure_core::ir::{Body, Call, Inst, Opcode, TailKind, Type, attr};

use crate::inline::Hooks;
use crate::lower::emit::integers;
use crate::lower::scope::Scope;

struct Member<'a> {
    call: Inst,
    bytes: u64,
    place: &'a str,
}

/// Returns how many allocations have joined an earlier one.
pub(in crate::lower) fn merge_allocations(scope: &Scope, body: &mut Body, hooks: &Hooks) -> usize {
    let Some((reserve, limit)) = scope.strategy.reserve_hook() else {
        return 0;
    };
    if scope.strategy.is_hook(scope.name()) || scope.allocations(body).len() < 2 {
        return 0;
    }
    let groups = groups(scope, body, hooks, limit);
    for group in &groups {
        let mut builder = scope.before(body, group[0].call);
        let total = builder.int(Type::I64, group.iter().map(|it| it.bytes as i64).sum());
        let (room, mut offset) = (scope.call(&mut builder, reserve, Type::PTR, &[total]), 0);
        builder.named(room, "reserved");
        for &Member { call, bytes, place } in group {
            let mut builder = scope.before(body, call);
            let (ty, mut arguments) = (
                builder.body().type_of(call),
                builder.body().operands(call).to_vec(),
            );
            // The first operand was the callee.
            arguments[0] = builder.offset(room, offset);
            offset += bytes as i64;
            // The allocation keeps its instruction, and so its name and its users.
            if let Some(model) = scope.call(&mut builder, place, ty, &arguments).as_inst() {
                let (details, operands) = (body.details(model), body.operands(model).to_vec());
                body.redefine(call, Opcode::Call, ty, details, &operands);
                body.remove(model);
            }
        }
    }
    groups.iter().map(|it| it.len() - 1).sum()
}

fn groups<'a>(scope: &Scope<'a>, body: &Body, hooks: &Hooks, limit: u64) -> Vec<Vec<Member<'a>>> {
    let (cfg, mut groups) = (Cfg::new(body), Vec::<Vec<Member>>::new());
    // The bytes that the last group may still take, while it is open.
    let (mut room, mut previous) = (None, None);
    for &block in cfg.order() {
        let follows =
            |&from: &_| cfg.predecessors(block) == [from] && body.successors(from).count() == 1;
        room = room.filter(|_| previous.as_ref().is_some_and(follows));
        previous = Some(block);
        for call in body
            .insts(block)
            .filter_map(|it| body.call(scope.context, it))
        {
            let collects = scope.strategy.may_collect(&call);
            match (member(scope, &call, hooks, limit), room, groups.last_mut()) {
                (Some(member), Some(left), Some(group)) if member.bytes <= left => {
                    room = Some(left - member.bytes);
                    group.push(member);
                }
                (Some(member), ..) if collects => {
                    room = Some(limit - member.bytes);
                    groups.push(vec![member]);
                }
                _ if collects || !surely_returns(&call) => room = None,
                _ => {}
            }
        }
    }
    groups.retain(|it| it.len() > 1);
    groups
}

/// A leaf that only says `nounwind` may still call `longjmp`, or switch to another fiber.
fn surely_returns(call: &Call) -> bool {
    const MAY_LEAVE: [&[u8]; 3] = [b"llvm.coro.", b"llvm.eh.", b"llvm.experimental.guard"];
    let name = call.target_name().unwrap_or_default();
    match call.intrinsic() {
        Some(_) => !MAY_LEAVE.iter().any(|it| name.starts_with(it)),
        None => call.never_unwinds() && call.has_attribute("willreturn"),
    }
}

/// `None` unless the call is a plain one of an allocator that can be merged, with a known size.
fn member<'a>(scope: &Scope<'a>, call: &Call, hooks: &Hooks, limit: u64) -> Option<Member<'a>> {
    let (context, body) = (scope.context, call.body());
    let (size, place) = scope.strategy.parts_of_allocator(call.target_name()?)?;
    let has_attribute = |key| call.text_attribute(key).is_some();
    let is_plain = body.opcode(call.inst()) == Opcode::Call
        && call.function_type() == context.global(call.target()?).value_type
        && !context.signature(call.function_type())?.variadic
        && call.details().tail != Some(TailKind::MustTail)
        && call.bundles().next().is_none()
        && !has_attribute(attr::STATEPOINT_ID)
        && !has_attribute(attr::STATEPOINT_NUM_PATCH_BYTES);
    let size = hooks
        .body(context, scope.function, size)
        .filter(|_| is_plain)?;
    let arguments = call
        .arguments()
        .iter()
        .map(|&it| integers::fold(context, body, it));
    let bytes = integers::run(context, size, &Vec::from_iter(arguments))? as u64;
    (1..=limit).contains(&bytes).then_some(Member {
        call: call.inst(),
        bytes,
        place,
    })
}
