//! The state shared by all functions of one program: their instances, and the program's tables.

use std::rc::Rc;
use std::sync::Arc;

use cranelift_entity::PrimaryMap;
use keelback_ir::low::Target;
use keelback_ir::{Builder, FuncId, Operation, Site};
use keelback_library::library;
use keelback_syntax::{Diagnostic, Location, Name, Source, Span, tree};
use keelback_types::typed::{Body, Function, Interface, Kind, Program};
use keelback_types::{Home, HostId, Inlining, Options, Origin, Static, Type};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::elements::OpenTypes;
use crate::exceptions::exception_type;
use crate::failure::{Blame, Failure, describe_all};
use crate::frame::Frame;
use crate::generators::machine::{self, Machine};
use crate::liveness::Locals;
use crate::overloads::{Offer, Reply};
use crate::raised::Raised;
use crate::user::model::HostClass;
use crate::{Binding, Host, HostFunction, Signature};

/// How deeply calls may nest while they are typed, which only endless specialization reaches.
const MAX_CALL_DEPTH: usize = 250;
/// How often a loop or a recursive function is typed before its types count as never settling.
pub(crate) const MAX_PASSES: usize = 32;
/// How often the whole program is typed. Each container that is filled from another takes a pass.
const MAX_PROGRAM_PASSES: usize = 200;

pub(crate) struct Compilation<'h> {
    pub host: &'h dyn Host,
    pub target: Target,
    pub interface: Interface,
    pub functions: PrimaryMap<FuncId, Function>,
    instances: FxHashMap<Key, State>,
    /// The instances being typed, outermost first.
    stack: Vec<InProgress>,
    /// Finished instances that assumed the result of one that is still being typed.
    provisional: Vec<Key>,
    pub open: OpenTypes,
    pub receivers: Vec<FuncId>,
    pub raised: Raised,
    /// The user's call whose library code is being typed.
    pub user_call: Option<Location>,
    /// By the generator function's instance, with the type of its items.
    machines: FxHashMap<FuncId, (Machine, Type)>,
    /// What comprehensions and parallel loops become, by their place and their variant.
    pub inner_functions: FxHashMap<(*const tree::Function, Span, usize), Arc<tree::Function>>,
    /// The generator expressions that may outlive their statement.
    pub lasting: FxHashSet<(*const Source, Span)>,
    pub known: Known,
    /// How many compilations this one is [apart](Self::apart) from.
    pub nested_trials: usize,
    locals: FxHashMap<*const tree::Function, Rc<Locals>>,
}

/// The host's answers, and what follows from those alone.
#[derive(Default)]
pub(crate) struct Known {
    functions: FxHashMap<HostId, Result<Arc<HostFunction>, Diagnostic>>,
    classes: FxHashMap<HostId, Result<Arc<HostClass>, Diagnostic>>,
    bindings: FxHashMap<(Question, HostId, Name), Result<Binding, Diagnostic>>,
    pub adapters: FxHashMap<(HostId, Type), Result<Binding, Diagnostic>>,
    pub replies: FxHashMap<Offer, Reply>,
    /// Why a method in a call table cannot be typed, by its name and arguments.
    pub trials: FxHashMap<Vec<Type>, Option<String>>,
}

/// Something with a body that can be called.
#[derive(Clone)]
pub(crate) struct Callee {
    /// A static function, or a closure's record.
    pub ty: Type,
    pub tree: Arc<tree::Function>,
    pub home: Home,
    pub options: Options,
    pub inlining: Inlining,
    pub declared: Option<Arc<HostFunction>>,
}

