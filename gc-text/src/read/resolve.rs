//! What can be settled only when every body is read.

use rustc_hash::{FxHashMap, FxHashSet};
use tenure_core::ir::{Block, Constant, Global, GlobalId, LocalName};

use super::body::UndeclaredCall;
use super::constants::block_name;
use super::cursor::Name;
use super::error::Result;
use super::parser::BlockUse;
use super::reader::Reader;

#[derive(Default)]
pub(super) struct LooseEnds {
    pub(super) block_uses: Vec<BlockUse>,
    pub(super) numbered_blocks: FxHashMap<GlobalId, Vec<(u32, Block)>>,
    pub(super) undeclared: Vec<(GlobalId, Vec<UndeclaredCall>)>,
}

impl Reader<'_, '_> {
    pub(super) fn resolve(&mut self, loose_ends: LooseEnds) -> Result<()> {
        self.find_addressed_blocks(&loose_ends)?;
        let mut intrinsics = FxHashMap::default();
        for (function, calls) in &loose_ends.undeclared {
            for call in calls {
                let count = intrinsics.len();
                intrinsics
                    .entry(call.stand_in)
                    .or_insert_with(|| self.declare_intrinsic(call, count));
            }
            if let Some(body) = self.context.global_mut(*function).body_mut() {
                body.replace_constants(|held| intrinsics.get(&held).copied().unwrap_or(held));
            }
        }
        Ok(())
    }

    /// LLVM lets calls of several types share a name without suffixes. It repairs the suffix of a
    /// declared intrinsic, so any that tells them apart will do.
    fn declare_intrinsic(&mut self, call: &UndeclaredCall, mut suffix: usize) -> Constant {
        let mut name = call.name.clone();
        loop {
            let mut global = Global::function(&name, call.ty);
            global.address_space = self.scope.code_space;
            global.location = Some(self.input.location(call.at));
            if let Ok(id) = self.context.add_global(self.module, global) {
                return self.context.address_of(id);
            }
            name = [&call.name, format!(".{suffix}").as_bytes()].concat();
            suffix += 1;
        }
    }

    /// Checks each `blockaddress`, and names the numbered blocks that they refer to.
    fn find_addressed_blocks(&mut self, loose_ends: &LooseEnds) -> Result<()> {
        let mut labels = FxHashMap::<GlobalId, FxHashSet<Vec<u8>>>::default();
        for BlockUse {
            function,
            label,
            at,
        } in &loose_ends.block_uses
        {
            let missing = || self.input.undefined(*at);
            let body = self
                .context
                .global_mut(*function)
                .body_mut()
                .ok_or_else(missing)?;
            match label {
                Name::Number(number) => {
                    let blocks = loose_ends
                        .numbered_blocks
                        .get(function)
                        .ok_or_else(missing)?;
                    let found = blocks.binary_search_by_key(number, |&(held, _)| held);
                    let (_, block) = blocks[found.map_err(|_| missing())?];
                    body.set_name(block, LocalName::Exact(&block_name(label)));
                }
                Name::Text(text) => {
                    let names = || body.blocks().map(|block| body.name(block).text().to_vec());
                    let known = labels.entry(*function).or_insert_with(|| names().collect());
                    if text.is_empty() || !known.contains(&**text) {
                        return Err(missing());
                    }
                }
            }
        }
        Ok(())
    }
}
