//! Lambdas and inner functions. Each is a record of what it captures, then its defaults. A variable
//! that may still change is captured as its [cell](crate::cells), and any other by value.

use std::sync::Arc;

use keelback_ir::{Value, Values};
use keelback_syntax::Name;
use keelback_syntax::tree::Function;
use keelback_types::{Class, ClassKind, Closure, Options, Origin, Type};
use smol_str::format_smolstr;

use crate::failure::Flow;
use crate::frame::Frame;
use crate::variables::Variable;

impl Frame<'_, '_> {
    pub fn closure(&mut self, tree: &Arc<Function>) -> Flow<Value> {
        self.closure_with(tree, self.callee.options)
    }

    pub fn closure_with(&mut self, tree: &Arc<Function>, options: Options) -> Flow<Value> {
        let decorators = tree.decorators.iter().map(|decorator| self.expression(decorator));
        let decorators: Values = decorators.collect::<Flow<_>>()?;
        let (mut names, mut values) = (Vec::new(), Values::new());
        for name in tree.scope.free.iter().filter(|name| **name != tree.name) {
            if let Some(slot) = self.slot(name) {
                values.push(match (self.cell(slot), self.variables.get(slot)) {
                    (Some(cell), _) => cell,
                    (_, Variable::Unset) => self.body.new_value(Type::Never),
                    _ => self.read_variable(name, slot)?,
                });
                names.push(name.clone());
            }
        }
        for param in &tree.params {
            if let Some(default) = &param.default {
                values.push(self.expression(default)?);
                names.push(default_field(&param.name));
            }
        }
        let closure = Closure { tree: tree.clone(), home: self.callee.home, options };
        let (name, origin) = (Name::new_static("builtins.function"), Origin::Closure(closure));
        let class = Arc::new(Class { name, kind: ClassKind::Record, origin, fields: names });
        let function = self.pack(Type::record(class, self.types(&values)), &values);
        decorators
            .into_iter()
            .rev()
            .try_fold(function, |function, decorator| self.call_positional(decorator, &[function]))
    }

    /// Brings a closure's captures into view, at the start of its own body.
    pub fn open_closure(&mut self, closure: Value) {
        let Type::Record(record) = self.ty(closure).clone() else { return };
        let captures = record.class.fields.iter().cloned().zip(self.fields(closure));
        for (name, value) in captures.chain([(self.callee.tree.name.clone(), closure)]) {
            if self.callee.tree.scope.free.contains(&name) {
                let slot = self.add_name(name);
                if *self.ty(value) != Type::Never {
                    self.bind(slot, value);
                }
            }
        }
    }

    pub fn closure_default(&mut self, closure: Value, param: &Name) -> Option<Value> {
        let Type::Record(record) = self.ty(closure) else { return None };
        let index = record.class.fields.iter().position(|field| *field == default_field(param))?;
        Some(self.field(closure, index))
    }
}

fn default_field(param: &Name) -> Name {
    format_smolstr!("{param}=")
}
