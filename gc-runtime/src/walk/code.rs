//! What is known about each return address: its roots, and the way to its caller.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::found::Found;
use super::globals::{self, Slots};
use super::index::Index;
use super::loader::may_be_code;
use super::objects::Objects;
use super::registered::{Key, Module, Modules};
use super::unwind::{Step, Unwinder};
use super::{Context, MapId, WalkError};
use crate::stackmap::{self, Function, Statepoint};

/// All that a walk needs at one return address.
struct Site {
    step: Step,
    /// Absent in foreign code.
    statepoint: Option<Arc<Statepoint>>,
}

#[derive(Default)]
pub(super) struct Code {
    objects: Objects,
    /// From the objects that have been seen on a stack.
    loaded: Index,
    modules: Modules,
    /// From `modules`.
    registered: Index,
    last_id: u64,
    unwinder: Unwinder,
    sites: FxHashMap<usize, Site>,
    globals: Slots,
    /// The generation of objects for which the globals are complete.
    globals_of: Option<(u64, u64)>,
}

impl Code {
    pub(super) fn refresh(&mut self) {
        if self.objects.refresh() {
            self.loaded = Index::default();
            self.sites.clear();
        }
    }

    /// It must have been refreshed.
    pub(super) fn is_static(&self, address: usize) -> bool {
        self.objects.contains(address) || self.modules.has_variable_at(address)
    }

    /// It must have been refreshed.
    pub(super) fn listed_globals(&mut self) -> &Slots {
        let objects = &self.objects;
        if self.globals_of != Some(objects.generation()) {
            self.globals_of = Some(objects.generation());
            // SAFETY: the objects are loaded.
            let loaded = (objects.global_tables()).flat_map(|it| unsafe { globals::read(it) });
            let relocated = loaded.filter(|&([address, ..], _)| {
                // Until another thread's `dlopen` has relocated a library, none of its code has run.
                let is_relocated = objects.contains(address);
                self.globals_of.take_if(|_| !is_relocated);
                is_relocated
            });
            globals::expand(&mut self.globals, relocated.chain(self.modules.globals()));
        }
        &self.globals
    }

    /// # Safety
    /// As for `Roots::add_code`.
    pub(super) unsafe fn add_module(&mut self, tables: usize) -> Result<(), WalkError> {
        // SAFETY: the caller's promise.
        let (module, functions) = unsafe { Module::read(tables) }?;
        self.add(Key::Address(tables), module, functions)
    }

    pub(super) fn add_unmanaged(&mut self, code: Range<usize>) -> Result<(), WalkError> {
        let (key, mut module) = (Key::Address(code.start), Module::default());
        module.extents.push(code);
        self.add(key, module, Vec::new())
    }

    pub(super) fn add_map(&mut self, section: &[u8]) -> Result<MapId, WalkError> {
        let functions = stackmap::parse_at(section, section.as_ptr() as u64)?;
        self.refresh();
        let addresses = functions.iter().map(|it| it.address as usize);
        let module = Module::around(addresses.filter(|&it| !self.objects.contains(it)));
        self.last_id += 1;
        let id = MapId(self.last_id);
        self.add(Key::Map(id), module, functions).map(|()| id)
    }

    fn add(&mut self, key: Key, module: Module, map: Vec<Function>) -> Result<(), WalkError> {
        self.modules.check_vacant(key, &module)?;
        let functions = self.registered.add(map)?;
        // A walk may have taken them for foreign code.
        if functions.iter().any(|&it| self.objects.contains(it)) {
            self.sites.clear();
        }
        self.globals_of.take_if(|_| !module.globals.is_empty());
        self.modules.insert(
            key,
            Module {
                functions,
                ..module
            },
        );
        Ok(())
    }

    pub(super) fn remove(&mut self, key: Key) -> bool {
        let listed = self.modules.globals().len();
        let Some(module) = self.modules.remove(key) else {
            return false;
        };
        let functions = module.functions.iter();
        let statepoints = functions.filter_map(|it| self.registered.functions.get(it));
        for pc in statepoints.flatten().chain(&module.sites) {
            self.sites.remove(pc);
        }
        self.registered.remove(&module.functions);
        self.globals_of
            .take_if(|_| self.modules.globals().len() != listed);
        true
    }

