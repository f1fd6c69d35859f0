//! `while` and `for`. A loop's body is typed until the types of the variables that it carries settle.

use keelback_ir::{Region, Value, Values};
use keelback_syntax::Span;
use keelback_syntax::tree::{Expr, Stmt};
use keelback_types::typed::Kind;
use keelback_types::{Static, Type};

use crate::coerce::Conversion;
use crate::compilation::MAX_PASSES;
use crate::failure::{Flow, Stop, describe};
use crate::frame::Frame;
use crate::joins::{Edge, Mixing, Shape, carried_types};
use crate::jumps::Loop;
use crate::liveness::Point;
use crate::variables::Slot;

/// A user's loop over a tuple of one type is only unrolled up to this length.
const MAX_UNROLLED: usize = 4;
/// The library's loop over a constant string is only unrolled up to this length.
const MAX_UNROLLED_TEXT: usize = 32;

/// Types one iteration, given its item or its index.
pub(crate) type Iteration<'a, 'c, 'h, T = ()> = &'a dyn Fn(&mut Frame<'c, 'h>, Value) -> Flow<T>;

pub(crate) type Step<'a, 'c, 'h> = &'a dyn Fn(&mut Frame<'c, 'h>) -> Flow<()>;

/// A loop as its statement describes it.
pub(crate) struct Header {
    pub span: Span,
    /// The variables that its body may assign.
    pub assigned: Vec<Slot>,
}

/// A loop body whose types have settled.
pub(crate) struct Settled {
    pub region: Region,
    pub carried: Vec<(Slot, Shape)>,
    pub initial: Values,
}

impl<'c, 'h> Frame<'c, 'h> {
    pub fn while_loop(
        &mut self,
        statement: &Stmt,
        test: &Expr,
        body: &[Stmt],
        otherwise: &[Stmt],
    ) -> Flow<()> {
        let header = self.header(statement);
        self.breakable(&header, otherwise, |frame| {
            frame.repeat_until(&header, &|frame, finish| {
                let test = frame.test(test)?;
                frame.branch_on(
                    &test,
                    Point::Anywhere,
                    |_| Ok(None),
                    |frame| finish(frame).map(|()| None),
                )?;
                frame.statements(body)
            })
        })
    }

    pub fn for_loop(
        &mut self,
        statement: &Stmt,
        target: &Expr,
        iterable: &Expr,
        body: &[Stmt],
        otherwise: &[Stmt],
    ) -> Flow<()> {
        let header = self.header(statement);
        let items = self.read_only(iterable)?;
        self.breakable(&header, otherwise, |frame| {
            frame.span = iterable.span;
            frame.iterate(items, &header, &|frame, item| {
                frame.assign(target, item)?;
                frame.statements(body)
            })
        })
    }

    fn header(&self, statement: &Stmt) -> Header {
        Header { span: statement.span, assigned: self.assigned_by(std::slice::from_ref(statement)) }
    }

    /// Types a loop and then its `else`, in a block that `break` leaves.
    pub fn breakable(
        &mut self,
        header: &Header,
        otherwise: &[Stmt],
        repeat: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let before = self.variables.clone();
        let mut breaks = Vec::new();
        let (region, end) = self.arm(|frame| {
            let exit = frame.region;
            frame.loops.push(Loop { exit, next: exit, breaks: Vec::new(), continues: Vec::new() });
            let exhausted = repeat(frame);
            breaks = frame.loops.pop().expect("it was pushed above").breaks;
            exhausted?;
            frame.statements(otherwise).map(|()| None)
        });
        self.variables = before;
        self.close_block(region, end, breaks, Point::After(header.span)).map(drop)
    }

