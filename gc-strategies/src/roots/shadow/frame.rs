//! Frames linked from `llvm_gc_root_chain`, in LLVM's layout.
//!
//! A frame is `{ caller, map, [K x ptr], [N x reference] }`: the addresses of K regions, whose runs the
//! map's metadata gives, then N slots. Regions that never live together take turns in one of those cells.

use rustc_hash::FxHashMap;
use tenure_core::emit::{after_definition, entry_alloca, first_after_allocas, zero_memory};
use tenure_core::ir::{Body, Builder, Constant, Global, GlobalKind, Inst, Linkage, Type, Value};
use tenure_core::strategy::{Extent, Reference, Region, RootSpace, Scope};

use super::chain::Chain;
use crate::roots::dynamic::{table_of, track};

const CALLER: u32 = 0;
const MAP: u32 = 1;
const REGIONS: u32 = 2;
const SLOTS: u32 = 3;

pub(super) struct Frame {
    /// The first and the last to be linked. They differ if the front end's roots have a frame too.
    oldest: Value,
    newest: Value,
    chain: Chain,
    pub(super) slots: Vec<Value>,
}

/// A frame of slots alone, which is neither nulled nor linked yet.
pub(super) struct Unlinked {
    pub(super) frame: Frame,
    ty: Type,
    map: Value,
}

impl Unlinked {
    pub(super) fn new(
        scope: &Scope,
        body: &mut Body,
        chain: Chain,
        kinds: &[Reference],
        start: Inst,
    ) -> Self {
        let (ty, mut builder) = (frame_type(scope, 0, kinds.len()), scope.before(body, start));
        let address = entry_alloca(&mut builder, ty, "frame");
        let map = map_of(scope, &mut builder, Vec::new(), kinds);
        let frame = Frame::at(&mut builder, chain, ty, address, kinds.len());
        Self { frame, ty, map }
    }

    /// `nulled` has a bit for each slot that may hold garbage.
    pub(super) fn link(&self, scope: &Scope, builder: &mut Builder, nulled: u64) {
        let slots = self.frame.slots.iter().enumerate();
        for (_, &slot) in slots.filter(|(index, _)| nulled >> index & 1 == 1) {
            let null = builder.zero(scope.reference_type());
            builder.store(null, slot);
        }
        link(
            builder,
            self.frame.chain,
            self.ty,
            self.frame.oldest,
            self.map,
        );
    }
}

fn frame_type(scope: &Scope, cells: usize, slots: usize) -> Type {
    let context = scope.context;
    context.struct_type(&[
        Type::PTR,
        Type::PTR,
        context.array_type(Type::PTR, cells as u64),
        context.array_type(scope.reference_type(), slots as u64),
    ])
}

/// `tables` has one for each cell.
fn map_of(
    scope: &Scope,
    builder: &mut Builder,
    mut tables: Vec<Value>,
    kinds: &[Reference],
) -> Value {
    let roots = tables.len() + kinds.len();
    let spaces = (kinds.iter()).map_while(|it| scope.strategy.root_space(it.space));
    tables.extend(spaces.map(|space| builder.constant(space_mark(scope, space))));
    let name = format!("tenure.map.{}", scope.number);
    frame_map(scope, builder, &tables, roots - tables.len(), &name)
}

/// The address of a private constant. One name must always come with the same value.
fn private_constant(scope: &Scope, mut name: String, value: Constant) -> Constant {
    let context = scope.context;
    while context.find_global(scope.module, &name).is_some() {
        name.push_str(".0");
    }
    context.address_of(context.require_global(scope.module, name.as_bytes(), || {
        let kind = GlobalKind::Variable {
            constant: true,
            initializer: Some(value),
        };
        let mut global = Global::new(&name, context.constant(value).ty, kind);
        global.linkage = Linkage::Private;
        global.qualifiers.push("unnamed_addr".into());
        global
    }))
}

/// The metadata of a slot whose space the collector must be told.
fn space_mark(scope: &Scope, space: RootSpace) -> Constant {
    const TAG: i64 = 0x7E4F << 32;
    let word = scope.context.int(Type::I64, TAG + space.code());
    private_constant(scope, format!("tenure.space.{}", space.number), word)
}

