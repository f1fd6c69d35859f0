//! Element types that are inferred from later use.
//!
//! Each place that makes a container is *open*: it remembers the join of all that was stored in
//! containers from there. When that grows after a container has been typed, the pass is stale, and
//! the program is typed again. Containers that meet in one variable share a place from then on.

use keelback_ir::Value;
use keelback_syntax::tree::Function;
use keelback_syntax::{Diagnostic, Location, Span};
use keelback_types::{ClassKind, Elements, HostId, OpenId, Static, Type};
use rustc_hash::FxHashMap;

use crate::coerce::Conversion;
use crate::failure::{Blame, Failure, Flow, describe};
use crate::frame::Frame;
use crate::signature::keeps_kinds;

/// How deeply containers may nest, which only one that holds itself reaches.
const MAX_NESTING: usize = 12;

#[derive(Default)]
pub(crate) struct OpenTypes {
    ids: FxHashMap<Place, OpenId>,
    states: Vec<State>,
    pub is_stale: bool,
    pub nests_endlessly: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Place {
    /// The nth container within something that the host passes.
    Argument(Holder, usize),
    /// `context` tells apart the specializations and unrolled copies of the source.
    Source { function: *const Function, span: Span, index: usize, context: Vec<Type> },
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Holder {
    Arguments,
    Global(HostId),
    /// Any dataclass of this type, so that one which is reached twice is typed alike.
    Instance(Type),
}

#[derive(Clone)]
enum State {
    Same(OpenId),
    Own(Known),
}

#[derive(Clone, Default)]
struct Known {
    /// Each with the place that first stored one.
    types: Vec<(Type, Option<Location>)>,
    /// It met a container whose types are declared.
    is_closed: bool,
    is_built: bool,
}

impl OpenTypes {
    pub fn start_pass(&mut self) {
        self.is_stale = false;
        for state in &mut self.states {
            if let State::Own(known) = state {
                known.is_built = false;
            }
        }
    }

    /// What is known so far of the containers made at `place`.
    pub fn at(&mut self, place: Place) -> Elements {
        let next = OpenId(self.states.len() as u32);
        let id = *self.ids.entry(place).or_insert(next);
        if id == next {
            self.states.push(State::Own(Known::default()));
        }
        self.current(id, 0)
    }

    pub fn arguments(&mut self, types: &[Type]) -> Vec<Type> {
        let mut count = 0;
        types.iter().map(|ty| self.argument(&Holder::Arguments, ty, &mut count)).collect()
    }

    pub fn global(&mut self, key: HostId, ty: &Type) -> Type {
        self.argument(&Holder::Global(key), ty, &mut 0)
    }

    /// The type with each container that the host left open given a place.
    fn argument(&mut self, holder: &Holder, ty: &Type, count: &mut usize) -> Type {
        if ty.is_a(ClassKind::Data) {
            let (holder, mut count) = (Holder::Instance(ty.clone()), 0);
            return ty.map_inner(&mut |field| self.argument(&holder, field, &mut count));
        }
        let ty =
            crate::cells::retyped(ty.map_inner(&mut |inner| self.argument(holder, inner, count)));
        match &ty {
            Type::Static(Static::Elements(given))
                if let Some(id) = given.open
                    && id.is_hosts() =>
            {
                *count += 1;
                let which = if id == OpenId::ARGUMENT { *count } else { id.0 as usize };
                let known = self.at(Place::Argument(holder.clone(), which));
                let elements = self.admit(&known, &given.types, None).unwrap_or(known);
                self.note_built(&elements);
                elements.into()
            }
            _ => ty,
        }
    }

    pub fn note_built(&mut self, elements: &Elements) {
        if let Some(id) = elements.open {
            self.is_stale |= self.current(id, 0) != *elements;
            self.known(id).is_built = true;
        }
    }

    /// Widens `elements` to hold `types`, or gives the index at which that cannot be done.
    pub fn admit(
        &mut self,
        elements: &Elements,
        types: &[Type],
        place: Option<&Location>,
    ) -> Result<Elements, usize> {
        let Some(id) = elements.open else {
            let given = types.iter().skip(elements.types.len());
            return Ok(Elements {
                open: None,
                types: elements.types.iter().chain(given).cloned().collect(),
            });
        };
        for (index, ty) in types.iter().enumerate() {
            let held = self.current(id, 0).types.get(index).cloned();
            let joined = self.join(held.as_ref().unwrap_or(&Type::Never), ty).ok_or(index)?;
            let joined = self.refresh(&joined, 0);
            if self.current(id, 0).types.get(index) != Some(&joined) {
                let known = self.known(id);
                known.types.resize(known.types.len().max(index + 1), (Type::Never, None));
                let first = known.types[index].1.take();
                known.types[index] =
                    (joined, first.or(place.filter(|_| *ty != Type::Never).cloned()));
                self.is_stale |= self.known(id).is_built;
            }
        }
        Ok(self.current(id, 0))
    }

    /// [`Type::join`], after making the containers within the two types agree.
    pub fn join(&mut self, first: &Type, second: &Type) -> Option<Type> {
        first.join(second).or_else(|| {
            self.unify(first, second);
            self.refresh(first, 0).join(&self.refresh(second, 0))
        })
    }

    pub fn unify(&mut self, first: &Type, second: &Type) {
        let (ours, theirs): (&[Type], &[Type]) = match (first, second) {
            _ if first == second => return,
            (Type::Union(members), other) | (other, Type::Union(members)) => {
                return members.iter().for_each(|member| self.unify(member, other));
            }
            (Type::Static(Static::Elements(ours)), Type::Static(Static::Elements(theirs))) => {
                return self.merge(ours, theirs);
            }
            (Type::Static(Static::Type(ours)), Type::Static(Static::Type(theirs))) => {
                return self.unify(ours, theirs);
            }
            (Type::Tuple(ours), Type::Tuple(theirs)) if ours.len() == theirs.len() => {
                (ours, theirs)
            }
            (Type::Record(ours), Type::Record(theirs))
            | (Type::Object(ours), Type::Object(theirs))
                if ours.class == theirs.class =>
            {
                (&ours.fields, &theirs.fields)
            }
            _ => return,
        };
        ours.iter().zip(theirs).for_each(|(ours, theirs)| self.unify(ours, theirs));
    }

    fn merge(&mut self, first: &Elements, second: &Elements) {
        let [first, second] =
            [first, second].map(|side| side.open.map_or(side.clone(), |id| self.current(id, 0)));
        let (open, other) = match (first.open, second.open) {
            (None, None) => {
                return first.types.iter().zip(&second.types).for_each(|(a, b)| self.unify(a, b));
            }
            (Some(_), _) => (first, second),
            _ => (second, first),
        };
        let id = open.open.expect("it is the open side");
        if other.open == Some(id) {
            return;
        }
        match other.open {
            Some(other_id) if self.admit(&other, &open.types, None).is_ok() => {
                self.states[id.0 as usize] = State::Same(other_id);
            }
            None if open.types.iter().zip(&other.types).all(|(ours, theirs)| {
                self.unify(ours, theirs);
                *ours == Type::Never || keeps_kinds(&self.refresh(ours, 0), theirs)
            }) =>
            {
                let types = other.types.iter().map(|ty| (ty.clone(), None)).collect();
                *self.known(id) = Known { types, is_closed: true, is_built: false };
            }
            _ => return,
        }
        self.is_stale = true;
    }

    /// The type with what is now known of each container in it.
    fn refresh(&mut self, ty: &Type, depth: usize) -> Type {
        match ty {
            Type::Static(Static::Elements(elements)) if let Some(id) = elements.open => {
                self.current(id, depth + 1).into()
            }
            _ => crate::cells::retyped(ty.map_inner(&mut |inner| self.refresh(inner, depth))),
        }
    }

    fn current(&mut self, id: OpenId, depth: usize) -> Elements {
        self.nests_endlessly |= depth > MAX_NESTING;
        let id = self.root(id);
        let Known { types, is_closed, .. } = self.known(id).clone();
        let types = if self.nests_endlessly { &[] } else { &types[..] };
        let types = types.iter().map(|(ty, _)| self.refresh(ty, depth)).collect();
        Elements { open: (!is_closed).then_some(id), types }
    }

    fn root(&self, mut id: OpenId) -> OpenId {
        while let State::Same(other) = self.states[id.0 as usize] {
            id = other;
        }
        id
    }

    fn known(&mut self, id: OpenId) -> &mut Known {
        let root = self.root(id);
        match &mut self.states[root.0 as usize] {
            State::Own(known) => known,
            State::Same(_) => unreachable!("a root is its own"),
        }
    }
}

impl Frame<'_, '_> {
    /// What is known so far of the containers made by the source being typed.
    pub fn open_elements(&mut self, index: usize) -> Elements {
        let params = self.body.params().iter().map(|&param| self.ty(param));
        let context = params.chain(&self.unrolled_items).map(Type::closed).collect();
        let function = std::sync::Arc::as_ptr(&self.callee.tree);
        self.compilation.open.at(Place::Source { function, span: self.span, index, context })
    }

    /// The element types of a new container that must hold `types`.
    pub fn admit(&mut self, elements: &Elements, types: &[Type]) -> Flow<Elements> {
        let here = if self.in_library() {
            self.compilation.user_call.clone()
        } else {
            Some(self.location(self.span))
        };
        let types: Vec<Type> = types.iter().map(Type::stored).collect();
        let open = &mut self.compilation.open;
        open.admit(elements, &types, here.as_ref()).map_err(|index| {
            let (held, first) =
                open.known(elements.open.expect("only open types fail")).types[index].clone();
            let (held, new) = (describe(&held), describe(&types[index]));
            let mut diagnostic =
                Diagnostic::new(format!("{held} and {new} cannot be stored together"))
                    .help("give the values one type, or keep them apart");
            for (place, ty) in [(here, new), (first, held)] {
                diagnostic = place
                    .into_iter()
                    .fold(diagnostic, |diagnostic, place| diagnostic.label(place, &ty));
            }
            Failure::new(diagnostic, Blame::User).into()
        })
    }

    /// A value as the type that an existing container holds at `index`.
    pub fn fit(&mut self, elements: &Elements, index: usize, value: Value) -> Flow<Value> {
        let value = self.started(value)?;
        let (held, ty) =
            (elements.types.get(index).unwrap_or(&Type::Never), self.ty(value).clone());
        if held.join(&ty).as_ref() == Some(held) {
            return self.convert(value, held, Conversion::Widen);
        }
        if elements.open.is_some() {
            let mut types = vec![Type::Never; index];
            types.push(ty);
            self.admit(elements, &types)?;
            self.compilation.open.is_stale = true;
            return self.unreachable();
        }
        self.compilation.open.unify(held, &ty);
        if keeps_kinds(&ty, held) {
            return self.convert(value, held, Conversion::Narrow);
        }
        let message =
            format!("cannot store {} in a container of {}", describe(&ty), describe(held));
        Err(self.error(message).help("convert the value").amend(|failure| failure.reject()))
    }
}
