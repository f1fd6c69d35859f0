//! Generators.
//!
//! Calling a generator function only records its arguments. If that *pending* generator goes
//! straight into a loop, its body is [spliced](splice) around the loop's. Anywhere that it could be
//! used twice it is *started*, which gives a [state machine](machine).

mod entry;
pub(crate) mod machine;
mod splice;

use std::sync::Arc;

use keelback_ir::low::{Arithmetic, Unary};
use keelback_ir::{Region, Value, Values};
use keelback_syntax::tree::Expr;
use keelback_types::typed::{Body, Kind, Op};
use keelback_types::{Class, ClassKind, Options, Origin, Static, Type};
use rustc_hash::FxHashSet;

use crate::compilation::Instance;
use crate::failure::Flow;
use crate::frame::Frame;
use crate::joins::carried_types;
use crate::loops::{Header, Iteration, Settled};

const PENDING: &str = "keelback.pending";
const STARTED: &str = "builtins.generator";

pub(crate) fn is_generator(ty: &Type) -> bool {
    matches!(ty, Type::Record(record) if matches!(record.class.origin, Origin::Generator(_)))
}

fn is_pending(ty: &Type) -> bool {
    matches!(ty, Type::Record(record) if record.class.name == PENDING)
}

fn class(name: &str, options: Options) -> Arc<Class> {
    Arc::new(Class {
        origin: Origin::Generator(options),
        ..(*Class::builtin(name, ClassKind::Record)).clone()
    })
}

impl<'c, 'h> Frame<'c, 'h> {
    /// A record of the arguments, then the function.
    pub fn pending(&mut self, function: Value, arguments: &[Value]) -> Value {
        let fields = [arguments, &[function]].concat();
        self.pack(Type::record(class(PENDING, self.callee.options), self.types(&fields)), &fields)
    }

    /// The value, given the state that it needs if it is an iterator: the library's are otherwise
    /// plain records, which each loop would start afresh.
    pub fn started(&mut self, value: Value) -> Flow<Value> {
        match self.ty(value) {
            ty if is_pending(ty) => self.start(value),
            Type::Record(_) if self.member(value, "__once__").is_some() => {
                self.call_export("builtins.iter", &[value])
            }
            _ => Ok(value),
        }
    }

    /// A started generator: a record of the pending one's type, and the state.
    pub fn start(&mut self, generator: Value) -> Flow<Value> {
        if !is_pending(self.ty(generator)) {
            return Ok(generator);
        }
        let (instance, options) = self.generator_instance(&self.ty(generator).clone())?;
        self.note_lasting(&self.ty(generator).clone());
        let start = self.compilation.machine(&instance).start;
        let arguments = self.generator_arguments(generator);
        let state = self.push(Kind::Call(start), &arguments, [machine::opaque_state()])[0];
        let fields = [self.constant_type(self.ty(generator).clone()), state];
        Ok(self.pack(Type::record(class(STARTED, options), self.types(&fields)), &fields))
    }

    /// A tuple of whether a started generator had another item, and the item or a placeholder.
    pub fn resume(&mut self, generator: Value) -> Flow<Value> {
        let (instance, _) = self.generator_instance(&self.ty(generator).clone())?;
        let resume = self.compilation.machine(&instance).resume;
        let state = self.field(generator, 1);
        Ok(self.push(Kind::Call(resume), &[state], [Type::tuple([Type::BOOL, instance.result])])[0])
    }

    /// The generator function's instance, whose result is the type of its items.
    pub fn generator_instance(&mut self, generator: &Type) -> Flow<(Instance, Options)> {
        let Type::Record(record) = generator else { unreachable!("generators are records") };
        match (&record.fields[..], &record.class.origin) {
            ([params @ .., function], &Origin::Generator(options)) if is_pending(generator) => {
                let callee = self
                    .compilation
                    .callee(function, options)
                    .map_err(|refusal| self.report(refusal))?;
                Ok((
                    self.instance(&callee.expect("it was called"), params.to_vec(), None, &[])?,
                    options,
                ))
            }
            ([Type::Static(Static::Type(pending)), _], _) => self.generator_instance(pending),
            _ => unreachable!("a generator is pending or started"),
        }
    }

    fn generator_arguments(&mut self, pending: Value) -> Values {
        let mut arguments = self.fields(pending);
        if arguments.last().is_some_and(|&function| !matches!(self.ty(function), Type::Record(_))) {
            arguments.pop();
        }
        arguments
    }

