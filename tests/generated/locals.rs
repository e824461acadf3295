//! Locals of generated programs that live between lifetime markers.

use crate::program::Function;

/// A type, how to fill `LOCAL`, and how to lend it out and read it.
const KINDS: [[&str; 3]; 3] = [
    [
        "REF",
        "store REF $ref, ptr LOCAL",
        "CALL void @follow_in_place(ptr LOCAL)\n!ref = load REF, ptr LOCAL",
    ],
    [
        "%Record",
        "store %Record $record, ptr LOCAL",
        "CALL void @rotate_in_place(ptr LOCAL)\n!record = load %Record, ptr LOCAL",
    ],
    [
        "[24 x i8], align 8",
        "store %Record $record, ptr LOCAL",
        "CALL void @rotate_in_place(ptr LOCAL)\n!record = load %Record, ptr LOCAL",
    ],
];

const START: &str = "call void @llvm.lifetime.start.p0(i64 -1, ptr LOCAL)";
const END: &str = "call void @llvm.lifetime.end.p0(i64 -1, ptr LOCAL)";
const COLLECT: &str = "CALL void @collect_and_maybe_throw(i64 THROW)";

impl Function {
    fn new_local(&mut self, ty: &str) -> String {
        let name = self.fresh("%local");
        self.locals.push(format!("{name} = alloca {ty}"));
        name
    }

    /// Code around which a local lives. A return or an exception may skip its end, and now and then
    /// it lives only if some condition holds.
    pub(crate) fn scoped(&mut self, budget: usize, depth: usize) {
        let kinds = if self.has_records {
            &KINDS[..]
        } else {
            &KINDS[..1]
        };
        let [ty, fill, read] = kinds[self.rng.usize(..kinds.len())];
        let local = self.new_local(ty);
        let test = (self.rng.u8(..5) == 0).then(|| self.value("trunc i64 $int to i1"));
        let opening = match self.rng.u8(..3) {
            0 => vec![START, fill],
            _ => vec![START, COLLECT, fill],
        };
        let closing = match self.rng.u8(..10) {
            0 => vec![read],
            1 => vec![read, END, END],
            2 => vec![read, START, COLLECT, fill, read, END],
            _ => vec![read, END],
        };
        self.steps(test.as_deref(), &opening, &local);
        self.sequence(budget - 2, depth);
        self.steps(test.as_deref(), &closing, &local);
        // Data that `llc` may put in the same place.
        let data = self.new_local("[24 x i8], align 8");
        let spoil = "call void @llvm.memset.p0.i64(ptr LOCAL, i8 90, i64 24, i1 true)";
        self.steps(None, &[START, spoil, COLLECT, END], &data);
    }

    fn steps(&mut self, test: Option<&str>, steps: &[&str], local: &str) {
        let write = |function: &mut Self| {
            for step in steps {
                function.expand(&step.replace("LOCAL", local));
            }
        };
        let Some(test) = test else {
            return write(self);
        };
        let ([then, join], skipped) =
            (["then", "join"].map(|it| self.fresh(it)), self.here.clone());
        self.lines
            .push(format!("br i1 {test}, label %{then}, label %{join}"));
        self.start(&then);
        write(self);
        let taken = self.jump(&join);
        self.merge(&join, &[skipped, taken]);
    }
}
