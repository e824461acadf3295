//! Module flags as earlier releases of LLVM wrote them. LLVM updates these when it reads a module,
//! so they must not clash with their later forms.

use tenure_core::Context;
use tenure_core::ir::{Metadata, ModuleId, NodeId, Type};

use super::flags::{ERROR, Flag, MAX, MIN, NAME, OVERRIDE, int, node};

const CLASS_PROPERTIES: &[u8] = b"Objective-C Class Properties";

pub(super) fn update(context: &mut Context, module: ModuleId) {
    let Some(old) = context.module(module).named_metadata.get(NAME) else {
        return;
    };
    let mut implied = Vec::new();
    let mut update = |&old: &NodeId| {
        let flag = Flag::read(context, old);
        flag.and_then(|flag| updated(context, flag, &mut implied))
            .unwrap_or(old)
    };
    let mut flags: Vec<_> = old.iter().map(&mut update).collect();
    let has = |key: &[u8]| {
        old.iter()
            .any(|&it| Flag::read(context, it).is_some_and(|it| it.key == key))
    };
    if has(b"Objective-C Image Info Version") && !has(CLASS_PROPERTIES) {
        flags.push(node(
            context,
            OVERRIDE,
            CLASS_PROPERTIES,
            number(context, Type::I32, 0),
        ));
    }
    flags.extend(implied);
    context
        .module_mut(module)
        .named_metadata
        .insert(NAME.into(), flags);
}

/// The later form of a flag, if it has one. Flags that were parts of it go to `implied`.
fn updated(context: &Context, flag: Flag, implied: &mut Vec<NodeId>) -> Option<NodeId> {
    let Flag {
        behaviour,
        key,
        value,
        ..
    } = flag;
    let is_protection =
        key == b"branch-target-enforcement" || key.starts_with(b"sign-return-address");
    Some(match (key, behaviour, value) {
        (b"PIC Level", ERROR | MAX, _) => node(context, MIN, key, value.clone()),
        (b"PIE Level", ERROR, _) => node(context, MAX, key, value.clone()),
        (_, ERROR, _) if is_protection => node(context, MIN, key, value.clone()),
        (b"amdgpu_code_object_version", ..) => node(
            context,
            behaviour,
            b"amdhsa_code_object_version",
            value.clone(),
        ),
        (b"Objective-C Image Info Section", _, Metadata::String(name)) if name.contains(&b' ') => {
            let name = name.iter().copied().filter(|&byte| byte != b' ');
            node(context, behaviour, key, Metadata::String(name.collect()))
        }
        (b"Objective-C Garbage Collection", _, &Metadata::Constant(word))
            if context.constant(word).ty != Type::I8 =>
        {
            let [mode, abi, minor, major] = (int(context, value)? as u32).to_le_bytes();
            let part =
                |key: &[u8], ty, byte: u8| node(context, ERROR, key, number(context, ty, byte));
            if [abi, minor, major] != [0; 3] {
                implied.push(part(b"Swift ABI Version", Type::I32, abi));
                implied.push(part(b"Swift Major Version", Type::I8, major));
                implied.push(part(b"Swift Minor Version", Type::I8, minor));
            }
            part(key, Type::I8, mode)
        }
        _ => return None,
    })
}

fn number(context: &Context, ty: Type, value: u8) -> Metadata {
    Metadata::Constant(context.int(ty, value.into()))
}
