//! Conversions that the source does not spell out: at joins, and to declared types.

use keelback_ir::low::{Arithmetic, Scalar, Word};
use keelback_ir::{Value, Values};
use keelback_types::typed::Op;
use keelback_types::{DType, Number, NumberKind, Type};

use crate::failure::{Flow, describe};
use crate::frame::Frame;
use crate::signature::conversion_cost;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Conversion {
    /// To a join. It keeps the value or raises.
    Widen,
    /// To a declared type. Numbers wrap.
    Narrow,
}

impl Frame<'_, '_> {
    /// The value with its constant ints and bools made variables.
    pub fn widen(&mut self, value: Value) -> Flow<Value> {
        self.convert(value, &self.ty(value).widened(), Conversion::Widen)
    }

    pub fn convert(&mut self, value: Value, to: &Type, conversion: Conversion) -> Flow<Value> {
        if self.ty(value) == to {
            return Ok(value);
        }
        let from = self.ty(value).clone();
        match (&from, to) {
            (Type::Never, _) => Ok(self.placeholder(to)),
            (Type::Union(_), _) => self
                .for_members(&[value], &|frame, member| frame.convert(member[0], to, conversion)),
            (_, Type::Union(members)) if let Some(index) = best_member(&from, members) => {
                let member = self.convert(value, &members[index], conversion)?;
                Ok(self.value(Op::Inject(index as u32), &[member], to.clone()))
            }
            _ if to.as_foreign().is_some_and(|it| it.accepts(&from)) => self.as_foreign(value, to),
            (_, Type::Number(_))
                if from.is_void_pointer() && conversion_cost(&from, to).is_some() =>
            {
                let address = self.method(value, "__index__", &[])?;
                self.convert(address, to, conversion)
            }
            (_, &Type::Number(number)) if conversion_cost(&from, to).is_some() => {
                self.convert_number(value, number, conversion)
            }
            _ if let Some(kind) = to.as_run_time_text()
                && from.text_kind() == Some(kind) =>
            {
                self.run_time_text(value, kind)
            }
            (Type::Tuple(_) | Type::Record(_), Type::Tuple(_) | Type::Record(_))
                if conversion_cost(&from, to).is_some() =>
            {
                let fields = self.fields(value).into_iter().zip(to.parts().unwrap_or_default());
                let converted = fields.map(|(field, ty)| self.convert(field, ty, conversion));
                let converted: Values = converted.collect::<Flow<_>>()?;
                Ok(self.pack(to.clone(), &converted))
            }
            (Type::Array(array), Type::Array(_)) if conversion_cost(&from, to).is_some() => {
                let data = self.value(Op::Data, &[value], Type::Pointer(array.element.clone()));
                let shape = self.value(Op::Shape, &[value], Type::indices(array.rank));
                let strides = self.value(Op::Strides, &[value], Type::indices(array.rank));
                Ok(self.value(Op::View, &[data, shape, strides], to.clone()))
            }
            _ => {
                self.compilation.open.unify(&from, to);
                let message = format!("cannot convert {} to {}", describe(&from), describe(to));
                Err(self.error(message).help("change the value or the declared type"))
            }
        }
    }

    fn convert_number(
        &mut self,
        mut value: Value,
        to: Number,
        conversion: Conversion,
    ) -> Flow<Value> {
        if let Some(constant) = self.constant_int(value) {
            if let Some(word) = exact_word(constant, to.dtype) {
                let parts = [word, 0];
                return Ok(self.constant_words(to.into(), &parts[..Type::from(to).leaf_count()]));
            }
            if Number::of_int(constant).is_none() {
                let message = format!("the integer {constant} does not fit in 64 bits");
                return self.raise_builtin("builtins.OverflowError", &message);
            }
            value = self.widen(value)?;
        }
        if self.ty(value).as_number().is_some_and(|from| from.dtype != to.dtype) {
            let hook = if conversion == Conversion::Widen { "hooks.widen" } else { "hooks.narrow" };
            let ty = self.constant_type(to.into());
            value = self.call_export(hook, &[value, ty])?;
        }
        Ok(self.retag(value, to))
    }

    /// The same number, as Python's or as NumPy's.
    fn retag(&mut self, value: Value, to: Number) -> Value {
        if *self.ty(value) == to.into() {
            return value;
        }
        if to.dtype.kind != NumberKind::Complex {
            return self.arithmetic(Arithmetic::Convert, &[value], to.into());
        }
        let parts = [0, 1].map(|index| {
            let part = self.field(value, index);
            self.retag(part, Number { dtype: to.dtype.part(), ..to })
        });
        self.pack(to.into(), &parts)
    }

    /// The value of a constant int or bool.
    pub fn constant_int(&self, value: Value) -> Option<i128> {
        self.as_static(value).and_then(crate::fold::as_int)
    }
}

/// The member that holds a `from` as it is, or else with the least change.
fn best_member(from: &Type, members: &[Type]) -> Option<usize> {
    let exact = |ty: &Type| members.iter().position(|member| member == ty);
    exact(from).or_else(|| exact(&from.widened())).or_else(|| {
        let costs = members.iter().map(|member| conversion_cost(from, member));
        costs.enumerate().filter_map(|(index, cost)| Some((cost?, index))).min().map(|best| best.1)
    })
}

/// The word for a number, or for its real part, that is exactly `value`.
pub(crate) fn exact_word(value: i128, dtype: DType) -> Option<Word> {
    let word = nearest_word(value, dtype)?;
    let held = match dtype.scalar() {
        Scalar::F32 => f32::from_bits(word as u32) as i128,
        Scalar::F64 => f64::from_bits(word) as i128,
        Scalar::U64 => word.into(),
        _ => (word as i64).into(),
    };
    (held == value).then_some(word)
}

/// `value` wrapped or rounded to `dtype`.
pub(crate) fn nearest_word(value: i128, dtype: DType) -> Option<Word> {
    (dtype != DType::FLOAT16).then(|| match dtype.scalar() {
        Scalar::Bool => (value != 0).into(),
        Scalar::F32 => (value as f32).to_bits().into(),
        Scalar::F64 => (value as f64).to_bits(),
        int => int.normalize(value as u64),
    })
}
