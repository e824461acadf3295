//! Puts the paragraphs of `values.txt` together.

use fastrand::Rng;

const FUNCTIONS: usize = 6;
const STATEMENTS_IN_A_FUNCTION: usize = 6;

/// A program in C that prints a line for each of its functions. `encoding` is a macro of `values.h`.
pub(crate) fn program(seed: u64, encoding: &str) -> String {
    let mut rng = Rng::with_seed(seed);
    let mut text = format!("#define {encoding}\n{}", include_str!("values.h"));
    let mut calls = String::new();
    for number in 0..FUNCTIONS {
        let body = String::from_iter((0..STATEMENTS_IN_A_FUNCTION).map(|_| statement(&mut rng, 0)));
        text += &format!(
            "NOINLINE long f{number}(long sum, Value a, Value b) {{\n\
             Value c = vector(3, a), d = number(sum);\n{body}\
             sum += total(a, 3), sum += total(b, 3), sum += total(c, 3);\nreturn sum + total(d, 3);\n}}\n"
        );
        calls += &format!(
            "{{ Value n = number({number}), p = pair(n); tenure_print(f{number}({number}, n, p)); }}\n"
        );
    }
    text + &format!("int main(void) {{\n{calls}}}\n")
}

fn statement(rng: &mut Rng, depth: u32) -> String {
    let paragraphs = Vec::from_iter(include_str!("values.txt").split("\n\n").skip(1));
    let chosen =
        paragraphs[rng.usize(..paragraphs.len())].replace("$N", &rng.u8(2..=6).to_string());
    let mut text = String::new();
    for piece in chosen.replace("$V", "$").split_inclusive(['@', '$']) {
        text += piece.trim_end_matches(['@', '$']);
        match (piece.chars().last(), rng.u8(..4)) {
            (Some('$'), variable) => text.push(char::from(b'a' + variable)),
            (Some('@'), 0) if depth < 2 => text += &statement(rng, depth + 1),
            (Some('@'), 0..3) => text += "tenure_collect();",
            _ => {}
        }
    }
    text + "\n"
}
