"""The functions of `operator` that stand for Python's own operators."""

from ..intrinsics import Value, implements


@implements("operator.add")
def add(a: Value, b: Value, /) -> Value:
    return a + b


@implements("operator.sub")
def sub(a: Value, b: Value, /) -> Value:
    return a - b


@implements("operator.mul")
def mul(a: Value, b: Value, /) -> Value:
    return a * b


@implements("operator.truediv")
def truediv(a: Value, b: Value, /) -> Value:
    return a / b


@implements("operator.floordiv")
def floordiv(a: Value, b: Value, /) -> Value:
    return a // b


@implements("operator.mod")
def mod(a: Value, b: Value, /) -> Value:
    return a % b


@implements("operator.pow")
def power(a: Value, b: Value, /) -> Value:
    return a**b


@implements("operator.matmul")
def matmul(a: Value, b: Value, /) -> Value:
    return a @ b


@implements("operator.lshift")
def lshift(a: Value, b: Value, /) -> Value:
    return a << b


@implements("operator.rshift")
def rshift(a: Value, b: Value, /) -> Value:
    return a >> b


@implements("operator.and_")
def and_(a: Value, b: Value, /) -> Value:
    return a & b


@implements("operator.or_")
def or_(a: Value, b: Value, /) -> Value:
    return a | b


@implements("operator.xor")
def xor(a: Value, b: Value, /) -> Value:
    return a ^ b


@implements("operator.eq")
def eq(a: Value, b: Value, /) -> Value:
    return a == b


@implements("operator.ne")
def ne(a: Value, b: Value, /) -> Value:
    return a != b


@implements("operator.lt")
def lt(a: Value, b: Value, /) -> Value:
    return a < b


@implements("operator.le")
def le(a: Value, b: Value, /) -> Value:
    return a <= b


@implements("operator.gt")
def gt(a: Value, b: Value, /) -> Value:
    return a > b


@implements("operator.ge")
def ge(a: Value, b: Value, /) -> Value:
    return a >= b


@implements("operator.is_")
def is_(a: Value, b: Value, /) -> Value:
    return a is b


@implements("operator.is_not")
def is_not(a: Value, b: Value, /) -> Value:
    return a is not b


@implements("operator.concat")
def concat(a: Value, b: Value, /) -> Value:
    return a + b


@implements("operator.iadd")
def iadd(a: Value, b: Value, /) -> Value:
    a += b
    return a


@implements("operator.isub")
def isub(a: Value, b: Value, /) -> Value:
    a -= b
    return a


@implements("operator.imul")
def imul(a: Value, b: Value, /) -> Value:
    a *= b
    return a


@implements("operator.itruediv")
def itruediv(a: Value, b: Value, /) -> Value:
    a /= b
    return a


@implements("operator.ifloordiv")
def ifloordiv(a: Value, b: Value, /) -> Value:
    a //= b
    return a


@implements("operator.imod")
def imod(a: Value, b: Value, /) -> Value:
    a %= b
    return a


@implements("operator.ipow")
def ipow(a: Value, b: Value, /) -> Value:
    a **= b
    return a


@implements("operator.imatmul")
def imatmul(a: Value, b: Value, /) -> Value:
    a @= b
    return a


@implements("operator.ilshift")
def ilshift(a: Value, b: Value, /) -> Value:
    a <<= b
    return a


@implements("operator.irshift")
def irshift(a: Value, b: Value, /) -> Value:
    a >>= b
    return a


@implements("operator.iand")
def iand(a: Value, b: Value, /) -> Value:
    a &= b
    return a


@implements("operator.ior")
def ior(a: Value, b: Value, /) -> Value:
    a |= b
    return a


@implements("operator.ixor")
def ixor(a: Value, b: Value, /) -> Value:
    a ^= b
    return a


@implements("operator.iconcat")
def iconcat(a: Value, b: Value, /) -> Value:
    a += b
    return a


@implements("operator.neg")
def neg(a: Value, /) -> Value:
    return -a


@implements("operator.pos")
def pos(a: Value, /) -> Value:
    return +a


@implements("operator.invert")
def invert(a: Value, /) -> Value:
    return ~a


@implements("operator.inv")
def inv(a: Value, /) -> Value:
    return ~a


@implements("operator.not_")
def not_(a: Value, /) -> Value:
    return not a


@implements("operator.truth")
def truth(a: Value, /) -> Value:
    return bool(a)


@implements("operator.abs")
def absolute(a: Value, /) -> Value:
    return abs(a)


@implements("operator.contains")
def contains(a: Value, b: Value, /) -> Value:
    return b in a


@implements("operator.getitem")
def getitem(a: Value, b: Value, /) -> Value:
    return a[b]


@implements("operator.setitem")
def setitem(a: Value, b: Value, c: Value, /) -> None:
    a[b] = c


@implements("operator.delitem")
def delitem(a: Value, b: Value, /) -> None:
    del a[b]


@implements("operator.countOf")
def count_of(a: Value, b: Value, /) -> Value:
    return sum(bool(item == b) for item in a)


@implements("operator.indexOf")
def index_of(a: Value, b: Value, /) -> Value:
    for place, item in enumerate(a):
        if item == b:
            return place
    raise ValueError("sequence.index(x): x not in sequence")
