//! Barriers, polls and passes in Rust, right and wrong.

use std::sync::Mutex;

use serde::{Deserialize, Serialize};
use tenure::Context;
use tenure::diagnostic::Diagnostic;
use tenure::ir::{Body, Builder, GlobalId, Opcode, Type, Value, View};
use tenure::strategy::{
    Access, Accesses, Facts, GcStrategy, Moment, Operation, Plugin, Polls, Safepoints, Scope,
    Stage, StrategySpec, Watched,
};

use crate::{assert_refused, judged, lower, moved, pipeline, program};

/// How each seam behaves. An empty string leaves it alone.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Choices {
    barrier: String,
    poll: String,
    pass: String,
}

struct Custom(StrategySpec, Choices);

tenure::register_plugin!(Custom);

fn keys(options: &str) -> String {
    format!("extends = 'custom'\noptions = {{ {options} }}")
}

impl Plugin for Custom {
    const NAME: &str = "custom";
    const SUMMARY: &str = "For tests";
    type Options = Choices;

    fn defaults(_: &Choices) -> Result<StrategySpec, String> {
        let mut spec = StrategySpec::default();
        spec.address_spaces = vec![1];
        Ok(spec)
    }

    fn instantiate(spec: StrategySpec, choices: Choices) -> impl GcStrategy {
        Self(spec, choices)
    }
}

const MOMENTS: [Moment; 8] = [
    Moment::Before(Stage::Prepare),
    Moment::After(Stage::Prepare),
    Moment::Before(Stage::Plan),
    Moment::After(Stage::Plan),
    Moment::Before(Stage::Emit),
    Moment::After(Stage::Emit),
    Moment::Before(Stage::Roots),
    Moment::After(Stage::Roots),
];

/// What the pass `reads` saw in `@main`: the references live across `@rt_collect`, and the base of `%link`.
static SEEN: Mutex<Vec<(Moment, String)>> = Mutex::new(Vec::new());

impl GcStrategy for Custom {
    fn spec(&self) -> &StrategySpec {
        &self.0
    }

    fn accesses(&self) -> &dyn Accesses {
        self
    }

    fn safepoints(&self) -> &dyn Safepoints {
        self
    }

    fn passes(&self) -> &[Moment] {
        if self.1.pass.is_empty() {
            &[]
        } else {
            &MOMENTS
        }
    }

    fn run_pass(
        &self,
        moment: Moment,
        scope: &Scope,
        body: &mut Body,
        facts: &dyn Facts,
    ) -> Result<(), Diagnostic> {
        let calls_of = |name: &str| {
            let calls = body
                .all_insts()
                .filter_map(|it| body.call(scope.context, it));
            let calls = calls.filter(|it| it.target_name() == Some(name.as_bytes()));
            Vec::from_iter(calls.map(|it| it.inst()))
        };
        let last = body.all_insts().last().unwrap();
        let is_due = |what| self.1.pass == format!("{what} {moment:?}");
        if self.1.pass == "reads" {
            for call in calls_of("rt_collect") {
                let mut live =
                    Vec::from_iter(facts.live_across(call).iter().map(|&it| body.describe(it)));
                live.sort();
                let is_link = |&it: &_| {
                    matches!(body.view(it), View::GetElementPtr { .. })
                        && body.describe(it).contains("link")
                };
                let base = body
                    .all_insts()
                    .find(is_link)
                    .and_then(|it| facts.base_of(it.into()));
                let seen = format!(
                    "{} from {}",
                    live.join(" "),
                    base.map(|it| body.describe(it)).unwrap_or_default()
                );
                SEEN.lock().unwrap().push((moment, seen.replace('`', "")));
            }
            // This is newer than the facts.
            let new = scope.before(body, last).int(Type::I64, 1);
            assert_eq!(facts.base_of(new), None);
        } else if self.1.pass == "faults" && moment == Moment::After(Stage::Roots) {
            for call in calls_of("poll") {
                read_page(scope, &mut scope.before(body, call));
                body.remove(call);
            }
        } else if is_due("breaks") {
            body.remove(last);
        } else if is_due("pads") {
            let mut builder = scope.before(body, last);
            builder.inst(Opcode::LandingPad, Type::I32, Default::default(), &[]);
        } else if is_due("warns") {
            return Err(Diagnostic::warning("custom/gives-up", "it gave up").at_inst(body, last));
        } else if is_due("collects") {
            scope.call(&mut scope.before(body, last), "rt_collect", Type::VOID, &[]);
        }
        Ok(())
    }
}

