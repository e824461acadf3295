//! The collector can find the references in memory outside the heap, and tell them from other bytes.

use tenure_core::analysis::Conflict;
use tenure_core::diagnostic::Diagnostic;

use super::Planned;

pub(super) fn check_mixed(planned: &Planned) -> Result<(), Diagnostic> {
    let Planned {
        scope, body, cfg, ..
    } = *planned;
    let memory = scope.stack_memory(body, cfg);
    let mut errors = Vec::new();
    for object in memory.objects() {
        let name = body.describe(object.address);
        let unlisted = || format!("the references in {name} lie at offsets that cannot be listed");
        let give_type = "give the memory a type that says where its references are";
        let (blamed, message, help) = match object.conflict {
            None => continue,
            Some(Conflict::Mixed(inst)) => (
                Some(inst),
                format!("here, some bytes of {name} serve both as a reference and as data"),
                "give references and data offsets of their own",
            ),
            Some(Conflict::Irregular(inst)) => (inst, unlisted(), give_type),
            Some(_) => (None, unlisted(), give_type),
        };
        let (error, made) = (
            Diagnostic::error("mixed-stack-memory", message).help(help),
            scope.definition(body, object.address),
        );
        errors.push(match blamed {
            Some(inst) => error.at_inst(body, inst).label(made, "allocated here"),
            None => error.at(made),
        });
    }
    let last = errors.pop();
    errors.into_iter().for_each(|error| scope.report(error));
    last.map_or(Ok(()), Err)
}

pub(super) fn check_strays(planned: &Planned) {
    let Planned { scope, body, .. } = *planned;
    for stray in scope.shared.callees.strays(scope.function) {
        let message = format!(
            "this puts a reference into {}, which is outside the heap and which nothing registers",
            body.describe(stray.allocation)
        );
        let finding = Diagnostic::error("unregistered-memory", message).at_inst(body, stray.write);
        scope.report(finding.label(body.location(stray.allocation), "the memory comes from here").help(
            "keep the reference in an object, or register the memory with the collector as a root",
        ));
    }
}
