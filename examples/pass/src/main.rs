//! The `tenure` command line with one more pass: `tenure-merge-polls opt FILE --passes merge-polls`.
//!
//! A front end that writes its own polls often ends up with several in one block after inlining.
//! The pass keeps the first of each run. It knows no collector: each function's strategy says what
//! a poll is, and which calls may take long.

use std::process::ExitCode;

use tenure::Context;
use tenure::ir::{Body, ModuleId, Opcode, Type};
use tenure::passes::{Pass, Report};
use tenure::strategy::GcStrategy;

struct MergePolls;

impl Pass for MergePolls {
    fn name(&self) -> &'static str {
        "merge-polls"
    }

    fn run(&self, context: &mut Context, module: ModuleId, report: &mut Report) {
        let functions = context.bodies(module).map(|(function, _)| function);
        let functions: Vec<_> = functions.filter(|&id| !context.is_lowered(id)).collect();
        // The closure runs on many functions at once.
        let results = context.update_bodies(&functions, |context, function, body| {
            let strategy = context.strategy_of(function).map_err(Clone::clone);
            strategy.map(|strategy| strategy.map_or(0, |it| merge_polls(context, it, body)))
        });
        for (function, result) in results {
            match result {
                Ok(merged) => report.count("polls merged", merged),
                Err(error) => report
                    .diagnostics
                    .push(error.to_diagnostic().in_global(context, function)),
            }
        }
    }
}

fn merge_polls(context: &Context, strategy: &dyn GcStrategy, body: &mut Body) -> usize {
    let Some(poll) = &strategy.spec().poll.hook else {
        return 0;
    };
    let mut redundant = Vec::new();
    for block in body.blocks() {
        let mut just_polled = false;
        for call in body
            .insts(block)
            .filter_map(|inst| body.call(context, inst))
        {
            let is_poll = call.target_name() == Some(poll.as_bytes())
                && body.opcode(call.inst()) == Opcode::Call
                && body.type_of(call.inst()) == Type::VOID;
            if is_poll && just_polled {
                redundant.push(call.inst());
            }
            just_polled = is_poll || (just_polled && !strategy.may_collect(&call));
        }
    }
    redundant.iter().for_each(|&inst| body.remove(inst));
    redundant.len()
}

fn main() -> ExitCode {
    tenure::cli::main_with_passes(vec![Box::new(MergePolls)])
}
