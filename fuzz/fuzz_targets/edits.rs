//! Edits of whole lines and operands. Unlike edits of bytes, they often leave valid IR, which
//! gets past the reader and the verifier to the passes.

use fastrand::Rng;

const CONSTANTS: [&str; 6] = ["null", "undef", "poison", "zeroinitializer", "0", "-1"];

/// `text` with one change; nothing if it has no place for the change that was picked.
pub(crate) fn edit(text: &str, random: &mut Rng) -> Option<String> {
    let mut lines: Vec<_> = text.lines().map(str::to_owned).collect();
    let is_instruction = |&line: &usize| lines[line].starts_with("  ");
    let instructions: Vec<_> = (0..lines.len()).filter(is_instruction).collect();
    let line = *random.choice(&instructions)?;
    let is_near = |other: &&usize| other.abs_diff(line) <= 8;
    let near = **random.choice(&instructions.iter().filter(is_near).collect::<Vec<_>>())?;
    match random.u8(..7) {
        0 => drop(lines.remove(line)),
        1 => {
            let moved = lines.remove(line);
            lines.insert(near, moved);
        }
        2 => lines.insert(near, renamed_copy(&lines[line], random)),
        3 => {
            let calls = lines.iter().filter(|line| line.contains("call "));
            let call = *random.choice(&calls.collect::<Vec<_>>())?;
            lines.insert(line, renamed_copy(call, random));
        }
        4 => lines[line] = with_operand(&lines[line], random.choice(CONSTANTS)?, random)?,
        _ => {
            let other = *random.choice(&names(&lines[near]))?;
            lines[line] = with_operand(&lines[line], &lines[near][other.0..other.1], random)?;
        }
    }
    Some(lines.join("\n"))
}

fn renamed_copy(line: &str, random: &mut Rng) -> String {
    match line.split_once(" = ") {
        Some((_, instruction)) => format!("  %copy{} = {instruction}", random.u16(..)),
        None => line.to_owned(),
    }
}

/// Where each `%name` or `@name` starts and ends.
fn names(line: &str) -> Vec<(usize, usize)> {
    let ends_name = |next: char| !next.is_alphanumeric() && !"._".contains(next);
    let span = |(start, _)| {
        let len = line[start + 1..].find(ends_name);
        (start, len.map_or(line.len(), |len| start + 1 + len))
    };
    line.match_indices(['%', '@']).map(span).collect()
}

fn with_operand(line: &str, operand: &str, random: &mut Rng) -> Option<String> {
    let mut operands = names(line);
    operands.retain(|&(_, end)| !line[end..].starts_with(" = "));
    let (start, end) = random.choice(operands)?;
    Some([&line[..start], operand, &line[end..]].concat())
}
