//! The vector operations of the sort, in AVX2 and AVX-512.
//!
//! A value of one of these types is proof that the processor has its instructions, which is what
//! makes each use of an intrinsic here sound.

use std::arch::x86_64::*;
use std::array;
use std::marker::PhantomData;
use std::mem::transmute_copy;
use std::ops::Range;

use super::{Coding, Key, network, quick};

/// Whether the processor had the instructions to do it.
pub(super) fn settle<K: Key>(bits: &mut [K], wanted: &Range<usize>, coding: Coding<K>) -> bool {
    if let Some(cpu) = Avx512::detect() {
        cpu.settle(bits, wanted.clone(), coding);
    } else if let Some(cpu) = Avx2::detect() {
        cpu.settle(bits, wanted.clone(), coding);
    } else {
        return false;
    }
    true
}

pub(super) trait Vectors: Passes<Self::Key> {
    type Key: Key;
    type Vector: Copy;
    const LANES: usize = size_of::<Self::Vector>() / size_of::<Self::Key>();
    /// How many vectors the network sorts: half of the registers.
    const REGISTERS: usize;

    fn splat(self, key: Self::Key) -> Self::Vector;
    fn min(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn max(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn permute(self, a: Self::Vector, source: impl Fn(usize) -> usize) -> Self::Vector;
    fn blend(self, a: Self::Vector, b: Self::Vector, is_b: impl Fn(usize) -> bool) -> Self::Vector;
    /// The keys below the pivot followed by the others, and how many are below.
    fn split(self, a: Self::Vector, pivots: Self::Vector) -> (Self::Vector, usize);
    /// The first keys, and the greatest key in any lanes that are left.
    fn load_padded(self, keys: &[Self::Key]) -> Self::Vector;
    fn store_clipped(self, keys: &mut [Self::Key], a: Self::Vector);

    /// # Safety
    /// There is a whole vector at `from`.
    #[inline(always)]
    unsafe fn load(self, from: *const Self::Key) -> Self::Vector {
        // SAFETY: the caller's promise.
        unsafe { from.cast::<Self::Vector>().read_unaligned() }
    }

    /// # Safety
    /// There is room for a whole vector at `to`.
    #[inline(always)]
    unsafe fn store(self, to: *mut Self::Key, a: Self::Vector) {
        // SAFETY: the caller's promise.
        unsafe { to.cast::<Self::Vector>().write_unaligned(a) }
    }
}

/// The parts of the sort, each compiled once with the instructions enabled.
pub(super) trait Passes<K>: Copy {
    fn settle(self, bits: &mut [K], wanted: Range<usize>, coding: Coding<K>);
    fn quicksort(self, keys: &mut [K], wanted: Range<usize>, depth: u32);
    fn partition(self, keys: &mut [K], pivot: K) -> usize;
    fn sort_short(self, keys: &mut [K]);
}

#[inline(always)]
fn settle_coded<V: Vectors>(
    cpu: V,
    bits: &mut [V::Key],
    wanted: Range<usize>,
    coding: Coding<V::Key>,
) {
    coding.encode(bits);
    if !bits.is_sorted() {
        cpu.quicksort(bits, wanted, 2 * bits.len().ilog2() + 4);
    }
    coding.decode(bits);
}

macro_rules! instruction_set {
    ($name:ident: $feature:tt) => {
        #[derive(Clone, Copy)]
        pub(super) struct $name<K>(PhantomData<K>);

        impl<K> $name<K> {
            pub fn detect() -> Option<Self> {
                let found = is_x86_feature_detected!($feature) && is_x86_feature_detected!("popcnt");
                found.then_some(Self(PhantomData))
            }
        }

        instruction_set! { $name: $feature;
            settle = settle_coded(bits: &mut [K], wanted: Range<usize>, coding: Coding<K>) -> ();
            quicksort = quick::quicksort(keys: &mut [K], wanted: Range<usize>, depth: u32) -> ();
            partition = quick::partition(keys: &mut [K], pivot: K) -> usize;
            sort_short = network::sort_short(keys: &mut [K]) -> ();
        }
    };
    ($name:ident: $feature:tt;
     $($pass:ident = $($body:ident)::+($($param:ident: $ty:ty),*) -> $result:ty;)*) => {
        impl<K: Key> Passes<K> for $name<K> {$(
            #[inline(always)]
            fn $pass(self, $($param: $ty),*) -> $result {
                #[target_feature(enable = $feature, enable = "popcnt")]
                #[inline(never)]
                fn enabled<K: Key>(cpu: $name<K>, $($param: $ty),*) -> $result {
                    $($body)::+(cpu, $($param),*)
                }
                // SAFETY: `self` is proof of the features.
                unsafe { enabled(self, $($param),*) }
            }
        )*}
    };
}

instruction_set!(Avx2: "avx2");
instruction_set!(Avx512: "avx512f");

/// How many 32-bit words a key takes. Lanes are moved as words, whatever their size.
const fn words<K>() -> usize {
    size_of::<K>() / 4
}

#[inline(always)]
fn word_sources<K, const N: usize>(source: impl Fn(usize) -> usize) -> [u32; N] {
    array::from_fn(|word| (source(word / words::<K>()) * words::<K>() + word % words::<K>()) as u32)
}

/// For each set of eight lanes, those lanes and then the others, a byte each.
static SPLITS: [u64; 256] = {
    let mut table = [0; 256];
    let mut step = 0;
    while step < 256 * 8 {
        let (set, lane) = (step / 8, step % 8);
        let earlier = (set & ((1_usize << lane) - 1)).count_ones() as usize;
        let is_member = set >> lane & 1 == 1;
        let place = if is_member { earlier } else { set.count_ones() as usize + lane - earlier };
        table[set] |= (lane as u64) << (8 * place);
        step += 1;
    }
    table
};

impl<K: Key> Avx2<K> {
    #[inline(always)]
    fn less(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` is proof of AVX2.
        unsafe {
            if words::<K>() == 1 { _mm256_cmpgt_epi32(b, a) } else { _mm256_cmpgt_epi64(b, a) }
        }
    }

    #[inline(always)]
    fn first_lanes(self, count: usize) -> __m256i {
        let used = (count.min(Self::LANES) * words::<K>()) as i32;
        // SAFETY: `self` is proof of AVX2.
        unsafe {
            _mm256_cmpgt_epi32(_mm256_set1_epi32(used), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7))
        }
    }
}

impl<K: Key> Vectors for Avx2<K> {
    type Key = K;
    type Vector = __m256i;
    const REGISTERS: usize = 8;

    #[inline(always)]
    fn splat(self, key: K) -> __m256i {
        // SAFETY: there are at least as many keys as lanes.
        unsafe { self.load([key; 8].as_ptr()) }
    }

    #[inline(always)]
    fn min(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` is proof of AVX2.
        unsafe { _mm256_blendv_epi8(b, a, self.less(a, b)) }
    }

    #[inline(always)]
    fn max(self, a: __m256i, b: __m256i) -> __m256i {
        // SAFETY: `self` is proof of AVX2.
        unsafe { _mm256_blendv_epi8(a, b, self.less(a, b)) }
    }

    #[inline(always)]
    fn permute(self, a: __m256i, source: impl Fn(usize) -> usize) -> __m256i {
        // SAFETY: `self` is proof of AVX2, and eight words are a vector.
        unsafe { _mm256_permutevar8x32_epi32(a, transmute_copy(&word_sources::<K, 8>(source))) }
    }

    #[inline(always)]
    fn blend(self, a: __m256i, b: __m256i, is_b: impl Fn(usize) -> bool) -> __m256i {
        let mask: [i32; 8] = array::from_fn(|word| -i32::from(is_b(word / words::<K>())));
        // SAFETY: `self` is proof of AVX2, and eight words are a vector.
        unsafe { _mm256_blendv_epi8(a, b, transmute_copy(&mask)) }
    }

    #[inline(always)]
    fn split(self, a: __m256i, pivots: __m256i) -> (__m256i, usize) {
        // SAFETY: `self` is proof of AVX2.
        unsafe {
            let below = _mm256_movemask_ps(_mm256_castsi256_ps(self.less(a, pivots))) as u8;
            let sources = _mm_cvtsi64_si128(SPLITS[usize::from(below)] as i64);
            let split = _mm256_permutevar8x32_epi32(a, _mm256_cvtepu8_epi32(sources));
            (split, below.count_ones() as usize / words::<K>())
        }
    }

    #[inline(always)]
    fn load_padded(self, keys: &[K]) -> __m256i {
        let used = self.first_lanes(keys.len());
        // SAFETY: `self` is proof of AVX2, and the mask keeps the load within `keys`.
        unsafe {
            let loaded = _mm256_maskload_epi32(keys.as_ptr().cast(), used);
            _mm256_blendv_epi8(self.splat(K::MAX), loaded, used)
        }
    }

    #[inline(always)]
    fn store_clipped(self, keys: &mut [K], a: __m256i) {
        // SAFETY: `self` is proof of AVX2, and the mask keeps the store within `keys`.
        unsafe { _mm256_maskstore_epi32(keys.as_mut_ptr().cast(), self.first_lanes(keys.len()), a) }
    }
}

impl<K: Key> Avx512<K> {
    #[inline(always)]
    fn first_lanes(count: usize) -> __mmask16 {
        ((1_u32 << (count.min(Self::LANES) * words::<K>())) - 1) as __mmask16
    }
}

impl<K: Key> Vectors for Avx512<K> {
    type Key = K;
    type Vector = __m512i;
    const REGISTERS: usize = 16;

    #[inline(always)]
    fn splat(self, key: K) -> __m512i {
        // SAFETY: there are at least as many keys as lanes.
        unsafe { self.load([key; 16].as_ptr()) }
    }

    #[inline(always)]
    fn min(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` is proof of AVX-512.
        unsafe { if words::<K>() == 1 { _mm512_min_epi32(a, b) } else { _mm512_min_epi64(a, b) } }
    }

    #[inline(always)]
    fn max(self, a: __m512i, b: __m512i) -> __m512i {
        // SAFETY: `self` is proof of AVX-512.
        unsafe { if words::<K>() == 1 { _mm512_max_epi32(a, b) } else { _mm512_max_epi64(a, b) } }
    }

    #[inline(always)]
    fn permute(self, a: __m512i, source: impl Fn(usize) -> usize) -> __m512i {
        // SAFETY: `self` is proof of AVX-512, and sixteen words are a vector.
        unsafe { _mm512_permutexvar_epi32(transmute_copy(&word_sources::<K, 16>(source)), a) }
    }

    #[inline(always)]
    fn blend(self, a: __m512i, b: __m512i, is_b: impl Fn(usize) -> bool) -> __m512i {
        let mask = (0..Self::LANES).fold(0, |mask, lane| mask | u16::from(is_b(lane)) << lane);
        // SAFETY: `self` is proof of AVX-512.
        unsafe {
            match words::<K>() {
                1 => _mm512_mask_blend_epi32(mask, a, b),
                _ => _mm512_mask_blend_epi64(mask as u8, a, b),
            }
        }
    }

    #[inline(always)]
    fn split(self, a: __m512i, pivots: __m512i) -> (__m512i, usize) {
        // SAFETY: `self` is proof of AVX-512.
        unsafe {
            if words::<K>() == 1 {
                let below = _mm512_cmplt_epi32_mask(a, pivots);
                let count = below.count_ones() as usize;
                let others = self.permute(_mm512_maskz_compress_epi32(!below, a), |lane| 15 - lane);
                (_mm512_mask_compress_epi32(others, below, a), count)
            } else {
                let below = _mm512_cmplt_epi64_mask(a, pivots);
                let sources = _mm_cvtsi64_si128(SPLITS[usize::from(below)] as i64);
                let split = _mm512_permutexvar_epi64(_mm512_cvtepu8_epi64(sources), a);
                (split, below.count_ones() as usize)
            }
        }
    }

    #[inline(always)]
    fn load_padded(self, keys: &[K]) -> __m512i {
        let used = Self::first_lanes(keys.len());
        // SAFETY: `self` is proof of AVX-512, and the mask keeps the load within `keys`.
        unsafe { _mm512_mask_loadu_epi32(self.splat(K::MAX), used, keys.as_ptr().cast()) }
    }

    #[inline(always)]
    fn store_clipped(self, keys: &mut [K], a: __m512i) {
        let used = Self::first_lanes(keys.len());
        // SAFETY: `self` is proof of AVX-512, and the mask keeps the store within `keys`.
        unsafe { _mm512_mask_storeu_epi32(keys.as_mut_ptr().cast(), used, a) }
    }
}
