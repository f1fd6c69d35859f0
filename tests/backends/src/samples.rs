//! Values to test with, and their form in memory.

use fastrand::Rng;
use keelback_ir::low::{Scalar, Word};

pub const SCALARS: [Scalar; 12] = {
    use Scalar::*;
    [Bool, I8, I16, I32, I64, U8, U16, U32, U64, F32, F64, Ptr]
};

/// Values at which operations change their behaviour.
pub fn edges(scalar: Scalar) -> Vec<Word> {
    let mut edges: Vec<Word> = match scalar {
        Scalar::Bool => vec![0, 1],
        // Every target's addresses can hold these.
        Scalar::Ptr => vec![0, 8, 0x7fff_ffff, 0xffff_fff0],
        Scalar::F32 | Scalar::F64 => {
            let small = [0.0, 5e-324, 1e-45, 0.49999999999999994, 0.5, 1.0, 1.5, 2.5, 127.9, 255.9];
            let powers = [7, 8, 15, 16, 31, 32, 52, 63, 64].map(|power| 2f64.powi(power));
            let large = [2147483647.5, f32::MAX.into(), f64::MAX, f64::INFINITY, f64::NAN];
            let all = small.into_iter().chain(powers).chain(large);
            all.flat_map(|x| [x, -x]).map(|x| float(x, scalar)).collect()
        }
        _ => {
            let bits = 8 * Word::from(scalar.bytes());
            let (top, half) = (1 << (bits - 1), 1 << (bits / 2));
            // The last rounds differently to an `f32` if it goes by way of an `f64`.
            let sizes =
                [0, 1, 2, 7, bits - 1, bits, half - 1, half, top - 1, top, top / 2 + (1 << 38) + 1];
            sizes
                .into_iter()
                .flat_map(|n: Word| [n, n.wrapping_neg()])
                .map(|n| scalar.normalize(n))
                .collect()
        }
    };
    edges.sort_unstable();
    edges.dedup();
    edges
}

pub fn random(scalar: Scalar, rng: &mut Rng) -> Word {
    match scalar {
        Scalar::Bool => rng.bool().into(),
        Scalar::Ptr => rng.u32(..).into(),
        _ if scalar.is_float() && rng.bool() => {
            float((rng.f64() - 0.5) * 2f64.powi(rng.i32(0..70)), scalar)
        }
        _ => scalar.normalize((rng.i64(..) >> rng.u32(0..64)) as Word),
    }
}

pub fn float(value: f64, scalar: Scalar) -> Word {
    if scalar == Scalar::F32 { (value as f32).to_bits().into() } else { value.to_bits() }
}

pub fn is_nan(word: Word, scalar: Scalar) -> bool {
    match scalar {
        Scalar::F32 => f32::from_bits(word as u32).is_nan(),
        Scalar::F64 => f64::from_bits(word).is_nan(),
        _ => false,
    }
}

/// Item `index` of the array that starts at `offset`.
pub fn read(memory: &[u8], offset: usize, index: usize, scalar: Scalar) -> Word {
    let (mut bytes, size) = ([0; 8], scalar.bytes() as usize);
    bytes[..size].copy_from_slice(&memory[offset + index * size..][..size]);
    scalar.normalize(Word::from_le_bytes(bytes))
}

pub fn write(memory: &mut [u8], offset: usize, index: usize, scalar: Scalar, word: Word) {
    let size = scalar.bytes() as usize;
    memory[offset + index * size..][..size].copy_from_slice(&word.to_le_bytes()[..size]);
}
