//! The leaves of each typed operation's result.

use keelback_ir::Value;
use keelback_ir::low::{Access, Arithmetic, Binary, ErrorId, Op as Low, Scalar, Ty};
use keelback_runtime::Context;
use keelback_types::typed::{Inst, Op};
use keelback_types::{ArrayType, Order, Type};
use smallvec::smallvec;

use super::{Flattener, Leaves, field_leaves, leaves_among, low_types};
use crate::effects;
use crate::ownership::Flat;

/// No axis is longer, so index arithmetic in bytes cannot overflow.
const LONGEST_AXIS: i64 = 1 << 56;

impl Flattener<'_, '_> {
    pub fn operation(&mut self, op: &Op, inst: &Inst) -> Leaves {
        let (source, args) = (self.source, &inst.args[..]);
        let none = Type::NONE;
        let result = inst.results.first().map_or(&none, |&result| source.ty(result));
        let operand = args.first().map_or(&none, |&arg| source.ty(arg));
        let first = args.first().map_or_else(Leaves::new, |&arg| self.leaves(arg));
        match *op {
            Op::Constant(ref words) => low_types(result)
                .into_iter()
                .zip(&words[..])
                .map(|(ty, &word)| self.constant(ty, word))
                .collect(),
            Op::Arithmetic(op) => {
                smallvec![self.number(op, &self.all_leaves(args), low_types(result)[0])]
            }
            Op::Routine(routine) => {
                self.call_out(Low::Routine(routine), inst, routine.result.map(Ty::of))
            }
            Op::CallForeign => {
                let given =
                    self.call_out(Low::CallForeign, inst, low_types(result).last().copied());
                let owner = matches!(result, Type::Pointer(_)).then(|| self.constant(Ty::PTR, 0));
                owner.into_iter().chain(given).collect()
            }
            Op::Global(index) => self.global(index as usize),
            Op::Raise(error) => {
                self.note_payload(operand, true);
                self.effect(Low::Raise(error), &first);
                self.mark_references(Flat::Share, operand, &first);
                Leaves::new()
            }
            Op::Reraise(error) => {
                self.note_payload(operand, true);
                self.reraise(error, operand, &first)
            }
            Op::InParallel => Leaves::new(),
            Op::IterationStream(index) => {
                let (context, at) = (self.context(), self.int(Context::stream(index).into()));
                smallvec![
                    self.constant(Ty::PTR, 0),
                    self.value(Low::Offset, &[context, at], Ty::PTR)
                ]
            }
            Op::Fork { task } => {
                self.fork(task, args);
                Leaves::new()
            }
            Op::IsPending(error) => {
                let (context, error) = (self.context(), self.error_code(error));
                let pending =
                    self.load(Access::Context, context, Context::ERROR, *self.body.ty(error));
                smallvec![self.binary(Binary::Eq, pending, error)]
            }
            Op::Catch(_) => {
                self.note_payload(result, false);
                let context = self.context();
                let leaves =
                    self.load_words(Access::Context, context, Context::PAYLOAD, low_types(result));
                self.mark_references(Flat::Own, result, &leaves);
                self.import(result, &leaves)
            }

            Op::Pack | Op::Cast => self.all_leaves(args),
            Op::Field(index) => first[field_leaves(operand, index)].into(),
            Op::Inject(held) => {
                let mut leaves: Leaves = smallvec![self.int(held.into())];
                for (index, member) in (0..).zip(result.members()) {
                    if index == held {
                        leaves.extend_from_slice(&first);
                    } else {
                        leaves.extend(low_types(member).into_iter().map(|ty| self.constant(ty, 0)));
                    }
                }
                leaves
            }
            Op::Holds(index) => {
                let index = self.int(index.into());
                smallvec![self.binary(Binary::Eq, first[0], index)]
            }
            Op::Project(index) => {
                first[1..][leaves_among(operand.members(), index as usize)].into()
            }

            Op::Allocate { zeroed } => self.allocate(pointee(result), first[0], zeroed),
            Op::Bytes(ref bytes) => {
                let data = &mut self.shared.data;
                let id = *self
                    .shared
                    .data_ids
                    .entry(bytes.clone())
                    .or_insert_with(|| data.push(bytes[..].into()));
                smallvec![self.constant(Ty::PTR, 0), self.value(Low::Data(id), &[], Ty::PTR)]
            }
            Op::Offset => {
                smallvec![
                    first[0],
                    self.value(Low::Offset, &[first[1], self.leaves(args[1])[0]], Ty::PTR)
                ]
            }
            Op::Address => smallvec![self.address(&first)],
            Op::PointerAt => {
                let pointer = self.arithmetic(Arithmetic::Convert, &first, Ty::PTR);
                smallvec![self.constant(Ty::PTR, 0), pointer]
            }
            Op::Read => self.read(first[0], first[1], result),
            Op::Write => self.write(first[0], first[1], args[1]),
            Op::Move => {
                let (from, bytes) = (self.leaves(args[1]), self.leaves(args[2])[0]);
                self.effect(Low::Move, &[first[1], from[1], bytes]);
                self.mark(Flat::Keep, &[first[0], from[0]]);
                if effects::displaces(source, inst) {
                    self.mark(Flat::Displace, &[]);
                }
                Leaves::new()
            }

            Op::New => self.new_object(fields(result), &self.all_leaves(args)),
            Op::GetField(index) => self.get_field(first[0], fields(operand), index as usize),
            Op::SetField(index) => {
                self.set_field(first[0], fields(operand), index as usize, args[1])
            }

            Op::View => {
                self.all_leaves(&args[..if array(result).order == Order::Any { 3 } else { 2 }])
            }
            Op::Data => first[..2].into(),
            Op::Shape => {
                // An array that a loop carries has lost what was assumed when it was imported.
                let mut leaves = first.clone();
                self.assume_lengths(operand, &mut leaves);
                leaves[2..][..array(operand).rank.into()].into()
            }
            Op::Strides => self.strides(array(operand), &first),
            Op::Broadcast => {
                let (one, second) = (self.int(1), self.leaves(args[1])[0]);
                let choice = [self.binary(Binary::Eq, first[0], one), second, first[0]];
                smallvec![self.arithmetic(Arithmetic::Select, &choice, Ty::I64)]
            }
            Op::Load => {
                let address = self.element(array(operand), &first, args[1]);
                self.read(first[0], address, result)
            }
            Op::Store => {
                let address = self.element(array(operand), &first, args[1]);
                self.write(first[0], address, args[2])
            }
            Op::Map { .. } | Op::Overwrite { .. } | Op::IsDense(_) | Op::Overlaps => {
                unreachable!("fusion removes `{op}`")
            }
            Op::Yield => unreachable!("generators are state machines by now"),
        }
    }

