//! Checks a body's structure: scopes, single definitions, terminators, and the types that
//! constructs, jumps and calls pass. Each IR checks its own operations.

use cranelift_entity::EntitySet;

use crate::{Body, FuncId, Inst, Kind, Operation, Region, Value};

impl<O: Operation> Body<O> {
    /// `callee` gives the body of a called function, for its parameter and result types.
    pub fn verify<'a>(&'a self, callee: impl Fn(FuncId) -> &'a Self) -> Result<(), String> {
        let (defined, visible, entered) = Default::default();
        let mut verifier =
            Verifier { body: self, callee: &callee, defined, visible, entered, labels: Vec::new() };
        let label = Label { region: self.entry, exit: self.results.iter().collect(), repeat: None };
        verifier.region(label).map_err(|problem| format!("{problem}, in {self}"))
    }

    fn types(&self, values: &[Value]) -> Types<'_, O> {
        values.iter().map(|&value| self.ty(value)).collect()
    }
}

type Types<'a, O> = Vec<&'a <O as Operation>::Type>;

/// An enclosing region, with what jumps to it must pass.
struct Label<'a, O: Operation> {
    region: Region,
    exit: Types<'a, O>,
    repeat: Option<Types<'a, O>>,
}

struct Verifier<'a, 'c, O: Operation> {
    body: &'a Body<O>,
    callee: &'c dyn Fn(FuncId) -> &'a Body<O>,
    defined: EntitySet<Value>,
    visible: EntitySet<Value>,
    entered: EntitySet<Region>,
    labels: Vec<Label<'a, O>>,
}

impl<'a, O: Operation> Verifier<'a, '_, O> {
    fn region(&mut self, label: Label<'a, O>) -> Result<(), String> {
        let data = &self.body[label.region];
        require(self.entered.insert(label.region), "a region has two owners")?;
        let terminator = data.insts.iter().position(|inst| inst.kind.is_terminator());
        let ends_well = terminator.is_some_and(|index| index + 1 == data.insts.len());
        require(ends_well, "a region does not end with its only terminator")?;
        self.labels.push(label);
        self.define(&data.params)?;
        for (index, inst) in data.insts.iter().enumerate() {
            self.inst(inst).map_err(|problem| match &inst.kind {
                Kind::Op(op) => format!("{problem}, at `{op}` #{index}"),
                _ => format!("{problem}, at #{index}"),
            })?;
        }
        for &value in data.params.iter().chain(data.insts.iter().flat_map(|inst| &inst.results)) {
            self.visible.remove(value);
        }
        self.labels.pop();
        Ok(())
    }

    fn inst(&mut self, inst: &'a Inst<O>) -> Result<(), String> {
        let body = self.body;
        let usable = |&arg: &Value| self.visible.contains(arg) || O::is_static(body.ty(arg));
        require(inst.args.iter().all(usable), "a value is used outside its scope")?;
        let (args, results) = (body.types(&inst.args), body.types(&inst.results));
        let mut repeat = None;
        match inst.kind {
            Kind::Op(_) => {}
            Kind::Call(callee) => {
                let callee = (self.callee)(callee);
                agree::<O>("a call's arguments", &args, &callee.types(callee.params()))?;
                let expected: Vec<_> = callee.results.iter().collect();
                agree::<O>("a call's results", &results, &expected)?;
            }
            Kind::If(..) => require(args.len() == 1, "an `if` needs one condition")?,
            Kind::Block(_) | Kind::Try(..) | Kind::Fail | Kind::Unreachable => {
                require(args.is_empty(), "stray operands")?;
            }
            Kind::Loop(region) => {
                agree::<O>("a loop's operands", &args, &body.types(&body[region].params))?;
                repeat = Some(args);
            }
            Kind::For(region) => {
                let params = body.types(&body[region].params);
                require(args.len() >= 2 && !params.is_empty(), "a `for` lacks its index")?;
                agree::<O>("a `for`'s operands", &args[2..], &params[1..])?;
                agree::<O>("a `for`'s results", &results, &params[1..])?;
                repeat = Some(results.clone());
            }
            Kind::Exit(target) => agree::<O>("an exit's values", &args, &self.label(target)?.exit)?,
            Kind::Repeat(target) => {
                let carried = self.label(target)?.repeat.as_ref().ok_or("only loops repeat")?;
                agree::<O>("a repeat's values", &args, carried)?;
            }
        }
        require(!inst.kind.is_terminator() || results.is_empty(), "a terminator has results")?;
        for region in inst.kind.regions() {
            require(repeat.is_some() || body[region].params.is_empty(), "stray parameters")?;
            self.region(Label { region, exit: results.clone(), repeat: repeat.clone() })?;
        }
        self.define(&inst.results)
    }

    fn label(&self, target: Region) -> Result<&Label<'a, O>, String> {
        let label = self.labels.iter().rfind(|label| label.region == target);
        label.ok_or_else(|| "a jump's target does not enclose it".into())
    }

    fn define(&mut self, values: &[Value]) -> Result<(), String> {
        values.iter().try_for_each(|&value| {
            self.visible.insert(value);
            let is_new = self.defined.insert(value) || O::is_static(self.body.ty(value));
            require(is_new, "a value is defined twice")
        })
    }
}

pub(crate) fn require(holds: bool, problem: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(problem.into()) }
}

fn agree<O: Operation>(
    what: &str,
    found: &[&O::Type],
    expected: &[&O::Type],
) -> Result<(), String> {
    let list =
        |types: &[&O::Type]| types.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    if found == expected {
        return Ok(());
    }
    Err(format!("{what} are ({}) rather than ({})", list(found), list(expected)))
}
