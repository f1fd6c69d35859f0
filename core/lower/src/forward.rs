//! Taking references out of objects that do not escape.
//!
//! The optimizer keeps a block in registers only if it holds no references, as freeing those needs
//! the block. So a field of references leaves its object here, if the object is only used for its
//! fields and that one is only assigned in the region that made it. Each read then gets the value
//! that was assigned last in program order: no branch or loop can come between the two.

use std::sync::Arc;

use cranelift_entity::SecondaryMap;
use cranelift_entity::packed_option::PackedOption;
use keelback_ir::{Region, Value, Values};
use keelback_types::typed::{Body, Kind, Op};
use keelback_types::{Composite, Type};

/// An object in a field may only stop escaping once that field has gone, so this is how deeply
/// objects can nest and still vanish.
const ROUNDS: usize = 4;

struct Object {
    ty: Arc<Composite>,
    home: Region,
    escapes: bool,
    /// Whether each field can leave.
    leaves: Vec<bool>,
    current: Values,
}

#[derive(Default)]
struct Forwarder {
    objects: Vec<Object>,
    /// The index of the object that a value is.
    known: SecondaryMap<Value, Option<usize>>,
    replaced: SecondaryMap<Value, PackedOption<Value>>,
}

pub fn forward_fields(body: &mut Body) {
    for _ in 0..ROUNDS {
        let mut forwarder = Forwarder::default();
        forwarder.survey(body, body.entry);
        if !forwarder.objects.iter().any(Object::changes) {
            return;
        }
        forwarder.rewrite(body, body.entry);
    }
}

impl Object {
    fn changes(&self) -> bool {
        !self.escapes && self.leaves.contains(&true)
    }

    fn remainder(&self) -> Type {
        let fields = self.ty.fields.iter().zip(&self.leaves);
        let fields = fields.map(|(ty, &leaves)| if leaves { Type::NONE } else { ty.clone() });
        Type::Object(Composite { class: self.ty.class.clone(), fields: fields.collect() }.into())
    }
}

impl Forwarder {
    fn survey(&mut self, body: &Body, region: Region) {
        for inst in &body[region].insts {
            for (position, &arg) in inst.args.iter().enumerate() {
                let Some(index) = self.known[arg] else { continue };
                let object = &mut self.objects[index];
                match (&inst.kind, position) {
                    (Kind::Op(Op::GetField(_)), 0) => {}
                    (&Kind::Op(Op::SetField(field)), 0) => {
                        object.leaves[field as usize] &= region == object.home;
                    }
                    (Kind::Op(Op::Cast), 0)
                        if matches!(body.ty(inst.results[0]), Type::Object(to)
                            if to.fields.is_empty() || *to == object.ty) =>
                    {
                        self.known[inst.results[0]] = Some(index);
                    }
                    _ => object.escapes = true,
                }
            }
            if let (Kind::Op(Op::New), &[result]) = (&inst.kind, &inst.results[..])
                && let Type::Object(ty) = body.ty(result)
            {
                self.known[result] = Some(self.objects.len());
                let leaves = ty.fields.iter().map(Type::holds_references).collect();
                let (ty, current) = (ty.clone(), Values::new());
                self.objects.push(Object { ty, home: region, escapes: false, leaves, current });
            }
            inst.kind.regions().for_each(|inner| self.survey(body, inner));
        }
    }

    fn rewrite(&mut self, body: &mut Body, region: Region) {
        let mut insts = std::mem::take(&mut body[region].insts);
        insts.retain_mut(|inst| {
            let subject = if inst.kind == Kind::Op(Op::New) { &inst.results } else { &inst.args };
            let index = subject.first().and_then(|&value| self.known[value]);
            for arg in &mut inst.args {
                *arg = self.replaced[*arg].expand().unwrap_or(*arg);
            }
            inst.kind.regions().for_each(|inner| self.rewrite(body, inner));
            let object = index.map(|index| &mut self.objects[index]).filter(|it| it.changes());
            let (Some(object), Kind::Op(op)) = (object, &inst.kind) else { return true };
            match *op {
                Op::New => {
                    object.current = inst.args.clone();
                    body.values[inst.results[0]] = object.remainder();
                    let gone = inst.args.iter_mut().zip(&object.leaves).filter(|(_, it)| **it);
                    gone.for_each(|(arg, _)| *arg = body.new_value(Type::NONE));
                    return true;
                }
                Op::Cast => self.replaced[inst.results[0]] = inst.args[0].into(),
                Op::GetField(field) if object.leaves[field as usize] => {
                    self.replaced[inst.results[0]] = object.current[field as usize].into();
                }
                Op::SetField(field) if object.leaves[field as usize] => {
                    object.current[field as usize] = inst.args[1];
                }
                _ => return true,
            }
            false
        });
        body[region].insts = insts;
    }
}