    /// Tells the optimizer the bounds of the lengths in a value that was made elsewhere.
    pub fn import(&mut self, ty: &Type, leaves: &[Value]) -> Leaves {
        let mut leaves = Leaves::from(leaves);
        self.assume_lengths(ty, &mut leaves);
        leaves
    }

    fn assume_lengths(&mut self, ty: &Type, leaves: &mut [Value]) {
        let (parts, mut leaves) = match ty {
            Type::Array(array) => {
                for length in &mut leaves[2..][..array.rank.into()] {
                    *length = self.arithmetic(
                        Arithmetic::Assume { min: 0, max: LONGEST_AXIS },
                        &[*length],
                        Ty::I64,
                    );
                }
                return;
            }
            Type::Union(members) => (&members[..], &mut leaves[1..]),
            _ => (ty.parts().unwrap_or_default(), leaves),
        };
        for part in parts {
            self.assume_lengths(
                part,
                leaves.split_off_mut(..part.leaf_count()).expect("one for each leaf"),
            );
        }
    }

    fn number(&mut self, op: Arithmetic, args: &[Value], ty: Ty) -> Value {
        // Testing the block itself keeps its address from escaping as a number.
        if let (Arithmetic::Binary(test @ (Binary::Eq | Binary::Ne)), &[address, zero]) = (op, args)
            && self.words[zero] == Some(0)
            && let Some(&block) = self.allocated.get(&address)
        {
            let null = self.constant(Ty::PTR, 0);
            return self.binary(test, block, null);
        }
        self.arithmetic(op, args, ty)
    }

