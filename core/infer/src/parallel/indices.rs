//! Which elements of shared arrays an iteration touches, as far as the loop's own text shows.
//!
//! A store whose index comes from data is the user's promise that iterations do not collide. An
//! update there is not, as `hist[bins[i]] += 1` is how histograms are written.

use keelback_syntax::tree::{Argument, BinaryOp, Expr, ExprKind, Stmt, StmtKind, UnaryOp};
use keelback_syntax::visit::{Node, bound_names};
use keelback_syntax::{Name, Span};
use rustc_hash::{FxHashMap, FxHashSet};

use super::reductions::undoing;
use super::{Obstacle, is_name, mentions, walk};
use crate::frame::Frame;

/// How many names may be followed to what they were assigned.
const MAX_DEFINITIONS: usize = 8;

/// How an index depends on the loop's own, `i`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Index {
    Invariant,
    /// It runs over values that other iterations run over too.
    Swept,
    /// `i` plus something invariant.
    Shifted,
    /// Within a block that belongs to the iteration, such as `i * width + j`.
    Blocked,
    /// `table[i]`
    Listed,
    Unknown,
}

#[derive(Clone, Copy, PartialEq)]
enum Use {
    Read,
    Store,
    Update(BinaryOp),
}

struct Access<'a> {
    /// What is subscripted.
    root: &'a Expr,
    indices: Vec<&'a Expr>,
    classes: Vec<Index>,
    how: Use,
    span: Span,
}

/// The arrays that iterations only add to, at places that are not their own.
pub(super) fn shared_sums(
    frame: &mut Frame<'_, '_>,
    target: &Expr,
    body: &[Stmt],
) -> Result<Vec<(Name, Span)>, Obstacle> {
    let mut analysis = Analysis::new(frame, target, body);
    let accesses = analysis.accesses(body);
    let source = &frame.callee.tree.source.text;
    let text = |expr: &Expr| &source[expr.span.start as usize..expr.span.end as usize];
    let mut by_root: FxHashMap<&str, Vec<&Access<'_>>> = FxHashMap::default();
    accesses.iter().for_each(|access| by_root.entry(text(access.root)).or_default().push(access));

    let mut sums: Vec<(Name, Span)> = Vec::new();
    for write in accesses.iter().filter(|access| access.how != Use::Read) {
        let (root, others) = (text(write.root), &by_root[text(write.root)]);
        let obstacle =
            |reason: &str| Err(Obstacle { span: write.span, reason: reason.replace("{}", root) });
        if write.is_own() {
            if others.iter().any(|other| write.depends_on(other, &|a, b| text(a) == text(b))) {
                return obstacle("writes elements of `{}` that other iterations use");
            }
        } else if let Some(name) = only_added_to(write.root, others, body) {
            sums.extend(
                sums.iter().all(|(known, _)| known != name).then(|| (name.clone(), write.span)),
            );
        } else if write.classes.iter().all(|&class| class <= Index::Swept) {
            return obstacle("writes the same elements of `{}` in every iteration");
        } else {
            let is_read_back = |other: &&Access<'_>| {
                other.how != Use::Store
                    && other
                        .indices
                        .iter()
                        .map(|i| text(i))
                        .eq(write.indices.iter().map(|i| text(i)))
            };
            if others.iter().any(is_read_back) {
                return obstacle("updates parts of `{}` that other iterations may update");
            }
        }
    }
    Ok(sums)
}

