//! Attributes, methods and subscripts.

use keelback_ir::{Value, Values};
use keelback_library::{DefinitionKind, library};
use keelback_syntax::Name;
use keelback_types::typed::Op;
use keelback_types::{Class, ClassKind, Home, LibraryId, Origin, Static, Type};
use smol_str::format_smolstr;

use crate::classes::{method_namespace, name_of_class};
use crate::coerce::Conversion;
use crate::compilation::Question;
use crate::failure::{Flow, Stop, describe, describe_all};
use crate::fold;
use crate::frame::Frame;
use crate::user::Lookup;

impl Frame<'_, '_> {
    pub fn attribute(&mut self, object: Value, name: &Name) -> Flow<Value> {
        self.for_members(&[object], &|frame, object| {
            frame.try_attribute(object[0], name)?.ok_or_else(|| frame.no_attribute(object[0], name))
        })
    }

    /// An attribute, leaving its overloads aside.
    pub fn attribute_as_defined(&mut self, object: Value, name: &Name) -> Flow<Option<Value>> {
        match self.ty(object).clone() {
            Type::Static(Static::Class(class)) if class.host().is_some() => {}
            Type::Static(Static::Namespace(namespace)) => {
                return self.ask(Question::Attribute, namespace, name).map(Some);
            }
            Type::Static(Static::LibraryModule(module)) => {
                return library()
                    .resolve(module, name)
                    .map(|meaning| self.meaning(meaning))
                    .transpose();
            }
            _ if let Some(id) = self.named_constant(object) => {
                let constant = self.definition(id)?;
                return self.try_attribute(constant, name);
            }
            Type::Static(ref class @ (Static::Builtin(_) | Static::Class(_))) => {
                let path = format_smolstr!("{}.{name}", name_of_class(class).unwrap_or_default());
                if let Some(member) = self.try_builtin(&path)? {
                    return Ok(Some(member));
                }
            }
            ty if ty.is_a(ClassKind::Enum) => {}
            ty if ty.is_exception() && ty.user_class().is_some() => {
                if let Some(value) = self.exception_attribute(object, name)? {
                    return Ok(Some(value));
                }
            }
            Type::Object(of) if let Some(index) = of.class.host().and(of.class.field(name)) => {
                return self.load_field(object, index).map(Some);
            }
            Type::Record(_) if let Some(index) = self.field_index(object, name) => {
                return Ok(Some(self.field(object, index)));
            }
            Type::Object(composite) if let Some(index) = self.field_index(object, name) => {
                let ty = composite.fields[index].clone();
                return Ok(Some(self.value(Op::GetField(index as u32), &[object], ty)));
            }
            _ => {}
        }
        match (self.user_member(object, name)?, self.member(object, name)) {
            (Lookup::Found(value), _) => Ok(Some(value)),
            (Lookup::Refused, _) => Ok(None),
            (_, Some(member)) => self.library_member(object, member).map(Some),
            _ if let Some(plain) = self.enum_operand(object)? => self.try_attribute(plain, name),
            // Python looks special methods up on the class alone.
            _ if name.starts_with("__") && self.ty(object).user_class().is_some() => Ok(None),
            _ => {
                let name = self.constant_str(name);
                self.try_method(object, "__getattr__", &[name])
            }
        }
    }

    pub fn library_member(&mut self, object: Value, member: LibraryId) -> Flow<Value> {
        let function = self.constant(Static::Function(Home::Library(member)));
        match library().definition(member).kind {
            DefinitionKind::Attribute => self.call_positional(function, &[object]),
            _ => Ok(self.bound_method(function, object)),
        }
    }

    pub fn bound_method(&mut self, function: Value, object: Value) -> Value {
        let class = Class::builtin("builtins.method", ClassKind::BoundMethod);
        let fields = [function, object];
        self.pack(Type::record(class, self.types(&fields)), &fields)
    }

