//! Functions with arbitrary graphs, whose references trade places: the hard cases for placing stores
//! and reloads. They have irreducible loops, cold paths, repeated edges, shared pads and vectors.

use fastrand::Rng;

const FUNCTIONS: usize = 12;
const REF: &str = "ptr addrspace(1)";
const PAIR: &str = "<2 x ptr addrspace(1)>";

const PRELUDE: &str = r#"
@_ZTIi = external constant ptr
@state = global i64 1
@sum = global i64 0
@fuel = global i64 0
declare REF @rt_alloc(i64, i64)
declare void @rt_poll()
declare void @rt_print(i64) "gc-leaf-function"
declare i32 @__gxx_personality_v0(...)
declare ptr @__cxa_allocate_exception(i64) "gc-leaf-function"
declare void @__cxa_throw(ptr, ptr, ptr) "gc-leaf-function"
declare ptr @__cxa_begin_catch(ptr) nounwind "gc-leaf-function"
declare void @__cxa_end_catch() nounwind "gc-leaf-function"

; Two random bits.
define i64 @roll() noinline nounwind "gc-leaf-function" {
  %old = load i64, ptr @state
  %product = mul i64 %old, 6364136223846793005
  %new = add i64 %product, 1442695040888963407
  store i64 %new, ptr @state
  %bits = lshr i64 %new, 62
  ret i64 %bits
}

; The same, or 4 once the fuel is spent.
define i64 @roll_or_stop() noinline nounwind "gc-leaf-function" {
  %old = load i64, ptr @fuel
  %new = sub i64 %old, 1
  store i64 %new, ptr @fuel
  %is_spent = icmp slt i64 %new, 0
  %bits = call i64 @roll()
  %choice = select i1 %is_spent, i64 4, i64 %bits
  ret i64 %choice
}

define void @note(REF %box) noinline nounwind "gc-leaf-function" GC {
  %is_null = icmp eq REF %box, null
  br i1 %is_null, label %done, label %read
read:
  %number = load i64, REF %box
  %old = load i64, ptr @sum
  %product = mul i64 %old, 31
  %new = add i64 %product, %number
  store i64 %new, ptr @sum
  br label %done
done:
  ret void
}

define REF @box(i64 %number) noinline uwtable GC {
  %box = call REF @rt_alloc(i64 0, i64 8)
  store i64 %number, REF %box
  ret REF %box
}

define REF @box_or_throw(i64 %number) noinline uwtable GC {
  %box = call REF @box(i64 %number)
  %bits = call i64 @roll()
  %fails = icmp eq i64 %bits, 0
  br i1 %fails, label %throw, label %done
throw:
  %exception = call ptr @__cxa_allocate_exception(i64 4)
  call void @__cxa_throw(ptr %exception, ptr @_ZTIi, ptr null)
  unreachable
done:
  ret REF %box
}

!0 = !{!"branch_weights", i32 1, i32 2000}
!1 = !{!"branch_weights", i32 2000, i32 1}
"#;

/// A program that prints a line for each of its functions.
pub(crate) fn generate(seed: u64) -> String {
    let (mut rng, mut text, mut calls) = (Rng::with_seed(seed), PRELUDE.to_owned(), String::new());
    for number in 0..FUNCTIONS {
        let mut writer = Writer {
            // One function has more slots than a word has bits.
            variables: if number == 0 { 70 } else { rng.usize(1..7) },
            blocks: rng.usize(2..14),
            calm: rng.u8(..3),
            rng: rng.fork(),
            text: String::new(),
            names: 0,
        };
        writer.function(number);
        text += &writer.text;
        calls += &format!(
            "  store i64 20, ptr @fuel\n  %box{number} = call REF @box(i64 {number})\n  \
             call void @tangle{number}(REF %box{number})\n  %sum{number} = load i64, ptr @sum\n  \
             call void @rt_print(i64 %sum{number})\n"
        );
    }
    format!("{text}define i32 @main() uwtable GC {{\n{calls}  ret i32 0\n}}\n")
        .replace("REF", REF)
        .replace("PAIR", PAIR)
        .replace("GC", "gc \"statepoint-example\"")
}

/// Its variables are `alloca`s, of which lowering makes phis.
struct Writer {
    rng: Rng,
    text: String,
    variables: usize,
    blocks: usize,
    /// The higher this is, the fewer safepoints are hot.
    calm: u8,
    names: usize,
}

impl Writer {
    fn line(&mut self, line: &str) {
        self.text += &format!("  {line}\n");
    }

    fn name(&mut self) -> String {
        self.names += 1;
        format!("t{}", self.names)
    }

    fn value(&mut self, instruction: &str) -> String {
        let name = format!("%{}", self.name());
        self.line(&format!("{name} = {instruction}"));
        name
    }

    fn variable(&mut self) -> String {
        format!("%v{}", self.rng.usize(..self.variables))
    }

    fn read(&mut self) -> String {
        let variable = self.variable();
        self.value(&format!("load REF, ptr {variable}"))
    }

    fn write(&mut self, value: &str) {
        let variable = self.variable();
        self.line(&format!("store REF {value}, ptr {variable}"));
    }

    fn new_box(&mut self) -> String {
        self.value(&format!("call REF @box(i64 {})", self.names))
    }

