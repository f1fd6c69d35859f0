//! Calling an instance of a `scijitclass`: the choice of a method from its table.
//!
//! A method is a candidate if its guard accepts the arguments and its body can be typed for them.
//! Typing widens containers and adds to the program's tables, so a body that may not be chosen is
//! tried in a compilation of its own.

use std::sync::Arc;

use keelback_ir::Value;
use keelback_library::library;
use keelback_syntax::tree::ParamKind;
use keelback_syntax::{Diagnostic, Name};
use keelback_types::{Class, Elements, Home, OpenId, Options, Static, Type};

use super::model::{HostClass, Member};
use crate::arguments::{Arguments, keywords_type};
use crate::compilation::Compilation;
use crate::failure::{Flow, describe_all};
use crate::frame::Frame;

/// How the message starts when several methods accept a call.
pub const AMBIGUOUS_CALL: &str = "more than one method";
/// How many trials may be under way inside each other.
const MOST_NESTED_TRIALS: usize = 32;

/// The types in a call of an instance.
pub struct Call<'a> {
    pub class: &'a Arc<Class>,
    /// Of the positional arguments, then of those that `keywords` names.
    pub types: &'a [Type],
    pub keywords: &'a [Name],
}

pub enum Selection {
    Method(Name),
    /// It says why each method was passed over.
    None(Diagnostic),
}

/// Each entry's method, and why it has been passed over if it has.
type Verdicts = Vec<(Name, Option<String>)>;

impl Frame<'_, '_> {
    /// `None` if the object has no table.
    pub fn call_through_table(
        &mut self,
        object: Value,
        arguments: &Arguments,
    ) -> Flow<Option<Value>> {
        let Some(class) = self.ty(object).user_class().cloned() else { return Ok(None) };
        let types = self.types(&arguments.values);
        let call = Call { class: &class, types: &types, keywords: &arguments.keywords };
        let mut verdicts = self.compilation.guarded(&call).map_err(|it| self.report(it))?;
        if verdicts.is_empty() {
            return Ok(None);
        }
        let mut passing = verdicts.iter_mut().filter(|(_, refusal)| refusal.is_none());
        let name = match (passing.next(), passing.next()) {
            // With nothing to choose from, the call itself is the trial.
            (Some((name, refusal)), None) => {
                let method = self.attribute(object, name)?;
                let outcome = self.call(method, arguments);
                let Err(crate::failure::Stop::Failed(mut failure)) = outcome else {
                    return outcome.map(Some);
                };
                if !failure.diagnostic.message.starts_with(AMBIGUOUS_CALL) {
                    *refusal = Some(failure.diagnostic.message.clone());
                    let Diagnostic { message, notes, .. } = call.refusal(&verdicts);
                    failure.diagnostic.message = message;
                    failure.diagnostic.notes.splice(..0, notes);
                }
                return Err(failure.into());
            }
            _ => match self.compilation.choose(&call, verdicts) {
                Ok(Selection::Method(name)) => name,
                Ok(Selection::None(refusal)) | Err(refusal) => return Err(self.report(refusal)),
            },
        };
        let method = self.attribute(object, &name)?;
        self.call(method, arguments).map(Some)
    }
}

