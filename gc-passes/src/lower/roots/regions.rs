//! Stack memory that holds references and stays memory: it is nulled, and reported while it lives.

mod dynamic;
mod extents;
mod lifetimes;
mod mentions;
mod nulling;
mod sharing;

use std::mem::take;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::analysis::{Cfg, Conflict, Run, StackMemory, StackObject};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::emit::{cannot_lower, first_after_allocas, hoist, is_static_alloca};
use tenure_core::ir::{Body, Bundle, Inst, Opcode, Value};
use tenure_core::strategy::{self, Declared};

use self::extents::Extent;
use self::lifetimes::Marker;
use self::mentions::Survey;
use crate::lower::analysis::liveness::Safepoints;
use crate::lower::scope::Scope;

struct Region {
    object: StackObject,
    /// Whether it comes and goes while the function runs.
    is_dynamic: bool,
    extent: Extent,
    /// They are still in the function only if the extent is `Scoped`.
    markers: Vec<Marker>,
    /// An earlier region with the same runs, which never lives together with this one.
    leader: Option<usize>,
    /// Places in `Regions::safepoints`, unless the extent is `Function`.
    safepoints: Vec<Range<usize>>,
    /// Whether bytes outside its runs may be references to whoever gets a copy.
    hides_references: bool,
}

#[derive(Default)]
pub(super) struct Regions {
    /// Those that some safepoint reports.
    pub(super) reported: Vec<strategy::Region>,
    /// For each, places in `safepoints`, unless all of them report it.
    ranges: Vec<Option<Vec<Range<usize>>>>,
    safepoints: Vec<Inst>,
}

impl Regions {
    /// Finds and nulls the regions, and puts the static ones first in the function. `declared` are the
    /// slots of `llvm.gcroot`, which count unless `llc` reports them.
    pub(super) fn prepare(
        scope: &Scope,
        body: &mut Body,
        cfg: &Cfg,
        safepoints: &Safepoints,
        declared: &[Declared],
        llc_reports_declared: bool,
    ) -> Result<Self, Diagnostic> {
        let memory = scope.stack_memory(body, cfg);
        let collects = !safepoints.all().is_empty();
        let objects = holders(
            scope,
            body,
            &memory,
            declared,
            llc_reports_declared,
            collects,
        )?;
        if objects.is_empty() {
            return Ok(Self::default());
        }
        let mut survey = Survey::new(scope, body, cfg, &memory);
        remove_vague_markers(body, &mut survey);
        let (mut regions, mut accesses) = (Vec::new(), Vec::new());
        for (index, object) in objects {
            let (mentions, alloca) = (take(&mut survey.objects[index]), object.address.as_inst());
            let is_dynamic = alloca.is_some_and(|it| !is_static_alloca(body, it));
            let mut markers = mentions.markers;
            // An end may come after the restore that frees a dynamic region.
            let is_unusable = |it: &mut Marker| {
                alloca.is_none() || is_dynamic && survey.restores_stack && !it.starts
            };
            markers
                .extract_if(.., is_unusable)
                .for_each(|it| body.remove(it.inst));
            if !is_dynamic && !survey.returns_twice && markers.iter().any(|it| it.starts) {
                accesses.push((regions.len(), mentions.accesses));
            }
            regions.push(Region {
                hides_references: object.conflict.is_some() || mentions.is_copied,
                object,
                is_dynamic,
                extent: Extent::Function,
                markers,
                leader: None,
                safepoints: Vec::new(),
            });
        }
        let ordered = match accesses.is_empty() {
            true => Vec::new(),
            false => extents::narrow(scope, body, cfg, safepoints, &mut regions, &accesses),
        };
        for region in regions.iter().rev() {
            match region.object.address.as_inst() {
                Some(alloca) if !region.is_dynamic => hoist(body, alloca),
                Some(alloca) if collects => {
                    dynamic::check_single_instance(scope, body, cfg, alloca)?
                }
                _ => {}
            }
        }
        let reported = null_and_merge(scope, body, regions, collects).into_iter();
        let (reported, ranges) = reported.map(Region::publish).unzip();
        Ok(Self {
            reported,
            ranges,
            safepoints: ordered,
        })
    }

    /// `None` for all of them.
    pub(super) fn safepoints_of(&self, region: usize) -> Option<Vec<Inst>> {
        let ranges = self.ranges.get(region)?.iter().flatten();
        let listed = ranges.flat_map(|it| &self.safepoints[it.clone()]).copied();
        self.ranges[region].is_some().then(|| listed.collect())
    }
}

impl Region {
    /// What a back end sees of it, and its places among the safepoints.
    fn publish(self) -> (strategy::Region, Option<Vec<Range<usize>>>) {
        let markers = self.markers.iter().map(|it| (it.inst, it.starts));
        let extent = match self.extent {
            _ if self.is_dynamic => strategy::Extent::Dynamic,
            Extent::Function => strategy::Extent::Function,
            Extent::Blurred => strategy::Extent::Blurred,
            Extent::Scoped => strategy::Extent::Scoped(markers.collect()),
        };
        let region = strategy::Region {
            object: self.object,
            extent,
            alternates_with: self.leader,
        };
        (
            region,
            (self.extent != Extent::Function).then_some(self.safepoints),
        )
    }
}

