//! What stands for the LLVM generator in a build without it.

use keelback_ir::low::Module;

use crate::image::Image;
use crate::{Error, Generator};

pub(crate) fn generate(_: &Module) -> Result<Image, Error> {
    absent()
}

pub(crate) fn object(_: &Module) -> Result<Vec<u8>, Error> {
    absent()
}

pub(crate) fn link(_: &[u8], _: &Module) -> Result<Image, Error> {
    absent()
}

pub use {llvm_ir as assembly, llvm_ir as recipe};

pub fn llvm_ir(_: &Module) -> Result<String, Error> {
    absent()
}

fn absent<T>() -> Result<T, Error> {
    Err(Error::Generate(Generator::Llvm, "it is not part of this build".into()))
}