    /// Runs `each` for every item, as the innermost loop's body.
    pub fn iterate(
        &mut self,
        iterable: Value,
        header: &Header,
        each: Iteration<'_, 'c, 'h>,
    ) -> Flow<()> {
        if let Type::Union(_) = self.ty(iterable) {
            let iterate = |frame: &mut Self, member: &[Value]| {
                frame.unrolling(member[0], |frame| frame.iterate(member[0], header, each))?;
                Ok(frame.constant(Static::None))
            };
            return self.for_members(&[iterable], &iterate).map(drop);
        }
        if crate::generators::is_generator(self.ty(iterable)) {
            return self.consume(iterable, header, each);
        }
        if let Some(iterator) = self.user_iterator(iterable)? {
            return self.iterate(iterator, header, each);
        }
        if let Some(items) = self.items_to_unroll(iterable)? {
            return items.into_iter().try_for_each(|item| self.unrolled(header, item, each));
        }
        let iterable = self.widen_tuple(iterable)?;
        let Some(bounds) = self.try_method(iterable, "__bounds__", &[])? else {
            if let Some(iterator) = self.try_method(iterable, "__iter__", &[])? {
                return self.iterate(iterator, header, each);
            }
            let message = format!("cannot loop over {}", describe(self.ty(iterable)));
            return Err(self.error(message).help("loop over a range, an array or a container"));
        };
        let (start, stop) = (self.field(bounds, 0), self.field(bounds, 1));
        let span = self.span;
        let with_item = |frame: &mut Self, index| {
            let item = frame.at(span, |frame| frame.method(iterable, "__item__", &[index]))?;
            each(frame, item)
        };
        if !matches!(self.ty(start), Type::Tuple(_)) {
            return self.count(header, start, stop, &with_item);
        }
        let bounds: Vec<_> = self.fields(start).into_iter().zip(self.fields(stop)).collect();
        self.nest(header, &bounds, &[], &with_item)
    }

    fn items_to_unroll(&mut self, iterable: Value) -> Flow<Option<Values>> {
        if crate::classes::class_name(self.ty(iterable)) == "builtins.range" {
            return Ok(None);
        }
        if let Some(Static::Str(text)) = self.as_static(iterable)
            && text.len() > if self.in_library() { MAX_UNROLLED_TEXT } else { MAX_UNROLLED }
        {
            return Ok(None);
        }
        let mark = self.body[self.region].insts.len();
        let Some(items) = self.known_items(iterable)? else { return Ok(None) };
        let mut types = items.iter().map(|&item| self.ty(item).widened());
        let is_uniform =
            types.next().is_some_and(|first| !first.is_static() && types.all(|ty| ty == first));
        if self.in_library() || items.len() <= MAX_UNROLLED || !is_uniform {
            return Ok(Some(items));
        }
        self.body[self.region].insts.truncate(mark);
        Ok(None)
    }

    fn widen_tuple(&mut self, value: Value) -> Flow<Value> {
        if self.ty(value).items().is_some() { self.widen(value) } else { Ok(value) }
    }

    fn unrolled(&mut self, header: &Header, item: Value, each: Iteration<'_, 'c, 'h>) -> Flow<()> {
        let before = self.variables.clone();
        let mut continues = Vec::new();
        let (region, end) = self.arm(|frame| {
            let finished;
            (finished, continues) =
                frame.iteration(|frame| frame.unrolling(item, |frame| each(frame, item)));
            finished.map(|()| None)
        });
        self.variables = before;
        self.close_block(region, end, continues, Point::Header(header.span)).map(drop)
    }

    /// Types the copy of some source for one item. What it infers says nothing of other copies.
    pub fn unrolling<T>(&mut self, item: Value, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::take(&mut self.settled);
        self.unrolled_items.push(self.ty(item).widened());
        let result = build(self);
        self.unrolled_items.pop();
        self.settled = outer;
        result
    }

    /// Runs `build` with `continue` aimed at the current region, and gives those edges.
    fn iteration(&mut self, build: impl FnOnce(&mut Self) -> Flow<()>) -> (Flow<()>, Vec<Edge>) {
        let innermost = self.loops.len() - 1;
        let next = std::mem::replace(&mut self.loops[innermost].next, self.region);
        let outer = std::mem::take(&mut self.loops[innermost].continues);
        let finished = build(self);
        self.loops[innermost].next = next;
        (finished, std::mem::replace(&mut self.loops[innermost].continues, outer))
    }

    fn nest(
        &mut self,
        header: &Header,
        bounds: &[(Value, Value)],
        outer: &[Value],
        each: Iteration<'_, 'c, 'h>,
    ) -> Flow<()> {
        let Some((&(start, stop), inner)) = bounds.split_first() else {
            let index = self.tuple(outer);
            return if outer.is_empty() {
                self.unrolled(header, index, each)
            } else {
                each(self, index)
            };
        };
        self.count(header, start, stop, &|frame, index| {
            frame.nest(header, inner, &[outer, &[index]].concat(), each)
        })
    }

