//! The state of typing one function, and the plain ways to add to its body.

use std::rc::Rc;

use keelback_ir::low::{Arithmetic, Word};
use keelback_ir::{Region, Site, Value, Values};
use keelback_syntax::{Diagnostic, Location, Name, Span};
use keelback_types::typed::{Body, Builder, Kind, Op, SiteData};
use keelback_types::{Home, Static, Type};
use rustc_hash::FxHashMap;

use crate::coerce::Conversion;
use crate::compilation::{Callee, Compilation};
use crate::failure::{Blame, Failure, Flow, Stop};
use crate::joins::{Edge, Shape};
use crate::jumps::{Jump, Labelled, Loop};
use crate::liveness::Locals;
use crate::variables::{Conflict, Slot, Variables};

pub(crate) struct Frame<'c, 'h> {
    pub compilation: &'c mut Compilation<'h>,
    pub callee: &'c Callee,
    /// While a library function's default is typed: its home, and the call that needs it.
    pub foreign: Option<(Home, Span)>,
    pub locals: Rc<Locals>,
    pub body: Body,
    /// Where instructions go.
    pub region: Region,
    /// The source being typed.
    pub span: Span,
    last_site: Option<(Span, Site)>,

    pub variables: Variables,
    /// Names in view besides the function's locals: captures, then comprehension targets.
    pub extra_names: Vec<(Name, Slot)>,
    pub conflicts: Vec<Conflict>,
    pub loops: Vec<Loop>,
    pub blocks: Vec<Labelled>,
    /// What each loop's variables settled to before, which spares inner loops most passes.
    pub settled: FxHashMap<(Span, Slot), Shape>,
    /// The types of the items for which enclosing loops are unrolled.
    pub unrolled_items: Vec<Type>,
    pub returns: Vec<Edge>,
    pub yields: Vec<Edge>,
    /// The cells that enclosing `try` statements keep up to date for their handlers.
    pub mirrors: Vec<(Slot, Value)>,
    /// The exceptions of the enclosing `except` blocks.
    pub handling: Vec<Value>,
    /// The first failure. Typing goes on along other paths, as they may widen the types of an
    /// enclosing loop or a recursive call to ones for which the failing code is fine.
    pub failure: Option<Failure>,
    /// The operands of each `Pack`, so that fields of a fresh tuple cost nothing.
    packs: FxHashMap<Value, Values>,
    pub bindings: Vec<(Location, Type)>,
}

pub(crate) struct Typed {
    pub body: Body,
    /// For a generator, the type of its items.
    pub result: Type,
    pub variables: Vec<(Location, Type)>,
}

impl<'c, 'h> Frame<'c, 'h> {
    pub fn new(compilation: &'c mut Compilation<'h>, callee: &'c Callee, params: &[Type]) -> Self {
        let closure = matches!(callee.ty, Type::Record(_)).then(|| callee.ty.clone());
        let body = Body::new(params.iter().cloned().chain(closure), Vec::new());
        Self {
            locals: compilation.locals(&callee.tree),
            compilation,
            callee,
            foreign: None,
            region: body.entry,
            body,
            span: callee.tree.span,
            last_site: None,
            variables: Variables::default(),
            extra_names: Vec::new(),
            conflicts: Vec::new(),
            loops: Vec::new(),
            blocks: Vec::new(),
            settled: FxHashMap::default(),
            unrolled_items: Vec::new(),
            returns: Vec::new(),
            yields: Vec::new(),
            mirrors: Vec::new(),
            handling: Vec::new(),
            failure: None,
            packs: FxHashMap::default(),
            bindings: Vec::new(),
        }
    }

    /// Types the whole function. Its result is `declared`, or else holds at least `assumed`.
    pub fn function(
        mut self,
        declared: Option<&Type>,
        assumed: &Type,
        is_entry: bool,
    ) -> (Typed, Option<Failure>) {
        let tree = &self.callee.tree;
        self.within(self.body.entry, |frame| {
            let params = Values::from_slice(frame.body.params());
            if let Some(&closure) = params.get(tree.params.len()) {
                frame.open_closure(closure);
            }
            frame.make_cells();
            for (param, value) in tree.params.iter().zip(params) {
                frame.span = param.span;
                frame.bind_name(&param.name, value)?;
            }
            frame.statements(&tree.body)?;
            let none = frame.constant(Static::None);
            frame.jump(Jump::Return, Some(none))
        });

        let (mut returns, yields) =
            (std::mem::take(&mut self.returns), std::mem::take(&mut self.yields));
        let is_generator = tree.scope.is_generator;
        let result = declared.cloned().unwrap_or_else(|| {
            let edges = if is_generator { &yields } else { &returns };
            let values: Values = edges.iter().flat_map(|edge| edge.value).collect();
            let result =
                self.result_type(&[std::slice::from_ref(assumed), &self.types(&values)].concat());
            if is_entry { result.widened() } else { result }
        });
        let conversion = if declared.is_some() { Conversion::Narrow } else { Conversion::Widen };
        if is_generator {
            let none = self.constant(Static::None);
            for edge in returns.drain(..) {
                Builder::new(&mut self.body, edge.region, Site::CALLER).push(
                    Kind::Exit(edge.target),
                    &[none],
                    [],
                );
            }
        }
        for edge in returns.into_iter().chain(yields) {
            self.span = edge.span;
            self.within(edge.region, |frame| {
                let value =
                    frame.convert(edge.value.expect("these have one"), &result, conversion)?;
                if is_generator {
                    frame.effect(Op::Yield, &[value]);
                }
                frame.push(
                    Kind::Exit(edge.target),
                    (!is_generator).then_some(value).as_slice(),
                    [],
                );
                Ok(())
            });
        }
        self.body.results = vec![if is_generator { Type::NONE } else { result.clone() }];
        (Typed { body: self.body, result, variables: self.bindings }, self.failure)
    }

