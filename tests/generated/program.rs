//! Random programs that always end, and whose output does not depend on where objects lie.
//!
//! A function has a few variables of each kind, kept in SSA form as it is written. Straight-line
//! code comes from `statements.txt`; control flow from `control.rs`; lifetimes from `locals.rs`.

use std::collections::HashMap;
use std::fmt::Write;

use fastrand::Rng;

/// What a variable holds. `statements.txt` describes the kinds.
pub(crate) struct Kind {
    name: &'static str,
    pub(crate) ty: &'static str,
    /// Defines `!` from the parameters and from variables of earlier kinds.
    first_value: &'static str,
    /// Defines `%.seen`, an integer that depends on the variable `?`.
    observation: &'static str,
}

const fn kind(name: &'static str, ty: &'static str, code: [&'static str; 2]) -> Kind {
    let [first_value, observation] = code;
    Kind {
        name,
        ty,
        first_value,
        observation,
    }
}

#[rustfmt::skip]
const KINDS: &[Kind] = &[
    kind("int", "i64", ["! = mul i64 %number, #1-9", "%.seen = add i64 ?, 0"]),
    kind("ref", "REF", [
        "%.at = getelementptr REF, REF %object, i64 #0-3\n! = load REF, REF %.at",
        "%.at = getelementptr i64, REF ?, i64 4\n%.seen = load i64, REF %.at",
    ]),
    kind("word", "REF", ["! = getelementptr i64, REF $ref, i64 #4-7", "%.seen = load i64, REF ?"]),
    kind("field", "REF", [
        "! = getelementptr REF, REF %object, i64 #0-3",
        "%.in = load REF, REF ?\n%.at = getelementptr i64, REF %.in, i64 6\n%.seen = load i64, REF %.at",
    ]),
    kind("far", "REF", [
        "! = getelementptr i8, REF $word, i64 4096",
        "%.at = getelementptr i8, REF ?, i64 -4096\n%.seen = load i64, REF %.at",
    ]),
    kind("maybe", "REF", [
        "%.test = trunc i64 $int to i1\n! = select i1 %.test, REF null, REF $ref",
        "%.null = icmp eq REF ?, null\n%.seen = zext i1 %.null to i64",
    ]),
    kind("refs", "<2 x REF>", [
        "! = insertelement <2 x REF> %objects, REF $ref, i32 #0-1",
        "%.in = extractelement <2 x REF> ?, i32 #0-1\n%.at = getelementptr i64, REF %.in, i64 7\n%.seen = load i64, REF %.at",
    ]),
    kind("words", "<2 x REF>", [
        "! = getelementptr i64, <2 x REF> %objects, i64 #4-7",
        "%.at = extractelement <2 x REF> ?, i32 #0-1\n%.seen = load i64, REF %.at",
    ]),
    kind("record", "%Record", [
        "! = insertvalue %Record %record, i64 $int, 1",
        "%.in = extractvalue %Record ?, 0, #0-1\n%.at = getelementptr i64, REF %.in, i64 5\n%.seen = load i64, REF %.at",
    ]),
    kind("cursor", "{ i64, REF }", [
        "! = insertvalue { i64, REF } zeroinitializer, REF $word, 1",
        "%.at = extractvalue { i64, REF } ?, 1\n%.seen = load i64, REF %.at",
    ]),
];

/// Stack memory, set up in the functions that use it.
const FRAME: &[&str] = &[
    "%frame.ref = alloca REF\nstore REF %object, ptr %frame.ref",
    "%frame.word = alloca REF\n%first.word = getelementptr i64, REF %object, i64 4\n\
     store REF %first.word, ptr %frame.word",
    "%frame.record = alloca %Record\nstore %Record %record, ptr %frame.record",
    "%frame.shared = alloca %Record\nstore %Record %record, ptr %frame.shared",
    "%frame.array = alloca [2 x REF]\n%pair = extractvalue %Record %record, 0\n\
     store [2 x REF] %pair, ptr %frame.array",
    "%extra = and i64 %number, 3\n%count = add i64 %extra, 2\n\
     %frame.dynamic = alloca REF, i64 %count\nstore REF %object, ptr %frame.dynamic\n\
     %second = getelementptr REF, ptr %frame.dynamic, i64 1\nstore REF %object, ptr %second",
];

/// The text of the program for one seed, without the statements that contain any of `banned`.
pub(crate) fn generate(seed: u64, banned: &[&str]) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = include_str!("prelude.ll").to_owned();
    if banned.contains(&"byval") {
        text = text.replace(" byval(%Record)", "");
    }
    let count = rng.usize(1..=3);
    for number in 0..count {
        text += &Function::new(rng.fork(), number + 1..count, banned).write(number);
    }
    text.replace("REF", "ptr addrspace(1)")
        .replace("GC", "gc \"statepoint-example\"")
}