    /// The host knows only the name of a constant such as `numpy.add`.
    fn named_constant(&self, object: Value) -> Option<LibraryId> {
        let Type::Static(Static::Builtin(path)) = self.ty(object) else { return None };
        library()
            .export(path)
            .filter(|&id| library().definition(id).kind == DefinitionKind::Attribute)
    }

    pub fn set_attribute(&mut self, object: Value, name: &Name, value: Value) -> Flow<()> {
        let set = |frame: &mut Self, object: &[Value]| {
            let object = object[0];
            if let Some(class) = frame.ty(object).user_class().cloned() {
                frame.assign_member(object, &class, name, value)?;
                return Ok(frame.constant(Static::None));
            }
            if let (Type::Object(composite), Some(index)) =
                (frame.ty(object), frame.field_index(object, name))
            {
                let value =
                    frame.convert(value, &composite.fields[index].clone(), Conversion::Widen)?;
                return Ok(frame.effect(Op::SetField(index as u32), &[object, value]));
            }
            let arguments = [frame.constant_str(name), value];
            frame.try_method(object, "__setattr__", &arguments)?.ok_or_else(|| {
                let owner = describe(frame.ty(object));
                (frame.error(format!("compiled code cannot assign to `{name}` of {owner}")))
                    .for_lack_of_an_attribute()
            })
        };
        self.for_members(&[object], &set).map(drop)
    }

    /// The library's classes keep their pointers and their underscored fields to themselves.
    fn field_index(&self, object: Value, name: &Name) -> Option<usize> {
        let (Type::Record(composite) | Type::Object(composite)) = self.ty(object) else {
            return None;
        };
        let index = composite.class.fields.iter().position(|field| field == name)?;
        let is_private = match composite.class.origin {
            Origin::Library(_) | Origin::Builtin => {
                name.starts_with('_') || matches!(composite.fields[index], Type::Pointer(_))
            }
            Origin::Closure(_) => true,
            _ => false,
        };
        (self.in_library() || !is_private).then_some(index)
    }

    pub fn member(&self, object: Value, name: &str) -> Option<LibraryId> {
        library().export(&format_smolstr!("{}.{name}", method_namespace(self.ty(object))))
    }

    fn no_attribute(&self, object: Value, name: &str) -> Stop {
        let owner = describe(self.ty(object));
        let help = match self.ty(object).user_class() {
            Some(_) => "check the spelling, and that the class declares it",
            None => "check the spelling and the table of supported functions",
        };
        let error = self.error(format!("{owner} has no attribute `{name}` in compiled code"));
        error.help(help).for_lack_of_an_attribute()
    }

    pub fn method(&mut self, object: Value, name: &str, arguments: &[Value]) -> Flow<Value> {
        self.for_members(&[object], &|frame, object| {
            frame
                .try_method(object[0], name, arguments)?
                .ok_or_else(|| frame.no_attribute(object[0], name))
        })
    }

    /// Calls a special method, unless there is none or it gives `NotImplemented`.
    pub fn try_method(
        &mut self,
        object: Value,
        name: &str,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        let arguments: Values = std::iter::once(object).chain(arguments.iter().copied()).collect();
        self.try_protocol(object, name, &arguments)
    }

    /// Calls a method that serves several operators, and so is first told which `operator` it is.
    pub fn try_operator(
        &mut self,
        object: Value,
        name: &str,
        operator: &str,
        operands: [Value; 2],
    ) -> Flow<Option<Value>> {
        let arguments = [self.constant_str(operator), operands[0], operands[1]];
        self.try_protocol(object, name, &arguments).map_err(|stop| {
            stop.amend(|failure| {
                let here = failure
                    .diagnostic
                    .labels
                    .iter_mut()
                    .find(|label| label.location.span == self.span);
                here.into_iter()
                    .for_each(|label| label.message = describe_all(&self.types(&operands)));
            })
        })
    }