    /// Adds the roots of a thread's statepoint frames, and returns their number. After the first
    /// time, a frame costs one hash lookup.
    ///
    /// # Safety
    /// As for `Roots::visit`, and it must have been refreshed.
    pub(super) unsafe fn walk(
        &mut self,
        thread: &Context,
        found: &mut Found,
    ) -> Result<usize, WalkError> {
        let (mut frame, mut frames) = (thread.newest_frame(), 0);
        let error = loop {
            let pc = frame.pc;
            let site = match self.sites.get(&pc) {
                Some(site) => site,
                // SAFETY: `pc` is on the stack.
                None => match unsafe { self.find_site(pc) } {
                    Ok(site) => self.sites.entry(pc).or_insert(site),
                    Err(error) => break error,
                },
            };
            // SAFETY: the frame is live, and the site is the one for its return address.
            let popped = unsafe {
                let roots = site.statepoint.as_ref().inspect(|_| frames += 1);
                (roots.map_or(Ok(()), |roots| found.add_frame(&frame, roots)))
                    .and_then(|()| frame.pop(&site.step))
            };
            match popped {
                Ok(true) => {}
                Ok(false) => return Ok(frames),
                Err(reason) => break WalkError::Frame { pc, reason },
            }
        };
        let has_maps = !self.registered.functions.is_empty() || self.objects.may_have_maps();
        match error {
            // With only a shadow stack, a program needs no unwind tables. The walk goes as far as
            // it has them, to look for code that nobody registered.
            WalkError::Frame { .. } if !has_maps => Ok(frames),
            error => Err(error),
        }
    }

    /// # Safety
    /// `pc` must be a return address on the stack of a stopped thread.
    #[cold]
    unsafe fn find_site(&mut self, pc: usize) -> Result<Site, WalkError> {
        let (step, call) = (self.unwinder.step(pc), pc.wrapping_sub(1));
        let owner = step.as_ref().ok().and_then(|it| self.modules.at(it.table));
        let owner = owner.or_else(|| self.modules.at(call));
        if !(owner.is_some()
            || self.objects.contains(call)
            || self.registered.statepoints.contains_key(&pc))
        {
            let reason = "no code lies there, so the unwind table of a newer frame is wrong";
            return Err(match may_be_code(call) {
                true => WalkError::Unregistered { pc },
                false => WalkError::Frame { pc, reason },
            });
        }
        let step = step.map_err(|reason| WalkError::Frame { pc, reason })?;
        if let Some(object) = self.objects.at(call) {
            // SAFETY: the object's code is on a stack.
            unsafe {
                if !object.is_indexed() {
                    object.index(|functions| self.loaded.add(functions).map(drop))?;
                }
                if !self.loaded.functions.contains_key(&step.function) {
                    self.loaded
                        .add(Vec::from_iter(object.compact_function(step.function)?))?;
                }
            }
        }
        let indexes = [&self.registered, &self.loaded];
        let statepoint = indexes
            .iter()
            .find_map(|index| index.statepoints.get(&pc))
            .cloned();
        let managed = indexes
            .iter()
            .any(|index| index.managed.contains(&step.function));
        if managed && statepoint.is_none() {
            return Err(WalkError::NotASafepoint { pc });
        }
        // `llc` leaves the vectors out of a slot's distance from the stack pointer.
        let has_slots = |it: &Statepoint| it.pairs.len() + it.runs.len() + it.allocas.len() > 0;
        if step.is_scalable() && statepoint.as_deref().is_some_and(has_slots) {
            let reason = "it has roots and scalable vectors, but no frame pointer";
            return Err(WalkError::Frame { pc, reason });
        }
        if let Some(owner) = owner {
            self.modules.note_site(owner, pc);
        }
        Ok(Site { step, statepoint })
    }
}