    /// `yield value`. Its region stays open until the type of all items is known.
    pub fn yield_value(&mut self, value: Value) -> Flow<Value> {
        let region = self.body.new_region([]);
        let edge = crate::joins::Edge { region, ..self.edge(region, Some(value)) };
        self.yields.push(edge);
        self.push(Kind::Block(region), &[], []);
        Ok(self.constant(Static::None))
    }

    pub fn yield_from(&mut self, iterable: &Expr) -> Flow<()> {
        let header = Header { span: self.span, assigned: Vec::new() };
        let items = self.read_only(iterable)?;
        self.breakable(&header, &[], |frame| {
            frame.iterate(items, &header, &|frame, item| frame.yield_value(item).map(drop))
        })
    }

    /// Runs `each` for every item of a generator, as the innermost loop's body.
    pub fn consume(
        &mut self,
        generator: Value,
        header: &Header,
        each: Iteration<'_, 'c, 'h>,
    ) -> Flow<()> {
        let (instance, _) = self.generator_instance(&self.ty(generator).clone())?;
        let waiting = self.waiting();
        let Settled { region, carried, initial } =
            self.settle(header, Some(instance.result.clone()), &|frame| {
                let item = frame.body[frame.region].params[0];
                if *frame.ty(item) == Type::Never { frame.unreachable() } else { each(frame, item) }
            })?;
        self.body.walk_mut(region, &mut |inst| {
            if inst.kind == Kind::Repeat(region) {
                inst.kind = Kind::Exit(region);
            }
        });
        let consumer = Consumer {
            region,
            types: carried_types(&carried),
            can_be_copied: waiting == self.waiting(),
        };
        let results = match is_pending(self.ty(generator)) && self.can_splice(&instance, &consumer)
        {
            true => {
                let arguments = self.generator_arguments(generator);
                self.splice(&instance, &arguments, &consumer, &initial)
            }
            false => self.drive(generator, &consumer, &initial)?,
        };
        self.receive(&carried, &results);
        Ok(())
    }

    fn drive(&mut self, generator: Value, consumer: &Consumer, initial: &[Value]) -> Flow<Values> {
        let generator = self.start(generator)?;
        let region = self.body.new_region(consumer.types.iter().cloned());
        let carried = self.body[region].params.clone();
        self.within(region, |frame| {
            let step = frame.resume(generator)?;
            let (has_item, item) = (frame.field(step, 0), frame.field(step, 1));
            let is_done = frame.arithmetic(Arithmetic::Unary(Unary::Not), &[has_item], Type::BOOL);
            let mut builder = frame.builder();
            builder.if_rare(is_done, |done| drop(done.push(Kind::Exit(region), &carried, [])));
            let next = consumer.run(&mut builder, consumer.region, item, &carried);
            builder.push(Kind::Repeat(region), &next, []);
            Ok(())
        });
        Ok(self.push(Kind::Loop(region), initial, consumer.types.clone()))
    }
}

/// A loop's body. Its parameters are an item and the carried values, and it exits with their next.
struct Consumer {
    region: Region,
    types: Vec<Type>,
    /// False while a `break`, `return` or `yield` in it is waiting for its join.
    can_be_copied: bool,
}

impl Consumer {
    /// Places `region`, which is the body or a copy of it.
    fn run(
        &self,
        builder: &mut keelback_types::typed::Builder<'_>,
        region: Region,
        item: Value,
        carried: &[Value],
    ) -> Values {
        let binding = builder.body.new_region([]);
        builder.at(binding).finish(&[&[item], carried].concat());
        builder.push(Kind::Block(binding), &[], []);
        let params = std::mem::take(&mut builder.body[region].params);
        builder.body[builder.region].insts.last_mut().expect("it was just pushed").results = params;
        builder.push(Kind::Block(region), &[], self.types.iter().cloned())
    }
}

/// The regions of each construct under `region` that holds a `yield`, and whether there is any.
fn find_yielding(body: &Body, region: Region, found: &mut FxHashSet<Region>) -> bool {
    let mut any = false;
    for inst in &body[region].insts {
        let holds = inst
            .kind
            .regions()
            .fold(false, |holds, inner| find_yielding(body, inner, found) | holds);
        if holds {
            found.extend(inst.kind.regions());
        }
        any |= holds || inst.kind == Kind::Op(Op::Yield);
    }
    any
}
