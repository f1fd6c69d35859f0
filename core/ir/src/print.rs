//! The text form of a body. Values and regions are numbered in order of appearance, so equal
//! code prints alike however it was built. With `{:#}`, a line that starts an instruction begins
//! with the number of its site and a tab.

use std::fmt::{self, Display, Formatter};
use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::{Body, Inst, Kind, Operation, Region, Value};

impl<O: Operation> Display for Body<O> {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let (values, regions) = Default::default();
        let mut printer = Printer { body: self, out, values, regions, depth: 0 };
        let results: Vec<_> = self.results.iter().map(ToString::to_string).collect();
        write!(printer.out, "-> ({})", results.join(", "))?;
        printer.region(self.entry)?;
        writeln!(printer.out)
    }
}

struct Printer<'a, 'f, O: Operation> {
    body: &'a Body<O>,
    out: &'a mut Formatter<'f>,
    values: FxHashMap<Value, usize>,
    regions: FxHashMap<Region, usize>,
    depth: usize,
}

impl<O: Operation> Printer<'_, '_, O> {
    fn region(&mut self, region: Region) -> fmt::Result {
        let data = &self.body[region];
        let cold = if data.cold { " cold" } else { "" };
        write!(self.out, "{cold} r{}", number(&mut self.regions, region))?;
        if !data.params.is_empty() {
            write!(self.out, "(")?;
            self.list(&data.params, true)?;
            write!(self.out, ")")?;
        }
        if let [only] = &data.insts[..] {
            write!(self.out, " {{ ")?;
            self.inst(only)?;
            return write!(self.out, " }}");
        }
        write!(self.out, " {{")?;
        self.depth += 2;
        for inst in &data.insts {
            writeln!(self.out)?;
            if self.out.alternate() {
                write!(self.out, "{}\t", inst.site.as_u32())?;
            }
            write!(self.out, "{:1$}", "", self.depth)?;
            self.inst(inst)?;
        }
        self.depth -= 2;
        write!(self.out, "\n{:1$}}}", "", self.depth)
    }

    fn inst(&mut self, inst: &Inst<O>) -> fmt::Result {
        if !inst.results.is_empty() {
            self.list(&inst.results, true)?;
            write!(self.out, " = ")?;
        }
        match &inst.kind {
            Kind::Op(op) => write!(self.out, "{op}"),
            Kind::Call(callee) => write!(self.out, "call {callee}"),
            Kind::Block(_) => write!(self.out, "block"),
            Kind::If(..) => write!(self.out, "if"),
            Kind::Loop(_) => write!(self.out, "loop"),
            Kind::For(_) => write!(self.out, "for"),
            Kind::Try(..) => write!(self.out, "try"),
            Kind::Exit(to) => write!(self.out, "exit r{}", number(&mut self.regions, *to)),
            Kind::Repeat(to) => write!(self.out, "repeat r{}", number(&mut self.regions, *to)),
            Kind::Fail => write!(self.out, "fail"),
            Kind::Unreachable => write!(self.out, "unreachable"),
        }?;
        if !inst.args.is_empty() {
            write!(self.out, " ")?;
            self.list(&inst.args, false)?;
        }
        for (index, region) in inst.kind.regions().enumerate() {
            write!(self.out, "{}", if index > 0 { " else" } else { "" })?;
            self.region(region)?;
        }
        Ok(())
    }

    fn list(&mut self, values: &[Value], with_types: bool) -> fmt::Result {
        for (index, &value) in values.iter().enumerate() {
            write!(self.out, "{}", if index > 0 { ", " } else { "" })?;
            let ty = self.body.ty(value);
            if O::is_static(ty) {
                write!(self.out, "{ty}")?;
                continue;
            }
            write!(self.out, "v{}", number(&mut self.values, value))?;
            if with_types {
                write!(self.out, ": {ty}")?;
            }
        }
        Ok(())
    }
}

fn number<K: Eq + Hash>(numbers: &mut FxHashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}