    fn try_protocol(
        &mut self,
        object: Value,
        name: &str,
        arguments: &[Value],
    ) -> Flow<Option<Value>> {
        if let Some(result) = self.overloaded_protocol(name, arguments)? {
            return Ok(Some(result));
        }
        let own = match self.ty(object).user_class() {
            Some(_) => self.user_member(object, &name.into())?,
            None => Lookup::Undefined,
        };
        let result = match (own, self.member(object, name)) {
            (Lookup::Found(method), _) => self.call_positional(method, &arguments[1..])?,
            (Lookup::Undefined, Some(member)) => {
                let function = self.constant(Static::Function(Home::Library(member)));
                self.call_positional(function, arguments)?
            }
            _ => return Ok(None),
        };
        Ok((self.as_static(result) != Some(&Static::NotImplemented)).then_some(result))
    }

    pub fn item(&mut self, object: Value, index: Value) -> Flow<Value> {
        self.for_members(&[object, index], &|frame, operands| {
            let (object, index) = (operands[0], frame.as_index(operands[0], operands[1])?);
            if let Some(id) = frame.named_constant(object) {
                let constant = frame.definition(id)?;
                return frame.item(constant, index);
            }
            let object = frame.operand_for(object, "__getitem__")?;
            let is_sequence = frame.ty(object).items().is_some() || frame.ty(object).is_static();
            if is_sequence && !frame.defines(object, "__getitem__")? {
                let index = frame.enum_operand(index)?.unwrap_or(index);
                if let Some(item) = frame.constant_item(object, index)? {
                    return Ok(item);
                }
            }
            if crate::classes::class_name(frame.ty(index)) == "builtins.slice"
                && let Some(part) = frame.try_method(object, "__slice__", &[index])?
            {
                return Ok(part);
            }
            frame.try_method(object, "__getitem__", &[index])?.ok_or_else(|| {
                let (object, index) = (describe(frame.ty(object)), describe(frame.ty(index)));
                frame.error(format!("cannot index {object} with {index}"))
            })
        })
    }

    pub fn set_item(&mut self, object: Value, index: Value, value: Value) -> Flow<()> {
        let set = |frame: &mut Self, operands: &[Value]| {
            let index = frame.as_index(operands[0], operands[1])?;
            frame.try_method(operands[0], "__setitem__", &[index, value])?.ok_or_else(|| {
                frame.error(format!(
                    "{} does not support item assignment",
                    describe(frame.ty(operands[0]))
                ))
            })
        };
        self.for_members(&[object, index], &set).map(drop)
    }

    fn as_index(&mut self, object: Value, index: Value) -> Flow<Value> {
        match matches!(self.ty(object), Type::Array(_)) && self.defines(index, "__index__")? {
            true => self.method(index, "__index__", &[]),
            false => Ok(index),
        }
    }

    /// A constant index or slice of a tuple or of a constant string.
    fn constant_item(&mut self, object: Value, index: Value) -> Flow<Option<Value>> {
        let (text, length): (Option<Vec<char>>, _) = match self.ty(object) {
            ty if let Some(items) = ty.items() => (None, items.len()),
            Type::Static(Static::Str(text)) => (Some(text.chars().collect()), text.chars().count()),
            _ => return Ok(None),
        };
        let positions = match self.constant_int(index) {
            Some(index) if (-(length as i128)..length as i128).contains(&index) => {
                vec![index.rem_euclid(length as i128) as usize]
            }
            Some(_) => {
                let sequence = if text.is_some() { "string" } else { "tuple" };
                return self.raise_builtin(
                    "builtins.IndexError",
                    &format!("{sequence} index out of range"),
                );
            }
            None if let Some(positions) = fold::slice_positions(self.ty(index), length) => {
                positions
            }
            None => return Ok(None),
        };
        if let Some(text) = text {
            let picked: String = positions.into_iter().map(|position| text[position]).collect();
            return Ok(Some(self.constant_str(&picked)));
        }
        let items: Values =
            positions.into_iter().map(|position| self.field(object, position)).collect();
        Ok(Some(if self.constant_int(index).is_some() { items[0] } else { self.tuple(&items) }))
    }
}
