//! The strategy `coloured`: a reference in an object has a colour in its low bits, which says whether
//! it is known to be current. References in registers, frames and globals have none.

use tenure::diagnostic::Diagnostic;
use tenure::ir::{Builder, Opcode, Type, Value};
use tenure::strategy::{
    Access, Accesses, GcStrategy, NoOptions, Operation, Place, Plugin, Roots, Scope, StrategySpec,
    Watched,
};

const COLOURS: i64 = 0b11;
/// The runtime's `i64` with the colour that is good now.
const GOOD: &str = "coloured_good";
const HEAL: &str = "coloured_heal";
const COPIED_IN: &str = "coloured_copied_in";
const COPIED_OUT: &str = "coloured_copied_out";

/// A collector that moves an object when the program first loads a reference to it.
pub struct Coloured(StrategySpec);

tenure::register_plugin!(Coloured);

impl Plugin for Coloured {
    const NAME: &str = "coloured";
    const SUMMARY: &str = "Coloured pointers: stores colour, and loads heal the slot";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.roots = Roots::named("shadow-stack")?;
        spec.leaf = Vec::from([HEAL, COPIED_IN, COPIED_OUT].map(String::from)).into();
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

impl GcStrategy for Coloured {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn accesses(&self) -> &dyn Accesses {
        self
    }
}

impl Accesses for Coloured {
    fn watched(&self, _: &StrategySpec) -> Watched {
        let mut watched = Watched::default();
        (watched.reads, watched.writes) = (true, true);
        watched
    }

    fn emit(
        &self,
        scope: &Scope,
        builder: &mut Builder,
        access: &Access,
    ) -> Result<Option<Value>, Diagnostic> {
        let slot = access.address;
        Ok(match access.operation {
            Operation::Load => access.perform(builder).map(|found| {
                let current = heal(scope, builder, slot, found);
                strip(builder, current)
            }),
            Operation::Store(value) => {
                let value = paint(scope, builder, value);
                access.perform_with(builder, &[value])
            }
            Operation::Exchange(value) => {
                heal_slot(scope, builder, slot);
                let value = paint(scope, builder, value);
                let old = access.perform_with(builder, &[value]);
                old.map(|old| strip(builder, old))
            }
            // Once the slot is healed, equal objects have equal bits.
            Operation::CompareExchange { expected, new } => {
                heal_slot(scope, builder, slot);
                let pair = [expected, new].map(|it| paint(scope, builder, it));
                access.perform_with(builder, &pair).map(|outcome| {
                    let found = builder.extract_value(outcome, &[0]);
                    let found = strip(builder, found);
                    builder.insert_value(outcome, found, &[0])
                })
            }
            // Between objects, a stale reference may stay stale.
            Operation::Copy {
                source,
                from,
                bytes,
            } => {
                access.perform(builder);
                let (name, arguments) = match (access.place, from) {
                    (Place::Object(_), Place::Object(_)) => return Ok(None),
                    (Place::Object(to), _) => (COPIED_IN, &[to, slot, bytes][..]),
                    (_, Place::Object(from)) => (COPIED_OUT, &[from, source, bytes, slot][..]),
                    _ => return Ok(None),
                };
                scope.call(builder, name, Type::VOID, arguments);
                None
            }
            Operation::Fill { .. } => access.perform(builder),
        })
    }
}

fn good_colour(scope: &Scope, builder: &mut Builder) -> Value {
    let variable = scope.variable(builder, GOOD, Type::I64);
    builder.load(Type::I64, variable)
}

fn with_bits(builder: &mut Builder, reference: Value, operation: Opcode, mask: Value) -> Value {
    let ty = builder.body().type_of(reference);
    let bits = builder.cast(Opcode::PtrToInt, reference, Type::I64);
    let bits = builder.binary(operation, bits, mask);
    builder.cast(Opcode::IntToPtr, bits, ty)
}

/// Null has no colour, so that zeroed memory holds nulls.
fn paint(scope: &Scope, builder: &mut Builder, reference: Value) -> Value {
    let (good, null) = (
        good_colour(scope, builder),
        builder.zero(scope.reference_type()),
    );
    let painted = with_bits(builder, reference, Opcode::Or, good);
    let is_null = builder.icmp("eq", reference, null);
    builder.select(is_null, null, painted)
}

fn strip(builder: &mut Builder, coloured: Value) -> Value {
    let mask = builder.int(Type::I64, !COLOURS);
    with_bits(builder, coloured, Opcode::And, mask)
}

/// `found`, which was in `slot`, with the good colour.
fn heal(scope: &Scope, builder: &mut Builder, slot: Value, found: Value) -> Value {
    let (good, all) = (good_colour(scope, builder), builder.int(Type::I64, COLOURS));
    let bad = builder.binary(Opcode::Xor, good, all);
    let bits = builder.cast(Opcode::PtrToInt, found, Type::I64);
    let colour = builder.binary(Opcode::And, bits, all);
    let is_stale = builder.icmp("eq", colour, bad);
    let ty = scope.reference_type();
    let slow = |builder: &mut Builder| scope.call(builder, HEAL, ty, &[slot, found]);
    builder.choose(is_stale, slow, found)
}

fn heal_slot(scope: &Scope, builder: &mut Builder, slot: Value) {
    let found = builder.load(scope.reference_type(), slot);
    builder.make_atomic(found, "monotonic", 8);
    heal(scope, builder, slot, found);
}