/// The fences keep the accesses of slots on their own side of the fault.
fn read_page(scope: &Scope, builder: &mut Builder) {
    const FENCE: &str = "syncscope(\"singlethread\") seq_cst";
    let variable = scope.variable(builder, "poll_page", Type::PTR);
    let page = builder.load(Type::PTR, variable);
    builder.fence(FENCE);
    let touch = builder.load(Type::I8, page);
    builder.make_volatile(touch);
    builder.fence(FENCE);
}

impl Accesses for Custom {
    fn watched(&self, _: &StrategySpec) -> Watched {
        let mut watched = Watched::default();
        watched.writes = !self.1.barrier.is_empty();
        watched.reads = watched.writes;
        watched
    }

    fn emit(
        &self,
        scope: &Scope,
        builder: &mut Builder,
        access: &Access,
    ) -> Result<Option<Value>, Diagnostic> {
        let is_logged = builder
            .body()
            .has_metadata(scope.context, access.inst, "logged");
        let one = builder.int(Type::I64, 1);
        match (&*self.1.barrier, access.operation) {
            ("by-site", Operation::Store(value)) if is_logged => {
                _ = scope.call(builder, "show", Type::VOID, &[value])
            }
            ("collects", _) => _ = scope.call(builder, "rt_collect", Type::VOID, &[]),
            ("mistypes", _) => _ = builder.binary(Opcode::Add, one, access.address),
            ("leaves-a-block-open", _) => _ = builder.block("open"),
            ("gives-nothing", _) => return Ok(None),
            ("gives-the-access", Operation::Load) => return Ok(Some(access.inst.into())),
            ("uses-the-access", Operation::Load) => {
                return Ok(Some(builder.offset(access.inst.into(), 0)));
            }
            ("removes-the-access", _) => {
                let result = access.perform(builder);
                builder.body().remove(access.inst);
                return Ok(result);
            }
            _ => {}
        }
        Ok(access.perform(builder))
    }
}

impl Safepoints for Custom {
    fn polls(&self, _: &Context, _: GlobalId, _: &StrategySpec) -> Polls {
        let mut polls = Polls::default();
        polls.in_loops = !self.1.poll.is_empty();
        polls
    }

    fn emit_poll(&self, scope: &Scope, builder: &mut Builder) -> Result<(), Diagnostic> {
        match &*self.1.poll {
            "every-other" => {
                let (variable, one) = (
                    scope.variable(builder, "turns", Type::I64),
                    builder.int(Type::I64, 1),
                );
                let before = builder.load(Type::I64, variable);
                let turns = builder.binary(Opcode::Add, before, one);
                builder.store(turns, variable);
                let is_due = builder.cast(Opcode::Trunc, before, Type::I1);
                builder.when(is_due, |builder| {
                    _ = scope.call(builder, "pause", Type::VOID, &[turns])
                });
            }
            "only-loads" => read_page(scope, builder),
            "leaves-a-block-open" => {
                scope.call(builder, "poll", Type::VOID, &[]);
                builder.block("open");
            }
            _ => {
                let call = scope.call(builder, "poll", Type::VOID, &[]);
                builder.make_nounwind(call);
            }
        }
        Ok(())
    }
}

#[test]
#[ignore = "needs LLVM"]
fn a_barrier_can_differ_by_site() {
    let printed = judged(&keys("barrier = 'by-site'"), &program("chain"));
    assert_eq!(printed, "1 2 3 3 2 1 9");
}

