//! The one sequence of stages that `verify`, `explain` and `lower` share.

use std::fs;
use std::path::{Path, PathBuf};

use tenure_core::Context;
use tenure_core::diagnostic::{Diagnostic, Severity};
use tenure_core::ir::{Body, GlobalId, ModuleId};
use tenure_core::pass::Report;
use tenure_core::strategy::Stage;
use tenure_passes::explain::Account;
use tenure_passes::{Lowering, Rehearsal, StackMapFate};

use super::Pipeline;
use super::levels::is_allowable;
use crate::Error;

impl Pipeline {
    /// Checks a module, lowered or not, against every rule. It accepts just what [`Pipeline::lower`]
    /// accepts, since it lowers copies of the functions.
    ///
    /// Hooks are part of what is checked, so it first links in the libraries of the strategies that
    /// unlowered functions use. That is its only change to the module.
    pub fn verify(&mut self, module: ModuleId) -> Result<(), Error> {
        let found = self.change_whole(module, "verify", |this| {
            this.link_hook_libraries(module)?;
            let mut report = Report::default();
            let mut lowering = Lowering::new(&this.context, module, check_form, &mut report);
            let rehearsal = Rehearsal::begin(&this.context, &lowering);
            let verdict = this.plan(module, &mut lowering, &mut report);
            let verdict = verdict
                .and_then(|()| this.advance(module, &mut lowering, Stage::Roots, &mut report));
            // A finding may name an instruction that only the copy has.
            let verdict = verdict.and_then(|()| this.report(in_order(report.diagnostics)));
            rehearsal.undo(&mut this.context);
            Ok(verdict)
        });
        found?
    }

    /// Verifies a module, and adds polls, barriers and roots. Lowered functions stay as they are.
    pub fn lower(&mut self, module: ModuleId) -> Result<(), Error> {
        self.lower_for(module, StackMapFate::Linked)
    }

    /// `tenure lower`, with or without `--jit` and `--check`.
    pub(crate) fn lower_as_asked(
        &mut self,
        module: ModuleId,
        jit: Option<&str>,
        check: bool,
    ) -> Result<(), Error> {
        match jit {
            Some(tables) => self.lower_for_jit(module, tables)?,
            None => self.lower(module)?,
        }
        match check {
            true => self.check_lowered(module),
            false => Ok(()),
        }
    }

    pub(super) fn lower_for(
        &mut self,
        module: ModuleId,
        stack_map: StackMapFate,
    ) -> Result<(), Error> {
        self.change_whole(module, "lower", |this| {
            let (lowering, report) = this.begin(module)?;
            this.complete(module, lowering, report, stack_map)
        })
    }

    /// The stages that follow [`Pipeline::begin`].
    pub(super) fn complete(
        &mut self,
        module: ModuleId,
        mut lowering: Lowering,
        mut report: Report,
        stack_map: StackMapFate,
    ) -> Result<(), Error> {
        self.advance(module, &mut lowering, Stage::Roots, &mut report)?;
        report.diagnostics = in_order(report.diagnostics);
        self.accept(report)?;
        self.transform("lower", |context, report| {
            lowering.finish(context, stack_map, report)
        })
    }

    /// Verifies a module, and says what lowering decides. That spoils the module.
    pub fn explain(&mut self, module: ModuleId) -> Result<Vec<Account>, Error> {
        let accounts = self.change_whole(module, "explain", |this| {
            let (mut lowering, mut report) = this.begin(module)?;
            let accounts = this.phase("explain", |this| {
                lowering.explain(&mut this.context, &mut report)
            });
            this.stop_if_failed(&lowering, &mut report)?;
            report.diagnostics = in_order(report.diagnostics);
            this.accept(report).map(|()| accounts)
        })?;
        self.spoil(module, "`explain` left it half lowered".into());
        Ok(accounts)
    }

