//! Calls of C functions and of functions that are only known at run time.

use keelback_ir::{Value, Values};
use keelback_syntax::Diagnostic;
use keelback_types::layout::Layout;
use keelback_types::typed::{Action, Kind, Op};
use keelback_types::{DType, Foreign, Home, Number, Prototype, Static, Type};

use crate::coerce::Conversion;
use crate::failure::{Failure, Flow, describe, describe_all};
use crate::frame::Frame;
use crate::signature::keeps_kinds;

impl Frame<'_, '_> {
    pub fn foreign_intrinsic(&mut self, name: &str, values: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (name, values) {
            ("require_native", []) => {
                self.require_native()?;
                self.constant(Static::None)
            }
            ("pointer_at", &[address]) => {
                self.require_native()?;
                let address = self.convert(address, &Type::INT, Conversion::Narrow)?;
                let byte = Type::from(Number::numpy(DType::UINT8));
                self.value(Op::PointerAt, &[address], Type::Pointer(byte.into()))
            }
            ("as_parameters", &[function, ref given @ ..]) => {
                let passed = self.as_parameters(function, given)?.0;
                self.tuple(&passed)
            }
            ("call_foreign", &[result, ref operands @ ..])
                if let Some(Static::Type(result)) = self.as_static(result) =>
            {
                self.push(Kind::Op(Op::CallForeign), operands, [(**result).clone()])[0]
            }
            ("invoke", &[function, ref given @ ..]) => {
                let (mut passed, result) = self.as_parameters(function, given)?;
                passed.insert(0, function);
                let block = Layout::of(&[Type::tuple(self.types(&passed)), result.clone()]);
                self.call_back(Action::Invoke { function: block.offsets[1] }, &passed, result)?
            }
            _ => return Ok(None),
        }))
    }

    /// The arguments as the function takes them, and the type of its result.
    fn as_parameters(&mut self, function: Value, given: &[Value]) -> Flow<(Values, Type)> {
        self.require_native()?;
        let ty = self.ty(function).clone();
        let Some(Foreign::CFunction(prototype) | Foreign::Function(prototype)) = ty.as_foreign()
        else {
            return Err(self.error(format!("{} cannot be called", describe(&ty))));
        };
        let (Prototype { result, params }, types) = (prototype, self.types(given));
        if !keeps_kinds(&Type::tuple(types.clone()), &Type::tuple(params.clone())) {
            let error = self.error(format!("{ty} does not accept ({})", describe_all(&types)));
            let help = "convert the arguments; `a.ctypes` points at any array";
            return Err(error.help(help).amend(Failure::reject));
        }
        let passed = given.iter().zip(&params);
        let passed = passed.map(|(&value, ty)| self.convert(value, ty, Conversion::Narrow));
        Ok((passed.collect::<Flow<_>>()?, result))
    }

    /// A value that the type [accepts](Foreign::accepts), as that.
    pub fn as_foreign(&mut self, value: Value, to: &Type) -> Flow<Value> {
        self.require_native()?;
        if let Some(&Static::Function(Home::Host(function))) = self.as_static(value) {
            let compilation = &mut *self.compilation;
            let known = compilation.known.adapters.entry((function, to.clone()));
            let binding = known.or_insert_with(|| compilation.host.adapter(function, to)).clone();
            let binding = binding.map_err(|refusal| self.report(refusal).amend(Failure::reject))?;
            return self.bound(binding, "function");
        }
        let (target, data) = (self.placeholder(to), self.call_export("hooks.c_address", &[value])?);
        let target = self.field(target, 0);
        Ok(self.pack(to.clone(), &[target, data]))
    }

    fn require_native(&self) -> Flow<()> {
        if self.compilation.target.native {
            return Ok(());
        }
        Err(self.report(not_native()).amend(Failure::reject))
    }
}

/// Why code that is not native cannot have a [`Foreign`] value.
pub fn not_native() -> Diagnostic {
    Diagnostic::new("the C interface is not available on Wasm")
        .note("it has no C pointers, C functions or `FunctionType`")
        .help("use a native back end")
}
