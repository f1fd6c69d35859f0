//! A script's top level, as a function.
//!
//! Each definition, import and assignment of a constant becomes `name = <hidden name>`, so the top
//! level sees its own names in order, as Python would. Functions see a name as a constant if it is
//! only ever bound to one, and otherwise as a global that the top level assigns.

use std::sync::Arc;

use keelback_compiler::{Binding, HostFunction};
use keelback_syntax::tree::{
    self, Argument, CompareOp, Expr, ExprKind, Import, MODULE, Scope, Stmt, StmtKind,
};
use keelback_syntax::visit::Node;
use keelback_syntax::{Diagnostic, Location, Name, Source, Span, parse_module};
use keelback_types::{HostId, Inlining};
use rustc_hash::FxHashMap;
use smol_str::format_smolstr;

use crate::evaluate::{Arguments, Known, Unknown, Value};
use crate::host::{Function, Module, Object};
use crate::imports;
use crate::usage::Usage;

pub struct Reader {
    pub module: Module,
    pub usage: Usage,
    /// The values that names are sure to have at the statement being read.
    pub known: FxHashMap<Name, Value>,
    /// Whether the expression being evaluated came from a string.
    pub is_in_text: bool,
    source: Arc<Source>,
    /// The constants that each name is sure to be bound to before it is read.
    constants: FxHashMap<Name, Vec<Binding>>,
    /// The hidden names that the top level assigns, for functions to read.
    hidden_variables: Vec<Name>,
    /// The rewritten statements of the block being read.
    output: Vec<Stmt>,
}

/// How often a block runs.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Runs {
    Once,
    Perhaps,
    Repeatedly,
}

/// The script's definitions, and the function that runs it.
pub fn read(source: Arc<Source>) -> Result<(Module, HostId), Diagnostic> {
    let mut body = Vec::new();
    parse_module(source.clone())?.into_iter().for_each(|statement| flatten(statement, &mut body));
    let mut reader = Reader {
        module: Module::new(),
        usage: Usage::of(&body),
        known: FxHashMap::default(),
        is_in_text: false,
        source,
        constants: FxHashMap::default(),
        hidden_variables: Vec::new(),
        output: Vec::new(),
    };
    if let Some(span) = reader.usage.stray_yield {
        return Err(reader.error("`yield` outside a function", span));
    }
    reader.block(&mut body, Runs::Once)?;
    reader.complete_classes();
    Ok(reader.finish(body))
}

/// Decides what is plain before the script runs: whether it is `__main__`, which imports succeed,
/// and what `*` imports.
fn flatten(mut statement: Stmt, output: &mut Vec<Stmt>) {
    let is_available = |statement: &Stmt| match &statement.kind {
        StmtKind::Import(all) => Some(all.iter().all(|it| imports::resolve(&it.path).is_some())),
        _ => None,
    };
    let blocks = match &mut statement.kind {
        StmtKind::If { test, then, .. } if tests_for_main(test) => vec![then],
        StmtKind::Try { body, handlers, otherwise, finally }
            if let ([first, ..], [handler]) = (&body[..], &handlers[..])
                && let Some(succeeds) = is_available(first)
                && handler.name.is_none() =>
        {
            if succeeds {
                vec![body, otherwise, finally]
            } else {
                vec![&mut handlers[0].body, finally]
            }
        }
        StmtKind::Import(all)
            if let [Import { path, span, .. }] = &all[..]
                && let Some(module) = path.strip_suffix(".*")
                && imports::resolve(module).is_some() =>
        {
            let one = |binds| Import { path: format!("{module}.{binds}"), binds, span: *span };
            *all = imports::members(module).into_iter().map(one).collect();
            return output.push(statement);
        }
        _ => return output.push(statement),
    };
    blocks.into_iter().flat_map(std::mem::take).for_each(|inner| flatten(inner, output));
}

fn tests_for_main(test: &Expr) -> bool {
    let ExprKind::Compare(left, rest) = &test.kind else { return false };
    let [(CompareOp::Eq, Expr { kind: ExprKind::Str(text), .. })] = &rest[..] else { return false };
    matches!(&left.kind, ExprKind::Name(name) if name == "__name__") && &**text == "__main__"
}

impl Reader {
    pub fn location(&self, span: Span) -> Location {
        Location { source: self.source.clone(), span }
    }

    pub fn error(&self, message: impl Into<String>, span: Span) -> Diagnostic {
        Diagnostic::new(message).label(self.location(span), "")
    }

