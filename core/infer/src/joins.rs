//! Branches, and the joining of values and variables where their paths meet.
//!
//! A path that reaches a join leaves its region open and becomes an [`Edge`]. Once all edges are
//! known, each gets the conversions to the joined types, and its exit.

use keelback_ir::{Region, Value, Values};
use keelback_syntax::Span;
use keelback_types::typed::{Kind, Op};
use keelback_types::{Static, Type};

use crate::coerce::Conversion;
use crate::failure::{Flow, Stop};
use crate::frame::Frame;
use crate::liveness::Point;
use crate::variables::{Conflict, Slot, Variable, Variables};

pub(crate) struct Edge {
    /// Still open.
    pub region: Region,
    /// The region whose construct it leaves or repeats.
    pub target: Region,
    pub variables: Variables,
    /// What an expression gives along this path.
    pub value: Option<Value>,
    pub span: Span,
}

/// What is known of a variable over several paths.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Shape {
    Unset,
    Set { ty: Type, is_certain: bool, bound_at: Span },
    Conflict(usize),
}

/// How the values of an expression's paths get one type.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mixing {
    Join,
    /// A union will do, because the paths came from one.
    Union,
    /// A union of exactly their types.
    Exact,
}

impl Frame<'_, '_> {
    /// Runs one of two arms, and joins what they give. A constant condition types only its arm.
    pub fn branch(
        &mut self,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        self.branch_to(Point::Anywhere, Mixing::Join, condition, then, otherwise)
    }

    pub fn branch_to(
        &mut self,
        point: Point,
        mixing: Mixing,
        condition: Value,
        then: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
        otherwise: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
    ) -> Flow<Option<Value>> {
        if let Some(&Static::Bool(holds)) = self.as_static(condition) {
            return if holds { then(self) } else { otherwise(self) };
        }
        let before = self.variables.clone();
        let (first, then_edge) = self.arm(then);
        self.variables = before.clone();
        let (second, otherwise_edge) = self.arm(otherwise);
        self.variables = before;
        let edges = then_edge.into_iter().chain(otherwise_edge).collect();
        self.join(Kind::If(first, second), &[condition], edges, point, mixing)
    }

    /// Types `build` into a new region, giving the edge that falls out of it.
    pub fn arm(
        &mut self,
        build: impl FnOnce(&mut Self) -> Flow<Option<Value>>,
    ) -> (Region, Option<Edge>) {
        let region = self.body.new_region([]);
        let edge = self.within(region, |frame| build(frame).map(|value| frame.edge(region, value)));
        let insts = &self.body[region].insts;
        self.body[region].cold |= insts.last().is_some_and(|last| {
            matches!(last.kind, Kind::Fail)
                || matches!(insts[..], [.., ref call, _] if matches!(call.kind, Kind::Call(_)))
                    && matches!(last.kind, Kind::Unreachable)
        });
        (region, edge)
    }

    /// The path being typed, as an edge to `target`.
    pub fn edge(&self, target: Region, value: Option<Value>) -> Edge {
        Edge {
            region: self.region,
            target,
            variables: self.variables.clone(),
            value,
            span: self.span,
        }
    }

    /// Ends a block whose `region` was typed from the current variables. `edges` leave it early.
    pub fn close_block(
        &mut self,
        region: Region,
        end: Option<Edge>,
        mut edges: Vec<Edge>,
        point: Point,
    ) -> Flow<Option<Value>> {
        match end {
            Some(end) if edges.is_empty() => {
                let mut insts = std::mem::take(&mut self.body[region].insts);
                self.body[self.region].insts.append(&mut insts);
                self.variables = end.variables;
                Ok(end.value)
            }
            _ => {
                edges.extend(end);
                self.join(Kind::Block(region), &[], edges, point, Mixing::Join)
            }
        }
    }

    /// Adds a construct whose regions were typed from the current variables, and which `edges` leave.
    pub fn join(
        &mut self,
        construct: Kind,
        args: &[Value],
        edges: Vec<Edge>,
        point: Point,
        mixing: Mixing,
    ) -> Flow<Option<Value>> {
        if edges.is_empty() {
            self.push(construct, args, []);
            return self.unreachable();
        }
        let mut slots: Vec<Slot> =
            edges.iter().flat_map(|edge| self.variables.differences(&edge.variables)).collect();
        slots.sort_unstable();
        slots.dedup();
        let mut carried = Vec::new();
        for slot in slots {
            let shape = match self.locals.is_live(slot, point) {
                true => self.shape_over(slot, &edges, None),
                false => Shape::Unset,
            };
            carried.push((slot, shape));
        }
        let value_type = self.value_type(&edges, mixing)?;
        for edge in edges {
            self.close_edge(edge, Kind::Exit, &carried, value_type.as_ref());
        }
        let types = carried_types(&carried).into_iter().chain(value_type.clone());
        let results = self.push(construct, args, types);
        self.receive(&carried, &results);
        Ok(value_type.map(|_| results[results.len() - 1]))
    }

