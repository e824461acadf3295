//! A strategy in Rust, with typed options and legality rules of its own.
//!
//! It follows Julia's scheme. A *tracked* pointer, in address space 10, points at the start of an
//! object. To reach a field, code casts it to a *derived* pointer, in address space 11. A derived
//! pointer may not be stored or cast back, so the collector only ever meets tracked ones in memory.

use serde::{Deserialize, Serialize};
use tenure::Context;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, GlobalId, Inst, Opcode, Value};
use tenure::strategy::{GcStrategy, Plugin, StrategySpec};
// Only for C and C++: with this line, the crate builds as a `libtenure` that has the strategy.
use tenure_capi as _;

/// `gc "tracked"`.
pub struct Tracked {
    spec: StrategySpec,
    spaces: Spaces,
}

/// The `options` table.
#[derive(Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Spaces {
    tracked: u32,
    derived: u32,
}

impl Default for Spaces {
    fn default() -> Self {
        Self {
            tracked: 10,
            derived: 11,
        }
    }
}

impl Plugin for Tracked {
    const NAME: &str = "tracked";
    const SUMMARY: &str = "Tracked and derived pointers in two address spaces, as in Julia";
    type Options = Spaces;

    fn defaults(spaces: &Spaces) -> Result<StrategySpec, String> {
        if spaces.tracked == spaces.derived {
            return Err("`tracked` and `derived` must differ".to_owned());
        }
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![spaces.tracked, spaces.derived];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, spaces: Spaces) -> impl GcStrategy {
        Self { spec, spaces }
    }
}

tenure::register_plugin!(Tracked);

impl GcStrategy for Tracked {
    fn spec(&self) -> &StrategySpec {
        &self.spec
    }

    fn check(&self, context: &Context, _function: GlobalId, body: &Body) -> Vec<Diagnostic> {
        let check = |inst| Some(self.broken_rule(context, body, inst)?.at_inst(body, inst));
        body.all_insts().filter_map(check).collect()
    }
}

impl Tracked {
    fn broken_rule(&self, context: &Context, body: &Body, inst: Inst) -> Option<Diagnostic> {
        let has_space = |value: Value, space| {
            context
                .address_spaces_in(body.type_of(value))
                .contains(&space)
        };
        let (code, verb, pointer) = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::Store, &[value, _]) | (Opcode::CmpXchg | Opcode::AtomicRmw, &[.., value]) => {
                ("tracked/derived-store", "stored", value)
            }
            (Opcode::AddrSpaceCast, &[value]) if has_space(inst.into(), self.spaces.tracked) => {
                ("tracked/derived-cast", "cast back to a tracked one", value)
            }
            _ => return None,
        };
        has_space(pointer, self.spaces.derived).then(|| {
            let definition = pointer
                .as_inst()
                .and_then(|definition| body.location(definition));
            Diagnostic::error(code, format!("a derived pointer may not be {verb}"))
                .label(definition, "it is derived here")
                .help("keep the tracked pointer, and derive from it again")
        })
    }
}
