//! Appending low instructions, and the marks that ownership reads.

use keelback_ir::low::{Access, Arithmetic, Binary, ErrorId, Op, Scalar, Ty, Word};
use keelback_ir::{Builder, Kind, Region, Site, Value, Values};
use keelback_types::Type;

use super::{Flattener, Leaves};
use crate::ownership::Flat;

impl Flattener<'_, '_> {
    pub fn push(
        &mut self,
        kind: Kind<Flat>,
        args: &[Value],
        results: impl IntoIterator<Item = Ty>,
    ) -> Values {
        Builder::new(&mut self.body, self.region, self.site).push(kind, args, results)
    }

    pub fn value(&mut self, op: Op, args: &[Value], ty: Ty) -> Value {
        self.push(Kind::Op(Flat::Low(op)), args, [ty])[0]
    }

    pub fn effect(&mut self, op: Op, args: &[Value]) {
        self.mark(Flat::Low(op), args);
    }

    pub fn mark(&mut self, mark: Flat, args: &[Value]) {
        self.push(Kind::Op(mark), args, []);
    }

    /// Marks each reference among the leaves of a value.
    pub fn mark_references(&mut self, mark: Flat, ty: &Type, leaves: &[Value]) {
        let mut leaves = leaves.iter();
        ty.for_each_leaf(&mut |leaf| {
            if let Some(&reference) = leaves.next().filter(|_| leaf.is_reference) {
                self.mark(mark, &[reference]);
            }
        });
    }

    pub fn build_region(&mut self, build: impl FnOnce(&mut Self)) -> Region {
        let region = self.body.new_region([]);
        let outer = std::mem::replace(&mut self.region, region);
        build(self);
        self.region = outer;
        region
    }

    /// Fails with an error that has no payload, if `condition` holds.
    pub fn raise_if(&mut self, condition: Value, error: ErrorId) {
        Builder::new(&mut self.body, self.region, self.site).if_rare(condition, |then| {
            then.effect(Flat::Low(Op::Raise(error)), &[]);
            then.push(Kind::Fail, &[], []);
        });
    }

    /// Constants are made once, in the entry region, before the construct that is being built.
    pub fn constant(&mut self, ty: Ty, word: Word) -> Value {
        *self.constants.entry((ty, word)).or_insert_with(|| {
            let entry = self.body.entry;
            let constant = Builder::new(&mut self.body, entry, Site::CALLER).value(
                Flat::Low(Op::Const(word)),
                &[],
                ty,
            );
            self.words[constant] = Some(word);
            constant
        })
    }

    pub fn int(&mut self, value: i64) -> Value {
        self.constant(Ty::I64, value as Word)
    }

    pub fn arithmetic(&mut self, op: Arithmetic, args: &[Value], ty: Ty) -> Value {
        let is_cast = matches!(op, Arithmetic::Convert | Arithmetic::Reinterpret);
        if is_cast && *self.body.ty(args[0]) == ty {
            args[0]
        } else {
            self.value(Op::Arithmetic(op), args, ty)
        }
    }

    pub fn binary(&mut self, op: Binary, left: Value, right: Value) -> Value {
        let ty = if op.is_test() { Ty::BOOL } else { *self.body.ty(left) };
        self.arithmetic(Arithmetic::Binary(op), &[left, right], ty)
    }

    pub fn is_null(&mut self, pointer: Value) -> Value {
        let null = self.constant(Ty::PTR, 0);
        self.binary(Binary::Eq, pointer, null)
    }

    pub fn offset(&mut self, pointer: Value, bytes: u32) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.int(bytes.into());
        self.value(Op::Offset, &[pointer, bytes], Ty::PTR)
    }

    pub fn load(&mut self, access: Access, base: Value, offset: u32, ty: Ty) -> Value {
        let address = self.offset(base, offset);
        self.value(Op::Load(access), &[address], ty)
    }

    pub fn store(&mut self, access: Access, base: Value, offset: u32, value: Value) {
        let address = self.offset(base, offset);
        self.effect(Op::Store(access), &[address, value]);
    }

    pub fn context(&mut self) -> Value {
        self.value(Op::Context, &[], Ty::PTR)
    }

    /// Loads leaves from consecutive [`Word`]s.
    pub fn load_words(
        &mut self,
        access: Access,
        base: Value,
        offset: u32,
        types: impl IntoIterator<Item = Ty>,
    ) -> Leaves {
        (offset..)
            .step_by(size_of::<Word>())
            .zip(types)
            .map(|(at, ty)| self.load(access, base, at, ty))
            .collect()
    }

    /// Stores leaves so that each fills a [`Word`].
    pub fn store_words(&mut self, base: Value, offset: u32, leaves: &[Value]) {
        for (at, mut leaf) in (offset..).step_by(size_of::<Word>()).zip(leaves.iter().copied()) {
            let scalar = self.body.ty(leaf).scalar;
            if scalar == Scalar::F32 {
                leaf = self.arithmetic(Arithmetic::Reinterpret, &[leaf], Ty::of(Scalar::U32));
            }
            if scalar.bytes() < 8 {
                leaf = self.arithmetic(Arithmetic::Convert, &[leaf], Ty::I64);
            }
            self.store(Access::Context, base, at, leaf);
        }
    }
}
