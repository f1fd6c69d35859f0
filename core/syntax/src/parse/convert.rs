//! From the parser's tree to ours.

use std::slice;
use std::sync::Arc;

use rustpython_parser::ast::{self, Ranged};
use rustpython_parser::text_size::{TextRange, TextSize};
use unicode_normalization::UnicodeNormalization;

use super::{MAX_DEPTH, Text};
use crate::tree::*;
use crate::{Diagnostic, Name, Span};

/// Boxed to keep the frames of the recursion small.
type Result<T> = std::result::Result<T, Box<Diagnostic>>;

pub(super) fn module(
    text: &Text,
    body: &[ast::Stmt],
) -> std::result::Result<Vec<Stmt>, Diagnostic> {
    Converter { text, depth: 0, declared: Declared::default() }.block(body).map_err(|error| *error)
}

struct Converter<'a> {
    text: &'a Text,
    depth: u32,
    declared: Declared,
}

/// What is known of the function being converted.
#[derive(Default)]
struct Declared {
    globals: Vec<Name>,
    nonlocals: Vec<Name>,
    is_in_loop: bool,
}

/// The levels that a node takes unless it is an `if` or a binary operator, which form long chains.
const NESTED: u32 = 5;

impl Converter<'_> {
    fn block(&mut self, body: &[ast::Stmt]) -> Result<Vec<Stmt>> {
        self.each(body, Self::stmt)
    }

    fn loop_body(&mut self, body: &[ast::Stmt]) -> Result<Vec<Stmt>> {
        let outer = std::mem::replace(&mut self.declared.is_in_loop, true);
        let converted = self.block(body);
        self.declared.is_in_loop = outer;
        converted
    }

    fn stmt(&mut self, stmt: &ast::Stmt) -> Result<Stmt> {
        let kind = match stmt {
            ast::Stmt::If(s) => self.nested(1, s.range, |this| this.branch(s)),
            _ => self.nested(NESTED, stmt.range(), |this| this.stmt_kind(stmt)),
        }?;
        Ok(Stmt { kind, span: self.text.span(stmt.range()) })
    }

    fn branch(&mut self, s: &ast::StmtIf) -> Result<StmtKind> {
        let (test, then) = (self.expr(&s.test)?, self.block(&s.body)?);
        Ok(StmtKind::If { test, then, otherwise: self.block(&s.orelse)? })
    }

    fn stmt_kind(&mut self, stmt: &ast::Stmt) -> Result<StmtKind> {
        use ast::Stmt as S;
        Ok(match stmt {
            S::Expr(s) if let Some(label) = self.label(&s.value, "__leave__") => {
                StmtKind::Leave(label)
            }
            S::With(s) if let Some(label) = self.label(&s.items[0].context_expr, "__block__") => {
                StmtKind::Block { label, body: self.block(&s.body)? }
            }
            S::Expr(s) => StmtKind::Expr(self.expr(&s.value)?),
            S::Assign(s) => StmtKind::Assign {
                targets: self.each(&s.targets, Self::target)?,
                value: self.expr(&s.value)?,
            },
            S::AnnAssign(s) => StmtKind::Annotated {
                target: self.target(&s.target)?,
                annotation: self.expr(&s.annotation)?,
                value: self.optional(&s.value)?,
            },
            S::AugAssign(s) => StmtKind::Augmented {
                target: self.target(&s.target)?,
                op: binary_op(s.op),
                value: self.expr(&s.value)?,
            },
            S::Delete(s) => StmtKind::Delete(self.each(&s.targets, Self::target)?),
            S::If(s) => self.branch(s)?,
            S::While(s) => StmtKind::While {
                test: self.expr(&s.test)?,
                body: self.loop_body(&s.body)?,
                otherwise: self.block(&s.orelse)?,
            },
            S::For(s) => StmtKind::For {
                target: self.target(&s.target)?,
                iterable: self.expr(&s.iter)?,
                body: self.loop_body(&s.body)?,
                otherwise: self.block(&s.orelse)?,
            },
            S::Break(_) | S::Continue(_) if !self.declared.is_in_loop => {
                return self.refuse("this statement is outside a loop", stmt.range());
            }
            S::Break(_) => StmtKind::Break,
            S::Continue(_) => StmtKind::Continue,
            S::Pass(_) => StmtKind::Pass,
            S::Return(s) => StmtKind::Return(self.optional(&s.value)?),
            S::Raise(s) => StmtKind::Raise {
                exception: self.optional(&s.exc)?,
                cause: self.optional(&s.cause)?,
            },
            S::Assert(s) => {
                StmtKind::Assert { test: self.expr(&s.test)?, message: self.optional(&s.msg)? }
            }
            S::Try(s) => StmtKind::Try {
                body: self.block(&s.body)?,
                handlers: self.each(&s.handlers, Self::handler)?,
                otherwise: self.block(&s.orelse)?,
                finally: self.block(&s.finalbody)?,
            },
            S::With(s) => StmtKind::With {
                items: self.each(&s.items, Self::with_item)?,
                body: self.block(&s.body)?,
            },
            S::Match(s) => StmtKind::Match {
                subject: self.expr(&s.subject)?,
                cases: self.each(&s.cases, Self::case)?,
            },
            S::FunctionDef(s) => {
                let (decorators, span) = (self.exprs(&s.decorator_list)?, self.header(s.range));
                let body = |this: &mut Self| this.block(&s.body);
                StmtKind::Function(self.function(name(&s.name), &s.args, decorators, span, body)?)
            }
            S::ClassDef(s) => StmtKind::Class(self.class(s)?),
            S::Import(s) => {
                StmtKind::Import(s.names.iter().map(|alias| self.import(None, alias)).collect())
            }
            S::ImportFrom(s) => {
                let mut package = ".".repeat(s.level.map_or(0, |level| level.to_usize()));
                package.extend(s.module.iter().map(|module| format!("{}.", name(module))));
                StmtKind::Import(s.names.iter().map(|a| self.import(Some(&package), a)).collect())
            }
            S::Global(s) => {
                self.declared.globals.extend(s.names.iter().map(name));
                StmtKind::Pass
            }
            S::Nonlocal(s) => {
                self.declared.nonlocals.extend(s.names.iter().map(name));
                StmtKind::Pass
            }
            S::AsyncFunctionDef(_) | S::AsyncFor(_) | S::AsyncWith(_) => {
                return self.refuse("`async` is not supported", stmt.range());
            }
            S::TryStar(s) => return self.refuse("`except*` is not supported", s.range),
            S::TypeAlias(s) => return self.refuse("`type` statements are not supported", s.range),
        })
    }

    fn function(
        &mut self,
        name: Name,
        params: &ast::Arguments,
        decorators: Vec<Expr>,
        span: Span,
        body: impl FnOnce(&mut Self) -> Result<Vec<Stmt>>,
    ) -> Result<Arc<Function>> {
        let params = self.params(params)?;
        let outer = std::mem::take(&mut self.declared);
        let mut body = body(self)?;
        crate::siblings::nest_cycles(&mut body);
        let Declared { globals, nonlocals, .. } = std::mem::replace(&mut self.declared, outer);
        let scope = Scope::of(&params, &body, globals, nonlocals);
        let source = self.text.source.clone();
        Ok(Arc::new(Function { name, params, body, decorators, scope, source, span }))
    }

    fn params(&mut self, all: &ast::Arguments) -> Result<Vec<Param>> {
        fn named(
            args: &[ast::ArgWithDefault],
            kind: ParamKind,
        ) -> impl Iterator<Item = (&ast::Arg, ParamKind, &Option<Box<ast::Expr>>)> {
            args.iter().map(move |arg| (&arg.def, kind, &arg.default))
        }
        named(&all.posonlyargs, ParamKind::PositionalOnly)
            .chain(named(&all.args, ParamKind::Ordinary))
            .chain(all.vararg.as_deref().map(|arg| (arg, ParamKind::Rest, &None)))
            .chain(named(&all.kwonlyargs, ParamKind::KeywordOnly))
            .chain(all.kwarg.as_deref().map(|arg| (arg, ParamKind::Keywords, &None)))
            .map(|(arg, kind, default)| {
                let (default, span) = (self.optional(default)?, self.text.span(arg.range));
                Ok(Param { name: name(&arg.arg), kind, default, span })
            })
            .collect()
    }

    fn class(&mut self, s: &ast::StmtClassDef) -> Result<Arc<Class>> {
        let outer = std::mem::take(&mut self.declared);
        let body = self.block(&s.body)?;
        self.declared = outer;
        Ok(Arc::new(Class {
            name: name(&s.name),
            bases: self.arguments(&s.bases, &s.keywords)?,
            body,
            decorators: self.exprs(&s.decorator_list)?,
            span: self.header(s.range),
        }))
    }

    /// From `def` or `class` to the end of the name.
    fn header(&self, range: TextRange) -> Span {
        let span = self.text.span(range);
        let text = &self.text.source.text[span.start as usize..span.end as usize];
        let length = text[..text.find(['(', '[', ':']).unwrap_or(0)].trim_end().len();
        Span { start: span.start, end: span.start + length as u32 }
    }

    fn import(&self, package: Option<&str>, alias: &ast::Alias) -> Import {
        let written = name(&alias.name);
        let (binds, path) = match &alias.asname {
            Some(other) => (name(other), written.as_str()),
            None => {
                let first = written.split_once('.').map_or(written.as_str(), |(first, _)| first);
                (first.into(), first)
            }
        };
        let path = [package.unwrap_or(""), path].concat();
        Import { binds, path, span: self.text.span(alias.range) }
    }

    fn handler(&mut self, handler: &ast::ExceptHandler) -> Result<Handler> {
        let ast::ExceptHandler::ExceptHandler(handler) = handler;
        Ok(Handler {
            class: self.optional(&handler.type_)?,
            name: handler.name.as_ref().map(name),
            body: self.block(&handler.body)?,
            span: self.text.span(handler.range),
        })
    }

    /// The number in `marker(3)`, which is how rebuilt source spells jumps that Python lacks.
    fn label(&self, expr: &ast::Expr, marker: &str) -> Option<u32> {
        let call = expr.as_call_expr().filter(|_| self.text.source.rebuilt_from.is_some())?;
        call.func.as_name_expr().filter(|name| name.id.as_str() == marker)?;
        call.args.first()?.as_constant_expr()?.value.as_int()?.try_into().ok()
    }

    fn with_item(&mut self, item: &ast::WithItem) -> Result<WithItem> {
        let target = item.optional_vars.as_deref().map(|target| self.target(target)).transpose()?;
        Ok(WithItem { manager: self.expr(&item.context_expr)?, target })
    }

    fn case(&mut self, case: &ast::MatchCase) -> Result<Case> {
        let (pattern, guard) = (self.pattern(&case.pattern)?, self.optional(&case.guard)?);
        Ok(Case { pattern, guard, body: self.block(&case.body)? })
    }

    fn pattern(&mut self, pattern: &ast::Pattern) -> Result<Pattern> {
        let kind = self.nested(NESTED, pattern.range(), |this| this.pattern_kind(pattern))?;
        Ok(Pattern { kind, span: self.text.span(pattern.range()) })
    }

    fn pattern_kind(&mut self, pattern: &ast::Pattern) -> Result<PatternKind> {
        use ast::Pattern as P;
        Ok(match pattern {
            P::MatchValue(p) => PatternKind::Value(self.expr(&p.value)?),
            P::MatchSingleton(p) => PatternKind::Singleton(Expr {
                kind: constant(&p.value),
                span: self.text.span(p.range),
            }),
            P::MatchSequence(p) => PatternKind::Sequence(self.each(&p.patterns, Self::pattern)?),
            P::MatchOr(p) => PatternKind::Or(self.each(&p.patterns, Self::pattern)?),
            P::MatchStar(p) => PatternKind::Star(p.name.as_ref().map(name)),
            P::MatchMapping(p) => {
                let (keys, values) = (self.exprs(&p.keys)?, self.each(&p.patterns, Self::pattern)?);
                let entries = keys.into_iter().zip(values).collect();
                PatternKind::Mapping { entries, rest: p.rest.as_ref().map(name) }
            }
            P::MatchClass(p) => PatternKind::Class {
                class: self.expr(&p.cls)?,
                positional: self.each(&p.patterns, Self::pattern)?,
                named: (p.kwd_attrs.iter().map(name))
                    .zip(self.each(&p.kwd_patterns, Self::pattern)?)
                    .collect(),
            },
            P::MatchAs(p) => PatternKind::Capture {
                pattern: p.pattern.as_deref().map(|p| self.pattern(p).map(Box::new)).transpose()?,
                name: p.name.as_ref().map(name),
            },
        })
    }

    /// The parser takes any expression as a target.
    fn target(&mut self, target: &ast::Expr) -> Result<Expr> {
        fn is_assignable(target: &Expr) -> bool {
            match &target.kind {
                ExprKind::Name(_) | ExprKind::Attribute(..) | ExprKind::Subscript(..) => true,
                ExprKind::Tuple(items) | ExprKind::List(items) => items.iter().all(is_assignable),
                ExprKind::Starred(inner) => is_assignable(inner),
                _ => false,
            }
        }
        let converted = self.expr(target)?;
        if !is_assignable(&converted) {
            return self.refuse("cannot assign to this expression", target.range());
        }
        Ok(converted)
    }

    fn expr(&mut self, expr: &ast::Expr) -> Result<Expr> {
        let kind = match expr {
            ast::Expr::BinOp(e) => self.nested(1, e.range, |this| this.binary(e)),
            _ => self.nested(NESTED, expr.range(), |this| this.expr_kind(expr)),
        }?;
        Ok(Expr { kind, span: self.text.span(expr.range()) })
    }

    fn binary(&mut self, e: &ast::ExprBinOp) -> Result<ExprKind> {
        Ok(ExprKind::Binary(binary_op(e.op), self.boxed(&e.left)?, self.boxed(&e.right)?))
    }

    fn expr_kind(&mut self, expr: &ast::Expr) -> Result<ExprKind> {
        use ComprehensionKind as Kind;
        use ast::Expr as E;
        Ok(match expr {
            E::Constant(_) | E::JoinedStr(_) if self.has_lost_surrogate(expr) => {
                let message = "a string literal cannot hold a surrogate; make it with `chr`";
                return self.refuse(message, expr.range());
            }
            E::Constant(e) => constant(&e.value),
            E::Name(e) => ExprKind::Name(name(&e.id)),
            E::JoinedStr(_) | E::FormattedValue(_) => ExprKind::Format(self.format(expr)?),
            E::Tuple(e) => ExprKind::Tuple(self.exprs(&e.elts)?),
            E::List(e) => ExprKind::List(self.exprs(&e.elts)?),
            E::Set(e) => ExprKind::Set(self.exprs(&e.elts)?),
            E::Dict(e) => {
                let key = |this: &mut Self, key: &Option<E>| {
                    key.as_ref().map(|k| this.expr(k)).transpose()
                };
                let keys = self.each(&e.keys, key)?;
                ExprKind::Dict(keys.into_iter().zip(self.exprs(&e.values)?).collect())
            }
            E::Starred(e) => ExprKind::Starred(self.boxed(&e.value)?),
            E::UnaryOp(e) => ExprKind::Unary(unary_op(e.op), self.boxed(&e.operand)?),
            E::BinOp(e) => self.binary(e)?,
            E::BoolOp(e) => {
                let op = if e.op == ast::BoolOp::And { LogicalOp::And } else { LogicalOp::Or };
                ExprKind::Logical(op, self.exprs(&e.values)?)
            }
            E::Compare(e) => {
                let rest = e.ops.iter().map(compare_op).zip(self.exprs(&e.comparators)?);
                ExprKind::Compare(self.boxed(&e.left)?, rest.collect())
            }
            E::IfExp(e) => ExprKind::Conditional {
                test: self.boxed(&e.test)?,
                then: self.boxed(&e.body)?,
                otherwise: self.boxed(&e.orelse)?,
            },
            E::NamedExpr(e) => match &*e.target {
                E::Name(target) => ExprKind::Walrus(name(&target.id), self.boxed(&e.value)?),
                target => return self.refuse("`:=` assigns only to a name", target.range()),
            },
            E::Attribute(e) => ExprKind::Attribute(self.boxed(&e.value)?, name(&e.attr)),
            E::Subscript(e) => ExprKind::Subscript(self.boxed(&e.value)?, self.boxed(&e.slice)?),
            E::Slice(e) => {
                let mut part = |part| self.optional(part).map(|part| part.map(Box::new));
                ExprKind::Slice([part(&e.lower)?, part(&e.upper)?, part(&e.step)?])
            }
            E::Call(e) => {
                ExprKind::Call(self.boxed(&e.func)?, self.arguments(&e.args, &e.keywords)?)
            }
            E::Lambda(e) => ExprKind::Lambda(self.lambda(e)?),
            E::ListComp(e) => self.comprehension(Kind::List, &e.elt, None, &e.generators)?,
            E::SetComp(e) => self.comprehension(Kind::Set, &e.elt, None, &e.generators)?,
            E::GeneratorExp(e) => {
                self.comprehension(Kind::Generator, &e.elt, None, &e.generators)?
            }
            E::DictComp(e) => {
                self.comprehension(Kind::Dict, &e.key, Some(&e.value), &e.generators)?
            }
            E::Yield(e) => ExprKind::Yield(self.optional(&e.value)?.map(Box::new)),
            E::YieldFrom(e) => ExprKind::YieldFrom(self.boxed(&e.value)?),
            E::Await(e) => return self.refuse("`await` is not supported", e.range),
        })
    }

    fn lambda(&mut self, e: &ast::ExprLambda) -> Result<Arc<Function>> {
        let span = self.text.span(TextRange::at(e.range.start(), TextSize::of("lambda")));
        self.function("<lambda>".into(), &e.args, Vec::new(), span, |this| {
            let value = this.expr(&e.body)?;
            Ok(vec![Stmt { span: value.span, kind: StmtKind::Return(Some(value)) }])
        })
    }

    fn comprehension(
        &mut self,
        kind: ComprehensionKind,
        element: &ast::Expr,
        value: Option<&ast::Expr>,
        clauses: &[ast::Comprehension],
    ) -> Result<ExprKind> {
        let mut element = self.expr(element)?;
        if let Some(value) = value {
            let value = self.expr(value)?;
            let span =
                Span { start: element.span.start, end: value.span.end.max(element.span.end) };
            element = Expr { kind: ExprKind::Tuple(vec![element, value]), span };
        }
        let clauses = self.each(clauses, |this, clause| {
            if clause.is_async {
                return this.refuse("`async` is not supported", clause.target.range());
            }
            let (target, iterable) = (this.target(&clause.target)?, this.expr(&clause.iter)?);
            Ok(Clause { target, iterable, conditions: this.exprs(&clause.ifs)? })
        })?;
        Ok(ExprKind::Comprehension(Box::new(Comprehension { kind, element, clauses })))
    }

    fn format(&mut self, expr: &ast::Expr) -> Result<Vec<FormatPart>> {
        Ok(match expr {
            ast::Expr::JoinedStr(e) => {
                self.each(&e.values, Self::format)?.into_iter().flatten().collect()
            }
            ast::Expr::FormattedValue(e) => vec![FormatPart::Field {
                value: self.expr(&e.value)?,
                conversion: e.conversion.to_char(),
                spec: e.format_spec.as_deref().map_or(Ok(Vec::new()), |spec| self.format(spec))?,
            }],
            ast::Expr::Constant(ast::ExprConstant { value: ast::Constant::Str(text), .. }) => {
                vec![FormatPart::Text(text.as_str().into())]
            }
            _ => unreachable!("an f-string holds only text and fields"),
        })
    }

    fn arguments(&mut self, args: &[ast::Expr], named: &[ast::Keyword]) -> Result<Vec<Argument>> {
        let mut all = self.each(args, |this, arg| this.expr(arg).map(Argument::Positional))?;
        for keyword in named {
            let value = self.expr(&keyword.value)?;
            all.push(match &keyword.arg {
                Some(written) => Argument::Keyword(name(written), value),
                None => Argument::Keywords(value),
            });
        }
        Ok(all)
    }

    /// The parser reads the escape for one as U+FFFD.
    fn has_lost_surrogate(&self, literal: &ast::Expr) -> bool {
        let is_replaced = |piece: &ast::Expr| {
            let text = piece.as_constant_expr().and_then(|constant| constant.value.as_str());
            text.is_some_and(|text| text.contains(char::REPLACEMENT_CHARACTER))
        };
        let pieces = literal.as_joined_str_expr().map_or(slice::from_ref(literal), |e| &e.values);
        let Span { start, end } = self.text.span(literal.range());
        let mut escapes = self.text.source.text[start as usize..end as usize].split('\\').skip(1);
        pieces.iter().any(is_replaced)
            && escapes.any(|escape| {
                let digits = escape.strip_prefix('u').or(escape.strip_prefix("U0000"));
                let high = digits.and_then(|digits| u8::from_str_radix(digits.get(..2)?, 16).ok());
                matches!(high, Some(0xD8..=0xDF))
            })
    }

    fn exprs(&mut self, exprs: &[ast::Expr]) -> Result<Vec<Expr>> {
        self.each(exprs, Self::expr)
    }

    fn boxed(&mut self, expr: &ast::Expr) -> Result<Box<Expr>> {
        self.expr(expr).map(Box::new)
    }

    fn optional(&mut self, expr: &Option<Box<ast::Expr>>) -> Result<Option<Expr>> {
        expr.as_deref().map(|expr| self.expr(expr)).transpose()
    }

    fn each<T, U>(
        &mut self,
        items: &[T],
        convert: impl Fn(&mut Self, &T) -> Result<U>,
    ) -> Result<Vec<U>> {
        let mut converted = Vec::with_capacity(items.len());
        for item in items {
            converted.push(convert(self, item)?);
        }
        Ok(converted)
    }

    fn nested<T>(
        &mut self,
        levels: u32,
        range: TextRange,
        convert: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        if self.depth + levels > MAX_DEPTH {
            return Err(self.text.too_deep(range).into());
        }
        self.depth += levels;
        let converted = convert(self);
        self.depth -= levels;
        converted
    }

    fn refuse<T>(&self, message: &str, range: TextRange) -> Result<T> {
        Err(self.text.error(message, range).into())
    }
}