#[test]
#[ignore = "needs LLVM"]
fn a_poll_can_branch_and_pass_an_argument() {
    let runtime = "@turns = global i64 100
        define void @pause(i64 %turns) uwtable {
          call void @rt_print(i64 %turns)
          call void @rt_collect()
          ret void
        }";
    let printed = judged(&keys("poll = 'every-other'"), &(program("chain") + runtime));
    assert_eq!(printed, "102 104 3 2 106 1 9");
}

#[test]
#[ignore = "needs LLVM"]
fn a_poll_can_become_a_load_that_faults() {
    let keys = keys("poll = 'calls', pass = 'faults'") + "\nroots = 'own-frames'";
    assert_eq!(moved(&keys, &program("chain")), "3 2 1 9 faults=2");
}

#[test]
fn a_pass_runs_at_each_moment_with_facts() {
    let keys = keys("pass = 'reads'") + "\nroots = 'own-frames'\nmoving = false";
    lower(&keys, &program("chain")).unwrap();
    let seen = SEEN.lock().unwrap();
    assert_eq!(Vec::from_iter(seen.iter().map(|it| it.0)), MOMENTS);
    for (moment, seen) in &seen[..7] {
        assert_eq!(seen, "%box %cell %link %tail from %cell", "{moment:?}");
    }
}

#[test]
fn a_broken_barrier_or_poll_is_a_located_error() {
    for (options, complaint, culprit) in [
        ("barrier = 'collects'", "may collect", "load"),
        ("barrier = 'mistypes'", "malformed code", "store"),
        ("barrier = 'leaves-a-block-open'", "malformed code", ""),
        ("barrier = 'gives-nothing'", "another type", "load"),
        (
            "barrier = 'gives-the-access'",
            "must write a new one",
            "load",
        ),
        ("barrier = 'uses-the-access'", "malformed code", "load"),
        (
            "barrier = 'removes-the-access'",
            "must write a new one",
            "load",
        ),
        ("poll = 'only-loads'", "makes no call", ""),
        ("poll = 'leaves-a-block-open'", "malformed code", ""),
    ] {
        assert_refused(&keys(options), &program("chain"), complaint, culprit);
        let verdict = pipeline(&keys(options)).unwrap().check_strategy("s");
        assert!(verdict.is_err(), "{options}");
    }
}

#[test]
fn a_broken_pass_is_a_located_error_at_each_moment() {
    for (position, moment) in MOMENTS.into_iter().enumerate() {
        let breaks = keys(&format!("pass = 'breaks {moment:?}'"));
        assert_refused(&breaks, &program("chain"), "malformed code", "");
        let collects = keys(&format!("pass = 'collects {moment:?}'"));
        match position {
            ..3 => assert!(lower(&collects, LEAF).unwrap().contains("gc.statepoint")),
            _ => assert_refused(&collects, LEAF, "adds a safepoint", "ret"),
        }
    }
}

const LEAF: &str = "define void @leaf() gc \"s\" {\n  ret void\n}";

#[test]
fn the_personality_that_is_still_to_come_hides_no_other_fault() {
    let pads = keys("pass = 'pads After(Roots)'");
    assert_refused(&pads, LEAF, "the entry block cannot be a pad", "ret");
}

#[test]
fn a_seam_that_stops_with_a_warning_stops_lowering() {
    for moment in MOMENTS {
        let warns = keys(&format!("pass = 'warns {moment:?}'"));
        assert_refused(&warns, LEAF, "error[custom/gives-up]", "ret");
        let mut pipeline = pipeline(&warns).unwrap();
        pipeline.allow("custom/gives-up").unwrap();
        let module = pipeline.parse("in.ll", LEAF).unwrap();
        assert!(pipeline.verify(module).is_err(), "{moment:?}");
        assert!(pipeline.explain(module).is_err(), "{moment:?}");
    }
}