impl Frame {
    /// Builds the frame and links it in before `start`.
    pub(super) fn push(
        scope: &Scope,
        body: &mut Body,
        chain: Chain,
        regions: &[Region],
        kinds: &[Reference],
        start: Inst,
    ) -> Self {
        let slots = kinds.len();
        let (context, function_number) = (scope.context, scope.number);
        let cell_count = regions
            .iter()
            .filter(|it| it.alternates_with.is_none())
            .count();
        let ty = frame_type(scope, cell_count, slots);
        let mut builder = scope.before(body, start);
        let address = nulled_frame(scope, &mut builder, ty);
        let (mut tables, mut cells) = (Vec::new(), Vec::new());
        for region in regions {
            if let Some(leader) = region.alternates_with {
                cells.push(cells[leader]);
                continue;
            }
            let (mut builder, index) = (scope.before(body, start), tables.len() as u32);
            let cell = builder.member_address(ty, address, &[REGIONS, index]);
            cells.push(cell);
            tables.push(if region.extent == Extent::Dynamic {
                track(&region.object, scope, body, cell, start)
            } else {
                if !matches!(region.extent, Extent::Scoped(_)) {
                    builder.store(region.object.address, cell);
                }
                let numbers: Vec<_> = table_of(&region.object)
                    .map(|it| context.int(Type::I64, it))
                    .collect();
                let table = context.aggregate(
                    context.array_type(Type::I64, numbers.len() as u64),
                    &numbers,
                );
                builder.constant(private_constant(
                    scope,
                    format!("tenure.runs.{function_number}.{index}"),
                    table,
                ))
            });
        }
        let mut builder = scope.before(body, start);
        let map = map_of(scope, &mut builder, tables, kinds);
        link(&mut builder, chain, ty, address, map);
        let frame = Self::at(&mut builder, chain, ty, address, slots);
        for (region, &cell) in regions.iter().zip(&cells) {
            if let Extent::Scoped(markers) = &region.extent {
                show_while_alive(scope, body, region.object.address, markers, cell);
            }
        }
        frame
    }

    fn at(builder: &mut Builder, chain: Chain, ty: Type, address: Value, slots: usize) -> Self {
        let slot = |index| {
            let slot = builder.member_address(ty, address, &[SLOTS, index]);
            builder.named(slot, "slot")
        };
        Self {
            oldest: address,
            newest: address,
            chain,
            slots: (0..slots as u32).map(slot).collect(),
        }
    }

    /// Builds the frame that `llc` would of declared roots, each a pointer with its metadata, and
    /// links it in before `inner`.
    pub(super) fn push_declared(
        scope: &Scope,
        body: &mut Body,
        chain: Chain,
        mut roots: Vec<(Inst, Value)>,
        inner: Option<Self>,
    ) -> Option<Self> {
        let context = scope.context;
        let is_plain =
            |it: &(Inst, Value)| body.constant(it.1).is_none_or(|it| context.is_zero(it));
        roots.sort_by_key(is_plain);
        let described = roots.iter().filter(|it| !is_plain(it));
        let metadata: Vec<_> = described.map(|it| it.1).collect();
        let types = roots
            .iter()
            .filter_map(|it| context.details(body.details(it.0)).ty);
        let ty = context.struct_type(&Vec::from_iter([Type::PTR; 2].into_iter().chain(types)));
        let start = first_after_allocas(body)?;
        let mut builder = scope.before(body, start);
        let address = nulled_frame(scope, &mut builder, ty);
        let name = format!("tenure.declared.{}", scope.number);
        let map = frame_map(
            scope,
            &mut builder,
            &metadata,
            roots.len() - metadata.len(),
            &name,
        );
        link(&mut builder, chain, ty, address, map);
        let mut fields = FxHashMap::<Value, Value>::default();
        for (field, &(slot, _)) in (MAP + 1..).zip(&roots) {
            let field = builder.member_address(ty, address, &[field]);
            builder.body().name_after(field, slot);
            builder.body().remove(slot);
            fields.insert(slot.into(), field);
        }
        body.replace_values(|it| fields.get(&it).copied().unwrap_or(it));
        Some(Self {
            oldest: address,
            newest: inner.map_or(address, |it| it.newest),
            chain,
            slots: Vec::new(),
        })
    }

