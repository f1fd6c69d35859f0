//! The decorator options that change what is compiled.

/// Library functions and plain Python helpers take the options of their caller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    pub check_overflow: bool,
    pub check_bounds: bool,
    /// Off under `error_model="numpy"`.
    pub check_division: bool,
    pub parallel: bool,
    /// The code runs within an iteration of a parallel loop. Every callee takes this from its caller.
    pub in_iteration: bool,
    pub fastmath: FastMath,
    pub dialect: Dialect,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            check_overflow: true,
            check_bounds: true,
            check_division: true,
            parallel: false,
            in_iteration: false,
            fastmath: FastMath::default(),
            dialect: Dialect::Python,
        }
    }
}

impl Options {
    /// The options as they apply to a call from `caller`. An iteration has one thread.
    pub fn called_from(self, caller: Self) -> Self {
        let in_iteration = caller.in_iteration;
        Self { in_iteration, parallel: self.parallel && !in_iteration, ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct FastMath {
    /// Sums and products may be regrouped.
    pub reassociate: bool,
    /// A product and a sum may be rounded once.
    pub contract: bool,
    /// A division may become a product with a reciprocal.
    pub reciprocal: bool,
}

impl FastMath {
    /// From the names of LLVM's flags, as the `fastmath` option takes them.
    pub fn allowing(flags: &[impl AsRef<str>]) -> Self {
        let allows = |flag| flags.iter().any(|given| [flag, "fast"].contains(&given.as_ref()));
        Self {
            reassociate: allows("reassoc"),
            contract: allows("contract"),
            reciprocal: allows("arcp"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    Python,
    Numba,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Inlining {
    #[default]
    Auto,
    Always,
    Never,
}
