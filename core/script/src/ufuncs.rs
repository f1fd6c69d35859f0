//! `vectorize` and `guvectorize`, which give constant records of the library's.

use keelback_compiler::{Binding, Signature, library};
use keelback_types::{HostId, Number, Static, Type};

use crate::evaluate::{Arguments, Known, Value, invalid};
use crate::top_level::Reader;

/// The names, or the fixed lengths, of an operand's core axes.
type Axes = Vec<Static>;

impl Reader {
    pub fn vectorized(&mut self, function: HostId, given: &Arguments) -> Known<Value> {
        let count = self.module.defined_function(function).definition.tree.params.len();
        let signatures = self.signatures(given.positional.first())?;
        let one_loop = |signature: &Signature| {
            let result = signature.result.as_ref().map_or(Some(Type::NONE), dtype)?;
            let inputs: Vec<Type> = signature.params.iter().map(dtype).collect::<Option<_>>()?;
            (inputs.len() == count).then(|| Type::tuple(inputs.into_iter().chain([result])))
        };
        let loops: Vec<Type> =
            signatures.iter().map(one_loop).collect::<Option<_>>().ok_or_else(|| {
                invalid(format!("each signature must have {count} number types, and give a number"))
            })?;
        let identity = given.keyword("identity").filter(|identity| !identity.is_none());
        let number = identity.filter(|identity| identity.text() != Some("reorderable"));
        let Some(Binding::Constant(first, words)) =
            number.map_or(Some(Binding::of(Type::NONE)), Value::binding)
        else {
            return Err(invalid("`identity` must be a number, None or 'reorderable'"));
        };
        let [name, kernel] = self.kernel(function, given, "__main__.")?;
        let is_reorderable = Static::Bool(identity.is_some()).into();
        let fields = [name, kernel, int(count), Type::tuple(loops), first, is_reorderable];
        Ok(Value::Record(Binding::Constant(record("keelback.Vectorized", fields), words)))
    }

    pub fn generalized(&mut self, function: HostId, given: &Arguments) -> Known<Value> {
        let layout = given.positional.split_last().and_then(|(last, _)| layout(last.text()?));
        let [inputs, outputs] = layout.ok_or_else(|| {
            invalid("`guvectorize` takes any signatures, and then a layout such as \"(n)->(n)\"")
        })?;
        let (nin, axes) = (inputs.len(), [inputs, outputs].concat());
        let tree = self.module.defined_function(function).definition.tree.clone();
        let listed = given.keyword("writable_args").and_then(Value::items).unwrap_or_default();
        let is_listed = |index: usize| {
            let name = tree.params.get(index).map(|param| param.name.as_str());
            listed
                .iter()
                .any(|it| it.count() == Some(index) || (name.is_some() && it.text() == name))
        };
        let writable: Vec<bool> = (0..axes.len()).map(|k| k >= nin || is_listed(k)).collect();

        let signatures = self.signatures(given.positional.iter().rev().nth(1))?;
        let usual: Vec<usize> =
            axes.iter().zip(&writable).map(|(own, &w)| own.len().max(w.into())).collect();
        let ranks_of =
            |signature: &Signature| signature.params.iter().map(rank).collect::<Vec<_>>();
        let ranks = signatures.first().map_or(usual.clone(), ranks_of);
        let fits = ranks.len() == usual.len()
            && ranks
                .iter()
                .zip(&usual)
                .all(|(&rank, &usual)| rank == usual || rank == usual.max(1))
            && signatures.iter().all(|signature| ranks_of(signature) == ranks);
        let one_loop = |signature: &Signature| {
            signature.params.iter().map(element).collect::<Option<Vec<_>>>().map(Type::tuple)
        };
        let loops = signatures.iter().map(one_loop).collect::<Option<Vec<_>>>().filter(|_| fits);
        let loops = loops.ok_or_else(|| invalid("the signatures do not fit the layout"))?;

        let [name, kernel] = self.kernel(function, given, "")?;
        let fields = [
            name,
            kernel,
            int(nin),
            Type::tuple(loops),
            Type::tuple(axes.into_iter().map(|own| Type::tuple(own.into_iter().map(Type::from)))),
            Type::tuple(ranks.into_iter().map(int)),
            Type::tuple(writable.into_iter().map(|flag| Static::Bool(flag).into())),
        ];
        Ok(Value::Record(Binding::of(record("keelback.Generalized", fields))))
    }

    /// The ufunc's name, and its function with its options.
    fn kernel(&mut self, function: HostId, given: &Arguments, module: &str) -> Known<[Type; 2]> {
        let mut options =
            vec![("error_model".into(), Value::Constant(Static::Str("numpy".into())))];
        let is_own = |name: &str| matches!(name, "identity" | "writable_args");
        options.extend(given.named.iter().filter(|(name, _)| !is_own(name)).cloned());
        let kernel = self.compiled(function, &options, Vec::new())?;
        let name = &self.module.defined_function(kernel).definition.tree.name;
        let function = Static::Function(keelback_types::Home::Host(kernel));
        Ok([Static::Str(format!("{module}{name}").into()).into(), function.into()])
    }
}

fn record(class: &str, fields: impl IntoIterator<Item = Type>) -> Type {
    Type::Record(library().instance(class, fields).expect("the library has it").into())
}

fn int(value: usize) -> Type {
    Static::Int(value as i128).into()
}

fn dtype(ty: &Type) -> Option<Type> {
    Some(Static::DType(Type::from(Number::numpy(ty.as_number()?.dtype)).into()).into())
}

fn element(ty: &Type) -> Option<Type> {
    dtype(if let Type::Array(array) = ty { &array.element } else { ty })
}

fn rank(ty: &Type) -> usize {
    if let Type::Array(array) = ty { array.rank.into() } else { 0 }
}

/// The inputs' axes and the outputs', from a text such as `(m,n),(n)->(m)`.
fn layout(text: &str) -> Option<[Vec<Axes>; 2]> {
    let axis = |name: &str| match name.parse() {
        Ok(length) => Some(Static::Int(length)),
        _ if name.contains(['(', ')']) => None,
        _ => Some(Static::Str(name.into())),
    };
    let operand = |names: &str| names.split_terminator(',').map(axis).collect::<Option<Axes>>();
    let side = |side: &str| match side {
        "" => Some(Vec::new()),
        _ => side.strip_prefix('(')?.strip_suffix(')')?.split("),(").map(operand).collect(),
    };
    let text: String = text.split_whitespace().collect();
    let (inputs, outputs) = text.split_once("->")?;
    Some([side(inputs)?, side(outputs)?])
}