impl Compilation<'_> {
    pub fn select(&mut self, call: &Call) -> Result<Selection, Diagnostic> {
        let verdicts = self.guarded(call)?;
        self.choose(call, verdicts)
    }

    fn guarded(&mut self, call: &Call) -> Result<Verdicts, Diagnostic> {
        let class = self.class(call.class.host().expect("it is a user's class"))?;
        let mut verdicts = Verdicts::new();
        for (name, guard) in class.call_entries() {
            let supplied = self.supplied(&class, &name, call)?;
            let ask = |predicate, subject: super::model::Subject<'_>| {
                self.host.accepts(predicate, subject)
            };
            let accepts = guard.map_or(Ok(true), |guard| guard.accepts(&supplied, &ask))?;
            verdicts.push((name, (!accepts).then(|| "its guard refuses them".into())));
        }
        Ok(verdicts)
    }

    /// The arguments' types in the order of the method's parameters, up to the first that is left out.
    fn supplied(
        &mut self,
        class: &HostClass,
        method: &str,
        call: &Call,
    ) -> Result<Vec<Type>, Diagnostic> {
        let (positional, named) = call.split();
        let mut types: Vec<Type> = positional.iter().map(Type::stored).collect();
        let (id, bound) = match class.member(method).filter(|_| !named.is_empty()) {
            Some(Member::Method(id) | Member::ClassMethod(id)) => (id, 1),
            Some(Member::StaticMethod(id)) => (id, 0),
            _ => return Ok(types),
        };
        let callee = self.callee(&Static::Function(Home::Host(id)).into(), Options::default())?;
        let tree = callee.expect("it is a function").tree;
        let later = tree.params.iter().skip(bound + types.len());
        types.extend(later.filter(|param| param.kind != ParamKind::Rest).map_while(|param| {
            call.keywords
                .iter()
                .position(|keyword| *keyword == param.name)
                .map(|at| named[at].stored())
        }));
        Ok(types)
    }

    fn choose(&mut self, call: &Call, mut verdicts: Verdicts) -> Result<Selection, Diagnostic> {
        let class = self.class(call.class.host().expect("it is a user's class"))?;
        let is_strict = class.calls.as_ref().is_some_and(|table| table.is_strict);
        let mut candidates = Vec::new();
        for (name, refusal) in verdicts.iter_mut().filter(|(_, refusal)| refusal.is_none()) {
            *refusal = self.try_out(call, name);
            if refusal.is_none() && !candidates.contains(name) {
                candidates.push(name.clone());
                if !is_strict {
                    break;
                }
            }
        }
        match &candidates[..] {
            [] => Ok(Selection::None(call.refusal(&verdicts))),
            [only] => Ok(Selection::Method(only.clone())),
            several => {
                let (class, several) = (call.class.short_name(), several.join("`, `"));
                let message =
                    format!("{AMBIGUOUS_CALL} of {class} accepts ({}): `{several}`", call.shown());
                Err(Diagnostic::new(message)
                    .help("narrow the guards, or pass `strict=False` to take the first"))
            }
        }
    }

    /// Why the method cannot be typed for the call, if it cannot.
    fn try_out(&mut self, call: &Call, method: &Name) -> Option<String> {
        let (positional, named) = call.split();
        let params = vec![
            call.class.instance_type(),
            Static::Str(method.as_str().into()).into(),
            reopened(&Type::tuple(positional.iter().cloned())),
            reopened(&keywords_type(call.keywords.to_vec(), named.to_vec())),
        ];
        if let Some(known) = self.known.trials.get(&params) {
            return known.clone();
        }
        if self.nested_trials >= MOST_NESTED_TRIALS {
            return Some("its calls of instances nest without end".into());
        }
        // A method that calls its own instance is taken to type while that is being found out.
        self.known.trials.insert(params.clone(), None);
        let hook = library().export("hooks.call_method").expect("the library has it");
        let hook = Static::Function(Home::Library(hook)).into();
        let refusal = self.apart(|trial| {
            let callee = trial.callee(&hook, Options::default()).ok()??;
            trial.settle(&callee, &params, None).err().map(|failure| failure.diagnostic.message)
        });
        self.known.trials.insert(params, refusal.clone());
        refusal
    }
}

impl Call<'_> {
    fn split(&self) -> (&[Type], &[Type]) {
        self.types.split_at(self.types.len() - self.keywords.len())
    }

    fn shown(&self) -> String {
        let (positional, named) = self.split();
        let named = self.keywords.iter().zip(named.chunks(1));
        let named = named.map(|(keyword, ty)| format!("{keyword}={}", describe_all(ty)));
        positional.chunks(1).map(describe_all).chain(named).collect::<Vec<_>>().join(", ")
    }

    fn refusal(&self, verdicts: &Verdicts) -> Diagnostic {
        let (class, shown) = (self.class.short_name(), self.shown());
        let refusal = Diagnostic::new(format!("{class} has no method accepting ({shown})"));
        verdicts.iter().fold(refusal, |refusal, (name, reason)| {
            refusal.note(format!("not `{name}`: {}", reason.as_deref().unwrap_or_default()))
        })
    }
}

/// The type as another compilation takes it, in which each open container is an argument.
fn reopened(ty: &Type) -> Type {
    match ty.map_inner(&mut reopened) {
        Type::Static(Static::Elements(elements)) if elements.open.is_some() => {
            Elements { open: Some(OpenId::ARGUMENT), types: elements.types.clone() }.into()
        }
        other => other,
    }
}