    fn function(&mut self, number: usize) {
        self.text += &format!(
            "define void @tangle{number}(REF %given) uwtable GC personality ptr @__gxx_personality_v0 {{\n"
        );
        self.line("%pair = alloca PAIR");
        (0..self.variables).for_each(|it| self.line(&format!("%v{it} = alloca REF")));
        self.line("store PAIR zeroinitializer, ptr %pair");
        for variable in 0..self.variables {
            let first = match variable {
                0 => "%given".to_owned(),
                _ => self.new_box(),
            };
            self.line(&format!("store REF {first}, ptr %v{variable}"));
        }
        self.line("br label %b0");
        for block in 0..self.blocks {
            self.line(&format!("b{block}:"));
            (0..self.rng.u8(..4)).for_each(|_| self.statement());
            self.terminator(block);
        }
        self.line(&format!("b{}:", self.blocks));
        if self.rng.bool() {
            self.line("call void @rt_poll()");
        }
        for variable in 0..self.variables {
            if self.variables > 64 || self.rng.bool() {
                let value = self.value(&format!("load REF, ptr %v{variable}"));
                self.line(&format!("call void @note(REF {value})"));
            }
        }
        self.line("ret void\npad:");
        self.line("%caught = landingpad { ptr, i32 } catch ptr null");
        self.line("%exception = extractvalue { ptr, i32 } %caught, 0");
        self.line("call ptr @__cxa_begin_catch(ptr %exception)");
        self.line("call void @__cxa_end_catch()");
        self.statement();
        self.choose();
        self.text += "}\n";
    }

    fn statement(&mut self) {
        match self.rng.u8(self.calm..12) {
            0 => self.line("call void @rt_poll()"),
            1 => {
                let made = self.new_box();
                self.write(&made);
            }
            2 | 3 => self.slow_path(),
            4 | 5 => {
                let [one, other] = [self.variable(), self.variable()];
                let [a, b] = [&one, &other].map(|it| self.value(&format!("load REF, ptr {it}")));
                self.line(&format!("store REF {a}, ptr {other}"));
                self.line(&format!("store REF {b}, ptr {one}"));
            }
            6 => {
                let copy = match self.rng.u8(..4) {
                    0 => "null".to_owned(),
                    _ => self.read(),
                };
                self.write(&copy);
            }
            7 => {
                let (pair, lane) = (self.value("load PAIR, ptr %pair"), self.rng.u8(..2));
                let old = self.value(&format!("extractelement PAIR {pair}, i32 {lane}"));
                let new = self.read();
                let pair = self.value(&format!("insertelement PAIR {pair}, REF {new}, i32 {lane}"));
                self.line(&format!("store PAIR {pair}, ptr %pair"));
                self.write(&old);
            }
            _ => {
                let value = self.read();
                self.line(&format!("call void @note(REF {value})"));
            }
        }
    }

    /// A safepoint that lowering takes for cold, though it is not.
    fn slow_path(&mut self) {
        let (bits, slow, join) = (self.value("call i64 @roll()"), self.name(), self.name());
        let test = self.value(&format!("icmp ult i64 {bits}, 2"));
        let (weights, mark) = [(", !prof !0", ""), ("", " cold")][self.rng.usize(..2)];
        self.line(&format!(
            "br i1 {test}, label %{slow}, label %{join}{weights}\n{slow}:"
        ));
        let made = self.value(&format!("call REF @box(i64 {}){mark}", self.names));
        if self.rng.bool() {
            self.write(&made);
        }
        self.line(&format!("br label %{join}\n{join}:"));
    }

    /// Only [`Self::choose`] and a test of the fuel lead back, so each function ends.
    fn terminator(&mut self, block: usize) {
        let later = self.rng.usize(block + 1..=self.blocks.min(block + 3));
        match self.rng.u8(self.calm.min(1)..7) {
            0 => {
                let next = self.name();
                let made = self.value(&format!(
                    "invoke REF @box_or_throw(i64 {block}) to label %{next} unwind label %pad\n{next}:"
                ));
                self.write(&made);
                self.line(&format!("br label %b{later}"));
            }
            1 => self.choose(),
            2 => self.line(&format!("br label %b{later}")),
            3 => {
                // A latch with one successor.
                let (bits, latch) = (self.value("call i64 @roll_or_stop()"), self.name());
                let test = self.value(&format!("icmp ult i64 {bits}, 3"));
                self.line(&format!(
                    "br i1 {test}, label %{latch}, label %b{later}\n{latch}:"
                ));
                self.statement();
                let header = self.rng.usize(..=block);
                self.line(&format!("br label %b{header}"));
            }
            _ => {
                let bits = self.value("call i64 @roll_or_stop()");
                let test = self.value(&format!("icmp ult i64 {bits}, 2"));
                let any = self.rng.usize(..self.blocks);
                let weights = ["", "", ", !prof !0", ", !prof !1"][self.rng.usize(..4)];
                self.line(&format!(
                    "br i1 {test}, label %b{any}, label %b{later}{weights}"
                ));
            }
        }
    }

    fn choose(&mut self) {
        let bits = self.value("call i64 @roll_or_stop()");
        let targets = [(); 3].map(|()| self.rng.usize(..self.blocks));
        let case = |it: usize| format!(" i64 {it}, label %b{}", targets[it % 3]);
        let cases = String::from_iter((0..4).map(case));
        self.line(&format!(
            "switch i64 {bits}, label %b{} [{cases} ]",
            self.blocks
        ));
    }
}