    pub(super) fn pop(&self, builder: &mut Builder) {
        let head = self.chain.address(builder);
        let caller = builder.load(Type::PTR, self.oldest);
        builder.store(caller, head);
    }

    /// Makes it the newest frame again.
    pub(super) fn relink(&self, builder: &mut Builder) {
        self.chain.set(builder, self.newest);
    }
}

fn nulled_frame(scope: &Scope, builder: &mut Builder, ty: Type) -> Value {
    let address = entry_alloca(builder, ty, "frame");
    let size = builder.int(Type::I64, scope.layout.size_of(scope.context, ty) as i64);
    zero_memory(scope, builder, address, size);
    address
}

fn link(builder: &mut Builder, chain: Chain, ty: Type, frame: Value, map: Value) {
    let head = chain.address(builder);
    let caller = builder.load(Type::PTR, head);
    for (field, value) in [(CALLER, caller), (MAP, map)] {
        let place = builder.member_address(ty, frame, &[field]);
        builder.store(value, place);
    }
    builder.store(frame, head);
}

/// Keeps the address of a region in its cell from each start to the next end.
fn show_while_alive(
    scope: &Scope,
    body: &mut Body,
    region: Value,
    markers: &[(Inst, bool)],
    cell: Value,
) {
    for &(marker, starts) in markers {
        let Some(next) = body.next(marker) else {
            continue;
        };
        let mut builder = scope.before(body, next);
        let address = match starts {
            true => region,
            false => builder.zero(Type::PTR),
        };
        builder.store(address, cell);
    }
}

/// `{ i32 roots, i32 metas, [metas x ptr] }`: a constant, unless one of `tables` is on the stack.
fn frame_map(
    scope: &Scope,
    builder: &mut Builder,
    tables: &[Value],
    slots: usize,
    name: &str,
) -> Value {
    let context = scope.context;
    let list_type = context.array_type(Type::PTR, tables.len() as u64);
    let ty = context.struct_type(&[Type::I32, Type::I32, list_type]);
    let constant = |&table: &Value| {
        builder
            .body()
            .constant(table)
            .unwrap_or_else(|| context.zero(Type::PTR))
    };
    let list = context.aggregate(list_type, &tables.iter().map(constant).collect::<Vec<_>>());
    let [roots, metas] =
        [tables.len() + slots, tables.len()].map(|it| context.int(Type::I32, it as i64));
    let map = context.aggregate(ty, &[roots, metas, list]);
    if tables.iter().all(|table| table.is_constant()) {
        let name = match tables {
            [] => format!("tenure.slots.{slots}"),
            _ => name.to_owned(),
        };
        return builder.constant(private_constant(scope, name, map));
    }
    let (address, fixed) = (entry_alloca(builder, ty, "map"), builder.constant(map));
    builder.store(fixed, address);
    for (index, &table) in (0..).zip(tables).filter(|(_, table)| !table.is_constant()) {
        let place = builder.member_address(ty, address, &[2, index]);
        builder.store(table, place);
    }
    address
}

/// `longjmp` skips the code that pops frames, so each `setjmp` puts the chain back as it found it.
pub(super) fn restore_chain_after_setjmp(scope: &Scope, body: &mut Body, chain: Chain) {
    let returns_twice = |&inst: &Inst| {
        body.call(scope.context, inst)
            .is_some_and(|it| it.returns_twice())
    };
    for call in body.all_insts().filter(returns_twice).collect::<Vec<_>>() {
        let Some(next) = after_definition(body, call.into()) else {
            continue;
        };
        let mut builder = scope.before(body, call);
        let head = chain.address(&mut builder);
        let newest = builder.load(Type::PTR, head);
        chain.set(builder.at(next), newest);
    }
}
