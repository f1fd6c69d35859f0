//! From a seed to a state.

use std::array;

use super::{Bits, Pcg, Stream, TWISTER_WORDS, Twister};

impl Stream<'_> {
    /// Seeds a twister from `key` as an array, or else from its first word alone, and a PCG64
    /// through NumPy's `SeedSequence`. False if the stream cannot be seeded so.
    pub fn seed(&self, key: &[u32], as_array: bool) -> bool {
        match (&self.bits, key) {
            (Bits::Other(_), _) | (_, []) => return false,
            (Bits::Twister(twister), _) if as_array => twister.seed_by_array(key),
            (Bits::Twister(twister), _) => twister.seed(key[0]),
            (Bits::Pcg(pcg), _) => pcg.seed(key),
        }
        if let Some(spare) = self.spare {
            spare.is_held.set(0);
            spare.value.set(0.0);
        }
        true
    }
}

impl Twister<'_> {
    fn seed(&self, mut word: u32) {
        for (cell, count) in self.key.iter().zip(1..) {
            cell.set(word);
            word = (word ^ word >> 30).wrapping_mul(1_812_433_253).wrapping_add(count);
        }
        self.position.set(TWISTER_WORDS as u32);
    }

    fn seed_by_array(&self, key: &[u32]) {
        self.seed(19_650_218);
        let mut places = (1..TWISTER_WORDS).cycle();
        let stir = |at: usize, multiplier: u32, added: u32| {
            let before = self.key[if at == 1 { 0 } else { at - 1 }].get();
            let mixed = self.key[at].get() ^ (before ^ before >> 30).wrapping_mul(multiplier);
            self.key[at].set(mixed.wrapping_add(added));
            self.key[0].set(self.key[at].get());
        };
        let words = key.iter().zip(0..).cycle().take(key.len().max(TWISTER_WORDS));
        for ((word, index), at) in words.zip(&mut places) {
            stir(at, 1_664_525, word.wrapping_add(index));
        }
        for at in places.take(TWISTER_WORDS - 1) {
            stir(at, 1_566_083_941, (at as u32).wrapping_neg());
        }
        self.key[0].set(1 << 31);
    }
}

impl Pcg<'_> {
    fn seed(&self, entropy: &[u32]) {
        let words = spread(entropy).map(u128::from);
        let wide = |w: &[u128]| w[1] << 96 | w[0] << 64 | w[3] << 32 | w[2];
        self.set_wide(2, wide(&words[4..]) << 1 | 1);
        self.set_wide(0, self.wide(2).wrapping_add(wide(&words)));
        self.next();
        self.half.set(0);
    }
}

/// O'Neill's `seed_seq_fe`, with a pool of four words.
fn spread(entropy: &[u32]) -> [u32; 8] {
    fn hasher(mut constant: u32, multiplier: u32) -> impl FnMut(u32) -> u32 {
        move |word| {
            let word = word ^ constant;
            constant = constant.wrapping_mul(multiplier);
            let word = word.wrapping_mul(constant);
            word ^ word >> 16
        }
    }
    let mix = |x: u32, y: u32| {
        let word = x.wrapping_mul(0xca01_f9dd).wrapping_sub(y.wrapping_mul(0x4973_f715));
        word ^ word >> 16
    };
    let mut hash = hasher(0x43b0_d7e5, 0x931e_8875);
    let mut pool: [u32; 4] = array::from_fn(|at| hash(entropy.get(at).copied().unwrap_or(0)));
    for from in 0..4 {
        let word = pool[from];
        (0..4).filter(|&to| to != from).for_each(|to| pool[to] = mix(pool[to], hash(word)));
    }
    for &word in entropy.iter().skip(4) {
        pool = pool.map(|held| mix(held, hash(word)));
    }
    let mut hash = hasher(0x8b51_f9dd, 0x58f3_8ded);
    array::from_fn(|at| hash(pool[at % 4]))
}