/// The value of each variable at the end of a block.
#[derive(Clone)]
pub(crate) struct Edge {
    pub(crate) from: String,
    pub(crate) values: Vec<String>,
}

/// A function that is being written.
pub(crate) struct Function {
    pub(crate) rng: Rng,
    pub(crate) lines: Vec<String>,
    pub(crate) kinds: Vec<&'static Kind>,
    /// The current block, and the current value of each variable.
    pub(crate) here: Edge,
    /// The variables that may change here: those for which the enclosing cycles have phis.
    pub(crate) writable: Vec<usize>,
    /// In a `try`: its pad, and the edges to it so far.
    pub(crate) handler: Option<(String, Vec<Edge>)>,
    pub(crate) has_token_pads: bool,
    /// Whether stack memory may hold more than one reference.
    pub(crate) has_records: bool,
    /// The `alloca` of each local that has lifetime markers.
    pub(crate) locals: Vec<String>,
    /// Each function uses only some statements, so that rare mixtures become common.
    statements: Vec<&'static str>,
    callees: std::ops::Range<usize>,
    names: usize,
}

impl Function {
    fn new(mut rng: Rng, callees: std::ops::Range<usize>, banned: &[&str]) -> Self {
        let all = include_str!("statements.txt").split("\n\n").skip(1);
        let share = [0.15, 0.5, 1.0][rng.usize(..3)];
        let mut statements: Vec<_> = all.filter(|_| rng.f64() < share).collect();
        statements.retain(|text| !(callees.is_empty() && text.contains("CALLEE")));
        statements.retain(|text| !banned.iter().any(|word| text.contains(word)));
        let collections =
            ["CALL void @collect_and_maybe_throw(i64 THROW)"].repeat(statements.len() / 8 + 1);
        statements.extend(collections);
        Self {
            has_token_pads: rng.bool() && !banned.contains(&"token"),
            has_records: !banned.contains(&"%frame.record"),
            locals: Vec::new(),
            rng,
            lines: Vec::new(),
            kinds: Vec::new(),
            here: Edge {
                from: "start".to_owned(),
                values: Vec::new(),
            },
            writable: Vec::new(),
            handler: None,
            statements,
            callees,
            names: 0,
        }
    }

    fn write(mut self, number: usize) -> String {
        for kind in KINDS {
            for _ in 0..self.rng.usize(1..=if kind.ty == "REF" { 3 } else { 2 }) {
                let value = self.fresh("%first");
                self.expand(&kind.first_value.replace('!', &value));
                self.writable.push(self.kinds.len());
                self.kinds.push(kind);
                self.here.values.push(value);
            }
        }
        let budget = self.rng.usize(5..50);
        self.sequence(budget, 0);
        if !self.callees.is_empty() {
            self.expand(
                "!ref = call REF CALLEE(REF $ref, %Record $record, <2 x REF> $refs, i64 $int)",
            );
        }
        self.leave();
        let code = self.lines.join("\n");
        let is_used = |setup: &&str| {
            let mut words = setup.split_whitespace();
            words.any(|word| word.starts_with("%frame.") && code.contains(word))
        };
        let locals = self.locals.iter().map(String::as_str);
        let frame: Vec<_> = locals
            .chain(FRAME.iter().copied().filter(is_used))
            .collect();
        format!(
            "\ndefine internal REF @f{number}(REF %object, %Record %record, <2 x REF> %objects, \
             i64 %number) uwtable GC personality ptr @__gxx_personality_v0 {{\nentry:\n{}\n\
             %fuel = atomicrmw sub ptr @fuel, i64 1 monotonic\n%go = icmp sgt i64 %fuel, 0\n\
             br i1 %go, label %start, label %tired\ntired:\nret REF %object\nstart:\n{code}\n}}\n",
            frame.join("\n")
        )
    }

