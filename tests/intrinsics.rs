//! No intrinsic of LLVM's turns an interior pointer into a base.
//!
//! Each one in the installed LLVM's list that has a result is given an address inside an object, as a
//! pointer and as an integer, and its result is returned as a reference. That is an error both where
//! tenure follows the address and where it calls the result unknown.

mod support;

use std::collections::BTreeSet;
use std::path::Path;

use support::Scratch;

/// The intrinsics whose result owes nothing to an address in one parameter, or in any.
const UNRELATED: &[(&str, Option<usize>)] = &[
    // They read memory, or tell something of the pointer.
    ("gcread", None),
    ("is.constant", None),
    ("is.fpclass", None),
    ("load.relative", None),
    ("loop.dependence", None),
    ("get.active.lane.mask", None),
    ("matrix.column.major.load", None),
    ("objectsize", None),
    ("public.type.test", None),
    ("type.checked.load", None),
    ("type.test", None),
    ("masked.load", Some(0)),
    ("masked.gather", Some(0)),
    ("masked.expandload", Some(0)),
    ("vp.load", Some(0)),
    ("vp.gather", Some(0)),
    ("experimental.vp.strided.load", Some(0)),
    // It gives a handle.
    ("invariant.start", None),
];

/// These return their first argument, and the others only describe it.
const FIRST_ONLY: &[&str] = &["annotation", "expect", "ptr.annotation"];

/// Lowering makes, expands or refuses these, and other tests cover that.
const OWN: &[&str] = &[
    "experimental.gc",
    "experimental.deoptimize",
    "coro.suspend",
    "coro.id",
    "coro.begin",
];

struct Probe {
    name: String,
    params: Vec<&'static str>,
    position: usize,
    ty: &'static str,
}

fn has_stem(name: &str, stem: &str) -> bool {
    let rest = name
        .strip_prefix("llvm.")
        .and_then(|it| it.strip_prefix(stem));
    rest.is_some_and(|it| it.is_empty() || it.starts_with('.'))
}

impl Probe {
    fn is_unrelated(&self) -> bool {
        let is_listed = |&(stem, at): &(_, Option<_>)| {
            has_stem(&self.name, stem) && at.is_none_or(|at| at == self.position)
        };
        UNRELATED.iter().any(is_listed)
            || self.position > 0 && FIRST_ONLY.iter().any(|it| has_stem(&self.name, it))
    }

    /// One line of IR.
    fn text(&self, number: usize) -> String {
        let Self { name, ty, .. } = self;
        let list = |given: &str, other: &str| {
            let params =
                self.params
                    .iter()
                    .enumerate()
                    .map(|(at, own)| match at == self.position {
                        true => format!("{ty}{given}"),
                        false => format!("{own}{other}"),
                    });
            Vec::from_iter(params).join(", ")
        };
        let (into, back) = match *ty {
            "i64" => ("ptrtoint", "inttoptr"),
            _ => ("bitcast", "bitcast"),
        };
        let (params, arguments) = (list("", ""), list(" %a", " zeroinitializer"));
        format!(
            "declare {ty} @{name}.n{number}({params}) \
             define {REFERENCE} @f{number}({REFERENCE} %o) gc \"statepoint-example\" {{ \
             %i = getelementptr i8, {REFERENCE} %o, i64 64 \
             %a = {into} {REFERENCE} %i to {ty} \
             %b = call {ty} @{name}.n{number}({arguments}) \
             %r = {back} {ty} %b to {REFERENCE} \
             ret {REFERENCE} %r }}\n"
        )
    }
}

const REFERENCE: &str = "ptr addrspace(1)";

/// The probes that get no error. Each error must have one of `codes`.
fn accepted(scratch: &Scratch, command: &str, probes: Vec<Probe>, codes: &[&str]) -> Vec<Probe> {
    let lines = probes.iter().zip(1..).map(|(it, line)| it.text(line));
    scratch.write("in.ll", String::from_iter(lines));
    let said = scratch
        .tenure(&[command, "in.ll", "--format", "short"])
        .stderr;
    let refused = BTreeSet::from_iter(said.lines().map(|error| {
        assert!(codes.iter().any(|code| error.contains(code)), "{error}");
        error.split(':').nth(1).unwrap().parse::<usize>().unwrap()
    }));
    let others = probes
        .into_iter()
        .zip(1..)
        .filter(|it| !refused.contains(&it.1));
    others.map(|it| it.0).collect()
}

fn probes(scratch: &Scratch) -> Vec<Probe> {
    let headers = scratch.llvm("llvm-config", &["--includedir"]).success();
    let list = Path::new(headers.trim()).join("llvm/IR/Intrinsics.td");
    let options = ["-I", headers.trim(), list.to_str().unwrap()];
    let records = scratch.llvm("llvm-tblgen", &options).success();
    let mut probes = Vec::new();
    for record in records.split("\ndef int_").skip(1) {
        let field = |name: &str| {
            let (_, rest) = record.split_once(&format!(" {name} = ")).unwrap();
            rest.split(';')
                .next()
                .unwrap()
                .trim_matches(['"', '[', ']'])
        };
        let name = match field("LLVMName") {
            "" => format!(
                "llvm.{}",
                record.split(' ').next().unwrap().replace('_', ".")
            ),
            name => name.to_owned(),
        };
        if field("RetTypes").is_empty() || OWN.iter().any(|it| has_stem(&name, it)) {
            continue;
        }
        let params = field("ParamTypes").split_terminator(',');
        let params = Vec::from_iter(params.map(|ty| match ty.trim() {
            "llvm_i1_ty" => "i1",
            "llvm_i32_ty" => "i32",
            "llvm_ptr_ty" => "ptr",
            _ => "i64",
        }));
        // Targets have thousands, so each of those is tried in one way.
        let ways =
            (0..params.len()).flat_map(|position| ["i64", REFERENCE].map(|ty| (position, ty)));
        let (skipped, taken) = match field("TargetPrefix") {
            "" => (0, usize::MAX),
            _ => (probes.len() % (2 * params.len()).max(1), 1),
        };
        probes.extend(ways.skip(skipped).take(taken).map(|(position, ty)| Probe {
            name: name.clone(),
            params: params.clone(),
            position,
            ty,
        }));
    }
    probes
}

#[test]
#[ignore = "needs LLVM"]
fn each_result_is_followed_or_unknown() {
    let scratch = Scratch::new();
    let probes = probes(&scratch);
    // tenure knows the types of some, and rightly refuses a probe that has others.
    let probes = accepted(&scratch, "opt", probes, &["[invalid-call]"]);
    assert!(probes.len() > 5000, "{}", probes.len());
    let accepted = accepted(
        &scratch,
        "verify",
        probes,
        &["[interior-pointer]", "[hidden-reference]", "[cannot-lower]"],
    );
    let (unrelated, wrong): (Vec<_>, Vec<_>) =
        accepted.into_iter().partition(|it| it.is_unrelated());
    let wrong = wrong.iter().map(|it| (&it.name, it.position, it.ty));
    assert_eq!(Vec::from_iter(wrong), []);
    // So a probe can be accepted, and is not refused for some other reason.
    assert!(unrelated.iter().any(|it| it.name == "llvm.type.test"));
}