/// Python compares identifiers in this normal form.
fn name(written: &ast::Identifier) -> Name {
    if written.is_ascii() { written.as_str().into() } else { written.as_str().nfkc().collect() }
}

fn constant(value: &ast::Constant) -> ExprKind {
    match value {
        ast::Constant::None => ExprKind::None,
        ast::Constant::Ellipsis => ExprKind::Ellipsis,
        ast::Constant::Bool(value) => ExprKind::Bool(*value),
        ast::Constant::Int(value) => ExprKind::Int(value.try_into().unwrap_or(i128::MAX)),
        ast::Constant::Float(value) => ExprKind::Float(*value),
        ast::Constant::Complex { imag, .. } => ExprKind::Imaginary(*imag),
        ast::Constant::Str(text) => ExprKind::Str(text.as_str().into()),
        ast::Constant::Bytes(bytes) => ExprKind::Bytes(bytes.as_slice().into()),
        ast::Constant::Tuple(_) => unreachable!("only an optimizer folds tuples"),
    }
}

fn unary_op(op: ast::UnaryOp) -> UnaryOp {
    match op {
        ast::UnaryOp::USub => UnaryOp::Neg,
        ast::UnaryOp::UAdd => UnaryOp::Pos,
        ast::UnaryOp::Invert => UnaryOp::Invert,
        ast::UnaryOp::Not => UnaryOp::Not,
    }
}