/// The objects that hold references, each with its place in `memory`. Their runs need to be right only
/// if the function `collects`.
fn holders(
    scope: &Scope,
    body: &Body,
    memory: &StackMemory,
    declared: &[Declared],
    llc_reports_declared: bool,
    collects: bool,
) -> Result<Vec<(usize, StackObject)>, Diagnostic> {
    let declared: FxHashSet<Value> = declared.iter().map(|it| it.slot.into()).collect();
    let mut holders = Vec::new();
    for (index, object) in memory.objects().iter().enumerate() {
        let (mut object, is_declared) = (object.clone(), declared.contains(&object.address));
        if is_declared && (llc_reports_declared || !collects) {
            continue;
        }
        if is_declared && object.runs.is_empty() {
            if scope.context.address_space(object.ty).is_none() {
                let message = "the stack map cannot carry the metadata that says where \
                               this root's references lie";
                return Err(cannot_lower(body, object.address, message)
                    .help("give the references a managed pointer type"));
            }
            object.runs.push(Run {
                offset: 0,
                count: 1,
                stride: scope.layout.size_of(scope.context, object.ty),
                space: None,
            });
        }
        if collects {
            check(body, &object)?;
        }
        if object.runs.is_empty() && object.conflict.is_none() {
            continue;
        }
        if !stands_for_register(scope, body, object.address) {
            holders.push((index, object));
        } else if collects {
            let message = "a `swifterror` slot has no address, so its reference cannot be reported";
            return Err(cannot_lower(body, object.address, message).help("use a plain `alloca`"));
        }
    }
    Ok(holders)
}

pub(super) fn stands_for_register(scope: &Scope, body: &Body, address: Value) -> bool {
    let alloca = body.defined_by(address, Opcode::Alloca);
    alloca.is_some_and(|it| {
        scope
            .context
            .details(body.details(it))
            .has_flag("swifterror")
    })
}

/// An object with a marker that we cannot follow loses them all, and so lives throughout.
fn remove_vague_markers(body: &mut Body, survey: &mut Survey) {
    let objects = survey.objects.iter_mut();
    for mentions in objects.filter(|it| !it.vague_markers.is_empty()) {
        let whole = mentions.markers.drain(..).map(|it| it.inst);
        for marker in whole.chain(mentions.vague_markers.drain(..)) {
            if body.block_of(marker).is_some() {
                body.remove(marker);
            }
        }
    }
}

/// Makes each blurred region one with its leader. Returns the regions to report.
fn null_and_merge(
    scope: &Scope,
    body: &mut Body,
    regions: Vec<Region>,
    collects: bool,
) -> Vec<Region> {
    let merges_into = |it: &Region| it.leader.filter(|_| it.extent == Extent::Blurred);
    let hosts: FxHashSet<usize> = regions.iter().filter_map(merges_into).collect();
    for (index, region) in regions.iter().enumerate() {
        let is_merged = merges_into(region).is_some() || hosts.contains(&index);
        region.null_at_markers(scope, body, is_merged);
    }
    let start = first_after_allocas(body);
    let (mut reported, mut places) = (Vec::<Region>::new(), Vec::new());
    let mut replacements = FxHashMap::default();
    for mut region in regions {
        places.push(reported.len());
        region.leader = region.leader.map(|leader| places[leader]);
        if let Some(host) = merges_into(&region) {
            replacements.insert(region.object.address, reported[host].object.address);
            reported[host].safepoints.append(&mut region.safepoints);
            continue;
        }
        let is_reported = match region.extent {
            Extent::Function => collects,
            _ => !region.safepoints.is_empty(),
        };
        if let Some(start) = start {
            region.null_at_birth(scope, body, start, is_reported);
        }
        reported.extend(is_reported.then_some(region));
    }
    if !replacements.is_empty() {
        for alloca in replacements.keys().filter_map(|it| it.as_inst()) {
            body.remove(alloca);
        }
        body.replace_values(|it| replacements.get(&it).copied().unwrap_or(it));
    }
    reported
}

fn check(body: &Body, object: &StackObject) -> Result<(), Diagnostic> {
    if object.conflict.is_none() && object.runs.len() < Bundle::MAX_RUNS as usize {
        return Ok(());
    }
    let name = body.describe(object.address);
    let (blamed, message) = match object.conflict {
        None => {
            let message = format!("the references in {name} are too scattered to list");
            let error = Diagnostic::error("limit-exceeded", message);
            return Err(error.help("keep them together, in arrays"));
        }
        Some(Conflict::Mixed(inst)) => (
            Some(inst),
            format!("some bytes of {name} hold both references and data"),
        ),
        Some(Conflict::Irregular(inst)) => (inst, format!("cannot list the references in {name}")),
        Some(_) => (
            None,
            format!("cannot tell the references in {name} from its data"),
        ),
    };
    let error = cannot_lower(body, blamed.map_or(object.address, Value::from), message);
    Err(error.help("give the `alloca` a type that shows where its references are"))
}