    /// Of a pointer or an object.
    fn address(&mut self, leaves: &[Value]) -> Value {
        let pointer = leaves[leaves.len() - 1];
        let mut address = self.arithmetic(Arithmetic::Convert, &[pointer], Ty::I64);
        self.mark(Flat::Keep, &leaves[..1]);
        if let Some(&block) = self.allocated.get(&pointer) {
            let (failed, zero) = (self.is_null(block), self.int(0));
            address = self.arithmetic(Arithmetic::Select, &[failed, zero, address], Ty::I64);
            self.allocated.insert(address, block);
        }
        address
    }

    /// Passes each pointer as its address alone.
    fn call_out(&mut self, op: Low, inst: &Inst, result: Option<Ty>) -> Leaves {
        let (mut words, mut blocks) = (Leaves::new(), Leaves::new());
        for &arg in &inst.args {
            match (self.source.ty(arg), &self.leaves(arg)[..]) {
                (Type::Pointer(_), &[block, address]) => {
                    blocks.push(block);
                    words.push(address);
                }
                (_, leaves) => words.extend_from_slice(leaves),
            }
        }
        if effects::runs_foreign_code(inst) {
            self.mark(Flat::Displace, &[]);
        }
        let kind = keelback_ir::Kind::Op(Flat::Low(op));
        let results = self.push(kind, &words, result);
        self.mark(Flat::Keep, &blocks);
        results[..].into()
    }

    fn global(&mut self, index: usize) -> Leaves {
        let interface = &self.shared.program.interface;
        let before =
            interface.params.iter().chain(interface.globals[..index].iter().map(|(_, ty)| ty));
        let first: u32 = before.map(|ty| ty.leaf_count() as u32).sum();
        let ty = &interface.globals[index].1;
        let context = self.context();
        let words = self.load(Access::Constant, context, Context::ARGUMENTS, Ty::PTR);
        let leaves = self.load_words(Access::Constant, words, 8 * first, low_types(ty));
        self.import(ty, &leaves)
    }

    fn reraise(&mut self, error: ErrorId, ty: &Type, payload: &[Value]) -> Leaves {
        let (context, error) = (self.context(), self.error_code(error));
        self.store(Access::Context, context, Context::ERROR, error);
        self.store_words(context, Context::PAYLOAD, payload);
        self.mark_references(Flat::Share, ty, payload);
        Leaves::new()
    }

    fn error_code(&mut self, error: ErrorId) -> Value {
        self.constant(Ty::of(Scalar::U32), error.as_u32().into())
    }

    fn strides(&mut self, ty: &ArrayType, leaves: &[Value]) -> Leaves {
        let (shape, given) = leaves[2..].split_at(ty.rank.into());
        if ty.order == Order::Any {
            return given.into();
        }
        let mut strides = Leaves::from(shape);
        let mut faster = None;
        for axis in slowest_first(ty).rev() {
            strides[axis] = match faster.replace(axis) {
                Some(faster) => self.binary(Binary::MulExact, shape[faster], strides[faster]),
                None => self.int(ty.element.layout().bytes.into()),
            };
        }
        strides
    }

    /// The address of an element. The terms that inner loops do not change are added first.
    fn element(&mut self, ty: &ArrayType, leaves: &[Value], index: Value) -> Value {
        let (index, strides) = (self.leaves(index), self.strides(ty, leaves));
        let mut bytes = None;
        for axis in slowest_first(ty) {
            if self.words[index[axis]] != Some(0) {
                let term = self.binary(Binary::MulExact, index[axis], strides[axis]);
                bytes = Some(bytes.map_or(term, |sum| self.binary(Binary::AddExact, sum, term)));
            }
        }
        bytes.map_or(leaves[1], |bytes| self.value(Low::Offset, &[leaves[1], bytes], Ty::PTR))
    }
}

fn slowest_first(ty: &ArrayType) -> impl DoubleEndedIterator<Item = usize> + use<> {
    let (rank, is_reversed) = (usize::from(ty.rank), ty.order == Order::F);
    (0..rank).map(move |place| if is_reversed { rank - 1 - place } else { place })
}

fn array(ty: &Type) -> &ArrayType {
    let Type::Array(array) = ty else { panic!("{ty} is used as an array") };
    array
}

fn pointee(ty: &Type) -> &Type {
    let Type::Pointer(target) = ty else { panic!("{ty} is used as a pointer") };
    target
}

fn fields(ty: &Type) -> &[Type] {
    let Type::Object(object) = ty else { panic!("{ty} is used as an object") };
    &object.fields
}
