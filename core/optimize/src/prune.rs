//! Drops the functions and data that the entry does not reach, and renumbers the rest.

use cranelift_entity::{EntitySet, PrimaryMap, SecondaryMap};
use keelback_ir::low::{Kind, Module, Op};

pub fn run(module: &mut Module) {
    let (mut functions, mut data) = (EntitySet::new(), EntitySet::new());
    let mut pending = vec![module.entry];
    while let Some(id) = pending.pop() {
        if functions.insert(id) {
            let body = &module.functions[id].body;
            body.walk(body.entry, &mut |inst| match inst.kind {
                Kind::Call(callee) | Kind::Op(Op::FunctionAddress(callee)) => pending.push(callee),
                Kind::Op(Op::Data(id)) => drop(data.insert(id)),
                _ => {}
            });
        }
    }
    let functions = retain(&mut module.functions, &functions);
    let data = retain(&mut module.data, &data);
    module.entry = functions[module.entry].expect("the entry is kept");
    for function in module.functions.values_mut() {
        function.body.walk_mut(function.body.entry, &mut |inst| match &mut inst.kind {
            Kind::Call(id) | Kind::Op(Op::FunctionAddress(id)) => {
                *id = functions[*id].unwrap_or(*id)
            }
            Kind::Op(Op::Data(id)) => *id = data[*id].unwrap_or(*id),
            _ => {}
        });
    }
}

/// Gives the new id of each entry that is kept.
fn retain<K: cranelift_entity::EntityRef, V>(
    map: &mut PrimaryMap<K, V>,
    kept: &EntitySet<K>,
) -> SecondaryMap<K, Option<K>> {
    let mut ids = SecondaryMap::new();
    for (id, entry) in std::mem::take(map).into_iter().filter(|entry| kept.contains(entry.0)) {
        ids[id] = Some(map.push(entry));
    }
    ids
}
