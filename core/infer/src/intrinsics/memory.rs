//! Intrinsics on pointers and arrays.

use keelback_ir::{FuncId, Value, Values};
use keelback_library::library;
use keelback_runtime::Context;
use keelback_types::typed::{Body, Function, Kind, Op};
use keelback_types::{
    ArrayType, BuiltinRecord, DType, Home, HostId, Inlining, Number, Order, Static, Type,
};

use crate::coerce::Conversion;
use crate::compilation::{Instance, Question};
use crate::failure::{Flow, Stop};
use crate::frame::Frame;

impl Frame<'_, '_> {
    pub(super) fn memory_intrinsic(&mut self, name: &str, values: &[Value]) -> Flow<Option<Value>> {
        let first = values.first().map(|&first| self.ty(first).clone());
        Ok(Some(match (name, values, first.unwrap_or(Type::Never)) {
            ("allocate", &[element, count, ref zeroed @ ..], _) => {
                let zeroed = zeroed.first().map_or(Ok(0), |&zeroed| self.known_int(zeroed))? != 0;
                let (element, count) =
                    (self.named_type(element)?, self.exactly_as(count, &Type::INT)?);
                self.value(Op::Allocate { zeroed }, &[count], Type::Pointer(element.into()))
            }
            ("constant_bytes", [_], Type::Static(Static::Str(text))) => {
                self.constant_bytes(text.as_bytes())
            }
            ("constant_bytes", [_], Type::Static(Static::Bytes(bytes))) => {
                self.constant_bytes(&bytes)
            }
            ("host_stream", &[module, is_shared], _) => {
                let question = Question::Stream { is_shared: self.known_int(is_shared)? != 0 };
                self.ask(question, HostId(0), &self.constant_name(module)?)?
            }
            ("iteration_stream", &[index], _)
                if let Ok(index @ 0..Context::STREAM_COUNT) =
                    usize::try_from(self.known_int(index)?) =>
            {
                let byte = Type::from(Number::numpy(DType::UINT8));
                self.value(Op::IterationStream(index as u32), &[], Type::Pointer(byte.into()))
            }
            ("offset", &[pointer, bytes, ref element @ ..], ty @ Type::Pointer(_)) => {
                let retyped =
                    element.first().map(|&element| self.named_type(element)).transpose()?;
                let bytes = self.exactly_as(bytes, &Type::INT)?;
                self.value(
                    Op::Offset,
                    &[pointer, bytes],
                    retyped.map_or(ty, |ty| Type::Pointer(ty.into())),
                )
            }
            ("address", [_], Type::Pointer(_) | Type::Object(_)) => {
                self.value(Op::Address, values, Type::INT)
            }
            ("read", [_], Type::Pointer(target)) if *target == Type::Never => {
                return self.unreachable();
            }
            ("read", [_], Type::Pointer(target)) => self.value(Op::Read, values, (*target).clone()),
            ("write", &[pointer, value], Type::Pointer(target)) => {
                let value = self.exactly_as(value, &target)?;
                self.effect(Op::Write, &[pointer, value])
            }
            ("move", &[to, from, bytes], Type::Pointer(_))
                if matches!(self.ty(from), Type::Pointer(_)) =>
            {
                let bytes = self.exactly_as(bytes, &Type::INT)?;
                self.effect(Op::Move, &[to, from, bytes])
            }
            ("view", &[data, shape, strides, order, writable], Type::Pointer(element)) => {
                let (rank, shape) = self.shape_operand(shape)?;
                let (order, writable) = (self.order(order)?, self.known_int(writable)? != 0);
                let strides = if order == Order::Any {
                    self.exactly_as(strides, &Type::indices(rank))?
                } else {
                    shape
                };
                let ty = ArrayType::new(as_element(&element), rank, order, writable);
                self.value(Op::View, &[data, shape, strides], Type::Array(ty))
            }
            ("data", [_], Type::Array(array)) => {
                self.value(Op::Data, values, Type::Pointer(array.element))
            }
            ("shape", [_], Type::Array(array)) => {
                self.value(Op::Shape, values, Type::indices(array.rank))
            }
            ("strides", [_], Type::Array(array)) => {
                self.value(Op::Strides, values, Type::indices(array.rank))
            }
            ("builtin_record", [_, fields @ ..], Type::Static(Static::Str(name)))
                if let Some(class) = BuiltinRecord::named(&name) =>
            {
                self.pack(class.of(self.types(fields)), fields)
            }
            // A structure's elements are views, so the library handles them, and never lazily.
            ("load" | "store", _, Type::Array(_)) if self.has_structures(&values[..1]) => {
                self.call_export(&format!("hooks.{name}_structure"), values)?
            }
            ("lazy_map", [_, _, _, operands @ ..], _) if self.has_structures(operands) => {
                self.call_export("hooks.map_structures", values)?
            }
            ("load", &[of, index], Type::Array(array)) => {
                let index = self.exactly_as(index, &Type::indices(array.rank))?;
                self.value(Op::Load, &[of, index], (*array.element).clone())
            }
            ("store", &[of, index, value, ref source @ ..], Type::Array(array)) => {
                let index = self.exactly_as(index, &Type::indices(array.rank))?;
                let mut operands =
                    Values::from_slice(&[of, index, self.exactly_as(value, &array.element)?]);
                operands.extend(
                    source
                        .first()
                        .copied()
                        .filter(|&source| matches!(self.ty(source), Type::Array(_))),
                );
                self.effect(Op::Store, &operands)
            }
            ("lazy_map", &[kernel, shape, order, ref operands @ ..], _) => {
                self.lazy_map(kernel, shape, self.order(order)?, operands)?
            }
            ("overwrite", &[target, source], Type::Array(_)) => {
                let types = vec![self.ty(target).clone(), self.ty(source).clone()];
                let store = self.hook_instance("hooks.overwrite", types)?.id;
                self.effect(Op::Overwrite { store }, values)
            }
            ("broadcast_length", &[a, b], _) => {
                let lengths = [self.exactly_as(a, &Type::INT)?, self.exactly_as(b, &Type::INT)?];
                self.value(Op::Broadcast, &lengths, Type::INT)
            }
            ("is_dense", &[array, order], Type::Array(_)) => {
                self.value(Op::IsDense(self.order(order)?), &[array], Type::BOOL)
            }
            ("overlaps", &[_, source], Type::Array(_)) => match self.ty(source) {
                Type::Array(_) => self.value(Op::Overlaps, values, Type::BOOL),
                _ => self.constant(Static::Bool(false)),
            },
            _ => return Ok(None),
        }))
    }

