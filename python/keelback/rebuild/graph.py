"""Basic blocks of statements, found by running the code on a stack of syntax."""

from __future__ import annotations

import ast
import itertools
from dataclasses import dataclass, field

from keelback.rebuild import syntax
from keelback.rebuild.instructions import Handler, Instruction, Unsupported
from keelback.rebuild.machine import Entry, Guarded, Handling, Iterating, Machine, Manager, Names

_ENDINGS = {"RAISE_VARARGS", "RERAISE", "RETURN_CONST", "RETURN_VALUE"}


@dataclass(eq=False)
class Block:
    instructions: list[Instruction]
    statements: list[ast.stmt] = field(default_factory=list)
    # With a test, the blocks for true and false. With a loop, its body and its end.
    successors: list[Block] = field(default_factory=list)
    test: ast.expr | None = None
    loop: tuple[ast.expr, ast.expr] | None = None
    guard: Guard | None = None
    is_pinned: bool = False
    line: int = 0

    def guards(self) -> list[Guard]:
        """Outermost first."""
        found, guard = [], self.guard
        while guard:
            found.append(guard)
            guard = guard.block.guard
        return found[::-1]

    def targets(self) -> list[Block]:
        """Where it may go, exceptions included."""
        return self.successors + [guard.block for guard in self.guards() if guard.may_catch()]


@dataclass(eq=False)
class Guard:
    """A `try`, whose handler finds the exception in `exception`, or a `with`.

    The block of a `with` comes to be the one that runs if the manager suppresses an exception.
    """

    block: Block
    exception: ast.Name
    manager: Manager | None = None

    def may_catch(self) -> bool:
        """An `objmode` block suppresses nothing, and must be written with no jump out of it."""
        match self.manager and self.manager.item.context_expr:
            case ast.Call(ast.Name("objmode") | ast.Attribute(_, "objmode")):
                return False
            case ast.Name("objmode") | ast.Attribute(_, "objmode"):
                return False
        return True


def build(instructions: list[Instruction], names: Names) -> Block:
    return _Builder(instructions, names).run()


def reverse_postorder(entry: Block) -> list[Block]:
    order, seen, path = [], {entry}, [(entry, entry.targets())]
    while path:
        remaining = path[-1][1]
        if not remaining:
            order.append(path.pop()[0])
        elif (target := remaining.pop()) not in seen:
            seen.add(target)
            path.append((target, target.targets()))
    return order[::-1]


class _Builder:
    def __init__(self, instructions: list[Instruction], names: Names) -> None:
        self.names = names
        self.blocks = _split(instructions)
        self.guards: dict[Handler, Guard] = {}
        # The stack that each edge brings, and the block on that edge.
        self.arrivals: dict[Block, list[tuple[Block, list[Entry]]]] = {}
        self.fresh: dict[Block, set[str]] = {}
        for block, following in itertools.pairwise([*self.blocks.values(), Block([])]):
            self.connect(block, following)

    def connect(self, block: Block, following: Block) -> None:
        last = block.instructions[-1]
        if last.name == "JUMP":
            block.successors = [self.blocks[last.value]]
        elif _branches(last):
            block.successors = [following, self.blocks[last.value]]
        elif last.name not in _ENDINGS and following.instructions:
            block.successors = [following]
        if handler := last.handler:
            if handler not in self.guards:
                self.guards[handler] = Guard(self.blocks[handler.offset], self.names.temporary())
            block.guard = self.guards[handler]

    def run(self) -> Block:
        entry = Block([], successors=[self.blocks[0]])
        self.arrivals[self.blocks[0]] = [(entry, [])]
        for block in reverse_postorder(entry)[1:]:
            if block in self.arrivals:
                self.execute(block)
        _skip_empty_blocks(entry)
        _merge_tests(entry)
        return entry

    def execute(self, block: Block) -> None:
        machine = Machine(self.names, self.merge(block), block.statements)
        machine.fresh = self.fresh.get(block, set())
        self.enter_guards(block, machine.stack)
        *body, last = block.instructions
        block.line = last.line
        for instruction in body:
            machine.step(instruction)
        machine.line = last.line
        if last.name == "FOR_ITER":
            stacks = self.loop(block, machine)
        elif _branches(last):
            stacks = self.branch(block, machine, last.name)
        else:
            if last.name != "JUMP":
                machine.step(last)
            if block.successors:
                machine.spill()
            stacks = [machine.stack] * len(block.successors)
            if machine.has_entered_manager:
                block.successors[0].is_pinned = True
                self.fresh[block.successors[0]] = machine.fresh
        if machine.has_yielded and any(map(_is_finally, block.guards())):
            raise Unsupported("a `yield` inside `try`...`finally`")
        for index, (target, stack) in enumerate(zip(block.successors, stacks, strict=True)):
            edge = block.successors[index] = Block([], successors=[target], guard=block.guard)
            self.arrivals.setdefault(target, []).append((edge, stack))

    def merge(self, block: Block) -> list[Entry]:
        """The stack on entry. Where the edges disagree, each assigns a new temporary."""
        arrivals = self.arrivals[block]
        merged = []
        for entries in zip(*(stack for _, stack in arrivals), strict=True):
            entry = entries[0]
            if any(other is not entry and other != entry for other in entries):
                entry = self.names.temporary()
                for (edge, _), value in zip(arrivals, entries, strict=True):
                    if isinstance(value, ast.expr):
                        edge.statements.append(syntax.assign(entry, value))
                        edge.statements[-1].lineno = block.instructions[0].line
            merged.append(entry)
        return merged

    def enter_guards(self, block: Block, stack: list[Entry]) -> None:
        for handler, guard in self.guards.items():
            if guard in block.guards() and guard.block not in self.arrivals and not guard.manager:
                below = stack[: handler.depth]
                if [step.name for step in guard.block.instructions[:2]][-1] == "WITH_EXCEPT_START":
                    guard.manager = next(e for e in below[::-1] if isinstance(e, Manager))
                    guard.block = guard.block.successors[1]
                    pushed = [Guarded()] * (handler.pushes_offset + 1) + [Handling(guard.exception)]
                    self.arrivals[guard.block] = [(block, [*below, *pushed])]
                else:
                    pushed = [Guarded()] * handler.pushes_offset + [Handling(guard.exception)]
                    self.arrivals[guard.block] = [(block, [*below, *pushed])]

    def loop(self, block: Block, machine: Machine) -> list[list[Entry]]:
        iterating = machine.stack.pop()
        iterable = iterating.iterable if isinstance(iterating, Iterating) else iterating
        assert isinstance(iterable, ast.expr)
        target = self.names.temporary()
        block.loop = target, iterable
        self.fresh[block.successors[0]] = {target.id}
        inside = [*machine.stack, Guarded(), target]
        ends_by_popping = block.successors[1].instructions[0].name == "END_FOR"
        return [
            inside,
            [*machine.stack, Guarded(), Guarded()] if ends_by_popping else machine.stack,
        ]

    def branch(self, block: Block, machine: Machine, name: str) -> list[list[Entry]]:
        keeps_value = name.endswith("_OR_POP")
        if keeps_value:
            machine.spill()
        value = machine.pop()
        if syntax.is_constant(value, NotImplemented):
            block.successors = block.successors[1:]
            return [machine.stack]
        machine.spill()
        condition = name.partition("_IF_")[2].removesuffix("_OR_POP")
        if condition.endswith("NONE"):
            op = ast.IsNot if condition == "NONE" else ast.Is
            block.test = syntax.compare(value, op, ast.Constant(None))
        else:
            block.test = value if condition == "FALSE" else syntax.negate(value)
        return [machine.stack, [*machine.stack, value] if keeps_value else machine.stack]