fn only_added_to<'a>(root: &'a Expr, accesses: &[&Access<'_>], body: &[Stmt]) -> Option<&'a Name> {
    let ExprKind::Name(name) = &root.kind else { return None };
    let adds = |access: &&Access<'_>| matches!(access.how, Use::Update(op) if undoing(op) == Some(BinaryOp::Add));
    let mut measured = 0;
    walk(body, &mut |node| {
        measured += usize::from(
            matches!(node, Node::Expr(Expr { kind: ExprKind::Attribute(of, what), .. })
            if is_name(of, name) && matches!(what.as_str(), "shape" | "size" | "ndim")),
        );
    });
    (accesses.iter().all(adds) && accesses.len() + measured == mentions(body, name)).then_some(name)
}

impl Access<'_> {
    fn is_own(&self) -> bool {
        self.classes.iter().any(|class| matches!(class, Index::Shifted | Index::Blocked))
    }

    /// Whether `other` reaches what this write, at its own place, does in another iteration.
    fn depends_on(&self, other: &Self, is_same: &dyn Fn(&Expr, &Expr) -> bool) -> bool {
        let shared =
            || self.indices.iter().zip(&self.classes).zip(other.indices.iter().zip(&other.classes));
        let mut shifted = shared().filter(|((_, ours), _)| **ours == Index::Shifted);
        if shifted.clone().any(|((ours, _), (theirs, _))| is_same(ours, theirs)) {
            return false;
        }
        shifted.any(|(_, (theirs, class))| match class {
            Index::Shifted => true,
            Index::Swept => other.how != Use::Store && !other.is_own(),
            _ => {
                matches!(theirs.kind, ExprKind::Slice(_) | ExprKind::Int(_) | ExprKind::Unary(..))
                    && !other.is_own()
            }
        })
    }
}

/// How a variable gets its value within the loop.
#[derive(Clone, Copy)]
enum Definition<'a> {
    Counter,
    Assigned(&'a Expr),
    Looped(&'a Expr),
    Several,
}

struct Analysis<'a> {
    definitions: FxHashMap<Name, Definition<'a>>,
    /// The calls of library functions, by their spans.
    builtins: FxHashMap<Span, Name>,
    depth: usize,
}

