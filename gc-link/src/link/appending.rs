//! Appending globals. Their pieces are set aside and joined once, so the cost is linear.

use rustc_hash::FxHashMap;
use tenure_core::Context;
use tenure_core::diagnostic::excerpt;
use tenure_core::ir::{Constant, ConstantKind, Global, GlobalId, GlobalKind, Type, TypeKind};
use tenure_core::lifetime::Operand;

use super::symbols::{address_freedom, alignment};

/// The most elements that a piece may have without spelling them out, as `zeroinitializer` does not.
const MAX_IMPLIED_ELEMENTS: u64 = 1 << 16;

/// So many pieces are joined into one at a time, since an element is far smaller than a piece.
const BATCH: usize = 64;

/// The arrays that are still to be appended to each global of the destination.
#[derive(Debug, Default)]
pub(super) struct Appended(FxHashMap<GlobalId, Pieces>);

#[derive(Debug, Default)]
struct Pieces {
    batches: Vec<Operand>,
    recent: Vec<Operand>,
}

impl Appended {
    pub(super) fn push(&mut self, context: &Context, global: GlobalId, piece: Constant) {
        let Pieces { batches, recent } = self.0.entry(global).or_default();
        if recent.len() == BATCH {
            let pieces = recent.iter().filter_map(Operand::get);
            batches.extend(joined(context, global, pieces).map(|batch| context.keep(batch)));
            recent.clear();
        }
        recent.push(context.keep(piece));
    }

    pub(super) fn join(self, context: &mut Context) {
        for (id, Pieces { batches, recent }) in self.0 {
            let pieces = batches.iter().chain(&recent).filter_map(Operand::get);
            let pieces = initializer(context.global(id)).into_iter().chain(pieces);
            if let Some(array) = joined(context, id, pieces) {
                set_array(context, id, array);
            }
        }
    }
}

fn joined(
    context: &Context,
    global: GlobalId,
    pieces: impl Iterator<Item = Constant>,
) -> Option<Constant> {
    let element = element_type(context, context.global(global))?;
    let all: Vec<_> = pieces.flat_map(|piece| elements(context, piece)).collect();
    Some(array_of(context, element, &all))
}

pub(super) fn set_array(context: &mut Context, id: GlobalId, array: Constant) {
    let ty = context.constant(array).ty;
    let global = context.global_mut(id);
    if let GlobalKind::Variable { initializer, .. } = &mut global.kind {
        (global.value_type, *initializer) = (ty, Some(array));
    }
}

pub(super) fn initializer(global: &Global) -> Option<Constant> {
    match global.kind {
        GlobalKind::Variable { initializer, .. } => initializer,
        _ => None,
    }
}

fn element_type(context: &Context, global: &Global) -> Option<Type> {
    match (&global.kind, context.type_kind(global.value_type)) {
        (GlobalKind::Variable { .. }, TypeKind::Array { element, .. }) => Some(*element),
        _ => None,
    }
}

fn array_of(context: &Context, element: Type, elements: &[Constant]) -> Constant {
    let ty = context.array_type(element, elements.len() as u64);
    match elements {
        [] => context.zero(ty),
        _ => context.aggregate(ty, elements),
    }
}

fn elements(context: &Context, array: Constant) -> Vec<Constant> {
    let data = context.constant(array);
    let TypeKind::Array { len, element } = *context.type_kind(data.ty) else {
        return Vec::new();
    };
    match &data.kind {
        ConstantKind::Aggregate => data.operands.to_vec(),
        ConstantKind::Bytes(bytes) => {
            let byte = |&byte| context.int(element, i64::from(byte));
            bytes.iter().map(byte).collect()
        }
        ConstantKind::Zero => vec![context.zero(element); len as usize],
        kind => vec![context.intern_constant(element, kind.clone(), &[]); len as usize],
    }
}

/// What keeps a global from being appended to or with any other.
fn obstacle(context: &Context, global: &Global) -> Option<String> {
    let (Some(array), TypeKind::Array { len, .. }) =
        (initializer(global), context.type_kind(global.value_type))
    else {
        return Some("is not an array".to_owned());
    };
    let kind = &context.constant(array).kind;
    let spelt_out = matches!(kind, ConstantKind::Aggregate | ConstantKind::Bytes(_));
    (!spelt_out && *len > MAX_IMPLIED_ELEMENTS)
        .then(|| format!("has more than {MAX_IMPLIED_ELEMENTS} elements that are not written out"))
}

/// How each of two appending globals is described, if they cannot be joined.
pub(super) fn difference(context: &Context, pair: [&Global; 2]) -> Option<[String; 2]> {
    let obstacles = pair.map(|global| obstacle(context, global));
    if obstacles != [None, None] {
        return Some(obstacles.map(|found| found.unwrap_or_else(|| "is appending".to_owned())));
    }
    fn section(global: &Global) -> Option<&str> {
        let mut properties = global.properties.iter();
        properties.find_map(|word| word.strip_prefix("section "))
    }
    fn differ<T: PartialEq>(pair: [T; 2], say: impl Fn(T) -> String) -> Option<[String; 2]> {
        (pair[0] != pair[1]).then(|| pair.map(say))
    }
    let constant =
        |global: &Global| matches!(global.kind, GlobalKind::Variable { constant: true, .. });
    let elements = pair.map(|global| element_type(context, global).unwrap_or(Type::VOID));
    let kinds = ["is `global`", "is `constant`"];
    let addresses = [
        "has a significant address",
        "is `local_unnamed_addr`",
        "is `unnamed_addr`",
    ];
    differ(elements, |ty| {
        format!("has elements of type `{}`", context.describe_type(ty))
    })
    .or_else(|| differ(pair.map(constant), |is| kinds[usize::from(is)].to_owned()))
    .or_else(|| {
        differ(pair.map(address_freedom), |rank| {
            addresses[usize::from(rank)].to_owned()
        })
    })
    .or_else(|| {
        differ(pair.map(|global| global.visibility), |seen| {
            format!("has {} visibility", seen.keyword())
        })
    })
    .or_else(|| {
        differ(pair.map(alignment), |align| {
            align.map_or("has no alignment".to_owned(), |align| {
                format!("has alignment {align}")
            })
        })
    })
    .or_else(|| {
        differ(pair.map(section), |section| {
            let section = section.map(|name| excerpt(name.as_bytes()));
            section.map_or("has no section".to_owned(), |name| {
                format!("is in section {name}")
            })
        })
    })
}

/// An appending global's array, less the constructors or destructors whose associated global
/// `is_linked` rejects.
pub(super) fn piece(
    context: &Context,
    global: &Global,
    mut is_linked: impl FnMut(GlobalId) -> bool,
) -> Option<Constant> {
    let array = initializer(global)?;
    if !matches!(global.name(), b"llvm.global_ctors" | b"llvm.global_dtors") {
        return Some(array);
    }
    let entries = &context.constant(array).operands;
    let kept = entries.iter().copied().filter(|&entry| {
        let key = context.constant(entry).operands.get(2);
        let key = key.and_then(|&key| context.as_global(context.without_casts(key)));
        key.is_none_or(&mut is_linked)
    });
    let kept: Vec<_> = kept.collect();
    match kept.len() == entries.len() {
        true => Some(array),
        false => Some(array_of(context, element_type(context, global)?, &kept)),
    }
}