    fn count(
        &mut self,
        header: &Header,
        start: Value,
        stop: Value,
        each: Iteration<'_, 'c, 'h>,
    ) -> Flow<()> {
        let start = self.convert(start, &Type::INT, Conversion::Narrow)?;
        let stop = self.convert(stop, &Type::INT, Conversion::Narrow)?;
        let body = |frame: &mut Self| each(frame, frame.body[frame.region].params[0]);
        let Settled { region, carried, initial } = self.settle(header, Some(Type::INT), &body)?;
        let args = [&[start, stop], &initial[..]].concat();
        let results = self.push(Kind::For(region), &args, carried_types(&carried));
        self.receive(&carried, &results);
        Ok(())
    }

    /// Repeats `body` until it calls the function that it is given.
    pub fn repeat_until(
        &mut self,
        header: &Header,
        body: &dyn Fn(&mut Self, Step<'_, 'c, 'h>) -> Flow<()>,
    ) -> Flow<()> {
        let exits = std::cell::RefCell::new(Vec::new());
        let Settled { region, initial, .. } = self.settle(header, None, &|frame| {
            exits.borrow_mut().clear();
            let region = frame.region;
            body(frame, &|frame| {
                exits.borrow_mut().push(frame.edge(region, None));
                Err(Stop::Diverged)
            })
        })?;
        let point = Point::Header(header.span);
        self.join(Kind::Loop(region), &initial, exits.into_inner(), point, Mixing::Join).map(drop)
    }

    pub fn settle(
        &mut self,
        header: &Header,
        index: Option<Type>,
        body: Step<'_, 'c, 'h>,
    ) -> Flow<Settled> {
        let before = self.variables.clone();
        let mut carried: Vec<_> = header
            .assigned
            .iter()
            .map(|&slot| (slot, self.entry_shape(header.span, slot)))
            .collect();
        let (waiting, bindings, failure) =
            (self.waiting(), self.bindings.len(), self.failure.clone());
        for _ in 0..MAX_PASSES {
            let region = self.body.new_region(index.iter().cloned().chain(carried_types(&carried)));
            let params = self.body[region].params.clone();
            self.receive(&carried, &params[usize::from(index.is_some())..]);
            let mut repeats = Vec::new();
            self.within(region, |frame| {
                let finished;
                (finished, repeats) = frame.iteration(body);
                finished.map(|()| repeats.push(frame.edge(region, None)))
            });
            self.variables = before.clone();

            let mut has_changed = false;
            for (slot, shape) in &mut carried {
                if self.locals.is_live(*slot, Point::Header(header.span)) {
                    let wider = widened(self.shape_over(*slot, &repeats, Some(shape.clone())));
                    has_changed |= std::mem::replace(shape, wider) != *shape;
                    self.settled.insert((header.span, *slot), shape.clone());
                }
            }
            if !has_changed {
                for edge in repeats {
                    self.close_edge(edge, Kind::Repeat, &carried, None);
                }
                return Ok(Settled { region, initial: self.send(&carried)?, carried });
            }
            self.take_since(&waiting);
            self.bindings.truncate(bindings);
            self.failure = failure.clone();
        }
        let error = self.error("the types of this loop's variables never settle");
        Err(error.help("give each variable the same type on every iteration"))
    }

    fn entry_shape(&mut self, span: Span, slot: Slot) -> Shape {
        if !self.locals.is_live(slot, Point::Header(span)) {
            return Shape::Unset;
        }
        let shape = widened(self.shape(self.variables.get(slot)));
        match self
            .settled
            .get(&(span, slot))
            .cloned()
            .map(|old| self.join_shapes(shape.clone(), old))
        {
            Some(joined @ Shape::Set { .. }) => joined,
            _ => shape,
        }
    }
}

fn widened(shape: Shape) -> Shape {
    match shape {
        Shape::Set { ty, is_certain, bound_at } => {
            Shape::Set { ty: ty.widened(), is_certain, bound_at }
        }
        other => other,
    }
}
