//! Puts the paragraphs of `statements.txt` together, over random structs.

use fastrand::Rng;

use crate::structs::{Layout, NUMBERS, Struct};

const STATEMENTS_IN_A_FUNCTION: usize = 2;
const FUNCTIONS: usize = 12;

struct Writer {
    rng: Rng,
    structs: Vec<Struct>,
    statements: Vec<&'static str>,
    written: usize,
}

/// A program in C that prints a line for each of its functions.
pub(crate) fn program(seed: u64, has_bulk_copies: bool) -> String {
    let (mut rng, mut structs) = (Rng::with_seed(seed), Vec::new());
    let mut text = include_str!("prelude.h").to_owned();
    for layout in [
        Layout::References,
        Layout::Data,
        Layout::Sorted,
        Layout::Mixed,
    ]
    .repeat(2)
    {
        let made = Struct::random(&mut rng, layout, &structs);
        text += &made.definition(&mut rng);
        structs.push(made);
    }
    let paragraphs = include_str!("statements.txt").split("\n\n").skip(1);
    let mut statements =
        Vec::from_iter(paragraphs.filter(|it| has_bulk_copies || !it.starts_with("// bulk")));
    rng.shuffle(&mut statements);
    let mut writer = Writer {
        rng,
        structs,
        statements,
        written: 0,
    };
    let mut calls = String::new();
    for number in 0..FUNCTIONS {
        let body = String::from_iter((0..STATEMENTS_IN_A_FUNCTION).map(|_| writer.statement()));
        text += &format!("NOINLINE long f{number}(long sum) {{{body}return sum;\n}}\n");
        calls += &format!("  tenure_print(f{number}({number}));\n");
    }
    text + &format!("int main(void) {{\n{calls}}}\n")
}

impl Writer {
    fn struct_among(&mut self, layouts: &[Layout]) -> String {
        let fitting = self
            .structs
            .iter()
            .filter(|it| layouts.contains(&it.layout));
        let chosen = self.rng.choice(Vec::from_iter(fitting));
        chosen.unwrap().name.clone()
    }

    fn statement(&mut self) -> String {
        use Layout::{Data, Mixed, References, Sorted};
        let template = self.statements[self.written % self.statements.len()];
        self.written += 1;
        let count = match (self.rng.u8(2..=9), self.rng.bool()) {
            (count, true) => count.to_string(),
            (count, false) => format!("opaque({count})"),
        };
        let filled = template
            .replace("$T", &self.struct_among(&[References, Data, Sorted, Mixed]))
            .replace("$H", &self.struct_among(&[References, Sorted]))
            .replace("$R", &self.struct_among(&[References]))
            .replace("$D", &self.struct_among(&[Data]))
            .replace("$E", self.rng.choice(NUMBERS).unwrap())
            .replace("$N", &count)
            .replace("$K", &self.rng.u8(2..=9).to_string());
        let parts = filled
            .split_inclusive('@')
            .map(|part| match part.strip_suffix('@') {
                Some(before) => before.to_owned() + &self.interruption(),
                None => part.to_owned(),
            });
        format!("\n{{\n{}\n}}\n", String::from_iter(parts))
    }

    fn interruption(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => ";".to_owned(),
            1 => "if (opaque(1)) tenure_collect();".to_owned(),
            // The inner statement has a sum of its own, since the outer one may branch on it twice.
            2 => format!(
                "{{ long sum = 1; {} tenure_print(sum); }}",
                self.statement()
            ),
            _ => "tenure_collect();".to_owned(),
        }
    }
}
