//! Variables that live in a block, because code reads them where SSA values cannot reach: inner
//! functions that may run after an assignment, and exception handlers.

use std::sync::Arc;

use keelback_ir::Value;
use keelback_syntax::tree::{ComprehensionKind, Expr, ExprKind, Function, Stmt, StmtKind};
use keelback_syntax::visit::{Node, bound_names};
use keelback_syntax::{Name, Span};
use keelback_types::typed::Op;
use keelback_types::{Closure, Elements, Home, Origin, Type};

use crate::failure::Flow;
use crate::frame::Frame;
use crate::variables::{Slot, Variable};

const VALUE: u32 = 1;
const IS_SET: u32 = 2;

/// A cell holds its value inline, so unlike a container's, its fields follow its element type.
pub(crate) fn retyped(ty: Type) -> Type {
    match ty.elements() {
        Some(elements) if ty.is_cell() => Type::cell(elements.clone()),
        _ => ty,
    }
}

fn held_type(elements: &Elements) -> Type {
    elements.types.first().cloned().unwrap_or(Type::Never)
}

impl Frame<'_, '_> {
    /// Puts the variables that need them in cells, at the start of the function.
    pub fn make_cells(&mut self) {
        if self.in_library() {
            return;
        }
        let (tree, lasting) = (&self.callee.tree, &self.compilation.lasting);
        let lasts = |span| lasting.contains(&(Arc::as_ptr(&tree.source), span));
        for name in captured_and_rebound(tree, &lasts) {
            let slot = self.slot(&name).expect("it is a local");
            let cell = self.new_cell(slot);
            self.bind(slot, cell);
        }
    }

    /// Notes that the generator expressions within `ty` may run after their statement.
    pub fn note_lasting(&mut self, ty: &Type) {
        if let Type::Record(record) = ty
            && let Origin::Closure(Closure { tree, home: Home::Host(_), .. }) = &record.class.origin
            && tree.name == crate::comprehensions::NAME
            && !record.fields.is_empty()
        {
            self.compilation.open.is_stale |=
                self.compilation.lasting.insert((Arc::as_ptr(&tree.source), tree.span));
        }
        ty.parts().unwrap_or_default().iter().for_each(|part| self.note_lasting(part));
    }

    /// An empty cell for the variable in `slot`.
    pub fn new_cell(&mut self, slot: Slot) -> Value {
        let elements = self.open_elements(slot);
        self.compilation.open.note_built(&elements);
        let ty = Type::cell(elements.clone());
        let fields = [elements.clone().into(), held_type(&elements), Type::BOOL]
            .map(|ty| self.placeholder(&ty));
        self.value(Op::New, &fields, ty)
    }

    /// The cell that a variable lives in.
    pub fn cell(&self, slot: Slot) -> Option<Value> {
        match self.variables.get(slot) {
            Variable::Set { value, .. } if self.ty(value).is_cell() => Some(value),
            _ => None,
        }
    }

    /// Makes `cell` hold what `variable` does.
    pub fn write_cell(&mut self, cell: Value, variable: Variable) -> Flow<()> {
        let is_set = match variable {
            Variable::Set { value, is_set, .. } => {
                let elements = self.ty(cell).elements().expect("a cell has them").clone();
                let value = self.fit(&elements, 0, value)?;
                self.effect(Op::SetField(VALUE), &[cell, value]);
                is_set.unwrap_or_else(|| self.constant_words(Type::BOOL, &[1]))
            }
            _ => self.placeholder(&Type::BOOL),
        };
        self.effect(Op::SetField(IS_SET), &[cell, is_set]);
        Ok(())
    }

    pub fn read_cell(&mut self, cell: Value) -> Variable {
        match held_type(self.ty(cell).elements().expect("a cell has them")) {
            Type::Never => Variable::Unset,
            held => Variable::Set {
                value: self.value(Op::GetField(VALUE), &[cell], held),
                is_set: Some(self.value(Op::GetField(IS_SET), &[cell], Type::BOOL)),
                bound_at: self.span,
            },
        }
    }
}

/// The locals of `function` that may be assigned after an inner function has captured them.
fn captured_and_rebound(function: &Function, lasts: &dyn Fn(Span) -> bool) -> Vec<Name> {
    let mut captures = Vec::new();
    for statement in &function.body {
        find_captures(Node::Stmt(statement), None, lasts, &mut captures);
    }
    let mut cells = Vec::new();
    let mut add = |name: &Name| {
        if function.scope.locals.contains(name) && !cells.contains(name) {
            cells.push(name.clone());
        }
    };
    captures.iter().filter(|capture| capture.is_written).for_each(|capture| add(&capture.name));
    if !captures.is_empty() {
        bound_names(&function.body, &mut |name, at| {
            if captures.iter().any(|capture| capture.name == *name && at.start >= capture.from) {
                add(name);
            }
        });
    }
    cells
}

struct Capture {
    name: Name,
    /// Assignments from this offset on may run after the capture.
    from: u32,
    is_written: bool,
}

/// `looping` is the outermost loop around `node`. `lasts` tells the generator expressions that are
/// not finished with by the end of their statement.
fn find_captures(
    node: Node<'_>,
    mut looping: Option<Span>,
    lasts: &dyn Fn(Span) -> bool,
    captures: &mut Vec<Capture>,
) {
    let mut capture = |name: &Name, span: Span, is_written| {
        let from = looping.map_or(span.end, |outermost| outermost.start);
        captures.push(Capture { name: name.clone(), from, is_written });
    };
    let mut interleaved = Span::default();
    match node {
        Node::Stmt(Stmt { kind: StmtKind::Function(inner), span })
        | Node::Expr(Expr { kind: ExprKind::Lambda(inner), span }) => {
            for name in inner.scope.free.iter().filter(|name| **name != inner.name) {
                capture(name, *span, assigns_nonlocal(inner, name));
            }
        }
        Node::Expr(expr @ Expr { kind: ExprKind::Comprehension(comprehension), span }) => {
            node.bound_names(&mut |name, _| capture(name, *span, true));
            if comprehension.kind == ComprehensionKind::Generator && lasts(*span) {
                let used = crate::comprehensions::names_used(expr);
                used.iter().for_each(|name| capture(name, *span, false));
            }
        }
        Node::Stmt(Stmt { kind: StmtKind::For { iterable, .. }, span }) => {
            (looping, interleaved) = (looping.or(Some(*span)), iterable.span);
        }
        Node::Stmt(Stmt { kind: StmtKind::While { .. }, span }) => {
            looping = looping.or(Some(*span))
        }
        _ => {}
    }
    let in_iterable =
        |span: Span| (interleaved.start..interleaved.end).contains(&span.start) || lasts(span);
    let lasts = if interleaved == Span::default() { lasts } else { &in_iterable };
    node.for_each_child(&mut |child| find_captures(child, looping, lasts, captures));
}

fn assigns_nonlocal(function: &Function, name: &Name) -> bool {
    fn within(node: Node<'_>, name: &Name) -> bool {
        let mut found = matches!(node, Node::Stmt(Stmt { kind: StmtKind::Function(inner), .. })
            if inner.scope.free.contains(name) && assigns_nonlocal(inner, name));
        node.for_each_child(&mut |child| found = found || within(child, name));
        found
    }
    function.scope.nonlocals.contains(name)
        || function.body.iter().any(|statement| within(Node::Stmt(statement), name))
}
