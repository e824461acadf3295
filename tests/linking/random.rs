//! Small random modules that share names, so that every rule of linking and of DCE is met.

use std::fmt::Write;

use fastrand::Rng;

const VARIABLES: [&str; 4] = ["v", "w", "x", "y"];
const FUNCTIONS: [&str; 4] = ["f", "g", "h", "k"];
const LINKAGES: [&str; 12] = [
    "",
    "internal",
    "internal",
    "private",
    "weak",
    "weak_odr",
    "linkonce",
    "linkonce",
    "linkonce_odr",
    "linkonce_odr",
    "available_externally",
    "common",
];

struct Module<'a> {
    rng: &'a mut Rng,
    text: String,
    names: Vec<&'static str>,
    comdats: Vec<&'static str>,
    /// What an alias may point to, with its type.
    objects: Vec<(&'static str, &'static str)>,
}

/// `kind` is the selection kind of the comdat `$v`, on which the modules of one link must agree.
pub(crate) fn module(rng: &mut Rng, kind: &str) -> String {
    let names = VARIABLES.into_iter().chain(FUNCTIONS);
    let names = names
        .filter(|&name| name == "v" || rng.u8(..4) > 0)
        .collect();
    let mut module = Module {
        rng,
        text: String::new(),
        names,
        comdats: Vec::new(),
        objects: Vec::new(),
    };
    for (name, kind) in [("v", kind), ("group", "any")] {
        if module.rng.bool() {
            module.comdats.push(name);
            writeln!(module.text, "${name} = comdat {kind}").unwrap();
        }
    }
    for name in module.names.clone() {
        module.global(name);
    }
    module.extras();
    module.text
}

impl Module<'_> {
    fn one_of(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.rng.usize(..choices.len())]
    }

    fn pointer(&mut self) -> String {
        let name = self.names[self.rng.usize(..self.names.len())];
        match self.rng.u8(..6) {
            0 | 1 => "ptr null".to_owned(),
            2 => format!("ptr getelementptr (i8, ptr @{name}, i64 1)"),
            _ => format!("ptr @{name}"),
        }
    }

    fn global(&mut self, name: &'static str) {
        let is_function = FUNCTIONS.contains(&name);
        let leads = self.comdats.contains(&name);
        let linkage = match (leads, is_function) {
            (true, _) => self.one_of(&["weak", "weak_odr", "linkonce", "linkonce_odr"]),
            (_, true) => self.one_of(&LINKAGES[..11]),
            (_, false) => self.one_of(&LINKAGES),
        };
        let visibility = match linkage {
            "internal" | "private" => "",
            _ => self.one_of(&["", "", "", "hidden", "protected"]),
        };
        let address = self.one_of(&["", "", "unnamed_addr", "local_unnamed_addr"]);
        let is_object = !matches!(linkage, "available_externally" | "common");
        // llvm-link makes the private members of a comdat that lost visible to other modules.
        let can_join = is_object && linkage != "private";
        let comdat = match self.rng.choice(&self.comdats) {
            _ if leads => "comdat".to_owned(),
            Some(comdat) if can_join && self.rng.u8(..3) == 0 => format!("comdat(${comdat})"),
            _ => String::new(),
        };
        let (mark, used) = (self.rng.u32(1..), self.pointer());
        let declared = !leads && self.rng.u8(..4) == 0;
        let (size, kind) = (self.rng.u8(1..4), self.one_of(&["global", "constant"]));
        let line = match (is_function, declared) {
            (true, true) => format!("declare {visibility} void @{name}() {address}"),
            (false, true) => format!("@{name} = external {visibility} {address} {kind} i8"),
            (true, false) => format!(
                "define {linkage} {visibility} void @{name}() {address} {comdat} {{\n  \
                 store i32 {mark}, {used}\n  ret void\n}}"
            ),
            (false, false) if linkage == "common" => format!(
                "@{name} = common {visibility} global [{size} x i8] zeroinitializer, align {}",
                1 << self.rng.u8(..4)
            ),
            (false, false) => format!(
                "@{name} = {linkage} {visibility} {address} {kind} {{ i32, ptr, [{size} x i64] }} \
                 {{ i32 {mark}, {used}, [{size} x i64] zeroinitializer }}{} {comdat}",
                if comdat.is_empty() { "" } else { "," }
            ),
        };
        writeln!(self.text, "{line}").unwrap();
        if !declared && is_object {
            self.objects
                .push((name, if is_function { "void ()" } else { "i8" }));
        }
    }

    fn extras(&mut self) {
        let name = self.names[self.rng.usize(..self.names.len())];
        let mark = self.rng.u16(..);
        let mut lines = vec![
            format!(
                "@llvm.used = appending global [1 x ptr] [ptr @{name}], section \"llvm.metadata\""
            ),
            format!(
                "@list = appending global [2 x ptr] [{}, {}]",
                self.pointer(),
                self.pointer()
            ),
            format!(
                "@llvm.global_dtors = appending global [1 x {{ i32, ptr, ptr }}] \
                 [{{ i32, ptr, ptr }} {{ i32 {mark}, ptr @end, ptr @{name} }}]\n\
                 define internal void @end() {{\n  store i32 {mark}, ptr null\n  ret void\n}}"
            ),
        ];
        if let Some(&(target, ty)) = self.rng.choice(&self.objects) {
            let linkage = self.one_of(&["weak", "linkonce", "internal"]);
            lines.push(format!(
                "@alias{mark} = {linkage} alias {ty}, ptr @{target}"
            ));
        }
        for line in lines.into_iter().filter(|_| self.rng.u8(..3) == 0) {
            writeln!(self.text, "{line}").unwrap();
        }
    }
}
