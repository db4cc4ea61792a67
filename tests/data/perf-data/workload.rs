// Generic code, iterators and a thread, for perf to record.
use std::collections::BTreeMap;
use std::hint::black_box;

#[inline(never)]
fn count<K: Ord>(keys: impl Iterator<Item = K>) -> usize {
    let mut counts = BTreeMap::new();
    keys.for_each(|key| *counts.entry(key).or_insert(0) += 1);
    counts.len()
}

fn main() {
    let words = std::thread::spawn(|| count((0..300_000u32).map(|i| (i % 5000).to_string())));
    black_box(count((0..1_000_000u64).map(|i| i * 7919 % 5000)));
    black_box(words.join().unwrap());
}