def _branches(instruction: Instruction) -> bool:
    return "JUMP_IF" in instruction.name or instruction.name == "FOR_ITER"


def _is_finally(guard: Guard) -> bool:
    names = [instruction.name for instruction in guard.block.instructions]
    return not guard.manager and "CHECK_EXC_MATCH" not in names and names[1:2] != ["POP_TOP"]


def _split(instructions: list[Instruction]) -> dict[int, Block]:
    starts = {0}
    for one, following in itertools.pairwise([*instructions, instructions[-1]]):
        jumps = one.name == "JUMP" or _branches(one)
        if jumps:
            starts.add(one.value)
        if one.name == "FOR_ITER":
            starts.add(one.offset)
        if one.handler:
            starts.add(one.handler.offset)
        if jumps or one.name in _ENDINGS or one.handler != following.handler:
            starts.add(following.offset)
    blocks: dict[int, Block] = {}
    for one in instructions:
        if one.offset in starts:
            block = blocks.setdefault(one.offset, Block([]))
        block.instructions.append(one)
    return blocks


def _skip_empty_blocks(entry: Block) -> None:
    """Python leaves jumps out of the `try` that they are in, which would cut it in pieces."""

    def destination(block: Block) -> Block:
        seen = set()
        while len(block.successors) == 1 and not (block.statements or block.is_pinned):
            if block in seen:
                break
            seen.add(block)
            block = block.successors[0]
        return block

    for block in reverse_postorder(entry):
        block.successors = [destination(successor) for successor in block.successors]


def _merge_tests(entry: Block) -> None:
    """Turns tests that share a destination back into `and` and `or`."""
    order = reverse_postorder(entry)
    arrivals = dict.fromkeys(order, 0)
    for target in itertools.chain.from_iterable(block.targets() for block in order):
        arrivals[target] += 1
    for block in order[::-1]:
        while block.test and _absorb_test(block, arrivals):
            pass


def _absorb_test(block: Block, arrivals: dict[Block, int]) -> bool:
    assert block.test
    for side, (inner, shared) in enumerate([block.successors, block.successors[::-1]]):
        is_bare = not inner.statements and arrivals[inner] == 1 and inner.guard is block.guard
        if inner.test and is_bare and inner is not block and shared in inner.successors:
            agrees = inner.successors[1 - side] is shared
            tests = [block.test, inner.test if agrees else syntax.negate(inner.test)]
            block.test = ast.BoolOp(ast.Or() if side else ast.And(), tests)
            block.successors[side] = inner.successors[side if agrees else 1 - side]
            arrivals[shared] -= 1
            return True
    return False