fn binary_op(op: ast::Operator) -> BinaryOp {
    match op {
        ast::Operator::Add => BinaryOp::Add,
        ast::Operator::Sub => BinaryOp::Sub,
        ast::Operator::Mult => BinaryOp::Mul,
        ast::Operator::MatMult => BinaryOp::MatMul,
        ast::Operator::Div => BinaryOp::Div,
        ast::Operator::FloorDiv => BinaryOp::FloorDiv,
        ast::Operator::Mod => BinaryOp::Mod,
        ast::Operator::Pow => BinaryOp::Pow,
        ast::Operator::LShift => BinaryOp::Shl,
        ast::Operator::RShift => BinaryOp::Shr,
        ast::Operator::BitAnd => BinaryOp::And,
        ast::Operator::BitOr => BinaryOp::Or,
        ast::Operator::BitXor => BinaryOp::Xor,
    }
}

fn compare_op(op: &ast::CmpOp) -> CompareOp {
    match op {
        ast::CmpOp::Eq => CompareOp::Eq,
        ast::CmpOp::NotEq => CompareOp::Ne,
        ast::CmpOp::Lt => CompareOp::Lt,
        ast::CmpOp::LtE => CompareOp::Le,
        ast::CmpOp::Gt => CompareOp::Gt,
        ast::CmpOp::GtE => CompareOp::Ge,
        ast::CmpOp::Is => CompareOp::Is,
        ast::CmpOp::IsNot => CompareOp::IsNot,
        ast::CmpOp::In => CompareOp::In,
        ast::CmpOp::NotIn => CompareOp::NotIn,
    }
}
