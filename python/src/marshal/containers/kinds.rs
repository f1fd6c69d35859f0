//! Python's container classes, as columns of objects: the items, or the keys and the values.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyDict, PyFrozenSet, PyList, PySet};

use crate::package;

type Columns<'py> = Vec<Vec<Bound<'py, PyAny>>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    List,
    Dict,
    Set,
    FrozenSet,
    Deque,
    DefaultDict,
    Counter,
}

const NAMES: [(Kind, &str); 7] = [
    (Kind::List, "builtins.list"),
    (Kind::Dict, "builtins.dict"),
    (Kind::Set, "builtins.set"),
    (Kind::FrozenSet, "builtins.frozenset"),
    (Kind::Deque, "collections.deque"),
    (Kind::DefaultDict, "collections.defaultdict"),
    (Kind::Counter, "collections.Counter"),
];

impl Kind {
    /// A subclass may mean anything, so it has no kind.
    #[inline]
    pub fn of(value: &Bound<'_, PyAny>) -> Option<Self> {
        if value.is_exact_instance_of::<PyList>() {
            return Some(Self::List);
        }
        let found =
            classes(value.py()).iter().position(|it| it.as_ptr() == value.get_type_ptr().cast());
        found.map(|index| NAMES[index].0)
    }

    pub fn named(class: &str) -> Option<Self> {
        NAMES.iter().find(|(_, name)| *name == class).map(|(kind, _)| *kind)
    }

    pub fn name(self) -> &'static str {
        NAMES[self as usize].1
    }

    pub fn columns(self) -> usize {
        if matches!(self, Self::Dict | Self::DefaultDict | Self::Counter) { 2 } else { 1 }
    }

    pub fn can_be_typed(self) -> bool {
        matches!(self, Self::List | Self::Dict)
    }

    /// Whether changes that keep its length can be made one item at a time.
    pub fn can_assign(self, keeps_keys: bool) -> bool {
        matches!(self, Self::List | Self::Deque) || (self.columns() == 2 && keeps_keys)
    }

    pub fn contents<'py>(self, container: &Bound<'py, PyAny>) -> PyResult<Columns<'py>> {
        Ok(match (container.cast::<PyList>(), container.cast::<PyDict>()) {
            (Ok(list), _) => vec![list.iter().collect()],
            (_, Ok(dict)) => <[_; 2]>::from(dict.iter().unzip::<_, _, Vec<_>, Vec<_>>()).into(),
            _ => vec![container.try_iter()?.collect::<PyResult<_>>()?],
        })
    }

    pub fn limit(self, container: &Bound<'_, PyAny>) -> PyResult<Option<usize>> {
        match self {
            Self::Deque => container.getattr(intern!(container.py(), "maxlen"))?.extract(),
            _ => Ok(None),
        }
    }

    pub fn make<'py>(
        self,
        py: Python<'py>,
        mut columns: Columns<'py>,
        limit: Option<usize>,
        factory: Option<Bound<'py, PyAny>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let class = classes(py)[self as usize].bind(py);
        match self {
            Self::List => Ok(PyList::new(py, columns.remove(0))?.into_any()),
            Self::Set => Ok(PySet::new(py, &columns[0])?.into_any()),
            Self::FrozenSet => Ok(PyFrozenSet::new(py, &columns[0])?.into_any()),
            Self::Deque => class.call1((columns.remove(0), limit)),
            Self::Dict | Self::DefaultDict | Self::Counter => {
                let dict = factory.map_or_else(|| class.call0(), |it| class.call1((it,)))?;
                self.refill(&dict, columns).map(|()| dict)
            }
        }
    }

    /// Stores the items or the values at `places` again.
    pub fn assign(
        self,
        container: &Bound<'_, PyAny>,
        columns: &Columns<'_>,
        places: &[usize],
    ) -> PyResult<()> {
        places.iter().try_for_each(|&place| match &columns[..] {
            [keys, values] => container.set_item(&keys[place], &values[place]),
            _ => container.set_item(place, &columns[0][place]),
        })
    }

    pub fn refill(self, container: &Bound<'_, PyAny>, mut columns: Columns<'_>) -> PyResult<()> {
        let py = container.py();
        container.call_method0(intern!(py, "clear"))?;
        if let [keys, values] = &columns[..] {
            return keys
                .iter()
                .zip(values)
                .try_for_each(|(key, value)| container.set_item(key, value));
        }
        let add = if self == Self::Set { intern!(py, "update") } else { intern!(py, "extend") };
        container.call_method1(add, (columns.remove(0),)).map(drop)
    }
}

fn classes(py: Python<'_>) -> &[Py<PyAny>] {
    static CLASSES: PyOnceLock<Vec<Py<PyAny>>> = PyOnceLock::new();
    let find = |(_, name): &(Kind, &str)| {
        package::find(py, name).map_or_else(|_| py.None(), Bound::unbind)
    };
    CLASSES.get_or_init(py, || NAMES.iter().map(find).collect())
}
