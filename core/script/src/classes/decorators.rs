//! `jitclass`, `scijitclass`, `dataclass` and `namedtuple`.

use keelback_compiler::Binding;
use keelback_compiler::class::{FieldDefault, Member};
use keelback_syntax::Name;
use keelback_types::{ClassKind, HostId, Type};

use super::{Calls, Class, Declared, built_in_base, defined, guards};
use crate::evaluate::{Arguments, Known, Value, invalid};
use crate::top_level::Reader;

impl Reader {
    pub fn decorate_class(
        &mut self,
        path: &str,
        given: &Arguments,
        subject: &Value,
    ) -> Known<Value> {
        let refusal = || invalid(format!("`{path}` takes a class that the script defines"));
        let id = defined(subject).ok_or_else(refusal)?;
        let original = self.module.defined_class(id);
        let mut class = Class {
            bases: original.ancestors(id),
            members: Vec::new(),
            annotated: Vec::new(),
            layout: Default::default(),
            ..original.clone()
        };
        if path == "dataclasses.dataclass" {
            original.annotated.iter().for_each(|field| class.declare(field.clone()));
            dataclass(&mut class, given)?;
        } else {
            self.jitclass(&mut class, given, path.ends_with(".scijitclass"))?;
        }
        Ok(Value::Constant(self.module.add_class(class)))
    }

    fn jitclass(&mut self, class: &mut Class, given: &Arguments, is_callable: bool) -> Known<()> {
        class.kind = ClassKind::Jit;
        for base in class.bases.clone().iter().rev() {
            let Some(id) = defined(&Value::Constant(base.class.clone())) else { continue };
            for field in &self.module.defined_class(id).annotated {
                if class.fields.iter().all(|known| known.name != field.name) {
                    class.fields.push(field.clone());
                }
            }
        }
        for (name, ty) in spec(given.get(0, "spec"))? {
            let refusal = || invalid(format!("the field `{name}` needs a type such as `float64`"));
            let ty = self.declared(&ty).ok_or_else(refusal)?;
            let default = class.value(&name).map(|value| (FieldDefault::Value, value));
            class.declare(Declared { default, ..Declared::new(&name, ty) });
        }
        let mut options = given.named.clone();
        options.retain(|(name, _)| name != "spec");
        if is_callable {
            options.retain(|(name, _)| name != "dispatch" && name != "strict");
            let table = given.get(1, "dispatch").filter(|table| !table.is_none());
            let is_strict = given.get(2, "strict").and_then(Value::flag) != Some(false);
            class.calls =
                Some(Calls { entries: table.map(guards::entries).transpose()?, is_strict });
        }
        let members = class.bases.iter_mut().flat_map(|base| &mut base.members);
        members.flat_map(|(_, member)| functions_of(member)).try_for_each(|function| {
            if self.module.defined_function(*function).definition.options.is_none() {
                *function = self.compiled(*function, &options, Vec::new())?;
            }
            Ok(())
        })
    }

    /// `namedtuple(typename, field_names, defaults=...)`
    pub fn named_tuple(&mut self, given: &Arguments) -> Known<Value> {
        let refusal = || invalid("`namedtuple` takes a constant name, field names and defaults");
        let name = given.get(0, "typename").and_then(Value::text).ok_or_else(refusal)?;
        let listed = given.get(1, "field_names").ok_or_else(refusal)?;
        let listed = listed.items().unwrap_or(std::slice::from_ref(listed));
        let texts: Vec<&str> =
            listed.iter().map(Value::text).collect::<Option<_>>().ok_or_else(refusal)?;
        let names =
            texts.iter().flat_map(|text| text.split([',', ' '])).filter(|it| !it.is_empty());
        let mut class = Class::new(name, ClassKind::NamedTuple);
        class.bases = built_in_base("typing.NamedTuple").expect("it is a base").1;
        class.fields = names.map(|name| Declared::new(name, Type::Never)).collect();
        let defaults = given.keyword("defaults").and_then(Value::items).unwrap_or_default();
        for (field, default) in class.fields.iter_mut().rev().zip(defaults.iter().rev()) {
            field.default = Some((FieldDefault::Value, default.binding().ok_or_else(refusal)?));
        }
        Ok(Value::Constant(self.module.add_class(class)))
    }
}

fn functions_of(member: &mut Member) -> Vec<&mut HostId> {
    match member {
        Member::Method(id) | Member::StaticMethod(id) | Member::ClassMethod(id) => vec![id],
        Member::Property { get, set } => [get].into_iter().chain(set).collect(),
        Member::Generated | Member::Value => Vec::new(),
    }
}

fn spec(given: Option<&Value>) -> Known<Vec<(Name, Value)>> {
    let pair = |item: &Value| match item.items()? {
        [name, ty] => Some((name.text()?.into(), ty.clone())),
        _ => None,
    };
    let fields = match given.filter(|given| !given.is_none()) {
        Some(Value::Dict(entries)) => Some(entries.to_vec()),
        Some(listed) => listed.items().and_then(|items| items.iter().map(pair).collect()),
        None => Some(Vec::new()),
    };
    fields.ok_or_else(|| invalid("a spec is a dict, or a list of pairs of a name and a type"))
}

fn dataclass(class: &mut Class, given: &Arguments) -> Known<()> {
    const OPTIONS: [&str; 7] = ["init", "repr", "eq", "order", "frozen", "unsafe_hash", "slots"];
    if let Some((name, _)) = given.named.iter().find(|(name, _)| !OPTIONS.contains(&name.as_str()))
    {
        return Err(invalid(format!("a script's dataclass cannot have the option `{name}`")));
    }
    let is_on = |name, default| given.keyword(name).and_then(Value::flag).unwrap_or(default);
    let (has_equality, has_order) = (is_on("eq", true), is_on("order", false));
    (class.kind, class.is_frozen) = (ClassKind::Data, is_on("frozen", false));
    let wanted = [
        ("__init__", is_on("init", true)),
        ("__repr__", is_on("repr", true)),
        ("__eq__", has_equality),
        ("__hash__", is_on("unsafe_hash", false) || (has_equality && class.is_frozen)),
    ];
    let orderings = ["__lt__", "__le__", "__gt__", "__ge__"].map(|name| (name, has_order));
    let own = &mut class.bases[0].members;
    for (name, is_wanted) in wanted.into_iter().chain(orderings) {
        if is_wanted && own.iter().all(|(defined, _)| defined != name) {
            own.push((name.into(), Member::Generated));
        }
    }
    Ok(())
}

/// What `dataclasses.field(...)` gives as a default.
pub fn field_default(given: &Arguments) -> Option<(FieldDefault, Binding)> {
    match &given.named[..] {
        [(name, value)] if name == "default" => Some((FieldDefault::Value, value.binding()?)),
        [(name, value)] if name == "default_factory" => {
            Some((FieldDefault::Factory, value.binding()?))
        }
        _ => None,
    }
}