    fn value_type(&mut self, edges: &[Edge], mixing: Mixing) -> Flow<Option<Type>> {
        let values: Values = edges.iter().filter_map(|edge| edge.value).collect();
        let types = self.types(&values);
        Ok(Some(match mixing {
            _ if types.is_empty() => return Ok(None),
            Mixing::Union => self.result_type(&types),
            Mixing::Exact => one_of_each(types.into_iter()),
            Mixing::Join => {
                edges.iter().zip(types).try_fold(Type::Never, |joined, (edge, ty)| {
                    self.compilation.open.join(&joined, &ty).ok_or_else(|| {
                        let conflict = Conflict([(edges[0].span, joined), (edge.span, ty)]);
                        self.conflict("this expression", &conflict).help("give both sides one type")
                    })
                })?
            }
        }))
    }

    /// The join of all that a function returns. If there is none, each type is kept as it is in a
    /// union, so that the caller gets exactly what was returned.
    pub fn result_type(&mut self, types: &[Type]) -> Type {
        let joined = types
            .iter()
            .try_fold(Type::Never, |joined, ty| self.compilation.open.join(&joined, ty));
        joined
            .unwrap_or_else(|| one_of_each(types.iter().flat_map(Type::members).map(Type::widened)))
    }

    pub fn shape(&self, variable: Variable) -> Shape {
        match variable {
            Variable::Unset => Shape::Unset,
            Variable::Conflict(index) => Shape::Conflict(index),
            Variable::Set { value, is_set, bound_at } => {
                Shape::Set { ty: self.ty(value).clone(), is_certain: is_set.is_none(), bound_at }
            }
        }
    }

    /// The shape that covers `known` and the variable on each edge.
    pub fn shape_over(&mut self, slot: Slot, edges: &[Edge], known: Option<Shape>) -> Shape {
        let joined = edges.iter().fold(known, |joined, edge| {
            let shape = self.shape(edge.variables.get(slot));
            Some(match joined {
                Some(joined) => self.join_shapes(joined, shape),
                None => shape,
            })
        });
        joined.unwrap_or(Shape::Unset)
    }

    pub fn join_shapes(&mut self, first: Shape, second: Shape) -> Shape {
        use Shape::{Set, Unset};
        match (first, second) {
            (conflict @ Shape::Conflict(_), _) | (_, conflict @ Shape::Conflict(_)) => conflict,
            (Unset, Unset) => Unset,
            (Set { ty, bound_at, .. }, Unset) | (Unset, Set { ty, bound_at, .. }) => {
                Set { ty, is_certain: false, bound_at }
            }
            (
                Set { ty, is_certain, bound_at },
                Set { ty: other, is_certain: too, bound_at: at },
            ) => match self.compilation.open.join(&ty, &other) {
                Some(ty) => Set { ty, is_certain: is_certain && too, bound_at },
                None => {
                    self.conflicts.push(Conflict([(bound_at, ty), (at, other)]));
                    Shape::Conflict(self.conflicts.len() - 1)
                }
            },
        }
    }

    /// Ends an edge's region with a jump that passes its variables, then its value.
    pub fn close_edge(
        &mut self,
        edge: Edge,
        jump: fn(Region) -> Kind,
        carried: &[(Slot, Shape)],
        value_type: Option<&Type>,
    ) {
        let outer = std::mem::replace(&mut self.variables, edge.variables);
        self.within(edge.region, |frame| {
            frame.span = edge.span;
            let mut args = frame.send(carried)?;
            if let (Some(value), Some(ty)) = (edge.value, value_type) {
                args.push(frame.convert(value, ty, Conversion::Widen)?);
            }
            frame.push(jump(edge.target), &args, []);
            Ok(())
        });
        self.variables = outer;
    }