    /// From now on, writes the module into this folder after each stage, as `NUMBER-STAGE.ll`.
    pub(crate) fn dump_stages(&mut self, folder: impl AsRef<Path>) {
        self.dump_folder = Some(PathBuf::from(folder.as_ref()));
    }

    pub(super) fn begin(&mut self, module: ModuleId) -> Result<(Lowering, Report), Error> {
        self.link_hook_libraries(module)?;
        let mut report = Report::default();
        let mut lowering = Lowering::new(&self.context, module, check_form, &mut report);
        self.plan(module, &mut lowering, &mut report)?;
        Ok((lowering, report))
    }

    /// Makes the plan, and checks against it the functions that lowering leaves alone. Findings that
    /// need not stop the later stages stay in `report`, so that one run gives them all.
    fn plan(
        &mut self,
        module: ModuleId,
        lowering: &mut Lowering,
        report: &mut Report,
    ) -> Result<(), Error> {
        let found = self.phase("verify", |this| {
            tenure_verifier::verify_inputs(&this.context, module, lowering.functions())
        });
        if found.iter().any(is_fatal) {
            return self.report(tenure_verifier::verify(&self.context, module));
        }
        report.diagnostics.extend(found);
        self.advance(module, lowering, Stage::Plan, report)?;
        let found = self.phase("verify", |this| {
            tenure_verifier::verify_rest(
                &this.context,
                module,
                lowering.functions(),
                lowering.call_graph(),
            )
        });
        report.diagnostics.extend(found);
        self.stop_if_fatal(report)
    }

    fn advance(
        &mut self,
        module: ModuleId,
        lowering: &mut Lowering,
        goal: Stage,
        report: &mut Report,
    ) -> Result<(), Error> {
        let Some(folder) = self.dump_folder.clone() else {
            self.phase("lower", |this| {
                lowering.advance(&mut this.context, goal, report)
            });
            return self.stop_if_failed(lowering, report);
        };
        fs::create_dir_all(&folder).map_err(Error::io("create", folder.display()))?;
        for (stage, file) in stage_files(&folder) {
            if lowering.reached() < Some(stage) && stage <= goal {
                self.phase("lower", |this| {
                    lowering.advance(&mut this.context, stage, report)
                });
                self.stop_if_failed(lowering, report)?;
                self.write(module, file)?;
            }
        }
        Ok(())
    }

    /// What a stage gave up on is half lowered, even if its finding is a warning or is allowed.
    fn stop_if_failed(&mut self, lowering: &Lowering, report: &mut Report) -> Result<(), Error> {
        let Some(mut failure) = lowering.failure().cloned() else {
            return Ok(());
        };
        self.stop_if_fatal(report)?;
        failure.severity = Severity::Error;
        Err(self.refuse(failure))
    }

    fn stop_if_fatal(&mut self, report: &mut Report) -> Result<(), Error> {
        match report.diagnostics.iter().any(is_fatal) {
            true => self.report(in_order(std::mem::take(&mut report.diagnostics))),
            false => Ok(()),
        }
    }
}

/// Where [`Pipeline::dump_stages`] writes the module after each stage.
pub(crate) fn stage_files(folder: &Path) -> impl Iterator<Item = (Stage, PathBuf)> {
    let stages = (1..).zip(Stage::ALL);
    stages.map(|(number, stage)| (stage, folder.join(format!("{number}-{}.ll", stage.name()))))
}

/// What the built-ins write is checked by tenure's own tests, and by `--check`.
fn check_form(context: &Context, function: GlobalId, body: &Body) -> Option<Diagnostic> {
    let strategy = context.strategy_of(function).ok()??;
    match tenure_strategies::writes_all_code(strategy) {
        true => None,
        false => tenure_verifier::first_fault(context, function, body),
    }
}

fn is_fatal(finding: &Diagnostic) -> bool {
    finding.is_error() && !is_allowable(&finding.code)
}

fn in_order(mut findings: Vec<Diagnostic>) -> Vec<Diagnostic> {
    findings.sort_by_key(|finding| finding.location);
    findings.dedup();
    findings
}