impl<'a> Analysis<'a> {
    fn new(frame: &mut Frame<'_, '_>, target: &'a Expr, body: &'a [Stmt]) -> Self {
        let (mut definitions, mut builtins) = (FxHashMap::default(), FxHashMap::default());
        let mut counts: FxHashMap<Name, usize> = FxHashMap::default();
        bound_names(body, &mut |name, _| *counts.entry(name.clone()).or_default() += 1);
        definitions.extend(counts.keys().map(|name| (name.clone(), Definition::Several)));
        let mut define = |target: &Expr, definition, bindings| {
            if let ExprKind::Name(name) = &target.kind
                && counts.get(name).copied().unwrap_or(0) == bindings
            {
                definitions.insert(name.clone(), definition);
            }
        };
        define(target, Definition::Counter, 0);
        walk(body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { targets, value }, .. }) => {
                match (&targets[0].kind, &value.kind) {
                    (ExprKind::Tuple(targets), ExprKind::Tuple(values)) => {
                        targets.iter().zip(values).for_each(|(target, value)| {
                            define(target, Definition::Assigned(value), 1)
                        });
                    }
                    _ => define(&targets[0], Definition::Assigned(value), 1),
                }
            }
            Node::Stmt(Stmt { kind: StmtKind::For { target, iterable, .. }, .. }) => {
                define(target, Definition::Looped(iterable), 1)
            }
            Node::Expr(call) => {
                builtins.extend(frame.called_builtin(call).map(|path| (call.span, path)))
            }
            _ => {}
        });
        Self { definitions, builtins, depth: 0 }
    }

    fn accesses(&mut self, body: &'a [Stmt]) -> Vec<Access<'a>> {
        let (mut uses, mut inner) = (FxHashMap::default(), FxHashSet::default());
        let mut found = Vec::new();
        walk(body, &mut |node| match node {
            Node::Stmt(Stmt { kind: StmtKind::Assign { targets, .. }, .. }) => {
                let unpacked = targets.iter().flat_map(|target| match &target.kind {
                    ExprKind::Tuple(items) => &items[..],
                    _ => std::slice::from_ref(target),
                });
                uses.extend(unpacked.map(|target| (target.span, Use::Store)));
            }
            Node::Stmt(Stmt { kind: StmtKind::Augmented { target, op, .. }, .. }) => {
                uses.insert(target.span, Use::Update(*op));
            }
            Node::Expr(expr @ Expr { kind: ExprKind::Subscript(of, _), span }) => {
                inner.insert(of.span);
                if let Some((root, indices)) = self.path(expr).filter(|_| !inner.contains(span)) {
                    let classes = indices.iter().map(|index| self.classify(index)).collect();
                    let how = uses.get(span).copied().unwrap_or(Use::Read);
                    found.push(Access { root, indices, classes, how, span: *span });
                }
            }
            _ => {}
        });
        found
    }

    /// The shared value that `expr` is a part of, and the indices that lead there.
    fn path(&mut self, expr: &'a Expr) -> Option<(&'a Expr, Vec<&'a Expr>)> {
        match &expr.kind {
            ExprKind::Subscript(of, index) => {
                let (root, mut indices) = self.path(of)?;
                match &index.kind {
                    ExprKind::Tuple(items) => indices.extend(items),
                    _ => indices.push(index),
                }
                Some((root, indices))
            }
            ExprKind::Attribute(of, _) => self
                .path(of)
                .map(|(root, indices)| (if indices.is_empty() { expr } else { root }, indices)),
            ExprKind::Name(name) => match self.definitions.get(name) {
                None => Some((expr, Vec::new())),
                Some(&Definition::Assigned(value)) => {
                    self.following(|this| this.path(value)).flatten()
                }
                Some(_) => None,
            },
            _ => None,
        }
    }

    fn following<T>(&mut self, follow: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.depth += 1;
        let result = (self.depth <= MAX_DEFINITIONS).then(|| follow(self));
        self.depth -= 1;
        result
    }

    fn classify(&mut self, index: &'a Expr) -> Index {
        use Index::*;
        let mut parts = Vec::new();
        index.for_each_child(&mut |child| parts.push(self.classify(child)));
        let widest = parts.iter().copied().max().unwrap_or(Invariant);
        let opaque = if widest <= Swept { widest } else { Unknown };
        match (&index.kind, &parts[..]) {
            (ExprKind::Name(name), _) => match self.definitions.get(name) {
                None => Invariant,
                Some(Definition::Counter) => Shifted,
                Some(&Definition::Assigned(value)) => {
                    self.following(|this| this.classify(value)).unwrap_or(Unknown)
                }
                Some(&Definition::Looped(items)) => {
                    self.following(|this| this.item_of(items)).unwrap_or(Unknown)
                }
                Some(Definition::Several) => Unknown,
            },
            (ExprKind::Unary(UnaryOp::Neg, _), _) => widest,
            (ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..), [Blocked, _] | [_, Blocked]) => {
                Blocked
            }
            (
                ExprKind::Binary(BinaryOp::Add | BinaryOp::Sub, ..),
                [Invariant, _] | [_, Invariant] | [Listed, Listed],
            ) => widest,
            (
                ExprKind::Binary(BinaryOp::Mul, ..),
                [Invariant, Shifted | Blocked] | [Shifted | Blocked, Invariant],
            ) => Blocked,
            (ExprKind::Subscript(..), [Invariant, Shifted]) => Listed,
            (ExprKind::Slice(_), [Blocked | Listed, Blocked | Listed, ..]) => Blocked,
            (ExprKind::Call(..), _) => match self.builtins.get(&index.span).map(Name::as_str) {
                Some("keelback.get_thread_id") => Blocked,
                Some("builtins.min" | "builtins.max") if widest == Blocked => Blocked,
                Some("builtins.len" | "builtins.min" | "builtins.max") => opaque,
                _ => Unknown,
            },
            _ => opaque,
        }
    }

    fn item_of(&mut self, items: &'a Expr) -> Index {
        let is_range = matches!(
            self.builtins.get(&items.span).map(Name::as_str),
            Some("builtins.range" | "keelback.prange")
        );
        match &items.kind {
            ExprKind::Call(_, bounds) if is_range => match &bounds[..] {
                [Argument::Positional(start), Argument::Positional(stop), ..]
                    if [start, stop].iter().all(|bound| {
                        matches!(self.classify(bound), Index::Blocked | Index::Listed)
                    }) =>
                {
                    Index::Blocked
                }
                [Argument::Positional(start), _, Argument::Positional(_)]
                    if self.classify(start) == Index::Shifted =>
                {
                    Index::Blocked
                }
                _ => Index::Swept,
            },
            _ if self.classify(items) <= Index::Swept => Index::Swept,
            _ => Index::Unknown,
        }
    }
}
