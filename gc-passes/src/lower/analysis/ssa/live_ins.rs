//! Which variables are live into each block.
//!
//! Each variable is followed backwards from its uses until a block defines it. A block is entered
//! once for each variable, so the time is that of the result, whatever the shape of the loops.

use tenure_core::analysis::{Cfg, Groups};
use tenure_core::diagnostic::Diagnostic;
use tenure_core::ir::Block;

/// Variables are numbered from zero.
pub(crate) type Variable = u32;

/// The most pairs of an edge and a variable that is live on it.
const MAX_LIVE_EDGES: usize = 1 << 25;

/// Where variables are written and read.
#[derive(Debug, Default)]
pub(crate) struct Mentions {
    pub(crate) definitions: Vec<(Variable, Block)>,
    /// The uses that no definition precedes in their block.
    pub(crate) exposed_uses: Vec<(Variable, Block)>,
}

impl Mentions {
    /// For each block, the variables that are live into it, in order.
    pub(crate) fn live_ins(
        &self,
        cfg: &Cfg,
        blocks: usize,
        variables: usize,
    ) -> Result<Groups<Variable>, Diagnostic> {
        let definitions = Groups::new(variables, &self.definitions);
        let uses = Groups::new(variables, &self.exposed_uses);
        let (mut defines, mut entered) = (vec![Variable::MAX; blocks], vec![Variable::MAX; blocks]);
        let mut pairs = Vec::with_capacity(blocks + self.exposed_uses.len());
        let (mut pending, mut edges) = (Vec::with_capacity(blocks), 0);
        for variable in 0..variables as Variable {
            for block in &definitions[variable as usize] {
                defines[block.index()] = variable;
            }
            pending.extend_from_slice(&uses[variable as usize]);
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut entered[block.index()], variable) != variable {
                    pairs.push((block.index() as u32, variable));
                    let before = cfg.predecessors(block);
                    edges += before.len();
                    pending.extend(before.iter().filter(|at| defines[at.index()] != variable));
                }
            }
            if edges > MAX_LIVE_EDGES {
                let message = format!(
                    "this function has more than {MAX_LIVE_EDGES} pairs of a branch and a reference \
                     that is live on it"
                );
                let help = "split the function, or keep its references in an array on the stack";
                return Err(Diagnostic::error("limit-exceeded", message).help(help));
            }
        }
        Ok(Groups::new(blocks, &pairs))
    }
}
