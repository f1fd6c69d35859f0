//! Keelback's decorators, and their options.

use std::rc::Rc;

use keelback_compiler::{HostFunction, Signature};
use keelback_syntax::Name;
use keelback_types::{Dialect, FastMath, Home, HostId, Inlining, Options, Static};

use crate::evaluate::{Arguments, Known, Unknown, Value, invalid};
use crate::host::Object;
use crate::top_level::Reader;
use crate::types;

/// Besides the [`DECORATORS`], what is used while a script is read, rather than when it runs.
const HELPERS: &[&str] = &["collections.namedtuple", "dataclasses.field", "enum.auto"];

pub const DECORATORS: &[&str] = &[
    "abc.abstractmethod",
    "dataclasses.dataclass",
    "keelback.experimental.jitclass",
    "keelback.guvectorize",
    "keelback.jit",
    "keelback.jitclass",
    "keelback.njit",
    "keelback.scijitclass.scijitclass",
    "keelback.vectorize",
];

/// The rest of `scijitclass`.
pub const GUARDS: &[&str] = &[
    "Any",
    "Array",
    "ArrayOf",
    "Boolean",
    "Complex",
    "Float",
    "Instance",
    "Integer",
    "Opt",
    "Optional",
    "Scalar",
    "String",
    "Tuple",
    "all_scalar",
    "arity",
    "first_array",
    "is_array",
    "is_scalar",
    "sig",
];

/// Options that say how to run a function from Python, and so mean nothing in a script.
const IGNORED: &[&str] =
    &["backend", "cache", "debug", "forceobj", "freeze_globals", "nogil", "nopython", "target"];

pub fn is_known(path: &str) -> bool {
    let guard = path.strip_prefix("keelback.scijitclass.");
    DECORATORS.contains(&path)
        || HELPERS.contains(&path)
        || guard.is_some_and(|it| GUARDS.contains(&it))
}

impl Reader {
    pub fn call_known(&mut self, path: &Name, mut arguments: Arguments) -> Known<Value> {
        match arguments.positional.first() {
            _ if path == "collections.namedtuple" => self.named_tuple(&arguments),
            Some(Value::Constant(Static::Function(_) | Static::Class(_)))
                if DECORATORS.contains(&path.as_str()) =>
            {
                let subject = arguments.positional.remove(0);
                self.decorate(path, &arguments, &subject)
            }
            _ => Ok(Value::Call(path.clone(), Rc::new(arguments))),
        }
    }

    /// What `path(given)` makes of `subject`.
    pub fn decorate(&mut self, path: &str, given: &Arguments, subject: &Value) -> Known<Value> {
        match path {
            "abc.abstractmethod" => return Ok(subject.clone()),
            _ if !DECORATORS.contains(&path) => return Err(Unknown::Dynamic),
            _ if path.ends_with("class") => return self.decorate_class(path, given, subject),
            _ => {}
        }
        let &Value::Constant(Static::Function(Home::Host(id))) = subject else {
            return Err(invalid(format!("`{path}` takes a function that the script defines")));
        };
        match path {
            "keelback.vectorize" => self.vectorized(id, given),
            "keelback.guvectorize" => self.generalized(id, given),
            _ => {
                let signatures = self.signatures(given.positional.first())?;
                self.compiled(id, &given.named, signatures).map(Value::function)
            }
        }
    }

    /// A copy of a function, with these options.
    pub fn compiled(
        &mut self,
        id: HostId,
        options: &[(Name, Value)],
        signatures: Vec<Signature>,
    ) -> Known<HostId> {
        let mut function = self.module.defined_function(id).clone();
        let tree = &function.definition.tree;
        if signatures.iter().any(|signature| signature.params.len() != tree.params.len()) {
            let (name, count) = (&tree.name, tree.params.len());
            return Err(invalid(format!("a signature of `{name}` must have {count} parameters")));
        }
        function.definition.signatures = signatures;
        function.definition.options = Some(Options::default());
        for (name, value) in options.iter().filter(|(_, value)| !value.is_none()) {
            self.set_option(&mut function.definition, name, value)?;
        }
        Ok(self.module.add(Object::Function(function)))
    }

    /// One signature, or a list of them.
    pub fn signatures(&mut self, given: Option<&Value>) -> Known<Vec<Signature>> {
        let all = match given.filter(|given| !given.is_none()) {
            Some(Value::List(all)) => all,
            Some(one) => std::slice::from_ref(one),
            None => &[],
        };
        let expected = || invalid("expected a function, or a signature such as \"float64(int64)\"");
        all.iter().map(|one| types::signature(&self.unquoted(one)?).ok_or_else(expected)).collect()
    }

    fn set_option(&mut self, function: &mut HostFunction, name: &str, value: &Value) -> Known<()> {
        let refuse = |expected: &str| invalid(format!("`{name}` must be {expected}"));
        let flag = || value.flag().ok_or_else(|| refuse("True or False"));
        let is_second = |first: &str, second: &str| match value.text() {
            Some(text) if text == first || text == second => Ok::<_, Unknown>(text == second),
            _ => Err(refuse(&format!("'{first}' or '{second}'"))),
        };
        let options = function.options.get_or_insert_default();
        match name {
            "boundscheck" => options.check_bounds = flag()?,
            "parallel" => options.parallel = flag()?,
            "overflow" => options.check_overflow = !is_second("raise", "wrap")?,
            "error_model" => options.check_division = !is_second("python", "numpy")?,
            "dialect" if is_second("python", "numba")? => options.dialect = Dialect::Numba,
            "dialect" => options.dialect = Dialect::Python,
            "fastmath" => {
                let flags: Vec<&str> = match value.items() {
                    Some(flags) => flags.iter().filter_map(Value::text).collect(),
                    None => Vec::from_iter(flag()?.then_some("fast")),
                };
                options.fastmath = FastMath::allowing(&flags);
            }
            "inline" => {
                function.inlining = match (value.text(), value.flag()) {
                    (Some("auto"), _) => Inlining::Auto,
                    (Some("always"), _) | (_, Some(true)) => Inlining::Always,
                    (Some("never"), _) | (_, Some(false)) => Inlining::Never,
                    _ => return Err(refuse("'auto', 'always' or 'never'")),
                }
            }
            "locals" => {
                let expected = || refuse("a dict of variables' names and types");
                let Value::Dict(entries) = value else { return Err(expected()) };
                for (variable, ty) in entries.iter() {
                    let ty = types::declared(&self.unquoted(ty)?).ok_or_else(expected)?;
                    function.locals.push((variable.clone(), ty));
                }
            }
            _ if IGNORED.contains(&name) => {}
            _ => return Err(invalid(format!("unknown option `{name}`"))),
        }
        Ok(())
    }
}
