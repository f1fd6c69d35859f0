"""The base of the named tuples that NumPy's functions return."""

from ..intrinsics import Value, fields_of, record


@record("keelback.NamedResult")
class NamedResult:
    def __items__(self) -> Value:
        return fields_of(self)

    def __len__(self) -> int:
        return len(fields_of(self))

    def __getitem__(self, index: Value) -> Value:
        return fields_of(self)[index]
