//! Intrinsics on `str` and `bytes`.

use keelback_ir::Value;
use keelback_runtime::Text;
use keelback_types::typed::Op;
use keelback_types::{Static, TextKind, Type};

use crate::classes::{class_name, name_of_class};
use crate::coerce::Conversion;
use crate::failure::Flow;
use crate::frame::Frame;
use crate::templates;

impl Frame<'_, '_> {
    pub(super) fn text_intrinsic(&mut self, name: &str, values: &[Value]) -> Flow<Option<Value>> {
        Ok(Some(match (name, values) {
            ("make_text", &[like, data, length, form])
                if let Some(kind) = self.ty(like).text_kind() =>
            {
                self.make_text(kind, data, length, form)?
            }
            ("parse_template", &[template, is_percent]) => {
                let template: String = match self.as_static(template) {
                    Some(Static::Bytes(bytes)) => bytes.iter().copied().map(char::from).collect(),
                    _ => self.constant_name(template)?.into(),
                };
                match templates::parse(&template, self.known_int(is_percent)? != 0) {
                    Ok(parsed) => self.body.new_value(parsed),
                    Err(message) => return self.raise_builtin("builtins.ValueError", &message),
                }
            }
            ("own_class_name", &[value]) => {
                let name = class_name(self.ty(value));
                self.constant_str(name.rsplit('.').next().unwrap_or_default())
            }
            ("name_of_class", &[class])
                if let Some(name) = self.as_static(class).and_then(name_of_class) =>
            {
                self.constant_str(name.trim_start_matches("builtins."))
            }
            _ => return Ok(None),
        }))
    }

    /// A constant or a message as a run-time value.
    pub fn run_time_text(&mut self, value: Value, kind: TextKind) -> Flow<Value> {
        let (units, shift) = match self.as_static(value) {
            Some(Static::Str(text)) => Text::units_of(text),
            Some(Static::Bytes(bytes)) => (bytes.to_vec(), 0),
            _ => {
                let text = self.call_export("hooks.format", &[value])?;
                return self.convert(text, &kind.ty(), Conversion::Widen);
            }
        };
        let length = self.constant(Static::Int((units.len() >> shift) as i128));
        let form = self.constant(Static::Int(shift.into()));
        let pointer = kind.ty().parts().expect("it is a record")[0].clone();
        let data = self.value(Op::Bytes(units.into()), &[], pointer);
        self.make_text(kind, data, length, form)
    }

    fn make_text(
        &mut self,
        kind: TextKind,
        data: Value,
        length: Value,
        form: Value,
    ) -> Flow<Value> {
        let length = self.convert(length, &Type::INT, Conversion::Widen)?;
        let form = self.convert(form, &Type::INT, Conversion::Widen)?;
        Ok(self.pack(kind.ty(), &[data, length, form]))
    }
}