    /// The current variables, as values of [`carried_types`].
    pub fn send(&mut self, carried: &[(Slot, Shape)]) -> Flow<Values> {
        let mut args = Values::new();
        for (slot, shape) in carried {
            let Shape::Set { ty, is_certain, .. } = shape else { continue };
            let (value, is_set) = match self.variables.get(*slot) {
                Variable::Set { value, is_set, bound_at } => {
                    let convert = |frame: &mut Self| frame.convert(value, ty, Conversion::Widen);
                    (self.at(bound_at, convert)?, is_set.ok_or(true))
                }
                _ => (self.placeholder(ty), Err(false)),
            };
            args.push(value);
            if !is_certain {
                args.push(
                    is_set.unwrap_or_else(|known| self.constant_words(Type::BOOL, &[known.into()])),
                );
            }
        }
        Ok(args)
    }

    /// Sets the variables from values of [`carried_types`].
    pub fn receive(&mut self, carried: &[(Slot, Shape)], values: &[Value]) {
        let mut values = values.iter().copied();
        for (slot, shape) in carried {
            let variable = match *shape {
                Shape::Unset => Variable::Unset,
                Shape::Conflict(index) => Variable::Conflict(index),
                Shape::Set { is_certain, bound_at, .. } => {
                    let value = values.next().expect("each set variable is carried");
                    Variable::Set {
                        value,
                        is_set: if is_certain { None } else { values.next() },
                        bound_at,
                    }
                }
            };
            self.variables.set(*slot, variable);
        }
    }

    /// Applies `operation` to whichever member each union among `operands` holds. A combination
    /// that does not type raises `TypeError`, as long as another one does type.
    pub fn for_members(
        &mut self,
        operands: &[Value],
        operation: &dyn Fn(&mut Self, &[Value]) -> Flow<Value>,
    ) -> Flow<Value> {
        if !operands.iter().any(|&operand| matches!(self.ty(operand), Type::Union(_))) {
            return operation(self, operands);
        }
        let (refusal, any_typed) = (std::cell::Cell::new(None), std::cell::Cell::new(false));
        let result = self.split(operands, 0, &|frame, members| {
            let outcome = operation(frame, members);
            let Err(Stop::Failed(failure)) = outcome else {
                any_typed.set(true);
                return outcome;
            };
            let message = failure.diagnostic.message.clone();
            let class = match failure.lacks_attribute {
                true => "builtins.AttributeError",
                false => "builtins.TypeError",
            };
            refusal.set(Some(failure));
            frame.raise_builtin(class, &message)
        });
        match refusal.take() {
            Some(failure) if !any_typed.get() || failure.needs_constant => {
                Err(Stop::Failed(failure))
            }
            _ => result,
        }
    }

    /// Branches on the first union among `operands`, whose earlier members are ruled out.
    pub fn split(
        &mut self,
        operands: &[Value],
        member: usize,
        operation: &dyn Fn(&mut Self, &[Value]) -> Flow<Value>,
    ) -> Flow<Value> {
        let is_union = |&operand: &Value| matches!(self.ty(operand), Type::Union(_));
        let Some(position) = operands.iter().position(is_union) else {
            return operation(self, operands);
        };
        let union = operands[position];
        let take = |frame: &mut Self| {
            let mut narrowed = Values::from_slice(operands);
            narrowed[position] = frame.project(union, member);
            frame.split(&narrowed, 0, operation)
        };
        if member + 1 == self.ty(union).members().len() {
            return take(self);
        }
        let holds = self.value(Op::Holds(member as u32), &[union], Type::BOOL);
        let rest = |frame: &mut Self| frame.split(operands, member + 1, operation).map(Some);
        let result = self.branch_to(
            Point::Anywhere,
            Mixing::Union,
            holds,
            |frame| take(frame).map(Some),
            rest,
        )?;
        Ok(result.expect("both arms give a value"))
    }

    pub fn project(&mut self, union: Value, member: usize) -> Value {
        let ty = self.ty(union).members()[member].clone();
        self.value(Op::Project(member as u32), &[union], ty)
    }
}

/// The value of each set variable, followed by a bool if it may be unset.
pub(crate) fn carried_types(carried: &[(Slot, Shape)]) -> Vec<Type> {
    let mut types = Vec::new();
    for (_, shape) in carried {
        if let Shape::Set { ty, is_certain, .. } = shape {
            types.push(ty.clone());
            types.extend((!is_certain).then_some(Type::BOOL));
        }
    }
    types
}

fn one_of_each(types: impl Iterator<Item = Type>) -> Type {
    let mut distinct = Vec::new();
    for ty in types {
        if !distinct.contains(&ty) {
            distinct.push(ty);
        }
    }
    Type::one_of(distinct)
}