/// A function specialized on its parameter types.
#[derive(Clone)]
pub(crate) struct Instance {
    pub id: FuncId,
    pub result: Type,
    /// It only works out a constant, so calls to it need no code.
    pub is_trivial: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Question {
    Global,
    Attribute,
    Default,
    Stream { is_shared: bool },
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Key {
    function: Type,
    options: Options,
    params: Vec<Type>,
    result: Option<Type>,
}

enum State {
    /// At this depth of the stack.
    Typing(usize),
    Done {
        outcome: Result<Instance, Failure>,
        assumes: Option<usize>,
    },
}

struct InProgress {
    /// What recursive calls are told.
    assumed: Instance,
    is_recursive: bool,
    /// The outermost instance on the stack whose assumed result this one has used.
    assumes: usize,
}

impl<'h> Compilation<'h> {
    pub fn new(host: &'h dyn Host, target: Target) -> Self {
        let errors = [
            Type::Never,
            exception_type("builtins.RecursionError", "maximum recursion depth exceeded"),
            exception_type("builtins.MemoryError", "out of memory"),
        ];
        let interface = Interface {
            params: Vec::new(),
            globals: Vec::new(),
            result: Type::Never,
            errors: errors.into_iter().collect(),
            sites: [None].into_iter().collect(),
            remarks: Vec::new(),
            callbacks: Vec::new(),
            yields: false,
        };
        Self {
            host,
            target,
            interface,
            functions: PrimaryMap::new(),
            instances: FxHashMap::default(),
            stack: Vec::new(),
            provisional: Vec::new(),
            open: OpenTypes::default(),
            receivers: Vec::new(),
            raised: Raised::default(),
            user_call: None,
            machines: FxHashMap::default(),
            inner_functions: FxHashMap::default(),
            lasting: FxHashSet::default(),
            known: Known::default(),
            nested_trials: 0,
            locals: FxHashMap::default(),
        }
    }

    pub fn run(mut self, function: HostId, signature: &Signature) -> Result<Program, Diagnostic> {
        let function = Static::Function(Home::Host(function)).into();
        let callee = self.callee(&function, Options::default())?.expect("it is a function");
        let while_compiling = |failure: Failure| {
            let arguments = describe_all(&signature.params);
            Diagnostic { wants_constant: failure.wants_constant, ..*failure.diagnostic }
                .note(format!("while compiling {}({arguments})", callee.tree.name))
        };
        let entry = self.settle(&callee, &signature.params, signature.result.as_ref());
        let entry = entry.map_err(while_compiling)?;
        self.build_machines();
        self.interface.result = entry.result;
        let Self { functions, receivers, interface, .. } = self;
        Ok(Program { functions, entry: entry.id, receivers, interface })
    }

    /// Types the whole program until nothing that it assumed has changed.
    pub fn settle(
        &mut self,
        callee: &Callee,
        params: &[Type],
        result: Option<&Type>,
    ) -> Result<Instance, Failure> {
        for _ in 0..MAX_PROGRAM_PASSES {
            self.start_pass();
            self.interface.params = self.open.arguments(params);
            let entry = self.instance(callee, self.interface.params.clone(), result.cloned());
            let entry = entry
                .and_then(|entry| self.stepping(callee, entry))
                .and_then(|entry| Ok(Instance { id: self.receiving(callee, entry.id)?, ..entry }));
            if self.open.nests_endlessly {
                return Err(unsettled(callee, "makes a container that holds itself"));
            }
            if !self.open.is_stale && !self.raised.is_stale(&self.interface) {
                return entry;
            }
        }
        Err(unsettled(callee, "has containers whose types never settle"))
    }

    /// Works in a compilation that shares nothing with this one but what is [`Known`].
    pub fn apart<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let (known, nested_trials) = (std::mem::take(&mut self.known), self.nested_trials + 1);
        let mut other = Self { known, nested_trials, ..Self::new(self.host, self.target) };
        let result = work(&mut other);
        self.known = other.known;
        result
    }

    fn start_pass(&mut self) {
        self.functions.clear();
        self.instances.clear();
        self.machines.clear();
        self.receivers.clear();
        self.interface.globals.clear();
        self.interface.remarks.clear();
        self.interface.callbacks.clear();
        self.interface.yields = false;
        self.interface.sites = [None].into_iter().collect();
        self.open.start_pass();
        self.raised.start_pass();
    }

    /// The functions that will run a generator as a state machine.
    pub fn machine(&mut self, generator: &Instance) -> Machine {
        let declare = |functions: &mut PrimaryMap<FuncId, Function>| {
            // Until it is built, its body only says that it raises what the generator does.
            let mut body = Body::new([], vec![Type::NONE]);
            let entry = body.entry;
            Builder::new(&mut body, entry, Site::CALLER).push(Kind::Call(generator.id), &[], []);
            let Function { name, in_library, .. } = &functions[generator.id];
            let (name, in_library, inlining) = (name.clone(), *in_library, Inlining::Auto);
            functions.push(Function { name, body, inlining, in_library, variables: Vec::new() })
        };
        let known = self.machines.entry(generator.id).or_insert_with(|| {
            (
                Machine {
                    start: declare(&mut self.functions),
                    resume: declare(&mut self.functions),
                },
                Type::Never,
            )
        });
        known.1 = generator.result.clone();
        known.0
    }

    fn build_machines(&mut self) {
        for (generator, (Machine { start, resume }, item)) in std::mem::take(&mut self.machines) {
            if let Some(body) = self.finished_body(generator) {
                (self.functions[start].body, self.functions[resume].body) =
                    machine::build(body, &item);
            }
        }
    }

    /// `None` while the function is being typed, or if that failed.
    pub fn finished_body(&self, id: FuncId) -> Option<&Body> {
        Some(&self.functions[id].body).filter(|body| !body.results.is_empty())
    }

    /// The body behind a value of type `ty`, if it has one.
    pub fn callee(&mut self, ty: &Type, caller: Options) -> Result<Option<Callee>, Diagnostic> {
        let (tree, home, options, inlining, declared) = match ty {
            &Type::Static(Static::Function(home @ Home::Library(id))) => {
                let outlined = library().definition(id).outlined;
                let inlining = if outlined { Inlining::Never } else { Inlining::Always };
                (library().tree(id)?, home, caller, inlining, None)
            }
            &Type::Static(Static::Function(home @ Home::Host(id))) => {
                let known =
                    self.known.functions.entry(id).or_insert_with(|| self.host.function(id));
                let function = known.clone()?;
                let options = function.options.unwrap_or(caller);
                (function.tree.clone(), home, options, function.inlining, Some(function))
            }
            Type::Record(record) if let Origin::Closure(closure) = &record.class.origin => {
                let in_library = matches!(closure.home, Home::Library(_));
                let inlining = if in_library { Inlining::Always } else { Inlining::Auto };
                let declared = match closure.home {
                    // A parallel loop's variables are its function's.
                    Home::Host(id) if closure.tree.name == crate::parallel::NAME => {
                        self.known.functions[&id].as_ref().ok()
                    }
                    _ => None,
                };
                let declared = declared.map(|outer| {
                    Arc::new(HostFunction { signatures: Vec::new(), ..(**outer).clone() })
                });
                (closure.tree.clone(), closure.home, closure.options, inlining, declared)
            }
            _ => return Ok(None),
        };
        let is_iteration = tree.name == crate::parallel::NAME;
        let options = if is_iteration { options } else { options.called_from(caller) };
        Ok(Some(Callee { ty: ty.clone(), tree, home, options, inlining, declared }))
    }

    pub fn instance(
        &mut self,
        callee: &Callee,
        params: Vec<Type>,
        result: Option<Type>,
    ) -> Result<Instance, Failure> {
        let key = Key { function: callee.ty.clone(), options: callee.options, params, result };
        let (outcome, assumes) = match self.instances.get(&key) {
            Some(State::Done { outcome, assumes }) => (outcome.clone(), *assumes),
            Some(&State::Typing(depth)) => {
                self.stack[depth].is_recursive = true;
                (Ok(self.stack[depth].assumed.clone()), Some(depth))
            }
            None => self.new_instance(callee, key),
        };
        if let (Some(depth), Some(caller)) = (assumes, self.stack.last_mut()) {
            caller.assumes = caller.assumes.min(depth);
        }
        outcome
    }

    /// Types an instance. Recursive calls first assume that it never returns, then whatever the
    /// pass before found, until the assumption holds.
    fn new_instance(
        &mut self,
        callee: &Callee,
        key: Key,
    ) -> (Result<Instance, Failure>, Option<usize>) {
        let depth = self.stack.len();
        if depth >= MAX_CALL_DEPTH {
            let problem = format!("is reached through more than {MAX_CALL_DEPTH} nested calls");
            return (Err(unsettled(callee, &problem)), None);
        }
        let id = self.functions.push(Function {
            name: callee.tree.name.clone(),
            body: Body::new([], Vec::new()),
            inlining: callee.inlining,
            in_library: matches!(callee.home, Home::Library(_)),
            variables: Vec::new(),
        });
        let result = key.result.clone().unwrap_or(Type::Never);
        let assumed = Instance { id, result, is_trivial: false };
        self.stack.push(InProgress { assumed, is_recursive: false, assumes: depth });
        self.instances.insert(key.clone(), State::Typing(depth));

        let first_provisional = self.provisional.len();
        let mut outcome = Err(unsettled(callee, "has a result type that never settles"));
        for _ in 0..MAX_PASSES {
            let assumed = self.stack[depth].assumed.result.clone();
            let frame = Frame::new(self, callee, &key.params);
            let (typed, failure) = frame.function(
                key.result.as_ref(),
                &assumed,
                depth == 0 && !callee.tree.scope.is_generator,
            );
            let result = typed.result;
            if self.stack[depth].is_recursive && result != assumed {
                self.stack[depth].assumed.result = result;
                for stale in self.provisional.drain(first_provisional..) {
                    self.instances.remove(&stale);
                }
                continue;
            }
            let is_trivial = result.is_static() && has_no_effect(&typed.body);
            if failure.is_none() {
                self.functions[id].body = typed.body;
                self.functions[id].variables = typed.variables;
            }
            outcome = failure.map_or(Ok(Instance { id, result, is_trivial }), Err);
            break;
        }

        let finished = self.stack.pop().expect("it was pushed above");
        let assumes = (finished.assumes < depth).then_some(finished.assumes);
        for dependent in &self.provisional[first_provisional..] {
            if let Some(State::Done { assumes: theirs, .. }) = self.instances.get_mut(dependent) {
                *theirs = assumes;
            }
        }
        match assumes {
            Some(_) => self.provisional.push(key.clone()),
            None => self.provisional.truncate(first_provisional),
        }
        self.instances.insert(key, State::Done { outcome: outcome.clone(), assumes });
        (outcome, assumes)
    }

    pub fn ask(
        &mut self,
        question: Question,
        of: HostId,
        name: &Name,
    ) -> Result<Binding, Diagnostic> {
        let ask = || match question {
            Question::Global => self.host.global(of, name),
            Question::Attribute => self.host.attribute(of, name),
            Question::Stream { is_shared } => self.host.stream(name, is_shared),
            Question::Default => self.host.default(of, name),
        };
        self.known.bindings.entry((question, of, name.clone())).or_insert_with(ask).clone()
    }

    pub fn class(&mut self, id: HostId) -> Result<Arc<HostClass>, Diagnostic> {
        self.known.classes.entry(id).or_insert_with(|| self.host.class(id)).clone()
    }

    /// The index and type of a global that is passed with each call.
    pub fn global(&mut self, key: HostId, ty: &Type) -> (u32, Type) {
        let globals = &mut self.interface.globals;
        let index = globals.iter().position(|(other, _)| *other == key).unwrap_or_else(|| {
            globals.push((key, self.open.global(key, ty)));
            globals.len() - 1
        });
        (index as u32, globals[index].1.clone())
    }

    pub fn locals(&mut self, tree: &Arc<tree::Function>) -> Rc<Locals> {
        let new = || Rc::new(Locals::new(tree.clone()));
        self.locals.entry(Arc::as_ptr(tree)).or_insert_with(new).clone()
    }
}

fn has_no_effect(body: &Body) -> bool {
    body[body.entry].insts.iter().all(|inst| match &inst.kind {
        Kind::Op(op) => op.is_removable(),
        kind => matches!(kind, Kind::Exit(_)),
    })
}

fn unsettled(callee: &Callee, problem: &str) -> Failure {
    let tree = &callee.tree;
    let location = keelback_syntax::Location { source: tree.source.clone(), span: tree.span };
    let diagnostic = Diagnostic::new(format!("`{}` {problem}", tree.name))
        .label(location, "")
        .help("make each recursive call take and return the same types");
    let blame = if matches!(callee.home, Home::Host(_)) { Blame::User } else { Blame::Library };
    Failure::new(diagnostic, blame)
}
