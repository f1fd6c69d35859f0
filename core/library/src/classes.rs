//! The library's classes: what they inherit, and the types of their instances.

use std::sync::Arc;

use keelback_syntax::Name;
use keelback_types::{Class, Composite, DType, LibraryId, Number, Type};

use crate::{DefinitionKind, Library};

/// A class as its source declares it.
pub(crate) struct Declaration {
    pub id: LibraryId,
    /// The class's own name in the source, by which subclasses name it.
    pub own_name: &'static str,
    pub bases: Vec<&'static str>,
    /// Each with its annotation. Those of its bases are not here.
    pub fields: Vec<(&'static str, &'static str)>,
}

impl Library {
    /// A method or an attribute that a class has from a base. `path` is `<class>.<member>`.
    pub(crate) fn inherited(&self, path: &str) -> Option<LibraryId> {
        let (class, member) = path.rsplit_once('.')?;
        self.bases(class).find_map(|base| self.export(&format!("{base}.{member}")))
    }

    pub fn inherits(&self, class: &str, ancestor: &str) -> bool {
        class == ancestor || self.bases(class).any(|base| self.inherits(base, ancestor))
    }

    /// The fields of a `@shared` class's instance. `values` are the types of its `Value` fields.
    pub fn instance(
        &self,
        class: &str,
        values: impl IntoIterator<Item = Type>,
    ) -> Option<Composite> {
        let (declaration, mut values) = (self.classes.get(class)?, values.into_iter());
        let byte = Type::from(Number::numpy(DType::UINT8));
        let fields = self.fields(class).into_iter().map(|(_, annotation)| match annotation {
            "int" => Some(Type::INT),
            "bool" => Some(Type::BOOL),
            "Pointer" => Some(Type::Pointer(byte.clone().into())),
            _ => values.next(),
        });
        let DefinitionKind::Class(class) = &self.definition(declaration.id).kind else {
            unreachable!("it is declared as one")
        };
        Some(Composite { class: class.clone(), fields: fields.collect::<Option<_>>()? })
    }

    /// Gives each class its fields, once all of their bases are known.
    pub(crate) fn complete_classes(&mut self) {
        let named = |name: &Name| self.fields(name).into_iter().map(|(field, _)| field.into());
        let all: Vec<(LibraryId, Vec<Name>)> =
            self.classes.iter().map(|(name, class)| (class.id, named(name).collect())).collect();
        for (id, fields) in all {
            if let DefinitionKind::Class(class) = &mut self.definitions[id.0 as usize].kind {
                *class = Arc::new(Class { fields, ..(**class).clone() });
            }
        }
    }

    fn fields(&self, class: &str) -> Vec<(&'static str, &'static str)> {
        let inherited = self.bases(class).flat_map(|base| self.fields(base));
        inherited.chain(self.classes[class].fields.iter().copied()).collect()
    }

    /// A base is the class of that name, first sought in the same folder. One that the library does
    /// not declare is only there for mypy.
    fn bases(&self, class: &str) -> impl Iterator<Item = &Name> {
        let folder = |class: &Declaration| {
            self.modules[self.definition(class.id).module].path.rsplit_once('/').map(|it| it.0)
        };
        self.classes.get(class).into_iter().flat_map(move |class| {
            class.bases.iter().filter_map(move |&base| {
                let named = self.classes.iter().filter(|(_, it)| it.own_name == base);
                named.min_by_key(|(_, it)| folder(it) != folder(class)).map(|(name, _)| name)
            })
        })
    }
}