    /// Runs `build` at the end of `region`. A failure is put aside, and ends the region.
    pub fn within<T>(
        &mut self,
        region: Region,
        build: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Option<T> {
        let (outer, span) = (std::mem::replace(&mut self.region, region), self.span);
        let outcome = build(self);
        (self.region, self.span) = (outer, span);
        if let Err(Stop::Failed(failure)) = &outcome {
            self.failure.get_or_insert_with(|| failure.clone());
        }
        outcome.ok()
    }

    /// Runs `build` for the source at `span`.
    pub fn at<T>(&mut self, span: Span, build: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.span, span);
        let result = build(self);
        self.span = outer;
        result
    }

    pub fn in_library(&self) -> bool {
        matches!(self.callee.home, Home::Library(_))
    }

    pub fn location(&self, span: Span) -> Location {
        let span = self.foreign.map_or(span, |(_, call)| call);
        Location { source: self.callee.tree.source.clone(), span }
    }

    pub fn error(&self, message: impl Into<String>) -> Stop {
        self.report(Diagnostic::new(message))
    }

    /// Fails here, unless the diagnostic has a place already.
    pub fn report(&self, mut diagnostic: Diagnostic) -> Stop {
        if diagnostic.labels.is_empty() {
            diagnostic = diagnostic.label(self.location(self.span), "");
        }
        Failure::new(diagnostic, if self.in_library() { Blame::Library } else { Blame::User })
            .into()
    }

    pub fn unsupported(&self, what: &str) -> Stop {
        self.error(format!("{what} cannot be compiled"))
            .help("move it out of the compiled function")
    }

    pub fn ty(&self, value: Value) -> &Type {
        self.body.ty(value)
    }

    pub fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.ty(value).clone()).collect()
    }

    pub fn as_static(&self, value: Value) -> Option<&Static> {
        match self.ty(value) {
            Type::Static(constant) => Some(constant),
            _ => None,
        }
    }

    pub fn push(
        &mut self,
        kind: Kind,
        args: &[Value],
        results: impl IntoIterator<Item = Type>,
    ) -> Values {
        self.builder().push(kind, args, results)
    }

    pub fn builder(&mut self) -> Builder<'_> {
        let site = self.site();
        Builder::new(&mut self.body, self.region, site)
    }

    /// An operation with no effect. If its type says all about its result, it is left out.
    pub fn value(&mut self, op: Op, args: &[Value], ty: Type) -> Value {
        match ty.is_static() {
            true => self.body.new_value(ty),
            false => self.push(Kind::Op(op), args, [ty])[0],
        }
    }

    /// An operation with no result. Gives `None`.
    pub fn effect(&mut self, op: Op, args: &[Value]) -> Value {
        self.push(Kind::Op(op), args, []);
        self.constant(Static::None)
    }

    pub fn arithmetic(&mut self, op: Arithmetic, args: &[Value], ty: Type) -> Value {
        self.value(Op::Arithmetic(op), args, ty)
    }

    /// Ends a region whose last instruction never finishes.
    pub fn unreachable<T>(&mut self) -> Flow<T> {
        self.push(Kind::Unreachable, &[], []);
        Err(Stop::Diverged)
    }

    pub fn constant(&mut self, constant: Static) -> Value {
        self.body.new_value(constant.into())
    }

    pub fn constant_str(&mut self, text: &str) -> Value {
        self.constant(Static::Str(text.into()))
    }

    pub fn constant_type(&mut self, ty: Type) -> Value {
        self.constant(Static::Type(ty.into()))
    }

    pub fn constant_words(&mut self, ty: Type, words: &[Word]) -> Value {
        self.value(Op::Constant(words.into()), &[], ty)
    }

    /// A value that stands in where there is none. It holds no references.
    pub fn placeholder(&mut self, ty: &Type) -> Value {
        self.constant_words(ty.clone(), &vec![0; ty.leaf_count()])
    }

    pub fn pack(&mut self, ty: Type, fields: &[Value]) -> Value {
        let packed = self.value(Op::Pack, fields, ty);
        self.packs.insert(packed, fields.into());
        packed
    }

    pub fn tuple(&mut self, items: &[Value]) -> Value {
        self.pack(Type::tuple(self.types(items)), items)
    }

    /// A field of a tuple, a record or a complex number.
    pub fn field(&mut self, of: Value, index: usize) -> Value {
        if let Some(fields) = self.packs.get(&of) {
            return fields[index];
        }
        let ty = match *self.ty(of) {
            Type::Number(number) => {
                keelback_types::Number { dtype: number.dtype.part(), ..number }.into()
            }
            ref aggregate => aggregate.parts().expect("it has fields")[index].clone(),
        };
        self.value(Op::Field(index as u32), &[of], ty)
    }

    /// The fields of a tuple or a record.
    pub fn fields(&mut self, of: Value) -> Values {
        let count = self.ty(of).parts().map_or(0, <[Type]>::len);
        (0..count).map(|index| self.field(of, index)).collect()
    }

    pub fn site(&mut self) -> Site {
        match self.last_site {
            _ if self.in_library() => Site::CALLER,
            Some((span, site)) if span == self.span => site,
            _ => {
                let (location, function) =
                    (self.location(self.span), self.callee.tree.name.clone());
                let data = SiteData { location, function, caller: Site::CALLER };
                let site = self.compilation.interface.sites.push(Some(data));
                self.last_site = Some((self.span, site));
                site
            }
        }
    }
}
