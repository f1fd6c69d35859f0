//! Intrinsics that are answered at compile time.

use keelback_ir::{Value, Values};
use keelback_syntax::Diagnostic;
use keelback_types::{ClassKind, DType, Dialect, Number, Static, Type};

use crate::classes::class_name;
use crate::coerce::Conversion;
use crate::failure::{Failure, Flow, Stop, describe};
use crate::fold;
use crate::frame::Frame;

/// The longest tuple that a range of constants may become.
const MAX_CONSTANT_RANGE: usize = 1000;

impl Frame<'_, '_> {
    pub(super) fn static_intrinsic(&mut self, name: &str, values: &[Value]) -> Flow<Option<Value>> {
        let text = |text: &str| Static::Str(text.into());
        let class = |ty: Type| Static::Type(ty.into());
        let constant = match (name, values) {
            ("reject", &[message, ref help @ ..]) => return Err(self.reject(message, help.first())),
            ("option", &[name]) => Static::Bool(self.option(name)?),
            ("is_constant", &[value]) => Static::Bool(self.ty(value).is_static()),
            ("literally", &[value]) if self.ty(value).is_static() => return Ok(Some(value)),
            ("literally", &[value]) => {
                let message = format!(
                    "this needs a constant, but got a run-time {}",
                    describe(self.ty(value))
                );
                let rejection =
                    self.rejection(Diagnostic::new(message).help("write the value in the call"));
                return Err(rejection.for_lack_of_a_constant());
            }
            ("variable", &[value]) => return self.widen(value).map(Some),
            ("never", []) => class(Type::Never),
            ("is_number", &[value]) => Static::Bool(self.ty(value).as_number().is_some()),
            ("type_of", &[value]) => {
                let ty = self.ty(value);
                class(ty.as_number().map_or_else(|| ty.widened(), Type::Number))
            }
            ("stored_type", &[value]) => class(self.ty(value).stored()),
            ("class_name", &[value]) => text(&class_name(self.ty(value))),
            ("element_type", &[of]) => class(self.element_type(of)),
            ("dtype_of", &[of]) => Static::DType(match self.element_type(of) {
                Type::Number(number) => Type::from(Number::numpy(number.dtype)).into(),
                other => other.into(),
            }),
            ("kind", &[of]) => text(self.element_type(of).dtype_kind().unwrap_or("O")),
            ("itemsize", &[of]) => Static::Int(self.element_type(of).layout().bytes.into()),
            ("is_python", &[of]) => {
                Static::Bool(self.element_type(of).as_number().is_some_and(|n| n.python))
            }
            ("number_type", &[kind, bytes, ref python @ ..]) => {
                let (kind, bytes) = (self.constant_name(kind)?, self.known_int(bytes)?);
                let dtype = DType::all()
                    .find(|dtype| dtype.kind.code() == kind && i128::from(dtype.bytes) == bytes);
                let python =
                    python.first().is_some_and(|&python| self.constant_int(python) == Some(1));
                class(Number { dtype: dtype.ok_or_else(|| self.misuse(values))?, python }.into())
            }
            ("promote", &[first, second]) => {
                match [first, second].map(|of| self.element_type(of).as_number()) {
                    [Some(first), Some(second)] => class(first.promote(second).into()),
                    _ => return self.call_export("hooks.promote", values).map(Some),
                }
            }
            ("join", &[first, second]) => {
                self.named_type(first)?.join(&self.named_type(second)?).map_or(Static::None, class)
            }
            ("coerce", &[value, to]) => {
                return self.convert(value, &self.named_type(to)?, Conversion::Widen).map(Some);
            }
            ("constant_range", &[start, stop, ref step @ ..]) => {
                let step = step.first().map_or(Ok(1), |&step| self.known_int(step))?;
                let range = fold::range(self.known_int(start)?, self.known_int(stop)?, step);
                let items: Values = range
                    .take(MAX_CONSTANT_RANGE + 1)
                    .map(|item| self.constant(Static::Int(item)))
                    .collect();
                if items.len() > MAX_CONSTANT_RANGE {
                    let message = format!(
                        "a tuple cannot be made from a range of over {MAX_CONSTANT_RANGE} items"
                    );
                    return Err(self.rejection(Diagnostic::new(message).help("use an array")));
                }
                return Ok(Some(self.tuple(&items)));
            }
            ("rank", &[of]) if let Some(array) = self.array_type(of) => {
                Static::Int(array.rank.into())
            }
            ("order", &[of]) if let Some(array) = self.array_type(of) => {
                text(&array.order.to_string())
            }
            ("is_writable", &[of]) if let Some(array) = self.array_type(of) => {
                Static::Bool(array.writable)
            }
            _ => return Ok(None),
        };
        Ok(Some(self.constant(constant)))
    }

    fn option(&self, name: Value) -> Flow<bool> {
        let options = self.callee.options;
        Ok(match &*self.constant_name(name)? {
            "check_overflow" => options.check_overflow,
            "check_bounds" => options.check_bounds,
            "check_division" => options.check_division,
            "reassociate" => options.fastmath.reassociate,
            "contract" => options.fastmath.contract,
            "reciprocal" => options.fastmath.reciprocal,
            "numba_dialect" => options.dialect == Dialect::Numba,
            "parallel" => options.parallel,
            "in_iteration" => options.in_iteration,
            "fma" => self.compilation.target.fma,
            _ => return Err(self.misuse(&[name])),
        })
    }

    fn reject(&self, message: Value, help: Option<&Value>) -> Stop {
        let mut diagnostic = Diagnostic::new(self.text_with_types(message));
        diagnostic.help = help.map(|&help| self.text_with_types(help));
        // A branch that the library only takes for run-time values may be what refused.
        self.rejection(diagnostic).amend(|failure| failure.wants_constant = true)
    }

    fn rejection(&self, diagnostic: Diagnostic) -> Stop {
        self.report(diagnostic).amend(Failure::reject)
    }

    /// A message, with each run-time value in it shown as its type.
    fn text_with_types(&self, message: Value) -> String {
        match self.ty(message) {
            Type::Static(Static::Str(text)) => text.to_string(),
            Type::Record(record)
                if record.class.kind == ClassKind::Message
                    && let [Type::Static(Static::Str(template)), values @ ..] =
                        &record.fields[..] =>
            {
                values.iter().fold(template.replace("{!r}", "{}"), |text, ty| {
                    text.replacen(
                        "{}",
                        &if ty.is_static() { ty.to_string() } else { describe(ty) },
                        1,
                    )
                })
            }
            other => describe(other),
        }
    }
}
