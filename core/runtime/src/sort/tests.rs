use std::fmt::Debug;

use super::*;

/// Lengths around every threshold, each random, with few values, at the limits, and in runs.
fn inputs() -> impl Iterator<Item = Vec<i64>> {
    (1..300).chain([1000, 4097, 20_000]).flat_map(|len| {
        let mut rng = fastrand::Rng::with_seed(len as u64);
        let limits = [i64::MIN, -1, 0, i64::MAX, i32::MIN.into(), i32::MAX.into()];
        [
            (0..len).map(|_| rng.i64(..)).collect(),
            (0..len).map(|_| rng.i64(0..4)).collect(),
            (0..len).map(|_| limits[rng.usize(..6)]).collect(),
            (0..len).map(|k| (k - len / 2_i64).abs()).collect(),
            (0..len).map(|_| rng.i64(-2..2) << 62 | rng.i64(0..50)).collect(),
        ]
    })
}

fn check<K: Key + Debug>(narrow: fn(i64) -> K, settle: impl Fn(&mut [K], Range<usize>)) {
    for input in inputs() {
        let input: Vec<K> = input.into_iter().map(narrow).collect();
        let (mut sorted, len) = (input.clone(), input.len());
        sorted.sort();
        for wanted in [0..len, 0..1, len - 1..len, len / 3..len / 2 + 1] {
            let mut keys = input.clone();
            settle(&mut keys, wanted.clone());
            keys[..wanted.start].sort();
            keys[wanted.end..].sort();
            assert_eq!(keys, sorted, "{wanted:?}");
        }
    }
}

fn check_each_implementation<K: Key + Debug>(narrow: fn(i64) -> K) {
    check(narrow, settle_portably);
    check(narrow, |keys, wanted| settle(keys, wanted, Coding::SIGNED));
    #[cfg(target_arch = "x86_64")]
    {
        use vectors::{Avx2, Avx512, Passes};
        if let Some(cpu) = Avx2::detect() {
            check(narrow, |keys, wanted| cpu.settle(keys, wanted, Coding::SIGNED));
            check(narrow, |keys, wanted| cpu.quicksort(keys, wanted, 1));
        }
        if let Some(cpu) = Avx512::detect() {
            check(narrow, |keys, wanted| cpu.settle(keys, wanted, Coding::SIGNED));
        }
    }
}

#[test]
fn wanted_places_get_their_keys() {
    check_each_implementation(|key| key);
    check_each_implementation(|key| key as i32);
}

#[test]
fn indirect_order_is_stable() {
    for ranks in inputs() {
        let mut expected: Vec<i64> = (0..ranks.len() as i64).collect();
        expected.sort_by_key(|&place| ranks[place as usize]);
        let mut order = vec![0; ranks.len()];
        order_stably(&mut order, &ranks);
        assert_eq!(order, expected);
    }
}