    fn has_structures(&self, arrays: &[Value]) -> bool {
        let mut arrays = arrays.iter().filter_map(|&array| self.array_type(array));
        arrays.any(|array| array.element.structure_size().is_some())
    }

    fn constant_bytes(&mut self, bytes: &[u8]) -> Value {
        let byte = Type::from(Number::numpy(DType::UINT8));
        let data = self.value(Op::Bytes(bytes.into()), &[], Type::Pointer(byte.into()));
        let count = self.constant(Static::Int(bytes.len() as i128));
        self.tuple(&[data, count])
    }

    fn lazy_map(
        &mut self,
        function: Value,
        shape: Value,
        order: Order,
        operands: &[Value],
    ) -> Flow<Value> {
        let (rank, shape) = self.shape_operand(shape)?;
        let items = operands.iter().map(|&operand| match self.ty(operand) {
            Type::Array(array) => (*array.element).clone(),
            scalar => scalar.clone(),
        });
        let params: Vec<Type> = std::iter::once(self.ty(function).clone()).chain(items).collect();
        let (kernel, element) = self.kernel(&params)?;
        let ty = Type::Array(ArrayType::new(element, rank, order, true));
        let compute = self.hook_instance("hooks.compute", vec![ty.clone()])?;
        if compute.result != ty {
            return Err(self.misuse(operands));
        }
        let op = Op::Map { kernel, compute: compute.id };
        Ok(self.push(Kind::Op(op), &[&[shape, function], operands].concat(), [ty])[0])
    }

    /// A function that calls its first parameter, whatever that is, with the others.
    fn kernel(&mut self, params: &[Type]) -> Flow<(FuncId, Type)> {
        let mut frame = Frame::new(self.compilation, self.callee, &[]);
        frame.body = Body::new(params.iter().cloned(), Vec::new());
        frame.span = self.span;
        let values = Values::from_slice(frame.body.params());
        let result = match frame.call_positional(values[0], &values[1..]) {
            Err(Stop::Diverged) => return Err(frame.error("this function always raises")),
            outcome => outcome?,
        };
        let element = as_element(frame.ty(result));
        let result = frame.convert(result, &element, Conversion::Widen)?;
        frame.push(Kind::Exit(frame.region), &[result], []);
        frame.body.results = vec![element.clone()];
        let Frame { body, failure, .. } = frame;
        failure.map_or(Ok(()), Err)?;
        let name = "kernel".into();
        let kernel = Function {
            name,
            body,
            inlining: Inlining::Always,
            in_library: true,
            variables: Vec::new(),
        };
        Ok((self.compilation.functions.push(kernel), element))
    }

    pub fn hook_instance(&mut self, hook: &str, params: Vec<Type>) -> Flow<Instance> {
        let id = library().export(hook).ok_or_else(|| self.not_in_library(hook))?;
        let callee = self
            .compilation
            .callee(&Static::Function(Home::Library(id)).into(), self.callee.options);
        let callee = callee.map_err(|refusal| self.report(refusal))?.expect("it is a function");
        self.instance(&callee, params, None, &[])
    }

    fn shape_operand(&mut self, shape: Value) -> Flow<(u8, Value)> {
        let rank = self.ty(shape).parts().and_then(|axes| u8::try_from(axes.len()).ok());
        let rank = rank.ok_or_else(|| self.misuse(&[shape]))?;
        Ok((rank, self.exactly_as(shape, &Type::indices(rank))?))
    }

    /// The value as type `to`, if that changes no number's dtype.
    fn exactly_as(&mut self, value: Value, to: &Type) -> Flow<Value> {
        if keeps_dtypes(self.ty(value), to) {
            self.convert(value, to, Conversion::Widen)
        } else {
            Err(self.misuse(&[value]))
        }
    }

    fn order(&self, value: Value) -> Flow<Order> {
        match &*self.constant_name(value)? {
            "C" => Ok(Order::C),
            "F" => Ok(Order::F),
            "A" => Ok(Order::Any),
            _ => Err(self.misuse(&[value])),
        }
    }

    /// The type of an array, or the array type that a constant names.
    pub(super) fn array_type(&self, of: Value) -> Option<&ArrayType> {
        match self.ty(of) {
            Type::Array(array) => Some(array),
            Type::Static(Static::Type(ty)) if let Type::Array(array) = &**ty => Some(array),
            _ => None,
        }
    }
}

/// Arrays hold NumPy's numbers.
fn as_element(ty: &Type) -> Type {
    ty.as_number().map_or_else(|| ty.clone(), |number| Number::numpy(number.dtype).into())
}

fn keeps_dtypes(from: &Type, to: &Type) -> bool {
    match (from, to) {
        (Type::Number(from), Type::Number(to)) => from.dtype == to.dtype,
        (Type::Tuple(from), Type::Tuple(to)) => {
            from.iter().zip(&**to).all(|(from, to)| keeps_dtypes(from, to))
        }
        _ => true,
    }
}
