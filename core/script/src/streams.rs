//! The generators behind `numpy.random` and `random`.

use std::array;
use std::cell::Cell;

use keelback_compiler::{Binding, library};
use keelback_runtime::Word;
use keelback_runtime::random::{Bits, Spare, Stream, TWISTER_WORDS, Twister};
use keelback_types::Type;

/// The state that `Environment::stream` serves to a script.
pub struct Streams([State; 4]);

struct State {
    key: [Cell<u32>; TWISTER_WORDS],
    position: Cell<u32>,
    spare: Spare,
}

impl Streams {
    /// Until a script seeds its streams, they follow from `entropy`.
    pub fn new(entropy: [u32; 4]) -> Self {
        let blank = |_| State {
            key: array::from_fn(|_| Cell::default()),
            position: Cell::default(),
            spare: Spare::default(),
        };
        let streams = Self(array::from_fn(blank));
        for (state, index) in streams.0.iter().zip(0..) {
            state.stream().seed(&[&entropy[..], &[index]].concat(), true);
        }
        streams
    }

    pub fn get(&self, handle: Word) -> Option<Stream<'_>> {
        self.0.get(usize::try_from(handle.checked_sub(1)?).ok()?).map(State::stream)
    }

    /// A handle, and a null pointer in place of the state.
    pub(crate) fn binding(module: &str, is_shared: bool) -> Binding {
        let is_numpy = module == "numpy";
        let class = if is_numpy { "numpy.random.RandomState" } else { "random.Random" };
        let ty = Type::Record(library().instance(class, []).expect("the library has it").into());
        let mut words = vec![0; ty.leaf_count()];
        words[0] = 1 + Word::from(is_numpy) + 2 * Word::from(is_shared);
        Binding::Constant(ty, words)
    }
}

impl State {
    fn stream(&self) -> Stream<'_> {
        let twister = Twister { key: &self.key, position: &self.position };
        Stream { bits: Bits::Twister(twister), spare: Some(&self.spare) }
    }
}
