//! Enums, trait objects, unwinding, atomics, wide integers and a coroutine.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

static CALLS: AtomicUsize = AtomicUsize::new(0);

#[derive(Debug)]
enum Entry {
    Wide(u128),
    Text(String, f32),
}

async fn describe(entry: Entry) -> Box<dyn Debug> {
    CALLS.fetch_add(1, Ordering::SeqCst);
    Box::new(entry)
}

fn main() {
    let entry = |word: String| match word.parse() {
        Ok(number) => Entry::Wide(number),
        Err(_) => Entry::Text(word, 0.1),
    };
    let entries: BTreeMap<_, _> = std::env::args().map(entry).enumerate().collect();
    println!("größe {:?}", std::panic::catch_unwind(|| entries.get(&1).unwrap()).ok());
    std::hint::black_box(describe(Entry::Wide(u128::MAX)));
}