    /// `None` for what has to be run.
    pub fn settle<T>(&self, outcome: Known<T>, span: Span) -> Result<Option<T>, Diagnostic> {
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(Unknown::Dynamic) => Ok(None),
            Err(Unknown::Invalid(problem)) if problem.labels.is_empty() => {
                Err(problem.label(self.location(span), ""))
            }
            Err(Unknown::Invalid(problem)) => Err(problem),
        }
    }

    pub fn value_of(&mut self, expr: &Expr) -> Result<Option<Value>, Diagnostic> {
        let outcome = self.evaluate(expr);
        self.settle(outcome, expr.span)
    }

    fn block(&mut self, block: &mut Vec<Stmt>, runs: Runs) -> Result<(), Diagnostic> {
        let outer = std::mem::take(&mut self.output);
        block.drain(..).try_for_each(|statement| self.statement(statement, runs))?;
        *block = std::mem::replace(&mut self.output, outer);
        Ok(())
    }

    fn statement(&mut self, mut statement: Stmt, runs: Runs) -> Result<(), Diagnostic> {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Import(all) => return all.iter().try_for_each(|it| self.import(it, runs)),
            StmtKind::Function(tree) if runs < Runs::Repeatedly || !tree.decorators.is_empty() => {
                let function = Value::function(self.function(tree)?);
                return self.definition(&tree.name, function, &tree.decorators, tree.span, runs);
            }
            StmtKind::Class(tree) => {
                let class = self.class(tree)?;
                let (class, rest) = self.decorated(class, &tree.decorators)?;
                if let [.., last] = rest {
                    let error =
                        self.error("a script's class cannot have this decorator", last.span);
                    return Err(
                        error.help("use Keelback's or `dataclass`, with constant arguments")
                    );
                }
                self.bind(&tree.name, class, tree.span, runs);
                return Ok(());
            }
            StmtKind::Assign { targets, value } if let [target] = &targets[..] => {
                if self.assign_known(target, value, runs)? {
                    return Ok(());
                }
            }
            StmtKind::Annotated { target, value: Some(value), .. } => {
                if self.assign_known(target, value, runs)? {
                    return Ok(());
                }
            }
            StmtKind::Return(_) => return Err(self.error("`return` outside a function", span)),
            _ => Node::Stmt(&statement).bound_names(&mut |name, _| _ = self.known.remove(name)),
        }
        let is_loop = matches!(statement.kind, StmtKind::For { .. } | StmtKind::While { .. });
        let inner =
            if is_loop || runs == Runs::Repeatedly { Runs::Repeatedly } else { Runs::Perhaps };
        for block in blocks_of(&mut statement) {
            self.block(block, inner)?;
        }
        self.output.push(statement);
        Ok(())
    }

    fn import(&mut self, import: &Import, runs: Runs) -> Result<(), Diagnostic> {
        let Import { binds, path, span } = import;
        let missing = || imports::unavailable(path).label(self.location(*span), "");
        let value = imports::resolve(path).ok_or_else(missing)?;
        if !self.bind(binds, value.clone(), *span, runs)
            && let Value::Path(path) = value
            && imports::is_computed(&path)
        {
            let import = Import { path: path.into(), ..import.clone() };
            self.output.push(Stmt { kind: StmtKind::Import(vec![import]), span: *span });
        }
        Ok(())
    }

    /// Whether that leaves nothing to run.
    fn assign_known(
        &mut self,
        target: &Expr,
        value: &Expr,
        runs: Runs,
    ) -> Result<bool, Diagnostic> {
        let known = self.value_of(value)?;
        Node::Expr(value).bound_names(&mut |name, _| _ = self.known.remove(name));
        keelback_syntax::visit::target_names(target, &mut |name, _| _ = self.known.remove(name));
        let (ExprKind::Name(name), Some(known)) = (&target.kind, known) else { return Ok(false) };
        let is_declaration = known.is_declaration();
        Ok(self.bind(name, known, target.span, runs) || is_declaration)
    }

    /// Notes a name's value. If that is a constant, assigns it too, and says so.
    fn bind(&mut self, name: &Name, value: Value, span: Span, runs: Runs) -> bool {
        let binding = value.binding();
        let may_differ = runs != Runs::Once && self.usage.is_rebound(name);
        if may_differ || self.usage.written.contains(name) {
            self.known.remove(name);
        } else {
            self.known.insert(name.clone(), value);
        }
        let Some(binding) = binding else { return false };
        if runs == Runs::Once && !self.usage.early.contains(name) {
            self.constants.entry(name.clone()).or_default().push(binding.clone());
        }
        let hidden = self.hidden(binding, span);
        self.assign(name, hidden, span);
        true
    }

    fn assign(&mut self, name: &Name, value: Expr, span: Span) {
        let targets = vec![Expr { kind: ExprKind::Name(name.clone()), span }];
        self.output.push(Stmt { kind: StmtKind::Assign { targets, value }, span });
    }

    fn hidden_name(&mut self, binding: Binding) -> Name {
        let name = format_smolstr!("<{}>", self.module.globals.len());
        self.module.globals.insert(name.clone(), binding);
        name
    }

    fn hidden(&mut self, binding: Binding, span: Span) -> Expr {
        Expr { kind: ExprKind::Name(self.hidden_name(binding)), span }
    }

    /// The value that an expression has at this point, for functions to read later.
    pub fn kept(&mut self, expr: &Expr) -> Result<Binding, Diagnostic> {
        if let Some(constant) = self.value_of(expr)?.as_ref().and_then(Value::binding) {
            return Ok(constant);
        }
        let binding = Binding::Assigned(self.module.add(Object::Variable));
        let name = self.hidden_name(binding.clone());
        self.assign(&name, expr.clone(), expr.span);
        self.hidden_variables.push(name);
        Ok(binding)
    }

    /// The function without its decorators.
    pub fn function(&mut self, tree: &Arc<tree::Function>) -> Result<HostId, Diagnostic> {
        let mut defaults = Vec::new();
        for param in &tree.params {
            if let Some(default) = &param.default {
                defaults.push((param.name.clone(), self.kept(default)?));
            }
        }
        let definition = HostFunction {
            tree: tree.clone(),
            options: None,
            inlining: Inlining::Auto,
            locals: Vec::new(),
            signatures: Vec::new(),
        };
        Ok(self.module.add(Object::Function(Function { definition, defaults, owner: None })))
    }

    /// Applies decorators from the innermost, and gives the ones that have to be run.
    pub fn decorated<'a>(
        &mut self,
        mut value: Value,
        mut decorators: &'a [Expr],
    ) -> Result<(Value, &'a [Expr]), Diagnostic> {
        while let [outer @ .., last] = decorators
            && let Some(decorator) = self.value_of(last)?
        {
            let arguments = Arguments { positional: vec![value.clone()], named: Vec::new() };
            let outcome = self.call(&decorator, arguments);
            let Some(result) = self.settle(outcome, last.span)? else { break };
            (value, decorators) = (result, outer);
        }
        Ok((value, decorators))
    }

    fn definition(
        &mut self,
        name: &Name,
        value: Value,
        decorators: &[Expr],
        span: Span,
        runs: Runs,
    ) -> Result<(), Diagnostic> {
        let (value, rest) = self.decorated(value, decorators)?;
        let Some(binding) = value.binding().filter(|_| !rest.is_empty()) else {
            self.bind(name, value, span, runs);
            return Ok(());
        };
        let call = |subject, decorator: &Expr| Expr {
            kind: ExprKind::Call(decorator.clone().into(), vec![Argument::Positional(subject)]),
            span: decorator.span,
        };
        let result = rest.iter().rev().fold(self.hidden(binding, span), call);
        self.known.remove(name);
        self.assign(name, result, span);
        Ok(())
    }

    fn finish(mut self, body: Vec<Stmt>) -> (Module, HostId) {
        let mut written: Vec<Name> = self.usage.written.iter().cloned().collect();
        written.append(&mut self.hidden_variables);
        let mut scope = Scope::of(&[], &body, written, Vec::new());
        let shared = scope.locals.iter().filter(|name| self.usage.read.contains(*name));
        for name in shared.cloned().collect::<Vec<_>>() {
            match self.constants.get(&name).map(Vec::as_slice) {
                Some(all @ [first, ..])
                    if all.len() == self.usage.bindings[&name]
                        && all.iter().all(|other| other == first) =>
                {
                    self.module.globals.insert(name, first.clone());
                }
                _ => scope.globals.push(name),
            }
        }
        for name in scope.globals.iter().filter(|name| !name.starts_with('<')) {
            let variable = Binding::Assigned(self.module.add(Object::Variable));
            self.module.globals.insert(name.clone(), variable);
        }
        let main = tree::Function {
            name: MODULE.into(),
            params: Vec::new(),
            body,
            decorators: Vec::new(),
            scope,
            source: self.source.clone(),
            span: Span::default(),
        };
        let main = self.function(&Arc::new(main)).expect("it has no defaults");
        (self.module, main)
    }
}

fn blocks_of(statement: &mut Stmt) -> Vec<&mut Vec<Stmt>> {
    match &mut statement.kind {
        StmtKind::If { then: body, otherwise, .. }
        | StmtKind::While { body, otherwise, .. }
        | StmtKind::For { body, otherwise, .. } => vec![body, otherwise],
        StmtKind::Try { body, handlers, otherwise, finally } => {
            let handlers = handlers.iter_mut().map(|handler| &mut handler.body);
            [body].into_iter().chain(handlers).chain([otherwise, finally]).collect()
        }
        StmtKind::With { body, .. } => vec![body],
        StmtKind::Match { cases, .. } => cases.iter_mut().map(|case| &mut case.body).collect(),
        _ => Vec::new(),
    }
}