    /// Prints what some variables hold, so that the others die earlier, and returns.
    pub(crate) fn leave(&mut self) {
        for variable in 0..self.kinds.len() {
            if self.rng.bool() {
                let code = self.kinds[variable].observation;
                let code = code.replace('?', &self.here.values[variable]);
                self.expand(&format!("{code}\ncall void @rt_print(i64 %.seen)"));
            }
        }
        self.expand("ret REF $ref");
    }

    pub(crate) fn fresh(&mut self, stem: &str) -> String {
        self.names += 1;
        format!("{stem}{}", self.names)
    }

    pub(crate) fn statement(&mut self) {
        let choice = self.rng.usize(..self.statements.len());
        self.expand(self.statements[choice]);
    }

    /// The value of a random variable of one kind.
    pub(crate) fn read(&mut self, kind: &str) -> String {
        let variables = (0..self.kinds.len()).filter(|&at| self.kinds[at].name == kind);
        let variable = self.rng.choice(variables.collect::<Vec<_>>());
        self.here.values[variable.unwrap_or_else(|| panic!("no kind `{kind}`"))].clone()
    }

    /// Writes a template, in the notation of `statements.txt`.
    pub(crate) fn expand(&mut self, template: &str) {
        let prefix = self.fresh("%t") + ".";
        let (mut chosen, mut results) = (HashMap::new(), Vec::new());
        for line in template.lines() {
            let throw = if self.handler.is_some() { "$int" } else { "0" };
            let mut line = line.replace("%.", &prefix).replace("THROW", throw);
            if line.contains("CALLEE") {
                line = line.replace(
                    "CALLEE",
                    &format!("@f{}", self.rng.usize(self.callees.clone())),
                );
            }
            let line = self.fill(&line, &mut chosen, &mut results);
            self.emit_call_or_invoke(&line);
        }
        for (kind, value) in results {
            let variables = self
                .writable
                .iter()
                .filter(|&&at| self.kinds[at].name == kind);
            if let Some(&variable) = self.rng.choice(variables.collect::<Vec<_>>()) {
                self.here.values[variable] = value;
            }
        }
    }

    fn fill(
        &mut self,
        mut line: &str,
        chosen: &mut HashMap<String, String>,
        results: &mut Vec<(String, String)>,
    ) -> String {
        let mut filled = String::new();
        while let Some(start) = line.find(['$', '!', '#']) {
            let rest = &line[start + 1..];
            let end = rest.find(|it: char| !it.is_ascii_alphanumeric() && it != '-');
            let (word, rest) = rest.split_at(end.unwrap_or(rest.len()));
            let text = match (&line[start..=start], word.strip_suffix('1')) {
                ("#", _) => {
                    let digits = word.as_bytes();
                    char::from(self.rng.u8(digits[0]..=digits[2])).to_string()
                }
                ("$", Some(kind)) => {
                    let value = chosen.entry(word.to_owned());
                    value.or_insert_with(|| self.read(kind)).clone()
                }
                ("$", None) => self.read(word),
                _ => {
                    let value = self.fresh(&format!("%{word}"));
                    results.push((word.to_owned(), value.clone()));
                    value
                }
            };
            write!(filled, "{}{text}", &line[..start]).unwrap();
            line = rest;
        }
        filled + line
    }

    fn emit_call_or_invoke(&mut self, line: &str) {
        let normal = self.fresh("normal");
        match &mut self.handler {
            Some((pad, edges)) if line.contains("CALL") => {
                let call = line.replace("CALL", "invoke");
                self.lines
                    .push(format!("{call} to label %{normal} unwind label %{pad}"));
                edges.push(self.here.clone());
                self.start(&normal);
            }
            _ => self.lines.push(line.replace("CALL", "call")),
        }
    }

    pub(crate) fn start(&mut self, block: &str) {
        self.lines.push(format!("{block}:"));
        self.here.from = block.to_owned();
    }
}
