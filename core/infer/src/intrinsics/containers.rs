//! Intrinsics on element types, generators and records.

use keelback_ir::{Value, Values};
use keelback_types::{Static, Type};

use crate::failure::{Flow, Stop};
use crate::frame::Frame;
use crate::generators::is_generator;
use crate::loops::Header;

impl Frame<'_, '_> {
    pub(super) fn container_intrinsic(
        &mut self,
        name: &str,
        values: &[Value],
    ) -> Flow<Option<Value>> {
        let Some((&first, rest)) = values.split_first() else { return Ok(None) };
        let ty = self.ty(first).clone();
        Ok(Some(match (name, rest, ty.elements()) {
            ("admit", _, Some(elements)) => {
                let types: Vec<Type> =
                    rest.iter().map(|&ty| self.named_type(ty)).collect::<Flow<_>>()?;
                let admitted = self.admit(elements, &types)?;
                self.body.new_value(admitted.into())
            }
            ("held", &[index], Some(elements)) => {
                let held = elements.types.get(self.known_int(index)? as usize);
                self.constant_type(held.cloned().unwrap_or(Type::Never))
            }
            ("fit", &[index, value], Some(elements)) => {
                self.fit(elements, self.known_int(index)? as usize, value)?
            }
            ("item_type", [], _) => {
                let item = self.item_type(first)?;
                self.constant_type(item)
            }
            ("placeholder", [], _) => self.placeholder(&self.named_type(first)?),
            ("holds_references", [], _) => {
                self.constant(Static::Bool(self.named_type(first)?.holds_references()))
            }
            ("holds_tables", [], _) => {
                self.constant(Static::Bool(crate::entry::holds_tables(&self.named_type(first)?)))
            }
            ("is_generator", [], _) => self.constant(Static::Bool(is_generator(&ty))),
            ("start", [], _) => self.start(first)?,
            ("resume", [], _) if is_generator(&ty) => {
                let started = self.start(first)?;
                self.resume(started)?
            }
            ("fields_of", [], _) => {
                let fields = self.fields(first);
                self.tuple(&fields)
            }
            ("field_names", [], _) => {
                let class = match &ty {
                    Type::Record(of) | Type::Object(of) => &of.class,
                    Type::Static(Static::Class(class)) => class,
                    _ => return Ok(None),
                };
                let names: Values = class.fields.iter().map(|it| self.constant_str(it)).collect();
                self.tuple(&names)
            }
            ("member_value", &[index], _) if let Type::Static(Static::Class(class)) = &ty => {
                self.field_default(class, self.known_int(index)? as usize)?
            }
            ("defines", &[name], _) => {
                let is_defined = self.defines(first, &self.constant_name(name)?)?;
                self.constant(Static::Bool(is_defined))
            }
            _ => return Ok(None),
        }))
    }

    /// The join of what a loop over `iterable` would get, found by typing one that is thrown away.
    fn item_type(&mut self, iterable: Value) -> Flow<Type> {
        let (items, header) =
            (std::cell::RefCell::new(Vec::new()), Header { span: self.span, assigned: Vec::new() });
        let (scratch, variables) = (self.body.new_region([]), self.variables.clone());
        let note = |frame: &mut Self, item| {
            let item = frame.started(item)?;
            items.borrow_mut().push(frame.ty(item).stored());
            Ok(())
        };
        self.within(scratch, |frame| {
            frame.breakable(&header, &[], |frame| frame.iterate(iterable, &header, &note))
        });
        self.variables = variables;
        self.failure.clone().map_or(Ok(()), |failure| Err(Stop::Failed(failure)))?;
        Ok(self.result_type(&items.into_inner()))
    }
}
