//! Statements that leave the code around them. Each becomes an edge that waits for its join.

use keelback_ir::{Region, Value};
use keelback_syntax::Span;
use keelback_syntax::tree::{Expr, ExprKind, Stmt, StmtKind};
use keelback_syntax::visit::Node;

use crate::failure::{Flow, Stop};
use crate::frame::Frame;
use crate::joins::Edge;
use crate::liveness::Point;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Jump {
    Continue,
    Break,
    /// Out of the labelled block at this depth.
    Leave(usize),
    Return,
    /// It leaves nothing, but waits for the type of the generator's items.
    Yield,
}

pub(crate) struct Loop {
    pub exit: Region,
    pub next: Region,
    pub breaks: Vec<Edge>,
    pub continues: Vec<Edge>,
}

pub(crate) struct Labelled {
    pub label: u32,
    exit: Region,
    leaves: Vec<Edge>,
}

/// How many edges of each kind are waiting.
pub(crate) type Waiting = Vec<(Jump, usize)>;

impl Frame<'_, '_> {
    pub fn jump(&mut self, jump: Jump, value: Option<Value>) -> Flow<()> {
        let innermost = || self.loops.last().expect("Python only compiles it inside a loop");
        let target = match jump {
            Jump::Continue => innermost().next,
            Jump::Break => innermost().exit,
            Jump::Leave(depth) => self.blocks[depth].exit,
            Jump::Return | Jump::Yield => self.body.entry,
        };
        let edge = self.edge(target, value);
        self.edges(jump).push(edge);
        Err(Stop::Diverged)
    }

    pub fn labelled(&mut self, statement: &Stmt, label: u32, body: &[Stmt]) -> Flow<()> {
        let before = self.variables.clone();
        let mut leaves = Vec::new();
        let (region, end) = self.arm(|frame| {
            frame.blocks.push(Labelled { label, exit: frame.region, leaves: Vec::new() });
            let finished = frame.statements(body);
            leaves = frame.blocks.pop().expect("it was pushed above").leaves;
            finished.map(|()| None)
        });
        self.variables = before;
        self.close_block(region, end, leaves, Point::After(statement.span)).map(drop)
    }

    pub fn leave_block(&mut self, label: u32) -> Flow<()> {
        let depth = self.blocks.iter().rposition(|block| block.label == label);
        self.jump(Jump::Leave(depth.expect("it is rebuilt inside its block")), None)
    }

    pub fn waiting(&mut self) -> Waiting {
        let in_loop = self.loops.last().into_iter().flat_map(|_| [Jump::Continue, Jump::Break]);
        let jumps = in_loop.chain((0..self.blocks.len()).map(Jump::Leave));
        let jumps: Vec<Jump> = jumps.chain([Jump::Return, Jump::Yield]).collect();
        jumps.into_iter().map(|jump| (jump, self.edges(jump).len())).collect()
    }

    /// Removes the edges that were added since `earlier`.
    pub fn take_since(&mut self, earlier: &Waiting) -> Vec<(Jump, Vec<Edge>)> {
        let taken = earlier.iter().map(|&(jump, count)| (jump, self.edges(jump).split_off(count)));
        taken.filter(|(_, edges)| !edges.is_empty()).collect()
    }

    fn edges(&mut self, jump: Jump) -> &mut Vec<Edge> {
        let innermost = self.loops.last_mut();
        match jump {
            Jump::Continue => &mut innermost.expect("it is inside a loop").continues,
            Jump::Break => &mut innermost.expect("it is inside a loop").breaks,
            Jump::Leave(depth) => &mut self.blocks[depth].leaves,
            Jump::Return => &mut self.returns,
            Jump::Yield => &mut self.yields,
        }
    }
}

/// The first thing in `block` that leaves it other than by raising. A `continue` may count.
pub(crate) fn way_out(block: &[Stmt], counts_continue: bool) -> Option<Span> {
    fn search(node: Node<'_>, leaves_loop: [bool; 2], labels: &mut Vec<u32>) -> Option<Span> {
        let mut repeated: &[Stmt] = &[];
        match node {
            Node::Stmt(Stmt { kind, span }) => match kind {
                StmtKind::Return(_) => return Some(*span),
                StmtKind::Break if leaves_loop[0] => return Some(*span),
                StmtKind::Continue if leaves_loop[1] => return Some(*span),
                StmtKind::Leave(label) if !labels.contains(label) => return Some(*span),
                StmtKind::Block { label, .. } => labels.push(*label),
                StmtKind::For { body, .. } | StmtKind::While { body, .. } => repeated = body,
                _ => {}
            },
            Node::Expr(Expr { kind: ExprKind::Yield(_) | ExprKind::YieldFrom(_), span }) => {
                return Some(*span);
            }
            _ => {}
        }
        let mut found = None;
        node.for_each_child(&mut |child| {
            let is_repeated = matches!(child, Node::Stmt(child) if repeated.as_ptr_range().contains(&std::ptr::from_ref(child)));
            found = found.or_else(|| search(child, leaves_loop.map(|leaves| leaves && !is_repeated), labels));
        });
        found
    }
    block.iter().find_map(|statement| {
        search(Node::Stmt(statement), [true, counts_continue], &mut Vec::new())
    })
}
