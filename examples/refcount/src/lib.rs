//! The strategy `refcount`: objects and globals count the references that they hold, and frames do not.

use tenure::diagnostic::Diagnostic;
use tenure::ir::{Builder, Opcode, Type, Value};
use tenure::strategy::{
    Access, Accesses, GcStrategy, NoOptions, Operation, Place, Plugin, Roots, Scope, StrategySpec,
    Watched,
};

/// `void (old, new)`: a slot has changed.
const REPLACED: &str = "rc_replaced";
/// `void (object, i64 start, i64 bytes, i64 change)`: changes the count of each reference in a range.
const ADJUST: &str = "rc_adjust";

/// Deferred reference counting: an object whose count is zero is freed only at a safepoint.
pub struct Refcount(StrategySpec);

tenure::register_plugin!(Refcount);

impl Plugin for Refcount {
    const NAME: &str = "refcount";
    const SUMMARY: &str = "Deferred reference counting";
    type Options = NoOptions;

    fn defaults(_: &NoOptions) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        spec.moving = false;
        spec.roots = Roots::named("shadow-stack")?;
        spec.leaf = Vec::from([REPLACED, ADJUST].map(String::from)).into();
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, _: NoOptions) -> impl GcStrategy {
        Self(spec)
    }
}

impl GcStrategy for Refcount {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn accesses(&self) -> &dyn Accesses {
        self
    }
}

impl Accesses for Refcount {
    fn watched(&self, _: &StrategySpec) -> Watched {
        let mut watched = Watched::default();
        (watched.writes, watched.overwrites) = (true, true);
        (watched.copies, watched.globals) = (true, true);
        watched
    }

    fn emit(
        &self,
        scope: &Scope,
        builder: &mut Builder,
        access: &Access,
    ) -> Result<Option<Value>, Diagnostic> {
        let replaced = |builder: &mut Builder, old, new| {
            scope.call(builder, REPLACED, Type::VOID, &[old, new]);
        };
        Ok(match access.operation {
            Operation::Load => access.perform(builder),
            Operation::Copy { bytes, .. } | Operation::Fill { bytes, .. } => {
                recount(scope, builder, access, bytes)
            }
            // Only the runtime can tell whether a raw pointer leads to a global or into a frame.
            _ if access.place == Place::Elsewhere => {
                let bytes = builder.int(Type::I64, 8);
                recount(scope, builder, access, bytes)
            }
            Operation::Store(new) => {
                let old = builder.load(scope.reference_type(), access.address);
                replaced(builder, old, new);
                access.perform(builder)
            }
            Operation::Exchange(new) => {
                let old = access.perform(builder);
                old.inspect(|&old| replaced(builder, old, new))
            }
            Operation::CompareExchange { expected, new } => {
                access.perform(builder).inspect(|&outcome| {
                    let stored = builder.extract_value(outcome, &[1]);
                    builder.when(stored, |builder| replaced(builder, expected, new));
                })
            }
        })
    }
}

/// Counts a range out before an access, and in after it. Nothing is freed between, so a copy may overlap.
fn recount(scope: &Scope, builder: &mut Builder, access: &Access, bytes: Value) -> Option<Value> {
    let object = match access.place {
        Place::Object(object) => object,
        _ => builder.zero(scope.reference_type()),
    };
    let start = builder.cast(Opcode::PtrToInt, access.address, Type::I64);
    let [less, more] = [-1, 1].map(|it| builder.int(Type::I64, it));
    scope.call(builder, ADJUST, Type::VOID, &[object, start, bytes, less]);
    let result = access.perform(builder);
    scope.call(builder, ADJUST, Type::VOID, &[object, start, bytes, more]);
    result
}
